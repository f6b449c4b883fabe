from auditing import write_study

from replaudit.pipeline.steps import run_audit
from replaudit.sandbox.options import Options


def scripts(folder, files, **interpreter):
    write_study(folder / "study", files)
    quick = Options(recheck=0, blind=0, retry=False, **interpreter)
    return run_audit(folder / "study", folder / "out", quick).scripts


def test_a_failure_in_a_shared_set_up_is_not_that_of_each_script(tmp_path, rscript):
    files = {
        "run_all.R": "source('a.R')\nsource('b.R')\nsource('c.R')",
        "setup.R": "library(noSuchPackageHere)\nhalf <- function(x) x / 2\nprint(1)",
        "a.R": "source('setup.R')\nfit <- lm(dist ~ speed, cars)",
        "b.R": "source('setup.R')\nhalf('one')",
        "c.R": "source('part.R')\nfit <- lm(dist ~ speed, cars)",
        "part.R": "total <- 1 + 'one'",
    }
    failed = {
        each.script for each in scripts(tmp_path, files, rscript=rscript) if each.status == "failed"
    }
    assert failed == files.keys() - {"a.R"}


def test_a_module_is_a_script_only_if_it_does_work_when_it_is_imported(tmp_path, python):
    files = {
        "main.py": "from common import *\nimport tools\nimport first_step\ntools.show(RATE)",
        "common.py": "import math\nRATE = math.sqrt(2)",
        "jupyter_server_config.py": "c.ServerApp.port = 8000",
        "tools.py": "import os\nHOME = os.getcwd()\nos.nothing()\ndef show(x):\n    print(x)",
        "first_step.py": "print(1.5)",
    }
    assert [each.script for each in scripts(tmp_path, files, python=python)] == [
        "main.py",
        "first_step.py",
    ]


def test_a_sourced_script_has_its_time_and_its_memory(tmp_path, rscript):
    files = {"run_all.R": "source('a.R')", "a.R": "Sys.sleep(0.3)\nprint(1)"}
    _, inner = scripts(tmp_path, files, rscript=rscript)
    assert inner.seconds >= 0.3
    assert inner.peak_memory > 2**24
    assert "Run by run_all.R" in (tmp_path / "out" / "report.html").read_text()


def test_a_script_that_was_over_before_its_caller_was_stopped_did_not_run_out_of_time(
    tmp_path, rscript
):
    files = {"run_all.R": "source('a.R')\nSys.sleep(600)", "a.R": "print(1)"}
    outer, inner = scripts(tmp_path, files, rscript=rscript, timeout=8)
    assert (outer.status, inner.status) == ("timeout", "ok")
