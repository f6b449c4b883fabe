import pytest


def test_subgroups_of_a_random_subsample_are_no_split(r):
    r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        d <- d[sample(300, 250), ]
        clay <- d[d$soil == "clay", ]
        rest <- d[d$soil != "clay", ]
        m <- lm(crop ~ rain, rest)
        print(mean((fitted(m) - rest$crop)^2))
    """)


def test_a_splitter_used_to_subsample_is_no_split(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import cross_val_score, train_test_split
        small, _ = train_test_split(pd.read_csv("plots.csv"), train_size=150, random_state=0)
        print(cross_val_score(Ridge(), small[["rain"]], small.crop).mean())
    """)


def test_a_second_half_kept_for_inference_is_used(r):
    r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        i <- sample(300, 150)
        train <- d[i, ]
        holdout <- d[-i, ]
        print(lm(crop ~ rain + slope, train))
        print(summary(lm(crop ~ rain, holdout)))
    """)


def test_a_script_that_stops_early_is_not_accused(r):
    audit = r(
        """
        d <- read.csv("plots.csv")
        train <- d[1:200, ]
        test <- d[201:300, ]
        m <- lm(crop ~ rain, train)
        repeat stop("not finished")
        """,
        whole=False,
    )
    assert audit.verdict == "incomplete"


def test_saved_predictions_make_only_a_note(r):
    r("""
        d <- read.csv("plots.csv")
        train <- d[1:200, ]
        test <- d[201:300, ] #> unused-holdout note
        test$guess <- predict(lm(crop ~ rain, train), test)
        write.csv(test, "guesses.csv")
    """)


def test_a_split_by_name_alone(r):
    audit = r("""
        d <- read.csv("plots.csv")
        train <- d[1:200, ]
        test <- d[201:300, ] #> unused-holdout warning
        m <- lm(crop ~ rain, train)
        cat("training MSE", mean((fitted(m) - train$crop)^2))
    """)
    assert audit.findings[0].message == (
        "The split holds out 100 rows of plots.csv, test, but no score comes from them."
    )


def test_a_random_split_with_plain_names(r):
    r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        side <- runif(300) < 0.7
        most <- d[side, ]
        rest <- d[!side, ] #> unused-holdout warning
        m <- lm(crop ~ rain, most)
        print(mean((fitted(m) - most$crop)^2)) #> in-sample-score warning
    """)


def test_taking_one_fold_of_a_splitter_is_left_alone(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import Lasso
        from sklearn.model_selection import KFold
        plots = pd.read_csv("plots.csv")
        kept, left = (plots.iloc[rows] for rows in list(KFold(4).split(plots))[0])
        print(Lasso().fit(kept[["rain"]], kept.crop).score(left[["rain"]], left.crop))
    """)


def test_splitting_again_after_the_fit_is_one_fault(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import Lasso
        from sklearn.model_selection import train_test_split
        plots = pd.read_csv("plots.csv")
        kept, left = train_test_split(plots, random_state=3)
        model = Lasso().fit(kept[["rain"]], kept.crop)
        kept, left = train_test_split(plots, random_state=4)
        print(model.score(left[["rain"]], left.crop)) #> in-sample-score error
    """)


@pytest.mark.parametrize(
    ("saving", "other", "mark"),
    [
        ("", "print(1 + 1)", "#> unused-holdout warning"),
        ('d[200:].to_csv("rest.csv")', "print(1 + 1)", ""),
        ("", "import fitting", ""),
        ("", "print(len(test))", ""),
        ("", "test = test[1:]", ""),
        ("", "# test data\ntest = [1]\nprint(len(test))", "#> unused-holdout warning"),
    ],
    ids=["unrelated", "saved", "imported", "shared variable", "changed variable", "own variable"],
)
def test_one_entry_is_judged_if_no_other_script_can_get_the_part(study, saving, other, mark):
    code = f"""
        import numpy as np, pandas as pd
        d = pd.read_csv("plots.csv")
        train = d[:200]
        test = d[200:] {mark}
        print(np.polyfit(train.rain, train.crop, 1))
        {saving}
    """
    other = f"import pandas as pd\n{other}\nprint(pd.read_csv('later.csv').crop.mean())"
    audit = study({"fitting.py": code, "other.py": other}, whole=False, entries=["fitting.py"])
    assert [run.status for run in audit.runs] == ["ok", "skipped"]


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


@pytest.mark.parametrize(
    ("use", "severity"),
    [("print(judge(X_val, y_val))", "note"), ("print(X_val.shape, len(y_val))", "warning")],
)
def test_a_part_that_goes_into_an_untraced_computation_makes_only_a_note(py, use, severity):
    py(f"""
        import numpy as np, pandas as pd
        def judge(X, y):
            return np.abs(2 * X.rain - y).mean()
        d = pd.read_csv("plots.csv")
        X_train, y_train = d[["rain"]][:200], d.crop[:200]
        X_val, y_val = d[["rain"]][200:], d.crop[200:] #> unused-holdout {severity}
        print(np.polyfit(X_train.rain, y_train, 1))
        {use}
    """)


def test_the_end_of_a_series_is_held_out_without_a_table_of_its_own(r):
    r("""
        library(forecast)
        plots <- read.csv("plots.csv")
        first <- arima(airquality$Temp[1:100], c(1, 0, 0))
        print(forecast(first, 5))
        print(accuracy(first))
        drawn <- arima(plots$slope[1:290], c(1, 0, 0))
        plot(forecast(drawn, 10))
        m <- arima(plots$crop[1:295], c(1, 0, 0))
        print(forecast(m, 5)) #> unused-holdout warning
        print(tail(plots$crop, 5))
        print(accuracy(m)) #> in-sample-score warning
    """)


@pytest.mark.parametrize("fitting", ["model = Ridge().fit", "model = Ridge(); model.fit"])
def test_a_part_on_which_the_model_is_explained_makes_only_a_note(py, fitting):
    py(f"""
        import pandas as pd
        from sklearn.inspection import permutation_importance
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import train_test_split as split
        train, test = split(pd.read_csv("plots.csv"), random_state=0) #> unused-holdout note
        {fitting}(train[["rain"]], train.crop)
        found = permutation_importance(model, test[["rain"]], test.crop, random_state=0)
        print(found.importances_mean)
    """)
