"""Which columns say when a row was observed."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from replaudit.evidence.related_rows.records import Records, coded
from replaudit.provenance.rows import Ids
from replaudit.provenance.samples import Column, Floats
from replaudit.words import lists

_DATE_FORMATS = (
    *("%Y/%m/%d", "%Y-%m", "%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d.%m.%Y"),
    *("%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y", "%d-%b-%y", "%d%b%Y", "%Y/%m", "%m/%Y", "%b-%Y"),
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
class Line:
    """`keys` has a time for each of the records. One that is not `sure` only counts upwards."""

    name: str
    keys: Floats
    sure: bool = True


def lines(records: Records, declared: Collection[str]) -> list[Line]:
    found = [*_of_parts(records.columns.values())]
    for name, column in records.columns.items():
        if column.distinct < _FEWEST_TIMES and name not in declared:
            continue
        if column.kind == "text":
            if seconds := _as_dates(column.levels):
                found.append(Line(name, column.mapped(seconds)))
        elif column.kind == "time" or name in declared or _is_dated(column):
            found.append(Line(name, column.values))
        elif _counts_up(column) and not lists.is_one(name, "row_number"):
            found.append(Line(name, column.values, sure=False))
    return sorted(found, key=lambda line: not line.sure)


def is_calendar(column: Column) -> bool:
    """Whether it holds dates or periods, however few."""
    if column.kind == "time" or lists.is_one(column.name, "period"):
        return True
    return bool(_as_dates(column.levels[:_FEWEST_TIMES])) or _is_packed_date(column)


def may_count_periods(column: Column) -> bool:
    """Waves and visits go by any name. Two values may as well mark the two parts of a split."""
    fewest = 2 if lists.is_one(column.name, "period") else 3
    return column.kind != "text" and fewest <= column.distinct < len(column.values)


def drifts(fitted: Sequence[Column], order: Ids) -> bool:
    """Whether the outcome and features wander from row to row, as series do. In a file that is
    merely sorted, one of them only rises, or they jump from block to block."""
    series = [c.values[order] for c in fitted if c.kind == "number" and c.distinct > 2]
    series = [values[np.isfinite(values)] for values in series]
    series = [values for values in series if len(values) >= _FEWEST_TIMES]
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


def _counts_up(column: Column) -> bool:
    return (column.is_whole or _is_even(column)) and _share_in_order(column.values) >= _IN_ORDER


def _is_even(column: Column) -> bool:
    steps = np.diff(np.unique(column.values[np.isfinite(column.values)]))
    return len(steps) > 0 and np.allclose(steps, steps[0], rtol=0.05)


def _is_dated(column: Column) -> bool:
    """A column called `time` is as often a duration, unless it counts up evenly."""
    counted = lists.holds(column.name, "time") and _is_even(column)
    return counted or lists.holds(column.name, "date") or _is_packed_date(column)


def _is_packed_date(column: Column) -> bool:
    """As 20240131 or 202401."""
    known = column.values[np.isfinite(column.values)]
    if column.kind != "number" or not (len(known) and column.is_whole):
        return False
    months, days = np.divmod(known, 100) if known[0] > 1e7 else (known, np.ones(1))
    parts = ((months // 100, 1800, 2200), (months % 100, 1, 12), (days, 1, 31))
    return all(low <= part.min() and part.max() <= high for part, low, high in parts)


def _of_parts(columns: Collection[Column]) -> Iterator[Line]:
    """A date that is spread over several columns."""
    numbers = [column for column in columns if column.kind == "number"]
    parts = [
        next((column for column in numbers if lists.is_one(column.name, unit)), None)
        for unit in ("year", "part_of_year", "day")
    ]
    if parts[0] and parts[1]:
        found = [part for part in parts if part]
        keys = np.zeros(len(parts[0].values))
        for part in found:
            keys = keys * part.distinct + np.where(
                np.isnan(part.values), np.nan, coded(part.values)
            )
        if len(np.unique(keys)) >= _FEWEST_TIMES:
            yield Line(" and ".join(part.name for part in found), keys)


def _as_dates(levels: Sequence[str]) -> list[float]:
    """Under the first format that fits every level."""
    for pattern in (None, *_DATE_FORMATS):
        try:
            return [_seconds(level.strip(), pattern) for level in levels]
        except ValueError:
            continue
    return []


def _seconds(text: str, pattern: str | None) -> float:
    when = (
        datetime.strptime(text.split(" ")[0], pattern) if pattern else datetime.fromisoformat(text)
    )
    return (when.replace(tzinfo=None) - datetime.min).total_seconds()
