"""Go on after a top-level statement fails, and distrust whatever it left stale."""

from __future__ import annotations

import ast
import os
import sys
from contextlib import suppress
from types import FrameType, ModuleType, TracebackType
from typing import Any, Iterator

from ...lineage import files, tags
from ...lineage.algebra import Lineage, Lost, vector
from ...modelling import models
from ...recording import failures, places
from ...recording.data_kinds import KINDS, is_data, items_of, length
from .. import output_origins, path_search, shipped_files, source_code
from ..source_code import UnreadableStatement
from . import statement_effects
from .statement_effects import StatementChanges, guess_statement

_stale: dict[str, tuple[str, int]] = {}
"""The variables whose values are not those that the author meant, with the failure to blame."""


class ScriptEnded(BaseException):
    """Ends the script after a failure that has been reported."""


def _holds(container: Any, value: Any) -> bool:
    return container is value or any(part is value for part in items_of(container, 64))


def _distrust(changes: StatementChanges, scope: dict[str, Any], cause: tuple[str, int]) -> None:
    # An unbound name needs no mark, as using it fails.
    names = {name for name in changes.assigned if name in scope}
    for name in changes.altered & set(scope):
        value = scope[name]
        if isinstance(value, (ModuleType, type)):
            continue
        names.add(name)
        if KINDS[type(value)] != "scalar":
            names.update(n for n, v in scope.items() if _holds(v, value) or _holds(value, v))
            models.table.drop(value)
        if is_data(value):
            lost = Lost(places.FAILED, *cause, reordered=True)
            tags.put(value, vector(length(value), Lineage(lost=lost)))
    _stale.update({name: cause for name in names if not isinstance(scope[name], ModuleType)})


def _existing(names: set[str]) -> Iterator[str]:
    for name in names:
        for path in (name, f"{name}.npy", f"{name}.npz"):
            with suppress(OSError, ValueError):
                found = path if os.path.isfile(path) else path_search.find_file(path)
                if found:
                    yield os.path.realpath(found)


def _leave_unwritten(changes: StatementChanges, script: str, line: int) -> None:
    shipped_files.inputs.update(_existing(changes.inputs))
    # A file whose name cannot be told may be any that this script wrote before.
    earlier = output_origins.written_by(script) if changes.writes_elsewhere else set()
    for path in {*_existing(changes.files), *earlier} - output_origins.opened:
        if shipped_files.is_as_shipped(path):
            shipped_files.record_kept(path, script, line)
        else:
            files.mark_stale(path)


def leave_unfinished(guarded: Any, line: int, frame: FrameType) -> None:
    """An error that the study catches leaves stale the tables and models that it kept from change.

    Settings are left alone, as a `try` often only replaces a default.
    """
    scope, script = frame.f_globals, places.relative(frame.f_code.co_filename)
    rest = [each for each in guarded.body if each.end_lineno >= line]
    changes = StatementChanges(ast.Module(rest, []), scope)
    handlers = [each for handler in getattr(guarded, "handlers", ()) for each in handler.body]
    instead = StatementChanges(ast.Module(handlers, []), scope)
    held = {name for name, value in scope.items() if is_data(value) or models.table.get(value)}
    held -= instead.assigned | instead.altered
    changes.assigned &= held
    changes.altered &= held
    _distrust(changes, scope, (script, line))
    changes.files -= instead.files
    _leave_unwritten(changes, script, line)


class StatementGuard:
    """The context that one top-level statement runs in."""

    def __init__(self, node: ast.stmt, path: str, unreadable: UnreadableStatement | None) -> None:
        self._node, self._path, self._unreadable = node, path, unreadable
        self._outer: tuple[str, int] | None = None

    def __enter__(self) -> None:
        self._outer = places.stale_cause
        output_origins.opened.clear()
        if _stale and not places.stale_cause:
            try:
                read = statement_effects.reads(self._node, sys._getframe(1).f_globals)
                places.stale_cause = min(
                    (_stale[name] for name in read if name in _stale), default=None
                )
            except Exception:
                places.stale_cause = min(_stale.values())

    def __exit__(self, _: object, error: BaseException | None, entry: TracebackType | None) -> bool:
        if places.stale_cause:
            with suppress(Exception):
                output_origins.note_open_files(sys._getframe(1).f_globals)
        cause, places.stale_cause = places.stale_cause, self._outer
        if isinstance(error, SystemExit) or (not self._unreadable and self._is_guard(entry)):
            with suppress(Exception):
                self._leave(sys._getframe(1).f_globals, bool(getattr(error, "code", True)))
            return False
        if error is not None and not isinstance(error, Exception):
            return False
        if self._unreadable:
            error = self._unreadable.error
        if error is not None:
            failures.report(error, self._path, stale=bool(cause) and not self._unreadable)
        try:
            self._settle(sys._getframe(1).f_globals, error is not None, cause)
        except Exception as fault:
            # What is stale is then unknown, so nothing that follows can be trusted.
            places.fault(fault)
            places.stale_cause = cause or (places.relative(self._path), self._node.lineno)
        if self._unreadable and self._unreadable.is_last:
            raise ScriptEnded
        return True

    def _leave(self, scope: dict[str, Any], failed: bool) -> None:
        """The script ends here, so the files of its later statements stay unwritten."""
        node = self._node
        later = [each for each in source_code.parse(self._path).body if each.lineno > node.lineno]
        changes = StatementChanges(ast.Module([node] * failed + later, []), scope)
        _leave_unwritten(changes, places.relative(self._path), node.lineno)

    def _is_guard(self, entry: TracebackType | None) -> bool:
        """Whether the script itself raised the error, as its author meant it to stop there."""
        if entry is None or entry.tb_next:
            return False
        raises = (node for node in ast.walk(self._node) if isinstance(node, ast.Raise))
        return any(node.lineno == entry.tb_lineno for node in raises)

    def _settle(self, scope: dict[str, Any], failed: bool, cause: tuple[str, int] | None) -> None:
        here = (places.relative(self._path), self._node.lineno)
        restored = shipped_files.restore_spoilt(self._node.lineno, failed, stale=bool(cause))
        for path in restored:
            shipped_files.record_kept(path, *here)
        if not failed and not cause:
            for name in statement_effects.surely_assigned(self._node) if _stale else ():
                _stale.pop(name, None)
            return
        text = self._unreadable.text if self._unreadable else None
        changes = StatementChanges(self._node if text is None else guess_statement(text), scope)
        _distrust(changes, scope, cause or here)
        if failed:
            _leave_unwritten(changes, *here)
        for path in output_origins.opened - restored if cause else ():
            files.mark_stale(path)


class PicklableContext:
    """A context in the study's code, which may travel to a worker inside a function."""

    def __init__(self, *facts: Any) -> None:
        self.facts = facts

    def __reduce__(self) -> tuple[Any, ...]:
        return places.RemoteFunction(type(self).__module__, type(self).__name__), self.facts

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: Any) -> bool | None:
        return None


class FigureGuard(PicklableContext):
    """The context of a statement that only draws, whose failure need not end its function."""

    _reported = False

    def __exit__(self, *outcome: Any) -> bool:
        _, error, entry = outcome
        if not isinstance(error, Exception) or entry is None:
            return False
        if not self._reported:
            self._reported = True
            failures.report(error, entry.tb_frame.f_code.co_filename)
        return True
