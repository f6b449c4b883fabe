"""What the experiment may conclude, and what it leaves behind."""

import pytest
from auditing import write_study
from results import command
from traces import TraceBuilder

import replaudit
from replaudit.evidence.blind_trials import Trial
from replaudit.evidence.fault import Fault
from replaudit.rechecks.blind import findings
from replaudit.result import Blind, Finding


def outcomes(audit):
    return {score.line: score.blind.outcome for score in audit.scores if score.blind}


def test_sound_ways_of_looking_at_test_outcomes_are_not_accused(py):
    audit = py(
        """
        import numpy as np
        import pandas as pd
        from sklearn.linear_model import LogisticRegression, Ridge
        from sklearn.metrics import mean_squared_error

        d = pd.read_csv("plots.csv")
        train, test, xs = d[:200], d[200:], ["rain", "slope"]
        chances = LogisticRegression().fit(train[xs], train.blight).predict_proba(test[xs])
        print("Test loss", -np.log(chances[np.arange(100), test.blight]).mean())
        guess, bias, corrected = Ridge().fit(train[xs], train.crop).predict(test[xs]), 0.0, []
        for each, truth in zip(guess.tolist(), test.crop.tolist()):
            corrected.append(each + bias)
            bias = 0.9 * bias + 0.1 * (truth - each)
        print("Test MSE", mean_squared_error(test.crop, corrected))
        print("Test MSE by chance", mean_squared_error(test.crop, np.roll(test.crop.tolist(), 7)))
        """,
        blind=600,
        whole=False,
    )
    assert "changed" not in outcomes(audit).values()
    assert outcomes(audit)[14] == "undecided"


def test_new_codes_and_a_common_scale_are_no_leak(py):
    audit = py(
        """
        import pandas as pd
        from sklearn.linear_model import LogisticRegression
        from sklearn.metrics import accuracy_score, roc_auc_score
        from sklearn.model_selection import KFold, cross_val_predict

        d = pd.read_csv("plots.csv").sort_values("crop", ignore_index=True)
        X, test = d[["rain", "slope"]], d.index % 4 == 0
        y = pd.factorize(pd.qcut(d.crop, 3).astype(str))[0]
        model = LogisticRegression(max_iter=500).fit(X[~test], y[~test])
        print("Test accuracy", accuracy_score(y[test], model.predict(X[test])))
        folds = KFold(4, shuffle=True, random_state=1)
        oof = cross_val_predict(model, X, d.blight, cv=folds, method="decision_function")
        print("CV AUC", roc_auc_score(d.blight, oof / oof.std()))
        """,
        blind=600,
        whole=False,
    )
    assert outcomes(audit) == {10: "undecided", 13: "undecided"}


def test_an_untraced_model_is_tested_on_a_librarys_simulation_and_not_on_the_scripts(py):
    audit = py(
        """
        import numpy as np
        from sklearn.datasets import make_regression
        from sklearn.metrics import mean_squared_error
        from sklearn.model_selection import train_test_split

        def weighed(rows, weights):
            return np.array([sum(a * b for a, b in zip(row, weights)) for row in rows.tolist()])

        X = np.random.default_rng(1).normal(size=(200, 2))
        y = X @ [1.0, 2.0] + np.random.default_rng(2).normal(size=200)
        weights = (X.T @ y / 200).tolist()
        _, X_test, _, y_test = train_test_split(X, y, random_state=1)
        print("Test MSE", mean_squared_error(y_test, weighed(X_test, weights)))
        X, y = make_regression(200, 2, random_state=1)
        _, X_test, _, y_test = train_test_split(X, y, random_state=1)
        print("Test MSE", mean_squared_error(y_test, weighed(X_test, [1.0, 2.0])))
        """,
        blind=600,
        whole=False,
    )
    assert outcomes(audit) == {13: "undecided", 16: "unchanged"}


def test_a_later_check_on_the_training_rows_excuses_no_leak(r):
    r(
        """
        d <- read.csv("plots.csv")
        d$grade <- ifelse(d$plot == 250, NA, ifelse(d$crop > 33, "high", "low"))
        train <- d[1:200, ]
        test <- d[201:300, ]
        raw <- predict(lm(crop ~ rain, train), test)
        guess <- raw * drop(crossprod(raw, test$crop) / crossprod(raw))
        print(mean((guess - test$crop)^2)) #> held-out-outcomes-used error
        inner <- lm(crop ~ rain, train[1:150, ])
        print(mean((predict(inner, train[151:200, ]) - train$crop[151:200])^2))
        tree <- rpart::rpart(grade ~ rain + slope, train)
        print(mean(predict(tree, test, type = "class") == test$grade, na.rm = TRUE))
        """,
        blind=600,
    )


def test_a_score_within_the_training_rows_is_tested_and_never_accused(r):
    audit = r(
        """
        d <- read.csv("plots.csv")
        check <- d[151:200, ]
        raw <- predict(lm(crop ~ rain, d[1:150, ]), check)
        print(mean((raw - check$crop)^2))
        guess <- raw * drop(crossprod(raw, check$crop) / crossprod(raw))
        print(mean((guess - check$crop)^2))
        final <- lm(crop ~ rain, d[1:200, ])
        print(mean((predict(final, d[201:300, ]) - d$crop[201:300])^2))
        """,
        blind=600,
    )
    assert [outcomes(audit)[line] for line in (4, 6, 8)] == ["unchanged", "undecided", "unchanged"]


@pytest.mark.parametrize(
    ("options", "blind"),
    [
        ((), Blind(outcome="unchanged", shuffled=100, compared=100)),
        (("--blind", 0), None),
        (("--no-recheck",), None),
    ],
)
def test_the_options_turn_it_off_and_nothing_of_it_is_kept(tmp_path, rscript, options, blind):
    code = """
        d <- read.csv("plots.csv")
        m <- lm(crop ~ rain, d[1:200, ])
        print(mean((predict(m, d[201:300, ]) - d$crop[201:300])^2))
        Sys.sleep(if (nzchar(Sys.getenv("REPLAUDIT_PLAN"))) 3600 else 0)
    """
    write_study(tmp_path / "study", {"a.R": code})
    out = tmp_path / "out"
    done = command("audit", tmp_path / "study", "--out", out, "--rscript", rscript, *options)
    assert (done.exit_code, replaudit.load(out).scores[0].blind) == (0, blind)
    assert {path.name for path in out.iterdir() if path.is_dir()} == {"logs", "trace", "written"}


def test_a_slow_study_gets_the_reason(r):
    audit = r(
        """
        m <- lm(mpg ~ wt, mtcars[1:20, ])
        print(mean((predict(m, mtcars[21:32, ]) - mtcars$mpg[21:32])^2))
        """,
        blind=0.001,
    )
    assert "the limit for a blind rerun" in audit.scores[0].blind.reason


@pytest.mark.parametrize(
    ("fitted", "outcome", "continuous", "stands"),
    [
        ("1-40", "unchanged", True, False),
        ("1-40", "unchanged", False, True),
        ("1-40", "changed", True, True),
        ("1-40", "undecided", False, True),
        ("1-20", "unchanged", True, True),
    ],
)
def test_only_a_fit_that_ignores_its_outcomes_withdraws_a_finding(
    fitted, outcome, continuous, stands
):
    trace = TraceBuilder()
    data = trace.source(rows=40)
    scoring = trace.scoring(trace.test(trace.fit(data.rows(fitted)), data.rows("21-40")))
    common = {"severity": "error", "message": "", "mend": ""}
    finding = Finding(rule="any", evidence="traced", file="study.R", line=4, **common)
    fault = Fault(at=scoring.score, outcomes_used=[scoring], **common)
    blind = Blind(outcome=outcome, shuffled=20, compared=20)
    standing, gaps = findings.tested(
        [(finding, fault)], {scoring: Trial(blind, must_change=continuous)}
    )
    assert [each.blind for each, _ in standing] == [blind] * stands
    assert [gap.line for gap in gaps] == [4] * (not stands)
