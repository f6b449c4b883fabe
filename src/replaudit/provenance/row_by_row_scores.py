"""A score that a loop takes one row at a time is one score of all those rows."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
from msgspec.structs import replace

from replaudit.grouping import grouped
from replaudit.provenance.events import Confusion, Lineage, Score, Strand, Vector
from replaudit.provenance.rows import RowIndex
from replaudit.provenance.trace import Trace
from replaudit.provenance.untraced_passes import UntracedPasses

_SUMS = frozenset({"hits", "misses", "sse", "sae", "count"})
_MEANS = frozenset({"accuracy", "error rate", "mse", "mae", "mape", "rate"})


def whole_scores(trace: Trace, index: RowIndex) -> list[Score]:
    """The trace's scores, in order. Leave-one-out folds stay apart, as each has its own fit."""
    runs = grouped(trace.all(Score), lambda score: _run(score, index))
    passes = UntracedPasses(trace)
    return [_united(scores, passes) if scores[1:] else scores[0] for scores in runs.values()]


def _run(score: Score, index: RowIndex) -> Hashable:
    """What the scores of single rows share if they are to be united."""
    if score.rows != 1 or not score.passes or any(side.lost for side in score.lineages):
        return score
    fits = frozenset(each.fit for each in index.predictions(score.predictions.strands))
    columns = tuple(tuple(strand.columns for strand in side.strands) for side in score.lineages)
    return score.site, score.metric, score.passes[:-1], score.passes[-1][0], fits, columns


def _united(scores: Sequence[Score], passes: UntracedPasses) -> Score:
    first = scores[0]
    run = passes.of(first.passes[-1][0])
    untraced = round(len(scores) * (run.total / run.traced - 1)) if run else 0
    values = [score.value for score in scores if score.value is not None]
    total = None
    if len(values) == len(scores) + untraced and first.metric in _SUMS | _MEANS:
        total = sum(values) / (len(values) if first.metric in _MEANS else 1)
    tables = [score.table for score in scores if score.table]
    return replace(
        scores[-1],
        passes=first.passes[:-1],
        rows=len(scores),
        untraced=untraced,
        value=total,
        predictions=_end_to_end([score.predictions for score in scores]),
        labels=_end_to_end([score.labels for score in scores]),
        table=_added(tables) if len(tables) == len(scores) else None,
    )


def _end_to_end(lineages: Sequence[Lineage]) -> Lineage:
    strands = (
        Strand(
            Vector(np.concatenate([strand.rows.values for strand in lane])),
            lane[0].columns,
            lane[0].via,
            any(strand.inferred for strand in lane),
        )
        for lane in zip(*(lineage.strands for lineage in lineages), strict=True)
    )
    draws = {draw for lineage in lineages for draw in lineage.draws}
    return Lineage(tuple(strands), tuple(sorted(draws)))


def _added(tables: Sequence[Confusion]) -> Confusion:
    cells: Counter[tuple[str, str]] = Counter()
    for table in tables:
        for guess, counts in zip(table.predicted, table.counts, strict=False):
            for truth, count in zip(table.actual, counts, strict=False):
                cells[guess, truth] += int(count)
    predicted, actual = (tuple(sorted({cell[side] for cell in cells})) for side in (0, 1))
    return Confusion(
        predicted, actual, tuple(tuple(cells[p, a] for a in actual) for p in predicted)
    )
