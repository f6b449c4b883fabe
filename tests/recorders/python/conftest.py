"""Run many small studies in one interpreter, as importing the libraries takes most of the time."""

import json
import random
from dataclasses import dataclass
from textwrap import dedent, indent

import pytest
from recording import Recording, record

PRELUDE = """\
import copy, csv, json, math, pickle, random, statistics, traceback, warnings
import numpy as np
import pandas as pd
warnings.simplefilter("ignore")

class Probe:
    def fit(self, X, y): pass
    def predict(self, X): pass

def probe(values):
    Probe().fit(values, values)
    return [int(v) if v == v else 0 for v in np.asarray(values, float).ravel().tolist()]

def run(name, study):
    try:
        found = {"value": study(pd.read_csv("towns.csv"))}
    except Exception:
        found = {"error": traceback.format_exc()}
    print(json.dumps({"name": name, **found}))
"""


def write_towns(folder):
    """60 rows. `row` is the row's number, and `size` is that plus a half."""
    chance = random.Random(0)
    lines = ["row,size,x,z,gap,region,year,won,spend"]
    for row in range(1, 61):
        x, z = round(chance.gauss(0, 1), 4), round(chance.gauss(0, 1), 4)
        gap = "" if row % 10 == 0 else round(chance.random(), 4)
        won, spend = int(x + chance.gauss(0, 1) > 0), round(2 * x + chance.gauss(0, 1), 4)
        region, year = "abc"[row % 3], 2000 + (row - 1) // 3
        lines.append(f"{row},{row + 0.5},{x},{z},{gap},{region},{year},{won},{spend}")
    (folder / "towns.csv").write_text("\n".join(lines) + "\n")


@dataclass(frozen=True)
class Outcome:
    """What one of the studies returned, and its part of the trace."""

    recording: Recording
    lines: range
    value: object

    def _own(self, event):
        return any(place.line in self.lines for place in event.site)

    @property
    def fits(self):
        return [fit for fit in self.recording.provenance.fits if self._own(fit)]

    @property
    def scorings(self):
        return [s for s in self.recording.provenance.scorings if self._own(s.score)]

    @property
    def scores(self):
        return [(s.score.metric, s.rows, s.in_fit, s.mismatched) for s in self.scorings]

    def events(self, kind):
        return [event for event in self.recording.provenance.trace.all(kind) if self._own(event)]


@pytest.fixture
def towns(tmp_path):
    write_towns(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def run_studies(python, tmp_path_factory):
    """Each study is the body of a function of `df`, the table of towns."""

    def run(studies, prelude="", allowance=None):
        folder = tmp_path_factory.mktemp("studies")
        write_towns(folder)
        script, lines = PRELUDE + dedent(prelude), {}
        for name, body in studies.items():
            first = script.count("\n") + 1
            script += f"def study(df):\n{indent(dedent(body).strip(), '    ')}\n"
            lines[name] = range(first, script.count("\n") + 1)
            script += f"run({name!r}, study)\n"
        (folder / "study.py").write_text(script)
        recording = record(folder, "study.py", python, allowance=allowance)
        assert recording.status == 0, recording.stderr
        reports = [json.loads(line) for line in recording.stdout.splitlines() if line[:1] == "{"]

        def outcome(name):
            (report,) = [report for report in reports if report["name"] == name]
            assert "error" not in report, report["error"]
            return Outcome(recording, lines[name], report["value"])

        return outcome

    return run
