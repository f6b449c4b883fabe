"""The values that samples hold of some rows: the sources' columns, and the labels of a score.

The labels of a misaligned score may come from another file, and in another coding.
"""

from collections.abc import Collection, Sequence

import numpy as np

from replaudit.provenance.events import Lineage
from replaudit.provenance.rows import Ids
from replaudit.provenance.scoring import Scoring
from replaudit.provenance.source_table import SourceTable
from replaudit.rechecks.corrected import values
from replaudit.rechecks.corrected.values import Values
from replaudit.rechecks.errors import RecheckError
from replaudit.rules.case import Case


def units_of(case: Case, lineage: Lineage) -> Ids:
    index = case.provenance.index
    strand = index.main(lineage)
    if strand is None or lineage.lost:
        raise RecheckError("The trace does not know all the rows behind this number.")
    return index.units(strand.rows)


def saved_pair(case: Case, scoring: Scoring) -> list[Values]:
    """The labels and then the predictions, as they reached the score. Empty if not saved."""
    columns = case.samples.whole(scoring.score.id)
    whole = len(columns) > 1 and len(columns[0]) == scoring.score.rows
    return list(map(values.of_column, columns)) if whole else []


def columns_at(case: Case, rows: Ids) -> dict[str, Values]:
    """The columns that are saved for all of some source rows."""
    sources = case.provenance.index.sources(rows)
    table = SourceTable({source: [case.samples.of(source.id)] for source in sources})
    at = table.at(rows)
    names = table.shared if table.coverage == 1 and (at >= 0).all() else []
    return {name: values.of_column(table.frame[name].iloc[at]) for name in names}


def extended(
    case: Case, known: Ids, columns: Sequence[Values], wanted: Ids, names: Collection[str]
) -> list[Values] | None:
    """Some columns of `known` rows, at other rows. Each must be a plain recoding of one of the
    source's columns with these `names`."""
    at = values.positions_in(known, wanted)
    if (at >= 0).all():
        return [column[at] for column in columns]
    sources = columns_at(case, np.concatenate([known, wanted]))
    halves = [np.split(sources[name], [len(known)]) for name in sources if name in names]
    made = []
    for column in columns:
        options = (values.recoded(before, column, others) for before, others in halves)
        if (found := next((each for each in options if each is not None), None)) is None:
            return None
        made.append(found)
    return made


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
    if found := extended(case, labelled, [labels], predicted, names):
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
