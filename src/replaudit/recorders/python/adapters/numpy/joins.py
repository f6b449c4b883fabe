"""numpy: arrays that are put end to end or side by side."""

from __future__ import annotations

from typing import Any, Sequence

from ...lineage import elements, origins, tags
from ...lineage.algebra import EMPTY, POSITIONS, Tag, combine, vector
from ...lineage.calls import Call, axis_of, follows
from ...lineage.splicing import concatenate
from ...recording.data_kinds import is_constant, is_data, kind, length, np, shape
from ..operations import fallback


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
        return fallback.unknown(call)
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
    tags.put(flat, tags.get_nested(part))
    return flat


def stack_by_subscript(call: Call) -> Tag | None:
    parts = call.args[1] if type(call.args[1]) is tuple else (call.args[1],)
    axis = {"RClass": 0, "CClass": 1}.get(type(call.subject).__name__)
    if axis is None or any(isinstance(part, (str, slice)) for part in parts):
        return fallback.unknown(call)
    return bind(call, parts, axis)


@follows("numpy", "insert")
def insert(call: Call) -> Tag | None:
    if axis_of(call, 3) != 1:
        return fallback.unknown(call)
    added = call.rows(call.argument(2, "values"))
    return vector(length(call.result), combine([call.rows(call.subject), added]))
