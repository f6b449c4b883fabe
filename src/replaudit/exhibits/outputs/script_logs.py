"""What each script printed, row by row with the line of code that printed it."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from replaudit.exhibits.limits import MOST_LINES
from replaudit.exhibits.outputs import printed_text
from replaudit.exhibits.outputs.output import TEXT, Origin, Output
from replaudit.grouping import grouped
from replaudit.provenance.events import Print
from replaudit.provenance.trace import Trace
from replaudit.result import Remark
from replaudit.sandbox.isolation.long_logs import cut_of
from replaudit.sandbox.running.rerun import Rerun

_DOTS = re.compile(rb"\s\.\.\.\s+[-\d]")


def printed(done: Rerun, trace: Trace) -> Iterator[Output | Remark]:
    prints = grouped(trace.all(Print), lambda mark: trace.runs[mark.id])
    for run, log in enumerate(done.printed, 1):
        script = done.runs[run - 1].script
        lines = log.read_bytes().splitlines(keepends=True)
        if cut := cut_of(log):
            message = f"{script} printed too much, and {cut.end - cut.start:,} bytes"
            yield Remark(message=f"{message} in the middle of its log were not kept.", file=script)
        # Results come last, after whatever a long loop printed.
        if skipped := max(len(lines) - MOST_LINES + 1, 0):
            message = f"{script} printed {len(lines):,} lines, and only the last {MOST_LINES:,}"
            yield Remark(message=f"{message} were read.", file=script)
        # The end of a line says more than its start, which an earlier statement may have printed.
        ends = list(accumulate(map(len, lines)))[skipped:]
        marks = sorted(prints.get(run, ()), key=lambda mark: mark.offset)
        offsets = [cut.moved(mark.offset) if cut else mark.offset for mark in marks]
        origins = [Origin(), *(Origin(mark.place if mark.file else None) for mark in marks)]
        for section in printed_text.read(b"".join(lines[skipped:]).decode(errors="replace")):
            last = (ends[line - 1] - len(lines[skipped + line - 1][-2:]) for line in section.lines)
            rows = [origins[bisect_right(offsets, offset)] for offset in last]
            origin = rows[0] if rows else Origin()
            name = f"the text that {script} printed"
            if section.name != TEXT:
                name = f"the table printed at {origin.place or script}"
            yield Output(
                name,
                "printed",
                section.sheet,
                section=section.name,
                run=run,
                origin=origin,
                origins=rows,
                abridged=any(_DOTS.search(lines[skipped + line - 1]) for line in section.lines),
            )
