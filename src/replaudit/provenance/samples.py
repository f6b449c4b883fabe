"""The values that a recorder saved of a source or a fit. They are deleted when the audit ends.

A sample is a data frame. Its texts are categorical and its numbers are `float64`. Its times are in
the recorder's own unit and so cannot be dates: the nullable `Float64` tells them from numbers.
pandas is slow to import, so what needs no data frame takes the `SavedColumn`s instead.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from replaudit.study.inputs import tree

if TYPE_CHECKING:
    from pandas import DataFrame, Series

Floats = NDArray[np.float64]

PARTS = ("columns", "values")

_SHARED = "shared"
_FRAMES_KEPT = 32
_FIRST_ROWS = 50


class _Heading(msgspec.Struct, frozen=True):
    name: str = ""
    kind: Literal["number", "text", "time", "row"] = "number"
    levels: tuple[str, ...] = ()
    shared: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]*\Z")] = ""


_HEADINGS: msgspec.json.Decoder[list[_Heading]] = msgspec.json.Decoder(
    Annotated[list[_Heading], msgspec.Meta(min_length=1)]
)


class SavedColumn(NamedTuple):
    """Its `values` are read anew each time, so that holding a column takes little memory."""

    name: str
    kind: str
    levels: tuple[str, ...]
    read: Callable[[], Floats]

    @property
    def values(self) -> Floats:
        values = self.read()
        return np.where(np.isfinite(values), values, np.nan)

    @property
    def codes(self) -> NDArray[np.int64]:
        """Each text's position in `levels` from 1, or 0 if it is missing."""
        values = self.values
        return np.where((values >= 1) & (values <= len(self.levels)), values, 0).astype(np.int64)


class Samples:
    def __init__(self, trace: Path) -> None:
        self._trace = trace
        self.of = lru_cache(_FRAMES_KEPT)(self._read)
        self.saved_whole = cache(self._saved_whole)

    def whole(self, event: int) -> list[Series]:
        """The columns, if all rows were saved. Without a sample, this needs no pandas."""
        saved = (self._trace / f"{event}.columns").exists() and self.of(event).index.name != "row"
        return columns_of(self.of(event)) if saved else []

    def _saved_whole(self, event: int) -> list[SavedColumn]:
        with suppress(OSError, ValueError):
            columns = self._saved(event)
            return [] if columns[0].kind == "row" else columns
        return []

    def _read(self, event: int) -> DataFrame:
        """Its index counts rows from 0. Empty if no values were saved, or they do not add up."""
        import pandas as pd

        with suppress(OSError, ValueError):
            return _frame(self._saved(event))
        return pd.DataFrame()

    def _file(self, name: str) -> Path:
        if not tree.is_plain(self._trace / name):
            raise ValueError(f"{name} is no file.")
        return self._trace / name

    def _saved(self, event: int) -> list[SavedColumn]:
        headings = _HEADINGS.decode(self._file(f"{event}.columns").read_bytes())
        if all(each.shared for each in headings):
            files = [self._file(f"{each.shared}.{_SHARED}") for each in headings]
            (size,) = {file.stat().st_size for file in files}
            (rows, rest), stride = divmod(size, 8), 0
        else:
            files = [self._file(f"{event}.values")] * len(headings)
            rows, rest = divmod(files[0].stat().st_size, 8 * len(headings))
            stride = 8 * rows
        if rest:
            raise ValueError("The last column is cut short.")
        reads = (
            partial(np.fromfile, file, "<f8", rows, offset=at * stride)
            for at, file in enumerate(files)
        )
        pairs = zip(headings, reads, strict=True)
        return [SavedColumn(each.name, each.kind, each.levels, read) for each, read in pairs]


def decoded(described: bytes, numbers: bytes) -> DataFrame:
    """A sample that lies in no folder."""
    headings = _HEADINGS.decode(described)
    values = np.frombuffer(numbers, "<f8").reshape(len(headings), -1)
    pairs = zip(headings, values, strict=True)
    return _frame([SavedColumn(h.name, h.kind, h.levels, each.view) for h, each in pairs])


def _frame(columns: Sequence[SavedColumn]) -> DataFrame:
    """Of a large source only some rows are saved, and the index is then named "row"."""
    import pandas as pd

    def array(column: SavedColumn) -> object:
        if column.kind != "text":
            return pd.array(column.values, "Float64") if column.kind == "time" else column.values
        # Long texts are cut short, so two levels may have become one.
        codes, levels = pd.Index(column.levels, object).factorize()
        return pd.Categorical.from_codes(np.append(-1, codes)[column.codes], levels)

    frame = pd.DataFrame(dict(enumerate(map(array, columns))), copy=False)
    frame.columns = [column.name for column in columns]
    if columns[0].kind != "row":
        return frame
    numbers = columns[0].values
    if not (np.diff(numbers, prepend=0) >= 1).all():
        raise ValueError("The numbers of the rows do not rise.")
    return frame.iloc[:, 1:].set_axis(pd.Index(numbers.astype(int) - 1, name="row"))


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


def has_values(column: Series, fewest: float) -> bool:
    """Whether it has so many distinct values. Its first rows mostly show that, and far sooner."""
    first = column.iloc[: int(_FIRST_ROWS * fewest)]
    return bool(first.nunique() >= fewest or column.nunique() >= fewest)


def is_whole(column: Series) -> bool:
    """Whether it holds labels or whole numbers."""
    numbers = numbers_of(column)
    return kind_of(column) != "time" and not (np.floor(numbers) < numbers).any()


def discard(trace: Path) -> None:
    """Delete all that holds the study's values: samples, capsules and the picks of resamples."""
    for path in list(trace.iterdir()):
        if path.suffix[1:] in (*PARTS, _SHARED, "capsule", "picks"):
            path.unlink()
