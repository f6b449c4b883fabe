"""The basis of a value: the ratings that it was computed from, and the choices that it rests on."""

from __future__ import annotations

from typing import Any, Iterable, Mapping, NamedTuple, Tuple

MOST_RATINGS = 2000
MOST_PARTS = 64

Rating = Tuple[str, int]
"""What kind of number it is, and the id of its `measure` or `fit` event."""


class Choice(NamedTuple):
    event: int
    place: Any
    """A value keeps only the latest choice of each place."""
    how: str = ""
    among: frozenset[Rating] = frozenset()
    singles_out: bool = False
    """The value is a rating that the choice picked, and does not merely stand beside one."""


class Basis(NamedTuple):
    ratings: frozenset[Rating] = frozenset()
    choices: tuple[Choice, ...] = ()
    orders: tuple[Any, ...] = ()
    """The sorts that the value has been through. They choose once an end is taken."""
    parts: Mapping[Any, Basis] = {}
    """What only one entry, attribute or position holds."""
    columns: Mapping[Any, Basis] = {}
    """The same for a table, whose other columns do not rest on one column's choices."""

    def __reduce__(self) -> Any:
        return "NONE" if self is NONE else (Basis, tuple(self))

    @property
    def own(self) -> Basis:
        return Basis(*self[:3]) if self.parts or self.columns else self

    @property
    def flat(self) -> Basis:
        if not self.parts:
            return self
        return united([self._replace(parts={}), *(part.flat for part in self.parts.values())])

    @property
    def whole(self) -> Basis:
        flat = self.flat
        if not flat.columns:
            return flat
        return united([flat.own, *(Basis(each.whole.ratings) for each in flat.columns.values())])

    @property
    def unrated(self) -> Basis:
        """The basis of a value that follows from this one, and is no rating itself."""
        choices = tuple(Choice(*each[:4]) for each in self.flat.choices)
        return Basis(choices=choices) if choices else NONE

    def without_ratings(self) -> Basis:
        """As `unrated`, for positions and labels, which stay in the order of a sort."""
        return self.unrated._replace(orders=self.orders) if self.orders else self.unrated

    def part(self, key: Any) -> Basis:
        return united([self.own, self.parts.get(key) or self.columns.get(key) or NONE])

    def with_entry(self, key: str, entry: Basis, is_table: bool) -> Basis:
        if is_table:
            return self._replace(columns={**self.columns, key: _shallow(entry)})
        return self._replace(parts={**self.parts, key: _shallow(entry)})

    def as_table(self, names: Iterable[Any]) -> Basis:
        """Records become rows, and their positions the table's columns."""
        if not (self.parts or self.columns):
            return self
        members = self.unpacked(len(names := list(names)))
        entries = dict(zip(names, members)) if members else self.parts
        if not entries.keys() <= set(names):
            return self.flat.as_table(names)
        columns = _merged(self.columns, entries)
        # A column may have been renamed, so its ratings are left to be told by their values.
        gone = (Basis(each.whole.ratings) for key, each in columns.items() if key not in names)
        kept = {key: each for key, each in columns.items() if key in names}
        return united([self._replace(parts={}, columns=kept), *gone])

    def unpacked(self, count: int) -> list[Basis]:
        """The bases of a tuple's members, or none if they are not known apart."""
        if self.parts.keys() != set(range(count)):
            return []
        return [self.part(position) for position in range(count)]


NONE = Basis()


def united(bases: Iterable[Basis]) -> Basis:
    found = NONE
    for each in bases:
        if each is not NONE and each is not found:
            found = each if found is NONE else _joined(found, each)
    return found


def singled_out(basis: Basis, by: Basis, kind: str = "score") -> Basis:
    """The basis of a value that some choices have picked."""
    if not by.choices:
        return basis
    is_rated = any(each == kind for each, _ in basis.whole.ratings)
    return united([basis, Basis(choices=tuple(Choice(*c[:4], is_rated) for c in by.choices))])


def record(parts: Mapping[Any, Basis]) -> Basis:
    if all(part is NONE for part in parts.values()):
        return NONE
    return Basis(parts={key: _shallow(part) for key, part in parts.items()})


def _joined(one: Basis, other: Basis) -> Basis:
    more, fewer = sorted((one.ratings, other.ratings), key=len, reverse=True)
    ratings = more if len(more) >= MOST_RATINGS or fewer <= more else more | fewer
    choices = one.choices or other.choices
    if one.choices and other.choices:
        by_age = sorted(one.choices + other.choices, key=lambda c: (c.event, c.singles_out))
        choices = tuple({choice.place: choice for choice in by_age}.values())
    orders = tuple(dict.fromkeys(one.orders + other.orders))[-4:]
    parts, columns = _merged(one.parts, other.parts), _merged(one.columns, other.columns)
    return Basis(ratings, choices, orders, parts, columns)


def _merged(one: Mapping[Any, Basis], other: Mapping[Any, Basis]) -> Mapping[Any, Basis]:
    if not one or not other or one is other:
        return one or other
    return {**one, **{key: united([one.get(key, NONE), part]) for key, part in other.items()}}


def _shallow(basis: Basis, depth: int = 2) -> Basis:
    """A loop that puts a value inside its successor must not nest their bases without end."""
    if not (basis.parts or basis.columns):
        return basis
    if not depth:
        return basis.whole
    parts, columns = (
        {key: _shallow(part, depth - 1) for key, part in each.items()} for each in basis[3:]
    )
    return basis._replace(parts=parts, columns=columns)
