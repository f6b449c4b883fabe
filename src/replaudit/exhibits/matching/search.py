"""Find the blocks of a table that outputs explain."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from replaudit.exhibits.matching import decoys
from replaudit.exhibits.matching.alignment import Block, best_block
from replaudit.exhibits.matching.output_index import SHORT, Candidate, OutputIndex
from replaudit.exhibits.matching.paper_table import PaperTable
from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.sheet import Mask

# A block this many bits ahead arises by chance less than once in 250 searches.
STRONG = 8.0
_TRIED = 3
_ABSENT = 2.0
_SHORTLIST = 24


class Search:
    def __init__(self, exhibit: PaperTable, outputs: OutputIndex) -> None:
        self.exhibit, self.outputs = exhibit, outputs
        self._present = outputs.presence(exhibit)
        self._choosing = math.log2(2 * max(len(outputs.candidates), 1))

    @cached_property
    def blocks(self) -> list[Block]:
        """Each block's `gain` is what is left after the decoys and the choice among outputs."""
        found: list[Block] = []
        tried: set[int] = set()
        unexplained = np.ones(len(self.exhibit), bool)
        for number in self._promising(unexplained):
            if number not in tried:
                tried.add(number)
                for block in self._blocks_in(self.outputs.candidates[number]):
                    found.append(block)
                    unexplained[block.cells[block.matched]] &= block.gain < STRONG
        return found

    def nearest(self) -> tuple[Candidate, int] | None:
        """Of outputs that hold about as many of the numbers, the one that is most like a table.

        With it comes how many occur anywhere in it, which alone proves nothing.
        """
        counts = self._present.sum(axis=0)
        if not counts.any():
            return None
        width = len(self.exhibit.sheet.columns)
        number = min(
            np.flatnonzero(counts >= 0.9 * counts.max()),
            key=lambda n: abs(len(self.outputs.candidates[n].output.sheet.columns) - width),
        )
        return self.outputs.candidates[number], int(counts[number])

    def elsewhere(self, cell: int, besides: Output | None = None) -> bool:
        """Whether a number was printed or written that no model or score accounts for.

        The study may then have computed it in a way that was not traced.
        """
        holders = np.flatnonzero(self._present[cell] & (self.outputs.sizes <= SHORT))
        outputs = (self.outputs.candidates[number].output for number in holders)
        kinds = {output.kind for output in outputs if output is not besides}
        return bool(kinds) and kinds.isdisjoint(("model", "scores"))

    def shortlist(self) -> list[Candidate]:
        """The short outputs that hold the most of the table."""
        bits = (self.exhibit.bits @ self._present) * (self.outputs.sizes <= SHORT)
        best = np.argsort(-bits, kind="stable")[:_SHORTLIST]
        return [self.outputs.candidates[number] for number in best if bits[number]]

    def scattered(self, cells: Mask) -> bool:
        """Whether short outputs hold most of some numbers, and clearly more than of false ones."""
        short = self.outputs.sizes <= SHORT
        decoy = self.outputs.presence(decoys.shifted(self.exhibit, np.random.default_rng(0)))
        true, false = (p[cells][:, short].any(axis=1).mean() for p in (self._present, decoy))
        return bool(true >= 0.6 and true - false >= 0.25)

    def _promising(self, unexplained: Mask) -> Iterator[int]:
        """Outputs that hold the telling numbers of the table, a column or a row, models first."""
        exhibit, sizes = self.exhibit, np.maximum(self.outputs.sizes, 1)
        expected = np.outer(2.0**-exhibit.bits, sizes).astype(np.float32)
        # A number that is there counts as far as chance would not put it there.
        telling = np.where(self._present, -np.log2(-np.expm1(-expected)), np.float32(-_ABSENT))
        models = np.array([c.output.kind == "model" for c in self.outputs.candidates], bool)
        columns = [exhibit.columns == column for column in np.unique(exhibit.columns)]
        rows = [exhibit.rows == row for row in np.unique(exhibit.rows)]
        everything = np.ones(len(exhibit), bool)
        every = np.ones_like(models)
        searches = [(line, models, _TRIED) for line in columns]
        searches += [(line, every, _TRIED) for line in (everything, *columns, *rows)]
        # Before a table is left without a source, look further down the list.
        searches += [(line, every, 5 * _TRIED) for line in (everything, *columns[:_TRIED])]
        for line, among, most in searches:
            if not unexplained[line].any():
                continue
            eligible = np.flatnonzero(among & self._present[line].any(axis=0))
            weights = telling[line].sum(axis=0)[eligible]
            for number in eligible[np.argsort(-weights)[:most]]:
                if unexplained[line].any():
                    yield int(number)
        held = self._present.mean(axis=0) * (sizes > SHORT / 10)
        for number in np.argsort(-held)[: 2 * _TRIED]:
            if held[number] >= 0.5 and unexplained.any():
                yield int(number)

    def _blocks_in(self, candidate: Candidate) -> Iterator[Block]:
        """A long-form output can give several columns, each from rows of its own."""
        active = np.ones(len(self.exhibit), bool)
        while (
            block := best_block(self.exhibit, candidate, active)
        ) and block.gain > self._choosing:
            if (gain := decoys.advantage(block) - self._choosing) <= 0:
                return
            yield replace(block, gain=gain)
            active[block.cells] = False
