"""Many small studies under one run of a recorder. Each score's line ends in what must be found."""

import re

import numpy as np
import pytest
from recording import record

from replaudit.evidence.related_rows.held_out import all_held_out
from replaudit.evidence.related_rows.search import RelatedRowSearch
from replaudit.provenance.samples import Samples
from replaudit.provenance.saved_values import SavedValues
from replaudit.study.inputs.settings import Settings

OPENING = """\
import numpy as np, pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, TimeSeriesSplit
from sklearn.model_selection import cross_val_predict, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
mixed, xs = KFold(3, shuffle=True, random_state=0), ["a", "b"]
def cv(name, xs=xs, folds=mixed, by=None, model=Ridge()):
    d = pd.read_csv(name + ".csv")
    cross_val_score(model, d[xs], d.y, cv=folds, groups=by and d[by])
def apart(a, b, xs=xs): Ridge().fit(a[xs], a.y).score(b[xs], b.y)
def read(name): return pd.read_csv(name + ".csv")
"""


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def probed(tmp_path, python, rscript):
    def probed(tables, source, script="study.py", settings=None):
        for name, columns in tables.items():
            rows = zip(
                *(np.asarray(column).astype(str) for column in columns.values()), strict=True
            )
            (tmp_path / f"{name}.csv").write_text("\n".join(map(",".join, [columns, *rows])))
        lines = (OPENING * script.endswith(".py") + source.replace("\n        ", "\n")).splitlines()
        (tmp_path / script).write_text("\n".join(lines) + "\n")
        interpreter = python if script.endswith(".py") else rscript
        done = record(tmp_path, script, interpreter, tmp_path / "trace")
        assert (done.status, done.gaps) == (0, []), done.stderr
        provenance = done.provenance
        values = SavedValues(provenance, Samples(tmp_path / "trace"))
        related_search = RelatedRowSearch(provenance, values, settings or Settings())
        found = {}
        every = all_held_out(provenance, [s for s in provenance.scorings if s.fits])
        for held_out, each in related_search.of_all(every).items():
            said = " ".join((each.kind, *each.columns)) if each else "nothing"
            found[lines[held_out.scorings[0].score.site[-1].line - 1]] = said
        assert found == {line: m[1] for line in lines if (m := re.search("# (.*)", line))}

    return probed


def panel(rng, count=50, each=8, noise=0.1):
    """Rows that give their subject away, who has an outcome of their own."""
    a, b, y = np.repeat(rng.normal(size=(3, count)), each, axis=1) + rng.normal(
        0, noise, (3, count * each)
    )
    return np.repeat(rng.permutation(count), each), {
        "a": a.round(3),
        "b": b.round(3),
        "y": y.round(3),
    }


def smooth(rng, rows=600, noise=0.02):
    a, b = rng.uniform(0, 1, (2, rows)).round(4)
    return {"a": a, "b": b, "y": (np.sin(3 * a) + b + rng.normal(0, noise, rows)).round(4)}


def labels(numbers):
    return [f"k{number}" for number in np.asarray(numbers, int)]


def test_what_gathers_like_rows_is_no_subject(probed, rng):
    plain, (who, visits) = smooth(rng), panel(rng)
    a, b, y = plain.values()
    kind, classes = panel(rng, 25, 20)
    dose = np.repeat(np.arange(20) / 4, 15)
    stratum, strata = panel(rng, 10, 60)
    probed(
        {
            "rounded": {**plain, "coarse": (a * 20).round(), "band": labels(a * 20)},
            "waving": {**plain, "y": np.sin(40 * a).round(3), "band": labels(a * 20)},
            "tiles": {**plain, "zone": labels((a * 5).astype(int) * 5 + b * 5 // 1)},
            "grades": {**plain, "mark": (y * 15).round(), "grade": labels(y * 15)},
            "doses": {"arm": labels(dose * 4), "a": dose, "y": dose**2 + rng.normal(0, 0.1, 300)},
            "classes": {**classes, "y": kind, "species": labels(kind)},
            "strata": {**strata, "area": labels(stratum)},
            "labels": {**smooth(rng, noise=1), "patient": np.arange(600) // 8},
            "visits": {**visits, "bench": who, "age": 30 + who % 31, "ward": labels(who % 16)},
            "ages": {
                **dict(zip("aby", rng.integers(0, 40, (3, 600)), strict=True)),
                "site": np.arange(600) % 9,
            },
            "unseen": {**visits, "age": 30 + who % 37},
            "waves": {**visits, "bench": who, "sitting": np.tile(np.arange(8), 50)},
        },
        """
        cv("rounded") # nothing
        cv("rounded", ["a"]) # nothing
        cv("waving", ["a"]) # nothing
        cv("tiles") # nothing
        cv("grades") # nothing
        cv("doses", ["a"]) # nothing
        cv("classes", model=KNeighborsClassifier()) # nothing
        cv("strata") # nothing
        cv("labels") # nothing
        cv("visits", folds=GroupKFold(3), by="bench") # nothing
        a, b = train_test_split(read("ages"), random_state=0)
        apart(a.sample(3 * len(a), replace=True, random_state=0), b) # nothing
        cv("unseen", folds=KFold(5)) # nothing
        d = read("visits")
        X = pd.get_dummies(d[["a", "b", "bench"]], columns=["bench"])
        cross_val_score(Ridge(), X, d.y, cv=mixed) # nothing
        d = read("waves")
        apart(d[d.sitting < 6], d[d.sitting >= 6]) # nothing
        """,
    )


def test_subjects_under_any_name(probed, rng):
    who, visits = panel(rng)
    few, animals = panel(rng, 10, 30)
    probed(
        {
            "numbered": {"bench": who, "age": 30 + who % 31, **visits},
            "spelt": {"Kammer": labels(who), **visits, "y": (visits["y"] > 0) * 1},
            "stems": {"clip": [f"v{w}_{k}" for k, w in enumerate(who)], **visits},
            "narrow": {"bench": who, **visits, "c": np.zeros(400)},
            "few": {"paciente": few, **animals},
            "features": {"bench": who, "a": visits["a"], "b": visits["b"]},
            "answers": {"y": visits["y"]},
        },
        """
        cv("numbered") # subject bench
        cv("spelt", model=KNeighborsClassifier()) # subject Kammer
        cv("stems") # subject clip
        cv("few") # subject paciente
        cross_val_score(Ridge(), read("features")[xs], read("answers").y, cv=mixed) # subject bench
        d = pd.read_csv("narrow.csv", usecols=["a", "b", "c", "y"])
        read("narrow")
        for names in (["c"], xs):
            cross_val_score(Ridge(), d[names], d.y, cv=mixed) # subject bench
        d = read("numbered").assign(half=np.arange(400) % 8 // 2)
        means = d.groupby(["bench", "half"]).mean()
        cross_val_score(Ridge(), means[xs], means.y, cv=mixed) # subject bench
        rng = np.random.default_rng(0)
        drawn = np.repeat(rng.normal(size=(3, 40)), 8, axis=1) + rng.normal(0, 0.1, (3, 320))
        d = pd.DataFrame({"pen": np.arange(320) // 8, "a": drawn[0], "b": drawn[1], "y": drawn[2]})
        cross_val_score(Ridge(), d[xs], d.y, cv=mixed) # subject pen
        """,
    )


def test_time_by_its_structure(probed, rng):
    walks = dict(zip("aby", rng.normal(size=(3, 480)).cumsum(axis=1).round(2), strict=True))
    plain, count = smooth(rng, 480), np.arange(480)
    ranked = {name: column[np.argsort(plain["a"])] for name, column in plain.items()}
    _, blocks = panel(rng, 12, 40)
    probed(
        {
            "sorted": {"tick": count, **ranked},
            "blocks": {"tick": count, **blocks},
            "hours": {**plain, "hours_per_week": (plain["a"] * 90).round()},
            "ticks": {"tick": count, **walks},
            "packed": {"stamp": 198001 + count // 12 * 100 + count % 12, **walks},
            "parts": {"jahr": 1980 + count // 12, "monat": 1 + count % 12, **walks},
        },
        """
        cv("sorted") # nothing
        cv("blocks") # nothing
        cv("hours", ["a"]) # nothing
        cv("ticks", folds=TimeSeriesSplit(3)) # nothing
        cv("ticks", folds=KFold(4)) # nothing
        cv("ticks") # time tick
        cv("packed") # time stamp
        cv("parts") # time jahr and monat
        """,
    )


def test_copies_across_files_folds_and_texts(probed, rng):
    plain = smooth(rng, 300, noise=1)

    def part(rows, **more):
        return {**more, **{name: column[rows] for name, column in plain.items()}}

    words = [f"w{k}" for k in range(500)]
    texts = np.array([" ".join(rng.choice(words, 8)) for _ in range(300)])
    size = rng.normal(5, 1, 3000)
    again = np.r_[0:300, 0:80]
    letters = ["dear sir " * 40 + text for text in texts]
    probed(
        {
            "coarse": dict(zip("aby", rng.integers(0, 4, (3, 300)), strict=True)),
            "stones": {name: (size + rng.normal(0, 0.02, 3000)).round(2) for name in "aby"},
            "first": part(np.r_[0:200], id=np.arange(200), note=labels(np.arange(200) % 2)),
            "fresh": part(np.r_[200:300], id=np.arange(100)),
            "second": dict(reversed(part(np.r_[170:300], id=np.arange(130)).items())),
            "stacked": part(again, delivery=labels(np.arange(380) >= 300)),
            "twice": part(np.r_[0:60, 30:60]),
            "letters": {"text": letters, "y": plain["y"]},
            "thanks": {"text": np.where(np.arange(300) % 5, texts, "thanks"), "y": plain["y"]},
            "posts": {"at": rng.random(380), "text": texts[again], "y": plain["y"][again]},
        },
        """
        cv("coarse") # nothing
        cv("stones") # nothing
        apart(read("first"), read("fresh")) # nothing
        cv("letters", "text", model=make_pipeline(TfidfVectorizer(), Ridge())) # nothing
        cv("thanks", "text", model=make_pipeline(TfidfVectorizer(), Ridge())) # nothing
        apart(read("first"), read("second")) # copies
        cv("stacked") # copies a b
        cv("posts", "text", model=make_pipeline(TfidfVectorizer(), Ridge())) # copies text
        a, b = train_test_split(read("posts"), random_state=0)
        words = TfidfVectorizer().fit(a.text)
        Ridge().fit(words.transform(a.text), a.y).score(words.transform(b.text), b.y) # copies text
        d = read("twice")
        r2_score(d.y, cross_val_predict(LinearRegression(), d[xs], d.y, cv=LeaveOneOut())) # copies
        d = read("first")
        d[:120].to_csv("early.csv", index=False), d[40:].to_csv("late.csv", index=False)
        d = pd.concat([read("early"), read("late")])
        cross_val_score(Ridge(), d[xs], d.y, cv=mixed) # copies
        """,
    )


def test_rows_without_a_value_are_not_one_subject(probed, rng):
    left = np.arange(400) % 3 == 0
    table = {
        "a": rng.normal(left * 2.0).round(3),
        "b": rng.normal(size=400).round(3),
        "y": left * 1,
    }
    desks = labels(rng.integers(0, 90, 400))
    who, visits = panel(rng)
    probed(
        {"some": {"bench": np.where(who < 15, "", labels(who)), **visits}}
        | {
            name: {**table, "desk": np.where(left, desks, none), "c": np.arange(400)}
            for name, none in {"blank": " ", "worded": "still here"}.items()
        },
        """
        cv("blank") # nothing
        cv("worded") # nothing
        cv("some") # subject bench
        """,
    )


def test_copies_among_coarse_records(probed, rng):
    def ticked(boxes, y):
        return {**{f"q{k}": column for k, column in enumerate(boxes.T)}, "y": y}

    kinds = rng.integers(0, 2, (12, 40))
    # Each kind's pattern with one box changed, so that the records miss each other narrowly.
    kind, box = np.divmod(np.arange(96), 8)
    forms = kinds[kind] ^ (np.arange(40) == box[:, None])
    often = np.repeat(np.arange(96), rng.integers(4, 12, 96))
    drawn = rng.integers(0, 12, 800)
    switches = rng.integers(0, 2, (2000, 7))
    shapes = rng.normal(size=(2, 150)).round(3)[:, rng.integers(0, 150, 300)]
    probed(
        {
            "drawn": ticked(kinds[drawn] ^ (rng.random((800, 40)) < 0.02), drawn),
            "switches": ticked(switches, switches.sum(axis=1)),
            "counted": ticked(forms[often], rng.random(len(often)) < kind[often] / 12),
            "alike": {"a": shapes[0], "b": shapes[1], "y": rng.normal(shapes[0], 0.1).round(3)},
            "often": ticked(forms[often], kind[often]),
            "once": ticked(forms[::4], kind[::4]),
            "wide": ticked(np.pad(forms[often], ((0, 0), (64, 0))), kind[often]),
        },
        """
        qs = [f"q{k}" for k in range(40)]
        cv("drawn", qs) # nothing
        cv("switches", qs[:7]) # nothing
        cv("counted", qs) # nothing
        cv("alike") # nothing
        cv("often", qs) # copies
        apart(read("often"), read("once"), qs) # copies
        cv("wide", [f"q{k}" for k in range(104)]) # copies
        """,
    )


LARGE = {
    "study.py": """
        apart(*train_test_split(read("plain"), random_state=0)) # nothing
        apart(*train_test_split(read("visits"), random_state=0)) # subject bench
        apart(*train_test_split(read("twice"), random_state=0)) # copies
    """,
    "study.R": """
        set.seed(1)
        apart <- function(name) {
          d <- read.csv(paste0(name, ".csv"), colClasses = "numeric")
          i <- sample(nrow(d), 200000)
          mean((predict(lm(y ~ a + b, d[i, ]), d[-i, ]) - d$y[-i])^2)
        }
        apart("plain") # nothing
        apart("visits") # subject bench
        apart("twice") # copies
    """,
}


@pytest.mark.parametrize("script", LARGE)
def test_large_data_are_probed_on_a_sample(probed, rng, script):
    who, visits = panel(rng, 75_000, 4, noise=0.01)
    plain, order = smooth(rng, 300_000, noise=1), rng.permutation(300_000)
    tables = {
        "plain": plain,
        "visits": {name: column[order] for name, column in {"bench": who, **visits}.items()},
        "twice": {name: column[order % 270_000] for name, column in plain.items()},
    }
    probed(tables, LARGE[script], script)
