"""Which outcomes each blind rerun shuffles. One rerun serves all scores on those rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import quote

import numpy as np

from replaudit.evidence.traced_study import TracedStudy
from replaudit.provenance.events import Source
from replaudit.provenance.rows import Ids, Mask, distinct
from replaudit.rechecks.blind.targets import Target

_SEED = 0
_FEWEST_SHARED = 10


@dataclass(frozen=True, eq=False)
class Plan:
    """Each of the `rows` gets the `columns` of its donor. Both are ids of the source's rows."""

    source: Source
    columns: frozenset[str]
    rows: Ids
    donors: Ids
    targets: Sequence[Target]

    @property
    def is_permutation(self) -> bool:
        return np.array_equal(np.sort(self.donors), self.rows)

    def text(self) -> str:
        """As docs/contributing/blind-rerun.md defines it."""
        source = self.source

        def spelt(*names: str) -> str:
            return ",".join(quote(name, safe="", errors="surrogateescape") for name in names)

        names = map(spelt, (source.kind, source.key or "", source.variant or "", source.name))
        numbers = (",".join(map(str, ids - source.id)) for ids in (self.rows, self.donors))
        return "\t".join((*names, spelt(*sorted(self.columns)), *numbers)) + "\n"


def plans(study: TracedStudy, targets: Sequence[Target]) -> Iterator[Plan]:
    waiting = list(targets)
    while waiting:
        first, rows = waiting[0], distinct(waiting[0].rows)
        served, largest = [first], len(rows)
        for other in waiting[1:]:
            if (other.source, other.columns) != (first.source, first.columns):
                continue
            own = distinct(other.rows)
            shared = np.intersect1d(rows, own, assume_unique=True)
            # Any of its rows show that a model was fitted on them. A subtler use needs many.
            wanted = max(largest, 0 if other.scoring.in_fit else len(own))
            if 2 * len(shared) >= wanted and len(shared) >= min(len(own), _FEWEST_SHARED):
                rows, largest = shared, wanted
                served.append(other)
        waiting = [each for each in waiting if each not in served]
        rows = _without_copies(study, first, rows)
        yield Plan(first.source, first.columns, rows, _donors(study, first, rows), served)


def _without_copies(study: TracedStudy, target: Target, rows: Ids) -> Ids:
    """If the study drops copies, a row that ceased to be one would change the data's size."""
    table = study.samples.of(target.source.id)
    used = study.provenance.fitted_rows(*target.scoring.fits)
    others = table.loc[:, ~table.columns.isin(target.columns)]
    if others.empty or len(distinct(used, target.rows)) >= target.source.rows:
        return rows
    alike = others.index[others.duplicated(keep=False)] + target.source.id + 1
    single: Mask = ~np.isin(rows, alike)
    return rows[single] if single.sum() >= _FEWEST_SHARED else rows


def _donors(study: TracedStudy, target: Target, rows: Ids) -> Ids:
    """Rows that all have one outcome, as a single row does, borrow another from elsewhere."""
    chance = np.random.default_rng(_SEED)
    first = target.source.id + 1
    table = study.samples.of(target.source.id)
    outcomes = table.loc[:, table.columns.isin(target.columns)].dropna()
    own = outcomes[outcomes.index.isin(rows - first)].drop_duplicates()
    if len(own) == 1 or len(rows) == 1:
        fitted = study.provenance.fitted_rows(*filter(None, [target.fit]))
        others = outcomes.index[(outcomes != own.iloc[0]).any(axis=1)] + first if len(own) else []
        among = fitted[(fitted >= first) & (fitted < first + target.source.rows)]
        for pool in (np.intersect1d(others, among), others, among):
            if len(pool):
                return np.asarray(chance.choice(pool, len(rows)), np.int64)
    # Each row hands its outcome to the next in a random ring, so that none keeps its own.
    ring = chance.permutation(len(rows))
    donors = np.empty_like(rows)
    donors[ring] = rows[np.roll(ring, 1)]
    return donors
