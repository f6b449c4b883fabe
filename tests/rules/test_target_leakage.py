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
