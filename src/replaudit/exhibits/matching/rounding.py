"""The output values that a printed number can stand for. Nothing is rounded a second time."""

import math
import re
from collections.abc import Sequence

import numpy as np

from replaudit.exhibits.document import Number
from replaudit.exhibits.sheet import Floats

READINGS = (None, "printed as a percentage", "printed as its exponent", "printed without its sign")
CONVERTING = (1, 2)
_RATIOS = re.compile(r"odds|ratios?\b|exp\w* ?\(|exponentiat|\b(OR|HR|IRR|RR)s?\b|Odds|Ratio")
_SLACK = 1 + 1e-6


def readings(number: Number, context: str) -> list[tuple[float, float]]:
    """An interval for each of `READINGS`, empty where the number cannot be read that way."""
    low, high = number.value - number.half * _SLACK, number.value + number.half * _SLACK
    if number.bound == "<":
        low, high = (0.0 if number.value > 0 else -math.inf), number.value
    elif number.bound == ">":
        low, high = number.value, math.inf
    said = number.percent or "%" in context or "percent" in context.casefold()
    percent = said or (1 <= abs(number.value) <= 100 and number.half < 0.5)
    exponent = low > 0 and speaks_of_ratios(context)
    unsigned = low > 0 and number.bracketed and "absolute" in context.casefold()
    return [
        (low, high),
        (low / 100, high / 100) if percent else (math.inf, -math.inf),
        (math.log(low), math.log(high)) if exponent else (math.inf, -math.inf),
        (-high, -low) if unsigned else (math.inf, -math.inf),
    ]


def speaks_of_ratios(words: str) -> bool:
    return bool(_RATIOS.search(words))


def as_printed(value: float, reading: int) -> float:
    return (value, value * 100, math.exp(min(value, 700)), -value)[reading]


def chances(numbers: Sequence[Number], peers: Floats) -> Floats:
    """How likely an unrelated number of this kind is to round to each of some numbers.

    `peers` is the spread of the numbers that stand beside each, as AUCs all lie close together.
    """
    values = np.array([abs(number.value) for number in numbers])
    widths = np.array([math.inf if number.bound else 2 * number.half for number in numbers])
    room = np.minimum(2 * values, np.maximum(peers, values / 5))
    # A diagonal of ones or a total of 100.00 is in any output, whatever its digits.
    least = np.where(np.isin(values, (1, 100)), 0.25, 2.0**-30)
    return np.asarray(np.clip(widths / np.maximum(room, 1e-300), least, 0.5))
