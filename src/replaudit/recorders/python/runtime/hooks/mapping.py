"""Calls that map one of the study's functions, which may return the values of other rows.

Their adapters give the result the rows of the argument. That stands if the function picks no
single rows from elsewhere. If it looks rows up in another table, that is a step over that table.
If it may pick others of the argument's own rows, or predictions, its calls are traced.
"""

from __future__ import annotations

from functools import partial
from types import BuiltinMethodType, MethodType, MethodWrapperType
from typing import Any, Sequence

from ...adapters.operations import arithmetic, subscripts
from ...adapters.pandas import groups
from ...adapters.pandas.cells import beside_keys
from ...adapters.stdlib.containers import mapped_rows
from ...lineage import elements, origins, tags
from ...lineage.algebra import Tag, lost_rows, same_rows
from ...lineage.calls import Call, Follow, Prepare, axis_of, no_tag
from ...lineage.steps import learning
from ...recording.data_kinds import PANDAS, is_data, kind, length, np, shape, width
from ..letting_go.mapped import MappedCalls
from ..letting_go.picks import Callee, Picks, picks_of
from . import lagging

NAMES = ("apply", "map", "transform", "applymap", "apply_along_axis", "__call__")
_OPTIONS = ("func", "arg", "mapper", "args", "axis", "raw", "result_type", "na_action")
_MOST_STEPS = 4


def _parts(call: Call) -> tuple[Any, Sequence[Any]]:
    """The function, and the values that it is mapped over."""
    if call.owner in (*PANDAS, "index", "window") and call.name != "__call__":
        return call.argument(1, "func", "arg", "mapper"), [call.subject]
    if (call.owner, call.name) == ("builtins", "map"):
        return call.subject, call.args[1:]
    if (call.owner, call.name) == ("numpy", "apply_along_axis"):
        return call.argument(0, "func1d"), [call.argument(2, "arr")]
    if call.owner == "numpy" and type(call.subject).__name__ == "vectorize":
        return call.subject.pyfunc, call.args[1:]
    return None, ()


def prepare(call: Call, choose: Prepare) -> Follow | None:
    """`choose` prepares the call's own adapter."""
    if lagging.takes_columns(call):
        return lagging.prepare(call, choose)
    function, given = _parts(call)
    keywords = {name: value for name, value in call.kwargs.items() if name not in _OPTIONS}
    callee = Callee.of(function, call.kwargs.get("args") or (), keywords) if given else None
    follow = choose(call)
    if len(given) == 1 and call.owner in ("builtins", "series", "index") and _is_getter(function):
        return partial(_follow_getter, function.__self__, given[0], follow or no_tag)
    if callee is None or not tags.known:
        return follow
    if call.owner == "window":
        cell = callee.cell_returned()
        follow = follow if cell is None or not follow else partial(groups.window_cell, cell)
    elif call.name == "apply_along_axis" and follow:
        follow = partial(_by_cells_read, callee.cells_read(), follow)
    picks = picks_of(callee, len(given))
    if not (picks.tables or picks.remembers):
        return follow
    own = next((tag for tag in map(call.tag, given) if tag and tag.has_rows), None)
    if picks.remembers or own is None or any(_is_rival(each, own) for each in picks.tables):
        if call.owner == "builtins":
            return _trace_map(call, callee, picks, own)
        if _goes_by_rows(call):
            return _trace_rows(call, callee, picks, follow or no_tag)
    return follow and partial(_follow_lookups, picks, own, follow)


def _is_getter(function: Any) -> bool:
    """Whether it is a traced value's own method for single elements, as in `map(s.get, keys)`."""
    is_bound = isinstance(function, (MethodType, BuiltinMethodType, MethodWrapperType))
    if not (is_bound and function.__name__ in ("get", "__getitem__")):
        return False
    tag = tags.get(function.__self__)
    return bool(tag and tag.whole.rooted)


def _follow_getter(table: Any, keys: Any, follow: Follow, call: Call) -> Tag | None:
    usual, tag, own = follow(call), call.tag_or_empty(table), call.tag_or_empty(keys)
    if kind(table) == "dict" and own.has_rows and not tag.whole.predicted:
        return usual  # A dict only recodes its keys, as it does in a subscript.
    at = _positions(table, keys) if tag.has_rows and not (tag.across or own.across) else None
    lost = lost_rows(length(call.result), f"{call.name}()", tag, own)
    if at is None:
        made: Tag | None = lost._replace(size=length(keys))
    else:
        found = tag.take(at).drawn(own.whole.draws)
        made = arithmetic.altered(beside_keys(found, own)) if own.has_rows else found
    if call.owner != "builtins" or made is None:
        return made
    mapped_rows.put(call.result, made)
    elements.streams.put(call.result, elements.Stream(partial(elements.element, made)))
    return lost


def _positions(table: Any, keys: Any) -> Any:
    """Where each key points in a vector, with -1 for a label that it lacks. None if not known."""
    if len(shape(table)) != 1 or not (type(keys) is range or len(shape(keys)) == 1):
        return None
    are_numbers = np.asarray(keys).dtype.kind in "iu"
    if kind(table) in ("list", "array"):
        at = subscripts.positions(keys, len(table)) if are_numbers else None
        return at if at is not None and (at < len(table)).all() else None
    if kind(table) != "series" or not table.index.is_unique or table.index.nlevels > 1:
        return None
    # pandas may take a whole number for a position, if the labels are of another kind.
    is_clear = not are_numbers or table.index.dtype.kind in "iuf"
    return table.index.get_indexer(list(keys)) if is_clear else None


def _is_rival(table: Tag, own: Tag) -> bool:
    """Whether a table's rows could be taken for the argument's."""
    found, rows = table.whole, own.whole.strands[0].rows
    if found.predicted or any(same_rows(rows, each.rows) for each in found.strands):
        return True
    return any(np.isin(each.rows[each.rows > 0], rows).any() for each in found.strands)


def _goes_by_rows(call: Call) -> bool:
    """Whether pandas calls the function just once for each row, in their order."""
    table, tag = call.subject, call.tag(call.subject)
    if len(call.args) < 2 or call.kwargs.get("na_action") or (tag and tag.across):
        return False
    if call.owner == "frame":
        return call.name == "apply" and axis_of(call, 2, 0) == 1 and len(call.args) < 4
    return call.owner in ("series", "index") and table.dtype.name != "category"


def _follow_lookups(picks: Picks, own: Tag | None, follow: Follow, call: Call) -> Tag | None:
    tag = follow(call)
    if to_come := _with_lookups(mapped_rows.get(call.result), picks, own):
        mapped_rows.put(call.result, to_come)
    return _with_lookups(tag, picks, own)


def _with_lookups(tag: Tag | None, picks: Picks, own: Tag | None) -> Tag | None:
    """The summaries of groups are steps of their own, where they are any."""
    tables = [*picks.tables, own if picks.remembers else None]
    seen = [each.whole for each in tables if each and not origins.is_aggregate(each)]
    if not (tag and tag.has_rows and seen) or origins.is_aggregate(tag):
        return tag
    steps = (learning.of("a lookup", [each], learning.UnseenStep) for each in seen[:_MOST_STEPS])
    return learning.apply_to(tag, [step for each in steps for step in each])


def _by_cells_read(cells: list[int] | None, follow: Follow, call: Call) -> Tag | None:
    table = call.argument(2, "arr")
    tag = call.tag(table)
    if cells and tag and not tag.across and 1 < len(tag.columns) == width(table):
        is_by_row = call.argument(1, "axis") in (1, -1) and table.ndim == 2
        if is_by_row and all(-width(table) <= at < width(table) for at in cells):
            return tag.at([at % width(table) for at in cells]).blended()
    return follow(call)


def _trace_map(call: Call, callee: Callee, picks: Picks, own: Tag | None) -> Follow:
    given = call.args[1:]
    calls = MappedCalls(callee, given, picks.tables)
    if own and len(given) == 1 and is_data(given[0]) and own.size == length(given[0]):
        calls.own = None if own.across else own.blended()
    call.args[0] = calls.around(call.subject, len(given))

    def lazily(call: Call) -> Tag | None:
        elements.generators.put(call.result, calls)
        elements.streams.put(call.result, elements.Stream(calls.describe, None))
        return lost_rows(1, "map()", *picks.tables, *call.inputs())

    return lazily


def _trace_rows(call: Call, callee: Callee, picks: Picks, follow: Follow) -> Follow:
    calls, prepared = MappedCalls(callee, [call.subject], picks.tables), call.args[1]
    call.mapped, call.args[1] = callee.function, calls.around(prepared, 1)

    def traced(call: Call) -> Tag | None:
        call.args[1], before = prepared, call.tag(call.subject)
        usual, size = follow(call), length(call.result)
        if usual and usual.whole.predicted and not (before and before.whole.predicted):
            return usual  # The function used a model.
        if not calls.gives_scalars:
            return _with_lookups(usual, picks, before)
        if calls.count != size:
            return lost_rows(size, f"{call.name}()", before, *picks.tables)
        calls.own = usual.blended() if usual and usual.has_rows else None
        made = calls.tag()
        if made is None or not (calls.cells or calls.stretches):
            return usual
        return made.after_steps(usual.whole.learned if usual else ()).drawn(call.draws())

    return traced
