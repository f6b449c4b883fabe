"""Variables that are rated one after another, and settings that are picked in roundabout ways."""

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

NEIGHBOURS = """
import numpy as np, pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier as Neighbours
d = pd.read_csv("plots.csv")
A, B, a, b = train_test_split(d[["rain", "slope"]], d.blight, random_state=0)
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


def test_screens_in_tables_of_results(py):
    py(f"""{SCREEN}
aic = pd.Series({{name: smf.ols("blight ~ " + name, d).fit().aic for name in pool}})
print(held_out(aic[aic < aic.median()].index).mean()) #> leaky-preprocessing error
areas = [{{"name": name, "auc": roc_auc_score(d.blight, d[name])}} for name in pool]
top = list(pd.DataFrame(areas).nlargest(2, "auc").name)
print(held_out(top).mean()) #> leaky-preprocessing error
kept = []
for name in pool:
    if stats.chi2_contingency(pd.crosstab(d[name] > d[name].mean(), d.blight))[1] > 0.001:
        continue
    kept.append(name)
print(held_out(kept).mean()) #> leaky-preprocessing error
p = d[pool].apply(lambda column: stats.spearmanr(column, d.blight).pvalue)
print(held_out(p.nsmallest(2).index).mean()) #> leaky-preprocessing error
lowest = 1e9
for name in pool:
    fit = smf.ols("blight ~ " + name, d).fit()
    if fit.bic < lowest:
        lowest, strongest = fit.bic, name
print(held_out([strongest]).mean()) #> leaky-preprocessing error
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


def test_a_ranking_by_other_scores_and_the_weakest_subgroup_are_left_alone(py):
    py(f"""{NEIGHBOURS}
rows = []
for k in (1, 9, 25, 41):
    inner = cross_val_score(Neighbours(k), A, a, cv=3).mean()
    rows.append(dict(k=k, inner=inner, outer=Neighbours(k).fit(A, a).score(B, b)))
table = pd.DataFrame(rows)
print(roc_auc_score(b, Neighbours(table.k[table.inner.idxmax()]).fit(A, a).predict(B)))
model, wet = LogisticRegression().fit(A, a), B.rain > 70
by_group = {{side: model.score(B[wet == side], b[wet == side]) for side in (True, False)}}
weak = wet == min(by_group, key=by_group.get)
print(roc_auc_score(b[weak], model.predict(B[weak])))
""")


def test_a_module_picks_among_few_candidates(study):
    study(
        {
            "picking.py": """
                def top(scores):
                    return max(scores, key=scores.get)
            """,
            "study.py": f"""{NEIGHBOURS}
from picking import top
size = top({{k: Neighbours(k).fit(A, a).score(B, b) for k in (1, 25)}})
print(Neighbours(size).fit(A, a).score(B, b)) #> tuned-on-test error
line, near = LogisticRegression().fit(A, a), Neighbours(3).fit(A, a)
one = roc_auc_score(b, line.predict(B))
other = roc_auc_score(b, near.predict(B))
winner = line if one > other else near
print(winner.score(B, b)) #> tuned-on-test warning
""",
        }
    )


def test_choices_in_scripts_that_another_sources(study):
    study(
        {
            "all.R": 'source("tools.R")\nsource("models.R")',
            "tools.R": """
                top <- function(errors) which.min(errors)
                lowest <- function(values, count) {
                  names(sort(values))[seq_len(count)]
                }
            """,
            "models.R": """
                d <- read.csv("plots.csv")
                a <- d[1:200, ]
                b <- d[201:300, ]
                pool <- c("rain", "slope", "fire", "plot")
                aic <- sapply(pool, function(v) AIC(lm(reformulate(v, "crop"), d)))
                saveRDS(aic, "aic.rds")
                ratings <- readRDS("aic.rds")
                kept <- lowest(ratings, 2)
                m <- lm(reformulate(kept, "crop"), d) #> post-selection-inference warning
                print(summary(m))
                m <- lm(reformulate(kept, "crop"), a)
                print(mean((predict(m, b) - b$crop)^2)) #> leaky-preprocessing error
                e <- sapply(1:3, function(k) {
                  mean((predict(lm(slope ~ poly(rain, k), a), b) - b$slope)^2)
                })
                degree <- top(e)
                m <- lm(slope ~ poly(rain, degree), a)
                print(mean(abs(predict(m, b) - b$slope))) #> tuned-on-test error
            """,
        }
    )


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


def test_a_cut_off_that_is_tuned_on_each_subgroups_test_rows(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import LogisticRegression
        d = pd.read_csv("plots.csv")
        model = LogisticRegression().fit(d[["rain"]][:200], d.blight[:200])
        new = d[200:].assign(p=model.predict_proba(d[["rain"]][200:])[:, 1])
        cuts = {}
        for soil, rows in new.groupby("soil"):
            cuts[soil] = max([.3, .4, .5, .6], key=lambda c: ((rows.p > c) == rows.blight).mean())
        print(((new.p > new.soil.map(cuts)) == new.blight).mean()) #> tuned-on-test error
    """)
