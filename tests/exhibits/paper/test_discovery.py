import random
from datetime import UTC, datetime
from pathlib import Path

import pytest
from papers import PROSE, Pages

from replaudit.exhibits.paper.choice.discovery import Found, find_papers

TITLE = "Parish clerks and the keeping of town lists"
WORDS = PROSE.rstrip(".").lower().split()


def prose(seed: int, lines: int = 25) -> str:
    """Texts of different seeds share hardly a phrase."""
    draw = random.Random(seed)
    return "\n".join(" ".join(draw.sample(WORDS, 12)) + "." for _ in range(lines))


def article(seed: int = 0, title: str = TITLE) -> str:
    cited = "As in Ames (2004), Bell (2005), Cole (2006) and Dunn et al."
    return f"{title}\nAbstract\n{prose(seed)}\nIntroduction\n{cited}\n"


def latex(body: str, title: str = TITLE) -> str:
    return f"\\documentclass{{article}}\\title{{{title}}}\n\n\\begin{{document}}\n{body}"


ARTICLE = article()


def pdf(text: str = ARTICLE, year: int = 2020) -> bytes:
    pages = Pages()
    pages.set_creation_date(datetime(year, 1, 1, tzinfo=UTC))
    pages.lines(80, *text.splitlines())
    return pages.content()


def find(root: Path, files: dict[str, str | bytes]) -> Found:
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return find_papers(root, list(files))


def test_what_is_never_the_paper(tmp_path: Path) -> None:
    files: dict[str, str | bytes] = {
        "README.md": ARTICLE,
        "paper/README.pdf": pdf(),
        "paper_codebook.pdf": pdf(),
        "figures/main.pdf": pdf(),
        "paper/figure2.pdf": pdf(),
        "paper/main_results.tex": r"\begin{tabular}{c} Table 1 \end{tabular}",
        "paper/talk.tex": r"\documentclass{beamer}\begin{document}" + ARTICLE,
        "tools/fitter/NAMESPACE": "",
        "tools/fitter/doc/paper.pdf": pdf(),
        "renv/library/fitter/article.html": ARTICLE,
    }
    assert find(tmp_path, files) == Found()


@pytest.mark.parametrize(
    "text",
    [
        f"Chair: {prose(1)}",
        f'Response to the reviewers of "{TITLE}"\n{ARTICLE}',
        f"{TITLE}\nDear Professor Ames,\n{prose(1)}\nResults\nAmes (2004), " * 4,
        f"{TITLE}: a pre-analysis plan\nIntroduction\n{prose(1)}\nMethods\n",
        "Introduction\n"
        + "We will visit each town, and its lists will be copied.\n" * 30
        + "Methods",
        f"Codebook of the town lists\nIntroduction\n{prose(1)}\nMethods\n",
    ],
    ids=["transcript", "response", "letter", "plan", "untitled plan", "codebook"],
)
def test_its_own_words_show_that_a_document_is_no_paper(tmp_path: Path, text: str) -> None:
    assert find(tmp_path, {"docs/towns.pdf": pdf(text)}) == Found()


def test_literature_is_not_offered(tmp_path: Path) -> None:
    names = "Ames", "Bell", "Cole"
    files: dict[str, str | bytes] = {
        f"docs/{name}.pdf": pdf(article(k, f"{name} on mills")) for k, name in enumerate(names, 1)
    }
    files["lit/paper.pdf"] = pdf(article(4, "On bridges"))
    assert find(tmp_path, files) == Found()
    files |= {"docs/Dunn.pdf": pdf(), "README.md": f"# {TITLE}"}
    assert find(tmp_path, files) == Found(("docs/Dunn.pdf",), tied=True)


def test_the_source_and_its_appendix_are_chosen(tmp_path: Path) -> None:
    files: dict[str, str | bytes] = {
        "doc/towns.pdf": pdf(),
        "doc/towns.tex": latex(r"\input{body}"),
        "doc/body.tex": ARTICLE,
        "doc/extra.pdf": pdf(f"Online appendix\n{prose(1)}"),
        "doc/old/supplement.pdf": pdf(f"Supplement to {TITLE}\n{prose(2)}"),
        "Ames 2004.pdf": pdf(article(3, "On mills")),
    }
    assert find(tmp_path, files) == Found(("doc/towns.tex", "doc/extra.pdf"), tied=True)


def test_latex_that_lacks_its_tables_gives_way_to_its_pdf(tmp_path: Path) -> None:
    files: dict[str, str | bytes] = {"ms.pdf": pdf(), "ms.tex": latex(ARTICLE + r"\input{one}")}
    assert find(tmp_path, files).papers == ("ms.pdf",)


def test_a_lone_article_is_the_paper(tmp_path: Path) -> None:
    assert find(tmp_path, {"Ames 2004.pdf": pdf()}) == Found(("Ames 2004.pdf",), tied=False)


@pytest.mark.parametrize(
    "years",
    [
        {"paper_v10": 2020, "paper_v2": 2020},
        {"towns_final": 2020, "towns": 2020, "towns_revised": 2020},
        {"towns": 2022, "first/towns_revised": 2019},
        {"towns": 2020, "towns_tracked_changes": 2021, "old/paper": 2021, "paper_anon": 2021},
    ],
)
def test_of_several_versions_the_final_one_is_chosen(tmp_path: Path, years: dict[str, int]) -> None:
    found = find(tmp_path, {f"{name}.pdf": pdf(year=year) for name, year in years.items()})
    assert found == Found((f"{next(iter(years))}.pdf",), versions=len(years))


def test_between_equal_works_none_is_chosen(tmp_path: Path) -> None:
    found = find(tmp_path, {"a/paper.md": ARTICLE, "b/paper.md": article(1, "On mills")})
    assert found == Found((), ("a/paper.md", "b/paper.md"))


def test_a_knitted_manuscript_counts_by_its_rendering(tmp_path: Path) -> None:
    source = f"---\ntitle: {TITLE}\nabstract: Lists.\n---\n{prose(0)} [@a; @b; @c; @d]"
    files: dict[str, str | bytes] = {"towns.Rmd": source}
    assert find(tmp_path, files) == Found(unrendered="towns.Rmd")
    find(tmp_path, {"towns.pdf": pdf()})
    written = frozenset({"towns.pdf"})
    assert find_papers(tmp_path, ["towns.Rmd", "towns.pdf"], written).papers == ("towns.pdf",)
    assert find_papers(tmp_path, ["towns.pdf"], written) == Found()


def test_a_knitted_analysis_is_no_paper(tmp_path: Path) -> None:
    text = f"# Introduction\n{prose(0)}\n# Results\n"
    assert find(tmp_path, {"towns.Rmd": text, "towns.md": text}) == Found()


def test_a_broken_paper_is_kept_so_that_its_cause_is_told(tmp_path: Path) -> None:
    assert find(tmp_path, {"paper.pdf": b"%PDF", "roc.pdf": b"%PDF"}) == Found(("paper.pdf",))


def test_front_matter_that_never_ends_is_read_at_once(tmp_path: Path) -> None:
    assert find(tmp_path, {"notes2.md": "---\n" + " \n" * 100_000}) == Found()


def test_a_paper_that_was_written_anew_goes_before_its_forerunner(tmp_path: Path) -> None:
    files: dict[str, str | bytes] = {
        "paper/thesis.tex": latex(ARTICLE),
        "paper/thesis.pdf": pdf(year=2019),
        "paper/mills_paper.pdf": pdf(article(1, "Millers and their ledgers"), year=2022),
    }
    assert find(tmp_path, files).papers == ("paper/thesis.tex",)
    files["paper/mills_paper.lyx"] = ""
    assert find(tmp_path, files).papers == ("paper/mills_paper.pdf",)


@pytest.mark.parametrize(
    ("history", "analysis", "paper"),
    [
        ("Accepted 3 May 2019 doi:10.1000/1", prose(3, 4), "course/lists.tex"),
        ("", prose(2, 4), "course/lists.tex"),
        ("Accepted 3 May 2019 doi:10.1000/1", prose(2, 4), "journal/Ames_2019.pdf"),
    ],
    ids=["another's article", "not published", "the code's own article"],
)
def test_a_student_s_project_gives_way_to_the_article_that_the_analysis_words(
    tmp_path: Path, history: str, analysis: str, paper: str
) -> None:
    files: dict[str, str | bytes] = {
        "course/lists.tex": latex(article(1, ""), "First year project on town lists"),
        "journal/Ames_2019.pdf": pdf(article(2, f"Mills and bridges\n{history}")),
        "code/results.Rmd": f"# Results\n{analysis}\n{prose(4)}",
    }
    assert find(tmp_path, files).papers == (paper,)


@pytest.mark.parametrize(("seed", "final"), [(2, "text.tex"), (1, "Parish clerks.pdf")])
def test_a_source_is_as_old_as_the_version_that_it_resembles(
    tmp_path: Path, seed: int, final: str
) -> None:
    files: dict[str, str | bytes] = {
        "sent.pdf": pdf(ARTICLE + prose(1, 15), 2018),
        "Parish clerks.pdf": pdf(ARTICLE + prose(2, 15), 2020),
        "text.tex": latex(ARTICLE + prose(seed, 15)),
    }
    assert find(tmp_path, files).papers == (final,)


@pytest.mark.parametrize(("year", "final"), [(2015, "text_revised.tex"), (2020, "text_200103.tex")])
def test_a_date_in_a_name_counts_if_a_saved_file_bears_it_out(
    tmp_path: Path, year: int, final: str
) -> None:
    files: dict[str, str | bytes] = {"diff.pdf": pdf(year=year)}
    files |= dict.fromkeys(["text_revised.tex", "text_200103.tex"], latex(ARTICLE))
    assert find(tmp_path, files).papers == (final,)


def test_a_readme_that_keeps_the_preprint_s_title_does_not_make_that_final(tmp_path: Path) -> None:
    files: dict[str, str | bytes] = {
        "README.md": f"# {TITLE}",
        "preprint.tex": latex(ARTICLE),
        "manuscript.md": article(title="Who kept the registers, and why it still matters"),
    }
    assert find(tmp_path, files).papers == ("manuscript.md",)
