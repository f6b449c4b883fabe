"""What is loaded before a study starts is time that the audit adds, and pandas is memory."""

import subprocess
import sys

import pytest

SLOW = ("numpy", "pandas", "networkx", "jinja2", "bs4")


def loaded(code, folder):
    code = f"import sys\n{code}\nprint(*(name for name in {SLOW} if name in sys.modules))"
    return subprocess.check_output([sys.executable, "-c", code], text=True, cwd=folder).split()


def test_the_first_script_waits_for_no_large_library(tmp_path):
    assert loaded("import replaudit.cli, replaudit.pipeline.steps", tmp_path) == []


@pytest.mark.parametrize("event", ["fit", "predict"])
def test_only_predictions_call_for_pandas(tmp_path, event):
    (tmp_path / "1-2.jsonl").write_text(f'{{"event":"{event}","id":1}}\n')
    code = (
        "import itertools, pathlib, types; from replaudit.pipeline import preloading\n"
        "polls = itertools.count()\n"
        "preloading._load(pathlib.Path(), types.SimpleNamespace(wait=lambda _: next(polls) > 2))"
    )
    found = loaded(code, tmp_path)
    assert "jinja2" in found
    assert ("pandas" in found) == (event == "predict")
