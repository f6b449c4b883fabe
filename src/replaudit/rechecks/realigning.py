"""A misaligned score again, with each prediction against its own row's label."""

import numpy as np

from replaudit.provenance.rows import Ids
from replaudit.provenance.scoring import Scoring
from replaudit.rechecks import judging, sources, values
from replaudit.rechecks.capsules import Capsules
from replaudit.rechecks.estimates import Tested, estimate, mean_score
from replaudit.rechecks.judging import Classes
from replaudit.rechecks.metrics import Metric
from replaudit.rechecks.obstacle import Obstacle
from replaudit.rechecks.pool import units_of
from replaudit.rechecks.trial import reproduces, saved_pair
from replaudit.rechecks.values import Values
from replaudit.result import Estimate
from replaudit.rules import phrases
from replaudit.rules.case import Case
from replaudit.rules.rule import Doubt


def realigned(
    case: Case, capsules: Capsules, doubt: Doubt, scoring: Scoring, metric: Metric
) -> tuple[Estimate, str]:
    """The predictions were saved as they reached the score, so nothing is fitted again."""
    pair, reported = saved_pair(case, scoring), judging.reported(scoring)
    if not (pair and reported):
        raise Obstacle("The predictions and labels of this score were not saved.")
    labels, *output = pair
    predicted = units_of(case, scoring.score.predictions)
    code, known = judging.Code.behind(case, scoring), scoring.score.convention
    judges = [
        judge
        for judge in judging.judges(metric, Classes(labels), output, code, known)
        if reproduces(mean_score(judge, [Tested(labels, output, predicted)]), reported[1])
    ]
    if not judges:
        raise Obstacle("The saved predictions did not give the reported number again.")
    own = _own_labels(case, scoring, labels, predicted) if scoring.mismatched else labels
    kept = ~values.missing(own)
    test = Tested(own[kept], values.taken(output, kept), predicted[kept])
    method = "The same predictions were scored against the labels of their own rows."
    name = phrases.models([scoring])
    if scoring.in_fit:
        method += " The model was fitted on such rows, so the corrected number is in-sample."
        name += " (in-sample)"
    return estimate(name, reported[1], judges, [test]), method


def _own_labels(case: Case, scoring: Scoring, labels: Values, predicted: Ids) -> Values:
    fit, labelled = scoring.fits[0], units_of(case, scoring.labels)
    # Features and labels from parallel files are the same row under two ids.
    shift = np.unique(units_of(case, fit.outcome) - units_of(case, fit.features))
    if scoring.predictions[0].kind == "new" and shift.any():
        if len(shift) > 1:
            raise Obstacle("The trace does not say which label belongs to each prediction.")
        predicted = predicted + shift[0]
    names = scoring.labels.columns & fit.outcome.columns
    if found := sources.extended(case, labelled, [labels], predicted, names):
        return found[0]
    sample = case.samples.columns(fit.id)
    at = values.positions_in(units_of(case, fit.outcome), predicted)
    if sample and 0 <= at.min() <= at.max() < len(sample[0].values):
        outcome = values.of_column(sample[0])
        if set(values.as_numbers(outcome)) == set(values.as_numbers(labels)):
            return outcome[at]
    raise Obstacle("The labels of the predictions' own rows were not saved.")
