"""Folders also hold the papers that their authors replicate or build on."""

from pathlib import PurePosixPath

from replaudit.exhibits.document import Document
from replaudit.exhibits.exhibits import Exhibits
from replaudit.exhibits.paper.choice.candidates import standing, words_of
from replaudit.provenance.events import Source
from replaudit.provenance.trace import Trace

_MANY_TABLES = 5
# No code leaves so many sentences and all tables of its own paper without a source.
_MANY_SENTENCES = 25
_STEM = 4


def is_unrelated(exhibits: Exhibits, tied: bool) -> bool:
    """Whether a paper that was found, and not named, is better left out than faulted.

    `tied` says that its source, its files or the README show it to be the package's own.
    """
    statuses = [table.status_of_numbers for table in exhibits.tables]
    if not set(statuses) <= {"no-source", "inconclusive"}:
        return False
    missing, paper = statuses.count("no-source"), exhibits.papers[0]
    if tied or missing >= _MANY_TABLES:
        return missing >= _MANY_TABLES
    quoted = [each for each in exhibits.quoted_numbers if each.quantity and each.nearest]
    if any(each.scores for each in quoted):
        return False
    if not (missing or (exhibits.whole and any(map(exhibits.is_missing, quoted)))):
        return False
    called_paper = standing(PurePosixPath(paper.file)) >= 2
    short = len(paper.sentences) < _MANY_SENTENCES
    return not (called_paper and short and _names_a_variable(paper, exhibits.trace))


def _names_a_variable(paper: Document, trace: Trace) -> bool:
    """True also if the data have no names that a paper would use."""
    variables = _stems(" ".join(name for each in trace.all(Source) for name in each.columns))
    cells = (cell.text for table in paper.tables for row in table.grid.rows for cell in row)
    captions = (table.caption for table in paper.tables)
    prose = (f"{each.previous} {each.text}" for each in paper.sentences)
    return not (variables and variables.isdisjoint(_stems(" ".join([*cells, *captions, *prose]))))


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in words_of(text) if len(word) >= _STEM}
