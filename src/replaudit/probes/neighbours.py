"""Whether related rows give each other's outcome away.

Each row is predicted by its nearest neighbour, once among all rows and once among the rows that are
not related to it. No model is refitted, so the answer is about the data.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from replaudit.probes.samples import Column, Floats

_MOST_ASKED = 1000
_FEWEST_ROWS = 30
_MOST_LEVELS = 30
# Unrelated data pass both marks about once in 5,000 tries.
_STANDARD_ERRORS = 3.5
_ERROR_RATIO = 0.7


@dataclass(frozen=True)
class Dependence:
    """The neighbour's mean error, with related rows and without them."""

    with_related: float
    without: float

    @property
    def saved(self) -> float:
        return 1 - self.with_related / self.without


def dependence(fitted: Sequence[Column], keys: Floats, reach: float = 0) -> Dependence | None:
    """`fitted` is the outcome and then the features. Rows are related if their `keys` lie within
    `reach`. None says that the relation does not matter."""
    outcome, features = fitted[0], _standardised(fitted[1:])
    usable = np.flatnonzero(np.isfinite(outcome.values) & np.isfinite(keys))
    if len(usable) < _FEWEST_ROWS or not features:
        return None
    points, truth, keys = np.column_stack(features)[usable], outcome.values[usable], keys[usable]
    random = np.random.default_rng(0)
    asked = random.permutation(len(usable))[:_MOST_ASKED]
    # Coarse data tie, and the first of the tied rows would be a neighbour in the file.
    lengths = (points**2).sum(axis=1) + random.uniform(0, 1e-6, len(points))
    distances = lengths - 2 * points[asked] @ points.T
    distances[np.arange(len(asked)), asked] = np.inf
    near = distances.argmin(axis=1)
    distances[abs(keys[asked, None] - keys) <= reach] = np.inf
    errors = [abs(truth[found] - truth[asked]) for found in (near, distances.argmin(axis=1))]
    related, unrelated = (each > 0 if outcome.kind == "text" else each for each in errors)
    gains = unrelated.astype(float) - related
    clear = gains.mean() > _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains))
    large = related.mean() < _ERROR_RATIO * unrelated.mean()
    return Dependence(float(related.mean()), float(unrelated.mean())) if clear and large else None


def _standardised(columns: Sequence[Column]) -> list[Floats]:
    features: list[Floats] = []
    for column in (column for column in columns if column.distinct > 1):
        values = column.values
        if column.kind != "text":
            features.append(np.nan_to_num((values - np.nanmean(values)) / np.nanstd(values)))
        elif column.distinct <= _MOST_LEVELS:
            features += [(values == level) * 1.0 for level in np.unique(values)]
    return features
