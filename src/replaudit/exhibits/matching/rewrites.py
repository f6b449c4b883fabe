"""Shipped outputs against the same outputs as the rerun wrote them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.sheet import Index, Ints, Mask, Sheet
from replaudit.grouping import grouped
from replaudit.words.lists import holds

# Machines and library versions differ in the last digits of an iterated estimate.
_RELATIVE, _ABSOLUTE = 1e-5, 1e-10
_STAMP = re.compile(r"\b(date|time):", re.IGNORECASE)


@dataclass(frozen=True)
class Rewrite:
    """`rows` maps the shipped rows to the rerun's, and is None if the shapes differ.

    `different` lists the shipped numbers that changed.
    """

    shipped: Output
    rerun: Output
    rows: Mapping[int, int] | None = None
    different: Sequence[Index] = ()

    @property
    def differs(self) -> bool:
        return self.rows is None or bool(self.different)

    @property
    def may_be_timings(self) -> bool:
        """Whether all that changed is given in seconds or as a date, as a clock's readings are."""
        sheet = self.shipped.sheet
        labels = {(sheet.rows[row], sheet.columns[column]) for row, column, _ in self.different}
        return bool(labels) and all(holds(" ".join(each), "unit_of_a_clock") for each in labels)

    def now_at(self, index: Index) -> Index | None:
        """Where the rerun has a shipped number, if its labels leave no doubt."""
        row, column, part = index
        before, after = self.shipped.sheet, self.rerun.sheet
        if (new := (self.rows or {}).get(row)) is None or column >= len(after.columns):
            return None
        if before.rows[row] != after.rows[new] or before.columns[column] != after.columns[column]:
            return None
        return (new, column, part) if np.isfinite(after.values[new, column, part]) else None


def rewrites(outputs: Sequence[Output]) -> Iterator[Rewrite]:
    """Two excerpts of a long file need not hold the same lines, so they are not compared."""
    files = grouped(outputs, lambda output: (output.path, output.shipped))
    for (path, is_shipped), before in files.items():
        after = files.get((path, False), ()) if is_shipped else ()
        if after and not any(each.partial for each in (*before, *after)):
            twins = _twins(before, after)
            for shipped in before:
                if rerun := twins.get(shipped):
                    yield _lines(shipped, rerun) if shipped.is_text else _table(shipped, rerun)


def _twins(before: Sequence[Output], after: Sequence[Output]) -> dict[Output, Output | None]:
    """Where a log has gained or lost a table, the others have new numbers and their old labels."""
    named = {each.section: each for each in reversed(after)}
    twins = {each: named.get(each.section) for each in before}
    if _tables(before) != _tables(after):
        labelled = grouped(after, _labels)
        for labels, ours in grouped(before, _labels).items():
            theirs = labelled.get(labels, [])
            for at, each in enumerate(ours):
                if not each.is_text:
                    twins[each] = theirs[at] if len(ours) == len(theirs) else None
    return twins


def _tables(sections: Sequence[Output]) -> set[str]:
    return {each.section for each in sections if not each.is_text}


def _labels(output: Output) -> tuple[tuple[str, ...], tuple[str, ...]]:
    return tuple(output.sheet.rows), tuple(output.sheet.columns)


def _table(shipped: Output, rerun: Output) -> Rewrite:
    """Another order of the rows is no difference."""
    before, after = shipped.sheet, rerun.sheet
    if before.values.shape != after.values.shape:
        return Rewrite(shipped, rerun)
    in_order = np.arange(len(before.values))
    best = _paired(shipped, rerun, in_order, in_order)
    for order in (_by_values, _by_labels) if best.different else ():
        ours, theirs = order(before), order(after)
        if [before.rows[row] for row in ours] == [after.rows[row] for row in theirs]:
            other = _paired(shipped, rerun, ours, theirs)
            if not other.different or (order is _by_labels and before.rows != after.rows):
                return other
    return best


def _lines(shipped: Output, rerun: Output) -> Rewrite:
    """Messages come and go between runs, so only the lines that both have are compared."""
    before, after = _by_wording(shipped.sheet), _by_wording(rerun.sheet)
    both = [words for words, rows in before.items() if len(rows) == len(after.get(words, ()))]
    ours, theirs = (
        np.array([row for words in both for row in each[words]], np.int64)
        for each in (before, after)
    )
    return _paired(shipped, rerun, ours, theirs)


def _by_wording(sheet: Sheet) -> dict[tuple[str, int], list[int]]:
    counts = np.isfinite(sheet.values).sum(axis=(1, 2)).tolist()
    return grouped(range(len(counts)), lambda row: (sheet.rows[row], counts[row]))


def _paired(shipped: Output, rerun: Output, ours: Ints, theirs: Ints) -> Rewrite:
    width = min(len(shipped.sheet.columns), len(rerun.sheet.columns))
    apart = _apart(_cut(shipped.sheet, ours, width), _cut(rerun.sheet, theirs, width))
    different = sorted((int(ours[r]), c, p) for r, c, p in np.argwhere(apart).tolist())
    return Rewrite(
        shipped, rerun, dict(zip(ours.tolist(), theirs.tolist(), strict=True)), different
    )


def _cut(sheet: Sheet, rows: Ints, width: int) -> Sheet:
    halves = None if sheet.halves is None else sheet.halves[rows, :width]
    labels = [sheet.rows[row] for row in rows.tolist()]
    return Sheet(sheet.values[rows, :width], labels, sheet.columns[:width], halves)


def _apart(shipped: Sheet, rerun: Sheet) -> Mask:
    """Clock readings and a coarser rounding are no difference."""
    halves = [sheet.halves for sheet in (shipped, rerun) if sheet.halves is not None]
    slack = np.max(halves, axis=0) * (1 + 1e-6) if halves else np.zeros_like(rerun.values)
    slack = np.where(slack < 0.5, slack, 0) + _ABSOLUTE
    apart: Mask = ~np.isclose(shipped.values, rerun.values, _RELATIVE, slack, True)
    # An estimate that is zero but for rounding error has an arbitrary test statistic.
    vanishing = [
        (sheet.values != 0) & (abs(sheet.values) < _ABSOLUTE) for sheet in (shipped, rerun)
    ]
    apart[np.any([each[:, :2] for each in vanishing], axis=(0, 2, 3)) & _has_tests(shipped)] = False
    for row in np.flatnonzero(apart.any(axis=(1, 2))).tolist():
        if _is_a_clock(shipped.rows[row]):
            apart[row] = False
    apart[:, [*map(_is_a_clock, shipped.columns)]] = False
    return apart


@lru_cache(maxsize=1024)
def _is_a_clock(label: str) -> bool:
    return bool(_STAMP.search(label)) or holds(label, "clock_reading")


def _has_tests(sheet: Sheet) -> bool:
    return any(re.fullmatch(r"[tz]([ ._-]?(value|stat\w*))?", c, re.I) for c in sheet.columns)


def _by_labels(sheet: Sheet) -> Ints:
    return np.argsort(sheet.rows, kind="stable")


def _by_values(sheet: Sheet) -> Ints:
    return np.lexsort(sheet.values.reshape(len(sheet.values), -1).T)
