"""Element-wise operations with broadcasting, matrix products and reductions."""

from __future__ import annotations

import sys
from functools import partial
from typing import Any, Callable, NamedTuple, Sequence

from ...lineage import elements, origins, pandas_labels, tags
from ...lineage.algebra import EMPTY, Lineage, Tag, combine, draws_of, lose, vector
from ...lineage.calls import Call
from ...lineage.steps import learning
from ...lineage.wide_columns import WIDE
from ...modelling import (
    forecasts,
    leverage,
    models,
    own_functions,
    score_forms,
    scores,
    tentative_scores,
)
from ...recording.data_kinds import (
    PANDAS,
    column_kinds,
    dtype_kind,
    is_constant,
    is_data,
    kind,
    length,
    np,
    shape,
)
from . import crossed_pairs, fallback

_MODELLING = ("sklearn", "statsmodels", "xgboost", "lightgbm")
_STATISTICS = "sum mean median mode std var sem min max amin amax ptp quantile norm idxmax"

optimised: tags.SideTable[Tag] = tags.SideTable()
"""What optimisers found. It may be settings, so it is lost only where it serves as weights."""


class _Operand(NamedTuple):
    value: Any
    tag: Tag
    axis: int | None
    """The result's axis along which the operand's rows run. None for a scalar or a single row."""


def _place(value: Any, tag: Tag, result: Any, down: bool) -> _Operand:
    own, extent = shape(value), shape(result)
    if not own or elements.is_record(value, tag):
        return _Operand(value, tag, None)
    axis = int(tag.across) + (0 if down else len(extent) - len(own))
    if not 0 <= axis < len(extent):
        return _Operand(value, tag, None)
    if kind(result) in PANDAS and axis == 0 and not tag.across:
        tag = pandas_labels.aligned(value, tag, result.index)
        if kind(value) == "frame":
            tag = pandas_labels.columns_like(value, tag, result, EMPTY)
    lined_up = kind(value) in PANDAS and axis == 0
    spans = lined_up or own[int(tag.across)] == extent[axis]
    return _Operand(value, tag, axis if spans else None)


def _row_axis(operands: Sequence[_Operand], extent: tuple[int, ...]) -> int | None:
    """The axis of the result's rows, or -1 if the operands' rows cross."""
    carriers = [o for o in operands if o.axis is not None and o.tag.has_rows]
    full = [o for o in carriers if shape(o.value) == extent]
    axes = {o.axis for o in full or carriers}
    if len(axes) > 1 or (axes - {0} and len(extent) > 2):
        return -1
    return axes.pop() if axes else None


def _share(operand: _Operand, axis: int | None, size: int, count: int) -> list[Lineage]:
    """What an operand adds to each of the result's columns."""
    tag = operand.tag
    if operand.axis == axis or (size == 1 and tag.size == 1 and tag.has_rows):
        return tag.spread(count)
    if axis is None:
        return [tag.whole if not tag.has_rows else EMPTY] * count
    return [Lineage(draws=draws_of([tag]), fit=tag.whole.fit)] * count


def _give_labels_ids(call: Call, values: Sequence[Any]) -> None:
    """Values that are set against predictions are data, even if they were typed in."""
    if any(tag.whole.predicted for tag in call.inputs()) and len(set(map(shape, values))) == 1:
        fresh = [v for v in values if is_data(v) and origins.is_new(call.tag(v))]
        call.originate(*(value for value in fresh if not is_constant(value)))


def elementwise(
    call: Call, step: str, positions: Sequence[int] | None = None, down: bool = False
) -> Tag | None:
    """`down` lines a vector up with the rows of a table, and not with its columns."""
    positions = [p for p in positions or range(len(call.args)) if p < len(call.args)]
    values, result = [call.args[p] for p in positions], call.result
    if step in ("eq", "ne", "sub"):
        _give_labels_ids(call, values)
    found = [(value, call.tag_at(p)) for value, p in zip(values, positions)]
    operate = partial(
        score_forms.apply, step, values=values, constant_first=not (found and found[0][1])
    )
    if not is_data(result):
        cells = [tag for _, tag in found if tag]
        if any(cell.size != 1 for cell in cells if cell.has_rows) or not cells:
            return summary(call) if cells else None
        has_rows = any(cell.has_rows for cell in cells)
        wholes = [_without_loss(c) if has_rows and c.whole.pending else c.whole for c in cells]
        tentative_scores.meeting(1, [cell.whole for cell in cells if cell.has_rows])
        return vector(1, operate(wholes))
    if step == "truediv" and len(found) == 2 and found[0][1]:
        left_out = leverage.left_out_errors(found[0][1], *found[1])
        if left_out:
            return left_out
    square = crossed_pairs.square(call, step, found)
    if square:
        return square
    operands = [_place(value, tag, result, down) for value, tag in found if tag]
    tag = _broadcast(call, step, operate, operands)
    if tag and step in ("add", "sub", "lt", "gt") and tag.has_rows and tag.columns[0].draws:
        tag = origins.with_own_noise(tag, result, found)
    fit = max((o.tag.whole.fit for o in operands if not o.tag.has_rows), default=0)
    if fit and step == "mul" and tag and _are_features(tag, operands, fit):
        return models.predict(fit, tag.size, tag.whole)._replace(across=tag.across)
    return tag


def _are_features(product: Tag, operands: Sequence[_Operand], fit: int) -> bool:
    """Lost values count too, if they meet a single coefficient and are no summaries."""
    if product.whole.predicted:
        return False
    vectors = [each for each in operands if is_data(each.value)]
    if product.has_rows or len(vectors) != 1:
        return product.has_rows
    own, points = vectors[0].tag.whole, vectors[0].value
    return bool(own.lost) and not (own.pending or own.fit or models.is_redrawn(fit, points))


def _broadcast(
    call: Call, step: str, operate: Callable[..., Lineage], operands: list[_Operand]
) -> Tag | None:
    extent = shape(call.result)
    axis = _row_axis(operands, extent)
    if axis == -1:
        return call.lost(reordered=True)
    records = [o for o in operands if o.tag.has_rows]
    if axis is None and records:
        if len(extent) > 1 or any(o.axis is None and o.tag.size != 1 for o in records):
            return call.lost(reordered=True)
        count = extent[0]
        shares = [_share(o, -1, 1, count) for o in operands]
        return Tag(1, tuple(map(operate, zip(*shares))), across=True)
    if axis is None:
        # A lost scalar, such as a mean, does not make data of the values that it scales.
        wholes = [o.tag.whole if is_data(o.value) else _without_loss(o.tag) for o in operands]
        return vector(extent[0], operate(wholes)) if wholes else None
    size = extent[axis]
    alike = _alike_in_all_columns(step, operands, axis, extent)
    if alike:
        return Tag(size, alike.columns, bool(axis), records[0].tag.selected)
    wide = len(extent) == 2 and any(len(o.tag.columns) > 1 for o in operands)
    shares = [_share(o, axis, size, extent[1 - axis] if wide else 1) for o in operands]
    columns = tuple(map(operate, zip(*shares)))
    if columns[0].predicted and not tentative_scores.restores_component(step, shares):
        tentative_scores.meeting(size, [s[0] for s, o in zip(shares, operands) if is_data(o.value)])
    return Tag(size, columns, bool(axis), records[0].tag.selected)


def _alike_in_all_columns(
    step: str, operands: list[_Operand], axis: int, extent: tuple[int, ...]
) -> Tag | None:
    """A wide table of data that meets only single columns or summaries changes as a whole."""
    wide = [o for o in operands if len(o.tag.columns) > 1 and o.axis == axis]
    if not wide or len(extent) != 2 or not WIDE < len(wide[0].tag.columns) == extent[1 - axis]:
        return None
    table = wide[0].tag
    if any(o.tag.columns is not table.columns for o in wide):
        return None
    if any(o.tag.whole.predicted for o in operands) or extent[axis] == 1:
        return None
    shares = [
        None if any(o is each for each in wide) else _share(o, axis, extent[axis], 1)[0]
        for o in operands
    ]

    def change(column: Lineage) -> Lineage:
        return score_forms.apply(step, [share or column for share in shares], ())

    return table.mapped(change) if any(s and s.strands for s in shares) else table.each(change)


def _without_loss(tag: Tag) -> Lineage:
    return tag.whole._replace(lost=None)


def rowwise(call: Call, value: Any, blend: bool = False) -> Tag | None:
    """The result holds one row for each of a value's rows, made from that row."""
    tag, result = call.tag(value), call.result
    if tag is None or not is_data(result):
        return tag and summary(call)
    if not tag.has_rows:
        return vector(length(result), tag.whole)
    if length(result) != length(value):
        return fallback.unknown(call)
    if tag.across and (shape(result) != shape(value) or (blend and len(shape(value)) > 1)):
        tag = call.upright(value)
    if blend or shape(result)[1:] != shape(value)[1:]:
        return tag.holding([tag.whole._replace(form="", pair=None)])
    return tag


def altered(tag: Tag | None) -> Tag | None:
    """The same rows with other values, which are no longer on their way to a score."""
    for column in tag.columns if tag and len(tag.columns) == 1 else ():
        if tag and column.given:  # Sorted by predictions, and now cumulated as for a gains curve.
            tentative_scores.meeting(tag.size, [column._replace(given=()), Lineage(column.given)])
    return tag and tag.each(lambda c: c._replace(form="", pair=None, given=()))


def summary_steps(call: Call, *values: Any, across: bool = False) -> Sequence[learning.LearnedStep]:
    """The step that sees all the rows of some arguments."""
    found = [tag for tag in map(call.tag, values) if tag and tag.size > 1]
    parts = [tag.columns for tag in found if tag.size == found[0].size]
    seen = parts[0] if len(parts) == 1 else [column for part in parts for column in part]
    return learning.of(call.name, seen, across=across)


def standardised(call: Call, axis: Any = 0) -> Tag | None:
    """A function that learns from each column and changes it, or else works within each row."""
    by_column = axis in (0, None) or len(shape(call.subject)) < 2
    tag = altered(rowwise(call, call.subject, blend=not by_column))
    return tag and learning.apply_to(tag, summary_steps(call, call.subject) if by_column else ())


def originate_simulated(call: Call, *values: Any) -> None:
    """Simulated values need their ids before a step can be said to have seen them."""
    if not any(library in sys.modules for library in _MODELLING):
        return  # A plain simulation runs much faster without them.
    upright = [_unturned(value) for value in values if is_data(value) and kind(value) != "list"]
    found = [(value, call.tag(value)) for value in upright]
    if len(set(map(length, upright))) != 1:
        return
    call.originate(*(v for v, tag in found if tag and tag.whole.draws and not tag.columns[0].form))
    for value in values:
        own = None if _unturned(value) is value else call.tag(_unturned(value))
        if own and own.has_rows and not own.across and origins.is_new(call.tag(value)):
            call.retag(value, own._replace(across=True))


def _unturned(value: Any) -> Any:
    """The table that this is the transpose of, or else the value itself."""
    base = value.base if kind(value) == "array" else None
    is_turned = shape(base) == shape(value)[::-1] != shape(value) and value.flags.f_contiguous
    return base if is_turned else value


def statistic(call: Call, *values: Any, across: bool = False) -> Tag | None:
    """A summary that remembers the rows which it saw."""
    if across:
        originate_simulated(call, *values)
    return learning.held(summary(call), summary_steps(call, *values, across=across))


def _is_statistic(call: Call, how: str) -> bool:
    """Counts of missing values and the first day of a calendar say nothing about a variable."""
    plain = column_kinds(call.subject) <= {"b", "M"}
    return how.replace("nan", "") in _STATISTICS.split() and not plain


def summary(call: Call) -> Tag:
    """Values computed from many rows belong to none of them."""
    lineage = lose(f"{call.name}()", [*call.inputs(), *call.cells.values()])
    if lineage.lost:
        lineage = lineage._replace(lost=lineage.lost._replace(predicted=False))
    return vector(length(call.result), lineage)


def reduce(call: Call, how: str, axis: Any, variety: str = "") -> Tag | None:
    """`variety` tells the trace more than `how`, such as that a mean is weighted."""
    value = call.subject
    extent = shape(value)
    if len(extent) == 2 and axis == 0 and _unturned(value) is value:
        originate_simulated(call, value)
    tag = call.tag(value)
    if tag is None:
        return None
    if len(extent) >= 2 and axis is not None and kind(axis) == "scalar":
        row_axis = int(tag.across)
        if axis % len(extent) != row_axis and (tag.has_rows or not row_axis):
            same = {column.form for column in tag.columns}
            form = same.pop() if len(same) == 1 and how in ("sum", "mean") else ""
            if form:
                forecasts.by_horizon(tag, how)
            return Tag(extent[row_axis], (tag.whole._replace(form=form),), selected=tag.selected)
    if elements.is_record(value, tag):
        rows = elements.upright(value, tag) if tag.columns[0].form else None
        if rows is None:
            return vector(1, tag.whole)
        tag = rows
    if tag.size == 1 and tag.has_rows and tag.whole.predicted and not tag.whole.form:
        return vector(1, tag.whole)
    tentative_scores.mixture(tag)
    scores.reduction(_without_missing(tag, value, call.result), variety or how, call.result)
    return statistic(call, value) if _is_statistic(call, how) else summary(call)


def _without_missing(tag: Tag, value: Any, result: Any) -> Tag:
    """pandas and `nanmean` pass over the errors that are missing."""
    is_float = dtype_kind(value) == "f"
    if not (is_float and shape(value) == (tag.size,) and score_forms.is_compared(tag.whole)):
        return tag
    present = ~np.isnan(np.asarray(value, float))
    return tag if present.all() or np.isnan(result).any() else tag.take(np.flatnonzero(present))


def product(call: Call) -> Tag | None:
    """`left @ right`"""
    left, right = call.args[:2]
    if not (is_data(left) and is_data(right)):
        return elementwise(call, "mul", (0, 1))
    drawn = all(tag and tag.whole.draws for tag in map(call.tag, (left, right)))
    rates = len(shape(right)) == 1 and _unturned(left) is not left
    if drawn and (rates or (len(shape(left)), len(shape(right))) == (1, 2)):
        originate_simulated(call, left, right)
    first = call.tag_or_empty(left).whole
    if first.fit and not first.rooted:
        left, right = right, left
    weights = call.tag_or_empty(right).whole
    if weights.fit and not weights.rooted:
        call.originate(left)
        tag = call.tag_or_empty(left)
        size = tag.size if tag.has_rows else length(call.result)
        return models.predict(weights.fit, size, tag.whole)
    tag = call.tag_or_empty(left)
    made = own_functions.by_weights(tag, call.tag_or_empty(right), call.result)
    if made:
        return made
    if shape(call.result) in ((), (1, 1)) and tag.size > 1:
        lineage = score_forms.apply("mul", [tag.whole, weights], (left, right))
        scores.reduction(vector(tag.size, lineage), "sum", call.result)
        return summary(call)
    return _weighted(call, left, right)


def _weighted(call: Call, left: Any, right: Any) -> Tag | None:
    tag, weights = call.tag_or_empty(left), call.tag_or_empty(right).whole
    is_table = len(shape(left)) == 2 and not tag.across
    mixes_rows = weights.strands and 2 * length(right) > length(left)
    if mixes_rows or not (is_table or elements.is_record(left, tag)):
        # `X.T @ y` rates each column, and the study may pick columns by it.
        rates = mixes_rows and tag.has_rows and tag.size == call.tag_or_empty(right).size
        seen = [tag.whole, weights] if rates else []
        return learning.held(call.lost(), learning.of("@", seen, across=True, only_picks=True))
    found = optimised.get(right) or optimised.get(getattr(right, "base", None))
    if found and not tag.whole.predicted:
        weights = found.whole
    if len(weights.strands) > 2:  # They were corrected by one row after another.
        weights = lose(f"{call.name}()", [call.tag(right)])
    if weights.lost and shape(right)[1:] in ((), (1,)):
        # Coefficients that were worked out by hand give predictions of a fit that was not seen.
        lost = weights.lost._replace(predicted=True)
        return vector(length(call.result), Lineage(draws=call.draws(), lost=lost))
    return altered(tag.blended().drawn(weights.draws))


def through_function(call: Call) -> Tag | None:
    """A function of the study's. What it does with whole values was seen inside it."""
    if kind(call.result) != "scalar":
        return None
    rows = [tags.get(arg) for arg in call.args]
    cells = [*call.cells.values(), *(t for t in rows if t and t.size == 1 and t.has_rows)]
    return vector(1, combine([cell.whole for cell in cells])._replace(form="")) if cells else None


def through_unknown(call: Call) -> Tag | None:
    """An unknown function of traced scalars."""
    if call.inputs():
        return fallback.unknown(call)
    if kind(call.result) == "scalar" or any(cell.has_rows for cell in call.cells.values()):
        made = score_forms.apply("other", [cell.whole for cell in call.cells.values()], ())
        return Tag(1, (made,), across=kind(call.result) != "scalar")
    return vector(length(call.result), Lineage(draws=call.draws()))
