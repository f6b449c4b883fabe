"""A recheck's plot: each estimate's two points and its interval, on a labelled axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, inf, isfinite

from replaudit.grouping import grouped
from replaudit.report import rounding
from replaudit.result import Estimate

_STEPS = 4
# An estimate this much smaller than another would be a blot on its axis, and seem unchanged.
_DWARFED = 10


@dataclass(frozen=True)
class Tick:
    at: float
    label: str


@dataclass(frozen=True)
class Row:
    """Positions are percentages of the axis. A figure that is not finite has none."""

    name: str
    figures: rounding.Figures
    reported: float | None
    corrected: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Plot:
    rows: tuple[Row, ...]
    ticks: tuple[Tick, ...]


def plots(estimates: Sequence[Estimate]) -> list[Plot]:
    """One plot, unless the estimates are of different orders of magnitude."""
    largest: dict[float, float] = {}
    top = inf
    for size in sorted(map(_size, estimates), reverse=True):
        if top == inf or 0 < size < top / _DWARFED:
            top = size
        largest[size] = top
    alike = grouped(estimates, lambda estimate: largest[_size(estimate)])
    return [_plot(some) for some in alike.values()]


def _size(estimate: Estimate) -> float:
    return max((abs(value) for value in _values(estimate) if isfinite(value)), default=0)


def _plot(estimates: Sequence[Estimate]) -> Plot:
    values = [value for estimate in estimates for value in _values(estimate) if isfinite(value)]
    step, first, last = _axis(min(values, default=0.0), max(values, default=0.0))

    def at(value: float) -> float:
        return round(100 * (value / step - first) / (last - first), 2)

    places, scale = -rounding.power(step * 1.01), step * max(abs(first), abs(last))
    return Plot(
        rows=tuple(
            Row(each.name, figures, *(at(v) if isfinite(v) else None for v in _values(each)))
            for each, figures in zip(estimates, rounding.figures(estimates), strict=True)
        ),
        ticks=tuple(
            Tick(at(n * step), rounding.spelled(n * step, places, scale))
            for n in range(first, last + 1)
        ),
    )


def _values(estimate: Estimate) -> tuple[float, float, float, float]:
    return estimate.reported, estimate.corrected, estimate.low, estimate.high


def _axis(low: float, high: float) -> tuple[float, int, int]:
    """A round step, and the multiples of it that enclose the values."""
    size = max(abs(low), abs(high))
    if high - low <= size * 1e-5:
        margin = size / 10 or 1.0
        low, high = low - margin, high + margin
    unit = 10.0 ** rounding.power(high / _STEPS - low / _STEPS)
    axes = (
        (step, floor(round(low / step, 9)), ceil(round(high / step, 9)))
        for step in (unit, 2 * unit, 5 * unit, 10 * unit, 20 * unit)
    )
    return next(axis for axis in axes if axis[2] - axis[1] <= _STEPS)
