"""Say in a sentence why a script did not run to its end."""

import os
import re
import signal
from pathlib import Path

from replaudit.sandbox.interpreters import Interpreter
from replaudit.sandbox.options import Options
from replaudit.sandbox.supervision import MAX_PROCESSES, Ending
from replaudit.study.folder import RUNNABLE, Script
from replaudit.study.python_imports import distribution_of

_TAIL_BYTES = 8192
_MAX_QUOTED = 400
_MISSING_PACKAGE = re.compile(r"(?:there is no package called|No module named) \W([\w.]+)")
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
        re.compile(r"name resolution|resolve host|Network is unreachable|cannot open URL"),
        "It tried to use the network, which a study cannot reach in the sandbox.",
    ),
)
_CRASHES = {signal.SIGSEGV: "a segmentation fault", signal.SIGABRT: "an abort"}
_CONTROL_CHARACTERS = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def not_run(script: Script, options: Options) -> str:
    if not options.run:
        return "It was not run, because of --no-run."
    if script.language in RUNNABLE.values():
        return "No script that was run imports or sources it. Name it with --entry to run it."
    return f"{script.language} code is not run: only R and Python scripts are."


def failure(ending: Ending, stderr: Path, interpreter: Interpreter, options: Options) -> str | None:
    if ending.exceeded:
        return {
            "time": f"It was stopped at the time limit of {options.timeout:g} s. "
            "Raise the limit with --timeout.",
            "memory": f"It was stopped at the memory limit of {_size(options.memory)}. "
            "Raise the limit with --memory.",
            "disk": "It was stopped because the disk was nearly full. Choose another with --out.",
            "processes": f"It was stopped for running more than {MAX_PROCESSES} processes.",
            "printed": f"It was stopped for printing more than {_size(options.printed)} of output.",
            "output": f"It was stopped for writing more than {_size(options.output)} of output.",
        }[ending.exceeded]
    if ending.status == 0:
        return None
    for number, crash in _CRASHES.items():
        if ending.status in (-number, 128 + number):
            return f"The interpreter crashed with {crash}."
    error = _last_error(stderr)
    if not error:
        return f"It ended with exit status {ending.status} and no message."
    if missing := _MISSING_PACKAGE.search(error):
        return _missing_package(missing[1], interpreter)
    hints = [hint for pattern, hint in _HINTS if pattern.search(error)]
    quoted = error if len(error) <= _MAX_QUOTED else f"{error[:_MAX_QUOTED]}…"
    return " ".join([*hints[:1], f"It stopped with: {quoted}"])


def _missing_package(name: str, interpreter: Interpreter) -> str:
    needs = f"It needs the package {name}"
    if interpreter.users_own:
        return f"{needs}, which is missing from the interpreter that you named. Install it there."
    cure = "Name an interpreter that has it with --python or --rscript."
    if interpreter.unavailable & {name, distribution_of(name)}:
        return f"{needs}, which is missing because no ready-built copy could be installed. {cure}"
    return f"{needs}, which is missing from the environment made from its imports. {cure}"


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
