"""Predictions that meet their outcome end in a score or a gap, unless an estimator uses them."""

import textwrap

R = 'd <- read.csv("plots.csv")\n'


def test_estimators_and_shortcuts_in_r_are_left_alone(r):
    code = """
        set.seed(1)
        untreated <- predict(lm(crop ~ rain, d[d$blight == 0, ]), d)
        tapply(d$crop - untreated, d$soil, mean)
        m <- lm(crop ~ rain, d)
        cat("sigma", sqrt(sum(resid(m)^2) / df.residual(m)))
        # Validation
        plot(fitted(m), d$crop - fitted(m))
        x <- model.matrix(m)
        h <- diag(x %*% solve(crossprod(x), t(x)))
        cat("Cross-validated PRESS", sum((d$crop - fitted(m))^2 / (1 - h)^2))
        cat("Leave-one-out MSE", mean(rstandard(m, type = "predictive")^2))
        cat("Cross-validated error (GCV)", mean(resid(m)^2) / (1 - 2 / 300)^2)
        kept <- ifelse(abs(rstudent(m)) > 3, NA, d$crop)
        fold <- sample(rep(1:3, 100))
        d$guess <- NA
        for (k in 1:3) {
          d$guess[fold == k] <- predict(lm(crop ~ rain, d[fold != k, ]), d[fold == k, ])
        }
        soils <- aggregate(cbind(guess, crop) ~ soil, d, mean)
        cat("Cross-validated MAE of soils", mean(abs(soils$guess - soils$crop)))
        again <- merge(expand.grid(round = 1:3, plot = d$plot[1:60]), d[c("plot", "slope")])
        again <- again[order(again$round), ]
        again$y <- rbinom(180, 1, plogis(again$slope - 8))
        later <- again[121:180, ]
        cat("Test Brier", mean((later$y - predict(lm(y ~ slope, again[1:120, ]), later))^2))
    """
    audit = r(R + textwrap.dedent(code))
    assert (audit.verdict, audit.findings) == ("clean", ())
    assert [(s.rows, s.rows_in_fit) for s in audit.scores if s.metric != "comparison"] == [
        (300, 300), (300, 0), (300, 0), (300, 0), (3, 0), (60, 0)
    ]  # fmt: skip


PYTHON = """\
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
d = pd.read_csv("plots.csv")
"""


def test_estimators_and_shortcuts_in_python_are_left_alone(py):
    code = """
        untreated = smf.ols("crop ~ rain", d[d.blight == 0]).fit().predict(d)
        print((d.crop - untreated).groupby(d.soil).mean())
        m = smf.ols("crop ~ rain", d).fit()
        h = np.linalg.qr(m.model.exog)[0] ** 2
        print("Leave-one-out MSE", np.mean((m.resid / (1 - h.sum(axis=1))) ** 2))
        for k in range(3):
            out = d["plot"] % 3 == k
            d.loc[out, "guess"] = smf.ols("crop ~ rain", d[~out]).fit().predict(d[out])
        soils = d.groupby("soil")[["guess", "crop"]].mean()
        print("Cross-validated MAE of soils", abs(soils.guess - soils.crop).mean())
        d["late"] = smf.ols("crop ~ rain", d[:100]).fit().predict(d[100:])
        print("Test MAE", abs(d.crop - d.late).mean())
        again = d.loc[np.tile(np.arange(60), 3), ["slope"]].reset_index(drop=True)
        again["y"] = again.slope + np.random.default_rng(1).normal(0, 3, 180)
        later = again[120:]
        error = later.y - smf.ols("y ~ slope", again[:120]).fit().predict(later)
        print("Test MSE", np.mean(error**2))
    """
    audit = py(PYTHON + textwrap.dedent(code))
    assert (audit.verdict, audit.findings) == ("clean", ())
    assert {score.rows_in_fit for score in audit.scores} == {0}
    assert [s.rows for s in audit.scores if s.metric != "comparison"] == [300, 3, 200, 60]


def test_scores_of_any_form_in_r(r):
    code = """
        test <- d[201:300, ]
        y <- test$blight
        p <- predict(glm(blight ~ rain, binomial, d), test, type = "response")
        cat("Test bias", mean(y - p)) #> in-sample-score error
        p <- predict(glm(blight ~ slope, binomial, d), test, type = "response")
        print(tapply(y, cut(p, 3), mean)) #> in-sample-score error
        p <- predict(glm(blight ~ soil, binomial, d), test, type = "response")
        mean(outer(p[y == 1], p[y == 0], ">")) #> in-sample-score error
        test$call <- predict(glm(blight ~ rain + slope, binomial, d), test) > 0
        plyr::count(test, c("call", "blight")) #> in-sample-score error
        p <- predict(lm(crop ~ slope, d), test)
        summary(lm(test$crop ~ p))$r.squared #> in-sample-score error
        guess <- function(m) predict(m, test)
        line <- lm(crop ~ soil, d)
        ModelMetrics::msle(test$crop, guess(line)) #> in-sample-score error
        total <- i <- 0
        for (guess in predict(lm(crop ~ rain, d), test)) {
          i <- i + 1
          total <- total + max(0, test$crop[i] - guess) #> in-sample-score error
        }
        p <- predict(glm(blight ~ rain, binomial, d[1:200, ]), test)
        caret::RMSE(rep(0.5, 100), y)
        curve <- ROCR::performance(ROCR::prediction(p, y), "fpr", "tpr")
    """
    audit = r(R + textwrap.dedent(code))
    assert [(score.metric, score.rows, score.rows_in_fit) for score in audit.scores] == [
        ("signed error", 100, 100),
        ("table by group", 100, 100),
        ("pairwise comparison", 100, 100),
        ("confusion matrix", 100, 100),
        ("calibration line", 100, 100),
        ("comparison", 100, 100),
        ("score", 100, 100),
        ("roc curve", 100, 0),
    ]
    assert audit.gaps == ()


def test_scores_of_any_form_in_python(py):
    code = """
        test = d[200:].copy()
        e = test.crop - smf.ols("crop ~ rain", d).fit().predict(test)
        print((test.slope * np.maximum(0.9 * e, -0.1 * e)).sum()) #> in-sample-score error
        test["p"] = smf.ols("blight ~ rain", d).fit().predict(test)
        print(test.groupby(pd.qcut(test.p, 4)).blight.mean()) #> in-sample-score error
        test["p"] = smf.ols("blight ~ slope", d).fit().predict(test)
        print(test.nlargest(60, "p").blight.mean()) #> in-sample-score error
        test["call"] = smf.ols("blight ~ soil + rain", d).fit().predict(test) > 0.5
        print(test.value_counts(["call", "blight"])) #> in-sample-score error
        p = smf.mnlogit("blight ~ rain", d).fit(disp=0).predict(test).to_numpy()
        print(np.log(p[np.arange(100), test.blight]).mean()) #> in-sample-score error
        test["call"] = smf.ols("blight ~ rain + slope", d).fit().predict(test) > 0.5
        print(len(test.query("call == blight"))) #> in-sample-score error
    """
    audit = py(PYTHON + textwrap.dedent(code))
    assert [(s.rows, s.rows_in_fit) for s in audit.scores] == [
        (100, 100), (100, 100), (60, 60), (100, 100), (100, 100), (100, 100)
    ]  # fmt: skip
    assert audit.gaps == ()


def test_what_cannot_be_decided_is_a_gap(study):
    code = """
        from sklearn.metrics import r2_score
        m = smf.ols("crop ~ rain", d.sample(200, random_state=1)).fit()
        print((d.crop - m.predict(d)).describe())
        line = smf.ols("crop ~ rain", d[:297]).fit()
        print(r2_score(d.crop[297:], line.predict(pd.DataFrame({"rain": [60, 70, 80]}))))
        print(r2_score(d.crop[:296:-1], line.predict(pd.DataFrame({"rain": [60, 70, 80]}))))
        print(r2_score(d.crop, d.rain), r2_score(d.crop[1:], d.crop.shift()[1:]))
        saved = pd.read_csv("saved.csv")
        print(r2_score(saved.crop, saved.forest))
    """
    saved = "crop,forest\n1,2\n3,3\n5,4\n"
    audit = study({"study.py": PYTHON + textwrap.dedent(code), "saved.csv": saved}, whole=False)
    assert [gap.line for gap in audit.gaps] == [11, 14, 8]
    assert audit.findings == ()


def test_an_average_by_group_is_judged_by_each_prediction(r):
    code = """
        d$farm <- (d$plot - 1) %/% 10
        d$guess <- predict(lm(crop ~ rain, d[1:155, ]), d)
        farms <- aggregate(cbind(guess, crop) ~ farm, d[151:300, ], mean)
        cat("Test MAE", mean(abs(farms$guess - farms$crop))) #> in-sample-score error
    """
    audit = r(R + textwrap.dedent(code))
    assert [(s.rows, s.rows_in_fit, s.aligned) for s in audit.scores] == [(15, 1, True)]


def test_no_finding_rests_on_a_fit_whose_rows_are_lost(py):
    code = """
        from sklearn.linear_model import LinearRegression
        y = np.fft.irfft(np.fft.rfft(d.crop.to_numpy()))
        model = LinearRegression().fit(d[["rain"]], y)
        print("Test R2", model.score(d[["rain"]][200:], d.crop[200:]))
    """
    audit = py(PYTHON + textwrap.dedent(code), whole=False)
    assert (audit.verdict, audit.findings) == ("incomplete", ())
