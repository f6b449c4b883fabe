"""What the recorder leaves out of long loops, and what it must still record."""

import math

from replaudit.provenance.events import Draw, Fit, Predict, Source

SAMPLER = """
    weight <- function(x, scale = 3) { distance <- abs(x - 2); exp(-distance / scale) }
    walk <- function(density, steps) {
      on.exit(print(substitute(density))); at <- 0
      for (step in 1:steps) {
        proposed <- at + rnorm(1)
        if (runif(n = 1) < density(proposed) / density(at)) at <- proposed
        if (step == 300) return(at)
      }
    }
"""


def test_a_scalar_sampler_has_a_few_draws_for_each_generator(run):
    main = f"{SAMPLER}    set.seed(1); walk(weight, 400); runif(2)"
    recording = run(main, compare=True, allowance=0)
    draws = recording.provenance.trace.all(Draw)
    assert {(draw.function, draw.line, draw.seeded) for draw in draws} == {
        ("rnorm", 5, True),
        ("runif", 6, True),
        ("runif", 10, True),
    }
    assert len(draws) < 30
    assert recording.gaps == []


def test_a_late_draw_in_an_untraced_pass_is_recorded_as_unseeded(run):
    trace = run("for (k in 1:500) if (k == 499) x <- rexp(1)", allowance=0).provenance.trace
    assert [(draw.function, draw.seeded) for draw in trace.all(Draw)] == [("rexp", False)]


def test_what_a_loop_draws_is_a_generated_source(run):
    trace = run(
        """
        x <- c(); fixed <- c()
        for (k in 1:30) { step <- rnorm(1); x <- c(x, step); fixed <- c(fixed, k) }
        drawn <- data.frame(x)
        typed <- data.frame(fixed)
        """
    ).provenance.trace
    assert [source.kind for source in trace.all(Source)] == ["generated", "made"]


def test_a_function_is_traced_again_after_an_untraced_pass_that_failed(run):
    recording = run(
        """
        miss <- function(a, b) (a - b)^2
        try(for (k in 1:500) if (miss(k, 1) > 1e5) k + "a")
        d <- read.csv("plots.csv")
        m <- lm(crop ~ sun, d[1:150, ])
        mean(miss(predict(m, d[101:200, ]), d$crop[101:200]))
        """,
        compare=True,
        allowance=0,
    )
    assert (recording.scores(), recording.gaps) == ([(100, 50, 0)], [])


def test_a_long_vector_is_filled_in_place_until_it_gets_predictions(run):
    recording = run(
        """
        d <- read.csv("plots.csv")
        m <- lm(crop ~ sun, d[1:150, ])
        p <- numeric(2000)
        for (k in 1:2000) p[k] <- nrow(d)
        copy <- p
        for (k in 1:2) try({ p[c(-k, k)] <- 0; p[-k:k] <- nrow(d); 0 })
        for (k in 1:2) { rows <- 100 + 50 * k - 49:0; p[rows] <- predict(m, d[rows, ]) }
        mean((p[101:200] - d$crop[101:200])^2); sum(copy)
        """,
        compare=True,
    )
    assert (recording.scores(), recording.gaps) == ([(100, 50, 0)], [])


def test_fits_have_digests_for_as_long_as_they_may_be_the_same(run):
    trace = run(
        """
        set.seed(1)
        for (k in 1:25) lm(mpg ~ wt, mtcars[sample(32, replace = TRUE), ])
        for (k in 1:25) lm(mpg ~ wt, mtcars[sample(32), ])
        for (outer in 1) for (k in 1:25) lm(mpg ~ wt, mtcars[-k, ])
        """
    ).provenance.trace
    lines = [fit.line for fit in trace.all(Fit) if fit.digest]
    assert [lines.count(line) for line in (2, 3, 4)] == [20, 25, 25]


def test_each_prediction_keeps_its_rows_when_the_table_is_swept(run):
    recording = run(
        """
        d <- read.csv("plots.csv")[rep(1:200, 100), ]
        m <- lm(crop ~ sun, d)
        for (k in 1:40) { part <- d[-k, ]; p <- predict(m, part) }
        """
    )
    predictions = recording.provenance.trace.all(Predict)
    assert [recording.numbers(p.features)[0] for p in predictions] == [2] + [1] * 39


def test_a_list_of_formals_does_not_stop_the_sweep(run):
    recording = run(
        """
        kept <- alist(x = ); d <- read.csv("plots.csv")[rep(1:200, 100), ]
        for (k in 1:40) part <- d[-k, ]
        """,
        allowance=math.inf,
    )
    assert recording.gaps == []
