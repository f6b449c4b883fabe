"""Cross-validation within the training rows, before a test that it cannot flatter."""

SPLIT = """
    import pandas as pd
    from sklearn.feature_selection import SelectKBest, f_regression
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import cross_val_score, train_test_split
    from sklearn.preprocessing import StandardScaler
    d = pd.read_csv("plots.csv")
    X = d[["rain", "slope", "plot", "fire"]]
    X_train, X_test, y_train, y_test = train_test_split(X, d.crop, random_state=0)
"""


def test_steps_of_all_training_rows_before_scores_that_only_tune(py):
    py(f"""{SPLIT}
    scaler = StandardScaler().fit(X_train)
    print(cross_val_score(Ridge(), scaler.transform(X_train), y_train).mean())
    chooser = SelectKBest(f_regression, k=2).fit(X_train, y_train)
    kept = chooser.transform(X_train)
    best = max([0.1, 1, 10], key=lambda a: cross_val_score(Ridge(a), kept, y_train).mean())
    print(Ridge(best).fit(kept, y_train).score(chooser.transform(X_test), y_test))
    """)


def test_a_choice_by_the_outcome_before_a_reported_inner_score(py):
    py(f"""{SPLIT}
    chooser = SelectKBest(f_regression, k=2).fit(X_train, y_train)
    kept = chooser.transform(X_train)
    print(cross_val_score(Ridge(), kept, y_train).mean()) #> leaky-preprocessing error
    print(Ridge().fit(kept, y_train).score(chooser.transform(X_test), y_test))
    """)


def test_a_second_data_set_does_not_make_the_first_test_an_inner_one(r):
    r("""
        d <- read.csv("plots.csv")
        new <- read.csv("later.csv")
        usual <- mean(d$frost, na.rm = TRUE)
        d$frost[is.na(d$frost)] <- usual
        new$frost[is.na(new$frost)] <- usual
        m <- lm(crop ~ frost, d[1:200, ])
        rest <- d[201:300, ]
        print(mean((predict(m, rest) - rest$crop)^2)) #> leaky-preprocessing warning
        print(mean((predict(m, new) - new$crop)^2))
    """)
