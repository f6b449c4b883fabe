"""The fits of the study's own estimator classes, whose insides are traced like its other code."""

from __future__ import annotations

from typing import Any, Sequence
from weakref import WeakSet

from ..lineage import tags
from ..lineage.algebra import Lineage, same_rows
from ..lineage.tags import SideTable
from ..recording.data_kinds import is_data, length, np
from . import models
from .models import Model


class Division:
    """The parts that a running fit takes of its outcome. It may be holding the other rows out."""

    def __init__(self, outcome: Lineage) -> None:
        self.whole = outcome.strands[0] if outcome.strands else None
        self.parts: list[Any] = []
        self.room = _MOST_EPOCHS * len(self.whole.rows) if self.whole else 0
        _dividing.add(self)

    def note(self, value: Any) -> None:
        whole = self.whole
        if not whole or self.room <= 0 or not is_data(value):
            return
        tag = tags.get(value) if 1 < length(value) < len(whole.rows) else None
        for strand in tag.whole.strands if tag else ():
            if strand.columns == whole.columns and not strand.predicted:
                self.parts.append(strand.rows)
                self.room -= len(strand.rows)

    def close(self) -> Any:
        """The rows that it kept apart. Batches and the branches of a tree go through all rows."""
        _dividing.discard(self)
        if not (self.whole and self.parts):
            return ()
        rows, sizes = self.whole.rows, sorted(map(len, self.parts))
        largest = max(self.parts, key=len)
        if 2 * len(largest) >= len(rows):
            rest = np.setdiff1d(rows, largest)
            distinct = {np.unique(part).tobytes(): part for part in self.parts}.values()
            others = (part for part in distinct if len(part) != len(rest))
            is_divided = any(np.isin(part, rest).any() for part in others)
            return () if is_divided and len(distinct) > _MOST_PARTS else rest
        unused = np.setdiff1d(rows, np.concatenate(self.parts))
        if len(unused) >= _LEAST_SHARE * len(rows):
            return unused
        # One part that is larger than the batches is no batch.
        return largest if len(sizes) > _MOST_PARTS and sizes[-2] == sizes[-3] < sizes[-1] else ()


class Training:
    """One fit, which runs until it is closed or, after an error, until nothing holds it."""

    def __init__(self, estimator: Any, handed: Model) -> None:
        self.estimator, self.handed = estimator, handed
        self.earlier = models.last_fit
        self.whole: Model | None = None
        """A model that was fitted inside it to all the rows that it was handed."""
        self.division = Division(handed.outcome)
        _running.add(self)

    def close(self) -> bool:
        """Says whether any model was fitted inside it."""
        _running.discard(self)
        _held_back.put(self.estimator, self.division.close())
        return models.last_fit != self.earlier


DIVIDING = ("getitem", "take", "delete", "drop", "train_test_split")
_MOST_PARTS = 3
_MOST_EPOCHS = 4
_LEAST_SHARE = 0.05
"""Batches that are drawn at random miss fewer rows than this in as many epochs."""

_held_back: SideTable[Any] = SideTable()
_dividing: WeakSet[Division] = WeakSet()
_running: WeakSet[Training] = WeakSet()
wrapped: SideTable[Model] = SideTable()
"""What stands for an estimator that holds other models, where their predictions are not seen."""


def note_fit(model: Model) -> None:
    for each in _running:
        if models.same_outcome(each.handed, model):
            each.whole = model


def note_parts(result: Any) -> None:
    if len(_dividing):
        is_split = type(result) is list and result and is_data(result[0])
        for each in _dividing:
            for value in result[:8] if is_split else [result]:
                each.note(value)


def is_dividing() -> bool:
    """Whether a running fit takes its rows in parts, and has yet to show if it takes them all."""
    return any(each.parts and each.room > 0 for each in _dividing)


def may_have_held_out(estimator: Any, features: Lineage) -> bool:
    """Whether the features are of just the rows that its fit set apart, or of all those."""
    apart = _held_back.get(estimator)
    if apart is None or not len(apart) or not features.strands:
        return False
    rows = features.strands[0].rows
    return bool(np.isin(rows, apart).all() or np.isin(apart, rows).all())


def is_running(estimator: Any) -> bool:
    return any(each.estimator is estimator for each in _running)


def is_any_running() -> bool:
    return bool(_running)


def is_loss(sides: Sequence[Lineage]) -> bool:
    """Whether a fit measures itself on its own rows, with coefficients that it is still finding."""
    strands = [strand for side in sides for strand in side.strands] if _running else []
    own = [s.rows for each in _running for s in each.handed.outcome.strands] if strands else []
    return bool(own) and all(any(same_rows(s.rows, rows) for rows in own) for s in strands)
