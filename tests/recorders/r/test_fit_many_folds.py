"""Of a library's very many folds, only some get events."""

from replaudit.provenance.events import Fit, Untraced

FOLDS = """
d <- read.csv("plots.csv")
print(boot::cv.glm(d, glm(crop ~ sun, data = d))$delta)
twice <- d[c(1:199, 150), ]
print(boot::cv.glm(twice, glm(crop ~ sun, data = twice))$delta)
"""


def test_folds_are_left_out_only_if_they_are_alike(run, monkeypatch):
    monkeypatch.setenv("REPLAUDIT_ALLOWANCE", "0")
    recording = run(FOLDS, compare=True)
    trace = recording.provenance.trace
    assert [(run.line, run.total, run.traced) for run in trace.all(Untraced)] == [(2, 200, 110)]
    assert sum(fit.line == 2 for fit in trace.all(Fit)) == 111
    assert set(recording.scores(2)) == {(1, 0, 0)}
    assert recording.scores(4).count((1, 1, 0)) == 2
    assert recording.gaps == []


def test_later_repeats_of_a_cross_validation_show_three_folds(run, monkeypatch):
    monkeypatch.setenv("REPLAUDIT_ALLOWANCE", "0")
    code = """
    d <- read.csv("plots.csv")
    m <- glm(crop ~ sun, data = d)
    set.seed(1)
    for (r in 1:12) print(boot::cv.glm(d, m, K = 10)$delta)
    """
    recording = run(code, compare=True)
    runs = recording.provenance.trace.all(Untraced)
    assert [(run.total, run.traced) for run in runs] == [(10, 3), (10, 3)]
    assert set(recording.scores()) == {(20, 0, 0)}
    assert recording.gaps == []
