"""plyr, reshape2, and other ways in which studies build their tables and models by hand."""

import pytest

OPENING = """
library(plyr)
library(reshape2)
d <- read.csv("plots.csv")
d$block <- rep(1:20, each = 10)
train <- d[1:150, ]
test <- d[151:200, ]
m <- lm(crop ~ sun, train)
n <- 1000 # plyr hides this behind its own count of pieces.
predict.wrapped <- function(object, rows, ...) unname(predict(object$inner, rows))
predict.by_hand <- function(object, rows, ...) drop(cbind(1, rows$sun) %*% coef(object$inner))
"""
HELD_OUT, IN_FIT = (50, 0, 0), (50, 50, 0)
# A line of a study, and the rows, fitted rows and mismatched rows of each score that it makes.
STUDIES = {
    "ddply transform": (
        'x <- ddply(test, "site", transform, z = crop * n); mean((predict(m, x) - x$z)^2)',
        [HELD_OUT],
    ),
    "ddply keeps the order of its pieces": (
        'x <- ddply(test, "site", mutate, z = 1); mean((predict(m, test) - x$crop)^2)',
        [(50, 0, 50)],
    ),
    "folds by ldply": (
        "x <- ldply(0:3, function(k) { out <- d$id %% 4 == k; "
        "data.frame(p = predict(lm(crop ~ sun, d[!out, ]), d[out, ]), y = d$crop[out]) }); "
        "mean((x$p - x$y)^2)",
        [(200, 0, 0)],
    ),
    "a model for each piece": (
        'x <- ddply(d, "site", function(g) data.frame(p = fitted(lm(crop ~ sun, g)), y = g$crop)); '
        "mean((x$p - x$y)^2)",
        [(200, 200, 0)],
    ),
    "means by summarise": (
        'x <- ddply(d, "block", summarise, crop = mean(crop), sun = mean(sun)); '
        "mean((predict(lm(crop ~ sun, x[1:15, ]), x[11:20, ]) - x$crop[11:20])^2)",
        [(10, 5, 0)],
    ),
    "means by a function": (
        'x <- ddply(d, "block", function(g) c(y = mean(g$crop), s = mean(g$sun))); '
        "mean((predict(lm(y ~ s, x[1:15, ]), x[16:20, ]) - x$y[16:20])^2)",
        [(5, 0, 0)],
    ),
    "arrange and rbind.fill": (
        "x <- arrange(rbind.fill(test[26:50, ], train[1:25, -1]), soil); "
        "mean((predict(m, x) - x$crop)^2)",
        [(50, 25, 0)],
    ),
    "join": (
        'x <- join(data.frame(id = test$id, p = predict(m, test))[50:1, ], d, by = "id"); '
        "mean((x$p - x$crop)^2)",
        [HELD_OUT],
    ),
    "recoded labels": (
        "y <- mapvalues(test$good, 0:1, 1:0); "
        "mean((predict(glm(good ~ sun, binomial, d), test) < 0) == y)",
        [IN_FIT],
    ),
    "melt and ddply": (
        "x <- cbind(test, a = predict(m, test), b = predict(lm(crop ~ soil, d), test)); "
        'x <- melt(x[c("crop", "a", "b")], id = "crop"); '
        'ddply(x, "variable", summarise, e = mean((crop - value)^2))$e',
        [HELD_OUT, IN_FIT],
    ),
    "a melted matrix": (
        "x <- melt(cbind(a = predict(m, test), b = predict(lm(crop ~ soil, d), test))); "
        "mean((x$value - rep(test$crop, 2))^2)",
        [(100, 50, 0)],
    ),
    "a method that wraps a model": (
        'w <- structure(list(inner = m), class = "wrapped"); '
        "mean((predict(w, test) - test$crop)^2)",
        [HELD_OUT],
    ),
    "a method that multiplies": (
        'w <- structure(list(inner = lm(crop ~ sun, d)), class = "by_hand"); '
        "mean((predict(w, rows = test) - test$crop)^2)",
        [IN_FIT],
    ),
    "a column of NA filled by folds": (
        "x <- d; x$p <- NA; for (s in unique(x$site)) "
        "x$p[x$site == s] <- predict(lm(crop ~ sun, x[x$site != s, ]), x[x$site == s, ]); "
        "mean((x$p - x$crop)^2)",
        [(200, 0, 0)],
    ),
    "an outcome of NA filled by conditions": (
        "x <- d; x$y <- NA; x$y[x$crop > 5] <- 1; x$y[x$crop <= 5] <- 0; "
        "mean((predict(lm(y ~ sun, x[1:150, ]), x[151:200, ]) - x$y[151:200])^2)",
        [HELD_OUT],
    ),
    "a feature of NA filled by which": (
        'x <- d; x[, "z"] <- NA; x[which(x$sun > 0), "z"] <- "up"; x$z[is.na(x$z)] <- "down"; '
        "mean((predict(lm(crop ~ z, x[1:150, ]), x[151:200, ]) - x$crop[151:200])^2)",
        [HELD_OUT],
    ),
    "a column of NA filled from another table": (
        "x <- d; x$z <- NA; by_site <- aggregate(soil ~ site, train, mean); "
        "for (k in 1:4) x$z[x$site == by_site$site[k]] <- by_site$soil[k]; "
        "mean((predict(lm(crop ~ z, x[1:150, ]), x[151:200, ]) - x$crop[151:200])^2)",
        [HELD_OUT],
    ),
    "rows bound from vectors": (
        "x <- NULL; for (i in 1:50) x <- rbind(x, c(predict(m, test[i, ]), test$crop[i])); "
        "mean((x[, 1] - x[, 2])^2)",
        [HELD_OUT],
    ),
    "rows bound from lists": (
        "x <- do.call(rbind, lapply(1:50, function(i) "
        "data.frame(p = predict(m, train[i, ]), y = train$crop[i]))); mean((x$p - x$y)^2)",
        [IN_FIT],
    ),
    "copies made after the split": (
        "x <- rbind(train, train[rep(which(train$good == 1), 2), ]); "
        "mean((predict(lm(crop ~ sun, x), test) - test$crop)^2)",
        [HELD_OUT],
    ),
    "copies made before the split": (
        "x <- d[rep(1:200, 2), ]; "
        "mean((predict(lm(crop ~ sun, x[1:350, ]), x[351:400, ]) - x$crop[351:400])^2)",
        [IN_FIT],
    ),
    "trend lines": (
        "pdf(NULL); plot(crop ~ sun, d); abline(lm(crop ~ sun, d)); lines(lowess(d$sun, d$crop)); "
        "print(ggplot2::ggplot(d, ggplot2::aes(sun, crop)) + ggplot2::geom_smooth()); 0",
        [],
    ),
}


@pytest.fixture(scope="module")
def recording(run):
    lines = (f"print(round({{ {code} }}, 6))" for code, _ in STUDIES.values())
    return run(OPENING + "\n".join(lines), compare=True)


def test_nothing_is_lost(recording):
    assert (recording.status, recording.gaps) == (0, [])


@pytest.mark.parametrize(("line", "name"), list(enumerate(STUDIES, OPENING.count("\n"))))
def test_each_score_has_its_true_rows(recording, line, name):
    assert recording.scores(line) == STUDIES[name][1]


def test_a_summary_has_only_the_columns_that_went_into_it(recording):
    summaries = [fit for fit in recording.provenance.fits if fit.rows == 15]
    assert [(fit.outcome.columns, fit.features.columns) for fit in summaries] == [
        ({"crop"}, {"sun"})
    ] * 2
