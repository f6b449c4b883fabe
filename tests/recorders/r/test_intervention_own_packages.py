"""A package that the study ships is built, loaded and traced."""

from auditing import run_audit, write_study
from r_repositories import package_files

from replaudit.sandbox.options import Options

CODE = """
power <- 2
squared <- function(x) x^power
remembered <- function() "plain"
remembered <- (function() function() "wrapped")()
error_of <- function(m, d) mean(squared(predict(m, d) - d$crop))
"""
STUDY = """
d <- read.csv("plots.csv")
power <- 0
m <- lm(crop ~ rain, d)
stopifnot(mine::remembered() == "wrapped", mine::squared(3) == 9)
cat("test MSE", mine::error_of(m, d[201:300, ]))
"""


def test_a_score_inside_it_is_checked(tmp_path, rscript):
    files = {f"pkg/{name}": text for name, text in package_files("mine", code=CODE).items()}
    write_study(tmp_path / "study", {**files, "study.R": STUDY})
    options = Options(blind=0, recheck=0)
    audit = run_audit(tmp_path / "study", tmp_path / "out", options, entries=["study.R"])
    assert (audit.runs[0].script, audit.runs[0].status) == ("study.R", "ok")
    found = [(each.rule, each.file) for each in audit.findings if each.severity == "error"]
    assert found == [("in-sample-score", "pkg/R/code.R")]
