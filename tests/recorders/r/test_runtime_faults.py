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
