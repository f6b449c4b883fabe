"""Tables that list rows of the study's data, and so are the result of no code."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from replaudit.exhibits.matching.paper_table import PaperTable
from replaudit.exhibits.matching.tables import Comparison
from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.sheet import Floats

# A row must say this many bits more than it takes to pick one of the data's rows.
_SPARE_BITS = 8
_ROWS_THAT_MAY_LACK = 0.2


def excusing(comparison: Comparison, inputs: Callable[[], Iterable[Output]]) -> Comparison:
    """The data are read only for a table that is faulted, and mostly without a source."""
    exhibit = comparison.exhibit
    is_faulted = comparison.status_of_numbers in ("differs", "no-source")
    if is_faulted and 2 * comparison.counts["unmatched"] > len(exhibit):
        for data in inputs():
            if _lists(exhibit, data.sheet.values.reshape(len(data.sheet.values), -1)):
                return comparison.excused(f"It lists rows of {data.path}, which the code reads.")
    return comparison


def _lists(exhibit: PaperTable, data: Floats) -> bool:
    rows = np.unique(exhibit.rows)
    spare = _ROWS_THAT_MAY_LACK * len(rows)
    for row in rows.tolist():
        cells = np.flatnonzero(exhibit.rows == row)
        is_telling = exhibit.bits[cells].sum() >= math.log2(len(data)) + _SPARE_BITS
        held = exhibit.holds(cells, np.broadcast_to(data, (len(cells), *data.shape)))
        spare -= not (is_telling and held.any(axis=2).all(axis=0).any())
        if spare < 0:
            return False
    return True
