import json
import os
import subprocess
import sys

import nono_py
import pytest
from auditing import write_study

from replaudit.refusal import Refusal
from replaudit.sandbox.isolation import bubblewrap, choice


@pytest.fixture
def broken_bubblewrap(tmp_path, monkeypatch):
    broken = tmp_path / "bin" / "bwrap"
    broken.parent.mkdir()
    broken.write_text("#!/bin/sh\necho 'bwrap: no permission' >&2\nexit 1\n")
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", str(broken.parent))
    monkeypatch.delenv("REPLAUDIT_SANDBOX", raising=False)
    monkeypatch.setattr(choice.conda, "program", lambda *_: tmp_path)


def test_without_user_namespaces_an_audit_runs_under_landlock(tmp_path, python, monkeypatch):
    monkeypatch.setenv("REPLAUDIT_SANDBOX", "bubblewrap")
    machine = [choice.find_sandbox(print).program, "--dev-bind", "/", "/"]
    machine += ["--unshare-user", "--disable-userns", "--uid", "1000"]
    monkeypatch.delenv("REPLAUDIT_SANDBOX")
    write_study(tmp_path / "study", {"a.py": "print(1)"})
    audit = [sys.executable, "-m", "replaudit", "audit", "study", "--out", "out"]
    subprocess.run([*machine, *audit, "--python", python], cwd=tmp_path, env=os.environ)
    saved = json.loads((tmp_path / "out/audit.json").read_text())
    assert (saved["sandbox"], saved["runs"][0]["status"]) == ("Landlock", "ok")
    assert "in a Landlock sandbox" in (tmp_path / "out/report.html").read_text()


@pytest.mark.usefixtures("broken_bubblewrap")
def test_a_kernel_that_cannot_keep_a_promise_is_refused(monkeypatch):
    monkeypatch.setattr(nono_py, "is_supported", lambda: False)
    with pytest.raises(Refusal, match=r"no permission.*read and change your files.*--no-sandbox"):
        choice.find_sandbox(print)


@pytest.mark.usefixtures("broken_bubblewrap")
def test_the_reason_for_landlock_is_told():
    told = []
    assert choice.find_sandbox(told.append).name == "Landlock"
    assert told == ["Using Landlock, as bubblewrap cannot be used: bwrap: no permission"]


def test_an_unknown_sandbox_is_refused(monkeypatch):
    monkeypatch.setenv("REPLAUDIT_SANDBOX", "docker")
    with pytest.raises(Refusal, match="Set it to bubblewrap or landlock"):
        choice.find_sandbox(print)


@pytest.mark.parametrize(
    ("file", "content", "advice"),
    [
        ("proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", "AppArmor"),
        ("proc/sys/kernel/apparmor_restrict_unprivileged_userns", "0\n", "needs a kernel"),
        ("proc/sys/user/max_user_namespaces", "0\n", "max_user_namespaces"),
        (".dockerenv", "", "--security-opt"),
    ],
)
def test_the_cure_fits_the_machine(tmp_path, file, content, advice):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text(content)
    assert advice in bubblewrap.cure(tmp_path)
