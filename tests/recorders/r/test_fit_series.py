"""Time series, their models and their forecasts."""

from replaudit.provenance.events import Predict

START = """
suppressMessages(library(forecast)); d <- read.csv("plots.csv")
y <- ts(d$crop[1:96] + 10, start = c(2001, 1), frequency = 4); x <- as.matrix(d[c("sun", "soil")])
train <- window(y, end = c(2020, 4)); test <- window(y, start = 2021); o <- c(1, 0, 0)
m <- Arima(train, o); whole <- Arima(y, o); mse <- function(e) mean(e^2, na.rm = TRUE)
"""
HELD_OUT = [(16, 0, 0)]
IN_FIT = [(16, 16, 0)]

# Each gives, for each score, its rows, those that were fitted, and those of another period.
MODELS = {
    "mse(test - predict(arima(train, o), n.ahead = 16)$pred)": HELD_OUT,
    "mse(y[81:96] - predict(arima(y[1:80], o, xreg = x[1:80, ]), 16, x[81:96, ])$pred)": HELD_OUT,
    "mse(test - predict(ar(train), n.ahead = 16, se.fit = FALSE))": HELD_OUT,
    "mse(y[91:96] - predict(ar(train), y[1:90], n.ahead = 6)$pred)": [(6, 0, 0)],
    "mse(test - predict(HoltWinters(train), 16))": HELD_OUT,
    "mse(test - predict(StructTS(train, 'level'), 16)$pred)": HELD_OUT,
    "mse(y - forecast(m, h = 30)$mean)": HELD_OUT,
    "mse(test - forecast(auto.arima(train, max.p = 1, max.q = 0), 16)$mean)": HELD_OUT,
    "mse(test - exp(forecast(ets(log(train), 'ANN'), 16)$mean))": HELD_OUT,
    "mse(test - forecast(tslm(train ~ trend + season), h = 16)$mean)": HELD_OUT,
    "set.seed(1); mse(test - forecast(nnetar(train, 1, repeats = 1), 16)$mean)": HELD_OUT,
    "mse(test - forecast(tbats(train, FALSE, FALSE, use.arma.errors = FALSE), 16)$mean)": HELD_OUT,
    "mse(test - (stlf(train, 16)$mean + ses(train, 16)$mean) / 2)": HELD_OUT,
    "for (f in c(holt, hw, meanf)) mse(test - f(train, h = 16)$mean)": HELD_OUT * 3,
    "mse(test - rwf(train, 16, drift = TRUE)$mean)": HELD_OUT,
    "mse(test - forecast(train, h = 16)$mean)": HELD_OUT,
    "mse(test - as.data.frame(forecast(m, 16))[['Point Forecast']])": HELD_OUT,
    "k <- Arima(train, o, xreg = fourier(train, 1)); "
    "mse(test - forecast(k, xreg = fourier(train, 1, 16))$mean)": HELD_OUT,
    "mse(test - (y[80] + cumsum(forecast(Arima(diff(train), o), 16)$mean)))": HELD_OUT,
    "mse(y[81:96] - diffinv(forecast(Arima(diff(train), o), 16)$mean, xi = y[80])[-1])": HELD_OUT,
    "mse(test - fitted(Arima(y, model = m)))": HELD_OUT,
    "mse(residuals(Arima(test, model = m)))": HELD_OUT,
    "mse(tail(residuals(arima(y, o, fixed = coef(m), transform.pars = FALSE)), 16))": HELD_OUT,
    "mse(y[91:96] - forecast(Arima(head(y, 90), model = m), 6)$mean)": [(6, 0, 0)],
    "accuracy(forecast(m, 16), y)": HELD_OUT * 3,
    "accuracy(Arima(test, model = m))": HELD_OUT * 3,
    "mse(test - snaive(train, 16)$mean) + mse(test - fitted(naive(y)))": [],
    "q <- aggregate(y, 1); mse(tail(q, 4) - ses(head(q, 20), 4)$mean)": [(4, 0, 0)],
    "saveRDS(m, 'm.rds'); mse(test - forecast(readRDS('m.rds'), 16)$mean)": HELD_OUT,
    "mse(test - forecast(stl(train, 'periodic'), h = 16)$mean)": HELD_OUT,
    "mse(test - forecast(mstl(train), h = 16)$mean)": HELD_OUT,
    "mse(test - forecast(Arima(tsclean(train), o), 16)$mean)": HELD_OUT,
    "mse(test - forecast(fracdiff::fracdiff(train), h = 16)$mean)": HELD_OUT,
    "mse(test - stats:::predict.Arima(arima(train, o), n.ahead = 16)$pred)": HELD_OUT,
    "mse(test - forecast:::forecast.HoltWinters(HoltWinters(train), h = 16)$mean)": HELD_OUT,
    "k <- Arima(y[1:80], o, xreg = x[1:80, ]); "
    "mse(y[81:96] - forecast:::forecast.Arima(k, xreg = x[81:96, ])$mean)": HELD_OUT,
    "mse(test - forecast:::fitted.Arima(whole))": IN_FIT,
    "mse(test - fitted(tseries::arma(y, c(1, 0))))": IN_FIT,
    "mse(test - fitted(whole))": IN_FIT,
    "mse(subset(whole$residuals, start = 81))": IN_FIT,
    "mse(test - fitted(Arima(test, model = whole)))": IN_FIT,
    "mse(test - fitted(HoltWinters(y))[, 'xhat'])": IN_FIT,
    "accuracy(m)": [(80, 80, 0)] * 3,
    "mse(y[82:96] - forecast(m, 15)$mean)": [(15, 0, 15)],
}

ORIGINS = """
at <- 80:83; ahead <- function(t) c(forecast(Arima(head(y, t), o), 3)$mean)
miss <- function(t) y[t + 1:3] - ahead(t); by_origin <- sapply(at, miss)
"""
BY_HORIZON = [(4, 0, 0)] * 3
ERRORS = {
    "e <- c(); for (t in at) e[t - 79] <- miss(t)[1]; mse(e)": [(4, 0, 0)],
    "e <- matrix(NA, 4, 3); for (t in at) e[t - 79, ] <- miss(t); colMeans(e^2)": BY_HORIZON,
    "mean(abs(e))": [(12, 0, 0)],
    "apply(e, 2, mse)": BY_HORIZON,
    "mean((e^2)[, 2]); mse(e[4, ])": [(4, 0, 0), (3, 0, 0)],
    "mse(e[!is.na(e)])": [(12, 0, 0)],
    "rowMeans(by_origin^2)": BY_HORIZON,
    "colMeans(abs(t(by_origin)))": BY_HORIZON,
    "colMeans(do.call(rbind, lapply(at, miss))^2)": BY_HORIZON,
    "colMeans((t(sapply(at, ahead)) - t(sapply(at, function(t) y[t + 1:3])))^2)": BY_HORIZON,
    "a <- array(0, c(2, 4, 3)); for (t in at) for (k in 1:2) a[k, t - 79, ] <- miss(t); "
    "apply(a^2, c(1, 3), mean)": BY_HORIZON * 2,
    "mse(a[2, , 3])": [(4, 0, 0)],
    "e <- t(sapply(at, function(t) y[t + 1] - c(ahead(t)[1], y[t], meanf(y[1:t], 1)$mean))); "
    "colMeans(e^2)": [(4, 0, 0)] * 2,
    "cv <- tsCV(y, function(s, h) forecast(Arima(s, o), h), h = 2, initial = 91); "
    "colMeans(cv^2, na.rm = TRUE)": [(4, 0, 0), (3, 0, 0)],
    "mse(tsCV(y, meanf, window = 20, initial = 70))": [(6, 0, 0)],
}

# Each gives the rows of plots.csv behind a series, or 0.
SERIES = {
    "window(y, 2002, c(2002, 3))": [5, 6, 7],
    "window(y, 2021, frequency = 1)": [81, 85, 89, 93],
    "window(y, c(2024, 3), 2025, extend = TRUE)": [95, 96, 0],
    "tail(y, 3)": [94, 95, 96],
    "subset(head(y, 12), quarter = 2)": [2, 6, 10],
    "cbind(head(y, 3), stats::lag(head(y, 3), -1))[, 2]": [0, 1, 2, 3],
    "ts.intersect(y, late = stats::lag(tail(y, 4), 1), dframe = TRUE)$y": [92, 93, 94, 95],
    "na.omit(ts.union(head(y, 5), window(y, c(2001, 3))))[, 1]": [3, 4, 5],
    "embed(head(y, 5), 3)[, 2]": [2, 3, 4],
    "window(ts(d[c('sun', 'crop')]), 7, 9)[, 'crop']": [7, 8, 9],
    "ts(d$crop[1:2], end = 3, start = 1)": [1, 2, 1],
    "`window<-`(head(y, 3), c(2001, 2), c(2001, 2), value = y[9])": [1, 9, 3],
    "window(co2, 1960, c(1960, 3))": [13, 14, 15],
    "head(EuStockMarkets[, 'DAX'], 3)": [1, 2, 3],
}

INDEXED_START = """
suppressMessages({library(forecast); library(xts)}); d <- read.csv("plots.csv")[1:96, ]
days <- as.Date("2020-01-01") + 0:95; mse <- function(e) mean(e^2, na.rm = TRUE)
x <- xts(d$crop, days); z <- zoo(d$crop, days); w <- xts(d[c("sun", "crop")], days)
ahead <- function(y) as.numeric(forecast(Arima(y, c(1, 0, 0)), h = 16)$mean)
"""
INDEXED = {
    "mse(as.numeric(x[81:96]) - ahead(x[1:80]))": HELD_OUT,
    "mse(x['2020-03-21/'] - ahead(x['/2020-03-20']))": HELD_OUT,
    "mse(coredata(window(z, start = days[81])) - ahead(window(z, end = days[80])))": HELD_OUT,
    "mse(tail(w$crop, 16) - ahead(head(w$crop, 80)))": HELD_OUT,
    "mse(w[index(w) > days[80], 'crop'] - ahead(w[index(w) <= days[80], 2]))": HELD_OUT,
    "mse(last(x, 16) - ahead(as.ts(first(x, 80))))": HELD_OUT,
    "r <- na.omit(diff(log(x + 20))); mse(r[80:95] - ahead(r[1:79]))": HELD_OUT,
    "back <- xts(d$crop, rev(days)); mse(d$crop[16:1] - ahead(back[1:80]))": HELD_OUT,
    "mse(x - xts(ahead(x[1:80]), days[81:96]))": HELD_OUT,
    "k <- as.data.frame(na.omit(merge(w, lag(w$crop)))); "
    "mse(k$crop[80:95] - predict(lm(crop ~ ., k[1:79, ]), k[80:95, ]))": HELD_OUT,
    "mse(x[81:96] - fitted(Arima(x, c(1, 0, 0)))[81:96])": IN_FIT,
}


def scores_by_line(run, start, lines):
    recording = run(start + "\n".join(lines), compare=True)
    assert recording.gaps == []
    first = start.count("\n")
    found = {code: [] for code in lines}
    for scoring in recording.provenance.scorings:
        if not scoring.score.tentative:
            found[list(lines)[scoring.score.site[-1].line - first]].append(
                (scoring.rows, scoring.in_fit, scoring.mismatched)
            )
    return found


def test_forecasts_are_held_out_and_fitted_values_are_not(run):
    assert scores_by_line(run, START, MODELS) == MODELS


def test_series_of_zoo_and_xts_keep_the_rows_of_their_times(run):
    assert scores_by_line(run, INDEXED_START, INDEXED) == INDEXED


def test_errors_of_many_origins_keep_their_cells(run):
    assert scores_by_line(run, START + ORIGINS.lstrip(), ERRORS) == ERRORS


def test_a_series_keeps_the_rows_of_its_times(run):
    recording = run(
        START
        + "\n".join(
            f"invisible(lm.fit(cbind(rep(1, {len(rows)})), replace(s <- {code}, is.na(s), 0)))"
            for code, rows in SERIES.items()
        )
    )
    fits = recording.provenance.fits[2:]
    assert dict(zip(SERIES, (recording.numbers(f.outcome) for f in fits), strict=True)) == SERIES


def test_a_forecast_counts_on_from_the_series_that_its_model_holds(run):
    recording = run(START + "f <- forecast(Arima(head(y, 90), model = m), 2)")
    (predict,) = recording.provenance.trace.all(Predict)
    assert predict.fit == recording.provenance.fits[0].id
    assert recording.numbers(predict.period) == recording.numbers(predict.features) == [90, 90]
    assert predict.ahead.values.tolist() == [1, 2]


def test_what_may_have_seen_the_scored_periods_is_a_gap(run):
    lines = [
        "mse(test - fitted(StructTS(y, 'level'))[, 1])",
        "mse(test - fitted(ses(y, alpha = 0.3)))",
        "mse(c(test) - predict(tseries::garch(train, trace = FALSE))[65:80, 1])",
    ]
    recording = run(START + "\n".join(lines))
    assert [in_fit for _, in_fit, _ in recording.scores()] == [None] * len(lines)
    assert recording.gaps


def test_a_correct_study_of_forecasts_has_no_finding(r):
    audit = r("""
        library(forecast)
        passengers <- log(AirPassengers)
        train <- head(passengers, 120); test <- tail(passengers, 24)
        models <- list(hw = HoltWinters(train), arima = arima(train, c(0, 1, 1), c(0, 1, 1)))
        test_rmse <- sapply(models, function(m) accuracy(forecast(m, 24), test)[2, "RMSE"])
        print(test_rmse); print(accuracy(snaive(train, 24), test))
        fit <- Arima(train, c(1, 1, 0)); print(summary(fit)); print(Box.test(residuals(fit)))
        cat("Test set, one step ahead:", accuracy(Arima(test, model = fit))[, "MAE"])
        results <- NULL
        for (t in 138:143) {
          past <- passengers[(t - 99):t]
          change <- predict(ar(diff(past), FALSE, 2), diff(past))$pred
          level <- past[100] + as.numeric(change)
          results <- rbind(results, data.frame(y = passengers[t + 1], level, walk = past[100]))
        }
        cat("Out-of-sample MSE", with(results, mean((y - level)^2) / mean((y - walk)^2)))
        lags <- as.data.frame(embed(passengers, 3))
        direct <- predict(lm(V1 ~ V2 + V3, lags[1:118, ]), lags[119:142, ])
        cat("Test MAE", mean(abs(exp(direct) - exp(test))))
        errors <- tsCV(passengers, function(y, h) ses(y, h), h = 2, initial = 138)
        cat("Cross-validated RMSE", sqrt(colMeans(errors^2, na.rm = TRUE)))
        returns <- diff(log(EuStockMarkets)); early <- window(returns, end = 1998)
        late <- window(returns, start = 1998.001)
        m <- tslm(DAX ~ trend + SMI, early)
        print(accuracy(forecast(m, newdata = as.data.frame(late)), late[, "DAX"]))
        joint <- predict(ar(early), n.ahead = 5, se.fit = FALSE)
        cat("Test MSE", mean((joint[, "CAC"] - late[1:5, "CAC"])^2))
    """)
    assert len(audit.scores) > 5


def test_faults_in_forecasts_are_found(r):
    r("""
        library(forecast)
        train <- window(Nile, end = 1950); test <- window(Nile, start = 1951)
        fit <- ets(Nile, "ANN")
        cat("Test RMSE", sqrt(mean((test - fitted(fit))^2))) #> in-sample-score error
        errors <- numeric(10)
        for (k in 1:10) {
          model <- arima(Nile[1:(80 + k)], c(1, 0, 0))
          errors[k] <- Nile[80 + k] - predict(model)$pred
        }
        cat("Out-of-sample MAE", mean(abs(errors))) #> misaligned-score warning
    """)
