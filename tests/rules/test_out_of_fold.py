"""One score of predictions that were made fold by fold. Each fold answers for its own rows."""

import pytest


def test_python_steps_learned_in_each_fold_are_left_alone(py):
    py("""
        import numpy as np, pandas as pd
        from imblearn.over_sampling import RandomOverSampler
        from sklearn.feature_selection import SelectKBest
        from sklearn.linear_model import LogisticRegression
        from sklearn.metrics import roc_auc_score
        from sklearn.model_selection import KFold
        from sklearn.preprocessing import StandardScaler
        d = pd.read_csv("plots.csv")
        X, y = d[["rain", "slope", "plot"]].values, d.blight.values
        inside, outside = np.zeros(len(d)), np.zeros(len(d))
        for a, b in KFold(5).split(X):
            Z = StandardScaler().fit(X[a]).transform(X)
            Z = SelectKBest(k=2).fit(Z[a], y[a]).transform(Z)
            model = LogisticRegression().fit(*RandomOverSampler().fit_resample(Z[a], y[a]))
            inside[b] = model.predict_proba(Z[b])[:, 1]
        print(roc_auc_score(y, inside))
        Z = SelectKBest(k=2).fit_transform(X, y)
        for a, b in KFold(5).split(X):
            outside[b] = LogisticRegression().fit(Z[a], y[a]).predict_proba(Z[b])[:, 1]
        print(roc_auc_score(y, outside)) #> leaky-preprocessing error
    """)


def test_r_steps_learned_in_each_fold_are_left_alone(r):
    r("""
        d <- read.csv("plots.csv")
        folds <- rep(1:5, 60)
        inside <- outside <- numeric(300)
        for (k in 1:5) {
          e <- d
          e$frost[is.na(e$frost)] <- mean(e$frost[folds != k], na.rm = TRUE)
          inside[folds == k] <- predict(lm(crop ~ frost, e[folds != k, ]), e[folds == k, ])
        }
        print(mean((inside - d$crop)^2))
        d$frost[is.na(d$frost)] <- mean(d$frost, na.rm = TRUE)
        for (k in 1:5) {
          outside[folds == k] <- predict(lm(crop ~ frost, d[folds != k, ]), d[folds == k, ])
        }
        print(mean((outside - d$crop)^2)) #> leaky-preprocessing warning
    """)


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


@pytest.mark.parametrize(("rows", "mark"), [("a", ""), (":", "#> tuned-on-test error")])
def test_python_a_cut_off_for_each_fold_must_come_from_the_others(py, rows, mark):
    py(f"""{NESTED}
        model = LogisticRegression()
        for a, b in folds:
            inner = cross_val_predict(model, X[{rows}], sick[{rows}], cv=2, method="predict_proba")
            fpr, tpr, cuts = roc_curve(sick[{rows}], inner[:, 1])
            cut = cuts[np.argmax(tpr - fpr)]
            risk = model.fit(X[a], sick[a]).predict_proba(X[b])[:, 1]
            pooled[b] = risk > cut
        print(accuracy_score(sick, pooled)) {mark}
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


def test_r_a_cut_off_at_each_folds_training_share_is_left_alone(r):
    r("""
        d <- read.csv("plots.csv")
        folds <- rep(1:3, 100)
        own <- overall <- numeric(300)
        for (k in 1:3) {
          train <- d[folds != k, ]
          p <- predict(glm(blight ~ rain, binomial, train), d[folds == k, ], type = "response")
          own[folds == k] <- p > mean(train$blight)
          overall[folds == k] <- p > mean(d$blight)
        }
        print(table(own, d$blight))
        print(table(overall, d$blight)) #> leaky-preprocessing warning
    """)


def test_python_a_cut_off_at_each_folds_training_share_is_left_alone(py):
    py(f"""{NESTED}
        overall = np.zeros(len(d))
        for a, b in folds:
            risk = LogisticRegression().fit(X[a], sick[a]).predict_proba(X[b])[:, 1]
            pooled[b] = risk > sick[a].mean()
            overall[b] = risk > sick.mean()
        print(accuracy_score(sick, pooled))
        print(accuracy_score(sick, overall)) #> leaky-preprocessing warning
    """)


def test_a_loop_over_folds_that_fits_on_all_rows(r):
    r("""
        d <- read.csv("plots.csv")
        for (soil in unique(d$soil)) {
          whole <- lm(crop ~ slope, d)
          print(mean((predict(whole, d[d$soil == soil, ]) - d$crop[d$soil == soil])^2))
        }
        set.seed(1)
        side <- sample(rep(1:5, 60))
        for (k in 1:5) {
          m <- lm(crop ~ rain, d)
          part <- predict(m, d[side == k, ])
          print(mean((part - d$crop[side == k])^2)) #> in-sample-score warning
        }
        guesses <- numeric(300)
        for (fold in 0:2) {
          guesses[d$plot %% 3 == fold] <- predict(lm(crop ~ plot, d), d[d$plot %% 3 == fold, ])
        }
        print(mean(abs(guesses - d$crop))) #> in-sample-score warning
    """)


def test_python_one_dict_may_hold_the_encodings_of_both_folds(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import LinearRegression
        d = pd.read_csv("plots.csv")
        half, soils = d["plot"] % 2, ("clay", "loam", "sand")
        own = {f"{k}{s}": d.crop[(half != k) & (d.soil == s)].mean() for k in (0, 1) for s in soils}
        shared = {s: d.crop[d.soil == s].mean() for s in soils}
        for k in (0, 1):
            a, b = d[half != k].copy(), d[half == k].copy()
            a["e"], b["e"] = (str(k) + a.soil).map(own), (str(k) + b.soil).map(own)
            print(LinearRegression().fit(a[["e"]], a.crop).score(b[["e"]], b.crop))
            a["f"], b["f"] = a.soil.map(shared), b.soil.map(shared)
            model = LinearRegression().fit(a[["f"]], a.crop)
            print(model.score(b[["f"]], b.crop)) #> leaky-preprocessing error
    """)
