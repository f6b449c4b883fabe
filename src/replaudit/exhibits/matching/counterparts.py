"""For each number of a table, the output value that it is, or that it should have been."""

from collections.abc import Iterable

import numpy as np

from replaudit.exhibits.matching import (
    arithmetic,
    implied_places,
    inference_variants,
    label_matches,
    labels,
    near_columns,
    quantities,
)
from replaudit.exhibits.matching.alignment import Block
from replaudit.exhibits.matching.paper_table import Counterpart, PaperTable
from replaudit.exhibits.matching.search import STRONG, Search
from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.sheet import Sheet

# A model says the most about where a number came from.
_PREFERRED = ("model", "scores", "file", "printed")


class Counterparts:
    """The steps go from the surest to the least sure, and each fills only what is still open."""

    def __init__(self, exhibit: PaperTable, search: Search) -> None:
        blocks = search.blocks
        self._exhibit = exhibit
        self._strong = sorted((block for block in blocks if block.gain >= STRONG), key=_rank)
        self.found: dict[int, Counterpart] = {}
        self._take_fields()
        self._take_variants()
        self._release_plain_errors()
        self._take_worked_out()
        for block in self._strong:
            self._take(implied_places.counterparts(block, self._strong, self._open()))
        self._release_plain_errors()
        self._take_weak([block for block in blocks if block.gain < STRONG])
        self._take_named(search)
        self._take_variants()
        self._take_freedom()
        self._take_worked_out()
        self._take(near_columns.columns(exhibit, self._strong, search.outputs, self._open()))

    def holds(self, cell: int) -> bool:
        return cell in self.found and self.found[cell].holds(self._exhibit, cell)

    def _take_fields(self) -> None:
        """Each field goes to the block that misses least in it.

        So robust errors that were printed beat the model's own, and a number copied from a similar
        model does not pass as matched.
        """
        fields = [
            (block, self._exhibit.flat(block.view)[1][block.cells] == field)
            for block in self._strong
            for field in block.fields
        ]
        fields.sort(key=lambda each: 1 - each[0].matched[each[1]].mean() if each[1].any() else 1)
        for block, among in fields:
            self._take(block.counterparts(among))

    def _take_variants(self) -> None:
        wanting = {cell for cell in range(len(self._exhibit)) if not self.holds(cell)}
        terms = {
            cell: (each.output, each.index[0])
            for cell, each in self.found.items()
            if each.output.kind == "model" and each.index[1] == 0 and not labels.is_fit(each.label)
        }
        self.found.update(inference_variants.variants(self._exhibit, terms, wanting))

    def _take_freedom(self) -> None:
        """A test statistic or a residual error is followed by its degrees of freedom."""
        exhibit = self._exhibit
        for cell in self._open():
            leading = self.found.get(cell - int(exhibit.parts[cell]))
            if leading and leading.output.kind == "model" and exhibit.shared[cell]:
                rows = leading.output.sheet.rows
                for row in (row for row, name in enumerate(rows) if name.endswith(" df")):
                    if (freedom := Counterpart(leading.output, (row, 0, 0))).holds(exhibit, cell):
                        self.found[cell] = freedom

    def _take_weak(self, blocks: list[Block]) -> None:
        """Weak blocks count beside strong ones, or if together they give the whole table."""
        held = {cell for block in blocks for cell in block.cells[block.matched].tolist()}
        whole = (
            len(held) == len(self._exhibit) and sum(block.gain for block in blocks) >= STRONG / 2
        )
        for block in sorted(blocks, key=_rank) if self._strong or whole else ():
            self._take(block.counterparts(block.matched))

    def _release_plain_errors(self) -> None:
        """A model's own errors say nothing of robust ones, which equal some of them by chance.

        But one that is far off, where all others are equal, is a slip.
        """
        if not quantities.corrects_errors(self._exhibit.table):
            return
        fields = self._exhibit.fields
        plain = [c for c, each in self.found.items() if _is_inference(each)]
        missed = [cell for cell in plain if not self.holds(cell)]
        if len(missed) == 1 < len(plain) - 1:
            given = self._exhibit.as_printed(missed[0], self.found[missed[0]].value)
            ratio = self._exhibit.numbers[missed[0]].value / (given or np.inf)
            if abs(ratio - 1) > 2 * near_columns.NEAR:
                return
        for field in {fields[cell] for cell in missed}:
            cells = [cell for cell in plain if fields[cell] == field]
            if sum(self._exhibit.bits[cell] for cell in cells if self.holds(cell)) < 2 * STRONG:
                for cell in cells:
                    del self.found[cell]

    def _take_named(self, search: Search) -> None:
        """Names fill in what is equal first. They accuse no number that may have another source."""
        if not self._open():
            return
        exhibit, shortlist = self._exhibit, search.shortlist()
        scores = [each.output for each in search.outputs.candidates if each.output.kind == "scores"]
        proposals = [
            *label_matches.by_shape(exhibit, shortlist),
            *label_matches.by_reading_order(exhibit, shortlist),
            *label_matches.by_both_labels(exhibit, shortlist),
            *label_matches.by_row_labels(exhibit, shortlist, self.found),
            *label_matches.by_model(exhibit, shortlist),
            *label_matches.by_metric(exhibit, scores, self.found),
            *(label_matches.by_statistic(exhibit, shortlist) if self.found else ()),
        ]
        pairs = [pair for proposal in proposals for pair in proposal.items()]
        self._take((cell, each) for cell, each in pairs if each.holds(exhibit, cell))
        self._take_worked_out()
        if len(self._open()) <= len(self.found):
            self._take((c, each) for c, each in pairs if not search.elsewhere(c, each.output))
            self._release_plain_errors()

    def _take(self, pairs: Iterable[tuple[int, Counterpart]]) -> None:
        for cell, counterpart in pairs:
            if np.isfinite(counterpart.value) and not self._is_spoken_for(cell, counterpart):
                self.found.setdefault(cell, counterpart)

    def _is_spoken_for(self, cell: int, counterpart: Counterpart) -> bool:
        """The value that an estimate has says nothing against the number in its brackets."""
        leading = cell - int(self._exhibit.parts[cell])
        if leading == cell or not self.holds(leading) or counterpart.holds(self._exhibit, cell):
            return False
        taken = self.found[leading]
        return taken.output is counterpart.output and taken.index == counterpart.index

    def _take_worked_out(self) -> None:
        known = {cell: each.value for cell, each in self.found.items() if self.holds(cell)}
        if not (known and self._open()):
            return
        values = arithmetic.worked_out(self._exhibit, known)
        sheet = Sheet(np.reshape([*values.values()], (-1, 1, 1)), [""] * len(values), [""])
        shipped = self.found[min(known)].output.shipped
        output = Output("arithmetic on the table's other numbers", "file", sheet, shipped)
        self._take((cell, Counterpart(output, (row, 0, 0))) for row, cell in enumerate(values))

    def _open(self) -> list[int]:
        return [cell for cell in range(len(self._exhibit)) if cell not in self.found]


def _is_inference(counterpart: Counterpart) -> bool:
    return counterpart.output.kind == "model" and counterpart.index[1] > 0


def _rank(block: Block) -> tuple[int, float]:
    return _PREFERRED.index(block.candidate.output.kind), -block.gain
