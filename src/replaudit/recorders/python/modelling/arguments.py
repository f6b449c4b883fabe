"""The account of a library call: which of its arguments could change the rows that it uses.

An adapter lists the arguments that it understands. Any other that carries rows, positions, weights
or a fitted model makes the rows unknown.
"""

from __future__ import annotations

import inspect
from functools import lru_cache
from typing import Any, Container, Mapping

from ..lineage import tags
from ..lineage.algebra import POSITIONS, Tag, vector
from ..lineage.calls import Call
from ..recording.data_kinds import dtype_kind, is_data, is_integer, items_of, kind, length
from . import models

# Shorter vectors are settings, such as a grid of penalties or a weight for each class.
_FEWEST_ROWS = 20
_DEEPEST = 3


def names(words: str) -> frozenset[str]:
    return frozenset(words.split())


@lru_cache(maxsize=512)
def parameters(function: Any) -> tuple[str, ...]:
    """The names of a function's parameters, without those that take the rest."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return ()
    return tuple(p.name for p in found if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))


def named(call: Call) -> dict[str, Any]:
    """A call's arguments by their names, without its receiver."""
    given = call.args[call.is_method :]
    unbound = getattr(call.function, "__func__", None)
    known = parameters(unbound)[1:] if unbound else parameters(call.function)
    rest = (f"number {position + 1}" for position in range(len(known), len(given)))
    return {**dict(zip((*known, *rest), given)), **call.kwargs}


def is_fitted(value: Any) -> bool:
    """Whether this is a fitted model, by the trace or else by the signs that libraries leave."""
    if models.table.get(value):
        return True
    if isinstance(value, type) or not hasattr(type(value), "predict"):
        return False
    members = getattr(value, "__dict__", {})
    return not hasattr(value, "fit") or any(name[0] != "_" == name[-1] for name in members)


def may_change_rows(value: Any, rows: int, depth: int = _DEEPEST) -> bool:
    """Whether a value holds rows, positions, weights or a model, for a call on so many rows."""
    found = kind(value)
    if found == "scalar":
        return False
    if found == "other":
        return is_fitted(value) or (isinstance(value, range) and len(value) >= _FEWEST_ROWS)
    tag = tags.get(value)
    if tag and (tag.whole.fit or (tag.has_rows and tag.size >= min(rows, _FEWEST_ROWS))):
        return True
    if is_data(value) and length(value) >= min(rows, _FEWEST_ROWS):
        first = value[0] if found == "list" else None
        whole = is_integer(first) or dtype_kind(value) == "i"
        if length(value) == rows or whole or (tag and tag.whole.form == POSITIONS):
            return not isinstance(first, str) or length(value) == rows
    return depth > 0 and any(may_change_rows(part, rows, depth - 1) for part in items_of(value, 64))


def unknown(given: Mapping[str, Any], understood: Container[str], rows: int) -> str:
    """The name of the first argument that is not understood and may matter, if there is one."""
    return next(
        (n for n, v in given.items() if n not in understood and may_change_rows(v, rows)), ""
    )


def unknown_predictions(call: Call, understood: Container[str], rows: int) -> Tag | None:
    """The tag of predictions that an argument may have made for other rows, if there is one."""
    name = unknown(named(call), understood, rows)
    lost = models.unfollowed(f"the argument {name}", predicted=True) if name else None
    return lost and vector(length(call.result), lost)
