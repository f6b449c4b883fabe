"""Scores that are compared, by the study or inside a library's fit."""

START = """
    import numpy as np
    import pandas as pd
    from sklearn.linear_model import Lasso, LassoCV
    from sklearn.model_selection import GridSearchCV, KFold, cross_validate
    from xgboost import XGBRegressor
    plots = pd.read_csv("plots.csv")
    X, y = plots[["rain", "slope"]], plots.crop
    X_train, X_test, y_train, y_test = X[:200], X[200:], y[:200], y[200:]
"""


def test_a_search_that_is_run_again_and_curves_that_are_only_shown_choose_nothing(py):
    py(f"""{START}
    search = GridSearchCV(Lasso(), {{"alpha": [0.1, 1]}}).fit(X, y)
    print(cross_validate(search, X, y, cv=3)["test_score"])
    for train, test in KFold(3).split(X):
        print(search.fit(X.iloc[train], y.iloc[train]).score(X.iloc[test], y.iloc[test]))
    only = GridSearchCV(Lasso(), {{"alpha": [0.5]}}).fit(X, y)
    print(Lasso(**only.best_params_).fit(X_train, y_train).score(X_test, y_test))
    own = LassoCV(cv=3).fit(X_train, y_train)
    print(Lasso(own.alpha_).fit(X_train, y_train).score(X_test, y_test))
    trees = XGBRegressor(n_estimators=5, n_jobs=1)
    trees.fit(X_train, y_train, eval_set=[(X_test, y_test)], verbose=False)
    curve = trees.evals_result()["validation_0"]["rmse"]
    print(curve)
    print(trees.score(X_test, y_test))
    """)


def test_choices_by_the_scored_rows_are_found(py):
    py(f"""{START}
    penalty = LassoCV(cv=3).fit(X, y).alpha_
    lasso = Lasso(penalty).fit(X_train, y_train)
    print(lasso.score(X_test, y_test)) #> tuned-on-test error
    trees = XGBRegressor(n_estimators=5, n_jobs=1)
    trees.fit(X_train, y_train, eval_set=[(X_test, y_test)], verbose=False)
    rounds = np.argmin(trees.evals_result()["validation_0"]["rmse"]) + 1
    made = trees.predict(X_test, iteration_range=(0, rounds))
    print(((made - y_test) ** 2).mean()) #> tuned-on-test error
    stopped = XGBRegressor(n_estimators=5, n_jobs=1, early_stopping_rounds=1, eval_metric="mae")
    search = GridSearchCV(stopped, {{"max_depth": [1, 2]}}, cv=2, scoring="neg_mean_absolute_error")
    search.fit(X_train, y_train, eval_set=[(X_test, y_test)], verbose=False)
    print(search.score(X_test, y_test)) #> tuned-on-test error
    """)


def test_a_setting_chosen_by_the_test_rows_sensitivity_and_specificity(r):
    r("""
        d <- read.csv("plots.csv")
        new <- read.csv("later.csv")
        fits <- lapply(1:5, function(k) glm(blight ~ poly(rain, k), binomial, d))
        youden <- function(m) {
          called <- predict(m, new) > 0
          found <- mean(called[new$blight == 1]) #> tuned-on-test error
          spared <- mean(!called[new$blight == 0])
          found + spared
        }
        best <- fits[[which.max(sapply(fits, youden))]]
        print(youden(best))
    """)


def test_a_choice_on_validation_rows_shares_its_helper_with_a_later_table(r):
    r("""
        d <- read.csv("plots.csv")
        train <- d[1:100, ]
        val <- d[101:200, ]
        test <- d[201:300, ]
        rmse <- function(m, rows) sqrt(mean((rows$crop - predict(m, rows))^2))
        tried <- sapply(1:4, function(p) rmse(lm(crop ~ poly(rain, p), train), val))
        degree <- which.min(tried)
        cat("Test RMSE", rmse(lm(crop ~ poly(rain, degree), train), test))
        shown <- sapply(1:4, function(p) rmse(lm(crop ~ poly(rain, p), train), test))
        cat("Largest test RMSE", max(shown))
    """)


def test_one_line_scores_the_validation_rows_that_choose_and_the_test_rows(py):
    py(f"""{START}
    best = None
    for alpha in (0.01, 0.1, 1, 10, 100):
        m = Lasso(alpha).fit(X[:100], y[:100])
        checked, tested = m.score(X[100:200], y[100:200]), m.score(X_test, y_test)
        if best is None or checked > best:
            best, kept = checked, m
    print("test R2", kept.score(X_test, y_test))
    """)
