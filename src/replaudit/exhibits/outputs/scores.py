"""The rerun's scores, metric by metric, with the measures that follow from them."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from replaudit.exhibits.outputs.confusion import measures
from replaudit.exhibits.outputs.output import Origin, Output
from replaudit.exhibits.sheet import Sheet
from replaudit.provenance.events import Place, Score
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.scoring import Scoring

_MOST_PASSES = 50


class _Row(NamedTuple):
    label: str
    value: float
    score: Score


def scores(provenance: Provenance) -> Iterator[Output]:
    runs = {e.id: p.run for p in provenance.trace.processes for e in p.events}
    series: defaultdict[str, defaultdict[object, list[_Row]]]
    series = defaultdict(lambda: defaultdict(list))
    for scoring in provenance.scorings:
        score = scoring.score
        if not score.search:
            label = _model(scoring)
            for metric, value in _values(score).items():
                series[metric][_series(score, label)].append(_Row(label, value, score))
    yield from _confusions(provenance, runs)
    for metric, found in series.items():
        rows = [row for passes in found.values() for row in _summarised(passes)]
        values = np.array([row.value for row in rows]).reshape(-1, 1, 1)
        origins = [Origin(row.score.place, row.score.id) for row in rows]
        yield Output(
            f"the {metric} scores",
            "scores",
            Sheet(values, [row.label for row in rows], (metric,)),
            run=runs[rows[0].score.id],
            origin=origins[0],
            origins=origins,
        )


def _confusions(provenance: Provenance, runs: Mapping[int, int]) -> Iterator[Output]:
    """The first confusion tables at each place, with the true classes as rows."""
    seen: Counter[Place] = Counter()
    for score in (scoring.score for scoring in provenance.scorings):
        table = score.table
        if not table or score.search or {*map(len, table.counts)} != {len(table.actual)}:
            continue
        seen[score.place] += 1
        if seen[score.place] <= _MOST_PASSES and len(table.counts) == len(table.predicted):
            yield Output(
                f"the confusion table at {score.place}",
                "scores",
                Sheet(np.array(table.counts, float).T[:, :, None], table.actual, table.predicted),
                run=runs[score.id],
                origin=Origin(score.place, score.id),
            )


def _model(scoring: Scoring) -> str:
    return " ".join(dict.fromkeys(fit.model for fit in scoring.fits))


def _series(score: Score, model: str) -> int | tuple[tuple[Place, ...], int, str, str]:
    """What the passes of one run of the innermost loop share."""
    return (score.site, score.passes[-1][0], score.metric, model) if score.passes else score.id


def _values(score: Score) -> dict[str, float]:
    found = measures(score.table) if score.table else {}
    if score.value is not None:
        found[score.metric] = score.value
    if found.get("mse", -1) >= 0:
        found["rmse"] = math.sqrt(found["mse"])
    for metric, complement in (("accuracy", "error rate"), ("error rate", "accuracy")):
        if 0 <= found.get(metric, -1) <= 1:
            found.setdefault(complement, 1 - found[metric])
    return found


def _summarised(passes: Sequence[_Row]) -> Iterator[_Row]:
    yield from passes[:_MOST_PASSES]
    if len(passes) > 1:
        first, values = passes[0], [row.value for row in passes]
        # R's sd() divides by n - 1, and NumPy's std() by n.
        for name, summary in (
            ("mean", statistics.mean),
            ("standard deviation", statistics.stdev),
            ("population standard deviation", statistics.pstdev),
        ):
            yield _Row(f"{first.label} {name}".strip(), summary(values), first.score)
