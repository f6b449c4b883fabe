"""A script's failed statements, each cause once, with the errors that merely follow folded in."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from replaudit.languages.registry import LANGUAGES
from replaudit.provenance.events import Failure
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.running.causes import Cause, explained
from replaudit.study.inputs import tree

_MAX_CAUSES = 50
_FOLLOWS = re.compile("|".join(language.errors.follows for language in LANGUAGES.values()))


def failures(trace: Path, number: int, interpreters: Mapping[str, Interpreter]) -> list[Cause]:
    """The failures in all processes of the script with this number, in order."""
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
    for path in trace.glob(f"{number}-*.jsonl"):
        if not tree.is_plain(path):
            continue
        with suppress(OSError), path.open("rb") as lines:
            for line in lines:
                if b'"failure"' in line:
                    with suppress(msgspec.DecodeError, UnicodeDecodeError):
                        yield msgspec.json.decode(line, type=Failure)
