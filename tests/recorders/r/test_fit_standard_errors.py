"""The fits of regression packages, and their standard errors against those that they print."""

import pytest

from replaudit.exhibits.outputs.models import models
from replaudit.provenance.events import Errors, Fit, Value

START = """
suppressMessages({
  library(sandwich); library(lmtest); library(lfe); library(plm); library(estimatr)
  library(AER); library(survey); library(fixest)
})
set.seed(1)
d <- read.csv("plots.csv")
d$farm <- (d$id * 7) %% 20
d$year <- 10 - (d$id - 1) %/% 20
d$area <- 1 + d$id %% 3
m <- lm(crop ~ rain + sun, d)
panel <- pdata.frame(d, c("farm", "year"))
drawn <- svydesign(~farm, weights = ~area, data = d)
by_farm <- c("farm", "year")
rms_table <- function(fit) {
  errors <- sqrt(diag(vcov(fit)))
  cbind(0, errors, 0, 2 * pnorm(-abs(coef(fit) / errors)))
}
logit <- rms::lrm(good ~ sun, d, x = TRUE, y = TRUE)
"""

FARM = ("farm",)
# Code that gives a table of coefficients, with its kind of errors, clusters and weighting.
TABLES = {
    "coeftest(m, vcovHC)": ("robust", (), False),
    "coeftest(m, vcovCL(m, cluster = d$farm))": ("clustered", FARM, False),
    "coeftest(m, vcovCL, cluster = ~farm + year, df = 9)": ("clustered", ("farm", "year"), False),
    "coeftest(m, vcovCL, type = 'HC0')": ("robust", (), False),
    "coeftest(m, vcovCL(m, d$id))": ("clustered", ("id",), False),
    "coeftest(m, 1.2 * vcovCL(m, ~year))": ("clustered", ("year",), False),
    "coeftest(m, 1.2 * vcov(m))": (None, (), False),
    "coeftest(m, sandwich(m, meat. = diag(3)))": (None, (), False),
    "coeftest(m, NeweyWest)": ("hac", (), False),
    "coeftest(m, vcovPL(m, ~farm + year))": ("hac", (), False),
    "coeftest(m, vcovBS(m, cluster = ~farm, R = 9))": ("bootstrap", FARM, False),
    "coeftest(glm(good ~ sun, binomial, d), sandwich)": ("robust", (), False),
    "coef(summary(lm(crop ~ sun, d, weights = area)))": ("plain", (), True),
    "coef(summary(lm(crop ~ sun, d, weights = rep(2, 200))))": ("plain", (), None),
    "coef(summary(glm(good ~ sun, quasibinomial, d)))": (None, (), None),
    "coef(summary(felm(crop ~ sun | year | 0 | farm, d)))": ("clustered", FARM, False),
    "coef(summary(felm(crop ~ sun, d, weights = d$area), robust = TRUE))": ("robust", (), True),
    "coef(summary(plm(crop ~ sun, panel)))": ("plain", (), False),
    "coef(summary(plm(crop ~ sun, panel, model = 'random'), vcovHC))": ("clustered", FARM, False),
    "coeftest(p <- plm(crop ~ rain, panel), vcovHC(p, method = 'white1'))": ("robust", (), False),
    "coeftest(plm(crop ~ soil, panel), vcovSCC)": ("hac", (), False),
    "coef(summary(lm_robust(crop ~ sun, d, area, clusters = farm)))": ("clustered", FARM, True),
    "coef(summary(commarobust(m, clusters = d$site[d$id %% 10 > 0])))": ("clustered", (), False),
    "coef(summary(iv_robust(crop ~ sun | soil, d)))": ("robust", (), False),
    "coef(summary(ivreg(crop ~ sun | soil, data = d), vcov = sandwich))": ("robust", (), False),
    "coef(summary(svyglm(crop ~ sun, drawn)))": ("design", (), True),
    "rms::robcov(logit, d$farm) -> r; t <- rms_table(r)": ("clustered", FARM, False),
    "coeftable(feols(crop ~ sun | year, d, cluster = ~farm))": ("clustered", FARM, False),
    "coeftable(feols(crop ~ sun, d, weights = ~area), vcov = 'hetero')": ("robust", (), True),
    "coeftable(fepois(good ~ sun, d), cluster = by_farm)": ("clustered", ("farm", "year"), False),
}

COMPLETE = [row for row in range(1, 201) if row % 10]
BY_FARM = sorted(range(1, 201), key=lambda row: (row * 7 % 20, -row))
# A fit, its rows in order, and its features.
FITS = {
    "felm(crop ~ rain | year | (sun ~ soil) | farm, d)": (COMPLETE, "id rain soil sun"),
    "felm(crop ~ sun | 0 | 0 | site, d, weights = d$id %% 2)": (range(1, 201, 2), "sun"),
    "plm(crop ~ rain, d, index = by_farm)": ([row for row in BY_FARM if row % 10], "rain"),
    "plm(crop ~ soil, d, index = 'farm')": (
        sorted(range(1, 201), key=lambda r: r * 7 % 20),
        "soil",
    ),
    "plm(crop ~ soil, d, index = 20)": (range(1, 201), "soil"),
    "plm(crop ~ soil, d[c(by_farm, 'crop', 'soil')])": (BY_FARM, "soil"),
    "plm(crop ~ sun, panel[panel$id > 100, ])": ([row for row in BY_FARM if row > 100], "sun"),
    "plm(crop ~ lag(sun), panel)": ([row for row in BY_FARM if row <= 180], "sun"),
    "lm_robust(crop ~ rain, d, fixed_effects = ~site)": (COMPLETE, "rain"),
    "ivreg(crop ~ sun | soil, data = d, subset = id > 50)": (range(51, 201), "soil sun"),
    "tobit(crop ~ rain, left = 4, data = d)": (COMPLETE, "rain"),
    "svyglm(crop ~ sun, subset(drawn, id > 50))": (range(51, 201), "sun"),
    "rms::ols(crop ~ rain, d, subset = id > 100)": (COMPLETE[90:], "rain"),
    "feols(crop ~ rain, d, lean = TRUE)": (COMPLETE, "rain"),
}

# The halves are of one size, so that only the rows' ids can tell them apart.
HELD_OUT = [
    f"mean((predict({model}, d[101:200, ]) - d$crop[101:200])^2)"
    for model in (
        "feols(crop ~ sun, d[1:100, ])",
        "lm_robust(crop ~ sun, d[1:100, ])",
        "ivreg(crop ~ sun | soil, data = d[1:100, ])",
        "plm(crop ~ sun, d[1:100, ], index = by_farm, model = 'pooling')",
        "svyglm(crop ~ sun, subset(drawn, id <= 100))",
    )
]
REPEATS = "for (by in list(~farm, ~year)) v <- vcovCL(lm(crop ~ soil, d), by)"
BOOTSTRAP = "for (k in 1:9) v <- vcovHC(lm(crop ~ soil, d[sample(200, replace = TRUE), ]))"

LINES = [
    *START.strip().splitlines(),
    *(f"t <- {code}; cat(t[nrow(t), c(2, 4)], '\\n')" for code in TABLES),
    *(f"fit <- {code}" for code in FITS),
    *(f"error <- {code}" for code in HELD_OUT),
    REPEATS,
    BOOTSTRAP,
    "runif(1)",
]


@pytest.fixture(scope="module")
def recording(run):
    return run("\n".join(LINES), compare=True)


def line_of(code):
    return next(number for number, line in enumerate(LINES, 1) if code in line)


def events(recording, kind, code):
    return [event for event in recording.provenance.trace.all(kind) if event.line == line_of(code)]


def test_nothing_is_a_gap_and_no_fit_is_random(recording):
    assert (recording.status, recording.gaps) == (0, [])
    assert not any(fit.draws for fit in recording.provenance.fits)


@pytest.mark.parametrize("code", TABLES)
def test_the_errors_that_a_package_gives_are_an_output(recording, code):
    printed = recording.stdout.splitlines()[list(TABLES).index(code)]
    wanted = pytest.approx([float(number) for number in printed.split()], rel=1e-6, abs=0)
    methods = {
        (output.method.errors, output.method.clusters, output.method.weighted)
        for output in models(recording.provenance.trace)
        if (output.method.later or output.origin.place).line == line_of(code)
        and wanted in output.sheet.values[:, [1, 3], 0].tolist()
    }
    assert methods == {TABLES[code]}


@pytest.mark.parametrize("code", FITS)
def test_a_fit_has_its_rows_and_features(recording, code):
    (fit,) = events(recording, Fit, code)
    rows, features = FITS[code]
    assert recording.numbers(fit.outcome) == list(rows)
    assert (fit.outcome.columns, fit.features.columns) == ({"crop"}, set(features.split()))
    assert [value.fit for value in events(recording, Value, code)] == [fit.id]


def test_a_panels_lag_is_of_the_year_before(recording):
    (fit,) = events(recording, Fit, "lag(sun)")
    assert recording.numbers(fit.features) == [row + 20 for row in recording.numbers(fit.outcome)]


@pytest.mark.parametrize("code", HELD_OUT)
def test_predictions_for_other_rows_are_held_out(recording, code):
    assert recording.scores(line_of(code)) == [(100, 0, 0)]


def test_errors_of_a_repeated_fit_go_to_the_first(recording):
    (value,) = events(recording, Value, REPEATS)
    found = [(each.fit, each.clusters) for each in events(recording, Errors, REPEATS)]
    assert found == [(value.fit, FARM), (value.fit, ("year",))]


def test_a_bare_clustered_matrix_has_no_p_values(recording):
    assert not any("p-value" in each.columns for each in events(recording, Errors, REPEATS))


def test_resamples_have_no_errors_recorded(recording):
    assert events(recording, Errors, BOOTSTRAP) == []
