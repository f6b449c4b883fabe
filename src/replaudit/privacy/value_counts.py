"""Which values of the sampled sources many rows share, and which only a few."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from replaudit.provenance.samples import Floats, SavedColumn

FEWEST_ROWS = 10

_DIGITS = re.compile(r"\d+")


class ValueCounts:
    """A value that is neither common nor rare may come from a source with no sample."""

    def __init__(self, columns: Sequence[SavedColumn] = ()) -> None:
        self._texts = [column for column in columns if column.kind == "text"]
        self._numeric = [column for column in columns if column.kind == "number"]

    def is_common(self, text: str) -> bool:
        return text in self._levels[0] or (_is_number(text) and _among(text, self._numbers[0]))

    def is_rare(self, text: str) -> bool:
        held = _is_number(text) and _among(text, self._numbers[1])
        return self.is_rare_level(text) or (held and not self.is_common(text))

    def is_rare_level(self, text: str) -> bool:
        return text in self._levels[1]

    @cached_property
    def _levels(self) -> tuple[set[str], set[str]]:
        common, every = set[str](), set[str]()
        for column in self._texts:
            counts = np.bincount(column.codes, minlength=len(column.levels) + 1)[1:]
            common.update(column.levels[at].strip() for at in np.flatnonzero(counts >= FEWEST_ROWS))
            every.update(map(str.strip, column.levels))
        every -= common
        return common, every

    @cached_property
    def _numbers(self) -> tuple[Floats, Floats]:
        """The common ones, and all."""
        common, every = [np.empty(0)], [np.empty(0)]
        for column in self._numeric:
            values, counts = np.unique(column.values, return_counts=True)
            common.append(values[counts >= FEWEST_ROWS])
            every.append(values)
        return np.concatenate(common), np.concatenate(every)


def is_a_row(header: Sequence[str], columns: Sequence[SavedColumn]) -> bool:
    """Whether a file has no header, so that its first row was taken for one."""
    if any(re.fullmatch(r"(X\.?|-)?(\d+\.\d{2,}|\d{5,})", name) for name in header):
        return True
    return any(map(_is_named_like_its_values, columns))


def _is_named_like_its_values(column: SavedColumn) -> bool:
    if column.kind == "text":
        shape = _DIGITS.sub("0", column.name)
        return column.name in column.levels or (
            shape != column.name and any(_DIGITS.sub("0", v) == shape for v in column.levels[:20])
        )
    number = column.name.removeprefix("X")
    return "." in number and _is_number(number) and _among(number, column.values)


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text))


def _among(text: str, values: Floats) -> bool:
    return float(text) in values
