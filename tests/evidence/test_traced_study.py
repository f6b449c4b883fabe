"""Which scores count as a study's result: a search's own, a later pass's, or an inner one."""

from auditing import audit_marked

from replaudit.sandbox.options import Options


def test_a_leak_that_shows_only_in_a_later_pass(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import Ridge
        d = pd.read_csv("plots.csv")
        d["chill"] = d.frost.fillna(d.frost.mean())
        train, test = d[:200], d[200:]
        for columns in (["rain"], ["rain", "chill"]):
            model = Ridge().fit(train[columns], train.crop)
            for part in (train, test):
                print(model.score(part[columns], part.crop)) #> leaky-preprocessing warning
    """)


OPENING = """
import pandas as pd
from imblearn.over_sampling import SMOTE
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
d, xs = pd.read_csv("plots.csv"), ["rain", "slope"]
search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [3, 5]})
"""


def test_oversampled_training_rows_with_a_true_test_are_left_alone(py):
    py(
        OPENING
        + "search.fit(*SMOTE(random_state=0).fit_resample(d[xs][:200], d.blight[:200]))\n"
        + "print(search.score(d[xs][200:], d.blight[200:]))"
    )


def test_scaling_is_left_alone_and_oversampling_is_not(py):
    py(
        OPENING
        + "print(search.fit(StandardScaler().fit_transform(d[xs]), d.blight).best_score_)\n"
        + "X, y = SMOTE(random_state=0).fit_resample(d[xs], d.fire)\n"
        + "search.fit(X, y) #> leaky-preprocessing warning\n"
        + "print(search.best_score_)"
    )


def test_upsampling_before_carets_own_folds(r):
    r("""
        library(caret)
        d <- read.csv("plots.csv")
        set.seed(1)
        more <- upSample(d[c("rain", "slope")], factor(d$fire))
        five <- trainControl("cv", 5)
        train(Class ~ ., more, method = "lda", trControl = five) #> leaky-preprocessing error
    """)


def test_upsampling_before_carets_search(r):
    r("""
        library(caret)
        d <- read.csv("plots.csv")
        set.seed(1)
        more <- upSample(d[c("rain", "slope")], factor(d$fire))
        five <- trainControl("cv", 5)
        train(Class ~ ., more, method = "knn", trControl = five) #> leaky-preprocessing warning
    """)


def test_simulated_columns_chosen_by_correlation(r):
    r("""
        set.seed(1)
        X <- matrix(rnorm(60 * 100), 60)
        y <- rnorm(60)
        best <- order(abs(cor(X[1:40, ], y[1:40])), decreasing = TRUE)[1:5]
        d <- data.frame(y, X[, best])
        print(mean((predict(lm(y ~ ., d[1:40, ]), d[41:60, ]) - y[41:60])^2))
        X <- matrix(rnorm(60 * 100), 60)
        y <- rnorm(60)
        best <- order(abs(cor(X, y)), decreasing = TRUE)[1:5]
        d <- data.frame(y, X[, best])
        guesses <- predict(lm(y ~ ., d[1:40, ]), d[41:60, ])
        print(mean((guesses - y[41:60])^2)) #> leaky-preprocessing error
    """)


def test_its_scores_are_the_result_only_where_no_test_follows(tmp_path, rscript):
    study = """
        library(caret)
        set.seed(1)
        d <- read.csv("plots.csv")[c("rain", "slope", "crop")]
        three <- trainControl("cv", 3, savePredictions = "final")
        plain <- train(crop ~ ., d, "lm", trControl = three)
        RMSE(plain$pred$pred, plain$pred$obs)

        once <- trainControl(index = list(a = 1:200), indexOut = list(201:300), indexFinal = 1:200)
        early <- train(crop ~ ., d, "lm", trControl = once)
        RMSE(predict(early, d[201:300, ]), d$crop[201:300])

        later <- read.csv("abroad.csv")[c("rain", "slope", "blight")]
        even <- ROSE::ROSE(blight ~ ., later[1:200, ])$data
        tested <- train(factor(blight) ~ ., even, "glm", trControl = three)
        mean(predict(tested, later[201:300, ]) == later$blight[201:300])

        few <- read.csv("later.csv")
        few$wet <- scale(few$rain)[, 1]
        train(crop ~ wet, few, "lm", trControl = three) #> leaky-preprocessing warning
    """
    audit_marked(tmp_path, {"study.R": study}, Options(rscript=rscript))


def test_a_forests_own_error_is_a_score_once_it_is_shown(tmp_path, rscript):
    study = """
        library(randomForest)
        set.seed(1)
        d <- read.csv("plots.csv")
        d$usual <- ave(d$crop, d$soil)
        print(randomForest(crop ~ rain + slope, d, ntree = 20))
        importance(randomForest(crop ~ rain + usual, d, ntree = 20))

        later <- read.csv("abroad.csv")[c("rain", "slope", "blight")]
        more <- ROSE::ovun.sample(blight ~ ., later[1:200, ], "over", N = 300)$data
        tested <- randomForest(factor(blight) ~ ., more, ntree = 20)
        print(tested)
        mean(predict(tested, later[201:300, ]) == later$blight[201:300])

        shown <- ranger::ranger(crop ~ rain + usual, d, 20) #> leaky-preprocessing error
        shown$prediction.error
    """
    audit_marked(tmp_path, {"study.R": study}, Options(rscript=rscript))


SPLIT = """
    import pandas as pd
    from sklearn.feature_selection import SelectKBest, f_regression
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import cross_val_score, train_test_split
    from sklearn.preprocessing import StandardScaler
    d = pd.read_csv("plots.csv")
    X = d[["rain", "slope", "plot", "fire"]]
    X_train, X_test, y_train, y_test = train_test_split(X, d.crop, random_state=0)
"""


def test_steps_of_all_training_rows_before_scores_that_only_tune(py):
    py(f"""{SPLIT}
    scaler = StandardScaler().fit(X_train)
    print(cross_val_score(Ridge(), scaler.transform(X_train), y_train).mean())
    chooser = SelectKBest(f_regression, k=2).fit(X_train, y_train)
    kept = chooser.transform(X_train)
    best = max([0.1, 1, 10], key=lambda a: cross_val_score(Ridge(a), kept, y_train).mean())
    print(Ridge(best).fit(kept, y_train).score(chooser.transform(X_test), y_test))
    """)


def test_a_choice_by_the_outcome_before_a_reported_inner_score(py):
    py(f"""{SPLIT}
    chooser = SelectKBest(f_regression, k=2).fit(X_train, y_train)
    kept = chooser.transform(X_train)
    print(cross_val_score(Ridge(), kept, y_train).mean()) #> leaky-preprocessing error
    print(Ridge().fit(kept, y_train).score(chooser.transform(X_test), y_test))
    """)


def test_a_second_data_set_does_not_make_the_first_test_an_inner_one(r):
    r("""
        d <- read.csv("plots.csv")
        new <- read.csv("later.csv")
        usual <- mean(d$frost, na.rm = TRUE)
        d$frost[is.na(d$frost)] <- usual
        new$frost[is.na(new$frost)] <- usual
        m <- lm(crop ~ frost, d[1:200, ])
        rest <- d[201:300, ]
        print(mean((predict(m, rest) - rest$crop)^2)) #> leaky-preprocessing warning
        print(mean((predict(m, new) - new$crop)^2))
    """)
