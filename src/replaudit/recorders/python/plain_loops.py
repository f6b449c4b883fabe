"""Tell the loops that can only do arithmetic on plain numbers, and so need no tracing."""

from __future__ import annotations

import ast
import math
from types import FrameType
from typing import Any, Sequence

from .values import kind

_ARITHMETIC = (
    *(ast.For, ast.While, ast.If, ast.Break, ast.Continue, ast.Pass, ast.Expr),
    *(ast.Assign, ast.AugAssign, ast.Name, ast.Constant, ast.Tuple, ast.Call, ast.Attribute),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp),
    *(ast.operator, ast.unaryop, ast.boolop, ast.cmpop, ast.expr_context),
)
_FUNCTIONS = (range, abs, min, max, int, float, round, pow, divmod, print, math)
_HARMLESS = {id(harmless) for harmless in (*_FUNCTIONS, *vars(math).values())}


def variables(loop: ast.AST) -> list[str] | None:
    """The names in a loop, if its syntax can reach nothing but their values."""
    nodes = list(ast.walk(loop))
    if not all(isinstance(node, _ARITHMETIC) for node in nodes):
        return None
    return sorted({node.id for node in nodes if isinstance(node, ast.Name)})


def are_plain(names: Sequence[str], frame: FrameType) -> bool:
    scopes: list[Any] = [frame.f_locals, frame.f_globals, frame.f_builtins]
    for name in names:
        value = next((scope[name] for scope in scopes if name in scope), None)
        if kind(value) != "scalar" and id(value) not in _HARMLESS:
            return False
    return True
