"""Small studies in many styles. Each gives (rows, rows in the fit, mismatched rows) of its scores.

R starts slowly, so one run sources them all.
"""

import pytest

from replaudit.provenance.events import Score, Source
from replaudit.provenance.gaps import gaps

PRELUDE = """
start <- function() {
  rm(list = setdiff(ls(globalenv()), "start"), envir = globalenv())
  set.seed(1)
  source("start.R")
}
"""

START = """
d <- read.csv("plots.csv")
i <- sample(200, 150)
train <- d[i, ]
test <- d[-i, ]
m <- lm(crop ~ sun + soil, train)
g <- glm(good ~ sun + soil, binomial, train)
"""

HELD_OUT = [(50, 0, 0)]
IN_SAMPLE = [(150, 150, 0)]
FOLDS = [(40, 0, 0)] * 5

BASE = {
    "with": ("with(test, mean((crop - predict(m, test))^2))", HELD_OUT),
    "within": (
        "t <- within(test, { p <- predict(m, test); e <- abs(crop - p) }); mean(t$e)",
        HELD_OUT,
    ),
    "transform": (
        "t <- transform(test, p = predict(m, test)); mean((t$p - t$crop)^2)",
        HELD_OUT,
    ),
    "attach": (
        """
        attach(d)
        fit <- lm(crop ~ poly(sun, 2), subset = i)
        mean((crop - predict(fit, d))[-i]^2)
        detach(d)
        """,
        HELD_OUT,
    ),
    "filled-labels": (
        """
        class <- rep("no", 50)
        class[predict(g, test, type = "response") > 0.5] <- "yes"
        table(class, test$good)
        """,
        HELD_OUT,
    ),
    "filled-column": (
        """
        test$class <- 0
        test$class[which(predict(g, test) > 0)] <- 1
        mean(test$class == test$good)
        """,
        HELD_OUT,
    ),
    "filled-by-branches": (
        """
        p <- predict(g, test)
        class <- numeric(50)
        for (k in 1:50) if (p[k] > 0) class[k] <- 1 else class[k] <- 0
        mean(class == test$good)
        """,
        HELD_OUT,
    ),
    "recoded": (
        """
        p <- cut(plogis(predict(g, test)), c(0, 0.5, 1), labels = 0:1)
        mean(as.numeric(as.character(p)) == test$good)
        mean(c("0", "1")[(predict(g, test) > 0) + 1] != factor(test$good))
        sum(ifelse(ifelse(predict(g, test) > 0, 1, 0) == test$good, 1, 0))
        length(which(round(predict(g, test, type = "response")) == test$good))
        """,
        HELD_OUT * 4,
    ),
    "merge": (
        """
        sites <- data.frame(site = c("a", "b", "c"), height = c(3, 9, 4))
        both <- merge(d, sites, all.x = TRUE)
        both$height[is.na(both$height)] <- 0
        fit <- lm(crop ~ sun + height, both[both$id %in% i, ])
        held <- subset(both, !id %in% i)
        mean((predict(fit, held) - held$crop)^2)
        """,
        HELD_OUT,
    ),
    "merged-predictions": (
        """
        out <- merge(data.frame(id = test$id, p = predict(m, test)), d, by = "id")
        cor(out$p, out$crop)
        """,
        HELD_OUT,
    ),
    "rbind": (
        "x <- rbind(test, train[1:10, ]); mean((predict(m, x) - x$crop)^2)",
        [(60, 10, 0)],
    ),
    "split": (
        """
        parts <- lapply(split(test, test$site), function(x) cbind(x, p = predict(m, x)))
        x <- do.call(rbind, parts)
        mean(abs(x$p - x$crop))
        x <- unsplit(parts, test$site)
        mean(abs(x$p - test$crop))
        x <- Reduce(rbind, parts)
        mean(abs(x$p - x$crop))
        """,
        HELD_OUT * 3,
    ),
    "ordered": (
        """
        x <- d[order(d$sun), ]
        fit <- lm(crop ~ soil, head(x, 150))
        mean((predict(fit, tail(x, 50)) - tail(x$crop, 50))^2)
        """,
        HELD_OUT,
    ),
    "reversed": ("mean((predict(m, test) - rev(test$crop))^2)", [(50, 0, 50)]),
    "incomplete": (
        """
        x <- unique(d[complete.cases(d), ])
        mean(residuals(lm(crop ~ rain, x))^2)
        fit <- lm(crop ~ rain, d, na.action = na.exclude)
        mean((fitted(fit) - d$crop)^2, na.rm = TRUE)
        """,
        [(180, 180, 0)] * 2,
    ),
    "model-parts": (
        """
        mean(m$residuals^2)
        mean((m$fitted.values - train$crop)^2)
        mean((g$fitted.values > 0.5) == g$y)
        sum(resid(update(m, . ~ . - soil))^2)
        """,
        IN_SAMPLE * 4,
    ),
    "by-coefficients": (
        """
        x <- model.matrix(crop ~ sun + soil, test)
        mean((x %*% coef(m) - test$crop)^2)
        x <- cbind(1, as.matrix(test[c("sun", "soil")]))
        mean((drop(x %*% m$coefficients) - test$crop)^2)
        b <- coef(m)
        mean((b[1] + b[2] * test$sun + b[3] * test$soil - test$crop)^2)
        """,
        HELD_OUT * 3,
    ),
    "scaled": (
        """
        x <- as.data.frame(scale(d[, c("sun", "soil", "crop")]))
        mean((predict(lm(crop ~ ., x[i, ]), x[-i, ]) - x[-i, "crop"])^2)
        x <- as.data.frame(lapply(d[3:6], function(v) (v - min(v, na.rm = TRUE)) / 2))
        mean((predict(lm(crop ~ sun, x[i, ]), x[-i, ]) - x$crop[-i])^2)
        """,
        HELD_OUT * 2,
    ),
    "interval": (
        """
        mean((predict(m, test, interval = "prediction")[, "fit"] - test$crop)^2)
        mean((predict(m, test, se.fit = TRUE)$fit - test[["crop"]])^2)
        """,
        HELD_OUT * 2,
    ),
    "method-by-name": ("mean((predict.glm(g, test) > 0) == test$good)", HELD_OUT),
    "log-loss": (
        """
        p <- predict(g, test, type = "response")
        -mean(test$good * log(p) + (1 - test$good) * log(1 - p))
        xtabs(~ I(p > 0.5) + good, test)
        """,
        HELD_OUT * 2,
    ),
    "folds-in-a-vector": (
        """
        fold <- sample(rep(1:5, 40))
        p <- numeric(200)
        for (k in 1:5) p[fold == k] <- predict(lm(crop ~ sun, d[fold != k, ]), d[fold == k, ])
        mean((p - d$crop)^2)
        """,
        [(200, 0, 0)],
    ),
    "folds-in-a-column": (
        """
        d$fold <- sample(rep(1:5, 40))
        d$p <- d$q <- NA
        for (k in 1:5) {
          fit <- lm(crop ~ sun, subset(d, fold != k))
          d$p[d$fold == k] <- predict(fit, subset(d, fold == k))
          d[d$fold == k, "q"] <- predict(fit, subset(d, fold == k))
        }
        mean((d$p - d$crop)^2)
        mean((d$q - d$crop)^2)
        """,
        [(200, 0, 0)] * 2,
    ),
    "folds-appended": (
        """
        p <- y <- c()
        for (rows in split(sample(200), 1:5)) {
          p <- c(p, predict(lm(crop ~ sun, d[-rows, ]), d[rows, ]))
          y <- append(y, d$crop[rows])
        }
        mean((p - y)^2)
        """,
        [(200, 0, 0)],
    ),
    "folds-applied": (
        """
        fold <- cut(1:200, 5, labels = FALSE)
        sapply(1:5, function(k) {
          fit <- lm(crop ~ sun, d[fold != k, ])
          mean((predict(fit, d[fold == k, ]) - d$crop[fold == k])^2)
        })
        """,
        FOLDS,
    ),
    "leave-one-out": (
        """
        x <- d[1:30, ]
        hit <- logical(30)
        for (k in 1:30) hit[k] <- (predict(lm(good ~ sun, x[-k, ]), x[k, ]) > 0.5) == x$good[k]
        mean(hit)
        one <- function(k) predict(lm(crop ~ sun, x[-k, ]), x[k, ])
        mean((sapply(1:30, one) - x$crop)^2)
        mean((vapply(1:30, one, 0) - x$crop)^2)
        mean((unlist(lapply(1:30, one)) - x$crop)^2)
        """,
        [(30, 0, 0)] * 4,
    ),
    "replicate": (
        """
        replicate(3, {
          k <- sample(nrow(d), 150)
          mean((predict(lm(crop ~ sun, d[k, ]), d[-k, ]) - d$crop[-k])^2)
        })
        """,
        HELD_OUT * 3,
    ),
    "simulated": (
        """
        x <- rnorm(100)
        sim <- data.frame(x, y = 2 * x + rnorm(100))
        mean((predict(lm(y ~ x, sim[1:70, ]), sim[71:100, ]) - sim$y[71:100])^2)
        """,
        [(30, 0, 0)],
    ),
    "bare-vectors": (
        """
        x <- runif(100)
        y <- x + rnorm(100)
        mean((y - fitted(lm(y ~ x)))^2)
        mean((y[1:20] - predict(lm(y ~ x, subset = 21:100), data.frame(x = x[1:20])))^2)
        """,
        [(100, 100, 0), (20, 0, 0)],
    ),
    "formula-looks-past-newdata": (
        "mean((predict(lm(train$crop ~ train$sun), d[1:150, ]) - train$crop)^2)",
        IN_SAMPLE,
    ),
    "bundled": (
        """
        mean((predict(lm(mpg ~ wt, mtcars[1:20, ]), mtcars[15:32, ]) - mtcars$mpg[15:32])^2)
        data(iris)
        mean(resid(lm(Sepal.Length ~ ., iris))^2)
        b <- MASS::Boston
        mean((predict(lm(medv ~ rm, b[1:500, ]), b[501:506, ]) - MASS::Boston$medv[501:506])^2)
        """,
        [(18, 6, 0), (150, 150, 0), (6, 0, 0)],
    ),
    "aggregate": (
        """
        d$block <- (d$id - 1) %/% 10
        a <- aggregate(cbind(crop, sun) ~ block, d, mean)
        mean((predict(lm(crop ~ sun, a[1:15, ]), a[16:20, ]) - a$crop[16:20])^2)
        """,
        [(5, 0, 0)],
    ),
    "reshape": (
        """
        long <- reshape(d[c("id", "sun", "soil", "crop")], direction = "long",
                        varying = c("sun", "soil"), v.names = "value")
        held <- long[long$time == 2, ]
        mean((predict(lm(value ~ crop, long[long$time == 1, ]), held) - held$value)^2)
        """,
        [(200, 0, 0)],
    ),
    "lag": (
        """
        d$before <- c(NA, head(d$crop, -1))
        mean((predict(lm(crop ~ before, d[1:150, ]), d[151:200, ]) - d$crop[151:200])^2)
        """,
        HELD_OUT,
    ),
    "files": (
        """
        write.csv(test, "a.csv"); saveRDS(train, "b.rds"); save(m, test, file = "c.RData")
        rm(m, test)
        load("c.RData")
        for (x in list(read.csv("a.csv"), readRDS("b.rds"), test)) {
          print(mean((predict(m, x) - x$crop)^2))
        }
        """,
        HELD_OUT + IN_SAMPLE + HELD_OUT,
    ),
    "renamed": (
        """
        x <- as.matrix(d[c("sun", "crop")])
        colnames(x) <- c("a", "b")
        x <- data.frame(x)
        names(x)[1] <- "s"
        x[is.na(x)] <- 0
        x[] <- lapply(x, as.numeric)
        mean((predict(lm(b ~ s, x[i, ]), x[-i, ]) - x[-i, 2])^2)
        """,
        HELD_OUT,
    ),
    "recoded-in-place": (
        """
        y <- factor(test$good)
        levels(y) <- c("no", "yes")
        names(y) <- test$id
        p <- ifelse(predict(g, test) > 0, "yes", "no")
        clean <- function(x) { x[is.na(x)] <- "no"; x }
        mean(clean(unname(p)) == y)
        """,
        HELD_OUT,
    ),
    "ensemble": (
        """
        p <- matrix(NA, 50, 3)
        for (b in 1:3) p[, b] <- predict(lm(crop ~ sun, train[sample(150, 100), ]), test)
        base::mean(base::abs(rowMeans(p) - test$crop))
        colMeans((sapply(list(m, m), predict, newdata = test) - test$crop)^2)
        """,
        HELD_OUT * 3,
    ),
    "lookups": (
        """
        d$height <- c(a = 1, b = 5, c = 2, d = 0)[d$site]
        d$month <- format(as.Date("2020-01-01") + d$id, "%m")
        d$rain[is.na(d$rain)] <- mean(d$rain, na.rm = TRUE)
        fit <- lm(crop ~ height + month + splines::ns(rain, 2), d[i, ])
        sum((predict(fit, d[-i, ]) - d[-i, ]$crop)^2)
        """,
        HELD_OUT,
    ),
    "inference-is-no-score": (
        """
        confint(m); cor(d$sun, d$crop); table(d$site, d$good); cor(fitted(m), resid(m)) < 1
        chance <- fitted(glm(good ~ sun, binomial, d))
        mean(d$good * d$crop / chance)
        lm(crop ~ good, d, weights = d$good / chance + (1 - d$good) / (1 - chance))
        """,
        [],
    ),
    "stepwise": (
        "mean((predict(step(lm(crop ~ sun + soil + id, train), trace = 0), test) - test$crop)^2)",
        HELD_OUT,
    ),
}

TABLES = {
    "dplyr": (
        """
        library(dplyr, warn.conflicts = FALSE)
        a <- as_tibble(d) |> arrange(sun) |> mutate(k = row_number()) |> rename(y = crop)
        fit <- lm(y ~ soil, filter(a, k <= 150))
        b <- a %>% slice_tail(n = 50) %>% select(y, soil)
        b %>% mutate(p = predict(fit, .)) %>% summarise(mean(abs(p - y)))
        mean((predict(fit, a[151:200, ]) - pull(b, y))^2)
        """,
        HELD_OUT * 2,
    ),
    "dplyr-grouped": (
        """
        a <- d %>% group_by(site) %>% mutate(z = sun - mean(sun), before = lag(crop)) %>% ungroup()
        fit <- lm(crop ~ z, slice(a, 1:160))
        a %>% slice(161:200) %>% mutate(p = predict(fit, pick(z))) %>%
          group_by(site) %>% summarise(e = mean((p - crop)^2))
        """,
        [(10, 0, 0)] * 4,
    ),
    "dplyr-recoding": (
        """
        x <- test %>% mutate(p = predict(g, test), a = if_else(p > 0, 1, 0),
                             b = case_when(p > 0 ~ 1, TRUE ~ 0), across(sun, as.numeric))
        mean(x$a == x$good)
        mean(x$b == x$good)
        count(x, a, good)
        """,
        HELD_OUT * 3,
    ),
    "dplyr-joins": (
        """
        sites <- tibble(site = c("a", "b", "c", "d"), height = c(3, 9, 4, 1))
        x <- bind_rows(test, head(train, 5)) %>% left_join(sites, by = "site") %>% distinct()
        mean((predict(m, x) - x$crop)^2)
        x <- setdiff(d, train)
        x <- bind_cols(x, p = predict(m, x))
        mean((x$p - x$crop)^2)
        """,
        [(55, 5, 0), (50, 0, 0)],
    ),
    "dplyr-summary": (
        """
        a <- d %>% group_by(block = (id - 1) %/% 10) %>% summarise(y = mean(crop), x = mean(sun))
        mean((predict(lm(y ~ x, a[1:15, ]), a[16:20, ]) - a$y[16:20])^2)
        """,
        [(5, 0, 0)],
    ),
    "tidyr": (
        """
        long <- tidyr::pivot_longer(tidyr::drop_na(d), c(sun, soil))
        held <- filter(long, name == "soil")
        mean((predict(lm(value ~ crop, filter(long, name == "sun")), held) - held$value)^2)
        wide <- tidyr::pivot_wider(long)
        mean((predict(lm(sun ~ soil, wide[1:130, ]), wide[131:180, ]) - wide$sun[131:180])^2)
        """,
        [(180, 0, 0), (50, 0, 0)],
    ),
    "nested": (
        """
        x <- test %>% tidyr::nest(.by = site) %>% mutate(p = purrr::map(data, ~ predict(m, .x))) %>%
          tidyr::unnest(c(data, p)) %>% rowwise() %>% mutate(e = abs(p - crop))
        mean(x$e)
        """,
        HELD_OUT,
    ),
    "purrr": (
        """
        folds <- split(1:200, 1:5)
        purrr::map_dbl(folds, ~ mean((predict(lm(crop ~ sun, d[-.x, ]), d[.x, ]) - d$crop[.x])^2))
        x <- purrr::map_dfr(folds, ~ mutate(d[.x, ], p = predict(lm(crop ~ id, d[-.x, ]), d[.x, ])))
        mean((x$p - x$crop)^2)
        """,
        [*FOLDS, (200, 0, 0)],
    ),
    "readr": (
        """
        readr::write_csv(test, "d.csv")
        x <- readr::read_csv("d.csv", show_col_types = FALSE)
        mean((predict(m, x) - x$crop)^2)
        """,
        HELD_OUT,
    ),
    "data.table": (
        """
        library(data.table, warn.conflicts = FALSE)
        x <- fread("plots.csv")
        setorder(x, sun)
        x[, z := soil * 2][, w := sun - mean(sun), by = site]
        held <- x[!id %in% i]
        held[, p := predict(lm(crop ~ z + w, x[id %in% i]), held)]
        held[, mean((p - crop)^2)]
        fwrite(held[order(id), .(p, crop)], "e.csv")
        with(fread("e.csv"), mean((p - crop)^2))
        """,
        HELD_OUT * 2,
    ),
    "data.table-joins": (
        """
        x <- merge(as.data.table(d), data.table(site = letters[1:4], height = 1:4), by = "site")
        y <- rbindlist(list(x[!id %in% i], x[id %in% i][1:5]))
        mean((predict(lm(crop ~ sun + height, x[id %in% i]), y) - y$crop)^2)
        a <- x[, .(y = mean(crop), s = mean(sun)), by = .(block = (id - 1) %/% 10)]
        mean((predict(lm(y ~ s, a[1:15]), a[16:20]) - a$y[16:20])^2)
        setDT(test)
        mean((predict(m, test) - test[, crop])^2)
        """,
        [(55, 5, 0), (5, 0, 0), (50, 0, 0)],
    ),
    "data.table-groups": (
        """
        x <- as.data.table(d)
        x[, fold := rep(1:5, 40)]
        for (k in 1:5) x[fold == k, p := predict(lm(crop ~ sun, x[fold != k]), .SD)]
        x[, mean((p - crop)^2)]
        x[fold == 1, mean((p - crop)^2)]
        x[, .(e = mean((p - crop)^2)), by = fold]
        """,
        [(200, 0, 0), (40, 0, 0), *FOLDS],
    ),
}

MODELS = {
    "rpart": (
        """
        tree <- rpart::prune(rpart::rpart(factor(good) ~ sun + soil, train), cp = 0.05)
        mean(predict(tree, test, type = "class") == test$good)
        p <- predict(tree, test)
        mean(colnames(p)[apply(p, 1, which.max)] == test$good)
        """,
        HELD_OUT * 2,
    ),
    "forest": (
        """
        f <- randomForest::randomForest(train[c("sun", "soil")], factor(train$good), ntree = 50)
        mean(f$predicted == train$good)
        mean((f$votes[, 2] - train$good)^2)
        mean(predict(f, train[3:4]) == train$good)
        mean((predict(f, test[3:4], type = "prob")[, "1"] - test$good)^2)
        """,
        [(150, 0, 0)] * 2 + IN_SAMPLE + HELD_OUT,
    ),
    "glmnet": (
        """
        x <- model.matrix(crop ~ sun + soil + site, d)[, -1]
        cv <- glmnet::cv.glmnet(x[i, ], d$crop[i], nfolds = 3)
        mean((predict(cv, x[-i, ], s = "lambda.min") - d$crop[-i])^2)
        fit <- glmnet::glmnet(x[i, ], d$crop[i])
        mean((predict(fit, s = 0.1, newx = x[i, ]) - d$crop[i])^2)
        """,
        HELD_OUT * 4 + IN_SAMPLE,
    ),
    "caret": (
        """
        k <- caret::createDataPartition(d$crop, p = 0.5, list = FALSE)
        fit <- caret::train(crop ~ sun + soil, d[k, ], method = "lm",
                            trControl = caret::trainControl("none"))
        caret::postResample(predict(fit, d[-k, ]), d$crop[-k])
        caret::RMSE(predict(fit), d$crop[k])
        steps <- caret::preProcess(train[3:4])
        caret::R2(predict(fit, predict(steps, d[-k, ])), d[-k, "crop"])
        """,
        [(100, 0, 0), (100, 100, 0), (100, 0, 0)],
    ),
    "caret-folds": (
        """
        control <- caret::trainControl("cv", index = lapply(split(1:200, 1:5), setdiff, x = 1:200),
                                       savePredictions = TRUE)
        fit <- caret::train(d[c("sun", "soil")], factor(d$good), "glm", trControl = control)
        caret::confusionMatrix(fit$pred$pred, fit$pred$obs)
        fit <- caret::train(train[3:4], train$crop, "lm", preProcess = "scale",
                            trControl = caret::trainControl("none"))
        caret::MAE(predict(fit, d), d$crop)
        """,
        [*FOLDS, (200, 0, 0), (200, 150, 0)],
    ),
    "cv.glm": ("boot::cv.glm(d, glm(crop ~ sun, data = d), K = 5)$delta", FOLDS),
    "roc": (
        """
        test$p <- predict(g, test)
        pROC::auc(pROC::roc(good ~ p, test, quiet = TRUE))
        pROC::roc(test$good, test$p, quiet = TRUE)$auc
        ROCR::performance(ROCR::prediction(fitted(g), train$good), "auc")@y.values
        """,
        HELD_OUT * 2 + IN_SAMPLE,
    ),
    "sparse": (
        """
        library(Matrix, warn.conflicts = FALSE)
        x <- sparse.model.matrix(crop ~ sun + site, d)
        mean((drop(predict(glmnet::glmnet(x[i, ], d$crop[i]), x[-i, ], s = 0.1)) - d$crop[-i])^2)
        """,
        HELD_OUT,
    ),
    "other-models": (
        """
        mean(predict(MASS::lda(good ~ sun, train), test)$class == test$good)
        mean(predict(e1071::svm(factor(good) ~ sun, train), test[3]) == test$good)
        """,
        HELD_OUT * 2,
    ),
}

ARGUMENTS = {
    "read-in-a-fit": (
        'a <- lm(crop ~ sun, read.csv("plots.csv")[i, ]); mean((predict(a, test) - test$crop)^2)',
        HELD_OUT,
    ),
    "read-in-a-prediction": (
        'mean((predict(m, read.csv("plots.csv")) - d$crop)^2)',
        [(200, 150, 0)],
    ),
    "formula-in-an-argument": (
        """
        a <- lm(crop ~ sun, test[seq_len(nrow(model.frame(crop ~ soil, train)) / 3), ])
        mean((predict(a, train) - train$crop)^2)
        """,
        [(150, 0, 0)],
    ),
}

SCORES = {
    "double-brackets": (
        """
        p <- predict(m, test)
        mean(sapply(seq_along(p), function(k) (p[[k]] - test[[k, "crop"]])^2))
        """,
        HELD_OUT,
    ),
    "mapply": (
        "loss <- function(a, b) abs(a - b); mean(mapply(loss, predict(m, train), train$crop))",
        IN_SAMPLE,
    ),
    "map2": ("mean(purrr::map2_dbl(predict(m, test), test$crop, ~ (.x - .y)^2))", HELD_OUT),
    "spread": ("sd(resid(m)); sd(test$crop - predict(m, test))", HELD_OUT),
    "norm": ("norm(as.matrix(test$crop - predict(m, test)))", HELD_OUT),
    "cor.test": ("cor.test(predict(m, test), test$crop)$estimate", HELD_OUT),
    "ftable": ("ftable(predict(g, test) > 0, test$good)", HELD_OUT),
    "ModelMetrics": ("ModelMetrics::auc(test$good, predict(g, test))", HELD_OUT),
    "modelr": ("modelr::rmse(m, train)", IN_SAMPLE),
    "knn": ("mean(class::knn(train[3:4], train[3:4], train$good, 3) == train$good)", IN_SAMPLE),
    "gam": (
        "a <- mgcv::gam(crop ~ s(sun), data = train); mean(abs(predict(a, test) - test$crop))",
        HELD_OUT,
    ),
    "rq": (
        "a <- quantreg::rq(crop ~ sun, data = train); mean(abs(predict(a, test) - test$crop))",
        HELD_OUT,
    ),
}

STUDIES = BASE | TABLES | MODELS | ARGUMENTS | SCORES


@pytest.fixture(scope="module")
def recording(run):
    sourcing = [f'start(); try(source("{name}.R", print.eval = TRUE))' for name in STUDIES]
    main = "\n".join([PRELUDE, *sourcing, "sum(as.numeric(.Random.seed))"])
    studies = {f"{name}.R": code for name, (code, _) in STUDIES.items()}
    return run(main, studies | {"start.R": START}, compare=True)


def test_every_study_runs(recording):
    assert recording.status == 0
    assert "Error" not in recording.stderr


@pytest.mark.parametrize("name", STUDIES)
def test_scores_are_traced_without_gaps(recording, name):
    file = f"{name}.R"
    found = [
        (scoring.rows, scoring.in_fit, scoring.mismatched)
        for scoring in recording.provenance.scorings
        if scoring.score.file == file
    ]
    assert [(g.line, g.message) for g in gaps(recording.provenance) if g.file == file] == []
    assert found == STUDIES[name][1]


def test_every_scored_element_has_a_prediction_and_a_label_from_known_data(recording):
    trace = recording.provenance.trace
    for score in (score for score in trace.all(Score) if not score.tentative):
        for side in (score.predictions, score.labels):
            assert side.strands[0].rows.values.min() > 0, score.place
    typed_in = {source.file for source in trace.all(Source) if source.kind == "made"}
    assert typed_in <= {"merge.R", "dplyr-joins.R", "data.table-joins.R", "bare-vectors.R"}
