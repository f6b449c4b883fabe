"""Variables that are picked by shuffled importances, or from a table of one row."""


def test_importances_by_shuffling(py):
    py("""
        import pandas as pd
        from sklearn.inspection import permutation_importance
        from sklearn.linear_model import Ridge
        d = pd.read_csv("plots.csv")
        X, y = d[["rain", "slope", "fire", "blight"]], d.crop
        model = Ridge().fit(X[:200], y[:200])
        own = permutation_importance(model, X[:200], y[:200], n_repeats=2, random_state=0)
        fair = X.columns[own.importances_mean > 0.1]
        print(Ridge().fit(X[fair][:200], y[:200]).score(X[fair][200:], y[200:]))
        seen = permutation_importance(model, X[200:], y[200:], n_repeats=2, random_state=0)
        kept = X.columns[seen.importances_mean > 0.1]
        table = pd.DataFrame({"name": X.columns, "mean": seen.importances_mean})
        print(table.sort_values("mean"), X[200:][table.name].describe())
        print(Ridge().fit(X[table.name][:200], y[:200]).score(X[table.name][200:], y[200:]))
        print(model.score(X[200:], y[200:]))
        last = Ridge().fit(X[kept][:200], y[:200])
        print(last.score(X[kept][200:], y[200:])) #> leaky-preprocessing error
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
