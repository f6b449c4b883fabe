"""A later analysis must not make a saved audit clean by losing what it knew."""

from msgspec.structs import replace
from results import command

import replaudit
from replaudit.pipeline import saved_audit

FIT = """\
import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error, r2_score
d = pd.read_csv("plots.csv")
model = LinearRegression().fit(d[["sun"]], d.crop)
p = model.predict(d[["sun"]])
"""


def audited(home, python, code, paper):
    (home / "study").mkdir()
    rows = (f"{sun},{sun + sun * sun % 17}\n" for sun in range(60))
    (home / "study/plots.csv").write_text("sun,crop\n" + "".join(rows))
    (home / "study/study.py").write_text(FIT + code)
    (home / "paper.md").write_text(paper)
    return replaudit.audit(
        home / "study", home / "out", papers=home / "paper.md", python=python, recheck=False
    )


def test_a_fault_of_the_code_outlives_the_papers_claim_about_another_score(tmp_path, python):
    code = "print(r2_score(d.crop, p))\n\n\n\ntest_mae = mean_absolute_error(d.crop, p)\n"
    before = audited(tmp_path, python, code, "The out-of-sample R2 is 0.905.\n")
    assert [(each.line, each.rests_on_paper) for each in before.findings] == [(8, True)]
    (tmp_path / "paper.md").write_text("Crops grow in the sun.\n")
    assert command("report", tmp_path / "out").exit_code == 1
    after = replaudit.load(tmp_path / "out")
    assert [(each.rule, each.line) for each in after.findings] == [("in-sample-score", 12)]


def test_code_that_an_earlier_release_did_not_miss_excuses_no_table_in_silence(tmp_path, python):
    code = 'import sys\nsys.exit()\nLinearRegression().fit(d[["crop"]], d.sun)\n'
    paper = "Table 1: Yields\n\n| | A | B |\n|---|---|---|\n| Oats | 3.141 | 2.718 |\n"
    before = audited(tmp_path, python, code, paper)
    assert before.gaps
    saved_audit.save(replace(before, gaps=()), tmp_path / "out")
    assert command("report", tmp_path / "out").exit_code == 3
    [gap] = replaudit.load(tmp_path / "out").gaps
    assert "Audit the study again" in gap.message
