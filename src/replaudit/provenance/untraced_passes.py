"""The loops that a recorder let go of, whose traced passes stand for the others."""

import math
from collections.abc import Collection, Iterable

import numpy as np
from msgspec.structs import replace

from replaudit.provenance.events import Event, Group, Lineage, Predict, Strand, Untraced, Vector
from replaudit.provenance.rows import UNKNOWN, Ids, Mask, RowIndex, as_ids, members_of
from replaudit.provenance.trace import Trace


class UntracedPasses:
    def __init__(self, trace: Trace) -> None:
        self._runs = {e.loop: e for e in trace.all(Untraced) if 0 < e.traced < e.total}

    @property
    def runs(self) -> Collection[Untraced]:
        return self._runs.values()

    def of(self, loop: int) -> Untraced | None:
        return self._runs.get(loop)

    def around(self, *events: Event) -> list[Untraced]:
        """The runs of loops in which some events happened, and that have untraced passes."""
        loops = {loop: None for event in events for loop, _ in event.passes} if self._runs else {}
        return [self._runs[loop] for loop in loops if loop in self._runs]

    def scaled(self, events: Iterable[Event]) -> float:
        """About how many there would be, had every pass been traced."""
        return sum(math.prod(run.total / run.traced for run in self.around(e)) for e in events)


def untraced_elements(predictions: Lineage, index: RowIndex) -> Mask:
    """The elements that hold a prediction of an untraced pass, and so cannot be judged.

    A strand with no traced prediction at all is passed over if there are others, as a running total
    over many models has one for all that the untraced passes added.
    """
    if not (index.has_untraced and predictions.strands):
        return np.zeros(predictions.strands[0].rows.size if predictions.strands else 0, bool)
    masks = [_in_strand(strand, index) for strand in predictions.strands]
    partly = [mask for mask in masks if not mask.all()]
    return np.asarray(np.any(partly or masks, axis=0))


def with_unknown_rows(labels: Lineage, untraced: Mask) -> Lineage:
    """A label that an untraced pass collected has a row, though the trace may give it none."""

    def marked(strand: Strand) -> Strand:
        blank = untraced & (strand.rows.values == 0)
        ids = np.where(blank, UNKNOWN, strand.rows.values).astype(np.int32)
        return replace(strand, rows=Vector(ids)) if blank.any() else strand

    return replace(labels, strands=tuple(map(marked, labels.strands)))


def _in_strand(strand: Strand, index: RowIndex) -> Mask:
    untraced, traced = _origins(as_ids(strand.rows), index)
    return untraced & ~traced


def _origins(ids: Ids, index: RowIndex) -> tuple[Mask, Mask]:
    """Which ids stand for an untraced prediction, and which for a traced one, as both may."""
    untraced, traced = np.zeros((2, len(ids)), bool)
    for owner, at, rows in index.owners(ids):
        if isinstance(owner, Predict):
            (untraced if owner.kind == "untraced" else traced)[at] = True
        elif isinstance(owner, Group):
            which, members = members_of(owner, rows)
            earlier = np.where(members < owner.id, members, 0)
            for mask, own in zip((untraced, traced), _origins(earlier, index), strict=True):
                mask[at[which[own]]] = True
    return untraced, traced
