def test_a_permutation_test_is_left_alone(r):
    r("""
        set.seed(1)
        m <- lm(crop ~ rain, read.csv("plots.csv"))
        new <- read.csv("later.csv")
        p <- predict(m, new)
        spread <- replicate(20, mean((p - sample(new$crop))^2))
    """)


def test_lagged_features_are_aligned(py):
    audit = py("""
        import pandas as pd
        from sklearn.linear_model import Ridge
        d = pd.read_csv("plots.csv")[["crop"]]
        d["before"], d["earlier"] = d.crop.shift(1), d.crop.shift(2)
        d = d.dropna()
        X, y = d[["before", "earlier"]], d.crop
        print("test R2", Ridge().fit(X[:200], y[:200]).score(X[200:], y[200:]))
    """)
    assert [(s.rows, s.rows_in_fit, s.aligned) for s in audit.scores] == [(98, 0, True)]


def test_labels_joined_by_key_are_aligned(study):
    audit = study({
        "answers.csv": "plot,crop\n" + "".join(f"{1100 - i},{i % 13}\n" for i in range(100)),
        "study.R": """
            m <- lm(crop ~ rain, read.csv("plots.csv"))
            new <- read.csv("later.csv")
            guesses <- data.frame(plot = new$plot, guess = predict(m, new))
            both <- merge(guesses, read.csv("answers.csv"), by = "plot")
            cat("test MSE", mean((both$guess - both$crop)^2))
        """,
    })  # fmt: skip
    assert [(s.rows, s.aligned) for s in audit.scores] == [(100, True)]


def test_typed_in_periods_are_paired_by_their_order(r):
    audit = r("""
        d <- read.csv("plots.csv")
        m <- lm(crop ~ plot, d[1:280, ])
        ahead <- predict(m, data.frame(plot = 281:300))
        cat("test MSE", mean((ahead - d$crop[281:300])^2))
    """)
    assert [(s.rows_in_fit, s.aligned) for s in audit.scores] == [(0, True)]


def test_a_table_of_predictions_by_group_is_no_score(r):
    audit = r("""
        d <- read.csv("plots.csv")
        m <- glm(blight ~ rain, binomial, d)
        print(table(fitted(m) > 0.5, d$soil))
    """)
    assert audit.scores == ()


def test_labels_of_another_file(r):
    audit = r("""
        m <- lm(crop ~ rain, read.csv("plots.csv"))
        p <- predict(m, read.csv("later.csv"))
        print(mean((p - head(read.csv("abroad.csv"), 100)$crop)^2)) #> misaligned-score error
    """)
    assert audit.findings[0].message.startswith(
        "100 predictions for rows of later.csv were scored against labels from abroad.csv"
    )


def test_shuffling_once_after_predicting_is_no_permutation_test(py):
    audit = py("""
        import pandas as pd
        from sklearn.linear_model import Ridge
        from sklearn.metrics import r2_score
        old, new = pd.read_csv("plots.csv"), pd.read_csv("later.csv")
        guess = Ridge().fit(old[["rain"]], old.crop).predict(new[["rain"]])
        new = new.sample(frac=1, random_state=0)
        print(r2_score(new.crop, guess)) #> misaligned-score error
    """)
    assert "the same rows in another order" in audit.findings[0].message


def test_an_ignored_argument_is_one_finding_that_names_it(r):
    audit = r("""
        m <- lm(crop ~ rain, read.csv("plots.csv"))
        test <- read.csv("abroad.csv")
        print(mean((predict(m, data = test) - test$crop)^2)) #> misaligned-score error
    """)
    assert "The argument data is ignored" in audit.findings[0].message


def test_a_shift_by_one_row_is_a_warning(r):
    audit = r("""
        m <- lm(crop ~ rain, read.csv("plots.csv"))
        new <- read.csv("later.csv")
        print(mean((predict(m, new)[-100] - new$crop[-1])^2)) #> misaligned-score warning
    """)
    assert "the labels 1 row further down" in audit.findings[0].message


def test_features_and_outcome_split_by_separate_draws(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import Lasso
        from sklearn.model_selection import train_test_split
        plots = pd.read_csv("plots.csv")
        rain, new_rain = train_test_split(plots[["rain"]], random_state=3)
        crop, new_crop = train_test_split(plots.crop, random_state=4)
        print(Lasso().fit(rain, crop).score(new_rain, new_crop)) #> misaligned-score error
    """)


def test_a_permutation_test_written_by_hand_is_left_alone(py):
    py("""
        import numpy as np
        import pandas as pd
        from sklearn.linear_model import Lasso
        old, new = pd.read_csv("plots.csv"), pd.read_csv("later.csv")
        guess = Lasso().fit(old[["rain"]], old.crop).predict(new[["rain"]])
        rng = np.random.default_rng(1)
        spread = [np.abs(guess - rng.permutation(new.crop)).mean() for _ in range(20)]
    """)


def test_a_cross_validation_of_shuffled_outcomes_beside_the_true_one(py):
    audit = py("""
        import numpy as np, pandas as pd
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import cross_val_score
        d = pd.read_csv("plots.csv")
        X, y = d[["rain"]].values, d.crop.values
        print(cross_val_score(Ridge(), X, y).mean())
        print(cross_val_score(Ridge(), X, np.random.default_rng(0).permutation(y)).mean())
    """)
    assert audit.verdict == "clean"


def test_misaligned_subgroups_add_no_finding(r):
    audit = r("""
        d <- read.csv("plots.csv")
        new <- read.csv("later.csv")
        p <- predict(lm(crop ~ rain, d), new)
        new <- new[order(new$soil), ]
        print(mean((p - new$crop)^2)) #> misaligned-score error
        print(mean((p - new$crop)[new$soil == "clay"]^2))
    """)
    assert len(audit.findings) == 1


def test_labels_made_from_the_predictions_in_r(r):
    r("""
        d <- read.csv("plots.csv"); new <- read.csv("later.csv")
        m <- glm(blight ~ rain, binomial, d)
        p <- predict(m, new, type = "response")
        other <- predict(glm(blight ~ slope, binomial, d), new, type = "response")
        pROC::roc(new$blight, p, quiet = TRUE)$auc
        caret::confusionMatrix(factor(p > 0.5), factor(other > 0.5))$table
        new$truth <- ifelse(p > 0.5, "sick", "well")
        pROC::roc(factor(new$truth), p, quiet = TRUE)$auc #> misaligned-score error
    """)


def test_labels_made_from_the_predictions_in_python(py):
    py("""
        import numpy as np, pandas as pd
        from sklearn.linear_model import LogisticRegression
        from sklearn.metrics import accuracy_score, roc_auc_score, roc_curve
        d, new, x = pd.read_csv("plots.csv"), pd.read_csv("later.csv"), ["rain", "slope"]
        m = LogisticRegression().fit(d[x], d.blight)
        print("same again", accuracy_score(m.predict(new[x]), m.predict(new[x])))
        chances = m.predict_proba(new[x])[:, 1]
        expected = roc_curve(np.random.default_rng(0).binomial(1, chances), chances)
        print(roc_auc_score(m.predict(new[x]), chances)) #> misaligned-score error
        guess = LogisticRegression(C=0.1).fit(d[x], d.blight).predict(new[x])
        new["blight"] = guess
        print(accuracy_score(new.blight, guess)) #> misaligned-score error
    """)


def test_a_check_that_two_classifications_agree_is_only_noted(r):
    audit = r("""
        d <- read.csv("plots.csv"); new <- read.csv("later.csv")
        p <- predict(MASS::lda(blight ~ rain, d), new)
        print(mean(p$class == new$blight))
        cut_at <- function(k) factor(as.integer(p$posterior[, 2] > k), 0:1)
        caret::confusionMatrix(cut_at(0.5), p$class)$table #> misaligned-score note
        caret::confusionMatrix(cut_at(0.2), p$class)$table
    """)
    assert audit.verdict == "clean"


def test_rows_of_one_class_may_be_scored_against_a_constant(py):
    audit = py("""
        import numpy as np, pandas as pd
        from sklearn.linear_model import LogisticRegression
        from sklearn.metrics import accuracy_score
        d, new, x = pd.read_csv("plots.csv"), pd.read_csv("later.csv"), ["rain", "slope"]
        m = LogisticRegression().fit(d[x], d.blight)
        p = m.predict(new[new.blight == 1][x])
        print("test recall", accuracy_score(np.ones_like(p), p))
        p = m.predict(d[d.blight == 1][x])
        print("test recall", accuracy_score(np.ones_like(p), p)) #> in-sample-score error
    """)
    assert not audit.gaps


def test_scores_that_replicate_gathers_are_no_lost_predictions(r):
    audit = r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        new <- read.csv("later.csv")
        error <- function(part) mean((predict(lm(crop ~ rain, part), new) - new$crop)^2)
        observed <- error(d)
        null <- replicate(8, {
          d$crop <- sample(d$crop)
          mean((predict(lm(crop ~ rain, d), new) - new$crop)^2)
        })
        cat("Test MSE", observed, "p", mean(null <= observed))
    """)
    assert audit.verdict == "clean"
