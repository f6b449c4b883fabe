"""Arguments that change which rows a library fits or predicts, and draws that change nothing.

A line that ends in `#> ROWS/FITTED` has scores of so many rows, so many of them in the fit. One
that ends in `#> gap NAME` has a gap that names that argument. There is no other gap.
"""

import re
from textwrap import dedent

import pytest

from replaudit.provenance.events import Draw
from replaudit.provenance.gaps import gaps

START = """
d <- read.csv("plots.csv")[-5]
d$kind <- factor(d$good, labels = c("poor", "rich"))
i <- 1:150
w <- d$w <- as.numeric(d$id %in% i)
train <- d[i, ]
test <- d[-i, ]
x <- as.matrix(d[c("sun", "soil")])
mse <- function(p, part) mean((p - part$crop)^2)
"""

STUDIES = {
    "settings": """
        grid <- expand.grid(trees = 5:30, try = 1)
        m <- randomForest::randomForest(x[i, ], train$kind, ntree = grid$trees[2],
          classwt = 1 / table(train$kind), strata = train$kind, sampsize = c(20, 20))
        mean(predict(m, x[-i, ]) == test$kind) #> 50/0
        m <- glm(good ~ sun, binomial, train, control = list(maxit = 9))
        m <- glm(good ~ sun, binomial(), train, start = coef(m), weights = rep(2, 150))
        mean((predict(m, test) > 0) == test$good) #> 50/0
        m <- glmnet::glmnet(x[i, ], train$crop, lambda = 200:1 / 100)
        mse(predict(m, x[-i, ], s = 0.333, exact = TRUE, x = x[i, ], y = train$crop), test) #> 50/0
        m <- nlme::lme(crop ~ sun, train, ~ 1 | site, control = nlme::lmeControl(opt = "optim"))
        mse(predict(m, test), test) #> 50/0
        m <- ppr(crop ~ sun + soil, data = train, weights = id, nterms = 1)
        mse(predict(m, test), test) #> 50/0
    """,
    "weights": """
        m <- lm(crop ~ sun, d, weights = w)
        mse(predict(m, test), test) #> 50/0
        mse(fitted(m), d) #> 200/150
        mse(step(m, trace = 0)$fitted.values[-i], test) #> 50/0
        mse(predict(glm(crop ~ sun, data = d, weights = 1 * (id <= 150)), test), test) #> 50/0
        mse(predict(rpart::rpart(crop ~ sun, d, w), test), test) #> 50/0
        mse(predict(mgcv::gam(crop ~ s(sun), data = d, weights = w), test), test) #> 50/0
        mse(predict(glmnet::glmnet(x, d$crop, weights = 2 * w), x[-i, ], s = 0), test) #> 50/0
        m <- nnet::nnet(x, d$crop, w, size = 1, linout = TRUE, trace = FALSE)
        mse(predict(m, x[-i, ]), test) #> 50/0
        m <- ranger::ranger(crop ~ sun, d, 5, case.weights = w, holdout = TRUE)
        mse(predict(m, d)$predictions, d) #> 200/150
        mse(m$predictions[-i], test) #> 50/0
        m <- ranger::ranger(crop ~ sun, d, 2, inbag = list(w, w))
        mse(predict(m, test)$predictions, test) #> 50/0
        m <- gbm::gbm(crop ~ sun, "gaussian", d, w, n.trees = 5)
        mse(predict(gbm::gbm.more(m, 2), test, 7), test) #> 50/0
        mse(predict(ppr(crop ~ sun, data = d, weights = w, nterms = 1), test), test) #> 50/0
        mse(predict(fixest::feols(crop ~ sun, d, weights = ~w), test), test) #> 50/0
        m <- glm(w * cbind(good, 1 - good) ~ sun, binomial, d)
        mean((predict(m, test) > 0) == test$good) #> 50/0
        m <- MASS::lda(d[3:4], d$kind, subset = i)
        mean(predict(m, test[3:4])$class == test$kind) #> 50/0
    """,
    "watched": """
        library(randomForest)
        m <- randomForest(x, d$kind, x[-i, ], test$kind, ntree = 5) #> 50/50
        m <- randomForest(crop ~ sun + soil, train, xtest = test[3:4], ntree = 5)
        mse(m$test$predicted, test) #> 50/0
        m <- gbm::gbm(crop ~ sun, "gaussian", d, n.trees = 5, train.fraction = 0.75) #> 50/0
        mse(m$fit, d) #> 200/150
        m <- glmnet::cv.glmnet(x, d$crop, foldid = rep(1:4, 50), keep = TRUE) #> 50/0
        mse(m$fit.preval[, 9], d) #> 200/0
        glmnet::assess.glmnet(m, x[-i, ], test$crop)$mse #> 50/50
        m <- rfcv(x[i, ], train$crop, cv.fold = 3, ntree = 2) #> 50/0
        p <- predict(e1071::svm(x, d$kind, probability = TRUE), x[-i, ], probability = TRUE)
        mean((attr(p, "probabilities")[, "rich"] - test$good)^2) #> 50/50
        p <- class::knn(x[i, ], x[-i, ], train$kind, 3, prob = TRUE)
        mean((ifelse(p == "rich", attr(p, "prob"), 1 - attr(p, "prob")) - test$good)^2) #> 50/0
        library(xgboost)
        boxed <- function(rows, ...) xgb.DMatrix(x[rows, ], d$crop[rows], ..., nthread = 1)
        m <- xgb.train(list(nthread = 1), boxed(1:200, weight = w), 2)
        mse(predict(m, x[-i, ]), test) #> 50/0
        m <- xgb.train(list(nthread = 1), boxed(141:160), 2, xgb_model = m)
        mse(predict(m, x[131:170, ]), d[131:170, ]) #> 40/30
    """,
    "wrapped": """
        library(caret)
        once <- trainControl(index = list(a = i), indexOut = list(a = 151:200), indexFinal = i)
        m <- train(crop ~ sun, d, "lm", trControl = once) #> 50/0
        mse(predict(m), d) #> 200/150
        mse(predict(m$finalModel), train) #> 150/150
        none <- trainControl("none")
        mse(predict(train(x, d$crop, "lm", weights = w, trControl = none), x[-i, ]), test) #> 50/0
        m <- train(x, d$crop, "rf", weights = w, trControl = none, ntree = 30)
        mse(predict(m, x[-i, ]), test) #> 50/50
        mse(m$finalModel$predicted, d) #> 200/0
        m <- train(recipes::recipe(crop ~ sun, train), train, "lm", trControl = none)
        mse(predict(m, d), d) #> 200/150
        library(parsnip)
        m <- fit(rand_forest("regression", trees = 30), crop ~ sun, train)
        mse(m$fit$predictions, train) #> 150/0
        m <- fit(linear_reg(), crop ~ sun, d, case_weights = importance_weights(w))
        mse(predict(m, test)$.pred, test) #> 50/0
        mse(predict(ipred::bagging(crop ~ sun, train, nbagg = 30)), train) #> 150/0
    """,
    "unknown": """
        m <- nnet::nnet(x, d$crop, size = 1, linout = TRUE, trace = FALSE)
        m <- nnet::nnet(x[i, ], train$crop, size = 1, Wts = m$wts, trace = FALSE) #> gap Wts
        m <- ppr(crop ~ sun, data = d, nterms = 1, holdout = 151:200) #> gap holdout
        mse(predict(m, test), test) #> 50/None
        m <- e1071::svm(crop ~ sun, d, validation = list(test)) #> gap validation
        forest <- parsnip::rand_forest("regression", trees = 5)
        forest <- parsnip::set_engine(forest, "ranger", case.weights = !!w)
        m <- parsnip::fit(forest, crop ~ sun, d) #> gap case.weights
        predict.line <- function(object, rows) rows / 10
        m <- lm(crop ~ sun, d)
        class(m) <- c("line", class(m))
        mean((predict(m, rows = 200:1) - d$crop)^2) #> gap rows
        mse(predict(lm(crop ~ sun, train), unseen = test), train) #> 150/150
    """,
}

DRAWS = """
    none <- caret::trainControl("none")
    m <- glmnet::glmnet(x, d$crop)
    m <- rpart::rpart(crop ~ sun, d)
    m <- caret::train(crop ~ sun, d, "lm", trControl = none)
    m <- caret::train(crop ~ sun, d, "lm", trControl = caret::trainControl("cv", 2))
    m <- gbm::gbm(crop ~ sun, "gaussian", d, n.trees = 2, bag.fraction = 1)
    boxed <- xgboost::xgb.DMatrix(x, d$crop, nthread = 1)
    m <- xgboost::xgb.train(list(nthread = 1), boxed, 2)
    m <- ranger::ranger(crop ~ sun, d, 2, seed = 3)
    m <- ranger::ranger(crop ~ sun, d, 2) # drawn
    m <- gbm::gbm(crop ~ sun, "gaussian", d, n.trees = 2) # drawn
    m <- xgboost::xgb.train(list(nthread = 1, subsample = 0.5), boxed, 2) # drawn
    m <- caret::train(x, d$crop, "rf", trControl = none, ntree = 2) # drawn
    m <- glmnet::cv.glmnet(x, d$crop, nfolds = 3) # drawn
"""


def marks(code, pattern):
    lines = enumerate(dedent(code).lstrip("\n").splitlines(), 1)
    return {number: found for number, line in lines if (found := re.search(pattern, line))}


@pytest.fixture(scope="module")
def recording(run):
    files = {f"{name}.R": code for name, code in ({"draws": DRAWS} | STUDIES).items()}
    main = "\n".join(f'source("start.R"); source("{file}")' for file in files)
    recording = run(main, files | {"start.R": START})
    assert recording.status == 0, recording.stderr
    return recording


@pytest.mark.parametrize("name", STUDIES)
def test_each_score_has_its_true_rows_or_a_gap(recording, name):
    file, provenance = f"{name}.R", recording.provenance
    found = {
        (place.line, f"{scoring.rows}/{scoring.in_fit}")
        for scoring in provenance.scorings
        if scoring.predictions and not scoring.mismatched
        for place in scoring.score.site
        if place.file == file
    }
    assert found == {(n, m[1]) for n, m in marks(STUDIES[name], r"#> (\d+/\w+)").items()}
    lost = {gap.line: gap.message for gap in gaps(provenance) if gap.file in (file, "start.R")}
    named = marks(STUDIES[name], r"#> gap (.+)")
    assert lost.keys() == named.keys(), lost
    assert all(f"`{named[line][1]}`" in message for line, message in lost.items())


def test_a_fit_rests_only_on_draws_that_can_change_it(recording):
    provenance = recording.provenance
    fits = [fit for fit in provenance.fits if fit.file == "draws.R" and not fit.search]
    assert len(fits) == 12
    assert {fit.line for fit in fits if fit.all_draws} == marks(DRAWS, "# drawn").keys()
    assert not any(draw.seeded for draw in provenance.trace.all(Draw))


def test_fits_that_differ_only_in_their_weights_have_different_digests(run):
    recording = run("""
        d <- read.csv("plots.csv"); x <- cbind(d$sun, d$soil)
        for (k in c(1, 1, 2)) {
          w <- 1 + d$id %% 3 * k
          lm(crop ~ sun, d, weights = w)
          glm.fit(x, d$crop, w)
          nls(crop ~ a + b * sun, d, list(a = 1, b = 1), weights = w)
          ranger::ranger(crop ~ sun, d, case.weights = w, num.trees = 2)
          fixest::feols(crop ~ sun, d, weights = w)
          xgboost::xgb.train(list(), xgboost::xgb.DMatrix(x, label = d$crop, weight = w), 1)
        }
    """)
    digests = [fit.digest for fit in recording.provenance.fits]
    first, again, other = digests[:6], digests[6:12], digests[12:]
    assert again == first
    assert [a != b for a, b in zip(first, other, strict=True)] == [True] * 6
