"""Everything that is compared: the paper's tables and prose, and the shipped outputs."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

import numpy as np

from replaudit.exhibits.document import Document, Table
from replaudit.exhibits.matching import listed_data
from replaudit.exhibits.matching.output_index import OutputIndex
from replaudit.exhibits.matching.paper_table import Counterpart, PaperTable
from replaudit.exhibits.matching.rewrites import Rewrite, rewrites
from replaudit.exhibits.matching.tables import Comparison, Outputs, compare
from replaudit.exhibits.matching.untraced_scores import UntracedScores
from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.sheet import Mask, fold
from replaudit.exhibits.staleness import Staleness
from replaudit.exhibits.text.quoted_numbers import QuotedNumber, quoted_numbers
from replaudit.grouping import grouped
from replaudit.provenance.events import Draw, Fit, Intervention, Print, Score
from replaudit.provenance.trace import Trace

_UNLABELLED = (
    "The rerun read Dataverse's .tab, which has lost the value labels of the authors' file. "
    "Download the data in their original format, and audit again."
)


@dataclass(frozen=True)
class Exhibits:
    """`whole` says that all code ran and all that it wrote was read.

    `second` holds the outputs of a second rerun, if there was one. `offline` has the numbers of
    the scripts that went on without a download. `inputs` gives the small files of data.
    """

    papers: Sequence[Document]
    outputs: Sequence[Output]
    trace: Trace
    whole: bool
    second: Sequence[Output] | None = None
    offline: Sequence[int] = ()
    inputs: Callable[[], Sequence[Output]] = tuple

    @cached_property
    def tables(self) -> list[Comparison]:
        """The captioned tables that hold numbers."""
        return [self._excused(compare(table, self._sources)) for table in self._captioned]

    def spared(self) -> list[str]:
        """The parts of the paper that would be faulted, if only the run were known to be whole."""
        labels = []
        for each in self.tables:
            if each.status != "differs" and (each.counts["unmatched"] or each.counts["shipped"]):
                strict = self._excused(compare(each.table, replace(self._sources, whole=True)))
                labels += [each.table.label] * (strict.status in ("differs", "no-source"))
        doubted = (each for each in self.quoted_numbers if each.quantity and each.nearest)
        in_prose = any(map(self.is_missing, doubted))
        return [*filter(None, labels), *["the paper's text"] * in_prose]

    def is_missing(self, quote: QuotedNumber) -> bool:
        """Whether the rerun should have given a number of the prose, and did not."""
        untraced = self.untraced_scores.may_give(quote.number, quote.quantity)
        return not (quote.found or quote.foreign or untraced)

    @cached_property
    def _captioned(self) -> list[Table]:
        tables = (table for paper in self.papers for table in paper.tables)
        return [table for table in tables if table.label and fold(table.grid).origins]

    @cached_property
    def _sources(self) -> Outputs:
        # A file that the paper brings in would only match itself.
        own = {file for paper in self.papers for file in paper.files}
        return Outputs(
            rerun=OutputIndex(self._rerun),
            shipped=OutputIndex(
                [each for each in self.outputs if each.shipped and each.path not in own]
            ),
            whole=self.whole,
            unseeded=self.unseeded,
            any_unseeded=self._any_unseeded(),
            paper=[PaperTable.of(table) for table in self._captioned],
            rewritten={each.shipped: each for each in self._twins},
            unsound=self._is_unsound,
        )

    @cached_property
    def quoted_numbers(self) -> list[QuotedNumber]:
        return list(quoted_numbers(self.papers, self._rerun))

    @cached_property
    def rewrites(self) -> list[Rewrite]:
        return [
            each
            for each in self._twins
            if each.differs and not self._is_unsound(each.rerun, 0)
            if each.different or not self._staleness.may_be_cut_short(each.rerun)
        ]

    def is_authors(self, found: Counterpart) -> bool:
        """Whether the authors' own run gave a value, as a file that they shipped shows."""
        twins = (each for each in self._twins if each.rerun is found.output and not each.differs)
        return found.output.shipped or any(found.value in t.shipped.sheet.values for t in twins)

    @cached_property
    def _twins(self) -> list[Rewrite]:
        return list(rewrites(self.outputs))

    def _excused(self, comparison: Comparison) -> Comparison:
        """Data that lost their value labels give other numbers, through no fault of the authors."""
        comparison = listed_data.excusing(self.untraced_scores.excusing(comparison), self.inputs)
        if self.unlabelled:
            nothing = comparison.sourceless & False
            comparison = replace(comparison, sourceless=nothing, excuse=_UNLABELLED)
        return comparison

    @cached_property
    def untraced_scores(self) -> UntracedScores:
        return UntracedScores(self.trace)

    def _is_unsound(self, output: Output, row: int) -> bool:
        lacks_labels = not self.unlabelled.isdisjoint(self._staleness.behind(output))
        return lacks_labels or self._staleness.touches(output, row)

    @cached_property
    def unlabelled(self) -> set[int]:
        """The scripts that read data without the value labels that their authors had."""
        return {self.trace.runs[e.id] for e in self.trace.all(Intervention) if e.unlabelled}

    @cached_property
    def _staleness(self) -> Staleness:
        return Staleness(self.trace, self.offline)

    def unseeded(self, output: Output, row: int) -> bool:
        """Whether a row changes from run to run. A second rerun shows it. Without one, a model or
        a score says so by its draws, and other outputs may rest on any draw of their scripts.
        """
        if self.second is not None and not output.shipped:
            return bool(self._varying[output][row])
        return self._rests_on_unseeded(output, row)

    def _rests_on_unseeded(self, output: Output, row: int) -> bool:
        event = self.trace.by_id.get(output.origin_of(row).event or 0)
        if isinstance(event, Fit | Score):
            return not self._draws.keys().isdisjoint(event.all_draws)
        # Traces that mark no staleness do not date their printing exactly either.
        is_dated = isinstance(event, Print) and event.stale is not None
        end = event.id if event and is_dated else math.inf
        scripts = self._staleness.behind(output) & self._first_draws.keys()
        return any(run != output.run or self._first_draws[run] < end for run in scripts)

    def draws_behind(self, rows: Iterable[tuple[Output, int]]) -> set[int]:
        """The draws on which some rows of outputs may rest, told as in `unseeded`."""
        draws: set[int] = set()
        scripts: set[int] = set()
        for output, row in rows:
            event = self.trace.by_id.get(output.origin_of(row).event or 0)
            if isinstance(event, Fit | Score):
                draws |= event.all_draws
            else:
                scripts |= self._staleness.behind(output)
        return draws | {e.id for e in self.trace.all(Draw) if self.trace.runs[e.id] in scripts}

    @cached_property
    def _first_draws(self) -> dict[int, int]:
        """For each script that has one, its first unseeded draw."""
        return {run: draw for draw, run in sorted(self._draws.items(), reverse=True)}

    def _any_unseeded(self) -> bool:
        if self.second is not None:
            return any(rows.any() for rows in self._varying.values())
        return bool(self._draws)

    @cached_property
    def _varying(self) -> dict[Output, Mask]:
        """For each output of the first rerun, the rows that came out otherwise in the second."""
        name = attrgetter("kind", "name", "section")
        twins = grouped((output for output in self.second or () if not output.shipped), name)
        varying = {output: np.ones(len(output.sheet.values), bool) for output in self._rerun}
        for key, outputs in grouped(self._rerun, name).items():
            for output, twin in zip(outputs, twins.get(key, ()), strict=False):
                ours, theirs = output.sheet.values, twin.sheet.values
                if output.kind == "scores" and output.origins:
                    varying[output] = self._varying_scores(output, twin)
                elif ours.shape == theirs.shape:
                    same = np.isclose(ours, theirs, rtol=1e-9, atol=0, equal_nan=True)
                    varying[output] = np.asarray(~same.all(axis=(1, 2)))
        return varying

    def _varying_scores(self, output: Output, twin: Output) -> Mask:
        """Two reruns trace other passes of a long loop. Of one that has no twin, the draws tell."""

        def by_pass(each: Output) -> dict[object, list[int]]:
            rows = zip(each.origins, each.sheet.rows, strict=True)
            keys = [(origin.place, origin.turn, label) for origin, label in rows]
            return grouped(range(len(keys)), keys.__getitem__)

        ours, theirs, twins = output.sheet.values.ravel(), twin.sheet.values.ravel(), by_pass(twin)
        varying = np.array([self._rests_on_unseeded(output, row) for row in range(len(ours))])
        for key, rows in by_pass(output).items():
            for row, other in zip(rows, twins.get(key, ()), strict=False):
                varying[row] = not np.isclose(ours[row], theirs[other], 1e-9, 0, equal_nan=True)
        return varying

    @cached_property
    def _rerun(self) -> list[Output]:
        return [output for output in self.outputs if not output.shipped]

    @cached_property
    def _draws(self) -> dict[int, int]:
        """The unseeded draws, each with the number of its script."""
        return {e.id: self.trace.runs[e.id] for e in self.trace.all(Draw) if not e.seeded}
