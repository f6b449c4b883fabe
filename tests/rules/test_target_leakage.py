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
