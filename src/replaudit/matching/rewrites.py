"""Shipped outputs against the same outputs as the rerun wrote them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from replaudit.matching.target import Ints, Mask
from replaudit.outputs.output import Output
from replaudit.paper.sheet import Index, Sheet

# Machines and library versions differ in the last digits of an iterated estimate.
_RELATIVE, _ABSOLUTE = 1e-5, 1e-10
_CLOCK = re.compile(
    r"\b(date and time|date|timestamp|elapsed|seconds|secs|runtime|version|(fit|score|run|cpu|wall"
    r"|train(ing)?) time)\b|\btime:",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Rewrite:
    """`different` lists where the numbers differ, and is empty if the shapes do."""

    shipped: Output
    rerun: Output
    different: Sequence[Index]


def rewrites(outputs: Sequence[Output]) -> Iterator[Rewrite]:
    """Only the pairs that differ."""
    rerun = {(each.path, each.part): each for each in outputs if not each.shipped}
    for shipped in outputs:
        if shipped.shipped and (twin := rerun.get((shipped.path, shipped.part))):
            if shipped.sheet.values.shape != twin.sheet.values.shape:
                yield Rewrite(shipped, twin, ())
            elif (apart := _apart(shipped.sheet, twin.sheet)).any():
                different = [(r, c, p) for r, c, p in np.argwhere(apart).tolist()]
                yield Rewrite(shipped, twin, different)


def _apart(shipped: Sheet, rerun: Sheet) -> Mask:
    """Clock readings, a coarser rounding and another order of rows are no difference."""
    halves = [sheet.halves for sheet in (shipped, rerun) if sheet.halves is not None]
    slack = np.max(halves, axis=0) * (1 + 1e-6) if halves else np.zeros_like(rerun.values)
    slack = np.where(slack < 0.5, slack, 0) + _ABSOLUTE

    def compare(ours: Ints, theirs: Ints) -> Mask:
        return ~np.isclose(shipped.values[ours], rerun.values[theirs], _RELATIVE, slack[ours], True)

    in_order = np.arange(len(shipped.values))
    apart = compare(in_order, in_order)
    # An estimate that is zero but for rounding error has an arbitrary test statistic.
    vanishing = [
        (sheet.values != 0) & (abs(sheet.values) < _ABSOLUTE) for sheet in (shipped, rerun)
    ]
    apart[np.any([each[:, :2] for each in vanishing], axis=(0, 2, 3)) & _has_tests(shipped)] = False
    apart[[bool(_CLOCK.search(row)) for row in shipped.rows]] = False
    apart[:, [bool(_CLOCK.search(column.replace("_", " "))) for column in shipped.columns]] = False
    if apart.any() and not compare(*map(_sorted_rows, (shipped, rerun))).any():
        labels = ([sheet.rows[row] for row in _sorted_rows(sheet)] for sheet in (shipped, rerun))
        return apart & (next(labels) != next(labels))
    return apart


def _has_tests(sheet: Sheet) -> bool:
    return any(re.fullmatch(r"[tz]([ ._-]?(value|stat\w*))?", c, re.I) for c in sheet.columns)


def _sorted_rows(sheet: Sheet) -> Ints:
    return np.lexsort(sheet.values.reshape(len(sheet.values), -1).T)
