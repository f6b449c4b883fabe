"""One observed operation, and the table of adapters that follow operations."""

from __future__ import annotations

import os
from importlib import import_module
from types import ModuleType
from typing import Any, Callable, Optional, Sequence

from ..blinding import pins
from ..recording.data_kinds import is_data, kind, length
from . import elements, origins, tags
from .algebra import EMPTY, Lineage, Tag, draws_of, lose, vector


class Call:
    """A call, operator, subscript or attribute read. A method's receiver is its first argument."""

    overrules = False
    """The adapter's tag holds for a scalar result, whatever the study's function returned."""

    keyword_slots: Any = None
    is_pending = False
    """The operation has not been performed yet."""
    mapped: Any = None
    """The study's function that the call maps, if a wrapper has taken its place."""
    holes: Any = None
    """Which columns had missing values before the call filled them in place."""

    def __init__(
        self, owner: str, name: str, function: Any, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> None:
        self.owner = owner
        """The receiver's kind or package, or else the function's package."""
        self.name = name
        self.function = function
        self.args = list(args)
        self.kwargs = kwargs
        self.is_method = False
        self.result: Any = None
        self.cells: dict[int, Tag] = {}
        """The tags of scalar arguments, by position, as scalars have no identity to go by."""
        self.labels: Sequence[str] = ()
        self._before: dict[int, Tag | None] = {}

    @property
    def subject(self) -> Any:
        return self.args[0] if self.args else next(iter(self.kwargs.values()), None)

    @property
    def operands(self) -> list[Any]:
        return [*self.args, *self.kwargs.values()]

    @property
    def table(self) -> Any:
        """The subject, or the table behind it if it is an indexer such as `loc`."""
        return self.subject.obj if kind(self.subject) == "indexer" else self.subject

    @property
    def row_key(self) -> Any:
        """The part of a subscript that is for the first axis."""
        key = self.args[1]
        return key[0] if type(key) is tuple and key else key

    def argument(self, position: int, *names: str, default: Any = None) -> Any:
        if position < len(self.args):
            return self.args[position]
        return next((self.kwargs[name] for name in names if name in self.kwargs), default)

    def tag(self, value: Any) -> Tag | None:
        """The tag of an argument, as it was when first asked for."""
        key = id(value)
        if key not in self._before:
            self._before[key] = tags.get_nested(value)
        return self._before[key]

    def retag(self, value: Any, tag: Tag) -> None:
        tags.put(value, tag)
        self._before[id(value)] = tag

    def tag_at(self, position: int) -> Tag | None:
        return self.cells.get(position) or self.tag(self.args[position])

    def keyword_cell(self, name: str) -> Tag | None:
        """The tag of a scalar that was passed by name."""
        slot = self.keyword_slots and self.keyword_slots.get(name)
        return slot.read(self.kwargs.get(name)) if slot else None

    def tag_or_empty(self, value: Any) -> Tag:
        return self.tag(value) or vector(length(value), EMPTY)

    def inputs(self) -> list[Tag]:
        return [tag for tag in map(self.tag, self.operands) if tag]

    def draws(self) -> tuple[int, ...]:
        return draws_of([*self.inputs(), *self.cells.values()])

    def originate(self, *values: Any) -> None:
        """Give ids to arguments that have none, under the name of the first one's variable."""
        fresh = [value for value in values if is_data(value) and origins.is_new(self.tag(value))]
        if fresh:
            names = (label for label, arg in zip(self.labels, self.args) if arg is fresh[0])
            is_subscript = self.name == "getitem" and not self.is_pending
            is_unused = self.is_pending or all(value is self.result for value in fresh)
            origins.originate(fresh, next(names, "") or self.name, is_unused or is_subscript)
            if is_subscript and pins.PLAN:
                self.result = self.function(*self.args)  # Its outcomes may have moved since.
            for value in fresh:
                self._before.pop(id(value), None)

    def rows(self, value: Any) -> Lineage:
        """The lineage of an argument that is read row by row."""
        return self.upright(value).whole

    def upright(self, value: Any) -> Tag:
        """The tag of an argument whose first axis is taken for its rows."""
        tag = elements.upright(value, self.tag_or_empty(value))
        if tag.has_rows and tag.size != length(value):
            return vector(length(value), lose(f"the shape of the data in {self.name}()", [tag]))
        return tag

    def lost(self, reordered: bool = False) -> Tag:
        inputs = self.inputs()
        lineage = lose(f"{self.name}()", inputs, reordered) if inputs else EMPTY
        return vector(length(self.result), lineage)

    def is_traced(self) -> bool:
        return bool(self.cells) or any(map(tags.holds_tag, self.operands))


Follow = Callable[[Call], Optional[Tag]]
"""Runs after the operation, and returns the tag of its result."""
Prepare = Callable[[Call], Optional[Follow]]
"""Runs before the operation, may change its arguments, and says how to follow it."""

ADAPTERS: dict[str, dict[str, Prepare]] = {}
RECOGNISERS: list[Prepare] = []
"""Adapters for calls that are known by their shape and not by name, such as any `fit`."""


def prepares(owners: str, names: str, if_traced: bool = False) -> Callable[[Prepare], Prepare]:
    """Register an adapter for each of the names, separated by spaces. `*` is any other name."""

    def register(prepare: Prepare) -> Prepare:
        def guarded(call: Call) -> Follow | None:
            return prepare(call) if call.is_traced() else None

        table = dict.fromkeys(names.split(), guarded if if_traced else prepare)
        for owner in owners.split():
            ADAPTERS.setdefault(owner, {}).update(table)
        return prepare

    return register


def follows(owners: str, names: str, always: bool = False) -> Callable[[Follow], Follow]:
    """Register an adapter that only needs the result. It is skipped if nothing is traced."""

    def register(follow: Follow) -> Follow:
        prepares(owners, names)(lambda call: follow if always or call.is_traced() else None)
        return follow

    return register


def no_tag(call: Call) -> None:
    """Follows a call whose result holds none of its arguments' rows."""


def load(package: ModuleType) -> None:
    """Import all the modules of a package and of its folders, each of which registers itself."""
    # pkgutil would do this, but the study's start would wait for its imports.
    folder = package.__path__[0]
    for entry in sorted(os.listdir(folder)):
        if entry.endswith(".py") and not entry.startswith(("_", ".")):
            import_module(f"{package.__name__}.{entry[:-3]}")
        elif os.path.isfile(os.path.join(folder, entry, "__init__.py")):
            load(import_module(f"{package.__name__}.{entry}"))


def axis_of(call: Call, position: int, default: Any = None) -> Any:
    axis = call.argument(position, "axis", default=default)
    return {"index": 0, "rows": 0, "columns": 1}.get(axis, axis) if kind(axis) == "scalar" else axis
