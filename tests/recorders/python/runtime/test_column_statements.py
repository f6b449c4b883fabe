"""Statements that a loop runs on one column after another leave the trace that tracing would."""

import math

import pytest

from replaudit.provenance.events import Gap, Learn

PRELUDE = """
    import cProfile, pstats
    from scipy.stats import zscore

    def widened(df):
        # Only some columns have holes, a late one is of truth values, and one is constant.
        made = {f"v{j}": (df.gap if j % 7 == 3 else df.x) * (j + 1) for j in range(80)}
        df = df.assign(**made).assign(v70=df.x > 0, v71=1.0)
        return df, list(made)

    def recorder_calls(work, *values):
        with cProfile.Profile() as profile:
            result = work(*values)
        counts = pstats.Stats(profile).stats.items()
        return sum(count for (_, _, name), (count, *_) in counts if name == "finish"), result
"""
STUDY = """
    import io
    d, names = widened(df)
    d = pd.read_csv(io.StringIO(d.to_csv(index=False)))
    def work(d, train, X, weight):
        kept = {{}}
        for j, c in enumerate(names):
            {}
        return d, X
    X = d[names].to_numpy(float).copy()
    calls, (d, X) = recorder_calls(work, d, d.iloc[:40], X, d.z)
    for c in [*names[-12:], *d.columns[-3:]]:
        Probe().fit(d[[c]], d.won)
    for j in range(74, 80):
        Probe().fit(X[:, j], d.won)
    return calls, d.to_json(), str(X.tolist())
"""

LET_GO = [
    "d[c] = (d[c] - d[c].mean()) / d[c].std()",
    "d[c + '_z'] = zscore(d[c].astype(float))",
    "d[f'log_{c}'] = np.log1p(d[c].astype(float).abs()) * weight / d.x",
    "d[c] = d[c].fillna(d[c].median())",
    "d[c] = d[c] - train[c].mean()",
    "d[c] = d[c].astype(float); d[c] -= d.groupby('region')[c].transform('mean')",
    "own = d[c] * 1.0; low, high = own.quantile([0.1, 0.9]); d[c] = own.clip(low, high)",
    "own = d[c] * 1.0; m = own.mean(); d[c] = own - m; print(end=''); d['last'] = d.x - m",
    "d[c] = d[c] * 1.0; print(end=''); d.loc[d[c] > 1, c] = d[c].mean()",
    "d[c] = d[c] * 1.0; print(end=''); d.loc[d[c] > 50, c] = np.nan",
    "d = pd.DataFrame({'won': d.won, **{n: d[n] - d[n].mean() for n in names}}); break",
    "if (d[c] * 1.0).std() > 0: kept[c] = (d[c] * 1.0).rank() / d[c].count()",
    "m = (d[c] * 2.0).mean(); d = d.assign(v79=d.v79 - m) if j == 60 else d",
    "d = d[[n for n in names if not d[n].corr(d.won) > 2] + ['won']]; break",
    "d = d[[n for n in names if d[n].corr(d.x) > 0.9 or n > 'v6'] + ['won']]; break",
    "X[:, j] = (X[:, j] - np.nanmean(X[:, j])) / 2",
    "d[c] = d[c].rank(); print(end=''); d[c] = d[c] / d[c].max()",
]
TRACED = [
    "d[c] = d[c].shift(j % 3)",
    "d[c] = d[c].values[::-1]",
    "d[c] = d[c] - d[c][d[c] > 0].mean()",
    "d[c] = d[c].where(d[c] < 60).fillna(d[c].mean())",
    "d[c] = d.groupby(c)['won'].transform('mean')",
    "d[c] = d[c] * 1.0 + train[c] * np.random.default_rng(j).random()",
]


@pytest.fixture(scope="module")
def outcomes(run_studies):
    studies = {body: STUDY.format(body) for body in LET_GO + TRACED}
    return [run_studies(studies, PRELUDE, allowance) for allowance in (0, math.inf)]


def account(study):
    """Each step and each fit, without the ids, which differ between runs."""
    trace, numbers = study.recording.provenance.trace, study.recording.numbers

    def data(lineage):
        return sorted(lineage.columns), numbers(lineage) if lineage.strands else None

    def step(event):
        passes = [number for _, number in event.passes]
        groups = event.groups and event.groups.values.tolist()
        return event.step, event.kind, event.line, passes, groups, data(event.data), event.common

    fits = [
        (data(fit.features), [step(trace.get(Learn, each)) for each in fit.features.learned])
        for fit in study.fits
    ]
    return list(map(step, study.events(Learn))), fits


@pytest.mark.parametrize("body", LET_GO + TRACED)
def test_the_values_the_steps_and_the_fits_are_those_of_a_full_trace(outcomes, body):
    let_go, traced = (outcome(body) for outcome in outcomes)
    assert let_go.events(Gap) == []
    assert let_go.value[1:] == traced.value[1:]
    assert len(let_go.fits) == 21
    assert account(let_go) == account(traced)


@pytest.mark.parametrize("body", LET_GO)
def test_most_columns_run_as_written(outcomes, body):
    let_go, traced = (outcome(body).value[0] for outcome in outcomes)
    assert let_go < 0.6 * traced


def test_a_late_column_has_the_step_that_saw_it(outcomes):
    study = outcomes[0](LET_GO[4])
    _, fits = account(study)
    (columns, rows), ((name, _, _, passes, _, seen, _),) = fits[11]
    assert (columns, rows) == (["v79"], list(range(1, 61)))
    assert (name, passes, seen) == ("mean", [80], (["v79"], list(range(1, 41))))
