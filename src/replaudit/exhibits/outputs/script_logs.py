"""What each script printed, row by row with the line of code that printed it."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from replaudit.exhibits.outputs import printed_text
from replaudit.exhibits.outputs.excerpts import excerpt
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
        with log.open("rb") as file:
            part = excerpt(file)
        lines = part.lines
        if cut := cut_of(log):
            message = f"{script} printed too much, and {cut.end - cut.start:,} bytes"
            yield Remark(message=f"{message} in the middle of its log were not kept.", file=script)
        if part.left_out:
            message = f"{script} printed too much, and {part.left_out:,} lines of its log"
            yield Remark(message=f"{message} were not read.", file=script)
        marks = sorted(prints.get(run, ()), key=lambda mark: mark.offset)
        offsets = [cut.moved(mark.offset) if cut else mark.offset for mark in marks]
        origins = [Origin(), *(Origin(m.place if m.file else None, m.id) for m in marks)]
        for section in printed_text.read_all(part.text):
            # A line's end says more than its start, which an earlier statement may have printed.
            last = (part.ends[line - 1] - len(lines[line - 1][-2:]) for line in section.lines)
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
                abridged=any(_DOTS.search(lines[line - 1]) for line in section.lines),
            )
