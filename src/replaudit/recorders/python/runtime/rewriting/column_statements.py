"""Give the code that a loop runs on one column after another a copy as it was written."""

from __future__ import annotations

import ast
import copy
from contextlib import contextmanager
from typing import Any, Iterator

from ..hooks.column_sites import ColumnSite
from ..syntax import names_in
from .blocks import BlockRewriter
from .column_reading import Reading, longest_reading, reading_of
from .site_calls import load

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


def _arguments(reading: Reading) -> list[Any]:
    parts = [
        part for (table, _), (_, key) in reading.columns.items() for part in (load(table), key)
    ]
    return [*parts, *map(load, reading.variables)]


class ColumnRewriter(BlockRewriter):
    """It marks that code, and `keep_column_code` wraps it once it has all its hooks."""

    def __init__(self, tree: ast.AST) -> None:
        super().__init__(tree)
        self._varying: set[str] = set()
        """The variables of the innermost loop."""
        self._sites: list[ColumnSite] = []
        self._expressions: list[tuple[Any, ColumnSite, Reading, Any]] = []
        self._comprehensions: list[tuple[Any, ColumnSite]] = []

    @contextmanager
    def _in_loop(self, *targets: Any) -> Iterator[list[ColumnSite]]:
        outer = self._varying, self._sites
        self._varying, self._sites = set() if self._in_class else names_in(targets), []
        yield self._sites
        self._varying, self._sites = outer

    def visit(self, node: Any) -> Any:
        if not self._varying:
            return super().visit(node)
        reading = reading_of(node)
        if reading and reading.key_names & self._varying:
            return self._expression(node, reading)
        if not isinstance(node, _SCOPES):
            return super().visit(node)
        with self._in_loop():
            return super().visit(node)

    def _expression(self, node: Any, reading: Reading) -> Any:
        written, site = copy.deepcopy(node), self._column_site(reading)
        with self._in_loop():
            traced = super().visit(node)
        if isinstance(traced, ast.Call) and hasattr(traced, "slot"):
            site.target = [traced.slot]
            self._sites.append(site)
            self._expressions.append((traced, site, reading, written))
        return traced

    def visit_For(self, node: Any) -> Any:
        with self._in_loop(node.target) as sites:
            self._mark(node.body)
            loop = super().visit_For(node)
        return [*(self._statement(site, "begin", (), node) for site in sites), loop]

    def _comprehension(self, node: Any) -> Any:
        with self._in_loop(*(generator.target for generator in node.generators)) as sites:
            made = super()._comprehension(node)
        self._comprehensions += [(made, site) for site in sites if made is not node]
        return made

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _comprehension

    def _statement(self, site: ColumnSite, hook: str, names: Any, like: Any) -> Any:
        return ast.copy_location(ast.Expr(self._hook(site, hook, [*map(load, names)], like)), like)

    def _mark(self, block: list[Any]) -> None:
        rest, block[:] = block[:], []
        while rest:
            count, reading = longest_reading(rest)
            statements, rest = rest[:count], rest[count:]
            if reading and reading.key_names & self._varying:
                first: Any = ast.copy_location(ast.Pass(), statements[0])
                last: Any = ast.copy_location(ast.Pass(), statements[-1])
                self._sites.append(site := self._column_site(reading))
                first.column_statements = site, reading, copy.deepcopy(statements), last
                statements = [first, *statements, last]
            elif isinstance(statements[0], (ast.If, ast.Try)):
                self._mark(statements[0].body)
                self._mark(statements[0].orelse)
            block += statements

    def _column_site(self, reading: Reading) -> ColumnSite:
        read, assigned, keys = (
            [self._slot(load(name)) for name in names]
            for names in (reading.variables, reading.assigned, reading.key_names)
        )
        site = ColumnSite("", read, assigned)
        site.columns, site.keys = [column for column, _ in reading.columns.values()], keys
        return site

    def keep_column_code(self, tree: Any) -> None:
        for collected, site in self._comprehensions:
            begun = self._hook(site, "begin", [], collected)
            collected.args[0] = ast.BoolOp(ast.Or(), [begun, collected.args[0]])
        for traced, site, reading, written in self._expressions:
            test = self._hook(site, "is_known", _arguments(reading), traced)
            choice = ast.IfExp(test, written, copy.copy(traced))
            traced.func = self._hook(site, "evaluated", [], traced).func
            traced.args, traced.keywords = [choice], []
        for node in list(ast.walk(tree)):
            for block in (getattr(node, name, None) for name in ("body", "orelse")):
                for each in list(block) if type(block) is list else ():
                    if hasattr(each, "column_statements"):
                        self._wrap(block, each, *each.column_statements)

    def _wrap(
        self, block: Any, first: Any, site: ColumnSite, reading: Reading, written: Any, last: Any
    ) -> None:
        start, end = block.index(first), block.index(last)
        as_written = [
            ast.copy_location(ast.With([ast.withitem(self.constant(site), None)], written), first),
            self._statement(site, "written", reading.assigned, last),
        ]
        traced = [*block[start + 1 : end], self._statement(site, "traced", reading.assigned, last)]
        choice = ast.If(
            self._hook(site, "is_known", _arguments(reading), first), as_written, traced
        )
        block[start : end + 1] = [ast.copy_location(choice, first)]
