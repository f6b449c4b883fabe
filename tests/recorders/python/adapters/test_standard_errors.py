"""The fits of linearmodels, and standard errors against those that the libraries give."""

import pytest
from recording import record

from replaudit.exhibits.outputs.models import models

START = """
import numpy as np, pandas as pd, statsmodels.api as sm, statsmodels.formula.api as smf
from statsmodels.stats import sandwich_covariance as sandwich
from linearmodels import IV2SLS, BetweenOLS, PanelOLS, PooledOLS
d = pd.read_csv("shops.csv")
panel = d.set_index(["shop", "week"])
ols = smf.ols("sales ~ price", d).fit()
by_shop = {"cov_type": "cluster", "cov_kwds": {"groups": d.shop}}
within = "sales ~ price + EntityEffects"
"""

SHOP = ("shop",)
# Code that gives standard errors, with their kind, clusters and weighting.
ERRORS = {
    "smf.ols('sales ~ cost', d).fit().bse": ("plain", (), False),
    "ols.HC3_se": ("robust", (), False),
    "ols.get_robustcov_results('cluster', groups=d.shop).bse": ("clustered", SHOP, False),
    "np.diag(sandwich.cov_cluster(ols, d.week)) ** 0.5": ("clustered", ("week",), False),
    "np.diag(sandwich.cov_hac(ols)) ** 0.5": ("hac", (), False),
    "smf.wls('sales ~ price', d, weights=d.floor).fit(**by_shop).bse": ("clustered", SHOP, True),
    "smf.glm('floor ~ price', d, family=sm.families.Poisson()).fit().bse": ("plain", (), False),
    "smf.gee('sales ~ price', 'shop', d).fit().bse": ("clustered", (), False),
    "smf.quantreg('sales ~ price', d).fit().bse": (None, (), None),
    "PanelOLS.from_formula(within, panel).fit(cov_type='clustered', cluster_entity=True)"
    ".std_errors": ("clustered", SHOP, False),
    "PanelOLS.from_formula(within, panel, weights=panel.floor).fit(cov_type='clustered')"
    ".std_errors": ("robust", (), True),
    "IV2SLS(d.sales, None, d.price, d.cost).fit().std_errors": ("robust", (), False),
    "IV2SLS(d.sales, None, d.price, d.cost).fit(cov_type='clustered', clusters=d.shop)"
    ".std_errors": ("clustered", SHOP, False),
}

COMPLETE = [row for row in range(1, 61) if row % 10]
# A model, its rows, and its features.
FITS = {
    "PanelOLS.from_formula('sales ~ ads + TimeEffects', panel)": (COMPLETE, {"ads"}),
    "PanelOLS(panel.sales[:7], panel.price[:7], entity_effects=True, singletons=False)": (
        [1, 2, 3, 4, 5, 6],
        {"price"},
    ),
    "BetweenOLS(panel.sales[30:], panel[['price']][30:])": (range(31, 61), {"price"}),
    "IV2SLS.from_formula('sales ~ ads + [price ~ cost]', d)": (COMPLETE, {"ads", "price", "cost"}),
    "IV2SLS(d.sales.values, d.ads.values, None, None)": (COMPLETE, {"ads"}),
}
SCORES = {
    "half.predict(data=panel[30:]).predictions - panel.sales[30:]": (30, 0, 0),
    "half.predict(data=panel).predictions - panel.sales": (60, 30, 0),
    "half.fitted_values.iloc[:, 0] - panel.sales[:30]": (30, 30, 0),
    "half.resids": (30, 30, 0),
}

LINES = [
    *START.strip().splitlines(),
    *(f"print(np.asarray({code})[-1])" for code in ERRORS),
    *(f"fit = {code}.fit()" for code in FITS),
    "half = PooledOLS.from_formula('sales ~ 1 + price', panel[:30]).fit()",
    *(f"error = (({code}) ** 2).mean()" for code in SCORES),
]


@pytest.fixture(scope="module")
def recording(python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    rows = ["shop,week,cost,price,ads,floor,sales"]
    for k in range(60):
        cost, noise, ads = k * 37 % 61 / 10, k * k % 17 / 5, "" if k % 10 == 9 else k * 13 % 23
        rows.append(f"{k // 6},{k % 6},{cost},{cost + k % 7},{ads},{1 + k % 4},{noise - cost}")
    (folder / "shops.csv").write_text("\n".join(rows) + "\n")
    (folder / "study.py").write_text("\n".join(LINES) + "\n")
    return record(folder, "study.py", python)


def line_of(code):
    return next(number for number, line in enumerate(LINES, 1) if code in line)


def test_nothing_is_a_gap(recording):
    assert (recording.status, recording.gaps) == (0, [])


@pytest.mark.parametrize("code", ERRORS)
def test_the_errors_that_a_library_gives_are_an_output(recording, code):
    wanted = pytest.approx(float(recording.stdout.splitlines()[list(ERRORS).index(code)]))
    methods = [
        (output.method.errors, output.method.clusters, output.method.weighted)
        for output in models(recording.provenance.trace)
        if (output.method.later or output.origin.place).line == line_of(code)
        and wanted in output.sheet.values[:, 1, 0].tolist()
    ]
    assert methods == [ERRORS[code]]


@pytest.mark.parametrize("code", FITS)
def test_a_fit_has_its_rows_and_features(recording, code):
    (fit,) = (fit for fit in recording.provenance.fits if fit.line == line_of(f"fit = {code}"))
    rows, features = FITS[code]
    assert recording.numbers(fit.outcome) == list(rows)
    assert (fit.outcome.columns, fit.features.columns) == ({"sales"}, features)


@pytest.mark.parametrize("code", SCORES)
def test_predictions_keep_their_rows(recording, code):
    assert recording.scores(line_of(code)) == [SCORES[code]]
