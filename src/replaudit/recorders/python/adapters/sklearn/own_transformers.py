"""A study's own transformers. A pipeline runs them on copies, which get their tags back."""

from __future__ import annotations

import dis
import inspect
import weakref
from typing import Any, Iterable, Sequence

from ...lineage import pandas_labels, scalar_tags, tags
from ...lineage.algebra import Lineage, Tag, names_of, vector
from ...lineage.calls import Call
from ...lineage.pandas_labels import columns_like
from ...lineage.steps import learning
from ...lineage.steps.learning import LearnedStep
from ...modelling import arguments
from ...recording import places
from ...recording.data_kinds import column_kinds, is_data, items_of, kind, length

# A lineage with this many names may have had more.
_MOST_NAMES = 64
_HANDING_ON = arguments.names("fit fit_transform check_X_y validate_data _validate_data")


def is_own(step: Any) -> bool:
    return places.is_study(getattr(step, "fit", None))


def _parts(value: Any) -> list[Any]:
    if kind(value) not in ("dict", "list"):
        return [value]
    return [part for each in items_of(value, 64) for part in _parts(each)]


def inner_steps(step: Any) -> list[Any]:
    return [part for part in _parts(vars(step)) if hasattr(type(part), "fit") and part is not step]


def learns(step: Any) -> bool:
    """Whether its fit keeps numbers from the data, or reads the outcome."""
    code = step.fit.__code__
    named = {*code.co_names, *(each for each in code.co_consts if type(each) is str)}
    kept = [value for key, value in vars(step).items() if key in named or key.endswith("_")]
    cls: Any = type(step)
    settings = _parts([getattr(step, name, None) for name in arguments.parameters(cls)])
    given = {id(each) for each in (*settings, *code.co_consts)}
    learned = (part for part in _parts(kept) if id(part) not in given)
    estimates = any(isinstance(part, float) or "f" in column_kinds(part) for part in learned)
    return (estimates and _reads(code, 1)) or reads_outcome(step)


def reads_outcome(step: Any) -> bool:
    """One that only hands the outcome on to another step does not itself use it."""
    code = step.fit.__code__
    return _HANDING_ON.isdisjoint(code.co_names) and _reads(code, 2)


def _reads(code: Any, position: int) -> bool:
    if code.co_argcount <= position:
        return False
    loads = (i for i in dis.get_instructions(code) if i.opname.startswith(("LOAD_FAST", "LOAD_DE")))
    names = [name for i in loads for name in (i.argval if type(i.argval) is tuple else [i.argval])]
    # The recorder's own hook reads each parameter once.
    return names.count(code.co_varnames[position]) > 1


def _functions_of(step: Any) -> list[Any]:
    """The study's own functions by which a step transforms and fits, or None for either."""
    func, transform, fit = (getattr(step, name, None) for name in ("func", "transform", "fit"))
    found = func or transform, fit
    # scikit-learn wraps the methods, to convert their output.
    bare = [each and inspect.unwrap(getattr(each, "__func__", each)) for each in found]
    return [each if inspect.isfunction(each) and places.is_study(each) else None for each in bare]


class StepWatcher:
    """Tags what a library hands to the study's steps in one call, and sees what they give back.

    With `once`, it ends at the first table that comes back.
    """

    def __init__(self, call: Call, table: Any, steps: Iterable[Any], once: bool = False) -> None:
        functions = (f for step in steps for f in _functions_of(step))
        self._codes = [id(function.__code__) for function in functions if function]
        self._table, self._once = table, once
        self._tag = call.upright(table) if self._codes else None
        self._before: dict[int, tuple[int, ...]] = {}
        self._made: dict[int, list[Tag]] = {}
        scalar_tags.watched.update(dict.fromkeys(self._codes, weakref.ref(self)))

    def close(self) -> None:
        for code in self._codes:
            scalar_tags.watched.pop(code, None)

    def _tag_of(self, value: Any) -> Tag | None:
        """A table of another length is a fold, which has kept its labels."""
        table, tag = self._table, self._tag
        if tag and length(value) != length(table):
            is_fold = self._once and kind(value) == kind(table) == "frame"
            tag = pandas_labels.aligned(table, tag, value.index) if is_fold else None
        return columns_like(table, tag, value) if tag else None

    def entered(self, code: int, values: Sequence[Any]) -> None:
        given = next(filter(is_data, values), None)
        if given is not None and not tags.holds_tag(given):
            tags.put(given, self._tag_of(given))
        tag = tags.get(given)
        if tag and tag.has_rows:
            self._before[code] = tag.whole.learned

    def returned(self, code: int, value: Any) -> None:
        if is_data(value) and code in self._before:
            self._made.setdefault(code, []).append(tags.get_nested(value) or vector(0, Lineage()))
            if self._once:
                self.close()

    def passed_on(self, step: Any, columns: Sequence[Lineage]) -> list[bool]:
        """Whether each column reached what a step gave back. All may have, if that was not seen."""
        names = [names_of(column) for tag in self._made_by(step) for column in tag.columns]
        is_seen = any(names) and max(map(len, names)) < _MOST_NAMES
        reached = {name for each in names for name in each}
        return [not is_seen or reached.issuperset(names_of(column)) for column in columns]

    def _made_by(self, step: Any) -> list[Tag]:
        function = _functions_of(step)[0] if self._codes else None
        return self._made.get(id(function.__code__), []) if function else []

    def learned_by(self, step: Any, columns: Sequence[Lineage]) -> Sequence[LearnedStep]:
        """A step that keeps no numbers may still apply a summary of the rows that it is given."""
        function = _functions_of(step)[0] if self._codes else None
        if function is None:
            return ()
        made = self._made_by(step)
        if not made or any(tag.whole.pending or tag.whole.lost for tag in made if not tag.has_rows):
            name = function.__name__ if hasattr(step, "func") else type(step).__name__
            return learning.of(name, columns, learning.UnseenStep)
        events = {event for tag in made for event in tag.whole.learned}
        return learning.of_events(sorted(events - {*self._before.get(id(function.__code__), ())}))
