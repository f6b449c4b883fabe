"""Everything that is compared: the paper's tables and prose, and the shipped outputs."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

import numpy as np

from replaudit.exhibits.document import Document, Table
from replaudit.exhibits.matching.judgement import Judgement
from replaudit.exhibits.matching.output_index import OutputIndex
from replaudit.exhibits.matching.paper_table import PaperTable
from replaudit.exhibits.matching.quoted_numbers import QuotedNumber, quoted_numbers
from replaudit.exhibits.matching.rewrites import Rewrite, rewrites
from replaudit.exhibits.matching.tables import Comparison, Outputs, compare
from replaudit.exhibits.matching.untraced_scores import UntracedScores
from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.sheet import Mask, fold
from replaudit.grouping import grouped
from replaudit.provenance.events import (
    Draw,
    Event,
    Failure,
    Fit,
    Intervention,
    Score,
    Skip,
    Source,
    Write,
)
from replaudit.provenance.trace import Trace

# These are made for readers, or else are read as tables, which the trace shows.
_SEEN_IF_READ = re.compile(
    r"(?i)\.(pdf|png|jpe?g|svg|e?ps|tiff?|tex|html?|md|docx|rtf|log|[ct]sv|xlsx)$"
)


_UNLABELLED = (
    "The rerun read Dataverse's .tab, which has lost the value labels of the authors' file. "
    "Download the data in their original format, and audit again."
)


@dataclass(frozen=True)
class Exhibits:
    """`whole` says that all code ran and all that it wrote was read.

    `second` holds the outputs of a second rerun, if there was one.
    """

    papers: Sequence[Document]
    outputs: Sequence[Output]
    trace: Trace
    whole: bool
    second: Sequence[Output] | None = None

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
        )

    @cached_property
    def quoted_numbers(self) -> list[QuotedNumber]:
        return list(quoted_numbers(self.papers, self._rerun))

    @cached_property
    def rewrites(self) -> list[Rewrite]:
        differing = (e for e in self._twins if e.differs and not self._lacks_labels(e.rerun))
        return [each for each in differing if not self._is_stale(each.rerun, 0)]

    @cached_property
    def _twins(self) -> list[Rewrite]:
        return list(rewrites(self.outputs))

    def _excused(self, comparison: Comparison) -> Comparison:
        """A number is not held against a value that a failed statement may have left stale.

        And data that lost their value labels give other numbers, through no fault of the authors.
        """
        judgements = [
            Judgement("unmatched")
            if each.status == "differs"
            and (found := each.counterpart)
            and (self._is_stale(found.output, found.index[0]) or self._lacks_labels(found.output))
            else each
            for each in comparison.judgements
        ]
        comparison = self.untraced_scores.excusing(replace(comparison, judgements=judgements))
        if self.unlabelled:
            nothing = comparison.sourceless & False
            comparison = replace(comparison, sourceless=nothing, excuse=_UNLABELLED)
        return comparison

    @cached_property
    def untraced_scores(self) -> UntracedScores:
        return UntracedScores(self.trace)

    def _lacks_labels(self, output: Output) -> bool:
        return bool(self.unlabelled) and not self.unlabelled.isdisjoint(self._behind(output))

    @cached_property
    def unlabelled(self) -> set[int]:
        """The scripts that read data without the value labels that their authors had."""
        return self._runs_with(lambda event: isinstance(event, Intervention) and event.unlabelled)

    def _runs_with(self, test: Callable[[Event], bool]) -> set[int]:
        return {process.run for process in self.trace.processes if any(map(test, process.events))}

    def _is_stale(self, output: Output, row: int) -> bool:
        """The recorders mark what a failure touched in a fit or a score, but not in text."""
        event = self.trace.by_id.get(output.origin_of(row).event or 0)
        if isinstance(event, Fit | Score):
            return any(lineage.lost for lineage in event.lineages) and bool(self._failed)
        behind = self._behind(output)
        return not (self._failed.isdisjoint(behind) and self._after_failures.isdisjoint(behind))

    def _behind(self, output: Output) -> set[int]:
        """The scripts that may have shaped an output."""
        if output.shipped:
            return set()
        return self._upstream[output.run] if output.run else set(self._upstream)

    @cached_property
    def _upstream(self) -> dict[int, set[int]]:
        """For each script, itself and the earlier ones whose files may have reached it."""
        runs = self.trace.runs
        read = {(runs[source.id], source.name) for source in self.trace.all(Source)}
        written = {(runs[write.id], write.path) for write in self.trace.all(Write)}
        found: defaultdict[int, set[int]] = defaultdict(set)
        for run in sorted({process.run for process in self.trace.processes}):
            feeding = [
                found[earlier]
                for earlier, path in written
                if earlier < run and ((run, path) in read or not _SEEN_IF_READ.search(path))
            ]
            found[run] = {run}.union(*feeding)
        return found

    @cached_property
    def _after_failures(self) -> set[int]:
        """Scripts that lost track of some rows, perhaps in a file that a failure left stale."""
        first = min(self._failed, default=math.inf)
        losing = self._runs_with(lambda event: any(lineage.lost for lineage in event.lineages))
        return {run for run in losing if run > first}

    @cached_property
    def _failed(self) -> set[int]:
        return self._runs_with(_ends_in_failure)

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
        return not self._behind(output).isdisjoint(self._drawing)

    def draws_behind(self, rows: Iterable[tuple[Output, int]]) -> set[int]:
        """The draws on which some rows of outputs may rest, told as in `unseeded`."""
        draws: set[int] = set()
        scripts: set[int] = set()
        for output, row in rows:
            event = self.trace.by_id.get(output.origin_of(row).event or 0)
            if isinstance(event, Fit | Score):
                draws |= event.all_draws
            else:
                scripts |= self._behind(output)
        return draws | {e.id for e in self.trace.all(Draw) if self.trace.runs[e.id] in scripts}

    @cached_property
    def _drawing(self) -> set[int]:
        return set(self._draws.values())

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


def _ends_in_failure(event: Event) -> bool:
    """A failed statement, or a script that failed under another's `try`."""
    if isinstance(event, Skip):
        return event.cause == "error" and any(not stretch.last for stretch in event.stretches)
    return isinstance(event, Failure)
