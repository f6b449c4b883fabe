"""The values that a recorder saved of a source or a fit. They are deleted when the audit ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from replaudit.provenance.rows import NO_IDS, Ids

Floats = NDArray[np.float64]

PARTS = ("columns", "values")


class _Heading(msgspec.Struct, frozen=True):
    name: str = ""
    kind: Literal["number", "text", "time", "row"] = "number"
    levels: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Column:
    """A text's `values` are positions in `levels`, from 1. NaN is a missing value."""

    name: str
    kind: str
    values: Floats
    levels: Sequence[str] = ()

    @cached_property
    def distinct(self) -> int:
        return len(np.unique(self.values[np.isfinite(self.values)]))

    @cached_property
    def is_whole(self) -> bool:
        """Whether it holds labels or whole numbers."""
        return self.kind != "time" and not np.nan_to_num(self.values % 1).any()

    def at(self, positions: Ids) -> "Column":
        return Column(self.name, self.kind, self.values[positions], self.levels)

    def mapped(self, numbers: Sequence[float]) -> Floats:
        """A number for each level, in the place of each value."""
        known = np.isin(self.values, np.arange(len(numbers)) + 1)
        table = np.array([np.nan, *numbers])
        return table[np.where(known, self.values, 0).astype(np.int64)]


@dataclass(frozen=True, eq=False)
class Sample:
    """`rows` count from 0. Of a large source, they are only some."""

    rows: Ids
    columns: tuple[Column, ...]
    whole: bool = True

    @cached_property
    def named(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}


class Samples:
    def __init__(self, trace: Path) -> None:
        self._trace = trace
        self.of = cache(self._read)

    def columns(self, event: int) -> tuple[Column, ...]:
        """Nothing, if the rows are only a choice."""
        sample = self.of(event)
        return sample.columns if sample.whole else ()

    def _read(self, event: int) -> Sample:
        """An empty one, if no values were saved or they do not add up."""
        try:
            columns = decoded(*((self._trace / f"{event}.{end}").read_bytes() for end in PARTS))
        except (OSError, ValueError):
            return Sample(NO_IDS, ())
        if columns[0].kind == "row":
            return Sample(np.nan_to_num(columns[0].values).astype(np.int64) - 1, columns[1:], False)
        return Sample(np.arange(len(columns[0].values)), columns)


def decoded(described: bytes, numbers: bytes) -> tuple[Column, ...]:
    headings = msgspec.json.decode(described, type=list[_Heading])
    values = np.frombuffer(numbers, "<f8").reshape(len(headings), -1)
    pairs = zip(headings, np.where(np.isinf(values), np.nan, values), strict=True)
    return tuple(Column(h.name, h.kind, column, h.levels) for h, column in pairs)


def discard(trace: Path) -> None:
    """Delete all that holds the study's values: samples, capsules and the picks of resamples."""
    for path in list(trace.iterdir()):
        if path.suffix[1:] in (*PARTS, "capsule", "picks"):
            path.unlink()
