"""A record or a field in which nothing matches can still have its place in a block's output."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from replaudit.exhibits.matching import labels, quantities
from replaudit.exhibits.matching.alignment import Block
from replaudit.exhibits.matching.paper_table import Counterpart


def counterparts(
    block: Block, strong: Sequence[Block], cells: Iterable[int]
) -> Iterator[tuple[int, Counterpart]]:
    """For some numbers, in the output of a block. The other `strong` blocks give hints."""
    records, fields = block.exhibit.flat(block.view)
    for cell in cells:
        record, field = int(records[cell]), int(fields[cell])
        row: int | None
        column: int | None
        if field in block.fields:
            row, column = _row_for(block, strong, record), block.fields[field]
        elif record in block.records:
            row, column = block.records[record], _column_for(block, strong, field)
            if column is None:
                column = _column_in_step(block, cell, field, row)
        else:
            continue
        if row is not None and column is not None:
            yield cell, block.counterpart(row, column)


def _row_for(block: Block, strong: Sequence[Block], record: int) -> int | None:
    if record in block.records:
        return block.records[record]
    label, panels = block.view.records[record], block.view.sheet.panels
    in_panel = block.view.turned or panels[record] in {panels[r] for r in block.records}
    repeats = sum(labels.plain(other) == labels.plain(label) for other in block.view.records)
    if not (in_panel or (labels.is_statistic(label) and repeats == 1)):
        return None
    names = {label} | {
        other.source.records[other.records[record]]
        for other in strong
        if other.view is block.view and record in other.records
    }
    wanted = {labels.plain(name) for name in names if labels.is_worded(name)}
    taken = set(block.records.values())
    free = [row for row in range(len(block.source.matrix)) if row not in taken]
    named = [row for row in free if labels.plain(block.source.records[row]) in wanted]
    if len(named) == 1:
        return named[0]
    if quantities.is_benchmark(label):
        return None
    if (between := _row_between(block, record)) is not None:
        return between
    return None if block.long else _row_left_over(block, record, free)


def _row_between(block: Block, record: int) -> int | None:
    """Where the neighbours keep their distance, the row between them is this record's."""
    ends = {-1: -1, len(block.view.matrix): len(block.source.matrix)} | dict(block.records)
    before, after = max(r for r in ends if r < record), min(r for r in ends if r > record)
    row = ends[before] + record - before
    in_step = ends[after] - ends[before] == after - before
    return row if in_step and row not in block.records.values() else None


def _row_left_over(block: Block, record: int, free: list[int]) -> int | None:
    """The one free row that has half of the record's numbers, or the last row of all."""
    records, fields = block.exhibit.flat(block.view)
    in_fields = np.isin(fields, [*block.fields])
    cells = np.flatnonzero(in_fields & (records == record))
    values = block.source.matrix[np.ix_(free, [block.fields[f] for f in fields[cells]])]
    held = block.exhibit.holds(cells, values.T).sum(axis=0)
    if len(cells) > 1 and (2 * held >= len(cells)).sum() == 1:
        return free[int(held.argmax())]
    left = set(records[in_fields].tolist()) - block.records.keys()
    entire = len(cells) == len(block.fields) > 1
    return free[0] if entire and len(free) == len(left) == 1 else None


def _column_for(block: Block, strong: Sequence[Block], field: int) -> int | None:
    """The second part of an entry is what it is in the table's other columns."""
    group, part = divmod(field, block.view.parts)
    if group not in {own // block.view.parts for own in block.fields}:
        return None
    columns = {
        column
        for other in strong
        if other.view is block.view and other.source.sheet.columns == block.source.sheet.columns
        for own, column in other.fields.items()
        if own % other.view.parts == part
    } - set(block.fields.values())
    return columns.pop() if len(columns) == 1 else None


def _column_in_step(block: Block, cell: int, field: int, row: int) -> int | None:
    """A lone number, as in the corner of a triangle, that is where the order says."""
    offsets = {column - own for own, column in block.fields.items()}
    column = field + min(offsets, default=0)
    if len(offsets) != 1 or len(block.fields) < 2:
        return None
    values = block.source.matrix[row]
    inside = 0 <= column < len(values)
    return column if inside and block.exhibit.stands_for(cell, values[column]) else None
