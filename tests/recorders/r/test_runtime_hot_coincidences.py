"""Loops whose watched passes fit a pattern by chance, which a later pass breaks."""

import pytest

# No check falls on rows 111 to 116. The first 60 groups `g` have one plot, and the others
# four. The groups `h` have four, and all but one are sorted by `time`.
OPENING = """d <- plots; n <- 200; v <- d$sun; m <- cbind(d$sun, d$soil)
    d$g <- c(1:60, 61 + 0:139 %/% 4); d$h <- 0:199 %/% 4; d$time <- replace(1:n, 113:116, 116:113)
    d$z <- d$sun; z <- numeric(n)"""

# Each leaves copies of `sun` in `z`, which tell their rows.
KNOWN = {
    "a column of a matrix": "for (i in 1:n) z[i] <- m[i - (d$id[i] %in% 111:115), 1]",
    "hidden sides of the same rows": """z <- c()
        for (i in 1:n) z <- c(z, if (i == 111) d$sun[i] else v[i])""",
    "a hidden side that is a constant": "for (i in 1:n) z[i] <- ifelse(i == 111, 0, v[i])",
    "a sorted subscript": """for (k in unique(d$h)) {
          at <- which(d$h == k); by <- at[order(d$time[at])]; z[at] <- v[by] }""",
}
DOUBTFUL = {
    "a variable that seems steady": """at <- rep(c(1, 9), c(110, 90)); last <- v[1]
        for (i in 1:n) { z[i] <- last; last <- v[at[i]] }""",
    "a computed vector": "for (i in 1:n) z[i] <- (v * 1)[i - (d$id[i] %in% 111:115)]",
    "the result of a call": "for (i in 1:n) z[i] <- unname(v)[i - (d$id[i] %in% 111:115)]",
    "a hidden subscript of a steady variable": """last <- v[1]
        for (i in 1:n) { z[i] <- last; last <- v[if (i > 110) 9 else 1] }""",
    "lone groups reversed": """for (k in unique(d$g)) {
          at <- d$g == k; own <- d$sun[at]; d$z[at] <- rev(own) }
        z <- d$z""",
    "one longer group reversed": """for (k in c(1:30, 70, 31:60)) {
          at <- d$g == k; d$z[at] <- rev(d$sun[at]) }
        z <- d$z""",
    "one longer group lagged": """for (k in c(1:30, 70, 31:60)) {
          at <- d$g == k; d$z[at] <- c(NA, head(d$sun[at], -1)) }
        z <- d$z""",
    "one longer piece reversed": """g <- c(1:110, rep(111, 4), 115:n)
        z <- unlist(lapply(split(v, g), function(own) rev(own)))""",
    "one group out of order": """for (k in unique(d$h)) {
          at <- d$h == k; own <- v[at]; z[at] <- own[order(d$time[at])] }""",
    "a hidden side that reverses": """s <- NULL
        for (k in unique(d$h)) {
          p <- d[d$h == k, ]; s <- rbind(s, if (k == 28) transform(p, z = rev(sun)) else p) }
        z <- s$z""",
    "a hidden side of other rows": """z <- c(); w <- rev(v)
        for (i in 1:n) z <- c(z, if (i == 111) w[i] else v[i])""",
    "a hidden side with no subscript": """z <- c(); w <- v[7]
        for (i in 1:n) z <- c(z, if (i == 111) w else v[i])""",
    "values that have no rows at first": """w <- c(rep(0, 30), v)
        for (i in 1:n) d$z[i] <- w[i]; z <- d$z""",
}


@pytest.fixture(scope="module")
def recording(run):
    scripts = {
        f"{name}.R": f"""{OPENING}
            {code}
            cat("{name}:", match(z, plots$sun, 0), "\\n"); z[is.na(z)] <- 0
            invisible(lm(plots$crop ~ z))"""
        for name, code in (KNOWN | DOUBTFUL | {"as read": "z <- v"}).items()
    }
    sourcing = "\n".join(f'source("{name}")' for name in scripts)
    return run(f'plots <- read.csv("plots.csv")\n{sourcing}', scripts, compare=True, allowance=0)


def features(recording, name):
    [fit] = [fit for fit in recording.provenance.fits if fit.file == f"{name}.R"]
    return fit.features


def traced_and_true_rows(recording, name):
    """A pair for each copied value. A row that is lost is None."""
    [line] = [line for line in recording.stdout.splitlines() if line.startswith(f"{name}:")]
    true = [int(number) for number in line.split(":")[1].split()]
    lineage = features(recording, name)
    assert lineage.strands or lineage.lost
    first = features(recording, "as read").strands[0].rows.values[0]
    ids = lineage.strands[0].rows.values if lineage.strands else [-1] * len(true)
    traced = [None if each < 0 else int(each and each - first + 1) for each in ids]
    return [pair for pair in zip(traced, true, strict=True) if pair[1]]


@pytest.mark.parametrize("name", KNOWN)
def test_late_passes_have_the_rows_that_they_took(recording, name):
    assert [pair for pair in traced_and_true_rows(recording, name) if pair[0] != pair[1]] == []


@pytest.mark.parametrize("name", DOUBTFUL)
def test_late_passes_have_the_rows_that_they_took_or_lose_them(recording, name):
    pairs = traced_and_true_rows(recording, name)
    assert [(traced, true) for traced, true in pairs if traced not in (true, None)] == []


def test_the_recorder_never_fails(recording):
    assert [gap for gap in recording.gaps if "recorder failed" in gap] == []
