"""Row loops, comprehensions, apply calls and loops over groups in Python, let go at once.

A step is put together from parts: an order, an index, a way to read and to write, and a twist
that few passes show. `rare` marks some late rows.
"""

from dataclasses import replace

from chains.language import Dialect
from chains.python_steps import PANDAS, PYTHON
from chains.tables import LONG, RARE

_OPENING = (
    f"d = d.reset_index(drop=True); n = len(d); rare = (d.x == {RARE}).tolist(); "
    "v = d.y.to_numpy(copy=True); m = d[['y', 'z']].to_numpy(copy=True); values = d.y.tolist(); "
    "near = [*range(n - 9), 4, *range(n - 8, n)]; cell = lambda t, r: t.y.iloc[r]; last = np.nan"
)
_AS_TABLE = "d = pd.DataFrame({'g': 'a', 'k': 1, 'x': 0.5, 'y': out, 'z': out})"


def _loop(header, *body):
    return "; ".join([f"{header}:", *(f"    {line}" for line in body)])


PARTS = {
    "order": [
        *["range(n)", "range(len(d))", "d.index", "range(2, n - 2)"] * 3,
        *["range(n - 3, 1, -1)", "np.random.permutation(n - 2)", "range(2, n - 2, 2)", "near"],
        *["np.flatnonzero(d.k > 1)", "[*range(2, n - 2), 30, 31]", "d[d.k > 1].index"],
    ],
    "all": ["range(n)", "range(len(d))", "reversed(range(n))", "np.random.permutation(n)", "near"],
    "at": [
        *["i"] * 12,
        *["i - 1", "i - 1", "i + 2", "max(i - 1, 0)", "min(i, n - 9)", "n - 1 - i", "near[i]"],
        *["1 if i == n - 7 else i", "i - rare[i]", "i - int(i % 53 == 52)"],
        *[f"i - int(d.x[i] == {RARE})", "(d.g == d.g[i]).idxmax()"],
    ],
    "read": [
        *["d.loc[<at>, 'y']", "d.at[<at>, 'y']", "d['y'][<at>]", "d.y.iloc[<at>]"],
        *["d.iloc[<at>]['y']", "d.y.values[<at>]", "v[<at>]", "m[<at>, 0]", "m[<at>][0]"],
        *["values[<at>]", "d.loc[<at>, 'z']", "cell(d, <at>)"],
    ],
    "given": [
        *["<read>"] * 6,
        "(<read> if d.k[i] > 1 else d.z[i])",
        "(d.y[2] if rare[i] else <read>)",
        f"(d.y[i - 1] if d.x[i] == {RARE} else <read>)",
        "(e.y[3] if i == n - 6 else <read>)",
        "(np.nan if rare[i] else <read>)",
        "(rare[i] and v[1] or <read>)",
        "float(<read>)",
    ],
    "before": [
        *["pass"] * 9,
        *["if i == n - 11: continue", "if rare[i]: continue", "if d.k[i] == 2: continue"],
        *["if i == n - 13: break", "if rare[i]: break", "if rare[i]: i = i // 2 * 2 - 1"],
        *["if i == n - 8: d['y'] = d.y.to_numpy()[::-1]", "if rare[i]: v = v[::-1]"],
        "if i == n - 8: d = d[::-1].reset_index(drop=True)",
    ],
    "after": [
        *["pass"] * 7,
        *["if rare[i]: d.loc[i, 'z'] = d.y[1]", "if i == n - 5: d.at[2, 'z'] = e.y[3]"],
        "if rare[i]: d.iloc[i] = d.iloc[5]",
    ],
    "store": ["d.loc[i, 'z']", "d.at[i, 'z']", "d.iloc[i, d.columns.get_loc('z')]"],
    "empty": ["np.zeros(n)", "np.full(n, np.nan)", "[np.nan] * n", "d.z.copy()", "m[:, 1]"],
    "table": ["d", "d", "d[::-1]", "d.sort_values('k')", "d[d.k > 1]"],
    "of_row": [
        *["r.y", "r.y", "(r.y if r.k > 1 else r.z)", f"(v[1] if r.x == {RARE} else r.y)"],
        *[f"(np.nan if r.x == {RARE} else r.y)", "v[int(r.k)]", "d.y[d.g == r.g].iloc[0]"],
    ],
    "groups": ["d.g.unique()", "sorted(set(d.g))", "d.g.unique()[::-1]", "d.g.unique()[:30]"],
    "within": [
        *["own", "own", "own.shift()", "own.shift(-1)", "own.to_numpy()[::-1]"],
        "(own.to_numpy()[::-1] if len(own) == 7 else own)",
    ],
    "rows": [
        *["p", "p", "p.head(2)", "p.iloc[[-1]]", "p.sort_values('k')", "p[p.k > 1]"],
        *["(p[::-1] if len(p) == 7 else p)", f"(d[:2] if (p.x == {RARE}).any() else p)"],
        f"(p.assign(z=p.y.to_numpy()[::-1]) if (p.x == {RARE}).any() else p)",
    ],
}
_ROWS = "for i in <order>"

LOOPS = {
    "fill": [
        _loop(_ROWS, "<before>", "<store> = <given>", "<after>"),
        _loop(_ROWS, "<before>", "d.loc[min(max(<at>, 0), n - 1), 'z'] = v[i]"),
        _loop(_ROWS, "<before>", "m[i, 1] = <given>") + "; d['z'] = m[:, 1]",
        "out = <empty>; " + _loop(_ROWS, "<before>", "out[i] = <given>") + "; d['z'] = out",
        _loop(_ROWS, "j = <at>", "<before>", "s = d.iloc[j]", "<store> = s.y", "<after>"),
        "i = 1; " + _loop("while i < n - 3", "i += 1", "if rare[i]: i += 1", "<store> = <given>"),
        _loop(_ROWS, "for name in 'zy':", "    d.loc[i, name] = d.loc[<at>, name]"),
        _loop("for i, r in <table>.iterrows()", "<before>", "<store> = <of_row>", "<after>"),
        _loop("for r in <table>.itertuples()", "i = r.Index", "<before>", "<store> = <of_row>"),
        _loop("for i, each in enumerate(<table>.y)", "<before>", "<store> = each"),
    ],
    "append": [
        "out = []; " + _loop(_ROWS, "<before>", "out.append(<given>)") + f"; {_AS_TABLE}",
        "out = []; "
        + _loop("for i, r in <table>.iterrows()", "<before>", "out.append(<of_row>)")
        + f"; {_AS_TABLE}",
        "out = []; "
        + _loop("for a, b, r in zip(d.y, d.z[::-1], rare)", "out.append(b if r else a)")
        + "; d['z'] = out",
        "s = []; "
        + _loop(_ROWS, "<before>", "s.append({'g': 'a', 'k': 1, 'x': 1, 'y': v[i], 'z': <given>})")
        + "; d = pd.DataFrame(s)",
        "s = []; " + _loop(_ROWS, "<before>", "s.append(d.iloc[[<at>]])") + "; d = pd.concat(s)",
        "s = {}; " + _loop(_ROWS, "<before>", "s[i] = <given>") + "; d['z'] = pd.Series(s)",
    ],
    "state": [
        _loop(_ROWS, "<before>", "<store> = last", "last = <read>"),
        _loop(_ROWS, "if not rare[i]: last = <read>", "<store> = last"),
        "j = -1; " + _loop("for i in range(n)", "j += not rare[i]", "<store> = v[j]"),
        _loop(_ROWS, "if rare[i]: v[i], v[3] = v[3], v[i]") + "; d['y'] = v",
        _loop(_ROWS, "if d.k[i] == 2: last = <read>") + "; d.loc[0, 'z'] = last",
    ],
    "apply": [
        "d['z'] = [<given> for i in <all>]",
        "out = np.array([<given> for i in <order> if not rare[i]]); " + _AS_TABLE,
        "d['z'] = list(map(lambda i: <given>, <all>))",
        "d['z'] = np.fromiter((<given> for i in <all>), float)",
        "d['z'] = <table>.apply(lambda r: <of_row>, axis=1)",
        "d['z'] = d.apply(lambda r: (lambda i: <given>)(r.name), axis=1)",
        "d['z'] = <table>.y.apply(lambda each: each)",
        f"d['z'] = d.x.map(lambda x: v[1] if x == {RARE} else v[2])",
        "d['z'] = [<of_row> for r in d.itertuples()]",
        "d['z'] = np.apply_along_axis(lambda r: r[0], 1, m[::-1])",
        "d['z'] = d.y.rolling(3).apply(lambda own: own.iloc[0])",
        "s = [np.nan]; d['z'] = d.y.apply(lambda each: (s.append(each), s[-2])[1])",
    ],
    "groups": [
        _loop(
            "for key in <groups>", "at = d.g == key", "own = d.y[at]", "d.loc[at, 'z'] = <within>"
        ),
        _loop("for key, p in d.groupby('g')", "own = p.y", "d.loc[p.index, 'z'] = <within>"),
        "s = []; "
        + _loop("for key in <groups>", "p = d[d.g == key]", "s.append(<rows>)")
        + "; d = pd.concat(s)",
        "s = d[:0]; "
        + _loop("for _, p in d.groupby('g', sort=<flag>)", "s = pd.concat([s, <rows>])")
        + "; d = s",
        "d = pd.concat([<rows> for _, p in d.groupby('g')])",
    ],
    "verbs": [
        "d = d.groupby('g', group_keys=False)[columns].apply(lambda p: <rows>)",
        "d = d.groupby('g')[columns].apply(lambda p: <rows>).reset_index(drop=True)",
        "d['z'] = d.groupby('g').y.transform(lambda own: <within>)",
        "d['z'] = d.groupby('g', group_keys=False).y.apply(lambda own: own.shift(len(own) % 2))",
        "d = d.groupby('g').filter(lambda p: len(p) != 7)",
        "d['z'] = d.groupby('g').y.shift(<few>)",
        # A missing cell cannot carry its true id, so a sum that skips it would not show its row.
        "d = d.groupby(['g', 'k'], as_index=False).agg(lambda own: own.sum(skipna=False))",
    ],
}

PYTHON_LOOPS = replace(
    PYTHON,
    dialects=(
        Dialect(
            {kind: [f"{_OPENING}; {step}" for step in steps] for kind, steps in LOOPS.items()},
            weight=6,
        ),
        Dialect({"sort": PANDAS["sort"], "sample": PANDAS["sample"][:2]}),
    ),
    parts=PARTS,
    lengths=(1, 2),
    tables=LONG,
)
