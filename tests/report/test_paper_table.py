import pytest
from msgspec.structs import replace

from replaudit.report.html.table_parts import parts
from replaudit.report.paper_table import exhibits, spelled
from replaudit.result import Match, TableCell


@pytest.mark.parametrize(
    ("value", "printed", "expected"),
    [
        (0.371204, "0.37", "0.3712"),
        (0.371204, "0,371", "0.37120"),
        (0.9, "0.900", "0.900"),
        (1200.0, "1,200", "1200"),
        (3.2e-08, "<0.001", "3.2e-08"),
        (float("nan"), "0.5", "nan"),
    ],
)
def test_value_is_spelled_so_that_rounding_can_be_checked(value, printed, expected):
    assert spelled(value, printed) == expected


@pytest.mark.parametrize(
    ("text", "numbers", "expected"),
    [
        ("0.41** (0.10)", ["0.41", "0.10"], "<0.41**> <(0.10)>"),
        ("15.5 (5.5)", ["5.5"], "15.5 <(5.5)>"),
        ("(2, 2)", ["2", "2"], "<(2>, <2)>"),
        ("- 0.3", ["-0.3"], "<- 0.3>"),
        ("1 to .5", ["1", "0.5"], "<1> to <.5>"),
        ("(\u22120.3, 0.9)", ["-0.3", "0.9"], "<(\u22120.3>, <0.9)>"),
    ],
)
def test_every_number_of_a_cell_gets_its_mark(wide, text, numbers, expected):
    cell = TableCell(text=text, matches=tuple(Match(text=n, status="matched") for n in numbers))
    (exhibit,) = exhibits([replace(wide(), header_rows=0, rows=((cell,),))])
    pieces = exhibit.body[0][0].pieces
    assert "".join(f"<{p.text}>" if p.number else p.text for p in pieces) == expected


@pytest.mark.parametrize("columns", range(10, 40, 3))
def test_wide_table_is_cut_evenly_and_loses_no_column(wide, columns):
    (exhibit,) = exhibits([wide(columns=columns)])
    heads = [[cell.text for cell in part.head[0][1:]] for part in parts(exhibit) or [exhibit]]
    assert [text for head in heads for text in head] == [f"Region {n + 1}" for n in range(columns)]
    assert min(map(len, heads)) > max(map(len, heads)) / 2


def test_number_is_addressed_by_all_the_labels_of_its_row(wide):
    def row(*labels):
        number = TableCell(text="1", matches=(Match(text="1", status="differs"),))
        return (*(TableCell(text=text, heading=True) for text in labels), number)

    rows = (row("Soil", "Sand"), row("", "Clay"), row("", ""))
    (exhibit,) = exhibits([replace(wide(), header_rows=0, rows=rows)])
    assert [number.address for number in exhibit.differing] == ["Soil Sand", "Clay", "Clay"]
