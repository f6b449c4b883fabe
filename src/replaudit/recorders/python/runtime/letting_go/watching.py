"""Watch hot code for some passes, until a summary can stand for those that follow."""

from __future__ import annotations

import threading
from typing import Any, Iterable, Mapping, Sequence

from ...lineage.algebra import Lineage, Strand, same_rows
from ...lineage.steps import pending_steps
from ...modelling import models, training
from ...recording import places
from ...recording.data_kinds import PANDAS, is_data, kind, np
from ...recording.writer import trace
from ..slots import Slot
from .evidence import Evidence
from .flows import UNKNOWN
from .marks import Branch, TracingNeededError, were_taken
from .patterns import Pattern
from .reach import Change, Reach, Risk
from .stores import FilledTable
from .summaries import (
    ChangedObject,
    ChangedRecords,
    GrownList,
    LostObject,
    Stretch,
    Summary,
    Variable,
)
from .totals import Total

COMPUTING_PASSES, _SCORING_PASSES = 20, 100
_LEAST_WATCHED = 10


class Watch:
    """It lasts for one run of a loop, or for one call of a library that calls back."""

    def __init__(self, reach: Reach, slots: Mapping[str, Slot], needed: set[str] | None) -> None:
        """`needed` are the variables that are read after the loop, or None if any may be."""
        self.reach, self._slots, self._needed = reach, slots, needed
        self.evidence = evidence = Evidence(reach)
        self.passes = self._due = 0
        self.summaries: list[Summary] = []
        by_container: dict[int, list[Change]] = {}
        for change in reach.changes:
            by_container.setdefault(id(change.container), []).append(change)
        self.summaries += [_summary(changes, evidence) for changes in by_container.values()]
        for member, flow in reach.members.items():
            space = reach.spaces.get(member.space)
            slot = slots.get(member.name, Slot()) if space is None else Slot()
            variable = Variable(
                member.name, space, slot, flow, evidence, member in reach.taken_over
            )
            variable.is_always_made = member not in flow.carried
            self.summaries.append(variable)
        self._asked: _AskedRows | None = None
        self._awaited: list[list[Branch]] = []
        """The ways that no watched pass has taken, and that the summaries take to be closed."""
        self._is_refuted = False
        self._totals: dict[Any, Total] = {}
        trace.listeners.append(evidence.hear)

    def close(self) -> None:
        if self.evidence.hear in trace.listeners:
            trace.listeners.remove(self.evidence.hear)
        vars(self.evidence).pop("predict_again", None)

    def observe(self, at: int, scope: Mapping[str, Any]) -> None:
        self.passes += 1
        for fit, rows, features in self.evidence.asked:
            self._asked = self._asked or _AskedRows(self.evidence)
            self._asked.observe(fit, rows, features, at)
        self.evidence.end_pass()
        for summary in self.summaries:
            summary.observe(at, scope)

    def add_totals(self, tallies: Mapping[Any, Any], scope: Mapping[str, Any]) -> None:
        for key in tallies.keys() - self._totals.keys():
            self._totals[key] = Total(tallies[key], self.evidence, scope)
            self.summaries.append(self._totals[key])

    @property
    def least_passes(self) -> int:
        evidence = self.evidence
        return _SCORING_PASSES if evidence.scores and not evidence.is_dear else COMPUTING_PASSES

    def is_outdated(self, passes: int) -> bool:
        is_open = any(each.taken >= self.evidence.since for each in self.reach.closed_branches)
        return self._is_refuted or is_open or 0 < self.reach.horizon <= passes + 1

    def is_due(self, is_again: bool = False) -> bool:
        """Whether to ask again if it is ready, which is done ever more seldom."""
        if self.passes < max(self._due, 2 if is_again else _LEAST_WATCHED):
            return False
        self._due = self.passes * 5 // 4
        return True

    def is_ready(self, scope: Mapping[str, Any], ends_traced: bool) -> bool:
        """Whether the next passes may go untraced. Raises if no later ones may either."""
        if self.reach.called and not is_only_thread():
            raise TracingNeededError("other threads")
        # What a recheck or a rule would make of these is worth some time.
        is_telling = self.evidence.tunes or (self._totals and not self.evidence.predictions)
        if training.is_dividing() or (is_telling and not self.evidence.has_waited):
            return False
        if self.evidence.may_overlap_later():
            return False
        since = self.evidence.since
        unseen = (each for each in self.reach.risks if not were_taken(each.branches, since))
        risks = [each for each in unseen if not self._is_harmless(each, scope)]
        if any(each.is_call for each in risks) or not self._can_await(e.branches for e in risks):
            return False
        for summary in self.summaries:
            summary.check()
        summed = {name for each in self._totals.values() for name in each.sums}
        for variable in (each for each in self.summaries if isinstance(each, Variable)):
            variable.is_carried &= variable.name not in summed
        ends_traced = ends_traced and self.can_resume and not self.reach.may_stop
        for summary in (each for each in self.summaries if each.is_lost):
            is_restored = ends_traced and summary.is_always_made
            if summary.is_carried and self.evidence.scores:
                raise TracingNeededError("rows that one pass hands to the next")
            if not is_restored and self._is_needed(summary, scope):
                value = summary.held(scope) if isinstance(summary, Variable) else summary.value
                self.evidence.accept_loss(
                    "rows that are used after the loop", kind(value) in PANDAS
                )
        found = (way for each in self.summaries for own in each.patterns() for way in own.awaited())
        return self._can_await([*(each.branches for each in risks), *found])

    def _can_await(self, ways: Iterable[frozenset[Branch]]) -> bool:
        """Whether the passes may go untraced, though some ways through them are still unknown."""
        since = self.evidence.since
        self._awaited = [[b for b in way if b.is_guarded and b.taken < since] for way in ways]
        return not self._awaited or (self.evidence.has_waited and all(self._awaited))

    @property
    def can_resume(self) -> bool:
        """A traced pass must not begin with values whose rows were lost."""
        return not any(e.is_final or (e.is_lost and e.is_carried) for e in self.summaries)

    def _is_needed(self, summary: Summary, scope: Mapping[str, Any]) -> bool:
        names = None if self._needed is None else self._needed | self.reach.returned
        if isinstance(summary, Variable):
            is_own = summary.name in self._slots and names is not None
            return kind(summary.held(scope)) != "scalar" and (not is_own or summary.name in names)  # type: ignore[operator]
        own = {name for name in self._slots if scope.get(name) is summary.value}
        return names is None or not own or not own.isdisjoint(names)

    def _is_harmless(self, risk: Risk, scope: Mapping[str, Any]) -> bool:
        if risk.only_if_scoring:
            return not (self.evidence.fits or self.evidence.predictions)
        if not risk.name:
            return False
        value, slot = scope.get(risk.name), self._slots.get(risk.name, Slot())
        found = [*filter(None, [slot.read(value)]), *pending_steps.tags_in(value)]
        has_rows = any(tag.has_rows for tag in found) or id(value) in models.known
        if has_rows:
            return kind(value) == "scalar"
        if any(tag.whole.pending for tag in found) and self.reach.tracks.rows:
            return False
        for tag in found:
            self.evidence.add(risk.line, tag.whole._replace(form=""))
        return True

    def begin(self, scope: Mapping[str, Any], loop: places.Loop | None) -> None:
        for (kind_of_event, _, line), (_, event) in loop.repeats.items() if loop else ():
            if kind_of_event.startswith("draw"):
                self.evidence.add(line, Lineage(draws=(event,)))
        self._due = 0
        for branch in (branch for way in self._awaited for branch in way):
            branch.was_entered = False
        for summary in self.summaries:
            summary.begin(scope)
        for source in self.reach.called:
            source.written = True

    def settle(self, stretch: Stretch) -> None:
        for source in self.reach.called:
            source.written = False
        trace.listeners.remove(self.evidence.hear)
        self._is_refuted = any(all(each.was_entered for each in way) for way in self._awaited)
        for summary in self.summaries:
            summary.is_lost |= self._is_refuted
            is_object = self._is_refuted and summary.value is not None
            (LostObject(summary.value) if is_object else summary).settle(stretch)
        trace.listeners.append(self.evidence.hear)


class _AskedRows:
    """The rows about which the passes ask a model that was fitted before them."""

    def __init__(self, evidence: Evidence) -> None:
        self._features, self._evidence = Pattern.of_any_track(evidence), evidence
        self._fits: set[int] = set()
        self._earlier: Any = None

    def observe(self, fit: int, rows: int, features: Lineage, at: int) -> None:
        if not features.strands:
            return
        own, earlier = features.strands[0].rows, self._earlier
        self._earlier = own
        if rows > 1:
            if not (features.draws or earlier is None or same_rows(own, earlier)):
                raise TracingNeededError("other rows for one model in each pass")
            return
        self._fits.add(fit)
        self._features.observe(features, [at])
        if self._features.is_vague or len(self._fits) > 1 or self._evidence.fits:
            raise TracingNeededError("single rows that the pass does not settle")
        self._evidence.predict_again = self._predict

    def _predict(self, like: int, passes: Sequence[int]) -> Strand | None:
        features = self._features.make(passes, len(passes))
        made = models.predict(min(self._fits), len(passes), features, **self._evidence.place)
        return made.whole.strands[0]


def _summary(changes: list[Change], evidence: Evidence) -> Summary:
    container, hows = changes[0].container, {each.how for each in changes}
    if container is UNKNOWN:
        return _Unseen(changes)
    if not (is_data(container) or kind(container) in ("dict", "other", "generator", "random")):
        raise TracingNeededError("a change to an object that cannot be followed")
    if (
        kind(container) == "other"
        and hasattr(container, "__iter__")
        and not _is_collection(container)
    ):
        return _Unseen(changes)
    if type(container) is list and hows == {"grow"}:
        return GrownList(container, changes, evidence)
    in_turn = (e.rows and np.array_equal(e.rows.vector, np.arange(len(container))) for e in changes)
    if type(container) is list and hows == {"inside"} and all(in_turn):
        return ChangedRecords(container, changes, evidence)
    holds_objects = type(container) is list and container and kind(container[0]) != "scalar"
    if hows == {"store"} and is_data(container) and not holds_objects:
        return FilledTable(container, changes, evidence)
    return ChangedObject(container, changes, evidence)


def _is_collection(value: Any) -> bool:
    return isinstance(value, set) or type(value).__name__ == "deque" or id(value) in models.known


class _Unseen(Summary):
    """A change to an object that the reading could not find, which must not concern rows."""

    def __init__(self, changes: list[Change]) -> None:
        if any(each.flow.sure is not None or each.flow.lookups for each in changes):
            raise TracingNeededError("rows that go into an unknown object")

    def settle(self, stretch: Stretch) -> None:
        """It has no tag."""


def is_only_thread() -> bool:
    """All threads share the switches of the study's functions. Daemons only serve libraries."""
    main = threading.main_thread()
    others = (each for each in threading.enumerate() if each is not main and not each.daemon)
    is_idle = ("_ExecutorManagerThread", "ExecutorManagerThread", "QueueManagerThread")
    return threading.current_thread() is main and all(each.name in is_idle for each in others)
