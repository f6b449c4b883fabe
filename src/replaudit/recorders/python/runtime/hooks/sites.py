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
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any, Callable, Sequence

from ...lineage import elements, scalar_tags, tags
from ...lineage.algebra import Tag, vector
from ...lineage.calls import Call, Follow
from ...lineage.steps import pending_steps, screening
from ...modelling import models, score_forms, scores
from ...recording import budget, places
from ...recording.data_kinds import KINDS, is_data, kind
from ...recording.places import passing, shielded
from ..mending import ANY, MENDS
from ..path_search import may_be_path
from ..slots import NOWHERE, Slot, bind
from . import dispatch

Thunk = Callable[[], Any]

_ACCESSORS = {"getattr": getattr, "setattr": setattr}
_WATCHED = {"array", "frame", "series", "index", "sparse", "indexer", "groupby", "accessor"}
_BLIND = {
    id(getattr(builtins, name))
    for name in ("len", "range", "print", "isinstance", "type", "hasattr", "id", "repr", "getattr")
}
_NAMED = (FunctionType, MethodType, BuiltinFunctionType, type)


def _needs_mending(function: Any) -> bool:
    name = getattr(function, "__name__", "")
    if name in ("append", "insert"):
        return getattr(function, "__self__", None) is sys.path
    return name in MENDS and not places.is_study(function)


def _mended(function: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, Any, dict[str, Any]]:
    try:
        call = dispatch.identify(function, args, dict(kwargs))
        mend = MENDS.get(call.name, {}).get(call.owner)
        if mend := mend or MENDS.get(ANY, {}).get(ANY):
            mend(call)
        return call.function, tuple(call.args[call.is_method :]), call.kwargs
    except Exception as error:
        places.fault(error)
        return function, args, kwargs


_callers: dict[int, Slot] = {}
"""The site that last called each function, by the identity of the function's code."""


class Site(Slot):
    span = slice
    keywords: dict[Any, Slot] | None = None
    term: Any = None
    """Knows the variables that hold the sum which this site adds to."""

    def __init__(self, name: str = "", operands: Sequence[Slot] = (), target: Any = None) -> None:
        super().__init__()
        self.file: str | None = None
        self.operation = name
        self.function: Any = _ACCESSORS.get(name) or vars(operator).get(f"__{name}__")
        self.operands = tuple(operands)
        self.left, self.right = (*operands, NOWHERE, NOWHERE)[:2]
        self.target = target
        self.conditions: tuple[Slot, ...] = ()
        self.verdicts: tuple[Slot, ...] = ()
        """The tests that were passed on the way here, those before a `continue` included."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Functions are sent to workers by value, with their sites, so a site loads the recorder.
        make = places.RemoteFunction(type(self).__module__, type(self).__name__)
        return make, (), self.__getstate__()

    @passing
    def _with_cells(self, call: Call) -> Call:
        # A call's first slot is that of the receiver, if it turns out to have one.
        slots = self.operands if self.operation or call.is_method else self.operands[1:]
        for position, (slot, value) in enumerate(zip(slots, call.args)):
            if slot.tag is not None and slot.value is value:
                call.cells[position] = slot.tag
        if call.kwargs and self.keywords:
            call.keyword_slots = self.keywords
        if self.conditions and kind(call.args[-1]) == "scalar":
            self._add_conditions(call)
        if self.verdicts and call.is_method and len(call.args) == 2:
            cell = self._passed(call.args[1], call.cells.get(1))
            call.cells.update({1: cell} if cell else {})
        call.labels = [slot.name for slot in slots]
        return call

    def _observe(self, call: Call) -> Thunk:
        follow = dispatch.prepare(self._with_cells(call))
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
            call.cells[last] = vector(1, score_forms.apply("same", tested, ()))

    def _passed(self, value: Any, own: Tag | None) -> Tag | None:
        if not any(slot.tag and slot.tag.columns[0].pending for slot in self.verdicts):
            return own
        return screening.passed(value, own, [slot.tag for slot in self.verdicts])

    def _finish(self, call: Call, follow: Follow, result: Any) -> Any:
        call.result = result
        tag = dispatch.finish(call, follow)
        self.hold(call.result, tag if call.overrules else self.read(result) or tag)
        return call.result

    def _operate(self, function: Any, *args: Any) -> Thunk:
        call = Call(dispatch.owner_of(args[0]), self.operation, function, args, {})
        return self._observe(call)

    def _is_scalar_call(self, function: Any, args: tuple[Any, ...]) -> bool:
        """Whether a call gets only untraced scalars, and cannot read, draw or fit by itself."""
        for argument in args:
            if KINDS[type(argument)] != "scalar":
                return False
        for slot in self.operands + (self.verdicts or self.conditions):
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
        if budget.switch.endings:
            budget.switch.end_all()
        if not callable(function):
            return function  # type: ignore[no-any-return]
        given = args[0] if args else next(iter(kwargs.values())) if kwargs else None
        if (isinstance(function, _NAMED) and _needs_mending(function)) or (
            may_be_path(given) and not places.is_study(function)
        ):
            function, args, kwargs = _mended(function, args, kwargs)
        if type(function) in (FunctionType, MethodType):
            _callers[id(getattr(function, "__code__", None))] = self
        if not kwargs and self._is_scalar_call(function, args):
            self.tag = None
            return partial(function, *args)
        if function is getattr and len(args) == 2 and type(args[1]) is str:
            return Site("getattr").attribute(*args)
        if function is len and args and id(args[0]) in scores.selected_by.facts:
            shielded(scores.count)(args[0])
        if id(function) not in _BLIND or "file" in kwargs:
            try:
                return self._observe(dispatch.identify(function, args, kwargs))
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
                bind(Slot(key), value, None)
                if id(container) in models.known:
                    shielded(models.overwritten)(container, key, tags.get(value))
            return partial(setattr, container, key, value)
        return self._operate(self.function, container, key, value)

    def attribute(self, owner: Any, name: str) -> Thunk:
        if name == "shape":
            if id(owner) in scores.selected_by.facts:
                shielded(scores.count)(owner)
            self.tag = None
            return partial(getattr, owner, name)
        tagged = id(owner) in tags.known or id(owner) in models.known or self.left.tag is not None
        if tagged or KINDS[type(owner)] in _WATCHED:
            return self._operate(getattr, owner, name)
        self.tag = None
        return partial(getattr, owner, name)

    @passing
    def assign(self, value: Any) -> Any:
        if type(self.target) is Slot and KINDS[type(value)] == "scalar":
            tag = self.left.read(value)
            if tag is None and self.conditions:
                tag = next((slot.tag for slot in self.conditions if slot.tag), None)
            self.target.hold(value, self._passed(value, tag) if self.verdicts else tag)
            return value
        value = bind(self.target, value, None)
        if self.verdicts and type(value) is list:
            self._passed(value, None)
        elif self.verdicts and type(self.target) is list and type(value) is tuple:
            for slot, part in zip(self.target, value):
                if type(slot) is Slot:
                    slot.hold(part, self._passed(part, slot.read(part)))
        return value

    @passing
    def spread(self, items: Any) -> Any:
        """A list whose records become a call's arguments."""
        tags.part_records(items)
        return items

    def starred(self, items: list[Any]) -> None:
        shielded(self.target.filled)(items)

    def entered(self, *values: Any) -> None:
        """Give a function's parameters the tags of the scalars that it was called with."""
        if scalar_tags.watched:
            shielded(scalar_tags.tell)(sys._getframe(1).f_code, "entered", values)
        waiting = scalar_tags.arguments
        cells = waiting.pop(id(sys._getframe(1).f_code), None) if waiting else None
        for position, slot in enumerate(self.operands):
            slot.hold(values[position], cells.get(position) if cells else None)

    def returned(self, value: Any) -> Any:
        if scalar_tags.watched:
            shielded(scalar_tags.tell)(sys._getframe(1).f_code, "returned", value)
        scalar_tags.result = tag = self.left.read(value)
        caller = _callers.get(id(sys._getframe(1).f_code)) if tag else None
        if caller:
            caller.hold(value, tag)
        return value

    @passing
    def branch(self, value: Any) -> Any:
        """The value of one arm of `a if test else b`, `a and b` or `a or b`."""
        cells = [slot.tag for slot in self.conditions if slot.tag]
        own = self.left.read(value)
        self.target.tag = None
        if (cells or own) and KINDS[type(value)] == "scalar":
            self._merge(value, cells, own)
        return value

    def _merge(self, value: Any, cells: list[Tag], own: Tag | None) -> None:
        lineages = [cell.whole for cell in [*cells, own] if cell]
        if own and lineages[-1].is_astray and not any(each.predicted for each in lineages):
            # The test's rows would pass for those of the value.
            lineages = [each._replace(strands=()) for each in lineages]
        step = self.operation if len(lineages) > 1 else "same"
        tag = vector(1, score_forms.apply(step, lineages, ()))
        self.target.hold(value, tag)
        if step in ("mix", "same") and type(value) is str and tag.columns[0].pending:
            pending_steps.remember(value, tag)

    @passing
    def searched(self, container: Any) -> Any:
        """The right side of `in`."""
        pending = pending_steps.of_membership(container) if id(container) in tags.known else None
        self.hold(container, pending or self.left.read(container))
        return container

    @passing
    def display(self, items: Any) -> Any:
        """A list, tuple or dict that is written out in the source."""
        for slot in self.operands:
            if slot.tag is not None:
                self._tag_display(items)
                break
        return items

    def _tag_display(self, items: Any) -> None:
        values = list(items.values()) if isinstance(items, dict) else items
        if len(values) == len(self.operands) and not any(map(is_data, values)):
            tags.put(items, elements.record([s.read(v) for s, v in zip(self.operands, values)]))

    @passing
    def counted(self, value: Any) -> Any:
        """A step of a counter, which the operands chose as conditions or as subscripts."""
        cells = [slot.tag for slot in self.operands if slot.tag]
        if len(cells) > 1:
            scores.cross_count((self.target or self, "table"), cells, self.term)
        return value

    @passing
    def tally(self, value: Any) -> Any:
        """A value that a loop adds up, or a test whose successes it counts."""
        tag = self.left.read(value)
        self.hold(value, tag)
        if tag and score_forms.operations(tag.columns[0]):
            scores.tally(self, tag, value, self.term)
        return value


def call_as_study(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Make a call that is mended and traced as if it stood in the study's own code."""
    return Site().call(function, *args, **kwargs)()
