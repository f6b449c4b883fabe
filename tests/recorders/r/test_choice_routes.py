"""A choice is followed on roundabout ways, and keeps to its own entry of a list or a table."""

import pytest
from choosing import Study

# Each leaves a score that rests on `best`.
ROUTES = {
    "exported": """clusterExport(workers, "best")
        parSapply(workers, 1, function(i) rmse(grow(best), test))""",
    "argument": "parSapply(workers, 1, function(i, k) rmse(grow(k), test), k = best)",
    "task": "parSapply(workers, best, function(k) rmse(grow(k), test))",
    "enclosed": "f <- function(k) parSapply(workers, 1, function(i) rmse(grow(k), test)); f(best)",
    "picked in a worker": """pick <- function(i) which.min(sapply(1:3, error_of))
        k <- parSapply(workers, 1, pick)
        rmse(grow(k), test)""",
    "picked in a fork": """k <- mclapply(1:2, pick, mc.cores = 2)[[1]]
        rmse(grow(k), test)""",
    "foreach": "foreach(i = 1) %dopar% rmse(grow(best), test)",
    "closure": """scorer <- function(k) function(rows) rmse(grow(k), rows)
        score <- scorer(best)
        score(test)""",
    "methods": """learner <- function(k) list(score = function() rmse(grow(k), test))
        own <- learner(best)
        own$score()""",
    "environment": """store <- new.env()
        keep <- function(place) place$k <- which.min(v)
        keep(store)
        rmse(grow(store$k), test)""",
    "assigned elsewhere": """shelf <- new.env()
        assign("depth", best, envir = shelf)
        rmse(grow(get("depth", envir = shelf)), test)""",
    "quoted": """code <- quote(lm(crop ~ poly(sun, best), train))
        rmse(eval(code), test)""",
    "parsed": 'rmse(eval(parse(text = "grow(best)")), test)',
    "pasted": 'rmse(eval(parse(text = sprintf("grow(%d)", best))), test)',
    "picked in text": """eval(parse(text = paste0("k", 1, " <- which.min(v)")))
        rmse(grow(k1), test)""",
    "row by row": """sums <- numeric(3)
        for (j in 1:3) {
          p <- predict(grow(j), valid)
          for (i in 1:50) sums[j] <- sums[j] + (p[i] - valid$crop[i])^2
        }
        rmse(grow(which.min(sums)), test)""",
    "running total": """total <- function(j) {
          p <- predict(grow(j), valid)
          s <- 0
          for (i in 1:50) s <- s + abs(p[i] - valid$crop[i])
          s / 50
        }
        rmse(grow(which.min(sapply(1:3, total))), test)""",
    "counter": """hits <- function(j) {
          p <- as.integer(predict(glm(good ~ poly(sun, j), binomial, train), valid) > 0)
          n <- 0
          for (i in 1:50) if (p[i] == valid$good[i]) n <- n + 1
          n / 50
        }
        rmse(grow(which.max(sapply(1:3, hits))), test)""",
}
# Each has a chosen entry and a fixed one, which are taken by `{}`.
ENTRIES = {
    "vector": ("ks <- c(best, 2)", "grow(ks[{}])", 1, 2),
    "models": ("ms <- list(grow(best), grow(2))", "ms[[{}]]", 1, 2),
    "filled": ("ms <- list(); ms[[1]] <- grow(best); ms[[2]] <- grow(2)", "ms[[{}]]", 1, 2),
    "overwritten": ("ks <- c(2, 2); ks[1] <- best", "grow(ks[{}])", 1, 2),
    "settings": (
        "s <- list(a = best, b = 2); f <- function(s, n) grow(s[[n]])",
        "f(s, '{}')",
        *"ab",
    ),
    "column": ('tab <- data.frame(way = c("a", "b"), k = c(best, 2))', "grow(tab$k[{}])", 1, 2),
    "cell": ("", 'grow(tab[{}, "k"])', 1, 2),
    "looked up": ("", "grow(tab$k[tab$way == {}])", '"a"', '"b"'),
    "file": ('write.csv(tab, "k.csv"); back <- read.csv("k.csv")', "grow(back$k[{}])", 1, 2),
}


def test_the_first_choice_is_made_in_an_argument_of_a_fit(run):
    study = Study(run, "m <- grow(which.min(sapply(1:3, function(k) rmse(grow(k), valid)))) # m")
    assert study.compared("m") == {101}


@pytest.fixture(scope="module")
def study(run):
    lines = [
        "library(doParallel)",
        "error_of <- function(k) rmse(grow(k), valid)",
        "v <- sapply(1:3, error_of)",
        "best <- which.min(v)",
        "workers <- makeCluster(1)",
        "registerDoParallel(workers)",
        'clusterExport(workers, c("train", "valid", "test", "grow", "rmse", "error_of"))',
    ]
    for name, code in ROUTES.items():
        lines += [f"{code} # {name}"]
    lines += ["parSapply(workers, 2, function(k) rmse(grow(k), test)) # fixed in a worker"]
    lines += ["foreach(best = 2) %dopar% rmse(grow(best), test) # fixed by foreach"]
    lines += ["score <- scorer(2)", "score(test) # fixed in a closure"]
    lines += ['rmse(eval(parse(text = "grow(2)")), test) # fixed in text']
    for name, (start, taken, chosen, fixed) in ENTRIES.items():
        lines += [start, f"rmse({taken.format(chosen)}, test) # chosen {name}"]
        lines += [f"rmse({taken.format(fixed)}, test) # fixed {name}"]
    lines += ["ks <- rev(c(best, 9))", "rmse(grow(ks[2]), test) # reversed"]
    return Study(run, "\n".join([*lines, "stopCluster(workers)"]))


@pytest.mark.parametrize("name", ["in a worker", "by foreach", "in a closure", "in text", *ENTRIES])
def test_a_fixed_setting_beside_a_chosen_one_rests_on_no_choice(study, name):
    assert study.events(f"fixed {name}")
    assert study.choices(f"fixed {name}") == []


@pytest.mark.parametrize("name", [*ROUTES, *(f"chosen {name}" for name in ENTRIES), "reversed"])
def test_a_choice_reaches_the_score(study, name):
    assert study.compared(name) == {101}


def test_only_a_pick_from_its_log_makes_a_search_of_boosted_folds(run):
    recording = run(
        """
        d <- read.csv("plots.csv")
        rows <- xgboost::xgb.DMatrix(as.matrix(d[c("sun", "soil")]), label = d$crop, nthread = 1)
        fixed <- xgboost::xgb.cv(list(nthread = 1), rows, 3, nfold = 2, verbose = FALSE)
        print(fixed$evaluation_log[3])
        print(d$id[which.max(d$sun)])
        tuned <- xgboost::xgb.cv(list(nthread = 1), rows, 3, nfold = 2, verbose = FALSE)
        rounds <- which.min(tuned$evaluation_log$test_rmse_mean)
        """
    )
    scores = [each.score for each in recording.provenance.scorings]
    assert {(score.line, score.search) for score in scores} == {(3, False), (6, True)}
