"""The outputs that could be a table's source, if the study's draws came out otherwise.

Other draws change an output's values, but not its kind, its labels or its shape. A likeness in
those is too weak to match a table, and serves only as a reason to try again.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from replaudit.exhibits.matching import labels
from replaudit.exhibits.matching.near_columns import NEAR, distance
from replaudit.exhibits.matching.paper_table import PaperTable
from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.sheet import Floats, Mask
from replaudit.grouping import grouped

_MOST = 0.6
# A long listing has something near any number.
_TIMES_AS_LONG = 3
_LAST_LABELS = 500


def lookalikes(
    exhibit: PaperTable, cells: Mask, outputs: Sequence[Output]
) -> Iterator[tuple[Output, int]]:
    """A row of each of the rerun's outputs that resembles some numbers of a table."""
    wanted = np.array([number.value for number in exhibit.numbers])[cells]
    rows = [exhibit.sheet.rows[row] for row in np.unique(exhibit.rows[cells])]
    columns = [exhibit.sheet.columns[column] for column in np.unique(exhibit.columns[cells])]
    # A listing of cases shares its few headings with any file of the same variables.
    sides = [side for side in (rows, columns) if 2 * len(side) >= max(len(rows), len(columns))]
    has_errors = (exhibit.parts[cells] > 0).any()
    for output in (each for each in outputs if not each.shipped and len(each.sheet.values)):
        if (output.kind == "model" and has_errors) or any(_names(output, s) for s in sides):
            yield output, 0
        for part in _parts(output):
            # Of a model, only the estimates count.
            values = output.sheet.values[part, : 1 if output.kind == "model" else None]
            if _resembles(values[np.isfinite(values)], wanted):
                yield output, part[0]


def _names(output: Output, side: Sequence[str]) -> bool:
    theirs = {*output.sheet.rows[-_LAST_LABELS:], *output.sheet.columns[-_LAST_LABELS:]}
    named = [
        any(labels.alike(name, other) or labels.mentions(other, name) for other in theirs)
        for name in side[:_LAST_LABELS]
    ]
    return sum(named) >= _MOST * len(named)


def _parts(output: Output) -> Iterator[list[int]]:
    """All its rows, and those that each line of the code printed."""
    rows = range(len(output.sheet.values))
    yield list(rows)
    if output.origins:
        yield from grouped(rows, lambda row: output.origins[row].place).values()


def _resembles(values: Floats, wanted: Floats) -> bool:
    if not _MOST * len(wanted) <= len(values) <= _TIMES_AS_LONG * len(wanted):
        return False
    if len(values) == len(wanted):
        return True
    ordered = np.sort(values)
    after = np.searchsorted(ordered, wanted)
    beside = ordered[np.clip([after - 1, after], 0, len(ordered) - 1)]
    return bool((distance(beside, wanted) <= NEAR).any(axis=0).mean() >= _MOST)
