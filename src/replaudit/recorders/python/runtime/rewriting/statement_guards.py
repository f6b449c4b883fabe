"""Put the statements that may fail without ending the study into contexts of their own."""

from __future__ import annotations

import ast
import copy
from typing import Any, Callable

from ..failing.statement_effects import StatementChanges
from ..failing.statements import FigureGuard, StatementGuard
from ..source_code import UnreadableStatement
from ..syntax import called_in, first_name, last_name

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


def within(context: Any, statement: ast.stmt) -> ast.stmt:
    return ast.copy_location(ast.With([ast.withitem(context)], [statement]), statement)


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
