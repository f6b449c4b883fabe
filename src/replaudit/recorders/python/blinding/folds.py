"""Pin scikit-learn's stratified splits and the folds that it fits, and hear their predictions.

A worker that fits a fold loads this module, and none of the recorder's adapters.
"""

from __future__ import annotations

import sys
import threading
from collections import Counter
from functools import wraps
from typing import Any, Hashable, Iterable, Iterator

from ..recording import places
from ..recording.data_kinds import np
from ..recording.overhearing import Overheard
from . import pins, random_states

_STRATIFYING = {
    "StratifiedKFold": "_iter_test_masks",
    "StratifiedGroupKFold": "_iter_test_indices",
    "StratifiedShuffleSplit": "_iter_indices",
}
_HEARD_FOLDS, _HEARD_STEPS = 3, 24


class _Now(threading.local):
    listener: Any = None
    """Where the next cross-validation leaves its predictions, by fold and candidate."""
    fold: Any = None
    """The fold that is being fitted, while its predictions are still wanted."""


_now = _Now()
_patched: set[str] = set()


def listen() -> dict[tuple[int, int], dict[str, Any]]:
    heard: dict[tuple[int, int], dict[str, Any]] = {}
    _now.listener = heard
    return heard


def patch() -> None:
    """Change those of scikit-learn's modules that the study has imported by now."""
    for name in ("_split", "_validation", "_search"):
        module: Any = sys.modules.get(f"sklearn.model_selection.{name}")
        if module is None or name in _patched:
            continue
        _patched.add(name)
        if name == "_split":
            for splitter, method in _STRATIFYING.items():
                cls = getattr(module, splitter, None)
                if hasattr(cls, method):
                    setattr(cls, method, _with_first_classes(getattr(cls, method)))
        else:
            module.Parallel = _with_pinned_folds(module.Parallel)
        if name == "_validation":
            module._score = _overheard(module._score)


def _with_first_classes(split: Any) -> Any:
    """The same classes and the same random state give the same split."""

    @wraps(split)
    def pinned(self: Any, features: Any, y: Any = None, groups: Any = None) -> Any:
        first = pins.first("classes", lambda: np.asarray(y))
        same_size = first is not None and first.shape == np.shape(y)
        return split(self, features, first if same_size else y, groups)

    return pinned


def _overheard(score: Any) -> Any:
    @wraps(score)
    def scored(estimator: Any, *args: Any, **kwargs: Any) -> Any:
        fold = _now.fold
        if fold is None or estimator is not fold[0]:
            return score(estimator, *args, **kwargs)
        # The test rows are scored first.
        _now.fold, hearing = None, Overheard(score)
        hearing.made = fold[1]
        return hearing(estimator, *args, **kwargs)

    return scored


def _with_pinned_folds(parallel: Any) -> Any:
    class Parallel(parallel):  # type: ignore[misc]
        def __call__(self, tasks: Any) -> Any:
            heard, _now.listener = _now.listener, None
            moment = pins.moment("folds")
            if moment is None:
                return super().__call__(tasks)
            results = super().__call__(_pinned(tasks, moment, heard is not None))
            for position, result in enumerate(results):
                if type(result) is dict and __name__ in result:
                    results[position], turn, made = result[__name__]
                    if made:
                        heard[turn] = made
            return results

    return Parallel


def _pinned(tasks: Iterable[Any], moment: Hashable, listening: bool) -> Iterator[Any]:
    tests: list[Any] = []
    steps: Counter[int] = Counter()
    for number, (function, args, kwargs) in enumerate(tasks):
        # scikit-learn wraps a task's function, to send its settings along.
        if number < pins.MOST_JOBS and hasattr(function, "function"):
            test = kwargs.get("test", args[5] if len(args) > 5 else None)
            tests += [test] if all(each is not test for each in tests) else []
            fold = next(at for at, each in enumerate(tests) if each is test)
            del tests[_HEARD_FOLDS:]
            is_heard = listening and fold < _HEARD_FOLDS and steps[fold] < _HEARD_STEPS
            turn = (fold, steps[fold]) if is_heard else None
            steps[fold] += 1
            function.function = Fold(function.function, (moment, number), turn)
        yield function, args, kwargs


class Fold:
    """One fit and its scores. It returns its result with what was heard."""

    def __init__(self, function: Any, name: Hashable, turn: Any) -> None:
        self._parts = function, name, turn

    def __reduce__(self) -> tuple[Any, ...]:
        return places.RemoteFunction(__name__, "Fold", tracing=False), self._parts

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        function, name, turn = self._parts
        made: dict[str, Any] = {}
        patch()
        outer, _now.fold = _now.fold, (args[0], made) if turn else None
        try:
            with pins.within(name):
                random_states.hold()
                result = function(*args, **kwargs)
                # A splitter may draw the next fold from what this fit left.
                random_states.hold()
        finally:
            _now.fold = outer
        return {__name__: (result, turn, made)}
