def test_ratios_change_scores_and_lags_are_left_alone(r):
    r("""
        d <- read.csv("plots.csv")
        d$ratio <- d$crop / d$rain
        d$change <- d$crop - d$slope
        d$before <- c(NA, head(d$crop, -1))
        test <- d[201:300, ]
        mean((predict(lm(ratio ~ rain, d[1:200, ]), test) - test$ratio)^2)
        mean((predict(lm(change ~ slope, d[1:200, ]), test) - test$change)^2)
        mean((predict(lm(crop ~ before, d[1:200, ]), test) - test$crop)^2)
    """)


def test_an_outcome_cut_from_a_feature(py):
    audit = py("""
        import pandas as pd
        from sklearn.linear_model import LogisticRegression
        d = pd.read_csv("plots.csv")
        d["rich"] = d.crop > 33
        X = d[["rain", "crop"]]
        model = LogisticRegression().fit(X[:200], d.rich[:200])
        print(model.score(X[200:], d.rich[200:])) #> target-leakage error
    """)
    assert "both come from crop in the same row of plots.csv" in audit.findings[0].message


def test_the_model_that_a_search_refits_is_probed(py):
    audit = py("""
        import pandas as pd
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import GridSearchCV
        d = pd.read_csv("plots.csv")
        X, y = d[["rain", "crop"]], d.crop - d.slope / 100
        search = GridSearchCV(Ridge(), {"alpha": [1, 5]}, cv=2).fit(X[:200], y[:200])
        print(search.score(X[200:], y[200:])) #> target-leakage error
    """)
    assert not any("were not saved" in remark.message for remark in audit.not_checked)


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


def test_columns_that_a_pipeline_drops_are_no_features(py):
    py(f"""{START}
    from sklearn.compose import make_column_transformer
    from sklearn.pipeline import make_pipeline
    model = make_pipeline(make_column_transformer(("passthrough", ["rain"])), Lasso())
    print(cross_validate(model, plots, y))
    print(model.fit(plots[:200], y_train).score(plots[200:], y_test))
    """)


def test_a_lag_of_a_centred_window_holds_the_outcome(py):
    py(f"""{START}
    lagged = X.assign(level=y.rolling(5, center=True).mean().shift(1)).fillna(0)
    third = Lasso().fit(lagged[:150], y[:150])
    print(third.score(lagged[200:], y_test)) #> target-leakage error
    """)
