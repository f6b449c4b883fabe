"""Steps that learn from rows. R starts slowly, so one run sources all the studies.

Each gives the steps behind the features of its last fit, as (name, rows seen, used the outcome).
A step that saw only the 150 training rows is no leak.
"""

import numpy as np
import pytest
from auditing import write_study
from recording import record

from replaudit.provenance import learned_steps
from replaudit.provenance.gaps import gaps
from replaudit.provenance.samples import Samples

START = """
rm(list = ls())
set.seed(1)
d <- read.csv("plots.csv")
i <- sample(200, 150)
vars <- c("id", "sun", "soil")
"""

FIT = "m <- lm(crop ~ x, d[i, ])"
FIT_ALL = "m <- lm(crop ~ ., z[i, ])"
FIT_KEPT = "m <- lm(reformulate(keep, 'crop'), d[i, ])"


def on_all(*names, outcome=False):
    return {(name, 200, outcome) for name in names}


def on_train(*names, outcome=False):
    return {(name, 150, outcome) for name in names}


BY_HAND = {
    "standardised": (f"d$x <- (d$sun - mean(d$sun)) / sd(d$sun); {FIT}", on_all("mean", "sd")),
    "standardised_on_train": (
        f"mu <- mean(d$sun[i]); s <- sd(d[i, 'sun']); d$x <- (d$sun - mu) / s; {FIT}",
        on_train("mean", "sd"),
    ),
    "imputed": (
        f"d$x <- d$rain; d$x[is.na(d$x)] <- median(d$x, na.rm = TRUE); {FIT}",
        on_all("median"),
    ),
    "imputed_in_loop": (
        "z <- d[c('crop', 'rain', 'sun')]\n"
        f"for (v in names(z)) z[is.na(z[[v]]), v] <- mean(z[[v]], na.rm = TRUE)\n{FIT_ALL}",
        on_all("mean"),
    ),
    "imputed_by_ifelse": (
        f"d$x <- ifelse(is.na(d$rain), mean(d$rain, na.rm = TRUE), d$rain); {FIT}",
        on_all("mean"),
    ),
    "mode": (
        "d$x <- d$site; d$x[is.na(d$rain)] <- NA\n"
        f"d$x[is.na(d$x)] <- names(sort(table(d$x), decreasing = TRUE))[1]; {FIT}",
        {("table", 200, False)},
    ),
    "mode_by_tabulate": (
        "common <- function(v) { u <- unique(v); u[which.max(tabulate(match(v, u)))] }\n"
        f"d$x <- d$site; d$x[is.na(d$rain)] <- common(d$site); {FIT}",
        on_all("tabulate"),
    ),
    "unit_range": (
        "unit <- function(v) (v - min(v)) / (max(v) - min(v))\n"
        f"z <- as.data.frame(lapply(d[c('crop', 'sun')], unit)); {FIT_ALL}",
        on_all("min", "max"),
    ),
    "applied": (
        "z <- as.data.frame(apply(d[c('crop', 'sun')], 2, function(v) v / max(v)))\n" + FIT_ALL,
        on_all("max"),
    ),
    "quantile_bins": (
        f"d$x <- cut(d$sun, quantile(d$sun), include.lowest = TRUE); {FIT}",
        on_all("quantile"),
    ),
    "swept": (
        "z <- d[c('crop', 'sun')]; z <- sweep(z, 2, sapply(z, median)); " + FIT_ALL,
        on_all("median"),
    ),
    "scaled": (f"z <- data.frame(scale(d[c('crop', 'sun')])); {FIT_ALL}", on_all("scale")),
    "scaled_in_place": (
        f"z <- d[c('crop', vars)]; z[vars] <- scale(z[vars]); {FIT_ALL}",
        on_all("scale"),
    ),
    "scaled_by_train": (
        "a <- as.matrix(d[c('crop', 'sun')]); s <- scale(a[i, ])\n"
        "z <- as.data.frame(scale(a, attr(s, 'scaled:center'), attr(s, 'scaled:scale')))\n"
        + FIT_ALL,
        on_train("scale"),
    ),
    "scaled_by_means": (
        "a <- as.matrix(d[c('crop', 'sun')])\n"
        f"z <- as.data.frame(scale(a, center = colMeans(a), scale = apply(a, 2, sd))); {FIT_ALL}",
        on_all("colMeans", "sd"),
    ),
    "components": (
        f"z <- data.frame(crop = d$crop, prcomp(d[vars])$x[, 1:2]); {FIT_ALL}",
        on_all("prcomp"),
    ),
    "components_of_train": (
        f"p <- prcomp(d[i, vars]); z <- data.frame(crop = d$crop, predict(p, d)); {FIT_ALL}",
        on_train("prcomp"),
    ),
    "polynomial": (f"z <- data.frame(crop = d$crop, poly(d$sun, 2)); {FIT_ALL}", on_all("poly")),
    "inside_formula": ("m <- lm(crop ~ poly(sun, 2) + scale(soil), d, subset = i)", set()),
    "fixed_recoding": (f"d$x <- cut(log(d$sun + 9), c(0, 2, 9)); {FIT}", set()),
    "never_used": (f"d$z <- scale(d$soil); d$x <- d$sun; {FIT}", set()),
    "picks_rows": ("m <- lm(crop ~ sun, d[d$soil < quantile(d$soil, 0.9), ])", set()),
    "rolling_mean": (
        "d$x <- NA\nfor (k in 6:200) d$x[k] <- mean(d$crop[(k - 5):(k - 1)])\n" + FIT,
        set(),
    ),
    "through_csv": (
        f"d$x <- d$sun / sd(d$sun); write.csv(d, 'a.csv'); d <- read.csv('a.csv'); {FIT}",
        on_all("sd"),
    ),
    "through_rds": (
        f"d$x <- d$sun / sd(d$sun); saveRDS(d, 'a.rds'); d <- readRDS('a.rds'); {FIT}",
        on_all("sd"),
    ),
}

BY_GROUP = {
    "ave": (f"d$x <- ave(d$crop, d$site); {FIT}", on_all("ave", outcome=True)),
    "ave_of_whole_groups": (
        "d$x <- d$sun - ave(d$sun, d$site); m <- lm(crop ~ x, d[d$site != 'a', ])",
        on_train("ave"),
    ),
    "class_means": (
        "d$x <- d$rain\nfor (k in 0:1) {\n"
        " d$x[is.na(d$x) & d$good == k] <- mean(d$x[d$good == k], na.rm = TRUE)\n}\n"
        "m <- glm(good ~ x, binomial, d[i, ])",
        on_all("mean", outcome=True),
    ),
    "tapply": (
        f"means <- tapply(d$crop, d$site, mean); d$x <- means[d$site]; {FIT}",
        on_all("tapply", outcome=True),
    ),
    "tapply_on_train": (
        f"means <- tapply(d$crop[i], d$site[i], mean); d$x <- means[d$site]; {FIT}",
        on_train("tapply", outcome=True),
    ),
    "aggregate_merged": (
        f"a <- aggregate(crop ~ site, d, mean); names(a)[2] <- 'x'; d <- merge(d, a); {FIT}",
        on_all("aggregate", outcome=True),
    ),
    "aggregate_modelled": (
        "d$k <- d$id %/% 4; m <- lm(crop ~ sun, aggregate(cbind(crop, sun) ~ k, d, mean))",
        set(),
    ),
}

# The outcome passes through these with the features, and must not get into their columns.
WHOLE_TABLE = {
    name: (f"a <- as.matrix(d[c('crop', vars)])\n{code}\n{FIT_ALL}", steps)
    for name, (code, steps) in {
        "matrix_arithmetic": ("z <- as.data.frame(a * a / 2)", set()),
        "matrix_filled": (
            "z <- as.data.frame(ifelse(is.na(a), mean(a), a + 0 * max(a)))",
            on_all("max"),
        ),
        "transposed": ("z <- as.data.frame(t(t(a) - colMeans(a)))", on_all("colMeans")),
        "sapplied": (
            "z <- data.frame(sapply(d[c('crop', vars)], function(v) v - mean(v)))",
            on_all("mean"),
        ),
        "matrix_saved": ("saveRDS(a, 'm.rds'); z <- as.data.frame(readRDS('m.rds'))", set()),
        "picked_from_rows": (
            "z <- d['crop']; z$x <- apply(a, 1, function(row) row['sun'] * row['soil'])",
            set(),
        ),
        "unknown_function": (
            "z <- d['crop']; z$x <- mahalanobis(d[, vars], c(0, 0, 0), diag(3))",
            set(),
        ),
    }.items()
}

CHOICES = {
    "correlations": (
        "r <- sapply(d[vars], function(v) cor(v, d$crop))\n"
        f"keep <- names(sort(abs(r), decreasing = TRUE))[1:2]; {FIT_KEPT}",
        on_all("cor", outcome=True),
    ),
    "correlations_on_train": (
        "r <- cor(d[i, vars], d$crop[i]); z <- d[, c('crop', vars[abs(r) > 0.3])]; " + FIT_ALL,
        on_train("cor", outcome=True),
    ),
    "table_replaced": (
        f"z <- d[c('crop', vars)]; r <- cor(z)[, 'crop']; z <- z[, abs(r) > 0.3]; {FIT_ALL}",
        on_all("cor", outcome=True),
    ),
    "in_the_last_fold": (
        "p <- numeric(3)\nfor (k in 0:3) {\n a <- d[d$id %% 4 != k, ]\n"
        " for (j in 1:3) p[j] <- cor.test(a[[vars[j]]], a$crop)$p.value\n"
        " m <- lm(crop ~ ., a[c('crop', vars[p < 0.05])])\n}",
        on_train("cor.test", outcome=True),
    ),
    "in_applied_folds": (
        "e <- sapply(0:3, function(k) {\n a <- d[d$id %% 4 != k, ]; b <- d[d$id %% 4 == k, ]\n"
        " m <<- lm(reformulate(vars[abs(cor(a[vars], a$crop)) > 0.3], 'crop'), a)\n"
        " mean((predict(m, b) - b$crop)^2)\n})\nprint(mean(e))",
        on_train("cor", outcome=True),
    ),
    "applied_correlations": (
        "a <- as.matrix(d[vars]); top <- order(-abs(apply(a, 2, cor, d$crop)))[1:2]\n"
        "m <- lm(d$crop[i] ~ a[i, top])",
        on_all("cor", outcome=True),
    ),
    "tests_in_loop": (
        "keep <- c()\nfor (v in vars) {\n p <- cor.test(d[[v]], d$crop)$p.value\n"
        f" if (p < 0.05) {{\n keep <- c(keep, v)\n }}\n}}\n{FIT_KEPT}",
        on_all("cor.test", outcome=True),
    ),
    "t_tests": (
        "p <- sapply(vars, function(v) t.test(d[[v]] ~ d$good)$p.value)\n"
        "m <- glm(good ~ ., binomial, d[i, c('good', vars[p < 0.05])])",
        on_all("t.test", outcome=True),
    ),
    "single_models": (
        "p <- sapply(vars, function(v) summary(lm(d$crop ~ d[[v]]))$coefficients[2, 4])\n"
        f"keep <- names(p)[p < 0.2]; {FIT_KEPT}",
        on_all("lm", outcome=True),
    ),
    "only_described": (
        f"r <- cor(d[vars], d$crop); strong <- abs(r) > 0.3; keep <- vars; {FIT_KEPT}",
        set(),
    ),
    "outliers_dropped": (
        "a <- lm(crop ~ sun, d); e <- d[abs(resid(a)) < 2 * summary(a)$sigma, ]\n"
        "m <- lm(crop ~ sun, e)",
        set(),
    ),
    "stepwise": (
        "m <- step(lm(crop ~ sun + soil + id, d), trace = 0)",
        on_all("step", outcome=True),
    ),
    "stepwise_then_refitted": (
        "s <- step(lm(crop ~ sun + soil + id, d), trace = 0); m <- lm(formula(s), d[i, ])",
        on_all("step", outcome=True),
    ),
}

LIBRARIES = {
    "dplyr": {
        "mutate": (f"d <- mutate(d, x = sun - mean(sun)); {FIT}", on_all("mean")),
        "mutate_on_train": (f"d <- mutate(d, x = sun - mean(sun[i])); {FIT}", on_train("mean")),
        "across": (
            f"z <- mutate(select(d, crop, sun), across(everything(), ~ .x / sd(.x))); {FIT_ALL}",
            on_all("sd"),
        ),
        "grouped": (
            f"d <- d %>% group_by(site) %>% mutate(x = mean(crop)) %>% ungroup(); {FIT}",
            on_all("mean", outcome=True),
        ),
        "by_outcome": (
            "d <- mutate(d, x = if_else(is.na(rain), mean(rain, na.rm = TRUE), rain), .by = good)\n"
            "m <- glm(good ~ x, binomial, d[i, ])",
            on_all("mean", outcome=True),
        ),
        "coalesce": (
            f"u <- median(d$rain, na.rm = TRUE); d <- mutate(d, x = coalesce(rain, u)); {FIT}",
            on_all("median"),
        ),
        "summarised": (
            f"d <- left_join(d, summarise(group_by(d, site), x = mean(crop)), by = 'site'); {FIT}",
            on_all("summarise", outcome=True),
        ),
        "ranked_table": (
            "found <- tibble(name = vars, r = sapply(d[vars], cor, d$crop))\n"
            "keep <- found %>% arrange(desc(abs(r))) %>% head(2) %>% pull(name)\n"
            f"z <- select(d, crop, all_of(keep)); {FIT_ALL}",
            on_all("cor", outcome=True),
        ),
    },
    "tidyr": {
        "replace_na": (
            f"d <- replace_na(d, list(rain = mean(d$rain, na.rm = TRUE))); d$x <- d$rain; {FIT}",
            on_all("mean"),
        ),
    },
    "data.table": {
        "by": (f"setDT(d); d[, x := mean(crop), by = site]; {FIT}", on_all("mean", outcome=True)),
        "whole": (f"setDT(d); d[, x := sun / sd(sun)]; {FIT}", on_all("sd")),
    },
    "randomForest": {
        "rfImpute": (
            f"z <- rfImpute(crop ~ rain + sun, d, iter = 1, ntree = 5); {FIT_ALL}",
            on_all("rfImpute", outcome=True),
        ),
        "roughfix": (f"z <- na.roughfix(d[c('crop', 'rain')]); {FIT_ALL}", on_all("na.roughfix")),
    },
    "glmnet": {
        "lasso": (
            "b <- coef(glmnet(as.matrix(d[vars]), d$crop), s = 0.2)\n"
            f"keep <- rownames(b)[b[, 1] != 0][-1]; {FIT_KEPT}",
            on_all("glmnet", outcome=True),
        ),
    },
    "caret": {
        "preProcess": (
            f"z <- d[c('crop', vars)]; z <- predict(preProcess(z), z); {FIT_ALL}",
            on_all("preProcess"),
        ),
        "preProcess_on_train": (
            f"z <- d[c('crop', vars)]; z <- predict(preProcess(z[i, ]), z); {FIT_ALL}",
            on_train("preProcess"),
        ),
        "dummies": (
            f"z <- data.frame(predict(dummyVars(~ crop + site + sun, d), d)); {FIT_ALL}",
            set(),
        ),
        "findCorrelation": (
            f"out <- findCorrelation(cor(d[vars]), 0.01); keep <- vars[-out]; {FIT_KEPT}",
            on_all("cor"),
        ),
        "nearZeroVar": (
            f"keep <- vars[!nearZeroVar(d[vars], saveMetrics = TRUE)$nzv]; {FIT_KEPT}",
            set(),
        ),
        "upSample": (
            "u <- upSample(d[vars], factor(d$good)); m <- glm(Class ~ sun, binomial, u[i, ])",
            on_all("upSample", outcome=True),
        ),
        "rfe": (
            "control <- rfeControl(lmFuncs, method = 'cv', number = 2)\n"
            "r <- rfe(d[vars], d$crop, 2, rfeControl = control)\n"
            f"keep <- predictors(r); {FIT_KEPT}",
            on_all("rfe", outcome=True),
        ),
    },
    "MASS": {
        "stepAIC": (
            "m <- stepAIC(lm(crop ~ sun + soil, d), trace = 0)",
            on_all("stepAIC", outcome=True),
        ),
    },
}

STUDIES = BY_HAND | BY_GROUP | WHOLE_TABLE | CHOICES
for package, studies in LIBRARIES.items():
    STUDIES |= {
        f"{package}_{name}": (f"suppressMessages(library({package}))\n{code}", steps)
        for name, (code, steps) in studies.items()
    }


@pytest.fixture(scope="module")
def recording(run):
    files = {f"{name}.R": f"{START}{code}\nprint(coef(m))\n" for name, (code, _) in STUDIES.items()}
    return run("\n".join(f'source("{file}")' for file in files), files, compare=True)


def last_fit(provenance, name):
    return [fit for fit in provenance.fits if fit.file == f"{name}.R"][-1]


@pytest.mark.parametrize("name", STUDIES)
def test_the_steps_behind_a_fit(recording, name):
    provenance = recording.provenance
    fit = last_fit(provenance, name)
    found = {
        (
            step.step,
            len(learned_steps.seen_rows(provenance, step)),
            learned_steps.used_outcome(step, fit),
        )
        for step in learned_steps.steps(provenance, fit)
    }
    assert found == STUDIES[name][1]
    if not any(outcome for _, _, outcome in found):
        assert not fit.outcome.columns & fit.features.columns


def test_nothing_is_lost(recording):
    assert recording.status == 0, recording.stderr
    assert not (found := [f"{g.file}: {g.message}" for g in gaps(recording.provenance)]), found


def test_a_step_has_the_place_where_it_saw_its_rows_and_arrives_in_a_later_script(
    rscript, tmp_path
):
    write_study(
        tmp_path,
        {
            "clean.R": """
                d <- read.csv("plots.csv")
                usual <- mean(d$frost, na.rm = TRUE)
                d$frost[is.na(d$frost)] <- usual
                write.csv(d, "clean.csv")
            """,
            "fit.R": """
                d <- read.csv("clean.csv")
                lm(crop ~ frost, d)
                lm(crop ~ rain, d)
            """,
        },
    )
    record(tmp_path, "clean.R", rscript, tmp_path / "trace")
    provenance = record(tmp_path, "fit.R", rscript, tmp_path / "trace").provenance
    imputed, plain = (learned_steps.steps(provenance, fit) for fit in provenance.fits)
    assert [(step.step, step.file, step.line) for step in imputed] == [("mean", "clean.R", 2)]
    assert not plain


def test_samples_hold_a_source_and_the_first_fit_at_a_place(rscript, tmp_path):
    (tmp_path / "few.csv").write_text("site,sun,good\na,1.5,0\nb,NA,1\na,3,1\nb,4,0\n")
    (tmp_path / "main.R").write_text(
        'd <- read.csv("few.csv")\nfor (k in 1:2) glm(good ~ sun, binomial, d[4:1, ])\n'
    )
    provenance = record(tmp_path, "main.R", rscript, tmp_path / "trace").provenance
    columns = Samples(tmp_path / "trace").whole
    first, second = provenance.fits
    (source,) = provenance.index.sources(provenance.fitted_rows(first))
    site, sun, _ = columns(source.id)
    assert (site.dtype, site.tolist()) == ("category", [*"abab"])
    assert np.array_equal(sun.values, [1.5, np.nan, 3, 4], equal_nan=True)
    outcome, feature = columns(first.id)
    assert (outcome.dtype, feature.name, feature.tolist()) == ("category", "sun", [4, 3, 1.5])
    assert not columns(second.id)


def test_a_sandwich_variance_is_no_score(run):
    recording = run("""
        m <- lm(crop ~ sun, read.csv("plots.csv"))
        X <- model.matrix(m)
        meat <- crossprod(X * resid(m))
        slope <- sum((X[, 2] * resid(m))^2)
        sse <- crossprod(resid(m))
    """)
    assert [scoring.score.line for scoring in recording.provenance.scorings] == [5]
