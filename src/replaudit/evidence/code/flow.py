"""Which later statements of a script a value reaches, through names, containers and conditions."""

import re
from collections.abc import Container, Iterable, Iterator

from replaudit.evidence.code.script import Script
from replaudit.evidence.traced_study import TracedStudy
from replaudit.languages.statement import Statement
from replaudit.provenance.events import Event

_CHANGES_ITS_OBJECT = frozenset(
    {"append", "extend", "add", "insert", "update", "remove", "pop", "drop", "fit", "set_params"}
    | {"sort", "sort_values", "setorder"}
)
_COMPREHENDS = re.compile(r"(?<=[\s)\]])for ([\w, ()]+?) in\b")
_DEFINES = re.compile(r"\s*[\w.]+\s*(<-|=)\s*(function\b|lambda\b|\\\()")


def statements_of(study: TracedStudy, event: Event, file: str) -> list[Statement]:
    """The statements of one file that an event happened in, innermost first."""
    found = (study.presentation.statement(place) for place in event.site if place.file == file)
    return [statement for statement in found if statement]


def reached(script: Script, origins: Iterable[Statement]) -> list[Statement]:
    """The statements that read what the origins made, or what was made from that, and the bodies
    of the functions that those call.

    A loop carries values back to its own earlier lines, and a function may run at any time.
    """
    walk, blocks = _Walk(script, set(origins)), _blocks(script)
    for block in blocks:
        walk.over(block)
        walk.over(block[1:])
    for block in (block for block in blocks if block[-1].function):
        outside = set(walk.carriers)
        walk.over(block[1:])
        walk.carriers |= outside
    called = {name for statement in walk.found for name in statement.texts("call")}
    # In `pick(score(m))`, the value is made within the call of `pick`.
    inside = {origin.function for origin in walk.origins}
    given = (origin.texts("call")[:1] for origin in walk.origins if len(origin.texts("call")) > 1)
    called |= {name for outermost in given for name in outermost} - inside
    bodies = (s for s in script.statements if _function_of(script, s, called) in called)
    return list(walk.found | dict.fromkeys(bodies))


def _function_of(script: Script, statement: Statement, among: Container[str]) -> str | None:
    """A function without braces, or a lambda, is one statement with its own name."""
    name = next((word.text for word in statement.words[:1] if word.kind == "target"), "")
    return name if name in among and _DEFINES.match(script.code(statement)) else statement.function


def _blocks(script: Script) -> list[list[Statement]]:
    """Each top-level statement, with those that are indented under it."""
    blocks: list[list[Statement]] = []
    for statement in script.statements:
        if not (blocks and script.indent(statement)):
            blocks.append([])
        blocks[-1].append(statement)
    return blocks


class _Walk:
    """`carriers` are the variables that hold the value, and `returning` the functions that may."""

    def __init__(self, script: Script, origins: set[Statement]) -> None:
        self.script, self.origins = script, origins
        self.carriers: set[str] = set()
        self.returning: set[str | None] = set()
        self.found: dict[Statement, None] = {}

    def over(self, statements: Iterable[Statement]) -> None:
        script, condition = self.script, None
        for statement in statements:
            if condition and script.indent(statement) <= script.indent(condition):
                condition = None
            names = statement.texts("name")
            if condition or self.carriers.intersection(names):
                self.found[statement] = None
            if statement in self.found or statement in self.origins:
                if not condition and re.match(r"\W*(el(se )?)?if\b", script.code(statement)):
                    condition = statement
                self.carriers.update(self._made(statement))
                self.returning.add(_function_of(script, statement, statement.texts("target")))
            elif self.returning.intersection([*names, *statement.texts("call")]):
                self.carriers.update(script.assigned(statement))
            else:
                self.carriers.difference_update(script.assigned(statement))

    def _is_module(self, name: str) -> bool:
        imported = re.compile(rf"import\b.*\b{re.escape(name)}\b")
        return any(map(imported.match, self.script.lines))

    def _made(self, statement: Statement) -> Iterator[str]:
        # The variables of a comprehension are gone once it ends.
        code = self.script.code(statement).lstrip()
        passing = " ".join(_COMPREHENDS.findall(code))
        gone = set(re.findall(r"\w+", passing)) - set(re.findall(r"^\s*(\w+) ?=", code))
        targets = [name for name in statement.texts("target") if name not in gone]
        whole = [name for name in self.script.assigned(statement) if name not in gone]
        yield from whole or targets[:1]
        in_place = ":=" in code or _CHANGES_ITS_OBJECT.intersection(statement.texts("call"))
        if not targets and in_place:
            changed = statement.texts("name")[:1]
            # `sm.OLS(y, X).fit()` leaves `sm` as it was.
            yield from (name for name in changed if not self._is_module(name))
        # The body of a function without a name belongs to the statement around it.
        for around in self.script.statements if not statement.function else ():
            if around.line < statement.line <= around.end_line:
                yield from around.texts("target")
