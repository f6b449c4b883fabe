"""What tracing may cost in hot code that fits no pattern, and under the pins of a blind rerun."""

from replaudit.provenance.events import Fit, Gap

PERMUTING = """
d <- read.csv("plots.csv"); set.seed(1); slopes <- numeric(300)
for (b in 1:300) {
  e <- d; e$sun <- sample(e$sun)
  assign("slope", coef(lm(crop ~ sun, e))[[2]]); slopes[b] <- slope
}
sum(slopes)
"""


def test_a_loop_that_should_stay_traced_is_a_gap_where_that_is_unbearable(run):
    recording = run(PERMUTING, compare=True, allowance=-1)
    trace = recording.provenance.trace
    assert [(gap.line, "too slow" in gap.message) for gap in trace.all(Gap)] == [(2, True)]
    assert 100 <= len(trace.all(Fit)) < 110


def test_a_change_in_place_stays_traced_at_any_cost(run):
    recording = run(
        """
        d <- data.table::fread("plots.csv")
        for (b in 1:40) data.table::setorderv(d, c("sun", "soil")[b %% 2 + 1])
        m <- lm(crop ~ sun, d[1:3]); cat(d$id[1:3])
        """,
        allowance=-1,
    )
    [fit] = recording.provenance.trace.all(Fit)
    assert recording.numbers(fit.outcome) == list(map(int, recording.stdout.split()))
    assert recording.gaps == []


def test_a_clustered_bootstrap_is_let_go_under_pins(run, monkeypatch, tmp_path):
    monkeypatch.setenv("REPLAUDIT_PINS", str(tmp_path))
    recording = run(
        """
        d <- read.csv("plots.csv"); set.seed(1)
        slopes <- replicate(400, {
          picked <- sample(100, replace = TRUE)
          rows <- unlist(lapply(picked, function(k) which((d$id + 1) %/% 2 == k)))
          coef(lm(crop ~ sun, d[rows, ]))[[2]]
        })
        sd(slopes)
        """,
        compare=True,
    )
    fits = recording.provenance.trace.all(Fit)
    assert 3 <= len(fits) < 60
    assert len({tuple(recording.numbers(fit.outcome)) for fit in fits}) == len(fits)
    assert recording.gaps == []


def test_the_studys_functions_set_off_no_collections(run):
    """R collects all its garbage each time that its compiler declines a function."""
    recording = run("""
        invisible(gcinfo(TRUE))
        for (k in 1:15) {
          sapply(1:5, function(j) { a <- j + 1; if (a > k) a <- a * 2 else a <- a - 1; a * j + k })
        }
    """)
    assert recording.status == 0
    assert recording.stderr.count("(level 2)") < 4
