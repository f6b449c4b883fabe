"""Save the values of sources and of first fits, for the rules that need them."""

from __future__ import annotations

import hashlib
import json
import os
import threading
import zlib
from collections import Counter
from contextlib import suppress
from typing import Any, Iterable, Iterator, List, Sequence, Tuple

from . import places
from .data_kinds import has_named_columns, is_polars_frame, kind, length, np, pd, width
from .writer import trace

FEWEST_SHARED_BYTES = 16_000

_SOURCE_ROWS, _SOURCE_COLUMNS, _SOURCE_VALUES = 250_000, 500, 5_000_000
_FIT_ROWS, _FIT_FEATURES = 20_000, 200
_LONGEST_LEVEL = 200
_FEWEST_MADE, _MOST_MADE = 30, 8
# A study that reads thousands of files must not fill the disk with their copies.
# A blind rerun compares only scores and predictions.
_room = 0 if os.environ.get("REPLAUDIT_PLAN") else 10 * _SOURCE_VALUES
_fitted: set[Any] = set()
_made: Counter[Any] = Counter()

Encoded = Tuple[str, Any, List[str]]
"""A column's kind, values and levels."""


def _columns(value: Any, count: int, rows: Any = slice(None)) -> Iterator[Any]:
    if kind(value) == "series":
        yield value.iloc[rows]
    elif kind(value) == "frame":
        part = value.iloc[rows, :count]
        yield from (column for _, column in part.items())
    elif is_polars_frame(value):
        yield from (column.to_numpy()[rows] for column in value.get_columns()[:count])
    elif kind(value) == "sparse":
        yield from value.tocsr()[rows][:, :count].toarray().T
    else:
        # As an array of text, each field would take as much room as the longest.
        is_text = kind(value) == "list" == kind(value[0]) and set(map(type, value[0])) == {str}
        array = np.asarray(value, object if is_text else None)[rows]
        if array.dtype.names:
            yield from (array[name] for name in array.dtype.names[:count])
        else:
            yield from array.reshape(len(array), -1).T[:count]


def _as_text(column: Any) -> Encoded:
    if kind(column) in ("series", "index"):
        try:
            codes, levels = pd.factorize(column)
        except TypeError:  # Cells that hold lists or dicts.
            codes, levels = pd.factorize(column.astype(str))
    else:
        cells = list(map(str, column.tolist() if column.dtype.kind in "OU" else column.astype(str)))
        levels = sorted(set(cells))
        numbers = {**dict(zip(levels, range(len(levels)))), "nan": -1, "None": -1, "": -1}
        codes = np.fromiter(map(numbers.__getitem__, cells), int, len(cells))
    texts = list(map(str, np.asarray(levels, object)))
    return "text", np.where(codes < 0, np.nan, codes + 1), texts


def _encoded(column: Any) -> Encoded:
    dtype, labelled = column.dtype, kind(column) in ("series", "index")
    if dtype.kind == "M":
        times = np.asarray(column.values if labelled else column).astype("datetime64[ms]")
        return "time", np.where(np.isnat(times), np.nan, times.astype("int64")), []
    if dtype.kind in "biuf" and labelled:
        return "number", column.astype("float64").to_numpy(), []
    if not labelled:
        with suppress(TypeError, ValueError):
            return "number", column.astype("float64"), []
    return _as_text(column)


def share(content: Any) -> str:
    """Samples and capsules hold the same values again and again. So many of them go into a file
    that is named for its content, and this gives the name."""
    name = hashlib.sha1(content).hexdigest()
    path = shared_path(trace.folder, name)
    if not os.path.exists(path):
        draft = shared_path(trace.folder, f"draft-{os.getpid()}-{threading.get_ident()}")
        with open(draft, "wb") as file:
            file.write(content)
        os.replace(draft, path)
    return name


def shared_path(folder: str, name: str) -> str:
    return os.path.join(folder, f"{name}.shared")


def _write(
    stem: str, names: Iterable[Any], columns: Iterable[Encoded], shares: bool = False
) -> int:
    headings, own, count = [], [], 0
    for name, (form, values, levels) in zip(names, columns):
        numbers = np.ascontiguousarray(values, "<f8")
        count += numbers.size
        headings.append({"name": str(name), "kind": form, "levels": levels})
        if shares and numbers.nbytes >= FEWEST_SHARED_BYTES:
            headings[-1]["shared"] = share(numbers)
        else:
            own.append(numbers)
    if own or not headings:
        np.array(own, "<f8").tofile(f"{stem}.values")
    with open(f"{stem}.columns", "w", encoding="utf-8") as file:
        file.write(json.dumps(headings))
    return count


def _shortened(text: str) -> str:
    """Long texts that begin alike must stay apart."""
    if len(text) <= _LONGEST_LEVEL:
        return text
    plain = " ".join(text.casefold().split())
    return f"{plain[:_LONGEST_LEVEL]} {zlib.crc32(plain.encode(errors='replace'))}"


def _save(event: int, names: Sequence[Any], columns: Iterable[Encoded]) -> None:
    """Values that cannot be saved leave no sample, and a score that needs it has a gap."""
    global _room
    if _room <= 0:
        return
    with suppress(Exception):
        shortened = ((c[0], c[1], list(map(_shortened, c[2]))) for c in columns)
        _room -= _write(os.path.join(trace.folder, str(event)), names, shortened, shares=True)


def write(stem: str, values: Sequence[Any]) -> None:
    """Whole values side by side. An unnamed column is called by its value's number and its own."""
    names = (
        name
        for number, value in enumerate(values, 1)
        for name in (
            value.columns
            if has_named_columns(value)
            else [f"{number}.{j + 1}" for j in range(width(value))]
        )
    )
    _write(stem, names, (_encoded(c) for value in values for c in _columns(value, width(value))))


def of_score(event: int, labels: Any, predictions: Any) -> None:
    with suppress(Exception):
        if width(labels) == 1 and length(labels) * width(predictions) <= _SOURCE_VALUES:
            write(os.path.join(trace.folder, str(event)), [labels, predictions])


def _chosen(rows: int, columns: int) -> Any:
    """All rows, or so many by chance that thousands of the pairs among all are pairs among them.

    The choice hangs on the row's number alone, and leaves the study's random state as it is.
    """
    wanted = min(max(min(_SOURCE_VALUES, _room / 4) / columns, 50 * rows**0.5), _SOURCE_ROWS)
    if wanted >= rows:
        return slice(None)
    return np.flatnonzero(np.sin(np.arange(1, rows + 1) * 12.9898) * 43758.5453 % 1 < wanted / rows)


def of_source(event: int, names: Sequence[str], values: Sequence[Any], made: bool = False) -> None:
    """`values` stand side by side, and `names` runs over all their columns.

    A script can make data without end, so of those only the first at a place are saved.
    """
    rows, names = length(values[0]), list(names[:_SOURCE_COLUMNS])
    if not (rows and names) or (made and not (rows >= _FEWEST_MADE and len(names) > 1)):
        return
    if made:
        _made[places.call_path()] += 1
        if _made[places.call_path()] > 1 or len(_made) > _MOST_MADE:
            return
    chosen, levels = _chosen(rows, len(names)), []
    if kind(values[0]) == "frame" and not isinstance(values[0].index, pd.RangeIndex):
        levels = list(map(values[0].index.get_level_values, range(values[0].index.nlevels)))
    numbered = not isinstance(chosen, slice)

    def columns() -> Iterator[Encoded]:
        if numbered:
            yield "row", chosen + 1, []
        yield from (_encoded(level[chosen]) for level in levels)
        for value in values:
            yield from map(_encoded, _columns(value, _SOURCE_COLUMNS, chosen))

    names = [*(level.name or "index" for level in levels), *names][:_SOURCE_COLUMNS]
    _save(event, ["row"] * numbered + names, columns())


def of_fit(
    event: int, model: str, outcome: Any, features: Any, classes: bool, rows: Any = None
) -> None:
    """`rows` are the positions of the fitted rows, if those are not all."""
    key = (model, places.call_path())
    if key in _fitted:
        return
    _fitted.add(key)
    first = slice(_FIT_ROWS) if rows is None else rows[:_FIT_ROWS]

    def columns() -> Iterator[Encoded]:
        answers = np.asarray(outcome).argmax(1) if classes and width(outcome) > 1 else outcome
        yield (_as_text if classes else _encoded)(next(_columns(answers, 1, first)))
        yield from map(_encoded, _columns(features, _FIT_FEATURES, first))

    terms = features.columns if has_named_columns(features) else range(1, _FIT_FEATURES + 1)
    _save(event, ["outcome", *terms[:_FIT_FEATURES]], columns())
