"""A screen rates one candidate column after another. To keep them all is no choice."""

from __future__ import annotations

from typing import Any, Iterable

from ...recording.data_kinds import kind
from .. import tags
from ..algebra import EMPTY, Lineage, Tag, names_of, pending_in, vector
from ..calls import Call
from . import learning
from .learning import LearnedStep

_MOST_NAMES = 64
CONSTRUCTING = ("DataFrame", "Series", "from_dict", "from_records")
_LISTING = ("list", "tuple", "set", "keys", "join", "sorted")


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
last: list[LearnedStep] = []
"""The latest rating, if there has been one."""


def note(step: LearnedStep) -> None:
    if not step.across or step.groups is not None or step.screen:
        return
    place, names = step.place, [name for column in step.seen for name in names_of(column)]
    key = place.get("file"), place.get("line"), step.name
    run = [loop for loop, _ in place.get("passes", ())], place.get("callers")
    screen = _latest.get(key)
    if screen is None or screen.run != run:
        screen = _latest[key] = Screen(run, names)
    screen.count += 1
    screen.rated.update(dict.fromkeys(names))
    screen.common.intersection_update(names)
    step.screen = screen
    last[:] = [step]


def of(step: LearnedStep) -> Screen | None:
    screen: Screen | None = step.screen
    return screen if screen and screen.size else None


def choosing(held: Iterable[LearnedStep], kept: Lineage, count: int) -> list[LearnedStep]:
    """The steps that left some of their columns out of the `count` that were kept."""
    found, names = [], names_of(kept)
    for step in held:
        screen = of(step)
        if not (screen.is_kept_by(names, count) if screen else 1 < step.extent == count):
            found.append(step)
            if screen and not step.events:
                _name_candidates(step, screen)
    return found


def passed(value: Any, own: Tag | None, tests: Iterable[Tag | None]) -> Tag | None:
    """The tag of a name, or a list of names, that is kept under an `if` on a loop's ratings."""
    is_list = type(value) is list and value
    if type(value[0] if is_list else value) is not str:
        return own
    rated = pending_in(column for test in tests if test for column in test.columns)
    found = [each for each in rated if each.across and (each.is_listed or each.place.get("passes"))]
    tag = (tags.get(value) if is_list else own) or vector(len(value) if is_list else 1, EMPTY)
    if not found or tag.has_rows:
        return own
    tags.put(value, learning.held(tag, found))
    return own if is_list else learning.held(tag, found)


def is_tabulated(call: Call, held: list[LearnedStep]) -> bool:
    """Whether a call makes a table of ratings, whose rows are no observations."""
    is_screen = call.name in CONSTRUCTING and any(map(of, held))
    return is_screen and not any(tag.has_rows for tag in call.inputs())


def lists_all_keys(call: Call, held: list[LearnedStep]) -> bool:
    """The keys of a mapping of all the candidates say nothing of how those were rated."""
    if call.name not in _LISTING or call.kwargs or not call.args or kind(call.args[-1]) != "dict":
        return False
    return all((screen := of(each)) and screen.count == len(call.args[-1]) for each in held)


def _name_candidates(step: LearnedStep, screen: Screen) -> None:
    """Its event stands for the whole screen."""
    strand = next(strand for column in step.seen for strand in column.strands)
    rated = tuple(screen.rated)[:_MOST_NAMES]
    step.seen = [*step.seen, Lineage((strand._replace(columns=rated),))]
