"""Records that were entered more than once, as against rows of coarse data that look alike."""

from collections.abc import Sequence
from itertools import accumulate
from operator import mul

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from replaudit.provenance.samples import (
    Floats,
    by_level,
    columns_of,
    has_values,
    is_whole,
    kind_of,
    levels_of,
    numbers_of,
)

_FEWEST_VALUES = 30
_MOST_BY_CHANCE = 0.02
_MOST_NEAR_MISSES = 0.4
_FEWEST_STEPS = 10
_FEWEST_WORDS = 4
# With more rows than this to each of its texts, a column holds the long names of categories.
_MOST_ROWS_A_TEXT = 8
_FEWEST_MULTIPLIED = 50
_MOST_SINGLE = 0.1
_LEAST_TOLD_APART = 0.8


def record_keys(table: pd.DataFrame) -> Floats | None:
    """A key for each row, equal for copies, or None where equal rows prove nothing.

    The columns must hold prose, or else a fine measurement and such variety that two rows would
    hardly agree by chance.
    """
    if table.empty:
        return None
    columns = columns_of(table)
    prose = [name for name, column in table.items() if is_prose(column)]
    values = _cells(
        [_wording(each) if each.name in prose else numbers_of(each) for each in columns]
    )
    hashes = _hashed(values)
    keys = _keys(hashes)
    first = np.unique(keys, return_index=True)[1]
    records, repeats = values[:, first], len(keys) - len(first)
    varied = _has_fine_measurement(columns, len(first)) and _is_varied(records, len(keys))
    if varied and not _is_crowded(columns, records, hashes[:, first], repeats):
        return np.where(table.isna().all(axis=1), np.nan, keys)
    # Many people write the same few words.
    long = [by_level(table[n], list(map(_is_long, levels_of(table[n])))) == 1 for n in prose]
    return np.where(np.any(long, axis=0), keys, np.nan) if prose else None


def multiplied_keys(table: pd.DataFrame) -> Floats | None:
    """A key for each row of a table that holds nearly every record several times, however coarse.

    Chance repeats the common patterns and leaves many rare ones single, until it has drawn all the
    patterns that there are. So the columns must allow far more patterns than the table has rows.
    """
    if table.empty:
        return None
    values = _cells([numbers_of(each) for each in columns_of(table)])
    keys = _keys(_hashed(values))
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    repeated = len(first) >= _FEWEST_MULTIPLIED and np.mean(counts == 1) <= _MOST_SINGLE
    return keys if repeated and _is_varied(values[:, first], len(keys)) else None


def plain_keys(table: pd.DataFrame) -> Floats:
    """A key for each row, equal for equal rows, whether or not that is by chance."""
    return _keys(_hashed(_cells([numbers_of(each) for each in columns_of(table)])))


def is_identifier(column: pd.Series) -> bool:
    """A record that is entered again gets a new one, so copies are compared without it."""
    return is_whole(column) and column.nunique() == len(column) and not is_prose(column)


def is_prose(column: pd.Series) -> bool:
    fewest = max(_FEWEST_VALUES, len(column) / _MOST_ROWS_A_TEXT)
    if kind_of(column) != "text" or column.nunique() < fewest:
        return False
    some = levels_of(column)[:: len(levels_of(column)) // 200 + 1]
    return 2 * sum(map(_is_long, some)) >= len(some)


def _cells(columns: Sequence[Floats]) -> Floats:
    """Equal values get equal bits, also where they are missing or zero."""
    return np.asarray(np.nan_to_num(np.array(columns), nan=np.pi) + 0.0)


def _keys(hashes: NDArray[np.uint64]) -> Floats:
    return np.asarray(hashes.sum(axis=0) >> np.uint64(12), np.float64)


def _hashed(values: Floats) -> NDArray[np.uint64]:
    """Each cell's hash, which also tells its column. A record's hash is their sum."""
    hashes = np.ascontiguousarray(values).view(np.uint64).copy()
    for salt in (np.arange(len(values), dtype=np.uint64)[:, None] + np.uint64(1), np.uint64(0)):
        hashes ^= hashes >> np.uint64(32)
        hashes = (hashes + salt) * np.uint64(0x9E3779B97F4A7C15)
    return hashes ^ (hashes >> np.uint64(29))


def _is_long(text: str) -> bool:
    return sum(word[0].isalpha() for word in text.split()) >= _FEWEST_WORDS


def _wording(column: pd.Series) -> Floats:
    """Texts that differ only in case and spacing are one text."""
    plain = pd.Series([" ".join(level.casefold().split()) for level in levels_of(column)])
    return by_level(column, plain.factorize()[0])


def _has_fine_measurement(columns: Sequence[pd.Series], records: int) -> bool:
    """Several rounded measurements are as good as a fine one if they tell the records apart."""
    fine = max(_FEWEST_VALUES, min(records / 10, 10 * _FEWEST_VALUES))
    measured = [c for c in columns if kind_of(c) == "number" and has_values(c, _FEWEST_VALUES)]
    if not measured or any(has_values(column, fine) for column in measured):
        return bool(measured)
    told_apart = len(np.unique(plain_keys(pd.concat(measured, axis=1))))
    return told_apart >= max(_LEAST_TOLD_APART * records, len(measured[0]) / 2)


def _is_varied(records: Floats, rows: int) -> bool:
    shares = (np.unique(column, return_counts=True)[1] / len(column) for column in records)
    by_chance = accumulate(((share**2).sum() for share in shares), mul, initial=rows)
    return any(each <= _MOST_BY_CHANCE for each in by_chance)


def _is_crowded(
    columns: Sequence[pd.Series], records: Floats, hashes: NDArray[np.uint64], repeats: int
) -> bool:
    """Columns that go together agree by chance far more often than their variety suggests. Then
    about as many records miss each other by one category, or by the last digit of one number."""
    whole = hashes.sum(axis=0)
    for column, values, own in zip(columns, records, hashes, strict=True) if repeats else ():
        order = np.lexsort((values, whole - own))
        near = np.diff((whole - own)[order]) == 0
        if has_values(column, _FEWEST_STEPS):
            if kind_of(column) != "number":
                continue
            digit = np.diff(np.unique(column.dropna())).min()
            near &= np.diff(values[order]) < 1.5 * digit
        if near.sum() > _MOST_NEAR_MISSES * repeats:
            return True
    return False
