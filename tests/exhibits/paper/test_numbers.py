import pytest

from replaudit.exhibits.layout import grid
from replaudit.exhibits.numbers import cell, decimal_comma
from replaudit.exhibits.paper.captions import caption
from replaudit.exhibits.paper.legend import legend


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("\u22120.31", [-0.31]),
        ("\u20130.31", [-0.31]),
        ("--0.31", [-0.31]),
        ("- 0.31", [-0.31]),
        (".85", [0.85]),
        ("5, 652", [5652]),
        ("5\u202f652", [5652]),
        ("[159, 530]", [159, 530]),
        ("(0.1,0.2)", [0.1, 0.2]),
        ("(\u20130.92 to 0.49)", [-0.92, 0.49]),
        ("0.3\u20130.5", [0.3, 0.5]),
        ("-0.5\u2013\u22120.2", [-0.5, -0.2]),
        ("-0.2--0.5", [-0.2, 0.5]),
        ("170.5 (9.8)", [170.5, 9.8]),
        ("4.1 ± 0.3", [4.1, 0.3]),
        ("1.4 (95% CI 1.1, 1.9)", [1.4, 1.1, 1.9]),
        ("1.2e-05", [1.2e-5]),
        ("1.2 \u00d7 10⁻³", [0.0012]),
        ("1.2\u00d710^-3", [0.0012]),
        ("-$1,234.50", [-1234.5]),
        ("12 €", [12]),
        ("0.44†", [0.44]),
        ("0.44^a", [0.44]),
        ("0.44^2 (0.1)", [0.44, 0.1]),
        ("0.44²", [0.44]),
        ("12.1*** (df = 2; 97)", [12.1, 2, 97]),
    ],
)
def test_spellings(text: str, values: list[float]) -> None:
    assert [number.value for number in cell(text).numbers] == values


@pytest.mark.parametrize(
    "text",
    ["Model 2", "Iraq 2004", "x1", "2SLS", "1.2.3", "2004-05-01", "(1992-1996)", "*p<0.1", "-"],
)
def test_words_have_no_numbers(text: str) -> None:
    assert cell(text).numbers == ()


def test_a_number_keeps_its_precision_and_marks() -> None:
    estimate, error = cell("-0.000\u2217\u2217 (12.5%)").numbers
    assert (estimate.text, estimate.half, estimate.stars) == ("-0.000", 0.0005, 2)
    assert (error.value, error.bracketed, error.percent) == (12.5, True, True)
    assert cell("<0.001").numbers[0].bound == "<"
    assert cell("1.2e3").numbers[0].half == 50


def test_the_table_decides_what_a_comma_is() -> None:
    def last(other: str) -> float:
        return grid([["a", other], ["b", "1,234"]]).rows[1][1].numbers[0].value

    assert (last("0,123"), last("0.123")) == (1.234, 1234)
    assert decimal_comma(["1,234", "(12,45)"]) is None
    assert cell("1.234,5", comma=True).numbers[0].value == 1234.5


@pytest.mark.parametrize("header", [["", "(1)", "(2)"], ["Town", "2010", "2020"], ["", "0", "1"]])
def test_a_header_of_numbers_holds_no_data(header: list[str]) -> None:
    table = grid([header, ["", "", ""], ["Ayr", "3.5", "4.5"], header, ["Ely", "1.5", "2.5"]])
    assert (table.header_rows, table.label_columns) == (1, 1)
    values = [n.value for row in table.rows for each in row for n in each.numbers]
    assert values == [3.5, 4.5, 1.5, 2.5]


def test_stars_in_their_own_column_join_the_number() -> None:
    table = grid([["", "b", "", ""], ["Age", "0.5", "**", ""], ["Rain", "0.1", "", ""]])
    assert [each.text for each in table.rows[1]] == ["Age", "0.5**"]


@pytest.mark.parametrize(
    "notes",
    [
        "*p<0.1; **p<0.05; ***p<0.01",
        "Errors in brackets. *** p < .01, ** p < .05, * p < .10",
        "* significant at 10%; ** significant at 5%; *** significant at 1%",
        "***, ** and * denote significance at the 1, 5 and 10 percent levels.",
        "p<0,1 *, p<0,05 **, p<0,01 ***",
        "Signif. codes: 0 '***' 0.01 '**' 0.05 '*' 0.1 ' ' 1",
    ],
)
def test_legends(notes: str) -> None:
    assert legend(notes) == {1: 0.1, 2: 0.05, 3: 0.01}


def test_a_starred_footnote_is_no_legend() -> None:
    assert legend("* Measured in 2004.") == {}
    assert legend("* Includes 5% of the towns.") == {}


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Table A.1: Towns", "Table A.1"),
        ("TABLE IV", "Table IV"),
        ("Tab. 3 Towns", "Table 3"),
        ("Tabelle 2. Orte", "Table 2"),
        ("Tableau S1 - Villes", "Table S1"),
        ("Table 2 reports the towns.", None),
        ("Table 2.1 reports the towns.", None),
        ("Table of contents", None),
    ],
)
def test_captions(text: str, label: str | None) -> None:
    found = caption(text)
    assert (found and found.label) == label
