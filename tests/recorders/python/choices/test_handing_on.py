"""Choices that pass into workers, other scripts, lists and files, and sums that rate a setting."""

from recording import record

from replaudit.provenance.events import Fit, Score

START = """\
import json, multiprocessing, pickle, runpy, numpy as np, pandas as pd
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from joblib import Parallel, delayed
from sklearn.linear_model import Ridge
rng = np.random.default_rng(0)
X = rng.normal(size=(60, 3))
y = X[:, 0] + rng.normal(size=60)
def fit(alpha, note=None): return Ridge(alpha).fit(X[:40], y[:40])
def rate(alpha): return fit(alpha).score(X[40:], y[40:])
grid = [1, 10, 100, 1000]
best = max(grid, key=rate)
def with_best(_): return Ridge(best).fit(X[:40], y[:40])
pool, threads = multiprocessing.get_context("fork").Pool(1), ThreadPoolExecutor(1)
exec(open("picks.py").read())
apart = dict(grid=grid, rate=rate)
exec(open("picks_apart.py").read(), apart)
left = runpy.run_path("picks_apart.py", apart)
from starred import *
listed = [7, best]
grown = [7]
pair = 7, best
grown.append(best)
turned = [7, best]
turned.reverse()
updated = {"planned": 7}
updated.update(best=best)
with open("kept.json", "w") as file: json.dump({"planned": 7, "best": best}, file)
with open("kept.json") as file: kept = json.load(file)
pd.DataFrame([{"planned": 7, "best": best}]).to_csv("kept.csv", index=False)
table = pd.read_csv("kept.csv")
top = None
for a in grid:
    score = rate(a)
    if top is None or score > top:
        top, unbeaten = score, a
squares, hits, shares, sizes, spelt = [], [], {}, [], []
for a in grid:
    total = right = seen = errors = 0
    shares[a] = 0
    for p, actual in zip(fit(a).predict(X[40:]), y[40:]):
        total += (p - actual) ** 2
        shares[a] += abs(p - actual) / 20
        errors = errors + abs(p - actual)
        seen += 1
        if (p > 0) == (actual > 0):
            right += 1
    squares.append(total / 20)
    hits.append(right)
    spelt.append(errors)
    sizes.append(seen / 2)
"""
PICKS = "picked, typed = max(grid, key=rate), 7\n"
FITS = {
    "Parallel(2)(delayed(fit)(a, note=best) for a in [7])": False,
    "pool.starmap(fit, [(7, best)])": False,
    "threads.submit(fit, 7, note=best).result()": False,
    "fit(typed)": False,
    'fit(left["typed"])': False,
    "fit(star_typed)": False,
    "fit(listed[0])": False,
    "fit(grown[0])": False,
    "fit(pair[0])": False,
    'fit(updated["planned"])': False,
    'fit(kept["planned"])': False,
    "fit(table.planned[0])": False,
    "fit(grid[np.argmax(sizes)])": False,
    "Parallel(2)(delayed(fit)(best) for _ in range(2))": True,
    "Parallel(2)([delayed(with_best)(0)])": True,
    "pool.map(fit, [best])": True,
    "pool.map(partial(fit, best), [0])": True,
    "pool.starmap(fit, [(best, 0)])": True,
    "pool.apply(fit, (best,))": True,
    "threads.submit(fit, alpha=best).result()": True,
    "fit(picked)": True,
    'fit(apart["picked"])': True,
    'fit(left["picked"])': True,
    "fit(star_picked)": True,
    'exec(open("uses.py").read())': True,
    "fit(listed[-1])": True,
    "fit(grown[1])": True,
    "fit(turned[0])": True,
    'fit(updated["best"])': True,
    'fit(kept["best"])': True,
    "fit(table.best[0])": True,
    "fit(grid[np.argmin(squares)])": True,
    "fit(grid[np.argmax(hits)])": True,
    "fit(grid[np.argmin(spelt)])": True,
    "fit(unbeaten)": True,
    "fit(min(shares, key=shares.get))": True,
}
END = """\
total = 0
for p, actual in zip(fit(7).predict(X[40:]), y[40:]): total += (p / best - actual) ** 2
pool.close()
"""


def test_only_the_fits_that_are_handed_a_choice_rest_on_it(tmp_path, python):
    lines = [*START.splitlines(), *FITS, *END.splitlines()]
    files = {
        "study.py": "\n".join(lines),
        "picks.py": PICKS + "print(picked)\n",
        "picks_apart.py": PICKS + "print(typed)\n",
        "uses.py": "alpha = best\nfit(alpha)\n",
        "starred.py": "from __main__ import grid, rate\n"
        "star_picked, star_typed = max(grid, key=rate), 7\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    recording = record(tmp_path, "study.py", python)
    assert (recording.status, recording.gaps) == (0, []), recording.stderr
    trace = recording.provenance.trace
    rests = {lines[fit.site[-1].line - 1]: bool(fit.chosen) for fit in trace.all(Fit)}
    assert {code: rests[code] for code in FITS} == FITS
    last = max(
        (each for each in trace.all(Score) if each.line == len(lines) - 1), key=lambda e: e.id
    )
    assert last.chosen
