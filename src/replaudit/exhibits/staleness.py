"""Which scripts may have shaped an output, and whether a failure touched it."""

import math
import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from replaudit.exhibits.outputs.output import Output
from replaudit.grouping import grouped
from replaudit.provenance.events import (
    Draw,
    End,
    Event,
    Failure,
    Fit,
    Kept,
    Print,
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


class Staleness:
    """The recorders know which statements read what a failure left. Where the trace does not say,
    an earlier failure of the scripts behind an output counts. The `offline` scripts went on
    without a download, at a place that is not known."""

    def __init__(self, trace: Trace, offline: Collection[int] = ()) -> None:
        self._trace, self._offline = trace, dict.fromkeys(offline, 0)
        self._writes = grouped(trace.all(Write), lambda e: (trace.runs[e.id], e.path))
        self._abandoned = [each for each in trace.all(Skip) if _abandons_a_script(each)]
        failures = [*trace.all(Failure), *self._abandoned]
        # For each script that failed, its first failure.
        self._failed = dict(sorted(map(self._moment, failures), reverse=True)) | self._offline
        self._first_failure = min(self._failed.items(), default=(math.inf, 0))

    def touches(self, output: Output, row: int) -> bool:
        if output.shipped or not self._failed:
            return False
        event = self._trace.by_id.get(output.origin_of(row).event or 0)
        if event is None:
            return not output.run or self._follows_a_failure(output.run, math.inf)
        if isinstance(event, Fit | Score):
            lost = any(lineage.lost for lineage in event.lineages)
            return lost and self._first_failure < self._moment(event)
        run = self._trace.runs[event.id]
        marks = self._writes[run, event.path] if isinstance(event, Write) else [event]
        return run in self._fed_stale or any(map(self._is_stale, marks))

    def may_be_cut_short(self, output: Output) -> bool:
        """A script that failed or was stopped may have written only a part of a file."""
        return output.run in self._failed or output.run not in self._ended

    def behind(self, output: Output) -> set[int]:
        """The scripts that may have shaped an output."""
        if output.shipped:
            return set()
        return self._upstream[output.run] if output.run else set(self._upstream)

    def _moment(self, event: Event) -> tuple[int, int]:
        return self._trace.runs[event.id], event.id

    def _is_stale(self, event: Event) -> bool:
        moment = self._moment(event)
        if not isinstance(event, Print | Write) or event.stale is None:
            return self._follows_a_failure(*moment)
        return event.stale or self._spoilt_from.get(moment[0], math.inf) < event.id

    @cached_property
    def _spoilt_from(self) -> dict[int, int]:
        """For some scripts, the event after which no output is sure, whatever it was made from.

        A failed statement may have used up random numbers, so later draws are not the authors'.
        """
        runs = self._trace.runs
        drawn = (e for e in self._trace.all(Draw) if self._failed.get(runs[e.id], math.inf) < e.id)
        moments = map(self._moment, (*self._abandoned, *drawn))
        return dict(sorted(moments, reverse=True)) | self._offline

    def _follows_a_failure(self, run: int, before: float) -> bool:
        """Rows that a script lost track of may be those of a file that a failure left stale."""
        earlier = (self._upstream[run] - {run}) & self._failed.keys()
        lost = self._first_failure[0] < run and run in self._losing
        return bool(earlier) or lost or self._failed.get(run, math.inf) < before

    @cached_property
    def _losing(self) -> set[int]:
        return {
            process.run
            for process in self._trace.processes
            if any(lineage.lost for event in process.events for lineage in event.lineages)
        }

    @cached_property
    def _ended(self) -> set[int]:
        return {self._trace.runs[each.id] for each in self._trace.all(End)}

    @cached_property
    def _inputs(self) -> dict[int, list[tuple[int, str]]]:
        """For each script in order, the files of earlier ones that may have reached it."""
        runs = self._trace.runs
        read = {(runs[source.id], source.name) for source in self._trace.all(Source)}
        return {
            run: [
                (earlier, path)
                for earlier, path in self._writes
                if earlier < run and ((run, path) in read or not _SEEN_IF_READ.search(path))
            ]
            for run in sorted({process.run for process in self._trace.processes})
        }

    @cached_property
    def _upstream(self) -> dict[int, set[int]]:
        found: defaultdict[int, set[int]] = defaultdict(set)
        for run, inputs in self._inputs.items():
            found[run] = {run}.union(*(found[earlier] for earlier, _ in inputs))
        return found

    @cached_property
    def _fed_stale(self) -> set[int]:
        """The scripts that may have read a stale file in a way that no recorder follows."""
        kept = {each.path for each in self._trace.all(Kept)}
        found: set[int] = set()
        for run, inputs in self._inputs.items():
            for earlier, path in inputs:
                spoilt = path not in kept and any(map(self._is_stale, self._writes[earlier, path]))
                if spoilt or earlier in found:
                    found.add(run)
        return found


def _abandons_a_script(skip: Skip) -> bool:
    """A script failed under another's `try`."""
    return skip.cause == "error" and any(not stretch.last for stretch in skip.stretches)
