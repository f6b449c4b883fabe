"""Changes in place, which reach other tables before pandas 3 and do not since."""

from datetime import date

import pytest
from recording import record

from replaudit.provenance.events import Failure, Learn
from replaudit.sandbox.environments.python.installer import Request, install

START = """
import pandas as pd
class Model:
    def fit(self, X, y): pass
    def predict(self, X): pass
"""
FILLED = [
    "df['gap'].fillna(df.gap.mean(), inplace=True)",
    "df.gap.replace(float('nan'), df.gap.mean(), inplace=True)",
    "df['gap'][df.gap.isna()] = df.gap.mean()",
    "df.fillna(df.mean(), inplace=True)",
]
UNCHANGED = [
    "df['x'].fillna(df.x.mean(), inplace=True)",
    "df.gap = df.gap.fillna(0); df.fillna(df.mean(), inplace=True)",
    "df.fillna(0, inplace=True); df['x'] += 1",
    "own = df['gap']; own.fillna(0, inplace=True)",
]


def run(towns, python):
    read, fit = "df = pd.read_csv('towns.csv')[['x', 'gap', 'won']]", "df[['x', 'gap']], df.won"
    lines = [f"{read}; {change}; Model().fit({fit})" for change in [*FILLED, *UNCHANGED]]
    (towns / "study.py").write_text(START + "\n".join(lines))
    recording = record(towns, "study.py", python)
    assert not recording.gaps
    return recording.provenance


@pytest.fixture(scope="module")
def older_python():
    request = Request(frozenset({"pandas"}), era=date(2025, 6, 30))
    return install(request, None, print).executable


def test_before_pandas_3_the_table_takes_the_step_and_keeps_its_rows(towns, older_python):
    provenance = run(towns, older_python)
    steps = {step.id: step.step for step in provenance.trace.all(Learn)}
    found = [[steps[each] for each in fit.features.learned] for fit in provenance.fits]
    assert found == [["mean"]] * len(FILLED) + [[]] * len(UNCHANGED)
    assert not any(fit.features.lost for fit in provenance.fits)
    assert not provenance.trace.all(Failure)


def test_a_change_that_pandas_3_ignores_is_a_failure(towns, python):
    provenance = run(towns, python)
    failed = [failure.line for failure in provenance.trace.all(Failure)]
    assert failed == [fit.line for fit in provenance.fits[:3]]
