"""Long iterators and long maps keep their rows, and cost little for each item."""

import pytest
from recording import record

PRELUDE = """
    def long():
        if "rows" not in globals():
            pd.DataFrame({"row": range(1, 6001)}).eval("size = 7 * row % 6000").to_csv("long.csv")
            globals()["rows"] = pd.read_csv("long.csv")
        return rows

    def rows_looked_at(study):
        algebra = next(m for name, m in sys.modules.items() if name.endswith("lineage.algebra"))
        whole, seen = algebra.Tag.row, []
        algebra.Tag.row = eval("lambda tag, at: seen.append(at) or whole(tag, at)", locals())
        result = study()
        algebra.Tag.row = whole
        return result, len(seen)
    import sys
"""
LONG = {
    "sorted": "np.array(sorted(zip(d['size'], d.row)))[:, 1]",
    "sorted by key": "np.array(sorted(zip(d.row, d['size']), reverse=True))[:, 0]",
    "unzipped": "np.array(list(zip(*sorted(zip(d['size'], d.row))))[1])",
    "values": "np.array(list(dict(zip(d['size'], d.row)).values()))",
    "items": "np.array(sorted(dict(zip(d['size'], d.row)).items()))[:, 1]",
    "looked up": "np.array([dict(zip(d['size'], d.row))[k] for k in (7, 700, 70)])",
}


@pytest.fixture(scope="module")
def outcomes(run_studies):
    template = "d = long()\nvalues, looked_at = rows_looked_at(lambda: {})\n"
    template += "return probe(values), looked_at"
    return run_studies({name: template.format(code) for name, code in LONG.items()}, PRELUDE)


@pytest.mark.parametrize("name", LONG)
def test_long_pairs_keep_their_rows_without_a_tag_for_each(outcomes, name):
    outcome = outcomes(name)
    numbers, looked_at = outcome.value
    [fit] = outcome.fits
    assert outcome.recording.numbers(fit.outcome) == numbers
    assert looked_at < 100


MANY_JOBS = """\
import itertools, multiprocessing as mp
from concurrent.futures import ProcessPoolExecutor
import numpy as np, pandas as pd
df = pd.read_csv("towns.csv")
def weigh(a, b):
    return a * b + 1
def weigh_pair(pair):
    return weigh(*pair)
def fit_one(k):
    if k == 2500:
        return df[50:] if np.polyfit(df.x[:9], df.spend[:9], 1).size else None
    return k
def fail_one(k):
    return 1 / (k - 2900)
pairs = list(itertools.product(range(60), range(50)))
right = [a * b + 1 for a, b in pairs]
with mp.get_context("fork").Pool(2) as pool:
    print(pool.map(weigh_pair, pairs, chunksize=7) == pool.starmap(weigh, pairs) == right)
    print(sorted(pool.imap_unordered(abs, range(3000))) == list(range(3000)))
    late = pool.map(fit_one, range(3000))[2500]
    try:
        pool.map(fail_one, range(3000))
    except ZeroDivisionError:
        print(True)
with ProcessPoolExecutor(2, mp.get_context("fork")) as executor:
    print(list(executor.map(weigh, range(2500), range(3000))) == [k * k + 1 for k in range(2500)])
np.polyfit(late.x, late.spend, 1)
"""


def test_many_jobs_give_their_results_and_a_late_fit_is_seen(towns, python):
    (towns / "study.py").write_text(MANY_JOBS)
    traced = record(towns, "study.py", python)
    assert traced.stdout.split() == ["True"] * 4, traced.stderr
    inner, outer = sorted(traced.provenance.fits, key=lambda fit: fit.line)
    assert (traced.numbers(inner.outcome), inner.passes[-1][1]) == (list(range(1, 10)), 2501)
    assert traced.numbers(outer.outcome) == list(range(51, 61))
