"""The folds that scikit-learn makes for itself, and which of them are recorded."""

from __future__ import annotations

import operator
import sys
import threading
import weakref
from typing import Any, Iterator

from ...lineage.algebra import Tag
from ...recording import budget
from ...recording.data_kinds import np, package_of

_FIRST_FITS, _FEWEST_FOLDS = 100, 10
# What it takes to record a fold, and to analyse it later.
_FOLD_SECONDS, _ROW_SECONDS = 0.001, 1e-7
_MOST_POSITIONS = 10_000_000
# The study wrote the folds of these itself.
_GIVEN = ("_CVIterableWrapper", "PredefinedSplit")


class Folds:
    """Stands in for a splitter inside scikit-learn, and keeps the first folds that it yields.

    Folds are made in the calling process, so this sees them at any `n_jobs`.
    """

    def __init__(self, data: Tag, may_sample: bool) -> None:
        self.splitter: Any = None
        self.count = 0
        self._kept: dict[int, tuple[Any, Any]] = {}
        self._data, self._may_sample = data, may_sample and not budget.IS_ENDLESS

    def __getattr__(self, name: str) -> Any:
        return getattr(self.splitter, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.itemgetter(0), ((self.splitter,),)

    def split(self, *args: Any, **kwargs: Any) -> Iterator[tuple[Any, Any]]:
        is_first, wanted = not self.count, None
        for fold in self.splitter.split(*args, **kwargs):
            if is_first:
                if self.count == _FIRST_FITS and self._are_alike():
                    total = self.splitter.get_n_splits(*args, **kwargs)
                    # To leave out each row in turn takes the square of their number.
                    is_large = total * self._data.size > _MOST_POSITIONS
                    wanted = _sample(total, _FIRST_FITS) if is_large else None
                if wanted is None or self.count in wanted:
                    self._kept[self.count] = fold
                self.count += 1
            yield fold

    def _are_alike(self) -> bool:
        """A copy of a row may be in any fold, and so may a fault of the study's own splitter."""
        cls = type(self.splitter)
        if not self._may_sample or package_of(cls) != "sklearn" or cls.__name__ in _GIVEN:
            return False
        strands = self._data.columns[0].strands
        return len(strands) == 1 and len(np.unique(strands[0].rows)) == self._data.size

    def recorded(self, rounds: int) -> dict[int, tuple[Any, Any]]:
        """By their numbers. Each is fitted `rounds` times, as for each candidate of a search."""
        cost = rounds * self.count * (_FOLD_SECONDS + _ROW_SECONDS * self._data.size)
        first = max(_FIRST_FITS // rounds, _FEWEST_FOLDS)
        is_whole = len(self._kept) == self.count
        if self.count <= first + _FEWEST_FOLDS or not self._are_alike():
            return self._kept
        if is_whole and budget.account.takes(cost):
            return self._kept
        return {number: self._kept[number] for number in sorted(_sample(self.count, first))}


def _sample(total: int, first: int) -> set[int]:
    """The first, and some that are spread to the very last."""
    spread = ((total - 1) * at // _FEWEST_FOLDS for at in range(1, _FEWEST_FOLDS + 1))
    return {*range(first), *spread}


_waiting = threading.local()


def listen(data: Tag, may_sample: bool) -> Folds:
    """`data` are the outcome and the features of the call that is about to run."""
    for name in ("_validation", "_search"):
        module: Any = sys.modules.get(f"sklearn.model_selection.{name}")
        if module and not hasattr(module.check_cv, "original"):
            module.check_cv = _listening(module.check_cv)
    folds = Folds(data, may_sample)
    # Weakly, so that a call which fails early does not leave its listener to the next one.
    _waiting.folds = weakref.ref(folds)
    return folds


def _listening(original: Any) -> Any:
    def check_cv(*args: Any, **kwargs: Any) -> Any:
        splitter = original(*args, **kwargs)
        folds = vars(_waiting).pop("folds", lambda: None)()
        if folds is None:
            return splitter
        folds.splitter = splitter
        return folds

    check_cv.original = original  # type: ignore[attr-defined]
    return check_cv
