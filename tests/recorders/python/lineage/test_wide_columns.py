"""A wide table keeps each column's rows apart, and work on one column does not visit the others."""

import pytest

from replaudit.provenance.events import Gap

PRELUDE = """
    import cProfile, gc, pstats
    import polars as pl

    def widened(df, count=100):
        return pd.concat([df, *(df.row.rename(f"v{j}") for j in range(count))], axis=1).copy()

    def recorder_calls(work, table):
        work(table)
        gc.collect()
        with cProfile.Profile() as profile:
            work(table)
        counts = pstats.Stats(profile).stats.items()
        return sum(count for (file, _, _), (count, *_) in counts if "recorders" in file)
"""

FOLLOWED = [
    "d['v70'] = d.v3.values[::-1]; d.v70",
    "d['v70'] = d.v3.values[::-1]; d.v71",
    "d['new'] = d.v3.shift(2); d.sample(30).new",
    "d['v70'] = d.v3.values[::-1]; d[d.x > 0].sort_values('z').iloc[2:].v70",
    "d = d.assign(v5=d.v5.values[::-1]); d.drop(columns='v2').v5",
    "d.loc[:9, 'v40'] = d.v1.values[-10:]; d.v40",
    "d['v1'] = d.v1.values[::-1]; (d.filter(like='v') * 1).v1",
    "d['v1'] = d.v1.values[::-1]; at = np.arange(60); e = d.iloc[at]; at[:] = 0; e.v1",
    "g = d.groupby('region'); d['late'] = d.v1.values[::-1]; g['late'].shift()",
    "p = pl.from_pandas(d).with_columns(pl.col('v1').shift(2), new='v2'); p['v1']",
    "p = pl.from_pandas(d).with_columns(new=pl.col('v1').shift(2)); p[9:]['new']",
    "a = d.filter(like='v').to_numpy().copy(); a[:, 50] = a[::-1, 2].copy(); a[5:, 50]",
]
ONE_COLUMN = [
    "d['v7'] = (d['v7'] - d['v7'].mean()) / d['v7'].std()",
    "d.loc[d['v7'] > 50, 'v7'] = 0",
    "d['v7'] = d['v7'].fillna(d['v7'].median())",
    "d['v7'] = d.groupby('region')['v7'].transform('mean')",
    "d.assign(v7=d['v7'] * 2)",
    "d[d.won == 1]['v7'].mean()",
]


@pytest.fixture(scope="module")
def outcome(run_studies):
    studies = {}
    for chain in FOLLOWED:
        *steps, last = chain.split("; ")
        studies[chain] = "\n".join(["d = widened(df)", *steps, f"return probe({last})"])
    for work in ONE_COLUMN:
        studies[work] = f"""
            def work(d):
                {work}
            return [recorder_calls(work, widened(df, count)) for count in (100, 600)]
        """
    return run_studies(studies, PRELUDE)


@pytest.mark.parametrize("chain", FOLLOWED)
def test_each_column_has_its_true_rows(outcome, chain):
    study = outcome(chain)
    assert study.events(Gap) == []
    (fit,) = study.fits
    assert study.recording.numbers(fit.outcome) == study.value


@pytest.mark.parametrize("work", ONE_COLUMN)
def test_the_recorder_does_no_more_for_one_column_of_a_wider_table(outcome, work):
    narrow, wide = outcome(work).value
    assert 0 < wide < narrow + 250
