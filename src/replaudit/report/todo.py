"""What is left to the auditor, which the letter to the authors leaves out."""

from collections.abc import Iterator

from msgspec.structs import replace

from replaudit.grouping import grouped
from replaudit.report import actions, failures, standings, wording
from replaudit.report.folding import folded
from replaudit.result import Audit, Remark
from replaudit.result.figures import FigureStatus
from replaudit.words.grammar import counted, joined

_FIGURES: dict[FigureStatus, str] = {
    "written": "The report shows both pictures.",
    "no-code": "If it shows data, find its code, or ask the authors for that.",
}


def parts(audit: Audit) -> dict[str, list[Remark]]:
    """Under titles, in the order in which to do it."""
    every = {
        "Get the rest of the code to run": [*_failures(audit), *unrun(audit)],
        "Judge before you sign": list(_judgements(audit)),
        "Read the code where the trace has a gap": folded(audit.gaps, every_place=True),
        "Check by hand": [
            *_exhibits(audit),
            *_readme(audit),
            *folded(audit.not_checked, every_place=True),
        ],
    }
    return {title: remarks for title, remarks in every.items() if remarks}


def unrun(audit: Audit) -> Iterator[Remark]:
    """The scripts that were not started or were interrupted, together if the cause is one."""
    for first, *others in grouped(wording.unfinished(audit), lambda run: run.cause).values():
        stop = wording.stop_remark(first)
        scripts = joined([run.script for run in others])
        rest = f" The same goes for {scripts}." if others else ""
        yield Remark(message=stop.message + rest, file=stop.file, line=stop.line)


def _failures(audit: Audit) -> Iterator[Remark]:
    yield from (each.remark(every_place=True) for each in failures.owned_by("auditor", audit))
    for each in failures.owned_by(None, audit):
        advice = "This audit does not say whose failure it is. Decide that, or audit again."
        yield replace(each.remark(every_place=True), advice=advice)
    if later := failures.owned_by("earlier", audit):
        places = [place for each in later for place in each.places]
        yield Remark(
            message=f"{counted(len(places), 'failure')} may follow from others, at "
            f"{joined(places)}.",
            advice="If one remains when those are mended, it is the authors' to mend.",
        )


def _judgements(audit: Audit) -> Iterator[Remark]:
    standing = wording.unaccepted(audit)
    doubtful = (f for f in standing if f.severity == "warning" or f.reason_given is not None)
    for rule, findings in grouped(doubtful, lambda finding: finding.rule).items():
        places = joined([*dict.fromkeys(map(wording.where, findings))])
        yield Remark(
            message=f"The letter tells of {rule} at {places}.",
            advice="Read it against the code and the paper, and strike it if it does not matter.",
        )
    for each in failures.owned_by("authors", audit):
        if each.first.kind == "error" and not each.first.excuse:
            yield Remark(
                message="The letter asks the authors to mend this error.",
                advice="Read the log, and strike it if other versions of the software explain it.",
                file=each.first.file,
                line=each.first.line,
            )


def _readme(audit: Audit) -> Iterator[Remark]:
    readme = audit.checklist.readme if audit.checklist else None
    for part in readme.parts if readme else ():
        if place := part.perhaps:
            yield Remark(
                message=f"The README may say {actions.TOPICS[part.topic]}.",
                advice="If it does not, ask the authors for that.",
                file=place.file,
                line=place.line,
                page=place.page,
            )


def _exhibits(audit: Audit) -> Iterator[Remark]:
    for status, figures in grouped(audit.figures, lambda figure: figure.status).items():
        if status != "identical":
            labels = joined([standings.label(each, audit.figures) for each in figures])
            yield Remark(message=f"{labels}: {figures[0].outcome}.", advice=_FIGURES.get(status))
    numbers = (number for each in audit.text_results for number in each.numbers)
    if left := sum(number.status in ("possible", "unmatched", "unchecked") for number in numbers):
        yield Remark(
            message=f"No sure source was found for {counted(left, 'number')} in the paper's text.",
            advice="The report lists them.",
        )
