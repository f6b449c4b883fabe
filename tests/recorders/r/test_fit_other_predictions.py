"""Predictions that do not come from predict() on one model."""

import pytest

STUDY = """
    d <- read.csv("plots.csv"); a <- d[1:150, ]; b <- d[141:200, ]; x <- c("sun", "soil")
    mean((rpart::xpred.rpart(rpart::rpart(crop ~ sun, a), 3)[, 2] - a$crop)^2)
    mean((predict(ppr(as.matrix(a[x]), a$crop, nterms = 1), b[x]) - b$crop)^2)
    grow <- function(rows) caret::train(rows[x], rows$crop, "lm", trControl = once)
    once <- caret::trainControl("none"); models <- list(all = grow(a), few = grow(a[1:100, ]))
    both <- predict(models, b)
    mean((both$all - b$crop)^2); mean((both$few - b$crop)^2)
    e <- caret::extractPrediction(models, b[x], b$crop)
    with(e[e$dataType == "Test" & e$object == "all", ], mean((pred - obs)^2))
    with(subset(e, dataType == "Training" & object == "few"), mean((pred - obs)^2))
"""


@pytest.fixture(scope="module")
def recording(run):
    return run(STUDY)


@pytest.mark.parametrize(
    ("line", "scores"),
    [
        (2, [(150, 0, 0)]),
        (3, [(60, 10, 0)]),
        (7, [(60, 10, 0), (60, 0, 0)]),
        (9, [(60, 10, 0)]),
        (10, [(150, 100, 0)]),
    ],
)
def test_their_rows_are_known(recording, line, scores):
    assert recording.scores(line) == scores
    assert not recording.gaps


def test_normal_equations_leave_a_gap_where_they_predict_other_rows(run):
    recording = run("""
        d <- read.csv("plots.csv"); all <- cbind(1, d$sun); X <- all[1:150, ]; y <- d$crop[1:150]
        b <- solve(t(X) %*% X) %*% t(X) %*% y
        variance <- sum((y - X %*% b)^2) / 148
        mean((all[151:200, ] %*% b - d$crop[151:200])^2)
        b <- solve(crossprod(X), crossprod(X, y)); p <- all[151:200, ] %*% b
        sqrt(mean((d$crop[151:200] - p)^2))
    """)
    assert [gap.split(":")[0] for gap in recording.gaps] == ["4", "6"]
