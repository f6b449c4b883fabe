"""What the three rules on related rows share."""

from collections.abc import Iterator

from replaudit.evidence import phrases
from replaudit.evidence.fault import Doubt, Fault
from replaudit.evidence.related_rows.held_out import HeldOut
from replaudit.evidence.related_rows.related import RelatedRows, UndecidedError
from replaudit.evidence.traced_study import TracedStudy
from replaudit.grouping import grouped
from replaudit.provenance.scoring import Scoring
from replaudit.result import Remark

_MOST_COLUMNS_NAMED = 3


def faults(study: TracedStudy, kind: str, relation: str, mend: str) -> Iterator[Fault]:
    """One for each column, however many models are scored. `relation` may name the `{column}`."""
    provenance = study.provenance
    related = [
        (held_out, found)
        for held_out, found in study.related.items()
        if isinstance(found, RelatedRows) and found.kind == kind
        # Whatever the inner folds chose, the outer score tests it honestly.
        if not study.inner_scores.only_tunes(held_out.scorings[0])
    ]

    def cause(pair: tuple[HeldOut, RelatedRows]) -> object:
        columns = () if kind == "copies" else pair[1].columns
        return columns, *provenance.index.sources(pair[1].scored)

    for same in grouped(related, cause).values():
        scorings, relatives = [held_out.scorings[0] for held_out, _ in same], same[0][1]
        scoring, found = scorings[0], relatives.dependence
        matters = (
            f" Such rows cut a nearest-neighbour guess's error by {found.saved:.0%}."
            if found
            else ""
        )
        part = " Only some of the rows were looked at, so there are more." * relatives.sampled
        yield Fault(
            severity="warning",
            at=scoring.score,
            evidence=scoring.evidence,
            message=(
                f"{len(relatives.rows):,} of the {len(relatives.scored):,} rows of "
                f"{phrases.sources(provenance, relatives.scored)} behind this "
                f"{phrases.metric(scoring)} {_relation(relatives, relation)} that "
                f"{phrases.models([scoring])} was fitted on.{matters}{part}"
            ),
            mend=mend,
            related=list(phrases.steps(scorings)),
            picture={
                "fitted on": provenance.fitted_rows(scoring.fits[0]),
                "scored": relatives.scored,
                "scored and related": relatives.rows,
            },
            doubt=Doubt(kind, scorings, relatives),
        )


def _relation(relatives: RelatedRows, usual: str) -> str:
    names = relatives.columns
    if relatives.kind != "copies" or not names:
        return usual.format(column=phrases.listed(names) if names else "")
    shown = phrases.listed(names) if len(names) <= _MOST_COLUMNS_NAMED else "features"
    return f"have the very same {shown} as rows"


def unsearched_scores(study: TracedStudy) -> Iterator[Remark]:
    """A gap for each cause that kept a held-out score from being probed."""
    causes: dict[str, Scoring] = {}
    for held_out, found in study.related.items():
        if isinstance(found, UndecidedError):
            causes.setdefault(str(found), held_out.scorings[0])
    for cause, scoring in causes.items():
        yield scoring.score.remark(
            f"This {phrases.metric(scoring)} could not be checked for copies, shared subjects or "
            f"neighbouring times: {cause}."
        )
