"""Code that the study runs without importing or calling it. It is traced, or else it is a gap."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any

from ...adapters.stdlib.containers import mapped
from ...lineage import tags
from ...lineage.calls import ADAPTERS, Call, Follow, follows, prepares
from ...recording import places
from ...recording.data_kinds import package_of
from ..costs import Costs
from ..hooks import global_bases
from ..hooks.sites import call_as_study
from ..rewriting.instrument import instrument
from ..scripts import run_path, with_study_loader
from ..syntax import names_in_code

_READING = ("read_", "load", "genfromtxt")
_MODELLING = re.compile(r"^(fit|predict|forecast|cross_val)|(score|_error|_loss|_matrix)$|^polyfit")


def _script_holding(source: Any) -> str | None:
    """The study's file whose text this is, as in `exec(open(path).read())`."""
    if isinstance(source, CodeType):
        return source.co_filename if places.study_file(source.co_filename) else None
    lines = (source.encode() if isinstance(source, str) else bytes(source)).splitlines()
    for path in Path(places.ROOT).rglob("*.py") if len(lines) > 1 else ():
        with suppress(OSError):
            if path.read_bytes().splitlines() == lines:
                return str(path)
    return None


def _may_model(code: CodeType) -> bool:
    frame = places.study_frame()
    scope = {**frame.f_globals, **frame.f_locals}
    for name in names_in_code(code):
        tag = tags.get(scope.get(name))
        if _MODELLING.search(name) or (tag and tag.whole.predicted):
            return True
    return False


@prepares("builtins", "exec eval")
def evaluate(call: Call) -> Follow | None:
    source = call.subject
    if not call.args or not isinstance(source, (str, bytes, CodeType)):
        return None
    script = _script_holding(source) if call.name == "exec" else None
    # Code that does not compile raises its own error in the study.
    with suppress(SyntaxError, ValueError):
        if script and not isinstance(source, CodeType):
            return _run_traced(call, script)
        code = source if isinstance(source, CodeType) else compile(source.strip(), "", "exec")
        if _may_model(code):
            places.gap(f"The code in this {call.name}() may fit or score, and is not traced.")
    return None


def _run_traced(call: Call, script: str) -> Follow | None:
    frame, scope, running = places.study_frame(), call.argument(1, "globals"), places.job.call
    is_shared = scope is None or scope is frame.f_globals
    if is_shared:
        global_bases.share(script, frame.f_code.co_filename)
    call.args[0] = instrument(Path(script).read_bytes(), script)
    costs = Costs(script)

    def follow(_: Call) -> None:
        costs.record()
        if not is_shared and running and len(running.call.arguments) >= 2:
            running.call.arguments[1].add(global_bases.as_record(script))

    return follow


@prepares("runpy", "run_path")
def run_script(call: Call) -> Follow | None:
    path = call.argument(0, "path_name")
    if isinstance(path, (str, Path)) and places.study_file(os.path.abspath(path)):
        call.function, running = run_path, places.job.call
        return running and (lambda _: running.receive(global_bases.as_record(str(path)), None))
    places.gap("The code that run_path() runs is not traced.")
    return None


@follows("importlib frozen_importlib_external", "spec_from_file_location", always=True)
def load_by_path(call: Call) -> None:
    with_study_loader(call.result)


@prepares("builtins", "map")
def prepare_map(call: Call) -> Follow | None:
    """A reader that is mapped over file names is called as the study itself would call it."""
    function = call.subject
    name = str(getattr(function, "__name__", ""))
    if name.startswith(_READING) and name in ADAPTERS.get(package_of(function), ()):
        call.args[0] = lambda *args: call_as_study(function, *args)
        return None
    return mapped if call.is_traced() else None
