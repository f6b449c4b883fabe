"""Which trials had a say in a score of predictions that were made fold by fold."""

import pytest

NESTED = """
        import numpy as np, pandas as pd
        from sklearn.linear_model import LogisticRegression, Ridge
        from sklearn.metrics import accuracy_score, mean_squared_error, roc_curve
        from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
        d = pd.read_csv("plots.csv")
        X, y, sick = d[["rain", "slope"]].values, d.crop.values, d.blight.values
        folds, grid = list(KFold(3).split(X)), [0.1, 1, 10, 100]
        pooled = np.zeros(len(d))"""


def test_python_a_search_within_each_fold_is_left_alone(py):
    py(f"""{NESTED}
        for a, b in folds:
            search = GridSearchCV(Ridge(), dict(alpha=grid), cv=2).fit(X[a], y[a])
            pooled[b] = search.predict(X[b])
        print(mean_squared_error(y, pooled))
    """)


def test_python_the_best_model_of_each_fold_need_not_be_refitted(py):
    py(f"""{NESTED}
        for a, b in folds:
            models, errors = [], []
            for alpha in grid:
                models.append(Ridge(alpha).fit(X[a[:150]], y[a[:150]]))
                errors.append(mean_squared_error(y[a[150:]], models[-1].predict(X[a[150:]])))
            best = models[np.argmin(errors)]
            pooled[b] = best.predict(X[b])
        print(mean_squared_error(y, pooled))
    """)


def test_python_all_folds_may_be_tuned_before_any_is_fitted(py):
    py(f"""{NESTED}
        chosen = []
        for a, b in folds:
            search = GridSearchCV(Ridge(), dict(alpha=grid), cv=2).fit(X[a], y[a])
            chosen.append(search.best_params_["alpha"])
        for (a, b), alpha in zip(folds, chosen):
            pooled[b] = Ridge(alpha).fit(X[a], y[a]).predict(X[b])
        print(mean_squared_error(y, pooled))
    """)


def test_python_a_setting_chosen_on_each_fold_itself_is_found(py):
    audit = py(f"""{NESTED}
        for a, b in folds:
            errors = []
            for alpha in grid:
                errors.append(mean_squared_error(y[b], Ridge(alpha).fit(X[a], y[a]).predict(X[b])))
            best = grid[np.argmin(errors)]
            pooled[b] = Ridge(best).fit(X[a], y[a]).predict(X[b])
        print(mean_squared_error(y, pooled)) #> tuned-on-test error
    """)
    assert audit.findings[0].message.startswith("300 of the 300 rows")


def test_python_a_search_on_all_folds_is_found(py):
    py(f"""{NESTED}
        best = GridSearchCV(Ridge(), dict(alpha=grid), cv=3).fit(X, y).best_params_["alpha"]
        for a, b in folds:
            pooled[b] = Ridge(best).fit(X[a], y[a]).predict(X[b])
        print(mean_squared_error(y, pooled)) #> tuned-on-test error
    """)


@pytest.mark.parametrize(
    ("fitted", "tried", "mark"),
    [("past[1:100, ]", "past[-(1:100), ]", ""), ("past", "ahead", "#> tuned-on-test error")],
)
def test_r_a_forecast_is_tuned_at_each_origin_on_its_past(r, fitted, tried, mark):
    r(f"""
        library(rpart)
        d <- read.csv("plots.csv")
        grid <- c(0.001, 0.01, 0.05, 0.2)
        pooled <- c()
        for (t in seq(150, 270, 30)) {{
          past <- d[1:t, ]
          ahead <- d[t + 1:30, ]
          errors <- c()
          for (cp in grid) {{
            tree <- rpart(crop ~ rain + slope, {fitted}, cp = cp, xval = 0)
            errors <- c(errors, mean((predict(tree, {tried}) - {tried}$crop)^2))
          }}
          best <- grid[which.min(errors)]
          final <- rpart(crop ~ rain + slope, past, cp = best, xval = 0)
          pooled <- c(pooled, predict(final, ahead))
        }}
        print(mean((pooled - d$crop[151:300])^2)) {mark}
    """)


def test_scores_that_are_counted_row_by_row_choose(r):
    r(
        """
        d <- read.csv("plots.csv")
        test <- d[251:300, ]
        classes <- function(k) {
          m <- glm(blight ~ poly(rain, k), binomial, d[1:250, ])
          as.integer(predict(m, test) > 0)
        }
        hits <- numeric(4)
        for (k in 1:4) {
          p <- classes(k)
          for (i in 1:50) {
            if (p[i] == test$blight[i]) hits[k] <- hits[k] + 1
          }
        }
        cat("Test accuracy", mean(classes(which.max(hits)) == test$blight))  #> tuned-on-test error
        """
    )
