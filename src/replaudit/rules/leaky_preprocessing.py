"""A learned step that feeds the model saw the scored rows."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from replaudit.evidence import phrases
from replaudit.evidence.choices.cutoffs import takes_classes
from replaudit.evidence.choices.typed_selections import typed_selection
from replaudit.evidence.rescaled_predictions import rescaling_steps
from replaudit.grouping import grouped
from replaudit.provenance import learned_steps
from replaudit.provenance.earlier_models import earlier_models, setting_searches
from replaudit.provenance.events import Draw, Fit, Learn
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import Ids, disjoint, within
from replaudit.provenance.samples import kind_of
from replaudit.provenance.scoring import Scoring
from replaudit.rules.case import Case
from replaudit.rules.rule import Doubt, Fault, Rule

# They take one small count from a series, which the test periods seldom change.
_UNIT_ROOT_TESTS = ("ndiffs", "nsdiffs")


@dataclass(frozen=True)
class _Leak:
    """`rows` are the scored rows that the step saw. A grave one has a `harm`."""

    scoring: Scoring
    fit: Fit
    step: Learn | Draw
    rows: Ids
    harm: str = ""

    @property
    def name(self) -> str:
        return self.step.step if isinstance(self.step, Learn) else self.step.function

    @property
    def is_slight(self) -> bool:
        return self.name in _UNIT_ROOT_TESTS


def check(case: Case) -> Iterator[Fault]:
    yield from _learned_cutoffs(case)
    yield from _learned_scales(case)
    searches = [same[0] for same in grouped(case.searches, lambda s: s.score.site).values()]
    yield from _typed_selections(case, [*case.distinct, *searches])
    found = [leaks for each in (*case.distinct, *searches) if (leaks := _all(case, each))]
    yield from _learned_anew(case, {leak.step.site for leaks in found for leak in leaks})
    for same in grouped(found, lambda leaks: frozenset(leak.step.site for leak in leaks)).values():
        leaks = sorted(same[0], key=lambda leak: (leak.is_slight, not leak.harm))
        first, scoring = leaks[0], leaks[0].scoring
        scored = case.provenance.scored_rows(scoring)
        share = "all" if len(first.rows) == len(scored) else f"{len(first.rows):,} of the"
        _, *rest = dict.fromkeys(f"{leak.name} at {leak.step.place}" for leak in leaks)
        others = phrases.listed(rest)
        fed = phrases.fits(leak.fit for leak in leaks if leak.step.site == first.step.site)
        is_grave = first.harm and not scoring.score.search
        yield Fault(
            severity="note" if first.is_slight else "error" if is_grave else "warning",
            at=scoring.score,
            evidence=scoring.evidence,
            message=(
                f"The step {first.name} at {first.step.place} saw {share} {len(scored):,} rows "
                f"behind this {phrases.metric(scoring)}, and its result feeds "
                f"{fed}.{first.harm}{f' So did {others}.' if others else ''}"
                f"{' The model has no other held-out score.' if scoring.score.search else ''}"
            ),
            mend=(
                "Split first. Learn the step from the training rows alone, in each fold, and then "
                "apply it to the held-out rows."
            ),
            related=[
                *((leak.step, f"{leak.name} sees the scored rows.") for leak in leaks),
                *phrases.steps([leaks[0].scoring for leaks in same]),
            ],
            picture={
                "fitted on": case.provenance.fitted_rows(*scoring.fits),
                "scored, and seen by the step": first.rows,
            },
            doubt=Doubt("leaky", [leaks[0].scoring for leaks in same]),
            outcomes_used=[leaks[0].scoring for leaks in same if any(x.harm for x in leaks)],
        )


def _all(case: Case, scoring: Scoring) -> list[_Leak]:
    """Scaling before a search or an inner score is common and does little: only harm counts."""
    leaks = [leak for fit in scoring.members for leak in _leaks(case.provenance, scoring, fit)]
    if not leaks or case.inner_scores.only_tunes(scoring):
        return []
    inner = scoring.score.search or case.inner_scores.is_inner(scoring)
    return [leak for leak in leaks if leak.harm or not (inner or _awaits_test(case, leak))]


def _awaits_test(case: Case, leak: _Leak) -> bool:
    """The step and the score kept to the training rows, and the code that is missing may test."""
    if case.whole or case.left_out or not isinstance(leak.step, Learn):
        return False
    seen = learned_steps.seen_rows(case.provenance, leak.step)
    return any(split.named and within(seen, split.training.rows) for split in case.splits.all)


def _leaks(provenance: Provenance, scoring: Scoring, fit: Fit) -> Iterator[_Leak]:
    if scoring.in_fit in (None, scoring.rows) or (scoring.mismatched and not scoring.crossed):
        return
    scored = provenance.scored_rows(scoring)
    for made in learned_steps.oversampling_for(provenance, scoring, fit):
        yield _Leak(
            scoring, fit, made, scored, " It made more rows of them, and those lie on both sides."
        )
    predict = next(predict for predict in scoring.predictions if predict.fit == fit.id)
    # Out-of-bag rows are the fit's own, so no step could have been kept from them.
    out_of_bag = predict.kind == "out-of-bag"
    own = [*learned_steps.steps(provenance, fit), *earlier_models(provenance, fit)]
    own += setting_searches(provenance, fit, predict)
    tested = provenance.tested_rows(scoring, fit)
    given = (provenance.trace.get(Learn, i) for i in predict.features.learned)
    for step in dict.fromkeys((*own, *filter(None, given))):
        rows = learned_steps.leaked_rows(provenance, step, fit, scoring)
        if step.kind in ("oversample", "unknown") or disjoint(tested, rows) or scoring.in_fit:
            continue
        if learned_steps.used_outcome(step, fit):
            yield _Leak(scoring, fit, step, rows, " It used their outcome.")
        elif not out_of_bag and (step in own or _scales_lags(step, fit, rows, tested)):
            yield _Leak(scoring, fit, step, rows)


def _scales_lags(step: Learn, fit: Fit, seen: Ids, tested: Ids) -> bool:
    """Test rows may be scaled by themselves, but a series then tells its own future range."""
    has_lags = learned_steps.saw_outcome(step, fit) and fit.outcome.columns <= fit.features.columns
    return has_lags and 2 * len(seen) > len(tested) > 1


def _learned_anew(case: Case, named: Collection[Hashable]) -> Iterator[Fault]:
    """The held-out rows are put on a scale of their own, which the model has never seen."""
    provenance = case.provenance
    found = [
        (step, scoring)
        for scoring in case.distinct
        if scoring.is_held_out
        for number in scoring.predictions[0].features.learned
        if (step := provenance.trace.get(Learn, number))
        and step.kind == "transform"
        and not (step.groups or step.into.strands or step.site in named)
        and np.array_equal(
            learned_steps.seen_rows(provenance, step), provenance.scored_rows(scoring)
        )
    ]
    for (step, scoring), *_ in grouped(found, lambda pair: pair[0].file).values():
        yield Fault(
            severity="note",
            at=scoring.score,
            evidence=scoring.evidence,
            message=(
                f"The step {step.step} at {step.place} learned from the {scoring.all_rows:,} rows "
                f"behind this {phrases.metric(scoring)} alone. So each prediction depends on the "
                "other test rows, and a single new row could not be treated alike."
            ),
            mend="Apply the step as it was learned from the training rows.",
            related=[(step, "It learns from the scored rows."), *phrases.steps([scoring])],
        )


def _typed_selections(case: Case, scorings: Sequence[Scoring]) -> Iterator[Fault]:
    held_out = (each for each in scorings if each.is_held_out)
    found = [
        (scoring, fit, typed)
        for scoring in held_out
        for fit in {fit.site: fit for fit in reversed(scoring.members)}.values()
        if (typed := typed_selection(case, scoring, fit))
        and not case.inner_scores.is_inner(scoring)
    ]
    for same in grouped(found, lambda each: each[2].offer.event.site).values():
        scoring, _, typed = max(same, key=lambda each: each[2].is_firm)
        offer = typed.offer
        yield Fault(
            severity="warning" if typed.is_firm else "note",
            at=scoring.score,
            evidence="inferred",
            message=(
                f"{typed.account}, on rows that include those behind this "
                f"{phrases.metric(scoring)}. If the choice was taken from there, the result "
                "flatters the model."
            ),
            mend="Split first, and make the choice on the training rows alone, in each fold.",
            related=[
                (offer.event.place, "The choice is offered."),
                *phrases.steps([each[0] for each in same]),
            ],
            picture={
                "seen by the selection": case.provenance.index.row_set(offer.data),
                "scored": case.provenance.scored_rows(scoring),
            },
        )


def _learned_cutoffs(case: Case) -> Iterator[Fault]:
    """A classifier's chances are cut at a summary of the scored rows' outcome, such as its mean."""
    provenance, named = case.provenance, set()
    for scoring in (each for each in case.distinct if each.is_held_out):
        fit, scored = scoring.fits[0], provenance.scored_rows(scoring)
        later = set(scoring.score.predictions.learned) - {*scoring.predictions[0].features.learned}
        sample = case.samples.whole(fit.id) if later else []
        # Where a step defines the outcome, the same step may rightly make the classes.
        if (
            fit.outcome.learned
            or not takes_classes(scoring)
            or not sample
            or kind_of(sample[0]) != "text"
        ):
            continue
        for step in filter(None, (provenance.trace.get(Learn, i) for i in sorted(later))):
            own = step.data.columns == fit.outcome.columns and step.site not in named
            seen = learned_steps.seen_rows(provenance, step)
            # One fold's training rows are scored in the others.
            training = (within(seen, provenance.fitted_rows(each)) for each in scoring.fits)
            if own and within(seen, scored) and not (step.crossed or any(training)):
                named.add(step.site)
                yield Fault(
                    severity="warning",
                    at=scoring.score,
                    evidence=scoring.evidence,
                    message=(
                        f"The predictions behind this {phrases.metric(scoring)} depend on the "
                        f"{step.step} at {step.place}, which is of the scored rows' own outcome."
                    ),
                    mend="Take the cut-off from the training rows.",
                    related=[(step, "It sees the scored outcomes."), *phrases.steps([scoring])],
                    picture={"scored, and seen by the step": scored},
                    outcomes_used=[scoring],
                )


def _learned_scales(case: Case) -> Iterator[Fault]:
    """A shuffle leaves a range or a mean as it was, so the blind rerun cannot show this."""
    found = [
        (steps, scoring)
        for scoring in case.distinct
        if scoring.is_held_out
        if (steps := rescaling_steps(case.provenance, scoring))
    ]
    for same in grouped(found, lambda pair: pair[0][0].site).values():
        steps, scoring = same[0]
        names = phrases.listed(list(dict.fromkeys(f"{s.step} at {s.place}" for s in steps)))
        yield Fault(
            severity="warning",
            at=scoring.score,
            evidence=scoring.evidence,
            message=(
                f"The predictions behind this {phrases.metric(scoring)} were rescaled by the "
                f"scored rows' own outcome, through the {names}."
            ),
            mend="Turn the predictions back with the numbers that scaled the training outcome.",
            related=[
                *((step, "It sees the scored outcomes.") for step in steps),
                *phrases.steps([each for _, each in same]),
            ],
            picture={"scored, and seen by the step": case.provenance.scored_rows(scoring)},
        )


RULE = Rule("leaky-preprocessing", check)
