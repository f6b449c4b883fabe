"""Predictions that a library makes for itself."""

from replaudit.provenance.events import Predict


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
