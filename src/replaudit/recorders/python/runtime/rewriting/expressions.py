"""Rewrite calls, operators, subscripts and displays."""

from __future__ import annotations

import ast
from typing import Any, Sequence

from ..hooks.sites import Site
from ..hooks.unpacking import UnpackedSite, UnpackingSite
from ..slots import NOWHERE, Slot
from ..syntax import last_name
from .site_calls import SiteCallRewriter, is_private, is_starred

OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.USub: "neg",
    ast.UAdd: "pos",
    ast.Invert: "invert",
    ast.Not: "not",
}
# These count the references to their receiver, or belong to the frame that calls them.
_UNOBSERVED = {"resize", "getrefcount", "super", "locals", "globals", "vars", "dir"}


class ExpressionRewriter(SiteCallRewriter):
    def visit_Call(self, node: Any) -> Any:
        function = node.func
        if last_name(function) in _UNOBSERVED:
            return node
        is_method = isinstance(function, ast.Attribute)
        if is_method:
            function.value = self.visit(function.value)
        else:
            function = self.visit(function)
        args = [self.visit(argument) for argument in node.args]
        for starred in filter(is_starred, args):
            starred.value = self._hook(self._site(), "spread", [starred.value], starred.value)
        plain = [] if any(isinstance(argument, ast.Starred) for argument in args) else args
        site = self._site("", [function.value if is_method else None, *plain])
        if last_name(function) == "append":
            site.conditions = self._conditions
        if last_name(function) in ("append", "add", "remove", "discard"):
            site.verdicts = self._verdicts
        result = self._perform(site, "call", [function, *args], node)
        result.func.keywords = [self.visit(keyword) for keyword in node.keywords]
        site.keywords = {each.arg: self._slot(each.value) for each in result.func.keywords}
        return self._date_from(result, function) if is_method else result

    def _operator(self, node: Any, name: str, operands: Sequence[Any]) -> Any:
        hook = "binary" if len(operands) == 2 else "unary"
        return self._perform(self._site(name, operands), hook, operands, node)

    def visit_BinOp(self, node: Any) -> Any:
        self.generic_visit(node)
        if isinstance(node.left, ast.Constant) and isinstance(node.right, ast.Constant):
            return node
        return self._operator(node, OPERATORS[type(node.op)], [node.left, node.right])

    def visit_UnaryOp(self, node: Any) -> Any:
        self.generic_visit(node)
        if isinstance(node.operand, ast.Constant):
            return node
        return self._operator(node, OPERATORS[type(node.op)], [node.operand])

    def visit_Compare(self, node: Any) -> Any:
        self.generic_visit(node)
        operands = [node.left, *node.comparators]
        if len(node.ops) == 1 and type(node.ops[0]) in OPERATORS:
            return self._operator(node, OPERATORS[type(node.ops[0])], operands)
        if isinstance(node.ops[0], (ast.In, ast.NotIn)):
            searched = self._hook(self._site("", operands[1:2]), "searched", operands[1:2], node)
            operands[1] = node.comparators[0] = searched
        # Only the first two operands of a chain are sure to be evaluated.
        return self._depending(node, operands[:2])

    def visit_JoinedStr(self, node: Any) -> Any:
        parts = [part for part in node.values if isinstance(part, ast.FormattedValue)]
        for part in parts:
            part.value = self.visit(part.value)
        return self._depending(node, [part.value for part in parts])

    def _depending(self, node: Any, operands: Sequence[Any]) -> Any:
        return self._arm(node, "mix", [self._slot(operand) for operand in operands], Slot())

    def _arm(self, value: Any, step: str, conditions: Sequence[Slot], result: Slot) -> Any:
        site = self._site(step, [value], result)
        site.conditions = tuple(conditions)
        node = self._hook(site, "branch", [value], value)
        node.slot = result
        return node

    def visit_IfExp(self, node: Any) -> Any:
        self.generic_visit(node)
        node.slot, tests = Slot(), [self._slot(node.test)]
        node.body, node.orelse = (
            ast.BoolOp(
                ast.Or(), [self._taken(node, at, arm), self._arm(arm, "mix", tests, node.slot)]
            )
            for at, arm in enumerate((node.body, node.orelse))
        )
        return node

    def visit_BoolOp(self, node: Any) -> Any:
        self.generic_visit(node)
        node.slot, slots = Slot(), [self._slot(value) for value in node.values]
        step = "and" if isinstance(node.op, ast.And) else "or"
        node.values = [
            self._arm(value, step, slots[:position], node.slot)
            for position, value in enumerate(node.values)
        ]
        return node

    def _display(self, node: Any) -> Any:
        self.generic_visit(node)
        parts = node.values if isinstance(node, ast.Dict) else node.elts
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        stars = list(filter(is_starred, parts))
        if isinstance(node, ast.Dict):
            stars = [part for key, part in zip(node.keys, parts) if key is None]
        if is_read and stars:
            return self._unpacking(node, parts, stars)
        if not is_read or all(self._slot(part) is NOWHERE for part in parts):
            return node
        return self._hook(self._site("", parts), "display", [node], node)

    def _unpacking(self, node: Any, parts: list[Any], stars: list[Any]) -> Any:
        slots = [UnpackedSite() if part in stars else self._slot(part) for part in parts]
        for position, (part, slot) in enumerate(zip(parts, slots)):
            if isinstance(slot, UnpackedSite) and isinstance(part, ast.Starred):
                part.value = self._hook(slot, "unpacked", [part.value], part.value)
            elif isinstance(slot, UnpackedSite):
                parts[position] = self._hook(slot, "unpacked", [part], part)
        return self._hook(UnpackingSite("", slots), "display", [node], node)

    visit_List = visit_Tuple = visit_Dict = _display

    def _key(self, node: Any) -> Any:
        """A subscript as an ordinary expression."""
        form = type(node).__name__
        if form == "Index":
            return self._key(node.value)
        if form in ("Tuple", "ExtSlice"):
            parts = node.elts if form == "Tuple" else node.dims
            return ast.Tuple([self._key(part) for part in parts], ast.Load())
        if form != "Slice":
            return self.visit(node)
        ends = (node.lower, node.upper, node.step)
        args = [self.visit(end) if end else ast.Constant(None) for end in ends]
        return ast.Call(ast.Attribute(self.constant(Site()), "span", ast.Load()), args, [])

    def _parts(self, node: Any) -> list[Any]:
        key = ast.Constant(node.attr) if isinstance(node, ast.Attribute) else self._key(node.slice)
        return [self.visit(node.value), key]

    def _read(self, node: Any, parts: Sequence[Any]) -> Any:
        if isinstance(node, ast.Subscript):
            return self._perform(self._site("getitem", parts), "item", parts, node)
        result = self._perform(self._site("getattr", parts), "attribute", parts, node)
        return self._date_from(result, node)

    def visit_Subscript(self, node: Any) -> Any:
        if not isinstance(node.ctx, ast.Load) or is_private(node):
            node.value = self.visit(node.value)
            return node
        return self._read(node, self._parts(node))

    visit_Attribute = visit_Subscript
