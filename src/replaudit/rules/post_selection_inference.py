"""P-values are reported after the variables were chosen on the same rows."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from replaudit.evidence import phrases
from replaudit.evidence.choices import picking
from replaudit.evidence.code import flow
from replaudit.evidence.code.programs import Program, Programs
from replaudit.grouping import grouped
from replaudit.languages.statement import Statement
from replaudit.provenance import learned_steps
from replaudit.provenance.events import Event, Fit, Learn, Place, Value
from replaudit.provenance.rows import disjoint, distinct
from replaudit.result import Evidence
from replaudit.rules.case import Case
from replaudit.rules.rule import Fault, Rule

_CRITERION = re.compile(
    r"(?i)pvalues|tvalues|p[._ ]?val|Pr\(|P>\||\b[ab]ic\b|\bdrop1\(|\badd1\(|\bcoef(_\b|\()"
    r"|\br\.?squared|\bdeviance\b|\bllf\b|\blogLik\(|(coef\w*|\))\[[^\[\]]*,\s*4\s*\]"
    r"|[\"']nonzero[\"']"
)
_CHOOSES = re.compile(
    r"(?<![-%|])>(?!%)|<(?!-)|!=|\b((arg|idx|which\.|slice_)?(max|min)|nsmallest|nlargest|argsort"
    r"|sort_values|sorted|sort|order|arrange)\(|[\"']nonzero[\"']"
)
_A_SIZE = re.compile(r"\b(len|length|nrow|ncol)\([^()]*\)\s*[<>!]=?")
_REPORTS = re.compile(
    r"\b(summary2?|summary_col|tidy|confint[.\w]*|conf_int|coeftest|stargazer|texreg|screenreg"
    r"|htmlreg|modelsummary|tab_model|tbl_regression|xtable|[aA]nova)\(|\.pvalues\b"
)
_SHOWS = re.compile(r"\b(print|display|write\w*|to_(csv|excel|latex|html|markdown|string))\(")
_TESTS_ONE = re.compile(r"\b(summary2?|tidy|confint|conf_int|coeftest)\(|\.pvalues\b")
_IMPROVES = re.compile(r"(?i)\W*if\b.*(\b|_)([ab]ic|r\.?squared)")
_CUTS = re.compile(r"(?<![-%|])>(?!%)|<(?!-)")
_P_VALUE = re.compile(r"(?i)p[._ ]?val|Pr\(|,\s*4\s*\]")
_FEWEST_TRIED = 4
_PREDICTS = frozenset({"predict", "fitted", "resid", "residuals"})
_WORD = re.compile(r"[^\W\d]\w*")
_INTERCEPT = re.compile(r"\(?Intercept\)?|const")


@dataclass(frozen=True)
class _Selection:
    by: Event
    at: Place
    evidence: Evidence
    report: Place | None = None


def check(case: Case) -> Iterator[Fault]:
    fits = [fit for fit in case.provenance.fits if not fit.search and fit.outcome.strands]
    sites = grouped(fits, lambda fit: fit.site)
    finder = _Finder(case, list(sites.values()))
    # A forest or a tree has a summary too, but no inference in it.
    tested = {v.fit for v in case.provenance.trace.all(Value) if "standard error" in v.columns}
    found = [
        (same[-1], selection, report)
        for same in sites.values()
        if any(fit.id in tested for fit in same)
        if (selection := finder.selection(same))
        if (report := selection.report or finder.report(same[-1]))
    ]
    for same in grouped(found, lambda each: each[0].outcome.columns).values():
        fit, selection, report = same[-1]
        rows = case.provenance.fitted_rows(fit)
        yield Fault(
            severity="warning",
            at=fit,
            evidence=selection.evidence,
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
        self._programs = Programs(case)
        self._chosen_by = cache(self._choices)

    def selection(self, same: list[Fit]) -> _Selection | None:
        """`same` are the fits of one place, of which the last is judged."""
        provenance, fit = self._case.provenance, same[-1]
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
                return _Selection(step, step.place, "traced")
        script = self._programs.around(fit)
        if _is_spelt_out(script, fit):
            return self._cut_point(fit, script) or self._best_subset(same, script)
        for tried in (each for each in self._places if not _tries_outcomes(each, fit)):
            earlier = tried[0]
            comparable = earlier.id < fit.id and earlier.outcome.columns == fit.outcome.columns
            repeated = (set(earlier.terms), earlier.model) == (set(fit.terms), fit.model)
            if repeated or not comparable or _refits_all(tried, same):
                continue
            # A loop may split anew in each pass, or swap its halves.
            latest = next(each for each in reversed(tried) if each.id < fit.id)
            if np.isin(rows, provenance.fitted_rows(latest)).mean() <= 0.5:
                continue
            choice = self._choice_for(fit, earlier)
            if choice and not self._selects_twice(fit, earlier):
                return _Selection(earlier, script.place(choice), "inferred")
        return self._best_subset(same, script)

    def _best_subset(self, same: list[Fit], script: Program) -> _Selection | None:
        """The winner is kept, and not fitted again. A ladder of lags or powers is no search."""
        fit, rows = same[-1], self._case.provenance.fitted_rows
        subsets = sorted({each.features.columns for each in same}, key=len)
        if len(subsets) < _FEWEST_TRIED or all(a <= b for a, b in pairwise(subsets)):
            return None
        if len({each.outcome.columns for each in same}) > 1 or disjoint(rows(same[0]), rows(fit)):
            return None
        for choice, chosen in self._chosen_by(fit, script):
            code = script.code(choice)
            if not (picking.PICKS_ONE.search(code) or _IMPROVES.match(code)):
                continue
            # A later fit is judged by itself, and so are the summaries that follow from it.
            later = (each[0] for each in self._places if each[0].id > fit.id)
            refits = [s for each in later for s in script.apart(each, fit) if s in chosen]
            refits += [each for each in chosen if _PREDICTS.intersection(each.texts("call"))]
            others = {*refits, *flow.reached(script, refits)}
            # Beside an `if`, a summary is of each model that the loop tries.
            depth = script.indent(choice) - bool(_IMPROVES.match(code))
            for each in sorted({choice, *chosen} - others, key=lambda s: s.line):
                is_shown = not script.assigned(each) and script.indent(each) <= depth
                is_later = each.line >= choice.line and each.function in (None, choice.function)
                if is_shown and is_later and _TESTS_ONE.search(script.code(each)):
                    return _Selection(fit, script.place(choice), "inferred", script.place(each))
        return None

    def _cut_point(self, fit: Fit, script: Program) -> _Selection | None:
        """A variable is named in the call, but was cut where its p-value is least."""
        rows = self._case.provenance.fitted_rows
        words = {word for term in fit.terms for word in _WORD.findall(term)}
        for tried in self._places:
            first = tried[0]
            if len(tried) < _FEWEST_TRIED or tried[-1].id >= fit.id:
                continue
            alike = all(each.outcome.columns == fit.outcome.columns for each in tried)
            if not alike or np.isin(rows(fit), rows(first)).mean() <= 0.5:
                continue
            own = script.of(first)
            if not any(_P_VALUE.search(script.code(s)) for s in (*own, *flow.reached(script, own))):
                continue
            for choice, chosen in self._chosen_by(first, script):
                cuts = (s for s in (choice, *chosen) if _CUTS.search(script.code(s)))
                made = {name for each in cuts for name in each.texts("target")[1:]}
                # R adds a level to the name of its column.
                is_used = not words.isdisjoint(made | {f"{name}TRUE" for name in made})
                if is_used and picking.PICKS_ONE.search(script.code(choice)):
                    return _Selection(first, script.place(choice), "inferred")
        return None

    def _choice_for(self, fit: Fit, earlier: Fit) -> Statement | None:
        """The statement that takes a fit's variables from the results of an earlier one."""
        script = self._programs.around(fit)
        own = script.apart(fit, earlier)
        inside = {each.function for each in script.of(fit)}
        called = {name for each in own for name in each.texts("call")} - inside
        choices = self._chosen_by(earlier, script)
        return next((c for c, chosen in choices if own & chosen or c.function in called), None)

    def _selects_twice(self, fit: Fit, earlier: Fit) -> bool:
        """Double selection adds the controls that predict the treatment, which keeps its test."""
        return any(
            other.id < fit.id
            and other.model == earlier.model
            and len(other.outcome.columns) == 1
            and other.outcome.columns <= fit.features.columns
            and other.features.columns == earlier.features.columns - other.outcome.columns
            and all(each.outcome.columns == other.outcome.columns for each in again)
            and self._choice_for(fit, other)
            for other, *again in self._places
        )

    def _choices(self, fit: Fit, script: Program) -> list[tuple[Statement, set[Statement]]]:
        """The statements that compare or rank a fit's results, each with all that it reaches."""
        own = script.of(fit)
        criteria = [
            s for s in (*own, *flow.reached(script, own)) if _CRITERION.search(script.code(s))
        ]
        # A helper that merely gets the results may compare anything else in its body.
        functions = {None, *(each.function for each in criteria)}
        reached = (each for each in flow.reached(script, criteria) if each.function in functions)
        after = dict.fromkeys((*criteria, *reached))
        choices = (each for each in after if _CHOOSES.search(_A_SIZE.sub("", script.code(each))))
        return [(choice, _following(script, choice)) for choice in choices]

    def report(self, fit: Fit) -> Place | None:
        """Where p-values leave the fit, other than to make the next choice."""
        script = self._programs.around(fit)
        own = script.of(fit)
        after = flow.reached(script, own)
        predicting = [s for s in after if _PREDICTS.intersection(s.texts("call"))]
        # A summary may be of its predictions, or of a model that takes its formula to other rows.
        rows = self._case.provenance.fitted_rows(fit)
        apart = [
            statement
            for later, *_ in self._places
            if later.id > fit.id and disjoint(rows, self._case.provenance.fitted_rows(later))
            for statement in script.apart(later, fit)
        ]
        models = {name for each in own for name in script.assigned(each)}
        of_others = {
            s
            for s in flow.reached(script, predicting + apart)
            if models.isdisjoint(s.texts("name"))
        }
        for statement in reversed([*own, *(s for s in after if s not in of_others)]):
            code = script.code(statement)
            if not _REPORTS.search(code) or re.match(r"\W*(if|while)\b", code):
                continue
            is_kept = script.assigned(statement) and "pvalues" in code
            if not is_kept or _is_shown_later(script, statement, own):
                return script.place(statement)
        return None


def _following(script: Program, choice: Statement) -> set[Statement]:
    """A column that marks the significant rows of a table chooses only where it is read."""
    after, targets = flow.reached(script, [choice]), choice.texts("target")
    if script.assigned(choice) or len(targets) != 2:
        return set(after)
    readers = [s for s in after if s != choice and targets[1] in _WORD.findall(script.code(s))]
    return {*readers, *flow.reached(script, readers)} if readers else set()


def _is_shown_later(script: Program, kept: Statement, fitting: list[Statement]) -> bool:
    later = [each for each in flow.reached(script, [kept]) if each != kept]
    chooses_again = any(each in later for each in fitting if each != kept)
    return not chooses_again and any(_SHOWS.search(script.code(each)) for each in later)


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


def _is_spelt_out(script: Program, fit: Fit) -> bool:
    """A call that names each of its variables leaves the code nothing to choose."""
    own = script.of(fit)
    words = {word for each in own for word in _WORD.findall(script.code(each))}
    words -= {name for each in own for name in script.variables(each)}
    terms = [term for term in fit.terms if not _INTERCEPT.fullmatch(term)]
    return bool(terms) and all(words.intersection(_WORD.findall(term)) for term in terms)


RULE = Rule("post-selection-inference", check)
