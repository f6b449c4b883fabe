"""All outputs' numbers in one sorted index, which says where a table's numbers occur."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from replaudit.exhibits.matching import labels
from replaudit.exhibits.matching.paper_table import PaperTable, View
from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.sheet import Floats, Ints, Mask
from replaudit.grouping import grouped

# An output with more numbers than this holds data or predictions, and not a table of results.
SHORT = 5000
_MOST_HITS = 400


@dataclass(frozen=True, eq=False)
class Candidate:
    """An output, prepared for looking numbers up in it."""

    output: Output

    @cached_property
    def views(self) -> tuple[View, View]:
        return View(self.output.sheet, turned=False), View(self.output.sheet, turned=True)

    @cached_property
    def _sorted(self) -> tuple[Floats, Ints]:
        values = self.output.sheet.values.ravel()
        order = np.argsort(values)
        return values[order], order

    @cached_property
    def rows_by_label(self) -> dict[str, list[int]]:
        names = self.output.sheet.rows
        worded = (row for row, name in enumerate(names) if labels.is_worded(name))
        return grouped(worded, lambda row: labels.plain(names[row]))

    def hits(self, exhibit: PaperTable, active: Mask) -> tuple[Ints, tuple[Ints, ...]]:
        """Pairs of an `active` number and the index of a value that it can stand for.

        A number that occurs very often is sought only in rows with its own label.
        """
        values, order = self._sorted
        first, last = _stretches(values, exhibit)
        common = (last - first).sum(axis=1) > _MOST_HITS
        sizes = np.where((active & ~common)[:, None], last - first, 0).ravel()
        at = np.repeat(last.ravel() - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
        cells, found = [np.repeat(np.arange(sizes.size) // first.shape[1], sizes)], [order[at]]
        sheet = self.output.sheet.values
        for cell in np.flatnonzero(active & common):
            label = labels.plain(exhibit.sheet.rows[exhibit.rows[cell]])
            for row in self.rows_by_label.get(label, ())[:_MOST_HITS]:
                held = np.flatnonzero(exhibit.holds(np.array([cell]), sheet[row].reshape(1, -1)))
                cells.append(np.full(len(held), cell))
                found.append(row * sheet[row].size + held)
        return np.concatenate(cells), np.unravel_index(np.concatenate(found), sheet.shape)


class OutputIndex:
    def __init__(self, outputs: Sequence[Output]) -> None:
        self.candidates = [Candidate(output) for output in outputs]
        values = [output.sheet.values.ravel() for output in outputs]
        owners = np.repeat(np.arange(len(values), dtype=np.int32), [len(each) for each in values])
        flat = np.concatenate([np.empty(0), *values])
        known = np.flatnonzero(np.isfinite(flat))
        order = known[np.argsort(flat[known])]
        self._values, self._owners = flat[order], owners[order]
        self.sizes = np.bincount(self._owners, minlength=len(values))

    def labelled(self, names: Iterable[str]) -> list[Candidate]:
        """The short outputs that have rows with most of some plain labels."""
        wanted = set(names)
        counts = Counter(each for name in wanted for each in self._by_label.get(name, ()))
        return [candidate for candidate, count in counts.items() if 2 * count > len(wanted)]

    @cached_property
    def _by_label(self) -> dict[str, list[Candidate]]:
        found: dict[str, list[Candidate]] = {}
        for candidate, size in zip(self.candidates, self.sizes, strict=True):
            for label in candidate.rows_by_label if size <= SHORT else ():
                found.setdefault(label, []).append(candidate)
        return found

    def presence(self, exhibit: PaperTable) -> Mask:
        """For each number of the table and each output, whether the output has it."""
        present = np.zeros((len(exhibit), len(self.candidates)), bool)
        first, last = _stretches(self._values, exhibit)
        for cell, reading in zip(*np.nonzero(last > first), strict=True):
            present[cell, self._owners[first[cell, reading] : last[cell, reading]]] = True
        return present


def _stretches(values: Floats, exhibit: PaperTable) -> tuple[Ints, Ints]:
    first = np.searchsorted(values, exhibit.low)
    return first, np.maximum(np.searchsorted(values, exhibit.high, side="right"), first)
