"""Run the study's script as `python` would, with the recorder in place."""

from __future__ import annotations

import atexit
import builtins
import os
import runpy
import sys
import threading
import traceback
from functools import lru_cache, partial
from importlib import util
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any, NoReturn

from ..blinding import pins, random_states
from ..lineage.calls import load
from ..recording import failures, places
from ..recording.writer import trace
from . import ending, interventions, output_origins, path_search, whereabouts
from .failing import skipped_lines
from .failing.statements import ScriptEnded
from .hooks.sites import call_as_study
from .interventions.missing_packages import StandInFinder, importer, is_optional
from .mending import log
from .scripts import StudyFinder, execute, with_study_loader

load(interventions)


class StrayFinder:
    """The study's modules that its author's editor, or an install, had put on the path."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        frame = importer() if path is None else None
        folder = frame and not is_optional(frame) and path_search.find_module_folder(name)
        if not folder:
            return None
        log(f"{name} is not on Python's path, so the study's own was imported.")
        sys.path.append(folder)
        return with_study_loader(PathFinder.find_spec(name, [folder], target))


@lru_cache(maxsize=None)
def install() -> None:
    """Prepare this interpreter, which may be a worker's, for the study's code."""
    finders: list[Any] = sys.meta_path
    finders.insert(finders.index(PathFinder), StudyFinder)
    finders.extend([StrayFinder, StandInFinder])
    output_origins.watch()
    if pins.WANTED:
        random_states.pin_entropy()
    threading.excepthook = partial(_report_thread, threading.excepthook)


def _report_thread(report: Any, failure: Any) -> None:
    skipped_lines.note_worker_failure(failure.exc_traceback)
    report(failure)


def _start_in(folder: str) -> None:
    if sys.path and os.path.realpath(sys.path[0]) == os.path.realpath(places.RECORDER):
        sys.path[0] = folder


def _script(argv: list[str], scope: dict[str, Any]) -> None:
    name = argv[0] if os.path.exists(argv[0]) else path_search.find_file(argv[0]) or argv[0]
    if name != argv[0]:
        message = f"{argv[0]} is not on this machine, so this script was run."
        trace.event("intervention", message=message, file=places.relative(name), line=1)
    name = os.path.join(name, "__main__.py") if os.path.isdir(name) else name
    path = os.path.abspath(name) if sys.version_info >= (3, 9) else name
    scope.update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
    _start_in(os.path.dirname(os.path.realpath(path)))
    execute(path, scope)


def _module(argv: list[str], scope: dict[str, Any]) -> None:
    _start_in(os.getcwd())
    if argv[0] == "pip" and {"install", "uninstall", "download"} & set(argv):
        trace.event("intervention", message="pip was not run, as the run has no network.")
        return
    spec = util.find_spec(argv[0])
    if spec and spec.submodule_search_locations is not None:
        spec = util.find_spec(f"{argv[0]}.__main__")
    if not spec or not spec.origin or not places.study_file(spec.origin):
        runpy.run_module(argv[0], run_name="__main__", alter_sys=True)
        return
    sys.argv[0] = spec.origin
    scope.update(__file__=spec.origin, __spec__=spec, __package__=spec.parent)
    execute(spec.origin, scope)


def _command(argv: list[str], scope: dict[str, Any]) -> None:
    sys.argv[0] = "-c"
    _start_in("")
    call_as_study(exec, argv[0], scope)


def run(mode: str, argv: list[str]) -> None:
    """`mode` is Python's option `-m` or `-c`, or empty for a script."""
    main = ModuleType("__main__")
    vars(main).update(__annotations__={}, __builtins__=builtins)
    sys.modules["__main__"] = main
    sys.argv[:] = argv
    trace.open()
    if pins.WANTED:
        pins.begin(tuple(argv))
    install()
    whereabouts.watch()
    atexit.register(ending.end, os.getpid())
    places.job.frame = sys._getframe()
    skipped_lines.awaits_script = mode != "-c"
    script = mode or os.path.abspath(argv[0])
    try:
        {"": _script, "-m": _module, "-c": _command}[mode](argv, vars(main))
    except SystemExit as stop:
        if stop.code not in (None, 0):
            failures.record(stop, script)
            _leave_failed(script, stop.code)
        skipped_lines.note_exit(traceback.walk_tb(stop.__traceback__))
    except ScriptEnded:
        pass
    except BaseException as error:
        failures.report(error, script)
        _leave_failed(script, 130 if isinstance(error, KeyboardInterrupt) else 1)
    if failures.happened:
        _leave_failed(script, 1)
    sys.exit(0)


def _leave_failed(script: str, status: Any) -> NoReturn:
    """A parent would stop at a failed child, though the next may do with the shipped files."""
    file = places.study_file(script)
    if file is None or os.environ.get("REPLAUDIT_SCRIPT", file) == file or trace.is_worker:
        sys.exit(status)
    if not isinstance(status, int):
        print(status, file=sys.stderr)
    message = "This script failed, and the one that started it was left to go on."
    trace.event("intervention", message=message, file=file)
    sys.exit(0)
