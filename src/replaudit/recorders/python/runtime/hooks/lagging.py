"""Functions of whole columns that shift them, such as `lambda s: s.shift().rolling(3).mean()`.

pandas runs them out of sight, so the periods are read from their source.
"""

from __future__ import annotations

import ast
from collections import ChainMap
from functools import partial
from typing import Any, Mapping

from ...adapters.pandas import groups
from ...lineage.algebra import Tag, combine
from ...lineage.calls import Call, Follow, Prepare, axis_of
from ...recording.data_kinds import PANDAS, is_integer
from ..letting_go.picks import REDUCTIONS, Callee
from ..letting_go.reordering import moves_values
from ..syntax import body_of, called_in, closure_of, last_name

_MOST_LAGS = 8


def takes_columns(call: Call) -> bool:
    if call.name == "transform":
        return call.owner in ("groupby", *PANDAS) and axis_of(call, 99, 0) == 0
    return call.name == "apply" and call.owner == "frame" and axis_of(call, 2, 0) == 0


def prepare(call: Call, choose: Prepare) -> Follow | None:
    more = call.args[2:] if call.owner == "groupby" else call.kwargs.get("args", ())
    callee = Callee.of(call.argument(1, "func"), more, call.kwargs)
    follow = choose(call)
    if not (follow and callee and callee.source.node.args.args) or callee.before:
        return follow
    if moves_values(callee.source.node):
        return partial(_moved, follow)
    if "shift" not in called_in(callee.source.node):
        return follow
    try:
        lags = sorted(_lags_of(callee), key=abs)
    except (ValueError, TypeError):
        return lambda call: call.lost(reordered=True)
    return partial(_lagged, lags[:_MOST_LAGS], follow) if any(lags) else follow


def _moved(follow: Follow, call: Call) -> Tag | None:
    tag = follow(call)
    return call.lost(reordered=True) if tag and tag.has_rows else tag


def _lagged(lags: list[int], follow: Follow, call: Call) -> Tag | None:
    tag = follow(call)
    if not (tag and tag.has_rows):
        return tag
    parts = [tag.take(groups.earlier_rows(call.subject, tag.size, lag)) for lag in lags]
    return tag.holding(map(combine, zip(*(each.columns for each in parts))))


def _lags_of(callee: Callee) -> set[int]:
    """By how many rows the values in its result have moved. Raises if that cannot be told."""
    function, node = callee.function, callee.source.node
    names = [each.arg for each in node.args.args]
    defaults = dict(zip(names[::-1], (function.__defaults__ or ())[::-1]))
    given = {**defaults, **dict(zip(names[1:], callee.after)), **callee.keywords}
    unknown = dict.fromkeys(callee.source.own_names)
    values = ChainMap(given, unknown, closure_of(function), function.__globals__)
    held = {names[0]: {0}}
    returned: set[int] = set()
    for statement in body_of(node).body:
        found = _lags_in(statement, held, values)
        targets = getattr(statement, "targets", [])
        if len(targets) == 1 and isinstance(targets[0], ast.Name):
            held[targets[0].id] = found
        else:
            returned |= found
    return returned


def _lags_in(node: Any, held: dict[str, set[int]], values: Mapping[str, Any]) -> set[int]:
    if isinstance(node, ast.Name):
        return held.get(node.id, set()) if isinstance(node.ctx, ast.Load) else set()
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        receiver = node.func.value
        if last_name(node) == "shift":
            periods = _periods(node, values)
            return {each + periods for each in _lags_in(receiver, held, values)}
        if isinstance(receiver, ast.Name) and last_name(node) in REDUCTIONS.split():
            return set()
    return {lag for part in ast.iter_child_nodes(node) for lag in _lags_in(part, held, values)}


def _periods(shift: Any, values: Mapping[str, Any]) -> int:
    named = {each.arg: each.value for each in shift.keywords}
    node = shift.args[0] if shift.args else named.get("periods", ast.Constant(1))
    if len(shift.args) > 1 or named.keys() - {"periods", "fill_value"}:
        raise ValueError("a shift by times")
    return _number(node, values)


def _number(node: Any, values: Mapping[str, Any]) -> int:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return -_number(node.operand, values)
    if isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, ast.Sub)):
        sign = 1 if isinstance(node.op, ast.Add) else -1
        return _number(node.left, values) + sign * _number(node.right, values)
    found = values.get(node.id) if isinstance(node, ast.Name) else ast.literal_eval(node)
    if not is_integer(found):
        raise ValueError("periods that are worked out")
    return int(found)  # type: ignore[arg-type]
