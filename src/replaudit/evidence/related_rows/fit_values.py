"""The values that a model was fitted on: the outcome, and then the features."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from replaudit.evidence.related_rows.records import Records
from replaudit.provenance.events import Fit, Source, Strand
from replaudit.provenance.rows import UNKNOWN, Ids, RowIndex
from replaudit.provenance.samples import Column, Samples

_MOST_FEATURES = 200


def representatives(index: RowIndex, strand: Strand) -> Ids:
    """A source row for each element. An aggregate has one of its members."""
    rows = np.full(strand.rows.size, UNKNOWN)
    for cells in index.cells(strand):
        rows[cells.positions[::-1]] = cells.rows[::-1]
    return rows


def values_of(
    fit: Fit,
    index: RowIndex,
    samples: Samples,
    records: Callable[[tuple[Source, ...]], Records],
) -> Sequence[Column]:
    """For the fit's first rows, or all. Empty if they are not known.

    The fit's own sample is best, as it has the features as the model saw them. Where that is
    missing or cut short, the source columns that they came from stand in.
    """

    def behind(strands: Sequence[Strand]) -> Iterator[Column]:
        for strand in strands:
            table, rows = records(tuple(index.sources_of(strand))), representatives(index, strand)
            for name in (name for name in strand.columns if name in table.columns):
                column = table.columns[name]
                yield Column(name, column.kind, table.taken(column.values, rows), column.levels)

    main, own = index.main(fit.outcome), samples.columns(fit.id)
    if main is None:
        return ()
    size = main.rows.size
    own = own if own and len(own[0].values) <= size else ()
    if own and len(own[0].values) == size and not _is_cut_short(own, fit):
        return own
    outcome = next(behind([main]), None)
    strands = [strand for strand in fit.features.strands if strand.rows.size == size]
    features = [column for column, _ in zip(behind(strands), range(_MOST_FEATURES), strict=False)]
    if outcome is None or (fit.features.strands and not features):
        return own
    if own and own[0].kind == "text" and len(own[0].values) == size:
        outcome = own[0]
    return [outcome, *features]


def _is_cut_short(own: Sequence[Column], fit: Fit) -> bool:
    """A vectoriser makes more features of one column than a sample holds."""
    return len(own) > _MOST_FEATURES and 0 < len(fit.features.columns) < _MOST_FEATURES / 4
