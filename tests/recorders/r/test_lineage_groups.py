"""Grouped verbs whose groups run untraced give the ids and steps that tracing each group gives."""

import pytest

from replaudit.provenance.events import Draw, Failure, Fit, Learn, Score

# The 60 groups are interleaved, and have three or four rows. `rain` has gaps in six of them.
START = """
suppressMessages({ library(dplyr); library(data.table) })
d <- read.csv("plots.csv")
d$g <- d$id %% 60
centre <- function(v, by_sd = FALSE) { m <- mean(v); if (by_sd) (v - m) / sd(v) else v - m }
mended <- function(v) { if (anyNA(v)) v[is.na(v)] <- mean(v, na.rm = TRUE); v }
d$rain[d$id <= 60] <- 9
observed <- function() get("state", environment(.AutoloadEnv$.statement))$observations
"""

COLUMNS = {
    "centred": "sun - mean(sun)",
    "lag": "lag(sun)",
    "lead": "soil - lead(sun, 2)",
    "change": "c(NA, diff(sun))",
    "matched": "sun[match(id - 60, id)]",
    "reversed": "rev(sun)",
    "sorted": "sort(sun, decreasing = TRUE)",
    "repeated": "rep(unique(sun)[2], n())",
    "picked": "sun[which.max(soil)]",
    "from-first": "sun - sun[1] + soil[which.max(id)]",
    "of-some": "sun - mean(sun[id < 150])",
    "of-class": "sun - sum(sun[good == 1])",
    "imputed": "ifelse(is.na(rain), mean(rain, na.rm = TRUE), rain)",
    "never-imputed": "ifelse(is.na(sun), mean(sun), sun)",
    "branch": "if (n() > 3) lag(sun) else sun",
    "function": "centre(sun)",
    "option": "centre(sun, by_sd = TRUE)",
    "mended": "mended(rain)",
    "ranked": "rank(sun) + cumsum(soil)",
    "cases": "case_when(sun > median(sun) ~ soil, TRUE ~ 0)",
    "outcome": "mean(crop)",
}

CENTRED = "{ s$x <- s$sun - mean(s$sun); s[s$id > 20, ] }"

CASES = {
    **{name: f"mutate(d, x = {code}, .by = g)" for name, code in COLUMNS.items()},
    "two-steps": "mutate(group_by(d, g), k = n(), m = mean(sun), x = (sun - m) / k)",
    "across": "mutate(d, across(c(sun, soil), ~ .x - mean(.x)), x = sun, .by = g)",
    "embraced": "(function(v) mutate(d, x = centre({{ v }}), .by = g))(sun)",
    "by-row": "mutate(rowwise(d), x = sun + soil)",
    "summary": "summarise(d, crop = mean(crop), x = sum(sun > 0) + max(soil), .by = g)",
    "filter": "mutate(filter(d, sun > mean(sun), .by = g), x = sun)",
    "slice": "rename(slice(d, which.max(sun), .by = g), x = sun)",
    "modify": f"group_modify(group_by(d, g), function(s, key) {CENTRED})",
    "head": "rename(group_modify(group_by(d, g), ~ head(.x, 2)), x = sun)",
    "do": "do(group_by(d, g), transform(., x = sun - mean(sun)))",
    "ddply": "plyr::ddply(d, 'g', transform, x = sun - mean(sun))",
    "ddply-function": f"plyr::ddply(d, 'g', function(s) {CENTRED})",
    "ddply-summary": "plyr::ddply(d, 'g', plyr::summarise, crop = mean(crop), x = sd(sun))",
    "by": f"do.call(rbind, by(d, d$g, function(s) {CENTRED}))",
    "split": "rename(do.call(rbind, split(d, d$g)), x = sun)",
    "ave": "transform(d, x = ave(sun, g, FUN = function(v) v - mean(v)))",
    "tapply": "transform(d, x = tapply(d$sun, d$g, function(v) mean(v^2))[as.character(g)])",
    "tapply-list": "transform(d, x = unsplit(tapply(d$sun, d$g, function(v) rev(v)), d$g))",
    "aggregate": "aggregate(list(crop = d$crop, x = d$sun), d['g'], function(v) mean(v^2))",
    "query": "as.data.table(d)[, x := sun - mean(sun), by = g]",
    "query-some": "as.data.table(d)[id > 20, x := soil - shift(sun), by = g]",
    "query-summary": "as.data.table(d)[, .(crop = mean(crop), x = sum(sun > 0)), keyby = g]",
    "query-rows": "as.data.table(d)[id > 20, .(crop, x = rev(sun)), by = g]",
    "query-pick": "setnames(as.data.table(d)[, .SD[which.max(sun)], by = g], 'sun', 'x')",
}

# Some expression of each must be traced in every group.
TRACED = {
    "then-traced": "mutate(d, m = sun * 2, x = sort(m, method = 'radix') + soil, .by = g)",
    "drawn": "mutate(d, x = sample(sun), .by = g)",
    "late-fit": "mutate(d, x = if (g[1] == 0) fitted(lm(soil ~ sun)) else sun, .by = g)",
}

LAST = """
d$p <- predict(lm(crop ~ sun, d[1:100, ]), d)
errors <- summarise(d, e = mean((crop - p)^2), .by = g)
mutate(d, x = if (g[1] == 0) stop("late") else sun, .by = g)
m <- lm(crop ~ x, transform(d, x = sun * 2)[1:50, ])
"""


@pytest.fixture(scope="module")
def runs(run):
    """The study with no allowance, and with no end to it."""
    files = {
        f"{name}.R": f"""
        set.seed(1); before <- observed(); z <- {code}
        message("{name} ", observed() - before)
        print(coef(lm(crop ~ x, z[-seq(1, nrow(z), 3), ])))
        """
        for name, code in (CASES | TRACED).items()
    }
    main = "\n".join([START, *(f"source('{name}')" for name in files), LAST])
    recordings = []
    for allowance in ("0", "inf"):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("REPLAUDIT_ALLOWANCE", allowance)
            recordings.append(run(main, files))
    return recordings


def events(recording, kind, file):
    return [event for event in recording.provenance.trace.all(kind) if event.file == file]


def outline(recording, name):
    """The source rows in each strand of the last fit, its columns, and what its steps saw."""
    index = recording.provenance.index
    fit = events(recording, Fit, f"{name}.R")[-1]

    def rows(lineage):
        strands = (index.units(strand.rows) for strand in lineage.strands)
        return sorted(index.numbers(units).tolist() for units in strands)

    steps = {
        (step.step, step.across, step.data.columns, tuple(sorted(rows(step.data)[0])))
        for step in recording.provenance.trace.all(Learn)
        if step.id in fit.features.learned
    }
    return rows(fit.outcome), rows(fit.features), fit.features.columns, fit.features.lost, steps


@pytest.mark.parametrize("name", CASES | TRACED)
def test_the_fit_has_the_same_rows_and_steps(runs, name):
    untraced, traced = (outline(recording, name) for recording in runs)
    assert untraced == traced


@pytest.mark.parametrize("name", CASES)
def test_the_recorder_looks_less_often_than_there_are_groups(runs, name):
    counts = dict(line.split()[:2] for line in runs[0].stderr.splitlines() if " " in line.strip())
    assert int(counts[name]) < 60


def test_a_lag_has_the_rows_before_its_own(runs):
    outcome, features, *_ = outline(runs[0], "lag")
    assert features == [[row - 60 for row in outcome[0]]]


def test_a_mean_that_fills_gaps_learns_only_from_groups_that_have_some(runs):
    ((*_, seen),) = outline(runs[0], "imputed")[-1]
    assert {row % 10 for row in seen} == {0}
    assert not outline(runs[0], "never-imputed")[-1]


def test_output_draws_fits_scores_and_failures_are_kept(runs):
    untraced, traced = runs
    assert untraced.stdout == traced.stdout
    assert untraced.gaps == traced.gaps
    assert events(untraced, Draw, "drawn.R")
    assert len(events(untraced, Fit, "late-fit.R")) == 2
    assert len(events(untraced, Score, "main.R")) == len(events(traced, Score, "main.R")) > 0
    assert len(events(untraced, Failure, "main.R")) == 1
    assert untraced.numbers(events(untraced, Fit, "main.R")[-1].features) == list(range(1, 51))
