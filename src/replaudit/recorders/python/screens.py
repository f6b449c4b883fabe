"""A screen rates one candidate column after another. To keep them all is no choice."""

from __future__ import annotations

from typing import Any, Iterable

from .lessons import Lesson
from .lineage import Lineage, names_of

_MOST_NAMES = 64


class Screen:
    """The tests, correlations or fits that one place makes in one run of a loop."""

    def __init__(self, run: Any, names: Iterable[str]) -> None:
        self.run = run
        self.count = 0
        self.rated = dict.fromkeys(names)
        self.common = set(self.rated)
        """The outcome and the covariates, which are in every test."""

    @property
    def size(self) -> int:
        return len(self.rated) - len(self.common)

    def is_kept_by(self, names: tuple[str, ...], count: int) -> bool:
        if self.size >= _MOST_NAMES or len(names) >= _MOST_NAMES:
            return count >= self.size
        return self.rated.keys() - self.common <= set(names)


_latest: dict[Any, Screen] = {}


def note(lesson: Lesson) -> None:
    if not lesson.across or lesson.groups is not None or hasattr(lesson, "screen"):
        return
    place, names = lesson.place, [name for column in lesson.seen for name in names_of(column)]
    key = place.get("file"), place.get("line"), lesson.step
    run = [loop for loop, _ in place.get("passes", ())], place.get("callers")
    screen = _latest.get(key)
    if screen is None or screen.run != run:
        screen = _latest[key] = Screen(run, names)
    screen.count += 1
    screen.rated.update(dict.fromkeys(names))
    screen.common.intersection_update(names)
    vars(lesson)["screen"] = screen


def of(lesson: Lesson) -> Screen | None:
    screen: Screen | None = getattr(lesson, "screen", None)
    return screen if screen and screen.size else None


def choosing(held: Iterable[Lesson], kept: Lineage, count: int) -> list[Lesson]:
    """The lessons that left some of their columns out of the `count` that were kept."""
    found, names = [], names_of(kept)
    for lesson in held:
        screen = of(lesson)
        if not (screen.is_kept_by(names, count) if screen else 1 < lesson.extent == count):
            found.append(lesson)
            if screen and not lesson.events:
                _name_candidates(lesson, screen)
    return found


def _name_candidates(lesson: Lesson, screen: Screen) -> None:
    """Its event stands for the whole screen."""
    strand = next(strand for column in lesson.seen for strand in column.strands)
    rated = tuple(screen.rated)[:_MOST_NAMES]
    lesson.seen = [*lesson.seen, Lineage((strand._replace(columns=rated),))]
