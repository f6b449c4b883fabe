import pytest

RESULTS = r"""\begin{tabular}{lcc} & Wage & Hours \\ Tenure & 0.41** & 1.20 \\
& (0.12) & (0.95) \end{tabular}"""


def paper(body: str) -> str:
    return f"\\documentclass{{article}}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"


def labelled(document):
    return [(table.label, table.caption) for table in document.tables if table.label]


@pytest.mark.parametrize(
    "body",
    [
        r"\begin{tabular}{cc} Ann Lee & Bo Chen \\ Leeds & Oslo \\ 2019 & 2021 \end{tabular}",
        r"\begin{tabular}{ll} Word count & 8,412 \\ Keywords & wages \end{tabular}",
        r"\begin{tabular}{ll} 1 & Never \\ 2 & Seldom \\ 3 & Often \\ 4 & Always \end{tabular}",
        rf"\author{{{RESULTS}}}",
        rf"\begin{{titlepage}}{RESULTS}\end{{titlepage}}",
        rf"\begin{{equation}}{RESULTS}\end{{equation}}",
        rf"\[{RESULTS}\]",
        rf"\begin{{figure}}{RESULTS}\caption{{A game}}\end{{figure}}",
        r"\begin{tabular}{cc}\includegraphics{1.5} & \includegraphics{2.5}\\(1) & (2)\end{tabular}",
    ],
)
def test_layout_is_no_table(read, body):
    assert labelled(read("paper.tex", paper(f"Words.\n\n{body}"))) == []


@pytest.mark.parametrize(
    ("body", "caption"),
    [
        (RESULTS, ""),
        (rf"\begin{{center}}{RESULTS}\end{{center}}", ""),
        (rf"\begin{{table}}{RESULTS}\end{{table}}", ""),
        (rf"\begin{{table}}\caption*{{Pay}}{RESULTS}\end{{table}}", "Pay"),
        (rf"\begin{{table}}{RESULTS}\caption*{{Pay}}\end{{table}}", "Pay"),
        (rf"\captionof*{{table}}{{Pay}}{RESULTS}", "Pay"),
    ],
)
def test_a_table_without_a_number_is_labelled_by_its_place_and_takes_no_number(read, body, caption):
    later = rf"\begin{{table}}\caption{{Later}}{RESULTS}\end{{table}}"
    document = read("paper.tex", paper(f"{body}\n\n{later}"))
    assert labelled(document) == [("Table at paper.tex:3", caption), ("Table 1", "Later")]
    assert [table.numbered for table in document.tables] == [False, True]


def test_one_that_is_brought_in_is_labelled_by_its_own_file_and_has_the_note_below_it(read):
    read("out/pay.tex", f"% made by code\n{RESULTS}")
    body = "\\input{out/pay}\n\nNote: * p<0.1, ** p<0.05.\n\nPay rose by 0.41."
    document = read("paper.tex", paper(body))
    (table,) = document.tables
    assert (table.label, table.legend) == ("Table at out/pay.tex:2", {1: 0.1, 2: 0.05})
    assert [sentence.text for sentence in document.sentences] == ["Pay rose by 0.41."]


@pytest.mark.parametrize(
    "body",
    [
        rf"\begin{{table}}\caption*{{Table 1: Pay}}{RESULTS}\end{{table}}",
        rf"\begin{{table}}\captionof{{table}}{{Pay}}{RESULTS}\end{{table}}",
        rf"\begin{{table}}\caption{{Pay}}{RESULTS}\caption*{{In pounds.}}\end{{table}}",
        rf"\begin{{figure}}\includegraphics{{a}}\caption{{Hours}}{RESULTS}"
        r"\captionof{table}{Pay}\end{figure}",
    ],
)
def test_other_ways_to_a_number(read, body):
    assert labelled(read("paper.tex", paper(body))) == [("Table 1", "Pay")]
