"""Learned steps: which rows each saw, and which columns carry it into a fit."""

import pytest
from recording import record

from replaudit.provenance.events import Learn

PRELUDE = """
from scipy import sparse, stats
from imblearn.combine import SMOTETomek
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline as sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn import preprocessing
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import RFE, SelectFromModel, SelectKBest, f_classif
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import Lasso
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor as Tree

XS = ["x", "z", "size"]

def fit(features, outcome):
    Tree().fit(features[:40], outcome[:40])
"""

# Each step as (name, kind, rows seen, whether the features learned from `won`).
ALL, PICK = ("transform", 60, False), ("select", 60, True)
STEPS = {
    "scaler": ("X = StandardScaler().fit_transform(df[XS], df.won)", [("StandardScaler", *ALL)]),
    "scaler of training rows": (
        "X = MinMaxScaler().fit(df[XS][:40]).transform(df[XS])",
        [("MinMaxScaler", "transform", 40, False)],
    ),
    "pickled scaler": (
        "X = pickle.loads(pickle.dumps(MinMaxScaler().fit(df[XS]))).transform(df[XS])",
        [("MinMaxScaler", *ALL)],
    ),
    "pipeline of steps": (
        "X = make_pipeline(SimpleImputer(), PCA(2)).fit_transform(df[['x', 'z', 'gap']])",
        [("SimpleImputer", *ALL), ("PCA", *ALL)],
    ),
    "column transformer": (
        """
        parts = (OneHotEncoder(), ["region"]), (StandardScaler(), XS)
        X = make_column_transformer(*parts).fit_transform(df)
        """,
        [("StandardScaler", *ALL)],
    ),
    "imputer that sees the outcome": (
        "X = KNNImputer().fit_transform(df[['x', 'gap', 'won']])[:, :2]",
        [("KNNImputer", "transform", 60, True)],
    ),
    "sparse words": (
        """
        words = TfidfVectorizer().fit_transform("in " + df.region + "_town")
        X = sparse.hstack([words, sparse.csr_matrix(df[XS].values)]).tocsr()
        """,
        [("TfidfVectorizer", *ALL)],
    ),
    "clusters": (
        "X = df[XS].assign(k=KMeans(2, n_init=1).fit_predict(df[XS]))",
        [("KMeans", *ALL)],
    ),
    "selector": ("X = SelectKBest(k=2).fit_transform(df[XS], df.won)", [("SelectKBest", *PICK)]),
    "selector's mask": (
        """
        chosen = RFE(Lasso(0.01), n_features_to_select=2).fit(df[XS], df.won).support_
        X = df[df[XS].columns[chosen]]
        """,
        [("RFE", *PICK)],
    ),
    "selector of a fitted model": (
        "X = SelectFromModel(Tree().fit(df[XS], df.won), prefit=True).transform(df[XS])",
        [("SelectFromModel", *PICK)],
    ),
    "levels": ("X = OneHotEncoder().fit_transform(df[['region']])", []),
    "constant filler": ("X = SimpleImputer(strategy='constant').fit_transform(df[['gap']])", []),
    "z-scores": (
        "X = (df[XS] - df[XS].mean()) / df[XS].std()",
        [("mean", *ALL), ("std", *ALL)],
    ),
    "array range": (
        "X = df[XS].values.copy(); X /= X.max(axis=0) - np.min(X, 0)",
        [("max", *ALL), ("min", *ALL)],
    ),
    "training mean": (
        "X = df[['gap']].fillna(df[:40].gap.mean())",
        [("mean", "transform", 40, False)],
    ),
    "median in place": (
        "df.fillna({'gap': df.gap.median()}, inplace=True); X = df[['gap']]",
        [("median", *ALL)],
    ),
    "median of an unused column": ("X = df.fillna({'gap': df.gap.median()})[XS]", []),
    "mode": ("X = df.gap.fillna(df.gap.mode()[0]).to_frame()", [("mode", *ALL)]),
    "under a mask": (
        "df.loc[df.gap.isna(), 'gap'] = df.gap.mean(); X = df[['gap']]",
        [("mean", *ALL)],
    ),
    "under a mask elsewhere": ("df.loc[df.gap.isna(), 'gap'] = df.gap.mean(); X = df[XS]", []),
    "array under a mask": (
        "X = df[['gap']].values.copy(); X[np.isnan(X)] = np.nanmean(X)",
        [("nanmean", *ALL)],
    ),
    "clipped": (
        "low, high = np.percentile(df.x, [5, 95]); X = df[['x']].clip(low, high)",
        [("percentile", *ALL)],
    ),
    "replaced": ("X = df[['gap']].replace(np.nan, df.gap.mean())", [("mean", *ALL)]),
    "where": ("X = np.where(df.x > 1, df.x.median(), df.x)[:, None]", [("median", *ALL)]),
    "quantile bins": ("X = pd.qcut(df.x, 3, labels=False).to_frame()", [("qcut", *ALL)]),
    "fixed bins": ("X = pd.cut(df.x, [-9, 0, 9], labels=False).to_frame()", []),
    "list": (
        "m = statistics.mean(list(df.x)); X = np.array([v - m for v in df.x])[:, None]",
        [("mean", *ALL)],
    ),
    "dict of medians": (
        "X = df[['gap']].fillna({c: df[c].median() for c in ['gap']})",
        [("median", *ALL)],
    ),
    "closure": ("m = df.x.mean(); X = df.x.apply(lambda v: v - m).to_frame()", [("mean", *ALL)]),
    "keyword": ("top = df.x.quantile(0.9); X = df[['x']].clip(upper=top)", [("quantile", *ALL)]),
    "keyword of a call": ("X = df[['gap']].fillna(value=float(df.gap.max()))", [("max", *ALL)]),
    "own class": (
        """
        class Centre:
            def fit(self, values):
                self.middle = np.median(values)
                return self
            def transform(self, values):
                return values - self.middle
        X = Centre().fit(df[XS].values).transform(df[XS].values)
        """,
        [("median", *ALL)],
    ),
    "column by column": (
        """
        X = df[["x", "z"]].values.copy()
        for j in range(2):
            X[:, j] = X[:, j] / X[:, j].std()
        """,
        [("std", *ALL)] * 2,
    ),
    "described": ("d = df[XS].describe().T; X = df[XS] - d['mean']", [("describe", *ALL)]),
    "aggregated": ("X = df[XS] / df[XS].agg(['min', 'max']).loc['max']", [("aggregate", *ALL)]),
    "commonest": (
        "X = df.gap.fillna(df.gap.value_counts().idxmax()).to_frame()",
        [("idxmax", "transform", 54, False)],
    ),
    "looked up by row": (
        """
        means = df.groupby("region").won.mean()
        X = df.apply(lambda row: means[row["region"]], axis=1).to_frame()
        """,
        [("groupby().mean", "transform", 60, True)],
    ),
    "means in a group's function": (
        "X = df.groupby('won', group_keys=False).gap.apply(lambda g: g.fillna(g.mean()))"
        ".sort_index().to_frame()",
        [("mean", "transform", rows, False) for rows in (29, 31)],
    ),
    "one group's median": (
        """
        medians = df.groupby("region").gap.median()
        for region in "abc":
            df.loc[df.gap.isna() & (df.region == region), "gap"] = medians[region]
        X = df[["gap"]]
        """,
        [("groupby().median", *ALL)],
    ),
    "aggregates as observations": (
        """
        df = df.groupby("row")[["x", "won"]].mean().reset_index().merge(df[["row", "z"]])
        X = df[["x", "z"]]
        """,
        [],
    ),
    "twin columns": (
        """
        r = df[["x", "z", "row", "size"]].corr().abs()
        upper = r.where(np.triu(np.ones(r.shape), k=1).astype(bool))
        twins = [c for c in upper.columns if any(upper[c] > 0.95)]
        X = df[["x", "z", "row", "size"]].drop(twins, axis=1)
        """,
        [("corr", "select", 60, False)],
    ),
    "set of twins": (
        """
        r, twins = df[["row", "size"]].corr(), set()
        if abs(r.iloc[1, 0]) > 0.9:
            twins.add(r.columns[1])
        X = df[XS].drop(columns=twins)
        """,
        [("corr", "select", 60, False)],
    ),
    "table of scores": (
        """
        best = SelectKBest(k=2).fit(df[XS], df.won)
        ranks = pd.DataFrame({"name": XS, "score": best.scores_}).sort_values("score")
        X = df[list(ranks["name"].tail(2))]
        """,
        [("SelectKBest", *PICK)],
    ),
    "table of importances": (
        """
        ranks = pd.DataFrame(XS, columns=["name"])
        ranks["weight"] = Tree().fit(df[XS], df.won).feature_importances_
        X = df[ranks.nlargest(2, "weight").name.values]
        """,
        [("feature_importances_", *PICK)],
    ),
    "zipped names": (
        """
        mask = SelectKBest(k=2).fit(df[XS], df.won).get_support()
        X = df[[name for name, kept in zip(XS, mask) if kept]]
        """,
        [("SelectKBest", *PICK)],
    ),
    "names by position": (
        """
        order = np.argsort(Tree().fit(df[XS], df.won).feature_importances_)[::-1]
        X = df[[XS[i] for i in order[:2]]]
        """,
        [("feature_importances_", *PICK)],
    ),
    "names that were only shown": (
        "names = list(XS); r = df[XS].corrwith(df.won); r[names].round(2); X = df[names]",
        [],
    ),
    "names that label importances": (
        """
        X = df[XS]
        pd.Series(Tree().fit(X, df.won).feature_importances_, index=X.columns).index
        X = df[X.columns]
        """,
        [],
    ),
    "labels of a correlation matrix": (
        "X = df[XS]; r = X.corr(); r.columns, r.index; X = df[X.columns]",
        [],
    ),
    "all the names of a summary": ("X = df[df[XS].corr().columns]", []),
    "names in another order": ("X = df[df[XS].corrwith(df.won).sort_values().index]", []),
    "function of columns": ("X = df[XS].apply(lambda c: c / c.max())", [("apply", *ALL)]),
    "scale": ("X = preprocessing.scale(df[XS])", [("scale", *ALL)]),
    "zscore": ("X = stats.zscore(df[XS].values)", [("zscore", *ALL)]),
    "means of rows": ("X = df[XS].sub(df[XS].mean(axis=1), axis=0)", []),
    "rows picked by a mean": ("df = df[df.x < df.x.mean() + 9]; X = df[XS]", []),
    "mostly missing columns": ("X = df[XS].loc[:, df[XS].isna().mean() < 0.5]", []),
    "moving average": (
        """
        for i in range(3, 60):
            df.loc[i, "recent"] = df.won[i - 3 : i].mean()
        X = df[["x", "recent"]]
        """,
        [],
    ),
    "group mean": (
        "X = df.groupby('region').won.transform('mean').to_frame()",
        [("groupby().transform", "transform", 60, True)],
    ),
    "filled by class": (
        "X = df.gap.fillna(df.groupby('won').gap.transform('median')).to_frame()",
        [("groupby().transform", "transform", 60, True)],
    ),
    "groups on one side": (
        "X = (df.x - df.groupby(df.row > 40).x.transform('mean')).to_frame()",
        [],
    ),
    "mapped means": (
        "X = df.region.map(df.groupby('region').won.mean()).to_frame()",
        [("groupby().mean", "transform", 60, True)],
    ),
    "dict of means": (
        "X = df.region.map(df.groupby('region').won.mean().to_dict()).to_frame()",
        [("groupby().mean", "transform", 60, True)],
    ),
    "merged means": (
        """
        means = df.groupby("region").x.mean().rename("usual").reset_index()
        X = df.merge(means, on="region", how="left")[["usual"]]
        """,
        [("groupby().mean", *ALL)],
    ),
    "correlation filter": (
        """
        strength = df[XS + ["won"]].corr()["won"].drop("won").abs()
        X = df[strength.sort_values().index[-2:].tolist()]
        """,
        [("corr", *PICK)],
    ),
    "dropped by correlation": (
        "r = df[XS].corrwith(df.won); X = df[XS].drop(columns=r[r.abs() < 0.2].index)",
        [("corrwith", *PICK)],
    ),
    "comprehension of names": (
        "X = df[[c for c in ['x'] if abs(df[c].corr(df.won)) > 0.1]]",
        [("corr", *PICK)],
    ),
    "t-tests": (
        """
        kept = []
        for c in ["x"]:
            _, p = stats.ttest_ind(df[df.won == 1][c], df[df.won == 0][c])
            if p < 0.5:
                kept.append(c)
        X = df[kept]
        """,
        [("ttest_ind", *PICK)],
    ),
    "ranked positions": (
        "F, _ = f_classif(df[XS], df.won); X = df[XS].values[:, np.argsort(F)[-2:]]",
        [("f_classif", *PICK)],
    ),
    "sorted names": (
        """
        r = {c: abs(stats.pearsonr(df[c], df.won)[0]) for c in ["x"]}
        X = df[sorted(r, key=r.get)[:1]]
        """,
        [("pearsonr", *PICK)],
    ),
    "importances": (
        """
        weight = pd.Series(Tree().fit(df[XS], df.won).feature_importances_, index=XS)
        X = df[weight.nlargest(2).index]
        """,
        [("feature_importances_", *PICK)],
    ),
    "lasso": (
        "X = df[XS].loc[:, Lasso(0.15).fit(df[XS], df.won).coef_ != 0]",
        [("coefficients", *PICK)],
    ),
    "invented rows": (
        "X, y = SMOTE().fit_resample(df[XS], df.won); df = y.to_frame()",
        [("SMOTE", "oversample", 60, True)],
    ),
    "copied rows": (
        "X, y = RandomOverSampler().fit_resample(df[XS], df.won); df = y.to_frame()",
        [("RandomOverSampler", "oversample", 60, True)],
    ),
    "fewer rows": (
        "X, y = RandomUnderSampler().fit_resample(df[XS], df.won); df = y.to_frame()",
        [],
    ),
}

# Each makes `table`, an array whose columns come from x, gap and won.
WHOLE_TABLES = {
    "scaled": "table = MinMaxScaler().fit_transform(part)",
    "scaled back": "s = MinMaxScaler(); table = s.inverse_transform(s.fit_transform(part))",
    "imputed": "table = KNNImputer().fit_transform(part)",
    "piped": "table = make_pipeline(SimpleImputer(), StandardScaler()).fit_transform(part)",
    "standardised": "table = ((part - part.mean()) / part.std()).to_numpy()",
    "filled": "table = part.fillna(part.median()).values",
    "scaled by function": "table = preprocessing.scale(part.values)",
    "applied": "table = part.apply(lambda c: c.fillna(c.mean())).values",
    "clipped": "table = part.clip(part.quantile(0.1), part.quantile(0.9), axis=1).values",
    "by group": "table = part.groupby(df.region).transform(lambda c: c - c.mean()).values",
    "rebuilt": "table = pd.DataFrame(SimpleImputer().fit_transform(part)).values",
    "filled by position": """
        table = part.values.copy()
        table = np.where(np.isnan(table), np.nanmean(table, axis=0), table)
        """,
}

OTHERS = {
    "cleaned": """
        X, y = SMOTETomek(random_state=0).fit_resample(df[XS], df.won)
        Tree().fit(X, y)
        return [size - 0.5 for size in X["size"]]
        """,
    "sampler in a pipeline": """
        sampling_pipeline(SMOTE(), DecisionTreeClassifier()).fit(df[XS][:40], df.won[:40])
        """,
}


@pytest.fixture(scope="module")
def outcome(run_studies):
    def ending(body, *lines):
        indent = " " * 8 if body.startswith("\n") else ""
        return "\n".join([body.rstrip(), *(indent + line for line in lines)])

    studies = {name: ending(body, "fit(X, df.won)") for name, (body, _) in STEPS.items()}
    for name, body in WHOLE_TABLES.items():
        first = "\n        part = df[['x', 'gap', 'won']]\n        " + body.strip()
        studies[f"table {name}"] = ending(first, "fit(table[:, :-1], table[:, -1])")
    return run_studies(studies | OTHERS, PRELUDE)


@pytest.mark.parametrize("name", STEPS)
def test_a_fit_knows_the_steps_behind_its_features(outcome, name):
    found = outcome(name)
    provenance, fit = found.recording.provenance, found.fits[-1]
    steps = [provenance.trace.get(Learn, step) for step in fit.features.learned]
    assert sorted(
        (s.step, s.kind, len(provenance.index.row_set(s.data)), "won" in s.data.columns)
        for s in steps
    ) == sorted(STEPS[name][1])
    assert not fit.features.lost


@pytest.mark.parametrize("name", WHOLE_TABLES)
def test_columns_stay_apart_in_a_step_on_a_whole_table(outcome, name):
    (fit,) = outcome(f"table {name}").fits
    assert (fit.features.columns, fit.outcome.columns) == ({"x", "gap"}, {"won"})


def test_rows_that_a_sampler_keeps_have_their_own_ids(outcome):
    found = outcome("cleaned")
    numbers = found.recording.numbers(found.fits[0].features)
    kept = [(number, row) for number, row in zip(numbers, found.value, strict=True) if row % 1 == 0]
    assert len(kept) > 20
    assert all(number == row for number, row in kept)


def test_a_sampler_inside_a_model_is_no_step(outcome):
    (fit,) = outcome("sampler in a pipeline").fits
    assert (fit.model, fit.rows, fit.features.learned) == ("DecisionTreeClassifier", 40, ())


def test_no_study_leaves_a_gap(outcome):
    assert outcome("scaler").recording.gaps == []


def test_steps_reach_a_later_script(towns, python):
    (towns / "prepare.py").write_text(
        "import pandas as pd, pickle\n"
        "from sklearn.preprocessing import StandardScaler\n"
        "df = pd.read_csv('towns.csv')\n"
        "df['gap'] = df.gap.fillna(df.gap.mean())\n"
        "df.to_csv('filled.csv', index=False)\n"
        "with open('scaler.pkl', 'wb') as file:\n"
        "    pickle.dump(StandardScaler().fit(df[['gap']]), file)\n"
    )
    (towns / "model.py").write_text(
        "import pandas as pd, pickle\n"
        "from sklearn.linear_model import Ridge\n"
        "df = pd.read_csv('filled.csv')\n"
        "scaler = pickle.load(open('scaler.pkl', 'rb'))\n"
        "Ridge().fit(scaler.transform(df[['gap']]), df.spend)\n"
    )
    record(towns, "prepare.py", python, towns / "trace")
    provenance = record(towns, "model.py", python, towns / "trace").provenance
    steps = [provenance.trace.get(Learn, step) for step in provenance.fits[0].features.learned]
    assert {(s.step, s.file, s.line) for s in steps} == {
        ("mean", "prepare.py", 4),
        ("StandardScaler", "prepare.py", 7),
    }
