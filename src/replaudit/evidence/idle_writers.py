"""The code that would write a missing file, if it were not commented out or left uncalled."""

import re
from collections.abc import Iterator
from functools import cached_property

from replaudit.evidence.checklist.package import Package, identity
from replaudit.grouping import grouped, reached
from replaudit.languages.statement import Statement
from replaudit.study.source.file_calls import calls_a_writer
from replaudit.study.source.file_use import FileUse
from replaudit.study.source.survey import Survey

# Only at the margin and with no decorator, as libraries call methods and registered functions.
_DEFINITION = re.compile(r"^(@.*\n)?(?:def (\w+)\(|(\w+) *(?:<-|=) *function\b)", re.M)
# Not the stem of a file's name.
_WORD = re.compile(r"\w++(?!\.\w)")
_BY_COMPUTED_NAME = {"getattr", "globals", "locals", "eval", "Fire", "match.fun"}


class IdleWriters:
    def __init__(self, package: Package, survey: Survey) -> None:
        self._package, self._survey = package, survey

    def uncalled(self, names: set[str]) -> tuple[str, str] | None:
        """The one of these files that only functions write which nothing calls, and a sentence."""
        wanted = set(map(identity, names))
        writes = [
            u for u in self._package.uses if u.verb == "writes" and identity(u.name) in wanted
        ]
        functions = list(map(self._function_at, writes))
        if not writes or not self._idle.issuperset(functions):
            return None
        use = writes[0]
        said = f"{functions[0]}() would write it at {use.file}:{use.line}, but is never called."
        return use.name, said

    def commented_out(self, name: str) -> str | None:
        for file, lines in self._survey.sources.items():
            for line, text in enumerate(lines, 1):
                if text.lstrip().startswith("#") and name in text and calls_a_writer(text):
                    return f"The line that would write it, {file}:{line}, is commented out."
        return None

    def _function_at(self, use: FileUse) -> str | None:
        own = (s for s in self._survey.statements(use.file) if s.line <= use.line <= s.end_line)
        return next((each.function for each in own if each.function), None)

    @cached_property
    def _idle(self) -> set[str]:
        """The functions that no chain of mentions leads to, from code outside them all."""
        sources = self._package.study.sources
        texts = {file: "\n".join(source.lines) for file, source in sources.items()}
        found = (each for text in texts.values() for each in _DEFINITION.finditer(text))
        plain = {each[2] or each[3] for each in found if not each[1]}
        statements = (each for file in sources for each in self._survey.statements(file))
        inside = grouped(statements, lambda each: each.function if each.function in plain else "")
        # Launchers, and files that do not parse, may call a function in any of their words.
        unread = (text for file, text in texts.items() if not self._survey.statements(file))
        starts = ["", *(word for text in unread for word in _WORD.findall(text))]
        live = reached(starts, lambda name: (w for s in inside.get(name, ()) for w in _mentions(s)))
        return set() if _BY_COMPUTED_NAME.intersection(live) else plain.difference(live)


def _mentions(statement: Statement) -> Iterator[str]:
    for word in statement.words:
        if word.kind != "target":
            yield from (word.text, *_WORD.findall(word.text))
