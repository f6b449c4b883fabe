"""The study goes on after a failed statement, and nothing rests on what that left stale."""

import pytest

from replaudit.provenance.events import Failure, Fit

STALE = {
    "table": "part <- absent(d)",
    "column": "part$crop <- absent(part$crop)",
    "index": "rows <- absent(); part <- d[rows, ]",
    "loop": "for (k in 1:2) { absent(); part <- d[-rows, ] }",
    "function": "trim <- function() part <<- absent(); trim()",
    "file": 'write.csv(part, "p.csv"); write.csv(absent(), "p.csv"); part <- read.csv("p.csv")',
    "object": 'saveRDS(d, "p.rds"); saveRDS(absent(), "p.rds"); part <- readRDS("p.rds")',
    "seed": "set.seed(absent()); part <- d[sample(200, 50), ]",
}
FRESH = {"plot": "figure <- absent(part)", "renewed": "part <- absent(); part <- d[rows, ]"}


@pytest.fixture(scope="module")
def fits(run):
    start = 'd <- read.csv("plots.csv"); rows <- 1:50; part <- d[rows, ]; set.seed(1)'
    studies = {
        f"{name}.R": f"{start}\n{code}\nm <- lm(crop ~ sun, part)"
        for name, code in (FRESH | STALE).items()
    }
    recording = run("\n".join(f'source("{name}")' for name in studies), studies)
    assert recording.status == 1
    return {fit.file: fit for fit in recording.provenance.trace.all(Fit)}


@pytest.mark.parametrize("name", FRESH)
def test_other_values_keep_their_rows(fits, name):
    assert not fits[f"{name}.R"].outcome.lost


@pytest.mark.parametrize("name", STALE)
def test_stale_values_are_lost(fits, name):
    assert fits[f"{name}.R"].outcome.lost
    assert not fits[f"{name}.R"].outcome.strands


def test_errors_that_the_study_handles_are_failures_only_if_they_end_a_script(run):
    recording = run(
        """
        tryCatch(library(absent), error = function(e) warning(e))
        tryCatch(source("warns.R"), warning = function(w) message(w))
        source("handles.R")
        tryCatch(source("step.R"), error = function(e) message(e))
        cat("end")
        """,
        {
            "warns.R": "warning('odd')",
            "handles.R": "try(absent())",
            "step.R": "absent(); cat('unreached')",
        },
        compare=True,
    )
    (failure,) = recording.provenance.trace.all(Failure)
    assert (failure.file, failure.caught, recording.status) == ("step.R", True, 0)


def test_each_failure_is_recorded_and_the_rest_runs(run):
    recording = run(
        """
        for (name in c("absent", "rpart")) library(name, character.only = TRUE)
        source("step.R")
        d <- read.csv(file.choose())
        cat(exists("rpart"))
        quit()
        """,
        {"step.R": "cat('before ')\nx <- )\ncat('after')"},
    )
    failures = [(event.file, event.line) for event in recording.provenance.trace.all(Failure)]
    assert failures == [("main.R", 1), ("step.R", 2), ("main.R", 3)]
    assert (recording.status, recording.stdout) == (1, "before TRUE")
