"""Scored rows were in the fit."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from replaudit.evidence import phrases
from replaudit.evidence.code import unrun_faults
from replaudit.evidence.unused_splits import in_sample_instead
from replaudit.evidence.wording.paper_claims import claims
from replaudit.grouping import grouped
from replaudit.provenance import learned_steps
from replaudit.provenance.events import Derive, Predict
from replaudit.provenance.rows import disjoint, distinct, within
from replaudit.provenance.scoring import Scoring
from replaudit.result import Severity
from replaudit.rules.case import Case
from replaudit.rules.rule import Doubt, Fault, Rule, Where
from replaudit.words.vocabulary import Says, name_says

_FEWEST_FOLDS = 3
# Of a fit's own rows these give its residual variance, which inference needs.
_SPREADS = ("sse", "error variance", "error sd", "error norm")
_LARGEST_HOLDOUT = 0.55
_MOST_EXCLUDED = 0.1
_MENDS: dict[Severity, str] = {
    "error": "Fit the model without the rows that are scored, and predict for those rows.",
    "warning": "Score only rows that the model was not fitted on, or label the score in-sample.",
    "note": "If the score is reported, say that it is in-sample.",
}


@dataclass(frozen=True)
class _Grade:
    severity: Severity
    reason: str
    related: tuple[Where, str] | None = None
    rests_on_paper: bool = False


def check(case: Case) -> Iterator[Fault]:
    yield from unrun_faults.in_sample_scores(case)
    idle = {idle.loop.id for idle in case.idle_loops}
    # Where the table itself repeats rows, the fault is the copies and not the split.
    copied = {scoring for held_out in case.related for scoring in held_out.scorings}
    overlapping = [
        scoring
        for scoring in case.reported
        if scoring.in_fit
        and scoring not in copied
        and not any(learned_steps.oversampling(case.provenance, scoring))
        and not any(loop in idle for loop, _ in scoring.score.passes)
        and not (scoring.mismatched and scoring.predictions[0].ignored)
    ]
    grader = _Grader(case)
    grades: dict[Scoring, _Grade] = {}
    for same in grouped(overlapping, lambda s: (s.score.site, s.fits[0].site)).values():
        if grade := grader.grade(same[0]):
            grades |= dict.fromkeys(same, grade)
    gravity = list(_MENDS).index
    causes = case.by_cause(grades)
    for scorings in causes:
        scorings.sort(key=lambda s: (gravity(grades[s].severity), phrases.is_vague(s)))

    def topic(scorings: list[Scoring]) -> Hashable:
        """One note serves all models that are described by one metric on the same rows."""
        first = scorings[0]
        if grades[first].severity != "note":
            return first
        return first.score.metric, case.provenance.scored_rows(first).tobytes()

    topics = [[s for each in alike for s in each] for alike in grouped(causes, topic).values()]

    def telling(scorings: list[Scoring]) -> Hashable:
        """A script gets one note, which points to its other descriptions of a fit."""
        first = scorings[0]
        return first.score.site[-1].file if grades[first].severity == "note" else first

    for scorings, *others in grouped(topics, telling).values():
        fault = _fault(case, scorings, grades[scorings[0]])
        alike = [(each[0].score, "This score is of fitted rows too.") for each in others]
        yield replace(fault, related=[*alike, *fault.related])


class _Grader:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._claims = claims(case)
        self._by_fit = grouped(case.reported, lambda scoring: scoring.fits[0])
        self._by_site = grouped(case.reported, lambda scoring: scoring.score.site)
        self._unused = {
            scoring.score.site: split
            for split in case.unused_splits
            for scoring in in_sample_instead(case, split)
        }

    def grade(self, scoring: Scoring) -> _Grade | None:
        if claim := self._claims.get(scoring.score.site):
            reason = f"The paper presents the score as held out: {phrases.quoted(claim.words)}"
            related = claim.at, "The paper makes the claim."
            return _Grade("error", reason, related, rests_on_paper=True)
        return self._by_code(scoring)

    def _by_code(self, scoring: Scoring) -> _Grade | None:
        cue = self._case.presentation.cue(scoring)
        if cue and cue.kind == "comment" and cue.says == Says.HELD_OUT and self._is_refit(scoring):
            cue = None
        provenance = self._case.provenance
        scored, count = provenance.scored_rows(scoring), provenance.scored_count(scoring)
        part = self._case.splits.held_out_part(scored, count)
        # A stray name, such as that of a trained model, does not outweigh the study's own split.
        outweighed = cue and cue.kind == "name" and part and scoring.all_rows < scoring.fits[0].rows
        if (cue and cue.says == Says.TRAINING and not outweighed) or self._is_optimism(scoring):
            return None
        if cue and cue.says == Says.HELD_OUT:
            reason = f'The {cue.kind} "{cue.quote}" presents the score as held out.'
            return _Grade("error", reason, (cue.place, f'The {cue.kind} says "{cue.quote}".'))
        if part:
            others = (s for s in self._by_fit[scoring.fits[0]] if s is not scoring)
            # A model that was fitted on this part is being tried on the other one.
            if not (scoring.in_fit == scoring.rows and any(s.in_fit == 0 for s in others)):
                reason = f"They are the part held out at {part.table.place}."
                return _Grade("error", reason, (part.table, "These rows are held out."))
        if self._is_stuck_fold(scoring):
            return _Grade("warning", "Other passes of the loop score held-out rows here.")
        if self._is_unfolded(scoring):
            return _Grade("warning", "The loop predicts fold by fold, but leaves no fold out.")
        if scoring.in_fit != scoring.rows and not self._adds_only_exclusions(scoring):
            return _Grade("warning", "The score mixes fitted rows with new ones.")
        if cue or scoring.mismatched or scoring.score.unfamiliar:
            return None
        if table := self._set_apart(scoring):
            reason = f"They were set apart at {table.place}, as were the other rows of the fit."
            return _Grade("warning", reason, (table, "These rows are set apart."))
        if split := self._unused.get(scoring.score.site):
            table = split.held_out.table
            reason = f"The part held out at {table.place} is never scored."
            return _Grade("warning", reason, (table, "These rows are held out."))
        note = _Grade("note", "The score describes the fit, and not how well it predicts.")
        return None if scoring.score.metric in _SPREADS else note

    def _adds_only_exclusions(self, scoring: Scoring) -> bool:
        """A fit is described on its whole table, of which it passed over those of weight zero, or
        a few such as outliers. Rows left out by a draw, or in turn, are there to test."""
        provenance, fit = self._case.provenance, scoring.fits[0]
        scored, fitted = provenance.scored_rows(scoring), provenance.fitted_rows(fit)
        handed = len(fitted) + fit.weightless
        if handed < (1 - _MOST_EXCLUDED) * len(scored) or not within(fitted, scored):
            return False
        others = np.setdiff1d(scored, fitted)
        passes = (s for s in self._by_site[scoring.score.site] if s.fits[0].site == fit.site)
        turns = [provenance.fitted_rows(f) for f in {f for s in passes for f in s.fits}]
        if fit.weightless:
            # Bandwidths lie within each other and domains lie apart, as the folds' fits do not.
            meeting = (rows for rows in turns if not disjoint(rows, fitted))
            turns = [rows for rows in meeting if not (within(rows, fitted) or within(fitted, rows))]
        return (
            set(fit.outcome.draws) <= set(scoring.labels.draws)
            and not any(s.in_fit == 0 for s in self._by_fit[fit])
            and all(disjoint(others, rows) for rows in turns)
        )

    def _set_apart(self, scoring: Scoring) -> Derive | None:
        """The scored rows are the smaller side of a division of the fit's, under whatever name.

        Subgroups are set apart too, but they are not drawn at random, and each of them is scored.
        """
        provenance, fit = self._case.provenance, scoring.fits[0]
        scored, fitted = provenance.scored_rows(scoring), provenance.fitted_rows(fit)
        count = provenance.scored_count(scoring)
        if count > _LARGEST_HOLDOUT * len(fitted):
            return None
        if (part := self._case.splits.set_apart(scored, fitted, count)) is None:
            return None
        statement = self._case.presentation.statement(part.table.place)
        said = {name_says(word.text) for word in statement.words} if statement else set()
        drawn = set(scoring.labels.draws) - fit.all_draws
        alone = not any(disjoint(scored, provenance.scored_rows(s)) for s in self._by_fit[fit])
        meant = drawn or alone or Says.HELD_OUT in said
        return part.table if meant and part.says != Says.TRAINING else None

    def _is_stuck_fold(self, scoring: Scoring) -> bool:
        """A loop refits and scores fold after fold, but leaves only some of them out."""
        passes = self._by_site[scoring.score.site]
        if any(s.score.passes != s.fits[0].passes for s in passes) or all(s.in_fit for s in passes):
            return False
        folds = (s for s in passes if s.in_fit and s.rows < s.fits[0].rows)
        stuck = len({self._case.provenance.scored_rows(s).tobytes() for s in folds})
        # One fitted fold beside one or two held out may be a comparison of the two ways.
        return stuck > 1 or (stuck == 1 and sum(s.in_fit == 0 for s in passes) >= _FEWEST_FOLDS)

    def _is_unfolded(self, scoring: Scoring) -> bool:
        """Each pass fits on the same rows and predicts for another part of them, as for a fold."""
        provenance, site = self._case.provenance, scoring.fits[0].site
        passes = [s for s in self._by_site[scoring.score.site] if s.fits[0].site == site]
        made = [(s, fit) for s in passes for fit in s.fits if fit.passes]
        # Each fold may try several models.
        same = [(s, fit) for s, fit in made if fit.settings == scoring.fits[0].settings]
        made = (same if len(same) >= _FEWEST_FOLDS else made)[:_FEWEST_FOLDS]
        if len({fit for _, fit in made}) < _FEWEST_FOLDS:
            return False
        parts = [provenance.tested_rows(*pair) for pair in made]
        if len({provenance.fitted_rows(fit).tobytes() for _, fit in made}) > 1:
            return False
        # Subgroups are scored like this too, but they are neither drawn nor called folds.
        fit, predict = scoring.fits[0], scoring.predictions[0]
        drawn = set(predict.features.draws) - {*fit.features.draws, *fit.outcome.draws}
        said = self._case.presentation.mentions([predict, scoring.score], "fold")
        return sum(map(len, parts)) == len(distinct(*parts)) and bool(drawn or said)

    def _is_refit(self, scoring: Scoring) -> bool:
        """The study tested the model and then fitted it on all rows, so a comment may recall that.

        One call that cross-validates and refits is what misleads authors about its predictions.
        """
        provenance, fit = self._case.provenance, scoring.fits[0]
        scored = provenance.scored_rows(scoring)
        tests = {
            s.score.site: s
            for s in self._case.reported
            if s.in_fit == 0 and s.score.id < fit.id and s.fits[0].model == fit.model
            if s.fits[0].site != fit.site
        }
        return scoring.in_fit == scoring.rows and any(
            within(provenance.scored_rows(test), scored)
            and within(provenance.fitted_rows(*test.fits), scored)
            for test in tests.values()
        )

    def _is_optimism(self, scoring: Scoring) -> bool:
        """Optimism and .632 bootstraps score a resample's model on it and on the original rows."""
        provenance, fit = self._case.provenance, scoring.fits[0]
        fitted = provenance.index.source_rows(provenance.index.main(fit.outcome))
        if not (fit.passes and fit.outcome.draws and len(distinct(fitted)) < len(fitted)):
            return False
        if not within(fitted, provenance.scored_rows(scoring)):
            return False
        shares = {(s.in_fit == 0, s.in_fit == s.rows) for s in self._by_fit[fit]}
        said = self._case.presentation.mentions([scoring.score], "optimism")
        return len(shares) > 1 or said


def _fault(case: Case, scorings: list[Scoring], grade: _Grade) -> Fault:
    first, provenance = scorings[0], case.provenance
    scored = provenance.scored_rows(first)
    share = "All" if first.in_fit == first.rows else f"{first.in_fit:,} of the"
    rows = (
        "The one row" if first.all_rows == 1 else f"{share} {first.rows:,} {phrases.traced(first)}"
    )
    passes = sum(scoring.score.site == first.score.site for scoring in scorings)
    again = f" Fitted rows are scored here {passes:,} times." if passes > 1 else ""
    no_new_data = any(predict.kind == "fitted" for predict in first.predictions)
    ignored = first.predictions[0].ignored
    why = f" The argument {ignored} is ignored at {first.predictions[0].place}." if ignored else ""
    metric = phrases.metric(first)
    places = len({s.score.site for s in scorings if s.score.metric == first.score.metric})
    these = f"these {places} {phrases.plural(metric)}" if places > 1 else f"this {metric}"
    hint = " Without new data, a model returns its fitted values." if no_new_data else ""
    mend = _MENDS[grade.severity] + (hint if grade.severity == "error" else "")
    if _shares_only_outcomes(case, first):
        why += " Their features are new, but each has the outcome of a record that was fitted."
        mend = "Split the records that hold the outcome, such as subjects, before joining them."
    return Fault(
        severity=grade.severity,
        at=first.score,
        evidence=first.evidence,
        message=(
            f"{rows} of {phrases.sources(provenance, scored)} behind {these} "
            f"{'was' if first.all_rows == 1 else 'were'} used to fit "
            f"{phrases.models(scorings)}. {grade.reason}{why}{again}"
        ),
        mend=mend,
        related=[*filter(None, [grade.related]), *phrases.steps(scorings)],
        picture={"fitted on": provenance.fitted_rows(*first.fits), "scored": scored},
        doubt=Doubt("in-sample", scorings),
        rests_on_paper=grade.rests_on_paper,
        outcomes_used=scorings,
    )


def _shares_only_outcomes(case: Case, scoring: Scoring) -> bool:
    """As when a subject's one outcome is joined to each visit, and the visits are split."""
    row_set, fits = case.provenance.index.row_set, {fit.id: fit for fit in scoring.fits}

    def are_new(predict: Predict) -> bool:
        fit = fits.get(predict.fit or 0, scoring.fits[0])
        given, fitted = row_set(predict.features), row_set(fit.features)
        return bool(len(given) and len(fitted)) and disjoint(given, fitted)

    return all(map(are_new, scoring.predictions))


RULE = Rule("in-sample-score", check)
