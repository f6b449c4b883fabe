"""A study's own replaudit.toml must not earn its verdict."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from auditing import write_study
from results import audit, command, finding

import replaudit
from replaudit.pipeline import saved_audit, study_settings
from replaudit.report.exports import files
from replaudit.study.folder import open_study

TABLES = Path(__file__).parents[2] / "fixtures/table-mismatch/python"
STUDY = {
    "a.py": """
        import numpy as np
        from sklearn.linear_model import LinearRegression
        d = np.genfromtxt("plots.csv", delimiter=",", skip_header=1, usecols=(2, 5))
        print("Test R2", LinearRegression().fit(d[:, :1], d[:, 1]).score(d[:, :1], d[:, 1]))
        """,
    "replaudit.toml": '[[accept]]\nrule = "in-sample-score"\nfile = "a.py"\nreason = "A demo."',
}


def test_a_reason_is_shown_everywhere_and_clears_nothing(tmp_path):
    saved_audit.save(audit(finding(reason_given="A teaching aid.")), tmp_path)
    done = command("report", tmp_path)
    assert (done.exit_code, "A teaching aid." in " ".join(done.stdout.split())) == (1, True)
    for name in (files.REPORT, "letter.md", "audit.sarif"):
        assert "A teaching aid." in (tmp_path / name).read_text()
    assert len(json.loads((tmp_path / "audit.sarif").read_text())["runs"][0]["results"]) == 1
    assert command("report", tmp_path, "--accept").exit_code == 0
    assert command("report", tmp_path).exit_code == 1


def test_an_acceptance_that_an_earlier_release_saved_keeps_its_reason(tmp_path):
    saved_audit.save(audit(finding(accepted="Known.")), tmp_path)
    assert replaudit.load(tmp_path).verdict == "clean"
    assert command("report", tmp_path).exit_code == 1
    assert command("report", tmp_path, "--accept").exit_code == 0
    assert replaudit.load(tmp_path).findings[0].accepted == "Known."


def test_a_batch_accepts_only_when_told_to(tmp_path, python):
    write_study(tmp_path / "archive/one", STUDY)
    batch = ("batch", tmp_path / "archive", "--out", tmp_path / "out", "--python", python)
    assert command(*batch, "--no-recheck").exit_code == 1
    assert command(*batch, "--no-recheck", "--accept").exit_code == 0


def test_a_paper_that_the_settings_pass_over_is_a_gap(tmp_path, python):
    study = shutil.copytree(TABLES / "fixed", tmp_path / "study")
    shutil.copy(study / "paper.md", study / "notes.md")
    (study / "replaudit.toml").write_text('paper = "notes.md"')
    assert replaudit.audit(study, tmp_path / "out", python=python).verdict == "clean"
    shutil.copy(TABLES / "faulty/paper.md", study / "paper.md")
    found = replaudit.audit(study, tmp_path / "out", python=python)
    assert (found.verdict, [gap.file for gap in found.gaps]) == ("incomplete", ["paper.md"])
    assert command("report", tmp_path / "out").exit_code == 3
    assert command("report", tmp_path / "out", "--paper", study / "notes.md").exit_code == 0


@pytest.mark.parametrize(
    ("entries", "gaps"),
    [('"run.sh"', 0), ('"a.py full"', 0), ('"a.py"', 1), ('"a.py quick"', 1)],
)
def test_entries_cannot_quietly_change_what_the_launcher_runs(tmp_path, entries, gaps):
    code = {"a.py": "print(1)", "run.sh": "python a.py full"}
    write_study(tmp_path, code | {"replaudit.toml": f"entries = [{entries}]"})
    study = open_study(tmp_path)
    assert len(list(study_settings.steps_left_out(study))) == gaps
    assert not list(study_settings.steps_left_out(study_settings.overruled(study, ["a.py"], ())))


def test_a_limit_that_the_study_lowered_is_named_as_its_own(tmp_path, python):
    slow = {"a.py": "import time\ntime.sleep(60)", "replaudit.toml": "timeout = 0.2"}
    write_study(tmp_path / "study", slow)
    found = replaudit.audit(tmp_path / "study", tmp_path / "out", python=python)
    assert (found.verdict, found.interventions[0].file) == ("incomplete", "replaudit.toml")


def test_a_declared_time_does_not_excuse_subjects_on_both_sides(tmp_path, python):
    code = """
        import pandas as pd
        from sklearn.neighbors import KNeighborsRegressor
        d = pd.read_csv("visits.csv")
        train, test = d[d.luck < 0.7], d[d.luck >= 0.7]
        model = KNeighborsRegressor(1).fit(train[["a", "b"]], train.y)
        print("Test R2", model.score(test[["a", "b"]], test.y))
        """
    write_study(tmp_path / "study", {"a.py": code, "replaudit.toml": 'times = ["luck"]'})
    rng = np.random.default_rng(1)
    traits = np.repeat(rng.normal(size=(50, 3)), 8, axis=0) + rng.normal(0, 0.05, (400, 3))
    table = np.column_stack([np.arange(400) // 8, rng.random(400), traits])
    header = "patient,luck,a,b,y"
    np.savetxt(tmp_path / "study/visits.csv", table, "%.12g", ",", header=header, comments="")
    found = replaudit.audit(tmp_path / "study", tmp_path / "out", python=python, recheck=False)
    assert "group-leakage" in [each.rule for each in found.findings]
