"""The rows that a model can be fitted and tested on again."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from replaudit.provenance.events import Fit
from replaudit.provenance.rows import Ids
from replaudit.provenance.samples import Floats
from replaudit.rechecks.corrected import source_values, values
from replaudit.rechecks.corrected.capsules import Capsules
from replaudit.rechecks.corrected.source_values import units_of
from replaudit.rechecks.corrected.values import Values
from replaudit.rechecks.errors import RecheckError
from replaudit.rules.case import Case


@dataclass(frozen=True)
class ModelRows:
    """`units` are the rows of the outcome, and `origins` those of the features.

    `positions` gives each row's place in the fit's capsule, or NaN.
    """

    outcome: Values
    features: pd.DataFrame
    units: Ids
    origins: Ids
    positions: Floats

    @classmethod
    def of_fit(cls, case: Case, capsules: Capsules, fit: Fit) -> "ModelRows":
        tables = capsules.described(fit)
        outcome, features = tables["outcome"], tables["features"]
        if outcome.shape != (fit.rows, 1) or features.empty or len(features) != fit.rows:
            raise RecheckError(f"The {fit.model} at {fit.place} has no plain outcome and features.")
        units = units_of(case, fit.outcome)
        origins = units_of(case, fit.features) if fit.features.strands else units
        return cls(
            values.of_column(outcome[0]), features, units, origins, np.arange(float(fit.rows))
        )

    def joined(self, added: pd.DataFrame, units: Ids, origins: Ids) -> "ModelRows":
        """`added` has the outcome, and then the features."""
        ours = [self.outcome, *values.of_table(self.features)]
        theirs = [
            new if values.is_text(own) else values.as_numbers(new)
            for own, new in zip(ours, values.of_table(added), strict=False)
        ]
        if len(added.columns) != len(ours) or [c.dtype for c in ours] != [c.dtype for c in theirs]:
            raise RecheckError("The scored rows do not have the columns of the fitted ones.")
        outcome, *features = map(np.concatenate, zip(ours, theirs, strict=True))
        return ModelRows(
            outcome,
            values.as_table(features),
            np.concatenate([self.units, units]),
            np.concatenate([self.origins, origins]),
            np.concatenate([self.positions, np.full(len(units), np.nan)]),
        )

    def extended(self, case: Case, fit: Fit, units: Ids) -> "ModelRows | None":
        """With those of some rows that it lacks, if the source gives them. Incomplete ones drop."""
        new = np.setdiff1d(units, self.units)
        if not len(new):
            return self
        rows_of = partial(source_values.extended, case, self.units)
        outcome = rows_of([self.outcome], new, fit.outcome.columns)
        features = rows_of(values.of_table(self.features), new, fit.features.columns)
        if not (outcome and features):
            return None
        whole = values.as_table(outcome + features).dropna()
        return self.joined(whole, new[whole.index], new[whole.index])

    def at(self, units: Ids) -> Ids:
        found = values.positions_in(self.units, units)
        if (found < 0).any():
            raise RecheckError("Some of the rows were not saved for a replay.")
        return found

    def training(self, at: Ids, features: pd.DataFrame) -> pd.DataFrame:
        return values.beside([self.positions[at], self.outcome[at]], features.iloc[at])
