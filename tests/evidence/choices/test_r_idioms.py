"""The usual ways in which an R study picks, or only seems to."""

START = """
        suppressMessages(library(dplyr))
        d <- read.csv("plots.csv")
        train <- d[1:100, ]
        valid <- d[101:200, ]
        test <- d[201:300, ]
        grow <- function(k) lm(crop ~ poly(rain, k), train)
        rmse <- function(m, rows) sqrt(mean((predict(m, rows) - rows$crop)^2))
        results <- bind_rows(lapply(1:5, function(k) {
          m <- grow(k)
          data.frame(k, a = rmse(m, valid), b = rmse(m, test))
        }))"""


def test_a_table_that_is_ranked_by_its_validation_scores_is_left_alone(r):
    r(f"""{START}
        print(arrange(results, b))
        plot(results$k, results$b)
        abline(v = which.min(results$b))
        best <- results %>% slice_min(a) %>% pull(k)
        cat("Test MAE", mean(abs(predict(grow(best), test) - test$crop)))
    """)


def test_a_table_that_is_ranked_by_its_test_scores(r):
    r(f"""{START}
        best <- results %>% arrange(b) %>% head(1)
        guess <- predict(grow(best$k), test)
        cat("Test MAE", mean(abs(guess - test$crop))) #> tuned-on-test error
    """)


def test_p_values_that_are_printed_by_hand_after_an_elimination(r):
    r("""
        d <- read.csv("plots.csv")
        kept <- c("rain", "slope", "fire", "plot")
        repeat {
          m <- lm(reformulate(kept, "crop"), d) #> post-selection-inference warning
          p <- coef(summary(m))[-1, 4]
          if (max(p) < 0.01) break
          kept <- setdiff(kept, names(which.max(p)))
        }
        cat(sprintf("%s %.3f\\n", kept, p))
    """)


def test_the_best_threshold_of_a_test_curve_by_its_own_rates(r):
    r("""
        d <- read.csv("plots.csv")
        test <- d[201:300, ]
        p <- predict(glm(blight ~ rain, binomial, d[1:200, ]), test, type = "response")
        curve <- pROC::roc(test$blight, p, quiet = TRUE)
        cut <- curve$thresholds[which.max(curve$sensitivities + curve$specificities)]
        print(mean((p > 0.5) == test$blight))
        print(mean((p > cut) == test$blight)) #> tuned-on-test error
    """)


def test_scores_that_were_stored_as_text_still_choose(r):
    r("""
        d <- read.csv("plots.csv")
        train <- d[1:200, ]
        test <- d[201:300, ]
        error <- function(k) mean((predict(lm(crop ~ poly(rain, k), train), test) - test$crop)^2)
        results <- matrix(NA, 3, 2, dimnames = list(NULL, c("model", "mse")))
        for (k in 1:3) results[k, ] <- c(paste("degree", k), error(k))
        m <- lm(crop ~ poly(rain, which.min(results[, "mse"])), train)
        print(mean((predict(m, test) - test$crop)^2)) #> tuned-on-test error
    """)


def test_candidates_may_lose_a_few_test_rows(r):
    r("""
        d <- read.csv("plots.csv")
        errors <- numeric(5)
        for (k in 1:5) {
          test <- d[(200 + k):300, ]
          guess <- predict(lm(crop ~ poly(rain, k), d[1:200, ]), test)
          errors[k] <- mean((guess - test$crop)^2) #> tuned-on-test warning
        }
        cat("Test MSE", min(errors))
    """)


def test_a_spoilt_test_does_not_turn_the_validation_rows_into_one(r):
    r("""
        d <- read.csv("plots.csv")
        check <- d[151:220, ]
        test <- d[221:300, ]
        grow <- function(k, rows) lm(crop ~ poly(rain, k), d[rows, ])
        errors <- sapply(1:4, function(k) mean((predict(grow(k, 1:150), check) - check$crop)^2))
        best <- which.min(errors)
        print(mean(abs(predict(grow(best, 1:150), check) - check$crop)))
        print(mean((predict(grow(best, 1:300), test) - test$crop)^2)) #> in-sample-score error
    """)
