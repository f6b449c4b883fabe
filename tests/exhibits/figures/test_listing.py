"""Figures of hand-made reruns: the files that one wrote are given, and no code runs."""

import io
from itertools import count

import docx
import pytest
from auditing import write_study
from papers import PROSE, Pages
from pictures import draw, plot, vector_plot

import replaudit
from replaudit.exhibits.exhibits import Exhibits
from replaudit.exhibits.figures import viewing
from replaudit.exhibits.figures.listing import figures
from replaudit.exhibits.paper.reading import read_document
from replaudit.provenance.trace import Trace
from replaudit.result import Run
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import open_study
from replaudit.study.source.survey import survey

SVG = '<svg><metadata>{0}</metadata><path id="p{0}" d="{1}"/></svg>'
EPS = "%!PS-Adobe-3.0 EPSF-3.0\n%%CreationDate: {}\n{} 0 moveto\n"


@pytest.fixture
def listed(tmp_path):
    folders = (tmp_path / str(number) for number in count())

    def listing(shipped, written=None, status="ok"):
        """The first shipped file is the paper."""
        base, written = next(folders), written or {}
        for folder, files in ("study", {"run.py": "print(1)"} | shipped), ("out/written", written):
            for name, content in files.items():
                path = base / folder / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        study = open_study(base / "study")
        done = Rerun(
            runs=(Run(script="run.py", language="Python", status=status),),
            trace=base / "out/trace",
            survey=survey(study, lambda language: None),
            files=base / "out/written",
            writers=dict.fromkeys(written, 1),
        )
        paper = read_document(study.root / next(iter(shipped)), study.root)
        return figures(study, done, Exhibits([paper], [], Trace(()), True))

    return listing


def latex(*names):
    floats = (rf"\begin{{figure}}\includegraphics{{{n}}}\caption{{A}}\end{{figure}}" for n in names)
    return "\n".join(floats)


def saving(*paths):
    return "\n".join(f"plt.savefig({path!r})" for path in paths)


def ties(found):
    return [[(p.output, *p.evidence, p.writer.line) for p in f.parts if p.writer] for f in found]


def pdf_paper(*shown):
    """One page, with a caption under each picture, vector title or None."""
    pages = Pages()
    pages.text(70, 20, PROSE)
    for k, each in enumerate(shown):
        if isinstance(each, bytes):
            pages.image(io.BytesIO(each), 70, 40 + 250 * k, 240)
        elif each:
            draw(pages, each, 40 + 250 * k)
        pages.text(70, 250 + 250 * k, f"Figure {k + 1}: Crops")
    return bytes(pages.output())


@pytest.mark.parametrize(
    ("name", "shipped", "new", "status"),
    [
        ("a.png", plot(1), plot(2), "written"),
        ("a.pdf", vector_plot("Rain 1"), vector_plot("Rain 2"), "written"),
        ("a.svg", SVG.format(1, "M0 0"), SVG.format(1, "M0 1"), "written"),
        ("a.eps", EPS.format(1, 1), EPS.format(1, 2), "written"),
        ("a.png", b"broken", b"broken too", "written"),
        ("a.png", plot(1), b"", "empty"),
        ("a.jpg", plot(1, "JPEG"), plot(1, "JPEG"), "identical"),
        ("a.png", plot(1), plot(1, compress_level=1), "identical"),
        ("a.tiff", plot(1, "TIFF"), plot(1, "TIFF", date_time="2020:01:01 00:00:00"), "identical"),
        ("a.pdf", vector_plot("Rain"), vector_plot("Rain", "someone"), "identical"),
        ("a.svg", SVG.format(1, "M0 0"), SVG.format(2, "M0 0"), "identical"),
        ("a.eps", EPS.format(1, 1), EPS.format(2, 1), "identical"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 10 else "",
)
def test_only_the_same_picture_is_identical(listed, tmp_path, name, shipped, new, status):
    (figure,) = listed({"p.tex": latex(name), name: shipped, "run.py": saving(name)}, {name: new})
    assert figure.status == status
    picture = figure.parts[0].shipped
    if name == "a.eps" or shipped == b"broken":
        assert picture.cause and not picture.path
    else:
        assert picture.path.startswith("written/") and (tmp_path / "0/out" / picture.path).is_file()


def test_namesakes_that_prove_nothing_are_not_tied(listed):
    shipped = {"p.tex": latex("one/a.png", "two/a.png", "b.png", "fig4.png")}
    shipped |= {name: plot(k) for k, name in enumerate(["one/a.png", "two/a.png", "b.png"])}
    shipped["run.py"] = saving("one/a.png", "x/b.png", "y/b.png") + "\nimread('fig4.png')"
    assert ties(listed(shipped)) == [[("one/a.png", "path", 1)], [], [], []]


def test_a_file_in_the_papers_folder_is_tied_to_the_one_that_the_code_writes(listed):
    shipped = {
        "ms/p.tex": r"\graphicspath{{art/}}" + latex("rain", "first.png", "Frost.eps"),
        "ms/art/rain.png": plot(1),
        "ms/art/first.png": plot(2),
        "out/soil.png": plot(2),
        "run.py": saving("out/rain.png", "out/soil.png", "out/frost.png"),
    }
    found = listed(shipped, {"out/rain.png": plot(1, compress_level=1)}, "timeout")
    assert ties(found) == [
        [("out/rain.png", "same-name", 1)],
        [("out/soil.png", "copy", 2)],
        [("out/frost.png", "same-name", 3)],
    ]
    assert [each.status for each in found] == ["identical", "not-written", "not-written"]
    assert found[0].parts[0].file == "ms/art/rain.png"
    assert found[1].parts[0].note == "Its script ran out of time."


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("show('out/yield_oats.png')", None),
        ("plt.savefig(f'out/{name}.png')", None),
        ("plt.savefig(f'out/yield_{a}.png')\nplt.savefig(f'out/yield_{b}.png')", None),
        ("x = 1\nplt.savefig(os.path.join('out', 'yield_oats.png'))", 2),
        ("for c in crops:\n    plt.savefig(f'out/yield_{c}.png')", 2),
        ("path = 'out/yield_oats.png'\nfig.write_image(path)", 2),
        ("def keep(name):\n    plt.savefig(f'out/{name}.png')\nkeep('yield_oats')", 3),
    ],
)
def test_the_line_that_would_have_saved_it(listed, code, line):
    name = "out/yield_oats.png"
    (figure,) = listed({"p.tex": latex(name), name: plot(1), "run.py": code})
    (part,) = figure.parts
    assert (part.writer and part.writer.line, part.recorded) == (line, False)


def test_code_that_is_not_run_here_is_named_too(listed):
    code = '* graph export "a.png"\ngraph export "$root/a.png", replace'
    (figure,) = listed({"p.tex": latex("a.png"), "a.png": plot(1), "plots.do": code})
    assert (figure.parts[0].writer.file, figure.parts[0].writer.line) == ("plots.do", 2)
    assert (figure.status, figure.parts[0].note) == ("not-written", "Its script was not run.")


def test_a_logo_is_not_listed_and_a_file_outside_the_study_is_not_opened(listed, tmp_path):
    (tmp_path / "other.png").write_bytes(plot(1))
    text = r"\includegraphics{logo.png}" + latex("../../other.png")
    (figure,) = listed({"p.tex": text, "logo.png": plot(2)})
    assert (figure.label, figure.status, figure.parts[0].shipped) == ("Figure 1", "no-code", None)


def test_a_pdfs_pictures_are_found_by_their_pixels_and_their_lettering(listed):
    paper = pdf_paper(plot(2, "JPEG", 300), "Crop by rainfall in mm", plot(9))
    files = {"a.png": plot(1), "b.png": plot(2), "c.pdf": vector_plot("Crop by rainfall in mm")}
    files["d.pdf"] = vector_plot("Crop by frost in days")
    found = listed({"p.pdf": paper, "run.py": saving(*files)} | files)
    assert ties(found) == [[("b.png", "picture", 2)], [("c.pdf", "lettering", 3)], []]


def test_a_docx_picture_is_found_by_its_bytes(listed):
    word, saved = docx.Document(), io.BytesIO()
    word.add_picture(io.BytesIO(plot(2)))
    word.add_paragraph("Figure 1. Crops")
    word.save(saved)
    files = {"a.png": plot(1), "b.png": plot(2)}
    found = listed({"p.docx": saved.getvalue(), "run.py": saving(*files)}, files)
    assert ties(found) == [[("b.png", "picture", 2)]]
    assert found[0].status == "identical"


def test_names_and_comments_that_give_a_figures_number(listed):
    code = (
        saving("fig10.png", "appendix/fig1.png", "figA1.png", "Figure_1b.png")
        + "\n# Figure 2: frost\nplt.plot(x)\nplt.savefig('frost.png')"
        + "\n# Figure 3\nplt.hist(x)\n# Table 2\nplt.savefig('other.png')"
    )
    found = listed({"p.pdf": pdf_paper(None, None, None), "run.py": code})
    assert ties(found) == [
        [("Figure_1b.png", "numbered-file", 4)],
        [("frost.png", "comment", 7)],
        [(None, "comment", 9)],
    ]
    assert found[2].status == "not-saved"


def test_numbers_are_not_believed_where_the_figures_were_renumbered(listed):
    files = {"fig2.png": plot(1), "fig3.png": plot(2)}
    found = listed({"p.pdf": pdf_paper(plot(2), None), "run.py": saving(*files)} | files)
    assert ties(found) == [[("fig3.png", "picture", 2)], []]


def test_a_picture_beyond_a_limit_is_listed_without_a_preview(listed, monkeypatch):
    huge = vector_plot("Rain") + bytes(21 * 2**20)
    (figure,) = listed({"p.tex": latex("a"), "a.pdf": huge}, {"a.pdf": huge})
    assert figure.status == "identical"
    assert figure.parts[0].new.cause == "It is larger than 20 MiB, the limit for a preview."
    monkeypatch.setattr(viewing, "MOST_SECONDS", 0)
    (figure,) = listed({"p.tex": latex("a"), "a.png": plot(71)}, {"a.png": plot(72)})
    assert figure.status == "written"
    assert figure.parts[0].new.cause.startswith("The time for previews was used up.")


def test_r_that_was_never_parsed_still_shows_its_lines(tmp_path):
    code = 'keep <- function(n) {\n  ggsave(paste0(n, ".png"))\n}\npdf("a.pdf")\nkeep("rain")'
    sweave = "\\begin{figure}\n<<>>=\nplot(1)\n@\n\\caption{Frost by the month}\n\\end{figure}"
    paper = latex("a.pdf", "rain.png") + r"\begin{figure}\caption{Frost by the month}\end{figure}"
    write_study(tmp_path / "study", {"plots.R": code, "p.Rnw": sweave, "p.tex": paper})
    audit = replaudit.audit(
        tmp_path / "study", out=tmp_path / "out", papers=[tmp_path / "study/p.tex"], run=False
    )
    assert ties(audit.figures) == [
        [("a.pdf", "path", 4)],
        [("rain.png", "path", 5)],
        [(None, "chunk", 2)],
    ]
    assert {each.status for each in audit.figures} == {"not-written"}


def test_a_relative_path_means_the_file_nearest_to_its_script(listed):
    shipped = {"ms/p.tex": latex("art/a.png"), "ms/art/a.png": plot(1), "talk/art/a.png": plot(2)}
    shipped |= {"run.py": "\n" + saving("ms/art/a.png"), "talk/code/b.py": saving("art/a.png")}
    assert ties(listed(shipped)) == [[("ms/art/a.png", "path", 2)]]
    del shipped["run.py"]
    assert ties(listed(shipped)) == [[("talk/art/a.png", "same-name", 1)]]


def test_a_caption_without_a_picture_leads_to_the_files_that_its_chunk_includes(listed):
    captions = "Yield by soil type", "Rain in each month", "Plan of the field"
    shown = '"out/soil.png"', 'here::here("out", "rain.png")', "plans[1]"
    source = "".join(
        f'```{{r, fig.cap="{caption}"}}\nknitr::include_graphics({path})\n```\n'
        for caption, path in zip(captions, shown, strict=True)
    )
    legends = "\n\n".join(f"Figure {n}. {each}" for n, each in enumerate(captions, 1))
    script = saving("out/rain.png", "out/soil.png")
    found = listed({"paper.md": legends, "old/paper.Rmd": source, "run.py": script})
    assert ties(found) == [[("out/soil.png", "path", 2)], [("out/rain.png", "path", 1)], []]


def test_a_blank_file_that_a_failed_script_left_is_not_written_again(listed):
    shipped = {"paper.tex": latex("a.png"), "a.png": plot(1), "run.py": saving("a.png")}
    assert listed(shipped, {"a.png": b""}, "failed")[0].status == "not-written"


def test_any_call_that_is_named_for_saving_may_save_a_picture(listed):
    script = "load_map('a.png')\nchartExport('b.png')"
    found = listed({"paper.tex": latex("a.png", "b.png"), "run.py": script})
    assert ties(found) == [[], [("b.png", "path", 2)]]
