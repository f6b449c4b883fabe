"""Put markers where the study may pass over some of its lines: handlers, returns and branches."""

from __future__ import annotations

import ast
import copy
from typing import Any

from ..failing.skipped_lines import CaughtError, PassedOver, SuppressedError
from ..hooks import fast_path
from ..syntax import called_in, last_name, names_in, parameters_of
from .blocks import BlockRewriter
from .statement_guards import is_main_guard, within

_RUNS_CODE = (ast.Call, ast.Import, ast.ImportFrom)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def _has_call(block: list[Any]) -> bool:
    return any(isinstance(node, _RUNS_CODE) for part in block for node in ast.walk(part))


def _gives_nothing(node: ast.Return) -> bool:
    value = node.value
    prints = isinstance(value, ast.Call) and last_name(value) == "print"
    return value is None or prints or isinstance(value, ast.Constant)


class SkipMarker:
    """Returns and branches are marked only in code that runs about once, so they cost nothing."""

    def __init__(self, file: str, rewriter: BlockRewriter) -> None:
        self._file, self._rewriter = file, rewriter
        self._called: set[str] = set()
        self._named: set[str] = set()

    def mark(self, tree: ast.Module) -> None:
        self._named = names_in([tree])
        top: Any
        for top in tree.body:
            for statement in top.body if is_main_guard(top) else [top]:
                call = getattr(statement, "value", None)
                if isinstance(call, ast.Call):
                    self._called.add(last_name(call))
        self._block(tree.body, None, once=True)

    def _marker(self, context: Any, at: Any) -> Any:
        return within(self._rewriter.constant(context), ast.copy_location(ast.Pass(), at))

    def _leads(self, node: Any) -> bool:
        if isinstance(node, ast.ClassDef):
            return False
        # A marker would keep a loop that calls the function from running as it was written.
        may_be_plain = node.name in self._named and fast_path.of_function(node)
        takes_values = set(parameters_of(node)) - {"self"}
        return node.name in ("main", *self._called) or not (takes_values or may_be_plain)

    def _block(self, block: list[Any], function: Any, once: bool, loop: Any = None) -> None:
        for node in list(block):
            if isinstance(node, _SCOPES):
                if not self._rewriter.is_compiled(node):
                    self._block(node.body, node, self._leads(node))
                continue
            guarded = copy.deepcopy(node) if once and not function and _catches(node) else None
            clauses = (*getattr(node, "handlers", ()), *getattr(node, "cases", ()))
            inner = [getattr(node, field, []) for field in ("body", "orelse", "finalbody")]
            for each in (*inner, *(clause.body for clause in clauses)):
                around = node if isinstance(node, _LOOPS) else loop
                self._block(each, function, once and not around, around)
            if _catches(node) and (_has_call(node.body) or _passes_more(node)):
                self._handlers(node, guarded, loop)
            elif once and isinstance(node, ast.If) and not is_main_guard(node):
                self._branches(node)
            elif loop and _skips_missing_file(node):
                stretch = (self._file, node.body[-1].lineno, loop.end_lineno)
                node.body.insert(-1, self._marker(PassedOver("next", stretch, None), node.body[-1]))
            elif once and isinstance(node, ast.Return) and _is_early(node, function):
                stretch = (self._file, node.lineno, function.end_lineno)
                block.insert(
                    block.index(node), self._marker(PassedOver("return", stretch, None), node)
                )

    def _handlers(self, node: Any, guarded: Any, loop: Any) -> None:
        for handler in getattr(node, "handlers", ()):
            leaves_pass = loop and isinstance(handler.body[-1], (ast.Continue, ast.Break))
            last = (loop if leaves_pass else node).end_lineno
            handler.body.insert(0, self._marker(CaughtError(last, guarded), handler))
        if isinstance(node, ast.With):
            node.items.append(
                ast.withitem(self._rewriter.constant(SuppressedError(node.end_lineno, guarded)))
            )

    def _branches(self, node: Any) -> None:
        whole = (self._file, node.lineno, node.end_lineno)
        sides = (("else", node.body, node.orelse[:]), ("branch", node.orelse, node.body[:]))
        for cause, taken, passed in sides:
            if _has_call(passed):
                stretch = (self._file, passed[0].lineno, passed[-1].end_lineno)
                taken.insert(0, self._marker(PassedOver(cause, stretch, whole), node))


def _catches(node: Any) -> bool:
    calls = (item.context_expr for item in node.items) if isinstance(node, ast.With) else ()
    return bool(getattr(node, "handlers", None)) or any(
        isinstance(call, ast.Call) and last_name(call) == "suppress" for call in calls
    )


def _passes_more(node: Any) -> bool:
    """Whether an error passes over more than the body of a `try`."""
    ends = (handler.body[-1] for handler in getattr(node, "handlers", ()))
    leaves = any(isinstance(end, (ast.Continue, ast.Break)) for end in ends)
    return leaves or _has_call(getattr(node, "orelse", []))


def _skips_missing_file(node: Any) -> bool:
    """Other tests are left unmarked, so that a simulation's loop can run as it was written."""
    if not isinstance(node, ast.If) or not isinstance(node.body[-1], (ast.Continue, ast.Break)):
        return False
    return not called_in(node.test).isdisjoint(("exists", "isfile", "is_file"))


def _is_early(node: ast.Return, function: Any) -> bool:
    return bool(function) and _gives_nothing(node) and node.end_lineno < function.end_lineno
