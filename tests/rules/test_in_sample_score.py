def test_labelled_training_scores_are_left_alone(r):
    audit = r("""
        d <- read.csv("plots.csv")
        first <- d[1:200, ]
        test <- d[201:300, ]
        m <- lm(crop ~ rain, first)
        # Evaluate on the test set
        a <- mean((predict(m, first) - first$crop)^2)
        b <- mean((predict(m, test) - test$crop)^2)
        cat("training MSE", a, "test MSE", b, "\\n")
        cat("in-sample", mean(abs(fitted(m) - first$crop)), "\\n")
    """)
    assert [(s.rows, s.rows_in_fit) for s in audit.scores] == [(200, 200), (100, 0), (200, 200)]


def test_a_helper_that_calls_its_argument_test_accuses_nobody(r):
    r("""
        d <- read.csv("plots.csv")
        a <- d[1:200, ]
        b <- d[201:300, ]
        evaluate <- function(model, test) {
          test_error <- mean((predict(model, test) - test$crop)^2)
          test_error
        }
        m <- lm(crop ~ rain, a)
        print(evaluate(m, a))
        print(evaluate(m, b))
    """)


def test_a_loop_over_both_parts_is_left_alone(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import train_test_split
        train, test = train_test_split(pd.read_csv("plots.csv"), random_state=0)
        model = Ridge().fit(train[["rain"]], train.crop)
        for name, part in {"train": train, "test": test}.items():
            test_score = model.score(part[["rain"]], part.crop)
            print(name, test_score)
    """)


def test_a_column_of_test_scores_and_a_statistical_test_are_not_test_sets(r):
    r("""
        writeLines(c("test_score,hours", paste(1:300 %% 17, 1:300, sep = ",")), "pupils.csv")
        p <- read.csv("pupils.csv")
        m <- lm(test_score ~ hours, p)
        # Wald test and F test
        cat("MSE of the test score", mean((fitted(m) - p$test_score)^2)) #> in-sample-score note
    """)


def test_an_optimism_bootstrap_may_call_the_original_rows_its_test(r):
    r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        for (b in 1:5) {
          drawn <- d[sample(nrow(d), replace = TRUE), ]
          m <- lm(crop ~ rain, drawn)
          own <- mean((predict(m, drawn) - drawn$crop)^2)
          test_error <- mean((predict(m, d) - d$crop)^2)
        }
    """)


def test_new_noise_at_the_same_design_points_is_new_data(r):
    audit = r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        d$seen <- 2 * d$rain + rnorm(300)
        again <- 2 * d$rain + rnorm(300)
        m <- lm(seen ~ rain, d)
        cat("test MSE", mean((predict(m, d) - again)^2))
    """)
    assert [s.rows_in_fit for s in audit.scores] == [0]


def test_another_year_of_a_wide_table_is_no_overlap(py):
    audit = py("""
        import pandas as pd
        from sklearn.linear_model import Ridge
        wide = pd.read_csv("plots.csv")
        long = wide.melt(id_vars=["plot", "slope"], value_vars=["rain", "crop"])
        early, test = long[long.variable == "rain"], long[long.variable == "crop"]
        model = Ridge().fit(early[["slope"]], early.value)
        print("test R2", model.score(test[["slope"]], test.value))
    """)
    assert [(s.rows, s.rows_in_fit, s.aligned) for s in audit.scores] == [(300, 0, True)]


def test_two_halves_may_take_turns(r):
    r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        i <- sample(300, 200)
        a <- d[i, ]
        b <- d[-i, ]
        m <- lm(crop ~ rain, b)
        print(mean((predict(m, b) - b$crop)^2)) #> in-sample-score note
        print(mean((predict(m, a) - a$crop)^2))
    """)


def test_a_label_printed_later_makes_an_error(r):
    audit = r("""
        d <- read.csv("plots.csv")
        m <- glm(blight ~ rain, binomial, d)
        counts <- table(fitted(m) > 0.5, d$blight) #> in-sample-score error
        share <- sum(diag(counts)) / sum(counts)
        cat(sprintf("Out-of-sample accuracy: %.2f\\n", share))
    """)
    [finding] = audit.findings
    assert finding.message == (
        "All 300 rows of plots.csv behind this confusion matrix were used to fit the glm at "
        'study.R:2. The label "Out-of-sample accuracy: %.2f" presents the score as held out.'
    )
    assert [place.line for place in finding.related] == [5, 2]
    assert [band.sets[0].ranges for band in finding.picture] == ["1-300", "1-300"]


def test_a_comment_makes_an_error(r):
    r("""
        d <- read.csv("plots.csv")
        m <- lm(crop ~ rain, d)
        # Performance on unseen plots
        p <- predict(m, d)
        print(mean(abs(p - d$crop))) #> in-sample-score error
    """)


def test_scoring_the_test_part_of_a_model_fitted_on_all_is_one_error(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import Ridge
        from sklearn.metrics import mean_absolute_error, r2_score
        from sklearn.model_selection import train_test_split
        d = pd.read_csv("plots.csv")
        a, b = train_test_split(d, random_state=0)
        guess = Ridge().fit(d[["rain"]], d.crop).predict(b[["rain"]])
        print(r2_score(b.crop, guess)) #> in-sample-score error
        print(mean_absolute_error(b.crop, guess))
    """)


def test_folds_scored_by_a_model_of_all_rows_are_one_error(r):
    r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        fold <- sample(rep(1:5, 60))
        errors <- sapply(1:5, function(k) {
          held <- d[fold == k, ]
          m <- lm(crop ~ rain, d)
          mean((predict(m, held) - held$crop)^2) #> in-sample-score error
        })
    """)


def test_a_partial_overlap_is_a_warning(r):
    audit = r("""
        d <- read.csv("plots.csv")
        m <- lm(crop ~ rain, d[1:200, ])
        print(mean((predict(m, d[151:300, ]) - d$crop[151:300])^2)) #> in-sample-score warning
    """)
    assert audit.findings[0].message.startswith("50 of the 150 rows of plots.csv")


def test_a_file_read_twice_is_the_same_rows(r):
    r("""
        m <- lm(crop ~ rain, read.csv("plots.csv"))
        test <- read.csv("plots.csv")
        print(mean((predict(m, test) - test$crop)^2)) #> in-sample-score error
    """)


def test_words_about_an_honest_test_do_not_accuse_its_neighbours(py):
    audit = py("""
        import pandas as pd
        from sklearn.linear_model import Lasso
        plots = pd.read_csv("plots.csv")
        early, late = plots[:200], plots[200:]
        model = Lasso().fit(early[["rain"]], early.crop)
        before = model.score(early[["rain"]], early.crop) #> in-sample-score note
        after = model.score(late[["rain"]], late.crop)
        print("Drop on the test set:", before - after)
        # The test error is acceptable, so use every plot
        model.fit(plots[["rain"]], plots.crop)
        print(model.score(plots[["rain"]], plots.crop))
    """)
    assert audit.findings[0].related[0].line == 11


def test_a_loop_that_always_leaves_out_the_same_fold(r):
    r("""
        plots <- read.csv("plots.csv")
        part <- rep(1:3, 100)
        for (k in 1:3) {
          m <- lm(crop ~ slope, plots[part != 3, ])
          fold <- plots[part == k, ]
          cv_error <- mean(abs(predict(m, fold) - fold$crop)) #> in-sample-score warning
        }
    """)


def test_the_curves_of_several_models_get_one_note(r):
    audit = r("""
        library(ROCR)
        d <- read.csv("plots.csv")
        one <- glm(blight ~ rain, binomial, d)
        two <- glm(blight ~ slope, binomial, d)
        a <- performance(prediction(fitted(one), d$blight), "tpr", "fpr") #> in-sample-score note
        b <- performance(prediction(fitted(two), d$blight), "tpr", "fpr")
    """)
    assert [score.metric for score in audit.scores] == ["roc curve"] * 2
    assert "behind these 2 ROC curves were used" in audit.findings[0].message


def test_the_final_fit_of_a_library_that_cross_validates(r):
    r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        m <- caret::train(crop ~ rain, d, "lm", trControl = caret::trainControl("cv", 3))
        # RMSE over the 3-fold cross-validation
        print(caret::RMSE(predict(m), d$crop)) #> in-sample-score error
    """)


def test_python_weights_of_zero_and_reshuffled_forests(py):
    py("""
        import numpy as np, pandas as pd
        from sklearn.ensemble import RandomForestRegressor
        from sklearn.linear_model import LinearRegression
        d = pd.read_csv("plots.csv")
        X, y = d[["rain", "slope"]], d.crop
        for width in (10, 20):
            near = np.maximum(0, 1 - abs(d.rain - 70) / width)
            local = LinearRegression().fit(X, y, sample_weight=near)
            print(local.score(X, y)) #> in-sample-score note
        some = np.random.default_rng(1).random(300) < 0.6
        drawn = LinearRegression().fit(X, y, sample_weight=some)
        print(drawn.score(X, y)) #> in-sample-score warning
        for turn in range(10):
            e = d.sample(frac=1, random_state=turn)
            forest = RandomForestRegressor(2, random_state=0).fit(e[["rain", "slope"]], e.crop)
            print(forest.feature_importances_)
    """)


def test_r_weights_of_zero_and_reshuffled_forests(r):
    r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        m <- lm(crop ~ rain, d, weights = as.numeric(soil == "clay"))
        print(mean((predict(m, d) - d$crop)^2)) #> in-sample-score note
        w <- rbinom(300, 1, 0.6)
        m <- lm(crop ~ slope, d, weights = w)
        print(mean((predict(m, d) - d$crop)^2)) #> in-sample-score warning
        for (turn in 1:10) {
          forest <- randomForest::randomForest(crop ~ rain + slope, d[sample(300), ], ntree = 2)
          print(forest$importance)
        }
    """)


READ = """
    set.seed(1)
    d <- read.csv("plots.csv")
"""


def test_a_fit_may_be_described_with_the_rows_that_it_passed_over(r):
    r(f"""{READ}
    m <- lm(crop ~ rain, d, weights = slope^2 * (plot %% 50 > 0))
    print(mean((predict(m, d) - d$crop)^2)) #> in-sample-score note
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


def test_a_loop_over_folds_that_fits_on_all_rows(r):
    r("""
        d <- read.csv("plots.csv")
        for (soil in unique(d$soil)) {
          whole <- lm(crop ~ slope, d)
          own <- d[d$soil == soil, ]
          print(mean((predict(whole, own) - own$crop)^2)) #> in-sample-score note
        }
        set.seed(1)
        side <- sample(rep(1:5, 60))
        for (k in 1:5) {
          m <- lm(crop ~ rain, d)
          part <- predict(m, d[side == k, ])
          print(mean((part - d$crop[side == k])^2)) #> in-sample-score warning
        }
        guesses <- numeric(300)
        for (fold in 0:2) {
          guesses[d$plot %% 3 == fold] <- predict(lm(crop ~ plot, d), d[d$plot %% 3 == fold, ])
        }
        print(mean(abs(guesses - d$crop))) #> in-sample-score warning
    """)


def test_a_split_that_is_kept_in_a_column(r):
    audit = r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        d <- transform(d, deel = ifelse(runif(300) < 0.7, "leer", "toets"))[!is.na(d$frost), ]
        een <- d[d$deel == "leer", ]
        twee <- d[d$deel == "toets", ]
        m <- lm(crop ~ rain, d)
        print(mean((predict(m, een) - een$crop)^2)) #> in-sample-score note
        print(mean((predict(m, twee) - twee$crop)^2)) #> in-sample-score warning
    """)
    assert "set apart at study.R:5" in audit.findings[0].message


def test_a_split_by_a_shipped_column(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import LinearRegression
        d = pd.read_csv("plots.csv")
        early, late = d[d["plot"] <= 220], d[d["plot"] > 220]
        model = LinearRegression().fit(d[["rain"]], d.crop)
        print(model.score(late[["rain"]], late.crop)) #> in-sample-score warning
    """)


def test_visits_that_share_one_outcome(r):
    audit = r("""
        set.seed(1)
        plots <- read.csv("plots.csv")
        visits <- read.csv("abroad.csv")[c("rain", "slope")]
        visits$plot <- rep(1:30, 10)
        d <- merge(visits, plots[c("plot", "crop")])
        i <- sample(300, 220)
        m <- lm(crop ~ rain, d[i, ])
        cat("Test MSE", mean((predict(m, d[-i, ]) - d$crop[-i])^2)) #> in-sample-score error
    """)
    assert "Their features are new" in audit.findings[0].message


def test_a_test_of_correlation_is_no_test_set(r):
    r("""
        d <- read.csv("plots.csv")
        m <- lm(crop ~ rain, d)
        # Spearman correlation test
        cor.test(fitted(m), d$crop, method = "spearman", exact = FALSE) #> in-sample-score note
    """)
