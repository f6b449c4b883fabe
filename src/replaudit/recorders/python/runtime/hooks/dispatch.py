"""Find the adapter for an operation, and keep the adapter's faults away from the study."""

from __future__ import annotations

import sys
from functools import lru_cache
from importlib import import_module
from time import perf_counter
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from ... import adapters
from ...adapters import pinning
from ...adapters.operations import arithmetic, fallback
from ...adapters.pandas import chained_changes
from ...blinding import pins, predictions
from ...lineage import draws, scalar_tags, tags
from ...lineage.algebra import Tag, lose, lost_rows, vector
from ...lineage.calls import ADAPTERS, RECOGNISERS, Call, Follow, load, no_tag
from ...lineage.steps import applying, pending_steps
from ...modelling import models, own_functions, tentative_scores, training
from ...recording import places
from ...recording.budget import account
from ...recording.data_kinds import kind, length, package_of
from ...recording.own_warnings import no_warnings
from . import mapping

load(adapters)

# What matters even in a script that has no data of its own, such as a master script.
_BEFORE_NUMPY = ("seed", "Random", "exec", "eval", "spec_from_file_location")
_SYSTEM = ("posix", "nt", "os", "subprocess", "runpy", "multiprocessing", "concurrent")


def owner_of(value: Any) -> str:
    found = kind(value)
    return _package_with_adapters(type(value)) if found == "other" else found  # type: ignore[arg-type]


@lru_cache(maxsize=1024)
def _package_with_adapters(cls: type) -> str:
    packages = [package_of(base) for base in cls.__mro__[:-1]] or ["builtins"]
    return next((package for package in packages if package in ADAPTERS), packages[0])


def _as_method(function: FunctionType) -> Any:
    """Before 1.1, scikit-learn binds the methods of pipelines and searches in a closure."""
    if function.__code__.co_freevars != ("obj", "self"):
        return function
    cells: Any = function.__closure__
    unbound: Any = getattr(cells[1].cell_contents, "fn", None)
    is_bound = unbound is not None and getattr(function, "__wrapped__", None) is unbound
    return MethodType(unbound, cells[0].cell_contents) if is_bound else function


def identify(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
    if type(function) is FunctionType:
        function = _as_method(function)
    cls = type(function)
    if cls in (MethodType, BuiltinFunctionType) or cls.__name__ == "method-wrapper":
        receiver = function.__self__
        if receiver is not None and not isinstance(receiver, (ModuleType, type)):
            call = Call(owner_of(receiver), function.__name__, function, (receiver, *args), kwargs)
            call.is_method = True
            return call
    if cls.__name__ == "ufunc":
        return Call("ufunc", function.__name__, function, args, kwargs)
    named = isinstance(function, (type, MethodType, BuiltinFunctionType)) or hasattr(cls, "__get__")
    if not named:
        call = Call(owner_of(function), "__call__", function, (function, *args), kwargs)
        call.is_method = True
        return call
    name = str(getattr(function, "__name__", cls.__name__))
    # A class method that is written in C names no module of its own.
    home = function.__self__ if cls is BuiltinFunctionType and not function.__module__ else function
    return Call(package_of(home).lstrip("_"), name, function, args, kwargs)


def _draw(call: Call) -> None:
    draws.draw(call.name, call.subject)


def _choose(call: Call) -> Follow | None:
    table = ADAPTERS.get(call.owner, {})
    if call.owner == "polars" and "numpy" not in sys.modules:
        import_module("numpy")  # polars runs without it, and row ids do not.
    if "numpy" not in sys.modules and call.name not in _BEFORE_NUMPY:
        if call.owner == "random" and call.is_method and "state" not in call.name:
            return _draw
        return table[call.name](call) if call.owner in _SYSTEM and call.name in table else None
    if call.name in table:
        return table[call.name](call)
    for recognise in RECOGNISERS:
        follow = recognise(call)
        if follow is not None:
            return follow
    if places.is_study(call.function):
        scalar_tags.offer(call.function, call.cells)
        return (
            own_functions.prepare(call, arithmetic.through_function) if call.is_traced() else None
        )
    if "*" in table:
        return table["*"](call)
    if not call.is_traced():
        return None
    only_scalars = call.cells and not call.inputs()
    return arithmetic.through_unknown if only_scalars else fallback.prepare_unknown(call)


def prepare(call: Call) -> Follow | None:
    call.is_pending, began = True, perf_counter()
    try:
        with no_warnings:
            if pins.WANTED:
                pinning.hold(call)
            follow = mapping.prepare(call, _choose) if call.name in mapping.NAMES else _choose(call)
            follow = follow or (no_tag if _may_take_statistics(call) else None)
            if follow and (call.name in chained_changes.IN_PLACE or "inplace" in call.kwargs):
                return chained_changes.prepare(call, follow)
            return follow
    except Exception as error:
        places.fault(error, f"{call.name}()")
        return _give_up
    finally:
        account.adapters += perf_counter() - began


def _may_take_statistics(call: Call) -> bool:
    """As in `dict(name=name, p=p)` or `sorted(names, key=rate)`, where no argument has a slot."""
    if isinstance(call.function, type):
        return pending_steps.is_in_keywords(call)
    return pending_steps.ranks_by_key(call)


def _give_up(call: Call) -> Tag | None:
    return lost_rows(length(call.result), f"{call.name}()")


def finish(call: Call, follow: Follow) -> Tag | None:
    """Tag the result. A scalar's tag is returned, for its slot to hold."""
    call.is_pending, began = False, perf_counter()
    try:
        with no_warnings:
            if call.name in tentative_scores.CROSSING:
                tentative_scores.crossing(call)
            held = pending_steps.in_arguments(call)
            tag = applying.carry(call, follow(call), held)
            if type(follow) is chained_changes.ChainedChange:
                follow.pass_on(call)
            if predictions.awaited.event:
                models.save_predictions(tag, call.result)
            own_functions.note_operation(call)
        if kind(call.result) == "scalar":
            return tag if tag is None or tag.size == 1 else vector(1, lose(call.name, [tag]))
        if tag is not None:
            tags.put(call.result, tag)
        if call.name in training.DIVIDING:
            training.note_parts(call.result)
    except Exception as error:
        places.fault(error, f"{call.name}()")
        tags.put(call.result, _give_up(call))
    finally:
        account.adapters += perf_counter() - began
    return None
