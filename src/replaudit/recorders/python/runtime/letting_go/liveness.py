"""Which variables are read after a loop. A mistake here costs time or makes a gap, and no more."""

from __future__ import annotations

import ast
from typing import Any, Iterable

from ..syntax import in_scope, parameters_of
from .marks import assigned_in

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def _read_first(names: Iterable[Any]) -> set[str]:
    """Within a line, all reading is taken to come before any assignment."""
    first: dict[str, bool] = {}
    for name in sorted(names, key=lambda each: (each.lineno, not isinstance(each.ctx, ast.Load))):
        first.setdefault(name.id, isinstance(name.ctx, ast.Load))
    return {name for name, is_read in first.items() if is_read}


def read_after(loop: Any, scope: Any) -> tuple[set[str], bool]:
    """The names, and whether the loop stands within another."""
    parts = list(in_scope(scope))
    names = [each for each in parts if isinstance(each, ast.Name)]
    last = loop.body[-1].end_lineno
    found = _read_first(each for each in names if each.lineno > last)
    around = [
        each
        for each in parts
        if isinstance(each, (ast.For, ast.While)) and each.lineno < loop.lineno <= each.end_lineno
    ]
    for outer in around:
        found |= _read_first(each for each in names if outer.lineno <= each.lineno < loop.lineno)
    for inner in (each for each in ast.walk(scope) if isinstance(each, _FUNCTIONS)):
        if inner is not scope and not loop.lineno <= inner.lineno <= last:
            used = {each.id for each in ast.walk(inner) if isinstance(each, ast.Name)}
            found |= used - assigned_in([inner]) - set(parameters_of(inner))
    return found, bool(around)
