"""A cut-off that is chosen on the rows that it is scored on."""

import pytest

NESTED = """
        import numpy as np, pandas as pd
        from sklearn.linear_model import LogisticRegression, Ridge
        from sklearn.metrics import accuracy_score, mean_squared_error, roc_curve
        from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
        d = pd.read_csv("plots.csv")
        X, y, sick = d[["rain", "slope"]].values, d.crop.values, d.blight.values
        folds, grid = list(KFold(3).split(X)), [0.1, 1, 10, 100]
        pooled = np.zeros(len(d))"""


@pytest.mark.parametrize(("rows", "mark"), [("a", ""), (":", "#> tuned-on-test error")])
def test_python_a_cut_off_for_each_fold_must_come_from_the_others(py, rows, mark):
    py(f"""{NESTED}
        model = LogisticRegression()
        for a, b in folds:
            inner = cross_val_predict(model, X[{rows}], sick[{rows}], cv=2, method="predict_proba")
            fpr, tpr, cuts = roc_curve(sick[{rows}], inner[:, 1])
            cut = cuts[np.argmax(tpr - fpr)]
            risk = model.fit(X[a], sick[a]).predict_proba(X[b])[:, 1]
            pooled[b] = risk > cut
        print(accuracy_score(sick, pooled)) {mark}
    """)


def test_the_best_cut_off_is_the_only_result(py):
    py("""
        import numpy as np, pandas as pd
        from sklearn.linear_model import LogisticRegression
        d, new = pd.read_csv("plots.csv"), pd.read_csv("later.csv")
        p = LogisticRegression().fit(d[["rain"]], d.blight).predict_proba(new[["rain"]])[:, 1]
        def tried(cut):
            return cut, np.mean((p > cut) == new.blight) #> tuned-on-test warning
        top = max(map(tried, [0.3, 0.4, 0.5, 0.6]), key=lambda pair: pair[1])
        print(f"Held-out results for {len(new)} plots")
        print(*top)
    """)


def test_a_cut_off_that_is_tuned_on_each_subgroups_test_rows(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import LogisticRegression
        d = pd.read_csv("plots.csv")
        model = LogisticRegression().fit(d[["rain"]][:200], d.blight[:200])
        new = d[200:].assign(p=model.predict_proba(d[["rain"]][200:])[:, 1])
        cuts = {}
        for soil, rows in new.groupby("soil"):
            cuts[soil] = max([.3, .4, .5, .6], key=lambda c: ((rows.p > c) == rows.blight).mean())
        print(((new.p > new.soil.map(cuts)) == new.blight).mean()) #> tuned-on-test error
    """)
