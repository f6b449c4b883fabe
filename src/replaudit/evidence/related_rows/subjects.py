"""Which columns say whose row it is.

Under any name, a subject's rows resemble each other in a way that no other rows do. A rounded
feature, a band or a stratum also gathers like rows, but the rows just across its borders are as
good a guide. A name that says "subject" only spares a column the tests that tell the two apart.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from replaudit.evidence.related_rows import times
from replaudit.evidence.related_rows.neighbours import Neighbours
from replaudit.evidence.related_rows.related import Dependence
from replaudit.provenance.samples import Floats, by_level, is_whole, kind_of, levels_of, numbers_of
from replaudit.provenance.source_table import SourceTable
from replaudit.words import lists

_FEWEST_NAMED = 8
# A few large groups are strata. How many are many grows with the root of the rows, in these bounds.
_MANY = (12, 30)
_LEAST_REPEATED = 0.25
_LEAST_RESEMBLANCE = 0.1
_LEAST_SKILL_LOST = 0.25
_LEAST_BORDER = 0.25
_NEAR_IN_ORDER = 0.06
_WIDEST_AREA = 0.25
# A value with this share of the rows, and this many times the rows of any other, says "none".
_PLACEHOLDER = (0.2, 5)


@dataclass(frozen=True, eq=False)
class Candidate:
    """`keys` has a number for each row of a table. `ordered` says that they may be a quantity."""

    name: str
    keys: Floats
    named: bool
    fewest: int | None
    ordered: bool = False

    def repeats(self, used: Floats, coverage: float) -> bool:
        """Whether the keys of the rows that a study used are many, and repeat."""
        known = used[np.isfinite(used)]
        distinct = len(np.unique(known))
        fewest = self.fewest or np.clip(0.8 * len(known) ** 0.5, *_MANY)
        repeated = len(known) - distinct >= _LEAST_REPEATED * len(known) * coverage
        return bool(distinct >= fewest and repeated)


def candidates(table: SourceTable, declared: Collection[str]) -> list[Candidate]:
    """Each column of labels or whole numbers, the front part of one as in `S07_3`, and the files
    themselves. Those whose names say so come first."""
    found = [*_of_files(table)]
    for name, column in table.frame.items():
        named = name in declared or lists.is_one(name, "subject")
        fewest = 2 if name in declared else _FEWEST_NAMED if named else None
        ruled_out = lists.is_one(name, "stratum") or times.is_calendar(column)
        if name in declared or (is_whole(column) and (named or not ruled_out)):
            keys = numbers_of(column)
            own = keys if name in declared else _without_placeholder(keys)
            found.append(Candidate(name, own, named, fewest, kind_of(column) == "number"))
            stems = [re.sub(r"[-_. /][^-_. /]+$", "", level) for level in levels_of(column)]
            if len(set(stems)) < len(stems):
                keys = by_level(column, np.unique(stems, return_inverse=True)[1])
                found.append(Candidate(name, _without_placeholder(keys), named, fewest))
    return sorted(found, key=lambda candidate: not candidate.named)


def _without_placeholder(keys: Floats) -> Floats:
    """Rows that have 0 or "unknown" in the place of a value are not one subject's."""
    values, sizes = np.unique(keys[np.isfinite(keys)], return_counts=True)
    share, times_larger = _PLACEHOLDER
    if len(sizes) < 2 or sizes.max() < max(share * len(keys), times_larger * np.sort(sizes)[-2]):
        return keys
    return np.where(keys == values[sizes.argmax()], np.nan, keys)


def _of_files(table: SourceTable) -> Iterator[Candidate]:
    if len(table.parts) >= _FEWEST_NAMED:
        keys = np.repeat(np.arange(len(table.parts)), list(map(len, table.parts.values())))
        named = all(lists.holds(source.name, "subject") for source in table.parts)
        yield Candidate("file", keys.astype(float), named, _FEWEST_NAMED if named else None)


def dependence(candidate: Candidate, keys: Floats, neighbours: Neighbours) -> Dependence | None:
    """`keys` are the candidate's, at the rows of the `neighbours`."""
    if kind_of(neighbours.outcome) == "text" and determines(numbers_of(neighbours.outcome), keys):
        return None
    if candidate.named:
        return neighbours.dependence(keys)
    if neighbours.resemblance(keys) < _LEAST_RESEMBLANCE:
        return None
    found = neighbours.dependence(keys)
    if not found or not is_abrupt(found) or _is_made_of(neighbours.features, keys):
        return None
    # Where the keys are a quantity, the nearest stranger has the next value.
    gain = found.without - found.with_related
    smooth = found.close is not None and found.close - found.with_related < _LEAST_BORDER * gain
    return None if smooth or (candidate.ordered and found.step <= _NEAR_IN_ORDER) else found


def is_abrupt(found: Dependence) -> bool:
    """Without its relatives, a guess loses much of its skill and not just its last digit."""
    lost, skill = found.without - found.with_related, found.blind - found.with_related
    return lost >= _LEAST_SKILL_LOST * skill


def determines(one: Floats, other: Floats) -> bool:
    """Whether rows that agree in one column agree in the other."""
    known = np.isfinite(one) & np.isfinite(other)
    values = pd.Series(other[known])
    return bool(known.any() and values.eq(values.groupby(one[known]).transform("first")).all())


def are_labels_in(features: Sequence[pd.Series], keys: Floats) -> bool:
    """Whether a model has these very categories: as a factor, as indicators, or as the cells of a
    design."""
    known = np.flatnonzero(np.isfinite(keys))
    first = known[np.unique(keys[known], return_index=True)[1]]
    found = ((each, each.iloc[first].factorize()[0] + 1) for each in features)
    factors = [
        codes
        for each, codes in found
        if (kind_of(each) == "text" or codes.max(initial=0) <= 2 or 1 not in np.bincount(codes))
        and determines(keys, numbers_of(each))
    ]
    return bool(factors) and np.unique(factors, axis=1).shape[1] == len(first)


def are_areas(features: Sequence[pd.Series], keys: Floats) -> bool:
    """Whether each key covers one patch of the map that some of the features draw.

    The rows of a station all lie at one point, and are repeated measurements of it.
    """
    axes = [
        numbers_of(c)
        for c in features
        if kind_of(c) == "number" and lists.holds(c.name, "coordinate")
    ]
    return len(axes) >= 2 and all(0 < _share_within(each, keys) < _WIDEST_AREA for each in axes)


def _share_within(values: Floats, keys: Floats) -> float:
    """The share of the values' variance that lies within keys, or 0 if each has one value."""
    known = np.isfinite(values) & np.isfinite(keys)
    if not known.any() or determines(keys, values):
        return 0.0
    along = pd.Series(values[known])
    return float((along - along.groupby(keys[known]).transform("mean")).var() / along.var())


def _is_made_of(features: Sequence[pd.Series], keys: Floats) -> bool:
    """Whether the model uses the column under another name, or what it is bands of."""
    coarse = (numbers_of(each) for each in features if is_whole(each))
    recoded = any(determines(keys, values) and determines(values, keys) for values in coarse)
    banded = any(_is_banded(numbers_of(each), keys) for each in features if kind_of(each) != "text")
    return recoded or banded or are_labels_in(features, keys)


def _is_banded(values: Floats, keys: Floats) -> bool:
    """Whether each key has one stretch of the values to itself."""
    known = np.isfinite(values) & np.isfinite(keys)
    ordered = keys[known][np.argsort(values[known], kind="stable")]
    stretches = np.count_nonzero(np.diff(ordered)) + 1
    return stretches == len(np.unique(ordered)) and not determines(keys, values)
