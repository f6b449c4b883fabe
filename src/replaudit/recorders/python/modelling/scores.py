"""Record scores, those of libraries and those written by hand."""

from __future__ import annotations

import math
import weakref
from typing import Any

from ..lineage.algebra import Lineage, Tag, combine, encode, vector
from ..lineage.splicing import concatenate
from ..lineage.tags import SideTable
from ..recording import places
from ..recording.data_kinds import is_data, np, shape
from ..recording.writer import trace
from ..replay import capsules
from . import models, score_forms

MOST_CLASSES = 20
_FEW = 32
_TABULATED = ("accuracy", "error rate", "confusion matrix", "classification report")

selected_by: SideTable[Tag] = SideTable()


def _number(value: Any) -> float | None:
    try:
        number = float(np.asarray(value).item())
    except (TypeError, ValueError):
        return None
    return number if math.isfinite(number) else None


def _classes(values: Any) -> tuple[list[str], Any]:
    values = np.asarray(values).ravel()
    numeric = values.dtype.kind in "biuf"
    values = values if numeric else values.astype(str)
    # numpy sorts many times faster than it finds unique values.
    ordered = np.sort(values)
    classes = np.unique(np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]))
    # 1, 1.0 and True are one class, as they are when compared.
    names = [f"{float(c):g}" if numeric else str(c) for c in classes[: MOST_CLASSES + 1]]
    return names, classes.searchsorted(values)


def _confusion(pair: tuple[Any, Any]) -> dict[str, Any] | None:
    (predicted, rows), (actual, columns) = map(_classes, pair)
    if max(len(predicted), len(actual)) > MOST_CLASSES or len(rows) != len(columns):
        return None
    counts = np.bincount(rows * len(actual) + columns, minlength=len(predicted) * len(actual))
    table = counts.reshape(len(predicted), len(actual)).tolist()
    return {"predicted": predicted, "actual": actual, "counts": table}


def side(lineage: Lineage, predicted: bool) -> Lineage:
    strands = tuple(s for s in lineage.strands + lineage.given if s.predicted == predicted)
    lost = lineage.lost if lineage.lost and lineage.lost.predicted == predicted else None
    return Lineage(strands, lineage.draws, lost, learned=lineage.learned)


def _fields(metric: str, value: Any, rows: int, sides: Any, pair: Any) -> dict[str, Any]:
    tabulated = metric in _TABULATED and pair is not None and np.size(pair[0]) == rows > 0
    return {
        "metric": metric,
        "value": _number(value),
        "rows": rows,
        "predictions": encode(sides[0]),
        "labels": encode(sides[1]),
        "table": _confusion(pair) if tabulated else None,
    }


def score(
    metric: str,
    value: Any,
    rows: int,
    predictions: Lineage,
    labels: Lineage,
    pair: tuple[Any, Any] | None = None,
    weights: Any = None,
    **fields: Any,
) -> None:
    kept = models.counted([weights] if shape(weights) == (rows,) else [])
    if kept is not None:
        predictions, labels = Tag(rows, (predictions, labels)).take(kept).columns
        rows, pair = len(kept), pair and (np.asarray(pair[0])[kept], np.asarray(pair[1])[kept])
    if labels.predicted and not predictions.predicted:
        predictions, labels, pair = labels, predictions, pair and (pair[1], pair[0])
    if predictions.predicted:
        predictions = side(predictions, True)
    if labels.predicted and side(labels, False).rooted:
        labels = side(labels, False)
    _record({**_fields(metric, value, rows, (predictions, labels), pair), **fields}, pair)


def _record(fields: dict[str, Any], pair: tuple[Any, Any] | None) -> None:
    event = places.record("score", **fields)
    if pair is not None:
        capsules.of_score(event, fields["metric"], fields["rows"], *pair)


def between(metric: str, value: Any, rows: int, left: Lineage, right: Lineage, pair: Any) -> None:
    """A tabulation or a correlation, which is a score if it sets predictions against data."""
    if score_forms.meeting(left, right) and "difference" not in (left.form, right.form):
        score(metric, value, rows, left, right, pair, by_hand=True)


def unknown_metric(name: str, result: Any, given: list[Tag]) -> bool:
    """Record a function that makes a few numbers of just the two sides."""
    sides = [tag.whole for tag in given]
    if (
        len(sides) != 2
        or not score_forms.meeting(*sides)
        or any(map(score_forms.is_compared, sides))
    ):
        return False
    rows = given[0].size
    is_metric = rows == given[1].size and 0 < count_of_numbers(result) < min(rows, _FEW)
    if is_metric:
        score(name, result, rows, sides[0], sides[1], unfamiliar=True)
    return is_metric


def count_of_numbers(result: Any) -> int:
    parts = list(result.values()) if isinstance(result, dict) else result
    if isinstance(parts, (tuple, list)):
        return sum(map(count_of_numbers, parts[:_FEW]))
    if is_data(parts):
        return math.prod(shape(parts))
    return int(isinstance(parts, (float, np.floating)))


def _by_hand(tag: Tag, how: str, value: Any) -> dict[str, Any] | None:
    for lineage in tag.columns:
        metric = score_forms.METRICS.get(lineage.form, {}).get(how)
        marks: dict[str, Any] = {} if metric else {"unfamiliar": True}
        if metric is None and score_forms.is_loss(lineage, how):
            is_signed = score_forms.is_signed(lineage, how)
            metric = "signed error" if is_signed else "score"
            marks.update({"tentative": "sum"} if is_signed else {})
        elif metric is None and lineage.given and how in ("sum", "mean"):
            metric, marks["tentative"] = "rate", "sum"
        if metric:
            sides = (side(lineage, True), side(lineage, False))
            fields = _fields(metric, value, tag.size, sides, lineage.pair)
            return {**fields, "by_hand": True, **marks}
    return None


def reduction(tag: Tag, how: str, values: Any, by_group: bool = False) -> None:
    """Record a score for each column whose `mean` or `sum` is one."""
    several = len(tag.columns) > 1 and np.shape(values) == (len(tag.columns),)
    for position, column in enumerate(tag.columns):
        value = np.asarray(values)[position] if several else values
        fields = _by_hand(tag.holding([column]), how, value)
        if fields and tag.size:
            if by_group and "tentative" in fields:
                fields["tentative"] = "meeting"  # One of the groups may be the new rows.
            _record(fields, column.pair)
        elif how in ("sum", "mean"):
            unfollowed(column)


def unfollowed(lineage: Lineage) -> None:
    """Values that are summed up may be a score, if predictions and an outcome were lost in them."""
    lost = lineage.lost
    if lost and lost.predicted and not models.outcomes.isdisjoint(lost.columns):
        places.gap(
            f"This may be a score, but the trace lost its predictions and labels in {lost.what} "
            f"at {lost.file}:{lost.line}."
        )


def count(selection: Any) -> None:
    """The length of `rows[p == y]` is the sum of the comparison."""
    mask = selected_by.get(selection)
    if mask:
        selected_by.drop(selection)
        reduction(mask, "sum", len(selection))


def tally(key: Any, cell: Tag, value: Any) -> None:
    """Add one row to a score that a loop sums up. It is recorded when the loop ends."""
    loops = places.running(places.study_frames())
    if not loops:
        return
    loop = loops[-1][0]
    if key not in loop.tallies:
        place = places.place()
        loop.tallies[key] = []
        weakref.finalize(loop, _close, loop.tallies[key], {**place, "passes": place["passes"][:-1]})
    loop.tallies[key].append((cell, value))


def cross_count(key: Any, cells: list[Tag]) -> None:
    """Add one row to a table of counts, if a prediction and a label chose its cell."""
    sides = [cell.whole for cell in cells]
    # A test that itself sets the two against each other is tallied where it stands.
    if any(side.form in score_forms.METRICS for side in sides):
        return
    if any(score_forms.meeting(left, right) for left in sides for right in sides):
        tally(key, vector(1, combine(sides)._replace(form="cell")), math.nan)


def _close(parts: list[tuple[Tag, Any]], place: dict[str, Any]) -> None:
    try:
        cells, values = zip(*parts)
        fields = _by_hand(concatenate(cells), "sum", sum(values))
        if fields:
            trace.event("score", **place, **fields)
    except Exception as error:
        places.fault(error)
