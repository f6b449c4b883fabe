"""A setting or a seed is chosen by a score on the rows that give the reported test score."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from replaudit.evidence import phrases
from replaudit.evidence.choices.best_shown import Shown, are_side_by_side, best_shown
from replaudit.evidence.choices.compared_scores import Trials, all_trials, is_many, rows_of
from replaudit.evidence.choices.cutoffs import Cutoff, cutoffs
from replaudit.evidence.choices.trials import (
    before,
    covered,
    for_first_fit,
    is_grid,
    is_of_one_class,
    searches_anew,
    winners,
)
from replaudit.evidence.traced_study import TracedStudy
from replaudit.provenance.events import Choose, places
from replaudit.provenance.later_tests import later_tests
from replaudit.provenance.rows import Ids, disjoint, within
from replaudit.provenance.scoring import Scoring
from replaudit.result import Remark, Severity
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule
from replaudit.words.vocabulary import Says, prose_says

# Fewer are often only shown side by side, so the later score must be of their winner alone.
_FEWEST_TRIED = 4
# A setting that was typed in is the best of this many by chance less than one time in eight.
_FEWEST_FOR_TYPED = 9
# Fewer fits of different kinds are a comparison of models, though some may share a class.
_FEWEST_ACROSS_KINDS = 9
# A longer lag or a further variable costs a candidate a few of the rows.
_NEARLY_ALL = 0.9


def check(case: Case) -> Iterator[Fault]:
    named: set[object] = set()
    every = list(all_trials(case))
    for trials in every:
        # One choice may rest on a sensitivity and a specificity.
        pair = tuple(places(trials.choices)) if is_of_one_class(trials.first) else trials
        if (fault := _fault(trials, every)) and named.isdisjoint((fault.at, pair)):
            named |= {fault.at, pair}
            yield fault
    for curves, applied in cutoffs(case):
        fault = _tuned_cutoff(case, applied) if applied else _best_reported(curves)
        if fault and fault.at not in named:
            named.add(fault.at)
            yield fault


def undecided(case: Case) -> Iterator[Remark]:
    """A setting that was typed in beats all the traced trials, and may be the best of them all."""
    for trials in all_trials(case) if case.provenance.untraced.runs else ():
        if not trials.are_partial or trials.is_mixed or len(trials.settings) < len(trials.scorings):
            continue
        first = trials.first
        for final in case.distinct:
            tried = before(trials.scorings, final) if _is_a_further_trial(trials, final) else []
            wins = tried and winners([*tried, final]) == {final.fits[0].settings}
            if wins and not _was_for_validation(trials, tried, rows_of(case, tried)):
                yield final.score.remark(
                    f"This {phrases.metric(final)} beats that of every traced setting at "
                    f"{first.score.place}, on the same rows. Not all settings were traced, so "
                    "check by hand whether its own was taken from those scores."
                )


def _is_a_further_trial(trials: Trials, final: Scoring) -> bool:
    """The same kind of model is scored in the same way, with a setting that no choice gave it."""
    first, fit = trials.first, final.fits[0]
    return (
        (fit.model, final.score.metric, final.in_fit)
        == (first.fits[0].model, first.score.metric, 0)
        and fit.features.columns == first.fits[0].features.columns
        and fit.settings not in trials.settings
        and not trials.study.choices.behind(final)
        and _same_rows(trials.study, first, final)
    )


def _tuned_cutoff(case: TracedStudy, applied: list[Cutoff]) -> Fault | None:
    """A cut-off that is also tried on other rows came from a validation set."""
    first = applied[0]
    used, scored = map(case.provenance.scored_rows, (first.curve, first.final))
    if not all(each.share for each in applied) or first.share <= 0.5:
        return None
    if _was_no_test(case, first.curve, used):
        return None
    return Fault(
        severity="error",
        at=first.final.score,
        evidence=first.final.evidence,
        message=(
            f"{np.isin(scored, used).sum():,} of the {len(scored):,} rows behind this "
            f"{phrases.metric(first.final)} were used to choose its cut-off, from the curve at "
            f"{first.curve.score.place}. So the result flatters the model."
        ),
        mend="Choose the cut-off on the training rows or a validation set, and then apply it.",
        related=[
            (first.curve.score, "The cut-offs are compared."),
            (first.choice.place, "One is chosen."),
            *phrases.steps([first.final]),
        ],
        picture={"used to choose": used, "scored": scored},
        outcomes_used=[first.final],
    )


def _fault(trials: Trials, every: list[Trials]) -> Fault | None:
    case = trials.study
    sites = {each.score.site for each in trials.scorings}
    later = (s for s in case.distinct if s.in_fit == 0 and s.score.site not in sites)
    tested_apart = False
    for final in later:
        tried = before(trials.scorings, final)
        if not (tried and (severity := _follows(trials, tried, final))):
            continue
        used = rows_of(case, for_first_fit(case.provenance, tried, final))
        tested = case.provenance.tested_rows(final, final.fits[0])
        shared = np.isin(tested, used).sum()
        tested_apart |= not shared
        # A sensitivity is of one class alone, which may be the rarer one.
        mostly = 2 * shared > len(tested) or (is_of_one_class(tried[0]) and within(used, tested))
        if tried[0].untraced and within(used, tested):
            mostly |= 2 * case.provenance.scored_count(tried[0]) > len(tested)
        if mostly and not _was_for_validation(trials, tried, used):
            if any(_may_have_chosen(rival, trials, final) for rival in _rivals(trials, every)):
                return None
            scored = case.provenance.scored_rows(final)
            what = (
                f"{np.isin(scored, rows_of(case, tried)).sum():,} of the {len(scored):,} rows "
                f"behind this {phrases.metric(final)} were used to choose {phrases.models([final])}"
            )
            return _found(trials, final, severity, what, trials.leading_to(final))
    if tested_apart or (trials.is_mixed and not _is_one_search(trials, every)):
        return None
    return None if any(_rivals(trials, every)) else _best_reported(trials)


def _is_one_search(trials: Trials, every: list[Trials]) -> bool:
    """Several kinds of model are each tried in many ways, and one try of them all is picked.

    A choice among means, or within each of several outcomes, only compares the kinds.
    """
    shown = None if trials.places else best_shown(trials)
    if not shown or not shown.choice.candidates >= len(trials.scorings) >= _FEWEST_ACROSS_KINDS:
        return False
    kinds = [t for t in every if not t.is_mixed and t.first.score.id in trials.by_id]
    is_searched = any(len({s.fits[0] for s in t.scorings}) >= _FEWEST_TRIED for t in kinds)
    # A kind's own finding would name the same line.
    return is_searched and not any(_fault(kind, every) for kind in kinds)


def _was_for_validation(trials: Trials, tried: list[Scoring], used: Ids) -> bool:
    lasts = {each.fits[0].model: each for each in tried}.values()
    return any(_was_no_test(trials.study, last, used) for last in lasts)


def _rivals(trials: Trials, every: list[Trials]) -> Iterator[Trials]:
    """Scores of the same settings on other rows, which the same choices may have gone by.

    One table often holds both, and a recorder cannot always tell which column was ranked.
    """
    case, own = trials.study, len(trials.compared & trials.by_id.keys())
    for other in every if own and not trials.first.score.search else ():
        ranked = len(trials.compared & other.by_id.keys())
        as_many = len(trials.settings) == len(other.settings) and ranked >= own
        if (
            # Two loops are let go at different passes.
            (as_many or (ranked and (trials.are_partial or other.are_partial)))
            and not other.first.score.search
            and disjoint(rows_of(case, other.scorings), rows_of(case, trials.scorings))
            and disjoint(covered(case.provenance, other.first), rows_of(case, trials.scorings))
        ):
            yield other


def _may_have_chosen(rival: Trials, trials: Trials, final: Scoring) -> bool:
    """The two try their settings in the same order."""
    won, own = winners(rival.scorings), final.fits[0].settings
    pairs = zip(trials.settings, rival.settings, strict=False)
    if trials.settings != rival.settings and (trials.are_partial or rival.are_partial):
        return own in won or own not in rival.settings
    return all(twin in won for settings, twin in pairs if settings == own)


def _follows(trials: Trials, tried: list[Scoring], final: Scoring) -> Severity | None:
    """Whether a score is of the choice: the code passes it on, or the best setting is typed in."""
    case = trials.study
    if searches_anew(trials.first, final):
        return None
    # A library's search ends in a fit of its own, which is no choice if it had one candidate.
    chooses = trials.first.score.search and not trials.first.score.single
    is_own = chooses and tried[-1].fits[0].site == final.fits[0].site
    is_passed = is_own or bool(trials.leading_to(final))
    settings = {each.fits[0].settings for each in tried}
    # One model on changing rows is a cross-validation, unless one pass is singled out.
    by_hand = not trials.first.score.search
    folds = by_hand and len(settings) == 1 and not _tries_cuts(case, tried)
    if folds and len({each.fits[0] for each in tried}) == 1:
        return None  # These are subgroups.
    if folds and not any(_same_rows(case, final, each) for each in tried):
        return None
    if is_passed:
        if is_many(trials.first) or (len(tried) >= _FEWEST_TRIED and not trials.is_mixed):
            return "error"
        if _is_of_the_winner(case, tried, final):
            return "warning" if trials.is_mixed else "error"
    if len(settings) < _FEWEST_FOR_TYPED or len(settings) < len(tried) or trials.is_mixed:
        return None
    return "warning" if winners(tried) == {final.fits[0].settings} else None


def _tries_cuts(case: TracedStudy, tried: list[Scoring]) -> bool:
    """The same rows are scored again and again, be they all rows or one subgroup's."""
    first = case.provenance.scored_rows(tried[0])
    alike = (each for each in tried if each.rows == tried[0].rows)
    repeats = sum(np.array_equal(first, case.provenance.scored_rows(each)) for each in alike)
    return repeats >= _FEWEST_TRIED or _same_rows(case, tried[0], tried[-1])


def _is_of_the_winner(case: TracedStudy, tried: list[Scoring], final: Scoring) -> bool:
    scored = {s.fits[0].settings for s in case.reported if s.score.site == final.score.site}
    losers = {each.fits[0].settings for each in tried} - winners(tried)
    is_tried = any(each.fits[0].model == final.fits[0].model for each in tried)
    return _are_candidates(tried) and is_tried and len(scored) == 1 and scored.isdisjoint(losers)


def _are_candidates(tried: list[Scoring]) -> bool:
    """Several models, or several cuts of one's predictions. Not one model on altered features."""
    is_cut = all(each.predictions == tried[0].predictions for each in tried)
    return len(tried) > 1 and (is_cut or len({each.fits[0] for each in tried}) > 1)


def _best_reported(trials: Trials) -> Fault | None:
    """With no score of its own, the chosen setting's result is the best of the trials."""
    case, first, shown = trials.study, trials.first, best_shown(trials)
    if not shown or _was_for_validation(trials, trials.scorings, rows_of(case, trials.scorings)):
        return None
    if first.score.search:
        what = f"The search reports its best {phrases.metric(first)} from the rows that it"
        return _found(trials, first, "note", f"{what} chose the setting on", [shown.choice])
    are_several = len(trials.scorings) >= _FEWEST_TRIED and _are_candidates(trials.scorings)
    if not (are_several or trials.within_curves or is_grid(first)):
        return None
    fewest = min(len(case.provenance.scored_rows(each)) for each in trials.scorings)
    if fewest < _NEARLY_ALL * len(rows_of(case, trials.scorings)):
        return None
    best = "point of the" if trials.within_curves else ""
    what = " ".join(filter(None, ("The best", best, phrases.metric(first))))
    what += f" is reported from the {first.all_rows:,} rows that were used to choose it"
    is_claimed = _is_called_a_test(trials, shown) and not are_side_by_side(trials)
    severity: Severity = "warning" if is_claimed else "note"
    return _found(trials, first, severity, what, [shown.choice])


def _is_called_a_test(trials: Trials, shown: Shown) -> bool:
    case, first = trials.study, trials.first
    if case.presentation.mentions([first.score, first.predictions[0], shown.show], "final_test"):
        return True
    # A heading between the choice and its display may announce the study's only held-out score.
    start, end = shown.choice.site[-1], shown.show.site[-1]
    between = (s for s in case.script(end.file).statements if start.line <= s.line <= end.line)
    is_alone = all(s.in_fit or s.score.site == first.score.site for s in case.distinct)
    texts = (text for each in between for text in each.texts("text"))
    return is_alone and any(prose_says(text) == Says.HELD_OUT for text in texts)


def _was_no_test(case: TracedStudy, scoring: Scoring, used: Ids) -> bool:
    """Whether the rows were a validation set, or the training rows of the model that won."""

    def trains_on_them(later: Scoring) -> bool:
        passes = [each for each in case.reported if each.score.site == later.score.site]
        fitted = case.provenance.fitted_rows(later.fits[0])
        return within(used, fitted) and disjoint(rows_of(case, passes), used)

    # A test on a third part shows what the rows were for, even if another fault spoils it.
    fitted = case.provenance.fitted_rows(*scoring.fits)
    held_out = (
        each
        for each in case.distinct
        if each.in_fit == 0 or disjoint(case.provenance.scored_rows(each), fitted)
    )
    tested = partial(covered, case.provenance)
    return any(
        later.fits[0].model == scoring.fits[0].model or trains_on_them(later)
        for later in later_tests(case.provenance.index, scoring, used, held_out, tested)
    )


def _same_rows(case: TracedStudy, one: Scoring, other: Scoring) -> bool:
    return np.array_equal(case.provenance.scored_rows(one), case.provenance.scored_rows(other))


def _found(
    trials: Trials, final: Scoring, severity: Severity, what: str, choices: list[Choose]
) -> Fault:
    """Without `choices`, a library's search made the fit, or else the best setting was typed in."""
    first = trials.first
    is_traced = bool(choices) or first.score.search
    return Fault(
        severity=severity,
        at=final.score,
        evidence=final.evidence if is_traced else "inferred",
        message=f"{what}, by the scores at {first.score.place}. So the result flatters the model.",
        mend=(
            "Choose on a validation set, or by cross-validation within the training rows, and "
            "score the test rows once."
        ),
        related=[
            (first.score, "The settings are compared."),
            *((choice.place, "One is chosen.") for choice in choices[:1]),
            *phrases.steps([final]),
        ],
        picture={
            "used to choose": rows_of(trials.study, trials.scorings),
            "scored": trials.study.provenance.scored_rows(final),
        },
        # The predictions of a trial, or of a setting that was typed in, move with no outcome.
        outcomes_used=[final] if is_traced and final not in trials.scorings else [],
    )


RULE = Rule("tuned-on-test", check)
