"""Scores whose predictions come from a loop that was let go."""

import pytest
from msgspec.structs import replace
from traces import Values, vector

from replaudit.provenance import listing
from replaudit.provenance.earlier_models import earlier_models
from replaudit.provenance.events import Confusion
from replaudit.provenance.gaps import gaps, limits

ROWS, TRACED = range(1, 11), "1-3 7 10"


def left_out(trace, data, traced=TRACED):
    def predict(row):
        model = trace.fit(data.rows([other for other in ROWS if other != row]))
        return trace.predict(model, data.rows([row])["x"])

    return trace.collect(predict, ROWS, traced)


def counts(scoring):
    return scoring.rows, scoring.untraced, scoring.in_fit, scoring.mismatched


def said(remarks):
    return [remark.message for remark in remarks]


@pytest.mark.parametrize("unknown", [None, 0, -1])
def test_a_score_is_judged_on_its_traced_elements_and_has_no_gap(trace, data, unknown):
    ids = [unknown if unknown is not None and row in (4, 9) else data.ids[row - 1] for row in ROWS]
    strand = replace(data["y"].lineage.strands[0], rows=vector(ids))
    score = trace.score(left_out(trace, data), Values(replace(data.lineage, strands=(strand,))))
    assert counts(trace.scoring(score)) == (5, 5, 0, 0)
    assert trace.provenance.scored_count(trace.scoring(score)) == 10
    assert gaps(trace.provenance) == limits(trace.provenance) == ()


def test_an_unknown_label_of_a_traced_pass_is_still_a_gap(trace, data):
    strand = replace(data["y"].lineage.strands[0], rows=vector([-1, *data.ids[1:]]))
    trace.score(left_out(trace, data), Values(replace(data.lineage, strands=(strand,))))
    assert ["where its labels came from" in each for each in said(gaps(trace.provenance))] == [True]


def test_fitted_rows_and_other_labels_show_in_the_traced_elements(trace, data):
    model = trace.fit(data.rows("1-8"))
    guess = trace.collect(lambda row: trace.predict(model, data.rows([row])["x"]), ROWS, TRACED)
    assert counts(trace.scoring(trace.score(guess, data["y"]))) == (5, 5, 4, 0)
    assert counts(trace.scoring(trace.score(guess, data.rows("2-10 1")["y"]))) == (5, 5, 4, 5)


def test_a_blend_with_the_row_before_is_not_misaligned_where_its_own_pass_is_untraced(trace, data):
    guess = left_out(trace, data)
    score = trace.score(guess.rows("2-10") | guess.rows("1-9"), data.rows("2-10")["y"])
    assert counts(trace.scoring(score)) == (2, 7, 0, 0)


def test_a_running_total_is_judged_by_the_models_that_were_traced(trace, data):
    test = data.rows("1-2")
    own = trace.predict(trace.fit(data), test["x"])
    score = trace.score(own | left_out(trace, data).rows("4-5"), test["y"])
    assert counts(trace.scoring(score)) == (2, 0, 2, 0)


def test_an_average_by_group_is_judged_by_its_traced_members(trace, data):
    groups = [1, 1, 2, 2, 3, 3, 4, 4, 5, 5]
    score = trace.score(trace.group(left_out(trace, data), groups), trace.group(data["y"], groups))
    assert counts(trace.scoring(score)) == (4, 1, 0, 0)
    assert gaps(trace.provenance) == ()


def test_a_score_of_untraced_elements_alone_is_a_gap_unless_the_others_were_judged(trace, data):
    guess = left_out(trace, data)
    trace.score(guess.rows("4-6"), data.rows("4-6")["y"])
    cause = "all its predictions come from passes of a loop that were not traced."
    assert said(gaps(trace.provenance)) == [f"This mse could not be checked: {cause}"]
    trace.score(guess, data["y"])
    assert gaps(trace.provenance) == ()
    assert said(limits(trace.provenance)) == [f"This mse was not judged by itself, as {cause}"]


def test_a_score_that_is_added_up_row_by_row_has_no_value_from_a_part(trace, data):
    model, hit = trace.fit(trace.source("old.csv")), Confusion(("1",), ("1",), ((1,),))
    for row in trace.loop(ROWS, TRACED):
        trace.test(model, data.rows([row]), metric="hits", value=1, table=hit)
    [scoring] = trace.provenance.scorings
    assert (*counts(scoring), scoring.score.value) == (5, 5, 0, 0, None)


def test_a_later_model_rests_on_the_traced_one_and_keeps_its_rows(trace, data):
    model = trace.fit(data)
    rows = range(10, 0, -1)
    guess = trace.collect(lambda row: trace.predict(model, data.rows([row])["x"]), rows, "2-3")
    backwards = data.rows(rows)
    later = trace.fit(guess | backwards["y"], guess)
    assert [step.id for step in earlier_models(trace.provenance, later)] == [model.id]
    assert trace.numbers(trace.provenance.fitted_rows(later)) == list(ROWS)
    assert limits(trace.provenance) == ()


def test_the_graph_and_the_listing_fold_the_untraced_passes_in(trace, data):
    for _ in trace.loop(range(2)):
        trace.score(left_out(trace, data), data["y"])
    provenance = trace.provenance
    kinds = [node.kind for node in provenance.graph.drawing().nodes]
    assert kinds == ["source", "fit", "prediction", "score"]
    assert [(s.rows, s.rows_untraced) for s in listing.scores(provenance, {})] == [(5, 5)] * 2
    [loop] = listing.loops(provenance.untraced.runs)
    assert (loop.line, loop.runs, loop.passes, loop.traced) == (3, 2, 20, 10)


@pytest.mark.parametrize(("fitted", "alike"), [("1-5", True), ("1-10", True), ("1-6", False)])
def test_passes_are_not_alike_if_only_some_score_fitted_rows(trace, data, fitted, alike):
    model = trace.fit(data.rows(fitted))
    for row in trace.loop(range(6, 11), "1-2 5"):
        trace.test(model, data.rows([row]))
    provenance = trace.provenance
    [loop] = listing.loops(provenance.untraced.runs, listing.unlike_loops(provenance))
    assert loop.alike == alike
