"""What a rule is, and how what it saw becomes a finding."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from replaudit.provenance.events import Event, Place
from replaudit.provenance.rows import Ids
from replaudit.result import Band, Evidence, Excerpt, Finding, Remark, Severity
from replaudit.rules.case import Case
from replaudit.study.survey import Survey

_MOST_RELATED = 12
_MOST_EXCERPTS = 4
_CONTEXT_LINES = 2
_WIDEST_LINE = 200


@dataclass(frozen=True)
class Fault:
    """What a rule saw. `picture` maps roles, such as "fitted on", to source rows."""

    severity: Severity
    at: Event
    message: str
    mend: str
    evidence: Evidence = "traced"
    related: Sequence[tuple[Event | Place, str]] = ()
    picture: Mapping[str, Ids] = field(default_factory=dict)


@dataclass(frozen=True)
class Rule:
    id: str
    check: Callable[[Case], Iterable[Fault]]

    def findings(self, case: Case) -> Iterator[Finding]:
        for fault in self.check(case):
            related = _related(fault)
            events = [fault.at, *(at for at, _ in fault.related if isinstance(at, Event))]
            yield Finding(
                rule=self.id,
                severity=fault.severity,
                evidence=fault.evidence,
                file=fault.at.file,
                line=fault.at.line,
                message=fault.message,
                mend=fault.mend,
                related=tuple(Remark(message=m, file=at.file, line=at.line) for at, m in related),
                excerpts=_excerpts(case.survey, [fault.at.place, *(at for at, _ in related)]),
                picture=tuple(
                    Band(role=role, sets=case.provenance.describe(rows))
                    for role, rows in fault.picture.items()
                    if len(rows)
                ),
                path=case.provenance.graph.path(events),
            )


def _related(fault: Fault) -> list[tuple[Place, str]]:
    places = [(at.place if isinstance(at, Event) else at, note) for at, note in fault.related]
    places += [(caller, "Called from here.") for caller in fault.at.callers]
    distinct = dict.fromkeys(pair for pair in places if pair[0] != fault.at.place)
    return list(distinct)[:_MOST_RELATED]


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
