"""A script's failures: each cause once, with the statements that failed in its wake."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from replaudit.languages.registry import LANGUAGES
from replaudit.languages.statement import Statement
from replaudit.result import Failure
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.isolation.workspace import as_mounted
from replaudit.sandbox.running.causes import explained
from replaudit.study.inputs import tree
from replaudit.study.source.survey import Survey

if TYPE_CHECKING:
    from replaudit.provenance import events

_MAX_CAUSES = 50
_FOLLOWS = re.compile("|".join(each.errors.follows for each in LANGUAGES.values()))
# The other kinds name something that is missing, whatever came before.
_MAY_FOLLOW = ("error", "version", "exit")


def recorded(
    trace: Path, number: int, interpreters: Mapping[str, Interpreter], survey: Survey
) -> list[Failure]:
    """The failures in all processes of the script with this number, in order."""
    wake = _Wake(survey)
    for event in sorted(_events(trace, number), key=lambda event: event.id):
        wake.add(event, explained(as_mounted(event.message), interpreters))
    return wake.failures()[:_MAX_CAUSES]


class _Wake:
    """`_unmade` has the variables that failed statements left as they were, each with its cause."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._places: dict[Failure, dict[tuple[str, int], None]] = {}
        self._unmade: dict[str, tuple[Failure, events.Failure]] = {}
        self._latest: Failure | None = None

    def add(self, event: events.Failure, cause: Failure) -> None:
        own = self._statements(event.file, event.line, event.line)
        if cause.kind == "package" and not cause.subject:
            cause = next((e for e in reversed(self._places) if e.kind == "package"), cause)
        elif cause.kind in _MAY_FOLLOW:
            cause = self._behind(event, own) or cause
        self._places.setdefault(cause, {})[event.file, event.line] = None
        self._latest = cause
        self._unmade |= {name: (cause, event) for each in own for name in each.texts("target")}

    def failures(self) -> list[Failure]:
        return [
            replace(
                cause,
                file=file or None,
                line=line or None,
                followers=tuple(f"{file}:{line}" for file, line in later),
            )
            for cause, ((file, line), *later) in self._places.items()
        ]

    def _behind(self, event: events.Failure, own: list[Statement]) -> Failure | None:
        for name in (name for each in own for name in each.texts("name")):
            if name in self._unmade and not self._is_renewed(name, event):
                return self._unmade[name][0]
        return self._latest if event.stale or _FOLLOWS.search(event.message) else None

    def _is_renewed(self, name: str, event: events.Failure) -> bool:
        """Whether a statement between the two failures made the variable afresh."""
        earlier = self._unmade[name][1]
        start = earlier.line + 1 if earlier.file == event.file else 1
        return any(
            name in each.texts("target") and name not in each.texts("name") and each.line >= start
            for each in self._statements(event.file, start, event.line - 1)
            if each.end_line < event.line
        )

    def _statements(self, file: str, first: int, last: int) -> list[Statement]:
        every = self._survey.statements(file)
        return [each for each in every if each.line <= last and first <= each.end_line]


def _events(trace: Path, number: int) -> Iterator[events.Failure]:
    """Only these lines are decoded, as the whole trace may be large."""
    from replaudit.provenance import events  # numpy would hold up the first script.

    for path in trace.glob(f"{number}-*.jsonl"):
        if not tree.is_plain(path):
            continue
        with suppress(OSError), path.open("rb") as lines:
            for line in lines:
                if b'"failure"' in line:
                    with suppress(msgspec.DecodeError, UnicodeDecodeError):
                        yield msgspec.json.decode(line, type=events.Failure)
