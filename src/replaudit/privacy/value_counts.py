"""Which values of the sampled sources many rows share, and which only a few."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from replaudit.provenance.samples import Column, Floats

FEWEST_ROWS = 10

_DIGITS = re.compile(r"\d+")


class ValueCounts:
    """A value that is neither common nor rare may come from a source with no sample."""

    def __init__(self, columns: Iterable[Column] = ()) -> None:
        self._columns = list(columns)

    def is_common(self, text: str) -> bool:
        return text in self._levels[0] or _among(text, self._common_numbers)

    def is_rare(self, text: str) -> bool:
        return self.is_rare_level(text) or (
            _is_number(text)
            and any(float(text) in column.values for column in self._numeric)
            and not self.is_common(text)
        )

    def is_rare_level(self, text: str) -> bool:
        return text in self._levels[1]

    @cached_property
    def _levels(self) -> tuple[set[str], set[str]]:
        common, rare = set[str](), set[str]()
        for column in (each for each in self._columns if each.kind == "text"):
            codes = np.nan_to_num(column.values).clip(0, len(column.levels) + 1).astype(np.int64)
            counts = np.bincount(codes, minlength=len(column.levels) + 1)[1:].tolist()
            for level, count in zip(column.levels, counts, strict=False):
                (common if count >= FEWEST_ROWS else rare).add(level.strip())
        return common, rare - common

    @cached_property
    def _numeric(self) -> list[Column]:
        return [column for column in self._columns if column.kind == "number"]

    @cached_property
    def _common_numbers(self) -> Floats:
        tallies = (np.unique(column.values, return_counts=True) for column in self._numeric)
        return np.concatenate([[], *(values[counts >= FEWEST_ROWS] for values, counts in tallies)])


def is_a_row(header: Sequence[str], columns: Sequence[Column]) -> bool:
    """Whether a file has no header, so that its first row was taken for one."""
    if any(re.fullmatch(r"(X\.?|-)?(\d+\.\d{2,}|\d{5,})", name) for name in header):
        return True
    return any(map(_is_named_like_its_values, columns))


def _is_named_like_its_values(column: Column) -> bool:
    if column.kind == "text":
        shape = _DIGITS.sub("0", column.name)
        return column.name in column.levels or (
            shape != column.name and any(_DIGITS.sub("0", v) == shape for v in column.levels[:20])
        )
    number = column.name.removeprefix("X")
    return "." in number and _among(number, column.values)


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text))


def _among(text: str, values: Floats) -> bool:
    return _is_number(text) and float(text) in values
