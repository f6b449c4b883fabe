import pytest
from papers import LEGEND, MODELS, PROSE, TITLE, Pages, assert_is_the_models, starred, texts

from replaudit.exhibits.document import Unreadable

TOWNS = [[f"Town {k}", f"{k}.25", f"{k}.75"] for k in range(1, 9)]
HEADER = ["Town", "Mean", "Spread"]


def test_a_regression_table_between_paragraphs(read) -> None:
    pages = Pages()
    y = pages.models(pages.lines(80, PROSE, "Table 1 reports that turnout fell by 4.5 points."))
    pages.lines(y, PROSE, PROSE)
    document = read("paper.pdf", pages.content())
    (table,) = document.tables
    assert_is_the_models(table)
    assert (table.label, table.caption, table.page) == ("Table 1", TITLE, 1)
    assert [n.value for each in document.sentences for _, n in each.numbers] == [4.5]
    assert document.troubles == ()


def test_captions_below_their_tables(read) -> None:
    pages = Pages()
    y = pages.lines(pages.rows(80, [HEADER, *TOWNS]) + 8, "Table 1: Towns")
    y = pages.lines(pages.rows(y, MODELS), LEGEND)
    pages.lines(y - 6, f"Table 2: {TITLE}")
    first, second = read("paper.pdf", pages.content()).tables
    assert texts(first) == [HEADER, *TOWNS]
    assert_is_the_models(second)


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_rotated_text(read, angle: int) -> None:
    pages = Pages()
    pages.text(300, 800, "17")
    with pages.rotation(angle, 300, 400):
        pages.models(300, x=150)
    assert_is_the_models(*read("paper.pdf", pages.content()).tables)


@pytest.mark.parametrize("caption", ["Table 1 (continued)", ""])
@pytest.mark.parametrize("header", [[HEADER], []])
def test_a_table_split_over_pages(read, caption: str, header: list[list[str]]) -> None:
    pages = Pages()
    pages.rows(pages.lines(680, "Table 1: Towns"), [HEADER, *TOWNS[:5]])
    pages.text(300, 800, "1")
    pages.add_page()
    pages.lines(pages.rows(pages.lines(80, caption), [*header, *TOWNS[5:]]) + 20, PROSE)
    (table,) = read("paper.pdf", pages.content()).tables
    assert texts(table) == [HEADER, *TOWNS]
    assert table.grid.rows[-1][1].page == 2


@pytest.mark.parametrize(("x", "other"), [(50, 310), (310, 50)])
def test_a_table_in_one_of_two_columns(read, x: int, other: int) -> None:
    pages = Pages()
    line = "the clerks of 12 towns kept their own lists and we went to"
    pages.lines(80, *[line] * 30, x=other)
    pages.lines(pages.models(pages.lines(80, line, line + ".", x=x), x=x), *[line] * 8, x=x)
    assert_is_the_models(*read("paper.pdf", pages.content()).tables)


def test_a_table_across_both_columns(read) -> None:
    pages = Pages()
    y = pages.rows(pages.lines(80, "Table 1: Towns", x=50), [HEADER, *TOWNS], x=50, pitch=250)
    for x in 50, 310:
        pages.lines(
            y + 20, *["the clerks of all towns kept their own lists and we went to"] * 9, x=x
        )
    assert texts(*read("paper.pdf", pages.content()).tables) == [HEADER, *TOWNS]


def test_line_numbers_in_the_margin(read) -> None:
    pages = Pages()
    pages.models(pages.lines(80, PROSE, PROSE))
    pages.lines(80, *map(str, range(101, 130)), x=30)
    document = read("paper.pdf", pages.content())
    assert_is_the_models(*document.tables)
    assert document.sentences == ()


def test_panels_and_wrapped_labels(read) -> None:
    pages = Pages()
    rows = [
        HEADER,
        ["Panel A: North"],
        ["Distance to the nearest"],
        ["polling place", "1.5", "2.5"],
    ]
    rows += [["Panel B: South"], ["Share of the voters", "3.5", "4.5"], ["who rent"]]
    pages.rows(pages.lines(80, "Table 1: Towns"), rows)
    assert [row[0] for row in texts(*read("paper.pdf", pages.content()).tables)[1:]] == [
        "Panel A: North",
        "Distance to the nearest polling place",
        "Panel B: South",
        "Share of the voters who rent",
    ]


def test_a_raised_footnote_number_is_no_digit(read) -> None:
    pages = Pages()
    pages.rows(pages.lines(80, "Table 1: Towns"), [HEADER, *TOWNS[:2]])
    end = 202 + pages.get_string_width("1.25") / 2
    pages.set_font_size(7)
    pages.text(end, 112.5, "3")
    assert starred(*read("paper.pdf", pages.content()).tables)[0] == [(1.25, 0), (1.75, 0)]


def test_doubtful_tables_are_troubles(read) -> None:
    pages = Pages()
    y = pages.lines(pages.lines(80, "Table 1: A picture") + 200, PROSE)
    pages.rows(pages.lines(y, "Table 2: Towns"), [HEADER, *[["Ayr", "0.1250.375", "1"]] * 2])
    pages.rows(pages.lines(500, "Table 3: Towns"), [HEADER, *[["Ayr", "1.5", "0.25 (0.1"]] * 2])
    document = read("paper.pdf", pages.content())
    assert document.tables == ()
    assert "cut off" in document.troubles[2]
    assert "picture" in document.troubles[0]
    assert "run into each other" in document.troubles[1]


def test_refusals_name_their_cause(read) -> None:
    locked, long, recognised = Pages(), Pages(), Pages()
    recognised.text_mode = "INVISIBLE"
    recognised.models(80)
    locked.models(80)
    locked.set_encryption("owner", "reader")
    for _ in range(1000):
        long.add_page()
    for content, cause in [
        (Pages().content(), "scanned"),
        (recognised.content(), "scanned"),
        (locked.content(), "encrypted"),
        (b"%PDF-1.4 and no more", "broken"),
        (b"", "broken"),
        (long.content(), "limit of 1,000"),
    ]:
        with pytest.raises(Unreadable, match=rf"paper\.pdf .*{cause}"):
            read("paper.pdf", content)


def test_a_label_that_touches_its_first_number(read) -> None:
    pages = Pages()
    label = "Distance to the nearest town"
    y = pages.lines(80, "Table 1: Towns")
    pages.rows(y, [HEADER, ["", "", "9.75"], *TOWNS])
    pages.text(194 - pages.get_string_width(label), y + 12, label + "9.25")
    (table,) = read("paper.pdf", pages.content()).tables
    assert texts(table) == [HEADER, [label, "9.25", "9.75"], *TOWNS]


def test_column_numbers_that_miss_their_figures_make_no_columns(read):
    pages = Pages()
    pages.lines(100, f"Table 1: {TITLE}")
    rows = [["Rain", "0.1", "0.2"], ["Frost", "0.3", "0.4"], ["Hail", "0.5", "0.6"]]
    for k in 0, 1:
        pages.text(176 + 60 * k, 118, f"({k + 1})")
    pages.rows(130, rows)
    (table,) = read("paper.pdf", pages.content()).tables
    assert texts(table) == [["", "(1)", "(2)"], *rows]


def test_a_shrunk_table_has_its_note_though_that_is_in_larger_type(read):
    pages = Pages()
    pages.set_font_size(12)
    pages.lines(100, f"Table 1: {TITLE}")
    pages.set_font_size(7)
    for y, row in enumerate([["Rain", "0.1", "0.2"], ["Frost", "0.3", "0.4"]]):
        for x, cell in enumerate(row):
            pages.text(72 + 80 * x, 120 + 9 * y, cell)
    pages.set_font_size(9)
    pages.lines(150, PROSE)
    (table,) = read("paper.pdf", pages.content()).tables
    assert table.notes == PROSE
