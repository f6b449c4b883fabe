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

    def counterpart(self, first: "Run", target: Target) -> tuple[Scoring, Ids]:
        """The same score on the same rows, and where each of the target's elements stands in it.

        Workers may deliver their passes in any order, and two runs let go at different passes.
        """
        own = target.scoring
        by_number = _lets_go(first, self)

        def on_its_rows(run: Run) -> Iterator[tuple[Scoring, Ids]]:
            for each in run._passes.get(_moment(own), []):
                in_turn = not by_number or each.score.turn == own.score.turn
                if in_turn and (places := run._places(first, target, each)) is not None:
                    yield each, places

        if _moment(own) not in self._passes:
            raise RecheckError("The second run did not reach this score.")
        for (was, _), now in zip(on_its_rows(first), on_its_rows(self), strict=False):
            if was.score.id == own.score.id:
                return now
        if own.score.untraced or any(each.score.untraced for each in self._passes[_moment(own)]):
            raise RecheckError("It is added up row by row, and the two runs traced other rows.")
        raise RecheckError("Other rows were scored in the second run.")

    def _places(self, first: "Run", target: Target, scoring: Scoring) -> Ids | None:
        """Where each of the target's elements stands in a score, if that is of the same rows."""
        if scoring.all_rows != target.scoring.all_rows:
            return None
        was, now = first._labelled(target.scoring, target), self._labelled(scoring, target)
        if len(was) != len(now):
            return None
        if scoring.untraced or target.scoring.untraced:
            # Each run may know the rows of other labels, so they cannot be sorted by those.
            agree = (was == now) | (was == 0) | (now == 0)
            return np.arange(len(was)) if agree.all() else None
        places = np.empty(len(was), np.int64)
        places[np.argsort(was, kind="stable")] = np.argsort(now, kind="stable")
        return places if np.array_equal(was, now[places]) else None

    def _labelled(self, scoring: Scoring, target: Target) -> Ids:
        """The number of a source row behind each label."""
        return self.numbers(Lineage(scoring.labels.strands[target.strand : target.strand + 1]))

    def fits_shared_with(self, other: "Run") -> list[Fit]:
        """Without those of the passes that only one of the two runs traced."""
        fits, untraced = self.provenance.fits, self.provenance.untraced
        if not _lets_go(self, other):
            return fits
        theirs = {(fit.site, fit.turn) for fit in other.provenance.fits}
        partial = {f.site for f in other.provenance.fits if other.provenance.untraced.around(f)}
        partial |= {fit.site for fit in fits if untraced.around(fit)}
        return [fit for fit in fits if fit.site not in partial or (fit.site, fit.turn) in theirs]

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


def _lets_go(*runs: Run) -> bool:
    return any(run.provenance.untraced.runs for run in runs)


def _moment(scoring: Scoring) -> Hashable:
    return scoring.score.site, scoring.score.metric
