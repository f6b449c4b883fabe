"""Which columns say when a row was observed."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from replaudit.provenance.rows import Ids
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
from replaudit.words import lists

_DATE_FORMATS = (
    *("%Y/%m/%d", "%Y-%m", "%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d.%m.%Y"),
    *("%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y", "%d-%b-%y", "%d%b%Y", "%Y/%m", "%m/%Y", "%b-%Y"),
    *("%G-W%V-%u", "%GW%V%u"),
)
# A year, or a day of the month, is no time line.
_FEWEST_TIMES = 60
_IN_ORDER = 0.9
_LAGS = (1, 4, 16)
_DRIFT = 0.85
# The mean of a normal step's size is 1.2 times its median.
_MOST_SKEW = 1.8
_SORTED = 0.99


@dataclass(frozen=True, eq=False)
class TimeLine:
    """`keys` has a time for each row of a table. One that is not `sure` only counts upwards."""

    name: str
    keys: Floats
    sure: bool = True


def lines(table: pd.DataFrame, declared: Collection[str]) -> list[TimeLine]:
    found = [*_of_parts(table)]
    for name, column in table.items():
        if name not in declared and not has_values(column, _FEWEST_TIMES):
            continue
        if kind_of(column) == "text":
            if _holds_dates(column) and (dates := _as_dates(levels_of(column))) is not None:
                found.append(TimeLine(name, by_level(column, dates)))
        elif kind_of(column) == "time" or name in declared or _is_dated(column):
            found.append(TimeLine(name, numbers_of(column)))
        elif _counts_up(column) and not lists.is_one(name, "row_number"):
            found.append(TimeLine(name, numbers_of(column), sure=False))
    return sorted(found, key=lambda line: not line.sure)


def is_calendar(column: pd.Series) -> bool:
    """Whether it holds dates or periods, however few."""
    if kind_of(column) == "time" or lists.is_one(column.name, "period"):
        return True
    return _holds_dates(column) or _is_packed_date(column)


def may_count_periods(column: pd.Series) -> bool:
    """Waves and visits go by any name. Two values may as well mark the two parts of a split."""
    fewest = 2 if lists.is_one(column.name, "period") else 3
    return kind_of(column) != "text" and fewest <= column.nunique() < len(column)


def drifts(fitted: pd.DataFrame, rows: Ids) -> bool:
    """Whether the outcome and features wander from row to row, as series do. In a file that is
    merely sorted, one of them only rises, or they jump from block to block."""
    saved = np.flatnonzero(fitted.notna().any(axis=1))
    in_order = fitted.iloc[saved[np.argsort(rows[saved], kind="stable")]]
    measured = (c for c in columns_of(in_order) if kind_of(c) == "number" and has_values(c, 3))
    series = [numbers_of(c.dropna()) for c in measured if c.count() >= _FEWEST_TIMES]
    if any(_share_in_order(values) >= _SORTED for values in series):
        return False
    return 2 * sum(map(_wanders, series)) >= max(len(series), 1)


def _wanders(values: Floats) -> bool:
    steps = [abs(values[lag:] - values[:-lag]) for lag in _LAGS]
    sizes = np.array([np.median(each) for each in steps])
    return bool((sizes[:-1] < _DRIFT * sizes[1:]).all() and steps[0].mean() < _MOST_SKEW * sizes[0])


def _share_in_order(values: Floats) -> float:
    steps = np.diff(values)
    return float(max(np.mean(steps >= 0), np.mean(steps <= 0)))


def _counts_up(column: pd.Series) -> bool:
    in_order = _share_in_order(numbers_of(column)) >= _IN_ORDER
    return in_order and (is_whole(column) or _is_even(column))


def _is_even(column: pd.Series) -> bool:
    steps = np.diff(np.unique(column.dropna()))
    return len(steps) > 0 and np.allclose(steps, steps[0], rtol=0.05)


def _is_dated(column: pd.Series) -> bool:
    """A column called `time` is as often a duration, unless it counts up evenly."""
    counted = lists.holds(column.name, "time") and _is_even(column)
    return counted or lists.holds(column.name, "date") or _is_packed_date(column)


def _is_packed_date(column: pd.Series) -> bool:
    """As 20240131 or 202401."""
    if kind_of(column) != "number" or not (is_whole(column) and column.count()):
        return False
    known = numbers_of(column.dropna())
    months, days = np.divmod(known, 100) if known[0] > 1e7 else (known, np.ones(1))
    parts = ((months // 100, 1800, 2200), (months % 100, 1, 12), (days, 1, 31))
    return all(low <= part.min() and part.max() <= high for part, low, high in parts)


def _of_parts(table: pd.DataFrame) -> Iterator[TimeLine]:
    """A date that is spread over several columns."""
    numbers = [name for name, column in table.items() if kind_of(column) == "number"]
    year, part_of_year, day = (
        [name for name in numbers if lists.is_one(name, unit)][:1]
        for unit in ("year", "part_of_year", "day")
    )
    if year and part_of_year:
        keys = table.groupby(year + part_of_year + day).ngroup()
        if keys.nunique(dropna=False) >= _FEWEST_TIMES:
            yield TimeLine(" and ".join(year + part_of_year + day), keys.to_numpy(float))


def _holds_dates(column: pd.Series) -> bool:
    """As far as its first levels show. Each format takes a while, so words are not tried."""
    first = levels_of(column)[:_FEWEST_TIMES]
    return any(map(str.isdigit, "".join(first[:1]))) and _as_dates(first) is not None


def _as_dates(levels: Collection[str]) -> Floats | None:
    """The order of the times, under the first format that fits every level."""
    texts = pd.Series(levels).str.strip()
    # To pandas a bare 1042 is a year, though it is more often someone's number.
    if texts.str.match(r"\d{4}(-\d\d-|\d\d)\d\d").all():
        readings = [(texts.str.replace("_", "T"), "ISO8601")]
    else:
        days = texts.str.replace(" .*", "", regex=True)
        # A week needs a day to be a date.
        days = days.str.replace(r"^(\d{4})-?W(\d\d)$", r"\1-W\2-1", regex=True)
        readings = [(days, pattern) for pattern in _DATE_FORMATS]
    for written, pattern in readings:
        with suppress(ValueError):
            dates = pd.to_datetime(written, format=pattern, utc=True)
            return None if dates.hasnans else np.asarray(dates.rank(method="dense"))
    return None
