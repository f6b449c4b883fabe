import base64
import io

import docx
import pytest
from papers import PROSE, Pages
from pictures import plot


def listed(document):
    return [(f.label, f.caption, [p.name for p in f.pictures]) for f in document.figures]


def latex(body, preamble=""):
    return f"\\documentclass{{article}}{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}"


def floated(name, caption="Rain"):
    return rf"\begin{{figure}}\includegraphics[x=1]{{{name}}}\caption{{{caption}}}\end{{figure}}"


def test_latex_that_shows_no_figure(read):
    body = f"% {floated('a')}\n\\iffalse {floated('b')} \\fi See Figure 1."
    assert listed(read("p.tex", latex(body, r"\newcommand{\unused}{\includegraphics{c}}"))) == []


def test_panels_belong_to_their_figure_and_take_no_number(read):
    panel = r"\begin{subfigure}{3cm}\includegraphics{%s}\caption{Panel}\end{subfigure}"
    body = rf"\begin{{figure*}}{panel % 'a_1'}{panel % '{b.2}.png'}\caption{{Soils}}\end{{figure*}}"
    assert listed(read("p.tex", latex(body + floated(r"\figs/c"), r"\def\figs{out}"))) == [
        ("Figure 1", "Soils", ["a_1", "b.2.png"]),
        ("Figure 2", "Rain", ["out/c"]),
    ]


@pytest.mark.parametrize(
    "half", [r"\includegraphics{N}\caption{N}", r"\caption{N}\includegraphics{N}"]
)
def test_two_figures_in_one_float(read, half):
    body = rf"\begin{{figure}}{half.replace('N', 'a')}{half.replace('N', 'b')}\end{{figure}}"
    assert listed(read("p.tex", latex(body))) == [
        ("Figure 1", "a", ["a"]),
        ("Figure 2", "b", ["b"]),
    ]


def test_figures_and_tables_are_counted_apart(read):
    table = r"\begin{table}\caption{T}\begin{tabular}{lc}Age & 4.5\end{tabular}\end{table}"
    appendix = r"\appendix\setcounter{figure}{0}\renewcommand{\thefigure}{A\arabic{figure}}"
    loose = r"\includegraphics{c}\captionof{figure}{Frost}"
    document = read("p.tex", latex(floated("a") + table + appendix + floated("b") + table + loose))
    assert [each.label for each in document.figures] == ["Figure 1", "Figure A1", "Figure A2"]
    assert [each.label for each in document.tables] == ["Table 1", "Table 2"]
    assert listed(document)[-1] == ("Figure A2", "Frost", ["c"])


def test_a_drawing_that_is_brought_in_is_the_figures_file(read):
    read("out/curve.tex", r"\begin{tikzpicture}\end{tikzpicture}")
    body = r"\begin{figure}\input{out/curve}\caption{Curve}\end{figure}"
    assert listed(read("p.tex", latex(body))) == [("Figure 1", "Curve", ["out/curve.tex"])]


def test_markdown(read):
    text = (
        "[![build](https://example.org/b.svg)](x)\n\n![Rain by *month*](out/rain%201.png){#fig-r}"
        "\n\n# More\n\n![](a.png)\n\n![](b.png)\n\n**Figure 2.** Two soils\n\nFigure 2 shows soils."
    )
    assert listed(read("p.md", text)) == [
        ("Figure 1", "Rain by month", ["out/rain 1.png"]),
        ("Figure 2", "Two soils", ["a.png", "b.png"]),
    ]


def test_html(read):
    data = base64.b64encode(plot(1)).decode()
    document = read(
        "p.html",
        '<figure><img src="a.png"><figcaption>Figure 1: Rain</figcaption></figure><h2>More</h2>'
        f'<table><tr><td><img src="data:image/png;base64,{data}"></table><p>Fig. 2. Frost</p>',
    )
    assert listed(document) == [("Figure 1", "Rain", ["a.png"]), ("Figure 2", "Frost", [""])]
    assert document.figures[1].pictures[0].content == plot(1)


@pytest.mark.parametrize("above", [True, False])
def test_docx_captions_follow_the_papers_habit(read, above):
    word, saved = docx.Document(), io.BytesIO()
    for number in 1, 2:
        steps = [
            (word.add_picture, io.BytesIO(plot(number))),
            (word.add_paragraph, f"Figure {number}. Plot {number}"),
        ]
        for add, what in steps[:: -1 if above else 1]:
            add(what)
    word.save(saved)
    found = [(f.label, f.pictures[0].content) for f in read("p.docx", saved.getvalue()).figures]
    assert found == [("Figure 1", plot(1)), ("Figure 2", plot(2))]


def test_a_pdfs_sentence_that_opens_with_a_figure_is_no_caption(read):
    pages = Pages()
    lines = [PROSE[:-1] + ", as in", "Figure 1. The lists agree.", "Figure 1 shows that too."]
    for k, line in enumerate(lines):
        pages.text(70, 100 + 12 * k, line)
    pages.text(70, 400, "Figure 1: Lists by town")
    (figure,) = read("p.pdf", bytes(pages.output())).figures
    assert (figure.label, figure.caption, figure.page) == ("Figure 1", "Lists by town", 1)


def test_an_appendix_may_rename_its_figures_and_tables(read):
    names = r"\renewcommand{\figurename}{Supplementary Fig.}\def\tablename{Appendix Table}"
    table = r"\begin{table}\caption{T}\begin{tabular}{lc}Age & 4.5\end{tabular}\end{table}"
    document = read("p.tex", latex(floated("a") + table, names))
    assert document.figures[0].label == "Supplementary Figure 1"
    assert document.tables[0].label == "Appendix Table 1"
