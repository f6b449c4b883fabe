"""A study's own transformers. A pipeline runs them on untraced copies, so their code is read."""

from __future__ import annotations

import dis
from typing import Any, Sequence

from .. import arguments, lessons, places
from ..lessons import Lesson
from ..lineage import Lineage
from ..values import kind

_SUMMARIES = arguments.names(
    "mean median mode std var quantile percentile nanmean nanmedian nanstd zscore qcut corr"
)
_WITHIN_PARTS = arguments.names("rolling expanding ewm groupby")
_HANDING_ON = arguments.names("fit fit_transform check_X_y validate_data _validate_data")


def is_own(step: Any) -> bool:
    return places.is_study(getattr(step, "fit", None))


def _parts(value: Any) -> list[Any]:
    if kind(value) not in ("dict", "list"):
        return [value]
    inner = list(value.values() if kind(value) == "dict" else value)[:64]
    return [part for each in inner for part in _parts(each)]


def inner_steps(step: Any) -> list[Any]:
    return [part for part in _parts(vars(step)) if hasattr(type(part), "fit") and part is not step]


def _is_estimate(value: Any) -> bool:
    types = value.dtypes if kind(value) == "frame" else [getattr(value, "dtype", None)]
    return isinstance(value, float) or any(getattr(each, "kind", "") == "f" for each in types)


def learns(step: Any) -> bool:
    """Whether its fit does more than list columns or levels."""
    code = step.fit.__code__
    named = {*code.co_names, *(each for each in code.co_consts if type(each) is str)}
    kept = [value for key, value in vars(step).items() if key in named or key.endswith("_")]
    cls: Any = type(step)
    settings = _parts([getattr(step, name, None) for name in arguments.parameters(cls)])
    given = {id(each) for each in (*settings, *code.co_consts)}
    estimates = any(_is_estimate(part) and id(part) not in given for part in _parts(kept))
    return estimates or _sums_up(step.fit) or reads_outcome(step)


def reads_outcome(step: Any) -> bool:
    """One that only hands the outcome on to another step does not itself use it."""
    code = step.fit.__code__
    if code.co_argcount < 3 or not _HANDING_ON.isdisjoint(code.co_names):
        return False
    loads = (i for i in dis.get_instructions(code) if i.opname.startswith(("LOAD_FAST", "LOAD_DE")))
    names = [name for i in loads for name in (i.argval if type(i.argval) is tuple else [i.argval])]
    # The recorder's own hook reads each parameter once.
    return names.count(code.co_varnames[2]) > 1


def _sums_up(function: Any) -> bool:
    """Whether a function names a summary, and shows no sign of taking it within rows or groups."""
    code = function.__code__
    by_row = any(type(each) in (int, str) and each in (1, -1, "columns") for each in code.co_consts)
    words = set(code.co_names)
    return bool(words & _SUMMARIES) and not (by_row or words & _WITHIN_PARTS)


def learned_in_passing(step: Any, columns: Sequence[Lineage]) -> Sequence[Lesson]:
    """A step that keeps nothing may still learn from whatever rows it is given to transform."""
    given = getattr(step, "func", None)
    function = given or getattr(step, "transform", None)
    if isinstance(function, type) or not (places.is_study(function) and _sums_up(function)):
        return ()
    return lessons.of(getattr(given, "__name__", type(step).__name__), columns)
