"""Keep a copy of the study's code as it was written, for when that code is let go."""

from __future__ import annotations

import ast
from typing import Any, Callable

from ..letting_go.callbacks import FunctionSite
from ..letting_go.marks import Branch
from ..syntax import in_scope

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DECLARATIONS = (ast.Global, ast.Nonlocal)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SIDES = {ast.If: 2, ast.IfExp: 2, ast.For: 1, ast.While: 1, ast.ExceptHandler: 1}
_SIDES.update(dict.fromkeys(_COMPREHENSIONS, 1))


def copied(node: Any, constant: Callable[[Any], Any]) -> Any:
    """Each node that branches or can be let go gets its copy as `written`."""
    made: Any = ast.AST.__new__(type(node))
    for name, value in vars(node).items():
        if isinstance(value, list):
            value = [copied(e, constant) if isinstance(e, ast.AST) else e for e in value]
        elif isinstance(value, ast.AST) and value._fields:
            value = copied(value, constant)
        setattr(made, name, value)
    if type(node) in _SIDES:
        made.sides = [Branch() for _ in range(_SIDES[type(node)])]
        if isinstance(node, (ast.If, ast.ExceptHandler)):
            _guard(made, constant)
    elif isinstance(node, (ast.FunctionDef, ast.Lambda)):
        made.source = FunctionSite(made)
        made.source.catches = any(isinstance(each, ast.Try) for each in in_scope(made))
    if hasattr(made, "sides") or hasattr(made, "source") or isinstance(node, ast.Module):
        node.written = made
    return made


def _guard(node: Any, constant: Callable[[Any], Any]) -> None:
    """Let each side tell that an untraced pass took it. A store is the quickest way."""
    leaves = isinstance(node.body[-1], (ast.Continue, ast.Break, ast.Return))
    for side, block in zip(node.sides, (node.body, getattr(node, "orelse", []))):
        if block or leaves:
            flag = ast.Attribute(constant(side), "was_entered", ast.Store())
            guard: Any = ast.Assign([flag], ast.Constant(True))
            guard.is_guard = side.is_guarded = True
            block.insert(0, ast.copy_location(guard, block[0] if block else node))


def gather_declarations(tree: Any) -> None:
    """Python wants `global` before any use of its names, so it must stand before both copies."""
    for scope in [each for each in ast.walk(tree) if isinstance(each, (*_FUNCTIONS, ast.Module))]:
        found = []
        inside = (
            each for each in in_scope(scope) if not isinstance(each, (*_FUNCTIONS, ast.ClassDef))
        )
        for holder in (scope, *inside):
            for block in (getattr(holder, name, None) for name in ("body", "orelse", "finalbody")):
                for at, each in enumerate(block if type(block) is list else ()):
                    if isinstance(each, _DECLARATIONS):
                        found.append(each)
                        block[at] = ast.copy_location(ast.Pass(), each)  # type: ignore[index]
        if not isinstance(scope, ast.Module):
            start = int(ast.get_docstring(scope) is not None)
            scope.body[start:start] = found


def start_of(function: Any) -> int:
    """Where a function's body begins, after its docstring and its declarations."""
    start = int(ast.get_docstring(function) is not None)
    return start + sum(isinstance(each, _DECLARATIONS) for each in function.body)


def switched(test: Any, written: Any, traced: Any, like: Any) -> Any:
    """The choice between the two copies of some statements, or of an expression."""
    made: Any = (ast.If if type(written) is list else ast.IfExp)(test, written, traced)
    made.is_switch = True
    return ast.copy_location(made, like)
