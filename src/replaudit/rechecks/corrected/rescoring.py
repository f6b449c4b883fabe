"""A score again: against the right labels, or with the model fitted on the right rows."""

import numpy as np
import pandas as pd

from replaudit.evidence import phrases
from replaudit.evidence.related_rows.related import RelatedRows
from replaudit.grouping import grouped
from replaudit.provenance import learned_steps
from replaudit.provenance.earlier_models import earlier_models
from replaudit.provenance.events import Fit, Learn, Score
from replaudit.provenance.rows import disjoint
from replaudit.provenance.scoring import Scoring
from replaudit.rechecks.corrected import score_methods, splitting, values
from replaudit.rechecks.corrected.estimates import ScoredRows, estimate, mean_score
from replaudit.rechecks.corrected.metrics import Metric
from replaudit.rechecks.corrected.relearning import Relearning
from replaudit.rechecks.corrected.replayed_score import FoldPlan, ReplayedScore, reproduces
from replaudit.rechecks.corrected.score_methods import Classes
from replaudit.rechecks.corrected.source_values import own_labels, saved_pair, units_of
from replaudit.rechecks.errors import RecheckError
from replaudit.result import Estimate
from replaudit.rules.case import Case

_ALIKE_SHARES = 0.1
_MOST_PAIRS = 10_000_000


def realigned(case: Case, scoring: Scoring, metric: Metric) -> tuple[Estimate, str]:
    """The predictions were saved as they reached the score, so nothing is fitted again."""
    pair, reported = saved_pair(case, scoring), score_methods.reported(scoring)
    if not (pair and reported):
        raise RecheckError("The predictions and labels of this score were not saved.")
    labels, output = pair[0], values.as_table(pair[1:])
    predicted = units_of(case, scoring.score.predictions)
    classes, known = Classes(labels), scoring.score.convention
    scored = ScoredRows(labels, output, predicted)
    as_scored = _all_pairs(scored) if scoring.crossed else scored
    methods = [
        method
        for method in score_methods.possible(case, scoring, metric, classes, output, known)
        if reproduces(mean_score(method, [as_scored]), reported[1])
    ]
    if not methods:
        raise RecheckError("The saved predictions did not give the reported number again.")
    own = own_labels(case, scoring, labels, predicted) if scoring.mismatched else labels
    kept = pd.notna(own)
    test = ScoredRows(own[kept], output.iloc[kept], predicted[kept])
    method = "The same predictions were scored against the labels of their own rows."
    name = phrases.models([scoring])
    if scoring.in_fit:
        method += " The model was fitted on such rows, so the corrected number is in-sample."
        name += " (in-sample)"
    return estimate(name, reported[1], methods, [test]), method


def _all_pairs(scored: ScoredRows) -> ScoredRows:
    count = len(scored.labels)
    if count**2 > _MOST_PAIRS:
        raise RecheckError("There are too many pairs to compute the reported number again.")
    own, other = np.indices((count, count)).reshape(2, -1)
    return ScoredRows(scored.labels[other], scored.output.iloc[own], scored.clusters[own])


def refitted(
    replay: ReplayedScore, scoring: Scoring, relatives: RelatedRows | None
) -> tuple[Estimate, str]:
    """With a sentence on the method."""
    plan = splitting.corrected_folds(replay, relatives)
    if tuning := _tuning(replay, plan):
        raise RecheckError(
            f"The model's settings may have been chosen at {tuning.place}, on rows that a recheck "
            "would have to score. That choice cannot be made again without them."
        )
    steps = _seeing_tests(replay, plan)
    # The fit's own capsule runs the search that chose its terms.
    searched = "search" in replay.capsules.described(replay.fit)
    own = [s for s in steps if searched and s.kind == "select" and s.site == replay.fit.site][-1:]
    steps = [step for step in steps if step not in own]
    again = Relearning(replay, steps, plan).features if steps else None
    tests = replay.run(plan, again)
    sentences = [f"The model was {plan.method}."]
    if scoring.mismatched:
        sentences.append("Each prediction was also set against the label of its own row.")
    if own:
        sentences.append(f"Its terms were chosen again by {_named(own)}, on the training rows.")
    if again:
        sentences.append(f"Only the training rows were used to learn {_named(steps)}.")
        if any(step.step in ("rfImpute", "mice") for step in steps):
            sentences.append("Gaps in the scored rows got the training rows' median or mode.")
    labels = (pd.Series(replay.data.outcome[each.tested]) for each in (replay.plan, plan))
    before, after = (each.value_counts().max() / len(each) for each in labels)
    if replay.metric.takes == "classes" and abs(before - after) > _ALIKE_SHARES:
        sentences.append(
            f"The largest class is {after:.0%} of these rows, and was {before:.0%} of the study's "
            "scored rows. Hold each number against that share."
        )
    if (passes := replay.all_passes) > 1:
        traced = "traced " * bool(replay.case.provenance.untraced.around(scoring.score))
        count, every = len(replay.passes), f"{passes:,} {traced}passes"
        part = f"all {every}" if count == passes else f"only the first {count} of {every}"
        sentences.append(f"The reported number here is the mean of {part}.")
    found = estimate(phrases.models([scoring]), replay.reported, replay.methods, tests)
    return found, " ".join(sentences)


def _seeing_tests(replay: ReplayedScore, plan: FoldPlan) -> list[Learn]:
    """The learned steps behind the fit, or its predictions, that saw a row which the plan tests."""
    provenance = replay.case.provenance
    given = (provenance.trace.get(Learn, i) for i in replay.predict.features.learned)
    steps = dict.fromkeys((*learned_steps.steps(provenance, replay.fit), *filter(None, given)))
    tested = replay.data.origins[plan.tested]
    for model in earlier_models(provenance, replay.fit):
        if not disjoint(tested, learned_steps.seen_rows(provenance, model)):
            raise RecheckError(
                f"A feature comes from the {model.step} at {model.place}, which cannot be fitted "
                "again without the scored rows."
            )
    learned = (step for step in steps if step.kind != "oversample")
    return [s for s in learned if not disjoint(tested, learned_steps.seen_rows(provenance, s))]


def _tuning(replay: ReplayedScore, plan: FoldPlan) -> Score | None:
    """An earlier score of the same model, under one of several settings, on rows that the plan
    tests. A search that the fit makes by itself is no such score, as it is replayed with the fit.
    """
    provenance, fit = replay.case.provenance, replay.fit
    tested = replay.data.units[plan.tested]
    tries = (
        scoring
        for scoring in provenance.scorings
        if scoring.score.id < fit.id and scoring.fits and _is_candidate(scoring.fits[0], fit)
        if scoring.in_fit != scoring.rows
    )
    for same in grouped(tries, lambda scoring: scoring.fits[0].site).values():
        searched = same[0].score.search and not same[0].score.single
        varied = searched or len({each.fits[0].settings for each in same}) > 1
        if varied and not all(disjoint(provenance.scored_rows(each), tested) for each in same):
            return same[0].score
    return None


def _is_candidate(other: Fit, fit: Fit) -> bool:
    alike = fit.model in other.model and other.outcome.columns == fit.outcome.columns
    return alike and other.site != fit.site and other.features.columns == fit.features.columns


def _named(steps: list[Learn]) -> str:
    return phrases.listed(f"{step.step} at {step.place}" for step in steps)
