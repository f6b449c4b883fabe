"""Workers and scripts started by scripts stay traced."""

import subprocess

import pytest
from recording import record

STUDY = """\
import multiprocessing as mp
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
import numpy as np, pandas as pd
df = pd.read_csv("towns.csv")
def slope(part):
    np.polyfit(part.x, part.spend, 1)
    return part[:5]
def from_row(start):
    return slope(df[start:])
def through(queue, part):
    queue.put(slope(part))
def in_process(context, part):
    queue = context.Queue()
    context.Process(target=through, args=(queue, part)).start()
    return queue.get()
if __name__ == "__main__":
    np.random.seed(1)
    parts = [df[10:], df[20:]]
    {}
    both = pd.concat(results)
    print(np.polyfit(both.x, both.spend, 1), np.random.rand())
"""
JOBLIB = "from joblib import Parallel, delayed; results = "
MAPS = {
    "loky": JOBLIB + "Parallel(2)(delayed(from_row)(n) for n in (10, 20))",
    "threads": JOBLIB + "Parallel(2, prefer='threads')([delayed(slope)(p) for p in parts])",
    "fork": "results = mp.get_context('fork').Pool(2).starmap(slope, zip(parts))",
    "spawn": "results = list(mp.get_context('spawn').Pool(1).imap(from_row, (10, 20)))",
    "process": "results = [in_process(mp.get_context('fork'), p) for p in parts]",
    "executor": "results = list(ProcessPoolExecutor(2).map(slope, parts))",
    "submit": "results = [ThreadPoolExecutor().submit(slope, part=p).result() for p in parts]",
}


@pytest.mark.parametrize("name", MAPS)
def test_rows_places_and_passes_reach_workers_and_come_back(towns, python, name):
    (towns / "study.py").write_text(STUDY.format(MAPS[name]))
    traced = record(towns, "study.py", python)
    assert (traced.status, traced.gaps) == (0, []), traced.stderr
    fits = sorted(traced.provenance.fits, key=lambda fit: -fit.rows)
    assert [traced.numbers(fit.outcome) for fit in fits] == [
        list(range(11, 61)),
        list(range(21, 61)),
        [*range(11, 16), *range(21, 26)],
    ]
    assert [(fit.line, fit.site[-1].line) for fit in fits[:2]] == [(6, 19)] * 2
    loop = fits[0].passes[0][0]
    assert [fit.passes for fit in fits[:2]] == [((loop, 1),), ((loop, 2),)]
    if name == "loky":
        plain = subprocess.run([python, "study.py"], cwd=towns, capture_output=True, text=True)
        assert traced.stdout == plain.stdout


def test_single_predictions_come_back_from_workers(towns, python):
    (towns / "study.py").write_text("""\
import multiprocessing as mp
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
df = pd.read_csv("towns.csv")[:6]
def leave_out(row):
    rest = df.drop(row)
    return LinearRegression().fit(rest[["x"]], rest.spend).predict(df.loc[[row], ["x"]])[0]
with mp.get_context("fork").Pool(2) as pool:
    r2_score(df.spend, pool.map(leave_out, range(6)))
""")
    traced = record(towns, "study.py", python)
    assert (traced.scores(), traced.gaps) == ([(6, 0, 0)], [])


def test_a_script_that_a_script_starts_is_traced(towns, python):
    (towns / "study.py").write_text("""\
import os, runpy, subprocess, sys
subprocess.run([sys.executable, "-u", "fit.py", "10"], check=True)
os.system(f"{sys.executable} -m fit 20")
sys.argv.append("30")
runpy.run_path("fit.py", run_name="__main__")
""")
    (towns / "fit.py").write_text("""\
import sys, numpy, pandas
df = pandas.read_csv("towns.csv")[: int(sys.argv[1])]
numpy.polyfit(df.x, df.spend, 1)
""")
    traced = record(towns, "study.py", python)
    assert sorted(fit.rows for fit in traced.provenance.fits) == [10, 20, 30]
    assert traced.gaps == []
