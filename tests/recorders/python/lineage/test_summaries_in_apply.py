"""Summaries that a function of single rows works out for itself."""

import pytest

from replaudit.provenance.events import Learn

STUDIES = {
    "df.apply(lambda row: row[['x', 'z']].mean(), axis=1)": [],
    "df.row.apply(lambda row: df.won[df.row <= row].mean())": [],
    "df.gap.apply(lambda gap: df.gap.median() if gap != gap else gap)": ["median"],
    "df.apply(fill, axis=1)": ["mean", "mean"],
}
START = """
def fill(row):
    if row.gap == row.gap:
        return row.gap
    return df.gap[df.won == row.won].mean()
"""


@pytest.fixture(scope="module")
def outcome(run_studies):
    return run_studies({code: f"{START}Probe().fit({code}, df.won)" for code in STUDIES})


@pytest.mark.parametrize(("study", "steps"), STUDIES.items())
def test_a_few_that_fill_many_rows_are_steps(outcome, study, steps):
    learned = outcome(study).fits[0].features.learned
    assert [step.step for step in outcome(study).events(Learn) if step.id in learned] == steps
