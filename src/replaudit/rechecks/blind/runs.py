"""What one run recorded of a score, in terms that hold in another run too."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from replaudit.grouping import grouped
from replaudit.provenance.events import Fit, Lineage, Predict
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import Ids, as_ids
from replaudit.provenance.samples import Samples
from replaudit.provenance.scoring import Scoring
from replaudit.rechecks.blind.targets import Target
from replaudit.rechecks.errors import RecheckError


@dataclass(frozen=True)
class Run:
    """What one run of the study recorded."""

    provenance: Provenance
    samples: Samples

    @cached_property
    def _passes(self) -> dict[Hashable, list[Scoring]]:
        every = {s.score.id: s for s in (*self.provenance.tentative, *self.provenance.scorings)}
        return grouped((every[number] for number in sorted(every)), _moment)

    def counterpart(self, first: "Run", target: Target) -> Scoring:
        """The same score on the same rows. Workers may deliver their passes in any order."""

        def on_its_rows(run: Run) -> Iterator[Scoring]:
            same = run._passes.get(_moment(target.scoring), [])
            alike = (each for each in same if each.rows == target.scoring.rows)
            return (each for each in alike if np.array_equal(run.ordered(each, target)[0], rows))

        rows = first.ordered(target.scoring, target)[0]
        if _moment(target.scoring) not in self._passes:
            raise RecheckError("The second run did not reach this score.")
        for was, now in zip(on_its_rows(first), on_its_rows(self), strict=False):
            if was.score.id == target.scoring.score.id:
                return now
        raise RecheckError("Other rows were scored in the second run.")

    def ordered(self, scoring: Scoring, target: Target) -> tuple[Ids, Ids]:
        """The number of a source row behind each label, rising, and the labels' positions."""
        strands = scoring.labels.strands[target.strand : target.strand + 1]
        numbers = self.numbers(Lineage(strands))
        order = np.argsort(numbers, kind="stable")
        return numbers[order], order

    def numbers(self, lineage: Lineage) -> Ids:
        """Ids differ between runs, and the rows' numbers in their sources do not."""
        index, strand = self.provenance.index, self.provenance.index.main(lineage)
        numbers = np.zeros(strand.rows.size if strand else 0, np.int64)
        for cells in index.cells(strand) if strand else ():
            np.maximum.at(numbers, cells.positions, index.numbers(cells.rows))
        return numbers

    def saved(self, scoring: Scoring) -> pd.DataFrame | None:
        """The labels, and then the predictions as they reached the score."""
        table = self.samples.of(scoring.score.id)
        whole = len(table) == scoring.labels.strands[0].rows.size and table.index.name != "row"
        return table if whole and table.shape[1] > 1 else None

    def made(self, scoring: Scoring, at: Ids) -> pd.DataFrame | None:
        """The predictions behind some elements, as the models gave them."""
        sides = []
        for strand in scoring.score.predictions.strands:
            parts = []
            for owner, among, rows in self.provenance.index.owners(as_ids(strand.rows)[at]):
                table = self.samples.of(owner.id)
                if not isinstance(owner, Predict) or len(table) != owner.rows:
                    return None
                parts.append(table.iloc[rows].set_axis(among))
            sides += [pd.concat(parts).reindex(range(len(at)))] if parts else []
        return pd.concat(sides, axis=1) if sides else None

    def first_predictions(self, fit: Fit) -> pd.DataFrame:
        return self.samples.of(self._first_predict.get(fit.id, 0))

    @cached_property
    def _first_predict(self) -> dict[int | None, int]:
        return {each.fit: each.id for each in reversed(self.provenance.trace.all(Predict))}

    def predictions(self, scoring: Scoring, at: Ids) -> Iterator[tuple[Predict, Ids, Ids]]:
        for strand in scoring.score.predictions.strands:
            for owner, among, rows in self.provenance.index.owners(as_ids(strand.rows)[at]):
                if isinstance(owner, Predict):
                    yield owner, among, rows


def _moment(scoring: Scoring) -> Hashable:
    return scoring.score.site, scoring.score.metric
