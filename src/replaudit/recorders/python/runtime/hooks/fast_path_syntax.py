"""What a loop or a function can reach, if its syntax leaves it nothing but arithmetic."""

from __future__ import annotations

import ast
from typing import Any, Iterable, Iterator, NamedTuple, Sequence

_ARITHMETIC = (
    *(ast.For, ast.While, ast.If, ast.Break, ast.Continue, ast.Pass, ast.Assert, ast.Raise),
    *(ast.Expr, ast.Assign, ast.AugAssign, ast.Name, ast.Constant, ast.Attribute, ast.Subscript),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Call, ast.keyword),
    *(ast.Tuple, ast.List, ast.ListComp, ast.GeneratorExp, ast.comprehension),
    *(ast.JoinedStr, ast.FormattedValue, ast.Return),
    *(ast.operator, ast.unaryop, ast.boolop, ast.cmpop, ast.expr_context),
)
_CONSUMERS = ("sum", "fsum", "mean", "fmean", "min", "max", "any", "all")


class Reach(NamedTuple):
    paths: frozenset[tuple[str, ...]]
    """Each name with the attributes that follow it. The name is empty after any other value."""
    keys: frozenset[str]
    """The names in subscripts."""
    filled: frozenset[str]
    """The names of containers that are changed in place."""
    sources: dict[str, set[str]]
    """For each name that is assigned or filled, all those that its value may depend on."""


def of(parts: Sequence[ast.AST]) -> Reach | None:
    nodes = [node for part in parts for node in ast.walk(part)]
    eager = {consumed(node) for node in nodes}
    if not all(map(_is_arithmetic, nodes)):
        return None
    if any(isinstance(node, ast.GeneratorExp) and node not in eager for node in nodes):
        return None
    inner = {node.value for node in nodes if isinstance(node, ast.Attribute)}
    named = (node for node in nodes if isinstance(node, (ast.Name, ast.Attribute)))
    flows = [flow for part in parts for flow in _flows(part, set())]
    return Reach(
        frozenset(_path(node) for node in named if node not in inner),
        frozenset(_names(node.slice for node in nodes if isinstance(node, ast.Subscript))),
        frozenset(filter(None, map(_filled, nodes))),
        _closed(flows),
    )


def of_loop(parts: Sequence[ast.AST]) -> Reach | None:
    """What a loop returns would leave it without its tag."""
    leaves = any(isinstance(node, ast.Return) for part in parts for node in ast.walk(part))
    return None if leaves else of(parts)


def of_function(function: Any) -> Reach | None:
    """A function may only fill containers of its own, which leave it as its result."""
    reach = of(function.body if isinstance(function.body, list) else [function.body])
    names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
    assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    parameters = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    return reach if reach and reach.filled <= assigned - parameters else None


def consumed(node: Any) -> ast.AST | None:
    """The argument that a call such as `sum` runs through before anything else can happen."""
    if not isinstance(node, ast.Call) or len(node.args) != 1 or node.keywords:
        return None
    return node.args[0] if _path(node.func)[-1] in _CONSUMERS else None


def _is_arithmetic(node: Any) -> bool:
    """Nothing may pick several elements at once, as that gives rows their ids."""
    if isinstance(node, ast.Subscript):
        return not any(isinstance(part, (ast.keyword, ast.List)) for part in ast.walk(node.slice))
    if isinstance(node, ast.Call) and _path(node.func)[-1] == "choice":
        return len(node.args) == 1 and all(keyword.arg == "p" for keyword in node.keywords)
    if isinstance(node, ast.Attribute):
        return isinstance(node.ctx, ast.Load)
    # Python 3.8 wraps each subscript in an `Index`.
    return isinstance(node, _ARITHMETIC) or type(node).__name__ == "Index"


def _path(node: Any) -> tuple[str, ...]:
    if isinstance(node, ast.Attribute):
        return (*_path(node.value), node.attr)
    return (getattr(node, "id", ""),)


def _names(parts: Iterable[ast.AST]) -> set[str]:
    return {node.id for part in parts for node in ast.walk(part) if isinstance(node, ast.Name)}


def _filled(node: Any) -> str:
    is_store = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
    if not is_store and getattr(node, "attr", "") != "append":
        return ""
    while isinstance(node, (ast.Subscript, ast.Attribute)):
        node = node.value
    return _path(node)[0] or "<unnamed>"


def _flows(node: Any, tests: set[str]) -> Iterator[tuple[str, set[str]]]:
    """Each name that a statement changes, with those that it reads or that decide if it runs."""
    if isinstance(node, (ast.If, ast.While, ast.For)):
        tests = tests | _names([node.iter if isinstance(node, ast.For) else node.test])
        for part in ast.iter_child_nodes(node):
            yield from _flows(part, tests)
        return
    read = tests | _names([node])
    for part in ast.walk(node):
        is_assigned = isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)
        name = _path(part)[0] if is_assigned else _filled(part)
        if name:
            yield name, read


def _closed(flows: list[tuple[str, set[str]]]) -> dict[str, set[str]]:
    sources: dict[str, set[str]] = {}
    for name, read in flows:
        sources.setdefault(name, set()).update(read)
    for name, read in sources.items():
        for others in sources.values():
            if name in others:
                others.update(read)
    return sources
