"""Follow a value from one script to the next, through a file."""

from collections.abc import Container, Iterator
from itertools import takewhile
from pathlib import PurePosixPath

from replaudit.evidence.code import flow
from replaudit.evidence.code.programs import Program
from replaudit.evidence.traced_study import TracedStudy
from replaudit.languages.statement import Statement
from replaudit.provenance.events import Write


def files_holding(
    study: TracedStudy, script: Program, holding: Container[Statement]
) -> list[Write]:
    """The files that a script writes in any of the statements that hold a value."""
    return [
        write
        for write in study.provenance.trace.all(Write)
        if any(each in holding for own in script.of(write) for each in _writing(script, own))
    ]


def readers(script: Program, writes: list[Write]) -> set[Statement]:
    """The statements that name one of the files, and all that those reach."""
    names = {PurePosixPath(write.path).name for write in writes}
    naming = [
        each
        for own in script.statements
        if any(PurePosixPath(text).name in names for text in own.texts("text"))
        for each in _opened(script, own)
    ]
    return {*naming, *flow.reached(script, naming)} if naming else set()


def _opened(script: Program, opening: Statement) -> Iterator[Statement]:
    """A statement, and its block if it begins with Python's `with`."""
    yield opening
    if script.code(opening).lstrip().startswith("with "):
        depth = script.indent(opening)
        yield from takewhile(lambda each: script.indent(each) > depth, script.after(opening))


def _writing(script: Program, opening: Statement) -> Iterator[Statement]:
    """A file may be opened in one statement, and filled by its handle in others."""
    yield from _opened(script, opening)
    handles, later = set(script.assigned(opening)), script.after(opening)
    for each in takewhile(lambda each: handles.isdisjoint(each.texts("target")), later):
        if handles.intersection(each.texts("name")):
            yield each
