"""Read the paper, and gather the outputs that it and the shipped files are compared with."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from replaudit.exhibits.document import Document, Unreadable
from replaudit.exhibits.exhibits import Exhibits
from replaudit.exhibits.outputs.file_outputs import small_inputs
from replaudit.exhibits.outputs.gathering import gather
from replaudit.exhibits.paper.choice.discovery import Found, find_papers
from replaudit.exhibits.paper.reading import read_document
from replaudit.exhibits.unrelated_papers import is_unrelated
from replaudit.provenance.provenance import Provenance
from replaudit.result import Remark
from replaudit.sandbox.running.offline import unnoticed
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study
from replaudit.study.inputs import tree
from replaudit.study.inputs.settings import FILE
from replaudit.words.grammar import joined

_DECIMAL = re.compile(r"[.,]\d+")


@dataclass(frozen=True)
class Compared:
    """`gaps` are the papers that could not be read, and the numbers that could not be judged."""

    exhibits: Exhibits
    gaps: tuple[Remark, ...]
    not_checked: tuple[Remark, ...]


def compare(
    study: Study, done: Rerun, provenance: Provenance, named: Sequence[Path], all_ran: bool
) -> Compared:
    """`all_ran` says that the scripts passed over no work, however they ended."""
    found = None if named else _found(study, done)
    paths = [study.root / file for file in found.papers] if found else named
    limits = list(_of_the_choice(found)) if found else []
    papers: list[Document] = []
    gaps = []
    for path in paths:
        try:
            papers.append(read_document(path, study.root))
            file, troubles = papers[-1].file, papers[-1].troubles
            limits += [Remark(message=text, file=file, unread=True) for text in troubles]
        except Unreadable as error:
            gaps.append(Remark(message=str(error)))
    if not all(paper.file.lower().endswith((".tex", ".ltx")) for paper in papers):
        message = "Tables of the paper that have no numbered caption."
        limits.append(Remark(message=message, for_auditor=True))
    own = [file for paper in papers for file in paper.files]
    gathered = gather(study, done, provenance, own, only_rewritten=not papers)
    all_ran = all_ran and all(run.status == "ok" for run in done.runs)
    whole = all_ran and not gathered.missed
    second = None
    if again := done.second:
        second = gather(study, again, Provenance.read(again.trace), own, only_rewritten=not papers)
    twice = second.outputs if second else None
    inputs = cache(lambda: list(small_inputs(study, provenance.trace)))
    exhibits = Exhibits(
        papers, gathered.outputs, provenance.trace, whole, twice, unnoticed(done), inputs
    )
    if found and papers and is_unrelated(exhibits, found.tied):
        tables = len(exhibits.tables)
        message = (
            f"None of its {f'{tables} tables' if tables > 1 else 'results'} has a source, so it "
            "may not be this code's paper."
        )
        advice = "If it is, name it with --paper."
        gaps.append(Remark(message=message, advice=advice, file=papers[0].file))
        exhibits = replace(exhibits, papers=())
    if all_ran and gathered.missed and (spared := exhibits.spared()):
        message = (
            f"The source of some numbers in {joined(spared)} may lie in output that was not read, "
            f"so they could not be checked. {gathered.missed[0].message} Have the study write "
            "those numbers to a small file, or print less."
        )
        gaps.append(Remark(message=message, file=gathered.missed[0].file))
    return Compared(exhibits, tuple(gaps), (*limits, *gathered.troubles))


def _found(study: Study, done: Rerun) -> Found:
    files = [path.relative_to(study.root).as_posix() for path in tree.walk(study.root)]
    return find_papers(study.root, files, done.written)


def _of_the_choice(found: Found) -> Iterator[Remark]:
    if found.unrendered:
        message = "No paper was compared, as this manuscript is shipped without its rendering."
        yield Remark(message=message, advice="Name that with --paper.", file=found.unrendered)
    elif not found.papers:
        yield Remark(message="No paper was compared.", advice="Name one with --paper.")
    if found.versions > 1:
        message = f"Of {found.versions} versions of the paper, this was taken for the final one."
        advice = "Name another with --paper."
        yield Remark(message=message, advice=advice, file=found.papers[0], for_auditor=True)
    for file in found.passed_over:
        advice = "To have it compared, name it with --paper."
        yield Remark(message="This may be a paper too.", advice=advice, file=file)


def papers_left_out(study: Study, done: Rerun, compared: Sequence[Document]) -> Iterator[Remark]:
    """The papers that an audit would have found by itself, if they have other tables."""
    if not study.settings.papers:
        return
    known = set[str]().union(*map(_decimals, compared))
    for file in _found(study, done).papers:
        if file in study.settings.papers:
            continue
        with suppress(Unreadable):
            if _decimals(read_document(study.root / file, study.root)) <= known:
                continue
        message = (
            f"This looks like part of the paper, and was not compared because {FILE} names "
            f"{', '.join(study.settings.papers)} instead."
        )
        yield Remark(message=message, advice="Name the right files with --paper.", file=file)


def _decimals(paper: Document) -> set[str]:
    cells = (cell for table in paper.tables for row in table.grid.rows for cell in row)
    return {digits[1:] for cell in cells for digits in _DECIMAL.findall(cell.text)}
