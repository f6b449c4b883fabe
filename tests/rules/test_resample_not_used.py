def test_residual_parametric_and_weighted_bootstraps_are_left_alone(r):
    audit = r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        for (b in 1:5) {
          m <- lm(crop ~ rain, d)
          d$star <- fitted(m) + sample(residuals(m), replace = TRUE)
          lm(star ~ rain, d)
        }
        for (b in 1:5) lm(I(fitted(m) + rnorm(300)) ~ rain, d)
        for (b in 1:5) {
          w <- tabulate(sample(300, replace = TRUE), 300)
          lm(crop ~ rain, d, weights = w)
        }
    """)
    assert len(audit.fits) == 20


def test_refitting_while_the_test_set_is_resampled_is_left_alone(r):
    r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        new <- read.csv("later.csv")
        for (b in 1:5) {
          m <- lm(crop ~ rain, d)
          drawn <- new[sample(100, replace = TRUE), ]
          print(mean((predict(m, drawn) - drawn$crop)^2))
        }
    """)


def test_the_same_seeded_draw_in_a_loop_over_thresholds_is_left_alone(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import LogisticRegression
        from sklearn.utils import resample
        old, new = pd.read_csv("plots.csv"), pd.read_csv("later.csv")
        for cut in (0.3, 0.4, 0.5, 0.6):
            more = resample(old, n_samples=400, random_state=0)
            model = LogisticRegression().fit(more[["rain"]], more.blight)
            print(((model.predict_proba(new[["rain"]])[:, 1] > cut) == new.blight).mean())
    """)


def test_a_cluster_bootstrap_is_left_alone(r):
    r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        d$farm <- d$plot %/% 20
        for (b in 1:5) {
          farms <- sample(unique(d$farm), replace = TRUE)
          lm(crop ~ rain, do.call(rbind, lapply(farms, function(f) d[d$farm == f, ])))
        }
    """)


def test_an_ignored_draw(r):
    audit = r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        slopes <- replicate(30, {
          i <- sample(nrow(d), replace = TRUE)
          coef(lm(crop ~ rain, d))[2] #> resample-not-used error
        })
    """)
    assert audit.findings[0].message == (
        "In all 30 passes of the loop at study.R:3, the lm is fitted on the same 300 rows of "
        "plots.csv. The resample drawn at study.R:4 never reaches it."
    )


def test_a_seed_reset_in_each_pass(r):
    audit = r("""
        d <- read.csv("plots.csv")
        for (b in 1:5) {
          set.seed(1)
          print(coef(lm(crop ~ rain, d[sample(300, replace = TRUE), ]))) #> resample-not-used error
        }
    """)
    assert "picks the same rows every time" in audit.findings[0].message


def test_a_draw_without_replacement(py):
    audit = py("""
        import pandas as pd
        import statsmodels.formula.api as smf
        d = pd.read_csv("plots.csv")
        for b in range(5):
            drawn = d.sample(frac=1, random_state=b)
            print(smf.ols("crop ~ rain", drawn).fit().params) #> resample-not-used error
    """)
    assert "only reorders them" in audit.findings[0].message
