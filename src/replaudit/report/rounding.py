"""A recheck's figures, spelled to the precision that their interval warrants."""

from collections.abc import Sequence
from math import floor, isfinite, log10
from typing import NamedTuple

from replaudit.result import Estimate

# Powers of ten between which a figure is written out in full.
_SMALLEST, _LARGEST = -4, 8
_MOST_DIGITS = 6


class Figures(NamedTuple):
    reported: str
    corrected: str
    interval: str


def figures(estimates: Sequence[Estimate]) -> list[Figures]:
    """Estimates of like precision share their decimals, so that they line up in a column."""
    places = [_places(estimate) for estimate in estimates]
    if places and max(places) - min(places) <= 1:
        places = [max(places)] * len(places)
    return [_figures(*each) for each in zip(estimates, places, strict=True)]


def power(value: float) -> int:
    return floor(log10(abs(value)))


def spelled(value: float, places: int, scale: float) -> str:
    """`scale` is the size of the largest figure that this one stands beside."""
    if not isfinite(value):
        return "undefined"
    if not scale or _SMALLEST <= power(scale) <= _LARGEST:
        text = f"{value:z,.{max(places, 0)}f}"
    elif round(value, places):
        digits, _, exponent = f"{value:.{max(power(value) + places, 0)}e}".partition("e")
        text = f"{digits}e{int(exponent)}"
    else:
        text = "0"
    return text.replace("-", "\N{MINUS SIGN}")


def _figures(estimate: Estimate, places: int) -> Figures:
    scale = max(_sizes(estimate.corrected, estimate.low, estimate.high), default=0.0)
    corrected, low, high = (
        spelled(value, places, scale) for value in (estimate.corrected, estimate.low, estimate.high)
    )
    # The reported figure may be of another order altogether, as an overfitted error is.
    reported = estimate.reported
    if isfinite(reported) and abs(reported) > scale:
        places, scale = min(places, _MOST_DIGITS - 1 - power(reported)), abs(reported)
    interval = f"{low} to {high}" if isfinite(estimate.low) or isfinite(estimate.high) else "none"
    return Figures(spelled(reported, places, scale), corrected, interval)


def _places(estimate: Estimate) -> int:
    """Two digits of the interval's width, or three of the figure if the interval has none."""
    sizes = _sizes(estimate.corrected, estimate.low, estimate.high) or _sizes(estimate.reported)
    if not sizes:
        return 2
    width = _sizes(estimate.high - estimate.low)
    wanted = 1 - power(width[0]) if width else 2 - power(max(sizes))
    # A wide interval is no reason to quote a reported 0.9 as 1.
    for size in _sizes(estimate.reported, estimate.corrected):
        wanted = max(wanted, min(2, 1 - power(size)))
    return min(wanted, _MOST_DIGITS - 1 - power(max(sizes)))


def _sizes(*values: float) -> list[float]:
    return [abs(value) for value in values if value and isfinite(value)]
