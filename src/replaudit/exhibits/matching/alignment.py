"""Lay a table over one output, under one mapping of records and one of fields.

Evidence is counted in bits. Each number that matches earns what its digits make unlikely. Each
choice of a row or a column costs what it takes to name it: little if a label or the order points to
it, and much in a long file. So a source must explain more than the freedom to search could.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from replaudit.exhibits.matching import labels
from replaudit.exhibits.matching.output_index import Candidate
from replaudit.exhibits.matching.paper_table import Counterpart, PaperTable, View
from replaudit.exhibits.sheet import Floats, Ints, Mask

_MISS = 3.0
_LABELLED = 0.5
_MOST_TIES = 20
# Beyond this many records for each of the table's, an output has room for chance matches.
_LONG = 4


@dataclass(frozen=True, eq=False)
class Block:
    """Records and fields of the table, in `view`, that map to those of an output, in `source`."""

    exhibit: PaperTable
    view: View
    candidate: Candidate
    source: View
    records: Mapping[int, int]
    fields: Mapping[int, int]
    gain: float
    pointed: bool

    @property
    def long(self) -> bool:
        return len(self.source.matrix) > _LONG * len(self.view.matrix)

    @cached_property
    def cells(self) -> Ints:
        records, fields = self.exhibit.flat(self.view)
        return np.flatnonzero(np.isin(records, [*self.records]) & np.isin(fields, [*self.fields]))

    @cached_property
    def spots(self) -> list[tuple[int, int]]:
        """The record and field in the output of each of `cells`."""
        records, fields = (each[self.cells].tolist() for each in self.exhibit.flat(self.view))
        return [(self.records[r], self.fields[f]) for r, f in zip(records, fields, strict=True)]

    def counterparts(self, among: Mask) -> Iterator[tuple[int, Counterpart]]:
        """For some of its `cells`."""
        for k in np.flatnonzero(among):
            yield int(self.cells[k]), self.counterpart(*self.spots[k])

    def counterpart(self, record: int, field: int) -> Counterpart:
        return Counterpart(self.candidate.output, self.source.index(record, field))

    @cached_property
    def matched(self) -> Mask:
        return self.exhibit.holds(self.cells, np.array([self.source.matrix[s] for s in self.spots]))


def best_block(exhibit: PaperTable, candidate: Candidate, active: Mask) -> Block | None:
    """Of the best ways to lay the `active` numbers over an output, the one that matches most."""
    cells, where = candidate.hits(exhibit, active)
    if not len(cells):
        return None
    overlays = (
        _Overlay(exhibit, view, candidate, source, active, cells, *source.flat(*where))
        for view in exhibit.views
        for source in candidate.views
    )
    blocks = [block for overlay in overlays if (block := overlay.block())]
    best = max((block.gain for block in blocks), default=0)
    rivals = (block for block in blocks if block.gain >= min(best, 0.75 * best))
    return max(rivals, key=lambda block: (block.matched.sum(), block.gain), default=None)


def realigned(block: Block, decoy: PaperTable) -> float:
    """What another table gains on a block's output, with the freedom that the block had."""
    active = np.isin(decoy.flat(block.view)[1], [*block.fields])
    cells, where = block.candidate.hits(decoy, active)
    hits = cells, *block.source.flat(*where)
    overlay = _Overlay(decoy, block.view, block.candidate, block.source, active, *hits)
    found = overlay.block() if len(cells) else None
    return max(found.gain, 0) if found else 0


@dataclass
class _Overlay:
    """Number `hit_cells[k]` can stand for the value at `hit_records[k]`, `hit_fields[k]`."""

    exhibit: PaperTable
    view: View
    candidate: Candidate
    source: View
    active: Mask
    hit_cells: Ints
    hit_records: Ints
    hit_fields: Ints

    def __post_init__(self) -> None:
        self.records, self.fields = self.exhibit.flat(self.view)
        self.length, self.width = self.source.matrix.shape

    def block(self) -> Block | None:
        fields = self._fields_by_values()
        records = self._map_records(fields)
        if (again := self._fields_by_records(records)) != fields:
            fields, records = again, self._map_records(again)
        return self._pruned(self._uncrossed(records), fields) if records and fields else None

    def _fields_by_values(self) -> dict[int, int]:
        cells, columns = np.divmod(
            np.unique(self.hit_cells * self.width + self.hit_fields), self.width
        )
        bits = self.exhibit.bits[cells]
        weights = np.maximum(bits - math.log2(self.length), bits / 10)
        return _assign(self.fields[cells], columns, weights, self._fields_alike)

    def _fields_by_records(self, records: dict[int, int]) -> dict[int, int]:
        kept = _lookup(records, self.records[self.hit_cells]) == self.hit_records
        cells = self.hit_cells[kept]
        weights, entries = self.exhibit.bits[cells], self.fields[cells] // self.view.parts
        # Standard errors look alike across models, so they follow their estimates.
        weights = weights * np.sqrt(np.bincount(entries, weights)[entries])
        return _assign(self.fields[cells], self.hit_fields[kept], weights, self._fields_alike)

    def _map_records(self, fields: dict[int, int]) -> dict[int, int]:
        kept = _lookup(fields, self.fields[self.hit_cells]) == self.hit_fields
        cells = self.hit_cells[kept]
        weights = self.exhibit.bits[cells]
        return _assign(self.records[cells], self.hit_records[kept], weights, self._records_alike)

    def _records_alike(self, record: int, other: int) -> bool:
        return labels.alike(self.view.records[record], self.source.records[other])

    def _fields_alike(self, field: int, other: int) -> bool:
        return labels.alike(self.view.field_label(field), self.source.field_label(other))

    def _uncrossed(self, records: dict[int, int]) -> dict[int, int]:
        """Values under each other's labels are not a reordering: there the labels decide."""
        ours = {r: labels.plain(self.view.records[r]) for r in records}
        theirs = {labels.plain(self.source.records[other]): other for other in records.values()}
        crossed = {
            record: theirs[label]
            for record, label in ours.items()
            if labels.is_worded(label) and theirs.get(label, records[record]) != records[record]
        }
        swapped = sorted(crossed.values()) == sorted(records[record] for record in crossed)
        return records | crossed if swapped and len(theirs) == len(records) else records

    def _pruned(self, records: dict[int, int], fields: dict[int, int]) -> Block | None:
        """Keep the records and fields that pay for themselves, and small ones that match wholly."""
        earned, missed = self._earnings(records, fields)
        ours = np.array(sorted(records)), np.array(sorted(fields))
        costs = (
            np.fromiter(_costs(records, self.length, self._records_alike), float),
            np.fromiter(_costs(fields, self.width, self._fields_alike), float),
        )
        kept = [np.ones(len(records), bool), np.ones(len(fields), bool)]
        for axis in (0, 1, 0, 1):
            grid = earned if axis == 0 else earned.T
            kept[axis] = grid[:, kept[1 - axis]].sum(axis=1) > costs[axis]
        if not (kept[0].any() and kept[1].any()):
            return None
        gain = earned[np.ix_(*kept)].sum() - sum(
            costs[axis][kept[axis]].sum() + _choosing(kept[axis].sum(), size)
            for axis, size in enumerate(self.view.matrix.shape)
        )
        pointed = costs[0] < math.log2(self.length) / 2
        roomy = self.length > _LONG * len(self.view.matrix)
        hit = earned > 0
        hits, misses = hit[kept[0]].sum(axis=0), missed[kept[0]].sum(axis=0)
        entries = ours[1] // self.view.parts
        beside = np.isin(entries, entries[kept[1]])
        kept[1] |= np.where(beside, (hits > 0) & (hits >= misses), (hits > 1) & (misses == 0))
        if self.candidate.output.kind == "model":
            # A model gives an error only together with its estimate.
            estimated = entries[kept[1] & (ours[1] % self.view.parts == 0)]
            kept[1] &= np.isin(entries, estimated) | (len(estimated) == 0)
        whole = hit[:, kept[1]].any(axis=1) & ~missed[:, kept[1]].any(axis=1)
        kept[0] |= whole & (pointed | (not roomy))
        return Block(
            self.exhibit,
            self.view,
            self.candidate,
            self.source,
            records={r: records[r] for r in ours[0][kept[0]].tolist()},
            fields={f: fields[f] for f in ours[1][kept[1]].tolist()},
            gain=float(gain),
            pointed=bool(pointed[kept[0]].mean() > 0.5),
        )

    def _earnings(self, records: dict[int, int], fields: dict[int, int]) -> tuple[Floats, Mask]:
        """By mapped record and field, in the table's order: the bits earned, and the misses."""
        rows, columns = _lookup(records, self.records), _lookup(fields, self.fields)
        cells = np.flatnonzero(self.active & (rows >= 0) & (columns >= 0))
        held = self.exhibit.holds(cells, self.source.matrix[rows[cells], columns[cells]])
        in_column = self.hit_fields == columns[self.hit_cells]
        counts = np.bincount(self.hit_cells[in_column], minlength=len(rows))[cells]
        # A value that fills its column shows little, whatever its digits.
        others = np.where(counts > 0, np.maximum(counts - 1, 1e-9), self.length)
        bits = np.minimum(self.exhibit.bits[cells], np.log2(2 * self.length / others))
        at = (
            np.searchsorted(sorted(records), self.records[cells]),
            np.searchsorted(sorted(fields), self.fields[cells]),
        )
        earned, missed = (np.zeros((len(records), len(fields)), kind) for kind in (float, bool))
        earned[at], missed[at] = np.where(held, bits, -_MISS), ~held
        return earned, missed


def _lookup(mapping: dict[int, int], keys: Ints) -> Ints:
    table = np.full(max([int(keys.max(initial=0)), *mapping]) + 1, -1)
    table[list(mapping)] = list(mapping.values())
    found: Ints = table[keys]
    return found


def _assign(
    ours: Ints, theirs: Ints, weights: Floats, alike: Callable[[int, int], bool]
) -> dict[int, int]:
    """Pair one to one, heaviest first. A tie goes to a like label, or else keeps the order."""
    size = int(theirs.max(initial=0)) + 1
    pairs, inverse = np.unique(ours * size + theirs, return_inverse=True)
    totals = np.bincount(inverse, weights).round(6)
    order = np.lexsort((pairs, -totals))
    options: dict[tuple[float, int], list[int]] = {}
    for total, pair in zip(totals[order].tolist(), pairs[order].tolist(), strict=True):
        options.setdefault((total, pair // size), []).append(pair % size)
    chosen: dict[int, int] = {}
    taken: set[int] = set()
    for (_, one), tied in options.items():
        if one in chosen or not (free := [other for other in tied if other not in taken]):
            continue
        if len(free) > 1:
            before = chosen.get(max((k for k in chosen if k < one), default=-1), -1)
            free.sort(key=lambda other: other < before)
            free = [other for other in free[:_MOST_TIES] if alike(one, other)] or free
        chosen[one] = free[0]
        taken.add(free[0])
    return chosen


def _costs(
    mapping: dict[int, int], size: int, alike: Callable[[int, int], bool]
) -> Iterator[float]:
    """The bits that name each partner: by its label, by a step from the last, or outright."""
    last, last_step = -1, 1
    for one, other in sorted(mapping.items()):
        step = other - last
        by_step = 1.0 if step == last_step else 1.5 + 2 * math.log2(step) if step > 0 else math.inf
        yield min(_LABELLED if alike(one, other) else by_step, math.log2(size) + 0.5)
        last, last_step = other, step


def _choosing(count: int, size: int) -> float:
    """The bits that it takes to say which of the table's records or fields are explained."""
    return min(math.log2(math.comb(size, int(count))), 2 * math.log2(size))
