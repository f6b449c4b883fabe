"""For each number of a table, the output value that it is, or that it should have been."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from replaudit.matching import arithmetic, labels, naming, wording
from replaudit.matching.alignment import Block
from replaudit.matching.pool import Candidate, Pool
from replaudit.matching.search import STRONG, Search
from replaudit.matching.target import Ints, Target, View
from replaudit.outputs.output import Output
from replaudit.paper.sheet import Index, Sheet

# A model says the most about where a number came from.
_PREFERRED = ("model", "scores", "file", "printed")
# Values this far apart, relative to their size, may be one quantity from two runs.
NEAR = 0.25


@dataclass(frozen=True)
class Counterpart:
    """`firm` says that numbers around it match, and not merely that it is near."""

    output: Output
    index: Index
    firm: bool = True

    @property
    def value(self) -> float:
        return float(self.output.sheet.values[self.index])


class Counterparts:
    """The steps go from the surest to the least sure, and each fills only what is still open."""

    def __init__(self, target: Target, search: Search, pool: Pool) -> None:
        blocks = search.blocks()
        self._target, self._pool = target, pool
        self._strong = sorted((block for block in blocks if block.gain >= STRONG), key=_rank)
        self.found: dict[int, Counterpart] = {}
        self._take_fields()
        self._release_plain_errors()
        self._take_worked_out()
        for block in self._strong:
            self._extend(block)
        self._release_plain_errors()
        self._take_weak([block for block in blocks if block.gain < STRONG])
        self._take_named(search)
        self._take_worked_out()
        for field in self._open_fields():
            self._take_near(field)

    def holds(self, cell: int) -> bool:
        found = self.found.get(cell)
        return bool(found and self._target.holds(np.array([cell]), np.array([found.value]))[0])

    def _put(
        self, cell: int, source: View, output: Output, spot: tuple[int, int], firm: bool = True
    ) -> None:
        if np.isfinite(source.matrix[spot]):
            self.found[int(cell)] = Counterpart(output, source.index(*spot), firm)

    def _take_fields(self) -> None:
        """Each field goes to the block that misses least in it.

        So robust errors that were printed beat the model's own, and a number copied from a similar
        model does not pass as matched.
        """
        fields = [
            (block, np.flatnonzero(self._target.flat(block.view)[1][block.cells] == field))
            for block in self._strong
            for field in block.fields
        ]
        for block, at in sorted(
            fields, key=lambda each: 1 - each[0].matched[each[1]].mean() if len(each[1]) else 1
        ):
            for k in at:
                if block.cells[k] not in self.found:
                    self._put(block.cells[k], block.source, block.candidate.output, block.spots[k])

    def _extend(self, block: Block) -> None:
        """A record or a field in which nothing matches can still have its place in the output."""
        records, fields = self._target.flat(block.view)
        for cell in self._open():
            record, field = int(records[cell]), int(fields[cell])
            row: int | None
            column: int | None
            if field in block.fields:
                row, column = self._row_for(block, record), block.fields[field]
            elif record in block.records:
                row, column = block.records[record], self._column_for(block, field)
                if column is None:
                    column = self._column_in_step(block, cell, field, row)
            else:
                continue
            if row is not None and column is not None:
                self._put(cell, block.source, block.candidate.output, (row, column))

    def _row_for(self, block: Block, record: int) -> int | None:
        if record in block.records:
            return block.records[record]
        label, panels = block.view.records[record], block.view.sheet.panels
        in_panel = block.view.turned or panels[record] in {panels[r] for r in block.records}
        repeats = sum(labels.plain(other) == labels.plain(label) for other in block.view.records)
        if not (in_panel or (labels.is_statistic(label) and repeats == 1)):
            return None
        names = {label} | {
            other.source.records[other.records[record]]
            for other in self._strong
            if other.view is block.view and record in other.records
        }
        wanted = {labels.plain(name) for name in names if labels.is_worded(name)}
        taken = set(block.records.values())
        free = [row for row in range(len(block.source.matrix)) if row not in taken]
        named = [row for row in free if labels.plain(block.source.records[row]) in wanted]
        if len(named) == 1:
            return named[0]
        if wording.is_benchmark(label):
            return None
        if (between := _row_between(block, record)) is not None:
            return between
        return None if block.long else self._row_left_over(block, record, free)

    def _row_left_over(self, block: Block, record: int, free: list[int]) -> int | None:
        """The one free row that has half of the record's numbers, or the last row of all."""
        records, fields = self._target.flat(block.view)
        in_fields = np.isin(fields, [*block.fields])
        cells = np.flatnonzero(in_fields & (records == record))
        values = block.source.matrix[np.ix_(free, [block.fields[f] for f in fields[cells]])]
        held = self._target.holds(cells, values.T).sum(axis=0)
        if len(cells) > 1 and (2 * held >= len(cells)).sum() == 1:
            return free[int(held.argmax())]
        left = set(records[in_fields].tolist()) - block.records.keys()
        entire = len(cells) == len(block.fields) > 1
        return free[0] if entire and len(free) == len(left) == 1 else None

    def _column_for(self, block: Block, field: int) -> int | None:
        """The second part of an entry is what it is in the table's other columns."""
        group, part = divmod(field, block.view.parts)
        if group not in {own // block.view.parts for own in block.fields}:
            return None
        columns = {
            column
            for other in self._strong
            if other.view is block.view and other.source.sheet.columns == block.source.sheet.columns
            for own, column in other.fields.items()
            if own % other.view.parts == part
        } - set(block.fields.values())
        return columns.pop() if len(columns) == 1 else None

    def _column_in_step(self, block: Block, cell: int, field: int, row: int) -> int | None:
        """A lone number, as in the corner of a triangle, that is where the order says."""
        offsets = {column - own for own, column in block.fields.items()}
        column = field + min(offsets, default=0)
        if len(offsets) != 1 or len(block.fields) < 2:
            return None
        values = block.source.matrix[row]
        inside = 0 <= column < len(values)
        return column if inside and self._target.holds(np.array([cell]), values[[column]]) else None

    def _take_weak(self, blocks: list[Block]) -> None:
        """Weak blocks count beside strong ones, or if together they give the whole table."""
        held = {cell for block in blocks for cell in block.cells[block.matched].tolist()}
        whole = len(held) == len(self._target) and sum(block.gain for block in blocks) >= STRONG / 2
        for block in sorted(blocks, key=_rank) if self._strong or whole else ():
            for k in np.flatnonzero(block.matched):
                if block.cells[k] not in self.found:
                    self._put(block.cells[k], block.source, block.candidate.output, block.spots[k])

    def _release_plain_errors(self) -> None:
        """A model's own errors say nothing of robust ones, which equal some of them by chance.

        But one that is far off, where all others are equal, is a slip.
        """
        if not wording.corrects_errors(self._target.table):
            return
        fields = self._target.flat(self._target.views[0])[1]
        plain = [c for c, each in self.found.items() if _is_inference(each)]
        missed = [cell for cell in plain if not self.holds(cell)]
        if len(missed) == 1 < len(plain) - 1:
            ratio = self._target.numbers[missed[0]].value / (self.found[missed[0]].value or np.inf)
            if abs(ratio - 1) > 2 * NEAR:
                return
        for field in {fields[cell] for cell in missed}:
            cells = [cell for cell in plain if fields[cell] == field]
            if sum(self._target.bits[cell] for cell in cells if self.holds(cell)) < 2 * STRONG:
                for cell in cells:
                    del self.found[cell]

    def _take_named(self, search: Search) -> None:
        """Names fill in what is equal first. They accuse no number that may have another source."""
        if not self._open():
            return
        target, shortlist = self._target, search.shortlist()
        scores = [each.output for each in self._pool.candidates if each.output.kind == "scores"]
        proposals = [
            *naming.by_shape(target, shortlist),
            *naming.by_both_labels(target, shortlist),
            *naming.by_row_labels(target, shortlist, self.found),
            *naming.by_model(target, shortlist),
            *naming.by_metric(target, scores, self.found),
            *(naming.by_statistic(target, shortlist) if self.found else ()),
        ]
        pairs = [pair for pairs in proposals for pair in pairs if np.isfinite(pair.value)]
        self._take(p for p in pairs if target.holds(np.array([p.cell]), np.array([p.value]))[0])
        self._take_worked_out()
        if len(self._open()) <= len(self.found):
            self._take(pair for pair in pairs if not search.elsewhere(pair.cell, pair.output))
            self._release_plain_errors()

    def _take(self, pairs: Iterable[naming.Pair]) -> None:
        for cell, output, spot in pairs:
            self.found.setdefault(cell, Counterpart(output, spot))

    def _take_worked_out(self) -> None:
        known = {cell: each.value for cell, each in self.found.items() if self.holds(cell)}
        if not (known and self._open()):
            return
        values = arithmetic.worked_out(self._target, known)
        sheet = Sheet(np.reshape([*values.values()], (-1, 1, 1)), [""] * len(values), [""])
        shipped = self.found[min(known)].output.shipped
        output = Output("arithmetic on the table's other numbers", "file", sheet, shipped)
        self._take(naming.Pair(cell, output, (row, 0, 0)) for row, cell in enumerate(values))

    def _open(self) -> list[int]:
        return [cell for cell in range(len(self._target)) if cell not in self.found]

    def _open_fields(self) -> Iterator[Ints]:
        cells = np.array(self._open(), np.int64)
        fields = self._target.flat(self._target.views[0])[1][cells]
        return (cells[fields == field] for field in np.unique(fields))

    def _take_near(self, cells: Ints) -> None:
        """A column that was computed again, on other data or draws, lies near its counterpart."""
        printed = np.array([self._target.numbers[cell].value for cell in cells])
        best: tuple[float, View, Output, dict[int, int], int] | None = None
        for source, output, rows, used in self._row_mappings(cells):
            known = [k for k, row in enumerate(self._target.rows[cells].tolist()) if row in rows]
            if 2 * len(known) <= len(cells) or len(known) < 2:
                continue
            values = source.matrix[[rows[row] for row in self._target.rows[cells[known]].tolist()]]
            wanted = printed[known, None]
            apart = abs(values - wanted) / np.maximum(np.maximum(abs(values), abs(wanted)), 1e-300)
            distances = np.median(np.nan_to_num(apart, nan=1), axis=0)
            distances[list(used)] = 1
            if output.kind == "model" and wording.corrects_errors(self._target.table):
                distances[1:] = 1
            if distances.min() < (best[0] if best else NEAR):
                best = float(distances.min()), source, output, rows, int(distances.argmin())
        if best:
            _, source, output, rows, column = best
            for cell, row in zip(cells.tolist(), self._target.rows[cells].tolist(), strict=True):
                if row in rows:
                    self._put(cell, source, output, (rows[row], column), firm=False)

    def _row_mappings(self, cells: Ints) -> Iterator[tuple[View, Output, dict[int, int], set[int]]]:
        """Outputs whose rows are known to be the table's, with the fields that are spoken for."""
        for block in self._strong:
            if not block.view.turned:
                yield (
                    block.source,
                    block.candidate.output,
                    dict(block.records),
                    {*block.fields.values()},
                )
        spoken_for = {block.candidate for block in self._strong}
        names = {
            row: labels.plain(self._target.sheet.rows[row])
            for row in self._target.rows[cells].tolist()
        }
        for candidate in self._pool.labelled(names.values()):
            if candidate not in spoken_for:
                yield candidate.views[0], candidate.output, _rows_named(candidate, names), set()


def _rows_named(candidate: Candidate, names: dict[int, str]) -> dict[int, int]:
    found = {row: candidate.rows_by_label.get(name, []) for row, name in names.items()}
    return {row: rows[0] for row, rows in found.items() if len(rows) == 1}


def _is_inference(counterpart: Counterpart) -> bool:
    return counterpart.output.kind == "model" and counterpart.index[1] > 0


def _rank(block: Block) -> tuple[int, float]:
    return _PREFERRED.index(block.candidate.output.kind), -block.gain


def _row_between(block: Block, record: int) -> int | None:
    """Where the neighbours keep their distance, the row between them is this record's."""
    ends = {-1: -1, len(block.view.matrix): len(block.source.matrix)} | dict(block.records)
    before, after = max(r for r in ends if r < record), min(r for r in ends if r > record)
    row = ends[before] + record - before
    in_step = ends[after] - ends[before] == after - before
    return row if in_step and row not in block.records.values() else None
