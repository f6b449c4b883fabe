"""Whole Python studies, from the recorder to the findings. The correct ones come first."""

import pytest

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


def test_a_leak_that_shows_only_in_a_later_pass(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import Ridge
        d = pd.read_csv("plots.csv")
        d["chill"] = d.frost.fillna(d.frost.mean())
        train, test = d[:200], d[200:]
        for columns in (["rain"], ["rain", "chill"]):
            model = Ridge().fit(train[columns], train.crop)
            for part in (train, test):
                print(model.score(part[columns], part.crop)) #> leaky-preprocessing warning
    """)
