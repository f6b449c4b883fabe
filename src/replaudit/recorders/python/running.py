"""Run the study's script as `python SCRIPT` would, with its own modules instrumented."""

from __future__ import annotations

import atexit
import builtins
import os
import sys
import traceback
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType, TracebackType
from typing import Any

from . import files, outlets, places
from .instrument import instrument
from .writer import trace


class StudyLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        # Instrumented code must neither come from __pycache__ nor go there.
        return instrument(self.get_data(self.path), self.path)


class StudyFinder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return adopt(PathFinder.find_spec(name, path, target))


def adopt(spec: ModuleSpec | None) -> ModuleSpec | None:
    """Have a module instrumented when it is loaded, if it is the study's own."""
    if spec and type(spec.loader) is SourceFileLoader and places.study_file(spec.loader.path):
        spec.loader = StudyLoader(spec.name, spec.loader.path)
    return spec


def run(argv: list[str]) -> None:
    path = os.path.abspath(argv[0]) if sys.version_info >= (3, 9) else argv[0]
    main = ModuleType("__main__")
    vars(main).update(
        __file__=path,
        __cached__=None,
        __annotations__={},
        __builtins__=builtins,
        __loader__=SourceFileLoader("__main__", path),
    )
    sys.modules["__main__"] = main
    sys.argv[:] = argv
    if sys.path and os.path.realpath(sys.path[0]) == os.path.realpath(places.RECORDER):
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    finders: list[Any] = sys.meta_path
    finders.insert(finders.index(PathFinder), StudyFinder)
    trace.open()
    outlets.watch()
    atexit.register(_end, os.getpid())
    try:
        with open(path, "rb") as script:
            code = instrument(script.read(), path)
        exec(code, vars(main))
    except SystemExit as stop:
        if stop.code not in (None, 0):
            _record_failure(stop, path)
        raise
    except BaseException as error:
        _record_failure(error, path)
        _hide_recorder(error, set())
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(130 if isinstance(error, KeyboardInterrupt) else 1)


def _record_failure(error: BaseException, script: str) -> None:
    spots = [(script, 1)]
    spots += [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        spots.append((error.filename, error.lineno or 1))
    path, line = next((s for s in reversed(spots) if places.study_file(s[0])), spots[0])
    message = traceback.format_exception_only(type(error), error)[-1].strip()
    trace.event("failure", message=message[:2000], file=places.relative(path), line=line)


def _hide_recorder(error: BaseException | None, seen: set[int]) -> None:
    if error is None or id(error) in seen:
        return
    seen.add(id(error))
    entries = []
    entry = error.__traceback__
    while entry is not None:
        if not entry.tb_frame.f_code.co_filename.startswith(places.RECORDER):
            entries.append(entry)
        entry = entry.tb_next
    shown = None
    for entry in reversed(entries):
        shown = TracebackType(shown, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    error.__traceback__ = shown
    _hide_recorder(error.__cause__, seen)
    _hide_recorder(error.__context__, seen)


def _end(process: int) -> None:
    if os.getpid() != process:
        return
    try:
        files.settle()
    except Exception as error:
        places.fault(error)
    packages = {}
    for name, module in list(sys.modules.items()):
        members = vars(module) if isinstance(module, ModuleType) else {}
        version = members.get("__version__")
        installed = "-packages" in str(members.get("__file__"))
        if installed and "." not in name and name[0] != "_" and isinstance(version, str):
            packages[name] = version
    trace.event("end", packages=packages)
