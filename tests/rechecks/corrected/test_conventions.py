"""A score is corrected as its library computes it. Each study also prints its mended numbers."""

import pytest


def compared(rechecks, script, opening, ways, extra=()):
    r = script.endswith(".R")
    say = "cat('{}', format(as.numeric({}), digits = 10), '\\n')" if r else "print('{}', {})"
    lines = [say.format("test", way.replace("ROWS", "d")) for way in (*ways, *extra)]
    lines += [say.format("mended", way.replace("ROWS", "train")) for way in ways]
    found, mended = rechecks(script, "\n".join([*opening, *lines]))
    own, others = found[: len(ways)], found[len(ways) :]
    assert [recheck.reason for recheck in own] == [None] * len(ways)
    assert [recheck.corrected for recheck in own] == pytest.approx(mended, rel=1e-4)
    assert [recheck.corrected for recheck in others] == [None] * len(extra)
    return own, [recheck.reason for recheck in others]


def test_the_rules_of_r_libraries(rechecks):
    # The nearest neighbour is perfect on its own rows, so the reported number tells nothing.
    near = "class::knn(ROWS[xs], test[xs], ROWS$sick)"
    chance = "predict(glm(blight ~ rain + slope, binomial, ROWS), test, type = 'response')"
    _, (partial,) = compared(
        rechecks,
        "study.R",
        [
            'd <- read.csv("plots.csv")',
            'd$sick <- factor(ifelse(d$blight == 1, "ill", "well"), c("well", "ill"))',
            'xs <- c("rain", "slope")',
            "train <- d[1:200, ]",
            "test <- d[201:300, ]",
        ],
        [
            f"pROC::auc(test$sick, {chance}, quiet = TRUE)",
            f"pROC::auc(test$blight, {chance}, levels = 1:0, quiet = TRUE)",
            f"pROC::auc(test$blight, {chance}, direction = '>', quiet = TRUE)",
            f"pROC::roc(test$blight ~ {chance}, direction = '>', quiet = TRUE)$auc",
            f"ROCR::performance(ROCR::prediction({chance}, test$sick), 'auc')@y.values[[1]]",
            f"ModelMetrics::recall(test$blight, {chance}, cutoff = 1 / 4)",
            f"yardstick::roc_auc_vec(test$sick, {chance}, event_level = 'second')",
            f"caTools::colAUC({chance}, test$sick)",
            f"yardstick::f_meas_vec(test$sick, {near})",
            f"yardstick::kap_vec(test$sick, {near})",
            f"caret::sensitivity({near}, test$sick)",
            f"caret::sensitivity(test$sick, {near}, positive = 'ill')",
            f"caret::specificity({near}, test$sick)",
            f"caret::precision({near}, test$sick)",
            "yardstick::mape_vec(test$crop, predict(lm(crop ~ rain, ROWS), test))",
        ],
        [f"pROC::auc(test$blight, {chance}, partial.auc = c(1, 0.8), quiet = TRUE)"],
    )
    assert "partial.auc" in partial


def test_the_rules_of_scikit_learn(rechecks):
    tree = "DecisionTreeClassifier(random_state=0).fit(ROWS[xs], ROWS.blight)"
    own, (weighted, tuned, clipped) = compared(
        rechecks,
        "study.py",
        [
            "import pandas as pd",
            "from sklearn.linear_model import LogisticRegression, RidgeClassifierCV",
            "from sklearn.metrics import f1_score, make_scorer, precision_score",
            "from sklearn.model_selection import GridSearchCV, cross_val_score",
            "from sklearn.neighbors import KNeighborsRegressor as Near",
            "from sklearn.tree import DecisionTreeClassifier",
            "d = pd.read_csv('plots.csv')",
            "d['capped'] = d.rain.clip(upper=d.rain.quantile(0.8))",
            "xs, train, test, which = ['rain', 'slope'], d[:200], d[200:], {'pos_label': 0}",
            "k = max((2, 20), key=lambda k: cross_val_score(Near(k), d[xs], d.crop).mean())",
        ],
        [
            f"precision_score({tree}.predict(test[xs]), test.blight)",
            f"f1_score(test.blight, {tree}.predict(test[xs]), **which)",
            f"make_scorer(f1_score, pos_label=0)({tree}, test[xs], test.blight)",
            "RidgeClassifierCV(scoring='roc_auc').fit(ROWS[xs], ROWS.blight)"
            ".score(test[xs], test.blight)",
            "GridSearchCV(LogisticRegression(), {'C': [1, 1e-6]}, scoring='neg_log_loss', cv=2)"
            ".fit(ROWS[xs], ROWS.blight).score(test[xs], test.blight) * -1",
        ],
        [
            f"{tree}.score(test[xs], test.blight, sample_weight=test.crop)",
            "Near(k).fit(d[xs], d.crop).score(test[xs], test.crop)",
            "Near().fit(d[['capped']], d.crop).score(test[['capped']], test.crop)",
        ],
    )
    assert [recheck.measure for recheck in own[3:]] == ["accuracy", "log loss"]
    assert "in the place of the true values" in own[0].method
    assert "sample_weight" in weighted
    assert "may have been chosen at study.py:10" in tuned
    assert "quantile at study.py:8 cannot be replayed" in clipped


def test_drawn_fitted_values_against_the_labels_of_another_file(rechecks):
    found, mended = rechecks(
        "study.R",
        """
        d <- read.csv("plots.csv")
        d$blight <- factor(d$blight, 0:1, c("sound", "blighted"))
        later <- read.csv("later.csv")
        set.seed(4)
        forest <- randomForest::randomForest(as.factor(blight) ~ ., d[c("blight", "rain", "slope")])
        logit <- function(rows) glm(as.factor(blight) ~ rain + slope, binomial, rows)
        votes <- as.data.frame(predict(forest, type = "prob")[, 2])
        chances <- as.data.frame(predict(logit(d), type = "response"))
        i <- sample(nrow(d), 100)
        k <- sample(nrow(d), 100)
        area <- function(p, y) ROCR::performance(ROCR::prediction(p, y), "auc")@y.values[[1]]
        cat("out of sample", area(chances[i, ], later$blight), "\\n")
        cat("out of sample", area(votes[k, ], later$blight), "\\n")
        mended <- function(p, rows) cat("mended", area(p, d$blight[rows] == "blighted"), "\\n")
        mended(predict(logit(d[-i, ]), d[i, ]), i)
        mended(votes[k, ], k)
        """,
    )
    refitted = next(recheck for recheck in found if "fitted again" in recheck.method)
    assert [each.corrected for each in refitted.estimates] == pytest.approx(mended, rel=1e-5)
    assert [recheck.reason for recheck in found] == [None] * 3
    assert found[-1].corrected == pytest.approx(mended[1], rel=1e-5)


def test_each_model_in_a_comparison_is_rid_of_its_own_fault(rechecks):
    found, mended = rechecks(
        "study.py",
        """
        import pandas as pd
        from sklearn.metrics import r2_score
        from sklearn.neighbors import KNeighborsRegressor as Near
        d = pd.read_csv("plots.csv")
        X, y = d[["rain", "slope"]], d.crop
        Z = (X - X.mean()) / X.std()
        print("test", r2_score(y[200:], Near(1).fit(X, y).predict(X[200:])))
        print("test", r2_score(y[200:], Near(2).fit(Z[:200], y[:200]).predict(Z[200:])))
        Z = (X - X[:200].mean()) / X[:200].std()
        for k, given in ((1, X), (2, Z)):
            errors = Near(k).fit(given[:200], y[:200]).predict(given[200:]) - y[200:]
            print("mended", 1 - (errors**2).mean() / y[200:].var(ddof=0))
        """,
    )
    for recheck in found:
        corrected = sorted(each.corrected for each in recheck.estimates)
        assert corrected == pytest.approx(sorted(mended))
    assert len(found) == 2
