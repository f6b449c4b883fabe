"""numpy's arrays, functions and ufuncs."""

from __future__ import annotations

from typing import Any, Sequence

from .. import (
    arithmetic,
    elements,
    models,
    origins,
    places,
    recovery,
    samples,
    scores,
    selection,
    tags,
)
from ..calls import Call, Follow, axis_of, follows, prepares
from ..lineage import BLANK, EMPTY, POSITIONS, Lineage, Tag, combine, concatenate, lose, vector
from ..values import is_constant, is_data, kind, length, np, same_values, shape, width

STEPS = {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "divide": "truediv",
    "true_divide": "truediv",
    "power": "pow",
    "square": "square",
    "absolute": "abs",
    "fabs": "abs",
    "negative": "neg",
    "log": "log",
    "log2": "log",
    "equal": "eq",
    "isclose": "eq",
    "not_equal": "ne",
    "less": "lt",
    "less_equal": "le",
    "logical_and": "and",
    "logical_or": "or",
    "logical_xor": "xor",
    "logical_not": "invert",
    "invert": "invert",
}
REDUCTIONS = {"average": "mean", "nanmean": "mean", "nansum": "sum", "count_nonzero": "sum"}


@prepares("ufunc", "*")
def ufunc(call: Call) -> Follow | None:
    if not call.is_traced():
        return None
    call.inputs()
    if call.name == "matmul":
        return arithmetic.product

    def follow(call: Call) -> Tag | None:
        if isinstance(call.result, tuple):
            return recovery.unknown(call)
        if any(call.result is operand for operand in call.operands):
            tags.edited(call.result)
        return arithmetic.elementwise(call, STEPS.get(call.name, "other"), range(call.function.nin))

    return follow


@follows("numpy", "isclose")
def compare(call: Call) -> Tag | None:
    return arithmetic.elementwise(call, "eq", (0, 1))


@follows("array sparse index", "getitem", always=True)
def select(call: Call) -> Tag | None:
    array, key = call.args
    if kind(array) == "array" and array.dtype.names and isinstance(key, str):
        tag = call.tag(array)
        return tag and tag.holding([tag.column(array.dtype.names.index(key))])
    return selection.select(call)


_CONVERSIONS = (
    "array asarray asanyarray ascontiguousarray asfortranarray asfarray copy astype view "
    "float32 float64 int32 int64 round around round_ toarray todense tocsr tocsc tocoo tolil"
)


@follows("numpy array sparse", _CONVERSIONS)
def convert(call: Call) -> Tag | None:
    source, tag = call.subject, call.tag_at(0) if call.args else None
    if not is_data(source):
        return tag if kind(source) == "scalar" and tag else recovery.unknown(call)
    if tag and shape(source) != shape(call.result):
        return selection.rearranged(call, source, lambda cells: cells.reshape(shape(call.result)))
    return tag


@follows("numpy", "fromiter", always=True)
def from_iterator(call: Call) -> Tag | None:
    yielded = elements.generators.get(call.subject)
    if yielded:
        return yielded.tag() if yielded.count == len(call.result) else None
    return arithmetic.rowwise(call, call.subject) if is_data(call.subject) else None


@follows("array series index", "tolist to_list")
def to_list(call: Call) -> Tag | None:
    stream = elements.stream_of(call.subject)
    if len(shape(call.subject)) > 1 and stream:
        return elements.drain(stream, call.result)
    return call.tag(call.subject)


@follows("array series", "item")
def item(call: Call) -> Tag | None:
    tag = call.tag(call.subject)
    return tag.blended() if tag and tag.size == 1 else arithmetic.summary(call)


@follows("array sparse", "getattr")
def attribute(call: Call) -> Tag | None:
    array, name = call.args
    if name == "T":
        return transpose(call)
    if name in ("flat", "data", "base", "indices"):
        return recovery.unknown(call)
    return call.tag(array) if name in ("A", "real") else None


def transpose(call: Call) -> Tag | None:
    tag, dimensions = call.tag(call.subject), len(shape(call.subject))
    if tag and tag.has_rows and dimensions == 2:
        return tag._replace(across=not tag.across)
    return tag if dimensions < 2 else tag and call.lost()


follows("numpy array sparse frame", "transpose")(transpose)

_REARRANGING = (
    "reshape ravel flatten squeeze expand_dims atleast_1d atleast_2d swapaxes moveaxis flip flipud "
    "fliplr roll take take_along_axis delete repeat tile compress diagonal sliding_window_view"
)


@follows("numpy array", _REARRANGING)
def rearrange(call: Call) -> Tag | None:
    source, rest = call.subject, call.args[1:]
    if not is_data(source) or not call.args:
        return constant(call)
    if call.name in ("take", "delete"):
        call.originate(source) if selection.is_worth_ids(source, call.tag(source)) else None
    tag, before, after = call.tag(source), shape(source), shape(call.result)
    keeps_rows = call.name in ("reshape", "ravel", "flatten", "squeeze", "expand_dims")
    if tag and keeps_rows and not tag.across and before[:1] == after[:1] and length(source) > 1:
        return tag if before == after else tag.blended()
    if call.name == "compress" and not call.is_method:
        if len(call.args) < 2:
            return recovery.unknown(call)
        options = (call.args[0], *call.args[2:])
        picked = selection.rearranged(
            call, call.args[1], lambda cells: cells.compress(*options, **call.kwargs)
        )
        return picked and picked.drawn(call.draws())

    def replay(cells: Any) -> Any:
        function = getattr(cells, call.name) if call.is_method else call.function
        return function(*([] if call.is_method else [cells]), *rest, **call.kwargs)

    found = selection.rearranged(call, source, replay)
    return (found or vector(length(call.result), EMPTY)).drawn(call.draws())


@follows("numpy", "split array_split vsplit hsplit", always=True)
def split(call: Call) -> None:
    source = call.subject
    if selection.is_worth_ids(source, call.tag(source)):
        call.originate(source)
    tag = call.tag(source)
    by_columns = len(shape(source)) > 1 and (call.name == "hsplit" or axis_of(call, 2, 0) != 0)
    cut = np.split if call.name == "split" else np.array_split
    count = width(source) if by_columns else length(source)
    sections = call.argument(1, "indices_or_sections")
    for part, at in zip(call.result, cut(np.arange(count), sections)) if tag else ():
        if tag and not tag.has_rows:
            tags.put(part, tag.scattered(length(part)))
        elif tag and by_columns != tag.across:
            tags.put(part, selection.columns_at(tag, at, count))
        elif tag:
            tags.put(part, tag.take(at))


def bind(call: Call, parts: Sequence[Any], axis: int) -> Tag | None:
    """Join arrays along an axis of the result. Vectors become its rows or its columns."""
    extent = shape(call.result)
    found = [call.tag(part) for part in parts]
    if not any(tag and tag.has_rows for tag in found):
        wholes = [tag.whole for tag in found if tag]
        forms = {whole.form for whole in wholes}
        form = POSITIONS if forms == {POSITIONS} else ""
        bound = vector(extent[0], combine(wholes)._replace(form=form))
        return (bound if axis else bound.scattered(extent[0])) if wholes else None
    oriented = [_oriented(part, tag, len(extent), axis) for part, tag in zip(parts, found)]
    row_axes = {row_axis for row_axis, _ in oriented if row_axis is not None}
    if len(row_axes) > 1 or (len(extent) > 2 and row_axes != {0}):
        return call.lost(reordered=True)
    if not row_axes:
        return elements.side_by_side(parts, [call.tag_or_empty(part) for part in parts])
    row_axis = row_axes.pop()
    if row_axis == axis:
        return _end_to_end(call, parts, [count for _, count in oriented], axis)
    pieces = [tag or vector(extent[row_axis], EMPTY) for tag in found]
    origins.join(pieces, keyed=False)
    columns = [c for tag, (_, count) in zip(pieces, oriented) for c in tag.spread(count)]
    tag = Tag(extent[row_axis], tuple(columns), across=bool(row_axis))
    return tag if len(extent) == 2 else tag.blended()


def _oriented(part: Any, tag: Tag | None, dimensions: int, axis: int) -> tuple[int | None, int]:
    """The result's axis along which a part's rows run, and the part's extent along `axis`."""
    own = shape(part)
    count = own[axis] if len(own) == dimensions else 1
    if tag is None or not tag.has_rows:
        return None, count
    if elements.is_record(part, tag):
        return (axis if dimensions > 1 else None), count
    if len(own) == dimensions or not own:
        return int(tag.across), count
    return (1 if axis == 0 else 0), count


def _end_to_end(call: Call, parts: Sequence[Any], counts: list[int], axis: int) -> Tag:
    call.originate(*(part for part in parts if is_data(part) and not is_constant(part)))
    pieces = []
    for part, count in zip(parts, counts):
        tag = call.tag(part) if is_data(part) else call.cells.get(1)
        tag = tag or vector(count, EMPTY)
        if len(shape(call.result)) == 1:
            tag = elements.upright(part, tag)
        pieces.append(tag._replace(size=count))
    return concatenate(pieces)._replace(across=bool(axis))


@follows("numpy scipy", "concatenate concat stack vstack row_stack hstack column_stack append")
def join(call: Call) -> Tag | None:
    parts = call.args[:2] if call.name == "append" else call.subject
    if kind(parts) != "list":
        return recovery.unknown(call)
    dimensions = len(shape(call.result))
    fixed = {"vstack": 0, "row_stack": 0, "column_stack": 1, "hstack": min(dimensions - 1, 1)}
    axis = fixed.get(call.name, axis_of(call, 2 if call.name == "append" else 1) or 0)
    if any(len(shape(part)) > dimensions and np.size(part) != length(part) for part in parts):
        return call.lost(reordered=True)
    if dimensions == 1:
        parts = [_flat(part) for part in parts]
    return bind(call, parts, axis % dimensions)


def _flat(part: Any) -> Any:
    if len(shape(part)) < 2:
        return part
    flat = np.ravel(part)
    tags.put(flat, tags.deep(part))
    return flat


def stack_by_subscript(call: Call) -> Tag | None:
    parts = call.args[1] if type(call.args[1]) is tuple else (call.args[1],)
    axis = {"RClass": 0, "CClass": 1}.get(type(call.subject).__name__)
    if axis is None or any(isinstance(part, (str, slice)) for part in parts):
        return recovery.unknown(call)
    return bind(call, parts, axis)


@follows("numpy", "insert")
def insert(call: Call) -> Tag | None:
    if axis_of(call, 3) != 1:
        return recovery.unknown(call)
    added = call.rows(call.argument(2, "values"))
    return vector(length(call.result), combine([call.rows(call.subject), added]))


@follows("numpy", "where")
def where(call: Call) -> Tag | None:
    if len(call.args) == 1:
        return find_positions(call)
    plain = [kind(arm) == "scalar" and bool(arm) for arm in call.args[1:]]
    step = "same" if plain == [True, False] and not is_data(call.args[2]) else "other"
    return arithmetic.elementwise(call, step)


@follows("numpy", "select")
def select_by_conditions(call: Call) -> Tag | None:
    parts = [part for group in call.operands[:2] for part in group if is_data(part)]
    return arithmetic.altered(vector(length(call.result), combine(list(map(call.rows, parts)))))


@follows("numpy array", "clip")
def clip(call: Call) -> Tag | None:
    return arithmetic.elementwise(call, "other")


_BY_ROW = "nan_to_num isin in1d digitize interp cumsum cumprod nancumsum vander fix real polyvander"


@follows("numpy array", _BY_ROW)
def by_row(call: Call) -> Tag | None:
    if call.args and not is_data(call.subject):
        return call.cells.get(0)
    tag = arithmetic.altered(arithmetic.rowwise(call, call.subject))
    return (tag or vector(length(call.result), EMPTY)).drawn(call.draws())


@follows("numpy", "searchsorted")
def search(call: Call) -> Tag | None:
    return arithmetic.altered(arithmetic.rowwise(call, call.argument(1, "v")))


@follows("numpy", "__call__")
def call_object(call: Call) -> Tag | None:
    """A vectorised function or a polynomial."""
    if type(call.subject).__name__ == "poly1d":
        return _evaluate(call, call.subject, call.args[1])
    if type(call.subject).__name__ == "vectorize":
        return arithmetic.elementwise(call, "other", range(1, len(call.args)))
    return recovery.unknown(call)


@follows("numpy", "apply_along_axis")
def apply_along_axis(call: Call) -> Tag | None:
    if call.argument(1, "axis") not in (1, -1):
        return recovery.unknown(call)
    return arithmetic.rowwise(call, call.argument(2, "arr"), blend=True)


@follows("numpy", "diff")
def difference(call: Call) -> Tag | None:
    tag, size = call.tag(call.subject), length(call.result)
    if tag is None or not tag.has_rows or tag.across or size > tag.size:
        return recovery.unknown(call)
    later, earlier = tag.take(np.arange(tag.size - size, tag.size)), tag.take(np.arange(size))
    pairs = [combine(pair) for pair in zip(later.columns, earlier.columns)]
    return arithmetic.altered(Tag(size, tuple(pairs)).blended())


_SUMMARIES = (
    "sum mean median std var min max amin amax prod any all ptp argmax argmin nanstd nanvar nanmin "
    "nanmax nanmedian nanargmax nanargmin"
)


@follows("numpy array sparse", f"{_SUMMARIES} {' '.join(REDUCTIONS)}")
def reduce(call: Call) -> Tag | None:
    return arithmetic.reduce(call, REDUCTIONS.get(call.name, call.name), axis_of(call, 1))


@follows("numpy", "percentile quantile nanpercentile nanquantile")
def quantile(call: Call) -> Tag | None:
    if is_data(call.argument(1, "q")):
        return arithmetic.statistic(call, *([] if axis_of(call, 2) else [call.subject]))
    return arithmetic.reduce(call, "quantile", axis_of(call, 2))


@follows("numpy", "norm")
def norm(call: Call) -> Tag | None:
    tag = call.tag(call.subject)
    if tag and tag.whole.form == "difference" and len(call.operands) == 1:
        squared = tag.holding([tag.whole._replace(form="squared")])
        scores.reduction(squared, "sum", call.result**2)
    return arithmetic.reduce(call, "norm", axis_of(call, 2))


follows("numpy array sparse frame series", "dot inner")(arithmetic.product)


@follows("numpy", "corrcoef")
def correlate(call: Call) -> Tag | None:
    if len(call.args) == 2 and shape(call.result) == (2, 2):
        left, right = map(call.rows, call.args)
        scores.between("correlation", call.result[0, 1], length(call.subject), left, right, None)
    return arithmetic.statistic(call, *call.args[:2], across=True)


_FINDERS = "nonzero flatnonzero argwhere argsort argpartition lexsort"
_SET_OPERATIONS = "setdiff1d intersect1d union1d setxor1d"


@follows("numpy array", f"{_FINDERS} {_SET_OPERATIONS}")
def find_positions(call: Call) -> Tag | None:
    lineage = call.lost(reordered=True).whole._replace(form=POSITIONS)
    if not isinstance(call.result, tuple):
        return vector(length(call.result), lineage)
    for part in call.result:
        tags.put(part, vector(length(part), lineage))
    return None


@follows("numpy", "unique")
def unique(call: Call) -> Tag | None:
    if not isinstance(call.result, tuple):
        return call.lost(reordered=True)
    inverse = 1 + bool(call.kwargs.get("return_index")) if call.kwargs.get("return_inverse") else 0
    for position, part in enumerate(call.result):
        lost = vector(length(part), lose("unique()", call.inputs(), reordered=True))
        is_codes = 0 < position == inverse and length(part) == length(call.subject)
        tags.put(part, arithmetic.altered(call.tag(call.subject)) if is_codes else lost)
    return None


@follows("numpy", "arange", always=True)
def count_up(call: Call) -> Tag:
    return selection.row_numbers(len(call.result))


_CONSTANTS = "zeros ones empty full zeros_like ones_like empty_like full_like eye identity"


@follows("numpy", _CONSTANTS, always=True)
def constant(call: Call) -> Tag:
    return vector(length(call.result), Lineage(form=BLANK))


@follows("numpy", "linspace logspace geomspace shape ndim size allclose array_equal")
def unrelated(call: Call) -> None:
    return None


@prepares("numpy array", "sort")
def sort(call: Call) -> Follow | None:
    array = call.subject
    tag = call.tag(array)
    if tag is None:
        return None
    before = np.array(array)

    def follow(call: Call) -> Tag | None:
        result = array if call.is_method else call.result
        found = tag if same_values(before, result) else recovery.infer(before, tag, result)
        lineage = lose("sort()", [tag], reordered=True)._replace(form=tag.whole.form)
        found = found or vector(
            length(result), lineage if not tag.has_rows else lose("sort()", [tag], True)
        )
        if not call.is_method:
            return found
        tags.moved(array, "sort()")
        tags.put(array, found)
        return None

    return follow


@prepares("numpy array", "put place putmask copyto partition fill")
def change_in_place(call: Call) -> Follow | None:
    call.inputs()

    def follow(call: Call) -> Tag | None:
        if call.result is not None:
            return recovery.unknown(call)
        tags.moved(call.subject, f"{call.name}()")
        tags.put(call.subject, call.lost(reordered=True)._replace(size=length(call.subject)))
        return None

    return follow if call.is_traced() else None


@follows("numpy scipy", "polyfit lstsq", always=True)
def least_squares(call: Call) -> Tag | None:
    features, outcome = call.argument(0, "x", "a"), call.argument(1, "y", "b")
    call.originate(features, outcome)
    if not call.rows(outcome).strands and not places.doubt:
        return recovery.unknown(call)
    model = models.Model(length(outcome), call.rows(outcome), call.rows(features))
    settings = models.digest_of(call.name, width(features), call.argument(2, "deg"))
    model = models.fit(call.name, model, (features, outcome), settings=settings)
    samples.of_fit(model.fit, call.name, outcome, features, classes=False)
    coefficients = call.result[0] if isinstance(call.result, tuple) else call.result
    tags.put(coefficients, models.coefficients(model, length(coefficients)))
    return None


@follows("numpy", "polyval")
def evaluate_polynomial(call: Call) -> Tag | None:
    return _evaluate(call, *call.args[:2]) if len(call.args) == 2 else recovery.unknown(call)


def _evaluate(call: Call, polynomial: Any, points: Any) -> Tag | None:
    fit = call.tag_or_empty(polynomial).whole.fit
    if not (fit and is_data(points)):
        return arithmetic.altered(arithmetic.rowwise(call, points))
    call.originate(points)
    return models.predict(fit, length(points), call.rows(points))
