"""Places, loops, draws and losses, as docs/contributing/trace.md defines them."""

import pytest

from replaudit.provenance.events import Derive, Draw, Fit, Predict, Score, Source


def test_places_callers_and_passes(run):
    recording = run(
        """
        d <- read.csv("plots.csv")
        source("lib/fit.R")
        for (a in 1:2) {
          fits <- lapply(1:2, function(b) {
            fit(d)
          })
        }
        cat("error",
            mean(resid(fits[[1]])^2))
        """,
        {"lib/fit.R": "fit <- function(x) {\n  x <- x[-1, ]\n  lm(crop ~ sun, x)\n}"},
    )
    fits = recording.provenance.fits
    assert {fit.site for fit in fits} == {(("lib/fit.R", 3), ("main.R", 5), ("main.R", 4))}
    assert [[n for _, n in fit.passes] for fit in fits] == [[1, 1], [1, 2], [2, 1], [2, 2]]
    assert [score.line for score in recording.provenance.trace.all(Score)] == [9]


def test_a_fit_has_the_rows_left_after_subset_and_missing_values(run):
    recording = run(
        """
        d <- read.csv("plots.csv")
        m <- glm(good ~ rain + log(id), binomial, d[200:1, ], subset = id < 13)
        p <- predict(m, data = d)
        """
    )
    [fit] = recording.provenance.fits
    assert recording.numbers(fit.outcome) == [12, 11, 9, 8, 7, 6, 5, 4, 3, 2, 1]
    assert (fit.outcome.columns, fit.features.columns) == ({"good"}, {"rain", "id"})
    [prediction] = recording.provenance.trace.all(Predict)
    assert (prediction.kind, prediction.ignored) == ("fitted", "data")


def test_digests_tell_resamples_from_reorderings(run):
    recording = run(
        """
        d <- read.csv("plots.csv")
        for (k in 1:3) lm(crop ~ site, d[sample(200), ])
        for (k in 1:3) lm(crop ~ site, d[sample(200, replace = TRUE), ])
        b <- boot::boot(d, function(x, k) coef(lm(crop ~ sun, x)), 2)
        b <- boot::boot(d, function(x, k) coef(lm(crop ~ sun, x[k, ])), 2)
        """
    )
    fits = recording.provenance.fits
    digests = [len({f.digest for f in fits if f.line == n and f.passes}) for n in range(2, 6)]
    assert digests == [1, 3, 1, 2]
    assert fits[-1].outcome.draws
    assert not any(draw.seeded for draw in recording.provenance.trace.all(Draw))


def test_a_package_that_draws_as_it_loads_leaves_the_study_seeded(run):
    recording = run("library(caret)\nset.seed(1)\nk <- sample(20, 1)")
    assert [(draw.line, draw.seeded) for draw in recording.provenance.trace.all(Draw)] == [
        (3, True)
    ]


@pytest.mark.parametrize(("seed", "draws"), [("", [(3, False)]), ("set.seed(1)", [])])
def test_a_draw_in_compiled_code_shows_where_its_result_is_written(run, seed, draws):
    test = "fisher.test(matrix(c(3, 1, 4, 1, 5, 9), 2), simulate.p.value = TRUE, B = 50)"
    recording = run(
        f"print(1); {seed}\np <- {test}$p.value\nsaveRDS(p, 'p.rds')\nsaveRDS(p, 'q.rds')"
    )
    assert [(e.line, e.seeded) for e in recording.provenance.trace.all(Draw)] == draws


def test_draws_reach_the_parts_of_a_split(run):
    picks = [
        "d[-sample(200, 50), ]",
        "d[which(runif(200) < 0.5), ]",
        "d[setdiff(1:200, k), ]",
        "d[!d$id %in% k, ]",
        "subset(d, !keep)",
        "split(d, keep)[[1]]",
        "dplyr::slice_sample(d, n = 9)",
        "dplyr::filter(d, keep)",
        "dplyr::anti_join(d, d[k, ], by = 'id')",
        "data.table::as.data.table(d)[k]",
    ]
    start = 'set.seed(1); d <- read.csv("plots.csv"); k <- sample(200, 50)\n'
    start += "keep <- caTools::sample.split(d$good)\nfixed <- d[1:9, ]\n"
    recording = run(start + "\n".join(f"part{n} <- {pick}" for n, pick in enumerate(picks)))
    trace = recording.provenance.trace
    drawn = {event.name for event in trace.all(Derive) if event.data.draws}
    assert drawn == {f"part{n}" for n in range(len(picks))}
    assert all(draw.seeded for draw in trace.all(Draw))


UNKNOWN = [
    "mean(stats::fft(p) == test$good)",
    "q <- stats::runmed(p, 3); mean((q - test$good)^2)",
    "test$q <- stats::runmed(p, 3); mean(abs(test$q - test$good))",
    "miss <- function(a) mean((a - test$good)^2); miss(stats::runmed(p, 3))",
    "mean(mapply(identical, unname(p), test$good))",
    "table(stats::approx(d$sun[1:150], d$good[1:150], test$sun, 'constant')$y, test$good)",
    "lm(V1 ~ V2, as.data.frame(stats::toeplitz(d$good)[-1, 9:10]))",
    "mean((p - stats::runmed(test$good, 3))^2)",
    "lm(good ~ site, unserialize(serialize(d[200:1, c('good', 'site')], NULL)))",
    "with(unserialize(serialize(cbind(test, q = round(p)), NULL)), mean(q == good))",
    "mean(stats::lowess(p)$y - test$good == 0)",
]


@pytest.fixture(scope="module")
def unknown(run):
    start = 'd <- read.csv("plots.csv"); test <- d[151:200, ]; '
    start += "p <- predict(lm(good ~ sun, d[1:150, ]), test)"
    return run("\n".join([start, *UNKNOWN]))


@pytest.mark.parametrize("code", UNKNOWN)
def test_what_cannot_be_followed_is_a_gap(unknown, code):
    line = UNKNOWN.index(code) + 2
    assert any(gap.startswith(f"{line}:") for gap in unknown.gaps)
    assert not any("recorder failed" in gap for gap in unknown.gaps)
    assert [source.kind for source in unknown.provenance.trace.all(Source)] == ["file"]


def test_unique_values_give_inferred_ids(run):
    recording = run(
        """
        d <- read.csv("plots.csv")
        pick <- function(x) x[c(9, 4, 7), ]
        environment(pick) <- baseenv()
        x <- unserialize(serialize(pick(d), NULL))
        m <- lm(crop ~ sun, x)
        """
    )
    [fit] = recording.provenance.trace.all(Fit)
    assert recording.numbers(fit.outcome) == [9, 4, 7]
    assert fit.outcome.strands[0].inferred


def test_ids_agree_with_an_id_column_after_random_row_operations(run):
    recording = run(
        """
        suppressMessages({ library(dplyr); library(data.table) })
        sites <- data.frame(site = c("a", "b", "b", "z"))
        steps <- list(
          function(x) x[sample(nrow(x), replace = TRUE), ],
          function(x) subset(x, sun > -1.5, rev(names(x))),
          function(x) x[order(x$site, -x$soil), sample(names(x))],
          function(x) rbind(tail(x, 30), head(x, -10)),
          function(x) do.call(rbind, rev(split(x, x$site))),
          function(x) merge(x, sites, all.x = TRUE),
          function(x) merge(sites, x, all.y = TRUE),
          function(x) na.omit(unique(x)),
          function(x) x %>% group_by(site) %>% slice_sample(prop = 0.9) %>% mutate(crop = crop + 0),
          function(x) left_join(x, sites, "site", relationship = "many-to-many") %>% arrange(soil),
          function(x) as_tibble(x)[-2, ],
          function(x) setorder(as.data.table(x), -sun),
          function(x) setkey(as.data.table(x), site)[sites, nomatch = NULL, allow.cartesian = TRUE],
          function(x) { fwrite(x, "x.csv"); read.csv("x.csv") }
        )
        set.seed(1)
        for (chain in 1:40) {
          x <- read.csv("plots.csv")
          for (step in sample(steps, 4)) x <- as.data.frame(step(x))
          m <- lm(crop ~ sun, x)
          cat(x$id, "\\n")
        }
        """
    )
    assert recording.gaps == []
    true = [[int(n) for n in line.split()] for line in recording.stdout.splitlines()]
    assert len(true) == 40, recording.stderr
    assert [recording.numbers(fit.outcome) for fit in recording.provenance.fits] == true


def test_rows_outlive_sweeps_of_the_side_table(run):
    recording = run(
        """
        d <- read.csv("plots.csv")
        fits <- lapply(1:3, function(k) lm(crop ~ sun, d[rep(1:100, 4000), ]))
        for (k in 1:3) { big <- d[rep(1:200, 4000), ]; p <- predict(fits[[k]], d) }
        mean((p - d$crop)^2)
        """
    )
    assert recording.scores() == [(200, 100, 0)]
