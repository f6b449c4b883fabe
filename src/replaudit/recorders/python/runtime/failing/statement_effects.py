"""What a statement reads, and what it may change, told from its source."""

from __future__ import annotations

import ast
import os
import re
from argparse import Namespace
from contextlib import suppress
from functools import lru_cache
from pathlib import PurePath
from types import FunctionType, ModuleType
from typing import Any, Iterable, Iterator

from ...recording import places
from .. import source_code
from ..syntax import body_of, called_in, first_name, last_name, names_in, parameters_of

_CHANGES_RECEIVER = re.compile(
    r"(partial_)?fit\w*|train|set_params|append|extend|insert|update|pop\w*|remove|discard|add"
    r"|clear|sort|reverse|fill|put|resize|setdefault|load_\w+|__\w+__"
)
_CHANGES_ARGUMENT = ("shuffle", "setattr", "put", "place", "putmask", "copyto", "fill_diagonal")
_WRITES = re.compile(r"to_\w+|save(?!fig)\w*|dump|write\w*|ExcelWriter")
_READS = re.compile(r"read\w*|load\w*|genfromtxt|open|ExcelFile")
_WRITES_DATA = re.compile(r"to_(csv|excel|stata|parquet|feather|pickle|hdf)|save(z\w*|txt)?")
_ONLY_SHOWS = re.compile(r".*(plot|show|draw|print|summar|display|save|write|close|to_|view).*")
_FILE_NAME = re.compile(r".*\w\.[A-Za-z]+")
_PATH_BUILDERS = ("join", "Path", "str", "format", "joinpath", "abspath", "dirname", "resolve")
_PATH_PARTS = (str, int, PurePath, ModuleType, type, dict, Namespace)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def _executed(node: ast.AST) -> Iterator[Any]:
    """The nodes that run with a statement, which the bodies of its functions do not."""
    yield node
    head = [node.args, *node.decorator_list] if isinstance(node, _FUNCTIONS) else None
    for child in head or ast.iter_child_nodes(node):
        yield from _executed(child)


def assigned(statement: ast.AST) -> set[str]:
    nodes = list(_executed(statement))
    own = {id(n) for c in nodes if isinstance(c, ast.comprehension) for n in ast.walk(c.target)}
    names = {
        node.id
        for node in nodes
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load) and id(node) not in own
    }
    names |= {node.name for node in nodes if isinstance(node, (*_FUNCTIONS, ast.ClassDef))}
    return names | {n.asname or n.name.split(".")[0] for n in nodes if isinstance(n, ast.alias)}


def surely_assigned(statement: ast.AST) -> set[str]:
    if isinstance(statement, ast.With):
        parts = [*map(assigned, statement.items), *map(surely_assigned, statement.body)]
        return set().union(*parts)
    simple = (ast.Assign, ast.Import, ast.ImportFrom, *_FUNCTIONS)
    return assigned(statement) if isinstance(statement, simple) else set()


def free_names(node: Any, bound: frozenset[str] = frozenset()) -> set[str]:
    """The names that may be read before the statement itself has assigned them."""
    if isinstance(node, list):
        names: set[str] = set()
        for part in node:
            names |= free_names(part, bound)
            bound |= surely_assigned(part) if isinstance(part, ast.AST) else set()
        return names
    if isinstance(node, ast.Name):
        return {node.id} - bound if isinstance(node.ctx, ast.Load) else set()
    if isinstance(node, ast.For):
        inside = free_names(node.body, bound | assigned(node.target))
        return inside | free_names([node.iter, *node.orelse], bound)
    if isinstance(node, _FUNCTIONS):
        return free_names([node.args, *node.decorator_list], bound)
    if not isinstance(node, ast.AST):
        return set()
    names = {first_name(node.target)} - bound if isinstance(node, ast.AugAssign) else set()
    for generator in getattr(node, "generators", ()):
        names |= free_names(generator.iter, bound)
        bound |= names_in([generator.target])
    return names.union(*(free_names(value, bound) for _, value in ast.iter_fields(node)))


@lru_cache(maxsize=None)
def _definitions(path: str) -> list[Any]:
    nodes = ast.walk(source_code.parse(path))
    return [node for node in nodes if isinstance(node, (*_FUNCTIONS, ast.Lambda))]


def _functions_of(value: Any) -> list[FunctionType]:
    """The study's functions that using a value may run."""
    if isinstance(value, ModuleType):
        own = places.study_file(vars(value).get("__file__") or "<")
        members = list(vars(value).values()) if own else []
    elif isinstance(value, FunctionType):
        members = [value, *([vars(value)["__wrapped__"]] if "__wrapped__" in vars(value) else [])]
    else:
        classes = (value if isinstance(value, type) else type(value)).__mro__
        members = [member for cls in classes for member in vars(cls).values()]
    return [m for m in members if isinstance(m, FunctionType) and places.is_study(m)]


def _definitions_of(value: Any) -> Iterator[Any]:
    for function in _functions_of(value):
        code = function.__code__
        for node in _definitions(code.co_filename):
            decorators = vars(node).get("decorator_list", ())
            if code.co_firstlineno in [each.lineno for each in (node, *decorators)]:
                yield node


def reads(statement: ast.AST, scope: dict[str, Any]) -> set[str]:
    """The global names that a statement reads, also through the study's functions."""
    names, waiting = set(), free_names(statement)
    while waiting:
        name = waiting.pop()
        names.add(name)
        for definition in _definitions_of(scope.get(name)):
            waiting |= free_names(body_of(definition), frozenset(parameters_of(definition))) - names
    return names


class StatementChanges:
    """The variables that a statement assigns or changes in place, and the files that it opens."""

    def __init__(
        self, statement: ast.AST, scope: dict[str, Any], outer: tuple[Any, ...] = ()
    ) -> None:
        self.assigned = assigned(statement)
        self.altered: set[str] = set()
        self.files: set[str] = set()
        self.inputs: set[str] = set()
        self.writes_elsewhere = False
        """Whether it writes data to a file whose name cannot be told."""
        self._scope, self._outer = dict(scope), outer
        nodes = list(_executed(statement))
        for node in nodes:
            if isinstance(node, ast.Call):
                self._call(node)
            elif isinstance(node, ast.Expr) and self._may_change_receiver(node.value):
                self.altered.add(first_name(node.value))
            elif isinstance(node, ast.AugAssign):
                self.altered.add(first_name(node.target))
            elif isinstance(node, (ast.Subscript, ast.Attribute)):
                if not isinstance(node.ctx, ast.Load):
                    self.altered.add(first_name(node))
            elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                for path in self._paths([node.value]):
                    self._scope[node.targets[0].id] = path
        # What a loop's variable suffers, the things that it runs over suffer.
        for node in nodes[::-1]:
            if isinstance(node, (ast.For, ast.comprehension)):
                targets = names_in([node.target])
                self.altered |= free_names(node.iter) if targets & self.altered else set()

    def _may_change_receiver(self, call: Any) -> bool:
        """A model's method whose result is dropped is called for what it changes."""
        receiver = getattr(getattr(call, "func", None), "value", None)
        if not isinstance(receiver, ast.Name) or _ONLY_SHOWS.fullmatch(last_name(call)):
            return False
        value = self._scope.get(receiver.id)
        return any(hasattr(type(value), method) for method in ("fit", "predict"))

    def _paths(self, arguments: Iterable[Any]) -> Iterator[Any]:
        for argument in arguments:
            values = (self._scope.get(name, "") for name in names_in([argument]))
            plain = all(isinstance(value, _PATH_PARTS) for value in values)
            if plain and called_in(argument).issubset(_PATH_BUILDERS):
                with suppress(Exception):
                    path = eval(compile(ast.Expression(argument), "<path>", "eval"), self._scope)
                    if isinstance(path, (str, PurePath)):
                        yield path

    def _file_names(self, arguments: list[Any], receiver: Any) -> Iterator[str]:
        yield from map(os.fspath, self._paths([*arguments, *filter(None, [receiver])]))
        for call in arguments:
            # A function that builds a path, as in `output("clean.csv")`, is given the file's name.
            builds = isinstance(call, ast.Call) and not _READS.fullmatch(last_name(call))
            if builds and not any(self._paths([call])):
                yield from filter(_FILE_NAME.fullmatch, map(os.fspath, self._paths(call.args)))

    def _call(self, call: ast.Call) -> None:
        name, owner = last_name(call), first_name(call.func)
        keywords = {keyword.arg: keyword.value for keyword in call.keywords}
        arguments = [*call.args, *keywords.values()]
        receiver = getattr(call.func, "value", None)
        in_place = getattr(keywords.get("inplace"), "value", "inplace" in keywords)
        if receiver and (in_place or _CHANGES_RECEIVER.fullmatch(name)):
            self.altered.add(owner)
        if name in _CHANGES_ARGUMENT and call.args:
            self.altered.add(first_name(call.args[0]))
        self.altered.add(first_name(keywords.get("out")))
        modes = (str(getattr(argument, "value", "")) for argument in arguments)
        if _WRITES.fullmatch(name) or (
            name == "open" and any(re.fullmatch(r"[wax][bt+]*", mode) for mode in modes)
        ):
            names = set(self._file_names(arguments, receiver))
            self.files |= names
            self.writes_elsewhere |= bool(call.args and not names and _WRITES_DATA.fullmatch(name))
        elif _READS.fullmatch(name):
            self.inputs.update(self._file_names(arguments, receiver))
        value = self._scope.get(owner)
        for definition in _definitions_of(value):
            named = not receiver or getattr(definition, "name", "") == name
            if named and definition not in self._outer and len(self._outer) < 6:
                is_method = not isinstance(value, (FunctionType, ModuleType))
                given = [receiver or ast.Constant(None)] * is_method + list(call.args)
                self._enter(definition, {**dict(zip(parameters_of(definition), given)), **keywords})

    def _enter(self, definition: Any, given: dict[Any, Any]) -> None:
        body, parameters = body_of(definition), parameters_of(definition)
        scope = {name: value for name, value in self._scope.items() if name not in parameters}
        scope.update({name: path for name, node in given.items() for path in self._paths([node])})
        inner = StatementChanges(body, scope, (*self._outer, definition))
        shared = {n for node in ast.walk(body) if isinstance(node, ast.Global) for n in node.names}
        self.assigned |= (inner.assigned & shared) | (inner.assigned - assigned(body))
        self.altered |= inner.altered - set(parameters) - (assigned(body) - shared)
        self.altered |= {first_name(node) for name, node in given.items() if name in inner.altered}
        self.files |= inner.files
        self.inputs |= inner.inputs
        self.writes_elsewhere |= inner.writes_elsewhere


def guess_statement(text: str) -> ast.Module:
    """Statements with the likely effects of a text that is not Python."""
    body: list[ast.stmt] = []
    for line in map(str.strip, text.splitlines()):
        target = re.match(r"([\w, ]+(\[.*?\]|\.\w+)*)\s*[-+*/]?=(?!=)", line)
        changed = re.match(r"(\w+).*(\.fit|inplace|\.append)", line)
        for guess in (line, target and f"{target[1]} = 0", changed and f"{changed[1]}[0] = 0"):
            with suppress(SyntaxError, ValueError):
                body += ast.parse(guess or "").body
    return ast.Module(body, [])
