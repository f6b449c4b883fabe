"""Record what libraries and hand-written code measure of predictions. The analysis names it."""

from __future__ import annotations

import weakref
from itertools import repeat
from typing import Any

from ..lineage.algebra import EMPTY, Lineage, Tag, combine, encode, vector
from ..lineage.splicing import concatenate
from ..lineage.tags import SideTable
from ..recording import places
from ..recording.data_kinds import np, shape
from ..replay import capsules
from . import models, score_forms, training
from .fit_statistics import finite
from .models import Model
from .score_forms import is_error, operand

MOST_CLASSES = 20
_REDUCTIONS = ("mean", "weighted mean", "sum", "median", "max", "norm", "length")
_SPELLINGS = {"std": "sd", "var": "variance", "amax": "max", "len": "count"}

selected_by: SideTable[Tag] = SideTable()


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


def score(
    function: str,
    value: Any,
    rows: int,
    values: Lineage,
    against: Lineage,
    pair: tuple[Any, Any] | None = None,
    weights: Any = None,
    classes: bool = False,
    at: dict[str, Any] | None = None,
    **fields: Any,
) -> int | None:
    """`pair` holds the two arguments, which are cross-tabulated if they are `classes`."""
    if training.is_loss((values, against)):
        return None
    kept = models.weighted_rows([weights] if shape(weights) == (rows,) else [])
    if kept is not None:
        values, against = Tag(rows, (values, against)).take(kept).columns
        rows, pair = len(kept), pair and (np.asarray(pair[0])[kept], np.asarray(pair[1])[kept])
    if pair and against.predicted and not values.predicted:
        pair = pair[1], pair[0]
    event = places.record(
        "measure",
        at,
        **{"function": function, "reduction": "metric", **fields},
        value=finite(lambda: np.asarray(value).item()),
        rows=rows,
        values=encode(values),
        against=encode(against),
        table=_confusion(pair) if classes and pair and np.size(pair[0]) == rows > 0 else None,
    )
    if pair is not None:
        capsules.of_score(event, function or fields["reduction"], rows, *pair)
    return event


def of_fitted(function: str, value: Any, model: Model, how: str = "fitted", **fields: Any) -> None:
    """A score that a model gives of its own rows."""
    made, own = models.fitted(model, how).whole, model.handed
    score(function, value, own.rows, made, own.outcome, **fields)


def between(how: str, value: Any, rows: int, left: Lineage, right: Lineage, pair: Any) -> None:
    """A `crosstab` or a `correlation`."""
    if score_forms.meeting(left, right):
        words = ["compared" if is_error(x) else operand(x) for x in (left, right)]
        score("", value, rows, left, right, pair, classes=True, reduction=how, operations=words)


def _summed_up(lineage: Lineage, rows: int, how: str, value: Any, **fields: Any) -> int | None:
    """Record a reduction, if predictions have met data in its values."""
    form, lost = score_forms.operations(lineage), lineage.lost
    if lineage.given and not form:
        form = "prediction data " + ("pick" if lineage.form == score_forms.PICKED else "filter")
        lineage = lineage._replace(strands=lineage.strands + lineage.given)
    elif lost and lost.predicted and not models.outcomes.isdisjoint(lost.columns):
        # Predictions and an outcome that were lost together may have been compared.
        form = form if is_error(lineage) else "compared"
    how = how.replace("nan", "")
    # A bootstrap sums up bare residuals in every pass, and only their length can be a score.
    is_idle = form == "residual" and how != "length"
    if form and rows and not is_idle and (how in _REDUCTIONS or how in _SPELLINGS):
        fields.update(reduction=_SPELLINGS.get(how, how), operations=form.split())
        classes = how == "mean" and "equal" in form
        return score("", value, rows, lineage, EMPTY, lineage.pair, classes=classes, **fields)
    return None


def reduction(tag: Tag, how: str, values: Any, by_group: bool = False) -> None:
    several = len(tag.columns) > 1 and np.shape(values) == (len(tag.columns),)
    for column, value in zip(tag.columns, np.asarray(values) if several else repeat(values)):
        _summed_up(column, tag.size, how, value, grouped=by_group)


def count(selection: Any) -> None:
    """The length of `rows[p == y]` is the sum of the comparison."""
    mask = selected_by.get(selection)
    if mask:
        selected_by.drop(selection)
        reduction(mask, "len", len(selection))


def tally(key: Any, cell: Tag, value: Any, term: Any) -> None:
    """Add one row to a sum, or with no `value` to a crosstab. It is recorded when the loop ends."""
    loops = places.running_loops(places.study_frames())
    if not loops:
        return
    loop = loops[-1][0]
    if key not in loop.tallies:
        place = places.place()
        loop.tallies[key] = []
        weakref.finalize(loop, _close, loop.tallies[key], {**place, "passes": place["passes"][:-1]})
    loop.tallies[key].append((cell, value, term))


def cross_count(key: Any, cells: list[Tag], term: Any) -> None:
    """Add one row to a table of counts, if a prediction and a label chose its cell."""
    sides = [cell.whole for cell in cells]
    # A test that itself sets the two against each other is tallied where it stands.
    if any(map(is_error, sides)):
        return
    if any(score_forms.meeting(left, right) for left in sides for right in sides):
        tally(key, vector(1, combine(sides)), None, term)


@places.shielded
def _close(parts: list[tuple[Tag, Any, Any]], place: dict[str, Any]) -> None:
    cells, values, added = zip(*parts)
    terms = set(filter(None, added))
    fields: Any = {"at": place, "chosen": sorted({n for each in terms for n in each.chosen()})}
    total = None if values[0] is None else sum(values)
    tag = concatenate(cells)
    rows, whole = tag.size, tag.whole
    if total is None:
        words = ["prediction", "data"]
        event = score(
            "", None, rows, whole, whole, reduction="crosstab", operations=words, **fields
        )
    else:
        event = _summed_up(whole, rows, "sum", total, **fields)
    for each in terms if event else ():
        each.rate(event, total)
