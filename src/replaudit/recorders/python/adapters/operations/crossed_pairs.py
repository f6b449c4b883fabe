"""A vector and a column broadcast to a square, which sets each prediction against every label."""

from __future__ import annotations

import math
from typing import Any, Sequence

from ...lineage.algebra import Tag, vector
from ...lineage.calls import Call
from ...lineage.tags import SideTable
from ...modelling import score_forms
from ...recording import places
from ...recording.data_kinds import kind, shape

_COMPARING = ("sub", "eq", "ne", "and", "mul")

_stood_up: SideTable[int] = SideTable()
"""The frame of the study's code that made each column of a vector."""


def note_column(call: Call) -> None:
    if len(shape(call.subject)) == 1 and shape(call.result)[1:] == (1,):
        _stood_up.put(call.result, id(places.study_frame()))


def _is_meant(call: Call, position: int) -> bool:
    """All pairs are asked for by making a column on the spot, as in `y[:, None] - p`.

    A column that comes from a variable, a table or a model may have that shape unnoticed.
    """
    value = call.args[position]
    is_named = position < len(call.labels) and call.labels[position]
    has_new_axis = kind(value) == "array" and 0 in value.strides
    return not is_named and (has_new_axis or _stood_up.get(value) == id(places.study_frame()))


def _is_crossed(tag: Tag) -> bool:
    return any(strand.crossed for column in tag.columns[:1] for strand in column.strands)


def square(call: Call, step: str, found: Sequence[tuple[Any, Tag | None]]) -> Tag | None:
    """The tag of such a square, or of one that meets a vector again. It has the diagonal's rows."""
    extent = shape(call.result)
    if len(found) != 2 or len(extent) != 2 or not extent[0] == extent[1] > 1:
        return None
    values = [value for value, _ in found]
    sides = [tag for _, tag in found if tag and tag.has_rows and tag.size == extent[0]]
    if len(sides) != 2:
        return None
    lineages = [side.whole for side in sides]
    if not any(map(_is_crossed, sides)):
        extents = sorted(map(shape, values), key=len)
        is_slip = len(extents[0]) == 1 and math.prod(extents[1]) == extent[0] == extents[1][0]
        if not (is_slip and step in _COMPARING and score_forms.meeting(*lineages)):
            return None
        if _is_meant(call, 0) or _is_meant(call, 1):
            return None
    made = score_forms.apply(step, lineages, values)
    strands = tuple(strand._replace(crossed=strand.predicted) for strand in made.strands)
    return vector(extent[0], made._replace(strands=strands))
