"""The rerun's scores, metric by metric, with the measures that follow from them."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from replaudit.exhibits.outputs.output import Origin, Output
from replaudit.exhibits.sheet import Sheet
from replaudit.grouping import grouped
from replaudit.provenance.events import Confusion, Place, Score
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.untraced_passes import UntracedPasses

_SAME_CLASS = {"false": "0", "true": "1", "0.0": "0", "1.0": "1"}
_MOST_PASSES = 50


class _Row(NamedTuple):
    label: str
    value: float
    score: Score


def scores(provenance: Provenance) -> Iterator[Output]:
    metrics: defaultdict[str, list[_Row]] = defaultdict(list)
    for scoring in provenance.scorings:
        score = scoring.score
        if not score.search:
            label = " ".join(dict.fromkeys(fit.model for fit in scoring.fits))
            for metric, value in values_of(score).items():
                metrics[metric].append(_Row(label, value, score))
    yield from _confusions(provenance)
    for metric, found in metrics.items():
        series = grouped(found, _series).values()
        rows = [row for passes in series for row in _summarised(passes, provenance.untraced)]
        values = np.array([row.value for row in rows]).reshape(-1, 1, 1)
        origins = [Origin(row.score.place, row.score.id, row.score.turn) for row in rows]
        yield Output(
            f"the {metric} scores",
            "scores",
            Sheet(values, [row.label for row in rows], (metric,)),
            run=provenance.trace.runs[rows[0].score.id],
            origin=origins[0],
            origins=origins,
        )


def _confusions(provenance: Provenance) -> Iterator[Output]:
    """The first confusion tables at each place, with the true classes as rows."""
    seen: Counter[Place] = Counter()
    for score in (scoring.score for scoring in provenance.scorings):
        table = score.table
        if (
            not table
            or score.search
            or score.untraced
            or {*map(len, table.counts)} != {len(table.actual)}
        ):
            continue
        seen[score.place] += 1
        if seen[score.place] <= _MOST_PASSES and len(table.counts) == len(table.predicted):
            yield Output(
                f"the confusion table at {score.place}",
                "scores",
                Sheet(np.array(table.counts, float).T[:, :, None], table.actual, table.predicted),
                run=provenance.trace.runs[score.id],
                origin=Origin(score.place, score.id),
            )


def _series(row: _Row) -> Hashable:
    """What the passes of one run of the innermost loop share."""
    score = row.score
    return (score.site, score.passes[-1][0], score.metric, row.label) if score.passes else score.id


def values_of(score: Score) -> dict[str, float]:
    found = measures(score.table) if score.table and not score.untraced else {}
    if score.value is not None:
        found[score.metric] = score.value
    if found.get("mse", -1) >= 0:
        found["rmse"] = math.sqrt(found["mse"])
    for metric, complement in (("accuracy", "error rate"), ("error rate", "accuracy")):
        if 0 <= found.get(metric, -1) <= 1:
            found.setdefault(complement, 1 - found[metric])
    return found


def _summarised(passes: Sequence[_Row], untraced: UntracedPasses) -> Iterator[_Row]:
    """The mean of only the traced passes is no number of the study's."""
    yield from passes[:_MOST_PASSES]
    if len(passes) > 1 and not untraced.of(passes[0].score.passes[-1][0]):
        first, values = passes[0], [row.value for row in passes]
        # R's sd() divides by n - 1, and NumPy's std() by n.
        for name, summary in (
            ("mean", statistics.mean),
            ("standard deviation", statistics.stdev),
            ("population standard deviation", statistics.pstdev),
        ):
            yield _Row(f"{first.label} {name}".strip(), summary(values), first.score)


def measures(table: Confusion) -> dict[str, float]:
    """What papers quote from a confusion table.

    Of two classes, the later in sort order is the positive one: 1, TRUE or "yes".
    """
    predicted, actual = (
        [_SAME_CLASS.get(name.casefold(), name) for name in names]
        for names in (table.predicted, table.actual)
    )
    if [len(row) for row in table.counts] != [len(actual)] * len(predicted):
        return {}
    if not {*predicted} & {*actual}:
        # Predictions such as `p > 0.5` meet labels such as "no" and "yes".
        if len(actual) != 2 or not {*predicted} <= {"0", "1"}:
            return {}
        predicted = [sorted(actual)[int(name)] for name in predicted]
    classes = sorted({*predicted, *actual})
    counts = np.zeros((len(classes), len(classes)))
    for name, row in zip(predicted, table.counts, strict=True):
        counts[classes.index(name), [classes.index(each) for each in actual]] += row
    with np.errstate(all="ignore"):
        shares = counts / counts.sum()
        hits, said, true = shares.diagonal(), shares.sum(axis=1), shares.sum(axis=0)
        found = {"accuracy": hits.sum(), "kappa": (hits.sum() - said @ true) / (1 - said @ true)}
        if len(classes) == 2:
            found |= {
                "sensitivity": hits[1] / true[1],
                "specificity": hits[0] / true[0],
                "precision": hits[1] / said[1],
                "f1": 2 * hits[1] / (said[1] + true[1]),
            }
    return {metric: float(value) for metric, value in found.items() if np.isfinite(value)}
