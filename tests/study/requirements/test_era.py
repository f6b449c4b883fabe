import os
import subprocess
from datetime import date, datetime

from replaudit.study.folder import open_study
from replaudit.study.requirements.era import era


def test_the_era_comes_from_the_best_evidence(tmp_path):
    (tmp_path / "a.py").write_text("print(1)")
    opened = open_study(tmp_path)
    assert era(opened) is None
    (tmp_path / "LICENSE").write_text("Copyright (c) 2015 An Author")
    assert era(opened) == date(2015, 12, 31)
    os.utime(tmp_path / "a.py", (0, datetime(2017, 3, 4, 12).timestamp()))
    assert era(opened) == date(2017, 3, 4)
    git = ["git", "-C", tmp_path, "-c", "user.name=A", "-c", "user.email=a@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-qm.", "--allow-empty", "--date=2018-05-06T12:00"], check=True)
    assert era(opened) == date(2018, 5, 6)
