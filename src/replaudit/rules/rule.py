"""What a rule is, and how what it saw becomes a finding."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from replaudit.evidence.fault import Doubt, Fault, Spot, Where
from replaudit.provenance import listing
from replaudit.provenance.events import Event, Fit, Place
from replaudit.result import Band, Excerpt, Finding, Remark
from replaudit.rules.case import Case
from replaudit.study.source.survey import Survey
from replaudit.words.grammar import joined

__all__ = ["Doubt", "Fault", "Rule", "Spot", "Where"]

_MOST_RELATED = 12
_MOST_EXCERPTS = 4
_CONTEXT_LINES = 2
_WIDEST_LINE = 200


@dataclass(frozen=True)
class Rule:
    """`difference` and `needs_whole_run` are as in `Finding`, and hold for all of its findings.

    So is `by_experiment`. Only such a finding may be about a fit whose rows are in doubt.
    """

    id: str
    check: Callable[[Case], Iterable[Fault]]
    difference: bool = False
    needs_whole_run: bool = False
    by_experiment: bool = False

    def findings(self, case: Case) -> Iterator[tuple[Finding, Fault]]:
        for fault in self.check(case):
            spot, related = _spot(fault.at), _related(fault)
            events = [at for at in (fault.at, *dict(fault.related)) if isinstance(at, Event)]
            doubtful = not case.in_doubt.isdisjoint([*events, *_fits_behind(fault)])
            if doubtful and not self.by_experiment:
                continue
            places = [Place(s.file, s.line) for s in (spot, *dict(related)) if s.line]
            finding = Finding(
                rule=self.id,
                severity=fault.severity,
                evidence=fault.evidence,
                **spot._asdict(),
                message=fault.message + _untraced_passes(case, events),
                mend=fault.mend,
                table=fault.table,
                subject=fault.subject,
                rests_on_paper=fault.rests_on_paper,
                difference=self.difference,
                needs_whole_run=self.needs_whole_run,
                by_experiment=self.by_experiment,
                related=tuple(Remark(message=note, **at._asdict()) for at, note in related),
                excerpts=_excerpts(case.survey, places),
                picture=tuple(
                    Band(role=role, sets=case.provenance.describe(rows))
                    for role, rows in fault.picture.items()
                    if len(rows)
                ),
                path=case.provenance.graph.path(events),
            )
            yield finding, fault


def _untraced_passes(case: Case, events: list[Event]) -> str:
    """A finding that lies in a loop may count rows or passes, and then counts the traced ones."""
    loops = listing.loops(case.provenance.untraced.around(*events))
    shares = [f"{n.traced:,} of {n.passes:,} passes at {n.file}:{n.line}" for n in loops]
    return f" This was seen in the traced passes: {joined(shares)}." if loops else ""


def _fits_behind(fault: Fault) -> list[Fit]:
    doubt = fault.doubt
    return [*doubt.fits, *(fit for each in doubt.scorings for fit in each.fits)] if doubt else []


def _spot(at: Where) -> Spot:
    return at if isinstance(at, Spot) else Spot(at.file, at.line)


def _related(fault: Fault) -> list[tuple[Spot, str]]:
    callers = fault.at.callers if isinstance(fault.at, Event) else ()
    related = [*fault.related, *((caller, "Called from here.") for caller in callers)]
    distinct = dict.fromkeys((_spot(at), note) for at, note in related)
    return [pair for pair in distinct if pair[0] != _spot(fault.at)][:_MOST_RELATED]


def _excerpts(survey: Survey, places: list[Place]) -> tuple[Excerpt, ...]:
    """The code around each place, with near places in one piece and the first place's first."""
    pieces: list[list[Place]] = []
    for place in sorted(set(places)):
        last = pieces[-1][-1] if pieces else None
        if last and last.file == place.file and place.line - last.line <= 2 * _CONTEXT_LINES + 1:
            pieces[-1].append(place)
        else:
            pieces.append([place])
    pieces.sort(key=lambda piece: min(map(places.index, piece)))
    excerpts = []
    for piece in pieces[:_MOST_EXCERPTS]:
        start = max(piece[0].line - _CONTEXT_LINES, 1)
        lines = survey.lines(piece[0].file)[start - 1 : piece[-1].line + _CONTEXT_LINES]
        if lines:
            shown = tuple(line[:_WIDEST_LINE] for line in lines)
            marked = tuple(place.line for place in piece)
            excerpts.append(Excerpt(file=piece[0].file, start=start, lines=shown, marked=marked))
    return tuple(excerpts)
