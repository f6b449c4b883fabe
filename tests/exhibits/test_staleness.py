"""A failure excuses the outputs that it touched, and no others."""

import pytest

from replaudit.exhibits.outputs.output import Origin, Output
from replaudit.exhibits.sheet import Sheet
from replaudit.exhibits.staleness import Staleness
from replaudit.provenance.events import Draw, Failure, Print, Source, Write
from replaudit.provenance.trace import Process, Trace

FAILURE = Failure(id=2)


def is_touched(*scripts):
    """For the output of the event with the id 9."""
    trace = Trace(tuple(Process(run, events, ()) for run, events in enumerate(scripts, 1)))
    output = Output("it", "file", Sheet(None, [], []), run=trace.runs[9], origin=Origin(event=9))
    return Staleness(trace).touches(output, 0)


@pytest.mark.parametrize(
    ("scripts", "touched"),
    [
        ([(Print(id=9), Failure(id=10))], False),
        ([(FAILURE, Print(id=9, stale=False))], False),
        ([(FAILURE, Write(id=3, path="a.csv", stale=True)), (Print(id=9, stale=False),)], False),
        ([(Write(id=1, path="a.bin", stale=False), FAILURE), (Print(id=9, stale=False),)], False),
        ([(Draw(id=1, seeded=True), FAILURE, Print(id=9, stale=False))], False),
        ([(FAILURE, Draw(id=3, seeded=True), Print(id=9, stale=False))], True),
        ([(FAILURE, Print(id=9))], True),
        ([(FAILURE, Print(id=9, stale=True))], True),
        ([(FAILURE, Write(id=3, path="a", stale=True), Write(id=9, path="a", stale=False))], True),
        (
            [
                (FAILURE, Write(id=3, path="a.csv", stale=True)),
                (Source(id=4, kind="file", name="a.csv"), Print(id=9, stale=False)),
            ],
            True,
        ),
    ],
)
def test_only_what_came_of_a_failure_is_stale(scripts, touched):
    assert is_touched(*scripts) == touched


PAPER = """# Orchards

## Abstract

Table 1: Printed

| | Mean | SD |
|---|---|---|
| Rain | 41.268 | 7.114 |
| Slope | 9.072 | 3.001 |
| Shade | 12.057 | 2.048 | {mark}

Table 2: Written

| | Mean | SD |
|---|---|---|
| Wind | 17.331 | 4.219 |
| Frost | 6.905 | 1.877 |
| Hail | 3.914 | 0.652 |
"""
SCRIPTS = {
    "study.R": """
        sound <- data.frame(mean = c(41.268, 9.072, 12.056), sd = c(7.114, 3.001, 2.048))
        raw <- data.frame(mean = c(17.331, 6.905, 3.014), sd = c(4.219, 1.877, 0.652))
        raw <- clean(raw)
        print(sound)
        print(raw)
        sink("raw.txt")
        print(raw)
        sink()
        runif(1)
    """,
    "study.py": """
        sound = "mean sd\\n41.268 7.114\\n9.072 3.001\\n12.056 2.048\\n"
        raw = "mean sd\\n17.331 4.219\\n6.905 1.877\\n3.014 0.652"
        out = open("raw.txt", "w")
        raw = clean(raw)
        print(sound)
        print(raw, file=out)
        out.close()
        import random
        random.random()
    """,
}


@pytest.mark.parametrize("script", SCRIPTS)
def test_the_recorders_tell_stale_output_from_sound(study, script):
    """Nor does a later draw excuse the last digit."""
    paper = PAPER.format(mark="#> table-mismatch error")
    audit = study({script: SCRIPTS[script], "paper.md": paper}, whole=False)
    assert [table.status for table in audit.tables] == ["differs", "inconclusive"]
