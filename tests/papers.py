"""A small regression table, and ways to typeset it and to look at what was read."""

import io
from collections.abc import Sequence

import docx
from fpdf import FPDF

from replaudit.exhibits.document import Table

Rows = Sequence[Sequence[str]]

TITLE = "Turnout in local elections"
LEGEND = "* p<0.1; ** p<0.05; *** p<0.01"
PROSE = "The clerks of each town kept their own lists, and we went through all of them by hand."
MODELS = [
    ["", "(1)", "(2)"],
    ["Distance to the polls", "-0.412***", "-0.398**"],
    ["", "(0.101)", "(0.170)"],
    ["Rain", "", "0.027*"],
    ["", "", "(0.015)"],
    ["Constant", "2.310", "-11.046***"],
    ["", "(1.877)", "(2.004)"],
    ["Observations", "1,204", "987"],
    ["Log likelihood", "-731.550", "-602.118"],
]
NUMBERS = [
    [(-0.412, 3), (-0.398, 2)],
    [(0.101, 0), (0.170, 0)],
    [(0.027, 1)],
    [(0.015, 0)],
    [(2.310, 0), (-11.046, 3)],
    [(1.877, 0), (2.004, 0)],
    [(1204, 0), (987, 0)],
    [(-731.550, 0), (-602.118, 0)],
]


def texts(table: Table) -> list[list[str]]:
    return [[cell.text.replace("\u2212", "-") for cell in row] for row in table.grid.rows]


def starred(table: Table) -> list[list[tuple[float, int]]]:
    rows = ([(n.value, n.stars) for cell in row for n in cell.numbers] for row in table.grid.rows)
    return [row for row in rows if row]


def assert_is_the_models(table: Table) -> None:
    assert texts(table) == MODELS
    assert starred(table) == NUMBERS
    assert (table.grid.header_rows, table.grid.label_columns) == (1, 1)
    assert table.legend == {1: 0.1, 2: 0.05, 3: 0.01}


class Pages(FPDF):
    """Text put at exact places, in points from the top left corner."""

    def __init__(self) -> None:
        super().__init__(unit="pt")
        self.set_font("Times", size=10)
        self.add_page()

    def lines(self, y: float, *lines: str, x: float = 72) -> float:
        for line in lines:
            self.text(x, y, line)
            y += 12
        return y + 12

    def rows(self, y: float, rows: Rows, x: float = 72, pitch: float = 60) -> float:
        """Numbers are centred in their columns, and stars are raised."""
        for label, *cells in rows:
            self.text(x, y, label)
            for k, cell in enumerate(cells):
                figures = cell.rstrip("*")
                half = self.get_string_width(figures) / 2
                self.text(x + 130 + pitch * k - half, y, figures)
                self.set_font_size(7)
                self.text(x + 130 + pitch * k + half, y - 3.5, cell[len(figures) :])
                self.set_font_size(10)
            y += 12
        return y + 4

    def models(self, y: float, number: int = 1, x: float = 72) -> float:
        y = self.lines(y, f"Table {number}: {TITLE}", x=x)
        return self.lines(self.rows(y, MODELS, x), LEGEND, x=x)

    def content(self) -> bytes:
        return bytes(self.output())


def word_file(*blocks: str | Rows) -> bytes:
    document = docx.Document()
    for block in blocks:
        if isinstance(block, str):
            document.add_paragraph(block)
            continue
        table = document.add_table(len(block), len(block[0]))
        for row, values in zip(table.rows, block, strict=True):
            for cell, value in zip(row.cells, values, strict=True):
                figures = value.rstrip("*")
                cell.paragraphs[0].add_run(figures)
                cell.paragraphs[0].add_run(value[len(figures) :]).font.superscript = True
    saved = io.BytesIO()
    document.save(saved)
    return saved.getvalue()
