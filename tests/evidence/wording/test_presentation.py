"""The labels, names and headings that say what a score is meant to be."""


def test_subgroups_and_headings_of_other_scores_are_left_alone(r):
    r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        new <- read.csv("later.csv")
        m <- lm(crop ~ rain, d)
        miss <- function(part) mean((predict(m, part) - part$crop)^2)
        heavy <- d[d$soil == "clay", ]
        light <- d[d$soil != "clay", ]
        print(c(miss(heavy), miss(light)))
        a <- mean((predict(m, new) - new$crop)^2)
        b <- mean((predict(m, d) - d$crop)^2)
        cat("Out-of-sample error\\n")
        print(a)
        print(b)
    """)


def test_headings_that_are_printed_on_their_own_line(py):
    audit = py("""
        import pandas as pd
        from sklearn.linear_model import LinearRegression
        d = pd.read_csv("plots.csv")
        X = d[["rain"]]
        one = LinearRegression().fit(X, d.crop)
        two = LinearRegression().fit(X, d.slope)
        a = one.score(X, d.crop) #> in-sample-score error
        print("Güte auf den Testdaten")
        print("-" * 20)
        print(a)
        print("=== Erreur hors échantillon ===")
        print("n", len(d))
        print("R2", two.score(X, d.slope)) #> in-sample-score error
    """)
    assert 'The label "Güte auf den Testdaten"' in audit.findings[0].message


def test_a_split_outweighs_stray_words_for_training(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import LinearRegression, Ridge
        from sklearn.model_selection import KFold
        d = pd.read_csv("plots.csv")
        X, y = d[["rain"]].values, d.crop.values
        for a, b in KFold(3).split(X):
            m = LinearRegression().fit(X, y)
            print({"n_train": len(a), "r2": m.score(X[b], y[b])}) #> in-sample-score error
            fit_train = Ridge().fit(X, y)
            print(fit_train.score(X[b], y[b])) #> in-sample-score error
    """)


def test_a_label_reaches_a_score_through_a_table_of_results(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import Lasso, LinearRegression, Ridge
        d = pd.read_csv("plots.csv")
        X, y, rows, fits = d[["rain"]], d.crop, [], {}
        fits["r2"] = Lasso().fit(X, y).score(X, y)
        print("Fit", fits)
        rows.append({"r2": Ridge().fit(X, y).score(X, y)}) #> in-sample-score error
        table = pd.DataFrame(rows).round(2)
        table.to_csv("out_of_sample.csv")
        def oos_r2(model):
            return model.fit(X, y).score(X, y) #> in-sample-score error
        x = oos_r2(LinearRegression())
    """)


def test_a_call_that_makes_two_scores_labels_only_the_one_that_is_shown(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import LinearRegression, Ridge
        d = pd.read_csv("plots.csv")
        X, y = d[["rain"]].values, d.crop.values
        def both():
            m = LinearRegression().fit(X[:200], y[:200])
            train_r2 = m.score(X[:200], y[:200])
            return train_r2, m.score(X[200:], y[200:])
        def tuned():
            print(Ridge().fit(X[:200], y[:200]).score(X[200:], y[200:]))
            return Ridge().fit(X, y).score(X, y) #> in-sample-score error
        _, test_r2 = both()
        print("Test R2", test_r2)
        result = tuned()
        print("Out-of-sample R2", result)
    """)
