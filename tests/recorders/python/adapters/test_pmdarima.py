"""pmdarima's calls, on a stand-in that has their signatures and the lengths of their results."""

import pytest

PRELUDE = """
from sklearn.metrics import mean_absolute_error as mae

class ARIMA:
    __module__ = "pmdarima.arima"

    def fit(self, y, X=None):
        self.size = len(y)
        return self

    def update(self, y, X=None):
        self.size += np.size(y)
        return self

    def predict(self, n_periods=10, X=None, return_conf_int=False):
        made = np.zeros(n_periods)
        return (made, np.zeros((n_periods, 2))) if return_conf_int else made

    def predict_in_sample(self, X=None, start=None):
        return np.zeros(self.size - (start or 0))
"""

STUDIES = {
    "mae(test, ARIMA().fit(y[:48], X=df[['x']][:48]).predict(12, X=df[['x']][48:]))": (0, 0),
    "mae(test, ARIMA().fit(y[:48]).predict(12, return_conf_int=True)[0])": (0, 0),
    "model, made = ARIMA().fit(y[:48]), []\n"
    "for value in test:\n"
    "    made.append(model.predict(1)[0])\n"
    "    model.update(value)\n"
    "mae(test, made)": (0, 0),
    "mae(test, ARIMA().fit(y[:48]).update(test).predict_in_sample(start=48))": (12, 0),
    "mae(test, ARIMA().fit(y).predict(12))": (0, 12),
}


@pytest.fixture(scope="module")
def outcome(run_studies):
    studies = {code: f"y, test = df.spend, df.spend[48:]\n{code}" for code in STUDIES}
    return run_studies(studies, PRELUDE)


@pytest.mark.parametrize(("code", "expected"), STUDIES.items())
def test_the_rows_in_the_fit_and_those_that_are_misaligned(outcome, code, expected):
    assert outcome(code).scores == [("mae", 12, *expected)]
