from pathlib import Path

from papers import PROSE, Pages

from replaudit.exhibits.paper.discovery import Found, find_papers

ARTICLE = "Abstract\n\nIntroduction\n\n" + f"{PROSE}\n" * 20


def pdf() -> bytes:
    pages = Pages()
    pages.lines(80, *ARTICLE.splitlines())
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


def test_the_source_and_its_appendix_are_chosen(tmp_path: Path) -> None:
    files: dict[str, str | bytes] = {
        "paper/main.pdf": pdf(),
        "paper/main.tex": r"\begin{document}\input{appendix_a}",
        "paper/appendix_a.tex": ARTICLE,
        "paper/supplement.pdf": pdf(),
        "literature/paper.pdf": pdf(),
    }
    assert find(tmp_path, files) == Found(
        ("paper/main.tex", "paper/supplement.pdf"), ("literature/paper.pdf",)
    )


def test_a_lone_article_is_the_paper(tmp_path: Path) -> None:
    assert find(tmp_path, {"Ames 2004.pdf": pdf()}).papers == ("Ames 2004.pdf",)


def test_between_equals_none_is_chosen(tmp_path: Path) -> None:
    found = find(tmp_path, {"paper_v1.md": ARTICLE, "paper_v2.md": ARTICLE})
    assert found == Found((), ("paper_v1.md", "paper_v2.md"))


def test_a_broken_paper_is_kept_so_that_its_cause_is_told(tmp_path: Path) -> None:
    assert find(tmp_path, {"paper.pdf": b"%PDF", "roc.pdf": b"%PDF"}) == Found(("paper.pdf",))
