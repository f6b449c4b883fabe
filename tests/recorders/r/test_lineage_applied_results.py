"""What a function gives for each row or group has the rows that its values came from."""

import pytest

from replaudit.provenance.events import Learn

ROWS = range(1, 201)
# The 50 groups have four plots each, in a run.
OWN = [{row} for row in ROWS]
FIRST = [{row - (row - 1) % 4} for row in ROWS]
LAST = [{row + 3 - (row - 1) % 4} for row in ROWS]
LAGGED = [set() if row % 4 == 1 else {row - 1} for row in ROWS]
REVERSED = [{row + 3 - 2 * ((row - 1) % 4)} for row in ROWS]
BACKWARDS = [{201 - row} for row in ROWS]


def but(changes, others=OWN):
    return [{changes[row]} if row in changes else others[row - 1] for row in ROWS]


def ave(code, keys="d$g"):
    return f"z <- ave(d$sun, {keys}, FUN = function(v) {code})"


# Each leaves `z`, with a value for each plot.
EXACT = {
    "lag": (ave("c(NA, head(v, -1))"), LAGGED),
    "change": (ave("c(NA, diff(v))"), [row and row | {max(row) + 1} for row in LAGGED]),
    "reversal": ("z <- ave(d$sun, d$g, FUN = rev)", REVERSED),
    "late reversal": (
        "late <- d$sun[77]; " + ave("if (late %in% v) rev(v) else v"),
        but({77: 80, 78: 79, 79: 78, 80: 77}),
    ),
    "first": (ave("v[1]"), FIRST),
    "repeated first": (ave("rep(v[1], length(v))"), FIRST),
    "first distinct": (ave("unique(v)[1]"), FIRST),
    "no groups": ("z <- ave(d$sun, FUN = rev)", BACKWARDS),
    "missing key": (ave("v[1]", "replace(d$g, 2, NA)"), but({2: 2}, FIRST)),
    "dates": ("z <- as.numeric(ave(as.Date('2020-01-01') + d$id, d$g, FUN = rev))", REVERSED),
    "by position": ("z <- ave(1:200, d$g, FUN = function(i) d$sun[rev(i)])", REVERSED),
    "cumsum": ("z <- ave(d$sun, d$g, FUN = cumsum)", OWN),
    "cummean": ("z <- ave(d$sun, d$g, FUN = cummean)", OWN),
    "decay": (ave("{ for (i in 2:4) v[i] <- v[i - 1] / 2 + v[i]; v }"), OWN),
    "sorted": ("z <- ave(d$id, d$g, FUN = function(v) sort(v, decreasing = TRUE)[1])", LAST),
    "centred": (ave("v - mean(v)"), OWN),
    "rank": ("z <- ave(d$sun, d$g, FUN = rank)", OWN),
    "counter": ("z <- ave(d$sun, d$g, FUN = seq_along)", OWN),
    "distinct": (ave("length(unique(v))"), OWN),
    "mean of some": (ave("if (length(v) > 1) mean(v) else v", "replace(d$g, 2, 99)"), OWN),
    "mean of squares": (ave("mean(v^2)"), OWN),
    "picked": ("z <- mutate(d, z = sun[which.max(id)], .by = g)$z", LAST),
    "first in a verb": ("z <- mutate(group_by(d, g), z = first(sun))$z", FIRST),
    "picked in a query": ("z <- as.data.table(d)[, z := sun[which.max(id)], by = g]$z", LAST),
    "row": ("z <- apply(d[c('sun', 'soil')], 1, function(r) r[1] * r[2])", OWN),
    "one of two": (
        "z <- mapply(function(a, b, i) if (i == 77) b else a, d$sun, rev(d$soil), d$id)",
        but({77: 124}),
    ),
    "one of two, listed": (
        "z <- unlist(Map(function(a, b, i) if (i == 77) b else a, d$sun, rev(d$soil), d$id))",
        but({77: 124}),
    ),
    "one of a list": (
        "l <- Map(function(a, b) if (a > 9) a else b, d$sun, rev(d$soil)); "
        "z <- d$sun; z[5] <- l[[1]]",
        but({5: 200}),
    ),
    "listed elements": ("z <- unlist(lapply(d$sun, function(a) a * 2))", OWN),
    "listed constants": ("z <- unlist(lapply(d$sun, function(a) if (a > 5) 1 else 0))", OWN),
    "list in reverse": ("l <- lapply(d$sun, abs); z <- unlist(rev(l))", BACKWARDS),
    "list of a column": ("l <- as.list(d$sun); z <- unlist(l[200:1])", BACKWARDS),
    "list of flags": ("l <- as.list(d$sun > 5); z <- as.numeric(unlist(rev(l)))", BACKWARDS),
    "list of dates": (
        "l <- as.list(as.Date('2020-01-01') + d$id); z <- as.numeric(do.call(c, rev(l)))",
        BACKWARDS,
    ),
    "equal values in reverse": ("z <- unlist(rev(lapply(d$sun, length)))", BACKWARDS),
    "two lists": (
        "l <- c(as.list(d$sun)[1:100], rev(as.list(d$sun))[101:200]); z <- unlist(l)",
        OWN[:100] + BACKWARDS[100:],
    ),
    "changed list": ("l <- as.list(d$sun); l[[5]] <- d$sun[9]; z <- unlist(l)", but({5: 9})),
    "bound list": ("z <- do.call(rbind, rev(as.list(d$sun)))[, 1]", BACKWARDS),
    "list mapped again": ("l <- rev(lapply(d$sun, abs)); z <- sapply(l, nchar)", BACKWARDS),
    "list listed again": ("z <- unlist(rev(lapply(as.list(d$sun), round, 1)))", BACKWARDS),
    "list in vapply": ("z <- vapply(rev(as.list(d$sun)), function(a) a + 1, 0)", BACKWARDS),
    "list in purrr": ("z <- unlist(rev(purrr::map(as.list(d$sun), ~ .x + 1)))", BACKWARDS),
    "filtered list": ("z <- unlist(Filter(is.numeric, rev(as.list(d$sun))))", BACKWARDS),
    "last of one group": (
        "z <- mutate(group_by(d, k = 1), z = last(sun))$z",
        [{200}] * 200,
    ),
    "last of a table": ("z <- mutate(d, z = sun[200])$z", [{200}] * 200),
    "last in a query": ("z <- as.data.table(d)[, z := data.table::last(sun), by = g]$z", LAST),
    "first in a query": ("z <- as.data.table(d)[, z := data.table::first(sun) + 1, g]$z", FIRST),
    "list as numbers": ("z <- as.numeric(rev(as.list(d$sun)))", BACKWARDS),
    "list in a loop": (
        "l <- as.list(d$sun); z <- numeric(200); for (i in 1:200) z[i] <- l[[201 - i]] + 1",
        BACKWARDS,
    ),
    "folded list": (
        "z <- d$sun; z[3] <- Reduce(function(a, b) b, as.list(d$sun))",
        but({3: 200}),
    ),
    "one cell": ("z <- apply(cbind(d$sun, rev(d$soil)), 1, function(r) 2 * r[2])", BACKWARDS),
    "one of two cells": (
        "d$b <- rev(d$soil); "
        "z <- apply(d[c('id', 'sun', 'b')], 1, function(r) if (r['id'] == 77) r['b'] else r[2])",
        but({77: 124}),
    ),
    "greatest": ("z <- apply(d[c('sun', 'soil')], 1, max)", OWN),
    "new column": ("for (i in 1:200) d$z[i] <- d$crop[i] * 2; z <- d$z", OWN),
    "new column with a hole": (
        "for (i in c(1, 3:200)) d$z[i] <- d$crop[i]; z <- d$z",
        but({2: 1}),
    ),
}
INFERRED = {
    "elements": ("d$z <- mapply(function(a, b) if (a > 0) a else b, d$sun, d$soil); z <- d$z", OWN),
    "row or another": (
        "z <- apply(d[c('id', 'sun')], 1, function(r) if (r[1] %% 77) r[2] else d$sun[1])",
        but({77: 1, 154: 1}),
    ),
    "element or another": (
        "z <- mapply(function(a, i) if (i == 77) d$sun[1] else a, d$sun, 1:200)",
        but({77: 1}),
    ),
    "listed": (
        "z <- unlist(Map(function(a, i) if (i == 77) d$sun[1] else a, d$sun, 1:200))",
        but({77: 1}),
    ),
    "sapply": ("z <- sapply(d$id, function(i) if (i == 77) d$sun[1] else i)", but({77: 1})),
    "mapped list in reverse": ("l <- Map(function(a) a, d$sun); z <- unlist(rev(l))", BACKWARDS),
    "listed element or another": (
        "z <- unlist(lapply(d$id, function(i) if (i == 77) d$sun[1] else i))",
        but({77: 1}),
    ),
    "computed cell": (
        "z <- apply(cbind(d$id, rev(d$id) + 0.5), 1, function(r) r[1 + (r[1] == 77)])",
        but({77: 124}),
    ),
    "unknown function": (ave("runmed(v, 3)"), OWN),
}
CASES = EXACT | INFERRED
CARRIED = "last <- 0; z <- sapply(d$sun, function(a) { s <- last; last <<- a; s })"


@pytest.fixture(scope="module", params=["0", "inf"])
def recording(run, request):
    codes = {name: code for name, (code, _) in CASES.items()} | {"carried": CARRIED}
    scripts = {
        f"{name}.R": f"""d <- plots
            {code}
            print(sum(z * 1:200, na.rm = TRUE)); z[is.na(z)] <- 0
            invisible(lm(plots$crop ~ z))"""
        for name, code in codes.items()
    }
    start = """suppressMessages({ library(data.table); library(dplyr) })
        plots <- read.csv("plots.csv"); plots$g <- (plots$id - 1) %/% 4"""
    main = "\n".join([start, *(f'source("{name}")' for name in scripts)])
    return run(main, scripts, compare=True, allowance=request.param)


def fit_of(recording, name):
    [fit] = [fit for fit in recording.provenance.fits if fit.file == f"{name}.R"]
    return fit


@pytest.mark.parametrize("name", CASES)
def test_a_result_has_the_rows_of_its_values(recording, name):
    fit = fit_of(recording, name)
    before = int(fit.outcome.strands[0].rows.values[0]) - 1
    ids = zip(*(strand.rows.values.tolist() for strand in fit.features.strands), strict=True)
    assert [{each - before for each in own if each} for own in ids] == CASES[name][1]
    assert fit.features.lost is None
    assert any(strand.inferred for strand in fit.features.strands) == (name in INFERRED)


def test_a_column_that_a_loop_begins_names_its_origin(recording):
    assert fit_of(recording, "new column").features.columns == {"crop"}


@pytest.mark.parametrize(("name", "step"), [("centred", "ave"), ("mean of squares", "mean")])
def test_the_reductions_of_all_groups_are_one_step(recording, name, step):
    [learned] = fit_of(recording, name).features.learned
    learn = recording.provenance.trace.get(Learn, learned)
    assert (learn.step, sorted(recording.numbers(learn.data))) == (step, list(ROWS))


def test_an_element_that_is_kept_for_a_later_call_is_lost(recording):
    assert fit_of(recording, "carried").features.lost.what == "sapply()"


def test_a_long_list_is_not_traced_value_by_value(run):
    recording = run("""d <- read.csv("plots.csv")[rep(1:200, 100), ]
        l <- lapply(d$sun, abs)
        seconds <- system.time({ a <- sapply(l, nchar); b <- vapply(rev(l), abs, 0) })
        cat(seconds[["user.self"]] < 3)
        invisible(lm(a ~ b))""")
    [fit] = recording.provenance.fits
    assert recording.stdout == "TRUE"
    assert recording.numbers(fit.outcome) == list(ROWS) * 100
    assert recording.numbers(fit.features) == list(reversed(ROWS)) * 100


def test_the_recorder_does_not_fail(recording):
    assert "recorder failed" not in str(recording.gaps)
