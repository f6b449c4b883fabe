START = """
d <- read.csv("plots.csv")
train <- d[1:200, ]
other <- d[201:300, ]
m <- lm(crop ~ rain, train)
"""


def test_algebra_beside_a_traced_score_is_no_gap(r):
    r(f"""{START}
spread <- t(c(0, 1)) %*% vcov(m) %*% c(0, 1)
test_mse <- mean((predict(m, other) - other$crop)^2)
""")


def test_a_model_written_by_hand_is_not_called_clean(r):
    code = f"""{START}
X <- cbind(1, train$slope)
guess <- X %*% solve(t(X) %*% X, t(X) %*% train$crop)
test_mse <- mean((guess - train$crop)^2)
"""
    audit = r(code, whole=False)
    assert audit.verdict == "incomplete"
    assert [gap.line for gap in audit.gaps] == [8]


def test_a_study_that_prints_a_test_accuracy_is_not_clean_with_no_score(py):
    audit = py(
        """
        import numpy as np, pandas as pd
        d = pd.read_csv("plots.csv")
        test = d[200:]
        middle = float(str(np.polyfit(d.crop, d.rain, 1)[1]))
        hits = 0
        for rain, truth in zip(map(str, test.rain), map(str, test.blight)):
            prediction = "1" if float(rain) > middle else "0"
            hits += prediction == truth
        print("Accuracy", hits / len(test))
        """,
        whole=False,
    )
    assert (audit.verdict, [gap.line for gap in audit.gaps]) == ("incomplete", [9])


def test_the_accuracy_of_people_in_a_test_is_no_score(r):
    r("""
        d <- read.csv("plots.csv")
        accuracy <- tapply(d$blight, d$soil, mean)
        test <- anova(lm(crop ~ blight, d))
        cat("Accuracy", accuracy, test$Df)
    """)
