"""What a mapped function returns has the rows that it came from, traced in full or let go."""

import math

import pytest

from replaudit.provenance.events import Learn

PRELUDE = """
from functools import partial
lines = [f"{k},{(k - 1) // 4},{math.sin(k)},{k * 7 % 300}" for k in range(1, 301)]
open("long.csv", "w").write("\\n".join(["row,g,x,other", *lines]))
open("codes.csv", "w").write("\\n".join(["g,zero", *(f"{g},0" for g in range(75))]))

def cell(table, at):
    return table.row.iloc[at]

def lagging():
    last = np.nan
    def lag(value):
        nonlocal last
        before, last = last, value
        return before
    return lag
"""
START = "d = pd.read_csv('long.csv'); v = d.row.to_numpy(); e = pd.read_csv('codes.csv')\n"
BY_POSITION = "made = d.other.map(lambda at: v[max(at - 1, 0)])"
BY_SEARCH = "made = d.apply(lambda r: d.row[d.g == r.g].iloc[0], axis=1)"
# Each value is the number of the row that it came from.
FOLLOWED = [
    BY_POSITION,
    "made = d.other.apply(partial(cell, d))",
    "made = d.other.apply(lambda at, table: table.row[at], args=(d,))",
    "rows = d.row; made = d.other.map(lambda at: rows.get(at))",
    "made = d.index.map(lambda at: v[299 - at])",
    "made = d.apply(lambda r: d.loc[299 - r.name, 'row'], axis=1)",
    "made = d[::-1].apply(lambda r: v[int(r.other)], axis=1)",
    "made = d.apply(lambda r: v[0] if r.row == 280 else r.row, axis=1)",
    BY_SEARCH,
    "parts = dict(list(d.groupby('g'))); made = d.g.map(lambda g: parts[g].row.iloc[0])",
    "seen = [np.nan]; made = d.row.apply(lambda row: (seen.append(row), seen[-2])[1])",
    "made = d.row.apply(lagging())",
    "d['z'] = list(map(lambda at: v[at], reversed(range(300)))); made = d.z",
    "made = np.fromiter(map(lambda at: v[at - 1], range(300)), float)",
    "made = pd.Series(map(lambda at: v[at], d.other))",
    "made = [each for each in map(lambda at: v[at], d.other)]",
    "made = pd.DataFrame(zip(d.g, map(lambda at: v[at], d.other)))[1]",
    "made = list(map(d.row.get, range(299, -1, -1)))",
    "made = [each for each in map(d.row.get, d.other + 5)]",
    "made = list(map(d.row.tolist().__getitem__, d.other))",
    "made = d.other.apply(d.row.get)",
    "made = d.row.rolling(3).apply(lambda w: w.iloc[0])",
    "made = d.row.expanding().apply(lambda w: w[0], raw=True)",
    "made = d.groupby('g').row.transform(lambda s: s.shift())",
    "k = 1; made = d.groupby('g')[['row']].transform(lambda s: s.shift(-k).rolling(1).mean())",
    "made = d.groupby('g').row.transform('shift', 2)",
    "made = d[['row']].apply(lambda s: s.shift(periods=3))",
    "made = np.apply_along_axis(lambda r: r[1], 1, np.column_stack([v, v[::-1]]))",
]
# These keep their own rows, with the steps that are listed.
ORDINARY = {
    "made = d.row.map(lambda row: int(str(row).strip()))": [],
    "made = d.apply(lambda r: r.row if r.x > 0 else r['row'], axis=1)": [],
    "zeros = dict(zip(d.g, d.x * 0)); made = d.row.map(lambda row: row + zeros[row // 5])": [],
    "cache = {}\ndef f(k):\n    if k not in cache: cache[k] = k\n    return cache[k]\n"
    "made = d.row.map(f)": [],
    "made = d.apply(lambda r: r.row + e.zero[e.g == r.g].iloc[0], axis=1)": ["a lookup"],
    "sizes = d.groupby('g').size(); made = d.apply(lambda r: r.row + sizes[r.g] - 4, axis=1)": [],
    "made = d.row.map(lambda row: row + 0 * d.x.mean())": [],
    "made = d.row.map(lambda row: row / d.row.iloc[0])": [],
    "made = d.row.map(lambda row: d.row[d.row <= row].max())": [],
    "made = d.apply(lambda r: r.row + 0 * d.g[: r.name + 1].mode()[0], axis=1)": [],
    "made = d.row.rolling(3).apply(lambda w: w.max() + 0 * np.polyfit(d.x[w.index], w, 1)[0])": [],
    "made = list(map(lambda row: row + e.zero[row // 5], d.row))": ["a lookup"],
    "made = d.row.rolling(3).apply(lambda w: w.max())": [],
    "made = d.row.rolling(3).apply(lambda w: w.iloc[-1] + 0 * w.iloc[0])": [],
    "made = list(map(lambda row: row + 0 * d.x.mean(), d.row))": [],
    "made = d.groupby('g').row.transform(lambda s: s + 0 * np.sort(s.values)[-1])": [],
    "made = d.groupby('g').row.transform(lambda s: s[::-1].cummin()[::-1])": [],
    "made = d.groupby('g').row.transform(lambda s: s.values + 0 * s.values.argsort())": [],
    "made = d[['row']].apply(lambda s: s.map({k: k for k in sorted(s.unique())}))": [],
}
# The values of `g` are equal within its groups, so they do not show that they have moved.
LOST = [
    "made = d.groupby('g').g.transform(lambda s: s.to_numpy()[::-1])",
    "made = d.groupby('g').g.transform(lambda s: np.roll(s, 1) + 1)",
    "made = d.groupby('g').g.transform(lambda s: s.sample(frac=1).values)",
    "def f(s):\n    at = np.random.permutation(len(s))\n    return s.values[at]\n"
    "made = d.groupby('g').g.transform(f)",
    "def f(s):\n    own = list(s)\n    own.reverse()\n    return own\n"
    "made = d.groupby('g').g.transform(f)",
    "made = d[['row']].apply(lambda s: np.r_[0, s.values[:-1]])",
    "d['z'] = list(map(d.row.get, iter(range(299, -1, -1)))); made = d.z",
    "d['z'] = list(map(dict(zip(range(300), d.row)).get, range(299, -1, -1))); made = d.z",
]


@pytest.fixture(scope="module", params=[math.inf, 0], ids=["in full", "let go"])
def outcome(run_studies, request):
    codes = (*FOLLOWED, *ORDINARY, *LOST)
    studies = {code: f"{START}{code}\nreturn probe(made)" for code in codes}
    return run_studies(studies, PRELUDE, request.param)


def _assert_true_rows(found):
    features = found.fits[0].features
    assert not features.lost
    assert not any(strand.inferred for strand in features.strands)
    index = found.recording.provenance.index
    strands = [index.numbers(index.units(each.rows)).tolist() for each in features.strands]
    for true, *claimed in zip(found.value, *strands, strict=True):
        assert not true or true in claimed


@pytest.mark.parametrize("study", FOLLOWED)
def test_a_value_from_another_row_has_that_row(outcome, study):
    _assert_true_rows(outcome(study))


@pytest.mark.parametrize(("study", "steps"), ORDINARY.items())
def test_an_ordinary_function_keeps_its_rows(outcome, study, steps):
    found = outcome(study)
    _assert_true_rows(found)
    features = found.fits[0].features
    assert len(features.strands) == 1
    assert [step.step for step in found.events(Learn) if step.id in features.learned] == steps


@pytest.mark.parametrize("study", LOST)
def test_values_that_move_out_of_sight_are_lost(outcome, study):
    features = outcome(study).fits[0].features
    assert features.lost
    assert not features.strands


@pytest.fixture(scope="module")
def hurried(run_studies):
    """With endless time at stake, rows that no track explains are given up."""
    studies = {code: f"{START}{code}\nreturn probe(made)" for code in (BY_POSITION, BY_SEARCH)}
    return run_studies(studies, PRELUDE, allowance=-1)


def test_untraced_calls_keep_the_rows_that_their_argument_picks(hurried):
    _assert_true_rows(hurried(BY_POSITION))


def test_untraced_calls_lose_the_rows_that_they_search_for(hurried):
    assert hurried(BY_SEARCH).fits[0].features.lost
