"""Put contexts around the study's statements.

Guards let a statement fail without ending the study. Markers note where it passes over some of
its lines: in handlers, returns and branches.
"""

from __future__ import annotations

import ast
import copy
from typing import Any, Callable

from ..failing.skipped_lines import CaughtError, PassedOver, SuppressedError
from ..failing.statement_effects import StatementChanges
from ..failing.statements import FigureGuard, StatementGuard
from ..source_code import UnreadableStatement
from ..syntax import called_in, first_name, last_name, names_in, parameters_of
from .blocks import BlockRewriter

PLOTTING = (
    *("matplotlib", "mpl_toolkits", "pylab", "seaborn", "plotly", "bokeh", "altair", "plotnine"),
    *("graphviz", "pydot", "pydotplus", "missingno", "wordcloud", "folium", "scikitplot"),
    *("cufflinks", "adjustText", "squarify", "scienceplots", "matplotlib_venn", "dtreeviz"),
)
_MAIN_TESTS = {
    ast.dump(ast.parse(test, mode="eval").body)
    for test in ("__name__ == '__main__'", "'__main__' == __name__")
}
_AXES = ("ax", "axs", "axes", "ax1", "ax2", "fig")
_DRAWING = ("plot", "hist", "boxplot")
_RUNS_CODE = (ast.Call, ast.Import, ast.ImportFrom)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_COMPREHENSIONS = (ast.ListComp, ast.GeneratorExp)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def within(context: Any, statement: ast.stmt) -> ast.stmt:
    return ast.copy_location(ast.With([ast.withitem(context, None)], [statement]), statement)


def is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.dump(node.test) in _MAIN_TESTS


def guard_script(
    tree: Any, path: str, unreadable: dict[int, UnreadableStatement], constant: Callable[[Any], Any]
) -> None:
    for position, node in enumerate(tree.body):
        is_docstring = position == 0 and isinstance(tree, ast.Module) and ast.get_docstring(tree)
        if is_docstring or getattr(node, "module", "") == "__future__":
            continue
        if is_main_guard(node):
            guard_script(node, path, unreadable, constant)
        else:
            statement = StatementGuard(copy.deepcopy(node), path, unreadable.get(node.lineno))
            tree.body[position] = within(constant(statement), node)


def _plotting_names(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        for alias in node.names if isinstance(node, (ast.Import, ast.ImportFrom)) else ():
            if (getattr(node, "module", None) or alias.name).split(".")[0] in PLOTTING:
                names.add(alias.asname or alias.name.split(".")[0])
    return names | set(_AXES) if names else names


def guard_figures(tree: ast.AST, constant: Callable[[Any], Any]) -> None:
    """Only calls that change nothing, and whose errors the study does not handle itself."""
    plotting = _plotting_names(tree)
    own = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}

    def only_draws(node: Any) -> bool:
        if not isinstance(node, ast.Expr) or not isinstance(node.value, ast.Call):
            return False
        if first_name(node.value) not in plotting and last_name(node.value) not in _DRAWING:
            return False
        if called_in(node) & own:
            return False
        changes = StatementChanges(node, {})
        return not changes.assigned and changes.altered <= {"", *plotting}

    def visit(node: Any) -> None:
        for field in () if getattr(node, "handlers", None) else ("body", "orelse"):
            block = getattr(node, field, [])
            for position, statement in enumerate(block):
                if only_draws(statement):
                    block[position] = within(constant(FigureGuard()), statement)
                else:
                    visit(statement)

    visit(tree)


def _only_computes(function: Any) -> bool:
    """Whether each of its ways out gives a value, as those of a script's steps do not."""
    exits = [each for each in ast.walk(function) if isinstance(each, ast.Return)]
    return bool(exits) and all(each.value for each in exits)


def _has_call(block: list[Any]) -> bool:
    return any(isinstance(node, _RUNS_CODE) for part in block for node in ast.walk(part))


class SkipMarker:
    """Returns and branches are marked only in code that runs about once, so they cost nothing."""

    def __init__(self, file: str, rewriter: BlockRewriter, tree: Any) -> None:
        self._file, self._rewriter = file, rewriter
        loops = (each for each in ast.walk(tree) if isinstance(each, (*_LOOPS, *_COMPREHENSIONS)))
        called = names_in(loops)
        functions = (each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef))
        self._repeated = {f.name for f in functions if f.name in called and _only_computes(f)}
        tops = (each for top in tree.body for each in (top.body if is_main_guard(top) else [top]))
        values = (getattr(statement, "value", None) for statement in tops)
        self._called = {last_name(call) for call in values if isinstance(call, ast.Call)}

    def _marker(self, context: Any, at: Any) -> Any:
        return within(self._rewriter.constant(context), ast.copy_location(ast.Pass(), at))

    def _leads(self, node: Any) -> bool:
        if isinstance(node, ast.ClassDef):
            return False
        # A marker would slow down a loop that calls the function.
        may_be_hot = node.name in self._repeated
        takes_values = set(parameters_of(node)) - {"self"}
        return node.name in ("main", *self._called) or not (takes_values or may_be_hot)

    def mark(self, block: list[Any], function: Any, once: bool, loop: Any = None) -> None:
        for node in list(block):
            if isinstance(node, _SCOPES):
                if not self._rewriter.is_compiled(node):
                    self.mark(node.body, node, self._leads(node))
                continue
            guarded = copy.deepcopy(node) if once and not function and _catches(node) else None
            clauses = (*getattr(node, "handlers", ()), *getattr(node, "cases", ()))
            inner = [getattr(node, field, []) for field in ("body", "orelse", "finalbody")]
            for each in (*inner, *(clause.body for clause in clauses)):
                around = node if isinstance(node, _LOOPS) else loop
                self.mark(each, function, once and not around, around)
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
                ast.withitem(
                    self._rewriter.constant(SuppressedError(node.end_lineno, guarded)), None
                )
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
    """Whether a function leaves before its end, and with no result."""
    value = node.value
    prints = isinstance(value, ast.Call) and last_name(value) == "print"
    gives_nothing = value is None or prints or isinstance(value, ast.Constant)
    return bool(function) and gives_nothing and node.end_lineno < function.end_lineno
