"""The same hand-written score in R and in Python has the same metric, roles, rows and value.

Both studies fit on rows 1 to 40 and score rows 41 to 60. `p` predicts the number `y`. `q` is the
chance and `g` the guess of the class `k`. `w` is a weight, and `own` are the fit's residuals.
"""

import random
from typing import NamedTuple

import pytest
from recording import record

from replaudit.provenance.events import Predict, Score

R = """\
d <- read.csv("d.csv")
old <- d[1:40, ]; new <- d[41:60, ]
line <- lm(y ~ x, old); logit <- glm(k ~ x, binomial, old)
y <- new$y; k <- new$k; w <- new$w; own <- resid(line)
p <- predict(line, new); q <- predict(logit, new, type = "response"); g <- as.integer(q > 0.5)
e <- y - p; new$q <- q
"""
PYTHON = """\
import numpy as np, pandas as pd, statsmodels.formula.api as smf
d = pd.read_csv("d.csv"); old = d[:40]; new = d[40:].copy()
line = smf.ols("y ~ x", old).fit(); logit = smf.logit("k ~ x", old).fit(disp=0)
y = new.y; k = new.k; w = new.w; own = line.resid
p = line.predict(new); q = logit.predict(new); g = (q > 0.5).astype(int)
e = y - p; new["q"] = q
"""


class Case(NamedTuple):
    """`standing` is `known`, `unfamiliar` or the kind of a tentative score."""

    r: str
    python: str
    metric: str | None
    labels: str = "y"
    standing: str = "known"


CASES = [
    # Errors
    Case("mean((y - p)^2)", "((y - p) ** 2).mean()", "mse"),
    Case("mean(e * e)", "np.mean(e * e)", "mse"),
    Case("mean((-e / 2)^2)", "np.mean(np.square(-e / 2))", "mse"),
    Case("mean((log(y) - log(p))^2)", "np.mean((np.log(y) - np.log(p)) ** 2)", "mse"),
    Case("mean((p * w - y)^2)", "np.mean((p * w - y) ** 2)", "mse", "w y"),
    Case("mean(w * e^2)", "np.mean(w * e**2)", "mse", "w y"),
    Case("weighted.mean(e^2, w)", "np.average(e**2, weights=w)", "weighted mse"),
    Case("sum(abs(e)^2)", "sum(abs(e) ** 2)", "sse"),
    Case("crossprod(e)", "e @ e", "sse"),
    Case('norm(as.matrix(e), "F")', "np.linalg.norm(e)", "sse"),
    Case("norm(as.matrix(e))", "np.linalg.norm(e, 1)", "error norm"),
    Case("mean(abs(p - y))", "(p - y).abs().mean()", "mae"),
    Case("mean(sqrt(e^2))", "np.sqrt(e**2).mean()", "mae"),
    Case("mean(abs(e) / 2)", "(abs(e) / 2).mean()", "mae"),
    Case("sum(abs(e))", "abs(e).sum()", "sae"),
    Case("median(abs(e))", "np.median(abs(e))", "median absolute error"),
    Case("mean(100 * abs(e / y))", "np.mean(100 * abs(e / y))", "mape"),
    Case("mean(abs(e) / y)", "np.mean(abs(e) / y)", "mape"),
    Case("sd(y - p)", "(y - p).std()", "error sd"),
    Case("var(e)", "e.var()", "error variance"),
    Case("mean(abs(e) < 1)", "(abs(e) < 1).mean()", "rate"),
    Case("mean(1 > abs(e))", "(1 > abs(e)).mean()", "rate"),
    Case("cor(y, p)", "y.corr(p)", "correlation"),
    # Classes and chances
    Case("mean(g == k)", "(g == k).mean()", "accuracy", "k"),
    Case("mean(ifelse(k == g, 1, 0))", "np.where(k == g, 1, 0).mean()", "accuracy", "k"),
    Case("table(g == k)", "(g == k).value_counts()", "accuracy", "k"),
    Case("mean(ifelse(k == g, 0, 1))", "np.where(k == g, 0, 1).mean()", "error rate", "k"),
    Case("mean(1 - (g == k))", "(1 - (g == k)).mean()", "error rate", "k"),
    Case("sum(!(g == k))", "(~(g == k)).sum()", "misses", "k"),
    Case("length(which(g == k))", "len(k[g == k])", "hits", "k"),
    Case("sum(g * k)", "(g * k).sum()", "count", "k"),
    Case("sum(g == 1 & k == 1)", "((g == 1) & (k == 1)).sum()", "count", "k"),
    Case("sum(g == 1 | k == 1)", "((g == 1) | (k == 1)).sum()", "count", "k"),
    Case("mean(g[k == 1])", "g[k == 1].mean()", "rate", "k"),
    Case("mean(q[k == 1] > 0.5)", "(q[k == 1] > 0.5).mean()", "rate", "k"),
    Case("mean(k[q > 0.5] == 1)", "(k[q > 0.5] == 1).mean()", "rate", "k"),
    Case("table(k, g)", "pd.crosstab(k, g)", "confusion matrix", "k"),
    Case(
        "mean(k * log(q) + (1 - k) * log(1 - q))",
        "np.mean(k * np.log(q) + (1 - k) * np.log(1 - q))",
        "log loss",
        "k",
    ),
    Case("sum(k * -log(q))", "np.sum(k * -np.log(q))", "log loss", "k"),
    Case("sum(log(ifelse(k, q, 1 - q)))", "np.log(np.where(k, q, 1 - q)).sum()", "log loss", "k"),
    Case(
        "sum(ifelse(k, log(q), log(1 - q)))",
        "np.where(k, np.log(q), np.log(1 - q)).sum()",
        "log loss",
        "k",
    ),
    # No known form
    Case("sum(p * y)", "(p * y).sum()", "score", "y", "unfamiliar"),
    Case("max(abs(e))", "abs(e).max()", "score", "y", "unfamiliar"),
    Case("median(e^2)", "(e**2).median()", "score", "y", "unfamiliar"),
    Case("mean(pmax(9 * e, -e))", "np.maximum(9 * e, -e).mean()", "score", "y", "unfamiliar"),
    Case("mean(abs(e) / (y + p))", "np.mean(abs(e) / (y + p))", "score", "y", "unfamiliar"),
    Case("mean(e^2 - (y - 5)^2)", "np.mean(e**2 - (y - 5) ** 2)", "score", "y", "unfamiliar"),
    Case("mean(abs(e) > 1)", "(abs(e) > 1).mean()", "score", "y", "unfamiliar"),
    Case("sd(e / y)", "(e / y).std()", "score", "y", "unfamiliar"),
    # Tentative
    Case("mean(y - p)", "(y - p).mean()", "signed error", "y", "sum"),
    Case("mean(w * e)", "(w * e).mean()", "signed error", "w y", "sum"),
    Case("mean(e / p)", "(e / p).mean()", "signed error", "y", "sum"),
    Case("length(which(e > 1))", "len(y[e > 1])", "score", "y", "sum"),
    Case("top <- new[q > 0.5, ]; mean(top$k)", "new[q > 0.5].k.mean()", "rate", "k", "sum"),
    Case("tapply(k, g, mean)", "k.groupby(g).mean()", "table by group", "k", "table"),
    Case("table(g, k, w > 1)", "pd.crosstab([g, w > 1], k)", "confusion matrix", "k w", "table"),
    Case("y / p", "y / p", "comparison", "y", "meeting"),
    Case("mean(p + y)", "(p + y).mean()", "comparison", "y", "meeting"),
    # The fit's own residuals
    Case("mean(own^2)", "(own**2).mean()", "mse"),
    Case("mean(own^3)", "(own**3).mean()", "comparison", "y", "meeting"),
    Case("c(sd(own), mean(own), max(abs(own)))", "own.std(), own.mean(), abs(own).max()", None),
    # Fitted chances add up to a whole number, as leverages do, but give no leave-one-out errors.
    Case(
        "mean((own / fitted(logit))^2)",
        "((own / logit.predict()) ** 2).mean()",
        "score",
        standing="unfamiliar",
    ),
    Case("cor(own, old$w)", "own.corr(old.w)", None),
    # The standard error of a score is no score.
    Case("sd(e^2)", "(e**2).std()", None),
]
FIRST_LINE = R.count("\n") + 1


@pytest.fixture(scope="module")
def recordings(tmp_path_factory, rscript, python):
    folder = tmp_path_factory.mktemp("scores")
    chance = random.Random(0)
    rows = []
    for _ in range(60):
        x = chance.gauss(0, 1)
        y, k = 20 + 2 * x + chance.gauss(0, 1), int(x + chance.gauss(0, 1) > 0)
        rows.append(f"{x},{y},{k},{chance.uniform(0.5, 1.5)}\n")
    (folder / "d.csv").write_text("x,y,k,w\n" + "".join(rows))
    (folder / "study.R").write_text(R + "".join(f"{case.r}\n" for case in CASES))
    (folder / "study.py").write_text(PYTHON + "".join(f"{case.python}\n" for case in CASES))
    both = record(folder, "study.R", rscript), record(folder, "study.py", python)
    assert [(each.status, each.gaps) for each in both] == [(0, [])] * 2, [x.stderr for x in both]
    return both


def surest(recording, line):
    """An operation on both sides is also a meeting, which any other score of its line outranks."""
    scores = [score for score in recording.provenance.trace.all(Score) if score.line == line]
    sure = [score for score in scores if score.tentative != "meeting"]
    assert len(sure) <= 1
    return next(iter(sure or scores), None)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.r)
def test_both_languages_give_one_score(recordings, case):
    scores = [surest(each, FIRST_LINE + CASES.index(case)) for each in recordings]
    assert [score and score.metric for score in scores] == [case.metric] * 2
    if case.metric is None:
        return
    rows = []
    for recording, score in zip(recordings, scores, strict=True):
        index = recording.provenance.index
        standing = score.tentative or ("unfamiliar" if score.unfamiliar else "known")
        assert (standing, score.labels.columns) == (case.standing, set(case.labels.split()))
        owners = [owner for s in score.predictions.strands for owner, *_ in index.owners_of(s.rows)]
        assert {type(owner) for owner in owners} == {Predict}
        rows.append(recording.numbers(score.labels))
        assert recording.numbers(score.predictions) == rows[-1]
        assert score.rows == len(rows[-1]) > 1
    assert rows[0] == rows[1]
    assert set(rows[0]) <= set(range(1, 41) if "own" in case.r else range(41, 61))
    assert scores[0].value == (scores[1].value and pytest.approx(scores[1].value))
    assert scores[0].table == scores[1].table
