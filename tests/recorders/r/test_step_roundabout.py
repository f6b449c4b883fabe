"""Learned steps that reach a fit by a roundabout way. Each study gives the steps' names."""

import pytest
from auditing import write_study
from recording import record

from replaudit.provenance import learned_steps
from replaudit.provenance.gaps import gaps

START = """
rm(list = ls())
set.seed(1)
d <- read.csv("plots.csv")
"""
FILLED = "d$rain[is.na(d$rain)] <- median(d$rain, na.rm = TRUE)\n"
FIT = "\nm <- lm(crop ~ x, d[1:150, ])"


def each_row(rows):
    return f"d$x <- sapply(1:200, function(k) mean(d$crop[{rows}]))" + FIT


STUDIES = {
    "fixed_breaks": ("d$x <- cut(d$sun, c(-9, 0, 9))" + FIT, set()),
    "fixed_filling": ("d$x <- data.table::nafill(d$rain, fill = 9)" + FIT, set()),
    "carried_forward": ("d$x <- data.table::nafill(d$rain, 'locf')" + FIT, set()),
    "fixed_map": ("d$x <- scales::squish(d$sun)" + FIT, set()),
    "rank_picks_rows": ("m <- lm(crop ~ sun, d[rank(d$soil) < 150, ])", set()),
    "rolling": (each_row("d$id < k & d$id > k - 9"), set()),
    "earlier_in_group": (each_row("d$site == d$site[k] & d$id < k"), set()),
    "own_group": (each_row("d$site == d$site[k]"), {"mean"}),
    "rest_of_group": (each_row("d$site == d$site[k] & d$id != k"), {"mean"}),
    "other_folds": (
        "fold <- d$id %% 3; d$x <- 0\n"
        "for (k in 0:2) d$x[fold == k] <- mean(d$crop[fold != k])" + FIT,
        {"mean"},
    ),
    "rank": ("d$x <- rank(d$sun)" + FIT, {"rank"}),
    "intervals": ("d$x <- cut(d$sun, breaks = 3)" + FIT, {"cut"}),
    "ntile": ("d <- dplyr::mutate(d, x = dplyr::ntile(sun, 4))" + FIT, {"ntile"}),
    "clusters": ("k <- kmeans(d[3:4], 2); d$x <- k$cluster" + FIT, {"kmeans"}),
    "factors": ("s <- svd(d[3:4]); d$x <- s$u[, 1]" + FIT, {"svd"}),
    "own_factors": ("s <- svd(d[1:150, 3:4]); d$x <- d$sun * s$v[1, 1]" + FIT, set()),
    "axes": (
        "z <- as.matrix(d[3:4]); S <- cov(z); v <- eigen(S)$vectors; d$x <- z %*% v[, 1]" + FIT,
        {"cov"},
    ),
    "given_a_summary": ("top <- range(d$sun); d$x <- scales::squish(d$soil, top)" + FIT, {"range"}),
    "ranks_by_group": ("d$x <- ave(d$sun, d$site, FUN = rank)" + FIT, {"ave"}),
    "filtered": (
        "worth <- caret::filterVarImp(d[c(1, 3, 4)], factor(d$good))\n"
        "best <- rownames(worth)[which.max(worth[, 1])]; m <- lm(reformulate(best, 'good'), d)",
        {"filterVarImp"},
    ),
    "by_name": ("d$x <- ggplot2::cut_number(d$sun, 3)" + FIT, {"cut_number"}),
    "by_range": ("d <- dplyr::mutate(d, x = scales::rescale(sun))" + FIT, {"rescale"}),
    "by_filling": ("d$x <- zoo::na.aggregate(d$rain)" + FIT, {"na.aggregate"}),
    "oversampled": (
        FILLED + "m <- lm(good ~ rain, ROSE::ROSE(good ~ rain + sun, d[1:150, ])$data)",
        {"median", "ROSE"},
    ),
    "oversampled_beside": (
        FILLED + "m <- lm(good ~ sun, ROSE::ROSE(good ~ rain + sun, d[1:150, ])$data)",
        {"ROSE"},
    ),
    "drawn_by_hand": (
        FILLED + "fake <- data.frame(x = rnorm(90, mean(d$rain[1:150])), y = rnorm(90))\n"
        "m <- lm(y ~ x, fake)",
        {"median", "mean"},
    ),
    "long_sum": (
        "level <- mean(d$sun); k <- 0\nfor (turn in 1:300) k <- k / nrow(d) + level\n"
        "d$x <- d$sun - k" + FIT,
        {"mean"},
    ),
    "plain_loop": (
        "level <- mean(d$sun); k <- 0\nfor (turn in 1:300) k <- k / 2 + level\n"
        "d$x <- d$sun - k" + FIT,
        {"mean"},
    ),
    "recipe_filter": (
        "library(recipes)\nd$twin <- d$sun + d$id / 900\n"
        "ready <- prep(step_corr(recipe(crop ~ sun + twin + soil, d), all_predictors()))\n"
        "z <- bake(ready, NULL)\nm <- lm(crop ~ ., z[1:150, ])",
        {"step_corr"},
    ),
}


@pytest.fixture(scope="module")
def recording(run):
    files = {f"{name}.R": code for name, (code, _) in STUDIES.items()}
    main = "\n".join(f'source("start.R"); source("{file}")' for file in files)
    return run(main, files | {"start.R": START})


def step_names(provenance, fit):
    return {step.step for step in learned_steps.steps(provenance, fit)}


@pytest.mark.parametrize("name", STUDIES)
def test_the_steps_behind_a_fit(recording, name):
    provenance = recording.provenance
    fits = [fit for fit in provenance.fits if fit.file == f"{name}.R"]
    assert fits, recording.stderr
    assert step_names(provenance, fits[-1]) == STUDIES[name][1]
    assert [gap.message for gap in gaps(provenance) if gap.file == f"{name}.R"] == []


def test_values_drawn_around_a_summary_are_rows_of_their_own(run):
    recording = run("""
        d <- read.csv("plots.csv")
        x <- rnorm(90, mean(d$sun))
        y <- rnorm(90, mean(d$crop))
        m <- lm(b ~ a, list(a = x[1:60], b = y[1:60]))
        mean((predict(m, list(a = x[51:90])) - y[51:90])^2)
    """)
    assert [score[:2] for score in recording.scores()] == [(40, 10)]


def test_a_choice_of_columns_passes_through_a_file_of_names(rscript, tmp_path):
    scripts = {
        "choose.R": """
            d <- read.csv("plots.csv")
            all <- c("plot", "rain", "slope")
            r <- abs(cor(d[all], d$crop))
            keep <- all[r > 0.2]
            writeLines(all, "all.txt")
            writeLines(keep, "kept.txt")
            write.csv(data.frame(name = keep), "kept.csv")
            save(keep, all, file = "kept.RData")
        """,
        "fit.R": """
            d <- read.csv("plots.csv")
            typed <- readLines("all.txt")
            lm(reformulate(typed, "crop"), d)
            lines <- readLines("kept.txt")
            lm(reformulate(lines, "crop"), d)
            listed <- read.csv("kept.csv")$name
            lm(crop ~ ., d[c("crop", listed)])
            load("kept.RData")
            lm(reformulate(all, "crop"), d)
            lm(reformulate(keep, "crop"), d)
        """,
    }
    write_study(tmp_path, scripts)
    record(tmp_path, "choose.R", rscript, tmp_path / "trace")
    provenance = record(tmp_path, "fit.R", rscript, tmp_path / "trace").provenance
    found = [step_names(provenance, fit) for fit in provenance.fits]
    assert found == [set(), {"cor"}, {"cor"}, set(), {"cor"}]
