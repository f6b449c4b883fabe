"""A loss of no known form, or a metric with no adapter, is judged as any other score."""

import textwrap

PYTHON = """\
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy import spatial, stats
d = pd.read_csv("plots.csv")
"""


def test_inference_in_python_is_left_alone(py):
    code = """
        import matplotlib.pyplot as plt
        m = smf.ols("crop ~ rain", d).fit()
        plt.scatter(m.fittedvalues, d.crop)
        print("test for normality", stats.shapiro(m.resid), np.mean(m.resid**3), m.resid.max())
        chance = smf.logit("blight ~ rain", d).fit(disp=0).predict(d)
        print(np.mean(d.blight / chance), np.mean(d.blight * d.crop / chance))
        untreated = smf.ols("crop ~ rain", d[d.blight == 0]).fit().predict(d)
        print(np.mean(d.crop - untreated), np.mean(d.blight * (d.crop - untreated)))
        print(np.mean(100 * (d.crop - untreated) / untreated))
        print(np.where(d.blight == 0, d.crop, untreated).mean())
        first = smf.ols("rain ~ slope", d).fit().predict(d)
        print(np.sum(first * d.crop) / np.sum(first * d.rain))
    """
    audit = py(PYTHON + textwrap.dedent(code))
    assert (audit.verdict, audit.findings) == ("clean", ())


R = 'd <- read.csv("plots.csv")\n'


def test_inference_in_r_is_left_alone(r):
    code = """
        m <- lm(crop ~ rain, d)
        plot(fitted(m), d$crop)
        normality_test <- c(mean(resid(m)^3), max(abs(resid(m))), shapiro.test(resid(m))$p.value)
        chance <- predict(glm(blight ~ rain, binomial, d), d, type = "response")
        c(mean(d$blight / chance), mean(d$blight * d$crop / chance))
        untreated <- predict(lm(crop ~ rain, d[d$blight == 0, ]), d)
        c(mean(d$crop - untreated), mean(d$blight * (d$crop - untreated)))
        mean(100 * (d$crop - untreated) / untreated)
        mean(ifelse(d$blight == 0, d$crop, untreated))
        first <- predict(lm(rain ~ slope, d), d)
        sum(first * d$crop) / sum(first * d$rain)
    """
    audit = r(R + textwrap.dedent(code))
    assert (audit.verdict, audit.findings) == ("clean", ())


def summary(audit):
    return [(score.metric, score.rows, score.rows_in_fit) for score in audit.scores]


def test_losses_and_metrics_in_python(py):
    code = """
        new = d[200:]
        for rows in (200, 250):
            p = smf.ols("crop ~ rain", d[:rows]).fit().predict(new)
            e = new.crop - p
            print(np.maximum(0.9 * e, -0.1 * e).mean()) #> in-sample-score warning
        p = smf.ols("crop ~ slope", d).fit().predict(new)
        print("Test:", spatial.distance.canberra(new.crop, p)) #> in-sample-score error
        print(sum(max(y - q, 0) for y, q in zip(new.crop, p)))
    """
    audit = py(PYTHON + textwrap.dedent(code))
    assert summary(audit)[:2] == [("score", 100, 0), ("score", 100, 50)]
    assert summary(audit)[2:] == [("canberra", 100, 100), ("score", 100, 100)]


def test_losses_and_metrics_in_r(r):
    code = """
        later <- d[201:300, ]
        e <- later$crop - predict(lm(crop ~ rain, d[1:200, ]), later)
        mean(e * (0.9 - (e < 0)))
        e <- later$crop - predict(lm(crop ~ rain, d[1:250, ]), later)
        mean(pmax(0.9 * e, -0.1 * e)) #> in-sample-score warning
        m <- lm(crop ~ slope, d)
        cat("Test:", ModelMetrics::msle(later$crop, predict(m, later))) #> in-sample-score error
        judge <- function(p) rmsle(later$crop, p)
        library(ModelMetrics)
        judge(predict(m, later))
    """
    audit = r(R + textwrap.dedent(code))
    assert summary(audit)[:2] == [("score", 100, 0), ("score", 100, 50)]
    assert summary(audit)[2:] == [("msle", 100, 100), ("rmsle", 100, 100)]


def test_scipys_lines_and_curves_are_fits(py):
    code = """
        from scipy.optimize import curve_fit
        old, new = d[:250], d[200:]
        slope, intercept, *_ = stats.linregress(old.rain, old.crop)
        print(np.mean((intercept + slope * new.rain - new.crop) ** 2)) #> in-sample-score warning
        line = stats.linregress(d.rain[:200], d.crop[:200])
        print(np.mean((line.slope * new.rain + line.intercept - new.crop) ** 2))
        def growth(x, a, b):
            return a * np.log(x) + b
        found, _ = curve_fit(growth, old.rain, old.crop)
        print(np.mean(abs(growth(new.rain, *found) - new.crop))) #> in-sample-score warning
    """
    audit = py(PYTHON + textwrap.dedent(code))
    assert summary(audit) == [("mse", 100, 50), ("mse", 100, 0), ("mae", 100, 50)]
