"""A setting or a seed is chosen by a score on the rows that give the reported test score."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from replaudit.provenance.rows import Ids, disjoint, distinct, within
from replaudit.provenance.scoring import Scoring
from replaudit.result import Severity
from replaudit.rules import flow, phrases
from replaudit.rules.case import Case, grouped
from replaudit.rules.cutoffs import Cutoff, cutoffs
from replaudit.rules.rule import Fault, Rule
from replaudit.rules.trials import before, for_first_fit, searches_anew
from replaudit.study.statement import Statement

_FEWEST_TRIED = 4
# A setting that was typed in is the best of this many by chance less than one time in eight.
_FEWEST_FOR_TYPED = 9
_CHOOSES = re.compile(
    r"\b((nan)?(arg|idx|which\.|slice_)?(max|min)|nlargest|nsmallest|top_n|select_best)\("
    r"|^\W*(el(se )?)?if\b.*(<(?!-|<)|(?<![-%|])>)"
)
_SORTS = re.compile(r"\b(argsort|sort_values|sorted|sort|order|arrange)\(")
_TAKES_AN_END = re.compile(r"\[(0|-?1)\s*[],]|\b(head|tail|first|last|slice\w*)\(")
_THE_BEST = re.compile(r"(?<![\w.])(np\.)?(max|min)\([^,]*\)|best")
_A_RANGE = re.compile(r"(?i)\bmin\(.*\bmax\(|\bmax\(.*\bmin\(|worst|[xy]lim")
_OWN_BEST = re.compile(r"best_score_|\$results\b|getTrainPerf|min\(\w+\$cvm\)")


@dataclass(frozen=True, eq=False)
class _Trials:
    """The held-out scores that one place gives for several settings of one kind of model."""

    case: Case
    scorings: list[Scoring]

    @property
    def first(self) -> Scoring:
        return self.scorings[0]

    @cached_property
    def choices(self) -> list[Statement]:
        """The statements that pick among the scores. A library's search picks by itself."""
        file = self.first.score.site[-1].file
        own = flow.statements_of(self.case, self.first.score, file)
        if self.first.score.search:
            return own
        script = self.case.script(file)

        def after(origins: list[Statement], pattern: re.Pattern[str]) -> list[Statement]:
            found = (*origins, *flow.reached(script, origins))
            return [each for each in found if pattern.search(script.code(each))]

        # Sorting may only tidy a table. It chooses once an end is taken.
        return [*after(own, _CHOOSES), *after(after(own, _SORTS), _TAKES_AN_END)]

    @cached_property
    def chosen(self) -> set[Statement]:
        script = self.case.script(self.first.score.site[-1].file)
        return {*self.choices, *flow.reached(script, self.choices)}


def check(case: Case) -> Iterator[Fault]:
    held_out = (
        s for s in case.provenance.scorings if s.fits and s.in_fit == 0 and not s.mismatched
    )
    places = grouped(held_out, lambda s: (s.score.site, s.score.metric, s.fits[0].model))
    named = set()
    for scorings in places.values():
        trials = _Trials(case, scorings)
        if (len(scorings) >= _FEWEST_TRIED or trials.first.score.search) and (
            fault := _fault(trials)
        ):
            if fault.at not in named:
                yield fault
            named.add(fault.at)
    for applied in cutoffs(case):
        if (fault := _tuned_cutoff(case, applied)) and fault.at not in named:
            named.add(fault.at)
            yield fault


def _tuned_cutoff(case: Case, applied: list[Cutoff]) -> Fault | None:
    """A cut-off that is also tried on other rows came from a validation set."""
    first = applied[0]
    used, scored = map(case.provenance.scored_rows, (first.curve, first.final))
    if not all(each.share for each in applied) or first.share <= 0.5:
        return None
    if _is_tested_later(case, first.curve, used):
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


def _fault(trials: _Trials) -> Fault | None:
    case, first = trials.case, trials.first
    later = (s for s in case.distinct if s.in_fit == 0 and s.score.site != first.score.site)
    tested_apart = False
    for final in later:
        tried = before(trials.scorings, final)
        if not (tried and (severity := _follows(trials, tried, final))):
            continue
        used = _rows(case, for_first_fit(case.provenance, tried, final))
        tested = case.provenance.tested_rows(final, final.fits[0])
        shared = np.isin(tested, used).sum()
        tested_apart |= not shared
        if 2 * shared > len(tested) and not _is_tested_later(case, tried[-1], used):
            scored = case.provenance.scored_rows(final)
            what = (
                f"{np.isin(scored, _rows(case, tried)).sum():,} of the {len(scored):,} rows behind "
                f"this {phrases.metric(final)} were used to choose {phrases.models([final])}"
            )
            return _found(trials, final, severity, what)
    if tested_apart or _is_tested_later(case, trials.scorings[-1], _rows(case, trials.scorings)):
        return None
    return _best_reported(trials)


def _follows(trials: _Trials, tried: list[Scoring], final: Scoring) -> Severity | None:
    """Whether a score is of the choice: the code passes it on, or the best setting is typed in."""
    case, file = trials.case, trials.first.score.site[-1].file
    if searches_anew(trials.first, final):
        return None
    statements = flow.apart(case, final.fits[0], trials.first.fits[0], file)
    # A model that was fitted apart does not follow from the choice by being printed beside it.
    if any(each.fits[0].site == final.fits[0].site for each in tried):
        statements |= flow.apart(case, final.score, trials.first.score, file)
    settings = {each.fits[0].settings for each in tried}
    # One model on changing rows is a cross-validation, unless one pass is singled out.
    by_hand = not trials.first.score.search
    folds = by_hand and len(settings) == 1 and not _same_rows(case, tried[0], tried[-1])
    if folds and not any(_same_rows(case, final, each) for each in tried):
        return None
    if statements & trials.chosen and (len(tried) >= _FEWEST_TRIED or trials.first.score.search):
        return "error"
    valued = [each for each in tried if each.score.value is not None]
    if len(settings) < _FEWEST_FOR_TYPED or len(settings) < len(tried) or not valued:
        return None
    sign = -1 if re.search("err|loss|m[sa]e|s[sa]e|miss", trials.first.score.metric) else 1
    best = max(valued, key=lambda each: sign * (each.score.value or 0))
    ties = sum(each.score.value == best.score.value for each in valued)
    return "warning" if ties == 1 and best.fits[0].settings == final.fits[0].settings else None


def _best_reported(trials: _Trials) -> Fault | None:
    """With no score of its own, the chosen setting's result is the best of the trials."""
    case, first = trials.case, trials.first
    script = case.script(first.score.site[-1].file)
    if first.score.search:
        quoted = any(_OWN_BEST.search(script.code(each)) for each in trials.chosen)
        what = f"The search reports its best {phrases.metric(first)} from the rows that it"
        return _found(trials, first, "note", f"{what} chose the setting on") if quoted else None
    one_set = all(_same_rows(case, first, each) for each in trials.scorings)
    varied = len({each.fits[0].settings for each in trials.scorings}) >= _FEWEST_TRIED
    printed = (script.code(each) for each in trials.chosen if each.texts("text"))
    best = any(_THE_BEST.search(code) and not _A_RANGE.search(code) for code in printed)
    if not (one_set and varied and best):
        return None
    called_test = case.presentation.mentions([first.score, first.predictions[0]], "final_test")
    what = f"The best {phrases.metric(first)} is reported from the {first.rows:,} rows that were"
    return _found(trials, first, "warning" if called_test else "note", f"{what} used to choose it")


def _is_tested_later(case: Case, scoring: Scoring, used: Ids) -> bool:
    """Then the rows were a validation set, or the training rows of the model that won."""

    def trains_on_them(later: Scoring) -> bool:
        passes = [each for each in case.reported if each.score.site == later.score.site]
        fitted = case.provenance.fitted_rows(later.fits[0])
        return within(used, fitted) and disjoint(_rows(case, passes), used)

    own = distinct(used, case.provenance.fitted_rows(scoring.fits[0]))
    return any(
        later.in_fit == 0
        and later.score.id > scoring.score.id
        and not disjoint(case.provenance.fitted_rows(later.fits[0]), own)
        and disjoint(case.provenance.scored_rows(later), used)
        and (later.fits[0].model == scoring.fits[0].model or trains_on_them(later))
        for later in case.distinct
    )


def _rows(case: Case, scorings: list[Scoring]) -> Ids:
    by_labels = {each.labels.strands: each for each in scorings}
    return distinct(*map(case.provenance.scored_rows, by_labels.values()))


def _same_rows(case: Case, one: Scoring, other: Scoring) -> bool:
    return np.array_equal(case.provenance.scored_rows(one), case.provenance.scored_rows(other))


def _found(trials: _Trials, final: Scoring, severity: Severity, what: str) -> Fault:
    first, file = trials.first, trials.first.score.site[-1].file
    script = trials.case.script(file)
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
            "used to choose": _rows(trials.case, trials.scorings),
            "scored": trials.case.provenance.scored_rows(final),
        },
    )


RULE = Rule("tuned-on-test", check)
