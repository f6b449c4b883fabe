"""What a score is meant to be is read from the study's structure, and not only from its names."""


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


def test_a_split_that_is_kept_in_a_column(r):
    audit = r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        d <- transform(d, deel = ifelse(runif(300) < 0.7, "leer", "toets"))[!is.na(d$frost), ]
        een <- d[d$deel == "leer", ]
        twee <- d[d$deel == "toets", ]
        m <- lm(crop ~ rain, d)
        print(mean((predict(m, een) - een$crop)^2))
        print(mean((predict(m, twee) - twee$crop)^2)) #> in-sample-score warning
    """)
    assert "set apart at study.R:5" in audit.findings[0].message


def test_a_split_by_a_shipped_column(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import LinearRegression
        d = pd.read_csv("plots.csv")
        early, late = d[d["plot"] <= 220], d[d["plot"] > 220]
        model = LinearRegression().fit(d[["rain"]], d.crop)
        print(model.score(late[["rain"]], late.crop)) #> in-sample-score warning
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


def test_folds_that_divide_the_training_rows_are_no_unused_split(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import RidgeCV
        from sklearn.model_selection import KFold, train_test_split
        d = pd.read_csv("plots.csv")
        train, test = train_test_split(d, random_state=0)
        folds = list(KFold(4, shuffle=True, random_state=0).split(train))
        model = RidgeCV(cv=folds).fit(train[["rain"]], train.crop)
        for part in (train, test):
            print(model.score(part[["rain"]], part.crop))
    """)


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


def test_visits_that_share_one_outcome(r):
    audit = r("""
        set.seed(1)
        plots <- read.csv("plots.csv")
        visits <- read.csv("abroad.csv")[c("rain", "slope")]
        visits$plot <- rep(1:30, 10)
        d <- merge(visits, plots[c("plot", "crop")])
        i <- sample(300, 220)
        m <- lm(crop ~ rain, d[i, ])
        cat("Test MSE", mean((predict(m, d[-i, ]) - d$crop[-i])^2)) #> in-sample-score error
    """)
    assert "Their features are new" in audit.findings[0].message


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
