"""Work in another process is traced, and its results keep their rows on the way back."""

import pytest

from replaudit.provenance.events import Draw, Fit, Predict

STUDY = """
suppressMessages({library(parallel); library(doParallel); library(future.apply)})
d <- read.csv("plots.csv")
fold <- function(k) {
  m <- lm(crop ~ sun, d[d$id %% 2 != k, ])
  predict(m, d[d$id %% 2 == k, ])
}
y <- c(d$crop[d$id %% 2 == 0], d$crop[d$id %% 2 == 1])
cluster <- makeCluster(2); clusterExport(cluster, "d"); clusterSetRNGStream(cluster, 1)
mean((unlist(mclapply(0:1, fold, mc.cores = 2)) - y)^2)
mean((unlist(parLapply(cluster, 0:1, fold)) - y)^2)
registerDoParallel(cluster); p <- foreach(k = 0:1, .combine = c) %dopar% fold(k); mean((p - y)^2)
registerDoParallel(2); p <- foreach(k = 0:1, .combine = c) %dopar% fold(k); mean((p - y)^2)
plan(multisession, workers = 2); p <- unlist(future_lapply(0:1, fold)); mean((p - y)^2)
parSapply(cluster, 1:2, function(k) runif(1))
slope <- function(d, i) coef(lm(crop ~ sun, d[i, ]))
set.seed(1); boot::boot(d, slope, 3, parallel = "multicore", ncpus = 2)$t
boot::boot(d, slope, 3, parallel = "snow", ncpus = 2, cl = cluster)$t
stopCluster(cluster); plan(sequential)
"""


@pytest.fixture(scope="module")
def recording(run):
    return run(STUDY, compare=True)


@pytest.mark.parametrize("line", [9, 10, 11, 12, 13])
def test_predictions_come_back_with_their_rows(recording, line):
    assert recording.scores(line) == [(200, 0, 0)]


def test_tasks_are_the_passes_of_one_loop(recording):
    loops = {}
    for fit in recording.provenance.trace.all(Fit):
        if fit.line == 4:
            [(loop, number)] = fit.passes
            loops.setdefault(loop, set()).add(number)
    assert list(loops.values()) == [{1, 2}] * 5
    assert (recording.status, recording.gaps) == (0, [])


def test_each_parallel_replicate_has_its_draw(recording):
    trace = recording.provenance.trace
    draws = {draw.id for draw in trace.all(Draw) if draw.function == "boot"}
    replicates = [fit for fit in trace.all(Fit) if fit.line == 15 and fit.passes]
    assert len(draws) == len(replicates) == 6
    assert {draw for fit in replicates for draw in fit.outcome.draws} == draws


def test_predictions_whose_event_still_waits_come_back_with_their_rows(run):
    recording = run("""
        d <- read.csv("plots.csv")
        m <- lm(crop ~ sun + soil, d[1:150, ])
        at_zero <- function(model, data) NULL
        body(at_zero) <- str2lang("predict(model, list2DF(list(sun = data$sun, soil = 0 * 1:50)))")
        environment(at_zero) <- asNamespace("stats")
        p <- parallel::mclapply(1:2, function(k) at_zero(m, d[151:200, ]), mc.cores = 2)
        mean((p[[1]] - d$crop[151:200])^2)
        fits <- parallel::mclapply(1:2, function(k) lm(crop ~ sun, d), mc.cores = 2)
        mean((fits[[1]]$fitted.values - d$crop)^2)
    """)
    assert (recording.scores(), recording.gaps) == ([(50, 0, 0), (200, 200, 0)], [])
    assert sorted(event.line for event in recording.provenance.trace.all(Predict)) == [6, 6, 9]


def test_a_script_started_by_its_interpreters_path_is_traced(run):
    recording = run(
        """
        rscript <- file.path(R.home("bin"), "Rscript")
        system(paste(rscript, "--vanilla step.R one"))
        system2(rscript, c("-e", shQuote("cat(commandArgs(TRUE))"), "two"))
        """,
        {"step.R": "m <- lm(mpg ~ wt, mtcars); cat(commandArgs(TRUE))"},
        compare=True,
    )
    assert [fit.file for fit in recording.provenance.trace.all(Fit)] == ["step.R"]
    assert (recording.stdout, recording.gaps) == ("onetwo", [])


def test_a_function_travels_without_the_recorder_and_its_data(run):
    recording = run("""
        d <- data.frame(x = runif(1e5)); d$y <- 2 * d$x; m <- lm(y ~ x, d)
        cat(length(serialize(list(sqrt, lm), NULL)) < 3e5, "")
        f <- sqrt; cat(length(future::getGlobalsAndPackages(quote(f(1)))$globals), "")
        saveRDS(list(sqrt, `[`, lm, read.csv), "functions.rds")
        use <- "f <- readRDS('functions.rds'); cat(f[[1]](4), f[[2]](5:6, 2), '')
          cat(nobs(f[[3]](crop ~ sun, f[[4]]('plots.csv'))), '')"
        writeLines(use, "use.R"); source("use.R")
        plain <- pipe(paste(file.path(R.home("bin"), "R"), "--no-echo -f use.R"))
        open(plain); cat(scan(plain, quiet = TRUE))
    """)
    assert recording.stdout.split() == ["TRUE", "1", *["2", "6", "200"] * 2], recording.stderr
    assert [fit.file for fit in recording.provenance.trace.all(Fit)] == ["main.R", "use.R"]
