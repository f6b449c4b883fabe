"""A change to one column of a wide table looks at that column alone, and keeps its ids right."""

import pytest

from replaudit.provenance.events import Fit, Join, Learn

START = """
d <- read.csv("plots.csv")
for (j in 1:60) d[[paste0("v", j)]] <- d$soil * j
write.csv(d, "wide.csv", row.names = FALSE)
wide <- read.csv("wide.csv")[200:1, ]
k <- "v40"
"""

# Each gives the source columns behind `v40`.
CHANGES = {
    "d[[k]] <- (d[[k]] - mean(d[[k]])) / sd(d[[k]])": {"soil"},
    "d[, k] <- d[, 'sun'] * 2": {"sun"},
    "d[d$id > 190, k] <- 0": {"soil"},
    "d[[k]][d$id > 190] <- 0": {"soil"},
    "k <- 'sun'; d$v40 <- besselJ(abs(d[[k]]), 0)": {"sun"},
    "k <- 'sun'; d[['v40']] <- asinh(d[, k])": {"sun"},
    "d[[k]] <- seq_len(200)": {"v40"},
    "d[c('v39', k)] <- lapply(d[c('soil', 'sun')], function(x) x * 100)": {"sun"},
    "d <- data.table::as.data.table(d); d[, (k) := sun * 2]": {"sun"},
    "d <- data.table::as.data.table(d); d[, (k) := d[['sun']] * 2]": {"sun"},
    "d <- data.table::as.data.table(d); data.table::set(d, 1:5, k, 0)": {"soil"},
    "d <- data.table::as.data.table(d); data.table::set(d, j = 47, value = -d$sun)": {"sun"},
}


@pytest.fixture(scope="module")
def recording(run):
    cases = [f"d <- wide; k <- 'v40'; {code}; m <- lm(crop ~ v40, d)" for code in CHANGES]
    joined = "d <- wide; d[[k]] <- read.csv('plots.csv')$sun * 2"
    return run("\n".join([*cases, joined]).join([START, ""]))


@pytest.mark.parametrize(("place", "columns"), list(enumerate(CHANGES.values())))
def test_the_column_has_its_rows_and_its_origin(recording, place, columns):
    features = recording.provenance.trace.all(Fit)[place].features
    assert recording.numbers(features) == list(range(200, 0, -1))
    assert features.columns == columns


def test_steps_and_joins_are_still_seen(recording):
    trace = recording.provenance.trace
    assert {step.step for step in trace.all(Learn)} == {"mean", "sd"}
    assert [join.line for join in trace.all(Join)] == [6 + len(CHANGES)]
    assert recording.gaps == []
