"""A study is not accused of what the code that did not run would clear."""

import pytest
from auditing import write_study

import replaudit

START = """
d <- read.csv("plots.csv"); a <- d[1:150, ]; b <- d[151:250, ]
fit <- function(k) lm(crop ~ poly(rain, k), a)
"""
TUNING = """
error <- function(k) mean((predict(fit(k), b) - b$crop)^2)
best <- which.min(sapply(1:5, error))
m <- fit(best)
cat("MSE", mean((predict(m, b) - b$crop)^2))
"""
FINAL_TEST = 'cat("Test MSE", mean((predict(m, d[251:300, ]) - d$crop[251:300])^2))'
UNDER_HEADING = """
m <- fit(1)
# Error on the test set, and before it
print(mean((predict(m, a) - a$crop)^2))
"""
WAIT = 'cat("\\nwaiting\\n"); Sys.sleep(600)\n'


def interrupted(study, out, **options):
    def progress(step):
        logs = out.glob(".draft/*/logs/*.stdout")
        if " is at " in step and any("waiting" in log.read_text() for log in logs):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        replaudit.audit(study, out, progress=progress, **options)
    return replaudit.load(out)


def timed_out(study, out, **options):
    return replaudit.audit(study, out, timeout=10, **options)


@pytest.fixture
def judged(tmp_path, rscript):
    def judged(code, audit=replaudit.audit):
        write_study(tmp_path / "study", {"a.R": START + code})
        found = audit(tmp_path / "study", tmp_path / "out", rscript=rscript, recheck=False)
        return found.verdict, [(f.rule, "Unconfirmed" in f.message) for f in found.findings]

    return judged


@pytest.mark.parametrize(
    ("before", "after", "rule", "stop"),
    [
        (TUNING, FINAL_TEST, "tuned-on-test", timed_out),
        (UNDER_HEADING, "print(mean((predict(m, b) - b$crop)^2))", "in-sample-score", interrupted),
    ],
    ids=["validation", "heading"],
)
def test_a_stopped_script_is_not_accused_of_what_its_rest_clears(judged, before, after, rule, stop):
    assert judged(before + WAIT + after, stop) == ("incomplete", [(rule, True)])
    assert judged(before + after)[0] == "clean"


def test_a_fault_stands_if_no_model_is_left_to_run(judged):
    code = UNDER_HEADING + WAIT + "plot(d$rain, d$crop)"
    assert judged(code, interrupted) == ("faults", [("in-sample-score", False)])


def test_tuning_is_unconfirmed_only_if_the_failure_is_of_a_later_test(judged):
    missing = 'test <- read.csv("absent.csv")\nprint(mean((predict(m, test) - test$crop)^2))'
    assert judged(TUNING + missing) == ("incomplete", [("tuned-on-test", True)])
    assert judged(TUNING + "print(predict(m, absent))") == ("faults", [("tuned-on-test", False)])
