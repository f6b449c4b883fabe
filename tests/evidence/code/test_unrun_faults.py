"""The data of these studies were not shipped."""


def test_sound_r_code_is_left_alone(r):
    audit = r(
        """
        d <- read.csv("withheld.csv")
        i <- sample(nrow(d), 100)
        train <- d[i, ]
        test <- d[-i, ]
        a <- lm(y ~ x, train)
        cat("test MSE", mean((predict(a, test) - test$y)^2))
        b <- lm(y ~ x, d[1:100, ])
        cat("test MSE", mean((predict(b, test) - test$y)^2))
        e <- lm(y ~ x, d, subset = i)
        cat("test MSE", mean((predict(e, test) - test$y)^2))
        cat("training MSE", mean((predict(a) - train$y)^2))
        f <- randomForest::randomForest(y ~ x, d)
        cat("out-of-sample MSE", mean((predict(f) - d$y)^2))
        test_rest <- d[!(d$id %in% train$id), ]
        test_grid <- data.frame(x = mean(train$x), y = 0)
        j <- lm(y ~ x, train)
        print(mean((predict(j, test_rest) - test_rest$y)^2))
        print(mean((predict(j, test_grid) - test_grid$y)^2))
        kept <- runif(nrow(d)) < 0.7
        test_rows <- !kept
        h <- lm(mpg ~ wt, mtcars[kept, ])
        cat("test MSE", mean((predict(h, mtcars[test_rows, ]) - mtcars$mpg[test_rows])^2))
        for (k in 1:100) {
          rows <- sample(nrow(d), replace = TRUE)
          again <- d[rows, ]
          full <- lm(y ~ x, d)
          g <- lm(y ~ x, again)
        }
        """,
        whole=False,
    )
    assert audit.verdict == "incomplete"


def test_faults_in_r(r):
    audit = r(
        """
        d <- read.csv("withheld.csv")
        test <- d[sample(nrow(d), 100), ]
        a <- lm(y ~ x, d)
        p <- predict(a, test)
        mean((p - test$y)^2) #> in-sample-score warning
        b <- glm(y ~ x, data = d)
        cat("out-of-sample MSE", mean((fitted(b) - d$y)^2)) #> in-sample-score warning
        for (k in 1:100) {
          again <- d[sample(nrow(d), replace = TRUE), ]
          g <- lm(y ~ x, d) #> resample-not-used warning
        }
        """,
        whole=False,
    )
    assert {finding.evidence for finding in audit.findings} == {"static"}
    assert all(finding.message.startswith("Unconfirmed") for finding in audit.findings)


def test_faults_in_python(py):
    py(
        """
        import pandas as pd
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import train_test_split
        d = pd.read_csv("withheld.csv")
        X, y = d[["x"]], d.y
        X_train, X_test, y_train, y_test = train_test_split(X, y)
        sound = Ridge().fit(X_train, y_train)
        print(sound.score(X_test, y_test))
        model = Ridge()
        model.fit(X, y)
        print(model.score(X_test, y_test)) #> in-sample-score warning
        for k in range(100):
            again = d.sample(frac=1, replace=True)
            slope = Ridge().fit(d[["x"]], d.y).coef_ #> resample-not-used warning
        """,
        whole=False,
    )
