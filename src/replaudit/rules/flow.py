"""Which later statements of a script a value reaches, through names, containers and conditions."""

import re
from collections.abc import Iterable, Iterator

from replaudit.provenance.events import Event
from replaudit.rules.case import Case
from replaudit.rules.reading import Script
from replaudit.rules.uses import texts
from replaudit.study.statement import Statement

_CHANGES_ITS_OBJECT = frozenset(
    {"append", "extend", "add", "insert", "update", "remove", "pop", "drop", "fit", "set_params"}
)


def script_of(case: Case, file: str) -> Script:
    return Script(file, case.survey.statements(file), case.survey.lines(file))


def statements_of(case: Case, event: Event, file: str) -> list[Statement]:
    """The statements of one file that an event happened in, innermost first."""
    found = (case.presentation.statement(place) for place in event.site if place.file == file)
    return [statement for statement in found if statement]


def apart(case: Case, events: Iterable[Event], other: Event, file: str) -> set[Statement]:
    """The statements of some events, without a helper's that another event went through too."""
    own = {statement for event in events for statement in statements_of(case, event, file)}
    return own.difference(statements_of(case, other, file)) or own


def reached(script: Script, origins: Iterable[Statement]) -> list[Statement]:
    """The statements that read what the origins made, or what was made from that, and the bodies
    of the functions that those call.

    The script is read twice over, as a loop or a function carries values back to earlier lines.
    """
    origins = set(origins)
    carriers: set[str] = set()
    found: dict[Statement, None] = {}
    for again in (False, True):
        condition: Statement | None = None
        for statement in script.statements:
            if again and not script.indent(statement):
                continue
            if condition and script.indent(statement) <= script.indent(condition):
                condition = None
            if condition or carriers.intersection(texts(statement, "name")):
                found[statement] = None
            if statement in found or statement in origins:
                if not condition and re.match(r"\W*(el(se )?)?if\b", script.code(statement)):
                    condition = statement
                carriers.update(_made(script, statement))
            elif not again:
                carriers.difference_update(script.assigned(statement))
    called = {name for statement in found for name in texts(statement, "call")}
    return list(found | dict.fromkeys(s for s in script.statements if s.function in called))


def _made(script: Script, statement: Statement) -> Iterator[str]:
    targets = texts(statement, "target")
    yield from script.assigned(statement) or targets[:1]
    if not targets and _CHANGES_ITS_OBJECT.intersection(texts(statement, "call")):
        yield from texts(statement, "name")[:1]
    if statement.function:
        # What a function makes may be returned to any of its callers.
        for caller in script.statements:
            if statement.function in (*texts(caller, "call"), *texts(caller, "name")):
                yield from texts(caller, "target")
    elif script.indent(statement):
        # The body of a function without a name belongs to the statement around it.
        for around in script.statements:
            if around.line < statement.line <= around.end_line:
                yield from texts(around, "target")
