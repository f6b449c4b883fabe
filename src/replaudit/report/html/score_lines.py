"""The lists of scores and of fits, with the passes of a loop folded into one line."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from replaudit.grouping import grouped
from replaudit.report import blind_reruns
from replaudit.report.html import fit_names
from replaudit.result import Audit, Finding, Fit, Score
from replaudit.result.models import RowChange
from replaudit.words.blind import blind_sentence

_Callers = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class ScoreLine:
    """The scores of one model at one node. `findings` numbers the findings that concern them.

    A line is `notable` if it has a finding, or rows that were not traced.
    """

    first: Score
    times: int
    values: str
    models: tuple["FitLine", ...]
    rows: str
    rows_in_fit: str
    labels: str
    inferred: bool
    findings: tuple[int, ...]
    notable: bool
    blind: str


@dataclass(frozen=True)
class FitLine:
    """The fits of one node, or those of them that have one outcome."""

    first: Fit
    times: int
    rows: str
    outcome: str
    callers: tuple[str, ...]
    changes: tuple[RowChange, ...]


def score_lines(audit: Audit) -> list[ScoreLine]:
    """A loop over several models keeps a line for each, since they are what a reader compares."""
    models: defaultdict[str, set[Fit]] = defaultdict(set)
    for score in audit.scores:
        models[score.node].update(score.fits)
    callers = fit_names.callers(audit.fits)
    return [
        _score_line(scores, audit.findings, models[scores[0].node], callers)
        for scores in blind_reruns.by_model(audit)
    ]


def _score_line(
    scores: Sequence[Score], findings: Sequence[Finding], models: set[Fit], callers: _Callers
) -> ScoreLine:
    concerned = tuple(n for n, each in enumerate(findings, 1) if _concerns(each, scores[0], models))
    by_node = grouped((fit for score in scores for fit in score.fits), lambda fit: fit.node)
    return ScoreLine(
        first=scores[0],
        times=len(scores),
        values=_span([score.value for score in scores], "no single value"),
        models=tuple(_fit_line(same, callers) for same in by_node.values()),
        rows=_span([score.rows for score in scores]),
        rows_in_fit=_span([score.rows_in_fit for score in scores]),
        labels=_labels(scores),
        inferred=any(score.evidence == "inferred" for score in scores),
        findings=concerned,
        blind=blind_sentence(blind) if (blind := blind_reruns.of_passes(scores)) else "",
        notable=bool(concerned) or any(None in (s.rows_in_fit, s.aligned) for s in scores),
    )


def fit_lines(fits: Sequence[Fit]) -> tuple[FitLine, ...]:
    """A loop over outcomes keeps a line for each."""
    callers, alike = fit_names.callers(fits), grouped(fits, lambda fit: (fit.node, fit.outcome))
    return tuple(_fit_line(same, callers) for same in alike.values())


def _fit_line(fits: Sequence[Fit], callers: _Callers) -> FitLine:
    return FitLine(
        first=fits[0],
        times=len(fits),
        rows=_span([fit.rows for fit in fits]),
        outcome=fit_names.outcome(fits),
        callers=callers.get(fits[0].node, ()),
        changes=tuple(fit.change for fit in fits if fit.change),
    )


def _concerns(finding: Finding, score: Score, models: set[Fit]) -> bool:
    """A path leads through all `models` of a node, but the finding may name only some of them."""
    if score.node not in finding.path:
        return False
    places = {(finding.file, finding.line), *((r.file, r.line) for r in finding.related)}
    named = {fit for fit in models if (fit.file, fit.line) in places}
    return not named or not named.isdisjoint(score.fits)


def _labels(scores: Sequence[Score]) -> str:
    """Whose labels they are. The worst pass speaks for the loop."""
    aligned = {score.aligned for score in scores}
    if False in aligned:
        return "other rows"
    return "not traced" if None in aligned else "same rows"


def _span(values: Sequence[float | None], unknown: str = "not traced") -> str:
    known = [value for value in values if value is not None]
    if not known:
        return unknown
    low, high = _figure(min(known)), _figure(max(known))
    span = low if low == high else f"{low} to {high}"
    missing = len(values) - len(known)
    return f"{span} ({unknown} in {missing:,})" if missing else span


def _figure(value: float) -> str:
    if isinstance(value, int) or 1e3 <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value:.3f}" if value == 0 or 0.01 <= abs(value) < 1e3 else f"{value:.3g}"
