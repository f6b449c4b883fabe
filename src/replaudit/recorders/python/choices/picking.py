"""Record the ways in which a study picks by its ratings."""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple, Sequence

from ..recording import places
from ..recording.data_kinds import is_data, kind
from . import ratings
from .basis import NONE, Basis, Choice, Rating, singled_out, united

_MOST_EVENTS = 2000

_written: Counter[Any] = Counter()
_latest: dict[Any, Choice] = {}


class Operand(NamedTuple):
    value: Any
    basis: Basis


def _here() -> tuple[Any, dict[str, Any]]:
    """The present place, and the instruction, which tells apart the choices of one line."""
    return (*places.here(), places.study_frame().f_lasti), places.place()


def choose(how: str, among: frozenset[Rating], at: Any = None, **fields: Any) -> Basis:
    if not among:
        return NONE
    spot, place = at or _here()
    key = how, spot, fields.get("side")
    if _written[key] < _MOST_EVENTS:
        _written[key] += 1
        by = max(each for each, _ in among)
        events = sorted(event for each, event in among if each == by)
        event = places.record("choose", place, how=how, among=events, by=by, **fields)
        _latest[key] = Choice(event, (key, *place.get("callers", ())), how, among)
    return Basis(choices=(_latest[key],))


class Candidates:
    """Some ratings, of which the study may take the greatest or the least."""

    def __init__(self, numbers: list[Any], basis: Basis, how: str) -> None:
        self._how, self._count = how, len(numbers)
        self.among = ratings.among(numbers, basis)
        self._place = _here() if self.among else None
        self._taken: dict[str, Basis] = {}
        self._winners = {
            side: self._behind(numbers, extreme(numbers), basis) if self.among else []
            for side, extreme in (("greatest", max), ("least", min))
            if numbers
        }

    def _behind(self, numbers: list[Any], number: Any, basis: Basis) -> list[int]:
        known = ratings.behind([number], basis)
        if not known and len(numbers) == len(self.among):
            known = frozenset([sorted(self.among)[numbers.index(number)]])
        return sorted({event for _, event in known or ()})

    def take(self, side: str) -> Basis:
        if side not in self._taken:
            fields = {"side": side, "candidates": self._count, "picked": self._winners.get(side)}
            self._taken[side] = choose(self._how, self.among, self._place, **fields)
        return self._taken[side]


class Order(NamedTuple):
    candidates: Candidates
    descending: bool


def end_of(basis: Basis, first: bool) -> Basis:
    """The basis of the first or the last few of a value, which may have been sorted."""
    sides = ("greatest" if order.descending == first else "least" for order in basis.orders)
    taken = (order.candidates.take(side) for order, side in zip(basis.orders, sides))
    return singled_out(basis._replace(orders=()), united(taken)) if basis.orders else basis


def turned(basis: Basis) -> Basis:
    orders = tuple(Order(each.candidates, not each.descending) for each in basis.orders)
    return basis._replace(orders=orders) if orders else basis


def compared(left: Operand, right: Operand, greater: bool, result: Any, has_held: bool) -> Basis:
    """`has_held` says that the comparison was ever true. A guard that never is chooses nothing."""
    sides = (left, right)
    found = [ratings.among(ratings.numbers_in(each.value), each.basis) for each in sides]
    passed = united(each.basis.unrated for each in sides)
    # Predictions that are cut at one of a curve's values are classes.
    if any(is_data(each.value) and not own for each, own in zip(sides, found)):
        return passed
    if all(found):
        return united([passed, choose("comparison", found[0] | found[1])])
    if not (has_held or is_data(result)):
        return passed
    rated = left if found[0] else right
    side = "greatest" if greater == (rated is left) else "least"
    count = len(ratings.numbers_in(rated.value))
    return united([passed, choose("threshold", found[0] | found[1], side=side, candidates=count)])


def stopped(test: Basis) -> Basis:
    return choose("stop", frozenset().union(*(choice.among for choice in test.flat.choices)))


def sorted_by(operands: Sequence[Operand], options: dict[str, Any], result: Any) -> Operand:
    """What a call such as `max` or `sort_values` goes by, if no function of the study's says."""
    subject, *others = operands
    if kind(subject.value) == "frame":
        named = (options.get("by"), options.get("columns"), *(each.value for each in others))
        firsts = (each[0] if type(each) is list and each else each for each in named)
        name = next((each for each in firsts if type(each) is str and each in subject.value), None)
        return Operand(subject.value[name], subject.basis.part(name)) if name else subject
    table: Any = getattr(options.get("key"), "__self__", None)
    if kind(table) in ("dict", "list"):
        return Operand(list(table.values()) if kind(table) == "dict" else table, NONE)
    if "key" in options:
        pairs = result if type(result) is list else subject.value
        return Operand(_last_numbers(pairs) or _last_numbers([result]), NONE)
    if ratings.is_number(subject.value):
        rated = [each.value for each in operands if each.basis.whole.ratings]
        return Operand(rated if len(rated) > 1 else [], NONE)
    # A generator is used up, and only the result tells what it gave.
    return subject if ratings.numbers_in(subject.value) else Operand(result, subject.basis)


def _last_numbers(pairs: Any) -> list[Any]:
    """A key that is not the study's own function is mostly `itemgetter(1)`."""
    is_listed = kind(pairs) == "list" or isinstance(pairs, type({}.items()))
    return (
        [each[-1] if type(each) is tuple and each else each for each in pairs] if is_listed else []
    )
