"""The rules find the same in a trace made by hand, whether all its passes are traced or a few."""

import random

import pytest
from traces import TraceBuilder

from replaudit.exhibits.exhibits import Exhibits
from replaudit.provenance.events import Choose, Confusion, Show
from replaudit.provenance.samples import Samples
from replaudit.rules import no_better_than_baseline, registry, tuned_on_test
from replaudit.rules.case import Case
from replaudit.study.inputs.settings import Settings
from replaudit.study.source.survey import Survey

PASSES, TRACED = range(1, 101), "1-12 40 70 100"


@pytest.fixture
def analyse(tmp_path):
    def analyse(study, traced=TRACED):
        trace = TraceBuilder()
        study(trace, trace.source(rows=300), traced)
        exhibits = Exhibits((), (), trace.provenance.trace, True)
        return Case(trace.provenance, Survey(), True, exhibits, Samples(tmp_path), Settings())

    return analyse


def findings(case):
    return [each for each, _ in registry.findings(case) if each.rule != "unseeded-result"]


def row_by_row(trace, model, table, traced):
    return trace.collect(lambda row: trace.predict(model, table.rows([row])["x"]), PASSES, traced)


def split(trace, data):
    return trace.table("train", data.rows("1-200")), trace.table("test", data.rows("201-300"))


def held_out(trace, data, traced):
    train, test = split(trace, data)
    trace.score(row_by_row(trace, trace.fit(train), test, traced), test["y"])


def fitted_on_all_and_added_up(trace, data, traced):
    (_, test), model = split(trace, data), trace.fit(data)
    for row in trace.loop(PASSES, traced):
        trace.test(model, test.rows([row]), metric="sse", value=1.0)


def shifted(trace, data, traced):
    train, test = split(trace, data)
    trace.score(row_by_row(trace, trace.fit(train), test, traced), data.rows("200-299")["y"])


def permutation_test(trace, data, traced):
    train, test = split(trace, data)
    guess = row_by_row(trace, trace.fit(train), test, traced)
    trace.score(guess, test["y"])
    order = random.Random(1).sample(PASSES, 100)
    trace.score(guess, test.rows(order)["y"].drawn(trace.draw(100, 100)))


def left_out_beside_a_split(trace, data, traced):
    def predict(row):
        model = trace.fit(data.rows([other for other in PASSES if other != row]))
        return trace.predict(model, data.rows([row])["x"])

    trace.table("train", data.rows("1-60"))
    trace.table("test", data.rows("61-100"))
    trace.score(trace.collect(predict, PASSES, traced), data.rows(PASSES)["y"])


def resamples_drawn_at_once_and_ignored(trace, data, traced):
    trace.draw(100 * 300, 300, replace=True)
    for _ in trace.loop(PASSES, traced):
        trace.fit(data, digest="same")


def trials(trace, train, rows, traced, best=55):
    return [
        trace.test(trace.fit(train, settings=str(k)), rows, value=1.0 + abs(k - best))
        for k in trace.loop(PASSES, traced)
    ]


def best_shown(trace, data, traced):
    tried = trials(trace, *split(trace, data), traced)
    # What an untraced pass kept has the basis of a traced one.
    kept = (tried[10 if traced else 54].id,)
    among = tuple(score.id for score in tried)
    choice = trace.add(Choose, how="extreme", among=among, side="least", picked=kept)
    trace.add(Show, scores=kept, chosen=(choice.id,))


def chosen_by_one_column_of_two(trace, data, traced):
    train, valid, test = data.rows("1-100"), data.rows("101-200"), data.rows("201-300")
    tried = trials(trace, train, valid, traced)
    tried += trials(trace, train, test, traced and "1-14 50 80 100", best=5)
    choice = trace.add(Choose, how="extreme", among=tuple(score.id for score in tried))
    trace.test(trace.fit(train, settings="55", chosen=(choice.id,)), test, value=51.0)


@pytest.mark.parametrize(
    ("study", "expected"),
    [
        (held_out, []),
        (permutation_test, []),
        (left_out_beside_a_split, []),
        (chosen_by_one_column_of_two, []),
        (fitted_on_all_and_added_up, [("in-sample-score", "error")]),
        (shifted, [("misaligned-score", "warning")]),
        (resamples_drawn_at_once_and_ignored, [("resample-not-used", "error")]),
        (best_shown, [("tuned-on-test", "note")]),
    ],
)
@pytest.mark.parametrize("traced", [None, TRACED])
def test_the_findings_do_not_depend_on_the_passes_that_were_traced(
    analyse, study, expected, traced
):
    assert [(each.rule, each.severity) for each in findings(analyse(study, traced))] == expected


def test_a_message_says_what_its_counts_are_of(analyse):
    [found] = findings(analyse(shifted))
    assert found.message.startswith("15 traced predictions for rows of d.csv were scored against")
    assert found.message.endswith("seen in the traced passes: 15 of 100 passes at study.R:5.")
    [found] = findings(analyse(resamples_drawn_at_once_and_ignored))
    assert found.message.startswith("In all 100 passes")


@pytest.mark.parametrize(("setting", "gaps"), [(20, 0), (55, 1)])
def test_a_typed_setting_that_beats_all_traced_ones_is_a_gap(analyse, setting, gaps):
    def study(trace, data, traced):
        train, test = split(trace, data)
        trials(trace, train, test, traced)
        trace.test(trace.fit(train, settings=str(setting)), test, value=1.0 + abs(setting - 55))

    case = analyse(study)
    assert (findings(case), len(list(tuned_on_test.undecided(case)))) == ([], gaps)


def test_one_class_in_the_traced_rows_is_a_gap_and_no_finding(analyse):
    def study(trace, data, traced):
        train, test = split(trace, data)
        model = trace.fit(train)
        for row in trace.loop(PASSES, traced):
            rare = 50 < row < 60
            table = Confusion((str(int(rare)),), (str(int(rare or row == 3)),), ((1,),))
            trace.test(model, test.rows([row]), metric="hits", table=table)

    for traced, gaps in ((None, 0), (TRACED, 1)):
        case = analyse(study, traced)
        assert (findings(case), len(list(no_better_than_baseline.undecided(case)))) == ([], gaps)
