"""Each study also works out its mended number, and prints it after the word "mended"."""

import random
from contextlib import closing
from types import SimpleNamespace

import pytest
from auditing import corrected

from replaudit.provenance.trace import Trace
from replaudit.rechecks.corrected.capsules import Capsules
from replaudit.sandbox.options import Options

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
        # These are perfect in the study, so only the code tells how they were computed.
        "metrics.f1_score(test.blight, DecisionTreeClassifier(random_state=0)"
        ".fit({0}[xs], {0}.blight).predict(test[xs]), pos_label=0)",
        "metrics.recall_score(test.blight, RandomForestClassifier(31, random_state=0)"
        ".fit({0}[xs], {0}.blight).predict_proba(test[xs])[:, 1] > bar)",
        "metrics.r2_score(test.crop, DecisionTreeRegressor(random_state=0)"
        ".fit({0}[xs], {0}.crop).predict(test[xs]))",
        "metrics.classification_report(test.soil, DecisionTreeClassifier(random_state=0)"
        ".fit({0}[xs], {0}.soil).predict(test[xs]), output_dict=True)['accuracy']",
    ]
    found, mended = study(
        "import statsmodels.formula.api as smf",
        "from sklearn.preprocessing import OneHotEncoder",
        "from sklearn.tree import DecisionTreeRegressor",
        "train = train.sort_index()",
        "bar = 0.3",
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
        "print(cross_val_score(LogisticRegression(), Z, d.blight, scoring='f1_macro').mean())",
        "steps = SimpleImputer(), StandardScaler(), PCA(4), SelectKBest(k=2), LogisticRegression()",
        "folds = cross_val_score(make_pipeline(*steps), X, d.blight, scoring='f1_macro')",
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


def test_indicators_that_were_standardised_by_hand(study):
    lines = [
        "X = pd.get_dummies(d[['rain', 'soil']], dtype=float)",
        "X = (X - X{0}.mean()) / X{0}.std()",
        "model = Ridge(50).fit(X.loc[train.index], train[['crop']])",
        "print('{1}', model.score(X.loc[test.index], test[['crop']]))",
    ]
    found, mended = study(
        "from sklearn.linear_model import Ridge",
        *(line.format("", "test") for line in lines),
        *(line.format(".loc[train.index]", "mended") for line in lines),
    )
    assert corrected(found) == pytest.approx(mended)
    assert found[0].reported != pytest.approx(mended[0])


def test_a_second_fault_is_mended_with_the_first(rechecks):
    rng = random.Random(1)
    patients = [(rng.gauss(0, 1), rng.gauss(0, 1), rng.randrange(2)) for _ in range(60)]
    visits = [
        f"P{number},{rng.gauss(a, 0.03):.4f},{rng.gauss(b, 0.03):.4f},{ill}"
        for number, (a, b, ill) in enumerate(patients)
        for _ in range(5)
    ]
    found, _ = rechecks(
        "study.py",
        """
        import pandas as pd
        from sklearn.model_selection import KFold, cross_val_score
        from sklearn.neighbors import KNeighborsClassifier
        from sklearn.preprocessing import StandardScaler
        v = pd.read_csv("visits.csv")
        Z = StandardScaler().fit_transform(v[["a", "b"]])
        folds = KFold(shuffle=True, random_state=0)
        print(cross_val_score(KNeighborsClassifier(3), Z, v.ill, cv=folds).mean())
        t = pd.read_csv("twice.csv")
        X = t[["a", "b"]]
        print("test accuracy", KNeighborsClassifier(1).fit(X, t.ill).score(X, t.ill))
        """,
        {
            "visits.csv": "\n".join(["patient,a,b,ill", *visits]),
            "twice.csv": "\n".join(["a,b,ill", *(f"{a},{b},{ill}" for a, b, ill in patients * 2)]),
        },
    )
    # Illness is pure noise.
    assert all(r.corrected < 0.7 < 0.85 < r.reported for r in found), found
    in_sample, *others = (recheck.method for recheck in found)
    assert "each record taken once" in in_sample
    assert len(others) == 2
    assert all("each patient in one fold" in m and "StandardScaler" in m for m in others)


def test_a_loop_that_repeats_its_draw_gets_a_spread(study):
    (found,), (mended,) = study(
        "def slope(rows): return LinearRegression().fit(rows[xs], rows.crop).coef_[0]",
        "drawn = (d.sample(frac=1, replace=True, random_state=1) for _ in range(25))",
        "print(np.std([slope(rows) for rows in drawn]))",
        "print('mended', d.crop.sub(0.3 * d.rain - d.slope).std() / d.rain.std() / len(d) ** 0.5)",
    )
    assert found.corrected == pytest.approx(mended, rel=0.25)


def test_oversampling_moves_inside_the_folds(study):
    (found,), _ = study(
        "from imblearn.over_sampling import SMOTE",
        "np.random.seed(1)",
        "from sklearn.preprocessing import StandardScaler",
        "X, y = SMOTE(random_state=0).fit_resample(StandardScaler().fit_transform(d[xs]), d.fire)",
        "chances = cross_val_predict(RandomForestClassifier(20), X, y, method='predict_proba')",
        "print(metrics.roc_auc_score(y, chances[:, 1]))",
    )
    assert found.reason is None
    # Fire is pure noise.
    assert found.corrected < 0.7 < 0.85 < found.reported
    assert "300 rows. Only real rows were split" in found.method
    assert "were used to learn StandardScaler" in found.method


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


def test_a_cut_off_that_gives_the_reported_number_by_chance_is_not_taken(study):
    (found,), _ = study(
        "chances = LogisticRegression().fit(d[xs], d.blight).predict_proba(test[xs])[:, 1]",
        # 0.38 gives as many hits as 0.5 does.
        "bar = 38 / 100",
        "print('test', metrics.accuracy_score(test.blight, chances > bar))",
    )
    assert "did not give the reported number" in found.reason


def test_a_slow_recheck_leaves_time_for_those_that_wait():
    done = SimpleNamespace(options=Options(recheck=1000))
    with closing(Capsules(done, Trace(()))) as capsules:
        shares = []
        for waiting in (100, 2, 0):
            capsules.leave_time_for(waiting)
            shares.append(capsules.seconds_left)
    assert shares == pytest.approx([500, 970, 1000], abs=10)


def test_an_accuracy_on_real_rows_comes_with_their_class_shares(study):
    (found,), _ = study(
        "from imblearn.over_sampling import RandomOverSampler",
        "X, y = RandomOverSampler(random_state=0).fit_resample(d[xs], d.fire)",
        "print(cross_val_score(DecisionTreeClassifier(random_state=0), X, y).mean())",
    )
    assert "% of these rows, and was 50% of the study's" in found.method
