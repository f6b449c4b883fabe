"""The fits of the study's own estimator classes, whose insides are traced like its other code."""

from __future__ import annotations

from typing import Any, Sequence
from weakref import WeakSet

from ..lineage.algebra import Lineage, same_rows
from ..lineage.tags import SideTable
from . import models
from .models import Model


class Training:
    """One fit, which runs until it is closed or, after an error, until nothing holds it."""

    def __init__(self, estimator: Any, handed: Model) -> None:
        self.estimator, self.handed = estimator, handed
        self.earlier = models.last_fit
        self.whole: Model | None = None
        """A model that was fitted inside it to all the rows that it was handed."""
        _running.add(self)

    def close(self) -> bool:
        """Says whether any model was fitted inside it."""
        _running.discard(self)
        return models.last_fit != self.earlier


_running: WeakSet[Training] = WeakSet()
wrapped: SideTable[Model] = SideTable()
"""What stands for an estimator that holds other models, where their predictions are not seen."""


def note_fit(model: Model) -> None:
    for each in _running:
        if models.same_outcome(each.handed, model):
            each.whole = model


def is_running(estimator: Any) -> bool:
    return any(each.estimator is estimator for each in _running)


def is_loss(sides: Sequence[Lineage]) -> bool:
    """Whether a fit measures itself on its own rows, with coefficients that it is still finding."""
    strands = [strand for side in sides for strand in side.strands] if _running else []
    own = [s.rows for each in _running for s in each.handed.outcome.strands] if strands else []
    return bool(own) and all(any(same_rows(s.rows, rows) for rows in own) for s in strands)
