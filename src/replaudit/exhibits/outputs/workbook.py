"""Excel workbooks: a table a sheet, with the values that its formulas last had."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from replaudit.exhibits.document import Unreadable
from replaudit.exhibits.outputs.data_tables import as_field, table
from replaudit.exhibits.outputs.limits import MAX_CELLS, MAX_UNPACKED_BYTES
from replaudit.exhibits.outputs.section import Section


def read(path: Path) -> Iterator[Section]:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise Unreadable(f"it unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MiB")
    book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    try:
        room = MAX_CELLS
        for sheet in book.worksheets:
            # Writers other than Excel often state a wrong size.
            sheet.reset_dimensions()
            rows = []
            for row in sheet.iter_rows(values_only=True):
                if (room := room - len(row) - 1) < 0:
                    raise Unreadable(f"it has more than {MAX_CELLS:,} cells")
                rows.append([as_field(value) for value in row])
            yield table(sheet.title, rows, range(1, len(rows) + 1))
    finally:
        book.close()
