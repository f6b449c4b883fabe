"""The models of fable. They have an R of their own, as no other test needs these packages."""

from recording import record

from replaudit.sandbox.environments.r.library import cached_r

START = """
suppressMessages({library(dplyr); library(tsibble); library(fable)})
d <- read.csv("sales.csv") |> as_tsibble(index = week, key = shop)
north <- filter(d, shop == "north"); train <- filter(north, week <= 30)
fits <- model(train, line = TSLM(sold ~ trend()), last = NAIVE(sold)); line <- fits[-3]
"""
# Each gives the distinct counts of rows that were scored, and of those that were fitted.
SCORES = {
    "accuracy(forecast(fits, h = 12), d)": {(10, 0), (10, None)},
    "accuracy(line)": {(30, 30)},
    "a <- augment(line); mean((a$sold - a$.fitted)^2)": {(30, 30)},
    "mean(abs(forecast(line, h = 4)$.mean - north$sold[31:34]))": {(4, 0)},
    "accuracy(refit(line, north))": {(40, 30)},
    "model(d, TSLM(sold ~ heat)) |> forecast(filter(d, week > 35)) |> accuracy(d)": {(5, 5)},
    "stretch_tsibble(north, .init = 37) |> model(MEAN(sold)) |> forecast(h = 1) |> accuracy(d)": {
        (3, 0)
    },
}


def test_forecasts_and_fitted_values_have_their_periods(tmp_path):
    rows = (
        f"{shop},{week},{week * 7 % 11}.5,{week * len(shop) + week * 5 % 7}.25\n"
        for week in range(1, 41)
        for shop in ("north", "east")
    )
    (tmp_path / "sales.csv").write_text("shop,week,heat,sold\n" + "".join(rows))
    (tmp_path / "main.R").write_text(START.lstrip() + "\n".join(SCORES))
    recording = record(tmp_path, "main.R", cached_r(("fable",), print).executable)
    assert (recording.status, recording.gaps) == (0, []), recording.stderr
    found = {code: recording.scores(line) for line, code in enumerate(SCORES, START.count("\n"))}
    assert {code: {each[:2] for each in scores} for code, scores in found.items()} == SCORES
    assert not any(each[2] for scores in found.values() for each in scores)
