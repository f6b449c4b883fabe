def test_subgroups_and_other_outcomes_are_left_alone(r):
    r("""
        d <- read.csv("plots.csv")
        lm(crop ~ rain, d)
        lm(crop ~ rain, d[d$soil != "clay", ])
        lm(slope ~ frost, d)
        lm(crop ~ rain + slope, subset(d, rain > quantile(rain, 0.2)))
        lm(crop ~ rain + slope, d)
        lm(crop ~ rain + soil, d[d$slope > quantile(d$slope, 0.3), ])
        d$sun <- replace(d$rain^2, 1:2, NA)
        lm(rain ~ slope, d)
        lm(rain ~ slope + sun, d)
    """)


def test_the_folds_under_a_stacked_model_are_left_alone(py):
    py("""
        import numpy as np, pandas as pd
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import KFold
        d = pd.read_csv("plots.csv")
        X, y, inner = d[["rain", "slope"]].values, d.crop.values, np.zeros((len(d), 1))
        for a, b in KFold(3).split(X):
            inner[b, 0] = Ridge().fit(X[a], y[a]).predict(X[b])
        Ridge().fit(inner, y)
    """)


def test_a_variable_with_missing_values_changes_the_sample(r):
    audit = r("""
        d <- read.csv("plots.csv")
        short <- lm(crop ~ rain, d)
        long <- lm(crop ~ rain + frost, d) #> sample-changes note
        lm(slope ~ rain, d)
        lm(slope ~ rain + frost, d)
    """)
    assert [each.line for each in audit.findings[0].related] == [2, 5]
    assert audit.findings[0].message.startswith("This lm uses 270 rows of plots.csv")
