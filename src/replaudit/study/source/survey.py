"""The source survey: what a study's code says and needs, learned without running it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from replaudit.languages.language import Interpret, Language
from replaudit.languages.registry import LANGUAGES
from replaudit.languages.statement import Statement
from replaudit.study.folder import Study


@dataclass(frozen=True)
class Survey:
    """`packages` holds, by language, what the code that will run needs to have installed."""

    sources: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    parsed: Mapping[str, tuple[Statement, ...]] = field(default_factory=dict)
    packages: Mapping[str, frozenset[str]] = field(default_factory=dict)
    cells: Mapping[str, tuple[int | None, ...]] = field(default_factory=dict)

    def cell(self, file: str, line: int | None) -> int | None:
        """The cell of a notebook that holds a line, counted from 1."""
        cells = self.cells.get(file, ())
        return cells[line - 1] if line and 0 < line <= len(cells) else None

    def statements(self, file: str) -> tuple[Statement, ...]:
        """In source order. Empty if the file does not parse, or is not the study's."""
        return self.parsed.get(file, ())

    def lines(self, file: str) -> tuple[str, ...]:
        return self.sources.get(file, ())


def survey(study: Study, interpreter: Callable[[Language], Interpret]) -> Survey:
    """An interpreter is started only if its language needs it for parsing, and then once."""
    sources = {file: study.sources[file].lines for file in study.code}
    parsed: dict[str, tuple[Statement, ...]] = {}
    packages = {}
    for name, language in LANGUAGES.items():
        own = {file: sources[file] for file in sources if study.sources[file].language == name}
        running = own.keys() & study.reached
        found = language.parse(own, running, interpreter(language))
        parsed |= {file: each.statements for file, each in found.items()}
        if running:
            packages[name] = frozenset(each for file in running for each in found[file].packages)
    cells = {file: source.cells for file, source in study.sources.items() if source.cells}
    return Survey(sources, parsed, packages, cells)
