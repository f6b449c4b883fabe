"""Which values of the sampled sources many rows share, and which only a few."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from replaudit.provenance.samples import Floats, kind_of, levels_of, numbers_of

if TYPE_CHECKING:
    from pandas import Series

FEWEST_ROWS = 10

_DIGITS = re.compile(r"\d+")


class ValueCounts:
    """A value that is neither common nor rare may come from a source with no sample."""

    def __init__(self, columns: Sequence[Series] = ()) -> None:
        self._texts = [column for column in columns if kind_of(column) == "text"]
        self._numeric = [numbers_of(column) for column in columns if kind_of(column) == "number"]

    def is_common(self, text: str) -> bool:
        return text in self._levels[0] or _among(text, self._common_numbers)

    def is_rare(self, text: str) -> bool:
        held = _is_number(text) and any(float(text) in numbers for numbers in self._numeric)
        return self.is_rare_level(text) or (held and not self.is_common(text))

    def is_rare_level(self, text: str) -> bool:
        return text in self._levels[1]

    @cached_property
    def _levels(self) -> tuple[set[str], set[str]]:
        common, rare = set[str](), set[str]()
        for column in self._texts:
            for level, count in column.value_counts(sort=False).items():
                (common if count >= FEWEST_ROWS else rare).add(level.strip())
        return common, rare - common

    @cached_property
    def _common_numbers(self) -> Floats:
        tallies = (np.unique(numbers, return_counts=True) for numbers in self._numeric)
        return np.concatenate([[], *(values[counts >= FEWEST_ROWS] for values, counts in tallies)])


def is_a_row(header: Sequence[str], columns: Sequence[Series]) -> bool:
    """Whether a file has no header, so that its first row was taken for one."""
    if any(re.fullmatch(r"(X\.?|-)?(\d+\.\d{2,}|\d{5,})", name) for name in header):
        return True
    return any(map(_is_named_like_its_values, columns))


def _is_named_like_its_values(column: Series) -> bool:
    if kind_of(column) == "text":
        shape = _DIGITS.sub("0", column.name)
        return column.name in levels_of(column) or (
            shape != column.name
            and any(_DIGITS.sub("0", v) == shape for v in levels_of(column)[:20])
        )
    number = column.name.removeprefix("X")
    return "." in number and _among(number, numbers_of(column))


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text))


def _among(text: str, values: Floats) -> bool:
    return _is_number(text) and float(text) in values
