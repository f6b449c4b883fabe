"""Precision and recall on injected faults, by rule and language.

Each fault is put into a correct study in every style of styles.py, and both versions are audited.
Run as `python benchmarks/detection.py [RULE...]`. Everything is seeded.
"""

import datetime
import sys
import tempfile
import textwrap
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from styles import STYLES

from replaudit.pipeline.steps import run_audit
from replaudit.sandbox.options import Options

ROWS = 400


def tables():
    """Independent rows; rows entered about twice; eight rows a patient; and random walks."""
    rng = np.random.default_rng(1)
    a, b, c, f, g, noise = rng.normal(size=(6, ROWS))
    plain = np.column_stack(
        [a, b, np.where(rng.random(ROWS) < 0.1, np.nan, c), f, g, a - b + noise]
    )
    days = [datetime.date(2020, 1, 1) + datetime.timedelta(day) for day in range(ROWS)]
    subjects = np.repeat(plain[:50], 8, axis=0) + rng.normal(0, 0.1, plain.shape)
    return {
        "plain.csv": (plain, "batch", np.arange(ROWS) % 3),
        "copies.csv": (plain[rng.integers(0, 200, ROWS)], "batch", np.zeros(ROWS, int)),
        "patients.csv": (subjects, "patient", np.arange(ROWS) // 8),
        "days.csv": (rng.normal(size=plain.shape).cumsum(axis=0), "date", days),
    }


def csv(values, key, keys):
    rows = (
        ",".join([str(k), *(f"{v:.3f}" for v in row)]) for k, row in zip(keys, values, strict=True)
    )
    return "\n".join([f"{key},a,b,c,f,g,y", *rows]).replace("nan", "NA") + "\n"


class Writer:
    def __init__(self, style):
        self.style = style

    def __call__(self, step, **given):
        defaults = {"m": "model", "d": "d", "k": 6, "x": self.style["features"]}
        return self.style[step].format(**defaults | given)

    def start(self, file="plain.csv"):
        return [self("head"), self("read", file=file)]

    def fit(self, d="train", features="features", **given):
        return self("fit", d=d, x=self.style[features], **given)

    def score(self, d="test", between=()):
        return [self("predict", d=d), *between, self("score", d=d)]

    def tested(self, features="features", d="train", between=(), **given):
        report = self("print", label="Test error", value="error")
        return [self.fit(d, features, **given), *self.score(between=between), report]

    def loop(self, values, body):
        return self("loop", values=self.style[values], body=textwrap.indent("\n".join(body), "  "))


def in_sample(w, faulty):
    return [*w.start(), w("split"), *w.tested(d="d" if faulty else "train")]


def misaligned(w, faulty):
    before, between = ([], [w("reorder")]) if faulty else ([w("reorder")], [])
    return [*w.start(), w("split"), *before, *w.tested(between=between)]


def idle_bootstrap(w, faulty):
    body = [w("resample"), w.fit("d" if faulty else "again"), *w.score("again")]
    return [*w.start(), w.loop("passes", body)]


def unused_holdout(w, faulty):
    training = [w.fit(), *w.score("train"), w("print", label="Training error", value="error")]
    return [*w.start(), w("split"), *training, *([] if faulty else w.score())]


def imputed(w, faulty):
    fills = [w("fill", d="train"), w("fill", d="test")]
    learned = w("impute", d="d" if faulty else "train")
    return [*w.start(), w("split"), learned, *fills, *w.tested("more features")]


def screened(w, faulty):
    return [*w.start(), w("split"), w("screen", d="d" if faulty else "train"), *w.tested("kept")]


def tuned(w, faulty):
    trials = w.loop("settings", [w.fit(k="k"), *w.score("test" if faulty else "check")])
    third = [] if faulty else [w("three parts")]
    return [*w.start(), w("split"), *third, trials, w("best"), *w.tested(k="best")]


def target(w, faulty):
    feature = w("product", column="y" if faulty else "f")
    return [*w.start(), feature, w("split"), *w.tested("more features")]


def duplicates(w, faulty):
    return [*w.start("copies.csv"), *([] if faulty else [w("unique")]), w("split"), *w.tested()]


def groups(w, faulty):
    return [*w.start("patients.csv"), w("split" if faulty else "split by subject"), *w.tested()]


def times(w, faulty):
    return [*w.start("days.csv"), w("split" if faulty else "ordered split"), *w.tested()]


def selected(w, faulty):
    if faulty:
        return [*w.start(), w("p-values"), w("inference")]
    return [*w.start(), w("split"), w("p-values", d="train"), w("inference", d="test")]


FAULTS = [
    ("in-sample-score", in_sample),
    ("misaligned-score", misaligned),
    ("resample-not-used", idle_bootstrap),
    ("unused-holdout", unused_holdout),
    ("leaky-preprocessing", imputed),
    ("leaky-preprocessing", screened),
    ("tuned-on-test", tuned),
    ("target-leakage", target),
    ("duplicate-leakage", duplicates),
    ("group-leakage", groups),
    ("temporal-leakage", times),
    ("post-selection-inference", selected),
]


def audited(code, suffix, data):
    with tempfile.TemporaryDirectory() as scratch:
        study = Path(scratch, "study")
        study.mkdir()
        (study / f"study{suffix}").write_text(code)
        for name in (name for name in data if name in code):
            (study / name).write_text(csv(*data[name]))
        return run_audit(study, Path(scratch, "out"), Options(recheck=0))


def main(rules):
    data, counts = tables(), defaultdict(Counter)
    for rule, fault in (pair for pair in FAULTS if pair[0] in rules or not rules):
        for (language, name), style in STYLES.items():
            for faulty in (True, False):
                audit = audited(
                    "\n".join(fault(Writer(style), faulty)) + "\n", style["suffix"], data
                )
                raised = {each.rule for each in audit.findings if each.severity != "note"}
                expected = {rule} if faulty else set()
                counts[rule, language].update(injected=faulty, found=len(raised & expected))
                for other in raised - expected:
                    counts[other, language]["false"] += 1
                troubles = [*(run.cause for run in audit.runs if run.cause), *audit.gaps]
                if raised != expected or troubles:
                    version = "faulty" if faulty else "correct"
                    print(
                        language, name, fault.__name__, version, raised, *troubles[:1], flush=True
                    )
    for (rule, language), count in counts.items():
        found, false, injected = count["found"], count["false"], count["injected"]
        print(f"{rule:26}{language:8}recall {found}/{injected}, precision {found}/{found + false}")


if __name__ == "__main__":
    main(sys.argv[1:])
