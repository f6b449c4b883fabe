"""What rewritten code knows of its own source, and which of its branches have been taken."""

from __future__ import annotations

import ast
import os
import re
import sys
import traceback
from types import FrameType
from typing import Any, Iterable

from ...recording import places
from ..syntax import called_in, in_scope, parameters_of

_EXPLAINS = bool(os.environ.get("REPLAUDIT_EXPLAIN"))

time = 0
"""Goes up whenever a loop begins, or begins to be watched."""
entered: dict[Source, tuple[int, dict[str, Any]]] = {}
"""When each of the study's functions was last entered with tracing on, and its globals."""
may_hold_out = False
"""Whether code that was loaded may predict, or may hand its data on to a script that does."""
_HOLDING_OUT = re.compile(
    r"predict|forecast|cross_val|CV$|^score$|_score$|_error$|^to_(csv|pickle|parquet|stata|feather)"
)


class TracingNeededError(Exception):
    """Hot code does something that no summary could stand for."""


class LossError(TracingNeededError):
    """Untraced passes would lose the rows of some value, which is too much to pay so far."""


def note_objection(error: Exception) -> None:
    if _EXPLAINS:
        traceback.print_exception(type(error), error, error.__traceback__, -3)
        print("It stays traced:", *places.here(), file=sys.stderr)


def note_source(tree: Any) -> None:
    global may_hold_out
    may_hold_out = may_hold_out or any(map(_HOLDING_OUT.search, called_in(tree)))


def tick() -> int:
    global time
    time += 1
    return time


class Branch:
    """A side of an `if`, a handler or the body of a loop, which notes when it was last traced."""

    taken = 0
    is_guarded = was_entered = False
    """The copy that runs as written sets `was_entered`, if it `is_guarded`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return places.RemoteFunction(__name__, "Branch"), (), {**vars(self), "taken": 0}

    def on_taken(self) -> None:
        self.taken = time


def were_taken(branches: Iterable[Branch], since: int) -> bool:
    return all(branch.taken >= since for branch in branches)


class Source:
    """A function as it was written. Its branching nodes have their `Branch`es as `sides`."""

    def __init__(self, node: Any) -> None:
        self.node = node
        self.written = False
        """Whether it runs as it was written, since hot code that calls it has been let go."""

    def __reduce__(self) -> tuple[Any, ...]:
        make = places.RemoteFunction(type(self).__module__, type(self).__name__)
        return make, (None,), {**vars(self), "written": False}

    @property
    def own_names(self) -> set[str]:
        return assigned_in([self.node]) - self.shared_names | set(parameters_of(self.node))

    @property
    def shared_names(self) -> set[str]:
        body = self.node.body if isinstance(self.node.body, list) else ()
        declared = (each for each in body if isinstance(each, (ast.Global, ast.Nonlocal)))
        return {name for each in declared for name in each.names}

    def note_entry(self, frame: FrameType) -> None:
        entered[self] = time, frame.f_globals


def source_of(function: Any) -> Source | None:
    constants = getattr(getattr(function, "__code__", None), "co_consts", ())
    return next((each for each in constants if isinstance(each, Source)), None)


def assigned_in(nodes: Iterable[Any]) -> set[str]:
    """The names that the parts of some nodes bind, without those of inner scopes."""
    found = set()
    for part in (part for node in nodes for part in in_scope(node)):
        if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load):
            found.add(part.id)
        elif isinstance(part, (ast.FunctionDef, ast.ExceptHandler)) and part.name:
            found.add(part.name)
    return found


def counters_in(loop: Any) -> dict[str, int]:
    """The names that each pass raises by one fixed step, and changes in no other way."""
    parts, found = list(in_scope(loop)), {}
    stored = [e.id for e in parts if isinstance(e, ast.Name) and not isinstance(e.ctx, ast.Load)]
    for statement in loop.body:
        if any(isinstance(each, ast.Continue) for each in ast.walk(statement)):
            break
        name, term = added_to(statement)
        if type(getattr(term, "value", None)) is int and stored.count(name) == 1:
            found[name] = term.value
    return found


def added_to(statement: Any) -> tuple[str, Any]:
    """The name and the term in `name += term` or `name = name + term`."""
    if isinstance(statement, ast.AugAssign) and isinstance(statement.op, ast.Add):
        return getattr(statement.target, "id", ""), statement.value
    value = statement.value if isinstance(statement, ast.Assign) else None
    if isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add):
        name = getattr(statement.targets[0], "id", "")
        if name == getattr(value.left, "id", None):
            return name, value.right
    return "", None


def only_added_to(node: Any) -> set[str]:
    """The names that are bound only as by `+=`."""
    parts = list(in_scope(node))
    updated = {each.target for each in parts if isinstance(each, ast.AugAssign)}
    stored = [e for e in parts if isinstance(e, ast.Name) and not isinstance(e.ctx, ast.Load)]
    return {e.id for e in stored if e in updated} - {e.id for e in stored if e not in updated}
