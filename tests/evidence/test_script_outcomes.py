from auditing import write_study

from replaudit.pipeline.steps import run_audit
from replaudit.sandbox.options import Options


def test_a_failure_in_a_shared_set_up_is_not_that_of_each_script(tmp_path, rscript):
    files = {
        "run_all.R": "source('a.R')\nsource('b.R')\nsource('c.R')",
        "setup.R": "library(noSuchPackageHere)\nhalf <- function(x) x / 2\nprint(1)",
        "a.R": "source('setup.R')\nfit <- lm(dist ~ speed, cars)",
        "b.R": "source('setup.R')\nhalf('one')",
        "c.R": "source('part.R')\nfit <- lm(dist ~ speed, cars)",
        "part.R": "total <- 1 + 'one'",
    }
    write_study(tmp_path / "study", files)
    quick = Options(rscript=rscript, recheck=0, blind=0, retry=False)
    audit = run_audit(tmp_path / "study", tmp_path / "out", quick)
    failed = {each.script for each in audit.scripts if each.status == "failed"}
    assert failed == files.keys() - {"a.R"}
