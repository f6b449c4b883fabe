"""What the ids in a strand stand for."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from replaudit.provenance.events import Group, Lineage, Predict, Source, Stack, Strand, Vector
from replaudit.provenance.periods import Ids as Ids
from replaudit.provenance.periods import Periods, periods_of_forecasts
from replaudit.provenance.trace import Trace

Mask = NDArray[np.bool_]
Owner = Source | Group | Stack | Predict

NO_IDS: Ids = np.empty(0, np.int64)
UNKNOWN = -1
# A lineage names no more columns, so one with this many may have all of a table's.
MOST_NAMED = 64
# A forecast may feed on its own forecasts without end; rows this far back say nothing new.
_DEEPEST = 8
FIRST_GROUP_UNIT = 2**32
_FEW = 1000
# The fewer rows a table has, the more of its resolved strands are kept.
_IDS_KEPT, _FEWEST_KEPT, _MOST_KEPT = 2**21, 4, 64


@dataclass(frozen=True)
class Cells:
    """Element `positions[i]` of a strand holds, or sums up, `columns` of source row `rows[i]`."""

    columns: frozenset[str]
    positions: Ids
    rows: Ids

    def at(self, positions: Ids) -> tuple[Ids, Ids]:
        """All rows of some elements: which of the `positions` has each, and its id."""
        if self._order is None:
            which = np.flatnonzero(positions < len(self.rows))
            return which, self.rows[positions[which]]
        order, keys = self._order
        which, places = _places_of(keys, positions)
        return which, self.rows[order[places]]

    def holds(self, rows: Ids) -> Mask:
        """A loop may ask about one row at a time, and must not go through all of these for each."""
        if len(rows) > _FEW or not len(self.rows):
            return np.isin(rows, self.rows)
        held = self._sorted_rows
        return np.asarray(held.take(held.searchsorted(rows), mode="clip") == rows)

    @cached_property
    def _order(self) -> tuple[Ids, Ids] | None:
        """None if the positions count up from 0, as they nearly always do."""
        if np.array_equal(self.positions, np.arange(len(self.rows))):
            return None
        order = np.argsort(self.positions, kind="stable")
        return order, self.positions[order]

    @cached_property
    def _sorted_rows(self) -> Ids:
        return np.sort(self.rows)


class RowIndex:
    """Resolves ids to source rows. A file that is read twice has the ids of its longest read."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        predictions = trace.all(Predict)
        self.has_untraced = any(each.kind == "untraced" for each in predictions)
        owners: list[Owner] = [*trace.all(Source), *trace.all(Group), *trace.all(Stack)]
        owners += predictions
        self._owners = sorted(owners, key=lambda owner: owner.id)
        self._starts = np.array([0, *(owner.id for owner in self._owners)], np.int64)
        self._ends = np.array([0, *(owner.id + owner.rows for owner in self._owners)], np.int64)
        self._first_ids = [owner.id for owner in self._owners]
        self._longest = {
            (source.key, source.variant or ""): source
            for source in sorted(trace.all(Source), key=lambda source: -source.rows)[::-1]
            if source.key
        }
        longest = max((owner.rows for owner in owners), default=0)
        kept = min(max(_IDS_KEPT // (longest + 1), _FEWEST_KEPT), _MOST_KEPT)
        self.cells = lru_cache(kept)(self._strand_cells)
        self.units = lru_cache(kept)(lambda vector: self.units_of(as_ids(vector)))
        self._group_units = lru_cache(kept)(self._units_of_groups)
        self._row_set = lru_cache(kept)(lambda strand: distinct(self.source_rows(strand)))
        self.sources_of = lru_cache(_MOST_KEPT)(
            lambda strand: self.sources(self.source_rows(strand))
        )
        self.owners_of = lru_cache(kept)(lambda vector: list(self.owners(as_ids(vector))))
        self._main = lru_cache(_MOST_KEPT)(self._main_strand)

    def canonical(self, source: Source) -> Source:
        return self._longest.get((source.key or "", source.variant or ""), source)

    def owners(self, ids: Ids) -> Iterator[tuple[Owner, Ids, Ids]]:
        """Each event that owns some of the ids, their positions, and their rows in it from 0."""
        if owner := self._sole_owner(ids):
            yield owner, np.arange(len(ids)), ids - (owner.id + 1)
            return
        slots = self._slots(ids)
        order = np.argsort(slots, kind="stable")
        for positions in np.split(order, np.flatnonzero(np.diff(slots[order])) + 1):
            if len(positions) and (slot := slots[positions[0]]):
                owner = self._owners[slot - 1]
                yield owner, positions, ids[positions] - owner.id - 1

    def sources(self, rows: Ids) -> list[Source]:
        sole = self._sole_owner(rows)
        owners = [sole] if sole else (self._owners[s - 1] for s in distinct(self._slots(rows)) if s)
        return [owner for owner in owners if isinstance(owner, Source)]

    def numbers(self, rows: Ids) -> Ids:
        """The rows' numbers in their sources, from 1."""
        numbers: Ids = rows - self._starts[self._slots(rows)]
        return numbers

    def untraced(self, strand: Strand) -> Mask:
        """The elements that claim a row which the trace does not know."""
        ids = as_ids(strand.rows)
        if self._sole_owner(ids):
            return np.zeros(len(ids), bool)
        unknown: Mask = (ids != 0) & (self._slots(ids) == 0)
        return unknown

    def main(self, lineage: Lineage) -> Strand | None:
        """The strand that best says which rows these are, and so not a lookup table's."""
        return self._main(lineage.strands) if lineage.strands else None

    def source_rows(self, strand: Strand | None) -> Ids:
        """The source rows behind a strand, with their repeats."""
        parts = [cells.rows for cells in self.cells(strand)] if strand else []
        return parts[0] if len(parts) == 1 else np.concatenate([NO_IDS, *parts])

    def row_set(self, lineage: Lineage) -> Ids:
        return self._row_set(self.main(lineage))

    def origins(self, lineage: Lineage) -> list[Source]:
        """The sources of its main strand."""
        return self.sources_of(self.main(lineage))

    def predictions(self, strands: Iterable[Strand]) -> Iterator[Predict]:
        """The predictions whose values some strands hold. A traced one stands for the untraced."""
        owners = (owner for strand in strands for owner, _, _ in self.owners_of(strand.rows))
        return (self.standing_for(owner) for owner in owners if isinstance(owner, Predict))

    def standing_for(self, predict: Predict) -> Predict:
        return self._trace.get(Predict, predict.like) or predict

    def units_of(self, ids: Ids) -> Ids:
        return self._units(ids, _DEEPEST)

    @cached_property
    def forecasts(self) -> dict[int, Periods]:
        """The periods of each prediction that has them, by its id."""
        return periods_of_forecasts(self._trace, self._slots)

    def predicted_for(self, predict: Predict) -> Lineage:
        """The rows that predictions are about. Those of a forecast lie after its features."""
        periods = self.forecasts.get(predict.id)
        return periods.reached if periods else predict.features

    def _sole_owner(self, ids: Ids) -> Owner | None:
        """Nearly all vectors have one, which their extremes show."""
        slot = bisect_left(self._first_ids, int(ids.min())) if len(ids) else 0
        return self._owners[slot - 1] if slot and ids.max() <= self._ends[slot] else None

    def _slots(self, ids: Ids) -> Ids:
        """Each id's owner as a position from 1, or 0."""
        slots = np.maximum(np.searchsorted(self._starts, ids) - 1, 0)
        return np.where(ids <= self._ends[slots], slots, 0)

    def _main_strand(self, strands: tuple[Strand, ...]) -> Strand:
        if len(strands) == 1:
            return strands[0]
        return max(strands, key=self._known_ids)

    def _known_ids(self, strand: Strand) -> int:
        """The ids of untraced predictions lead to no row."""
        ids = distinct(as_ids(strand.rows))
        owners = self.owners(ids) if self.has_untraced else ()
        rowless = (at for o, at, _ in owners if isinstance(o, Predict) and o.kind == "untraced")
        return int(np.count_nonzero(ids > 0)) - sum(map(len, rowless))

    def _strand_cells(self, strand: Strand) -> tuple[Cells, ...]:
        ids = as_ids(strand.rows)
        columns = frozenset(() if strand.inferred else strand.columns)
        return tuple(self._cells(Cells(columns, np.arange(len(ids)), ids), _DEEPEST))

    def _cells(self, cells: Cells, depth: int) -> Iterator[Cells]:
        for part in self._unstacked(cells):
            for owner, at, rows in self.owners(part.rows):
                owned = Cells(part.columns, part.positions[at], rows)
                if isinstance(owner, Source):
                    yield Cells(owned.columns, owned.positions, self.canonical(owner).id + 1 + rows)
                elif depth:
                    for behind in self._behind(owner, owned):
                        yield from self._cells(behind, depth - 1)

    def _unstacked(self, cells: Cells) -> Iterator[Cells]:
        """The same cells, behind all their stacks. A loop that appends makes one in each pass."""
        waiting = deque([(cells, len(self._trace.all(Stack)))])
        while waiting:
            part, left = waiting.popleft()
            bare = np.ones(len(part.rows), bool)
            for owner, at, rows in self.owners(part.rows) if left else ():
                if isinstance(owner, Stack):
                    bare[at] = False
                    owned = Cells(part.columns, part.positions[at], rows)
                    waiting.extend((each, left - 1) for each in self._behind(owner, owned))
            yield part if bare.all() else Cells(part.columns, part.positions[bare], part.rows[bare])

    def _behind(self, owner: Group | Stack | Predict, owned: Cells) -> Iterator[Cells]:
        """One step back from some of an owner's rows."""
        match owner:
            case Stack():
                which, members = owner.which.values[owned.rows], as_ids(owner.members)[owned.rows]
                for number, name in enumerate(owner.columns, 1):
                    at = which == number
                    yield Cells(frozenset(name.split(",")), owned.positions[at], members[at])
            case Group():
                into, members = members_of(owner, owned.rows)
                yield Cells(owned.columns, owned.positions[into], members)
            case Predict() if strand := self.main(self.predicted_for(owner)):
                yield Cells(frozenset(), owned.positions, as_ids(strand.rows)[owned.rows])

    def _units(self, ids: Ids, depth: int) -> Ids:
        """One number an element, equal for two elements if they describe the same row or group."""
        for _ in self._trace.all(Stack):
            stacks = [(o, at, rows) for o, at, rows in self.owners(ids) if isinstance(o, Stack)]
            if not stacks:
                break
            ids = ids.copy()
            for stack, at, rows in stacks:
                ids[at] = as_ids(stack.members)[rows]
        units = np.where(ids == 0, 0, UNKNOWN)
        for owner, at, rows in self.owners(ids) if depth else ():
            match owner:
                case Source():
                    units[at] = self.canonical(owner).id + 1 + rows
                case Group():
                    units[at] = self._group_units(owner, depth - 1)[rows]
                case Predict() if strand := self.main(self.predicted_for(owner)):
                    units[at] = self._units(strand.rows.values[rows].astype(np.int64), depth - 1)
        return units

    def _units_of_groups(self, group: Group, depth: int) -> Ids:
        """A hash of each group's members, so that two aggregations of the same rows agree."""
        mixed = self._units(as_ids(group.members), depth).astype(np.uint64)
        for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
            mixed *= np.uint64(multiplier)
            mixed ^= mixed >> np.uint64(31)
        sums = np.zeros(group.rows + 2, np.uint64)
        np.add.at(sums, np.clip(group.groups.values, 0, group.rows + 1), mixed)
        return (sums[1:-1] >> np.uint64(2)).astype(np.int64) + FIRST_GROUP_UNIT


def members_of(group: Group, rows: Ids) -> tuple[Ids, Ids]:
    """All members of some of a group's rows: which of the `rows` each went into, and its id."""
    order = np.argsort(group.groups.values, kind="stable")
    which, at = _places_of(group.groups.values[order], rows + 1)
    return which, as_ids(group.members)[order[at]]


def _places_of(keys: NDArray[np.integer], wanted: Ids) -> tuple[Ids, Ids]:
    """Each place in the sorted `keys` that holds one of the `wanted`: which one, and the place."""
    first, last = np.searchsorted(keys, [wanted, wanted + 1])
    sizes = last - first
    at = np.repeat(last - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
    return np.repeat(np.arange(len(wanted)), sizes), at


def as_ids(vector: Vector) -> Ids:
    return vector.values.astype(np.int64)


def distinct(*parts: Ids) -> Ids:
    """The sorted union. `np.unique` hashes, which takes many times as long on ids."""
    ids = np.sort(np.concatenate([NO_IDS, *parts]))
    return np.concatenate([ids[:1], ids[1:][ids[1:] != ids[:-1]]])


def within(rows: Ids, others: Ids) -> bool:
    return bool(len(rows) and np.isin(rows, others).all())


def disjoint(rows: Ids, others: Ids) -> bool:
    return not np.isin(rows, others).any()


def may_share_columns(one: frozenset[str], other: frozenset[str]) -> bool:
    """Without names, they may be any columns."""
    return not (one and other and one.isdisjoint(other))
