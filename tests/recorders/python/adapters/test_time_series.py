"""Forecasts of statsmodels, and the ways in which studies gather them. Rows 1-48 are fitted."""

import pytest

from replaudit.provenance.events import Predict

PRELUDE = """
import statsmodels.api as sm
from sklearn.metrics import mean_absolute_error as mae
from statsmodels.tsa.api import ARDL, ARIMA, VAR, VECM, AutoReg, ETSModel, Holt, STLForecast
from statsmodels.tsa.api import ExponentialSmoothing
from statsmodels.tsa.forecasting.theta import ThetaModel
warnings.simplefilter("ignore")

def dated(df):
    df.index = pd.date_range("2001-01-01", periods=60, freq="MS")
    return df.spend, df.spend[:48], df.spend[48:]

def ar(series):
    return AutoReg(series, 1).fit()

def space(series, **options):
    return sm.tsa.SARIMAX(series, order=(1, 0, 0), **options)

class Level(sm.tsa.statespace.MLEModel):
    start_params = [1.0]

    def __init__(self, values):
        super().__init__(values, k_states=1, initialization="approximate_diffuse")
        self["design"] = self["transition"] = self["selection"] = self["obs_cov"] = [[1.0]]

    def update(self, params, **options):
        self["state_cov", 0, 0] = super().update(params, **options)[0] ** 2
"""

HELD_OUT = {
    "arima": "mae(test, ARIMA(train, order=(1, 1, 0)).fit().forecast(12))",
    "to a date": "mae(test, ar(train).forecast(test.index[-1]))",
    "between positions": "mae(test, ar(train).predict(48, 59))",
    "across the end": "mae(test, ar(train).predict(start=40, end=59)['2005':])",
    "a list of lags": "mae(test, AutoReg(train.values, [1, 3]).fit().forecast(12))",
    "regressors": """
        model = space(train, exog=df[["x"]][:48]).fit(disp=0)
        mae(test, model.get_forecast(12, exog=df[["x"]][48:]).predicted_mean)""",
    "distributed lags": """
        model = ARDL(train, 1, df[["x"]][:48], 1).fit()
        mae(test, model.predict(48, 59, exog_oos=df[["x"]][48:]))""",
    "summary frame": "mae(test, space(train).fit(disp=0).get_forecast(12).summary_frame()['mean'])",
    "holt-winters": "mae(test, ExponentialSmoothing(train, 'add').fit().forecast(12))",
    "holt by dates": """
        model = Holt(train, initialization_method="heuristic").fit()
        mae(test, model.predict(test.index[0], test.index[-1]))""",
    "ets": "mae(test, ETSModel(train).fit(disp=0).get_prediction(48, 59).predicted_mean)",
    "theta": "mae(test, ThetaModel(train).fit().forecast(12))",
    "stl": "mae(test, STLForecast(train, AutoReg, model_kwargs={'lags': 1}).fit().forecast(12))",
    "own class": "mae(test, Level(train).fit(disp=0).forecast(12))",
    "var": """
        both = df[["spend", "z"]][:48]
        made = VAR(both).fit(2).forecast(both.values[-2:], steps=12)
        mae(test, pd.DataFrame(made, index=test.index, columns=both.columns).spend)""",
    "var with bounds": """
        model = VAR(df[["spend", "z"]][:48]).fit(1)
        middle, low, high = model.forecast_interval(model.endog[-1:], 12)
        mae(test, middle[:, 0])""",
    "var from each origin": """
        values = df[["spend", "z"]].values
        model = VAR(values[:48]).fit(2)
        mae(test, [model.forecast(values[t - 2 : t], 1)[0, 0] for t in range(48, 60)])""",
    "vecm": "mae(test, VECM(df[['spend', 'z']][:48]).fit().predict(steps=12)[:, 0])",
    "appended": "mae(test, ar(train).append(test).fittedvalues[-12:])",
    "extended": "mae(test, space(train).fit(disp=0).extend(test).predict())",
    "applied": "mae(test, space(train).fit(disp=0).apply(y).predict(test.index[0], dynamic=True))",
    "residuals of new periods": "np.mean(ar(train).apply(y).resid[-12:] ** 2)",
    "filtered": "mae(test, space(y).filter(space(train).fit(disp=0).params).predict(48))",
    "blanked": """
        hidden = y.copy()
        hidden.iloc[48:] = np.nan
        mae(test, space(hidden).fit(disp=0).predict(48))""",
    "errors of each origin by apply": """
        made = pd.concat({t: ar(y[:t]).forecast(3) for t in (48, 51, 54, 57)}, axis=1)
        errors = made.apply(lambda column: y - column).reindex(made.index)
        by_horizon = errors.apply(lambda column: column.dropna().reset_index(drop=True))
        (by_horizon**2).mean(axis=1) ** 0.5""",
    "own differences": """
        model = sm.tsa.SARIMAX(train, order=(1, 1, 0), simple_differencing=True).fit(disp=0)
        mae(y.diff()[48:], model.forecast(12))""",
    "differences summed up": """
        changes = ar(np.log(train + 20).diff().dropna()).forecast(12)
        mae(test, np.exp(np.log(train.iloc[-1] + 20) + changes.cumsum()) - 20)""",
    "differences of an array": """
        made = []
        for t in range(48, 60):
            past = y.values[:t]
            made.append(past[-1] + ar(np.diff(past)).forecast()[0])
        mae(test, made)""",
    "differences summed up in a loop": """
        levels = [train.iloc[-1]]
        for change in ar(train.diff().dropna()).forecast(12):
            levels.append(levels[-1] + change)
        mae(test, levels[1:])""",
    "errors by horizon": """
        errors = np.zeros((4, 3))
        for k, t in enumerate(range(48, 60, 3)):
            errors[k] = y.values[t : t + 3] - ar(y.values[:t]).forecast(3)
        np.sqrt((errors**2).mean(axis=0))""",
    "history in a list": """
        history, made = [value for value in train], []
        for value in test:
            made.append(ar(history).forecast()[0])
            history.append(value)
        math.sqrt(mae(test, made))""",
    "forecasts fed back": """
        history = train.tolist()
        for _ in range(12):
            history.append(ar(history).forecast()[0])
        mae(test, history[48:])""",
    "state updated in a loop": """
        model, made = space(train).fit(disp=0), []
        for t in range(12):
            made.append(model.forecast())
            model = model.extend(test[t : t + 1])
        ((pd.concat(made) - y).dropna() ** 2).mean()""",
    "refitted in a loop": """
        model, made = ar(train), pd.Series(index=test.index, dtype=float)
        for date in test.index:
            made[date] = model.forecast().iloc[0]
            model = model.append(test[date:date], refit=True)
        (made - test).abs().mean()""",
    "third step of a rolling window": """
        errors = [y.iloc[t + 2] - ar(y[t - 30 : t]).forecast(3).iloc[-1] for t in range(46, 58)]
        np.mean(np.square(errors))""",
    "dict by date": """
        made = {}
        for date in test.index:
            made[date] = ar(y[y.index < date]).forecast().iloc[0]
        mae(test, pd.Series(made))""",
    "values of a dict": """
        made = {}
        for t in range(48, 60):
            made[t] = float(ar(y.values[:t]).forecast()[0])
        mae(test, list(made.values()))""",
    "dict comprehension": """
        made = {y.index[t]: ar(y[:t]).forecast().iloc[0] for t in range(48, 60)}
        (pd.Series(made) - test).abs().mean()""",
    "dicts as columns": """
        made = dict(zip(test.index, ar(train).forecast(12)))
        table = pd.DataFrame({"ar": made, "actual": y}).dropna()
        mae(table.actual, table.ar)""",
    "looked up by date": """
        made = {date: value for date, value in ar(train).forecast(12).items()}
        np.mean([abs(y[date] - made[date]) for date in test.index])""",
    "history with a star": """
        mae(test, [ar([*train, *test[:t]]).forecast()[0] for t in range(12)])""",
    "dict of lists": """
        made = {"ar": [], "actual": []}
        for t in range(48, 60):
            made["ar"].append(ar(y[:t]).forecast().iloc[0])
            made["actual"].append(y.iloc[t])
        table = pd.DataFrame(made)
        mae(table.actual, table.ar)""",
    "records filled by key": """
        rows = []
        for t in range(48, 60):
            row = {}
            row["date"] = y.index[t]
            row["ar"] = ar(y[:t]).forecast().iloc[0]
            rows.append(row)
        table = pd.DataFrame(rows).merge(y.rename_axis("date").reset_index(), on="date")
        mae(table.spend, table.ar)""",
    "records by keyword": """
        rows = []
        for t in range(48, 60):
            rows.append(dict(ar=ar(y[:t]).forecast().iloc[0], actual=y.iloc[t]))
        table = pd.DataFrame(rows)
        mae(table.actual, table.ar)""",
    "tuples": """
        rows = [(y.index[t], y.iloc[t], ar(y[:t]).forecast().iloc[0]) for t in range(48, 60)]
        table = pd.DataFrame(rows, columns=["date", "actual", "ar"]).set_index("date")
        mae(table.actual, table.ar)""",
    "rows set by label": """
        table = pd.DataFrame(columns=["actual", "ar"])
        for t in range(48, 60):
            table.loc[y.index[t]] = [y.iloc[t], ar(y[:t]).forecast().iloc[0]]
        mae(table.actual, table.ar)""",
}

IN_SAMPLE = {
    "fitted values": "mae(test, ar(y).fittedvalues[-12:])",
    "smoother": "mae(test, ExponentialSmoothing(y).fit().fittedvalues['2005':])",
    "dynamic": "mae(test, space(y).fit(disp=0).get_prediction(48, dynamic=True).predicted_mean)",
    "refitted": "mae(test, ar(train).append(test, refit=True).predict(48, 59))",
    "fitted var": "mae(test, VAR(df[['spend', 'z']]).fit(2).fittedvalues.spend[-12:])",
    "parameters of all rows": "mae(test, ar(y).apply(train).forecast(12))",
}

MISALIGNED = {
    "beyond the end": "mae(test, ar(y).forecast(12))",
    "one period early": "mae(test, ar(train).predict(47, 58))",
    "a gap before the test": "mae(test, ar(y[:40]).forecast(12))",
    "origin one too late": "mae(test, [ar(y[: t + 1]).forecast().iloc[0] for t in range(48, 60)])",
}

OTHERS = {
    "naive": "mae(test, y.shift(12)[48:])",
    "constant smoothing": """
        model = ExponentialSmoothing(y).fit(smoothing_level=0.3, optimized=False)
        mae(test, model.fittedvalues[48:])""",
    "smoothed states": """
        model = space(train).fit(disp=0).apply(y)
        mae(test, model.predict(48, information_set="smoothed"))""",
    "latest observations": """
        model = space(train).fit(disp=0).append(test)
        model.predict(48, 52, dynamic=2), model.predict(59, 61)""",
}


@pytest.fixture(scope="module")
def outcome(run_studies):
    def body(code):
        return "y, train, test = dated(df)\n" + code.replace("\n        ", "\n")

    studies = HELD_OUT | IN_SAMPLE | MISALIGNED | OTHERS
    return run_studies({name: body(code) for name, code in studies.items()}, PRELUDE)


def gaps_of(found):
    return [gap for gap in found.recording.gaps if int(gap.partition(":")[0]) in found.lines]


@pytest.mark.parametrize("name", HELD_OUT)
def test_forecasts_are_held_out_and_meet_their_own_periods(outcome, name):
    assert gaps_of(outcome(name)) == []
    assert [score[1:] for score in outcome(name).scores] == [(12, 0, 0)]


@pytest.mark.parametrize("name", ["naive", "constant smoothing"])
def test_a_forecast_that_estimates_nothing_is_a_benchmark(outcome, name):
    [scoring] = outcome(name).scorings
    assert (scoring.fits, gaps_of(outcome(name))) == ((), [])


@pytest.mark.parametrize("name", IN_SAMPLE)
def test_periods_that_were_fitted_are_in_sample(outcome, name):
    assert [score[1:] for score in outcome(name).scores] == [(12, 12, 0)]


@pytest.mark.parametrize("name", MISALIGNED)
def test_forecasts_against_other_periods_are_misaligned(outcome, name):
    assert [scoring.mismatched for scoring in outcome(name).scorings] == [12]


def test_a_smoothed_state_is_no_forecast(outcome):
    [gap] = gaps_of(outcome("smoothed states"))
    assert "lost its predictions in predict()" in gap


def test_a_prediction_names_its_period_and_the_latest_observation_that_it_used(outcome):
    found = outcome("latest observations")
    numbers = found.recording.numbers
    assert [
        (numbers(each.period), each.ahead.values.tolist(), numbers(each.features))
        for each in found.events(Predict)
    ] == [
        ([49, 50, 51, 52, 53], [0] * 5, [48, 49, 50, 50, 50]),
        ([60, 60, 60], [0, 1, 2], [59, 60, 60]),
    ]
