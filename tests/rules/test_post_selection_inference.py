def test_nested_models_that_are_compared_are_left_alone(r):
    r("""
        d <- na.omit(read.csv("plots.csv"))
        long <- lm(crop ~ rain + slope + frost, d)
        s <- summary(long)
        print(s$coefficients[s$coefficients[, 4] < 0.05, ])
        short <- lm(crop ~ rain + slope, d)
        if (AIC(short) < AIC(long)) cat("The short model is better\\n")
        summary(short)
    """)


def test_a_helper_that_prints_stars_is_left_alone(py):
    py("""
        import pandas as pd, statsmodels.formula.api as smf
        d = pd.read_csv("plots.csv")
        def report(formula):
            fit = smf.ols(formula, d).fit()
            stars = "*" if fit.pvalues["rain"] < 0.05 else ""
            print(fit.summary(), stars)
            return fit
        a = report("crop ~ rain + slope")
        b = report("crop ~ rain")
    """)


def test_backward_elimination_in_a_function(py):
    py("""
        import pandas as pd, statsmodels.api as sm
        d = pd.read_csv("plots.csv")
        def backward(names):
            while True:
                p = sm.OLS(d.crop, sm.add_constant(d[names])).fit().pvalues.drop("const")
                if p.max() < 0.01:
                    return names
                names.remove(p.idxmax())
        kept = backward(["rain", "slope", "fire", "plot"])
        final = sm.OLS(d.crop, sm.add_constant(d[kept])).fit() #> post-selection-inference warning
        print(final.summary())
    """)


def test_a_model_that_is_spelt_out_is_left_alone(r):
    r("""
        d <- na.omit(read.csv("plots.csv"))
        wet <- lm(crop ~ rain + slope, d)
        d$dry <- d$crop - coef(wet)[2] * d$rain
        d <- d[order(d$plot), ]
        summary(lm(crop ~ log(rain) + soil, d))
    """)


def test_summaries_without_inference_are_left_alone(r):
    r("""
        d <- na.omit(read.csv("plots.csv"))
        all <- lm(crop ~ rain + slope + frost, d)
        kept <- names(which(summary(all)$coefficients[-1, 4] < 0.05))
        tree <- rpart::rpart(reformulate(kept, "crop"), d)
        summary(tree)
        short <- lm(reformulate(kept, "crop"), d)
        guess <- predict(short, read.csv("later.csv"))
        summary(guess)
    """)


def test_a_check_on_the_count_of_rows_is_no_choice(py):
    py("""
        import pandas as pd, statsmodels.formula.api as smf
        d = pd.read_csv("plots.csv")
        p = smf.ols("crop ~ rain + slope", d).fit().pvalues
        names = list(p.index[1:2])
        if len(names) > 0:
            print(smf.ols("crop ~ " + "+".join(names), d).fit().summary())
    """)
