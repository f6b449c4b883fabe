"""The hooks that instrumented code calls, one site for each operation in the source.

A hook does not perform its operation. It returns a callable made of C parts only, which the study's
own frame calls. So warnings, tracebacks, `locals()` and formulas see no frame of the recorder's.
"""

from __future__ import annotations

import builtins
import math
import operator
import sys
from functools import partial
from itertools import starmap
from types import BuiltinFunctionType, FunctionType, GeneratorType, MethodType
from typing import Any, Callable, Sequence

from . import (
    elements,
    forms,
    handover,
    interventions,
    meetings,
    models,
    observing,
    origins,
    places,
    plain_loops,
    scores,
    tags,
)
from .calls import Call, Follow
from .elements import Item, Yielded
from .lineage import Lineage, Tag, lessons_in, vector
from .values import KINDS, is_data, kind, package_of

Thunk = Callable[[], Any]

_ACCESSORS = {"getattr": getattr, "setattr": setattr}
_WATCHED = {"array", "frame", "series", "index", "sparse", "indexer", "groupby", "accessor"}
_BLIND = {
    id(getattr(builtins, name))
    for name in ("len", "range", "print", "isinstance", "type", "hasattr", "id", "repr", "getattr")
}
_NAMED = (FunctionType, MethodType, BuiltinFunctionType, type)

interventions.load()


def _needs_mending(function: Any) -> bool:
    name = getattr(function, "__name__", "")
    if name in ("append", "insert"):
        return getattr(function, "__self__", None) is sys.path
    return name in interventions.MENDS and not places.is_study(function)


def _mended(function: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, Any, dict[str, Any]]:
    try:
        call = observing.identify(function, args, dict(kwargs))
        mend = interventions.MENDS.get(call.name, {}).get(call.owner)
        if mend:
            mend(call)
        return call.function, tuple(call.args[call.is_method :]), call.kwargs
    except Exception as error:
        places.fault(error)
        return function, args, kwargs


class Slot:
    """Holds the tag of a variable's or an expression's latest value, if that is a scalar."""

    def __init__(self, name: str = "") -> None:
        self.name = name
        self.value: Any = None
        self.tag: Tag | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "value": None, "tag": None}

    def hold(self, value: Any, tag: Tag | None) -> None:
        self.value, self.tag = (None, None) if tag is None else (value, tag)
        if tag and tag.columns[0].lessons and package_of(type(value)) == "numpy":
            meetings.remember(value, tag)

    def read(self, value: Any) -> Tag | None:
        return self.tag if self.value is value else None


NOWHERE = Slot()
_callers: dict[int, Slot] = {}
"""The site that last called each function, by the identity of the function's code."""


def _shielded(hook: Callable[..., None]) -> Callable[..., None]:
    def shielded(*args: Any) -> None:
        try:
            hook(*args)
        except Exception as error:
            places.fault(error)

    return shielded


def _bind(pattern: Any, value: Any, item: Item) -> Any:
    """Give the variables of an assignment's or a loop's target their tags.

    What is to be unpacked comes back as the very objects that were tagged, since an array makes
    new scalars each time it is read.
    """
    try:
        cell = elements.attach(value, item)
        if not isinstance(pattern, Slot):
            return _unpack(pattern, value)
        pattern.hold(value, cell)
        if pattern.name:
            origins.name_selection(value, pattern.name)
    except Exception as error:
        places.fault(error)
    return value


def _unpack(patterns: list[Any], value: Any) -> Any:
    stream = elements.stream_of(value)
    remaining = iter(patterns)

    def bind(part: Any) -> Any:
        return _bind(next(remaining, None) or Slot(), part, stream.next(part) if stream else None)

    for pattern in patterns:
        if isinstance(pattern, Slot):
            pattern.tag = None
    if type(value) in (list, tuple) or (stream and is_data(value)):
        fits = len(value) == len(patterns) or patterns[-1:] == [None]
        return tuple(map(bind, value)) if fits else value
    return map(bind, value) if stream else value


class _Run(places.Loop):
    def __init__(self, pattern: Any, stream: elements.Stream | None) -> None:
        super().__init__()
        self.pattern = pattern
        self.stream = stream

    def step(self, value: Any) -> Any:
        self.advance(sys._getframe(1))
        if self.stream is None:
            if type(value) is int and type(self.pattern) is Slot:
                self.pattern.tag = None
                return value
            return _bind(self.pattern, value, None)
        try:
            item = self.stream.next(value)
        except Exception as error:
            places.fault(error)
            item = None
        return _bind(self.pattern, value, item)


class Site(Slot):
    span = slice

    def __init__(self, name: str = "", operands: Sequence[Slot] = (), target: Any = None) -> None:
        super().__init__()
        self.file: str | None = None
        self.operation = name
        self.function: Any = _ACCESSORS.get(name) or vars(operator).get(f"__{name}__")
        self.operands = tuple(operands)
        self.left, self.right = (*operands, NOWHERE, NOWHERE)[:2]
        self.target = target
        self.conditions: tuple[Slot, ...] = ()
        self.yielded = Yielded()
        self.runs: dict[int, places.Loop] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        # Functions are sent to workers by value, with their sites, so a site loads the recorder.
        state = {**self.__getstate__(), "yielded": Yielded(), "runs": {}}
        return places.Remote("sites", "Site"), (), state

    def _observe(self, call: Call) -> Thunk:
        # A call's first slot is that of the receiver, if it turns out to have one.
        slots = self.operands if self.operation or call.is_method else self.operands[1:]
        for position, (slot, value) in enumerate(zip(slots, call.args)):
            if slot.tag is not None and slot.value is value:
                call.cells[position] = slot.tag
        if self.conditions and kind(call.args[-1]) == "scalar":
            self._add_conditions(call)
        call.labels = [slot.name for slot in slots]
        follow = observing.prepare(call)
        self.tag = None
        args = call.args[1:] if call.is_method else call.args
        perform = partial(call.function, *args, **call.kwargs)
        if follow is None:
            return perform
        return map(partial(self._finish, call, follow), starmap(perform, [()])).__next__

    def _add_conditions(self, call: Call) -> None:
        """A constant that is stored under `if p > 0.5:` comes from p."""
        last = len(call.args) - 1
        tested = [slot.tag.whole for slot in self.conditions if slot.tag]
        if tested and last not in call.cells:
            call.cells[last] = vector(1, forms.apply("same", tested, ()))

    def _finish(self, call: Call, follow: Follow, result: Any) -> Any:
        call.result = result
        tag = observing.finish(call, follow)
        self.hold(call.result, self.read(result) or tag)
        return call.result

    def _operate(self, function: Any, *args: Any) -> Thunk:
        call = Call(observing.owner_of(args[0]), self.operation, function, args, {})
        return self._observe(call)

    def _is_scalar_call(self, function: Any, args: tuple[Any, ...]) -> bool:
        """Whether a call gets only untraced scalars, and cannot read, draw or fit by itself."""
        for argument in args:
            if KINDS[type(argument)] != "scalar":
                return False
        for slot in self.operands + self.conditions:
            if slot.tag is not None:
                return False
        if type(function) is FunctionType:
            return places.file_of(function.__code__) is not None
        if type(function) is not BuiltinFunctionType:
            return function is int or function is float or function is str
        owner = function.__self__
        if type(owner) in (list, dict, str):
            return id(owner) not in tags.known
        return owner is math or (owner is builtins and function not in (exec, eval))

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Thunk:
        if not callable(function):
            return function  # type: ignore[no-any-return]
        if isinstance(function, _NAMED) and _needs_mending(function):
            function, args, kwargs = _mended(function, args, kwargs)
        if type(function) in (FunctionType, MethodType):
            _callers[id(getattr(function, "__code__", None))] = self
        if not kwargs and self._is_scalar_call(function, args):
            self.tag = None
            return partial(function, *args)
        if function is getattr and len(args) == 2 and type(args[1]) is str:
            return Site("getattr").attribute(*args)
        if function is len and args and id(args[0]) in scores.selected_by.facts:
            _shielded(scores.count)(args[0])
        if id(function) not in _BLIND:
            try:
                return self._observe(observing.identify(function, args, kwargs))
            except Exception as error:
                places.fault(error)
        self.tag = None
        return partial(function, *args, **kwargs)

    def binary(self, left: Any, right: Any) -> Thunk:
        if (
            KINDS[type(left)] == "scalar" == KINDS[type(right)]
            and self.left.tag is None
            and self.right.tag is None
        ):
            self.tag = None
            return partial(self.function, left, right)
        return self._observe(Call("operator", self.operation, self.function, (left, right), {}))

    def unary(self, operand: Any) -> Thunk:
        if KINDS[type(operand)] == "scalar" and self.left.tag is None:
            self.tag = None
            return partial(self.function, operand)
        return self._observe(Call("operator", self.operation, self.function, (operand,), {}))

    def item(self, container: Any, key: Any) -> Thunk:
        if (
            type(key) in (int, str)
            and id(container) not in tags.known
            and self.right.tag is None
            and KINDS[type(container)] in ("list", "dict", "array", "scalar")
        ):
            self.tag = None
            return partial(self.function, container, key)
        return self._operate(self.function, container, key)

    def store(self, value: Any, container: Any, key: Any) -> Thunk:
        if self.operation == "setattr" and KINDS[type(container)] not in _WATCHED:
            if id(value) in tags.known:
                _bind(Slot(key), value, None)
            return partial(setattr, container, key, value)
        return self._operate(self.function, container, key, value)

    def attribute(self, owner: Any, name: str) -> Thunk:
        if name == "shape":
            if id(owner) in scores.selected_by.facts:
                _shielded(scores.count)(owner)
            self.tag = None
            return partial(getattr, owner, name)
        tagged = id(owner) in tags.known or id(owner) in models.known or self.left.tag is not None
        if tagged or KINDS[type(owner)] in _WATCHED:
            return self._operate(getattr, owner, name)
        self.tag = None
        return partial(getattr, owner, name)

    def assign(self, value: Any) -> Any:
        if type(self.target) is Slot and KINDS[type(value)] == "scalar":
            tag = self.left.read(value)
            if tag is None and self.conditions:
                tag = next((slot.tag for slot in self.conditions if slot.tag), None)
            self.target.hold(value, tag)
            return value
        return _bind(self.target, value, None)

    def entered(self, *values: Any) -> None:
        """Give a function's parameters the tags of the scalars that it was called with."""
        waiting = handover.arguments
        cells = waiting.pop(id(sys._getframe(1).f_code), None) if waiting else None
        for position, slot in enumerate(self.operands):
            slot.hold(values[position], cells.get(position) if cells else None)

    def returned(self, value: Any) -> Any:
        handover.result = tag = self.left.read(value)
        caller = _callers.get(id(sys._getframe(1).f_code)) if tag else None
        if caller:
            caller.hold(value, tag)
        return value

    def branch(self, value: Any) -> Any:
        """The value of one arm of `a if test else b`, `a and b` or `a or b`."""
        cells = [slot.tag for slot in self.conditions if slot.tag]
        own = self.left.read(value)
        self.target.tag = None
        if (cells or own) and KINDS[type(value)] == "scalar":
            self._merge(value, cells, own)
        return value

    @_shielded
    def _merge(self: Any, value: Any, cells: list[Tag], own: Tag | None) -> None:
        lineages = [cell.whole for cell in [*cells, own] if cell]
        step = self.operation if len(lineages) > 1 else "same"
        tag = vector(1, forms.apply(step, lineages, ()))
        self.target.hold(value, tag)
        if step in ("mix", "same") and type(value) is str and tag.columns[0].lessons:
            meetings.remember(value, tag)

    def display(self, items: Any) -> Any:
        """A list, tuple or dict that is written out in the source."""
        for slot in self.operands:
            if slot.tag is not None:
                self._tag_display(items)
                break
        return items

    @_shielded
    def _tag_display(self: Any, items: Any) -> None:
        values = list(items.values()) if isinstance(items, dict) else items
        if len(values) == len(self.operands) and not any(map(is_data, values)):
            tags.put(items, elements.record([s.read(v) for s, v in zip(self.operands, values)]))

    def loop(self, iterable: Any) -> Thunk:
        stream = None
        try:
            stream = elements.stream_of(iterable)
            tag = tags.get(iterable) if stream and self.left is not NOWHERE else None
            if tag and isinstance(self.left, Site):
                self.left.yielded.from_record = elements.is_record(iterable, tag)
        except Exception as error:
            places.fault(error)
        return partial(map, _Run(self.target, stream).step, iterable)

    def is_plain(self) -> bool:
        if any(slot.tag and slot.tag.has_rows for slot in self.operands):
            return False
        return plain_loops.are_plain([slot.name for slot in self.operands], sys._getframe(1))

    def __enter__(self) -> None:
        self.runs[id(sys._getframe(1))] = places.Loop()

    def repeat(self) -> None:
        """Begin a pass of a while loop."""
        frame = sys._getframe(1)
        self.runs[id(frame)].advance(frame)

    def __exit__(self, *_: object) -> None:
        self.runs.pop(id(sys._getframe(1)), None)

    def begin(self) -> Yielded:
        self.yielded = Yielded()
        return self.yielded

    def element(self, value: Any) -> Any:
        yielded = self.yielded
        if self.left.tag is not None and self.left.value is value:
            yielded.cells[yielded.count] = self.left.tag
        if self.right is not NOWHERE and type(value) in (str, int):
            # A name or a position that passed a test of some summary was picked by it.
            tests = [slot.tag for slot in self.operands[1:] if slot.tag and not slot.tag.has_rows]
            found = lessons_in(column for test in tests for column in test.columns)
            own = yielded.cells.get(yielded.count)
            if found and not (own and own.has_rows):
                yielded.cells[yielded.count] = vector(1, Lineage(lessons=found))
        yielded.count += 1
        return value

    def collect(self, yielded: Yielded, result: Any) -> Any:
        if isinstance(result, GeneratorType):
            elements.generators.put(result, yielded)
        elif yielded.cells:
            _shielded(elements.collect)(yielded, result)
        return result

    def counted(self, value: Any) -> Any:
        """A step of a counter, which the operands chose as conditions or as subscripts."""
        cells = [slot.tag for slot in self.operands if slot.tag]
        if len(cells) > 1:
            _shielded(scores.cross_count)((self.target or self, "table"), cells)
        return value

    def tally(self, value: Any) -> Any:
        """A value that a loop adds up, or a test whose successes it counts."""
        tag = self.left.read(value)
        self.hold(value, tag)
        if tag and (tag.columns[0].form in forms.METRICS or forms.is_loss(tag.columns[0], "sum")):
            _shielded(scores.tally)(self, tag, value)
        return value
