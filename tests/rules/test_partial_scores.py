"""Choices by scores that are put together by hand, and fits that differ only in their weights."""


def test_a_bayesian_bootstrap_of_a_panel_model_is_left_alone(r):
    audit = r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        for (boot in 1:4) {
          w <- rexp(300)
          fixest::feols(crop ~ rain | soil, d, weights = w)
          fixest::feols(crop ~ slope | soil, d, offset = w)
        }
    """)
    assert audit.verdict == "clean"


def test_a_setting_chosen_by_the_test_rows_sensitivity_and_specificity(r):
    r("""
        d <- read.csv("plots.csv")
        new <- read.csv("later.csv")
        fits <- lapply(1:5, function(k) glm(blight ~ poly(rain, k), binomial, d))
        youden <- function(m) {
          called <- predict(m, new) > 0
          found <- mean(called[new$blight == 1]) #> tuned-on-test error
          spared <- mean(!called[new$blight == 0])
          found + spared
        }
        best <- fits[[which.max(sapply(fits, youden))]]
        print(youden(best))
    """)


def test_the_best_cut_off_is_the_only_result(py):
    py("""
        import numpy as np, pandas as pd
        from sklearn.linear_model import LogisticRegression
        d, new = pd.read_csv("plots.csv"), pd.read_csv("later.csv")
        p = LogisticRegression().fit(d[["rain"]], d.blight).predict_proba(new[["rain"]])[:, 1]
        def tried(cut):
            return cut, np.mean((p > cut) == new.blight) #> tuned-on-test warning
        top = max(map(tried, [0.3, 0.4, 0.5, 0.6]), key=lambda pair: pair[1])
        print(f"Held-out results for {len(new)} plots")
        print(*top)
    """)
