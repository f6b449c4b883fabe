import numpy as np
import pytest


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


@pytest.fixture
def shipped():
    rng = np.random.default_rng(0)
    a, b, c = rng.uniform(5, 90, (3, 400)).round(1)
    left = rng.random(400) < 0.4
    count = 9000 + np.cumsum(np.random.default_rng(1).integers(49, 52, 401))
    columns = {
        "a": a,
        "b": b,
        "c": c,
        "total": (a + b).round(1),
        "average": ((a + b + c) / 3).round(2),
        "area": (a * b).round(2),
        "close": rng.normal(a + b, 0.5).round(1),
        "law": 0.3 * a - 2 * b,
        "tax": (0.07 * a).round(3),
        "count": count[1:],
        "before": count[:-1],
        "left": left * 1,
        "apart": rng.normal(10 * left).round(2),
        "status": np.where(left, rng.choice(["quit", "retired"], 400), "here"),
        "exit": np.where(left, rng.integers(1, 20, 400).astype(str), ""),
    }
    rows = zip(*(column.astype(str) for column in columns.values()), strict=True)
    return {"staff.csv": "\n".join(map(",".join, [columns, *rows])) + "\n"}


PYTHON = """\
import numpy as np, pandas as pd
from sklearn.linear_model import Ridge
d = pd.read_csv("staff.csv")
def fit(X, y): return Ridge().fit(X[:300], y[:300]), X[300:], y[300:]
X = d[["a", "b", "c"]]
m, A, y = fit(X, d.close); print(m.score(A, y))
m, A, y = fit(d[["before", "a"]], d["count"]); print(m.score(A, y))
m, A, y = fit(X // 20, d.total); print(m.score(A, y))
m, A, y = fit(d[["a", "apart"]], d.left); print(m.score(A, y))
m, A, y = fit(X, d.law); print(m.score(A, y)) #> target-leakage note
m, A, y = fit(X / 100, np.log(d.total)); print(m.score(A, y)) #> target-leakage warning
m, A, y = fit(X, d.average); print(m.score(A, y)) #> target-leakage warning
m, A, y = fit(d[["area", "b", "c"]], d.a); print(m.score(A, y)) #> target-leakage warning
m, A, y = fit(d[["tax", "b", "c"]], d.a); print(m.score(A, y)) #> target-leakage warning
m, A, y = fit(d[["a", "exit"]].fillna(0), d.left); print(m.score(A, y)) #> target-leakage warning
"""

R = """\
d <- read.csv("staff.csv", stringsAsFactors = TRUE)
d$stay <- ifelse(is.na(d$exit), 20, d$exit) - d$c
i <- 1:300
mean((predict(lm(close ~ a + b, d[i, ]), d[-i, ]) - d$close[-i])^2)
mean((predict(lm(a ~ total + b + c, d[i, ]), d[-i, ]) - d$a[-i])^2) #> target-leakage warning
mean((predict(lm(left ~ status + a, d[i, ]), d[-i, ]) - d$left[-i])^2) #> target-leakage warning
mean((predict(lm(left ~ stay, d[i, ]), d[-i, ]) - d$left[-i])^2) #> target-leakage note
"""


def said(audit):
    found = sorted(audit.findings, key=lambda finding: finding.line)
    return [each.message.partition("staff.csv, ")[2].partition(". ")[0] for each in found]


def test_identities_count_and_close_fits_do_not(study, shipped):
    assert said(study({"study.py": PYTHON, **shipped})) == [
        "law is an exact formula of a and b",
        "total is just a and b added, subtracted or averaged",
        "average is just a, b and c added, subtracted or averaged",
        "a is just area and b multiplied or divided",
        "tax is a in other units or words",
        "exit is missing exactly where left is of one class",
    ]


def test_a_column_that_marks_a_class(study, shipped):
    assert said(study({"study.R": R, **shipped})) == [
        "a is just total and b added, subtracted or averaged",
        "status has one value exactly where left is of one class",
        "exit is missing exactly where left is of one class",
    ]


def test_classes_that_a_loop_cuts_from_a_feature(py):
    audit = py("""
        import pandas as pd
        from sklearn.tree import DecisionTreeClassifier
        d = pd.read_csv("plots.csv")
        grades = []
        for crop in d.crop:
            if crop > 33:
                grades.append("rich")
            else:
                grades.append("poor")
        d["grade"] = grades
        X = d[["rain", "crop"]]
        model = DecisionTreeClassifier(random_state=0).fit(X[:200], d.grade[:200])
        print(model.score(X[200:], d.grade[200:])) #> target-leakage error
    """)
    assert "both come from crop" in audit.findings[0].message


@pytest.mark.parametrize(("apart", "mark"), [(3, ""), (0, "#> target-leakage warning")])
def test_shipped_classes_are_bands_of_a_feature_only_if_they_touch(study, apart, mark):
    points = np.random.default_rng(0).normal(size=(300, 2))
    rows = "".join(f"{a + apart * (a > 0):.4f},{b:.4f},{int(a > 0)}\n" for a, b in points)
    code = f"""
        import pandas as pd
        from sklearn.linear_model import LogisticRegression
        d = pd.read_csv("marks.csv")
        X = d[["points", "hours"]]
        model = LogisticRegression().fit(X[:200], d.passed[:200])
        print(model.score(X[200:], d.passed[200:])) {mark}
    """
    study({"study.py": code, "marks.csv": "points,hours,passed\n" + rows})
