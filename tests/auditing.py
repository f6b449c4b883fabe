"""Audit a study that a test shows inline, and compare the findings with the marks in it.

A line that ends in `#> rule severity` must get that finding. No other error or warning may arise.
"""

import csv
import dataclasses
import math
import random
import re
import textwrap
from pathlib import Path

from replaudit.pipeline.steps import run_audit

MARK = re.compile(r" *#> ([a-z-]+) (error|warning|note)")


def plots(rng, first=1, count=300):
    """Made-up orchard plots; `frost` has missing values."""
    for number in range(first, first + count):
        rain, slope, frost = rng.gauss(70, 15), rng.gauss(8, 3), rng.gauss(12, 4)
        odds = math.exp(0.08 * (rain - 70) - 0.3 * (slope - 8))
        yield {
            "plot": number,
            "soil": rng.choice(["clay", "loam", "sand"]),
            "rain": round(rain, 2),
            "slope": round(slope, 2),
            "frost": "NA" if number % 10 == 0 else round(frost, 2),
            "crop": round(20 + 0.3 * rain - slope + rng.gauss(0, 3), 2),
            "blight": int(rng.random() < odds / (1 + odds)),
            "fire": int(rng.random() < 0.05),
        }


DATA = {
    "plots.csv": lambda: plots(random.Random(1)),
    "later.csv": lambda: plots(random.Random(2), first=1001, count=100),
    "abroad.csv": lambda: plots(random.Random(3), first=2001),
}


def write_study(folder: Path, files):
    """Write the files without their marks, with the data sets that they name; return the marks."""
    marks = set()
    for name, source in files.items():
        lines = textwrap.dedent(source).lstrip("\n").splitlines()
        for number, line in enumerate(lines, 1):
            marks |= {(*mark, name, number) for mark in MARK.findall(line)}
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(MARK.sub("", "\n".join(lines)) + "\n", encoding="utf-8")
        for dataset in (dataset for dataset in DATA if dataset in source):
            rows = list(DATA[dataset]())
            with (folder / dataset).open("w", newline="") as file:
                writer = csv.DictWriter(file, list(rows[0]))
                writer.writeheader()
                writer.writerows(rows)
    return marks


def audit_marked(scratch: Path, files, options, notes_of=None, whole=True, entries=(), blind=0):
    """Notes are compared only for the rule `notes_of`. `blind` seconds allow blind reruns."""
    marks = write_study(scratch / "study", files)
    options = dataclasses.replace(options, recheck=0, blind=blind)
    audit = run_audit(scratch / "study", scratch / "out", options, entries=entries)
    if whole:
        assert all(run.status == "ok" for run in audit.runs), audit.runs
        assert not audit.gaps, audit.gaps
    found = {
        (finding.rule, finding.severity, finding.file, finding.line): finding.message
        for finding in audit.findings
        if finding.severity != "note" or finding.rule == notes_of
    }
    assert found.keys() == marks, found
    return audit


def corrected(rechecks):
    """Their numbers, of which none may be missing."""
    assert [recheck.reason for recheck in rechecks] == [None] * len(rechecks)
    return [recheck.corrected for recheck in rechecks]
