"""What the three rules on related rows share."""

from collections.abc import Iterator

from replaudit.provenance.scoring import Scoring
from replaudit.result import Remark
from replaudit.rules import phrases
from replaudit.rules.case import Case, grouped
from replaudit.rules.relatives import Relatives
from replaudit.rules.rule import Doubt, Fault


def faults(case: Case, kind: str, relation: str, mend: str) -> Iterator[Fault]:
    """One for each column, however many models are scored. `relation` may name the `{column}`."""
    provenance = case.provenance
    related = [pair for pair in case.related if pair[1].kind == kind]

    def cause(pair: tuple[Scoring, Relatives]) -> object:
        return pair[1].column, *provenance.index.sources(pair[1].rows)

    for same in grouped(related, cause).values():
        scoring, relatives = same[0]
        scored = provenance.scored_rows(scoring)
        found = relatives.dependence
        matters = (
            f" Such rows cut a nearest-neighbour guess's error by {found.saved:.0%}."
            if found
            else ""
        )
        yield Fault(
            severity="warning",
            at=scoring.score,
            evidence=scoring.evidence,
            message=(
                f"{len(relatives.rows):,} of the {len(scored):,} rows of "
                f"{phrases.sources(provenance, scored)} behind this {phrases.metric(scoring)} "
                f"{relation.format(column=relatives.column)} that "
                f"{phrases.models([scoring])} was fitted on.{matters}"
            ),
            mend=mend,
            related=list(phrases.steps([scoring for scoring, _ in same])),
            picture={
                "fitted on": provenance.fitted_rows(scoring.fits[0]),
                "scored": scored,
                "scored and related": relatives.rows,
            },
            doubt=Doubt(kind, [scoring for scoring, _ in same], relatives.column),
        )


def unprobed(case: Case) -> Iterator[Remark]:
    held_out = (scoring for scoring in case.distinct if scoring.in_fit == 0)
    if scoring := next((each for each in held_out if not case.kinship.checkable(each)), None):
        yield scoring.score.remark(
            "The values behind this score were not saved, so it was not checked for copies, "
            "shared subjects or neighbouring times."
        )
