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


def test_python_significant_outcomes_are_adjusted(py):
    py("""
        import pandas as pd, statsmodels.formula.api as smf
        from scipy import stats
        d = pd.read_csv("plots.csv")
        outcomes = ["crop", "fire", "plot"]
        p = {y: stats.pearsonr(d.rain, d[y])[1] for y in outcomes}
        for y in [y for y in outcomes if p[y] < 1e-6]:
            print(smf.ols(y + " ~ rain + slope", d).fit().summary())
        covariates = ["rain", "slope"]
        for y in outcomes:
            crude = smf.ols(y + " ~ rain", d).fit()
            if crude.pvalues["rain"] < 1e-6:
                print(smf.ols(y + " ~ " + "+".join(covariates), d).fit().summary())
    """)


def test_one_row_of_tests(r):
    r("""
        library(dplyr)
        d <- read.csv("plots.csv")
        shown <- d %>% summarise(across(c(rain, slope, plot), ~ cor(.x, fire)))
        print(summary(lm(reformulate(names(shown), "fire"), d)))
        rated <- d %>% summarise(across(c(rain, slope, plot), ~ cor(.x, crop)))
        strong <- names(rated)[abs(unlist(rated)) > 0.3]
        print(summary(lm(reformulate(strong, "crop"), d))) #> post-selection-inference warning
        rows <- data.table::fread("abroad.csv")
        p <- rows[, lapply(.SD, function(v) cor.test(v, blight)$p.value), .SDcols = c(1, 3, 4)]
        kept <- names(p)[unlist(p) < 0.001]
        print(summary(lm(reformulate(kept, "blight"), rows))) #> post-selection-inference warning
    """)


SCREEN = """
import pandas as pd, statsmodels.api as sm, statsmodels.formula.api as smf
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
d = pd.read_csv("plots.csv")
early, late = d[:200], d[200:]
pool = ["rain", "slope", "fire", "plot"]
def held_out(names):
    return LogisticRegression().fit(early[names], early.blight).predict(late[names]) == late.blight
"""


def test_screens_that_drop_nothing_or_saw_other_rows_are_left_alone(py):
    py(f"""{SCREEN}
p = {{name: stats.pearsonr(d[name], d.blight).pvalue for name in pool}}
print("test", held_out([name for name in list(p) if name != "plot"]).mean())
table = pd.DataFrame(dict(name=pool, p=list(p.values()))).sort_values("p")
print(smf.ols("blight ~ " + "+".join(table.name), d).fit().summary())
strength = {{name: abs(stats.pearsonr(d[name], d.crop)[0]) for name in pool}}
for name in sorted(strength, key=strength.get):
    print(sm.OLS(d.crop, sm.add_constant(d[[name]])).fit().summary())
fits = {{name: smf.ols("blight ~ " + name, early).fit().aic for name in pool}}
print("test", held_out(sorted(fits, key=fits.get)[:2]).mean())
""")


def test_candidates_and_outcome_from_two_files(py):
    py(f"""{SCREEN}
both = d[["plot", "crop"]].merge(pd.read_csv("abroad.csv")[pool].assign(plot=range(1, 301)))
tests = {{name: stats.spearmanr(both[name], both.crop) for name in pool}}
kept = sorted(tests, key=lambda name: tests[name].pvalue)[:2]
fit = sm.OLS(both.crop, sm.add_constant(both[kept])).fit() #> post-selection-inference warning
shown = pd.DataFrame(dict(slope=fit.params, p=fit.pvalues))
shown.to_csv("effects.csv")
""")


def test_a_screen_by_the_key_of_a_sort(py):
    py("""
        import pandas as pd
        import statsmodels.api as sm
        from scipy import stats
        d = pd.read_csv("plots.csv")
        names = ["plot", "rain", "slope", "fire"]
        short = sorted(names, key=lambda name: len(name))[:2]
        print(sm.OLS(d.blight, d[short]).fit().summary())
        def strength(name):
            return abs(stats.pearsonr(d[name], d.crop).statistic)
        best = sorted(names, key=strength)[-2:]
        print(sm.OLS(d.crop, d[best]).fit().summary()) #> post-selection-inference warning
    """)


def test_a_formula_that_is_taken_to_the_other_half(r):
    r("""
        d <- read.csv("plots.csv")
        chosen <- step(lm(crop ~ rain + slope + fire, d[1:150, ]), trace = 0)
        final <- lm(formula(chosen), d[151:300, ])
        print(summary(final))
    """)


def test_selection_for_the_outcome_alone_is_no_double_selection(py):
    py("""
        import pandas as pd, statsmodels.api as sm
        from sklearn.linear_model import Lasso
        e = pd.read_csv("later.csv")
        pool = ["rain", "slope", "plot"]
        of_crop = Lasso(0.5).fit(e[pool], e.crop)
        of_blight = Lasso(0.05).fit(e[pool], e.blight)
        print(of_blight.coef_ != 0)
        kept = [v for v, b in zip(pool, of_crop.coef_) if b != 0]
        m = sm.OLS(e.crop, e[["blight", *kept]]).fit() #> post-selection-inference warning
        print(m.summary())
    """)


def test_sorted_specifications_choose_nothing_until_some_are_left_out(py):
    py("""
        import pandas as pd, statsmodels.formula.api as smf
        e = pd.read_csv("later.csv")
        forms = ["crop ~ rain", "crop ~ rain + slope", "crop ~ rain + fire"]
        t = pd.DataFrame([dict(form=f, aic=smf.ols(f, e).fit().aic) for f in forms])
        t = t.sort_values("aic")
        for form in t.form[:1]:
            print(smf.ols(form, e).fit().summary()) #> post-selection-inference warning
        for form in t.form:
            print(smf.ols(form, e).fit(cov_type="HC1").summary())
    """)


def test_a_column_of_stars_chooses_only_where_it_is_read(r):
    r("""
        d <- read.csv("plots.csv")
        names <- c("rain", "slope", "plot")
        p <- sapply(names, function(v) summary(lm(reformulate(v, "crop"), d))$coefficients[2, 4])
        shown <- data.frame(term = names, p = p)
        shown$star <- shown$p < 0.01
        print(summary(lm(reformulate(shown$term, "crop"), d)))
        kept <- shown$term[shown$star]
        print(summary(lm(reformulate(kept, "crop"), d))) #> post-selection-inference warning
    """)


def test_a_column_of_stars_that_is_only_shown(r):
    r("""
        d <- read.csv("plots.csv")
        names <- c("rain", "slope", "plot")
        p <- sapply(names, function(v) summary(lm(reformulate(v, "crop"), d))$coefficients[2, 4])
        shown <- data.frame(term = names, p = p)
        shown$star <- shown$p < 0.01
        print(summary(lm(reformulate(shown$term, "crop"), d)))
    """)


def test_python_winners(py):
    py("""
        import itertools, pandas as pd, statsmodels.formula.api as smf
        d = pd.read_csv("plots.csv")
        pool = ["rain", "slope", "soil", "plot"]
        pairs = ["+".join(pair) for pair in itertools.combinations(pool, 2)]
        shown = [smf.ols("fire ~ " + pair, d).fit() for pair in pairs]
        print("least AIC", min(shown, key=lambda fit: fit.aic).model.formula)
        print(shown[0].summary())
        print(smf.ols("fire ~ rain", d).fit().summary())
        ols = smf.ols
        fits = [ols("crop~" + pair, d).fit() for pair in pairs] #> post-selection-inference warning
        print(min(fits, key=lambda fit: fit.aic).summary())
        p = {}
        for c in (60, 65, 70, 75):
            p[c] = smf.ols("blight ~ wet", d.assign(wet=d.rain > c)).fit().pvalues.iloc[1]
        d["wet"] = d.rain > min(p, key=p.get)
        print(smf.ols("blight~wet+slope", d).fit().summary()) #> post-selection-inference warning
        print(smf.ols("blight ~ rain + slope", d).fit().summary())
    """)


def test_r_winners(r):
    r("""
        d <- read.csv("plots.csv")
        powers <- lapply(1:4, function(k) lm(fire ~ poly(rain, k), d))
        print(summary(powers[[which.min(sapply(powers, AIC))]]))
        pairs <- combn(c("rain", "slope", "soil", "plot"), 2, simplify = FALSE)
        halves <- lapply(pairs, function(v) lm(reformulate(v, "fire"), d[1:150, ]))
        won <- pairs[[which.min(sapply(halves, AIC))]]
        honest <- lm(reformulate(won, "fire"), d[151:300, ])
        print(summary(honest))
        fits <- lapply(pairs, function(v) {
          lm(reformulate(v, "crop"), d) #> post-selection-inference warning
        })
        best <- fits[[which.min(sapply(fits, AIC))]]
        print(summary(best))
        lasso <- glmnet::glmnet(as.matrix(d[c("rain", "slope", "fire")]), d$blight, lambda = 0.08)
        kept <- c("rain", "slope", "fire")[predict(lasso, type = "nonzero")[[1]]]
        print(summary(lm(reformulate(kept, "blight"), d))) #> post-selection-inference warning
    """)
