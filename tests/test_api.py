import subprocess
import sys

import pytest

import replaudit
from replaudit.pipeline import steps
from replaudit.result import Audit
from replaudit.sandbox.options import default_memory


def test_an_audit_is_returned_and_saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study").mkdir()
    (tmp_path / "study/a.py").write_text("print(1)")
    result = replaudit.audit("study", run=False)
    assert isinstance(result, Audit)
    assert result.verdict == "incomplete"
    assert replaudit.load("replaudit-out/study") == result


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "does not exist"),
        ({"memory": "8"}, "unit"),
        ({"timeout": 0}, "greater than 0"),
        ({"twice": True, "run": False}, "exclude"),
    ],
)
def test_bad_input_is_refused(tmp_path, options, words):
    with pytest.raises(replaudit.Refusal, match=words):
        replaudit.audit(tmp_path / "study", tmp_path / "out", **options)


def test_only_the_default_memory_is_shared(monkeypatch):
    monkeypatch.setattr(steps, "run_audit", lambda folder, out, options, *rest: options.memory)
    assert replaudit.audit("study", sharers=4) == default_memory() // 4
    assert replaudit.audit("study", sharers=4, memory="1G") == 2**30


def test_importing_loads_no_library():
    code = "import sys, replaudit.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"msgspec", "numpy", "networkx", "jinja2", "prov"} & set(loaded)
