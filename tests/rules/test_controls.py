"""Scores that are there to be beaten, or that repeat another for some of its rows."""


def test_a_cross_validation_of_shuffled_outcomes_beside_the_true_one(py):
    audit = py("""
        import numpy as np, pandas as pd
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import cross_val_score
        d = pd.read_csv("plots.csv")
        X, y = d[["rain"]].values, d.crop.values
        print(cross_val_score(Ridge(), X, y).mean())
        print(cross_val_score(Ridge(), X, np.random.default_rng(0).permutation(y)).mean())
    """)
    assert audit.verdict == "clean"


def test_a_naive_guess_in_a_long_table_of_predictions(r):
    audit = r("""
        library(data.table)
        d <- fread("plots.csv")
        m <- lm(crop ~ rain, d[1:200])
        wide <- d[201:300, .(crop, naive = rain / 2)]
        wide$model <- predict(m, d[201:300])
        print(melt(wide, "crop")[, mean((crop - value)^2), by = variable])
    """)
    assert audit.verdict == "clean"


def test_misaligned_subgroups_add_no_finding(r):
    audit = r("""
        d <- read.csv("plots.csv")
        new <- read.csv("later.csv")
        p <- predict(lm(crop ~ rain, d), new)
        new <- new[order(new$soil), ]
        print(mean((p - new$crop)^2)) #> misaligned-score error
        print(mean((p - new$crop)[new$soil == "clay"]^2))
    """)
    assert len(audit.findings) == 1


def test_forecasts_from_lags_that_are_averaged_by_period(py):
    audit = py("""
        import pandas as pd
        from sklearn.linear_model import LinearRegression
        d = pd.read_csv("plots.csv")[["plot", "crop"]]
        d = d.assign(before=d.crop.shift()).dropna()
        model = LinearRegression().fit(d[["before"]][:200], d.crop[:200])
        new = d[200:].assign(guess=model.predict(d[["before"]][200:]))
        means = new.groupby("plot")[["guess", "crop"]].mean()
        print("test MSE", ((means.guess - means.crop) ** 2).mean())
    """)
    assert audit.verdict == "clean"


def test_saved_folds_of_one_candidate_where_the_outcome_has_its_own_file(r):
    r("""
        set.seed(1)
        d <- cbind(read.csv("plots.csv")["rain"], read.csv("abroad.csv")["crop"])
        how <- caret::trainControl("cv", 4, savePredictions = "final")
        m <- caret::train(crop ~ rain, d, "lm", trControl = how)
        print(cor(m$pred$pred, m$pred$obs))
    """)
