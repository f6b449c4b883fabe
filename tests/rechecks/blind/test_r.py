"""Whole audits of R studies with the blind rerun on."""

import subprocess

import pytest
from auditing import write_study


def outcomes(audit):
    """What the reruns showed at each line. An undecided score gives its reason."""
    found = {}
    for score in audit.scores:
        if score.blind:
            found.setdefault(score.line, set()).add(score.blind.reason or score.blind.outcome)
    return found


def unchanged(*lines):
    return {line: {"unchanged"} for line in lines}


def test_unseeded_models_on_splits_that_are_stratified_by_hand(r):
    audit = r(
        """
        d <- read.csv("plots.csv")
        held <- c(sample(which(d$blight == 1), 50), sample(which(d$blight == 0), 50))
        train <- d[-held, ]
        test <- d[held, ]
        whole <- randomForest::randomForest(factor(blight) ~ rain + slope, d, ntree = 20)
        forest <- randomForest::randomForest(factor(blight) ~ rain + slope, train, ntree = 20)
        mean(predict(forest, test) == test$blight)
        p <- predict(glm(blight ~ rain, binomial, train), test, type = "response")
        -mean(test$blight * log(p) + (1 - test$blight) * log(1 - p))
        fold <- integer(nrow(d))
        for (class in 0:1) {
          rows <- which(d$blight == class)
          fold[rows] <- sample(rep_len(1:3, length(rows)))
        }
        for (k in 1:3) {
          net <- nnet::nnet(blight ~ rain + slope, d[fold != k, ], size = 2, trace = FALSE)
          print(mean((d$blight[fold == k] - predict(net, d[fold == k, ]))^2))
        }
        parts <- lapply(split(d, d$blight), function(g) g[sample(nrow(g), 40), ])
        test <- do.call(rbind, parts)
        m <- lm(blight ~ rain, d[!d$plot %in% test$plot, ])
        mean((test$blight - predict(m, test))^2)
        table <- data.table::as.data.table(d)
        held <- table[, .I[sample(.N, 45)], by = blight]$V1
        mean((d$blight[held] - predict(lm(blight ~ slope, d[-held, ]), d[held, ]))^2)
        """,
        blind=600,
    )
    assert outcomes(audit) == unchanged(7, 9, 17, 22, 25)


def test_carets_splits_and_resampling(r):
    audit = r(
        """
        library(caret)
        set.seed(1)
        d <- read.csv("plots.csv")
        d$blight <- factor(d$blight, labels = c("no", "yes"))
        picked <- createDataPartition(d$blight, p = 0.7, list = FALSE)
        m <- glm(blight ~ rain + slope, binomial, d[picked, ])
        pROC::auc(d$blight[-picked], predict(m, d[-picked, ]))
        control <- trainControl("cv", 3, classProbs = TRUE)
        tree <- train(blight ~ rain + slope, d, "rpart", tuneLength = 1, trControl = control)
        print(tree)
        stopifnot(is.null(tree$pred))
        """,
        blind=600,
    )
    assert outcomes(audit) == unchanged(7, 9)


def test_a_search_whose_grid_and_winner_come_from_all_rows(r):
    audit = r(
        """
        d <- read.csv("plots.csv")
        control <- caret::trainControl("cv", 3)
        print(caret::train(crop ~ rain + slope, d, "rpart", trControl = control))
        """,
        blind=600,
    )
    assert outcomes(audit) == unchanged(3)


def test_tidymodels_splits_and_resampling(r):
    audit = r(
        """
        set.seed(1)
        d <- readr::read_csv("plots.csv")
        folds <- rsample::vfold_cv(d, 3, strata = crop)
        results <- tune::fit_resamples(parsnip::linear_reg(), crop ~ rain + slope, folds)
        stopifnot(!".predictions" %in% names(results))
        print(tune::collect_metrics(results))
        split <- folds$splits[[2]]
        m <- parsnip::fit(parsnip::linear_reg(), crop ~ rain, rsample::analysis(split))
        yardstick::rmse(parsnip::augment(m, rsample::assessment(split)), crop, .pred)
        """,
        blind=600,
    )
    assert outcomes(audit) == unchanged(4, 9)


def test_resampling_of_a_library_that_can_also_watch_rows_itself(r):
    audit = r(
        """
        set.seed(1)
        d <- read.csv("plots.csv")
        trees <- parsnip::set_engine(parsnip::boost_tree("regression", trees = 3), "xgboost")
        results <- tune::fit_resamples(trees, crop ~ rain + slope, rsample::vfold_cv(d, 2))
        """,
        blind=600,
    )
    assert outcomes(audit) == unchanged(4)


def test_the_cross_validations_of_other_libraries(r):
    audit = r(
        """
        set.seed(1)
        d <- read.csv("plots.csv")
        boot::cv.glm(d, glm(crop ~ rain + slope, data = d), K = 3)$delta
        x <- as.matrix(d[c("rain", "slope")])
        lasso <- glmnet::cv.glmnet(x[1:200, ], d$crop[1:200], nfolds = 3)
        mean((d$crop[201:300] - predict(lasso, x[201:300, ]))^2)
        rows <- xgboost::xgb.DMatrix(x, label = d$blight, nthread = 1)
        settings <- list(objective = "binary:logistic", subsample = 0.8, nthread = 1)
        print(xgboost::xgb.cv(settings, rows, nrounds = 4, nfold = 3))
        """,
        blind=600,
    )
    assert outcomes(audit) == unchanged(3, 6, 9)


def test_splits_by_dplyr_and_catools_across_a_script_and_a_report(study):
    files = {
        "1-split.R": """
            library(dplyr)
            d <- data.table::fread("plots.csv")
            d[, wet := rain > 70]
            test <- as_tibble(d) %>% group_by(blight) %>% slice_sample(prop = 0.3) %>% ungroup()
            saveRDS(test, "test.rds")
            write.csv(anti_join(d, test, by = "plot"), "train.csv")
            """,
        "2-report.Rmd": """
            ```{r}
            test <- readRDS("test.rds")
            m <- glm(blight ~ wet + slope, binomial, read.csv("train.csv"))
            mean((test$blight - predict(m, test, type = "response"))^2)
            fitting <- caTools::sample.split(iris$Species, 0.6)
            m <- MASS::lda(Species ~ Sepal.Length, iris[fitting, ])
            mean(predict(m, iris[!fitting, ])$class == iris$Species[!fitting])
            ```
            """,
    }
    assert outcomes(study(files, blind=600)) == unchanged(4, 7)


def test_unseeded_workers(r):
    audit = r(
        """
        library(doParallel)
        d <- read.csv("plots.csv")
        fold <- sample(rep_len(1:3, nrow(d)))
        one <- function(k, d, fold) {
          m <- randomForest::randomForest(crop ~ rain + slope, d[fold != k, ], ntree = 10)
          predict(m, d[fold == k, ])
        }
        truth <- d$crop[order(fold)]
        mean((truth - unlist(mclapply(1:3, one, d, fold, mc.cores = 2)))^2)
        cluster <- makeCluster(2)
        registerDoParallel(cluster)
        errors <- foreach(k = 1:3) %dopar% {
          mean((d$crop[fold == k] - one(k, d, fold))^2)
        }
        future::plan(future::cluster, workers = cluster)
        parts <- future.apply::future_lapply(1:3, one, d, fold, future.seed = TRUE)
        mean(abs(truth - unlist(parts)))
        stopCluster(cluster)
        """,
        blind=600,
    )
    assert outcomes(audit) == unchanged(9, 13, 17)


@pytest.fixture
def formats(tmp_path, rscript):
    """The same plots as files of the authors' own."""
    code = """
        d <- read.csv("plots.csv")
        haven::write_dta(d, "plots.dta")
        openxlsx::write.xlsx(d, "plots.xlsx")
        saveRDS(list(cells = as.matrix(d[3:7])), "plots.rds")
        save(d, file = "plots.RData")
        unlink("formats.R")
        """
    write_study(tmp_path / "study", {"formats.R": code})
    subprocess.run([rscript, "formats.R"], cwd=tmp_path / "study", check=True)


@pytest.mark.usefixtures("formats")
def test_sources_of_any_format(r):
    audit = r(
        """
        d <- haven::read_dta("plots.dta")
        odd <- seq_len(nrow(d)) %% 2 == 1
        mean((d$crop[!odd] - predict(lm(crop ~ rain, d[odd, ]), d[!odd, ]))^2)
        d <- readxl::read_excel("plots.xlsx")
        mean((d$crop[!odd] - predict(lm(crop ~ rain, d[odd, ]), d[!odd, ]))^2)
        d <- as.data.frame(readRDS("plots.rds")$cells)
        mean((d$crop[!odd] - predict(lm(crop ~ rain, d[odd, ]), d[!odd, ]))^2)
        load("plots.RData")
        mean((d$crop[!odd] - predict(lm(crop ~ rain, d[odd, ]), d[!odd, ]))^2)
        data(Boston, package = "MASS")
        m <- lm(medv ~ rm, Boston[1:400, ])
        mean((Boston$medv[401:506] - predict(m, Boston[401:506, ]))^2)
        """,
        blind=600,
    )
    assert outcomes(audit) == unchanged(3, 5, 7, 9, 12)


def test_leaks_that_no_adapter_knows(r):
    audit = r(
        """
        set.seed(1)
        d <- read.csv("plots.csv")
        held <- sample(nrow(d), 100)
        train <- d[-held, ]
        test <- d[held, ]
        nearest <- function(rows) structure(list(rows = rows), class = "nearest")
        predict.nearest <- function(object, newdata) {
          at <- findInterval(newdata$rain, sort(object$rows$rain), all.inside = TRUE)
          object$rows$crop[order(object$rows$rain)][at]
        }
        mean((test$crop - predict(nearest(train), test))^2)
        mean((test$crop - predict(nearest(d), test))^2)  #> held-out-outcomes-used error
        m <- glm(blight ~ rain + slope, binomial, train)
        p <- predict(m, test, type = "response")
        mean((p > mean(train$blight)) == test$blight)
        cutoff <- median(p[test$blight == 1])
        mean((p > cutoff) == test$blight)  #> held-out-outcomes-used error
        f <- predict(lm(crop ~ slope, train), test)
        g <- f * cov(test$crop, test$slope) / cov(f, test$slope)
        mean((test$crop - g)^2) #> held-out-outcomes-used error #> leaky-preprocessing warning
        q <- p * sum(test$blight * test$rain) / sum(p * test$rain) / 2
        y <- test$blight
        -mean(y * log(q) + (1 - y) * log(1 - q))
        """,
        blind=600,
        whole=False,
    )
    changed = {line: {"changed"} for line in (12, 17, 20, 23)}
    assert outcomes(audit) == unchanged(11, 15) | changed


def test_a_loop_that_stops_on_the_test_loss(r):
    audit = r(
        """
        set.seed(1)
        d <- read.csv("plots.csv")
        held <- sample(nrow(d), 100)
        predict.line <- function(object, x) drop(x %*% object$weights)
        x <- cbind(1, (d$rain - 70) / 15, (d$slope - 8) / 3)
        model <- structure(list(weights = c(33, 0, 0)), class = "line")
        best <- Inf
        repeat {
          step <- t(x[-held, ]) %*% (d$crop[-held] - x[-held, ] %*% model$weights) / 2000
          model$weights <- model$weights + as.vector(step)
          loss <- sum(abs(d$crop[held] - x[held, ] %*% model$weights))
          if (loss > best - 0.1) break
          best <- loss
        }
        mean((d$crop[held] - predict(model, x[held, ]))^2)  #> held-out-outcomes-used error
        """,
        blind=600,
        whole=False,
    )
    assert outcomes(audit)[15] == {"changed"}


def test_a_model_that_is_seeded_by_the_clock_is_undecided(r):
    audit = r(
        """
        set.seed(1)
        d <- read.csv("plots.csv")
        held <- sample(nrow(d), 100)
        set.seed(as.numeric(Sys.time()) %% 1000 * 1e6)
        forest <- randomForest::randomForest(crop ~ rain + slope, d[-held, ], ntree = 10)
        mean((d$crop[held] - predict(forest, d[held, ]))^2)
        """,
        blind=600,
    )
    assert outcomes(audit) == {6: {"Its predictions change from run to run by themselves."}}


def test_the_rows_that_gbm_watches(r):
    audit = r(
        """
        d <- read.csv("plots.csv")
        watching <- gbm::gbm(crop ~ rain, "gaussian", d, n.trees = 9, train.fraction = 0.7)
        print(watching$valid.error[9])
        """,
        blind=600,
    )
    assert outcomes(audit) == unchanged(2)


def test_an_outcome_that_came_back_from_an_unknown_function(r):
    audit = r(
        """
        d <- read.csv("plots.csv")
        d <- unserialize(serialize(d, NULL))
        m <- lm(crop ~ rain, d[1:200, ])
        mean((d$crop[201:300] - predict(m, d[201:300, ]))^2)
        """,
        blind=600,
    )
    assert [score.evidence for score in audit.scores] == ["inferred"]
    assert outcomes(audit) == unchanged(4)
