"""Say in plain words why a statement failed, or a script did not run to its end."""

from __future__ import annotations

import re
import signal
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from replaudit.languages.language import Language
from replaudit.languages.registry import LANGUAGES
from replaudit.result import Remark
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.isolation.supervision import MAX_PROCESSES, Ending, Limit
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.whereabouts import Sighting
from replaudit.study.inputs import tree
from replaudit.study.inputs.text import head, tail
from replaudit.study.source.script import Script

if TYPE_CHECKING:
    from replaudit.provenance.events import Failure

Kind = Limit | Literal["unforeseen_package", "changed_api", "unexplained", "other"]

_TAIL_BYTES = 8192
_MAX_QUOTED = 400
_MAX_USAGE_BYTES = 2048

_MISSING_PROGRAM = re.compile(
    r"([^\s:]+): (?:[Cc]ommand )?not found$|^make\S*: (\S+): No such file", re.M
)
# A script may pass on the error of a child in another language, so every language's words count.
_ERRORS = [language.errors for language in LANGUAGES.values()]
_HINTS: tuple[tuple[list[str], Kind, str], ...] = (
    ([each.no_memory for each in _ERRORS], "other", "It ran out of memory."),
    (
        ["No space left on device"],
        "other",
        "It went over the limit on the size of its output or temporary files.",
    ),
    (
        ["name resolution|Network is unreachable", *(each.no_network for each in _ERRORS)],
        "other",
        "It tried to use the network, which a study cannot reach in the sandbox.",
    ),
    (
        [r"No such file|(?i:(file|path)\W.*does not exist)", *(each.no_file for each in _ERRORS)],
        "other",
        "A data file or a folder that it needs is missing.",
    ),
    (
        ["(was|been|were) removed|no longer|[Dd]eprecated", *(e.changed_api for e in _ERRORS)],
        "changed_api",
        "It uses something that the installed version of a package has removed or changed.",
    ),
)
_LIBRARY_FOLDER = re.compile(r"(?<=[('\" ])/\S{1,300}/site-packages/")
_CRASHES = {signal.SIGSEGV: "a segmentation fault", signal.SIGABRT: "an abort"}
_CONTROL_CHARACTERS = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MAX_CAUSES = 50
_FOLLOWS = re.compile("|".join(each.follows for each in _ERRORS))


@dataclass(frozen=True)
class Cause:
    """Why something failed. An unforeseen `package` is one that nobody has tried to install."""

    message: str
    kind: Kind = "other"
    package: str | None = None
    file: str | None = None
    line: int | None = None

    def remark(self) -> Remark:
        return Remark(message=self.message, file=self.file, line=self.line)


def not_run(script: Script, options: Options) -> str:
    if not options.run:
        return "It was not run, because of --no-run."
    if script.language in LANGUAGES:
        return "No script that was run imports or sources it. Name it with --entry to run it."
    return f"{script.language} code is not run: only R and Python scripts are."


def timed_out(script: str, options: Options, seen: Sighting | None) -> Cause:
    stop = f"It was stopped at the time limit of {options.timeout:g} s"
    cure = "Raise the limit with --timeout."
    if seen is None:
        return Cause(f"{stop}. {cure}", "time")
    tracing = min(seen.tracing, options.timeout)
    message = (
        f"{stop}, and was last seen at {seen.place(script)}. By replaudit's estimate, at least "
        f"{tracing:.0f} s of that time ({tracing / options.timeout:.0%}) went on its tracing."
    )
    return Cause(f"{message} {cure}", "time", line=seen.line if seen.file == script else None)


def stopped(ending: Ending, options: Options) -> Cause | None:
    """The crash, or the limit other than time, that cut a script short."""
    if ending.exceeded:
        message = {
            "memory": f"It was stopped at the memory limit of {_size(options.memory)}. "
            "Raise the limit with --memory.",
            "processes": f"It was stopped for running more than {MAX_PROCESSES} processes.",
            "printed": f"It was stopped for printing more than {_size(options.output)}, as its log "
            "cannot be cut on this disk. Choose another with --out.",
            "output": f"It was stopped for writing more than {_size(options.output)} of output.",
        }[ending.exceeded]
        return Cause(message, ending.exceeded)
    for number, crash in _CRASHES.items():
        if ending.status in (-number, 128 + number):
            return Cause(f"The interpreter crashed with {crash}.")
    return None


def last_words(ending: Ending, stderr: Path, interpreters: Mapping[str, Interpreter]) -> Cause:
    """The cause of a failure that no recorder saw."""
    if error := _last_error(stderr):
        return explained(error, interpreters)
    return Cause(f"It ended with exit status {ending.status} and no message.")


def explained(error: str, interpreters: Mapping[str, Interpreter]) -> Cause:
    error = " ".join(_CONTROL_CHARACTERS.sub("", error).split())
    error = _LIBRARY_FOLDER.sub("", error)
    if exited := re.fullmatch(r"SystemExit: (-?\d+)", error):
        return Cause(f"It ended with exit status {exited[1]} and no message.")
    used = [(LANGUAGES[name], interpreters[name]) for name in LANGUAGES if name in interpreters]
    for language, interpreter in used:
        if missing := re.search(language.errors.missing_package, error):
            return _missing_package(missing[missing.lastindex or 0], language, interpreter)
    quoted = error if len(error) <= _MAX_QUOTED else f"{error[:_MAX_QUOTED]}…"
    said = f"It failed with: {quoted}"
    for language, interpreter in used:
        sign, absent = language.errors.maybe_missing_package, sorted(interpreter.unavailable)
        if sign and absent and re.search(sign, error):
            hint = f"It may need a package that could not be installed: {', '.join(absent)}."
            return Cause(f"{hint} {said}")
    for patterns, kind, hint in () if "'NoneType' object" in error else _HINTS:
        if re.search("|".join(patterns), quoted):
            return Cause(f"{hint} {said}", kind)
    return Cause(said, "unexplained")


def wanted_arguments(*logs: Path) -> Cause | None:
    """A script that printed nothing but how to call it has done no work, whatever its status."""
    if sum(log.stat().st_size for log in logs) > _MAX_USAGE_BYTES:
        return None
    printed = "".join(log.read_text(errors="replace") for log in logs)
    printed = " ".join(_CONTROL_CHARACTERS.sub("", printed).split())
    if not printed.lower().startswith("usage:"):
        return None
    return Cause(f"It needs arguments. Give them with --entry. It printed: {printed[:_MAX_QUOTED]}")


def missing_programs(stderr: Path) -> list[Cause]:
    """A shell goes on after a command that it cannot find, and may well end with success."""
    text = _CONTROL_CHARACTERS.sub("", head(stderr, 2**20))
    lines = (line[-200:] for line in text.splitlines())
    names = (match[1] or match[2] for line in lines if (match := _MISSING_PROGRAM.search(line)))
    return [
        Cause(f"It needs the program {name}, which the sandbox does not have.")
        for name in list(dict.fromkeys(names))[:10]
    ]


def _missing_package(name: str, language: Language, interpreter: Interpreter) -> Cause:
    needs = f"It needs the package {name}, which is missing"
    if interpreter.users_own:
        return Cause(f"{needs} from the interpreter that you named. Install it there.")
    cure = "Name an interpreter that has it with --python or --rscript."
    if interpreter.unavailable & {name, language.package_of(name)}:
        return Cause(f"{needs} because no copy of it could be installed. {cure}")
    # The name comes from the study's own output, and goes on to an installer.
    package = name if re.fullmatch(r"[A-Za-z][A-Za-z0-9_.]*", name) else None
    message = f"{needs} from the environment made from its imports. {cure}"
    return Cause(message, "unforeseen_package", package)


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


def _size(size: int) -> str:
    return f"{size / 2**30:.3g} GiB" if size >= 1000 * 2**20 else f"{size / 2**20:.3g} MiB"


def failures(trace: Path, number: int, interpreters: Mapping[str, Interpreter]) -> list[Cause]:
    """The failures in all processes of the script with this number, in order.

    Each cause stands once, with the errors that merely follow from it folded in.
    """
    firsts: dict[Cause, Failure] = {}
    later = Counter[Cause]()
    latest = None
    for event in sorted(_events(trace, number), key=lambda event: event.id):
        cause = explained(event.message, interpreters)
        unexplained = cause.kind == "unexplained"
        if latest and (_FOLLOWS.search(event.message) or (event.stale and unexplained)):
            later[latest] += 1
        elif cause in firsts:
            later[latest := cause] += 1
        else:
            firsts[latest := cause] = event
    return [
        replace(
            cause,
            message=_with_followers(cause.message, later[cause]),
            file=event.file or None,
            line=event.line or None,
        )
        for cause, event in list(firsts.items())[:_MAX_CAUSES]
    ]


def _with_followers(message: str, count: int) -> str:
    if not count:
        return message
    stop = "" if message.endswith((".", "…", "?")) else "."
    return f"{message}{stop} {count} later statement{'s' * (count > 1)} failed in its wake."


def _events(trace: Path, number: int) -> Iterator[Failure]:
    """Only these lines are decoded, as the whole trace may be large."""
    from replaudit.provenance.events import Failure  # numpy would hold up the first script.

    for path in trace.glob(f"{number}-*.jsonl"):
        if not tree.is_plain(path):
            continue
        with suppress(OSError), path.open("rb") as lines:
            for line in lines:
                if b'"failure"' in line:
                    with suppress(msgspec.DecodeError, UnicodeDecodeError):
                        yield msgspec.json.decode(line, type=Failure)
