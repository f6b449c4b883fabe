"""What the rules on related rows make of a whole audit."""

import random
from unittest.mock import patch

import pandas as pd

from replaudit.provenance.samples import Samples


def test_stacked_extracts_are_copies_and_an_overlapping_split_is_not(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import train_test_split
        d, xs = pd.read_csv("plots.csv"), ["rain", "slope"]
        a, b = d[:200], d[150:]
        print("test", Ridge().fit(a[xs], a.crop).score(b[xs], b.crop)) #> in-sample-score error
        a, b = train_test_split(pd.concat([d[:200], d[100:]]), random_state=0)
        print("test", Ridge().fit(a[xs], a.crop).score(b[xs], b.crop)) #> duplicate-leakage warning
    """)


def test_a_score_whose_values_are_missing_has_a_gap(py):
    code = """
        import pandas as pd
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import cross_val_score
        d = pd.read_csv("plots.csv")
        print(cross_val_score(Ridge(), d[["rain"]], d.crop))
    """
    with patch.object(Samples, "_read", return_value=pd.DataFrame()):
        audit = py(code, whole=False)
    (gap,) = audit.gaps
    assert (audit.verdict, gap.line) == ("incomplete", 5)
    assert "the values of plots.csv could not be saved" in gap.message


def visits():
    rng = random.Random(1)
    traits = [[rng.gauss(0, 1) for _ in range(3)] for _ in range(40)]
    rows = (
        [number, *(round(rng.gauss(trait, 0.05), 3) for trait in own)]
        for number, own in enumerate(traits)
        for _ in range(8)
    )
    return "\n".join(["pen,a,b,y", *(",".join(map(str, row)) for row in rows)])


def test_inner_folds_that_only_tune_are_left_alone(study):
    code = """
        import pandas as pd
        from sklearn.model_selection import KFold, cross_val_score
        from sklearn.neighbors import KNeighborsRegressor as Near
        d, xs, mixed = pd.read_csv("visits.csv"), ["a", "b"], KFold(3, shuffle=True, random_state=0)
        a, b = d[d.pen < 30], d[d.pen >= 30]
        k = max((1, 5, 9), key=lambda k: cross_val_score(Near(k), a[xs], a.y, cv=mixed).mean())
        print("test", Near(k).fit(a[xs], a.y).score(b[xs], b.y))
    """
    study({"study.py": code, "visits.csv": visits()})


def test_a_search_is_probed_where_it_gives_the_only_score(study):
    code = """
        set.seed(1)
        d <- read.csv("visits.csv")
        print(caret::train(y ~ a + b, d, method = "knn")) #> group-leakage warning
    """
    study({"study.R": code, "visits.csv": visits()})


def test_a_search_that_serves_an_estimate_is_left_alone(study):
    code = """
        import pandas as pd, statsmodels.formula.api as smf
        from sklearn.model_selection import GridSearchCV, KFold
        from sklearn.neighbors import KNeighborsRegressor as Near
        d, mixed = pd.read_csv("visits.csv"), KFold(3, shuffle=True, random_state=0)
        search = GridSearchCV(Near(), {"n_neighbors": [20, 40]}, cv=mixed).fit(d[["a", "b"]], d.y)
        d["control"] = search.predict(d[["a", "b"]])
        print(smf.ols("b ~ a + control", d).fit().params)
    """
    study({"study.py": code, "visits.csv": visits()})
