"""Find the statements of a loop that work on whole columns, and give them a copy as written.

Only such operations qualify whose lineage follows from that of their operands, and not from values.
"""

from __future__ import annotations

import ast
import copy
from typing import Any, Sequence

from ..hooks.column_sites import Column, ColumnSite
from ..syntax import last_name, names_in
from .blocks import BlockRewriter
from .site_calls import load

_SUMMARIES = "mean median std var sem min max sum quantile percentile mode count"
_FUNCTIONS = {
    *(prefix + name for name in _SUMMARIES.split() for prefix in ("", "nan")),
    *("abs", "round", "clip", "sqrt", "square", "log", "log1p", "log2", "log10", "exp", "sign"),
    *("arcsinh", "tanh", "floor", "ceil", "power", "minimum", "maximum", "nan_to_num", "float"),
    *("add", "sub", "mul", "div", "pow", "eq", "ne", "lt", "le", "gt", "ge", "between", "isin"),
    *("where", "mask", "isna", "isnull", "notna", "notnull", "isnan", "fillna", "replace", "map"),
    *("astype", "copy", "to_numpy", "to_numeric", "to_datetime", "cut", "qcut", "rank", "cumsum"),
    *("zscore", "strip", "lower", "upper", "contains", "transform"),
}
_ATTRIBUTES = ("values", "str", "cat", "codes", "iloc")
_CONSTANTS = ("nan", "NaN", "NA", "inf")
_OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.Compare)
_LITERALS = (ast.List, ast.Tuple, ast.Dict)
_KEYS = (ast.Name, ast.Constant, ast.BinOp, ast.Add, ast.Load, ast.JoinedStr, ast.FormattedValue)


class _OtherCodeError(Exception):
    pass


def _require(condition: Any) -> None:
    if not condition:
        raise _OtherCodeError


def _subscripts(node: Any) -> list[Any]:
    """Python 3.8 wraps them in nodes of its own."""

    def bare(part: Any) -> Any:
        return part.value if type(part).__name__ == "Index" else part

    key = bare(node.slice)
    return [bare(part) for part in getattr(key, "elts", None) or getattr(key, "dims", [key])]


def _operands(node: Any) -> list[Any]:
    return [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]


class _Reading:
    """Consecutive statements, each of which sets variables or a column from columns."""

    def __init__(self, statements: Sequence[Any]) -> None:
        self.columns: dict[tuple[str, str], tuple[Column, Any]] = {}
        """By the name of the table and the text of the key, with the key itself."""
        self.variables: dict[str, None] = {}
        self.assigned: dict[str, None] = {}
        for statement in statements:
            self._has_data = False
            self._statement(statement)
            _require(self._has_data)
        tables = {table for table, _ in self.columns}
        _require(not self.assigned.keys() & (tables | self.key_names))
        # Which rows a mask picks decides whether other columns have gone into the result.
        _require(len(self.columns) == 1 or not any(c.is_masked for c, _ in self.columns.values()))

    @property
    def key_names(self) -> set[str]:
        return names_in(key for _, key in self.columns.values())

    def _statement(self, node: Any) -> None:
        _require(isinstance(node, (ast.Assign, ast.AugAssign)))
        _require(len(getattr(node, "targets", "1")) == 1)
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        self._value(node.value)
        if isinstance(target, ast.Subscript):
            self._column(target, is_stored=True)
            return
        for name in getattr(target, "elts", [target]):
            _require(isinstance(node, ast.Assign) and isinstance(name, ast.Name))
            self.assigned[name.id] = None

    def _note(self, table: Any, key: Any, **marks: bool) -> Column:
        _require(isinstance(table, ast.Name) and all(isinstance(e, _KEYS) for e in ast.walk(key)))
        by_position = marks.pop("by_position", False)
        label = table.id, f"{by_position} {ast.dump(key)}"
        before = self.columns.get(label, (Column(by_position),))[0]
        self.columns[label] = before._replace(**marks), copy.deepcopy(key)
        self._has_data = True
        return before

    def _column(self, node: Any, **marks: bool) -> Column:
        table, (*rows, key) = node.value, _subscripts(node)
        style = table.attr if isinstance(table, ast.Attribute) else ""
        _require((style, len(rows)) in (("", 0), ("", 1), ("loc", 1), ("iloc", 1)))
        if rows and not (isinstance(rows[0], ast.Slice) and not _operands(rows[0])):
            _require("is_stored" in marks and isinstance(rows[0], (*_OPERATIONS, ast.Call)))
            self._value(rows[0])
            marks["is_masked"] = True
        by_position = bool(rows) and style != "loc"
        return self._note(table.value if style else table, key, by_position=by_position, **marks)

    def _is_outer(self, node: Any) -> bool:
        return isinstance(node, ast.Name) and node.id not in self.assigned

    def _value(self, node: Any) -> None:
        if self._is_outer(node):
            self.variables[node.id] = None
        elif isinstance(node, ast.Name):
            self._has_data = True
        elif isinstance(node, ast.Attribute) and node.attr in _CONSTANTS:
            self._value(node.value)
        elif isinstance(node, ast.Attribute) and self._is_outer(node.value):
            self._note(node.value, ast.Constant(node.attr))
        elif isinstance(node, ast.Call):
            self._call(node)
        elif isinstance(node, ast.Subscript) and last_name(node.value) not in ("mode", "iloc"):
            self._column(node)
        elif isinstance(node, ast.Subscript):
            self._first_mode(node) if len(_subscripts(node)) == 1 else self._column(node)
        else:
            is_part = isinstance(node, ast.Attribute) and node.attr in _ATTRIBUTES
            _require(is_part or isinstance(node, (ast.Constant, *_OPERATIONS, *_LITERALS)))
            _require(not isinstance(getattr(node, "op", None), (ast.MatMult, ast.Not)))
            for operand in _operands(node):
                self._value(operand)

    def _first_mode(self, node: Any) -> None:
        modes = node.value.value if isinstance(node.value, ast.Attribute) else node.value
        _require(last_name(modes) == "mode" and isinstance(_subscripts(node)[0], ast.Constant))
        self._value(modes)

    def _call(self, node: Any) -> None:
        name, function = last_name(node), node.func
        _require(name in _FUNCTIONS and isinstance(function, (ast.Name, ast.Attribute)))
        _require(all(each.arg not in (None, "inplace", "out", "method") for each in node.keywords))
        subject = getattr(function, "value", function)
        arguments = [*node.args, *(each.value for each in node.keywords)]
        if name == "transform":
            _require(all(isinstance(each, ast.Constant) for each in arguments))
            self._groups(subject)
        elif name == "fillna" and not all(isinstance(each, ast.Constant) for each in arguments):
            _require(isinstance(subject, ast.Subscript))
            _require(not self._column(subject, is_filled=True).is_stored)
        else:
            self._value(subject)
        for argument in arguments:
            self._value(argument)

    def _groups(self, node: Any) -> None:
        """`table.groupby(keys)[key]`"""
        grouped: Any = getattr(node, "value", None)
        _require(isinstance(node, ast.Subscript) and isinstance(grouped, ast.Call))
        _require(last_name(grouped) == "groupby" and len(grouped.args) == 1)
        _require(not grouped.keywords and len(_subscripts(node)) == 1)
        table = getattr(grouped.func, "value", None)
        for key in getattr(grouped.args[0], "elts", grouped.args):
            _require(not self._note(table, key, is_grouping=True).is_stored)
        self._note(table, _subscripts(node)[0])


def _longest_reading(statements: Sequence[Any]) -> tuple[int, _Reading | None]:
    found: tuple[int, _Reading | None] = 1, None
    for count in range(1, min(len(statements), 16) + 1):
        try:
            reading = _Reading(statements[:count])
        except _OtherCodeError:
            break
        if any(column.is_stored for column, _ in reading.columns.values()):
            found = count, reading
    return found


class ColumnRewriter(BlockRewriter):
    """It marks the statements, and `keep_column_statements` wraps them once they have all hooks."""

    def visit_For(self, node: Any) -> Any:
        sites: list[ColumnSite] = []
        if not self._in_class:
            self._mark(node.body, names_in([node.target]), sites)
        begun = [self._statement(site, "begin", (), node) for site in sites]
        return [*begun, super().visit_For(node)]

    def _statement(self, site: ColumnSite, hook: str, names: Any, like: Any) -> Any:
        return ast.copy_location(ast.Expr(self._hook(site, hook, [*map(load, names)], like)), like)

    def _mark(self, block: list[Any], varying: set[str], sites: list[ColumnSite]) -> None:
        rest, block[:] = block[:], []
        while rest:
            count, reading = _longest_reading(rest)
            statements, rest = rest[:count], rest[count:]
            if reading and reading.key_names & varying:
                first: Any = ast.copy_location(ast.Pass(), statements[0])
                last: Any = ast.copy_location(ast.Pass(), statements[-1])
                sites.append(self._column_site(reading))
                first.column_statements = sites[-1], reading, copy.deepcopy(statements), last
                statements = [first, *statements, last]
            elif isinstance(statements[0], (ast.If, ast.Try)):
                self._mark(statements[0].body, varying, sites)
                self._mark(statements[0].orelse, varying, sites)
            block += statements

    def _column_site(self, reading: _Reading) -> ColumnSite:
        read, assigned, keys = (
            [self._slot(load(name)) for name in names]
            for names in (reading.variables, reading.assigned, reading.key_names)
        )
        site = ColumnSite("", read, assigned)
        site.columns, site.keys = [column for column, _ in reading.columns.values()], keys
        return site

    def keep_column_statements(self, tree: Any) -> None:
        for node in list(ast.walk(tree)):
            for block in (getattr(node, name, None) for name in ("body", "orelse")):
                for each in list(block) if type(block) is list else ():
                    if hasattr(each, "column_statements"):
                        self._wrap(block, each, *each.column_statements)

    def _wrap(
        self, block: Any, first: Any, site: ColumnSite, reading: _Reading, written: Any, last: Any
    ) -> None:
        start, end = block.index(first), block.index(last)
        values = [p for (table, _), (_, key) in reading.columns.items() for p in (load(table), key)]
        values = [*values, *map(load, reading.variables)]
        as_written = [
            ast.copy_location(ast.With([ast.withitem(self.constant(site), None)], written), first),
            self._statement(site, "written", reading.assigned, last),
        ]
        traced = [*block[start + 1 : end], self._statement(site, "traced", reading.assigned, last)]
        choice = ast.If(self._hook(site, "is_known", values, first), as_written, traced)
        block[start : end + 1] = [ast.copy_location(choice, first)]
