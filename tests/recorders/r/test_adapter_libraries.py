"""Studies that use each modelling library, rightly and wrongly.

Each gives (rows, rows in the fit, mismatched rows) of its scores. Two runs source them all.
"""

import subprocess

import pytest
from auditing import audit_marked

from replaudit.provenance.events import Derive, Fit, Learn, Score, Value
from replaudit.provenance.gaps import gaps
from replaudit.sandbox.options import Options

START = """
set.seed(1)
d <- read.csv("plots.csv")
d$kind <- factor(d$good)
i <- sample(200, 150)
train <- d[i, ]
test <- d[-i, ]
x <- as.matrix(d[c("sun", "soil")])
"""

HELD_OUT = [(50, 0, 0)]
IN_SAMPLE = [(150, 150, 0)]
OUT_OF_BAG = [(150, 0, 0)]
FOLDS = [(50, 0, 0)] * 3

MODELS = {
    "ranger": (
        """
        m <- ranger::ranger(log(crop) ~ sun + soil, train, num.trees = 50, num.threads = 1)
        mean((predict(m, test)$predictions - log(test$crop))^2)
        mean((predict(m, data = train)$predictions - log(train$crop))^2)
        mean((m$predictions - log(train$crop))^2)
        m <- ranger::ranger(x = x[i, ], y = train$kind, num.trees = 50, probability = TRUE)
        mean((predict(m, x[-i, ])$predictions[, 2] > 0.5) == test$good)
        m <- ranger::ranger(dependent.variable.name = "kind", data = d[-7], num.trees = 5)
        mean(predict(m, test)$predictions == test$kind)
        """,
        HELD_OUT + IN_SAMPLE + OUT_OF_BAG + HELD_OUT + [(50, 50, 0)],
    ),
    "xgboost": (
        """
        library(xgboost)
        whole <- xgb.DMatrix(x, label = d$crop, nthread = 1)
        fitted <- whole[i, ]
        held <- xgb.DMatrix(x[-i, ], nthread = 1)
        setinfo(held, "label", test$crop)
        m <- xgb.train(list(nthread = 1), fitted, nrounds = 3)
        mean((predict(m, held) - getinfo(held, "label"))^2)
        mean((predict(m, x[i, ]) - train$crop)^2)
        m <- xgboost(train[c("sun", "soil")], train$kind, nrounds = 3, nthreads = 1)
        mean(predict(m, test[c("sun", "soil")], type = "class") == test$kind)
        """,
        HELD_OUT + IN_SAMPLE + HELD_OUT,
    ),
    "xgboost-stopping": (
        """
        sets <- list(train = fitted, test = held)
        m <- xgb.train(list(nthread = 1), fitted, 9, sets, early_stopping_rounds = 2)
        m <- xgb.train(list(nthread = 1), fitted, 2, sets)
        """,
        HELD_OUT * 2,
    ),
    "xgboost-folds": (
        """
        cv <- xgb.cv(list(nthread = 1), fitted, 2, nfold = 3, prediction = TRUE)
        mean((cv$cv_predict$pred - train$crop)^2)
        """,
        FOLDS + OUT_OF_BAG,
    ),
    "gbm": (
        """
        m <- gbm::gbm(crop ~ sun + rain, "gaussian", train, n.trees = 5)
        mean((predict(m, test, 5) - test$crop)^2)
        mean((m$fit - train$crop)^2)
        m <- gbm::gbm(crop ~ sun, "gaussian", d, n.trees = 5, train.fraction = 0.75)
        mean((predict(m, d[101:200, ], 5) - d$crop[101:200])^2)
        m <- gbm::gbm(crop ~ sun, "gaussian", train, n.trees = 5, cv.folds = 3, n.cores = 1)
        mean((m$cv.fitted - train$crop)^2)
        """,
        HELD_OUT + IN_SAMPLE + HELD_OUT + [(100, 50, 0)] + FOLDS + OUT_OF_BAG,
    ),
    "e1071": (
        """
        library(e1071)
        m <- svm(x, d$kind, subset = i)
        mean(predict(m, x[-i, ]) == test$kind)
        m <- svm(kind ~ sun + soil, train)
        mean(m$fitted == train$kind)
        mean(predict(naiveBayes(kind ~ sun, train), test) == test$kind)
        three <- tune.control(cross = 3)
        tuned <- tune.svm(kind ~ sun + soil, data = train[-5], cost = 1:2, tunecontrol = three)
        mean(predict(tuned$best.model, test[-5]) == test$kind)
        """,
        HELD_OUT + IN_SAMPLE + HELD_OUT + FOLDS + HELD_OUT,
    ),
    "class": (
        """
        mean(class::knn(x[i, ], x[i, ], train$kind) == train$kind)
        mean(class::knn.cv(x[i, ], train$kind) == train$kind)
        """,
        IN_SAMPLE + OUT_OF_BAG,
    ),
    "nnet": (
        """
        m <- nnet::nnet(x[i, ], train$crop, size = 2, linout = TRUE, trace = FALSE)
        mean((predict(m, x[-i, ]) - test$crop)^2)
        mean((predict(m) - train$crop)^2)
        """,
        HELD_OUT + IN_SAMPLE,
    ),
    "MASS": (
        """
        m <- MASS::lda(x[i, ], train$kind)
        mean(predict(m, x[-i, ])$class == test$kind)
        mean(predict(m)$class == train$kind)
        mean(MASS::qda(kind ~ sun + soil, train, CV = TRUE)$class == train$kind)
        """,
        HELD_OUT + IN_SAMPLE + OUT_OF_BAG,
    ),
    "lme4": (
        """
        m <- lme4::lmer(crop ~ sun + (1 | site), d[1:100, ])
        mean((predict(m, d[101:200, ]) - d$crop[101:200])^2)
        mean((fitted(m) - d$crop[1:100])^2)
        m <- lme4::glmer(good ~ sun + (1 | site), train, binomial)
        mean((predict(m, test, type = "response") > 0.5) == test$good)
        """,
        [(100, 0, 0), (100, 100, 0), *HELD_OUT],
    ),
    "survival": (
        """
        library(survival)
        m <- coxph(Surv(crop, good) ~ sun + rain, d[1:150, ])
        concordance(m)$concordance
        concordance(m, newdata = d[151:200, ])$concordance
        m <- survreg(Surv(crop, good) ~ sun, train)
        test$p <- predict(m, test)
        concordance(Surv(crop, good) ~ p, test)$concordance
        """,
        [(135, 135, 0), (45, 0, 0), *HELD_OUT],
    ),
    "fixest": (
        """
        m <- fixest::feols(crop ~ sun + rain | site, d, subset = ~ id <= 150, cluster = ~site)
        mean((predict(m, d[151:159, ]) - d$crop[151:159])^2)
        mean(resid(m)^2)
        m <- fixest::fepois(good ~ sw(sun, soil), train)
        c(class(m[1]), class(m[rhs = 2]))
        mean((predict(m[[2]], test) - test$good)^2)
        """,
        [(9, 0, 0), (135, 135, 0), *HELD_OUT],
    ),
    "unknown": (
        """
        m <- ppr(crop ~ sun + soil, data = d, subset = i, nterms = 1)
        mean((predict(m, test) - test$crop)^2)
        mean((predict(m, train) - train$crop)^2)
        m <- nlme::gls(crop ~ sun, train)
        mean((predict(m, test) - test$crop)^2)
        mean((predict(m) - train$crop)^2)
        """,
        (HELD_OUT + IN_SAMPLE) * 2,
    ),
}

STEPS = {
    "mice": (
        """
        imputed <- mice::mice(d[3:6], m = 2, maxit = 1, printFlag = FALSE)
        full <- mice::complete(imputed)
        m <- lm(crop ~ rain, full[i, ])
        mean((predict(m, full[-i, ]) - test$crop)^2)
        with(imputed, lm(crop ~ rain))$analyses[[2]]$rank
        """,
        HELD_OUT,
    ),
    "mice-ignoring": (
        """
        imputed <- mice::mice(d[3:5], m = 1, maxit = 1, ignore = !1:200 %in% i, printFlag = FALSE)
        full <- cbind(mice::complete(imputed, "long"), crop = d$crop)
        m <- lm(crop ~ rain, full[i, ])
        mean((predict(m, full[-i, ]) - test$crop)^2)
        """,
        HELD_OUT,
    ),
    "ovun.sample": (
        """
        more <- ROSE::ovun.sample(good ~ ., train[c(3, 4, 7)], "over", N = 200)$data
        m <- glm(good ~ sun, binomial, more)
        ROSE::roc.curve(test$good, predict(m, test), plotit = FALSE)$auc
        mean((predict(m, more) > 0) == more$good)
        """,
        [*HELD_OUT, (200, 200, 0)],
    ),
    "ROSE": (
        """
        invented <- ROSE::ROSE(good ~ sun + soil, d)$data
        m <- glm(good ~ sun, binomial, invented)
        mean((predict(m, test) > 0) == test$good)
        """,
        HELD_OUT,
    ),
}

TIDY = {
    "parsnip": (
        """
        library(dplyr); library(rsample); library(parsnip); library(yardstick)
        split <- initial_split(d)
        m <- linear_reg() %>% fit(crop ~ sun + site, training(split))
        predict(m, testing(split)) %>% bind_cols(testing(split)) %>% rmse(crop, .pred)
        augment(m, training(split)) %>% mae(crop, .pred)
        mean(augment(m, testing(split))$.resid^2)
        m <- logistic_reg() %>% fit_xy(train[c("sun", "soil")], train$kind)
        judged <- augment(m, new_data = test)
        metric_set(accuracy, roc_auc)(judged, kind, .pred_0, estimate = .pred_class)
        conf_mat(judged, kind, .pred_class)
        """,
        HELD_OUT + IN_SAMPLE + HELD_OUT * 4,
    ),
    "rsample": (
        """
        for (fold in vfold_cv(train, 3)$splits) {
          m <- lm(crop ~ sun, analysis(fold))
          print(rmse_vec(assessment(fold)$crop, predict(m, assessment(fold))))
        }
        sapply(bootstraps(d, 3)$splits, function(part) coef(lm(crop ~ sun, analysis(part))))
        """,
        FOLDS,
    ),
    "recipes": (
        """
        library(recipes)
        steps <- recipe(crop ~ sun + rain + site, train) %>%
          step_impute_mean(rain) %>%
          step_normalize(sun) %>%
          step_dummy(site)
        ready <- prep(steps)
        m <- lm(crop ~ ., bake(ready, NULL))
        mean((predict(m, bake(ready, test)) - test$crop)^2)
        """,
        HELD_OUT,
    ),
    "recipes-first": (
        """
        whole <- recipe(crop ~ sun + soil, d) %>% step_pca(sun, soil) %>% prep() %>% juice()
        m <- lm(crop ~ PC1, whole[i, ])
        mean((predict(m, whole[-i, ]) - test$crop)^2)
        """,
        HELD_OUT,
    ),
    "workflows": (
        """
        library(workflows)
        flow <- workflow(steps, linear_reg())
        m <- fit(flow, train)
        rmse_vec(test$crop, predict(m, test)$.pred)
        augment(m, train) %>% rmse(crop, .pred)
        """,
        HELD_OUT + IN_SAMPLE,
    ),
    "tune": (
        """
        library(tune)
        one <- metric_set(rmse)
        split <- initial_split(d)
        folds <- vfold_cv(training(split), 3)
        saving <- control_resamples(save_pred = TRUE)
        tried <- fit_resamples(flow, folds, metrics = one, control = saving)
        collect_predictions(tried) %>% mae(crop, .pred)
        tree <- workflow(crop ~ sun + soil, decision_tree("regression", min_n = tune()))
        tried <- tune_grid(tree, folds, grid = data.frame(min_n = c(5, 20)), metrics = one)
        best <- finalize_workflow(tree, select_best(tried, metric = "rmse"))
        last <- last_fit(best, split, metrics = one)
        collect_predictions(last) %>% mae(crop, .pred)
        rmse_vec(d$crop, predict(extract_workflow(last), d)$.pred)
        """,
        FOLDS + OUT_OF_BAG + FOLDS + HELD_OUT * 2 + [(200, 150, 0)],
    ),
}

STUDIES = MODELS | STEPS | TIDY


def run_all(run, studies):
    files = {f"{name}.R": code for name, (code, _) in studies.items()}
    lines = [f'source("start.R"); try(source("{file}", print.eval = TRUE))' for file in files]
    main = "\n".join(f"{line}; sum(as.numeric(.Random.seed))" for line in lines)
    return run(main, files | {"start.R": START}, compare=True)


@pytest.fixture(scope="module")
def models(run):
    return run_all(run, MODELS | STEPS)


@pytest.fixture(scope="module")
def tidy(run):
    return run_all(run, TIDY)


@pytest.fixture
def recorded(request):
    return lambda name: request.getfixturevalue("tidy" if name in TIDY else "models")


@pytest.fixture
def events(recorded):
    def events(name, kind):
        return [e for e in recorded(name).provenance.trace.all(kind) if e.file == f"{name}.R"]

    return events


@pytest.mark.parametrize("name", STUDIES)
def test_scores_are_traced_without_gaps(recorded, name):
    recording = recorded(name)
    provenance, file = recording.provenance, f"{name}.R"
    found = [(s.rows, s.in_fit, s.mismatched) for s in provenance.scorings if s.score.file == file]
    assert "Error" not in recording.stderr
    assert [(g.line, g.message) for g in gaps(provenance) if g.file == file] == []
    assert found == STUDIES[name][1]


def test_only_a_score_that_stops_the_boosting_is_a_search(events):
    scores = events("xgboost-stopping", Score)
    assert [(s.metric, s.search) for s in scores] == [("rmse", True), ("rmse", False)]
    assert all(0 < score.value < 3 for score in scores)


def test_only_tuning_is_a_search(events):
    assert [fit.search for fit in events("tune", Fit)] == [False] * 3 + [True] * 3 + [False]


def test_an_initial_split_names_its_parts(recorded, events):
    parts = [event for event in events("parsnip", Derive) if event.part]
    train, test = (recorded("parsnip").numbers(part.data) for part in parts)
    assert [part.part for part in parts] == ["train", "test"]
    assert (len(test), sorted(train + test)) == (50, list(range(1, 201)))


def test_each_bootstrap_has_a_draw_of_its_own(events):
    fits = events("rsample", Fit)[3:]
    assert len({fit.outcome.draws for fit in fits}) == len({fit.digest for fit in fits}) == 3


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mice", [("mice", 200, {"sun", "soil", "rain", "crop"})]),
        ("mice-ignoring", [("mice", 150, {"sun", "soil", "rain"})]),
        ("ovun.sample", [("ovun.sample", 150, {"sun", "soil", "good"})]),
        ("ROSE", [("ROSE", 200, {"sun", "soil", "good"})]),
        ("recipes", [("step_impute_mean", 150, {"rain"}), ("step_normalize", 150, {"sun"})]),
        ("recipes-first", [("step_pca", 200, {"sun", "soil"})]),
        ("workflows", []),
    ],
)
def test_learned_steps_reach_the_fit(recorded, events, name, expected):
    steps, fits = events(name, Learn), events(name, Fit)
    found = [(s.step, len(recorded(name).numbers(s.data)), s.data.columns) for s in steps]
    assert found == expected
    for fit in fits:
        assert set(fit.features.learned) == {step.id for step in steps}
        assert fit.features.columns.isdisjoint(fit.outcome.columns)


@pytest.mark.parametrize(
    ("name", "terms", "tested"),
    [
        ("lme4", ("(Intercept)", "sun"), False),
        ("survival", ("sun", "rain"), True),
        ("fixest", ("sun", "rain"), True),
        ("unknown", ("(Intercept)", "sun"), False),
        ("workflows", ("(Intercept)", "sun", "rain", "site_b", "site_c", "site_d"), True),
    ],
)
def test_coefficients_are_recorded(events, name, terms, tested):
    value = events(name, Value)[0]
    assert tuple(value.terms) == terms
    assert ("p-value" in value.columns) == tested


def test_what_cannot_be_followed_is_a_gap(run, rscript, tmp_path):
    package = tmp_path / "keras"
    (package / "R").mkdir(parents=True)
    (package / "DESCRIPTION").write_text("Package: keras\nVersion: 0.1\n")
    (package / "NAMESPACE").write_text("export(keras_model_sequential)\n")
    (package / "R/model.R").write_text("keras_model_sequential <- function() new.env()\n")
    library = tmp_path / "library"
    library.mkdir()
    install = [rscript.with_name("R"), "CMD", "INSTALL", "-l", library, package]
    subprocess.run(install, capture_output=True, check=True)
    recording = run(f"""
        library(keras, lib.loc = "{library}")
        network <- keras_model_sequential()
        d <- read.csv("plots.csv")
        m <- caret::avNNet(crop ~ sun, d, repeats = 1, size = 1, linout = TRUE, trace = FALSE)
        mean((predict(m) - d$crop)^2)
        m <- ranger::ranger(rev(crop) ~ sun, d, num.trees = 5)
    """)
    assert [gap.split(":")[0] for gap in recording.gaps] == ["2", "6", "5"]
    assert "keras" in recording.gaps[0]


@pytest.fixture
def audit(tmp_path, rscript):
    return lambda code: audit_marked(tmp_path, {"study.R": code}, Options(rscript=rscript))


def test_a_correct_study_has_no_finding(audit):
    audit("""
        library(rsample); library(xgboost)
        set.seed(1)
        d <- read.csv("plots.csv")[c("rain", "slope", "blight")]
        parts <- initial_validation_split(d)
        train <- ROSE::ovun.sample(blight ~ ., training(parts), "over", N = 240)$data
        valid <- validation(parts)
        test <- testing(parts)
        boxed <- function(part) xgb.DMatrix(as.matrix(part[1:2]), label = part$blight, nthread = 1)
        sets <- list(valid = boxed(valid))
        m <- xgb.train(list(nthread = 1), boxed(train), 20, sets, early_stopping_rounds = 2)
        cat("Test error:", mean((predict(m, boxed(test)) - test$blight)^2))
    """)


def test_faults_in_the_use_of_libraries_are_found(audit):
    audit("""
        library(xgboost)
        set.seed(1)
        d <- read.csv("plots.csv")[c("rain", "slope", "frost", "crop")]
        i <- sample(300, 200)
        full <- mice::complete(mice::mice(d, m = 1, maxit = 1, printFlag = FALSE))
        forest <- ranger::ranger(crop ~ ., full[i, ], num.trees = 20, num.threads = 1)
        guess <- predict(forest, full[-i, ])$predictions
        mean((guess - d$crop[-i])^2) #> leaky-preprocessing error
        boxed <- function(part) xgb.DMatrix(as.matrix(part[1:2]), label = part$crop, nthread = 1)
        sets <- list(test = boxed(d[-i, ]))
        m <- xgb.train(list(nthread = 1), boxed(d[i, ]), 20, sets, early_stopping_rounds = 2)
        mean((predict(m, sets$test) - d$crop[-i])^2) #> tuned-on-test error
    """)
