"""Open saved R and Python objects. Loading one can run code, so it happens only in the sandbox."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from replaudit.languages.language import Language
from replaudit.languages.registry import LANGUAGES, SAVED_OBJECTS
from replaudit.refusal import Refusal
from replaudit.sandbox.environments.installers import INSTALLERS
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.request import Request
from replaudit.sandbox.isolation import workspace
from replaudit.sandbox.isolation.choice import find_sandbox
from replaudit.sandbox.isolation.isolation import Isolation
from replaudit.sandbox.isolation.supervision import Limit, supervise
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.inputs import tree

MAX_SECONDS = 120
MAX_JSON_BYTES = 64 * 2**20

_ROOM = 2**30


@dataclass(frozen=True)
class Unopened:
    cause: str


def unpack(files: Sequence[Path], done: Rerun) -> Mapping[Path, object]:
    """Each file's content as a JSON value, or `Unopened`. Each language is started once."""
    values: dict[Path, object] = {}
    for language in LANGUAGES.values():
        own = [file for file in files if SAVED_OBJECTS[file.suffix.lower()] is language]
        try:
            values |= _unpack(own, language, done) if own else {}
        except (Refusal, OSError) as error:
            cause = f"it is opened only by {language.name} in the sandbox, which failed. {error}"
            values |= dict.fromkeys(own, Unopened(cause))
    return values


def _unpack(files: Sequence[Path], language: Language, done: Rerun) -> dict[Path, object]:
    sandbox = find_sandbox(lambda step: None)
    interpreter = _interpreter(language, done)
    options = replace(done.options, timeout=MAX_SECONDS, output=_ROOM)
    with workspace.scratch() as scratch:
        objects = scratch / "objects"
        objects.mkdir()
        copies = [objects / f"{n:05}{file.suffix.lower()}" for n, file in enumerate(files)]
        for file, copy in zip(files, copies, strict=True):
            shutil.copyfile(file, copy, follow_symlinks=False)
        isolation = Isolation(sandbox, {objects: Path("/objects")}, scratch, _ROOM)
        scripts = [each for each in language.unpack if isinstance(each, Path)]
        arguments = (interpreter.executable, *language.unpack)
        command = isolation.command(arguments, objects, [interpreter], scripts, {})
        logs = (scratch / "stdout", scratch / "stderr")
        ending = supervise(command, logs, options, lambda: workspace.disk_use(objects))
        return {
            file: _result(copy.with_suffix(".json"), language.name, ending.exceeded)
            for file, copy in zip(files, copies, strict=True)
        }


def _interpreter(language: Language, done: Rerun) -> Interpreter:
    """The study's own if it has one, as that has the packages whose objects were saved."""
    if language.name in done.interpreters:
        return done.interpreters[language.name]
    if command := done.options.interpreter(language):
        return INSTALLERS[language].users_own(command)
    return INSTALLERS[language].install(Request(language.unpack_packages), None, lambda step: None)


def _result(path: Path, language: str, exceeded: Limit | None) -> object:
    try:
        if not tree.is_plain(path):
            how = f"went over the limit on {exceeded}" if exceeded else "stopped"
            return Unopened(f"{language} {how} before it was opened")
        if path.stat().st_size > MAX_JSON_BYTES:
            return Unopened(f"its content takes more than {MAX_JSON_BYTES // 2**20} MiB as text")
        match json.loads(path.read_bytes().decode(errors="replace"), strict=False):
            case {"value": value}:
                return value
            case {"error": str(message)}:
                return Unopened(f"{language} says: {' '.join(message.split())[:200]}")
    except (OSError, ValueError, RecursionError):
        pass
    return Unopened(f"{language} gave no usable account of it")
