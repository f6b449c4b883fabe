"""The statements that pick among scores: by an optimiser, a rank, a sort or a loop that stops."""

from textwrap import dedent

HEAD = """\
import numpy as np, pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LassoCV, Ridge, SGDRegressor
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
df, xs = pd.read_csv("plots.csv"), ["rain", "slope"]
train, test = train_test_split(df, random_state=1)
"""


def test_a_choice_does_not_outlive_the_name_that_held_it(py):
    code = """
    for half in (0, 1):
        own = df[df["plot"] % 2 == half]
        tried = {a: cross_val_score(Ridge(a), own[xs], own.crop, cv=2).mean() for a in (0.1, 9)}
        model = Ridge(max(tried, key=tried.get)).fit(own[xs], own.crop)
    for half in (0, 1):
        model = Ridge().fit(train[xs], train.fire)
        df["risk"] = model.predict(df[xs])
    for half in (0, 1):
        inside = df["plot"] % 2 == half
        other = Ridge().fit(df[xs][inside], df.crop[inside])
        print(other.score(df[xs][~inside], df.crop[~inside]))
    """
    py(HEAD + dedent(code))


NEIGHBOURS = """
import numpy as np, pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier as Neighbours
d = pd.read_csv("plots.csv")
A, B, a, b = train_test_split(d[["rain", "slope"]], d.blight, random_state=0)
"""


def test_a_ranking_by_other_scores_and_the_weakest_subgroup_are_left_alone(py):
    py(f"""{NEIGHBOURS}
rows = []
for k in (1, 9, 25, 41):
    inner = cross_val_score(Neighbours(k), A, a, cv=3).mean()
    rows.append(dict(k=k, inner=inner, outer=Neighbours(k).fit(A, a).score(B, b)))
table = pd.DataFrame(rows)
print(roc_auc_score(b, Neighbours(table.k[table.inner.idxmax()]).fit(A, a).predict(B)))
model, wet = LogisticRegression().fit(A, a), B.rain > 70
by_group = {{side: model.score(B[wet == side], b[wet == side]) for side in (True, False)}}
weak = wet == min(by_group, key=by_group.get)
print(roc_auc_score(b[weak], model.predict(B[weak])))
""")


def test_python_settings(py):
    py("""
        import numpy as np, pandas as pd
        from scipy.optimize import minimize_scalar
        from sklearn.linear_model import LogisticRegression, Ridge
        from sklearn.metrics import accuracy_score, mean_absolute_error, roc_curve
        d, new, far = map(pd.read_csv, ["plots.csv", "later.csv", "abroad.csv"])
        x = ["rain", "slope"]
        def loss(alpha):
            ridge = Ridge(alpha).fit(far[x][:200], far.crop[:200])
            return 1 - ridge.score(far[x][200:], far.crop[200:])
        fair = minimize_scalar(loss, bounds=(1, 99), options={"maxiter": 5})
        print("test", Ridge(fair.x).fit(far[x], far.crop).score(new[x], new.crop))
        model = LogisticRegression().fit(d[x][:200], d.blight[:200])
        p, y = model.predict_proba(d[x][200:])[:, 1], d.blight[200:].to_numpy()
        found = minimize_scalar(lambda cut: -accuracy_score(y, p > cut), bounds=(0.1, 0.9))
        print(accuracy_score(y, p > found.x)) #> tuned-on-test error
        cuts = np.linspace(0.1, 0.9, 9)
        right = ((p[:, None] > cuts) == y[:, None]).mean(axis=0)
        print(accuracy_score(y, p > 0.5))
        top = cuts[right.argmax()]
        print(accuracy_score(y, p > top)) #> tuned-on-test error
        false, true, at = roc_curve(y, p)
        curve = pd.DataFrame({"youden": true - false, "at": at})
        edge = curve.sort_values("youden").iloc[-1]["at"]
        print(accuracy_score(y, p >= edge)) #> tuned-on-test error
    """)


def test_r_settings(r):
    r("""
        d <- read.csv("plots.csv")
        x <- as.matrix(d[c("rain", "slope")])
        path <- glmnet::glmnet(x[1:200, ], d$crop[1:200])
        errors <- colMeans((predict(path, x[201:300, ]) - d$crop[201:300])^2)
        cat("range of test MSE", min(errors), max(errors))
        cat("test MSE", mean((predict(path, x[201:300, ], s = 0.1) - d$crop[201:300])^2))
        least <- path$lambda[which.min(errors)]
        guess <- predict(path, x[201:300, ], s = least)
        print(mean(abs(guess - d$crop[201:300]))) #> tuned-on-test error
        far <- read.csv("abroad.csv")
        z <- as.matrix(far[c("rain", "slope")])
        fair <- glmnet::glmnet(z[1:100, ], far$crop[1:100])
        tried <- colMeans((predict(fair, z[101:200, ]) - far$crop[101:200])^2)
        penalty <- fair$lambda[which.min(tried)]
        cat("test MSE", mean((predict(fair, z[201:300, ], s = penalty) - far$crop[201:300])^2))
        new <- read.csv("later.csv")
        early <- new[1:60, ]
        late <- new[61:100, ]
        e <- sapply(1:4, function(k) {
          mean((predict(lm(crop ~ poly(rain, k), early), late) - late$crop)^2)
        })
        degree <- which(rank(e) == 1)
        final <- lm(crop ~ poly(rain, degree), early)
        print(mean(abs(predict(final, late) - late$crop))) #> tuned-on-test error
    """)


def test_python_loops_that_stop_and_a_best_cut_off(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import LogisticRegression, Ridge
        from sklearn.metrics import f1_score, mean_absolute_error
        d, new, far = map(pd.read_csv, ["plots.csv", "later.csv", "abroad.csv"])
        x = ["rain", "slope"]
        for alpha in range(6):
            fair = Ridge(alpha).fit(far[x][:100], far.crop[:100])
            if fair.score(far[x][100:200], far.crop[100:200]) > 0.99:
                break
        print(mean_absolute_error(far.crop[200:], fair.predict(far[x][200:])))
        for penalty in range(6):
            model = Ridge(penalty).fit(d[x][:200], d.crop[:200])
            if model.score(d[x][200:], d.crop[200:]) > 0.1 and penalty > 3:
                break
        print(mean_absolute_error(d.crop[200:], model.predict(d[x][200:]))) #> tuned-on-test error
        p = LogisticRegression().fit(new[x][:60], new.blight[:60]).predict_proba(new[x][60:])[:, 1]
        spread = [f1_score(new.blight[60:], p > cut) for cut in (0.2, 0.4, 0.6, 0.8)]
        print("lowest test F1", min(spread))
        print("highest test F1", max(spread))
        cuts = (0.3, 0.4, 0.5, 0.6)
        tried = [f1_score(new.blight[60:], p > c) for c in cuts] #> tuned-on-test warning
        print("test F1", max(tried))
    """)
