"""The names in the study's syntax trees and code objects."""

from __future__ import annotations

import ast
import sys
from collections import ChainMap
from contextlib import suppress
from inspect import CO_OPTIMIZED
from types import CodeType, FrameType
from typing import Any, Iterable, Iterator, Mapping

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


def in_scope(node: Any) -> Iterator[Any]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, (*_SCOPES, ast.comprehension)):
            yield from in_scope(child)


def last_name(node: Any) -> str:
    """The name at the end of `a.b.name` or `a.b.name()`."""
    node = node.func if isinstance(node, ast.Call) else node
    return str(getattr(node, "attr", getattr(node, "id", "")))


def first_name(node: Any) -> str:
    """The variable at the start of `name.a[i].b()`."""
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Starred, ast.Call)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return str(getattr(node, "id", ""))


def names_in(parts: Iterable[ast.AST]) -> set[str]:
    return {node.id for part in parts for node in ast.walk(part) if isinstance(node, ast.Name)}


def called_in(node: ast.AST) -> set[str]:
    return {last_name(each) for each in ast.walk(node) if isinstance(each, ast.Call)}


def parameters_of(function: Any) -> list[str]:
    return [node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)]


def body_of(function: Any) -> ast.Module:
    """A lambda's is its one expression."""
    return ast.Module(function.body if isinstance(function.body, list) else [function.body], [])


def names_in_code(code: CodeType) -> Iterator[str]:
    """The global and attribute names that code uses, with its inner functions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in_code(constant)


def closure_of(function: Any) -> dict[str, Any]:
    """The variables that a function takes from those around it, as far as they have values."""
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        with suppress(ValueError):
            found[name] = cell.cell_contents
    return found


def variables_of(frame: FrameType) -> Any:
    """Before Python 3.13, a function's frame keeps the copy, and with it the values alive."""
    code, kept = frame.f_code, frame.f_locals
    if type(kept) is not dict or not code.co_flags & CO_OPTIMIZED or sys.getrefcount(kept) > 3:
        return kept
    names = (*code.co_varnames, *code.co_cellvars, *code.co_freevars)
    return {name: kept.pop(name) for name in names if name in kept}


def scope_of(frame: FrameType) -> Mapping[str, Any]:
    return ChainMap(variables_of(frame), frame.f_globals, frame.f_builtins)
