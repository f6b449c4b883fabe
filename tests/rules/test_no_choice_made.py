"""Ratings that choose no variable, and the like of them that do."""


def test_python_names_beside_their_ratings(py):
    py("""
        import numpy as np, pandas as pd, statsmodels.formula.api as smf
        from scipy import stats
        d = pd.read_csv("plots.csv")
        early, late = d[:200], d[200:]
        pool = ["fire", "plot", "rain", "slope"]
        def errors(names):
            fit = smf.ols("crop ~ " + "+".join(names), early).fit()
            return (fit.predict(late) - late.crop) ** 2
        t = pd.DataFrame([dict(v=v, p=stats.pearsonr(d[v], d.crop)[1]) for v in pool])
        t["star"] = np.where(t.p < 0.001, "*", "")
        print(t.sort_values("p"))
        print(errors(t.v[2:]).mean())
        print(errors(t.head(2)["v"].tolist()).mean())
        print(errors(t.loc[t.v != "plot", "v"]).mean())
        print(smf.ols("crop ~ " + "+".join(t.v[2:]), d).fit().summary())
        print(errors(t.v[t.p < 0.001]).mean()) #> leaky-preprocessing error
        p = [stats.spearmanr(d[v], d.crop)[1] for v in pool]
        t = pd.DataFrame(dict(v=pool, p=p))
        t["star"] = np.where(t.p < 0.001, "*", "")
        print(errors(t.v[1:]).mean())
        print(errors(t[t.star == "*"].v).mean()) #> leaky-preprocessing error
        t = pd.DataFrame([dict(v=v, p=stats.kendalltau(d[v], d.crop)[1]) for v in pool])
        t.sort_values("p", inplace=True)
        print(errors(t.v[:2]).mean()) #> leaky-preprocessing error
        t = pd.DataFrame([dict(v=v, p=stats.pearsonr(d[v], d.crop)[1]) for v in pool])
        kept = []
        for name, value in zip(t.v, t.p):
            if value < 0.001:
                kept.append(name)
        print(errors(kept).mean()) #> leaky-preprocessing error
        rows = [(v, stats.pearsonr(d[v], d.crop)[1]) for v in pool]
        rows.sort(key=lambda row: row[1])
        t = pd.DataFrame(rows, columns=["v", "p"])
        print(errors(t.v[:2]).mean()) #> leaky-preprocessing error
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


def test_r_names_beside_their_ratings_and_significant_outcomes(r):
    r("""
        d <- read.csv("plots.csv")
        pool <- c("fire", "plot", "rain", "slope")
        u <- data.frame(v = pool, p = sapply(pool, function(v) cor.test(d[[v]], d$crop)$p.value))
        others <- u$v[u$v != "plot"]
        print(summary(lm(reformulate(others, "crop"), d)))
        u$star <- ifelse(u$p < 0.001, "*", "")
        print(summary(lm(reformulate(u$v[3:4], "crop"), d)))
        outcomes <- c("blight", "fire", "plot")
        p <- sapply(outcomes, function(y) cor.test(d$rain, d[[y]])$p.value)
        for (y in outcomes[p < 1e-6]) {
          f <- reformulate(c("rain", "slope"), y)
          print(summary(lm(f, d)))
        }
        kept <- u$v[u$star == "*"]
        m <- lm(reformulate(kept, "crop"), d[1:200, ])
        e <- predict(m, d[201:300, ]) - d$crop[201:300]
        print(mean(e^2)) #> leaky-preprocessing error
    """)
