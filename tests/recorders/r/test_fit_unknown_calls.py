"""Models of a package that the recorder has never heard of, which make no model frame."""

import subprocess

import pytest

from replaudit.provenance.events import Draw

PACKAGE = """
slope <- function(x, y) unname(qr.solve(cbind(1, as.numeric(as.matrix(x)[, 1])), as.numeric(y)))
line <- function(b, x) b[1] + b[2] * as.numeric(as.matrix(x)[, 1])
sown <- function(b) structure(list(b = b), class = "sown")
sow <- function(formula, data, skip = NULL) {
  data <- as.data.frame(data)
  sown(slope(data[1], data[[all.vars(as.formula(formula))[1]]]))
}
sow_matrix <- function(Y, X) sown(slope(X, Y))
sow_named <- function(data, target) sown(slope(data[1], data[[target]]))
predict.sown <- function(object, newX, ...) line(object$b, newX)
compute <- function(model, rows) list(inputs = as.matrix(rows), result = line(model$b, rows))
cross_predict <- function(model, rows) line(model$b, rows)
thin <- function(model, by) sown(model$b * by)
reap <- function(train, test, y) list(pred = line(slope(train, y), test))
wrap <- function(task) structure(list(inner = lm(crop ~ sun, task$rows)), class = "wrapped")
predict.wrapped <- function(object, newdata, ...) {
  list(type = "response", data = data.frame(response = predict(object$inner, newdata)))
}
drifts <- function(x) {
  changes <- fft(x)
  lm(Re(changes) ~ seq_along(x))$rank
}
shrink <- function(formula, data) {
  rows <- model.frame(formula, data)
  structure(list(b = slope(rows[2], rows[[1]])), class = "shrunk")
}
fold <- function(formula, data) {
  rows <- model.frame(formula, data)
  half <- sample(nrow(rows)) %% 2
  lines <- sapply(0:1, function(k) {
    line(slope(rows[[2]][half != k], rows[[1]][half != k]), rows[[2]])
  })
  structure(list(validation = list(pred = ifelse(half, lines[, 2], lines[, 1]))), class = "sown")
}
coef.shrunk <- function(object, ...) object$b
setClass("Grown", representation(b = "numeric"))
setGeneric("grow", function(x, ...) standardGeneric("grow"))
setMethod("grow", "matrix", function(x, y, ...) new("Grown", b = slope(x, y)))
setMethod("predict", "Grown", function(object, newdata) line(object@b, newdata))
"""
NAMESPACE = """
import(methods, stats)
export(sow, sow_matrix, sow_named, compute, cross_predict, thin, reap, wrap, drifts, shrink)
export(fold)
exportMethods(grow, predict)
S3method(predict, sown)
S3method(predict, wrapped)
S3method(coef, shrunk)
"""
START = """
d <- read.csv("plots.csv")[c("sun", "soil", "crop")]; train <- d[1:150, ]; test <- d[141:200, ]
x <- as.matrix(train[1:2]); z <- as.matrix(test[1:2]); y <- train$crop
m <- sow(crop ~ sun, train); drifts(d$crop); unused <- sow(crop ~ sun, d, skip = 151:200)
"""
# Each predicts the 60 rows of `test`, by a fit that saw 10 of them.
FOLLOWED = [
    "predict(m, test)",
    "predict(sow('crop ~ sun', train), newX = test)",
    "predict(sow(y ~ ., cbind(unname(x), y)), z)",
    "predict(sow_matrix(y, x), z)",
    "predict(sow_matrix(X = model.matrix(crop ~ sun - 1, d)[1:150, , drop = FALSE], y), z)",
    "predict(sow_named(train, 'crop'), test)",
    "compute(m, test[1:2])$result",
    "predict(thin(m, 0.5), test)",
    "reap(x, z, y)$pred",
    "predict(wrap(list(rows = train)), test)$data$response",
    "cbind(1, test$sun) %*% coef(shrink(crop ~ sun, train))",
    "predict(grow(x, y), z)",
    "predict(rpart::rpart(crop ~ sun, train), test)",
    "predict(nnet::nnet(x, nnet::class.ind(y > 5), size = 1, trace = FALSE), z)[, 2]",
    "predict(smooth.spline(train$sun, y), test$sun)$y",
]
LOST = ["predict(unused, test)", "cross_predict(m, test)"]


@pytest.fixture(scope="module")
def attach(rscript, tmp_path_factory):
    """Installs the package, and gives the code that attaches it."""
    source, library = tmp_path_factory.mktemp("farm"), tmp_path_factory.mktemp("library")
    (source / "R").mkdir()
    (source / "R/farm.R").write_text(PACKAGE)
    (source / "NAMESPACE").write_text(NAMESPACE)
    (source / "DESCRIPTION").write_text("Package: farm\nVersion: 1.0\nImports: methods, stats\n")
    install = [rscript.with_name("R"), "CMD", "INSTALL", "--no-test-load", "-l", library, source]
    subprocess.run(install, check=True, capture_output=True)
    return f'set.seed(1); library(farm, lib.loc = "{library}")'


@pytest.fixture(scope="module")
def recording(run, attach):
    scores = (f"p <- {code}; mean((p - test$crop)^2)" for code in FOLLOWED + LOST)
    return run(attach + START + "\n".join(scores), compare=True)


def test_the_folds_that_a_model_draws_are_its_own(run, attach):
    recording = run(f"""
        {attach}; d <- read.csv("plots.csv")
        m <- fold(crop ~ sun, d); mean((m$validation$pred - d$crop)^2)
    """)
    [fit] = recording.provenance.fits
    [folds] = (draw for draw in recording.provenance.trace.all(Draw) if draw.resample)
    assert folds.id in fit.draws
    assert (recording.scores(), recording.gaps) == ([(200, 0, 0)], [])


def test_only_predictions_of_unknown_rows_are_gaps(recording):
    first = START.count("\n") + 1 + len(FOLLOWED)
    assert [int(gap.split(":")[0]) for gap in recording.gaps] == [first, first + 1], recording.gaps
    assert "`skip`" in recording.gaps[0]


def test_fits_and_predictions_have_their_rows(recording):
    assert recording.status == 0, recording.stderr
    lines = enumerate(FOLLOWED, START.count("\n") + 1)
    found = {code: recording.scores(line) for line, code in lines}
    assert found == {code: [(60, 10, 0)] for code in FOLLOWED}
