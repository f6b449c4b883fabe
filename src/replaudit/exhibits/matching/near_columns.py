"""A column that was computed again, on other data or draws, lies near its counterpart."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from replaudit.exhibits.matching import labels, quantities
from replaudit.exhibits.matching.alignment import Block
from replaudit.exhibits.matching.output_index import Candidate, OutputIndex
from replaudit.exhibits.matching.paper_table import Counterpart, Pairs, PaperTable, View
from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.sheet import Floats, Ints

# Values this far apart, relative to their size, may be one quantity from two runs.
NEAR = 0.25


class _Rival(NamedTuple):
    """An output whose `rows` are known to be the table's, with the fields that are spoken for."""

    source: View
    output: Output
    rows: Mapping[int, int]
    used: Sequence[int] = ()


def distance(values: Floats, others: Floats) -> Floats:
    size = np.maximum(np.maximum(abs(values), abs(others)), 1e-300)
    return np.asarray(abs(values - others) / size)


def columns(
    exhibit: PaperTable, strong: Sequence[Block], outputs: OutputIndex, cells: Sequence[int]
) -> Iterator[tuple[int, Counterpart]]:
    """For the `cells` of each field of the table, the nearest field of an output."""
    numbers = np.array([cell for cell in cells if not exhibit.sizes[cell]], np.int64)
    fields = exhibit.fields[numbers]
    for own in (numbers[fields == field] for field in np.unique(fields)):
        yield from _nearest(exhibit, own, _rivals(exhibit, own, strong, outputs)).items()


def _nearest(exhibit: PaperTable, cells: Ints, rivals: Iterator[_Rival]) -> Pairs:
    best, least = {}, NEAR
    table_rows = dict(zip(cells.tolist(), exhibit.rows[cells].tolist(), strict=True))
    for source, output, rows, used in rivals:
        known = {cell: rows[row] for cell, row in table_rows.items() if row in rows}
        if 2 * len(known) <= len(cells) or len(known) < 2:
            continue
        values = source.matrix[list(known.values())]
        wanted = np.array([[exhibit.values[cell] / exhibit.scales[cell]] for cell in known])
        distances = np.median(np.nan_to_num(distance(values, wanted), nan=1), axis=0)
        distances[list(used)] = 1
        if output.kind == "model" and quantities.corrects_errors(exhibit.table):
            distances[1:] = 1
        if distances.min() < least:
            least, column = float(distances.min()), int(distances.argmin())
            best = {
                c: Counterpart(output, source.index(y, column), firm=False)
                for c, y in known.items()
            }
    return best


def _rivals(
    exhibit: PaperTable, cells: Ints, strong: Sequence[Block], outputs: OutputIndex
) -> Iterator[_Rival]:
    for block in strong:
        if not block.view.turned:
            used = [*block.fields.values()]
            yield _Rival(block.source, block.candidate.output, block.records, used)
    spoken_for = {block.candidate for block in strong}
    names = {row: labels.plain(exhibit.sheet.rows[row]) for row in exhibit.rows[cells].tolist()}
    for candidate in outputs.labelled(names.values()):
        if candidate not in spoken_for:
            yield _Rival(candidate.views[0], candidate.output, _rows_named(candidate, names))


def _rows_named(candidate: Candidate, names: dict[int, str]) -> dict[int, int]:
    found = {row: candidate.rows_by_label.get(name, []) for row, name in names.items()}
    return {row: rows[0] for row, rows in found.items() if len(rows) == 1}
