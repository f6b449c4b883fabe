"""Excel workbooks: a table a sheet, with the values that its formulas last had."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from replaudit.exhibits.document import Unreadable
from replaudit.exhibits.file_text import unpacked_size
from replaudit.exhibits.limits import MOST_WORKBOOK_BYTES, MOST_WORKBOOK_CELLS
from replaudit.exhibits.outputs.data_tables import as_field, table
from replaudit.exhibits.outputs.section import Section


def read(path: Path) -> Iterator[Section]:
    import openpyxl

    if unpacked_size(path) > MOST_WORKBOOK_BYTES:
        raise Unreadable(f"it unpacks to more than {MOST_WORKBOOK_BYTES // 2**20} MiB")
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
        room = MOST_WORKBOOK_CELLS
        for sheet in book.worksheets:
            # Writers other than Excel often state a wrong size.
            sheet.reset_dimensions()
            rows = []
            for row in sheet.iter_rows(values_only=True):
                if (room := room - len(row) - 1) < 0:
                    raise Unreadable(f"it has more than {MOST_WORKBOOK_CELLS:,} cells")
                rows.append([as_field(value) for value in row])
            yield table(sheet.title, rows, range(1, len(rows) + 1))
