"""Forecasts whose order or transformation was chosen on a series, and the rows of accuracy()."""

START = """\
library(forecast)
y <- ts(read.csv("plots.csv")$crop[1:100] + 20 + cumsum(rep(0.2, 100)))
train <- window(y, end = 80)
test <- window(y, start = 81)
"""


def study_of(code):
    return START + "\n".join(line.strip() for line in code.strip().splitlines())


def test_settings_from_the_training_periods_and_fixed_parameters_are_sound(r):
    code = """
        whole <- auto.arima(y, max.p = 1, max.q = 1)
        print(forecast(whole, h = 2))
        fit <- Arima(train, order = arimaorder(auto.arima(train, max.p = 1, max.q = 1)))
        table <- accuracy(forecast(fit, h = 20), test)
        cat("Training RMSE", table[1, "RMSE"], "\\n")
        cat("Test RMSE", table[2, "RMSE"], "\\n")
        print(data.frame(train = table[1, 2], test = table[2, 2]))
        cat("Test RMSE", round(table, 3)[2, 2], as.data.frame(table)[2, 2], table[, "MAE"][2])
        print(ndiffs(y))
        print(tseries::adf.test(diff(y)))
        cat("Out-of-sample evaluation\\n")
        print(table[1, ])
        print(table[2, ])
        test_table <- accuracy(forecast(fit, h = 20), test)
        print(test_table[2, "RMSE"] / test_table[1, "RMSE"])
        test_errors <- accuracy(forecast(fit, h = 20), test)
        print(test_errors["Training set", "RMSE"])
        print(table[, "MAE"])
        own <- Arima(window(whole$x, end = 80), c(1, 1, 0), lambda = BoxCox.lambda(train))
        print(accuracy(forecast(own, h = 20), test))
        cat("Test RMSE", accuracy(Arima(test, model = fit))[, "RMSE"], "\\n")
        smooth <- ets(train, "ANN")
        again <- ets(test, model = smooth)
        cat("Test RMSE", accuracy(again)["Training set", "RMSE"], "\\n")
        cat("Test MSE", mean((test - fitted(again))^2), "\\n")
        """
    r(study_of(code), blind=600)


def test_settings_from_the_whole_series_leak(r):
    code = """
        order <- arimaorder(auto.arima(y, max.p = 1, max.q = 1))
        accuracy(forecast(Arima(train, order), h = 20), test)  #> leaky-preprocessing error
        criteria <- sapply(1:3, function(p) AIC(arima(y, c(p, 1, 0))))
        fit <- arima(train, c(which.min(criteria), 1, 0))
        mean((test - predict(fit, 20)$pred)^2)  #> leaky-preprocessing error
        lambda <- BoxCox.lambda(y)
        fit <- Arima(train, c(0, 1, 1), lambda = lambda)
        accuracy(forecast(fit, h = 20), test)  #> leaky-preprocessing error
        fit <- Arima(train, c(0, ndiffs(y), 1))
        mean((test - forecast(fit, h = 20)$mean)^2)
        fit <- ets(train, paste(ets(y, "ZNN")$components[1:3], collapse = ""))
        mean((test - forecast(fit, h = 20)$mean)^2)  #> leaky-preprocessing error
        fit <- Arima(train, c(0, 1, 1), lambda = Arima(y, c(0, 1, 1), lambda = "auto")$lambda)
        mean((test - forecast(fit, h = 20)$mean)^2)  #> leaky-preprocessing error
        lags <- ar(y)$order
        fit <- Arima(train, c(lags, 0, 0), method = "CSS")
        mean(abs(test - forecast(fit, h = 20)$mean))  #> leaky-preprocessing error
        """
    notes = [each for each in r(study_of(code)).findings if each.severity == "note"]
    assert any("The step ndiffs" in note.message for note in notes)


def test_the_training_row_is_given_as_the_test_result(r):
    code = """
        table <- accuracy(forecast(Arima(train, c(1, 1, 0)), h = 20), test)
        cat("Test RMSE", table[1, "RMSE"], "\\n")  #> in-sample-score error
        """
    r(study_of(code))


def test_the_training_row_is_known_in_a_rounded_or_converted_table(r):
    code = """
        fit <- function(p) forecast(Arima(train, c(p, 1, 0)), h = 20)
        rounded <- round(accuracy(fit(1), test), 2)
        cat("Test RMSE", rounded[1, "RMSE"], "\\n")  #> in-sample-score error
        table <- as.data.frame(accuracy(forecast(ets(train, "ANN"), h = 20), test))
        cat("Test MAE", table$MAE[1], "\\n")  #> in-sample-score error
        table <- data.frame(model = "mean", accuracy(meanf(train, h = 20), test))
        cat("Test MAPE", table[1, "MAPE"], "\\n")  #> in-sample-score error
        """
    r(study_of(code))


def test_a_decomposition_leaks_only_if_it_saw_the_test_periods(r):
    code = """
        y <- ts(y, frequency = 4)
        train <- head(y, 80); test <- tail(y, 20)
        ahead <- function(series) forecast(Arima(series, c(0, 1, 0)), h = 20)$mean
        whole <- decompose(y)
        print(accuracy(Arima(na.omit(whole$random), c(1, 0, 0))))
        mean((test - ahead(head(whole$x, 80)))^2)
        own <- decompose(train)
        made <- ahead(seasadj(own)) + as.numeric(tail(own$seasonal, 20))
        mean((test - made)^2)
        fit <- Arima(head(y - whole$seasonal, 80), c(0, 1, 0))
        made <- forecast(fit, h = 20)$mean + tail(whole$seasonal, 20)
        mean((test - made)^2)  #> leaky-preprocessing error
        adjusted <- seasadj(stl(y, "periodic"))
        fit <- Arima(head(adjusted, 80), c(0, 1, 0))
        mean((tail(adjusted, 20) - forecast(fit, h = 20)$mean)^2)  #> leaky-preprocessing error
        """
    r(study_of(code))
