"""Tell whether a loop or a function may run as it was written, with no hooks.

Its syntax must leave it nothing but arithmetic, and the values that it can reach must be plain:
numbers that belong to no row.
"""

from __future__ import annotations

import ast
import builtins
import math
from collections import ChainMap
from itertools import islice
from types import FunctionType, ModuleType
from typing import Any, Iterator, Mapping, NamedTuple, Sequence

from ...lineage import tags
from ...lineage.algebra import Tag
from ...recording.data_kinds import is_data, kind, package_of
from ..syntax import body_of, closure_of, last_name, names_in, parameters_of

_ARITHMETIC = (
    *(ast.For, ast.While, ast.If, ast.Break, ast.Continue, ast.Pass, ast.Assert, ast.Raise),
    *(ast.Expr, ast.Assign, ast.AugAssign, ast.Name, ast.Constant, ast.Attribute, ast.Subscript),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Call, ast.keyword),
    *(ast.Tuple, ast.List, ast.ListComp, ast.GeneratorExp, ast.comprehension),
    *(ast.JoinedStr, ast.FormattedValue, ast.Return),
    *(ast.operator, ast.unaryop, ast.boolop, ast.cmpop, ast.expr_context),
)
_CONSUMERS = ("sum", "fsum", "mean", "fmean", "min", "max", "any", "all")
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


class Reach(NamedTuple):
    paths: frozenset[tuple[str, ...]]
    """Each name with the attributes that follow it. The name is empty after any other value."""
    keys: frozenset[str]
    """The names in subscripts."""
    filled: frozenset[str]
    """The names of containers that are changed in place."""
    sources: dict[str, set[str]]
    """For each name that is assigned or filled, all those that its value may depend on."""


def _reach(parts: Sequence[ast.AST]) -> Reach | None:
    nodes = [node for part in parts for node in ast.walk(part)]
    eager = {eager_argument(node) for node in nodes}
    if not all(map(_is_arithmetic, nodes)):
        return None
    if any(isinstance(node, ast.GeneratorExp) and node not in eager for node in nodes):
        return None
    inner = {node.value for node in nodes if isinstance(node, ast.Attribute)}
    named = (node for node in nodes if isinstance(node, (ast.Name, ast.Attribute)))
    flows = [flow for part in parts for flow in _flows(part, set())]
    return Reach(
        frozenset(_path(node) for node in named if node not in inner),
        frozenset(names_in(node.slice for node in nodes if isinstance(node, ast.Subscript))),
        frozenset(filter(None, map(_filled, nodes))),
        _closed(flows),
    )


def of_loop(parts: Sequence[ast.AST]) -> Reach | None:
    """What a loop returns would leave it without its tag."""
    leaves = any(isinstance(node, ast.Return) for part in parts for node in ast.walk(part))
    return None if leaves else _reach(parts)


def of_function(function: Any) -> Reach | None:
    """A function may only fill containers of its own, which leave it as its result."""
    reach = _reach(body_of(function).body)
    names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
    assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return reach if reach and reach.filled <= assigned - set(parameters_of(function)) else None


def eager_argument(node: Any) -> ast.AST | None:
    """The argument that a call such as `sum` runs through before anything else can happen."""
    if not isinstance(node, ast.Call) or len(node.args) != 1 or node.keywords:
        return None
    return node.args[0] if last_name(node) in _CONSUMERS else None


def _is_arithmetic(node: Any) -> bool:
    """Nothing may pick several elements at once, as that gives rows their ids."""
    if isinstance(node, ast.Subscript):
        return not any(isinstance(part, (ast.keyword, ast.List)) for part in ast.walk(node.slice))
    if isinstance(node, ast.Call) and last_name(node) == "choice":
        return len(node.args) == 1 and all(keyword.arg == "p" for keyword in node.keywords)
    if isinstance(node, ast.Attribute):
        return isinstance(node.ctx, ast.Load)
    # Python 3.8 wraps each subscript in an `Index`.
    return isinstance(node, _ARITHMETIC) or type(node).__name__ == "Index"


def _path(node: Any) -> tuple[str, ...]:
    if isinstance(node, ast.Attribute):
        return (*_path(node.value), node.attr)
    return (getattr(node, "id", ""),)


def _filled(node: Any) -> str:
    is_store = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
    if not is_store and getattr(node, "attr", "") != "append":
        return ""
    while isinstance(node, (ast.Subscript, ast.Attribute)):
        node = node.value
    return _path(node)[0] or "<unnamed>"


def _flows(node: Any, tests: set[str]) -> Iterator[tuple[str, set[str]]]:
    """Each name that a statement changes, with those that it reads or that decide if it runs."""
    if isinstance(node, (ast.If, ast.While, ast.For)):
        tests = tests | names_in([node.iter if isinstance(node, ast.For) else node.test])
        for part in ast.iter_child_nodes(node):
            yield from _flows(part, tests)
        return
    read = tests | names_in([node])
    for part in ast.walk(node):
        is_assigned = isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)
        name = _path(part)[0] if is_assigned else _filled(part)
        if name:
            yield name, read


def _closed(flows: list[tuple[str, set[str]]]) -> dict[str, set[str]]:
    sources: dict[str, set[str]] = {}
    for name, read in flows:
        sources.setdefault(name, set()).update(read)
    for name, read in sources.items():
        for others in sources.values():
            if name in others:
                others.update(read)
    return sources


class NotPlainError(Exception):
    pass


def is_plain_tag(tag: Tag) -> bool:
    return not any(column.strands or column.predicted for column in tag.columns)


def can_iterate(value: Any) -> bool:
    """Whether taking a value's iterator can neither fail nor run the study's code."""
    if _is_numeric_array(value):
        return bool(value.ndim)
    return type(value) in (list, tuple, zip, enumerate) or package_of(type(value)) == "tqdm"


class PlainValues:
    def __init__(self) -> None:
        self._functions: list[FunctionType] = []

    def names(self, reach: Reach, scope: Mapping[str, Any]) -> dict[str, list[Any]]:
        """The generators, containers and scalars behind each name. Raises if one is not plain."""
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
    is_function = package_of(cls) in ("builtins", "numpy") or cls.__name__.startswith("cython")
    if not callable(value) or not (isinstance(value, type) or is_function):
        raise NotPlainError
    return getattr(value, "__name__", "") in _HARMLESS_BY_PACKAGE.get(package_of(value), ())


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
    return ChainMap(closure_of(function), own, function.__globals__, vars(builtins))
