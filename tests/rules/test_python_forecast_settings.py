"""Python forecasts whose order or transformation was chosen on a series."""

from textwrap import dedent

START = """\
import numpy as np, pandas as pd
from scipy import special, stats
from sklearn.metrics import mean_absolute_error as mae
from statsmodels.tsa.api import VAR, AutoReg
from statsmodels.tsa.ar_model import ar_select_order
d = pd.read_csv("plots.csv")[:100]
y, both = d.crop.abs() + 20, d[["crop", "rain"]]
train, test = y[:80], y[80:]
def forecast(series, lags=1):
    return AutoReg(series, lags).fit().forecast(20)
"""


def test_settings_from_the_training_periods_are_sound(py):
    code = """
    print(ar_select_order(y, 3).ar_lags, stats.boxcox(y)[1])
    print(mae(test, forecast(train, ar_select_order(train, 3).ar_lags)))
    criteria = {p: AutoReg(train, p).fit().aic for p in (1, 2, 3)}
    print(mae(test, forecast(train, min(criteria, key=criteria.get))))
    shaped, power = stats.boxcox(train)
    print(mae(test, special.inv_boxcox(forecast(shaped), power)))
    print(mae(stats.boxcox(test, power), forecast(shaped)))
    print(mae(test, special.inv_boxcox(forecast(stats.boxcox(y, 0.5)[:80]), 0.5)))
    """
    py(START + dedent(code))


def test_settings_from_the_whole_series_leak(py):
    code = """
    lags = ar_select_order(y, 3).ar_lags
    print(mae(test, AutoReg(train, lags).fit().forecast(20)))  #> leaky-preprocessing error
    criteria = {p: AutoReg(y, p).fit().aic for p in (1, 2, 3)}
    model = AutoReg(train, min(criteria, key=criteria.get)).fit()
    print(mae(test, model.forecast(20)))  #> leaky-preprocessing error
    order = VAR(both).select_order(3).aic + 1
    model = VAR(both[:80]).fit(order)
    made = model.forecast(both.values[80 - order : 80], 20)
    print(mae(both[80:], made))  #> leaky-preprocessing error
    shaped, power = stats.boxcox(y)
    print(mae(shaped[80:], forecast(shaped[:80])))  #> leaky-preprocessing warning
    power = stats.boxcox_normmax(y, method="mle")
    made = AutoReg(stats.boxcox(train, lmbda=power), 1).fit().forecast(20)
    print(mae(test, special.inv_boxcox(made, power)))  #> leaky-preprocessing warning
    """
    py(START + dedent(code))


def test_a_decomposition_leaks_only_if_it_saw_the_test_periods(py):
    code = """
    from statsmodels.tsa.seasonal import STL, seasonal_decompose
    whole = seasonal_decompose(y, period=4)
    print(mae(test, forecast(whole.observed[:80])))
    trailing = seasonal_decompose(y, period=4, two_sided=False).trend
    print(mae(test, forecast(trailing[4:80].values)))
    own = seasonal_decompose(train, period=4)
    print(mae(test, forecast(train - own.seasonal) + own.seasonal[-20:].values))
    adjusted = y - whole.seasonal
    made = AutoReg(adjusted[:80], 1).fit().forecast(20)
    print(mae(adjusted[80:], made))  #> leaky-preprocessing error
    trend = STL(y, period=4).fit().trend
    print(mae(test, AutoReg(trend[:80], 1).fit().forecast(20)))  #> leaky-preprocessing error
    """
    py(START + dedent(code))
