"""Which choices a later fit rests on, however the choice was made and handed on."""

from recording import record

from replaudit.provenance.events import Choose, Fit, Show

START = """\
import json, operator, numpy as np, pandas as pd, statsmodels.api as sm
from joblib import Parallel, delayed
from sklearn.linear_model import Ridge
rng = np.random.default_rng(0)
X = rng.normal(size=(60, 3))
y = X[:, 0] + rng.normal(size=60)
def fit(alpha): return Ridge(alpha).fit(X[:40], y[:40])
def rate(alpha): return fit(alpha).score(X[40:], y[40:])
grid = [1, 10, 100, 1000]
scores = [rate(a) for a in grid]
table = pd.DataFrame([{"a": a, "score": s} for a, s in zip(grid, scores)])
class Tuner:
    def __init__(self, planned):
        self.planned, self.top = planned, -9
    def run(self):
        for a in grid:
            s = rate(a)
            if s > self.top:
                self.top, self.best = s, a
def both(): return 3, grid[np.argmax(scores)]
tuner = Tuner(3)
tuner.run()
planned, best = both()
settings = {"planned": 3}
settings["best"] = best
away = Parallel(2)(delayed(rate)(a) for a in grid)
"""
FITS = {
    "fit(planned)": None,
    "fit(tuner.planned)": None,
    'fit(settings["planned"])': None,
    "fit(len(scores))": None,
    'fit(table.sort_values("a").a.iloc[0])': None,
    'fit(table.sort_values("score").a.sum())': None,
    "fit(min(grid))": None,
    "fit(best)": "extreme",
    "fit(alpha=best + 1)": "extreme",
    'fit(settings["best"])': "extreme",
    "fit(tuner.best)": "comparison threshold",
    "fit(max(grid, key=rate))": "extreme",
    "fit(grid[scores.index(max(scores))])": "extreme",
    "fit(max(zip(scores, grid))[1])": "extreme",
    "fit(max(zip(grid, scores), key=operator.itemgetter(1))[0])": "extreme",
    'fit(table.loc[table.score.idxmax(), "a"])': "extreme",
    'fit(table.nlargest(1, "score").a.item())': "extreme",
    "fit(table[table.score == table.score.max()].a.values[0])": "extreme",
    'fit(table.sort_values("score", ascending=False).iloc[0]["a"])': "order",
    "fit(grid[np.argsort(scores)[::-1][0]])": "order",
    "fit([a for a, s in zip(grid, scores) if s > -9][0])": "threshold",
    "fit(grid[np.argmax(away)])": "extreme",
}
SHOWN = [
    'print("%.3f" % ols.pvalues[0])',
    'print("{:.3f}".format(ols.pvalues[0]))',
    "print(pd.DataFrame(dict(b=ols.params, p=ols.pvalues)).round(2))",
    'json.dump({"p": list(ols.pvalues)}, open("p.json", "w"))',
    'open("table.tex", "w").write(ols.summary().as_latex())',
]


def test_choices_reach_fits_and_p_values_are_seen_in_any_format(tmp_path, python):
    quiet = ["ols = sm.OLS(y, X).fit()", "print(ols.params, ols.aic, len(ols.pvalues))"]
    lines = [*START.splitlines(), *FITS, *quiet, *SHOWN]
    (tmp_path / "study.py").write_text("\n".join(lines))
    recording = record(tmp_path, "study.py", python)
    assert (recording.status, recording.gaps) == (0, []), recording.stderr
    trace = recording.provenance.trace
    last = {lines[fit.site[-1].line - 1]: fit for fit in trace.all(Fit)}
    made = {code: [trace.get(Choose, number) for number in last[code].chosen] for code in FITS}
    wrong = {
        code: [each.how for each in made[code]]
        for code, how in FITS.items()
        if bool(made[code]) != bool(how) or any(each.how not in how for each in made[code])
    }
    assert not wrong
    (choice,) = made["fit(best)"]
    scores = {each.score.id: each.score.value for each in recording.provenance.scorings}
    assert (choice.side, choice.candidates, len(choice.among)) == ("greatest", 4, 4)
    assert choice.picked == (max(choice.among, key=scores.get),)
    assert [lines[show.line - 1] for show in trace.all(Show) if show.tests] == SHOWN
