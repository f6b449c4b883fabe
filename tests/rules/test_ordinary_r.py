"""Everyday R that lies close to a fault, and the faults beside it."""

READ = """
    set.seed(1)
    d <- read.csv("plots.csv")
"""


def test_a_fit_may_be_described_with_the_rows_that_it_passed_over(r):
    r(f"""{READ}
    m <- lm(crop ~ rain, d, weights = slope^2 * (plot %% 50 > 0))
    print(mean((predict(m, d) - d$crop)^2))
    m <- lm(crop ~ slope, d[d$rain < 100, ])
    print(mean((predict(m, d) - d$crop)^2))
    m <- lm(crop ~ rain + slope, d, weights = 1 * (plot <= 200))
    print(mean((predict(m, d) - d$crop)^2))
    m <- lm(crop ~ soil, d[sample(300, 285), ])
    print(mean((predict(m, d) - d$crop)^2)) #> in-sample-score warning
    for (k in 0:11) {{
      m <- lm(crop ~ soil + rain, d[d$plot %% 12 != k, ])
      print(mean((predict(m, d) - d$crop)^2)) #> in-sample-score warning
    }}
    """)


def test_matched_and_counted_rows_are_no_copies(r):
    r("""
    set.seed(1)
    hits <- function(formula, d) {
      i <- sample(nrow(d), 0.7 * nrow(d)); train <- d[i, ]; test <- d[-i, ]
      m <- glm(formula, binomial, train)
      print(table(predict(m, test) > 0, test[[all.vars(formula)[1]]]))
    }
    hits(case ~ spontaneous + induced + age + parity, infert)
    cells <- as.data.frame(Titanic)
    hits(Survived ~ Sex + Class, cells[rep(seq_len(nrow(cells)), cells$Freq), 1:4])
    hits(Admit ~ Dept, tidyr::uncount(as.data.frame(UCBAdmissions), Freq))
    """)


def test_a_row_is_not_out_of_bag_while_its_copy_is_in(r):
    r(f"""{READ}
    library(randomForest)
    d$fire <- factor(d$fire); d$blight <- factor(d$blight)
    m <- randomForest(fire ~ rain + slope, d, ntree = 30)
    print(mean(predict(m) == d$fire))
    more <- rbind(d, d[sample(which(d$blight == 1), 100, TRUE), ])
    m <- randomForest(blight ~ rain + slope, more, ntree = 30)
    print(mean(predict(m) == more$blight)) #> leaky-preprocessing error
    twice <- rbind(d, d[d$blight == 1, ])[-1]
    m <- randomForest(blight ~ rain + slope, twice, ntree = 30)
    print(mean(predict(m) == twice$blight)) #> duplicate-leakage warning
    """)


def test_scores_that_a_library_works_out_by_itself(r):
    r(f"""{READ}
    library(e1071)
    m <- svm(crop ~ rain + slope, d, cross = 5)
    d$level <- ave(d$crop, d$soil)
    m <- svm(d[c("level", "rain")], d$crop, cross = 5) #> leaky-preprocessing error
    m <- lm(crop ~ rain, d)
    test <- d[sample(300, 80), ]; test$guess <- predict(m, test)
    both <- data.frame(obs = test$crop, pred = test$guess, soil = test$soil)
    test_error <- caret::defaultSummary(both) #> in-sample-score error
    m <- glm(blight ~ rain, binomial, d); p <- predict(m, test, type = "response")
    both <- data.frame(obs = factor(test$blight, 0:1, c("a", "b")), a = 1 - p, b = p)
    test_loss <- caret::mnLogLoss(both, levels(both$obs)) #> in-sample-score error
    """)


def test_failures_that_a_wrapper_swallows_are_a_gap(r):
    audit = r(
        f"""{READ}
    careful <- purrr::possibly(lm, NULL)
    sound <- lapply(split(d, d$soil), function(part) careful(crop ~ rain, part))
    rare <- lapply(c(rep("rain", 9), "hail"), function(x) careful(reformulate(x, "crop"), d))
    none <- lapply(split(d, d$soil), function(part) careful(crop ~ hail, part))
    none <- purrr::map(split(d, d$soil), purrr::safely(lm), formula = crop ~ hail)
    """,
        whole=False,
    )
    assert [gap.line for gap in audit.gaps] == [7, 8]
