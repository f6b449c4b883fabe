"""Hot code that fits, predicts or scores, and is let go as early as it may be."""

import pytest

from replaudit.provenance.events import Choose, Fit, Predict, Untraced

STUDY = {
    "left_out": """p <- numeric(200)
        for (i in 1:200) { m <- lm(crop ~ sun, d[-i, ]); p[i] <- predict(m, d[i, ]) }
        mean((p - d$crop)^2)""",
    "applied": """p <- sapply(1:200, function(i) predict(lm(crop ~ sun, d[-i, ]), d[i, ]))
        mean((p - d$crop)^2)""",
    "grown": """e <- c()
        for (t in 50:199) e <- c(e, d$crop[t + 1] - predict(lm(crop ~ sun, d[1:t, ]), d[t + 1, ]))
        mean(e^2)""",
    "late_fault": """for (i in 1:140) {
          train <- d[1:100, ]; test <- d[101:200, ]
          if (i == 120) train <- d
          e <- mean((predict(lm(crop ~ sun, train), test) - test$crop)^2)
        }""",
    "late_score": """for (i in 1:140) {
          m <- lm(crop ~ sun, d[-i, ])
          if (i == 120) print(mean((predict(m, d) - d$crop)^2))
        }""",
    "kept_models": """models <- lapply(1:130, function(i) lm(crop ~ sun, d[1:(50 + i), ]))
        mean((predict(models[[120]], d[161:200, ]) - d$crop[161:200])^2)""",
    "row_scores": """p <- predict(lm(crop ~ sun, d[115:120, ]), d); total <- 0
        for (i in 1:140) total <- total + (p[i] - d$crop[i])^2""",
    "drift": """for (b in 1:140) {
          m <- lm(crop ~ sun, d[b + 0:4, ])
          e <- mean((predict(m, d[120:122, ]) - d$crop[120:122])^2)
        }""",
    "fallback": """for (i in 1:130) {
          m <- tryCatch(lm(crop ~ sun, d[-i, ], weights = rep(1, 199 + (i %in% 120))),
            error = function(e) lm(crop ~ sun, d))
          e <- mean((predict(m, d[i, ]) - d$crop[i])^2)
        }""",
    "features": """for (name in c(rep("sun", 119), "soil", rep("sun", 10))) {
          p <- predict(lm(reformulate(name, "crop"), d[1:100, ]), d[101:200, ])
        }""",
    "keys": """key <- replace(d$id, 120, 0)
        for (i in 1:130) {
          e <- mean((predict(lm(crop ~ sun, d[key != i, ]), d[i, ]) - d$crop[i])^2) }""",
    "boot": """statistic <- function(t, i) coef(lm(crop ~ sun, t[i, ]))
        boot::boot(d, statistic, R = 140)$t[138:140, ]""",
    "chosen": """errors <- sapply(1:140, function(k) {
          mean((predict(lm(crop ~ sun, d[k:150, ]), d[151:200, ]) - d$crop[151:200])^2) })
        best <- lm(crop ~ sun, d[which.min(errors):150, ])""",
}


@pytest.fixture(scope="module")
def recording(run):
    scripts = {f"{name}.R": code for name, code in STUDY.items()}
    sourcing = "\n".join(f'source("{name}", print.eval = TRUE)' for name in scripts)
    main = f'd <- read.csv("plots.csv"); set.seed(1)\n{sourcing}\nrunif(1)'
    return run(main, scripts, compare=True, allowance=0)


def events(recording, kind, name):
    return [each for each in recording.provenance.trace.all(kind) if each.file == f"{name}.R"]


def scores(recording, name):
    scorings = recording.provenance.scorings
    return [(s.rows, s.in_fit, s.mismatched) for s in scorings if s.score.file == f"{name}.R"]


def test_nothing_is_a_gap(recording):
    assert recording.gaps == []


@pytest.mark.parametrize(("name", "total"), [("left_out", 200), ("applied", 200), ("grown", 150)])
def test_a_score_is_of_the_first_passes_some_checks_and_the_last(recording, name, total):
    [run] = events(recording, Untraced, name)
    passes = [fit.passes[-1][1] for fit in events(recording, Fit, name)]
    assert (run.total, run.traced) == (total, len(passes))
    assert passes[:100] == list(range(1, 101))
    assert (passes[-1], len(passes) < 105) == (total, True)
    assert scores(recording, name) == [(run.traced, 0, 0)]
    untraced = [each for each in events(recording, Predict, name) if each.kind == "untraced"]
    assert sum(each.rows for each in untraced) == total - run.traced


def test_a_pass_that_takes_a_new_branch_is_traced(recording):
    assert scores(recording, "late_fault").count((100, 100, 0)) == 1
    assert len(events(recording, Untraced, "late_fault")) == 1


def test_a_branch_that_may_need_a_model_keeps_the_passes_traced(recording):
    assert scores(recording, "late_score") == [(200, 199, 0)]


@pytest.mark.parametrize("name", ["fallback", "keys"])
def test_one_late_pass_that_fits_its_own_row_is_seen(recording, name):
    assert sum(in_fit for _, in_fit, _ in scores(recording, name)) == 1


def test_formulas_that_are_built_of_the_items_are_all_traced(recording):
    assert [fit.terms for fit in events(recording, Fit, "features")].count(("soil",)) == 1


def test_models_that_predict_later_are_all_traced(recording):
    assert scores(recording, "kept_models") == [(40, 10, 0)]


def test_rows_of_earlier_predictions_are_all_scored(recording):
    assert sum(in_fit for _, in_fit, _ in scores(recording, "row_scores")) == 6


def test_the_replicates_of_boot_are_let_go(recording):
    [run] = events(recording, Untraced, "boot")
    replicates = [fit for fit in events(recording, Fit, "boot") if run.loop in dict(fit.passes)]
    assert (run.total, run.traced) == (140, len(replicates))
    assert run.traced < 105


def test_a_window_that_nears_the_test_rows_stays_traced(recording):
    assert max(in_fit for _, in_fit, _ in scores(recording, "drift")) == 3


def test_a_choice_among_untraced_scores_names_no_winner(recording):
    [choice] = events(recording, Choose, "chosen")
    assert (choice.candidates, choice.picked) == (140, ())
    assert events(recording, Fit, "chosen")[-1].chosen == (choice.id,)
