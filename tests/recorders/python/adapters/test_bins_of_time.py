"""Rows that are summed by month. Their days repeat, and are in no order."""

import pytest

from replaudit.provenance.events import Gap

START = """
df["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(df.row * 7 % 25 * 9, unit="D")
dated = df.set_index("day")
"""
SUMS = [
    "dated.row.resample('MS').sum()",
    "dated.sort_index().row.resample('MS').sum()",
    "dated[~dated.index.duplicated()].row.resample('W').sum()",
    "dated.resample('MS').row.sum()",
    "dated.resample('MS').agg({'row': 'sum'}).row",
    "dated.to_period('D').row.resample('M').sum()",
    "df.resample('MS', on='day')['row'].sum()",
    "df.assign(day=df.day.where(df.row > 3)).resample('MS', on='day')['row'].sum()",
    "df.set_index(['region', 'day']).row.resample('MS', level='day').sum()",
    "df.groupby(pd.Grouper(key='day', freq='MS')).row.sum()",
    "dated.groupby(pd.Grouper(freq='W')).row.sum()",
    "df.groupby(['region', pd.Grouper(key='day', freq='MS')]).row.sum()",
    "df.groupby(df.day.dt.to_period('M')).row.sum().to_timestamp()",
    "df.groupby('day').row.sum().resample('MS').sum().asfreq('MS')",
]


@pytest.fixture(scope="module")
def outcome(run_studies):
    return run_studies({code: f"{START}return probe({code})" for code in SUMS})


@pytest.mark.parametrize("study", SUMS)
def test_each_bin_holds_its_own_rows(outcome, study):
    found = outcome(study)
    assert not found.events(Gap)
    index, sums = found.recording.provenance.index, [0] * len(found.value)
    (strand,) = found.fits[0].outcome.strands
    for cells in index.cells(strand):
        for position, number in zip(cells.positions, index.numbers(cells.rows), strict=True):
            sums[position] += number
    assert sums == found.value
