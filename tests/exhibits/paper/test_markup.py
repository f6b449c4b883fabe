"""Markdown, HTML and docx, and the sentences of any format."""

import re

import pytest
from papers import LEGEND, MODELS, TITLE, assert_is_the_models, starred, texts, word_file

from replaudit.exhibits.document import Unreadable
from replaudit.exhibits.paper.reading import read_text

PIPES = "\n".join(f"| {' | '.join(row)} |" for row in [MODELS[0], ["---"] * 3, *MODELS[1:]])
SMALL = "| | Mean |\n|-|-|\n| Age | 4.5 |\n"


@pytest.mark.parametrize(
    "table",
    [
        PIPES,
        PIPES.replace("*", r"\*"),
        re.sub(r"\*+", r"$^{\g<0>}$", PIPES),
        re.sub(r"\*+", r"<sup>\g<0></sup>", PIPES).replace("2.310", "**2.310**"),
    ],
)
def test_markdown(read, table: str) -> None:
    (found,) = read("paper.md", f"**Table 1.** {TITLE}\n\n{table}\n\n{LEGEND}\n").tables
    assert_is_the_models(found)
    assert (found.label, found.caption, found.grid.rows[1][1].line) == ("Table 1", TITLE, 5)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\r", "\r\n"])
def test_text_as_editors_save_it(read, encoding: str, end: str) -> None:
    source = f"Tabelle 1: Größe\n\n{SMALL}".replace("4.5", "\u20134,5").replace("\n", end)
    (table,) = read("paper.md", source.encode(encoding)).tables
    assert (table.caption, starred(table)) == ("Größe", [[(-4.5, 0)]])


def test_pandoc_tables_and_captions(read) -> None:
    ruled = "Town    Mean\n-----  -----\nAyr     -1.5\n"
    bars = SMALL.replace("Mean", "Pr(>|t|)")
    first, second = read("paper.md", f"{ruled}\nTable: Towns\n\n{bars}\n: Ages\n").tables
    assert (first.label, texts(first)) == ("Table 1", [["Town", "Mean"], ["Ayr", "-1.5"]])
    assert (second.label, second.caption, texts(second)[0][1]) == ("Table 2", "Ages", "Pr(>|t|)")


def test_a_comma_that_nothing_explains_is_a_trouble(read) -> None:
    assert "1,234" in read("paper.md", SMALL.replace("4.5", "1,234**")).troubles[0]


@pytest.mark.parametrize("close", ["</td>", ""])
def test_html(read, close: str) -> None:
    rows = "\n".join("<tr>" + "".join(f"<td>{each}{close}" for each in row) for row in MODELS)
    rows = re.sub(r"\*+", r"<sup>\g<0></sup>", rows).replace("-", "&minus;")
    note = f"<tr><td colspan=3>{LEGEND.replace('<', '&lt;')}"
    source = f"<table><caption>Table 1: {TITLE}</caption>\n{rows}{note}</table>"
    (table,) = read("paper.html", source).tables
    assert_is_the_models(table)
    assert (table.label, table.grid.rows[1][1].line) == ("Table 1", 3)


def test_html_cells_over_rows_and_columns() -> None:
    source = """<table><tr><th rowspan=2>Town<th colspan=2>Votes<tr><th>For<th>Against
    <tr><td>Ayr<td>12<sup>1</sup><td>30</table>"""
    (table,) = read_text(source, ".html", "out").tables
    assert texts(table)[:2] == [["Town", "Votes", ""], ["", "For", "Against"]]
    assert (table.grid.rows[0][1].span, starred(table)) == (2, [[(12, 0), (30, 0)]])


def test_a_table_over_the_limit_is_a_trouble(read) -> None:
    document = read("paper.html", "<table><tr>" + "<td>1</td>" * 201 + "</table>")
    assert (document.tables, "200 columns" in document.troubles[0]) == ((), True)


def test_a_long_table_loses_no_other(read) -> None:
    document = read("paper.md", SMALL + "| Age | 1 |\n" * 25_000 + "\n" + SMALL)
    assert [table.line for table in document.tables] == [25_005]
    assert "50,000 cells" in document.troubles[0]


def test_docx(read) -> None:
    document = read("paper.docx", word_file("Table 1", TITLE, MODELS, LEGEND, "The AUC is 0.81."))
    (table,) = document.tables
    assert_is_the_models(table)
    assert (table.label, table.caption, table.line) == ("Table 1", TITLE, None)
    assert [each.text for each in document.sentences] == ["The AUC is 0.81."]


def test_captions_below_their_tables(read) -> None:
    content = word_file(MODELS, "Table 1. First", MODELS[:3], "Table 2. Second")
    tables = read("paper.docx", content).tables
    assert [(each.caption, len(each.grid.rows)) for each in tables] == [("First", 9), ("Second", 3)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("paper.docx", b"PK no archive", "broken"),
        ("paper.docx", b"\xd0\xcf\x11\xe0", "encrypted"),
        ("paper.md", b"\0\1\2", "not text"),
        ("paper.odt", b"", "format"),
    ],
)
def test_refusals_name_their_cause(read, name: str, content: bytes, cause: str) -> None:
    with pytest.raises(Unreadable, match=cause):
        read(name, content)


def test_sentences_hold_results_and_no_pointers(read) -> None:
    document = read(
        "paper.md",
        """# 2.1 Results

Ames et al. (2004, p. 12) and [3] study COVID-19 in Section 4.2, Tables 1 and 2 and Eq. (3).
In Model 2, the effect is \u22120.31 (95% CI -0.5 to -0.1)
for 1,204 towns. Turnout was 61.5% in 2012. 7. An endnote.

    code = 0.99

# References

Ames, B. 2004. Voting 12(3): 45-67.

# Appendix

The AUC is .81.
""",
    )
    found = [(each.line, [n.value for _, n in each.numbers]) for each in document.sentences]
    assert found == [(4, [-0.31, -0.5, -0.1, 1204]), (5, [61.5]), (15, [0.81])]
    last = document.sentences[-1]
    assert last.text[last.numbers[0][0] :] == ".81."
