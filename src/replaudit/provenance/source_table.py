"""The saved rows of some sources as one table, so that values compare across files."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from replaudit.provenance.events import Source
from replaudit.provenance.rows import NO_IDS, Ids
from replaudit.provenance.samples import Floats, kind_of


class SourceTable:
    """It is made from the samples of each read of some sources, and indexed by the rows' ids.

    `shared` names the columns that all the `parts` have in one kind, and `coverage` is the share of
    the largest source's rows that were saved.
    """

    def __init__(self, reads: Mapping[Source, Sequence[pd.DataFrame]]) -> None:
        saved = (s for s in sorted(reads, key=lambda s: s.id) if any(r.shape[1] for r in reads[s]))
        self.parts = {source: _part(source, reads[source]) for source in saved}
        self.unsaved = [source for source in reads if source not in self.parts]
        self.ids: Ids = np.concatenate([NO_IDS, *(part.index for part in self.parts.values())])
        self.coverage = min((len(p) / max(s.rows, 1) for s, p in self.parts.items()), default=1.0)
        # A part that lacks a column, or has it in another kind, gives missing values.
        alike: dict[str, list[pd.Series]] = defaultdict(list)
        for name, column in (each for part in self.parts.values() for each in part.items()):
            if not alike[name] or kind_of(column) == kind_of(alike[name][0]):
                alike[name].append(column)
        self.shared = [name for name in alike if len(alike[name]) == len(self.parts)]
        stacked = {name: _stacked(columns) for name, columns in alike.items()}
        self.frame = pd.DataFrame(stacked, self.ids, copy=False)

    def at(self, rows: Ids) -> Ids:
        """The positions of some source rows here, or -1."""
        return np.asarray(self.frame.index.get_indexer(rows))

    def taken(self, keys: Floats, rows: Ids) -> Floats:
        """`keys` has a number for each row of this table. NaN stands for those not saved."""
        return np.append(keys, np.nan)[self.at(rows)]


def _part(source: Source, reads: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Each read of one file may have taken other columns of it."""
    saved = [read for read in reads if len(read.columns)]
    part, *others = (read for read in saved if read.index.equals(saved[0].index))
    if others or part.columns.has_duplicates:
        part = pd.DataFrame(dict(each for read in (part, *others) for each in read.items()))
    return part.set_axis(part.index + source.id + 1).loc[: source.id + source.rows]


def _stacked(columns: Sequence[pd.Series]) -> pd.Series:
    if len(columns) == 1:
        return columns[0]
    joined = pd.concat(columns)
    is_text = kind_of(columns[0]) == "text"
    return pd.Series(union_categoricals(columns), joined.index) if is_text else joined
