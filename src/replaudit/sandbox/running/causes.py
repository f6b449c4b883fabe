"""Say in plain words why a statement failed, or a script did not run to its end."""

import re
import signal
from collections.abc import Mapping
from pathlib import Path

from replaudit.languages.language import Language
from replaudit.languages.registry import LANGUAGES
from replaudit.result import Failure, FailureKind
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.isolation.supervision import MAX_PROCESSES, Ending
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.whereabouts import Sighting
from replaudit.study.inputs.text import head, tail
from replaudit.study.source.script import Script
from replaudit.words.grammar import size

_TAIL_BYTES = 8192
_MAX_QUOTED = 400
_MAX_USAGE_BYTES = 2048

_MISSING_PROGRAM = re.compile(
    r"([^\s:]+): (?:[Cc]ommand )?not found$|^make\S*: (\S+): No such file", re.M
)
# A script may pass on the error of a child in another language, so every language's words count.
_ERRORS = [language.errors for language in LANGUAGES.values()]
_OWN_INTERPRETER = "Name an interpreter that has what is missing with --python or --rscript."
_READ_LOG = "Read its log for the cause."
_HINTS: tuple[tuple[list[str], Failure], ...] = (
    (
        [each.no_memory for each in _ERRORS],
        Failure(message="It ran out of memory.", kind="machine", advice="Use a larger machine."),
    ),
    (
        ["No space left on device"],
        Failure(
            message="It went over the limit on the size of its output or temporary files.",
            kind="limit",
        ),
    ),
    (
        [
            r"name resolution|Network is unreachable|(?i:resolve (the )?host|failed to connect)",
            r"(?i:(cannot|could not|failed to|unable to) (open|download|fetch|read)\b.{0,40}://)",
            *(each.no_network for each in _ERRORS),
        ],
        Failure(
            message="It tried to use the network, which a study cannot reach in the sandbox.",
            kind="network",
            advice="Fetch what it asks for, and put that in a copy of the package.",
        ),
    ),
    (
        [
            r"(?i:\b(get|find|locate|no|missing|invalid)\b( \w+){0,3} credentials\b)",
            r"(?i:\boauth\b|\b(api[ _-]?key|access[ _]token)\b|authentication (failed|required))",
        ],
        Failure(
            message="It signs in to a service on the network, which the sandbox does not have.",
            kind="network",
            advice="Fetch what it asks for, and put that in a copy of the package.",
        ),
    ),
    (
        [
            r"Read-only file system|Permission denied|cannot open shared object file",
            r"(?i:\b(pandoc|(pdf|xe|lua)?latex|java|jvm|x11|ghostscript|graphviz|chrome)\b.{0,60}"
            r"(not (be )?found|not available|unavailable|is required|not installed|failed))",
            r"(?i:(find|start|open|load)\w* .{0,30}\b(pandoc|latex|java|jvm|x11|display|font)\b)",
            *(each.no_facility for each in _ERRORS),
        ],
        Failure(
            message="It needs something that the machine or the sandbox lacks.",
            kind="machine",
            advice="Run this part yourself, on a machine that has it.",
        ),
    ),
    (
        [r"No such file|(?i:(file|path)\W.*does not exist)", *(each.no_file for each in _ERRORS)],
        Failure(message="A data file or a folder that it needs is missing.", kind="file"),
    ),
    (
        ["Missing parentheses in call to"],
        Failure(
            message="It is written for Python 2, which replaudit does not run.",
            kind="version",
            advice="Run this part yourself, with Python 2.",
        ),
    ),
    (
        ["(was|been|were) removed|no longer|[Dd]eprecated", *(e.changed_api for e in _ERRORS)],
        Failure(
            message="It uses something that the installed version of a package has removed or "
            "changed.",
            kind="version",
            advice="Name an interpreter with the authors' versions with --python or --rscript.",
        ),
    ),
)
_LIBRARY_FOLDER = re.compile(r"(?<=[('\" ])/\S{1,300}/site-packages/")
_CRASHES = {signal.SIGSEGV: "a segmentation fault", signal.SIGABRT: "an abort"}
_CONTROL_CHARACTERS = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def not_run(script: Script, options: Options) -> str:
    if not options.run:
        return "It was not run, because of --no-run."
    if script.language in LANGUAGES:
        return "No script that was run imports or sources it. Name it with --entry to run it."
    return f"{script.language} code is not run: only R and Python scripts are."


def timed_out(script: str, options: Options, seen: Sighting | None) -> Failure:
    message = f"It was stopped at the time limit of {options.timeout:g} s"
    advice = "Raise the limit with --timeout."
    if seen is None:
        return Failure(message=f"{message}.", advice=advice, kind="time", file=script)
    tracing = min(seen.tracing, options.timeout)
    share = (
        f"By replaudit's estimate, at least {tracing:.0f} s of that time "
        f"({tracing / options.timeout:.0%}) went on its tracing."
    )
    return Failure(
        message=f"{message}, and was last seen at {seen.place(script)}. {share}",
        advice=advice,
        kind="time",
        file=script,
        line=seen.line if seen.file == script else None,
    )


def stopped(ending: Ending, options: Options) -> Failure | None:
    """The crash, or the limit other than time, that cut a script short."""
    if ending.exceeded:
        reason, advice = {
            "memory": (
                f"at the memory limit of {size(options.memory)}",
                "Raise the limit with --memory.",
            ),
            "processes": (f"for running more than {MAX_PROCESSES} processes", None),
            "printed": (
                f"for printing more than {size(options.output)}, as its log cannot be cut on this "
                "disk",
                "Choose another with --out.",
            ),
            "output": (f"for writing more than {size(options.output)} of output", None),
        }[ending.exceeded]
        kind: FailureKind = "memory" if ending.exceeded == "memory" else "limit"
        return Failure(message=f"It was stopped {reason}.", advice=advice, kind=kind)
    for number, crash in _CRASHES.items():
        if ending.status in (-number, 128 + number):
            return Failure(message=f"The interpreter crashed with {crash}.", kind="machine")
    return None


def last_words(ending: Ending, stderr: Path, interpreters: Mapping[str, Interpreter]) -> Failure:
    """The cause of a failure that no recorder saw."""
    if error := _last_error(stderr):
        return explained(error, interpreters)
    return _silent(ending.status)


def explained(error: str, interpreters: Mapping[str, Interpreter]) -> Failure:
    error = " ".join(_CONTROL_CHARACTERS.sub("", error).split())
    error = _LIBRARY_FOLDER.sub("", error)
    if exited := re.fullmatch(r"SystemExit: (-?\d+)", error):
        return _silent(int(exited[1]))
    used = [(LANGUAGES[name], interpreters[name]) for name in LANGUAGES if name in interpreters]
    for language, interpreter in used:
        if missing := re.search(language.errors.missing_package, error):
            return _missing_package(missing[missing.lastindex or 0], language, interpreter)
    quoted = error if len(error) <= _MAX_QUOTED else f"{error[:_MAX_QUOTED]}…"
    said = f"It failed with: {quoted}"
    for language, interpreter in used:
        sign, absent = language.errors.maybe_missing_package, sorted(interpreter.unavailable)
        if sign and absent and re.search(sign, error):
            guess = f"It may need a package that could not be installed: {', '.join(absent)}."
            return Failure(message=f"{guess} {said}", advice=_OWN_INTERPRETER, kind="package")
    for patterns, hint in () if "'NoneType' object" in error else _HINTS:
        if re.search("|".join(patterns), quoted):
            return Failure(message=f"{hint.message} {said}", advice=hint.advice, kind=hint.kind)
    return Failure(message=said)


def wanted_arguments(*logs: Path) -> Failure | None:
    """A script that printed nothing but how to call it has done no work, whatever its status."""
    if sum(log.stat().st_size for log in logs) > _MAX_USAGE_BYTES:
        return None
    printed = "".join(log.read_text(errors="replace") for log in logs)
    printed = " ".join(_CONTROL_CHARACTERS.sub("", printed).split())
    if not printed.lower().startswith("usage:"):
        return None
    message = f"It needs arguments. It printed: {printed[:_MAX_QUOTED]}"
    return Failure(message=message, advice="Give them with --entry.", kind="arguments")


def missing_programs(stderr: Path) -> list[Failure]:
    """A shell goes on after a command that it cannot find, and may well end with success."""
    text = _CONTROL_CHARACTERS.sub("", head(stderr, 2**20))
    lines = (line[-200:] for line in text.splitlines())
    names = (match[1] or match[2] for line in lines if (match := _MISSING_PROGRAM.search(line)))
    return [
        Failure(
            message=f"It needs the program {name}, which the sandbox does not have.",
            advice="Run this part yourself.",
            kind="program",
            subject=name,
        )
        for name in list(dict.fromkeys(names))[:10]
    ]


def failed_child(script: str) -> Failure:
    return Failure(message=f"It started {script}, which failed.", advice=_READ_LOG, kind="exit")


def _silent(status: int) -> Failure:
    message = f"It ended with exit status {status} and no message."
    return Failure(message=message, advice=_READ_LOG, kind="exit")


def _missing_package(name: str, language: Language, interpreter: Interpreter) -> Failure:
    advice = _OWN_INTERPRETER
    if interpreter.users_own:
        why, advice = "from the interpreter that was named", "Install it there."
    elif interpreter.unavailable & {name, language.package_of(name)}:
        why = f"because {interpreter.reasons.get(name, 'no copy of it could be installed')}"
    else:
        why = "from the environment made from its imports"
    message = f"It needs the package {name}, which is missing {why}."
    return Failure(message=message, advice=advice, kind="package", subject=name)


def _last_error(stderr: Path) -> str:
    """R's last error, the end of Python's last traceback, or else the last lines."""
    lines = [
        line
        for line in _CONTROL_CHARACTERS.sub("", tail(stderr, _TAIL_BYTES)).splitlines()
        if line.strip() and not line.startswith(("Execution halted", "Calls: "))
    ]
    start = max(len(lines) - 3, 0)
    for at, line in enumerate(lines):
        after_a_frame = line[0] != " " and any(
            above.startswith('  File "') for above in lines[max(at - 3, 0) : at]
        )
        if re.match(r"Error\b", line) or (after_a_frame and lines[at - 1][0] == " "):
            start = at
    return " ".join(lines[start:])
