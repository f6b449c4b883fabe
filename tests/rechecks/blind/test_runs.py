"""Finding a score again in a second run that let go of a loop at other passes."""

import json

from traces import TraceBuilder

from replaudit.evidence.traced_study import TracedStudy
from replaudit.provenance.samples import Samples
from replaudit.rechecks.blind.runs import Run
from replaudit.rechecks.blind.stopping import Finish
from replaudit.rechecks.blind.targets import targets

ROWS = range(1, 11)


def left_out(folder, traced):
    def predict(row):
        model = trace.fit(data.rows([other for other in ROWS if other != row]))
        return trace.predict(model, data.rows([row])["x"])

    trace = TraceBuilder()
    data = trace.source()
    guess = trace.collect(predict, ROWS, traced)
    known = {*map(int, traced.split())}
    trace.score(guess, data.rows([row * (row in known) for row in ROWS])["y"])
    return Run(trace.provenance, Samples(folder))


def test_a_score_and_its_fits_are_matched_by_the_passes_that_both_runs_traced(tmp_path):
    first, second = left_out(tmp_path, "1 2 3 5 10"), left_out(tmp_path, "1 2 3 4 8 10")
    study = TracedStudy(first.provenance, None, True, None, first.samples, None)
    [target] = targets(study, first.provenance.scorings)
    other, places = second.counterpart(first, target)
    assert (other, places.tolist()) == (second.provenance.scorings[0], list(range(10)))
    for one, another in ((first, second), (second, first)):
        assert [fit.turn for fit in one.fits_shared_with(another)] == [(1,), (2,), (3,), (10,)]


def test_a_rerun_is_not_stopped_by_a_count_of_scores_that_depends_on_the_tracing(tmp_path):
    kinds = ["measure", "measure", "untraced", "measure"]
    events = ({"event": kind, "id": n, "file": "a.R", "line": 2} for n, kind in enumerate(kinds, 1))
    (tmp_path / "1-9.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in events))
    assert [Finish(tmp_path, [score]).reached(tmp_path) for score in (2, 4)] == [True, False]
