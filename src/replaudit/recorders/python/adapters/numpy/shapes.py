"""numpy: making arrays, and selecting, converting or moving their cells."""

from __future__ import annotations

from typing import Any

from ...lineage import elements, tags
from ...lineage.algebra import BLANK, EMPTY, Lineage, Tag, lose, vector
from ...lineage.calls import Call, Follow, axis_of, follows, no_tag, prepares
from ...recording.data_kinds import is_data, kind, length, np, same_values, shape, width
from ..operations import arithmetic, crossed_pairs, fallback, subscripts


@follows("array sparse index", "getitem", always=True)
def select(call: Call) -> Tag | None:
    array, key = call.args
    if kind(array) == "array" and array.dtype.names and isinstance(key, str):
        tag = call.tag(array)
        return tag and tag.holding([tag.column(array.dtype.names.index(key))])
    return subscripts.select(call)


_CONVERSIONS = (
    "array asarray asanyarray ascontiguousarray asfortranarray asfarray copy astype view "
    "float32 float64 int32 int64 round around round_ toarray todense tocsr tocsc tocoo tolil"
)


@follows("numpy array sparse", _CONVERSIONS)
def convert(call: Call) -> Tag | None:
    source, tag = call.subject, call.tag_at(0) if call.args else None
    if not is_data(source):
        return tag if kind(source) == "scalar" and tag else fallback.unknown(call)
    if tag and shape(source) != shape(call.result):
        return subscripts.rearranged(call, source, lambda cells: cells.reshape(shape(call.result)))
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
        return fallback.unknown(call)
    return call.tag(array) if name in ("A", "real") else None


@follows("numpy array sparse frame", "transpose")
def transpose(call: Call) -> Tag | None:
    tag, dimensions = call.tag(call.subject), len(shape(call.subject))
    if tag and tag.has_rows and dimensions == 2:
        return tag._replace(across=not tag.across)
    return tag if dimensions < 2 else tag and call.lost()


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
        subscripts.give_ids(call, source)
    tag, before, after = call.tag(source), shape(source), shape(call.result)
    keeps_rows = call.name in ("reshape", "ravel", "flatten", "squeeze", "expand_dims")
    if tag and keeps_rows and not tag.across and before[:1] == after[:1] and length(source) > 1:
        crossed_pairs.note_column(call)
        return tag if before == after else tag.blended()
    if call.name == "compress" and not call.is_method:
        if len(call.args) < 2:
            return fallback.unknown(call)
        options = (call.args[0], *call.args[2:])
        picked = subscripts.rearranged(
            call, call.args[1], lambda cells: cells.compress(*options, **call.kwargs)
        )
        return picked and picked.drawn(call.draws())

    def replay(cells: Any) -> Any:
        function = getattr(type(cells), call.name) if call.is_method else call.function
        return function(cells, *rest, **call.kwargs)

    found = subscripts.rearranged(call, source, replay)
    return (found or vector(length(call.result), EMPTY)).drawn(call.draws())


@follows("numpy", "split array_split vsplit hsplit", always=True)
def split(call: Call) -> None:
    source = call.subject
    tag = subscripts.give_ids(call, source)
    if tag is None:
        return
    by_columns = len(shape(source)) > 1 and (call.name == "hsplit" or axis_of(call, 2, 0) != 0)
    cut = np.split if call.name == "split" else np.array_split
    count = width(source) if by_columns else length(source)
    sections = call.argument(1, "indices_or_sections")
    for part, at in zip(call.result, cut(np.arange(count), sections)):
        if not tag.has_rows:
            tags.put(part, tag.scattered(length(part)))
        elif by_columns != tag.across:
            tags.put(part, subscripts.columns_at(tag, at, count))
        else:
            tags.put(part, tag.take(at))


@follows("numpy", "arange", always=True)
def count_up(call: Call) -> Tag:
    return subscripts.row_numbers(len(call.result))


_CONSTANTS = "zeros ones empty full zeros_like ones_like empty_like full_like eye identity"


@follows("numpy", _CONSTANTS, always=True)
def constant(call: Call) -> Tag:
    return vector(length(call.result), Lineage(form=BLANK))


follows("numpy", "linspace logspace geomspace shape ndim size allclose array_equal")(no_tag)


@prepares("numpy array", "sort")
def sort(call: Call) -> Follow | None:
    array = call.subject
    tag = call.tag(array)
    if tag is None:
        return None
    before = np.array(array)

    def follow(call: Call) -> Tag | None:
        result = array if call.is_method else call.result
        found = tag if same_values(before, result) else fallback.infer(before, tag, result)
        lost = lose("sort()", [tag], reordered=True)
        form = "" if tag.has_rows else tag.whole.form
        found = found or vector(length(result), lost._replace(form=form))
        if not call.is_method:
            return found
        tags.moved(array, "sort()")
        tags.put(array, found)
        return None

    return follow


@prepares("numpy array", "put place putmask copyto partition fill", if_traced=True)
def change_in_place(call: Call) -> Follow | None:
    call.inputs()

    def follow(call: Call) -> Tag | None:
        if call.result is not None:
            return fallback.unknown(call)
        fallback.changed_in_place(call, call.subject)
        return None

    return follow
