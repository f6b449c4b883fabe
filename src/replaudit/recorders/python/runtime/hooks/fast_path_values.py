"""Tell whether the values that some code can reach are plain: numbers that belong to no row."""

from __future__ import annotations

import builtins
import math
from collections import ChainMap
from contextlib import suppress
from itertools import islice
from types import FunctionType, ModuleType
from typing import Any, Iterator, Mapping

from ...lineage import tags
from ...lineage.algebra import Tag
from ...recording.data_kinds import is_data, kind, package_of
from .fast_path_syntax import Reach

_BUILTINS = "range abs min max int float bool str round pow divmod print len sum any all zip"
_HARMLESS = {
    *(id(getattr(builtins, name)) for name in (*_BUILTINS.split(), "enumerate")),
    *map(id, vars(math).values()),
}
_HARMLESS_BY_PACKAGE = {
    "numpy": {"sum", "mean", "dot", "min", "max", "array", "zeros", "ones", "empty"},
    "time": {"time", "perf_counter"},
    "tqdm": {"tqdm", "trange"},
}
_DRAWS = (
    "random uniform gauss normalvariate lognormvariate expovariate betavariate gammavariate "
    "paretovariate weibullvariate triangular randint randrange getrandbits choice rand randn "
    "random_sample integers normal standard_normal multivariate_normal lognormal exponential "
    "standard_exponential beta gamma standard_gamma binomial negative_binomial poisson geometric "
    "chisquare standard_t standard_cauchy laplace logistic gumbel weibull pareto dirichlet"
)
_MEMBERS = {*_DRAWS.split(), "append", "shape", "size", "sum", "mean", "dot", "real", "imag"}
_SAMPLED = 32
_DEEPEST = 2


class NotPlainError(Exception):
    pass


def is_plain_tag(tag: Tag) -> bool:
    return not any(column.strands or column.predicted for column in tag.columns)


def can_iterate(value: Any) -> bool:
    """Whether taking a value's iterator can neither fail nor run the study's code."""
    if _is_numeric_array(value):
        return bool(value.ndim)
    return type(value) in (list, tuple, zip, enumerate) or package_of(type(value)) == "tqdm"


def reached(reach: Reach, scope: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The generators, containers and scalars behind each name. Raises if one is not plain."""
    return _Search().names(reach, scope)


class _Search:
    def __init__(self) -> None:
        self._functions: list[FunctionType] = []

    def names(self, reach: Reach, scope: Mapping[str, Any]) -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = {}
        for name, *members in reach.paths:
            value = scope.get(name)
            while members and isinstance(value, ModuleType):
                value = vars(value).get(members.pop(0), value)
            if not _MEMBERS.issuperset(members) or (name in reach.keys and is_data(value)):
                raise NotPlainError
            found.setdefault(name, []).extend(self._inside(value, _DEEPEST))
        return found

    def _inside(self, value: Any, depth: int) -> Iterator[Any]:
        if not all(is_plain_tag(tag) and not tag.whole.fit for tag in tags.pieces(value)):
            raise NotPlainError
        if kind(value) in ("scalar", "generator", "random") or _is_numeric_array(value):
            yield value
        elif type(value) in (list, tuple, dict) and depth:
            yield value
            for item in _some(value):
                if kind(item) != "scalar":
                    yield from self._inside(item, depth - 1)
        elif not _is_harmless(value):
            yield from self._behind(value)

    def _behind(self, function: Any) -> Iterator[Any]:
        if kind(getattr(function, "__self__", None)) in ("generator", "random"):
            if function.__name__ not in _MEMBERS:
                raise NotPlainError
            yield function.__self__
        elif function not in self._functions:
            reach = _reach_of(function)
            self._functions.append(function)
            for values in self.names(reach, _outside(function)).values():
                yield from values
            for default in (function.__defaults__, function.__kwdefaults__):
                yield from self._inside(default, _DEEPEST)
            self._functions.pop()


def _is_numeric_array(value: Any) -> bool:
    return type(value).__name__ == "ndarray" and value.dtype.kind in "biufc"


def _is_harmless(value: Any) -> bool:
    cls = type(value)
    if id(value) in _HARMLESS or cls is range or cls.__name__ == "ufunc":
        return True
    if cls is type and package_of(value) == "builtins":
        return issubclass(value, Exception)
    # Any other object is left untouched, as it might answer with the study's code.
    if not callable(value) or not (isinstance(value, type) or _is_function(cls)):
        raise NotPlainError
    return getattr(value, "__name__", "") in _HARMLESS_BY_PACKAGE.get(package_of(value), ())


def _is_function(cls: type) -> bool:
    return package_of(cls) in ("builtins", "numpy") or cls.__name__.startswith("cython")


def _some(container: Any) -> Any:
    if type(container) is dict:
        return islice(container.values(), _SAMPLED)
    return container[:: -(len(container) // _SAMPLED + 1)]


def _reach_of(function: Any) -> Reach:
    """Only a function with a copy of its body as it was written has one, in its sites."""
    for constant in function.__code__.co_consts if type(function) is FunctionType else ():
        reach = getattr(constant, "reach_of_function", None)
        if isinstance(reach, Reach):
            return reach
    raise NotPlainError


def _outside(function: FunctionType) -> Mapping[str, Any]:
    code = function.__code__
    own: dict[str, Any] = dict.fromkeys(code.co_varnames + code.co_cellvars)
    for name, cell in zip(code.co_freevars, function.__closure__ or ()):
        with suppress(ValueError):
            own[name] = cell.cell_contents
    return ChainMap(own, function.__globals__, vars(builtins))
