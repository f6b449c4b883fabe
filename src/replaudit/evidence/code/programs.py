"""The files that one process ran, read as one script, so that values can be followed among them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import PurePosixPath

from replaudit.evidence.code.script import Script
from replaudit.evidence.traced_study import TracedStudy
from replaudit.languages.statement import Statement
from replaudit.provenance.events import Enter, Event, Place


@dataclass(frozen=True, eq=False)
class Program(Script):
    """`places` says where each of its lines stands, and `at` finds a place's statement."""

    places: tuple[Place, ...]
    at: dict[Place, Statement]

    def __hash__(self) -> int:
        return hash(self.file)

    def place(self, statement: Statement) -> Place:
        return self.places[statement.line - 1]

    def of(self, event: Event) -> list[Statement]:
        """The statements that an event happened in, innermost first."""
        return [self.at[place] for place in event.site if place in self.at]

    def apart(self, event: Event, other: Event) -> set[Statement]:
        """The statements of an event, without a helper's that another event went through too."""
        own = set(self.of(event))
        return own.difference(self.of(other)) or own


class Programs:
    def __init__(self, study: TracedStudy) -> None:
        self._study = study
        self._joined = cache(self._join)
        self._entered: dict[str, dict[str, None]] = {}
        for process in study.provenance.trace.processes:
            files = [event.file for event in process.events if isinstance(event, Enter)]
            if files:
                self._entered.setdefault(files[0], {}).update(dict.fromkeys(files))

    def around(self, event: Event) -> Program:
        outermost = event.site[-1].file
        starts = (main for main, files in self._entered.items() if outermost in files)
        return self._joined(outermost if outermost in self._entered else next(starts, outermost))

    def _join(self, main: str) -> Program:
        scripts = {file: self._study.script(file) for file in self._entered.get(main, [main])}
        places = tuple(_spliced(scripts[main], (s for s in scripts.values() if s.file != main)))
        numbers = {place: number for number, place in enumerate(places, 1)}
        moved: dict[tuple[str, Statement], Statement] = {}
        for file, script in scripts.items():
            private = _locals(script) if file != main else set()
            for each in script.statements:
                line = numbers.get(Place(file, each.line), 1)
                words = (
                    replace(word, text=f"{file}:{word.text}")
                    if each.function and word.kind in ("name", "target") and word.text in private
                    else word
                    for word in each.words
                )
                end_line = line + each.end_line - each.line
                moved[file, each] = replace(each, line=line, end_line=end_line, words=(*words,))
        found = ((place, self._study.presentation.statement(place)) for place in places)
        return Program(
            main,
            sorted(moved.values(), key=lambda each: each.line),
            [scripts[place.file].lines[place.line - 1] for place in places],
            places,
            {place: moved[place.file, each] for place, each in found if each},
        )


def _spliced(main: Script, others: Iterable[Script]) -> Iterator[Place]:
    """A file stands after the statement that names it, and else, as a module does, first."""
    after: dict[int, list[Place]] = {}
    for other in others:
        name = PurePosixPath(other.file).name
        naming = (s for s in main.statements if any(t.endswith(name) for t in s.texts("text")))
        line = next((s.end_line for s in naming if not main.indent(s)), 0)
        after.setdefault(line, []).extend(Place(other.file, n + 1) for n in range(len(other.lines)))
    yield from after.get(0, ())
    for line in range(1, len(main.lines) + 1):
        yield Place(main.file, line)
        yield from after.get(line, ())


def _locals(script: Script) -> set[str]:
    """A helper's own variables are not those of the same name in another file."""
    inside = {name for s in script.statements if s.function for name in script.assigned(s)}
    return inside.difference(*(s.texts("target") for s in script.statements if not s.function))
