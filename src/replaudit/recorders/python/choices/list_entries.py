"""Keep the bases of a short list's entries apart, in the cell of the variable that holds it."""

from __future__ import annotations

from typing import Any, NamedTuple, Sequence

from ..recording.data_kinds import kind
from .basis import MOST_PARTS, Basis, united


class Entries(NamedTuple):
    """The bases of a list's entries. Each holds while the list has that entry in that place."""

    items: Sequence[Any]
    known: tuple[tuple[Any, Basis], ...]

    def at(self, position: int) -> Basis | None:
        if len(self.items) != len(self.known) or not -len(self.items) <= position < len(self.items):
            return None
        entry, basis = self.known[position]
        return basis if self.items[position] is entry else None


def keep_apart(cell: list[Any], items: Any, bases: Sequence[Basis]) -> None:
    """One entry that was chosen says nothing of the settings beside it."""
    is_short = type(items) in (list, tuple) and len(items) == len(bases) <= MOST_PARTS
    if is_short and cell[0].flat.choices and all(kind(each) == "scalar" for each in items):
        cell[1:] = [Entries(items, tuple(zip(items, bases)))]


def append(cell: list[Any], items: list[Any], basis: Basis) -> None:
    before, *entries = cell
    cell[:] = [united([before, basis])]
    if len(items) <= MOST_PARTS:
        known = entries[0].known if entries else [(each, before) for each in items[:-1]]
        in_place = (own for (entry, own), item in zip(known, items) if entry is item)
        keep_apart(cell, items, [*in_place, basis])
