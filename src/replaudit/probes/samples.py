"""The values that a recorder saved of a source or a fit. They are deleted when the audit ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

PARTS = ("columns", "values")


class _Heading(msgspec.Struct, frozen=True):
    name: str = ""
    kind: Literal["number", "text", "time"] = "number"
    levels: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Column:
    """A text's `values` are positions in `levels`, from 1. NaN is a missing value."""

    name: str
    kind: str
    values: Floats
    levels: Sequence[str] = ()

    @property
    def distinct(self) -> int:
        return len(np.unique(self.values[np.isfinite(self.values)]))

    def mapped(self, numbers: Sequence[float]) -> Floats:
        """A number for each level, in the place of each value."""
        known = np.isin(self.values, np.arange(len(numbers)) + 1)
        table = np.array([np.nan, *numbers])
        return table[np.where(known, self.values, 0).astype(np.int64)]


class Samples:
    def __init__(self, trace: Path) -> None:
        self._trace = trace
        self.columns = cache(self._read)

    def _read(self, event: int) -> tuple[Column, ...]:
        """Nothing, if no values were saved or they do not add up."""
        try:
            return decoded(*((self._trace / f"{event}.{end}").read_bytes() for end in PARTS))
        except (OSError, ValueError):
            return ()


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
