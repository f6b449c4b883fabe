"""A draw belongs to the code that asked for it."""

from replaudit.provenance.events import Draw, Fit, Predict, Source


def test_a_draw_in_a_models_argument_is_the_studys_resample(run):
    trace = run(
        "set.seed(1); for (k in 1:3) lm(mpg ~ wt, mtcars[sample(32, replace = TRUE), ])"
    ).provenance.trace
    draws = trace.all(Draw)
    assert [(draw.function, draw.resample.replace) for draw in draws] == [("sample", True)] * 3
    assert [list(fit.outcome.draws) for fit in trace.all(Fit)] == [[draw.id] for draw in draws]


def test_permutations_have_different_digests(run):
    trace = run("set.seed(1); replicate(4, sample(30))").provenance.trace
    assert len({draw.resample.digest for draw in trace.all(Draw)}) == 4


def test_carets_own_work_adds_no_sources_or_predictions(run):
    trace = run(
        """
        set.seed(1)
        d <- read.csv("plots.csv")
        control <- caret::trainControl("cv", 2)
        m <- caret::train(factor(good) ~ sun + site, d, method = "rpart", trControl = control)
        p <- predict(m, d)
        """
    ).provenance.trace
    assert {fit.model for fit in trace.all(Fit)} == {"train(rpart)"}
    assert [source.kind for source in trace.all(Source)] == ["file"]
    assert [predict.rows for predict in trace.all(Predict) if predict.line == 5] == [200]
