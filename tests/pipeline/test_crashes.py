"""Status 1 means faults, so nothing else may end with it."""

import errno
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from results import audit, command, finding

import replaudit
from replaudit.batch import worker
from replaudit.batch.job import Conditions, Job
from replaudit.pipeline import saved_audit
from replaudit.report.exports import files

FULL = OSError(errno.ENOSPC, "No space left on device", "/data/report.html")


def raising(error):
    def fail(*arguments, **options):
        raise error

    return fail


@pytest.fixture
def study(tmp_path):
    (tmp_path / "archive/study").mkdir(parents=True)
    (tmp_path / "archive/study/a.py").write_text("print(1)")
    return tmp_path / "archive/study"


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (KeyError("Quillfeather"), "KeyError"),
        (RecursionError(), "REPLAUDIT_DEBUG"),
        (MemoryError(), "out of memory"),
        (FULL, "/data/report.html is full"),
    ],
)
def test_each_command_names_its_crash_and_exits_with_2(study, tmp_path, monkeypatch, error, words):
    out = tmp_path / "out"
    assert command("audit", study, "--out", out, "--no-run").exit_code == 3
    monkeypatch.setattr(files, "write", raising(error))
    monkeypatch.setattr("replaudit.report.diff.changes.compare", raising(error))
    monkeypatch.setattr("replaudit.batch.index.write", raising(error))
    for arguments in (
        ("audit", study, "--out", out, "--no-run"),
        ("report", out),
        ("diff", out, out),
        ("batch", study.parent, "--out", tmp_path / "batch", "--no-run"),
    ):
        done = command(*arguments)
        assert (done.exit_code, words in done.stderr) == (2, True), done.stderr
        assert "Quillfeather" not in done.stderr


@pytest.mark.parametrize(("error", "words"), [(FULL, "is full"), (ValueError(), "ValueError")])
def test_a_worker_tells_its_crash_from_bad_input(study, tmp_path, monkeypatch, error, words):
    monkeypatch.setattr(files, "write", raising(error))
    job = Job(package=str(study), out=str(tmp_path / "out"), conditions=Conditions(run=False))
    outcome = worker._audit(job)
    assert (outcome.status, words in outcome.reason) == ("crashed", True)


def test_output_that_cannot_be_written_is_no_verdict(tmp_path):
    saved_audit.save(audit(finding()), tmp_path)
    reader, closed = os.pipe()
    os.close(reader)
    for target in (closed, os.open("/dev/full", os.O_WRONLY)):
        arguments = [sys.executable, "-m", "replaudit", "diff", tmp_path, tmp_path]
        done = subprocess.run(arguments, stdout=target, stderr=subprocess.PIPE, text=True)
        os.close(target)
        assert (done.returncode, done.stderr[:10]) == (2, "replaudit:"), done.stderr


@pytest.mark.parametrize("free", [2**20, 2**30])
def test_a_full_disk_is_not_blamed_on_the_study(study, tmp_path, monkeypatch, python, free):
    (study / "a.py").write_text("raise OSError(28, 'No space left on device')")
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=free))
    with pytest.raises(replaudit.Refusal, match="is full"):
        replaudit.audit(study, tmp_path / "out", python=python)
    assert not (tmp_path / "out/letter.md").exists()
