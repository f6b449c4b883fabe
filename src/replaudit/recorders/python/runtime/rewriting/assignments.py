"""Rewrite assignments, stores and deletions."""

from __future__ import annotations

import ast
from typing import Any, Sequence

from ..hooks.sites import Site
from ..slots import Slot
from .expressions import OPERATORS, ExpressionRewriter
from .site_calls import is_private, is_starred, load, located


def _assign(target: Any, value: Any, like: Any) -> Any:
    target = ast.Name(target, ast.Store()) if isinstance(target, str) else target
    return ast.copy_location(ast.Assign([target], value), like)


def _forget(names: Sequence[str], like: Any) -> Any:
    return ast.copy_location(ast.Delete([ast.Name(name, ast.Del()) for name in names]), like)


def _is_store(node: Any) -> bool:
    return isinstance(node, (ast.Subscript, ast.Attribute)) and not is_private(node)


def term_of(node: Any) -> Any:
    """What a statement adds, as `total += term` and `total = total + term` do, or else None."""
    if not isinstance(node, ast.Assign):
        return node.value if isinstance(node, ast.AugAssign) else None
    target: Any = node.targets[0]
    value: Any = node.value
    is_sum = isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add)
    is_own = is_sum and isinstance(target, ast.Name) and getattr(value.left, "id", "") == target.id
    return value.right if is_own else None


class AssignmentRewriter(ExpressionRewriter):
    def _store(self, target: Any, parts: Sequence[Any], value: Any, like: Any) -> Any:
        name = "setitem" if isinstance(target, ast.Subscript) else "setattr"
        site = self._site(name, [*parts, value])
        site.conditions = self._conditions
        stored = self._perform(site, "store", [value, *parts], target)
        return ast.copy_location(ast.Expr(stored), like)

    def _assigned(self, target: Any, value: Any) -> Any:
        site = self._site("", [value], self._pattern(target))
        site.conditions = self._conditions if isinstance(value, ast.Constant) else ()
        site.verdicts = () if isinstance(value, ast.Constant) else self._verdicts
        node = self._hook(site, "assign", [value], value)
        node.slot, node.pattern = self._slot(value), site.target
        return node

    def _starred(self, target: Any, pattern: Any) -> list[Any]:
        """The statement that tags the list of `first, *rest`, if the target ends so."""
        last = target.elts[-1] if isinstance(pattern, list) and pattern else None
        if not (isinstance(last, ast.Starred) and isinstance(last.value, ast.Name)):
            return []
        hook = self._hook(Site(target=pattern[-1]), "starred", [load(last.value.id)], target)
        return [ast.copy_location(ast.Expr(hook), target)]

    def _assignment(self, target: Any, value: Any, like: Any, depth: int = 0) -> list[Any]:
        if _is_store(target):
            return [self._store(target, self._parts(target), value, like)]
        parts = getattr(target, "elts", [])
        if self._in_class or not any(map(_is_store, parts)) or any(map(is_starred, parts)):
            assigned = self._assigned(target, value)
            return [_assign(target, assigned, like), *self._starred(target, assigned.pattern)]
        names = [f"<part {depth}.{position}>" for position in range(len(parts))]
        held = ast.Tuple([ast.Name(name, ast.Store()) for name in names], ast.Store())
        statements = self._assignment(held, value, like)
        for part, name in zip(parts, names):
            statements += self._assignment(part, located(name, like), like, depth + 1)
        return [*statements, _forget(names, like)]

    def _summed(self, node: Any) -> Any:
        total, term = self.visit(node.value.left), self.visit(node.value.right)
        return self._operator(node.value, "add", [total, self._added(term, [])])

    def visit_Assign(self, node: Any) -> Any:
        value = self._summed(node) if term_of(node) else self.visit(node.value)
        if len(node.targets) == 1:
            return self._assignment(node.targets[0], value, node)
        if self._in_class:
            node.value = value
            return node
        statements = self._assignment(ast.Name("<value>", ast.Store()), value, node)
        for target in node.targets:
            statements += self._assignment(target, located("<value>", node), node)
        return [*statements, _forget(["<value>"], node)]

    def visit_AnnAssign(self, node: Any) -> Any:
        if node.value is not None:
            node.value = self._assigned(node.target, self.visit(node.value))
        return node

    def visit_NamedExpr(self, node: Any) -> Any:
        node.slot = self._slot(node.target)
        return self.visit_AnnAssign(node)

    def _tally(self, value: Any) -> Any:
        return self._hook(self._site("", [value]), "tally", [value], value)

    def _added(self, value: Any, subscripts: Sequence[Slot]) -> Any:
        """What `+=` adds: a term of a sum, or else a step of a counter."""
        if not isinstance(value, ast.Constant):
            return self._tally(value)
        # The counters under one `if` are the cells of one table.
        table = self._conditions[0] if self._conditions else None
        site = Site("", [*self._conditions, *subscripts], table)
        return self._hook(site, "counted", [value], value) if len(site.operands) > 1 else value

    def _subscripts(self, owner: Any, key: Any) -> list[Slot]:
        """The slots of i and j in `counts[i, j]` and `counts[i][j]`."""
        slots = [self._slot(part) for part in getattr(key, "elts", [key])]
        outer = self._slot(owner)
        while isinstance(outer, Site) and outer.operation == "getitem":
            slots.append(outer.right)
            outer = outer.left
        return slots

    def visit_AugAssign(self, node: Any) -> Any:
        target, name = node.target, "i" + OPERATORS[type(node.op)]
        node.value = value = self.visit(node.value)
        if isinstance(target, ast.Name):
            value = self._added(value, []) if name == "iadd" else value
            updated = self._operator(node, name, [located(target.id, target), value])
            return self._assignment(target, updated, node)
        if self._in_class or not _is_store(target):
            return node
        names = ["<owner>", "<key>"]
        parts = self._parts(target)
        statements = [_assign(n, part, node) for n, part in zip(names, parts)]
        value = self._added(value, self._subscripts(*parts)) if name == "iadd" else value
        updated = self._operator(node, name, [self._read(target, list(map(load, names))), value])
        stored = self._store(target, list(map(load, names)), updated, node)
        return [*statements, stored, _forget(names, node)]

    def visit_Delete(self, node: Any) -> Any:
        statements: list[Any] = []
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                parts = self._parts(target)
                deleted = self._perform(self._site("delitem", parts), "item", parts, target)
                statements.append(ast.copy_location(ast.Expr(deleted), node))
            else:
                statements.append(ast.copy_location(ast.Delete([target]), node))
        return statements
