"""What a step learned from rows. It becomes a `learn` event once it is applied to data."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Iterable, Sequence

from . import capsules, places
from .lineage import Lineage, Tag, combine, encode, lessons_in, same_rows, taught, vector
from .splicing import concatenate
from .values import np
from .writer import trace

_REMEMBERED = 256
_MOST_USES = 8


class Lesson:
    exist = False
    """Until one has been made or unpickled, no operation need look for any."""
    screen: Any = None
    """The screen that it is one rating of: see screens.py."""
    is_ranked = False
    is_listed = False
    """Whether a table has its ratings beside their names: see rating_tables.py."""

    def __new__(cls, *_: Any, **__: Any) -> Lesson:
        Lesson.exist = True
        return super().__new__(cls)

    def __init__(
        self,
        step: str,
        seen: Sequence[Lineage],
        across: bool = False,
        only_picks: bool = False,
        groups: Any = None,
        place: dict[str, Any] | None = None,
    ) -> None:
        self.step, self.seen, self.across = step, seen, across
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
        """The study has looked for the best among values that hold this lesson."""
        self.is_ranked = True

    def applied(self, kind: str, to: Lineage | None = None) -> int:
        if kind not in self.events:
            data = encode(combine(self.seen)._replace(learned=()))
            self.events[kind] = trace.event(
                "learn", **self.place, step=self.step, kind=kind, data=data, **self.fields()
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


class Unseen(Lesson):
    """A function worked on these rows out of sight, and may or may not have learned from them."""

    def applied(self, kind: str, to: Lineage | None = None) -> int:
        return super().applied("unknown", to)


_applied: dict[int, Lesson] = {}


def behind(events: Iterable[int]) -> list[Lesson]:
    return [_applied[event] for event in events if event in _applied]


def of(
    step: str, seen: Sequence[Lineage], make: type[Lesson] = Lesson, **options: Any
) -> tuple[Lesson, ...]:
    """A lesson, if the values have known rows. A summary of predictions is a score, and none."""
    if not any(column.strands for column in seen) or any(column.predicted for column in seen):
        return ()
    return (make(step, seen, **options),)


def held(tag: Tag, lessons: Iterable[Lesson]) -> Tag:
    more = Lineage(lessons=tuple(lessons))
    if not more.lessons:
        return tag
    return tag.holding(
        c._replace(lessons=lessons_in([Lineage(lessons=c.lessons), more])) for c in tag.columns
    )


def applied(lineage: Lineage, lessons: Iterable[Lesson], kind: str = "transform") -> Lineage:
    return taught(lineage, tuple(lesson.applied(kind, lineage) for lesson in lessons))


def teach(tag: Tag, lessons: Iterable[Lesson], kind: str = "transform") -> Tag:
    whole = tag.whole if kind == "transform" else None
    return tag.taught(tuple(lesson.applied(kind, whole) for lesson in lessons))


def _line_of(lesson: Lesson) -> tuple[Any, ...]:
    return lesson.place.get("file"), lesson.place.get("line"), lesson.step


@lru_cache(maxsize=16)
def by_group(lessons: tuple[Lesson, ...]) -> list[Lesson]:
    """Summaries that one line made of one group after another are a table of groups' summaries."""
    found: list[Lesson] = []
    for line in dict.fromkeys(map(_line_of, lessons)):
        same = [each for each in lessons if _line_of(each) == line]
        rows = np.concatenate([each.rows for each in same])
        if len(same) > 1 and len(np.unique(rows)) == len(rows):
            seen = concatenate([vector(len(each.rows), combine(each.seen)) for each in same])
            groups = np.repeat(np.arange(len(same)), [len(each.rows) for each in same])
            place = {**same[0].place, "passes": same[0].place.get("passes", [])[:-1]}
            same = [Lesson(same[0].step, seen.columns, True, same[0].only_picks, groups, place)]
        found += same
    return found


def of_all_rows(lessons: Sequence[Lesson]) -> list[Lesson]:
    """Leave out summaries that one line made of one window or subject after another."""
    first: dict[Any, Any] = {}
    moving = set()
    lines = list(map(_line_of, lessons))
    for line, lesson in zip(lines, lessons):
        if lesson.place.get("passes") and not same_rows(
            first.setdefault(line, lesson.rows), lesson.rows
        ):
            moving.add(line)
    return [lesson for line, lesson in zip(lines, lessons) if line not in moving]


def looked_up(found: Tag, host: Tag) -> Tag:
    """Groups' summaries are a step when they are set beside rows that they were made from."""
    waiting = {lesson for column in found.columns for lesson in column.lessons}
    strands = host.whole.strands if waiting else ()
    met = {each for each in waiting if any(np.isin(s.rows, each.rows).any() for s in strands)}
    return found.holding(
        taught(c, tuple(each.applied("transform") for each in c.lessons if each in met))
        for c in found.columns
    )


def narrowed(features: Lineage, outcome: Lineage) -> Lineage:
    """A column carries the steps of all its rows. A fit keeps those that reach its own."""
    if not features.strands or not any(event in _applied for event in features.learned):
        return features
    rows = np.concatenate([strand.rows for strand in features.strands])
    answers = {name for strand in outcome.strands for name in strand.columns}

    def reaches(lesson: Lesson) -> bool:
        names = (name for c in lesson.seen for strand in c.strands for name in strand.columns)
        encodes = lesson.groups is not None and lesson.across and not answers.isdisjoint(names)
        return encodes or lesson.reaches(rows)

    kept = (
        event for event in features.learned if event not in _applied or reaches(_applied[event])
    )
    return features._replace(learned=tuple(kept))
