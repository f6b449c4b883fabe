"""Rows and predictions that pass through iterators, starred names and the study's own objects."""

import pytest

PRELUDE = """
import dataclasses, itertools
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

def fit(part):
    return LinearRegression().fit(part[["x", "z"]], part.spend)

def fit_lists(x, y):
    LinearRegression().fit(np.array(x)[:, None], np.array(y))

@dataclasses.dataclass
class Result:
    made: np.ndarray
"""
ALL = list(range(1, 61))
FITTED = {
    "chunks": ("fit(pd.concat(pd.read_csv('towns.csv', chunksize=25)))", ALL),
    "generator": ("fit(pd.concat(df[a:a + 5] for a in (10, 0)))", [*ALL[10:15], *ALL[:5]]),
    "values": ("fit(pd.concat({1: df[5:9], 2: df[:3]}.values()))", [*ALL[5:9], *ALL[:3]]),
    "mapped reader": ("fit(pd.concat(map(pd.read_csv, ['towns.csv']))[7:])", ALL[7:]),
    "starred lines": (
        """
        header, first, *lines = open("towns.csv").readlines()
        rows = [line.split(",") for line in lines]
        fit_lists([float(row[2]) for row in rows], [float(row[8]) for row in rows])
        """,
        ALL[1:],
    ),
    "starred fields": (
        """
        x, y = [], []
        for number, *rest in df[["row", "x", "spend"]][3:].itertuples(index=False):
            x.append(rest[0]); y.append(rest[1])
        fit_lists(x, y)
        """,
        ALL[3:],
    ),
}
SCORED = {
    "sum": "r2_score(y, sum(model.predict(X) for _ in 'ab') / 2)",
    "chain": "r2_score(y, list(itertools.chain.from_iterable([made[:5], made[5:]])))",
    "asdict": "r2_score(y, dataclasses.asdict(Result(made))['made'])",
    "by column": "pd.DataFrame({'a': made}).apply(lambda column: r2_score(y, column))",
}
SPLIT = "model, X, y = fit(df[:45]), df[['x', 'z']][40:], df.spend[40:]; made = model.predict(X)\n"


@pytest.fixture(scope="module")
def outcome(run_studies):
    studies = {name: body for name, (body, _) in FITTED.items()}
    return run_studies(studies | {name: SPLIT + body for name, body in SCORED.items()}, PRELUDE)


@pytest.mark.parametrize("name", FITTED)
def test_a_fit_has_the_files_own_rows(outcome, name):
    found = outcome(name)
    (fit,) = found.fits
    provenance = found.recording.provenance
    assert [each.kind for each in provenance.index.sources(provenance.fitted_rows(fit))] == ["file"]
    assert found.recording.numbers(fit.outcome) == FITTED[name][1]


@pytest.mark.parametrize("name", SCORED)
def test_predictions_reach_their_score(outcome, name):
    assert outcome(name).scores == [("r2", 20, 5, 0)]


def test_nothing_is_lost(outcome):
    assert outcome("sum").recording.gaps == []
