"""Tables that a study takes apart into tuples or records, and builds again."""

import pytest

from replaudit.provenance.events import Gap

PRELUDE = """
import collections, itertools, operator
from sklearn.linear_model import LinearRegression
Town = collections.namedtuple("Town", "row x spend")
Table = pd.DataFrame
NAMES = ["row", "x", "spend"]
"""

TABLES = {
    "zip": "Table(zip(i, x, y), columns=NAMES)",
    "listed zip": "Table(list(zip(i, x, y)), columns=NAMES)",
    "zipped arrays": "Table(np.array(list(zip(i, x, y))), columns=NAMES)",
    "starred zip": "Table(list(zip(*[df[name] for name in NAMES])), columns=NAMES)",
    "starred names": "df[['spend', *df.columns[:3]]]",
    "starred frame": "df[['spend', *df[['row', 'x']]]]",
    "starred frame first": "df[[*df[['row', 'x']], 'spend']]",
    "itertuples": "Table(df[NAMES].itertuples(index=False))",
    "listed itertuples": "Table(list(df.itertuples()))",
    "fields": "Table([(r.row, r.x, r.spend) for r in df.itertuples() if r.z > -1], columns=NAMES)",
    "generator": "Table(((r.row, r.x, r.spend) for r in df.itertuples()), columns=NAMES)",
    "iterrows": "Table([row for _, row in df.iterrows() if row.z > -1])",
    "records": "Table.from_records(df.to_dict('records')[::-1])",
    "some keys of records": "Table(df.to_dict('records'), columns=NAMES[::-1])",
    "keys in other orders": """Table([
        {'row': a, 'x': b, 'spend': c} if a % 2 else {'spend': c, 'x': b, 'row': a}
        for a, b, c in zip(i, x, y)])""",
    "records with an index": """Table.from_records(
        list(zip(df.z, i, x, y)), columns=['z', *NAMES], index='z')""",
    "lists": "Table(df[NAMES].values.tolist()[::2], columns=NAMES)",
    "mapped tuples": "Table(list(map(tuple, df[NAMES].values)), columns=NAMES)",
    "named tuples": "Table([Town(r.row, r.x, r.spend) for r in df.itertuples()])",
    "named fields": "Table([Town(row=r.row, spend=r.spend, x=r.x) for r in df.itertuples()])",
    "as dicts": "Table([r._asdict() for r in df.itertuples()])",
    "keywords": "Table([dict(row=r.row, x=r.x, spend=r.spend) for r in df.itertuples()])",
    "widened records": "Table([{**r, 'half': r['z'] / 2} for r in df.to_dict('records')])",
    "widened tuples": "Table([(*r, 1) for r in zip(i, x, y)], columns=[*NAMES, 'one'])",
    "added tuples": "Table([r + (1,) for r in zip(i, x, y)], columns=[*NAMES, 'one'])",
    "sorted": "Table(sorted(zip(x, i, y)), columns=['x', 'row', 'spend'])",
    "sorted list": "Table(sorted(list(df.itertuples()), key=lambda r: r.z))",
    "shuffled": "Table(random.sample(list(zip(i, x, y)), 50), columns=NAMES)",
    "unzipped": "Table(dict(zip(NAMES, zip(*list(zip(i, x, y))[::-1]))))",
    "counted": "Table(list(enumerate(y)), columns=['n', 'spend']).assign(row=i, x=x)",
    "reversed": "Table({name: list(reversed(df[name].values)) for name in NAMES})",
    "chained": "Table({n: list(itertools.chain(df[n][40:], df[n][:9])) for n in NAMES})",
    "extended": "Table(extended(zip(i, x, y)), columns=NAMES)",
    "begun": "Table(list(begun(zip(i, x, y))), columns=NAMES)",
    "pooled": "Table(pooled(list(zip(i, x, y))), columns=NAMES)",
    "unpacked": "unpacked(df)",
}

UNPACKED = """
def extended(more):
    rows = []
    rows.extend(more)
    return rows

def same(row):
    return row

def pooled(rows):
    with __import__("multiprocessing").get_context("fork").Pool(1) as pool:
        return pool.map(same, rows)

def begun(rows):
    next(rows)
    return rows

def unpacked(df):
    rows = list(zip(df.row, df.x, df.spend))
    random.shuffle(rows)
    row, x, spend = zip(*rows)
    return Table({"row": row, "x": np.array(x), "spend": list(spend)})
"""


# The towns then count as many, and what an iterator gives of them gets one tag.
AS_MANY = """
import sys
[tags] = [module for name, module in sys.modules.items() if name.endswith(".lineage.tags")]
tags.MOST_APART = 10
"""


@pytest.fixture(scope="module", params=["", AS_MANY], ids=["few", "many"])
def outcome(run_studies, request):
    columns = "i, x, y = df.row, df.x, df.spend"
    fit = "LinearRegression().fit(table[['x']], table.spend)\nreturn table.row.tolist()"
    studies = {name: f"{columns}\ntable = {code}\n{fit}" for name, code in TABLES.items()}
    return run_studies(studies, PRELUDE + UNPACKED + request.param)


@pytest.mark.parametrize("name", TABLES)
def test_each_cell_keeps_its_row_and_its_column(outcome, name):
    found = outcome(name)
    [fit] = found.fits
    assert not found.events(Gap)
    assert (fit.outcome.lost, fit.outcome.columns, fit.features.columns) == (None, {"spend"}, {"x"})
    assert [each.kind for each in found.recording.provenance.index.origins(fit.outcome)] == ["file"]
    assert found.recording.numbers(fit.outcome) == found.value
    assert found.recording.numbers(fit.features) == found.value


def test_a_long_list_from_an_iterator_costs_no_tag_for_each_value(run_studies):
    study = """
        known = len(tags.known)
        grid = list(itertools.product(df.x, df.z, np.arange(3)))
        return len(grid), len(tags.known) - known < 10
    """
    assert run_studies({"grid": study}, PRELUDE + AS_MANY)("grid").value == [10800, True]
