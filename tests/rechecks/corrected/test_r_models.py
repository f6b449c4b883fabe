"""Each study also works out its mended number, and prints it after the word "mended"."""

import random

import pytest
from auditing import corrected

OPENING = """\
d <- read.csv("plots.csv")
d$sick <- factor(ifelse(d$blight == 1, "yes", "no"))
set.seed(1)
picked <- sort(sample(nrow(d), 200))
train <- d[picked, ]
test <- d[-picked, ]
mended <- function(x) cat("mended", format(x, digits = 10), "\\n")
"""


@pytest.fixture
def study(rechecks):
    return lambda *lines: rechecks("study.R", OPENING + "\n".join(lines))


def test_models_and_scores_of_many_kinds(study):
    ways = [
        'mean(ifelse(predict(glm(sick ~ log(rain) + soil, binomial, {0}), test, type = "response")'
        ' > 0.4, "yes", "no") == test$sick)',
        'mean(predict(rpart::rpart(sick ~ ., {0}[c("sick", "rain", "soil")]), test, type = "class")'
        " != test$sick)",
        "mean(abs(predict(lm(crop ~ poly(rain, 2) * soil, {0}, weights = plot), test)"
        " - test$crop))",
        "mean((predict(glmnet::glmnet(as.matrix({0}[xs]), {0}$crop), as.matrix(test[xs]), s = cost)"
        " - test$crop)^2)",
        "mean(predict(MASS::lda(soil ~ rain + slope, {0}), test)$class == test$soil)",
        "mean(predict(e1071::svm(sick ~ rain + slope, {0}, cost = cost), test[xs]) == test$sick)",
        "mean((predict(lme4::lmer(crop ~ rain + (1 | soil), {0}), test) - test$crop)^2)",
        'pROC::auc(test$sick, predict(e1071::naiveBayes({0}[xs], {0}$sick), test, "raw")[, 2])',
        "mean((predict(ranger::ranger(crop ~ rain, {0}, seed = 1), test)$predictions"
        " - test$crop)^2)",
        'mean(predict(caret::train(sick ~ rain, {0}, method = "glm", trControl = plain), test)'
        " == test$sick)",
        "mean(class::knn({0}[xs], test[xs], {0}$sick, k = 1) == test$sick)",
        "mean((predict(step(lm(crop ~ rain + slope + plot + fire, {0}), trace = 0), test)"
        " - test$crop)^2)",
        "mean((predict(xgboost::xgboost(as.matrix({0}[xs]), {0}$crop, nrounds = 3, nthreads = 1),"
        " as.matrix(test[xs])) - test$crop)^2)",
        "mean((predict(xgboost::xgb.train(list(nthread = 1), packed({0}), 3), packed(test))"
        " - test$crop)^2)",
        "yardstick::accuracy(parsnip::augment(parsnip::fit(flow, {0}), test), sick, .pred_class)"
        "$.estimate",
    ]
    found, mended = study(
        'xs <- c("rain", "slope")',
        "cost <- 0.5",
        "scaled <- recipes::step_normalize(recipes::recipe(sick ~ rain + slope, head(d)), rain)",
        "flow <- workflows::workflow(scaled, parsnip::logistic_reg())",
        "packed <- function(rows) xgboost::xgb.DMatrix(as.matrix(rows[xs]), label = rows$crop)",
        'plain <- caret::trainControl("none")',
        *(f"cat('test', {way.format('d')}, '\\n')" for way in ways),
        *(f"mended({way.format('train')})" for way in ways),
    )
    assert corrected(found) == pytest.approx(mended, rel=1e-4)


def test_an_unused_split_is_the_one_that_is_used(study):
    found, mended = study(
        "model <- glm(blight ~ rain + soil, binomial, train)",
        "print(table(fitted(model) > 0.5, train$blight)) # test accuracy",
        'saveRDS(test, "later.rds")',
        "p <- plogis(drop(model.matrix(~ rain + soil, test) %*% coef(model)))",
        "mended(mean((p > 0.5) == test$blight))",
    )
    assert corrected(found) == pytest.approx(mended)


def test_steps_are_learned_again(study):
    lines = [
        'steps <- caret::preProcess({0}[xs], c("medianImpute", "pca"), pcaComp = 2)',
        "e <- cbind(predict(steps, d[xs]), crop = d$crop)",
        "model <- lm(crop ~ ., e[picked, ])",
        "{1}(mean((predict(model, e[-picked, ]) - test$crop)^2))",
    ]
    found, mended = study(
        'xs <- c("rain", "slope", "frost")',
        *(line.format("d", "print") for line in lines),
        *(line.format("train", "mended") for line in lines),
    )
    assert corrected(found) == pytest.approx(mended)
    assert found[0].reported != pytest.approx(mended[0])


def test_a_filter_by_correlation_is_run_again_in_each_fold(rechecks):
    fold = """
        for (k in 1:5) {{
          {0}
          model <- lm(y ~ ., wide[folds != k, c("y", best)])
          errors[k] <- mean((predict(model, wide[folds == k, ]) - wide$y[folds == k])^2)
        }}
    """
    choose = "best <- names(sort(abs(cor(wide[{0}, -1], wide$y[{0}]))[, 1], TRUE))[1:8]"
    rng = random.Random(1)
    rows = [",".join(f"{rng.gauss(0, 1):.3f}" for _ in range(121)) for _ in range(60)]
    header = ",".join(["y", *(f"g{k}" for k in range(120))])
    source = f"""
        wide <- read.csv("wide.csv")
        folds <- rep(1:5, 12)
        errors <- numeric(5)
        {choose.format("")}
        {fold.format("")}
        print(mean(errors))
        {fold.format(choose.format("folds != k"))}
        cat("mended", mean(errors), "\\n")
    """
    found, mended = rechecks("study.R", source, {"wide.csv": "\n".join([header, *rows])})
    assert corrected(found) == pytest.approx(mended, rel=1e-5)
    assert found[0].reported < found[0].low


def test_copies_and_imputation_move_inside_the_split(study):
    found, _ = study(
        'more <- caret::upSample(d[c("rain", "slope")], factor(d$fire))',
        "part <- sample(nrow(more), 400)",
        "forest <- randomForest::randomForest(Class ~ ., more[part, ], ntree = 30)",
        'print(pROC::auc(more$Class[-part], predict(forest, more[-part, ], "prob")[, 2]))',
        'full <- mice::complete(mice::mice(d[c("crop", "frost", "rain")], 1, printFlag = FALSE))',
        "line <- lm(crop ~ frost + rain, full[picked, ])",
        "print(mean((predict(line, full[-picked, ]) - test$crop)^2))",
    )
    copied, imputed = corrected(found)
    # Fire is pure noise.
    assert copied < 0.7 < 0.95 < found[0].reported
    assert imputed == pytest.approx(found[1].reported, rel=0.1)


def test_optimism_comes_from_the_resamples_that_the_loop_drew(study):
    loop = [
        "set.seed(2)",
        "for (b in 1:30) {{",
        "  drawn <- d[sample(nrow(d), replace = TRUE), ]",
        "  model <- rpart::rpart(crop ~ rain + slope, {0}, xval = 0)",
        "  gap[b] <- error(model, drawn) - error(model, d)",
        "}}",
    ]
    found, mended = study(
        "error <- function(model, rows) mean((predict(model, rows) - rows$crop)^2)",
        "gap <- numeric(30) # optimism",
        *(line.format("d") for line in loop),
        "apparent <- error(model, d)",
        *(line.format("drawn") for line in loop),
        "mended(apparent - mean(gap))",
    )
    assert corrected(found[:1]) == pytest.approx(mended)
    assert found[0].corrected > found[0].reported
    assert "30 of the resamples that the loop drew" in found[0].method


def test_a_loop_that_resets_its_seed_gets_new_resamples(study):
    (found, *_), (mended,) = study(
        "slope <- function(b) {",
        "  set.seed(1)",
        "  coef(lm(crop ~ rain, d[sample(nrow(d), replace = TRUE), ]))[[2]]",
        "}",
        "print(sd(sapply(1:20, slope)))",
        "mended(coef(summary(lm(crop ~ rain, d)))[2, 2])",
    )
    assert (found.estimates[0].name, found.reported) == ("rain", 0)
    assert found.corrected == pytest.approx(mended, rel=0.2)


def test_a_realigned_score_is_not_ranked_against_an_in_sample_one(rechecks):
    (misaligned, *_), mended = rechecks(
        "study.R",
        """
        d <- read.csv("plots.csv")
        train <- d[1:200, ]; test <- d[201:300, ]
        print(mean((predict(lm(crop ~ rain, train), test[100:1, ]) - test$crop)^2))
        print(mean((predict(lm(crop ~ rain + slope, d), test) - test$crop)^2))
        b <- qr.solve(cbind(1, train$rain, train$slope), train$crop)
        cat("mended", mean((b[1] + b[2] * test$rain + b[3] * test$slope - test$crop)^2), "\\n")
        """,
    )
    assert misaligned.estimates[1].corrected == pytest.approx(mended[0], rel=1e-5)


def test_a_search_of_one_candidate_tuned_nothing(rechecks):
    (found,), mended = rechecks(
        "study.R",
        """
        d <- read.csv("plots.csv")
        m <- caret::train(crop ~ rain, d[1:200, ], "lm", trControl = caret::trainControl("cv", 2))
        cat("training MSE", mean((predict(m) - d$crop[1:200])^2), "\\n")
        test <- d[101:150, ]
        print(mean((predict(lm(crop ~ rain, d[1:200, ]), test) - test$crop)^2))
        b <- qr.solve(cbind(1, d$rain)[c(1:100, 151:200), ], d$crop[c(1:100, 151:200)])
        cat("mended", mean((b[1] + b[2] * test$rain - test$crop)^2), "\\n")
        """,
    )
    assert found.corrected == pytest.approx(mended[0], rel=1e-5)


def test_a_draw_that_was_never_made_gets_a_reason(rechecks):
    (found,), _ = rechecks(
        "study.R",
        """
        d <- read.csv("plots.csv")
        slope <- function(rows) coef(lm(crop ~ rain, d))
        print(replicate(10, slope(d[sample(300, replace = TRUE), ])))
        """,
    )
    assert found.reason == "The run does not show which rows the loop was meant to draw."
