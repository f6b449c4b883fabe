"""What kind of data a value is, told without importing any library."""

from __future__ import annotations

import datetime
import decimal
import sys
from itertools import islice
from typing import Any


class _Imported:
    """A library that is only touched after the study has imported it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, member: str) -> Any:
        value = getattr(sys.modules[self._name], member)
        setattr(self, member, value)
        return value


np: Any = _Imported("numpy")
pd: Any = _Imported("pandas")
pl: Any = _Imported("polars")

PANDAS = ("frame", "series")
ARRAYS = ("array", "frame", "series", "index", "sparse", "polars")

_SIZED = ("list", "dict", *PANDAS)
_KINDS = {
    "builtins.list": "list",
    "builtins.tuple": "list",
    "builtins.dict": "dict",
    "numpy.ndarray": "array",
    "numpy.generic": "scalar",
    "numpy.Generator": "generator",
    "numpy.RandomState": "generator",
    "random.Random": "random",
    "pandas.DataFrame": "frame",
    "pandas.Series": "series",
    "pandas.Index": "index",
    "pandas.ExtensionArray": "index",
    "pandas.NAType": "scalar",
    "pandas.Period": "scalar",
    "pandas.Interval": "scalar",
    "pandas._LocationIndexer": "indexer",
    "pandas._ScalarAccessIndexer": "indexer",
    "pandas.BaseGroupBy": "groupby",
    "pandas.BaseWindow": "window",
    "pandas.StringMethods": "accessor",
    "pandas.Properties": "accessor",
    "pandas.CategoricalAccessor": "accessor",
    "polars.DataFrame": "polars",
    "polars.Series": "polars",
    "polars.Expr": "expression",
    "scipy.spmatrix": "sparse",
    "scipy.sparray": "sparse",
}
_PLAIN = (int, float, complex, str, bytes, datetime.date, datetime.timedelta, decimal.Decimal)


class _Kinds(dict):  # type: ignore[type-arg]
    def __missing__(self, cls: type) -> str:
        names = (f"{package_of(base)}.{base.__name__}" for base in cls.__mro__)
        found = next((_KINDS[name] for name in names if name in _KINDS), "other")
        self[cls] = "scalar" if issubclass(cls, _PLAIN) or cls is type(None) else found
        return str(self[cls])


KINDS: dict[type, str] = _Kinds()


def package_of(thing: Any) -> str:
    return str(getattr(thing, "__module__", "")).partition(".")[0]


def kind(value: Any) -> str:
    return KINDS[type(value)]


def is_data(value: Any) -> bool:
    found = KINDS[type(value)]
    return found in ("list", "polars") or (found in ARRAYS and value.ndim > 0)


def is_polars_frame(value: Any) -> bool:
    return KINDS[type(value)] == "polars" and len(value.shape) == 2


def has_named_columns(value: Any) -> bool:
    return KINDS[type(value)] == "frame" or is_polars_frame(value)


def shape(value: Any) -> tuple[int, ...]:
    found = kind(value)
    if found in ARRAYS:
        return tuple(value.shape)
    if found == "list":
        return (len(value), *(shape(value[0]) if value and value[0] is not value else ()))
    return ()


def length(value: Any) -> int:
    return len(value) if KINDS[type(value)] in _SIZED else (*shape(value), 1)[0]


def width(value: Any) -> int:
    extent = shape(value)
    return extent[1] if len(extent) == 2 else 1


def is_integer(value: Any) -> bool:
    return isinstance(value, (int, np.integer)) and not isinstance(value, bool)


def column_values(value: Any, position: int) -> Any:
    if kind(value) == "frame":
        return np.asarray(value.iloc[:, position])
    array = np.asarray(value)
    return array[:, position] if array.ndim == 2 else array


def comparable(left: Any, right: Any) -> tuple[Any, Any]:
    """Two arrays of numbers, or else of text."""
    left, right = np.asarray(left), np.asarray(right)
    if left.dtype.kind in "biuf" and right.dtype.kind in "biuf":
        return left, right
    return left.astype(str), right.astype(str)


def same_values(left: Any, right: Any) -> bool:
    left, right = np.asarray(left), np.asarray(right)
    if left.shape != right.shape:
        return False
    left, right = comparable(left, right)
    return bool(((left == right) | ((left != left) & (right != right))).all())


def is_constant(value: Any) -> bool:
    return kind(value) != "sparse" and same_values(np.asarray(value)[1:], np.asarray(value)[:-1])


def dtype_kind(value: Any) -> str:
    """numpy's letter for the type of a vector's cells, or nothing for any other value."""
    dtype = getattr(value, "dtype", None)
    if dtype is not None and kind(value) == "polars":
        return str(value.clear().to_numpy().dtype.kind)
    return str(getattr(dtype, "kind", ""))


def items_of(value: Any, most: int | None = None) -> list[Any]:
    """The first items of a list or values of a dict. Nothing else has any."""
    found = kind(value)
    items = value.values() if found == "dict" else value if found == "list" else ()
    return list(islice(items, most))


def attributes_of(value: Any) -> dict[str, Any]:
    return getattr(value, "__dict__", {})


def column_kinds(value: Any) -> set[str]:
    """numpy's letters for the types of a table's columns."""
    return {each.kind for each in value.dtypes} if kind(value) == "frame" else {dtype_kind(value)}
