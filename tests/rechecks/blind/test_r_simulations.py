"""Blind reruns of R studies that make their own data."""


def outcomes(audit):
    return [each.blind.reason or each.blind.outcome for each in audit.scores if each.blind]


def test_tables_matrices_and_vectors_of_draws(r):
    audit = r(
        """
        make <- function(n) {
          x <- rnorm(n)
          made <- data.frame(x, y = x + rnorm(n))
          made
        }
        train <- make(60)
        test <- make(60)
        mean((test$y - predict(lm(y ~ x, train), test))^2)
        a <- rnorm(90)
        b <- a + rnorm(90)
        both <- tibble::tibble(a, b)
        mean((b[61:90] - predict(lm(b ~ a, both[1:60, ]), both[61:90, ]))^2)
        u <- rnorm(90)
        v <- u + rnorm(90)
        m <- lm(v ~ u, subset = 1:60)
        mean((v[61:90] - predict(m, data.frame(u = u[61:90])))^2)
        X <- matrix(rnorm(270), 90)
        w <- drop(X %*% c(1, 2, 0)) + rnorm(90)
        net <- glmnet::glmnet(X[1:60, ], w[1:60], lambda = 0.1)
        mean((w[61:90] - predict(net, X[61:90, ]))^2)
        cells <- cbind(f = rnorm(90), g = rnorm(90), out = rnorm(90))
        net <- glmnet::glmnet(cells[1:60, 1:2], cells[1:60, "out"], lambda = 0.001)
        mean((cells[61:90, "out"] - predict(net, cells[61:90, 1:2]))^2)
        """,
        blind=600,
    )
    assert outcomes(audit) == ["unchanged"] * 5


def test_features_that_are_drawn_for_each_class_are_no_leak(r):
    audit = r(
        """
        set.seed(1)
        d <- data.frame(y = rbinom(120, 1, 0.5), x = rnorm(120))
        for (i in which(as.vector(d$y) > 0)) d$x[i] <- d$x[i] + 1
        held <- sample(120, 40)
        m <- glm(y ~ x, binomial, d[-held, ])
        mean((d$y[held] - predict(m, d[held, ], type = "response"))^2)
        """,
        blind=600,
    )
    assert "changed" not in outcomes(audit)


def test_leaks_in_a_simulation_are_confirmed(r):
    audit = r(
        """
        set.seed(1)
        x <- rnorm(90)
        y <- x + rnorm(90)
        m <- lm(y ~ x)
        p <- predict(m, data.frame(x = x[61:90]))
        cat("Test MSE", mean((y[61:90] - p)^2))  #> in-sample-score error
        """,
        blind=600,
    )
    assert outcomes(audit) == ["changed"]
