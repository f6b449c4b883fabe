"""Spreads and bounds of scores are only shown, and choose nothing."""


def test_python_bounds_of_scores_and_halves_for_inference(py):
    py("""
        import numpy as np, pandas as pd, statsmodels.api as sm
        from sklearn.linear_model import Lasso, Ridge
        from sklearn.metrics import mean_squared_error as mse
        from sklearn.tree import DecisionTreeRegressor
        d = pd.read_csv("plots.csv")
        F = ["rain", "slope"]
        train, test = d[:200], d[200:]
        fits, errors, gains, losses = [], [], [], []
        for alpha in (1, 10, 100, 1000):
            m = Ridge(alpha).fit(train[F], train.crop)
            errors.append(mse(test.crop, m.predict(test[F])))
            fits.append(m.score(test[F], test.crop))
        print("Test MSE is at most", max(errors))
        print("Largest change in test R2", max(abs(each - fits[0]) for each in fits))
        print("Test R2 from", np.min(fits))
        print("Test R2 up to", np.max(fits))
        for alpha in (2, 20, 200, 2000):
            n = Ridge(alpha).fit(train[F], train.crop)
            losses.append(1 - n.score(test[F], test.crop)) #> tuned-on-test warning
        print("Test loss", min(losses))
        sizes = [25, 50, 100, 200]
        for size in sizes:
            grown = Ridge().fit(train[F][:size], train.crop[:size])
            gains.append(grown.score(test[F], test.crop))
        enough = min(s for s, gain in zip(sizes, gains) if gain > 0.2)
        print("Rows needed", enough, "R2", grown.score(test[F], test.crop))

        far = pd.read_csv("abroad.csv")
        far_train, far_test = far[:150], far[150:]
        tree = DecisionTreeRegressor(max_depth=2).fit(far_train[F], far_train.crop)
        print(far_test.crop.groupby(tree.apply(far_test[F])).mean())

        e = pd.read_csv("later.csv")
        pool = ["rain", "slope", "plot"]
        of_crop = Lasso(0.5).fit(e[pool], e.crop)
        of_blight = Lasso(0.05).fit(e[pool], e.blight)
        first = [v for v, b in zip(pool, of_crop.coef_) if b != 0]
        second = [v for v, b in zip(pool, of_blight.coef_) if b != 0]
        print(sm.OLS(e.crop, e[["blight", *sorted({*first, *second})]]).fit().summary())
        from sklearn.feature_selection import SelectFromModel
        for_crop = SelectFromModel(Lasso(0.5)).fit(e[pool], e.crop).get_support()
        for_blight = SelectFromModel(Lasso(0.05)).fit(e[pool], e.blight).get_support()
        controls = list(np.array(pool)[for_crop | for_blight])
        print(sm.OLS(e.crop, e[["blight", *controls]]).fit().summary())
    """)


def test_r_spreads_swapped_halves_and_resampled_targets(r):
    r(
        """
        set.seed(1)
        d <- read.csv("plots.csv")
        train <- d[1:200, ]
        test <- d[201:300, ]
        p <- predict(glm(blight ~ rain, binomial, train), test, type = "response")
        hits <- sapply(3:7 / 10, function(cut) mean((p > cut) == test$blight))
        spread <- max(hits) - min(hits)
        c(mean((p > 0.5) == test$blight), spread)
        top <- (3:7 / 10)[min(which(hits == max(hits)))]
        cat(top, mean((p > top) == test$blight)) #> tuned-on-test error

        far <- read.csv("abroad.csv")
        half <- rep(1:2, 150)
        for (h in 1:2) {
          first <- lm(crop ~ rain + slope + fire, far[half == h, ])
          chances <- summary(first)$coefficients[-1, 4]
          kept <- names(chances)[chances < 0.001]
          second <- lm(reformulate(kept, "crop"), far[half != h, ])
          print(summary(second))
        }

        e <- read.csv("later.csv")
        e_train <- e[1:50, ]
        e_holdout <- e[51:100, ]
        print(lm(slope ~ blight, e_train))
        print(t.test(slope ~ blight, e_holdout))

        planned <- lm(crop ~ rain + slope, e)
        shifts <- sapply(1:10, function(k) coef(lm(crop ~ rain + slope, e[-k, ]))[2])
        odd <- which.max(abs(shifts - coef(planned)[2]))
        print(summary(update(planned, data = e[-odd, ])))

        means <- numeric(10)
        for (b in 1:10) {
          m <- lm(rain ~ slope, d)
          means[b] <- mean(predict(m, far[sample(300, replace = TRUE), ]))
        }
        for (b in 1:10) {
          m <- lm(rain ~ slope, d) #> resample-not-used error
          means[b] <- mean(predict(m, d[sample(300, replace = TRUE), ]))
        }
    """,
        whole=False,
    )
