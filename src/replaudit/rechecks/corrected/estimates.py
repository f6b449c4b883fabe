"""A corrected score with its interval."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from replaudit.provenance.rows import Ids
from replaudit.provenance.samples import Floats
from replaudit.rechecks.corrected.score_methods import ScoreMethod
from replaudit.rechecks.corrected.values import Values
from replaudit.rechecks.errors import RecheckError
from replaudit.result import Estimate

_RESAMPLES = (60, 400)
_ROWS_RESAMPLED = 2_000_000
_FEWEST_ROWS = 10


@dataclass(frozen=True)
class ScoredRows:
    """The rows of one score. Those of one cluster are resampled together."""

    labels: Values
    output: pd.DataFrame
    clusters: Ids


def mean_score(method: ScoreMethod, tests: Sequence[ScoredRows]) -> float:
    return float(np.mean([method.score(*method.sides(t.labels, t.output)) for t in tests]))


def estimate(
    name: str, before: float, methods: Sequence[ScoreMethod], tests: Sequence[ScoredRows]
) -> Estimate:
    """All `methods` reproduce the reported score, so they must agree on the corrected one."""
    rows = sum(len(test.labels) for test in tests)
    corrected, *others = (mean_score(method, tests) for method in methods)
    if rows < _FEWEST_ROWS or not np.isfinite(corrected):
        raise RecheckError("The rows that are left are too few, or too alike, to give this score.")
    rng = np.random.default_rng(0)
    count = int(np.clip(_ROWS_RESAMPLED // rows // len(tests), *_RESAMPLES))
    low, high = interval(np.array([[*_resampled(methods[0], t, rng, count)] for t in tests]))
    if any(abs(other - corrected) > (high - low) / 4 + 1e-9 for other in others):
        raise RecheckError(
            "Several ways of computing the score give the reported number, and they disagree on "
            "the corrected one."
        )
    low, high = min(low, corrected), max(high, corrected)
    return Estimate(name=name, reported=before, corrected=corrected, low=low, high=high)


def interval(resampled: Floats) -> tuple[float, float]:
    """Of the mean over the rows of `resampled`. Resamples with no score are left out."""
    known = np.isfinite(resampled)
    if not known.any(axis=1).all():
        raise RecheckError("The scored rows are too few to give an interval.")
    filled = [np.resize(row[kept], len(row)) for row, kept in zip(resampled, known, strict=True)]
    low, high = np.quantile(np.mean(filled, axis=0), (0.025, 0.975))
    return float(low), float(high)


def _resampled(method: ScoreMethod, test: ScoredRows, rng: Generator, many: int) -> Iterator[float]:
    labels, predictions = method.sides(test.labels, test.output)
    distinct, cluster = np.unique(test.clusters, return_inverse=True)
    size = len(distinct)
    for _ in range(many):
        times = np.bincount(rng.integers(size, size=size), minlength=size)
        at = np.repeat(np.arange(len(labels)), times[cluster])
        yield method.score(labels[at], predictions[at])
