"""A script's failed statements, each cause once, with the errors that merely follow folded in."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from replaudit.provenance.events import Failure
from replaudit.result import Remark
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.running import causes
from replaudit.study.inputs import tree

_MAX_CAUSES = 50
_FOLLOWS = re.compile(
    r"object \W.+\W not found|could not find function|^NameError: name|CalledProcessError"
    r"|object of type 'closure' is not subsettable|plot\.new has not been called"
)


def failures(trace: Path, number: int, interpreters: Mapping[str, Interpreter]) -> list[Remark]:
    """The failures in all processes of the script with this number, in order."""
    firsts: dict[str, Failure] = {}
    later = Counter[str]()
    latest = None
    for event in sorted(_events(trace, number), key=lambda event: event.id):
        cause = causes.explained(event.message, interpreters)
        unexplained = cause.startswith(causes.UNEXPLAINED)
        if latest and (_FOLLOWS.search(event.message) or (event.stale and unexplained)):
            later[latest] += 1
        elif cause in firsts:
            later[latest := cause] += 1
        else:
            firsts[latest := cause] = event
    return [
        event.remark(cause + _followers(later[cause], cause))
        for cause, event in list(firsts.items())[:_MAX_CAUSES]
    ]


def _followers(count: int, cause: str) -> str:
    if not count:
        return ""
    stop = "" if cause.endswith((".", "…", "?")) else "."
    return f"{stop} {count} later statement{'s' * (count > 1)} failed in its wake."


def _events(trace: Path, number: int) -> Iterator[Failure]:
    """Only these lines are decoded, as the whole trace may be large."""
    for path in trace.glob(f"{number}-*.jsonl"):
        if not tree.is_plain(path):
            continue
        with suppress(OSError), path.open("rb") as lines:
            for line in lines:
                if b'"failure"' in line:
                    with suppress(msgspec.DecodeError, UnicodeDecodeError):
                        yield msgspec.json.decode(line, type=Failure)
