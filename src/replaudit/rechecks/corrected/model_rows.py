"""The rows that a model can be fitted and tested on again."""

from dataclasses import dataclass

import numpy as np

from replaudit.provenance.events import Fit, Lineage
from replaudit.provenance.rows import Ids, Mask
from replaudit.provenance.samples import Floats
from replaudit.rechecks.corrected import source_values, values
from replaudit.rechecks.corrected.capsules import Capsules
from replaudit.rechecks.corrected.values import Table, Values
from replaudit.rechecks.errors import RecheckError
from replaudit.rules.case import Case


@dataclass(frozen=True)
class ModelRows:
    """`units` are the rows of the outcome, and `origins` those of the features.

    `positions` gives each row's place in the fit's capsule, or NaN.
    """

    outcome: Values
    features: Table
    units: Ids
    origins: Ids
    positions: Floats

    @classmethod
    def of_fit(cls, case: Case, capsules: Capsules, fit: Fit) -> "ModelRows":
        tables = capsules.described(fit)
        outcome, features = tables.get("outcome", []), tables.get("features", [])
        if len(outcome) != 1 or not features or {*map(len, outcome + features)} != {fit.rows}:
            raise RecheckError(f"The {fit.model} at {fit.place} has no plain outcome and features.")
        units = units_of(case, fit.outcome)
        origins = units_of(case, fit.features) if fit.features.strands else units
        return cls(outcome[0], features, units, origins, np.arange(float(fit.rows)))

    def __len__(self) -> int:
        return len(self.units)

    def joined(self, outcome: Values, features: Table, units: Ids, origins: Ids) -> "ModelRows":
        ours, theirs = [self.outcome, *self.features], [outcome, *features]
        theirs = [
            new if values.is_text(own) else values.as_numbers(new)
            for own, new in zip(ours, theirs, strict=False)
        ]
        if len(features) != len(self.features) or any(
            own.dtype != new.dtype for own, new in zip(ours, theirs, strict=True)
        ):
            raise RecheckError("The scored rows do not have the columns of the fitted ones.")
        outcome, *features = map(np.concatenate, zip(ours, theirs, strict=True))
        return ModelRows(
            outcome,
            features,
            np.concatenate([self.units, units]),
            np.concatenate([self.origins, origins]),
            np.concatenate([self.positions, np.full(len(units), np.nan)]),
        )

    def extended(self, case: Case, fit: Fit, units: Ids) -> "ModelRows | None":
        """With those of some rows that it lacks, if the source gives them. Incomplete ones drop."""
        new = np.setdiff1d(units, self.units)
        if not len(new):
            return self
        outcome = source_values.extended(case, self.units, [self.outcome], new, fit.outcome.columns)
        features = source_values.extended(
            case, self.units, self.features, new, fit.features.columns
        )
        if not (outcome and features):
            return None
        whole: Mask = ~np.any([values.missing(column) for column in outcome + features], axis=0)
        return self.joined(outcome[0][whole], values.taken(features, whole), new[whole], new[whole])

    def at(self, units: Ids) -> Ids:
        found = values.positions_in(self.units, units)
        if (found < 0).any():
            raise RecheckError("Some of the rows were not saved for a replay.")
        return found

    def training(self, at: Ids, features: Table | None = None) -> Table:
        return values.taken([self.positions, self.outcome, *(features or self.features)], at)


def units_of(case: Case, lineage: Lineage) -> Ids:
    index = case.provenance.index
    strand = index.main(lineage)
    if strand is None or lineage.lost:
        raise RecheckError("The trace does not know all the rows behind this number.")
    return index.units(strand.rows)
