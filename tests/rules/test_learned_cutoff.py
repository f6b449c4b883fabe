def test_r_cutoff_is_the_share_of_the_held_out_outcomes(r):
    r("""
        d <- read.csv("plots.csv")
        train <- d[1:200, ]
        test <- d[201:300, ]
        p <- predict(glm(blight ~ rain, binomial, train), test, type = "response")
        print(mean((p > mean(train$blight)) == test$blight))
        print(1 - mean((p - test$blight)^2) / mean((mean(test$blight) - test$blight)^2))
        print(cor(p - mean(test$blight), test$blight))
        crop <- predict(lm(crop ~ rain, train), test)
        print(mean((crop > median(test$crop)) == (test$crop > median(test$crop))))
        cut <- mean(test$blight)
        print(table(ifelse(p > cut, 1, 0), test$blight)) #> leaky-preprocessing warning
    """)


def test_python_cutoff_is_the_share_of_the_held_out_outcomes(py):
    py("""
        import pandas as pd
        from sklearn.linear_model import LogisticRegression
        from sklearn.metrics import f1_score
        d = pd.read_csv("plots.csv")
        train, test = d[:200], d[200:]
        model = LogisticRegression().fit(train[["rain"]], train.blight)
        p = model.predict_proba(test[["rain"]])[:, 1]
        print(f1_score(test.blight, p > train.blight.mean()))
        print(f1_score(test.blight, p > test.blight.mean())) #> leaky-preprocessing warning
    """)
