"""polars. A chain ends with values that are their own row numbers, which the trace must match."""

from textwrap import dedent

import pytest

from replaudit.provenance.events import Gap, Learn

PRELUDE = """
    import polars as pl
    import polars.selectors as cs
    from polars import col
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import LinearRegression, LogisticRegression
    from sklearn.metrics import mean_squared_error
    from sklearn.model_selection import KFold, cross_val_score, train_test_split
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    def scored(t, last=40):
        model = LinearRegression().fit(t[:last].select("x", "z"), t[:last]["spend"])
        return t[40:].with_columns(p=model.predict(t[40:].select("x", "z")))
"""

FOLLOWED = [
    "t.filter(col('x') > 0, region='a')['row']",
    "t.sort('region', 'x', descending=True).head(9).get_column('row')",
    "t.slice(5, 20).tail(7).reverse().select('row').to_numpy()",
    "t[[5, 3, -1], 'row']",
    "t[10:20]['row'].to_list()",
    "t.sample(30, with_replacement=True)['row']",
    "t.sample(fraction=1, shuffle=True, seed=1).to_pandas().row",
    "t['row'].shuffle().filter(np.arange(60) % 2 == 0)",
    "t.drop_nulls().unique('year', keep='last')['row']",
    "t.unique().drop('x').rename({'row': 'n'})['n']",
    "t.join(t.filter(col('region') == 'a'), on='year', how='left')['row_right']",
    "t.join(t.head(9), on='row', how='anti')['row']",
    "pl.concat([t.tail(5), t.head(5).select('x', 'row')], how='diagonal')['row']",
    "t.select('x').hstack(t.reverse().select('row'))['row']",
    "t.with_columns(n=col('row').shift(2).over('region'))['n']",
    "t.with_columns(n=col('row').shift(-1).over('region', order_by='x'))['n']",
    "t.with_columns(cs.numeric().shift().name.suffix('_1'))['row_1']",
    "t.select(pl.when(col.x > 0).then('row').otherwise(col('row') * 1))['row']",
    "t.select(col('row').cast(pl.String).str.strip_chars().cast(pl.Int64))['row']",
    "t.with_columns(n=t['row'].reverse()).fill_null(0)['n']",
    "t['row'].shift(3)",
    "t.lazy().with_columns(col(name).shift() for name in ['x', 'row']).collect()['row']",
    "pl.concat(part for part in [t.tail(3), t.head(2)])['row']",
    "t.select(pl.date(col('row') + 1900, 1, 1).dt.year() - 1900).to_series()",
    "pl.DataFrame([{'x': x, 'n': n} for x, n in zip(t['x'], t['row'].reverse())])['n']",
    "(t['row'] * 2 / 2).to_numpy()[::2]",
    "t.unpivot(['x', 'z'], index='row')['row']",
    "t.partition_by('region')[1]['row']",
    "pl.concat([part for _, part in t.group_by('region')])['row']",
    "t.pipe(lambda u: u.tail(4)).with_row_index().to_dummies('region')['row']",
    "pl.from_pandas(df[::-1]).head(8)['row']",
    "pl.DataFrame({'n': t['row'].to_numpy()[::-1], 'k': 1})['n']",
    "train_test_split(t, random_state=0)[1]['row']",
    "t[next(KFold(3, shuffle=True).split(t))[1]]['row']",
    "pl.scan_csv('towns.csv').filter(col('x') > 0).sort('z').collect()['row']",
    "t.lazy().join(t.lazy().head(9), on='year').unique('row_right').collect()['row_right']",
    "t.reverse().write_parquet('t.parquet'); pl.read_parquet('t.parquet')['row']",
    "[row[0] for row in t.tail(5).iter_rows()]",
]

LOST = [
    "t.select(col('row').sort_by('x'))['row']",
    "t.with_columns(col('row').reverse().over('region'))['row']",
    "t.with_columns(col('row').map_batches(lambda s: s.reverse(), pl.Int64))['row']",
    "t['row'].sort(descending=True)",
    "s = t['row'].clone(); s[0] = 7; s",
    "t.select('row', 'year').transpose().transpose().to_series()",
]

STUDIES = {
    "expression": "u = scored(t); return u.select(((col('p') - col('spend')) ** 2).mean()).item()",
    "series": "u = scored(t, 50); return (u['p'] - u['spend']).abs().mean()",
    "by group": """
        u = scored(t).lazy().group_by("region")
        u.agg(((col("spend") - col("p")) ** 2).mean().sqrt()).collect()
        """,
    "misaligned": "u = scored(t); mean_squared_error(u.sort('x')['spend'], u['p'])",
    "accuracy": """
        model = LogisticRegression().fit(t[:40, ["x"]], t[:40, "won"])
        u = t[40:].with_columns(pl.Series("p", model.predict(t[40:, ["x"]])))
        u.select((col("p") == col("won")).mean())
        """,
    "pipeline": """
        first = make_column_transformer((StandardScaler(), ["x", "z"]))
        cross_val_score(make_pipeline(first, LinearRegression()), t, t["spend"], cv=2)
        """,
    "aggregate": """
        u = t.group_by("year").agg(col("x", "spend").mean(), n=pl.len()).sort("year")
        model = LinearRegression().fit(u[:12, ["x"]], u[:12, "spend"])
        model.score(u[10:, ["x"]], u[10:, "spend"])
        """,
    "pivot": """
        u = t.pivot("region", index="year", values="spend")
        LinearRegression().fit(u[:12, ["a"]], u[:12, "b"]).score(u[10:, ["a"]], u[10:, "b"])
        """,
}

STEPS = {
    "x=col('x').rolling_mean(3, min_samples=1).over('region')": [],
    "x=col('x').fill_null(strategy='mean')": [],
    "x=(col('x') - col('x').mean()) / col('x').std()": ["mean", "std"],
    "x=col('gap').fill_null(t['gap'].median())": ["median"],
    "x=col('gap').fill_null(strategy='mean')": ["fill_null"],
    "x=col('spend').mean().over('region')": ["group_by().mean"],
    "x=col('gap').backward_fill().fill_null(0)": ["backward_fill"],
}


def body(chain):
    *steps, last = chain.split("; ")
    return "\n".join([*steps, f"return probe({last})"])


@pytest.fixture(scope="module")
def outcome(run_studies):
    studies = {chain: body(chain) for chain in FOLLOWED + LOST} | STUDIES
    studies |= {step: f"scored(t.with_columns({step}))" for step in STEPS}
    start = "t = pl.read_csv('towns.csv')\n"
    return run_studies({name: start + dedent(text) for name, text in studies.items()}, PRELUDE)


@pytest.mark.parametrize("chain", FOLLOWED)
def test_the_traced_rows_are_the_true_rows(outcome, chain):
    study = outcome(chain)
    assert [gap.message for gap in study.events(Gap)] == []
    (fit,) = study.fits
    assert fit.outcome.lost is None
    assert study.recording.numbers(fit.outcome) == study.value
    assert "row" in fit.outcome.columns


@pytest.mark.parametrize("chain", LOST)
def test_rows_that_cannot_be_followed_are_lost(outcome, chain):
    study = outcome(chain)
    assert [gap.message for gap in study.events(Gap)] == []
    (fit,) = study.fits
    assert (fit.outcome.strands, fit.outcome.lost.file) == ((), "study.py")


@pytest.mark.parametrize(
    ("name", "scores"),
    [
        ("expression", [("mse", 20, 0, 0)]),
        ("series", [("mae", 20, 10, 0)]),
        ("by group", [("mse", 20, 0, 0)]),
        ("accuracy", [("accuracy", 20, 0, 0)]),
        ("pipeline", [("r2", 30, 0, 0)] * 2),
        ("aggregate", [("r2", 10, 2, 0)]),
        ("pivot", [("r2", 10, 2, 0)]),
    ],
)
def test_scores(outcome, name, scores):
    assert [gap.message for gap in outcome(name).events(Gap)] == []
    assert outcome(name).scores == scores


def test_a_score_that_is_an_expression_has_its_value(outcome):
    study = outcome("expression")
    assert study.scorings[0].score.value == pytest.approx(study.value)


def test_labels_that_were_sorted_apart_are_mismatched(outcome):
    assert outcome("misaligned").scorings[0].mismatched > 15


def test_a_pipeline_uses_only_the_columns_that_it_picks(outcome):
    assert outcome("pipeline").fits[0].features.columns == {"x", "z"}


@pytest.mark.parametrize("step", STEPS)
def test_learned_steps(outcome, step):
    study = outcome(step)
    assert [gap.message for gap in study.events(Gap)] == []
    (fit,) = study.fits
    trace = study.recording.provenance.trace
    assert [trace.get(Learn, event).step for event in fit.features.learned] == STEPS[step]
