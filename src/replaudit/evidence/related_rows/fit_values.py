"""The values that a model was fitted on: the outcome, and then the features."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from replaudit.provenance.events import Fit, Source, Strand
from replaudit.provenance.rows import UNKNOWN, Ids, RowIndex
from replaudit.provenance.samples import Samples, columns_of, kind_of
from replaudit.provenance.source_table import SourceTable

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
    table_of: Callable[[tuple[Source, ...]], SourceTable],
) -> pd.DataFrame:
    """For the fit's first rows, or all. Empty if they are not known.

    The fit's own sample is best, as it has the features as the model saw them. Where that is
    missing or cut short, the source columns that they came from stand in.
    """

    def behind(strands: Sequence[Strand]) -> Iterator[pd.Series]:
        for strand in strands:
            frame = table_of(tuple(index.sources_of(strand))).frame
            names = [name for name in strand.columns if name in frame][:_MOST_FEATURES]
            taken = frame[names].reindex(representatives(index, strand))
            yield from columns_of(taken.reset_index(drop=True))

    main, own = index.main(fit.outcome), samples.of(fit.id)
    if main is None:
        return pd.DataFrame()
    size = main.rows.size
    own = own if len(own) <= size else pd.DataFrame()
    complete = not own.empty and len(own) == size
    if complete and not _is_cut_short(own, fit):
        return own
    outcome = next(behind([main]), None)
    strands = [strand for strand in fit.features.strands if strand.rows.size == size]
    features = list(islice(behind(strands), _MOST_FEATURES))
    if outcome is None or (fit.features.strands and not features):
        return own
    if complete and kind_of(own.iloc[:, 0]) == "text":
        outcome = own.iloc[:, 0]
    return pd.concat([outcome, *features], axis=1)


def _is_cut_short(own: pd.DataFrame, fit: Fit) -> bool:
    """A vectoriser makes more features of one column than a sample holds."""
    return len(own.columns) > _MOST_FEATURES and 0 < len(fit.features.columns) < _MOST_FEATURES / 4
