START = """
import numpy as np, pandas as pd
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier as Neighbours
d = pd.read_csv("plots.csv")
X, y = d[["rain", "slope"]], d.blight
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
"""


def test_cross_validation_within_the_training_rows_is_left_alone(py):
    py(f"""{START}
ks = range(1, 30, 6)
scores = [cross_val_score(Neighbours(k), X_train, y_train).mean() for k in ks]
model = Neighbours(ks[np.argmax(scores)]).fit(X_train, y_train)
print("test", model.score(X_test, y_test))
for k in ks:
    print("sensitivity", k, Neighbours(k).fit(X_train, y_train).score(X_test, y_test))
""")


def test_a_forests_printed_error_chooses_nothing(r):
    r("""
        set.seed(1)
        d <- read.csv("plots.csv")
        new <- read.csv("later.csv")
        forest <- randomForest::randomForest(factor(blight) ~ rain + slope, d, ntree = 30)
        print(forest)
        print(pROC::auc(d$blight, predict(forest, type = "prob")[, 2]))
        print(mean(predict(forest, new) == new$blight))
    """)


def test_the_range_of_the_folds_is_no_choice(py):
    py(f"""{START.partition("X_train")[0]}
scores = []
for a, b in KFold(5).split(X):
    scores.append(Neighbours().fit(X.iloc[a], y.iloc[a]).score(X.iloc[b], y.iloc[b]))
print("accuracy", np.mean(scores), "from", min(scores), "to", max(scores))
""")


def test_a_searchs_own_best_score_is_a_note(py):
    py(f"""{START}
search = GridSearchCV(Neighbours(), dict(n_neighbors=[1, 9])).fit(X, y) #> tuned-on-test note
print(search.best_score_)
""")


def test_a_threshold_chosen_on_the_test_rows(py):
    py(f"""{START}
p = Neighbours(25).fit(X_train, y_train).predict_proba(X_test)[:, 1]
cuts = np.arange(0.3, 0.8, 0.1)
hits = [np.mean((p > cut) == y_test) for cut in cuts]
chosen = cuts[np.argmax(hits)]
print("test accuracy", np.mean((p > chosen) == y_test)) #> tuned-on-test error
""")


def test_the_best_of_the_test_scores_is_reported(py):
    py(f"""{START}
best = 0
for k in range(1, 12):
    score = Neighbours(k).fit(X_train, y_train).score(X_test, y_test) #> tuned-on-test warning
    if score > best:
        best = score
print("test accuracy", best)
""")


def test_a_sensitivity_table_beside_the_planned_model_is_left_alone(py):
    py(f"""{START}
hits = []
for k in (5, 10, 20, 40):
    hits.append(Neighbours(k).fit(X_train, y_train).score(X_test, y_test))
print("test accuracy lies between", min(hits), "and", max(hits))
ranked = sorted(hits)
planned = Neighbours(15).fit(X_train, y_train)  # not max(hits)
print(planned.score(X_test, y_test), ranked)
""")


def test_a_rival_that_lost_within_the_training_rows_is_left_alone(py):
    py(f"""{START}
from sklearn.linear_model import LogisticRegression
rival = GridSearchCV(Neighbours(), dict(n_neighbors=[1, 9]), cv=3).fit(X_train, y_train)
print(cross_val_score(rival.best_estimator_, X_train, y_train, cv=3).mean())
print("test", LogisticRegression().fit(X_train, y_train).score(X_test, y_test))
""")


def test_sorting_chooses_only_once_an_end_is_taken(r):
    r("""
        d <- read.csv("plots.csv")
        test <- d[201:300, ]
        p <- predict(glm(blight ~ rain, binomial, d[1:200, ]), test, type = "response")
        cuts <- c(0.6, 0.3, 0.5, 0.4)
        hits <- sapply(cuts, function(cut) mean((p > cut) == test$blight))
        shown <- data.frame(cuts, hits)[order(cuts), ]
        rbind(shown, c(0.7, mean((p > 0.7) == test$blight)))
        top <- cuts[order(-hits)][1]
        mean((p > top) == test$blight) #> tuned-on-test error
    """)


CURVES = f"""{START}
from sklearn.metrics import accuracy_score, roc_auc_score, roc_curve
X_fit, X_val, y_fit, y_val = train_test_split(X_train, y_train, random_state=0)
model = Neighbours(25).fit(X_fit, y_fit)
p, p_val = model.predict_proba(X_test)[:, 1], model.predict_proba(X_val)[:, 1]
def youden(truth, risk):
    fpr, tpr, cuts = roc_curve(truth, risk)
    return cuts[np.argmax(tpr - fpr)]
"""


def test_a_cutoff_from_the_test_rows_curve(py):
    py(f"""{CURVES}
fpr, tpr, cuts = roc_curve(y_test, p)
best = (tpr - fpr).argmax()
print(accuracy_score(y_test, p >= cuts[best])) #> tuned-on-test error
cut = youden(y_test, p)
called = (p >= cut).astype(int)
print(roc_auc_score(y_test, p), cut)
print(np.mean(called == y_test)) #> tuned-on-test error
""")


def test_a_cutoff_from_other_rows_or_only_shown_is_left_alone(py):
    py(f"""{CURVES}
shown = youden(y_test, p)
results = pd.DataFrame(dict(truth=y_test, risk=p))
results["at_best"] = results.risk >= shown
print(shown, accuracy_score(results.truth, results.risk > 0.5))
cut = youden(y_val, p_val)
print(accuracy_score(y_val, p_val >= cut))
print(accuracy_score(y_test, p >= cut))
cut = youden(y_fit, model.predict_proba(X_fit)[:, 1])
print(accuracy_score(y_test, p >= cut))
""")


def test_cutoffs_in_r(r):
    r("""
        library(pROC)
        d <- read.csv("plots.csv")
        train <- d[1:200, ]
        test <- d[201:300, ]
        m <- glm(blight ~ rain, binomial, train)
        p <- predict(m, test, type = "response")
        curve <- roc(test$blight, p)
        cut <- coords(curve, "best")$threshold[1]
        table(p > cut, test$blight) #> tuned-on-test error
        rates <- ROCR::performance(ROCR::prediction(p, test$blight), "tpr", "fpr")
        top <- which.max(rates@y.values[[1]] - rates@x.values[[1]])
        test$called <- as.numeric(p >= rates@alpha.values[[1]][top])
        mean((p > 0.5) == test$blight)
        mean(test$called == test$blight) #> tuned-on-test error
        cut <- coords(roc(train$blight, fitted(m)), "best")$threshold[1]
        mean((p > cut) == test$blight)
    """)


def test_a_test_of_another_data_set_excuses_no_choice(py):
    py(f"""{START}
ks = range(1, 30, 6)
scores = [Neighbours(k).fit(X_train, y_train).score(X_test, y_test) for k in ks]
model = Neighbours(ks[np.argmax(scores)]).fit(X_train, y_train)
print("test", model.score(X_test, y_test)) #> tuned-on-test error
far = pd.read_csv("abroad.csv")
X_far, y_far = far[["rain", "slope"]], far.blight
print(Neighbours().fit(X_far[:200], y_far[:200]).score(X_far[200:], y_far[200:]))
""")


def test_the_best_of_a_measure_that_is_built_from_counts(py):
    py("""
        import numpy as np
        import pandas as pd
        from sklearn.linear_model import LogisticRegression

        d, xs = pd.read_csv("plots.csv"), ["rain", "slope"]
        train, test = d[:200], d[200:]
        chance = LogisticRegression().fit(train[xs], train.blight).predict_proba(test[xs])[:, 1]
        sick = test.blight.to_numpy() == 1

        def f1(cut):
            found = np.sum((chance >= cut) & sick) #> tuned-on-test warning
            return 2 * found / ((chance >= cut).sum() + sick.sum())

        print("Test F1:", max(f1(cut) for cut in np.linspace(0.05, 0.95, 19)))
    """)
