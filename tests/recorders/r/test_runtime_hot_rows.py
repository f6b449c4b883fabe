"""The rows of what hot code stores, when it is let go as early as it may be."""

import pytest

from replaudit.provenance.events import Learn

# Each leaves `z`, with a value for each of the `n` plots in `d`. The groups `g` have four plots.
IDIOMS = {
    "a column by element": "d$z <- NA; for (i in 1:n) d$z[i] <- d$sun[i] * 2; z <- d$z",
    "two branches": """d$z <- NA
        for (i in 1:n) { if (d$sun[i] > 0) d$z[i] <- d$soil[i] else d$z[i] <- d$sun[i] }
        z <- d$z""",
    "cells of a table": "for (i in 1:n) d[i, 'z'] <- d[i, 'sun'] + d[i, 'soil']; z <- d$z",
    "a vector backwards": "z <- numeric(n); for (i in n:1) z[i] <- d$sun[n + 1 - i]",
    "a lag": "d$z <- NA; for (i in 2:n) d$z[i] <- d$crop[i - 1]; z <- d$z",
    "a lag within groups": """z <- rep(NA, n)
        for (i in 2:n) if (d$g[i] == d$g[i - 1]) z[i] <- d$crop[i - 1]""",
    "a row or its neighbour": """z <- numeric(n)
        for (i in 2:n) { if (d$sun[i] > 0) v <- d$soil[i] else v <- d$soil[i - 1]; z[i] <- v }""",
    "an index that changes late": """at <- c(1:110, 130:111, 131:n); z <- numeric(n)
        for (i in 1:n) z[i] <- d$sun[at[i]]""",
    "an index of the data": """late <- d$id %in% 111:115; z <- numeric(n)
        for (i in 1:n) z[i] <- d$sun[i - late[i]]""",
    "an index inside with": """late <- d$id %in% 111:115; z <- numeric(n)
        for (i in 1:n) z[i] <- with(d, sun[i - late[i]])""",
    "a drawn index": "z <- numeric(n); for (i in 1:n) { j <- sample(n, 1); z[i] <- d$sun[j] }",
    "a late branch": """z <- numeric(n)
        for (i in 1:n) { if (i == 77) z[i] <- d$sun[1] else z[i] <- d$sun[i] }""",
    "a late branch on a row": """z <- numeric(n)
        for (i in 1:n) { r <- d[i, ]; v <- r$sun; if (i == 77) v <- d$sun[3]; z[i] <- v }""",
    "a late side of a value": """z <- numeric(n)
        for (i in 1:n) z[i] <- if (i == 77) d$sun[1] else d$sun[i]""",
    "a late next": "z <- numeric(n); for (i in 1:n) { if (i %in% 80:82) next; z[i] <- d$sun[i] }",
    "a late break": "z <- numeric(n); for (i in 1:n) { z[i] <- d$sun[i]; if (i == 120) break }",
    "a late return": """f <- function(x) {
          out <- numeric(n); for (i in 1:n) { out[i] <- x[i]; if (i == 120) return(out) } }
        z <- f(d$sun)""",
    "a late error": """z <- numeric(n); steps <- c(as.list(1:119), "a", 121:n)
        try(for (i in 1:n) z[i] <- d$sun[i] + steps[[i]], silent = TRUE)""",
    "while": "z <- numeric(n); i <- 0; while (i < n) { i <- i + 1; z[i] <- d$sun[i] }",
    "repeat": "z <- c(); i <- 1; repeat { z <- c(z, d$sun[i]); i <- i + 1; if (i > n) break }",
    "a helper": """double <- function(t, k) if (t$sun[k] > 5) 0 else t$sun[k] * 2
        z <- numeric(n); for (i in 1:n) z[i] <- double(d, i)""",
    "a helper with a late branch": """cap <- function(x, k) if (k == 77) x / 2 else x
        z <- numeric(n); for (i in 1:n) z[i] <- cap(d$sun[i], i)""",
    "text": "z <- numeric(n); for (i in 1:n) z[i] <- nchar(paste(d$site[i], d$id[i]))",
    "a lookup by key": """d$z <- NA; keys <- d[n:1, ]
        for (i in 1:n) d$z[i] <- keys$sun[keys$id == d$id[i]]; z <- d$z""",
    "a lookup by match": """z <- numeric(n)
        for (i in 1:n) z[i] <- d[match(d$g[i], d$g), "sun"]""",
    "groups by mask": """d$z <- NA
        for (k in unique(d$g)) d$z[d$g == k] <- d$sun[d$g == k] - mean(d$sun[d$g == k])
        z <- d$z""",
    "group means": """d$z <- NA
        for (k in unique(d$g)) { rows <- which(d$g == k); d$z[rows] <- mean(d$crop[rows]) }
        z <- d$z""",
    "lags by group": """z <- numeric(n)
        for (k in unique(d$g)) { at <- which(d$g == k); z[at] <- c(NA, d$crop[at][-4]) }""",
    "groups bound as they come": """out <- NULL
        for (k in unique(d$g)) {
          s <- d[d$g == k, ]; s$z <- s$sun / max(s$soil); out <- rbind(out, s) }
        z <- out$z""",
    "sorted groups in a list": """out <- list()
        for (k in unique(d$g)) {
          s <- subset(d, g == k); s <- s[order(-s$id), ]; s$z <- cumsum(s$sun)
          out[[length(out) + 1]] <- s
        }
        z <- do.call(rbind, out)$z""",
    "rows bound as they come": """out <- data.frame()
        for (i in 1:n) out <- rbind(out, data.frame(a = d$sun[i], z = d$soil[n + 1 - i]))
        z <- out$z""",
    "a growing list": """out <- list()
        for (i in 1:n) out <- c(out, list(d$sun[i])); z <- unlist(out)""",
    "a matrix by rows": """m <- matrix(NA, n, 2)
        for (i in 1:n) m[i, ] <- c(d$sun[i], d$soil[n + 1 - i]); z <- m[, 2]""",
    "a matrix by two loops": """x <- as.matrix(d[c("sun", "soil")]); m <- matrix(0, n, 2)
        for (i in 1:n) for (j in 1:2) m[i, j] <- x[i, j]^2; z <- m[, 2]""",
    "an iteration": """z <- d$sun; step <- 0
        while (step < 300) { z <- 0.9 * z + 0.1 * d$soil; step <- step + 1 }""",
    "sapply": "z <- sapply(1:n, function(i) { r <- d[i, ]; if (r$sun > 0) r$soil * 2 else r$sun })",
    "sapply with a constant": "z <- sapply(1:n, function(i) if (d$sun[i] > 0) d$soil[i] else 0)",
    "sapply with a late branch": """z <- sapply(1:n, function(i) {
          r <- d[i, ]; if (i == 77) return(r$sun + 1); r$sun })""",
    "vapply": "z <- vapply(n:1, function(i) d$sun[i], 0)",
    "mapply": "z <- mapply(function(i, k) d$sun[i] * k, 1:n, n:1)",
    "lapply": "z <- unlist(lapply(1:n, function(i) d$sun[i]))",
    "one of lapply's": "l <- lapply(1:n, function(i) d$sun[c(i:n, seq_len(i - 1))]); z <- l[[77]]",
    "apply": "z <- apply(as.matrix(d[c('sun', 'soil')]), 1, function(row) sum(row^2))",
    "pieces": """z <- do.call(rbind, lapply(split(d, d$g), function(s) {
          s$z <- s$sun - mean(s$sun); s }))$z""",
    "a reducer of pieces": "z <- d$sun - unname(sapply(split(d$soil, d$g), mean))[d$g + 1]",
    "a callback that assigns": """z <- numeric(n)
        invisible(lapply(1:n, function(i) z[i] <<- d$sun[i]))""",
    "an objective": """fit <- optim(c(0, 0), function(p) {
          total <- 0; for (i in 1:20) total <- total + (d$crop[i] - p[1] - p[2] * d$sun[i])^2
          total }, control = list(maxit = 40))
        z <- d$sun; print(fit$par)""",
    "purrr": "z <- purrr::map_dbl(1:n, function(i) d$sun[i])",
    "a lambda": "z <- purrr::map_dbl(1:n, ~ d$sun[.x])",
    "foreach": """library(foreach)
        z <- foreach(i = 1:n, .combine = c) %do% { v <- d$sun[i]; v * 2 }""",
    "plyr": "z <- unlist(plyr::llply(1:n, function(i) d$sun[i], .inform = TRUE))",
    "a copy of the cell before": """z <- d$sun; z[-seq(1, n, 3)] <- NA
        for (i in 2:n) if (is.na(z[i])) z[i] <- z[i - 1]""",
    "a value carried forward": """z <- d$sun; z[-seq(1, n, 3)] <- NA
        for (i in 1:n) { if (is.na(z[i])) z[i] <- last else last <- z[i] }""",
    "the value of the pass before": """z <- numeric(n); last <- 0
        for (i in 1:n) { z[i] <- last; last <- d$sun[i] }""",
    "cells by name": """for (k in unique(d$g)) {
          s <- d[d$g == k, ]; s <- s[order(s$soil), ]; d[rownames(s), "z"] <- s$sun }
        z <- d$z""",
    "the last of its kind": """for (i in 1:n) if (i %% 7 == 3) last <- d$sun[i]
        z <- d$soil; z[1] <- last""",
    "distances": """m <- matrix(0, n, 40)
        for (i in 1:n) for (j in 1:40) m[i, j] <- abs(d$sun[i] - d$sun[j]); z <- rowMeans(m)""",
    "a list of columns": """w <- as.data.frame(rep(d[c("sun", "soil", "id")], 20))
        w[] <- lapply(w, function(x) x * 100); z <- w[[35]]""",
    "columns": """w <- as.data.frame(rep(d[c("sun", "soil", "id")], 20))
        for (k in names(w)) w[[k]] <- w[[k]] / sd(w[[k]]); z <- w[[35]]""",
}

OTHERS = {
    "unexplained": """z <- numeric(n)
        for (i in 1:n) z[i] <- d$sun[if (i %in% 60:70) sample(n, 1) else i] + 0 * nrow(d[i, ])""",
    "hidden choice": """z <- c()
        for (i in 1:n) z <- c(z, if (i == 77) d$sun[1] else d$sun[i])""",
    "swaps": """z <- d$sun
        for (i in 1:n) if (i %in% c(60, 90, 120)) { s <- z[i]; z[i] <- z[3]; z[3] <- s }""",
    "late side": """d$z <- NA
        for (i in 1:n) d$z[i] <- ifelse(d$id[i] %in% 111:115, d$soil[i], d$sun[i]); z <- d$z""",
    "unused side": """d$z <- NA
        for (i in 1:n) d$z[i] <- ifelse(d$id[i] < 0, d$soil[i], d$sun[i]); z <- d$z""",
    "late column": """d$z <- NA; names <- ifelse(1:n %in% 111:115, "soil", "sun")
        for (i in 1:n) d$z[i] <- d[i, names[i]]; z <- d$z""",
    "holes": """w <- as.data.frame(rep(d["sun"], 80)); w[[70]] <- d$rain
        for (k in names(w)) w[[k]][is.na(w[[k]])] <- mean(w[[k]], na.rm = TRUE); z <- w[[70]]""",
    "running total": "z <- d$sun; for (i in 2:n) z[i] <- z[i - 1] + d$sun[i]",
    "stacked": """m <- matrix(NA, n, 2)
        for (i in 1:n) m[i, ] <- c(d$crop[i], d$sun[i]); z <- m[, 2]""",
    "classes": """p <- predict(lm(crop ~ sun, d[1:100, ]), d); z <- rep(0, n)
        for (i in 1:n) if (p[i] > 5) z[i] <- 1""",
}

ROWS = range(1, 201)
BACKWARDS = [201 - row for row in ROWS]
UP_TO_120 = [row if row <= 120 else 0 for row in ROWS]
LAG_IN_GROUP = [0 if row % 4 == 1 else row - 1 for row in ROWS]


def but(changes):
    return [changes.get(row, row) for row in ROWS]


# The others leave each plot's own row. A value with no row has 0.
MOVED = {
    "a vector backwards": BACKWARDS,
    "a lag": [1, *range(1, 200)],
    "a lag within groups": LAG_IN_GROUP,
    "lags by group": LAG_IN_GROUP,
    "an index that changes late": but({row: 241 - row for row in range(111, 131)}),
    "an index of the data": but({row: row - 1 for row in range(111, 116)}),
    "an index inside with": but({row: row - 1 for row in range(111, 116)}),
    "a late branch": but({77: 1}),
    "a late branch on a row": but({77: 3}),
    "a late side of a value": but({77: 1}),
    "a late next": but({80: 0, 81: 0, 82: 0}),
    "a late break": UP_TO_120,
    "a late return": UP_TO_120,
    "a late error": [row if row < 120 else 0 for row in ROWS],
    "a lookup by match": [row - (row - 1) % 4 for row in ROWS],
    "sorted groups in a list": [row + 3 - 2 * ((row - 1) % 4) for row in ROWS],
    "rows bound as they come": BACKWARDS,
    "a matrix by rows": BACKWARDS,
    "vapply": BACKWARDS,
    "one of lapply's": [*range(77, 201), *range(1, 77)],
    "a copy of the cell before": [row - (row - 1) % 3 for row in ROWS],
    "a value carried forward": [row - (row - 1) % 3 for row in ROWS],
    "the value of the pass before": list(range(200)),
    "the last of its kind": but({1: 199}),
}
# These copy values of `sun` or `soil`, which tell their rows.
COPIED = {"a row or its neighbour", "a drawn index", "sapply with a constant"}

# It counts the untraced stretches, in the recorder's own scope if there is one.
COUNTER = """
    stretches <- 0
    if (exists(".assigned")) local({
      recorder <- parent.env(environment(.assigned)); begin <- recorder$begin_stretch
      recorder$begin_stretch <- function(...) { stretches <<- stretches + 1; begin(...) }
    })
"""


@pytest.fixture(scope="module")
def recording(run):
    scripts = {
        f"{name}.R": f"""d <- plots; n <- 200; set.seed(1); stretches <- 0
            {code}
            message("{name}: ", stretches)
            cat("{name}:", match(z, plots$sun, 0) + match(z, plots$soil, 0), "\\n")
            print(c(sum(z * 1:n, na.rm = TRUE), runif(1))); z[is.na(z)] <- 0
            invisible(lm(plots$crop ~ z))"""
        for name, code in (IDIOMS | OTHERS).items()
    }
    sourcing = "\n".join(f'source("{name}")' for name in scripts)
    main = f'plots <- read.csv("plots.csv"); plots$g <- (plots$id - 1) %/% 4{COUNTER}{sourcing}'
    return run(main, scripts, compare=True, allowance=0)


def features(recording, name):
    return [fit for fit in recording.provenance.fits if fit.file == f"{name}.R"][-1].features


def numbers(text, name):
    [line] = [line for line in text.splitlines() if line.startswith(f"{name}:")]
    return [int(number) for number in line.split(":")[1].split()]


@pytest.mark.parametrize("name", IDIOMS)
def test_untraced_passes_leave_the_rows_that_they_took(recording, name):
    expected = numbers(recording.stdout, name) if name in COPIED else MOVED.get(name, list(ROWS))
    lineage = features(recording, name)
    ids = lineage.strands[0].rows.values
    first = features(recording, "while").strands[0].rows.values[0]
    assert [int(each - first + 1) if each > 0 else int(each) for each in ids] == expected
    assert lineage.lost is None
    assert numbers(recording.stderr, name) != [0]


@pytest.mark.parametrize(
    "name", ["groups by mask", "group means", "groups bound as they come", "pieces"]
)
def test_a_step_has_the_rows_of_all_groups(recording, name):
    steps = [recording.provenance.trace.get(Learn, id) for id in features(recording, name).learned]
    assert {row for step in steps for row in recording.numbers(step.data)} == set(ROWS)


@pytest.mark.parametrize("name", ["columns", "a list of columns", "a matrix by two loops"])
def test_each_column_keeps_its_own_name(recording, name):
    assert features(recording, name).strands[0].columns == ("soil",)


@pytest.mark.parametrize("name", ["unexplained", "hidden choice"])
def test_rows_that_cannot_be_explained_are_traced_while_that_is_cheap(recording, name):
    assert recording.numbers(features(recording, name)) == numbers(recording.stdout, name)
    assert numbers(recording.stderr, name) == [0]


def test_rows_that_the_loop_has_moved_are_never_taken_for_others(recording):
    lineage = features(recording, "swaps")
    assert lineage.lost or recording.numbers(lineage) == but({3: 120, 60: 3, 90: 60, 120: 90})


@pytest.mark.parametrize(
    ("name", "is_read"), [("late side", True), ("unused side", False), ("late column", True)]
)
def test_a_column_is_named_if_any_pass_read_it(recording, name, is_read):
    assert ("soil" in features(recording, name).strands[0].columns) == is_read
    assert numbers(recording.stderr, name) != [0]


def test_a_late_column_with_holes_keeps_the_mean_that_filled_them(recording):
    [step] = features(recording, "holes").learned
    assert recording.provenance.trace.get(Learn, step).step == "mean"


def test_columns_of_one_row_that_are_put_end_to_end_stay_apart(recording):
    [strand] = features(recording, "stacked").strands
    cells = list(recording.provenance.index.cells(strand))
    assert {column for each in cells for column in each.columns} == {"sun"}
    assert recording.numbers(features(recording, "stacked")) == list(ROWS)
    assert numbers(recording.stderr, "stacked") != [0]


def test_a_running_total_counts_as_its_own_row(recording):
    strands = features(recording, "running total").strands
    own = features(recording, "while").strands[0].rows.values
    assert sum(strand.rows.values == own for strand in strands).all()
    assert numbers(recording.stderr, "running total") != [0]


def test_classes_that_are_cut_row_by_row_keep_their_predictions(recording):
    [strand] = features(recording, "classes").strands
    assert strand.predicted
    assert (strand.rows.values - strand.rows.values[0] + 1).tolist() == list(ROWS)
    assert numbers(recording.stderr, "classes") != [0]


def test_the_recorder_never_fails(recording):
    assert [gap for gap in recording.gaps if "recorder failed" in gap] == []
