"""What ratings a study chooses by, and which of its fits, predictions and scores rest on that."""

import pytest
from choosing import Study

from replaudit.provenance.events import Choose, Fit, Show

RESULTS = "results <- data.frame(k = 1:3, valid = v, test = e)"
PICKS = {
    "which.min": "k <- which.min(v)",
    "negated": "k <- which.max(-v)",
    "equal": "k <- (1:3)[v == min(v)]",
    "order": "k <- order(v)[1]",
    "sort": "k <- as.integer(names(sort(setNames(v, 1:3), decreasing = TRUE))[3])",
    "rank": "k <- which(rank(v) == 1)",
    "helper": "top <- function(x) { i <- which.min(x); return(i) }; k <- top(v)",
    "on.exit": "top <- function(x) { on.exit(NULL); which.min(x) }; k <- top(v)",
    "do.call": "k <- do.call(function(x) which.min(x), list(v))",
    "piped": "top <- function(x) which.min(x); k <- v %>% top()",
    "listed": "ways <- list(function(j) rmse(grow(j), valid)); k <- 1 + (ways[[1]](1) > v[2])",
    "assign": 'assign(paste0("v", 1), v); k <- which.min(get("v1"))',
    "extracted": """tried <- lapply(1:3, function(j) list(a = 2 * v[j], b = 2 * e[j]))
        k <- which.min(sapply(tried, `[[`, "a"))""",
    "bind_rows": """rows <- bind_rows(lapply(1:3, function(j) {
          a <- rmse(grow(j), valid)
          data.frame(j, a, b = rmse(grow(j), test))
        }))
        k <- rows$j[which.min(rows$a)]""",
    "list column": """fits <- tibble(j = 1:3) %>% mutate(m = lapply(j, grow))
        k <- fits %>% mutate(s = sapply(m, rmse, valid)) %>% slice_min(s) %>% pull(j)""",
    "sourced": 'source("tools.R"); k <- lowest(sapply(1:3, function(j) rmse(grow(j), valid)))',
    "column": f"{RESULTS}; k <- results$k[which.min(results$valid)]",
    "row": f'{RESULTS}; top <- results[order(results[, "valid"]), ][1, ]; k <- top$k',
    "with": f"{RESULTS}; k <- with(results, k[which.min(valid)])",
    "arrange": f"{RESULTS}; k <- results %>% arrange(valid) %>% slice(1) %>% pull(k)",
    "slice_min": f"{RESULTS}; k <- slice_min(results, valid, n = 1)$k",
    "top_n": f"{RESULTS}; k <- top_n(results, -1, valid)$k",
    "filter": f"{RESULTS}; k <- filter(results, valid == min(valid))$k",
    "summarise": f"""{RESULTS}
        means <- results |> group_by(k) |> summarise(error = mean(valid))
        k <- means$k[which.min(means$error)]""",
    "data.table": f"{RESULTS}; dt <- as.data.table(results); k <- dt[which.min(valid), k]",
    "setorder": f"{RESULTS}; dt <- as.data.table(results); setorder(dt, valid); k <- dt$k[1]",
    "matrix": """both <- sapply(1:3, function(j) c(rmse(grow(j), valid), rmse(grow(j), test)))
        k <- which.min(both[1, ])""",
    "cells": """cells <- matrix(NA, 3, 2)
        for (j in 1:3) cells[j, ] <- c(rmse(grow(j), test), rmse(grow(j), valid))
        k <- which.min(cells[, 2])""",
    "rbind": """rows <- NULL
        for (j in 1:3) {
          m <- grow(j)
          rows <- rbind(rows, data.frame(j, a = rmse(m, valid), b = rmse(m, test)))
        }
        k <- rows$j[which.min(rows$a)]""",
    "records": """tried <- lapply(1:3, function(j) list(a = rmse(grow(j), valid), b = e[j]))
        k <- which.min(sapply(tried, function(x) x$a))""",
    "running best": """best <- Inf
        for (j in 1:3) {
          s <- rmse(grow(j), valid)
          if (s < best) {
            best <- s
            k <- j
          }
        }""",
    "plain loop": "best <- Inf; for (j in 1:3) if (v[j] < best) { best <- v[j]; k <- j }",
    "next": """best <- Inf
        for (j in 1:3) {
          s <- rmse(grow(j), valid)
          if (s >= best) next
          best <- s
          k <- j
        }""",
    "break": "for (k in 1:3) if (rmse(grow(k), valid) < 9) break",
    "while": "k <- 1; while (rmse(grow(k), valid) > 0.5 * k) k <- k + 1",
    "two": "k <- if (v[1] < v[2]) 1 else 2",
    "optimiser": "k <- round(optimize(function(j) rmse(grow(round(j)), valid), 1:2, tol = 1)[[1]])",
    "text file": 'writeLines(format(which.min(v)), "k.txt"); k <- as.integer(readLines("k.txt"))',
    "table file": f"""{RESULTS}; write.csv(results, "results.csv")
        back <- read.csv("results.csv"); k <- back$k[which.min(back$valid)]""",
    "RData": """k <- which.min(v); z <- which.min(e); save(k, z, file = "k.rda")
        k <- 1; load("k.rda"); z <- 1""",
    "forks": "k <- which.min(unlist(parallel::mclapply(1:3, function(j) rmse(grow(j), valid))))",
}


@pytest.fixture(scope="module")
def picks(run):
    code = """
        suppressMessages({ library(data.table); library(dplyr) })
        v <- sapply(1:3, function(j) rmse(grow(j), valid))
        e <- numeric(3)
        for (j in 1:3) e[j] <- rmse(grow(j), test)
    """
    uses = (f"k <- 1\n{pick}\nfinal <- grow(k) # {name}\n" for name, pick in PICKS.items())
    return Study(run, code + "".join(uses), {"tools.R": "lowest <- function(x) order(x)[1]"})


@pytest.mark.parametrize("name", PICKS)
def test_a_fit_rests_on_the_scores_that_chose_its_setting_and_on_no_others(picks, name):
    assert picks.compared(name) == {101}


@pytest.mark.parametrize("name", ["which.min", "negated", "order", "row", "slice_min", "cells"])
def test_a_choice_says_what_it_picked(picks, name):
    (choice,) = picks.choices(name)
    values = {each.score.id: each.score.value for each in picks.recording.provenance.scorings}
    assert (choice.side, choice.candidates, len(choice.among)) == ("least", 3, 3)
    assert choice.picked == (min(choice.among, key=values.get),)


def test_what_is_only_shown_reaches_no_fit(run):
    study = Study(
        run,
        """
        e <- sapply(1:3, function(j) rmse(grow(j), test))
        k <- which.min(e)
        cat("least", e[k], "\\n") # printed
        plot(e, ylim = c(min(e), max(e))) # plotted
        cat(k, rmse(grow(2), test), "\\n") # beside
        fits <- dplyr::mutate(data.frame(k = 1:2), m = lapply(k, grow)) # shadowed
        p <- predict(fits$m[[1]], test) # shadowed result
        bigger <- function(a, b) { if (a > b) k <- 1 else k <- 2; k }
        for (pair in list(e, 1:2)) k <- bigger(pair[1], pair[2])
        m <- grow(bigger(3, 4)) # helper again
        sorted <- data.frame(j = 1:3, e)[order(e), ]
        for (j in sorted$j) grow(j) # all
        m <- grow(length(e)) # count
        for (k in 1:2) if (rmse(grow(k), test) > 99) break
        m <- grow(k) # guard
        k <- 2
        m <- grow(k) # overwritten
        saveRDS(list(best = which.min(e), planned = 2), "both.rds")
        m <- grow(readRDS("both.rds")$planned) # part
        test$best <- predict(grow(which.min(e)), test)
        rmse(m, test) # other column
        with(test, mean((best - crop)^2)) # column
        """,
    )
    quiet = ["beside", "all", "count", "guard", "overwritten", "part", "other column"]
    quiet += ["shadowed", "shadowed result", "helper again"]
    assert {label: study.choices(label) for label in quiet} == {label: [] for label in quiet}
    assert study.compared("column") == {151}
    (shown,) = study.at("printed", Show)
    assert (len(shown.scores), len(shown.chosen)) == (3, 1)
    assert [each.chosen for each in study.at("beside", Show)] == [()]
    assert not study.at("plotted", Show, Choose)


def test_p_values_count_however_they_are_printed(run):
    study = Study(
        run,
        """
        m <- lm(crop ~ sun + soil, d)
        s <- summary(m) # kept
        s$r.squared # r2
        round(coef(s)[, "Estimate"], 2) # estimates
        s$coefficients[2, 1] # estimate
        summary(predict(m)) # predictions
        summary(m) # summary
        cat(sprintf("%.3f", s$coefficients[2, 4]), "\\n") # cell
        write.csv(broom::tidy(m), "terms.csv") # tidy
        report <- function(fit) print(anova(fit)[["Pr(>F)"]]) # anova
        report(m)
        message(2 * pnorm(-abs(coef(m) / sqrt(diag(vcov(m)))))) # by hand
        capture.output(confint(m), file = "intervals.txt") # intervals
        fits <- lapply(c("sun", "soil", "id"), function(x) lm(reformulate(x, "crop"), d)) # fits
        summary(fits[[which.min(sapply(fits, AIC))]]) # winner
        p <- sapply(fits, function(fit) coef(summary(fit))[2, 4])
        m <- lm(reformulate(c("sun", "soil", "id")[p < 0.001], "crop"), d) # screened
        dropped <- drop1(m, test = "F")
        m <- update(m, paste(". ~ . -", rownames(dropped)[which.max(dropped$`Pr(>F)`)])) # dropped
        """,
    )
    first = study.trace.all(Fit)[0].id
    for label in ("kept", "r2", "estimates", "estimate", "predictions"):
        assert not study.at(label, Show), label
    for label in ("summary", "cell", "tidy", "anova", "by hand", "intervals"):
        assert [each.tests for each in study.at(label, Show)] == [(first,)], label
    fits = tuple(fit.id for fit in study.at("fits", Fit))
    (choice,), (shown,) = study.at("winner", Choose), study.at("winner", Show)
    assert (choice.by, choice.among) == ("criterion", fits)
    assert (shown.tests, shown.chosen) == (choice.picked, (choice.id,))
    (screen,) = study.choices("screened")
    assert (screen.how, screen.by, screen.among) == ("threshold", "p-value", fits)
    assert ("extreme", "p-value") in {(each.how, each.by) for each in study.choices("dropped")}


def test_curves_and_the_scores_that_libraries_keep(run):
    study = Study(
        run,
        """
        set.seed(1)
        p <- predict(glm(good ~ sun, binomial, train), test, type = "response")
        curve <- pROC::roc(test$good, p, quiet = TRUE)
        cut <- pROC::coords(curve, "best")$threshold[1]
        mean((p > cut) == test$good) # coords
        mean((p > curve$thresholds[9]) == test$good) # any point
        rates <- ROCR::performance(ROCR::prediction(p, test$good), "tpr", "fpr")
        top <- which.max(rates@y.values[[1]] - rates@x.values[[1]])
        table(p >= rates@alpha.values[[1]][top], test$good) # ROCR
        x <- c("sun", "soil", "id")
        grown <- function(...) randomForest::randomForest(train[x], train$crop, ...)
        rf <- grown(xtest = test[x], ytest = test$crop, ntree = 9)
        rf2 <- grown(ntree = which.min(rf$test$mse)) # trees
        kept <- names(sort(randomForest::importance(rf)[, 1]))[2:3]
        m <- lm(reformulate(kept, "crop"), train) # importance
        search <- glmnet::cv.glmnet(as.matrix(d[x]), d$crop, nfolds = 3)
        m <- glmnet::glmnet(as.matrix(train[x]), train$crop, lambda = search$lambda.min) # search
        print(search$lambda.min) # penalty
        print(min(search$cvm)) # own best
        """,
    )
    for label in ("coords", "ROCR", "trees"):
        (choice,) = study.choices(label)
        assert (choice.how, len(choice.among)) == ("extreme", 1), label
        assert choice.candidates > 1, label
    assert not study.choices("any point") + study.choices("importance")
    (search,) = study.choices("search")
    assert (search.how, len(search.among)) == ("search", 3)
    assert not study.at("penalty", Show)
    assert study.at("own best", Show)[0].scores == search.among
