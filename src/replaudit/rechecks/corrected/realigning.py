"""A misaligned score again, with each prediction against its own row's label."""

import pandas as pd

from replaudit.evidence import phrases
from replaudit.provenance.scoring import Scoring
from replaudit.rechecks.corrected import score_methods, values
from replaudit.rechecks.corrected.capsules import Capsules
from replaudit.rechecks.corrected.estimates import ScoredRows, estimate, mean_score
from replaudit.rechecks.corrected.labels import own_labels
from replaudit.rechecks.corrected.metrics import Metric
from replaudit.rechecks.corrected.model_rows import units_of
from replaudit.rechecks.corrected.replayed_score import reproduces, saved_pair
from replaudit.rechecks.corrected.score_methods import Classes
from replaudit.rechecks.errors import RecheckError
from replaudit.result import Estimate
from replaudit.rules.case import Case
from replaudit.rules.rule import Doubt


def realigned(
    case: Case, capsules: Capsules, doubt: Doubt, scoring: Scoring, metric: Metric
) -> tuple[Estimate, str]:
    """The predictions were saved as they reached the score, so nothing is fitted again."""
    pair, reported = saved_pair(case, scoring), score_methods.reported(scoring)
    if not (pair and reported):
        raise RecheckError("The predictions and labels of this score were not saved.")
    labels, output = pair[0], values.as_table(pair[1:])
    predicted = units_of(case, scoring.score.predictions)
    code, known = score_methods.ScoreCode.behind(case, scoring), scoring.score.convention
    methods = [
        method
        for method in score_methods.possible(metric, Classes(labels), output, code, known)
        if reproduces(mean_score(method, [ScoredRows(labels, output, predicted)]), reported[1])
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
