"""Functions of whole columns that put values in other places, as `lambda s: s.values[::-1]` does.

pandas runs them out of sight, and equal values hide a move. So it is read from their source.
"""

from __future__ import annotations

import ast
from typing import Any

from ..syntax import body_of, in_scope, last_name
from .picks import REDUCTIONS

# pandas puts moved values back by their labels, unless they are bare of those.
_OWN, _MOVED, _BARE = 1, 2, 4
_ORDER = 8
"""Positions that move the values which they pick."""
_EFFECTS = {
    **dict.fromkeys(("sort_values", "sort_index", "sample", "take"), _MOVED),
    **dict.fromkeys(("values", "array", "asarray", "to_numpy", "reset_index"), _BARE),
    **dict.fromkeys(("list", "tolist", "to_list", "append", "concatenate", "hstack", "r_"), _BARE),
    **dict.fromkeys(("sort", "sorted", "reverse", "reversed", "flip", "flipud"), _MOVED | _BARE),
    **dict.fromkeys(("roll", "permutation", "shuffle", "choice"), _MOVED | _BARE),
}
_SUMMARIES = frozenset((*REDUCTIONS.split(), "unique", "set", "len", "index", "name", "shape"))
_WINDOWS = ("rolling", "expanding", "ewm")


def moves_values(function: Any) -> bool:
    """Whether its result may hold its first argument's values in other places than their own."""
    held, body = {function.args.args[0].arg: _OWN}, body_of(function)
    found = _state(function.body, held) if isinstance(function, ast.Lambda) else 0
    for node in in_scope(body):
        if isinstance(node, ast.Return) and node.value:
            found |= _state(node.value, held)
        elif isinstance(node, (ast.Assign, ast.AugAssign, ast.Expr)):
            state = _state(node.value, held)
            for name in _changed_by(node):
                held[name] = held.get(name, 0) | state
    return found & ~_ORDER == _OWN | _MOVED | _BARE


def _changed_by(statement: Any) -> list[str]:
    """A call whose result is not used, such as `v.sort()`, may change all that it names."""
    parts = getattr(statement, "targets", None) or [getattr(statement, "target", statement)]
    names = (each for part in parts for each in ast.walk(part) if isinstance(each, ast.Name))
    return [each.id for each in names]


def _state(node: Any, held: dict[str, int]) -> int:
    if isinstance(node, ast.Name):
        return held.get(node.id, 0)
    if isinstance(node, ast.Subscript):
        return _picked(node, held)
    if isinstance(node, ast.IfExp):
        return _state(node.body, held) | _state(node.orelse, held)
    name = last_name(node)
    receiver = getattr(getattr(node, "func", node), "value", None)
    if name in _SUMMARIES and last_name(receiver) not in _WINDOWS:
        return 0
    found = 0
    for part in ast.iter_child_nodes(node):
        found |= _state(part, held)
    if name == "argsort" or (name in ("permutation", "choice") and not found):
        return _ORDER
    return found | _EFFECTS.get(name, 0) if found else 0


def _picked(node: Any, held: dict[str, int]) -> int:
    """A key that is neither a slice nor an order picks a column, or cells for a summary."""
    key = node.slice.value if type(node.slice).__name__ == "Index" else node.slice
    found = _state(node.value, held)
    if last_name(node.value) == "r_":
        return _state(key, held) | _BARE
    if last_name(node.value) == "str":
        return found
    if isinstance(key, ast.Slice):
        return found | _MOVED if found and (key.lower or key.upper or key.step) else found
    if _state(key, held) & _ORDER:
        return found and found | _MOVED
    return found if type(getattr(key, "value", None)) is str else 0
