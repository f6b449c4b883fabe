"""Where ratings come from, and which of a container's ratings one of its numbers is."""

from __future__ import annotations

from itertools import islice
from numbers import Integral, Real
from typing import Any, Iterable

from ..lineage import tags
from ..recording.data_kinds import KINDS, dtype_kind, kind, np
from .basis import MOST_RATINGS, NONE, Basis, Rating

_MOST_NUMBERS = 100_000

exist = False
"""Until the first rating, every basis is empty and no hook has anything to do."""
from_workers: list[Basis] = []
"""The bases of the results that workers have sent, until the call that waits for them ends."""
of_tasks: tags.SideTable[Basis] = tags.SideTable()
"""The arguments' bases of each task that joblib's `delayed` has made."""
_by_value: dict[float, frozenset[Rating]] = {}


def of(by: str, events: Iterable[int]) -> Basis:
    global exist
    ratings = frozenset((by, event) for event in events)
    exist = exist or bool(ratings)
    return Basis(ratings) if ratings else NONE


def is_number(value: Any) -> bool:
    return type(value) is not bool and KINDS[type(value)] == "scalar" and isinstance(value, Real)


def narrowed(basis: Basis, value: Any, is_new: bool = False) -> Basis:
    """A number that is taken from a container holds only the ratings that it went in with."""
    if not is_number(value) or not (whole := basis.whole).ratings:
        return basis
    known = _by_value.get(value, frozenset())
    own = known & whole.ratings
    # A whole number is a setting or a position, unless a measure has just counted it.
    if not own and (is_new or type(value) is not int):
        own = whole.ratings
        is_rating = is_new or not isinstance(value, Integral)
        if is_rating and len(_by_value) < _MOST_NUMBERS and len(known) < MOST_RATINGS:
            _by_value[value] = known | own
    return Basis(own, whole.choices)


def arrive(basis: Basis, value: Any) -> None:
    """A worker has sent this result."""
    global exist
    exist = True
    from_workers.append(narrowed(basis, value))


def behind(numbers: list[Any], basis: Basis) -> frozenset[Rating] | None:
    """The ratings of these numbers, if each is known by its value."""
    held = basis.whole.ratings
    found: set[Rating] = set()
    for number in set(numbers):
        own = _by_value.get(number) or _by_value.get(-number, frozenset())
        if held.isdisjoint(own):
            return None
        found |= own & held
    return frozenset(found)


def numbers_in(value: Any) -> list[Any]:
    """The numbers by which a value is compared or sorted. Predictions are no ratings."""
    tag = tags.get(value) if id(value) in tags.known else None
    if kind(value) in ("array", "series", "frame"):
        values = np.asarray(value).ravel()[:MOST_RATINGS]
        value = values.tolist() if dtype_kind(values) in tuple("fiuO") else []
    if not (kind(value) == "list" or isinstance(value, type({}.values()))):
        value = [value]
    members = islice(value, MOST_RATINGS)
    firsts = (each[0] if kind(each) == "list" and each else each for each in members)
    numbers = [each for each in firsts if is_number(each) and each == each]
    # A total that a loop has added up still has the rows of its terms.
    if tag and tag.columns[0].predicted and not all(each in _by_value for each in numbers):
        return []
    return numbers


def among(numbers: list[Any], basis: Basis) -> frozenset[Rating]:
    """The ratings that are compared when these numbers are."""
    known = behind(numbers, basis)
    if known is None and not all(isinstance(each, Integral) for each in numbers):
        return basis.whole.ratings
    return known or frozenset()
