"""Predictions and labels belong to different rows, or the labels are no outcomes at all."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from replaudit.evidence import phrases
from replaudit.grouping import grouped
from replaudit.provenance.circular_scores import checks_agreement, is_circular, may_be_perfect
from replaudit.provenance.events import Lineage, Vector
from replaudit.provenance.rows import NO_IDS, Ids, within
from replaudit.provenance.scoring import Scoring
from replaudit.rules.case import Case
from replaudit.rules.rule import Doubt, Fault, Rule
from replaudit.words.grammar import counted

_FEWEST_PERMUTATIONS = 5


def check(case: Case) -> Iterator[Fault]:
    circular = [s for s in case.reported if is_circular(s, case.provenance.index)]
    for scorings in case.by_cause(filter(may_be_perfect, circular)):
        yield _circular_fault(case, scorings)
    aligned = {s.fits[0].site for s in case.reported if s.mismatched == 0}
    mismatched = (s for s in case.reported if s.mismatched and not s.crossed and s not in circular)
    faulty = [
        scoring
        for passes in grouped(mismatched, lambda s: s.score.site).values()
        if not _is_permutation_test(case, passes, passes[0].fits[0].site in aligned)
        for scoring in passes
    ]
    for scorings in _with_subgroups(case, case.by_cause(faulty)):
        yield _fault(case, sorted(scorings, key=phrases.is_vague))
    crossed = [s for s in case.reported if s.crossed and s.fits and not _is_chance_level(case, s)]
    for scorings in grouped(crossed, lambda s: s.score.place).values():
        yield _crossed_fault(scorings)


def _is_chance_level(case: Case, scoring: Scoring) -> bool:
    """The error over all pairs is what a model without skill would get, as in the .632+ rule."""
    rows = case.provenance.scored_rows
    return case.presentation.mentions([scoring.score], "chance") or any(
        (other.fits, other.score.metric) == (scoring.fits, scoring.score.metric)
        and other.score.by_hand
        and other.mismatched == 0
        and np.array_equal(rows(other), rows(scoring))
        for other in case.reported
    )


def _crossed_fault(scorings: list[Scoring]) -> Fault:
    first = scorings[0]
    rows = first.all_rows
    return Fault(
        severity="error",
        at=first.score,
        evidence=first.evidence,
        message=(
            f"Each of {rows:,} predictions was scored against all {rows:,} labels, so this "
            f"{phrases.metric(first)} does not measure {phrases.models(scorings)}. One array has "
            f"the shape ({rows},) and the other ({rows}, 1), which broadcast to ({rows}, {rows})."
        ),
        mend="Give the predictions and the labels one shape, for example with ravel().",
        related=list(phrases.steps(scorings)),
        doubt=Doubt("misaligned", scorings),
    )


def _circular_fault(case: Case, scorings: list[Scoring]) -> Fault:
    provenance = case.provenance
    grave = [s for s in scorings if not checks_agreement(s, provenance.scorings, provenance.index)]
    first = (grave or scorings)[0]
    meaning = (
        "it is perfect whatever the model predicts"
        if grave
        else "it shows that they agree, and not how well the model predicts"
    )
    return Fault(
        severity="error" if grave else "note",
        at=first.score,
        evidence=first.evidence,
        message=(
            f"The true values of this {phrases.metric(first)} were made from the predictions of "
            f"{phrases.models(scorings)}, so {meaning}."
        ),
        mend="Score the predictions against the observed outcomes of the same rows.",
        related=list(phrases.steps(scorings)),
    )


def _with_subgroups(case: Case, causes: list[list[Scoring]]) -> list[list[Scoring]]:
    """Scores of some of the predictions that a finding is already about belong to it."""
    rows, kept = case.provenance.scored_rows, list[list[Scoring]]()
    for scorings in causes:
        part = scorings[0]
        for whole in kept:
            if whole[0].fits == part.fits and within(rows(part), rows(whole[0])):
                whole += scorings
                break
        else:
            kept.append(scorings)
    return kept


def _sides(case: Case, scoring: Scoring) -> tuple[Ids, Ids]:
    """The source rows of the predictions and of the labels, for each element that was traced."""
    index, untraced = case.provenance.index, case.provenance.scorer.untraced(scoring.score)

    def rows(side: Lineage) -> Ids:
        strand = index.main(side)
        if strand and untraced.any():
            strand = replace(strand, rows=Vector(strand.rows.values[~untraced]))
        return index.source_rows(strand)

    return rows(scoring.score.predictions), rows(scoring.labels)


def _is_reordered(case: Case, scoring: Scoring) -> bool:
    """The labels are those of the predicted rows, in whatever order."""
    predicted, labelled = _sides(case, scoring)
    if scoring.untraced:
        return within(predicted, case.provenance.index.row_set(scoring.labels))
    return np.array_equal(np.sort(predicted), np.sort(labelled))


def _shuffles(scoring: Scoring) -> frozenset[int]:
    """The draws that moved one side of a score and not the other."""
    labels, predictions = frozenset(scoring.labels.draws), scoring.score.predictions.draws
    if not scoring.score.by_hand:
        return labels.symmetric_difference(predictions)
    # Arithmetic pools the draws of both sides, so take off those that led to the predictions.
    earlier = [predict.features.draws for predict in scoring.predictions]
    earlier += [(*fit.draws, *fit.outcome.draws, *fit.features.draws) for fit in scoring.fits]
    return labels.union(predictions).difference(*earlier)


def _is_permutation_test(case: Case, passes: list[Scoring], also_aligned: bool) -> bool:
    """One side is shuffled by a draw, and that is repeated, compared with the truth, or said."""
    first = passes[0]
    predicted, labelled = _sides(case, first)
    index = case.provenance.index
    if not _shuffles(first) or index.sources(predicted) != index.sources(labelled):
        return False
    if case.presentation.mentions([first.score], "chance"):
        return True
    one_model = [scoring for scoring in passes if scoring.fits == first.fits]
    repeated = len({_shuffles(scoring) for scoring in one_model}) >= _FEWEST_PERMUTATIONS
    return (repeated or also_aligned) and _is_reordered(case, first)


def _fault(case: Case, scorings: list[Scoring]) -> Fault:
    first, provenance = scorings[0], case.provenance
    predicted, labelled = _sides(case, first)
    made_for, taken_from = (phrases.sources(provenance, rows) for rows in (predicted, labelled))
    count = f"{first.mismatched:,}" + (
        f" of {first.rows:,}" if first.mismatched != first.rows else ""
    )
    shifts = np.unique(labelled - predicted) if len(labelled) == len(predicted) else NO_IDS
    # Scoring against the next period's outcome can be meant.
    shifted = made_for == taken_from and len(shifts) == 1 and abs(shifts[0]) * 10 <= first.all_rows
    if made_for != taken_from:
        against = f"labels from {taken_from}"
    elif shifted:
        way = "further down" if shifts[0] > 0 else "further up"
        against = f"the labels {counted(abs(int(shifts[0])), 'row')} {way}"
    elif _is_reordered(case, first):
        against = "the labels of the same rows in another order"
    else:
        against = "the labels of other rows"
    predict = first.predictions[0]
    subject = f"predictions for rows of {made_for}"
    mend = "Predict for the very rows whose labels are scored, and keep both in one order."
    if predict.ignored:
        mend = "Pass the new rows as newdata."
    elif predict.ahead is not None:
        subject, against = "forecasts", against if shifted else "the outcomes of other periods"
        mend = "Forecast from the end of the fitted series, and score the periods that follow it."
    why = (
        f" The argument {predict.ignored} is ignored at {predict.place}, so the predictions are "
        "the model's fitted values."
    )
    return Fault(
        severity="warning" if shifted else "error",
        at=first.score,
        evidence=first.evidence,
        message=(
            f"{count} {phrases.traced(first, subject)} were scored against {against}, so this "
            f"{phrases.metric(first)} does not measure {phrases.models(scorings)}."
            f"{why if predict.ignored else ''}"
        ),
        mend=mend,
        related=list(phrases.steps(scorings)),
        picture={"predicted for": predicted, "labels from": labelled},
        doubt=Doubt("misaligned", scorings),
    )


RULE = Rule("misaligned-score", check)
