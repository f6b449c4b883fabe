"""A setting or a seed is chosen by a score on the rows that give the reported test score."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from replaudit.evidence import phrases
from replaudit.evidence.choices import only_shown, picking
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
from replaudit.evidence.code import flow
from replaudit.evidence.traced_study import TracedStudy
from replaudit.provenance.later_tests import later_tests
from replaudit.provenance.rows import Ids, disjoint, within
from replaudit.provenance.scoring import Scoring
from replaudit.result import Severity
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule
from replaudit.words.lists import holds
from replaudit.words.vocabulary import Says, prose_says

# Fewer are often only shown side by side, so the later score must be of their winner alone.
_FEWEST_TRIED = 4
# A setting that was typed in is the best of this many by chance less than one time in eight.
_FEWEST_FOR_TYPED = 9
_THE_BEST = re.compile(r"(?<![\w.])(np\.)?(max|min)\([^,]*\)|best")
_A_RANGE = re.compile(r"(?i)\bmin\(.*\bmax\(|\bmax\(.*\bmin\(|worst|[xy]lim")
_OWN_BEST = re.compile(r"best_score_|\$results\b|getTrainPerf|min\(\w+\$cvm\)")


def check(case: Case) -> Iterator[Fault]:
    named: set[object] = set()
    every = list(all_trials(case))
    for trials in every:
        # One choice may rest on a sensitivity and a specificity.
        pair = tuple(trials.choices) if is_of_one_class(trials.first) else trials
        if (fault := _fault(trials, every)) and named.isdisjoint((fault.at, pair)):
            named |= {fault.at, pair}
            yield fault
    for applied in cutoffs(case):
        if (fault := _tuned_cutoff(case, applied)) and fault.at not in named:
            named.add(fault.at)
            yield fault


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
        evidence="inferred",
        message=(
            f"{np.isin(scored, used).sum():,} of the {len(scored):,} rows behind this "
            f"{phrases.metric(first.final)} were used to choose its cut-off, from the curve at "
            f"{first.curve.score.place}. So the result flatters the model."
        ),
        mend="Choose the cut-off on the training rows or a validation set, and then apply it.",
        related=[
            (first.curve.score, "The cut-offs are compared."),
            (first.choice, "One is chosen."),
            *phrases.steps([first.final]),
        ],
        picture={"used to choose": used, "scored": scored},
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
        if mostly and not _was_for_validation(trials, tried, used):
            if any(_may_have_chosen(rival, trials, final) for rival in _rivals(trials, every)):
                return None
            scored = case.provenance.scored_rows(final)
            what = (
                f"{np.isin(scored, rows_of(case, tried)).sum():,} of the {len(scored):,} rows "
                f"behind this {phrases.metric(final)} were used to choose {phrases.models([final])}"
            )
            return _found(trials, final, severity, what)
    if tested_apart or trials.is_mixed:
        return None
    fault = _best_reported(trials)
    if not fault or _was_for_validation(trials, trials.scorings, rows_of(case, trials.scorings)):
        return None
    return None if any(_rivals(trials, every)) else fault


def _was_for_validation(trials: Trials, tried: list[Scoring], used: Ids) -> bool:
    lasts = {each.fits[0].model: each for each in tried}.values()
    return any(_was_no_test(trials.study, last, used) for last in lasts)


def _rivals(trials: Trials, every: list[Trials]) -> Iterator[Trials]:
    """Scores of the same settings on other rows, which the same statements may have chosen by.

    One table often holds both, and only its words show which of the columns was ranked.
    """
    case, words = trials.study, (word.text for each in trials.choices for word in each.words)
    if (
        trials.first.score.search
        or not trials.choices
        or any(holds(w, "final_test") for w in words)
    ):
        return
    for other in every:
        if (
            len(trials.settings) == len(other.settings)
            and not other.first.score.search
            and set(trials.choices) <= set(other.choices)
            and disjoint(rows_of(case, other.scorings), rows_of(case, trials.scorings))
            and disjoint(covered(case.provenance, other.first), rows_of(case, trials.scorings))
        ):
            yield other


def _may_have_chosen(rival: Trials, trials: Trials, final: Scoring) -> bool:
    """The two try their settings in the same order."""
    won, own = winners(rival.scorings), final.fits[0].settings
    pairs = zip(trials.settings, rival.settings, strict=True)
    return all(twin in won for settings, twin in pairs if settings == own)


def _follows(trials: Trials, tried: list[Scoring], final: Scoring) -> Severity | None:
    """Whether a score is of the choice: the code passes it on, or the best setting is typed in."""
    case = trials.study
    if searches_anew(trials.first, final):
        return None
    is_passed = trials.reaches(final.fits[0], trials.first.fits[0])
    # A model that was fitted apart does not follow from the choice by being printed beside it.
    if any(each.fits[0].site == final.fits[0].site for each in tried):
        is_passed |= trials.reaches(final.score, trials.first.score)
        is_passed |= tried[-1].fits[0] is final.fits[0] and trials.stops_the_fitting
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
    case, first, script = trials.study, trials.first, trials.script
    if first.score.search:
        quoted = any(_OWN_BEST.search(script.code(each)) for each in trials.chosen)
        what = f"The search reports its best {phrases.metric(first)} from the rows that it"
        return _found(trials, first, "note", f"{what} chose the setting on") if quoted else None
    one_set = all(_same_rows(case, first, each) for each in trials.scorings)
    grid = is_grid(first)
    if not one_set or (len(trials.scorings) < _FEWEST_TRIED and not grid):
        return None
    picks = [each for each in trials.choices if picking.PICKS_ONE.search(script.code(each))]
    if len({each.fits[0] for each in trials.scorings}) == 1:
        picks += picking.one_extreme(script, trials.choices)
    picked = {*picks, *flow.reached(script, picks)}
    printed = [s for s in trials.chosen if s.texts("text") and not _A_RANGE.search(script.code(s))]
    said = (text for each in printed if each in picked for text in each.texts("text"))
    # To leave out one feature after another measures their importance.
    same_features = len({each.fits[0].features.columns for each in trials.scorings}) == 1
    as_test = [text for text in said if same_features and holds(text, "final_test")]
    if len(trials.settings) >= _FEWEST_TRIED:
        own = script.of(first.score)
        made_by = map(script.code, (*own, *flow.reached(script, own)))
        codes = only_shown.without_bounds([*map(script.code, printed)], first.score.metric, made_by)
        best = bool(as_test) or any(map(_THE_BEST.search, codes))
    else:
        # A best cut-off may be shown without its score.
        named = any(first.score.metric in text.lower() for text in as_test)
        if picks and all(s.in_fit or s.score.site == first.score.site for s in case.distinct):
            # The study has no other held-out score that these words could announce.
            after = (text for each in script.after(picks[0]) for text in each.texts("text"))
            as_test += [text for text in after if prose_says(text) == Says.HELD_OUT]
            named = bool(as_test)
        best = named and (grid or _are_candidates(trials.scorings))
    if not best:
        return None
    events = [first.score, first.predictions[0]]
    called_test = as_test or case.presentation.mentions(events, "final_test")
    what = f"The best {phrases.metric(first)} is reported from the {first.rows:,} rows that were"
    return _found(trials, first, "warning" if called_test else "note", f"{what} used to choose it")


def _was_no_test(case: TracedStudy, scoring: Scoring, used: Ids) -> bool:
    """Whether the rows were a validation set, or the training rows of the model that won."""

    def trains_on_them(later: Scoring) -> bool:
        passes = [each for each in case.reported if each.score.site == later.score.site]
        fitted = case.provenance.fitted_rows(later.fits[0])
        return within(used, fitted) and disjoint(rows_of(case, passes), used)

    held_out = (each for each in case.distinct if each.in_fit == 0)
    tested = partial(covered, case.provenance)
    return any(
        later.fits[0].model == scoring.fits[0].model or trains_on_them(later)
        for later in later_tests(case.provenance.index, scoring, used, held_out, tested)
    )


def _same_rows(case: TracedStudy, one: Scoring, other: Scoring) -> bool:
    return np.array_equal(case.provenance.scored_rows(one), case.provenance.scored_rows(other))


def _found(trials: Trials, final: Scoring, severity: Severity, what: str) -> Fault:
    first, script = trials.first, trials.script
    return Fault(
        severity=severity,
        at=final.score,
        evidence="inferred",
        message=f"{what}, by the scores at {first.score.place}. So the result flatters the model.",
        mend=(
            "Choose on a validation set, or by cross-validation within the training rows, and "
            "score the test rows once."
        ),
        related=[
            (first.score, "The settings are compared."),
            *((script.place(choice), "One is chosen.") for choice in trials.choices[:1]),
            *phrases.steps([final]),
        ],
        picture={
            "used to choose": rows_of(trials.study, trials.scorings),
            "scored": trials.study.provenance.scored_rows(final),
        },
    )


RULE = Rule("tuned-on-test", check)
