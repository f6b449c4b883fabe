"""What untraced passes make has the rows that a full trace would give it, or is lost."""

from textwrap import dedent, indent

import pytest
from chains.comparison import EXACT, LOST, compare
from chains.python_loops import PYTHON_LOOPS

from replaudit.provenance.events import Choose, Gap, Untraced

PRELUDE = """
import cProfile
from sklearn.linear_model import Ridge

def write_table(name, count):
    lines = [f"{k},{(k - 1) // 4},{math.sin(k)},{math.cos(k)}" for k in range(1, count + 1)]
    with open(name, "w") as file:
        file.write("\\n".join(["row,g,x,y", *lines]))

write_table("long.csv", 400)
write_table("longer.csv", 5100)

def traced_passes(work):
    profile = cProfile.Profile()
    profile.enable()
    result = work(pd.read_csv("long.csv"))
    profile.disable()
    stats = (e for e in profile.getstats() if "/hooks/" in getattr(e.code, "co_filename", ""))
    hooks = ("step", "on_pass", "entered")
    return sum(e.callcount for e in stats if e.code.co_name in hooks), result

"""

# Each leaves values in `made` that are their own row numbers, after 100 passes or more.
FOLLOWED = {
    "rows": "made = []\nfor _, r in d.iterrows(): made.append(r.row if r.x > 0 else r['row'])",
    "cells": "for i in d.index: d.at[i, 'z'] = d.row[399 - i]\nmade = d.z",
    "lag within groups": """
        d['z'] = np.nan
        for i in range(1, len(d)):
            if d.g[i] == d.g[i - 1]:
                d.loc[i, 'z'] = d.row[i - 1]
        made = d.z.dropna()
    """,
    "while": """
        i, made = 0, []
        while i < len(d):
            made.append(d.row.iloc[i])
            i += 2
        else:
            made.append(d.row[0])
    """,
    "counter": "k, made = -1, []\nfor _ in range(300):\n    k = k + 1\n    made.append(d.row[k])",
    "comprehension": "made = [a for a, b in zip(d.row, d.x) if b > 0]",
    "map with a handler": """
        def same(value):
            try:
                math.log(value % 2)
            except ValueError:
                pass
            return value
        made = list(map(same, d.row[::-1]))
    """,
    "groups": """
        parts = []
        for _, part in d.groupby('g'):
            parts.append(part.sort_values('x').assign(z=part.row))
        made = pd.concat(parts).z
    """,
    "dict of groups": "made = {g: part[::-1] for g, part in d.groupby('g')}[70].row",
    "growing table": """
        out = d[:0]
        for g in d.g.unique()[::-1]:
            out = pd.concat([out, d[d.g == g].tail(3)], ignore_index=True)
        made = out.row
    """,
    "groups applied": "made = d.groupby('g')[['row', 'x']].apply(lambda p: p.nlargest(2, 'x')).row",
    "records": """
        records = d.to_dict('records')
        for r in records:
            r['z'] = r['row']
        made = pd.DataFrame(records).z
    """,
    "many records": """
        records = list(csv.DictReader(open('longer.csv')))
        for r in records:
            r['row'] = int(r['row'])
        made = pd.DataFrame(records).row
    """,
    "records made": """
        records = []
        for r in pd.read_csv('longer.csv').itertuples():
            if r.x > -0.9:
                records.append((r.row, r.x))
        made = pd.DataFrame(records)[0]
    """,
    "records as arguments": """
        records = [(r.row, r.x) for r in pd.read_csv('longer.csv').itertuples()]
        made = (lambda *given: given[3000][:1])(*records)
    """,
    "table that grows by rows": """
        out = d[:0].copy()
        for _, r in d[::-3].iterrows():
            out.loc[len(out)] = [r.row, r.g, r.x, r.y]
        made = out.row
    """,
    "long array": """
        rows = np.tile(d.row.values, 251)
        made = np.zeros(len(rows))
        for i in range(len(rows)):
            made[i] = rows[i]
    """,
    "lines": """
        made = []
        for k, line in enumerate(open('long.csv')):
            if not line.startswith('row'):
                made.append(int(line.split(',')[0]))
    """,
    "file": """
        made = []
        with open('out.txt', 'w') as file:
            for r in d.itertuples():
                file.write(str(r.x))
                made.append(r.row)
    """,
}

STUDIES = {
    "sum of errors": """
        X, y, total = d[['x']].values, d.y.values, 0
        for i in range(150, 300):
            total += (Ridge().fit(X[:i], y[:i]).predict(X[[i]])[0] - y[i]) ** 2
        made = np.array([total * 1e6])
    """,
    "windows that meet": """
        X, y = d[['x']].values, d.y.values
        for k in range(200):
            Ridge().fit(X[k : k + 20], y[k : k + 20]).score(X[180:190], y[180:190])
        made = d.row
    """,
    "missing key": """
        d['key'] = d.row.where(d.row != 141)
        for i in range(160):
            rest = d[d.key != d.key[i]]
            Ridge().fit(rest[['x']], rest.y).score(d[['x']][i : i + 1], d.y[i : i + 1])
        made = d.row
    """,
    "changed record": """
        records = pd.read_csv('longer.csv').to_dict('records')
        for r in records:
            r['row'] = d.row[6]
            break
        made = pd.DataFrame(records).row[:3]
    """,
    "unknown picks": "made = []\nfor i in range(300): made.append(d.row[int(i**0.5)])",
    "field that a late pass picks": """
        records = [{'x': d.x[i], 'z': i == 333 and d.row[1] or d.row[i]} for i in range(400)]
        made = pd.DataFrame(records).z
    """,
    "late column": """
        made = [d.loc[i, 'row' if 230 < i < 290 else 'g'] for i in range(400)]
    """,
    "masked store into moved rows": """
        d['z'] = np.r_[d.row.values[:200], d.row.values[:199:-1]]
        for _, part in d.groupby('g'):
            d.loc[part.index, 'z'] = part.row
        made = d.z
    """,
    "counter that halts": """
        j = -1
        for i in range(400):
            j += i != 333
            d.loc[i, 'z'] = d.row[j]
        made = d.z
    """,
    "pick in an inner loop": """
        made = np.zeros(3)
        for i in range(3):
            for j in range(60):
                if j % 25 == i:
                    found = d.row[j]
            made[i] = found
        d.loc[:2, 'z'] = made
        made = d.z[:3]
    """,
}

# These run as if so much time were at stake that rows may be lost.
DEAR = {
    "unknown picks": STUDIES["unknown picks"],
    "closed branch": """
        made = []
        for i in range(400):
            if i > 1000:
                made.append(d.row[int(i**0.5)])
            else:
                made.append(d.row[i])
    """,
    "search": """
        X, y, best = d[['x']].values, d.y.values, np.inf
        for alpha in np.linspace(500, 0.1, 150):
            error = np.mean((Ridge(alpha).fit(X[:200], y[:200]).predict(X[200:]) - y[200:]) ** 2)
            if error < best or alpha > 0:
                best, kept = error, alpha
        Ridge(kept).fit(X, y)
        made = d.row
    """,
}
DEAR["late branch"] = DEAR["closed branch"].replace("i > 1000", "i == 333")


def wrapped(studies):
    def wrap(body):
        work = f"def work(d):\n{indent(dedent(body).strip(), '    ')}\n    return made\n"
        return f"{work}count, made = traced_passes(work)\nreturn count, probe(made)"

    return {name: wrap(body) for name, body in studies.items()}


@pytest.fixture(scope="module")
def outcome(run_studies):
    return run_studies(wrapped({**FOLLOWED, **STUDIES}), PRELUDE, allowance=0)


@pytest.fixture(scope="module")
def dear(run_studies):
    return run_studies(wrapped(DEAR), PRELUDE, allowance=-1)


def assert_true_rows(study):
    assert [gap.message for gap in study.events(Gap)] == []
    assert study.fits[-1].outcome.lost is None
    assert study.recording.numbers(study.fits[-1].outcome) == study.value[1]


@pytest.mark.parametrize("name", FOLLOWED)
def test_untraced_passes_keep_their_rows(outcome, name):
    assert_true_rows(outcome(name))
    assert 0 < outcome(name).value[0] < 70


def test_a_sum_of_errors_counts_its_untraced_passes(outcome):
    study = outcome("sum of errors")
    (scoring,), (run,) = study.scorings, study.events(Untraced)
    assert (scoring.rows, scoring.in_fit, scoring.all_rows) == (run.traced, 0, 150)
    assert scoring.score.value == pytest.approx(study.value[1][0] / 1e6)


@pytest.mark.parametrize(("name", "count"), [("windows that meet", 29), ("missing key", 1)])
def test_late_passes_that_score_fitted_rows_are_traced(outcome, name, count):
    assert sum(bool(each.in_fit) for each in outcome(name).scorings) == count


def test_a_store_into_one_of_many_records_is_followed(outcome):
    assert outcome("changed record").value[1] == [7, 2, 3]
    assert_true_rows(outcome("changed record"))


def test_rows_that_no_summary_can_tell_stay_traced_while_that_is_cheap(outcome):
    assert_true_rows(outcome("unknown picks"))
    assert outcome("unknown picks").value[0] >= 300


@pytest.mark.parametrize(
    "name", ["field that a late pass picks", "counter that halts", "masked store into moved rows"]
)
def test_rows_that_the_first_passes_pick_by_chance_are_not_carried_on(outcome, name):
    assert_true_rows(outcome(name))


def test_a_column_that_only_late_passes_read_is_named(outcome):
    assert set(outcome("late column").fits[-1].outcome.strands[0].columns) == {"g", "row"}


def test_a_number_that_an_untraced_pass_picked_takes_no_row_from_its_table(outcome):
    assert outcome("pick in an inner loop").fits[-1].outcome.lost


@pytest.mark.parametrize("name", ["unknown picks", "late branch"])
def test_such_rows_are_lost_where_tracing_is_dear(dear, name):
    assert dear(name).fits[-1].outcome.lost.what == "the passes that were not traced"
    assert dear(name).value[0] < 100


def test_a_branch_that_is_never_taken_costs_neither_time_nor_rows(dear):
    assert_true_rows(dear("closed branch"))
    assert dear("closed branch").value[0] < 70


def test_a_long_search_keeps_its_choice(dear):
    study = dear("search")
    (run,) = study.events(Untraced)
    assert run.traced < run.total == 150
    assert set(study.fits[-2].chosen) <= {each.id for each in study.events(Choose)}
    assert study.fits[-2].chosen


def test_a_cell_that_an_untraced_pass_skips_takes_no_row(python):
    code = """
        d = d2.copy()
        n, v, lagged = len(d), d.y.to_numpy(copy=True), {}
        for i in range(n):
            lagged[i] = d.y.iloc[i - 1]
        d["z"] = pd.Series(lagged)
        for i in range(n):
            if i == n - 11:
                continue
            d.loc[max(i - 1, 0), "z"] = v[i]
    """
    (result,) = compare(PYTHON_LOOPS, python, "test", 1, [code], allowance=0)
    assert result.grade in (EXACT, LOST), str(result)


def test_the_tables_of_untraced_groups_keep_a_late_value_from_another_row(python):
    code = """
        d = d3.assign(g=np.arange(len(d3)) // 2)
        is_late = d.k * 0 + np.arange(len(d)) == len(d) - 9
        d["z"] = [b if late else a for a, b, late in zip(d.y, d.z[::-1], is_late)]
        d = pd.concat([part[part.k > 0] for _, part in d.groupby("g")])
    """
    (result,) = compare(PYTHON_LOOPS, python, "test", 1, [code], allowance=0)
    assert result.grade in (EXACT, LOST), str(result)


def test_rows_that_only_one_arm_adds_are_not_carried_on_to_the_other(python):
    code = """
        d = d4.copy()
        w = d.z.to_numpy()[::-1]
        d["z"] = [d.y[i] + w[i] if i < 60 else d.y[i] for i in range(len(d))]
        d = d[60:]
    """
    (result,) = compare(PYTHON_LOOPS, python, "test", 1, [code], allowance=0)
    assert result.grade == EXACT, str(result)


@pytest.mark.parametrize(
    "made",
    [
        "[b if late else a for a, b, late in zip(d.y, d.z, is_late)]",
        "[d.z[i] if is_late[i] else d.y[i] for i in range(len(d))]",
        "[lost.iloc[i] if is_late[i] else d.y[i] for i in range(len(d))]",
    ],
)
def test_a_lost_value_takes_no_row_from_its_test_or_the_other_arm(python, made):
    code = f"""
        d = d1.assign(z=np.rot90(d1[["y", "z"]].to_numpy(), 2)[:, 0])
        is_late, lost = (d.x == 9.5).tolist(), d.z.copy()
        d["z"] = {made}
    """
    (result,) = compare(PYTHON_LOOPS, python, "test", 1, [code], allowance=0)
    assert result.grade == LOST, str(result)


def test_a_store_of_an_equal_value_replaces_each_strand_of_its_cell(python):
    code = """
        d = d1.copy()
        is_late = (d.x == 9.5).tolist()
        d["z"] = [np.nan if is_late[i] else d.y.iloc[i - 1] for i in range(len(d))]
        for i, each in enumerate(d.y):
            if is_late[i]:
                break
            d.at[i, "z"] = each
    """
    (result,) = compare(PYTHON_LOOPS, python, "test", 1, [code], allowance=0)
    assert result.grade == EXACT, str(result)


@pytest.mark.parametrize(
    "code",
    [
        "d['z'] = [v[i - 1] if k[i] == k[i - 1] else np.nan for i in range(n)]",
        "d['z'] = [v[i - 1] if k[i] == k[i - 1] else np.nan for i in range(n) if n > 1]",
    ],
)
def test_the_rows_of_a_test_do_not_keep_a_loop_traced(python, code):
    """With an allowance of -1, rows that cannot be carried on are lost."""
    code = f"d = d4.copy(); v, k, n = d.y.to_numpy(), d.k.to_numpy(), len(d)\n{code}"
    (result,) = compare(PYTHON_LOOPS, python, "test", 1, [code], allowance=-1)
    assert result.grade == EXACT, str(result)


LATE_TWISTS = {
    "skipped blank": """
        out = np.zeros(n)
        for i in range(2, n - 2):
            if is_late[i]: continue
            out[i] = v[i]
        d["z"] = out""",
    "stored lost value": """
        lost = np.rot90(d[["y", "z"]].to_numpy(), 2)
        d.loc[5, "z"] = lost[5, 0]""",
}


@pytest.mark.parametrize("name", LATE_TWISTS)
def test_a_cell_whose_row_is_in_doubt_is_lost(python, name):
    start = "d = d4.copy(); n, v, is_late = len(d), d.y.to_numpy(), (d.x == 9.5).tolist()"
    code = start + dedent(LATE_TWISTS[name])
    (result,) = compare(PYTHON_LOOPS, python, "test", 1, [code], allowance=0)
    assert result.grade in (EXACT, LOST), str(result)


def test_a_late_group_that_reverses_a_column_is_traced(python):
    """An early group of one row takes that branch too, and shows nothing of what it does."""
    code = """
        d = d4.assign(g=np.minimum(np.arange(len(d4)) // 2, 50), z=d4.y).drop(30)
        turn = lambda p: p.assign(z=p.y.to_numpy()[::-1]) if len(p) != 2 else p
        d = d.groupby("g")[columns].apply(turn)
    """
    (result,) = compare(PYTHON_LOOPS, python, "test", 1, [code], allowance=0)
    assert result.grade == EXACT, str(result)
