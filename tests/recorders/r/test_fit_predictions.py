"""Predictions that a library hands back to the study, and those that it makes for itself."""

from replaudit.provenance.events import Predict

START = """
library(dplyr); library(survival); library(ggplot2)
d <- read.csv("plots.csv"); train <- d[1:150, ]; test <- d[141:200, ]
m <- lm(crop ~ sun, train); cox <- coxph(Surv(crop, good) ~ sun, train)
curve <- nls(crop ~ a + b * sun, d, list(a = 1, b = 1), subset = id <= 160)
bare <- lm.fit(cbind(1, train$sun), train$crop)
pdf(NULL); print(ggplot(d, aes(sun, crop, colour = site)) + geom_smooth(method = "lm"))
"""
# Each gives the rows that were scored, and how many of them were fitted.
SCORES = {
    "broom::augment(m, newdata = test) %>% summarise(mean((crop - .fitted)^2))": (60, 10),
    "broom::augment(m, newdata = test) %>% summarise(mean(abs(.resid)))": (60, 10),
    "broom::augment(m) %>% summarise(mean(abs(crop - .fitted)))": (150, 150),
    "mean(modelr::add_residuals(test, m)$resid^2)": (60, 10),
    "purrr::map2_dbl(list(m), list(modelr::resample(d, 131:200)), modelr::rmse)": (70, 20),
    "apply(cbind(predict(m, test)), 2, function(p) mean((p - test$crop)^2))": (60, 10),
    "e <- modelr::gather_predictions(test, m); mean((e$crop - e$pred)^2)": (60, 10),
    "mean(abs(survival:::predict.coxph(cox, test, type = 'risk') - test$good))": (60, 10),
    "mean((predict(curve, test) - test$crop)^2)": (60, 20),
    "mean((cbind(1, test$sun) %*% bare$coefficients - test$crop)^2)": (60, 10),
    "glmnet::Cindex(predict(cox, test), Surv(test$crop, test$good))": (60, 10),
    "s <- summary(survfit(cox, test), times = 6)$surv; mean((as.numeric(s) - test$good)^2)": (
        60,
        10,
    ),
    "s <- summary(survfit(cox, test), times = 6:7)$surv; mean((s[2, ] - test$good)^2)": (60, 10),
}


def test_scores_of_predictions_that_were_handed_back(run):
    recording = run(START + "\n".join(SCORES), compare=True)
    assert (recording.gaps, len(recording.provenance.fits)) == ([], 4)
    found = {code: recording.scores(line) for line, code in enumerate(SCORES, START.count("\n"))}
    assert found == {code: [(*rows, 0)] for code, rows in SCORES.items()}


def test_a_library_that_explores_a_model_makes_no_predictions_of_the_studys(run):
    recording = run("""
        d <- read.csv("plots.csv")[c("sun", "soil", "crop")]
        m <- randomForest::randomForest(crop ~ ., d[1:150, ], ntree = 5)
        curve <- randomForest::partialPlot(m, d, "sun", n.pt = 9, plot = FALSE)
        mean((sapply(list(m), predict, d[151:200, ]) - d$crop[151:200])^2)
        with(modelr::add_predictions(d[101:200, ], m), mean((pred - crop)^2))
    """)
    assert [event.line for event in recording.provenance.trace.all(Predict)] == [4, 5]
    assert recording.scores() == [(50, 0, 0), (100, 50, 0)]
    assert recording.gaps == []
