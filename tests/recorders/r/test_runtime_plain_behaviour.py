"""The study must behave as it does under plain Rscript, however it ends."""

import pytest

from replaudit.provenance.events import End, Failure, Fit, Gap


def test_output_and_random_state_are_those_of_the_plain_run(run):
    recording = run(
        """
        set.seed(3)
        d <- read.csv("plots.csv")
        m <- lm(crop ~ log(id) + sun, data = d[sample(200, 90), ], subset = soil > -1)
        m
        update(m, . ~ . - sun)$call
        boot::boot(d, function(x, k) { s <- x[k, ]; for (j in 1:2) s$sun[j] <- 0; mean(s$sun) }, 5)
        f <- function(x, ...) { y <- x + 1; y }
        f
        search <- function(x) { for (k in seq_along(x)) { if (x[k] > 1) return(k); next }; 0 }
        for (r in 1:4) print(search(d$sun))
        k <- 0; repeat { k <- k + 1; if (k > 2) break }; while (k > 0) k <- k - 1
        quiet <- function() x <- 3
        quiet(); print(quiet())
        a <- d$sun[1:2]; b <- d$soil[1:2]
        cbind(a, b); data.frame(a, b + 1); table(d$good, d$site); str(d[1:2, 1:3]); matrix(, 1, 2)
        ifelse(a < 99, "lazy", stop("never")); Reduce(`+`, list(a, b)); outer(a, b, "-")
        "+.money" <- function(e1, e2) structure(unclass(e1) + unclass(e2), class = "money")
        "[.money" <- function(x, k) structure(NextMethod(), class = "money")
        format.money <- function(x, ...) paste0("$", unclass(x))
        cash <- structure(1:2, class = "money"); format((cash + cash)[2])
        setClass("Box", representation(v = "numeric"))
        setMethod("+", c("Box", "Box"), function(e1, e2) new("Box", v = e1@v + e2@v))
        new("Box", v = 1) + new("Box", v = 2)
        x <- data.table::as.data.table(d)
        x[, z := sun * 2]
        x[1:2, .(z)]
        tryCatch(as.numeric("x"), warning = conditionMessage)
        if (sys.nframe() == 0) cat("main\\n")
        commandArgs(TRUE); ls(all.names = TRUE); nrow(showConnections())
        sum(as.numeric(.Random.seed))
        """,
        compare=True,
    )
    assert recording.status == 0
    assert recording.gaps == []


def test_a_study_that_never_draws_gets_no_random_state(run):
    run('m <- lm(crop ~ sun, read.csv("plots.csv")); exists(".Random.seed")', compare=True)


def test_warnings_name_the_studys_call(run):
    recording = run('x <- sqrt(c(-1, 1))\nwarning("plain")')
    assert "In sqrt(c(-1, 1)) : NaNs produced" in recording.stderr
    assert "Warning message:\nplain" in recording.stderr


@pytest.mark.parametrize(
    ("ending", "status", "message"),
    [
        ('stop("no data")', 1, "no data"),
        ("x <- ) 1", 1, "unexpected ')'"),
        ("quit(status = 7)", 7, None),
        ('try(stop("caught"))', 0, None),
    ],
)
def test_endings(run, ending, status, message):
    recording = run(f"print(lm(mpg ~ wt, mtcars))\n{ending}\ncat('after')", compare=True)
    trace = recording.provenance.trace
    assert recording.status == status
    assert len(trace.all(Fit)) == len(trace.all(End)) == 1
    failures = [(failure.line, message in failure.message) for failure in trace.all(Failure)]
    assert failures == ([(2, True)] if message else [])


def test_a_fault_in_a_hook_becomes_a_gap(run):
    recording = run(
        """
        recorder <- parent.env(environment(.AutoloadEnv$.assigned))
        recorder$emit_fit <- function(...) stop("broken hook")
        for (k in 1:3) m <- lm(mpg ~ wt, mtcars)
        cat(length(coef(m)))
        """
    )
    assert (recording.status, recording.stdout) == (0, "2")
    [gap] = recording.provenance.trace.all(Gap)
    assert gap.line == 3
    assert "broken hook" in gap.message


def test_arguments_conditions_and_code_are_those_of_the_plain_run(run):
    recording = run(
        """
        set.seed(8)
        cor(runif(9), rnorm(9))
        tryCatch(log(-1), warning = conditionCall)
        tryCatch(1 + "a", error = conditionCall)
        tryCatch(list(1)[[3]], error = conditionCall)
        f <- function(x) { y <- x + 1; y }
        deparse(f); body(f); dput(f); formals(f)[[1]]
        x <- sqrt(-1)
        """,
        compare=True,
    )
    assert recording.stderr.startswith("Warning message:")
    assert recording.gaps == []


def test_functions_are_what_they_seem_to_code_that_looks_into_them(run):
    recording = run(
        """
        Vectorize(substr)("abc", 1, 1:2); Vectorize(grepl, "pattern")(c("a", "z"), "abc")
        names(formals(paste)); is.primitive(sum); purrr::compose(sqrt, abs)(-4)
        one <- function(x) x + 1; other <- function(x) x + 1; identical(one, other)
        getS3method("rev", "default")(1:2)
        pick <- function(x, i, j) x[i, j]; pick(matrix(1:4, 2), 1); pick(matrix(1:4, 2), j = 2)
        fill <- function(x, i) { x[i] <- 0; x }; fill(1:3)
        setClass("Box", representation(v = "numeric"))
        setGeneric("unique"); setMethod("unique", "Box", function(x, incomparables, ...) "one")
        setMethod("sort", "Box", function(x, decreasing, ...) "sorted")
        unique(new("Box")); unique(c(1, 1)); sort(new("Box")); sort(2:1)
        """,
        compare=True,
    )
    assert (recording.status, recording.gaps) == (0, [])
