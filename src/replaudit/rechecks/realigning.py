"""A misaligned score again, with each prediction against its own row's label."""

from replaudit.evidence import phrases
from replaudit.provenance.scoring import Scoring
from replaudit.rechecks import judging, values
from replaudit.rechecks.capsules import Capsules
from replaudit.rechecks.estimates import Tested, estimate, mean_score
from replaudit.rechecks.judging import Classes
from replaudit.rechecks.labels import own_labels
from replaudit.rechecks.metrics import Metric
from replaudit.rechecks.obstacle import Obstacle
from replaudit.rechecks.pool import units_of
from replaudit.rechecks.trial import reproduces, saved_pair
from replaudit.result import Estimate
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
    own = own_labels(case, scoring, labels, predicted) if scoring.mismatched else labels
    kept = ~values.missing(own)
    test = Tested(own[kept], values.taken(output, kept), predicted[kept])
    method = "The same predictions were scored against the labels of their own rows."
    name = phrases.models([scoring])
    if scoring.in_fit:
        method += " The model was fitted on such rows, so the corrected number is in-sample."
        name += " (in-sample)"
    return estimate(name, reported[1], judges, [test]), method
