"""Which scored rows were in the fit. An observation is its outcome's source cell."""

import numpy as np

from replaudit.provenance.events import Draw, Fit, Lineage, Predict, Score, Strand
from replaudit.provenance.rows import Ids, Mask, RowIndex, may_share_columns
from replaudit.provenance.trace import Trace


class Overlap:
    def __init__(self, trace: Trace, index: RowIndex) -> None:
        self._trace = trace
        self._index = index

    def by_labels(self, fit: Fit, score: Score, labels: Lineage, at: Ids) -> Mask | None:
        """Whether the labels at some positions were outcomes in the fit; None if unknowable."""
        outcomes = fit.outcome.strands
        if fit.outcome.lost or labels.lost or not (outcomes and labels.strands):
            return None
        if self._unrelatable(outcomes[0], labels.strands[0]):
            return None
        if self._newly_simulated(fit, score):
            return np.zeros(len(at), bool)
        # Strands are compared in their roles: a change from t to t + 1 is not the next change.
        roles = [outcomes[k : k + 1] or outcomes for k in range(len(labels.strands))]
        shared = [self._shared(s, role, at) for s, role in zip(labels.strands, roles, strict=True)]
        absent = [strand.rows.at(at) == 0 for strand in labels.strands]
        return np.asarray(np.any(shared, axis=0) & np.all(np.logical_or(shared, absent), axis=0))

    def by_typed_labels(
        self, fit: Fit, predict: Predict, rows: Ids, labels: Lineage, at: Ids
    ) -> Mask:
        """Copies of rows may get their labels typed in, as by `np.ones`. Their features tell."""
        outcomes, scored = fit.outcome.strands[0].rows, labels.strands[0].rows.at(at)
        given, fitted = self._index.main(predict.features), self._index.main(fit.features)
        if (outcomes.is_full and scored.all()) or not (given and fitted) or predict.kind != "new":
            return np.zeros(len(at), bool)
        outcome, own, asked = outcomes.values, fitted.rows.values, given.rows.values[rows]
        # The features of a lookup table or of a lag are other rows than the outcome's.
        pairs = (outcome, own), (scored, asked)
        if not outcome.any() or any(((ids != other) & (ids != 0)).any() for ids, other in pairs):
            return np.zeros(len(at), bool)
        copied = np.where(scored == 0, np.isin(asked, own), np.isin(asked, own[outcome == 0]))
        return np.asarray(copied & (asked > 0))

    def by_features(self, fit: Fit, predict: Predict, rows: Ids) -> Mask | None:
        """Whether some rows of a prediction were made for rows of the fit; None if unknowable."""
        if predict.ahead is not None:
            return self.by_periods(fit, predict, rows) if fit.outcome.strands else None
        if predict.kind == "out-of-bag" and predict.rows == fit.rows:
            return copied_rows(fit)[rows]
        if predict.kind != "new":
            return np.full(len(rows), predict.kind == "fitted")
        given, fitted = self._index.main(predict.features), self._index.main(fit.features)
        if given is None or fitted is None or self._unrelatable(fitted, given):
            return None
        return np.isin(self._index.units(given.rows)[rows], self._index.units(fitted.rows))

    def by_periods(self, fit: Fit, predict: Predict, rows: Ids) -> Mask:
        """Whether some rows of a forecast are for periods of the series that was fitted."""
        strands = [strand for strand in predict.period.strands if not strand.predicted]
        if predict.ahead is None or not strands:
            return np.zeros(len(rows), bool)
        shared = [self._shared(strand, fit.outcome.strands, rows) for strand in strands]
        return np.asarray(np.all(shared, axis=0) & (predict.ahead.values[rows] == 0))

    def _shared(self, label: Strand, outcomes: tuple[Strand, ...], at: Ids) -> Mask:
        fitted = [cells for outcome in outcomes for cells in self._index.cells(outcome)]
        shared = np.zeros(len(at), bool)
        for cells in self._index.cells(label):
            which, rows = cells.at(at)
            for other in fitted:
                if may_share_columns(cells.columns, other.columns):
                    shared[which[other.holds(rows)]] = True
        return shared

    def _unrelatable(self, fitted: Strand, scored: Strand) -> bool:
        """Rows of no known origin may be copies of any others."""
        known, given = (set(self._index.sources_of(s)) for s in (fitted, scored))
        return any(source.kind == "made" for source in known ^ given) and not given <= known

    def _newly_simulated(self, fit: Fit, score: Score) -> bool:
        """Labels with noise of their own are new observations, even at the fit's rows."""
        fitted, scored = self._noise(fit.outcome, fit), self._noise(score.labels, fit)
        return bool(fitted - scored and scored - fitted)

    def _noise(self, lineage: Lineage, fit: Fit) -> set[int]:
        own = set(lineage.draws) - set(fit.features.draws)
        return {i for i in own if (draw := self._trace.get(Draw, i)) and draw.resample is None}


def copied_rows(fit: Fit) -> Mask:
    """The rows that a fit was given more than once. To leave one out is to leave its copy in."""
    ids = [strand.rows.values for strand in (*fit.outcome.strands, *fit.features.strands)]
    if not fit.outcome.strands or len(np.unique(ids[0])) == len(ids[0]):
        return np.zeros(fit.rows, bool)
    _, which, counts = np.unique(ids, axis=1, return_inverse=True, return_counts=True)
    return np.asarray((counts[which.ravel()] > 1) & (ids[0] > 0))
