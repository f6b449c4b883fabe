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


class Training:
    """One fit, which runs until it is closed or, after an error, until nothing holds it."""

    def __init__(self, estimator: Any, handed: Model) -> None:
        self.estimator, self.handed = estimator, handed
        self.earlier = models.last_fit
        self.whole: Model | None = None
        """A model that was fitted inside it to all the rows that it was handed."""
        self.parts: dict[bytes, Any] = {}
        """The rows of each distinct part that it took of its outcome."""
        _running.add(self)

    def close(self) -> bool:
        """Says whether any model was fitted inside it."""
        _running.discard(self)
        _held_back.put(self.estimator, self._left_out())
        return models.last_fit != self.earlier

    def _left_out(self) -> Any:
        """The rows beside its largest part. Batches and the branches of a tree are many parts."""
        largest = max(self.parts.values(), key=len, default=())
        if len(self.parts) > _MOST_PARTS or 2 * len(largest) < self.handed.rows or not len(largest):
            return ()
        return np.setdiff1d(self.handed.outcome.strands[0].rows, largest)


DIVIDING = ("getitem", "take", "train_test_split")
_MOST_PARTS = 3

_held_back: SideTable[Any] = SideTable()
_running: WeakSet[Training] = WeakSet()
wrapped: SideTable[Model] = SideTable()
"""What stands for an estimator that holds other models, where their predictions are not seen."""


def note_fit(model: Model) -> None:
    for each in _running:
        if models.same_outcome(each.handed, model):
            each.whole = model


def note_parts(result: Any) -> None:
    """A fit that divides its outcome may be holding some rows out."""
    for each in _running if len(_running) else ():
        if len(each.parts) > _MOST_PARTS or not each.handed.outcome.strands:
            continue
        whole = each.handed.outcome.strands[0]
        for value in (
            result[:8] if type(result) is list and result and is_data(result[0]) else [result]
        ):
            tag = (
                tags.get(value) if is_data(value) and 1 < length(value) < len(whole.rows) else None
            )
            for strand in tag.whole.strands if tag else ():
                if strand.columns == whole.columns and not strand.predicted:
                    rows = np.unique(strand.rows)
                    each.parts[rows.tobytes()] = rows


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
