"""What functions with no adapter do to the rows of a table, and what they learn from them."""

import pytest
from r_packages import install_r_package

from replaudit.provenance import learned_steps
from replaudit.provenance.events import Learn

# A package of the test's own, whose functions copy their columns out of the recorder's sight.
PACKAGE = """
copied <- function(d) list2DF(lapply(d, function(x) x[seq_along(x)]))
mend <- function(d) {
  d <- copied(d)
  d$rain[is.na(d$rain)] <- 9 + d$sun[is.na(d$rain)]
  d
}
impute_all <- function(d) list(filled = mend(d), error = 0.1)
impute <- function(x) structure(replace(x, is.na(x), mean(x, na.rm = TRUE)), class = "filled")
indicators <- function(d) {
  d <- copied(d)
  for (level in c("a", "b")) d[[paste0("site_", level)]] <- +(d$site == level)
  d[names(d) != "site"]
}
centred <- function(d) sapply(d, function(x) x - mean(x, na.rm = TRUE))
oddness <- function(d) abs(d[[1]] - mean(d[[1]]))
by_sun <- function(d) copied(d[order(d$sun), ])
scrambled <- function(d) list2DF(lapply(d, function(x) rev(x) + 0.5))
typical <- function(x) mean(x, na.rm = TRUE, trim = 0.1)
opening <- function(x) x[1]
middle <- function(x) x[length(x) %/% 2]
largest <- function(x) max(x)
bend <- function(x, by = 1) 1 / (1 + exp(-by * x))
highest <- function(m) apply(m, 1, max)
capped <- function(x) pmin(x, mean(x) + 2 * sd(x))
logged <- function(x) {
  cat("call\\n", file = "calls.txt", append = TRUE)
  exp(x)
}
noisy <- function(x) {
  print("bending")
  exp(x)
}
smote <- function(x, y) {
  k <- which(y == 1)
  grown <- list2DF(Map(c, x, (x[k, ] + 2 * x[c(k[-1], k[1]), ]) / 3))
  grown$class <- as.character(c(y, y[k]))
  list(data = grown)
}
"""
START = 'rm(list = ls()); d <- read.csv("plots.csv")[-1]\n'
FIT = "\nm <- lm(crop ~ ., d[21:120, ])"
PAIRED = "d$pair <- paste(d$site, d$good)\n"

# The steps behind the fit: name, kind, count of rows seen, and whether it used the outcome.
STUDIES = {
    "text": ("d$z <- stringr::str_to_upper(d$site)", set()),
    "dates": ("d$z <- lubridate::year(as.Date('2020-01-01') + d$good * 400) - d$sun", set()),
    "pieces": ("d$z <- sapply(strsplit(d$site, ''), `[`, 1)", set()),
    "separated": (PAIRED + "d <- tidyr::separate(d, pair, c('a', 'b'))", set()),
    "united": ("d <- tidyr::unite(d, 'pair', site, good)", set()),
    "transformed": ("d <- transform(d, z = stringr::str_length(site))", set()),
    "converted": ("d <- type.convert(d, as.is = FALSE)", set()),
    "dummies": ("d <- indicators(d)", set()),
    "trailing": ("d$z <- TTR::SMA(d$sun, 3)", set()),
    "rebased": ("d$sun <- d$sun / opening(d$sun)", set()),
    "picked": ("d$sun <- d$sun / middle(d$sun)", set()),
    "extreme": ("d$sun <- d$sun / largest(d$sun)", {("largest", "transform", 200, False)}),
    "fixed": ("d$z <- bend(d$sun, 2); d$w <- highest(as.matrix(d[2:3]))", set()),
    "fixed_range": ("d$z <- scales::rescale(d$sun, from = c(-9, 9))", set()),
    "squished": ("d <- dplyr::mutate(d, z = scales::squish(sun, c(-1, 1)))", set()),
    "printing": ("d$z <- noisy(d$sun)", set()),
    "writing": ("d$z <- logged(d$sun)", {("logged", "unknown", 200, False)}),
    "handed": (
        "put <- function(d, z) { d$z <- z; d }; d <- put(d, capped(d$sun))",
        {("capped", "unknown", 200, False)},
    ),
    "capping": ("d$z <- capped(d$sun)", {("capped", "unknown", 200, False)}),
    "learned_setting": ("d$z <- bend(d$sun, sd(d$sun))", {("sd", "transform", 200, False)}),
    "learned_inside": ("d$z <- bend(d$sun - mean(d$sun))", {("mean", "transform", 200, False)}),
    "by_row": ("d$z <- t(apply(as.matrix(d[2:3]), 1, sort))[, 1]", set()),
    "power": (
        "d$z <- predict(caret::BoxCoxTrans(exp(d$sun)), exp(d$sun))",
        {("BoxCoxTrans", "transform", 200, False)},
    ),
    "split_text": ("d$z <- stringr::str_split_fixed(paste(d$site, d$good), ' ', 2)[, 1]", set()),
    "across": (
        "d <- dplyr::mutate(d, dplyr::across(where(is.double) & !crop, scales::rescale))",
        {("rescale", "transform", 200, False)},
    ),
    "applied": (
        "d[2:3] <- apply(d[2:3], 2, scales::rescale)",
        {("rescale", "transform", 200, False)},
    ),
    "mapped": ("d[4] <- sapply(d[4], impute)", {("impute", "transform", 200, False)}),
    "in_place": (
        "d <- data.table::as.data.table(d); d[, sun := scales::rescale(sun)]",
        {("rescale", "transform", 200, False)},
    ),
    "replaced": ("d$sun <- scales::rescale(d$sun)", {("rescale", "transform", 200, False)}),
    "filled": ("d$rain <- as.numeric(impute(d$rain))", {("impute", "transform", 200, False)}),
    "matrix": ("d <- as.data.frame(centred(d[-1]))", {("centred", "transform", 200, False)}),
    "imputed": ("r <- impute_all(d); d <- r$filled", {("impute_all", "transform", 200, True)}),
    "imputed_hole": (
        "d$rain[seq(20, 200, 10)] <- 9; d <- impute_all(d)$filled",
        {("impute_all", "transform", 200, True)},
    ),
    "imputed_part": (
        "d <- impute_all(d[1:150, ])$filled",
        {("impute_all", "transform", 150, True)},
    ),
    "imputed_features": (
        "d[2:4] <- impute_all(d[2:4])$filled",
        {("impute_all", "transform", 200, False)},
    ),
    "imputed_beside": (
        "d <- cbind(impute_all(d[2:4])$filled, crop = d$crop)",
        {("impute_all", "transform", 200, False)},
    ),
    "one_number": (
        "d$rain[is.na(d$rain)] <- typical(d$rain)",
        {("typical", "transform", 200, False)},
    ),
    "training_number": (
        "usual <- typical(d$rain[21:120]); d$rain[is.na(d$rain)] <- usual",
        {("typical", "transform", 100, False)},
    ),
    "whiskers": (
        "ends <- boxplot.stats(d$sun)$stats; d$sun[d$sun < ends[2]] <- ends[2]",
        {("boxplot.stats", "transform", 200, False)},
    ),
    "summary": (
        "d$rain[is.na(d$rain)] <- summary(d$rain)['Mean']",
        {("summary", "transform", 200, False)},
    ),
    "unnamed_imputer": ("d <- mend(d)", {("mend", "unknown", 200, False)}),
    "new_measure": ("d$z <- oddness(d[2:3])", {("oddness", "unknown", 200, False)}),
}
OTHERS = {
    "index": 'd$e <- resid(lm(crop ~ sun, d)); items <- c("sun", "soil")\n'
    "d$a <- oddness(d[items]); d$b <- highest(d[, 2:3]); m <- lm(a ~ b, d)",
    "sorted": "d <- by_sun(d); m <- lm(crop ~ sun, d[1:3, ])",
    "scrambled": "d <- scrambled(d[-1])" + FIT,
    "filtered": PAIRED
    + "d <- tidyr::separate(dplyr::filter(d, site != 'a'), pair, c('a', 'b'))\n"
    + "m <- lm(crop ~ a, d[1:5, ])",
    "oversampled_first": """
        d <- smote(d[c("sun", "soil")], d$good)$data
        test <- seq_len(nrow(d)) %% 4 == 0
        m <- glm(factor(class) ~ ., binomial, d[!test, ])
        mean((predict(m, d[test, ]) > 0) == (d$class[test] == "1"))
    """,
    "series": """
        y <- ts(d$crop, frequency = 12)
        level <- y - decompose(y)$seasonal
        m <- arima(window(level, end = 15), c(1, 0, 0))
        mean((predict(m, 31)$pred - window(level, start = c(15, 2)))^2)
    """,
    "held_out": "d$z <- oddness(d[2:3])"
    + FIT
    + "\nmean((predict(m, d[121:129, ]) - d$crop[121:129])^2)",
    "apart": """
        train <- mend(d[1:150, ])
        test <- mend(d[151:200, ])
        mean((predict(lm(crop ~ ., train), test) - test$crop)^2)
    """,
    "split_first": """
        train <- smote(d[1:150, c("sun", "soil")], d$good[1:150])$data
        m <- glm(factor(class) ~ ., binomial, train)
        mean((predict(m, d[151:200, ]) > 0) == d$good[151:200])
    """,
}


@pytest.fixture(scope="module")
def recording(run, rscript, tmp_path_factory):
    library = install_r_package(rscript, tmp_path_factory.mktemp("library"), "unheard", PACKAGE)
    studies = {name: code + FIT for name, (code, _) in STUDIES.items()} | OTHERS
    files = {f"{name}.R": START + code for name, code in studies.items()}
    sourced = "".join(f'source("{file}")\n' for file in files)
    return run(f'library(unheard, lib.loc = "{library}")\n{sourced}', files)


def fit_of(recording, name):
    fits = [fit for fit in recording.provenance.fits if fit.file == f"{name}.R"]
    assert fits, recording.stderr
    return fits[-1]


@pytest.mark.parametrize("name", STUDIES)
def test_the_rows_outlast_a_split_and_the_steps_are_known(recording, name):
    provenance, fit = recording.provenance, fit_of(recording, name)
    assert not fit.features.lost
    assert len(fit.features.strands) == 1
    assert set(recording.numbers(fit.features)) - set(range(30, 121, 10)) == {
        row for row in range(21, 121) if row % 10
    }
    assert "crop" not in fit.features.columns
    steps = (provenance.trace.get(Learn, i) for i in fit.features.learned)
    assert {
        (
            step.step,
            step.kind,
            len(learned_steps.seen_rows(provenance, step)),
            learned_steps.used_outcome(step, fit),
        )
        for step in steps
    } == STUDIES[name][1]


def test_residuals_in_a_table_cast_no_doubt_on_an_index_of_its_other_columns(recording):
    fit = fit_of(recording, "index")
    assert recording.numbers(fit.outcome) == recording.numbers(fit.features) == [*range(1, 201)]


def test_a_second_call_prints_nothing(recording):
    assert recording.stdout.count("bending") == 1


def test_rows_that_moved_are_found_or_lost(recording):
    assert recording.numbers(fit_of(recording, "sorted").features) != [1, 2, 3]
    assert recording.numbers(fit_of(recording, "filtered").features) == [1, 2, 3, 5, 6]
    assert fit_of(recording, "scrambled").features.lost


@pytest.mark.parametrize(("name", "leaks"), [("split_first", []), ("oversampled_first", ["smote"])])
def test_an_oversampler_saw_the_rows_that_it_gave_back(recording, name, leaks):
    provenance = recording.provenance
    (scoring,) = (each for each in provenance.scorings if each.score.file == f"{name}.R")
    assert (scoring.in_fit, scoring.mismatched) == (0, 0)
    assert [step.step for step in learned_steps.oversampling(provenance, scoring)] == leaks


@pytest.mark.parametrize(
    ("name", "doubted"), [("apart", None), ("held_out", "oddness()"), ("series", None)]
)
def test_a_function_that_may_learn_is_a_gap_if_it_saw_held_out_rows(recording, name, doubted):
    provenance = recording.provenance
    assert [each.in_fit for each in provenance.scorings if each.score.file == f"{name}.R"] == [0]
    gaps = learned_steps.unknown_steps(provenance, provenance.scorings)
    named = [gap.message.split()[0] for gap in gaps if gap.file == f"{name}.R"]
    assert named == ([doubted] if doubted else [])
