"""Steps that reach a fit by files, single cells, later rows, own classes or made-up rows."""

from textwrap import dedent

import pytest
from recording import record

from replaudit.provenance import learned_steps

PRELUDE = """
import pathlib, sys, types
from imblearn.combine import SMOTEENN
from imblearn.over_sampling import SMOTE
from scipy import signal, stats
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor as Tree

XS = ["x", "z", "size"]

def test(X, y, train=slice(40), held=slice(40, 60)):
    LinearRegression().fit(X[train], y[train]).score(X[held], y[held])

def best(df):
    return df[XS].corrwith(df.won).abs().nlargest(2).index.tolist()

class Step(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.columns_ = list(range(X.shape[1]))
        return self
    def transform(self, X):
        return X * 2

class Centre(Step):
    def fit(self, X, y=None):
        self.middle = np.median(X, axis=0)
        return self

class Pick(Step):
    def fit(self, X, y=None):
        self.kept = [int(np.argmax(np.abs(X.T @ y)))]
        return self

class Levels(Step):
    def __init__(self, share=0.5):
        self.share = share
    def fit(self, X, y=None):
        self.least_, self.coder_ = self.share, OrdinalEncoder().fit(X, y)
        return self

def piped(df, step):
    return make_pipeline(FunctionTransformer(np.asarray), step).fit_transform(df[XS], df.won)

library = sys.modules["library"] = types.ModuleType("library")
exec(compile("def mend(a): a[1] = a[2]\\ndef look(a): pass", "<library>", "exec"), vars(library))
"""
SIMULATED = "rng = np.random.default_rng(0); X, y = rng.normal(size=(60, 9)), rng.normal(size=60)\n"
BY_LINES = "\nA = np.array(rows); test((A[:, :2] - A[:, :2].mean(0)), A[:, 2])"

# Each step that saw scored rows, as (name, how many, whether it used their outcome).
PICKED = [("corrwith", 20, True)]
STEPS = {
    "chosen on training rows, through a file": (
        """
        with open("kept.json", "w") as file:
            json.dump({"names": best(df[:40]), "middle": float(df.x.mean())}, file)
        test(df[json.load(open("kept.json"))["names"]], df.won)
        """,
        [],
    ),
    "json": (
        """
        with open("all.json", "w") as file:
            json.dump({"names": best(df), "middle": float(df.x.mean())}, file)
        kept = json.load(open("all.json"))
        test(df[kept["names"]] - kept["middle"], df.won)
        """,
        [*PICKED, ("mean", 20, False)],
    ),
    "lines": (
        """
        with open("names.txt", "w") as file:
            for name in best(df):
                print(name, file=file)
        test(df[[line.strip() for line in open("names.txt")]], df.won)
        """,
        PICKED,
    ),
    "whole text": (
        """
        pathlib.Path("text.txt").write_text(" ".join(best(df)))
        test(df[pathlib.Path("text.txt").read_text().split()], df.won)
        """,
        PICKED,
    ),
    "table of names": (
        """
        pd.DataFrame({"name": best(df)}).to_csv("names.csv", index=False)
        test(df[pd.read_csv("names.csv")["name"].tolist()], df.won)
        """,
        PICKED,
    ),
    "table of means": (
        """
        df[XS].mean().to_csv("means.csv")
        test(df[XS] - pd.read_csv("means.csv", index_col=0).iloc[:, 0], df.won)
        """,
        [("mean", 20, False)],
    ),
    "among typed names": ("test(df[[c for c in df.columns if c in XS]], df.won)", []),
    "among chosen names": (
        "kept = set(best(df)); test(df[[c for c in XS if c in kept]], df.won)",
        PICKED,
    ),
    "names as a setting": (
        "test(make_column_transformer(('passthrough', best(df))).fit_transform(df), df.won)",
        PICKED,
    ),
    "words as a setting": (
        """
        texts, words = df.region + "_town " + df.year.astype(str), CountVectorizer()
        rated, _ = chi2(words.fit_transform(texts), df.won)
        kept = words.get_feature_names_out()[np.argsort(rated)[:5]]
        test(CountVectorizer(vocabulary=kept).transform(texts), df.won)
        """,
        [("chi2", 20, True)],
    ),
    "a step without weight on them": (
        "test(StandardScaler().fit(df[XS], sample_weight=df.row <= 40).transform(df[XS]), df.won)",
        [],
    ),
    "a step in batches": (
        """
        scaler = StandardScaler().partial_fit(df[XS][50:]).partial_fit(df[XS][:40])
        test(scaler.transform(df[XS]), df.won)
        """,
        [("StandardScaler", 10, False)],
    ),
    "a frozen step in a model": (
        """
        frozen = FrozenEstimator(StandardScaler().fit(df[XS]))
        model = make_pipeline(frozen, LinearRegression()).fit(df[XS][:40], df.won[:40])
        model.score(df[XS][40:], df.won[40:])
        """,
        [("StandardScaler", 20, False)],
    ),
    "cell by cell": (
        """
        X = df[["x", "gap"]].values.copy()
        for j in range(2):
            middle = np.nanmean(X[:, j])
            for i in range(60):
                if np.isnan(X[i, j]):
                    X[i, j] = middle
        test(X, df.won)
        """,
        [("nanmean", 20, False)],
    ),
    "computed cell by cell": (
        """
        X, Z = df[["x"]].values, np.zeros((60, 1))
        for j in range(1):
            middle = X[:, j].mean()
            for i in range(60):
                Z[i, j] = X[i, j] - middle
        test(Z, df.won)
        """,
        [("mean", 20, False)],
    ),
    "ratings cell by cell": (
        """
        X, rated = df[XS].values, np.zeros(3)
        for j in range(3):
            rated[j] = abs(np.corrcoef(X[:, j], df.won)[0, 1])
        test(X[:, np.argsort(rated)[1:]], df.won)
        """,
        [("corrcoef", 20, True)],
    ),
    "own step that learns nothing": ("test(piped(df, Step()), df.won)", []),
    "own step around an encoder": ("test(piped(df, Levels()), df.won)", []),
    "own step within rows": (
        "test(piped(df, FunctionTransformer(lambda X: X - X.mean(axis=1)[:, None])), df.won)",
        [],
    ),
    "own step": ("test(piped(df, Centre()), df.won)", [("Centre", 20, False)]),
    "leaves": (
        "test(Tree().fit(df[XS], df.won).apply(df[XS])[:, None], df.won)",
        [("DecisionTreeRegressor", 20, True)],
    ),
    "own selector": ("test(piped(df, Pick()), df.won)", [("Pick", 20, True)]),
    "own function": (
        "test(piped(df, FunctionTransformer(lambda X: X - X.mean(0))), df.won)",
        [("mean", 20, False)],
    ),
    "simulated, chosen on training rows": (
        SIMULATED
        + "r = [abs(np.corrcoef(X[:40, j], y[:40])[0, 1]) for j in range(9)]\n"
        + "test(X[:, np.argsort(r)[-2:]], y)",
        [],
    ),
    "simulated, correlated": (
        SIMULATED
        + "r = [abs(stats.pearsonr(X[:, j], y)[0]) for j in range(9)]\n"
        + "test(X[:, np.argsort(r)[-2:]], y)",
        [("pearsonr", 20, True)],
    ),
    "simulated, multiplied": (
        SIMULATED + "test(X[:, np.argsort(np.abs(X.T @ y))[-2:]], y)",
        [("@", 20, True)],
    ),
    "simulated, turned": (
        SIMULATED + "test(X[:, np.argsort(np.corrcoef(X.T, y)[-1, :-1] + y @ X)[-2:]], y)",
        [("@", 20, True), ("corrcoef", 20, True)],
    ),
    "simulated, centred": (SIMULATED + "test(X - X.mean(axis=0), y)", [("mean", 20, False)]),
    "own lines": (
        """
        rows = []
        with open("towns.csv") as file:
            next(file)
            for line in file:
                cells = line.strip().split(",")
                rows.append([float(cells[2]), float(cells[3]), float(cells[8])])
        """
        + BY_LINES.replace("\n", ""),
        [("mean", 20, False)],
    ),
    "own text": (
        "lines = open('towns.csv').read().strip().split('\\n')[1:]\n"
        "rows = [[float(v) for v in line.split(',')[1:4]] for line in lines]" + BY_LINES,
        [("mean", 20, False)],
    ),
    "own lines by name": (
        """
        lines = open("towns.csv").readlines()
        names = lines.pop(0)
        named = [dict(zip(names.strip().split(","), line.split(","))) for line in lines]
        rows = [[float(row["x"]), float(row["z"]), float(row["spend"])] for row in named]
        """
        + BY_LINES.replace("\n", ""),
        [("mean", 20, False)],
    ),
    "filled forwards": ("test(df[['gap']].ffill(), df.won)", []),
    "filled within each side": ("test(df[['gap']].bfill().fillna(0), df.won, slice(35))", []),
    "filled within groups": (
        """
        filled = df.groupby(df.row > 40).gap.transform(lambda gap: gap.interpolate())
        test(filled.to_frame(), df.won)
        """,
        [],
    ),
    "filled backwards": ("test(df[['gap']].bfill().fillna(0), df.won)", [("bfill", 1, False)]),
    "interpolated in place": (
        "X = df[['gap']].copy(); X.interpolate(inplace=True); test(X, df.won)",
        [("interpolate", 1, False)],
    ),
    "interpolated outcome": ("test(df[XS], df.gap.interpolate())", [("interpolate", 1, False)]),
    "trailing window": ("test(df[['x']].rolling(5, min_periods=1).mean(), df.won)", []),
    "centred within groups": (
        """
        means = df.groupby(df.row > 40).x.rolling(5, center=True, min_periods=1).mean()
        test(means.droplevel(0).to_frame(), df.won)
        """,
        [],
    ),
    "centred window": (
        "test(df[['won']].rolling(5, center=True, min_periods=1).mean(), df.won)",
        [("rolling(center=True)", 2, True)],
    ),
    "filtered": (
        "test(signal.savgol_filter(df.x, 5, 2)[:, None], df.won)",
        [("savgol_filter", 1, False)],
    ),
    **{
        f"behind {sampler}": (
            f"""
            X = StandardScaler().fit_transform(SimpleImputer().fit_transform(df[["x", "gap"]]))
            y = (df.x > 0.3).values
            more = {sampler}(random_state=0).fit_resample(X[:40], y[:40])
            LinearRegression().fit(*more).score(X[40:], y[40:])
            """,
            [("SimpleImputer", 20, False), ("StandardScaler", 20, False)],
        )
        for sampler in ("SMOTE", "SMOTEENN")
    },
    "behind rows drawn like the data": (
        """
        X, y, rng = df[["x", "z"]].values, df.won.values, np.random.default_rng(0)
        more = rng.normal(X.mean(0), 1, (10, 2))
        train = np.vstack([X[:40], more]), np.concatenate([y[:40], np.ones(10)])
        LinearRegression().fit(*train).score(X[40:], y[40:])
        """,
        [("mean", 20, False)],
    ),
    "only looked at": ("X = df[XS].values.copy(); library.look(X); test(X, df.won)", []),
}
LOST = {
    "mend()": "X = df[XS].values.copy(); library.mend(X); test(X, df.won)",
    "whose text the study made": """
        with open("copy.csv", "w") as file:
            for row in df.itertuples():
                file.write(f"{row.x},{row.won}\\n")
        copied = pd.read_csv("copy.csv", header=None)
        test(copied[[0]], copied[1])
        """,
}


@pytest.fixture(scope="module")
def outcome(run_studies):
    return run_studies({name: body for name, (body, _) in STEPS.items()} | LOST, PRELUDE)


def leaks(provenance, scoring):
    fit = scoring.fits[0]
    seen = {
        (step.step, len(learned_steps.leaked_rows(provenance, step, fit, scoring)), used)
        for step in learned_steps.steps(provenance, fit)
        for used in [learned_steps.used_outcome(step, fit)]
    }
    return sorted(each for each in seen if each[1])


@pytest.mark.parametrize("name", STEPS)
def test_the_scored_rows_that_a_step_carries_into_a_fit(outcome, name):
    found = outcome(name)
    (scoring,) = found.scorings
    assert (scoring.rows, scoring.in_fit, scoring.mismatched) == (20, 0, 0)
    assert leaks(found.recording.provenance, scoring) == STEPS[name][1]


@pytest.mark.parametrize("name", LOST)
def test_what_cannot_be_followed_is_a_gap(outcome, name):
    assert any(name in gap for gap in outcome(name).recording.gaps)


def test_a_compiled_function_of_rows_is_a_gap(towns, python, tmp_path_factory, monkeypatch):
    installed = tmp_path_factory.mktemp("installed")
    stand_in = """
        class njit:
            def __init__(self, function): self.py_func = function
            def __call__(self, *args): return self.py_func(*args)
        """
    (installed / "numba.py").write_text(dedent(stand_in))
    monkeypatch.setenv("PYTHONPATH", str(installed))
    study = """
        import numba, numpy as np
        @numba.njit
        def centred(x): return x - x.mean()
        centred(np.arange(9.0))
        centred(np.loadtxt("towns.csv", delimiter=",", skiprows=1, usecols=2))
        """
    (towns / "study.py").write_text(dedent(study).lstrip())
    (gap,) = record(towns, "study.py", python).gaps
    assert gap.startswith("5: numba compiles")


def test_centring_within_groups_stays_in_them_from_script_to_script(towns, python):
    start = "import pandas as pd\nfrom sklearn.linear_model import Ridge\n"
    (towns / "clean.py").write_text(
        "import pandas as pd\ndf = pd.read_csv('towns.csv')\n"
        "df.assign(own=df.x - df.groupby('year').x.transform('mean')).to_csv('clean.csv')\n"
    )
    (towns / "fit.py").write_text(
        f"{start}df = pd.read_csv('clean.csv')\n"
        "for n in (39, 40):\n"
        "    Ridge().fit(df[['own']][:n], df.won[:n]).score(df[['own']][n:], df.won[n:])\n"
    )
    record(towns, "clean.py", python, towns / "trace")
    provenance = record(towns, "fit.py", python, towns / "trace").provenance
    found = [leaks(provenance, scoring) for scoring in provenance.scorings]
    assert found == [[], [("groupby().transform", 2, False)]]
