import pytest


def test_the_rows_of_each_fold_of_a_pooled_score(trace, data):
    first, second = (trace.fit(data.rows(rows)) for rows in ("3-6", "1 2 5 6"))
    one, other = trace.predict(first, data.rows("1 2")), trace.predict(second, data.rows("3 4"))
    scoring = trace.scoring(trace.score((one + other).rows("3 1 4 2"), data.rows("3 1 4 2")["y"]))
    found = trace.provenance
    assert trace.numbers(found.fitted_rows(first, second)) == [1, 2, 3, 4, 5, 6]
    assert trace.numbers(found.scored_rows(scoring)) == [1, 2, 3, 4]
    assert trace.numbers(found.tested_rows(scoring, second)) == [3, 4]


@pytest.mark.parametrize(("labels", "scored"), [("7 8", [7, 8]), ("9 10", [6, 7])])
def test_the_scored_rows_are_the_labels_only_if_those_are_aligned(trace, data, labels, scored):
    model = trace.fit(data.rows("2-6")["y"], data.rows("1-5")["x"])
    score = trace.score(trace.predict(model, data.rows("6 7")["x"]), data.rows(labels)["y"])
    assert trace.numbers(trace.provenance.scored_rows(trace.scoring(score))) == scored


def test_a_folder_is_named_only_to_tell_files_apart(trace):
    tables = [trace.source(name) for name in ("raw/a.csv", "raw/b.csv", "clean/b.csv")]
    tables += [trace.source("datasets::iris", kind="bundled"), trace.source("z", kind="made")]
    described = trace.provenance.describe(sum(tables[1:], tables[0]).ids)
    assert [each.source for each in described] == [
        *("a.csv", "raw/b.csv", "clean/b.csv", "datasets::iris", "the data made at study.R:5")
    ]


@pytest.mark.parametrize(
    ("rows", "ranges"),
    [
        ("7 1-3 3", "1-3, 7"),
        ("1 3 5 7 9 11 12", "1, 3, 5, 7, 9, 11-12"),
        ("1 3 5 7 9 11 13 15", "1, 3, 5, 7, 9, 11, …"),
    ],
)
def test_six_ranges_are_spelt(trace, rows, ranges):
    picked = trace.source(rows=20).rows(rows)
    assert [each.ranges for each in trace.provenance.describe(picked.ids)] == [ranges]


def test_the_cover_is_the_share_of_each_stretch_of_the_source(trace):
    picked = trace.source(rows=160).rows("1-3 160")
    [described] = trace.provenance.describe(picked.ids)
    assert (described.rows, described.source_rows) == (4, 160)
    assert described.cover == (1, 0.5, *[0] * 77, 0.5)
