"""The labels of a misaligned score, which may come from another file and in another coding."""

import numpy as np

from replaudit.provenance.rows import Ids
from replaudit.provenance.scoring import Scoring
from replaudit.rechecks.corrected import source_values, values
from replaudit.rechecks.corrected.model_rows import units_of
from replaudit.rechecks.corrected.values import Values
from replaudit.rechecks.errors import RecheckError
from replaudit.rules.case import Case


def own_labels(case: Case, scoring: Scoring, labels: Values, predicted: Ids) -> Values:
    """The labels of the `predicted` rows, coded as the `labels` that the study scored."""
    fit, labelled = scoring.fits[0], units_of(case, scoring.labels)
    # Features and labels from parallel files are the same row under two ids.
    shift = np.unique(units_of(case, fit.outcome) - units_of(case, fit.features))
    if scoring.predictions[0].kind == "new" and shift.any():
        if len(shift) > 1:
            raise RecheckError("The trace does not say which label belongs to each prediction.")
        predicted = predicted + shift[0]
    names = scoring.labels.columns & fit.outcome.columns
    if found := source_values.extended(case, labelled, [labels], predicted, names):
        return found[0]
    sample = case.samples.whole(fit.id)
    at = values.positions_in(units_of(case, fit.outcome), predicted)
    if sample and 0 <= at.min() <= at.max() < len(sample[0]):
        outcome = values.of_column(sample[0])
        if set(values.as_numbers(outcome)) == set(values.as_numbers(labels)):
            return outcome[at]
    raise RecheckError("The labels of the predictions' own rows were not saved.")


def as_outcome(case: Case, scoring: Scoring, labels: Values, outcome: Values) -> Values:
    """The scored `labels`, coded as `outcome` is, which has the predictions' own rows.

    That 1 is the later of two names in the alphabet would be a guess, and may turn an AUC over.
    """
    ours, theirs = map(values.as_numbers, (outcome, labels))
    if values.is_text(ours) == values.is_text(theirs):
        measured = not values.is_text(ours) and len(set(theirs)) > 2
        if measured or set(theirs) <= set(ours):
            return labels
    own = own_labels(case, scoring, labels, units_of(case, scoring.score.predictions))
    if (recoded := values.recoded(own, outcome, labels)) is None:
        raise RecheckError("The labels that the study scored are not coded as the outcome is.")
    return recoded
