import json
from importlib.metadata import version

import pytest
from auditing import write_study
from typer.testing import CliRunner

from replaudit.cli import app

SOUND = 'print(lm(crop ~ rain, read.csv("plots.csv")))'
FAULTY = """
    d <- read.csv("plots.csv")
    cat("test MSE", mean((predict(lm(crop ~ rain, d)) - d$crop)^2))
"""


@pytest.fixture
def audit(tmp_path, rscript, python):
    def run(files, *arguments, out="out"):
        write_study(tmp_path / "study", files)
        command = ["audit", tmp_path / "study", "--out", tmp_path / out, *arguments]
        command += ["--rscript", rscript, "--python", python]
        result = CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)
        saved = tmp_path / out / "audit.json"
        return result, json.loads(saved.read_text()) if saved.exists() else None

    return run


def test_a_sound_study_is_clean(audit, tmp_path):
    result, saved = audit({"a.R": SOUND})
    assert (result.exit_code, saved["verdict"], saved["format"]) == (0, "clean", 1)
    assert (tmp_path / "out" / "report.html").exists()


def test_a_fault_gives_status_1_even_when_another_script_fails(audit):
    result, saved = audit({"1.R": FAULTY, "2.R": 'stop("no")'})
    assert (result.exit_code, saved["verdict"]) == (1, "faults")
    assert "1.R:2" in result.stdout


@pytest.mark.parametrize(
    ("files", "status", "line"),
    [
        ({"a.R": SOUND + '\nstop("broken")'}, "failed", 2),
        ({"a.R": SOUND + "\nx <- 1 +* 2"}, "failed", 2),
        ({"a.py": "x = 1\ndef broken(:"}, "failed", 2),
        ({"a.py": "x = 1\n1 / 0"}, "failed", 2),
        ({"a.do": "regress y x"}, "skipped", None),
    ],
)
def test_what_did_not_run_is_never_clean(audit, files, status, line):
    result, saved = audit(files)
    assert (result.exit_code, saved["verdict"]) == (3, "incomplete")
    [run] = saved["runs"]
    assert (run["status"], run["line"]) == (status, line)
    assert run["cause"]


def test_a_timeout_keeps_what_did_run(audit):
    result, saved = audit({"a.R": SOUND + "\nrepeat {}"}, "--timeout", "8")
    assert (result.exit_code, saved["runs"][0]["status"]) == (3, "timeout")
    assert [fit["rows"] for fit in saved["fits"]] == [300]


def test_a_study_with_no_model_is_not_clean(audit):
    result, saved = audit({"a.py": "print(1)"})
    assert result.exit_code == 3
    assert "no model fit or score" in saved["gaps"][0]["message"]


def test_a_missing_folder_is_refused(audit, tmp_path):
    result, saved = audit({})
    assert (result.exit_code, saved) == (2, None)
    assert "does not exist" in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_size_needs_its_unit(audit):
    result, _ = audit({"a.R": SOUND}, "--memory", "8")
    assert result.exit_code == 2


def test_a_folder_of_other_files_is_never_overwritten(audit, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "report.html").write_text("mine")
    result, _ = audit({"a.R": SOUND})
    assert result.exit_code == 2
    assert (tmp_path / "out" / "report.html").read_text() == "mine"


def test_an_earlier_audit_is_replaced_and_notes_beside_it_stay(audit, tmp_path):
    audit({"a.R": FAULTY})
    (tmp_path / "out" / "notes.txt").write_text("mine")
    _, saved = audit({"a.R": SOUND})
    assert saved["verdict"] == "clean"
    assert (tmp_path / "out" / "notes.txt").read_text() == "mine"


def test_the_audit_is_never_written_into_the_study(audit, tmp_path, monkeypatch, rscript):
    result, _ = audit({"a.R": SOUND}, out="study/out")
    assert result.exit_code == 2
    monkeypatch.chdir(tmp_path / "study")
    CliRunner().invoke(app, ["audit", ".", "--rscript", str(rscript)])
    assert sorted(path.name for path in (tmp_path / "study").iterdir()) == ["a.R", "plots.csv"]
    assert (tmp_path / "replaudit-out" / "study" / "audit.json").exists()


def test_the_version_is_printed():
    done = CliRunner().invoke(app, ["--version"])
    assert (done.exit_code, done.stdout) == (0, f"replaudit {version('replaudit')}\n")
