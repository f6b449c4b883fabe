"""A fault in the recorder is a gap, and the study goes on as it would have."""

import pytest

from replaudit.provenance.events import Gap

START = """
recorder <- parent.env(environment(.AutoloadEnv$.statement))
swap <- function(name, f) { whole <- recorder[[name]]; assign(name, f, recorder); whole }
d <- read.csv("plots.csv")
"""
BROKEN = """
failing <- function(...) stop("no {name}")
{{ whole <- swap("{name}", failing); print({code}); invisible(swap("{name}", whole)) }}
"""
# The recorder's function, some code that needs it, and the value of that code.
FAULTS = {
    "note_outer_merge": ("nrow(merge(d[1:9, ], d[5:20, ], all = TRUE))", "20"),
    "operate": ("max(d$id * 2)", "400"),
    "emit_fit": ("nobs(lm(crop ~ rain, d))", "180"),
    "is_mappable": ('length(readLines("plots.csv"))', "201"),
    "instrument": ("(function() { n <- 0; for (k in 1:4) n <- n + k; n })()", "10"),
}


@pytest.fixture(scope="module")
def recording(run):
    return run(START + "".join(BROKEN.format(name=n, code=c) for n, (c, _) in FAULTS.items()))


def test_the_study_gets_its_values(recording):
    assert recording.status == 0
    assert recording.stdout.splitlines() == [f"[1] {value}" for _, value in FAULTS.values()]


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_is_a_gap(recording, name):
    gaps = recording.provenance.trace.all(Gap)
    assert any(f"recorder failed here: no {name}," in gap.message for gap in gaps)


# These run outside guarded(): in a hook's test, a prologue, a listener, a loop and a mask.
UNGUARDED = {
    "is_lone_list": ("length(lapply(list(1, 2), sqrt))", "2"),
    "map_argument": ('nrow(read.csv("plots.csv"))', "200"),
    "begin_function": ("sum(sapply(1:3, function(k) { k * 2 }))", "12"),
    "new_run": ("{ n <- 0; for (k in 1:4) { n <- n + k }; n }", "10"),
    "is_plain_scalar": ("abs(-3)", "3"),
    "keep_originals": ("(function(x) { x[2] <- 5; sum(x) })(d$id[1:2])", "6"),
}


@pytest.fixture(scope="module")
def rescued(run):
    broken = BROKEN.replace('stop("no {name}")', "NULL; body(failing) <- quote(no_{name}())")
    broken = broken.replace("{{ whole", "environment(failing) <- baseenv()\n{{ whole")
    parts = (broken.format(name=name, code=code) for name, (code, _) in UNGUARDED.items())
    return run(START + "".join(parts))


def test_a_fault_outside_the_guard_leaves_the_study_its_values(rescued):
    assert rescued.stdout.splitlines() == [f"[1] {value}" for _, value in UNGUARDED.values()]
    assert rescued.status == 0


@pytest.mark.parametrize("name", UNGUARDED)
def test_a_fault_outside_the_guard_is_a_gap(rescued, name):
    assert any(f"no_{name}" in gap.message for gap in rescued.provenance.trace.all(Gap))


def test_an_error_in_an_argument_stays_the_studys_own(run):
    recording = run(
        """
        told <- function(x) cat(tryCatch(x, condition = conditionMessage), "\\n")
        told(head(nothing)); told(head(list(1)[[4]])); told(read.csv(stop("no path")))
        told(read.csv(-"a")); told(lapply(nothing, sum)); told(sqrt(log("a")))
        """,
        compare=True,
    )
    assert recording.stdout.count("\n") == 6
    assert recording.provenance.trace.all(Gap) == []
