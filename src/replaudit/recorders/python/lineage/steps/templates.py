"""What some code did to one column, kept so that it can be said of another.

Two runs are alike if their lineages differ only in *labels*: the names of columns, and the ids of
learned steps. A template then gives the very lineages and events that tracing would have given.
"""

from __future__ import annotations

from typing import Any, Hashable, Sequence

from ...recording import places
from ..algebra import Lineage, Strand, same_rows
from . import screening
from .learning import LearnedStep


class UnlikeError(Exception):
    """No template can stand for these lineages."""


class Outline:
    """Describes lineages with their labels and their vectors of rows numbered as they come."""

    def __init__(self, vectors: list[Any]) -> None:
        """`vectors` are shared with the outlines that this one is to be compared with."""
        self.labels: dict[Any, int] = {}
        self.steps: dict[LearnedStep, int] = {}
        self._vectors, self._met = vectors, set()  # type: list[Any], set[int]
        self.is_closed = False
        """Set once the inputs are described. Whatever else is met must have come from them."""

    def label(self, label: Any) -> int:
        if self.is_closed and label not in self.labels:
            raise UnlikeError
        return self.labels.setdefault(label, len(self.labels))

    def _rows(self, rows: Any) -> int:
        known = self._vectors
        number = next((at for at, own in enumerate(known) if same_rows(own, rows)), len(known))
        if self.is_closed and number not in self._met:
            raise UnlikeError
        known += [rows] * (number == len(known))
        self._met.add(number)
        return number

    def of(self, lineage: Lineage) -> Hashable:
        strands, draws, lost, form, pair, given, fit, learned, pending, parted_by = lineage
        if pair or given or fit or lineage.predicted or (pending and not self.is_closed):
            raise UnlikeError
        label = self.label
        return (
            *[(self._rows(s.rows), *map(label, s.columns), s[2:]) for s in strands],
            lost and (lost[:3], *map(label, lost.columns), lost[4:]),
            (*map(label, learned),),
            (*map(self.of_step, pending),),
            (draws, form, parted_by),
        )

    def of_step(self, step: LearnedStep) -> Hashable:
        if type(step) is not LearnedStep or step.capsule:
            raise UnlikeError
        number = self.steps.setdefault(step, len(self.steps))
        return number, step.name, step.place.get("line"), step.is_ranked, *map(self.of, step.seen)


class Template:
    def __init__(
        self,
        before: Outline,
        events: Sequence[tuple[int, str, LearnedStep]],
        results: Sequence[Lineage],
    ) -> None:
        """`before` has described the inputs. `events` are the ids, kinds and steps of `learn`s."""
        self._labels = list(before.labels)
        for identity, _, _ in events:
            before.label(identity)
        before.is_closed = True
        steps = [(kind, before.of_step(step)) for _, kind, step in events]
        self.outline = steps, list(map(before.of, results))
        # The steps are copied, as what the study goes on to do with them changes them.
        kept = _Renaming({label: label for label in before.labels})
        self._events = [(identity, kind, kept.step(step)) for identity, kind, step in events]
        self._results = list(map(kept.lineage, results))
        self._ratings = [new for old, new in kept.steps.items() if old.screen]

    def filled(self, inputs: Outline) -> list[Lineage]:
        """Write the events for other inputs, and give the lineages of their results."""
        renaming = _Renaming(dict(zip(self._labels, inputs.labels)))
        for identity, kind, step in self._events:
            own = renaming.step(step)
            renaming.labels[identity] = own.applied(kind)
            own.uses = step.uses and step.uses.copy()
        for rating in self._ratings:
            screening.note(renaming.step(rating))
        return list(map(renaming.lineage, self._results))


class _Renaming:
    def __init__(self, labels: dict[Any, Any]) -> None:
        self.labels = labels
        self.steps: dict[LearnedStep, LearnedStep] = {}
        self._passes: Any = None

    def lineage(self, old: Lineage) -> Lineage:
        renamed, lost = self.labels.__getitem__, old.lost
        return Lineage(
            tuple([Strand(s.rows, (*map(renamed, s.columns),), *s[2:]) for s in old.strands]),
            old.draws,
            lost and lost._replace(columns=(*map(renamed, lost.columns),)),
            old.form,
            learned=tuple(sorted(map(renamed, old.learned))),
            pending=(*map(self.step, old.pending),),
            parted_by=old.parted_by,
        )

    def step(self, old: LearnedStep) -> LearnedStep:
        if old not in self.steps:
            self._passes = self._passes or places.place()["passes"]
            seen, place = list(map(self.lineage, old.seen)), {**old.place, "passes": self._passes}
            new = LearnedStep(old.name, seen, old.across, old.only_picks, old.groups, place)
            new.extent, new.is_ranked = old.extent, old.is_ranked
            new.uses = old.uses and old.uses.copy()
            self.steps[old] = new
        return self.steps[old]
