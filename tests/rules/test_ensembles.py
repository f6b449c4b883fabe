"""One score of several models' predictions. Each of the models is checked, not only the first."""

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
