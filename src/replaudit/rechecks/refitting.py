"""A score again, with the model fitted and tested on the right rows."""

from collections.abc import Callable

import numpy as np

from replaudit.provenance.events import Learn
from replaudit.provenance.scoring import Scoring
from replaudit.rechecks import plans
from replaudit.rechecks.capsules import Capsules
from replaudit.rechecks.estimates import estimate
from replaudit.rechecks.metrics import Metric
from replaudit.rechecks.steps import Relearning
from replaudit.rechecks.trial import Plan, Trial
from replaudit.result import Estimate
from replaudit.rules import learning, phrases
from replaudit.rules.case import Case
from replaudit.rules.rule import Doubt

_PLANS: dict[str, Callable[[Trial, str], Plan]] = {
    "in-sample": lambda trial, _: plans.held_out(trial),
    "leaky": lambda trial, _: Plan(trial.plan.scores, "fitted again on the study's own split"),
    "copies": plans.without_copies,
    "subject": plans.by_subject,
    "time": plans.by_time,
}


def refitted(
    case: Case, capsules: Capsules, doubt: Doubt, scoring: Scoring, metric: Metric
) -> tuple[Estimate, str]:
    """With a sentence on the method."""
    trial = Trial(case, capsules, scoring, metric)
    plan = plans.oversampled_inside(trial) or _PLANS[doubt.cause](trial, doubt.column)
    steps = _seeing_tests(trial, plan)
    # Otherwise a step that used the outcome would spoil the corrected number in turn.
    again = doubt.cause == "leaky" or any(learning.used_outcome(s, trial.fit) for s in steps)
    tests = trial.run(plan, Relearning(trial, steps).features if steps and again else None)
    sentences = [f"The model was {plan.method}."]
    if steps and again:
        sentences.append(f"Only the training rows were used to learn {_named(steps)}.")
        if any(step.step in ("rfImpute", "mice") for step in steps):
            sentences.append("Gaps in the scored rows got the training rows' median or mode.")
    elif steps:
        sentences.append(f"What {_named(steps)} learned, without the outcome, was left as it is.")
    if trial.all_passes > 1:
        count = len(trial.passes)
        part = "all" if count == trial.all_passes else f"the first {count} of"
        sentences.append(f"The reported number is the mean of {part} {trial.all_passes:,} passes.")
    found = estimate(phrases.models([scoring]), trial.reported, trial.judges, tests)
    return found, " ".join(sentences)


def _seeing_tests(trial: Trial, plan: Plan) -> list[Learn]:
    """The learned steps behind the fit, or its predictions, that saw a row which the plan tests."""
    provenance = trial.case.provenance
    given = (provenance.trace.get(Learn, i) for i in trial.predict.features.learned)
    steps = dict.fromkeys((*learning.steps(provenance, trial.fit), *filter(None, given)))
    tested = trial.pool.origins[np.concatenate([fold.test for fold in plan.folds])]
    return [
        step
        for step in steps
        if step.kind != "oversample" and np.isin(tested, learning.seen_rows(provenance, step)).any()
    ]


def _named(steps: list[Learn]) -> str:
    return phrases.listed(f"{step.step} at {step.place}" for step in steps)
