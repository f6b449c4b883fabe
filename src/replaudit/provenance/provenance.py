"""All that the trace says about a study, for the rules and the report to query."""

from collections import Counter
from functools import cached_property
from pathlib import Path, PurePosixPath

import numpy as np

from replaudit.provenance.events import Choose, Fit, Lineage, Predict, Source
from replaudit.provenance.graph import ProvenanceGraph
from replaudit.provenance.later_tests import with_single_candidates_reported
from replaudit.provenance.rows import NO_IDS, Ids, RowIndex, distinct
from replaudit.provenance.scoring import Scorer, Scoring
from replaudit.provenance.trace import Trace, read_trace
from replaudit.provenance.untraced_passes import UntracedPasses
from replaudit.result import RowSet

_RANGES_SPELT = 6
_COVER_STRETCHES = 80


class Provenance:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.index = RowIndex(trace)
        self.untraced = UntracedPasses(trace)
        self.fits = trace.all(Fit)
        self.scorer = Scorer(trace, self.index)
        scorings = list(self.scorer.scorings())
        found = with_single_candidates_reported(scorings, self.index, trace.all(Choose))
        self.scorings = [each for each in found if not each.score.tentative]
        self.tentative = [each for each in found if each.score.tentative]
        self.undecided: list[Scoring] = []
        """The tentative scores that are neither among the `scorings` nor estimates."""

    @classmethod
    def read(cls, folder: Path) -> "Provenance":
        return cls(read_trace(folder))

    @cached_property
    def graph(self) -> ProvenanceGraph:
        return ProvenanceGraph(self.trace, self.index, (s.score for s in self.scorings))

    def fitted_rows(self, *fits: Fit) -> Ids:
        """The distinct source rows whose outcomes some fits saw."""
        rows = NO_IDS
        for fit in fits:
            own = self.index.row_set(fit.outcome)
            rows = distinct(rows, own) if len(rows) else own
        return rows

    def scored_rows(self, scoring: Scoring) -> Ids:
        """The distinct source rows that the predictions were made for."""
        return self.index.row_set(self._scored_side(scoring))

    def scored_count(self, scoring: Scoring) -> int:
        """How many those are, with the ones that untraced passes leave unknown."""
        known = len(self.scored_rows(scoring))
        return max(known, scoring.all_rows) if scoring.untraced else known

    def tested_rows(self, scoring: Scoring, fit: Fit) -> Ids:
        """The scored rows of one fit alone. A score of several folds has others too."""
        if len(scoring.fits) == 1:
            return self.scored_rows(scoring)
        if members := [part for part in scoring.pooled if part.fit is fit]:
            made_for = self.index.predicted_for
            return distinct(*(self._rows_at(made_for(p.predict), p.rows) for p in members))
        own = [
            at
            for strand in scoring.score.predictions.strands
            for owner, at, _ in self.index.owners_of(strand.rows)
            if isinstance(owner, Predict) and owner.fit == fit.id
        ]
        side = self._scored_side(scoring)
        if not (own and side.strands):
            return self.scored_rows(scoring)
        return self._rows_at(side, np.concatenate(own))

    def _rows_at(self, lineage: Lineage, at: Ids) -> Ids:
        strand = self.index.main(lineage)
        cells = self.index.cells(strand) if strand else ()
        return distinct(*(each.rows[np.isin(each.positions, at)] for each in cells))

    def _scored_side(self, scoring: Scoring) -> Lineage:
        aligned = scoring.mismatched == 0 and scoring.labels.strands
        return scoring.labels if aligned else scoring.score.predictions

    def name(self, source: Source) -> str:
        """A file's name, with its folder only where another file has that name too."""
        if source.kind != "file":
            return source.name if source.kind == "bundled" else f"the data made at {source.place}"
        short = PurePosixPath(source.name).name
        return short if self._file_names[short] == 1 else source.name

    @cached_property
    def _file_names(self) -> Counter[str]:
        paths = {source.name for source in self.trace.all(Source) if source.kind == "file"}
        return Counter(PurePosixPath(path).name for path in paths)

    def describe(self, rows: Ids) -> tuple[RowSet, ...]:
        return tuple(
            RowSet(
                source=self.name(source),
                source_rows=source.rows,
                rows=len(numbers),
                ranges=_ranges(numbers + 1),
                cover=_cover(numbers, source.rows),
            )
            for source, _, numbers in self.index.owners(distinct(rows))
            if isinstance(source, Source)
        )


def _ranges(numbers: Ids) -> str:
    breaks = np.flatnonzero(np.diff(numbers) > 1)[:_RANGES_SPELT] + 1
    runs = np.split(numbers, breaks)
    spelt = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return ", ".join(spelt if len(runs) <= _RANGES_SPELT else [*spelt[:-1], "…"])


def _cover(numbers: Ids, total: int) -> tuple[float, ...]:
    edges = np.linspace(0, total, min(total, _COVER_STRETCHES) + 1).round()
    shares = np.diff(np.searchsorted(numbers, edges)) / np.diff(edges)
    return tuple((np.ceil(shares * 100) / 100).tolist())
