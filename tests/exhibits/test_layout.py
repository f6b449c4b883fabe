import pytest

from replaudit.exhibits.layout import grid
from replaudit.exhibits.numbers import cell, decimal_comma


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
    "header",
    [
        [["", "Crop", "", ""], ["", "12", "13", "All"], ["", "(1)", "(2)", "(3)"]],
        [
            ["", "Crop", "Crop", "Crop"],
            ["Bandwidth", "0.5", "1.5", "2.5"],
            ["", "(1)", "(2)", "(3)"],
        ],
        [["", "(1)", "(2)", "(3)"], ["", "5%", "10%", "25%"]],
        [["", "Dry", "Dry", "Wet"], ["Year", "2004", "2008", "2012"]],
    ],
)
def test_years_and_thresholds_over_the_columns_are_no_results(header: list[list[str]]) -> None:
    body = [
        ["Rain", "0.3*", "0.4", "0.6"],
        ["", "(1)", "(2)", "(4)"],
        ["N", "2001", "2002", "2003"],
    ]
    table = grid([*header, *body])
    assert table.header_rows == len(header)
    assert sum(len(each.numbers) for row in table.rows for each in row) == 9


def test_a_stray_decimal_point_among_commas_is_read_as_one():
    rows = [["", "a", "b"], ["x", "1,5", "2.25%"], ["y", "3,75", "1.234"], ["z", "0,5", "4,1"]]
    values = [n.value for row in grid(rows).rows for each in row for n in each.numbers]
    assert values == [1.5, 2.25, 3.75, 1234, 0.5, 4.1]
