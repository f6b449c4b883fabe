import pytest
from checklists import checklist_of, places
from results import run
from traces import TraceBuilder

from replaudit.provenance import events


def seeding(folder, files, *rerun):
    own = checklist_of(folder, files, *rerun).seeds[0]
    return own.draw and own.draw.line, places(filter(None, [own.seed])), own.seeded


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.R": "# sample(x)\nsample <- d[1:5, ]"}, (None, [], None)),
        ({"a.R": "set.seed(1)\nrnorm(3)"}, (2, ["a.R:1"], None)),
        ({"a.R": "rnorm(3)", "main.R": 'set.seed(1)\nsource("a.R")'}, (1, ["main.R:1"], None)),
        ({"a.R": 'source("s.R")\nrnorm(3)', "s.R": "set.seed(1)"}, (2, ["s.R:1"], None)),
        ({"a.py": "train_test_split(\n  x, random_state=0)"}, (1, ["a.py:1"], None)),
        ({"a.do": "gen u = runiform()", "m.do": "set seed 1\ndo a"}, (1, ["m.do:1"], None)),
        ({"a.R": "x <- 1\nsample(5)", "b.R": "set.seed(1)"}, (2, [], False)),
        ({"a.R": "rnorm(3)\nset.seed(1)"}, (1, ["a.R:2"], False)),
        ({"a.py": "rng = np.random.default_rng()\nd.sample(random_state=None)"}, (1, [], False)),
        ({"a.do": "bootstrap, reps(50): reg y x"}, (1, [], False)),
    ],
)
def test_from_the_source(tmp_path, files, expected):
    assert seeding(tmp_path, files) == expected


def test_a_draw_that_a_whole_rerun_did_not_make_is_not_called_unseeded(tmp_path):
    files = {"a.R": "if (more) sample(5)"}
    assert seeding(tmp_path, files, None, [run("a.R")]) == (1, [], None)


def test_the_trace_gives_the_first_unseeded_draw(tmp_path):
    trace = TraceBuilder()
    trace.add(events.Draw, seeded=True, line=1)
    trace.add(events.Draw, seeded=False, line=2)
    files = {"study.R": "fit(seed = 1)\nshuffle(d)"}
    assert seeding(tmp_path, files, trace) == (2, ["study.R:1"], False)
