"""P-values are reported after the variables were chosen on the same rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from replaudit.evidence import phrases
from replaudit.grouping import grouped
from replaudit.provenance import learned_steps
from replaudit.provenance.events import Choose, Event, Fit, Learn, Place, Show, Value
from replaudit.provenance.rows import disjoint, distinct
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule

_FEWEST_TRIED = 4


@dataclass(frozen=True)
class _Selection:
    fit: Fit
    by: Event
    at: Place
    report: Show


def check(case: Case) -> Iterator[Fault]:
    fits = [fit for fit in case.provenance.fits if not fit.search and fit.outcome.strands]
    sites = grouped(fits, lambda fit: fit.site)
    finder = _Finder(case, list(sites.values()))
    # A forest or a tree has a summary too, but no inference in it.
    tested = {v.fit for v in case.provenance.trace.all(Value) if "standard error" in v.columns}
    found = [
        selection
        for same in sites.values()
        if any(fit.id in tested for fit in same) and (selection := finder.selection(same))
    ]
    for same in grouped(found, lambda each: each.fit.outcome.columns).values():
        selection = same[-1]
        fit, report = selection.fit, selection.report.place
        rows = case.provenance.fitted_rows(fit)
        yield Fault(
            severity="warning",
            at=fit,
            message=(
                f"The variables of this {fit.model} were chosen at {selection.at}, by how well "
                f"they fit the same {len(rows):,} rows of "
                f"{phrases.sources(case.provenance, rows)}. So the "
                f"p-values and intervals at {report} are too small and too narrow."
            ),
            mend=(
                "Choose the variables on one part of the rows and estimate on another, or report "
                "the model with all candidates, or use a method of selective inference."
            ),
            related=[
                (selection.by, "The choice rests on this step."),
                (selection.at, "The variables are chosen."),
                (report, "The p-values are reported."),
            ],
        )


class _Finder:
    def __init__(self, case: Case, places: list[list[Fit]]) -> None:
        self._case, self._places = case, places

    def selection(self, same: list[Fit]) -> _Selection | None:
        """`same` are the fits of one place, of which the last one that is reported is judged."""
        reports = self._reports(same)
        shown = {number: show for show in reports for number in show.tests}
        fit = next((each for each in reversed(same) if each.id in shown), None)
        if fit is None:
            return None
        if step := self._selecting_step(fit, same):
            return _Selection(fit, step, step.place, shown[fit.id])
        for tried in self._places:
            if choice := self._choice_of_variables(fit, same, tried):
                return _Selection(fit, tried[0], choice.place, shown[fit.id])
        return self._best_subset(same, reports)

    def _reports(self, same: list[Fit]) -> list[Show]:
        """A search that prints its progress reports nothing yet."""
        choices = self._case.choices
        searches = not set(choices.of(*same)).isdisjoint(choices.among(same))
        loops = {fit.passes[-1][0] for fit in same if searches and fit.passes}
        return [show for show in choices.shows(same) if loops.isdisjoint(dict(show.passes))]

    def _selecting_step(self, fit: Fit, same: list[Fit]) -> Learn | None:
        provenance = self._case.provenance
        rows = provenance.fitted_rows(fit)
        for step in learned_steps.steps(provenance, fit):
            if step.kind != "select" or not learned_steps.used_outcome(step, fit):
                continue
            raters = [each for each in self._places if each[0].site == step.site]
            if _rates_outcomes(step, fit) or any(_tries_outcomes(each, fit) for each in raters):
                continue
            if any(_only_rates(step, each) and _refits_all(each, same) for each in raters):
                continue
            if _has_twin_for_treatment(step, fit, learned_steps.steps(provenance, fit)):
                continue
            # After a join, the candidates and the outcome have rows of different sources.
            seen = distinct(*map(provenance.index.source_rows, step.data.strands))
            if np.isin(rows, seen).mean() > 0.5 and not _takes_each_in_turn(same, step):
                return step
        return None

    def _choice_of_variables(self, fit: Fit, same: list[Fit], tried: list[Fit]) -> Choose | None:
        """The choice that takes a fit's variables from the results of one place's earlier fits."""
        earlier = [each for each in tried if each.id < fit.id]
        choice = self._choice_for(fit, earlier)
        if not choice or earlier[0].outcome.columns != fit.outcome.columns:
            return None
        if _tries_outcomes(tried, fit) or _refits_all(tried, same):
            return None
        # A loop may split anew in each pass, or swap its halves. A subgroup is chosen by its rows.
        rows, rated = map(self._case.provenance.fitted_rows, (fit, earlier[-1]))
        if np.isin(rows, rated).mean() <= 0.5 or np.isin(rated, rows).mean() <= 0.75:
            return None
        is_selection = _leaves_out(fit, earlier, choice) and not self._selects_twice(fit, tried[0])
        return choice if is_selection else None

    def _choice_for(self, fit: Fit, earlier: list[Fit]) -> Choose | None:
        rated = {each.id for each in earlier} if fit.chosen else set()
        return next((c for c in self._case.choices.of(fit) if not rated.isdisjoint(c.among)), None)

    def _best_subset(self, same: list[Fit], reports: list[Show]) -> _Selection | None:
        """The winner is kept, and not fitted again. A ladder of lags or powers is no search."""
        fit, rows = same[-1], self._case.provenance.fitted_rows
        subsets = sorted({each.features.columns for each in same}, key=len)
        if len(subsets) < _FEWEST_TRIED or all(a <= b for a, b in pairwise(subsets)):
            return None
        if len({each.outcome.columns for each in same}) > 1 or disjoint(rows(same[0]), rows(fit)):
            return None
        own = {c for c in self._case.choices.among(same) if c.how not in ("threshold", "stop")}
        for show in reports:
            choice = next((c for c in self._case.choices.of(show) if c in own), None)
            if choice and len(show.tests) == 1:
                return _Selection(fit, fit, choice.place, show)
        return None

    def _selects_twice(self, fit: Fit, earlier: Fit) -> bool:
        """Double selection adds the controls that predict the treatment, which keeps its test."""
        return any(
            other.id < fit.id
            and other.model == earlier.model
            and len(other.outcome.columns) == 1
            and other.outcome.columns <= fit.features.columns
            and other.features.columns == earlier.features.columns - other.outcome.columns
            and all(each.outcome.columns == other.outcome.columns for each in again)
            and self._choice_for(fit, [other, *again])
            for other, *again in self._places
        )


def _leaves_out(fit: Fit, tried: list[Fit], choice: Choose) -> bool:
    """Whether a variable was dropped, or else a term or a cut-point was picked by its p-value."""
    if any(each.features.columns - fit.features.columns for each in tried):
        return True
    is_cut = choice.how != "threshold" and len(tried) >= _FEWEST_TRIED
    drops_a_term = any(set(each.terms) > set(fit.terms) for each in tried)
    return choice.by == "p-value" and (is_cut or drops_a_term)


def _rates_outcomes(step: Learn, fit: Fit) -> bool:
    """The fit keeps all that the ratings share, and of the candidates it has only its outcome."""
    common = set(step.common)
    kept = fit.features.columns & step.data.columns
    return bool(common) and kept == common and common.isdisjoint(fit.outcome.columns)


def _tries_outcomes(tried: list[Fit], fit: Fit) -> bool:
    """One place fits the same variables to several outcomes, and the later fit drops none."""
    outcomes = {each.outcome.columns for each in tried}
    features = {each.features.columns for each in tried}
    return len(outcomes) > 1 == len(features) and features.pop() <= fit.features.columns


def _has_twin_for_treatment(step: Learn, fit: Fit, steps: Iterable[Learn]) -> bool:
    """In double selection, the same step also rates the candidates against one of the features."""
    candidates = step.data.columns - fit.outcome.columns
    twins = (s.data.columns for s in steps if (s.step, s.kind) == (step.step, step.kind))
    added = (own - candidates for own in twins if len(candidates) > 1 and candidates <= own)
    return any(len(each) == 1 and each <= fit.features.columns for each in added)


def _only_rates(step: Learn, tried: list[Fit]) -> bool:
    """The fits are all the candidates, and not just the winner that a stepwise search leaves."""
    covered = {name for fit in tried for name in fit.features.columns | fit.outcome.columns}
    return step.step == tried[0].model or (len(tried) > 1 and step.data.columns <= covered)


def _refits_all(tried: list[Fit], same: list[Fit]) -> bool:
    """The models that were rated are all fitted again as they were, so no variable was chosen."""
    rated, kept = ({(f.model, frozenset(f.terms)) for f in fits} for fits in (tried, same))
    return rated == kept and tried[-1].id < same[0].id


def _takes_each_in_turn(same: list[Fit], step: Learn) -> bool:
    """A model for every one of the candidates leaves none out, in whatever order they come."""
    covered = {name for fit in same for name in fit.features.columns | fit.outcome.columns}
    alike = len({len(fit.features.columns) for fit in same}) == 1
    varied = len({fit.features.columns for fit in same}) > 2
    rated = step.data.columns - same[-1].features.columns - same[-1].outcome.columns
    return alike and varied and bool(rated) and rated <= covered


RULE = Rule("post-selection-inference", check)
