def test_a_prediction_through_an_unhooked_generic_is_traced(r):
    audit = r("""
        d <- read.csv("plots.csv")
        m <- lm(crop ~ rain, d)
        predict <- eval(str2lang("function(object, ...) UseMethod('predict')"), baseenv())
        environment(predict) <- asNamespace("stats")
        test_mse <- mean((predict(m, d[1:50, ]) - d$crop[1:50])^2) #> in-sample-score error
    """)
    assert len(audit.scores) == 1
