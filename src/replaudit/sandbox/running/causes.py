"""Say in plain words why a statement failed, or a script did not run to its end."""

import os
import re
import signal
from collections.abc import Mapping
from pathlib import Path

from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.isolation.supervision import MAX_PROCESSES, Ending
from replaudit.sandbox.options import Options
from replaudit.study.requirements.python_imports import distribution_of
from replaudit.study.source.script import RUNNABLE, Script

_TAIL_BYTES = 8192
_MAX_QUOTED = 400
_MAX_USAGE_BYTES = 2048
CHANGED_API = "It uses something that the installed version of a package has removed or changed."
UNEXPLAINED = "It failed with"

_MISSING_PACKAGE = {
    "R": re.compile(
        r"(?:there is no package called|[Rr]equired packages? (?:is|are) missing:) \W?([\w.]+)"
        r"|install is required for (\w+(?:\.\w+)*)"
        r"|[Pp]ackages? [^\w\s]([\w.]+)\W (?:is |are )?(?:required|needed|must be installed)"
        r"|(?:[Ii]nstall|requires) (?:the )?(?:package )?[^\w\s]([\w.]+)\W (?:package|first)"
    ),
    "Python": re.compile(
        r"(?:No module named|Missing optional dependency) \W(\w+)(?![\w.])|`Import (\w+)` failed"
    ),
}
_UNFORESEEN = "which is missing from the environment made from its imports"
_MISSING_PROGRAM = re.compile(
    r"([^\s:]+): (?:[Cc]ommand )?not found$|^make\S*: (\S+): No such file", re.M
)
_CHANGED_API = re.compile(
    r"cannot import name|No module named \W\w+\.|module \S+ has no attribute"
    r"|object has no (attribute|property)|unexpected keyword argument|positional arguments? but"
    r"|(was|been|were) removed|no longer|[Dd]eprecated|defunct|InvalidParameterError"
    r"|is not a valid package style|dtype size changed|Invalid frequency|numeric_only"
    r"|[Cc]ould not convert .*to (numeric|float)|agg function failed|Invalid value .* for dtype"
    r"|Cannot perform reduction|does not support (operation|reduction)|Cannot subset columns with"
    r"|not an exported object|unused argument|condition has length > 1|in coercion to .logical"
    r"|^KeyError: (0|-?1)$"
)
_HINTS = (
    (
        re.compile(r"MemoryError|cannot allocate (vector|memory)"),
        "It ran out of memory.",
    ),
    (
        re.compile(r"No space left on device"),
        "It went over the limit on the size of its output or temporary files.",
    ),
    (
        re.compile(
            r"name resolution|URLError|ConnectionError|open the connection to .(http|ftp)"
            r"|resolve host|Network is unreachable|cannot open URL|NLTK Downloader"
        ),
        "It tried to use the network, which a study cannot reach in the sandbox.",
    ),
    (
        re.compile(
            r"FileNotFoundError|No such file|cannot open (the connection|(compressed )?file)"
            r"|(?i:(file|path)\W.*does not exist)|does not exist in current|unable to open file"
            r"|\.\w+' does not exist"
        ),
        "A data file or a folder that it needs is missing.",
    ),
    (_CHANGED_API, CHANGED_API),
)
_LIBRARY_FOLDER = re.compile(r"(?<=[('\" ])/\S{1,300}/site-packages/")
_CRASHES = {signal.SIGSEGV: "a segmentation fault", signal.SIGABRT: "an abort"}
_CONTROL_CHARACTERS = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def not_run(script: Script, options: Options) -> str:
    if not options.run:
        return "It was not run, because of --no-run."
    if script.language in RUNNABLE.values():
        return "No script that was run imports or sources it. Name it with --entry to run it."
    return f"{script.language} code is not run: only R and Python scripts are."


def stopped(ending: Ending, options: Options) -> str | None:
    """The limit or the crash that cut a script short."""
    if ending.exceeded:
        return {
            "time": f"It was stopped at the time limit of {options.timeout:g} s. "
            "Raise the limit with --timeout.",
            "memory": f"It was stopped at the memory limit of {_size(options.memory)}. "
            "Raise the limit with --memory.",
            "processes": f"It was stopped for running more than {MAX_PROCESSES} processes.",
            "printed": f"It was stopped for printing more than {_size(options.printed)} of output.",
            "output": f"It was stopped for writing more than {_size(options.output)} of output.",
        }[ending.exceeded]
    for number, crash in _CRASHES.items():
        if ending.status in (-number, 128 + number):
            return f"The interpreter crashed with {crash}."
    return None


def last_words(ending: Ending, stderr: Path, interpreters: Mapping[str, Interpreter]) -> str:
    """The cause of a failure that no recorder saw."""
    if error := _last_error(stderr):
        return explained(error, interpreters)
    return f"It ended with exit status {ending.status} and no message."


def explained(error: str, interpreters: Mapping[str, Interpreter]) -> str:
    error = " ".join(_CONTROL_CHARACTERS.sub("", error).split())
    error = _LIBRARY_FOLDER.sub("", error)
    if exited := re.fullmatch(r"SystemExit: (-?\d+)", error):
        return f"It ended with exit status {exited[1]} and no message."
    for language, pattern in _MISSING_PACKAGE.items():
        if language in interpreters and (missing := pattern.search(error)):
            return _missing_package(missing[missing.lastindex or 0], interpreters[language])
    quoted = error if len(error) <= _MAX_QUOTED else f"{error[:_MAX_QUOTED]}…"
    hints = [hint for pattern, hint in _HINTS if pattern.search(quoted)]
    if "'NoneType' object" in error:
        hints = []
    # require() only warns of a missing package.
    absent = interpreters["R"].unavailable if "R" in interpreters else ()
    if absent and error.startswith("could not find function"):
        hints = [f"It may need a package that could not be installed: {', '.join(sorted(absent))}."]
    return " ".join([*hints[:1], f"{UNEXPLAINED}: {quoted}"])


def wanted_arguments(*logs: Path) -> str | None:
    """A script that printed nothing but how to call it has done no work, whatever its status."""
    if sum(log.stat().st_size for log in logs) > _MAX_USAGE_BYTES:
        return None
    printed = "".join(log.read_text(errors="replace") for log in logs)
    printed = " ".join(_CONTROL_CHARACTERS.sub("", printed).split())
    if not printed.lower().startswith("usage:"):
        return None
    return f"It needs arguments. Give them with --entry. It printed: {printed[:_MAX_QUOTED]}"


def missing_programs(stderr: Path) -> list[str]:
    """A shell goes on after a command that it cannot find, and may well end with success."""
    with stderr.open("rb") as log:
        text = _CONTROL_CHARACTERS.sub("", log.read(2**20).decode(errors="replace"))
    lines = (line[-200:] for line in text.splitlines())
    names = (match[1] or match[2] for line in lines if (match := _MISSING_PROGRAM.search(line)))
    return [
        f"It needs the program {name}, which the sandbox does not have."
        for name in list(dict.fromkeys(names))[:10]
    ]


def _missing_package(name: str, interpreter: Interpreter) -> str:
    needs = f"It needs the package {name}"
    if interpreter.users_own:
        return f"{needs}, which is missing from the interpreter that you named. Install it there."
    cure = "Name an interpreter that has it with --python or --rscript."
    if interpreter.unavailable & {name, distribution_of(name)}:
        return f"{needs}, which is missing because no copy of it could be installed. {cure}"
    return f"{needs}, {_UNFORESEEN}. {cure}"


def unforeseen_package(cause: str) -> str | None:
    """The package that a cause names, if nobody has tried to install it."""
    named = re.match(rf"It needs the package ([A-Za-z][A-Za-z0-9_.]*), {_UNFORESEEN}", cause)
    return named[1] if named else None


def _last_error(stderr: Path) -> str:
    """R's last error, the end of Python's last traceback, or else the last lines."""
    with stderr.open("rb") as log:
        log.seek(max(0, log.seek(0, os.SEEK_END) - _TAIL_BYTES))
        tail = _CONTROL_CHARACTERS.sub("", log.read().decode(errors="replace"))
    lines = [
        line
        for line in tail.splitlines()
        if line.strip() and not line.startswith(("Execution halted", "Calls: "))
    ]
    start = max(len(lines) - 3, 0)
    for at, line in enumerate(lines):
        after_a_frame = line[0] != " " and any(
            above.startswith('  File "') for above in lines[max(at - 3, 0) : at]
        )
        if re.match(r"Error\b", line) or (after_a_frame and lines[at - 1][0] == " "):
            start = at
    return " ".join(" ".join(lines[start:]).split())


def _size(size: int) -> str:
    return f"{size / 2**30:.3g} GiB" if size >= 1000 * 2**20 else f"{size / 2**20:.3g} MiB"
