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
