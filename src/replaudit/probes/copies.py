"""Records that were entered more than once, as against rows of coarse data that look alike."""

from collections.abc import Sequence

import numpy as np

from replaudit.probes.roles import comparable
from replaudit.probes.samples import Column, Floats

_FEWEST_VALUES = 30
_MOST_BY_CHANCE = 0.02


def record_keys(columns: Sequence[Column]) -> Floats | None:
    """A key for each row, equal for copies, or None where equal rows prove nothing.

    Identifiers are left out, as a record that is entered again gets a new one. What remains must
    hold a fine measurement, and be so varied that two rows would hardly agree by chance.
    """
    rows = len(columns[0].values)
    kept = [column for column in columns if not _is_identifier(column)]
    values = np.nan_to_num(np.array([comparable(column) for column in kept]), nan=np.pi) + 0.0
    if not kept:
        return None
    records = np.unique(values, axis=1)
    fine = max(_FEWEST_VALUES, min(records.shape[1] / 10, 10 * _FEWEST_VALUES))
    if not any(column.kind == "number" and column.distinct >= fine for column in kept):
        return None
    shares = (np.unique(column, return_counts=True)[1] / len(column) for column in records)
    if rows * np.prod([(share**2).sum() for share in shares]) > _MOST_BY_CHANCE:
        return None
    keys = np.zeros(rows, np.uint64)
    for column in np.ascontiguousarray(values).view(np.uint64):
        keys = (keys ^ column) * np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(29)
    return (keys >> np.uint64(12)).astype(np.float64)


def _is_identifier(column: Column) -> bool:
    whole = column.kind == "text" or bool((column.values % 1 == 0).all())
    return whole and column.kind != "time" and column.distinct == len(column.values)
