"""What a node stands for, in a syntax tree that already has its sites."""

from __future__ import annotations

import ast
from typing import Any

from ..syntax import last_name


def is_written(node: Any) -> bool:
    """Whether this is the choice that leads to a copy of the code as it was written."""
    return hasattr(node, "is_switch")


def literal(node: Any) -> Any:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return -1
    return node.value if isinstance(node, ast.Constant) else node


def position_of(key: Any) -> int | None:
    """A subscript that is written as a whole number."""
    is_negative = isinstance(key, ast.UnaryOp) and isinstance(key.op, ast.USub)
    number = literal(key.operand if is_negative else key)
    return None if type(number) is not int else -number if is_negative else number


def is_held_owner(node: Any) -> bool:
    """`counts[key] += 1` keeps `counts` under this name."""
    return getattr(node, "id", "") == "<owner>"


def end_taken(key: Any) -> str:
    """Which end of a sorted value a subscript takes."""
    key = key.elts[0] if isinstance(key, ast.Tuple) and key.elts else key
    if isinstance(key, ast.Call) and last_name(key.func) == "span":
        lower, upper, step = map(literal, key.args)
        if lower is None and upper is None:
            return "turns" if step == -1 else ""
        return "first" if lower in (None, 0) else "last"
    return {0: "first", -1: "last"}.get(literal(key), "")
