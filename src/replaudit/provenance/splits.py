"""A split is two disjoint row sets of one data set, drawn at random or named as such."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from replaudit.provenance.events import Derive, Source
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import Ids, disjoint, distinct, within
from replaudit.words.vocabulary import Says, name_says

_PARTS = {"train": Says.TRAINING, "test": Says.HELD_OUT}


@dataclass(frozen=True, eq=False)
class Part:
    """A set of rows, with every table that holds exactly those."""

    rows: Ids
    tables: tuple[Derive, ...]
    sources: Sequence[Source]

    @cached_property
    def says(self) -> Says:
        """The first word on the part counts: a splitter's own, or else a name."""
        return next(filter(None, map(_says, self.tables)), Says.NOTHING)

    @cached_property
    def table(self) -> Derive:
        named = [table for table in self.tables if table.name]
        return next(filter(_says, named), named[0] if named else self.tables[0])


@dataclass(frozen=True)
class Split:
    training: Part
    held_out: Part

    @property
    def named(self) -> bool:
        return self.held_out.says == Says.HELD_OUT


class Splits:
    def __init__(self, provenance: Provenance) -> None:
        self._provenance = provenance

    def held_out_part(self, rows: Ids, count: int = 0) -> Part | None:
        """The part, held out by a split or by its name, that some scored rows amount to.

        Where the `rows` are only those of traced passes, `count` says how many there are in all.
        """
        count = max(count, len(rows))
        held = [split.held_out for split in self.all]
        held += [part for part in self._parts if part.says == Says.HELD_OUT]
        # Rows with missing values drop out on the way to a score.
        near = (p for p in held if 2 * count > len(p.rows) and within(rows, p.rows))
        return next(near, None)

    def set_apart(self, scored: Ids, fitted: Ids, count: int = 0) -> Part | None:
        """The part that some scored rows amount to, if the other fitted rows were set apart too."""
        for part in self._parts:
            if 2 * max(count, len(scored)) > len(part.rows) and within(scored, part.rows):
                others = [each.rows for each in self._parts if disjoint(each.rows, part.rows)]
                if not within(fitted, part.rows) and within(fitted, distinct(part.rows, *others)):
                    return part
        return None

    @cached_property
    def all(self) -> list[Split]:
        parts = [part for part in self._parts if part.says or part.table.data.draws]
        training = (part for part in parts if Says.HELD_OUT not in part.says)
        held_out = (part for part in parts if Says.TRAINING not in part.says)
        return [Split(*pair) for pair in product(training, held_out) if self._is_split(*pair)]

    @cached_property
    def _parts(self) -> list[Part]:
        """Of a loop only the first pass is looked at, as later ones repeat its faults."""
        found: dict[bytes, tuple[Ids, list[Derive]]] = {}
        for table in self._provenance.trace.all(Derive):
            if all(number == 1 for _, number in table.passes):
                rows = self._provenance.index.row_set(table.data)
                found.setdefault(rows.tobytes(), (rows, []))[1].append(table)
        sources = self._provenance.index.sources
        parts = (Part(rows, tuple(tables), sources(rows)) for rows, tables in found.values())
        # All rows of a file are not a part of it, whatever they are called.
        return [part for part in parts if 1 < len(part.rows) < sum(s.rows for s in part.sources)]

    def _is_split(self, training: Part, held_out: Part) -> bool:
        if training.sources != held_out.sources or not disjoint(training.rows, held_out.rows):
            return False
        if training.says and held_out.says:
            return True
        if not (training.says or held_out.says) and len(held_out.rows) >= len(training.rows):
            return False
        return self._drawn_apart(training, held_out)

    def _drawn_apart(self, training: Part, held_out: Part) -> bool:
        """One draw made both, and it is neither a bootstrap nor a subsample that holds both."""
        first = training.tables[0], held_out.tables[0]
        draws = set(first[0].data.draws) & set(first[1].data.draws)
        both = distinct(training.rows, held_out.rows)
        for table in self._provenance.trace.all(Derive):
            if draws.intersection(table.data.draws) and table.id < min(t.id for t in first):
                rows = self._provenance.index.row_set(table.data)
                if not (disjoint(training.rows, rows) or disjoint(held_out.rows, rows)):
                    draws -= set(table.data.draws)
        index = self._provenance.index
        drawn = sum(len(index.source_rows(index.main(table.data))) for table in first)
        return bool(draws) and drawn == len(both)


def _says(table: Derive) -> Says:
    says = _PARTS[table.part] if table.part else name_says(table.name or "")
    return says if len(says) == 1 else Says.NOTHING
