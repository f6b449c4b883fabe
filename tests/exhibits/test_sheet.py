"""Which printed lines of a table make one entry."""

from matching_tables import table

from replaudit.exhibits.sheet import fold


def test_an_error_in_brackets_belongs_to_the_estimate_above_it():
    sheet = fold(table("| (1)\nRain in | 0.31\nspring | (0.14)\nSlope | 0.87\n | (0.20)").grid)
    assert sheet.values.tolist() == [[[0.31, 0.14]], [[0.87, 0.2]]]


def test_ranges_in_brackets_are_entries_of_their_own():
    sheet = fold(table("Name | Range\nRain | [12, 95]\nFenced | 0, 1\nSlope | [4, 28]").grid)
    assert list(sheet.rows) == ["Rain", "Fenced", "Slope"]
