"""Rewrite the study's syntax tree, so that each operation passes through a site."""

from __future__ import annotations

import ast
from types import CodeType
from typing import Any

from ...recording import places
from ...recording.own_warnings import no_warnings
from ..failing import skipped_lines
from ..letting_go import marks
from ..source_code import UnreadableStatement
from . import contexts, written_copies
from .bases import BasisRewriter
from .column_statements import ColumnRewriter
from .contexts import SkipMarker


def instrument(
    source: bytes, path: str, unreadable: dict[int, UnreadableStatement] | None = None
) -> CodeType:
    """A script comes with its `unreadable` statements, and goes on after a failure."""
    # Compiling the source as written gives the study's own syntax errors and warnings.
    plain = compile(source, path, "exec", dont_inherit=True)
    skipped_lines.enter(path)
    try:
        with no_warnings:
            tree = ast.parse(source, path)
            marks.note_source(tree)
            written_copies.gather_declarations(tree)
            rewriter = ColumnRewriter(tree)
            contexts.guard_figures(tree, rewriter.constant)
            SkipMarker(places.relative(path), rewriter, tree).mark(tree.body, None, once=True)
            if unreadable is not None:
                contexts.guard_script(tree, path, unreadable, rewriter.constant)
            written_copies.copied(ast.fix_missing_locations(tree), rewriter.constant)
            tree = ast.fix_missing_locations(rewriter.visit(tree))
            BasisRewriter(rewriter, path).visit(tree)
            rewriter.keep_column_code(tree)
            ast.fix_missing_locations(tree)
            for site in rewriter.constants.values():
                site.file = places.study_file(path)
            return _link(compile(tree, path, "exec", dont_inherit=True), rewriter.constants)
    except Exception as error:
        message = f"The recorder could not instrument this file: {type(error).__name__}: {error}"
        places.record("gap", message=message, file=places.relative(path), line=1)
        for part in (unreadable or {}).values():
            raise part.error from None
        return plain


def _link(code: CodeType, sites: dict[str, Any]) -> CodeType:
    """Make the sites constants of the code, so that the study's namespaces gain no name."""

    def link(constant: Any) -> Any:
        if isinstance(constant, CodeType):
            return _link(constant, sites)
        return sites.get(constant, constant) if isinstance(constant, str) else constant

    return code.replace(co_consts=tuple(map(link, code.co_consts)))
