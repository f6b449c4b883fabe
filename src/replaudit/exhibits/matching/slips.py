"""Which differences no change of software would give."""

import numpy as np

from replaudit.exhibits.matching.judgement import units_apart
from replaudit.exhibits.matching.tables import Comparison

# The least change of a value may carry it across the line at which it is rounded.
_UNITS_OF_ROUNDING = 1.5


def has_a_slip(comparison: Comparison) -> bool:
    """Whether a number is well off while all others of its row and its column agree.

    Other software moves a model's numbers together, or one statistic for every model.
    """
    exhibit, judgements = comparison.exhibit, comparison.judgements
    agrees = np.array([each.agrees for each in judgements], bool)
    differs = np.array([each.status == "differs" for each in judgements], bool)
    for cell in np.flatnonzero(differs).tolist():
        found = judgements[cell].counterpart
        column, row = exhibit.columns == exhibit.columns[cell], exhibit.rows == exhibit.rows[cell]
        alone = (differs & (column | row)).sum() == 1 and (agrees & column & ~exhibit.shared).any()
        if found and alone and abs(units_apart(exhibit, cell, found)) > _UNITS_OF_ROUNDING:
            return True
    return False
