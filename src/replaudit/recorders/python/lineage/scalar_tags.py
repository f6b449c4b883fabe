"""Carry the tags of scalars into the study's own functions, and out of them."""

from __future__ import annotations

import inspect
from typing import Any, Callable

from .algebra import Tag

# The body of such a function starts later than its call, when other calls may have come between.
_DEFERRED = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR

arguments: dict[int, dict[int, Tag]] = {}
"""The tags by position that wait for a function to start, by the identity of its code."""
result: Tag | None = None
"""The tag of the scalar that a function returned last."""
watched: dict[int, Callable[[], Any]] = {}
"""Weak references to what watches the tables that a library hands to some functions."""


def tell(code: Any, event: str, value: Any) -> None:
    reference = watched.get(id(code))
    watch = reference and reference()
    if watch:
        getattr(watch, event)(id(code), value)


def offer(function: Any, cells: dict[int, Tag]) -> None:
    code = getattr(function, "__code__", None)
    if cells and code is not None and not code.co_flags & _DEFERRED:
        arguments[id(code)] = dict(cells)
