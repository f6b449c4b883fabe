"""A search's own folds count as the result where nothing else is held out."""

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
