"""Rows and columns that the paper prints in another unit: times 100, or in thousands."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from replaudit.exhibits.matching.alignment import Block
from replaudit.exhibits.matching.output_index import SHORT, OutputIndex
from replaudit.exhibits.matching.paper_table import PaperTable
from replaudit.exhibits.matching.search import STRONG, Search
from replaudit.exhibits.sheet import Floats, Ints, Mask
from replaudit.words.lists import holds

_FACTORS = np.array([1e2, 1e3, 1e1, 1e4, 1e5, 1e6, 1e-3, 1e-6, 1e-2, 1e-1, 1e-9])
_MISS = 2.0
# What a line must show beyond the choice of its factor and its place.
_BORNE_OUT = 5.0
_MOST = 0.6
# A factor nearer to one may as well be the work of an earlier run.
_APART = 1.25


def rescaled(search: Search, among: Mask) -> PaperTable:
    """The table with a factor for those lines, `among` some numbers, that match only under one."""
    exhibit = search.exhibit
    strong = [block for block in search.blocks if block.gain >= STRONG]
    unexplained = among & exhibit.exact & (exhibit.values != 0) & (exhibit.scales == 1)
    for block in strong:
        unexplained[block.cells[block.matched]] = False
    if not unexplained.any():
        return exhibit
    scales = exhibit.scales.copy()
    for block in strong:
        for cells, factor in _beside(block, unexplained):
            scales[cells[among[cells]]] = factor
            unexplained[cells] = False
    for cells, factor in _elsewhere(exhibit, search.outputs, unexplained):
        scales[cells] = factor
    return exhibit if (scales == exhibit.scales).all() else exhibit.rescaled(scales)


def _beside(block: Block, unexplained: Mask) -> Iterator[tuple[Ints, float]]:
    """The records and fields of a table that a block's output gives under a factor."""
    records, fields = block.exhibit.flat(block.view)
    matrix = block.source.matrix
    sides = (
        (records, block.records, fields, block.fields, matrix),
        (fields, block.fields, records, block.records, matrix.T),
    )
    for lines, placed, crossing, crossed, values in sides:
        inside = np.isin(crossing, [*crossed])
        for line in np.unique(lines[inside & unexplained]).tolist():
            cells = np.flatnonzero(inside & (lines == line))
            places = _places(line, placed, len(values))
            given = values[np.ix_(places, [crossed[k] for k in crossing[cells].tolist()])]
            if unexplained[cells].any() and (
                found := _factor(block.exhibit, cells, given)
                or _named_unit(block.exhibit, cells, given)
            ):
                yield found


def _places(line: int, placed: Mapping[int, int], count: int) -> Sequence[int]:
    if line in placed:
        return [placed[line]]
    return sorted(set(range(count)) - set(placed.values())) if count <= SHORT else []


def _factor(exhibit: PaperTable, cells: Ints, given: Floats) -> tuple[Ints, float] | None:
    """The best factor for one line against some lines of an output, and the numbers that take it.

    One number that is ten times too large is a slip, unless its label names a unit.
    """
    printed, halves = exhibit.values[cells], exhibit.halves[cells] * (1 + 1e-6)
    plain = abs(given - printed) <= halves
    open_ = ~plain & (printed != 0) & exhibit.exact[cells]
    held = open_ & (abs(given * _FACTORS[:, None, None] - printed) <= halves)
    missed = open_ & ~held & ~exhibit.sizes[cells]
    gains = held @ exhibit.bits[cells] - _MISS * missed.sum(axis=-1)
    if not gains.size or gains.max() < math.log2(gains.size) + _BORNE_OUT:
        return None
    k, row = np.unravel_index(gains.argmax(), gains.shape)
    hits, factor = cells[held[k, row]], float(_FACTORS[k])
    if len(hits) == 1 and not any(holds(name, "rescaled") for name in exhibit.names(hits[0])):
        return None
    with np.errstate(all="ignore"):
        # A count or a test statistic keeps its scale, even where it differs.
        powers = np.log10(abs(printed / given[row]))
    nearer = abs(powers - math.log10(factor)) < abs(powers)
    vanishes = (printed == 0) & ~plain[row]
    return cells[held[k, row] | (missed[k, row] & nearer) | vanishes], factor


def _named_unit(exhibit: PaperTable, cells: Ints, given: Floats) -> tuple[Ints, float] | None:
    """A row "per standard deviation" may have any factor, if all its numbers share it."""
    if len(cells) < 2 or not all(holds(exhibit.names(cell)[0], "named_unit") for cell in cells):
        return None
    printed, halves = exhibit.values[cells], exhibit.halves[cells]
    with np.errstate(all="ignore"):
        ends = np.sort([(printed - halves) / given, (printed + halves) / given], axis=0)
    low, high = ends[0].max(axis=1), ends[1].min(axis=1)
    rows = np.flatnonzero((low > 0) & (low <= high) & ((low > _APART) | (high < 1 / _APART)))
    return (cells, float(low[rows[0]] + high[rows[0]]) / 2) if len(rows) == 1 else None


def _elsewhere(
    exhibit: PaperTable, index: OutputIndex, unexplained: Mask
) -> Iterator[tuple[Ints, float]]:
    """Whole columns or rows of which nothing was found, from an output of their own."""
    wanted = unexplained & ~exhibit.shared
    lines = [
        line & wanted
        for axis in (exhibit.columns, exhibit.rows)
        for line in (axis == np.unique(axis)[:, None])
        if (line & wanted).sum() >= max(2, _MOST * (line & ~exhibit.shared).sum())
    ]
    choosing = math.log2(len(_FACTORS) * max(len(index.candidates), 1))
    for factor in _FACTORS.tolist() if lines else ():
        trial = exhibit.rescaled(np.where(wanted, factor, exhibit.scales))
        present = index.presence(trial) & (index.sizes <= SHORT)
        promising = np.zeros(len(index.candidates), bool)
        for line in lines:
            holders = np.flatnonzero(present[line].mean(axis=0) >= _MOST)
            chances = np.outer(2.0 ** -exhibit.bits[line], index.sizes[holders])
            telling = -np.log2(-np.expm1(-chances)) * present[line][:, holders]
            promising[holders[telling.sum(axis=0) >= choosing]] = True
        outputs = [index.candidates[k].output for k in np.flatnonzero(promising)]
        for block in Search(trial, OutputIndex(outputs)).blocks if outputs else ():
            own = wanted[block.cells]
            shown = exhibit.bits[block.cells[own & block.matched]].sum()
            if min(block.gain, shown) >= STRONG + choosing / 2 and (own & block.matched).sum() > 2:
                yield _lines_of(exhibit, block.cells[own & block.matched], wanted), factor


def _lines_of(exhibit: PaperTable, cells: Ints, wanted: Mask) -> Ints:
    """With the numbers that match go the others of their fields, or of their one row."""
    lines = exhibit.rows if np.ptp(exhibit.rows[cells]) == 0 else exhibit.fields
    return np.flatnonzero(wanted & np.isin(lines, lines[cells]))
