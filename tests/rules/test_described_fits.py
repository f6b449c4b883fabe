"""Fits that are only described or repeated, and what a study may score out of sight."""


def test_python_weights_of_zero_and_reshuffled_forests(py):
    py("""
        import numpy as np, pandas as pd
        from sklearn.ensemble import RandomForestRegressor
        from sklearn.linear_model import LinearRegression
        d = pd.read_csv("plots.csv")
        X, y = d[["rain", "slope"]], d.crop
        for width in (10, 20):
            near = np.maximum(0, 1 - abs(d.rain - 70) / width)
            print(LinearRegression().fit(X, y, sample_weight=near).score(X, y))
        some = np.random.default_rng(1).random(300) < 0.6
        drawn = LinearRegression().fit(X, y, sample_weight=some)
        print(drawn.score(X, y)) #> in-sample-score warning
        for turn in range(10):
            e = d.sample(frac=1, random_state=turn)
            forest = RandomForestRegressor(2, random_state=0).fit(e[["rain", "slope"]], e.crop)
            print(forest.feature_importances_)
    """)


def test_r_weights_of_zero_and_reshuffled_forests(r):
    r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        m <- lm(crop ~ rain, d, weights = as.numeric(soil == "clay"))
        print(mean((predict(m, d) - d$crop)^2))
        w <- rbinom(300, 1, 0.6)
        m <- lm(crop ~ slope, d, weights = w)
        print(mean((predict(m, d) - d$crop)^2)) #> in-sample-score warning
        for (turn in 1:10) {
          forest <- randomForest::randomForest(crop ~ rain + slope, d[sample(300), ], ntree = 2)
          print(forest$importance)
        }
    """)


def test_a_table_of_predictions_from_a_function_with_no_adapter(r):
    audit = r(
        """
        d <- read.csv("plots.csv")
        none <- caret::trainControl("none")
        m <- caret::train(d[1:200, c("rain", "slope")], d$crop[1:200], "lm", trControl = none)
        ranks <- caret::varImp(m)$importance
        print(mean(ranks$Overall))
        both <- caret::extractPrediction(list(m), d[, c("rain", "slope")], d$crop)
        part <- both[both$dataType == "Test", ]
        print(sqrt(mean((part$pred - part$obs)^2)))
        """,
        whole=False,
    )
    assert [gap.line for gap in audit.gaps] == [8], audit.gaps
