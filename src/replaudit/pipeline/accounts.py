"""What keeps an audit from calling a study clean, and what it lists as not checked."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec.structs import replace

from replaudit.evidence.code.unseen_scores import unseen_scores
from replaudit.evidence.related_rows.faults import unsearched_scores
from replaudit.exhibits.comparison import Compared, papers_left_out
from replaudit.pipeline import study_settings
from replaudit.provenance.code_account import CodeAccount
from replaudit.provenance.events import End
from replaudit.provenance.gaps import gaps, limits
from replaudit.provenance.learned_steps import unknown_steps
from replaudit.provenance.provenance import Provenance
from replaudit.result import Finding, Remark, Run, Table
from replaudit.result.text_results import TextResult
from replaudit.rules import no_better_than_baseline, tuned_on_test
from replaudit.rules.case import Case
from replaudit.sandbox.running.offline import unnoticed
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study
from replaudit.study.inputs.text import MAX_SCRIPT_BYTES, read_lines
from replaudit.study.inputs.tree import pointers
from replaudit.study.source.script import is_document
from replaudit.words.grammar import counted

_FEWEST_UNDECIDED = 10
_STANDING_LIMITS = (
    "What the figures show. Two pictures that are not identical are left to the eye.",
    "Whatever was done to the data before they entered the folder, such as imputing or splitting.",
)
_OF_PREDICTIONS = (
    "Whether a feature would be known at the time of a prediction, and whether the test rows are "
    "like those that the claim is about."
)


def code_gaps(study: Study, done: Rerun, provenance: Provenance) -> tuple[Remark, ...]:
    """Code that did not run, or not as it was shipped, or without some of the study's files."""
    unrun = CodeAccount(provenance.trace, done.survey, done.runs, study.reached).gaps()
    return (*unrun, *_rewritten(study.reached, done), *_not_downloaded(study, done))


def trace_gaps(done: Rerun, provenance: Provenance) -> Iterator[Remark]:
    """Rows that were lost, and scripts that ended well while their recorder did not."""
    yield from (replace(each, for_auditor=True) for each in gaps(provenance))
    processes = provenance.trace.processes
    ended = {p.run for p in processes if any(isinstance(e, End) for e in p.events)}
    for number, run in enumerate(done.runs, 1):
        if run.status == "ok" and number not in ended:
            message = "The trace of this script breaks off."
            yield Remark(message=message, file=run.script, for_auditor=True)


def is_whole(runs: Sequence[Run], lost: Sequence[Remark]) -> bool:
    return not lost and all(run.status == "ok" for run in runs)


def left_out(runs: Sequence[Run], lost: Sequence[Remark]) -> tuple[str, ...]:
    """The scripts that were not run, if nothing else keeps the run from being whole."""
    sound = not lost and all(run.status in ("ok", "skipped") for run in runs)
    return tuple(run.script for run in runs if sound and run.status == "skipped")


def evidence_gaps(study: Study, done: Rerun, case: Case, compared: Compared) -> Iterator[Remark]:
    """The questions that the paper, the settings or the rules leave open."""
    yield from _about_paper(compared.gaps)
    yield from unseen_scores(case)
    yield from _about_paper(papers_left_out(study, done, compared.exhibits.papers))
    yield from study_settings.steps_left_out(study)
    yield from unsearched_scores(case)
    yield from dict.fromkeys(tuned_on_test.undecided(case))
    yield from no_better_than_baseline.undecided(case)
    yield from dict.fromkeys(unknown_steps(case.provenance, case.distinct))


def nothing_checked(
    case: Case, found: Sequence[Finding], tables: Sequence[Table]
) -> Iterator[Remark]:
    """With no model seen and no table matched, a clean verdict would be about nothing."""
    matched = any(table.status in ("matched", "close") for table in tables)
    if case.whole and not (case.provenance.fits or case.provenance.scorings or found or matched):
        message = "The scripts ran, but no model fit or score was seen in them."
        yield Remark(message=message, about="paper")


def paper_unconfirmed(
    case: Case, tables: Sequence[Table], results: Sequence[TextResult]
) -> Iterator[Remark]:
    """A paper is not clean for the few of its numbers that could be followed to the rerun."""
    stated = [number for result in results for number in result.numbers]
    undecided = sum(table.cells for table in tables if table.status == "inconclusive")
    undecided += sum(number.status != "matched" for number in stated)
    total = len(stated) + sum(table.cells for table in tables)
    if case.whole and undecided >= max(_FEWEST_UNDECIDED, total / 2):
        message = (
            f"{undecided:,} of the {total:,} numbers in the paper's tables and results could not "
            "be followed to the rerun, so most of the paper was not checked."
        )
        advice = "Compare them with the logs by eye."
        yield Remark(message=message, advice=advice, about="paper", for_auditor=True)


def not_checked(
    provenance: Provenance, compared: Compared, tables: Sequence[Table]
) -> Iterator[Remark]:
    for each in tables:
        if each.status == "inconclusive":
            message = f"{each.label} is inconclusive. {each.reason}"
            place = Remark(message=message, file=each.file, line=each.line, page=each.page)
            yield replace(place, about="paper", for_auditor=True)
    yield from _about_paper(compared.not_checked)
    yield from (replace(each, for_auditor=True) for each in limits(provenance))
    if provenance.fits and not provenance.scorings:
        message = "No score of a model's predictions was seen, so none was checked."
        yield Remark(message=message, for_auditor=True)
    yield from (Remark(message=message) for message in _STANDING_LIMITS)
    yield Remark(message=_OF_PREDICTIONS, for_auditor=not provenance.scorings)


def _about_paper(remarks: Iterable[Remark]) -> Iterator[Remark]:
    """Mark the remarks that a later analysis of the same run decides afresh."""
    return (replace(remark, about="paper") for remark in remarks)


def _not_downloaded(study: Study, done: Rerun) -> Iterator[Remark]:
    """Code that goes on without some files gives other numbers."""
    for number in unnoticed(done):
        message = "Its log shows that it could not reach the network, and went on without it."
        advice = "Fetch what it asks for, and put that in a copy of the package."
        yield Remark(message=message, advice=advice, file=done.runs[number - 1].script)
    if lacking := [file for file in pointers(study.root) if file not in done.written]:
        others = f", and for {counted(len(lacking) - 1, 'other file')}" * (len(lacking) > 1)
        message = f"The download has only a Git LFS pointer for this file{others}."
        advice = "Run `git lfs pull` in a clone of the repository, and audit that."
        yield Remark(message=message, advice=advice, file=lacking[0], for_auditor=True)


def _rewritten(scripts: Collection[str], done: Rerun) -> Iterator[Remark]:
    """The code that ran is then not the code that the audit read."""

    def substance(lines: Iterable[str]) -> list[str]:
        return [line.rstrip() for line in lines if line.strip()]

    for file in sorted(done.written.intersection(scripts, done.survey.sources)):
        now = done.files / file
        readable = now.is_file() and now.stat().st_size <= MAX_SCRIPT_BYTES
        same = readable and substance(read_lines(now)) == substance(done.survey.lines(file))
        if not (same or is_document(file)):
            message = (
                "This script was rewritten during the run, so the code that ran may not be the "
                "code that was shipped. Ship it as it is meant to run."
            )
            yield Remark(message=message, file=file)
