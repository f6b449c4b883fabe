"""Steps that saw the scored rows, each beside its sound counterpart."""

from textwrap import dedent

import pytest
from auditing import audit_marked

from replaudit.sandbox.options import Options

START = """
import numpy as np, pandas as pd
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import GroupKFold, KFold, cross_val_score, train_test_split
df = pd.read_csv("plots.csv")
xs = ["rain", "slope"]
"""


def parts(*bodies):
    """Several studies in one script, as starting the sandbox takes most of the time."""
    lines = (line.removeprefix(" " * 12) for body in bodies for line in body.splitlines())
    return START + "\n".join(lines)


def test_steps_learned_from_training_rows_are_left_alone(py):
    py(
        parts(
            """
            train, test = train_test_split(df, random_state=0)
            centre, spread = train[xs].mean(), train[xs].std()
            m = LinearRegression().fit((train[xs] - centre) / spread, train.crop)
            print("test", m.score((test[xs] - centre) / spread, test.crop))
            """,
            """
            means = train.groupby("soil").crop.mean()
            a, b = (part.assign(usual=part.soil.map(means)) for part in (train, test))
            m = LinearRegression().fit(a[["usual", "rain"]], a.crop)
            print("test", m.score(b[["usual", "rain"]], b.crop))
            """,
            """
            usual = means.rename("usual").reset_index()
            a, b = train.merge(usual, on="soil"), test.merge(usual, on="soil")
            m = LinearRegression().fit(a[["usual", "slope"]], a.crop)
            print("test", m.score(b[["usual", "slope"]], b.crop))
            """,
            """
            from sklearn.preprocessing import MinMaxScaler
            scaler = MinMaxScaler().fit(train[[*xs, "crop"]])
            a, b = scaler.transform(train[[*xs, "crop"]]), scaler.transform(test[[*xs, "crop"]])
            m = LinearRegression().fit(a[:, :-1], a[:, -1])
            print("test", r2_score(b[:, -1], m.predict(b[:, :-1])))
            """,
            """
            from imblearn.over_sampling import SMOTE
            X, y = SMOTE(random_state=0).fit_resample(train[xs], train.blight)
            print("test", LogisticRegression().fit(X, y).score(test[xs], test.blight))
            """,
            """
            for fit, held in KFold(3).split(df):
                a, b = df.iloc[fit].copy(), df.iloc[held].copy()
                middle = a.frost.median()
                a["frost"], b["frost"] = a.frost.fillna(middle), b.frost.fillna(middle)
                kept = a[[*xs, "frost"]].corrwith(a.crop).abs().nlargest(2).index
                print("fold", LinearRegression().fit(a[kept], a.crop).score(b[kept], b.crop))
            """,
            """
            tame = df[(df.rain - df.rain.mean()).abs() < 3 * df.rain.std()]
            high = tame.crop > tame.crop.median()
            print(cross_val_score(LogisticRegression(), tame[xs], high, cv=3).mean())
            """,
            """
            within = df[xs] - df.groupby("soil")[xs].transform("mean")
            folds = GroupKFold(3)
            print(cross_val_score(LinearRegression(), within, df.crop, cv=folds, groups=df.soil))
            """,
            """
            from sklearn.impute import SimpleImputer
            whole = df[[*xs, "frost"]].fillna(df[[*xs, "frost"]].median())[xs]
            whole["rain"] = whole.rain.fillna(whole.rain.mean())
            whole.fillna(whole.median(), inplace=True)
            cross_val_score(LinearRegression(), SimpleImputer().fit_transform(whole), df.crop, cv=2)
            """,
            """
            import xgboost
            fit, tune = train_test_split(train, random_state=0)
            m = xgboost.XGBRegressor(n_estimators=9, early_stopping_rounds=2, n_jobs=1)
            m.fit(fit[xs], fit.crop, eval_set=[(tune[xs], tune.crop)], verbose=False)
            print("test", r2_score(test.crop, m.predict(test[xs])))
            """,
            """
            both = pd.concat([train, test])
            both["frost"] = both.frost.fillna(train.frost.mean())
            both = pd.get_dummies(both, columns=["soil"]).drop(columns=["plot", "blight", "fire"])
            X, y = both.drop(columns="crop").values, both.crop.values
            print("test", LinearRegression().fit(X[:225], y[:225]).score(X[225:], y[225:]))
            """,
        )
    )


def test_steps_that_saw_the_test_rows_are_found(py):
    py(
        parts(
            """
            X = df[["rain", "frost"]].fillna(df.frost.mean())
            cross_val_score(LinearRegression(), X, df.crop) #> leaky-preprocessing warning
            """,
            """
            X = df[xs].assign(usual=df.groupby("soil").crop.transform("mean"))
            cross_val_score(LinearRegression(), X, df.crop) #> leaky-preprocessing error
            """,
            """
            X = df[xs].assign(usual=df.soil.map(df.groupby("soil").blight.mean()))
            cross_val_score(LogisticRegression(), X, df.blight) #> leaky-preprocessing error
            """,
            """
            strength = df[[*xs, "fire", "crop"]].corr().crop.abs()
            X = df[[name for name in [*xs, "fire"] if strength[name] > 0.2]]
            cross_val_score(LinearRegression(), X, df.crop) #> leaky-preprocessing error
            """,
            """
            from sklearn.preprocessing import StandardScaler
            table = StandardScaler().fit_transform(df[[*xs, "crop"]])
            X, y = table[:, :2], table[:, 2]
            cross_val_score(LinearRegression(), X, y) #> leaky-preprocessing warning
            """,
            """
            from imblearn.over_sampling import RandomOverSampler
            X, y = RandomOverSampler(random_state=0).fit_resample(df[xs], df.fire)
            a, b, c, d = train_test_split(X, y, random_state=0)
            LogisticRegression().fit(a, c).score(b, d) #> leaky-preprocessing error
            """,
            """
            X = df[xs].assign(share=df.crop / df.rain)
            cross_val_score(LinearRegression(), X, df.crop) #> target-leakage error
            """,
            """
            import xgboost
            train, test = train_test_split(df, random_state=1)
            m = xgboost.XGBRegressor(n_estimators=9, early_stopping_rounds=2, n_jobs=1)
            m.fit(train[xs], train.crop, eval_set=[(test[xs], test.crop)], verbose=False)
            print("test", r2_score(test.crop, m.predict(test[xs]))) #> tuned-on-test error
            """,
            """
            import statsmodels.api as sm
            from sklearn.linear_model import Lasso
            X = df[[*xs, "fire", "blight"]]
            X = X.loc[:, Lasso(0.3).fit(X, df.crop).coef_ != 0]
            final = sm.OLS(df.crop, sm.add_constant(X)).fit() #> post-selection-inference warning
            print(final.summary())
            """,
        )
    )


@pytest.mark.parametrize(
    "formula", ['"crop ~ " + " + ".join(kept)', """formula=f"crop ~ {'+'.join(kept)}\""""]
)
def test_chosen_names_that_reach_a_formula_as_text(py, formula):
    py(f"""
        import pandas as pd
        import statsmodels.formula.api as smf
        d = pd.read_csv("plots.csv")
        train, test = d[:200], d[200:]
        kept = list(train[["rain", "slope", "fire"]].corrwith(train.crop).abs().nlargest(2).index)
        m = smf.ols({formula}, data=train).fit()
        print(((m.predict(test) - test.crop) ** 2).mean())
        kept = list(d[["rain", "slope", "fire"]].corrwith(d.crop).abs().nlargest(2).index)
        m = smf.ols({formula}, data=train).fit()
        print(((m.predict(test) - test.crop) ** 2).mean()) #> leaky-preprocessing error
        m = smf.ols("crop ~ rain + slope", data=train).fit()
        print(((m.predict(test) - test.crop) ** 2).mean())
    """)


def test_r_cutoff_is_the_share_of_the_held_out_outcomes(r):
    r("""
        d <- read.csv("plots.csv")
        train <- d[1:200, ]
        test <- d[201:300, ]
        p <- predict(glm(blight ~ rain, binomial, train), test, type = "response")
        print(mean((p > mean(train$blight)) == test$blight))
        print(1 - mean((p - test$blight)^2) / mean((mean(test$blight) - test$blight)^2))
        print(cor(p - mean(test$blight), test$blight))
        crop <- predict(lm(crop ~ rain, train), test)
        print(mean((crop > median(test$crop)) == (test$crop > median(test$crop))))
        cut <- mean(test$blight)
        print(table(ifelse(p > cut, 1, 0), test$blight)) #> leaky-preprocessing warning
    """)


def test_python_cutoff_is_the_share_of_the_held_out_outcomes(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import LogisticRegression
        from sklearn.metrics import f1_score
        d = pd.read_csv("plots.csv")
        train, test = d[:200], d[200:]
        model = LogisticRegression().fit(train[["rain"]], train.blight)
        p = model.predict_proba(test[["rain"]])[:, 1]
        print(f1_score(test.blight, p > train.blight.mean()))
        print(f1_score(test.blight, p > test.blight.mean())) #> leaky-preprocessing warning
    """)


def test_r_predictions_are_turned_back_by_the_held_out_outcomes(r):
    r("""
        d <- read.csv("plots.csv")
        train <- d[1:200, ]
        test <- d[201:300, ]
        y <- test$crop
        low <- min(train$crop)
        span <- max(train$crop) - low
        train$unit <- (train$crop - low) / span
        unit <- predict(lm(unit ~ rain, train), test)
        p <- unit * span + low
        print(mean(((p - y) / (max(y) - min(y)))^2))
        print(sqrt(mean((p - y)^2)) / diff(range(y)))
        print(mean((p / sd(y) - y / sd(y))^2))
        print(1 - sum((p - y)^2) / sum((y - mean(y))^2))
        print(mean((mean(y) - y)^2))
        back <- unit * diff(range(y)) + min(y)
        print(mean(abs(back - y))) #> leaky-preprocessing warning
    """)


def test_the_frame_of_a_stepwise_model_holds_its_selection(r):
    r("""
        d <- read.csv("plots.csv")
        d$wave <- sin(d$rain * 1000)
        fair <- step(lm(crop ~ rain + wave, d[1:200, ]), trace = 0)
        own <- fair$model
        print(mean((predict(lm(crop ~ ., own), d[201:300, ]) - d$crop[201:300])^2))
        chosen <- step(lm(crop ~ rain + wave, d), trace = 0)
        test_error <- function(x) {
          m <- lm(crop ~ . - fold, x[x$fold != 1, ])
          held <- x[x$fold == 1, ]
          mean((predict(m, held) - held$crop)^2) #> leaky-preprocessing error
        }
        kept <- chosen$model
        kept$fold <- rep_len(1:3, nrow(kept))
        print(test_error(kept))
    """)


def test_a_model_behind_the_features_must_not_have_seen_the_scored_rows(tmp_path, rscript):
    study = """
        d <- read.csv("plots.csv")
        i <- 1:200
        filled <- function(m) ifelse(is.na(d$frost), predict(m, d), d$frost)
        d$fair <- filled(lm(frost ~ rain, d[i, ]))
        mean((predict(lm(crop ~ fair, d[i, ]), d[-i, ]) - d$crop[-i])^2)
        d$stacked <- NA
        for (k in 0:2) {
          out <- d$plot %% 3 == k
          d$stacked[out] <- predict(lm(crop ~ rain, d[!out, ]), d[out, ])
        }
        mean((predict(lm(crop ~ stacked, d[i, ]), d[-i, ]) - d$crop[-i])^2)

        d$wide <- filled(lm(frost ~ rain, d))
        m <- lm(crop ~ wide, d[i, ])
        mean((predict(m, d[-i, ]) - d$crop[-i])^2) #> leaky-preprocessing warning
        d$index <- fitted(lm(crop ~ rain + slope, d))
        m <- lm(crop ~ index, d[i, ])
        mean((predict(m, d[-i, ]) - d$crop[-i])^2) #> leaky-preprocessing error
    """
    audit_marked(tmp_path, {"study.R": study}, Options(rscript=rscript))


SPLIT = """
        import numpy as np, pandas as pd
        from sklearn.feature_selection import SelectKBest, f_regression
        from sklearn.linear_model import LinearRegression, Ridge
        from sklearn.metrics import mean_squared_error
        from sklearn.model_selection import KFold, train_test_split
        from sklearn.preprocessing import StandardScaler
        d = pd.read_csv("plots.csv")
        X, y = d[["rain", "slope", "plot"]].values, d.crop.values
        a, b = train_test_split(np.arange(len(d)), random_state=0)
        first = Ridge().fit(X[a], y[a]).predict(X[b])"""


def test_python_blends_and_stacks_of_sound_models_are_left_alone(py):
    py(f"""{SPLIT}
        known, target = X[a], y[a]
        inner, outer = np.zeros((len(a), 2)), np.zeros((len(b), 2))
        for i, j in KFold(3).split(known):
            scale = StandardScaler().fit(known[i]).transform
            for k, model in enumerate([Ridge(), LinearRegression()]):
                model.fit(scale(known[i]), target[i])
                inner[j, k] = model.predict(scale(known[j]))
                outer[:, k] += model.predict(scale(X[b])) / 3
        print(mean_squared_error(target, inner.mean(axis=1)))
        stacked = LinearRegression().fit(inner, target).predict(outer)
        print(mean_squared_error(y[b], (first + stacked) / 2))
    """)


def test_python_a_leak_into_the_second_model_is_found(py):
    audit = py(f"""{SPLIT}
        Z = SelectKBest(f_regression, k=2).fit_transform(X, y)
        second = LinearRegression().fit(Z[a], y[a]).predict(Z[b])
        print(mean_squared_error(y[b], (first + second) / 2)) #> leaky-preprocessing error
        W = d[["rain", "crop"]].values
        third = LinearRegression().fit(W[a], y[a]).predict(W[b])
        print(mean_squared_error(y[b], (first + third) / 2)) #> target-leakage error
    """)
    assert not any("Ridge" in finding.message for finding in audit.findings)


def test_r_a_second_model_of_the_residuals_is_left_alone(r):
    r("""
        d <- read.csv("plots.csv")
        train <- d[1:200, ]
        test <- d[201:300, ]
        first <- lm(crop ~ rain, train)
        train$left <- train$crop - predict(first, train)
        train$rest <- residuals(first)
        second <- lm(left ~ rain + slope, train)
        third <- lm(rest ~ rain + slope, train)
        print(mean((predict(first, test) + predict(second, test) - test$crop)^2))
        print(mean((predict(first, test) + predict(third, test) - test$crop)^2))
    """)


def test_r_a_leak_into_the_second_model_is_found(r):
    r("""
        d <- read.csv("plots.csv")
        d$frost[is.na(d$frost)] <- mean(d$frost, na.rm = TRUE)
        test <- d[201:300, ]
        first <- predict(lm(crop ~ rain, d[1:200, ]), test)
        second <- predict(lm(crop ~ frost, d[1:200, ]), test)
        print(mean(((first + second) / 2 - test$crop)^2)) #> leaky-preprocessing warning
    """)


PYTHON = """
import pandas as pd
from sklearn.linear_model import LinearRegression
d, xs = pd.read_csv("plots.csv"), ["rain", "slope", "plot"]
train, test = d[:200], d[200:]
"""

R = """
d <- read.csv("plots.csv"); xs <- c("rain", "slope", "plot")
train <- d[1:200, ]; test <- d[201:300, ]
"""


def test_python_writes_and_r_reads(study):
    write = """
for name, part in {"train": train, "all": d}.items():
    best = part[xs].corrwith(part.crop).abs().nlargest(2).index.tolist()
    with open(f"{name}.txt", "w") as file:
        file.write("\\n".join(best) + "\\n")
    part[xs].mean().to_frame("middle").to_csv(f"{name}.csv")
"""
    use = """
kept <- readLines("{0}.txt")
m <- lm(reformulate(kept, "crop"), train)
print(mean((predict(m, test) - test$crop)^2)) {1}
middle <- read.csv("{0}.csv")$middle[1]
d$centred <- d$rain - middle
n <- lm(crop ~ centred, d[1:200, ])
print(mean((predict(n, d[201:300, ]) - test$crop)^2)) {2}
"""
    marks = "#> leaky-preprocessing error", "#> leaky-preprocessing warning"
    study(
        {
            "1_choose.py": PYTHON + write,
            "2_sound.R": R + use.format("train", "", ""),
            "3_leaky.R": R + use.format("all", *marks),
        }
    )


def test_r_writes_and_python_reads(study):
    write = """
r <- abs(cor({0}[xs], {0}$crop))[, 1]
best <- names(sort(r, decreasing = TRUE))[1:2]
writeLines(best, "{1}.txt")
write.csv(data.frame(middle = colMeans({0}[xs])), "{1}.csv")
"""
    use = """
kept = open("{0}.txt").read().split()
print(LinearRegression().fit(train[kept], train.crop).score(test[kept], test.crop)) {1}
X = d[["rain"]] - pd.read_csv("{0}.csv").middle[0]
print(LinearRegression().fit(X[:200], train.crop).score(X[200:], test.crop)) {2}
"""
    marks = "#> leaky-preprocessing error", "#> leaky-preprocessing warning"
    study(
        {
            "1_choose.R": R + write.format("train", "train") + write.format("d", "all"),
            "2_use.py": PYTHON + use.format("train", "", "") + use.format("all", *marks),
        }
    )


HEAD = """\
import numpy as np, pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LassoCV, Ridge, SGDRegressor
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
df, xs = pd.read_csv("plots.csv"), ["rain", "slope"]
train, test = train_test_split(df, random_state=1)
"""


def test_leaks_are_found_in_dicts_own_steps_and_earlier_models(py):
    code = """
    means = {soil: df.crop[df.soil == soil].mean() for soil in df.soil.unique()}
    X = df.soil.map(means).to_frame()
    print(cross_val_score(Ridge(), X, df.crop, cv=2))  #> leaky-preprocessing error
    means = {soil: part.crop.median() for soil, part in df.groupby("soil")}
    X = pd.DataFrame({"typical": [means[soil] for soil in df.soil]})
    print(cross_val_score(Ridge(), X, df.crop, cv=2))  #> leaky-preprocessing error

    X = make_pipeline(FunctionTransformer(lambda X: X / X.max() + 1)).fit_transform(df[xs])
    print(cross_val_score(Ridge(), X, df.crop, cv=2))  #> leaky-preprocessing warning

    X = df[xs].assign(first=Ridge().fit(df[xs], df.crop).predict(df[xs]))
    print(cross_val_score(Ridge(), X, df.crop, cv=2))  #> leaky-preprocessing error
    """
    py(HEAD + dedent(code))


def test_python_names_beside_their_ratings(py):
    py("""
        import numpy as np, pandas as pd, statsmodels.formula.api as smf
        from scipy import stats
        d = pd.read_csv("plots.csv")
        early, late = d[:200], d[200:]
        pool = ["fire", "plot", "rain", "slope"]
        def errors(names):
            fit = smf.ols("crop ~ " + "+".join(names), early).fit()
            return (fit.predict(late) - late.crop) ** 2
        t = pd.DataFrame([dict(v=v, p=stats.pearsonr(d[v], d.crop)[1]) for v in pool])
        t["star"] = np.where(t.p < 0.001, "*", "")
        print(t.sort_values("p"))
        print(errors(t.v[2:]).mean())
        print(errors(t.head(2)["v"].tolist()).mean())
        print(errors(t.loc[t.v != "plot", "v"]).mean())
        print(smf.ols("crop ~ " + "+".join(t.v[2:]), d).fit().summary())
        print(errors(t.v[t.p < 0.001]).mean()) #> leaky-preprocessing error
        p = [stats.spearmanr(d[v], d.crop)[1] for v in pool]
        t = pd.DataFrame(dict(v=pool, p=p))
        t["star"] = np.where(t.p < 0.001, "*", "")
        print(errors(t.v[1:]).mean())
        print(errors(t[t.star == "*"].v).mean()) #> leaky-preprocessing error
        t = pd.DataFrame([dict(v=v, p=stats.kendalltau(d[v], d.crop)[1]) for v in pool])
        t.sort_values("p", inplace=True)
        print(errors(t.v[:2]).mean()) #> leaky-preprocessing error
        t = pd.DataFrame([dict(v=v, p=stats.pearsonr(d[v], d.crop)[1]) for v in pool])
        kept = []
        for name, value in zip(t.v, t.p):
            if value < 0.001:
                kept.append(name)
        print(errors(kept).mean()) #> leaky-preprocessing error
        rows = [(v, stats.pearsonr(d[v], d.crop)[1]) for v in pool]
        rows.sort(key=lambda row: row[1])
        t = pd.DataFrame(rows, columns=["v", "p"])
        print(errors(t.v[:2]).mean()) #> leaky-preprocessing error
    """)


def test_r_names_beside_their_ratings_and_significant_outcomes(r):
    r("""
        d <- read.csv("plots.csv")
        pool <- c("fire", "plot", "rain", "slope")
        u <- data.frame(v = pool, p = sapply(pool, function(v) cor.test(d[[v]], d$crop)$p.value))
        others <- u$v[u$v != "plot"]
        print(summary(lm(reformulate(others, "crop"), d)))
        u$star <- ifelse(u$p < 0.001, "*", "")
        print(summary(lm(reformulate(u$v[3:4], "crop"), d)))
        outcomes <- c("blight", "fire", "plot")
        p <- sapply(outcomes, function(y) cor.test(d$rain, d[[y]])$p.value)
        for (y in outcomes[p < 1e-6]) {
          f <- reformulate(c("rain", "slope"), y)
          print(summary(lm(f, d)))
        }
        kept <- u$v[u$star == "*"]
        m <- lm(reformulate(kept, "crop"), d[1:200, ])
        e <- predict(m, d[201:300, ]) - d$crop[201:300]
        print(mean(e^2)) #> leaky-preprocessing error
    """)


def test_importances_by_shuffling(py):
    py("""
        import pandas as pd
        from sklearn.inspection import permutation_importance
        from sklearn.linear_model import Ridge
        d = pd.read_csv("plots.csv")
        X, y = d[["rain", "slope", "fire", "blight"]], d.crop
        model = Ridge().fit(X[:200], y[:200])
        own = permutation_importance(model, X[:200], y[:200], n_repeats=2, random_state=0)
        fair = X.columns[own.importances_mean > 0.1]
        print(Ridge().fit(X[fair][:200], y[:200]).score(X[fair][200:], y[200:]))
        seen = permutation_importance(model, X[200:], y[200:], n_repeats=2, random_state=0)
        kept = X.columns[seen.importances_mean > 0.1]
        table = pd.DataFrame({"name": X.columns, "mean": seen.importances_mean})
        print(table.sort_values("mean"), X[200:][table.name].describe())
        print(Ridge().fit(X[table.name][:200], y[:200]).score(X[table.name][200:], y[200:]))
        print(model.score(X[200:], y[200:]))
        last = Ridge().fit(X[kept][:200], y[:200])
        print(last.score(X[kept][200:], y[200:])) #> leaky-preprocessing error
    """)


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


NESTED = """
        import numpy as np, pandas as pd
        from sklearn.linear_model import LogisticRegression, Ridge
        from sklearn.metrics import accuracy_score, mean_squared_error, roc_curve
        from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
        d = pd.read_csv("plots.csv")
        X, y, sick = d[["rain", "slope"]].values, d.crop.values, d.blight.values
        folds, grid = list(KFold(3).split(X)), [0.1, 1, 10, 100]
        pooled = np.zeros(len(d))"""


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


SCREEN = """
import pandas as pd, statsmodels.api as sm, statsmodels.formula.api as smf
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
d = pd.read_csv("plots.csv")
early, late = d[:200], d[200:]
pool = ["rain", "slope", "fire", "plot"]
def held_out(names):
    return LogisticRegression().fit(early[names], early.blight).predict(late[names]) == late.blight
"""


def test_screens_in_tables_of_results(py):
    py(f"""{SCREEN}
aic = pd.Series({{name: smf.ols("blight ~ " + name, d).fit().aic for name in pool}})
print(held_out(aic[aic < aic.median()].index).mean()) #> leaky-preprocessing error
areas = [{{"name": name, "auc": roc_auc_score(d.blight, d[name])}} for name in pool]
top = list(pd.DataFrame(areas).nlargest(2, "auc").name)
print(held_out(top).mean()) #> leaky-preprocessing error
kept = []
for name in pool:
    if stats.chi2_contingency(pd.crosstab(d[name] > d[name].mean(), d.blight))[1] > 0.001:
        continue
    kept.append(name)
print(held_out(kept).mean()) #> leaky-preprocessing error
p = d[pool].apply(lambda column: stats.spearmanr(column, d.blight).pvalue)
print(held_out(p.nsmallest(2).index).mean()) #> leaky-preprocessing error
lowest = 1e9
for name in pool:
    fit = smf.ols("blight ~ " + name, d).fit()
    if fit.bic < lowest:
        lowest, strongest = fit.bic, name
print(held_out([strongest]).mean()) #> leaky-preprocessing error
""")


def test_only_a_series_may_not_be_scaled_by_its_own_test_period(r):
    r("""
    d <- read.csv("plots.csv")
    unit <- function(x) (x - min(x)) / (max(x) - min(x))
    alone <- function(rows) data.frame(y = d$crop[rows], x = unit(d$rain[rows]))
    test <- alone(201:300)
    mean((predict(lm(y ~ x, alone(1:200)), test) - test$y)^2) #> leaky-preprocessing note
    lagged <- function(s) data.frame(y = s[-1], x = s[-length(s)])
    m <- lm(y ~ x, lagged(unit(d$crop[1:200])))
    test <- lagged(d$crop[201:300] / max(d$crop[1:200]))
    mean((predict(m, test) - test$y)^2)
    test <- lagged(unit(d$crop[201:300]))
    mean((predict(m, test) - test$y)^2) #> leaky-preprocessing warning
    """)


def test_a_run_that_breaks_off_may_have_had_its_test_to_come(py):
    body = """
            train, test = train_test_split(df, random_state=0)
            cross_val_score(LinearRegression(), train[xs] - train[xs].mean(), train.crop, cv=2)
            X = df[xs] / df[xs].std()
            cross_val_score(LinearRegression(), X, df.crop, cv=2) #> leaky-preprocessing warning
            LinearRegression().fit(train[["absent"]], train.crop).score(test[xs], test.crop)
            """
    assert py(parts(body), whole=False).runs[0].status == "failed"


def test_a_selection_among_many_columns_is_still_known_to_use_the_outcome(py):
    py("""
        from sklearn.datasets import make_regression
        from sklearn.feature_selection import SelectKBest, f_regression
        from sklearn.linear_model import LinearRegression
        from sklearn.model_selection import cross_val_score
        X, y = make_regression(60, 80, random_state=1)
        X = SelectKBest(f_regression, k=5).fit_transform(X, y)
        cross_val_score(LinearRegression(), X, y, cv=2) #> leaky-preprocessing error
    """)
