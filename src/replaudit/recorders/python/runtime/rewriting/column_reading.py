"""Find the statements and expressions that work on whole columns.

Only such operations qualify whose lineage follows from that of their operands, and not from values.
"""

from __future__ import annotations

import ast
import copy
from typing import Any, Sequence

from ..hooks.column_sites import Column
from ..syntax import last_name, names_in

_SUMMARIES = "mean median std var sem min max sum quantile percentile mode count"
_FUNCTIONS = {
    *(prefix + name for name in _SUMMARIES.split() for prefix in ("", "nan")),
    *("abs", "round", "clip", "sqrt", "square", "log", "log1p", "log2", "log10", "exp", "sign"),
    *("arcsinh", "tanh", "floor", "ceil", "power", "minimum", "maximum", "nan_to_num", "float"),
    *("add", "sub", "mul", "div", "pow", "eq", "ne", "lt", "le", "gt", "ge", "between", "isin"),
    *("where", "mask", "isna", "isnull", "notna", "notnull", "isnan", "fillna", "replace", "map"),
    *("astype", "copy", "to_numpy", "to_numeric", "to_datetime", "cut", "qcut", "rank", "cumsum"),
    *("zscore", "strip", "lower", "upper", "contains", "transform"),
    *("corr", "nunique", "skew", "any", "all"),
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


class Reading:
    """An expression, or consecutive statements that set variables or columns from columns."""

    def __init__(self, parts: Sequence[Any]) -> None:
        self.columns: dict[tuple[str, str], tuple[Column, Any]] = {}
        """By the name of the table and the text of the key, with the key itself."""
        self.variables: dict[str, None] = {}
        self.assigned: dict[str, None] = {}
        for part in parts:
            self._has_data = False
            self._value(part) if isinstance(part, ast.expr) else self._statement(part)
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


def longest_reading(statements: Sequence[Any]) -> tuple[int, Reading | None]:
    found: tuple[int, Reading | None] = 1, None
    for count in range(1, min(len(statements), 16) + 1):
        try:
            reading = Reading(statements[:count])
        except _OtherCodeError:
            break
        if any(column.is_stored for column, _ in reading.columns.values()):
            found = count, reading
    return found


def reading_of(expression: Any) -> Reading | None:
    try:
        return Reading([expression]) if isinstance(expression, (ast.Call, *_OPERATIONS)) else None
    except _OtherCodeError:
        return None
