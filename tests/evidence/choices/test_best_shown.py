"""The best score is reported as it was picked, and choices that only stand beside a score."""

START = """
import numpy as np, pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import auc, mean_squared_error, precision_recall_curve, roc_curve
d = pd.read_csv("plots.csv")
x, train, test = ["rain", "slope"], d[:200], d[200:]
p = LogisticRegression().fit(train[x], train.blight).predict_proba(test[x])[:, 1]
def error(model):
    return mean_squared_error(test.crop, model.predict(test[x]))
"""


def test_guards_and_choices_that_are_only_shown_are_left_alone(py):
    py(f"""{START}
fpr, tpr, cuts = roc_curve(test.blight, p)
print(f"test AUC {{auc(fpr, tpr):.2f}}, best cut-off {{cuts[np.argmax(tpr - fpr)]:.2f}}")
for alpha in (1, 2, 3, 4, 5):
    model = Ridge(alpha).fit(train[x], train.crop)
    loss = error(model)
    if not np.isfinite(loss) or loss > 1e6:
        break
print("test", model.score(test[x], test.crop))
first = None
for factor in (1, 1, 1, 1, 50, 100):
    grown = Ridge().fit(train[x], train.crop * factor)
    loss = error(grown)
    first = first or loss
    if loss > 10 * first:
        break
print("test", grown.score(test[x], test.crop))
tried = {{a: error(Ridge(a).fit(train[x], train.crop)) for a in (1, 10, 100, 1000)}}
notes = {{"best": min(tried, key=tried.get), "planned": 7}}
print(notes["best"], Ridge(notes["planned"]).fit(train[x], train.crop).score(test[x], test.crop))
for alpha, loss in sorted(tried.items(), key=lambda pair: pair[1]):
    print("test MSE", alpha, loss)
""")


def test_the_best_point_of_a_curve_of_the_test_rows(py):
    py(f"""{START}
precision, recall, _ = precision_recall_curve(test.blight, p) #> tuned-on-test warning
f1 = 2 * precision * recall / (precision + recall + 1e-9)
print("test F1 %.2f" % f1.max())
fpr, tpr, _ = roc_curve(test.blight, p) #> tuned-on-test warning
youden = tpr - fpr
at = youden.argmax()
print("test Youden index", round(youden[at], 2))
""")


def test_folds_gates_and_choices_on_validation_rows_are_left_alone(py):
    py(f"""{START}
from sklearn.model_selection import KFold
rows, top = [], None
for alpha in (1, 10, 100, 1000):
    inner = Ridge(alpha).fit(train[x][:100], train.crop[:100])
    checked = mean_squared_error(train.crop[100:], inner.predict(train[x][100:]))
    rows.append([alpha, checked, error(inner)])
    if top is None or checked < top:
        top, kept, its_error = checked, inner, rows[-1][2]
print("test MSE", its_error, error(kept))
table = pd.DataFrame(rows, columns=["alpha", "validation", "test"])
print(table.sort_values("validation").iloc[0], table.sort_values("test"))
folds = []
for a, b in KFold(5).split(d):
    folds.append(Ridge().fit(d[x].iloc[a], d.fire.iloc[a]).score(d[x].iloc[b], d.fire.iloc[b]))
print("best test fold", max(folds))
for alpha in (2, 20, 200, 2000):
    each = Ridge(alpha).fit(train[x], train.crop)
    if error(each) < 1e6:
        guess = each.predict(test[x])
        print("test MAE", np.mean(np.abs(guess - test.crop)))
""")


def test_the_best_of_a_few_models_may_be_named_beside_the_others(py):
    py(f"""{START}
def score(terms, rows):
    model = Ridge().fit(train[terms], train.crop)
    return mean_squared_error(rows.crop, model.predict(rows[terms]))
models = {{"wet": ["rain"], "steep": ["slope"], "both": x, "full": [*x, "fire"]}}
errors = {{name: score(terms, test) for name, terms in models.items()}}
for name, value in errors.items():
    print(name, "test MSE", value)
print("best test MSE", min(errors.values()))
hidden = []
for terms in models.values():
    model = Ridge().fit(train[terms], train.crop)
    hidden.append(model.score(test[terms], test.crop)) #> tuned-on-test warning
print("best test R2", max(hidden))
""")


def test_the_ranges_of_groups_do_not_excuse_the_best_of_all(py):
    py(f"""{START}
from sklearn.linear_model import Lasso
for kind in (Ridge, Lasso):
    own = [error(kind(a).fit(train[x], train.crop)) for a in (0.01, 0.1, 1)]
    print("test MSE from", min(own), "to", max(own))
kinds = [error(kind().fit(train[x], train.crop)) for kind in (Ridge, Lasso)]
print("test MSE", kinds, "best", min(kinds))
means = []
for kind in (Ridge, Lasso):
    means.append(np.mean([error(kind().fit(train[x][n:], train.crop[n:])) for n in range(5)]))
print("best test MSE", min(means))
tried = []
for kind in (Ridge, Lasso):
    for alpha in (0.002, 0.02, 0.1, 0.2, 2):
        model = kind(alpha).fit(train[x], train.crop)
        tried.append(model.score(test[x], test.crop)) #> tuned-on-test warning
print("best test R2", max(tried))
for start in (0, 5):
    part = tried[start : start + 5]
    print("test R2 from", min(part), "to", max(part))
""")
