"""Whether related rows give each other's outcome away.

Each row is predicted by its nearest neighbour, once among all rows and once among the rows that are
not related to it. No model is refitted, so the answer is about the data.
"""

from collections.abc import Sequence
from zlib import crc32

import numpy as np
import pandas as pd

from replaudit.evidence.related_rows.copies import is_prose
from replaudit.evidence.related_rows.related import Dependence
from replaudit.provenance.rows import NO_IDS, Ids
from replaudit.provenance.samples import Floats, columns_of, kind_of, numbers_of

_MOST_ROWS, _MOST_ASKED = 8000, 1000
_FEWEST_ROWS = 30
_MOST_LEVELS = 30
_WORD_COUNTS = 128
# Unrelated data pass both marks about once in 5,000 tries.
_STANDARD_ERRORS = 3.5
_ERROR_RATIO = 0.7
_FEWEST_CLOSE = 20
_ROWS_OF_A_LARGE_GROUP = 20
_JITTER = 1e-6


class Neighbours:
    """`fitted` is the outcome and then the features.

    Rows that share a key in one of the `barriers` are never neighbours: the study's split keeps
    such rows on one side, so what they give away does not reach its score.
    """

    def __init__(self, fitted: pd.DataFrame, barriers: Sequence[Floats] = ()) -> None:
        self.outcome, *self.features = columns_of(fitted)
        self._barriers = barriers
        self._usable = np.flatnonzero(self.outcome.notna())
        self._last: tuple[Ids, Ids, Floats] = NO_IDS, NO_IDS, np.empty((0, 0))

    def dependence(self, keys: Floats, reach: float = 0) -> Dependence | None:
        """Rows are related if their `keys` lie within `reach`. None says that this is harmless."""
        rows = self._chosen(keys, reach)
        if len(rows) < _FEWEST_ROWS:
            return None
        asked, distances = self._distances(rows)
        keys, each = keys[rows], np.arange(len(asked))
        near = distances.argmin(axis=1)
        helped = np.flatnonzero(abs(keys[asked] - keys[near]) <= reach)
        if not len(helped):
            return None
        others = np.where(abs(keys[asked[helped], None] - keys) <= reach, np.inf, distances[helped])
        far = near.copy()
        far[helped] = others.argmin(axis=1)
        related, unrelated = (self._errors(rows[asked], rows[found]) for found in (near, far))
        gains = unrelated - related
        clear = gains.mean() > _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains))
        if not clear or related.mean() >= _ERROR_RATIO * unrelated.mean():
            return None
        usual = np.quantile(distances[helped, near[helped]], 0.75) + _JITTER
        close = unrelated[distances[each, far] <= usual]
        ranks = pd.factorize(keys, sort=True)[0]
        return Dependence(
            with_related=float(related.mean()),
            without=float(unrelated.mean()),
            blind=self._blind(rows),
            close=float(close.mean()) if len(close) >= _FEWEST_CLOSE else None,
            step=float((np.median(abs(ranks[asked] - ranks[far])[helped]) - 1) / ranks.max()),
        )

    def resemblance(self, keys: Floats) -> float:
        """The share of a blind guess's error that a row of the same key saves. It costs little."""
        rows = np.random.default_rng(0).permutation(self._usable)
        rows = rows[np.argsort(keys[rows], kind="stable")]
        same = keys[rows[1:]] == keys[rows[:-1]]
        if not same.any() or not (blind := self._blind(rows)):
            return 0
        return float(1 - self._errors(rows[1:][same], rows[:-1][same]).mean() / blind)

    def _errors(self, rows: Ids, guides: Ids) -> Floats:
        outcome = numbers_of(self.outcome)
        errors = abs(outcome[rows] - outcome[guides])
        return np.sign(errors) if kind_of(self.outcome) == "text" else errors

    def _blind(self, rows: Ids) -> float:
        return float(self._errors(rows, np.random.default_rng(1).permutation(rows)).mean())

    def _chosen(self, keys: Floats, reach: float) -> Ids:
        """Of many rows, whole groups are taken, since a row's relatives are what is looked for."""
        if len(self._usable) <= _MOST_ROWS and np.isfinite(keys).mean() > 1 / 2:
            return self._usable
        random = np.random.default_rng(0)
        rows = random.permutation(self._usable[np.isfinite(keys[self._usable])])
        if not reach and len(rows) > _MOST_ROWS:
            _, groups, sizes = np.unique(keys[rows], return_inverse=True, return_counts=True)
            turns = random.permutation(len(sizes))[groups]
            order = np.argsort(turns, kind="stable")
            places = pd.Series(order).groupby(turns[order]).cumcount().to_numpy()
            room = max(_ROWS_OF_A_LARGE_GROUP, _MOST_ROWS // len(sizes))
            rows = rows[order][(places < room) & (sizes[groups[order]] > 1)]
        return rows[:_MOST_ROWS]

    def _distances(self, rows: Ids) -> tuple[Ids, Floats]:
        """Some of the rows, and the squared distance from each of those to all."""
        if not np.array_equal(rows, self._last[0]):
            points = np.column_stack([np.zeros(len(rows)), *_standardised(self.features, rows)])
            random = np.random.default_rng(0)
            asked = random.permutation(len(rows))[:_MOST_ASKED]
            lengths = (points**2).sum(axis=1)
            distances = points[asked] @ (-2 * points.T)
            # Coarse data tie, and the first of the tied rows would be a neighbour in the file.
            distances += lengths + random.uniform(0, _JITTER, len(rows))
            distances += lengths[asked, None]
            distances[np.arange(len(asked)), asked] = np.inf
            for keys in self._barriers:
                distances[keys[rows[asked], None] == keys[rows]] = np.inf
            self._last = rows, asked, distances
        return self._last[1:]


def _standardised(columns: Sequence[pd.Series], rows: Ids) -> list[Floats]:
    features: list[Floats] = []
    for whole in columns:
        column = whole.iloc[rows]
        values = numbers_of(column)
        if column.nunique() < 2:
            continue
        if kind_of(column) != "text":
            features.append(np.nan_to_num((values - np.nanmean(values)) / np.nanstd(values)))
        elif is_prose(whole):
            features += list(_word_counts(column).T)
        elif column.nunique() <= _MOST_LEVELS:
            features += [(values == level) * 1.0 for level in np.unique(values)]
    return features


def _word_counts(column: pd.Series) -> Floats:
    counts = np.zeros((len(column), _WORD_COUNTS))
    for row, text in enumerate(column):
        for word in text.casefold().split() if pd.notna(text) else ():
            counts[row, crc32(word.encode(errors="replace")) % _WORD_COUNTS] += 1
    scaled: Floats = counts / np.linalg.norm(counts, axis=1, keepdims=True).clip(min=1)
    return scaled
