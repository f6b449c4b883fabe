"""Load the study's own modules and run its scripts, rewritten so that they are traced."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any, Callable

from ..recording import failures, places
from . import costs, shipped_files, source_code
from .failing.statements import ScriptEnded
from .rewriting.instrument import instrument

preparations: list[Callable[[bytes], None]] = []
"""Functions that are shown each file's source before that runs."""


def _compiled(source: bytes, path: str, unreadable: Any = None) -> CodeType:
    for prepare in preparations:
        prepare(source)
    return instrument(source, path, unreadable)


class StudyLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        # Instrumented code must neither come from __pycache__ nor go there.
        return _compiled(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        with costs.measured(self.path):
            super().exec_module(module)


class StudyFinder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return with_study_loader(PathFinder.find_spec(name, path, target))


def with_study_loader(spec: ModuleSpec | None) -> ModuleSpec | None:
    """Have a module instrumented when it is loaded, if it is the study's own."""
    if spec and type(spec.loader) is SourceFileLoader and places.study_file(spec.loader.path):
        spec.loader = StudyLoader(spec.name, spec.loader.path)
    return spec


def execute(path: str, scope: dict[str, Any]) -> None:
    """Run a script or a document, going on after the statements that fail."""
    source, unreadable = source_code.readable(path)
    with costs.measured(path), shipped_files.rebuilding(path, source):
        exec(_compiled(source, path, unreadable), scope)


def run_path(path_name: Any, init_globals: Any = None, run_name: Any = None) -> dict[str, Any]:
    """`runpy.run_path` for one of the study's scripts."""
    name, path = run_name or "<run_path>", os.fspath(path_name)
    module, outer, program = ModuleType(name), sys.modules.get(name), sys.argv[0]
    vars(module).update(init_globals or {}, __name__=name, __file__=path)
    sys.modules[name], sys.argv[0] = module, path
    try:
        execute(os.path.abspath(path), vars(module))
    except ScriptEnded:
        pass
    except (Exception, SystemExit) as error:
        # A guard ends only its own script, as those after it may do with the shipped files.
        if not getattr(error, "code", True):
            raise
        failures.report(error, path)
    finally:
        sys.argv[0] = program
        del sys.modules[name]
        sys.modules.update({name: outer} if outer else {})
    return dict(vars(module))
