"""What a step learned from rows. It becomes a `learn` event once it is applied to data."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Iterable, Sequence

from ...recording import places
from ...recording.data_kinds import np
from ...recording.writer import trace
from ...replay import capsules
from ..algebra import Lineage, Tag, after_steps, combine, encode, pending_in, same_rows, vector
from ..splicing import concatenate
from ..wide_columns import WIDE

_REMEMBERED = 256
_MOST_USES = 8


class LearnedStep:
    exist = False
    """Until one has been made or unpickled, no operation need look for any."""
    screen: Any = None
    """The screen that it is one rating of: see screening.py."""
    is_ranked = False
    is_listed = False
    """Whether a table has its ratings beside their names: see screening.py."""

    def __new__(cls, *_: Any, **__: Any) -> LearnedStep:
        LearnedStep.exist = True
        return super().__new__(cls)

    def __init__(
        self,
        name: str,
        seen: Sequence[Lineage],
        across: bool = False,
        only_picks: bool = False,
        groups: Any = None,
        place: dict[str, Any] | None = None,
    ) -> None:
        self.name, self.seen, self.across = name, seen, across
        self.only_picks = only_picks
        """A model's weights are a step where they pick columns, and else part of the model."""
        self.groups = groups
        """Each seen row's group, if the step learned from each group apart."""
        self.place = place or places.place()
        self.extent = 0
        """How many columns it rates, where that is known."""
        self.capsule = ""
        self.events: dict[str, int] = {}
        self.uses: list[Any] | None = []
        """The rows that it was applied to, or None if those are too many to keep."""

    @property
    def rows(self) -> Any:
        return next(strand.rows for column in self.seen for strand in column.strands)

    def fields(self) -> dict[str, Any]:
        groups = None if self.groups is None else trace.vector(self.groups + 1)
        common = sorted(self.screen.common) if self.screen and self.screen.size else []
        return {"across": self.across, "groups": groups, "common": common}

    def ranked(self) -> None:
        """The study has looked for the best among values that hold this step."""
        self.is_ranked = True

    def _data(self) -> dict[str, Any]:
        """Only 64 names are kept, and the outcome comes last, so it is moved forward."""
        seen = self.seen
        seen = [seen[0], seen[-1], *list(seen)[1:-1]] if len(seen) > 64 else seen
        return encode(combine(seen)._replace(learned=()))

    def applied(self, kind: str, to: Lineage | None = None) -> int:
        if kind not in self.events:
            data = self._data()
            self.events[kind] = trace.event(
                "learn", **self.place, step=self.name, kind=kind, data=data, **self.fields()
            )
            if self.capsule:
                capsules.name_for(self.events[kind], self.capsule)
            _applied[self.events[kind]] = self
            if len(_applied) > _REMEMBERED:
                del _applied[next(iter(_applied))]
        if to is None or self.uses is None or len(self.uses) >= _MOST_USES:
            self.uses = None
        else:
            self.uses += [s.rows for s in to.strands if not any(s.rows is u for u in self.uses)]
        return self.events[kind]

    def offered(self, kept: Sequence[Lineage]) -> None:
        """A selector kept these columns. The study may read them off and type them in."""
        data = self._data()
        names = {name for column in kept for strand in column.strands for name in strand.columns}
        trace.event("subset", **self.place, step=self.name, data=data, columns=sorted(names))

    def reaches(self, rows: Any) -> bool:
        """Whether these rows' values may hold anything that was learned from other rows."""
        if self.uses and not any(np.isin(rows, used).any() for used in self.uses):
            return False
        if self.groups is None:
            return True
        inside = np.isin(self.rows, rows)
        touched = np.unique(self.groups[inside])
        # With one row to a group, the group is the observation and its summary is its own.
        shared = len(touched) < inside.sum() and np.isin(self.groups[~inside], touched).any()
        return bool(shared or inside.all() or not inside.any())


class UnseenStep(LearnedStep):
    """A function worked on these rows out of sight, and may or may not have learned from them."""

    def applied(self, kind: str, to: Lineage | None = None) -> int:
        return super().applied("unknown", to)


_applied: dict[int, LearnedStep] = {}


def of_events(events: Iterable[int]) -> list[LearnedStep]:
    return [_applied[event] for event in events if event in _applied]


def of(
    name: str, seen: Sequence[Lineage], make: type[LearnedStep] = LearnedStep, **options: Any
) -> tuple[LearnedStep, ...]:
    """A step, if the values have known rows. A summary of predictions is a score, and none."""
    brief = [combine(seen)] if len(seen) > WIDE else seen
    if not any(column.strands for column in brief) or any(column.predicted for column in brief):
        return ()
    return (make(name, seen, **options),)


def held(tag: Tag, steps: Iterable[LearnedStep]) -> Tag:
    more = Lineage(pending=tuple(steps))
    if not more.pending:
        return tag
    return tag.holding(
        c._replace(pending=pending_in([Lineage(pending=c.pending), more])) for c in tag.columns
    )


def as_tag(size: int, steps: Iterable[LearnedStep]) -> Tag:
    """The tag of values that have no rows, and hold only what these steps learned."""
    return held(vector(size, Lineage()), steps)


def applied(lineage: Lineage, steps: Iterable[LearnedStep], kind: str = "transform") -> Lineage:
    return after_steps(lineage, tuple(step.applied(kind, lineage) for step in steps))


def apply_to(tag: Tag, steps: Iterable[LearnedStep], kind: str = "transform") -> Tag:
    whole = tag.whole if kind == "transform" else None
    return tag.after_steps(tuple(step.applied(kind, whole) for step in steps))


def _line_of(step: LearnedStep) -> tuple[Any, ...]:
    return step.place.get("file"), step.place.get("line"), step.name


@lru_cache(maxsize=16)
def by_group(steps: tuple[LearnedStep, ...]) -> list[LearnedStep]:
    """Summaries that one line made of one group after another are a table of groups' summaries."""
    found: list[LearnedStep] = []
    for line in dict.fromkeys(map(_line_of, steps)):
        same = [each for each in steps if _line_of(each) == line]
        rows = np.concatenate([each.rows for each in same])
        if len(same) > 1 and len(np.unique(rows)) == len(rows):
            seen = concatenate([vector(len(each.rows), combine(each.seen)) for each in same])
            groups = np.repeat(np.arange(len(same)), [len(each.rows) for each in same])
            place = {**same[0].place, "passes": same[0].place.get("passes", [])[:-1]}
            same = [
                LearnedStep(same[0].name, seen.columns, True, same[0].only_picks, groups, place)
            ]
        found += same
    return found


def of_all_rows(steps: Sequence[LearnedStep]) -> list[LearnedStep]:
    """Leave out summaries that one line made of one window or subject after another."""
    first: dict[Any, Any] = {}
    moving = set()
    lines = list(map(_line_of, steps))
    for line, step in zip(lines, steps):
        if step.place.get("passes") and not same_rows(first.setdefault(line, step.rows), step.rows):
            moving.add(line)
    return [step for line, step in zip(lines, steps) if line not in moving]


def looked_up(found: Tag, host: Tag) -> Tag:
    """Groups' summaries are a step when they are set beside rows that they were made from."""
    waiting = {step for column in found.columns for step in column.pending}
    strands = host.whole.strands if waiting else ()
    met = {each for each in waiting if any(np.isin(s.rows, each.rows).any() for s in strands)}
    return found.holding(
        after_steps(c, tuple(each.applied("transform") for each in c.pending if each in met))
        for c in found.columns
    )


def reaching_fit(features: Lineage, outcome: Lineage) -> Lineage:
    """A column carries the steps of all its rows. A fit keeps those that reach its own."""
    if not features.strands or not any(event in _applied for event in features.learned):
        return features
    rows = np.concatenate([strand.rows for strand in features.strands])
    answers = {name for strand in outcome.strands for name in strand.columns}

    def reaches(step: LearnedStep) -> bool:
        names = (name for c in step.seen for strand in c.strands for name in strand.columns)
        encodes = step.groups is not None and step.across and not answers.isdisjoint(names)
        return encodes or step.reaches(rows)

    kept = (
        event for event in features.learned if event not in _applied or reaches(_applied[event])
    )
    return features._replace(learned=tuple(kept))
