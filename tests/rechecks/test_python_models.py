"""Each study also works out its mended number, and prints it after the word "mended"."""

import pytest

OPENING = """\
import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_predict, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
d = pd.read_csv("plots.csv")
xs = ["rain", "slope"]
train, test = train_test_split(d, random_state=0)
"""


@pytest.fixture
def study(rechecks):
    return lambda *lines: rechecks("study.py", OPENING + "\n".join(lines))


def corrected(found):
    assert [recheck.reason for recheck in found] == [None] * len(found)
    return [recheck.corrected for recheck in found]


def test_models_and_scores_of_many_kinds(study):
    ways = [
        "metrics.f1_score(test.soil, DecisionTreeClassifier(random_state=0).fit({0}[xs], {0}.soil)"
        ".predict(test[xs]), average='macro')",
        "np.mean((LogisticRegression().fit({0}[xs], {0}.blight).predict_proba(test[xs])[:, 1]"
        " > 0.3) == test.blight)",
        "np.mean(abs(np.exp(LinearRegression().fit({0}[xs].values, np.log({0}.crop))"
        ".predict(test[xs].values)) - test.crop))",
        "metrics.roc_auc_score(test.blight, smf.logit('blight ~ np.log(rain) + soil', {0})"
        ".fit(disp=0).predict(test))",
        "make_pipeline(OneHotEncoder(), LogisticRegression()).fit({0}[['soil']], {0}.blight)"
        ".score(test[['soil']], test.blight)",
        "metrics.log_loss(test.soil, LogisticRegression().fit({0}[xs], {0}.soil, "
        "sample_weight={0}.crop).predict_proba(test[xs]))",
    ]
    found, mended = study(
        "import statsmodels.formula.api as smf",
        "from sklearn.preprocessing import OneHotEncoder",
        "train = train.sort_index()",
        *(f"print('test', {way.format('d')})" for way in ways),
        *(f"print('mended', {way.format('train')})" for way in ways),
    )
    assert corrected(found) == pytest.approx(mended, rel=1e-4)


def test_ranking_changes_when_the_flexible_model_has_not_seen_the_rows(study):
    (found, *_), _ = study(
        "for model in (DecisionTreeClassifier(), LogisticRegression()):",
        "    model.fit(d[xs], d.blight)",
        "    chances = model.predict_proba(test[xs])[:, 1]",
        "    print('test', metrics.roc_auc_score(test.blight, chances))",
    )
    tree, logit = found.estimates
    assert (tree.reported, found.ranking_changes) == (1, True)
    assert tree.corrected < logit.corrected < tree.reported
    assert "LogisticRegression at study.py:13 comes first" in found.ranking


def test_without_a_split_the_rows_are_cross_validated(rechecks):
    (found,), (mended,) = rechecks(
        "study.py",
        """
        from sklearn.datasets import make_classification
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.model_selection import cross_val_score
        X, y = make_classification(300, flip_y=0.3, random_state=0)
        forest = RandomForestClassifier(20).fit(X, y)
        print("out-of-sample accuracy", forest.score(X, y))
        print("mended", cross_val_score(RandomForestClassifier(20, random_state=0), X, y).mean())
        """,
    )
    assert "cross-validation of 300 rows" in found.method
    assert abs(found.corrected - mended) < 0.1 < found.reported - found.high


def test_a_chain_of_steps_is_learned_again_in_each_fold(study):
    found, mended = study(
        "from sklearn.decomposition import PCA",
        "from sklearn.feature_selection import SelectKBest",
        "from sklearn.impute import SimpleImputer",
        "from sklearn.preprocessing import StandardScaler",
        "X = d[['rain', 'slope', 'frost', 'plot', 'fire']]",
        "Z = StandardScaler().fit_transform(SimpleImputer().fit_transform(X))",
        "Z = SelectKBest(k=2).fit_transform(PCA(4).fit_transform(Z), d.blight)",
        "print(cross_val_score(LogisticRegression(), Z, d.blight, scoring='roc_auc').mean())",
        "steps = SimpleImputer(), StandardScaler(), PCA(4), SelectKBest(k=2), LogisticRegression()",
        "folds = cross_val_score(make_pipeline(*steps), X, d.blight, scoring='roc_auc')",
        "print('mended', folds.mean())",
    )
    assert corrected(found) == pytest.approx(mended)
    assert found[0].reported != pytest.approx(mended[0])


def test_steps_written_by_hand(study):
    lines = [
        "e = d.copy()",
        "e['frost'] = e.frost.fillna({0}.frost.median())",
        "e['rain'] = (e.rain - {0}.rain.mean()) / {0}.rain.std()",
        "e['coded'] = e.soil.map({0}.groupby('soil').crop.mean())",
        "cols = ['frost', 'rain', 'coded']",
        "model = KNeighborsRegressor().fit(e.loc[train.index, cols], train.crop)",
        "print('{1}', model.score(e.loc[test.index, cols], test.crop))",
    ]
    found, mended = study(
        "from sklearn.neighbors import KNeighborsRegressor",
        *(line.format("d", "test") for line in lines),
        *(line.format("train", "mended") for line in lines),
    )
    assert corrected(found) == pytest.approx(mended)
    assert found[0].reported != pytest.approx(mended[0])


def test_oversampling_moves_inside_the_folds(study):
    (found,), _ = study(
        "from imblearn.over_sampling import SMOTE",
        "X, y = SMOTE(random_state=0).fit_resample(d[xs], d.fire)",
        "chances = cross_val_predict(RandomForestClassifier(20), X, y, method='predict_proba')",
        "print(metrics.roc_auc_score(y, chances[:, 1]))",
    )
    # Fire is pure noise.
    assert found.corrected < 0.7 < 0.85 < found.reported
    assert "300 rows that are neither copies nor invented" in found.method


def test_what_cannot_be_replayed_gets_a_reason_and_no_number(study):
    found, _ = study(
        "class Own(LinearRegression):",
        "    pass",
        "print('test', Own().fit(d[xs], d.crop).score(test[xs], test.crop))",
        "line = LinearRegression().fit(d[xs], d.crop)",
        "print('test', metrics.mean_squared_error(test.crop, 2 * line.predict(test[xs])))",
        "d['capped'] = d.rain.clip(upper=d.rain.quantile(0.8))",
        "train, test = train_test_split(d, random_state=1)",
        "line = LinearRegression().fit(train[['capped']], train.crop)",
        "print(line.score(test[['capped']], test.crop))",
    )
    assert [(r.reported, r.corrected, r.estimates) for r in found] == [(None, None, ())] * 3
    causes = ("failed in the replay", "did not give the reported number", "quantile at study.py:17")
    assert all(cause in r.reason for cause, r in zip(causes, found, strict=True)), found


@pytest.mark.parametrize(("budget", "reason"), [(0, None), (0.01, "seconds for rechecks ran out")])
def test_rechecks_keep_to_their_budget(audited, budget, reason):
    script = OPENING + "print(LinearRegression().fit(d[xs], d.crop).score(test[xs], test.crop))"
    audit, _ = audited({"study.py": script}, recheck=budget)
    (recheck,) = (f.recheck for f in audit.findings if f.rule == "in-sample-score")
    assert reason in recheck.reason if reason else recheck is None
