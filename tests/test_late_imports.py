"""pandas takes a third of a second to import, so only the scores of predictions may call for it."""

import subprocess
import sys

from auditing import write_study

COMMAND = """
import atexit, sys
from replaudit.cli import app
atexit.register(lambda: print("pandas" in sys.modules))
app()
"""


def imports_pandas(*arguments):
    done = subprocess.run(
        [sys.executable, "-c", COMMAND, *arguments], capture_output=True, text=True
    )
    assert done.returncode in (0, 3), done.stderr
    return {"True": True, "False": False}[done.stdout.split()[-1]]


def test_help_needs_no_pandas():
    assert not imports_pandas("--help")


def test_an_audit_without_predictions_needs_no_pandas(tmp_path, python):
    def audit(name, code):
        write_study(tmp_path / name, {"study.py": code})
        return "audit", tmp_path / name, "--out", tmp_path / "out", "--python", python

    assert not imports_pandas(*audit("sum", "print(1 + 1)"))
    assert not imports_pandas(
        *audit("table", "import pandas as pd\nprint(pd.read_csv('plots.csv').shape)")
    )
    assert not imports_pandas("report", tmp_path / "out")
