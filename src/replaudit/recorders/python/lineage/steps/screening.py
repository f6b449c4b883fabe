"""A screen rates one candidate column after another. To keep them all is no choice.

Nor does a table that lists all the rated columns, as they came, say anything by its names. Names
that are taken from it by position, or by what they are, were not chosen by the ratings.
"""

from __future__ import annotations

from typing import Any, Iterable, Sequence

from ...recording.data_kinds import column_values, kind, np, width
from .. import tags
from ..algebra import EMPTY, Lineage, Tag, names_of, pending_in, vector
from ..calls import Call
from . import learning
from .learning import LearnedStep

_MOST_NAMES = 64
CONSTRUCTING = ("DataFrame", "Series", "from_dict", "from_records")
_LISTING = ("list", "tuple", "set", "keys", "join", "sorted")
# These pick rows by their arguments alone, and so by ratings only if an argument holds some.
_PICKING = (
    "getattr getitem get head tail drop take copy round rename set_index reset_index to_frame "
    "astype tolist to_list to_numpy list"
)
_LABELLED = ("frame", "series")

_unranked: tags.SideTable[bool] = tags.SideTable()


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


def through_table(call: Call, tag: Tag, held: Sequence[LearnedStep], by_ratings: bool) -> Tag:
    """The tag of a call's result. `by_ratings` says that more than its subject holds ratings."""
    result = call.result
    if call.name in CONSTRUCTING:
        whole = kind(result) in _LABELLED and all(_lists_all(each, len(result)) for each in held)
        if whole and _is_in_rated_order(result, held):
            _unranked.put(result, True)
            for step in held:
                step.is_listed = True
        return tag
    keeps_rows = call.name == "assign" or (call.name in _PICKING.split() and not by_ratings)
    if not (keeps_rows and _unranked.get(call.table)) or _is_given_a_function(call):
        return tag
    # A single position, as `idxmin()` gives, may bear no sign of where it came from.
    if type(result) is str and any(each.is_ranked for each in held):
        return tag
    if _are_candidates(result, held):
        return tag.holding(column._replace(pending=()) for column in tag.columns)
    if kind(result) in _LABELLED:
        _unranked.put(result, True)
    return tag


def note_change_in_place(call: Call) -> None:
    """A table that is sorted or filtered in place may be ranked from then on."""
    if call.kwargs.get("inplace") and call.name not in ("rename", "set_index", "reset_index"):
        _unranked.drop(call.subject)


def _lists_all(step: LearnedStep, rows: int) -> bool:
    screen = of(step)
    sizes = (screen.size, screen.count) if screen else (step.extent,)
    return rows in sizes and not step.is_ranked


def _rated(held: Sequence[LearnedStep]) -> list[str]:
    screen = of(held[-1])
    return list(screen.rated if screen else (n for c in held[-1].seen for n in names_of(c)))


def _is_in_rated_order(table: Any, held: Sequence[LearnedStep]) -> bool:
    """Records may have been sorted before they were put in the table."""
    positions = {name: at for at, name in enumerate(_rated(held))}
    for column in (table.index, *(column_values(table, at) for at in range(width(table)))):
        found = [positions.get(name, -1) for name in column if type(name) is str]
        if found and found[0] >= 0 and found == sorted(found):
            return True
    return False


def _is_given_a_function(call: Call) -> bool:
    keys = (part for key in call.args[1:] for part in (key if type(key) is tuple else [key]))
    return any(map(callable, keys))


def _are_candidates(value: Any, held: Sequence[LearnedStep]) -> bool:
    """Other text, such as a column of stars, does come from the ratings."""
    if type(value) is not str and kind(value) not in ("series", "index", "array", "list"):
        return False
    first = np.ravel(np.asarray(value, object))[:1]
    return any(type(name) is str and name in _rated(held) for name in first)
