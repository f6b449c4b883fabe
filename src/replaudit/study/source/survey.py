"""The source survey: what a study's code says and needs, learned without running it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from replaudit.languages.statement import Statement
from replaudit.study.folder import Study
from replaudit.study.inputs.text import read_lines, split_lines
from replaudit.study.requirements import python_imports, r_imports
from replaudit.study.source import python_statements, r_statements, r_syntax
from replaudit.study.source.script import is_document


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


def survey(study: Study, run_r: r_syntax.RunR) -> Survey:
    """`run_r` is called once if some R code will run, and otherwise not at all."""
    sources = {file: _lines(study, file) for file in study.code}
    idle = sources.keys() - study.reached if study.scripts else sources.keys()
    parsed = {}
    packages: dict[str, frozenset[str]] = {}

    def add(file: str, language: str, needed: set[str]) -> None:
        if file not in idle:
            packages[language] = packages.get(language, frozenset()) | needed

    r_sources = {file: lines for file, lines in sources.items() if study.languages[file] == "R"}
    if r_sources.keys() - idle:
        for file, root in r_syntax.parse(r_sources, run_r).items():
            parsed[file] = r_statements.statements(root)
            if root.children:
                add(file, "R", r_imports.packages(root))
            else:
                add(file, "R", r_imports.packages_in_text(sources[file]))
    python = {file: lines for file, lines in sources.items() if file not in r_sources}
    own = {name for lines in python.values() for name in python_imports.namesakes(lines, sources)}
    for file, lines in python.items():
        parsed[file] = python_statements.statements(lines)
        add(file, "Python", python_imports.distributions(file, lines, parsed[file], sources) - own)
    return Survey(sources, parsed, packages, study.cells)


def _lines(study: Study, file: str) -> tuple[str, ...]:
    return split_lines(study.twins[file]) if is_document(file) else read_lines(study.root / file)
