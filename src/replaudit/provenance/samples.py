"""The values that a recorder saved of a source or a fit. They are deleted when the audit ends.

A sample is a data frame. Its texts are categorical and its numbers are `float64`. Its times are in
the recorder's own unit and so cannot be dates: the nullable `Float64` tells them from numbers.
pandas is slow to import, so only the reading of a sample imports it.
"""

from __future__ import annotations

import importlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from pandas import DataFrame, Series

Floats = NDArray[np.float64]

PARTS = ("columns", "values")

_POLL_SECONDS = 0.02


class _Heading(msgspec.Struct, frozen=True):
    name: str = ""
    kind: Literal["number", "text", "time", "row"] = "number"
    levels: tuple[str, ...] = ()


class Samples:
    def __init__(self, trace: Path) -> None:
        self._trace = trace
        self.of = cache(self._read)

    def whole(self, event: int) -> list[Series]:
        """The columns, if all rows were saved. Without a sample, this needs no pandas."""
        saved = (self._trace / f"{event}.values").exists() and self.of(event).index.name != "row"
        return columns_of(self.of(event)) if saved else []

    def _read(self, event: int) -> DataFrame:
        """Its index counts rows from 0. Empty if no values were saved, or they do not add up."""
        import pandas as pd

        with suppress(OSError, ValueError):
            return decoded(*((self._trace / f"{event}.{end}").read_bytes() for end in PARTS))
        return pd.DataFrame()


def decoded(described: bytes, numbers: bytes) -> DataFrame:
    """Of a large source only some rows are saved, and the index is then named "row"."""
    import pandas as pd

    def column(heading: _Heading, values: Floats) -> object:
        if heading.kind != "text":
            return pd.array(values, "Float64") if heading.kind == "time" else values
        # Long texts are cut short, so two levels may have become one.
        codes, levels = pd.Index(heading.levels, object).factorize()
        at = np.where((values >= 1) & (values <= len(codes)), values, 0).astype(int)
        return pd.Categorical.from_codes(np.append(-1, codes)[at], levels)

    headings = msgspec.json.decode(described, type=list[_Heading])
    values = np.frombuffer(numbers, "<f8").reshape(len(headings), -1)
    columns = map(column, headings, np.where(np.isinf(values), np.nan, values))
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    frame.columns = [heading.name for heading in headings]
    if headings[0].kind != "row":
        return frame
    if not (np.diff(values[0], prepend=0) >= 1).all():
        raise ValueError("The numbers of the rows do not rise.")
    return frame.iloc[:, 1:].set_axis(pd.Index(values[0].astype(int) - 1, name="row"))


def columns_of(table: DataFrame) -> list[Series]:
    """In their order. Two may have one name."""
    return [column for _, column in table.items()]


def kind_of(column: Series) -> str:
    if column.dtype.kind != "f":
        return "text"
    return "number" if isinstance(column.dtype, np.dtype) else "time"


def levels_of(column: Series) -> NDArray[np.object_]:
    return np.asarray(column.array.categories if kind_of(column) == "text" else (), object)


def by_level(column: Series, numbers: ArrayLike) -> Floats:
    """A number for each level, in the place of each text."""
    return np.asarray(np.append(numbers, np.nan)[column.array.codes])


def numbers_of(column: Series) -> Floats:
    """A text stands as its level's position, from 1. NaN is a missing value."""
    if kind_of(column) == "text":
        return by_level(column, np.arange(len(column.array.categories)) + 1)
    return np.asarray(column, float)


def is_whole(column: Series) -> bool:
    """Whether it holds labels or whole numbers."""
    numbers = numbers_of(column)
    return kind_of(column) != "time" and not (np.floor(numbers) < numbers).any()


@contextmanager
def importing_pandas_meanwhile(trace: Path) -> Iterator[None]:
    """The auditor is idle while a study runs, so the study's first sample starts the import."""
    over = threading.Event()

    def watch() -> None:
        while not any(trace.glob("*.values")):
            if over.wait(_POLL_SECONDS):
                return
        importlib.import_module("pandas")

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()


def discard(trace: Path) -> None:
    """Delete all that holds the study's values: samples, capsules and the picks of resamples."""
    for path in list(trace.iterdir()):
        if path.suffix[1:] in (*PARTS, "capsule", "picks"):
            path.unlink()
