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


def test_loops_that_repeat_a_fit_for_other_reasons_are_left_alone(r):
    r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        for (k in 1:3) {
          m <- lm(crop ~ rain, d)
          means <- replicate(5, mean(sample(d$slope, replace = TRUE)))
        }
        for (k in 1:3) {
          shown <- d[sample(300, 50), ]
          m <- lm(crop ~ rain, d)
        }
        for (k in 1:12) draws <- MASS::mvrnorm(5, coef(lm(crop ~ rain, d)), diag(2))
        picks <- lapply(1:12, function(k) sample(300, replace = TRUE))
        for (i in picks) gap <- coef(lm(crop ~ rain, d[i, ])) - coef(lm(crop ~ rain, d))
        estimate <- function(rows) coef(lm(crop ~ rain, rows))
        for (k in 1:12) estimate(d[sample(300, replace = TRUE), ])
        parts <- rsample::bootstraps(d, 12)
        slopes <- sapply(parts$splits, function(s) estimate(rsample::analysis(s)))
        # jackknife
        for (k in 1:12) lm(crop ~ rain, d[-k, ])
    """)


def test_every_way_of_ignoring_a_resample_in_r(r):
    audit = r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        slope <- function(rows) coef(lm(crop ~ rain, d))[2] #> resample-not-used error
        redrawn <- function(x) x[sample(nrow(x), replace = TRUE), ]
        a <- replicate(12, slope(redrawn(d)))
        picks <- replicate(25, sample(300, replace = TRUE), simplify = FALSE)
        for (i in picks) lm(crop ~ slope, d) #> resample-not-used error
        grid <- matrix(sample(300, 300 * 7, replace = TRUE), 7)
        for (k in 1:7) lm(crop ~ frost, d) #> resample-not-used error
        more <- lapply(1:6, function(k) sample(300, replace = TRUE))
        for (k in 1:6) lm(rain ~ frost, d[more[[1]], ]) #> resample-not-used error
        parts <- rsample::bootstraps(d, 8)
        b <- lapply(parts$splits, function(s) lm(rain ~ slope, s$data)) #> resample-not-used error
        for (k in 1:4) {
          again <- d[sample(300, replace = TRUE), ]
          first <- lm(crop ~ rain, again)
          second <- lm(slope ~ rain, d) #> resample-not-used error
        }
        # jackknife
        for (k in 1:11) lm(crop ~ soil, d) #> resample-not-used error
    """)
    causes = [finding.message.partition("plots.csv. ")[2][:42] for finding in audit.findings]
    assert list(filter(None, causes)) == [
        "The draw at study.R:4 is never made, as ha",
        "The resample drawn at study.R:6 never reac",
        "The resample drawn at study.R:8 never reac",
        "The resamples drawn at study.R:10 differ, ",
        "The resample drawn at study.R:12 never rea",
        "The resample drawn at study.R:15 never rea",
        "The code calls this resampling, but no pas",
    ]


def test_every_way_of_ignoring_a_resample_in_python(py):
    py("""
        import numpy as np, pandas as pd, random
        from sklearn.linear_model import LinearRegression as Line
        from sklearn.tree import DecisionTreeRegressor as Tree
        d = pd.read_csv("plots.csv")
        X, y, rng = d[["rain"]], d.crop, np.random.default_rng(1)
        for rows in rng.integers(0, 300, (9, 300)):
            Line().fit(X.iloc[rows], y.iloc[rows])
        for rows in rng.integers(0, 300, (8, 300)):
            Line().fit(X, y) #> resample-not-used error
        for b in range(10):
            rows = rng.choice(300, 300)
            Tree(random_state=b).fit(X, y) #> resample-not-used error
        for b in range(4):
            rows = [random.randrange(300) for _ in range(300)]
            Line().fit(X, y) #> resample-not-used error
        clay, rest = d[d.soil == "clay"], d[d.soil != "clay"]
        for b in range(5):
            one = clay.sample(frac=1, replace=True, random_state=b)
            Line().fit(one[["rain"]], one.crop)
            Line().fit(rest[["rain"]], rest.crop) #> resample-not-used error
        for boot in range(6):
            weights = rng.dirichlet(np.ones(300))
            Line().fit(X, y) #> resample-not-used error
    """)


def test_bagged_trees_on_rows_that_are_only_reordered(py):
    py("""
        import pandas as pd
        from sklearn.tree import DecisionTreeRegressor as Tree
        d, new = pd.read_csv("plots.csv"), pd.read_csv("later.csv")
        guesses = []
        for k in range(4):
            e = d.sample(frac=1, random_state=k)
            tree = Tree(random_state=0).fit(e[["rain"]], e.crop) #> resample-not-used error
            guesses.append(tree.predict(new[["rain"]]))
        print(((sum(guesses) / 4 - new.crop) ** 2).mean())
    """)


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
