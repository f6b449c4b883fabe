"""Counterparts that names point to, where a table has too few digits to find them by value.

Each function proposes a set of pairs, which counts only as far as its own numbers bear it out.
"""

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from replaudit.exhibits.matching import labels, quantities
from replaudit.exhibits.matching.output_index import Candidate
from replaudit.exhibits.matching.paper_table import Counterpart, Pairs, PaperTable, View
from replaudit.exhibits.matching.search import STRONG
from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.sheet import Mask

# What the matches must show where labels, and not a search, chose the pairs.
_BORNE_OUT = 5.0
_MOST_OF_A_RUN = 0.8
# This many telling numbers show where a run begins.
_PROBES = 20
# The other metrics depend on which class is the positive one, or on a manner of averaging.
ONE_WAY = ("auc", "accuracy", "error rate", "rmse", "mse", "mae")


def by_shape(exhibit: PaperTable, candidates: Sequence[Candidate]) -> Iterator[Pairs]:
    """An output of the table's very shape that gives all of its numbers, or all but one."""
    views = [
        (candidate.output, view)
        for candidate in candidates
        for view in candidate.views
        if view.matrix.shape == exhibit.views[0].matrix.shape
    ]
    spots = list(zip(*(each.tolist() for each in exhibit.flat(exhibit.views[0])), strict=True))
    for output, view in views:
        pairs = {cell: Counterpart(output, view.index(*spot)) for cell, spot in enumerate(spots)}
        held = _held(exhibit, pairs)
        if len(held) >= max(2, len(pairs) - 1) and (
            exhibit.bits[held].sum() - math.log2(len(views)) >= STRONG
        ):
            yield pairs


def by_reading_order(exhibit: PaperTable, candidates: Sequence[Candidate]) -> Iterator[Pairs]:
    """A table that is filled by inline code is printed a number at a time.

    Only the equal numbers are proposed, as no label ties any other to its place.
    """
    cells, probes = np.arange(len(exhibit)), np.argsort(-exhibit.bits)[:_PROBES]
    for output in (each.output for each in candidates if each.output.kind == "printed"):
        spots = np.argwhere(np.isfinite(output.sheet.values))
        if len(spots) < len(cells):
            continue
        runs = sliding_window_view(output.sheet.values[tuple(spots.T)], len(cells))
        start = int((exhibit.bits[probes] @ exhibit.holds(probes, runs.T[probes])).argmax())
        equal = np.flatnonzero(exhibit.holds(cells, runs[start])).tolist()
        gain = exhibit.bits[equal].sum() - math.log2(len(runs) * len(candidates))
        if len(equal) >= _MOST_OF_A_RUN * len(cells) and gain >= 2 * STRONG:
            found = {cell: spots[start + cell].tolist() for cell in equal}
            yield {cell: Counterpart(output, (y, x, k)) for cell, (y, x, k) in found.items()}


def by_row_labels(
    exhibit: PaperTable, candidates: Sequence[Candidate], settled: Collection[int]
) -> Iterator[Pairs]:
    """A column of the table, against an output that has its row labels."""
    for candidate in candidates:
        for view in candidate.views:
            rows = _rows_alike(exhibit.sheet.rows, view.records)
            for column in range(len(exhibit.sheet.columns)) if rows else ():
                pairs = dict(_column(exhibit, column, candidate.output, view, rows))
                held = _held(exhibit, pairs)
                whole = bool(settled) and len(held) == len(pairs)
                if 2 * len(held) >= len(pairs) > 1 and (
                    whole or exhibit.bits[held].sum() >= _BORNE_OUT
                ):
                    yield pairs


def by_both_labels(exhibit: PaperTable, candidates: Sequence[Candidate]) -> Iterator[Pairs]:
    """Values labelled with both a number's row and its column, even in one line: "mean age"."""
    sheet = exhibit.sheet
    for candidate in candidates:
        theirs, pairs = candidate.output.sheet, {}
        rows, columns = (
            [_named(label, theirs.rows, theirs.columns) for label in ours]
            for ours in (sheet.rows, sheet.columns)
        )
        known = np.isfinite(theirs.values[:, :, 0])
        for cell in np.flatnonzero(exhibit.parts == 0).tolist():
            spots = np.argwhere(rows[exhibit.rows[cell]] & columns[exhibit.columns[cell]] & known)
            if len(spots) == 1:
                pairs[cell] = Counterpart(candidate.output, (int(spots[0, 0]), int(spots[0, 1]), 0))
        held = _held(exhibit, pairs)
        if 2 * len(held) > len(pairs) and exhibit.bits[held].sum() >= _BORNE_OUT:
            yield pairs


def by_statistic(exhibit: PaperTable, candidates: Sequence[Candidate]) -> Iterator[Pairs]:
    """N or R² on a printed line that names it among other things, as under a model's summary."""
    for cell, row in enumerate(exhibit.rows.tolist()):
        label = exhibit.sheet.rows[row]
        for candidate in candidates if labels.is_statistic(label) else ():
            output = candidate.output
            held = exhibit.holds(np.array([cell]), output.sheet.values[None])[0]
            for y, x, part in np.argwhere(held).tolist() if output.kind != "model" else ():
                if labels.mentions(output.sheet.rows[y], label):
                    yield {cell: Counterpart(output, (y, x, part))}


def by_model(exhibit: PaperTable, candidates: Sequence[Candidate]) -> Iterator[Pairs]:
    """A row of statistics, against a model that gives all of them, or all but one."""
    names = [labels.plain(column) for column in exhibit.sheet.columns]
    for candidate in (each for each in candidates if each.output.kind == "model"):
        rows = candidate.rows_by_label
        columns = [x for x, name in enumerate(names) if labels.is_statistic(name) and name in rows]
        named = np.isin(exhibit.columns, columns) & (exhibit.parts == 0)
        for row in np.unique(exhibit.rows[named]):
            pairs = {
                cell: Counterpart(candidate.output, (rows[names[exhibit.columns[cell]]][0], 0, 0))
                for cell in np.flatnonzero(named & (exhibit.rows == row)).tolist()
            }
            held = _held(exhibit, pairs)
            # Models often share their N, so that does not tell which one is meant.
            own = [cell for cell in held if names[exhibit.columns[cell]] != "observations"]
            if len(held) >= len(pairs) - 1 and exhibit.bits[own].sum() >= _BORNE_OUT:
                yield pairs


def by_metric(
    exhibit: PaperTable, scores: Sequence[Output], settled: Collection[int]
) -> Iterator[Pairs]:
    """Numbers under the name of a metric, against the rerun's scores of it.

    A number that equals none goes with the nearest that is left over, if most others are found.
    """
    sheet, named = exhibit.sheet, metrics(exhibit)
    found: Pairs = {}
    left: Pairs = {}
    for output in scores:
        cells = [cell for cell, metric in named.items() if metric == output.sheet.columns[0]]
        if not cells:
            continue
        values = output.sheet.values[:, 0, 0]
        held = exhibit.holds(np.array(cells), np.tile(values, (len(cells), 1)))
        found |= {
            cell: Counterpart(output, (int(row.argmax()), 0, 0))
            for cell, row in zip(cells, held, strict=True)
            if row.any() and len(values) <= 2 ** exhibit.bits[cell] / 2
        }
        lone = [
            cell
            for cell, row in zip(cells, held, strict=True)
            if not row.any() and not quantities.is_benchmark(sheet.rows[exhibit.rows[cell]])
        ]
        spare = np.arange(len(values))
        for row in held:
            # Two models may tie, and each number then accounts for one of them.
            spare = np.delete(spare, np.flatnonzero(row[spare])[:1])
        if len(lone) == 1 and len(spare) and output.sheet.columns[0] in ONE_WAY:
            number = exhibit.numbers[lone[0]].value
            apart = np.minimum(abs(values[spare] - number), abs(100 * values[spare] - number))
            left[lone[0]] = Counterpart(output, (int(spare[apart.argmin()]), 0, 0))
    explained = {*found, *settled}
    if (
        2 * len(explained & named.keys()) >= len(named)
        and exhibit.bits[[*found]].sum() >= _BORNE_OUT
    ):
        yield found | left


def metrics(exhibit: PaperTable) -> dict[int, str]:
    """The leading numbers of entries whose column, row or caption names one metric."""
    sheet = exhibit.sheet
    rows, columns = ([*map(quantities.quantities, each)] for each in (sheet.rows, sheet.columns))
    caption = quantities.quantities(exhibit.table.caption) if len(columns) == 1 else []
    named = {
        cell: set(columns[exhibit.columns[cell]] or rows[exhibit.rows[cell]] or caption)
        for cell in np.flatnonzero(exhibit.parts == 0).tolist()
    }
    return {cell: min(names) for cell, names in named.items() if len(names - {"estimate"}) == 1}


def _column(
    exhibit: PaperTable, column: int, output: Output, view: View, rows: dict[int, int]
) -> Iterator[tuple[int, Counterpart]]:
    """Each part of the entries takes the field that gives most of it, if that is half.

    Two parts never take one field, though a small error may equal its estimate.
    """
    taken: list[int] = []
    here = (exhibit.columns == column) & np.isin(exhibit.rows, [*rows])
    for part in np.unique(exhibit.parts[here]):
        cells = np.flatnonzero(here & (exhibit.parts == part))
        records = [rows[row] for row in exhibit.rows[cells].tolist()]
        held = exhibit.holds(cells, view.matrix[records])
        held[:, taken] = False
        field = int((exhibit.bits[cells] @ held).argmax())
        if 2 * held[:, field].sum() >= len(cells):
            taken.append(field)
            for cell, record in zip(cells.tolist(), records, strict=True):
                yield cell, Counterpart(output, view.index(record, field))


def _rows_alike(ours: Sequence[str], theirs: Sequence[str]) -> dict[int, int]:
    """Only the labels that point to each other and to nothing else."""
    found = [[k for k, other in enumerate(theirs) if labels.alike(one, other)] for one in ours]
    return {row: rows[0] for row, rows in enumerate(found) if len(rows) == 1 == found.count(rows)}


def _named(label: str, rows: Sequence[str], columns: Sequence[str]) -> Mask:
    in_rows, in_columns = (
        np.array([labels.alike(label, other) for other in each], bool) for each in (rows, columns)
    )
    return np.asarray(in_rows[:, None] | in_columns)


def _held(exhibit: PaperTable, pairs: Pairs) -> list[int]:
    return [cell for cell, counterpart in pairs.items() if counterpart.holds(exhibit, cell)]
