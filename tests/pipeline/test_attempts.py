import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from auditing import write_study

from replaudit.pipeline.attempts import _lost_packages
from replaudit.pipeline.steps import run_audit
from replaudit.rechecks.corrected import capsules
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.options import Options
from replaudit.sandbox.running import rerun

MEANS = "mean\n" + "".join(f"{value}\n" for value in (70.123, 8.456))
WRITES_MEANS = """
    d <- read.csv("plots.csv")
    shown <- d[sample(300, 5), ]
    print(lm(crop ~ rain, d))
    means <- data.frame(mean = colMeans({rows}[c("rain", "slope")]))
    write.csv(means, "means.csv", row.names = FALSE)
"""


def audit(tmp_path, files, **options):
    write_study(tmp_path / "study", files)
    return run_audit(tmp_path / "study", tmp_path / "out", Options(**options))


def severities(found):
    return [finding.severity for finding in found.findings if finding.rule == "output-differs"]


def test_a_second_run_shows_that_a_difference_is_real(tmp_path, rscript):
    files = {"a.R": WRITES_MEANS.format(rows="d"), "means.csv": MEANS}
    assert severities(audit(tmp_path, files, rscript=rscript, twice=True)) == ["warning"]
    assert (tmp_path / "out" / "second").is_dir()
    audit(tmp_path, files, rscript=rscript)
    assert not (tmp_path / "out" / "second").exists()


def test_a_second_run_shows_that_a_difference_is_noise(tmp_path, rscript):
    files = {"a.R": WRITES_MEANS.format(rows="shown"), "means.csv": MEANS}
    assert severities(audit(tmp_path, files, rscript=rscript, twice=True)) == ["note"]


def test_the_old_sampler_is_kept_when_it_gives_the_shipped_output(tmp_path, rscript):
    script = """
        # Written in March 2016
        set.seed(1)
        i <- sample(10, 5)
        print(lm(crop ~ rain, read.csv("plots.csv")[i, ]))
        write.csv(data.frame(row = i), "rows.csv", row.names = FALSE)
    """
    found = audit(tmp_path, {"a.R": script, "rows.csv": "row\n3\n4\n5\n7\n2"}, rscript=rscript)
    assert found.verdict == "clean"
    assert any("sampler" in change.message for change in found.interventions)


def running(folder, out, **options):
    """The audit, and each script that was started for it."""
    steps = []
    found = run_audit(folder, out, Options(**options), progress=steps.append)
    return found, [step.split()[1] for step in steps if re.match(r"Running \S+ \(\d", step)]


@pytest.mark.parametrize(
    ("before", "is_told"),
    [("runif(3)", False), ('cat("Test MSE", mean((fitted(lm(crop ~ rain, d)) - d$crop)^2))', True)],
    ids=["unseeded", "faulty"],
)
def test_a_shipped_output_is_not_worth_a_run_that_cannot_change_the_verdict(
    tmp_path, rscript, before, is_told
):
    script = f"""
        d <- read.csv("plots.csv")
        {before}
        set.seed(1)
        write.csv(data.frame(row = sample(10, 5)), "rows.csv", row.names = FALSE)
    """
    write_study(tmp_path / "study", {"a.R": script, "rows.csv": "row\n3\n4\n5\n7\n2"})
    found, scripts = running(tmp_path / "study", tmp_path / "out", rscript=rscript, blind=0)
    assert scripts == ["a.R"]
    assert any("before 3.6" in change.message for change in found.interventions) == is_told


def test_a_table_with_no_source_is_no_reason_to_run_again(tmp_path, rscript):
    example = Path(__file__).parents[2] / "audits/civil-war"
    found, scripts = running(example, tmp_path, rscript=rscript, recheck=0, blind=0)
    assert (found.tables[0].status, scripts) == ("no-source", ["onset.R"])


def test_a_retry_takes_over_the_scripts_that_it_cannot_change(tmp_path, rscript):
    files = {
        "1.R": 'write.csv(read.csv("plots.csv")[1:200, ], "kept.csv", row.names = FALSE)',
        "2.R": """
            set.seed(1)
            write.csv(data.frame(row = sample(10, 5)), "rows.csv", row.names = FALSE)
            d <- read.csv("kept.csv")
            i <- sample(200, 150)
            m <- lm(crop ~ rain, d[i, ])
            cat("Test MSE", mean((predict(m, d[-i, ]) - d$crop[-i])^2))
        """,
        "rows.csv": "row\n3\n4\n5\n7\n2",
    }
    write_study(tmp_path / "study", files)
    found, scripts = running(tmp_path / "study", tmp_path / "out", rscript=rscript)
    assert (found.verdict, scripts) == ("clean", ["1.R", "2.R", "2.R"])
    (score,) = found.scores
    assert (score.scored[0].source, score.blind.outcome) == ("plots.csv", "unchanged")
    assert any("retry began at 2.R" in change.message for change in found.interventions)


# Each has the code, and the table that it gives with the old sampler, which draws 3, 4, 5, 7, 2.
REDRAWN = {
    "labels": (
        'cat(paste(c("North", "South", "East", "West", "Coast"), v, "\\n"), 1:20)',
        ("North | 27.113", "South | 81.451", "East | 244.692", "West | 2208.348", "Coast | 9.025"),
    ),
    "shape": (
        'write.csv(data.frame(v), "v.csv", row.names = FALSE)',
        ("North | 27.113", "South | 81.451", "East | 244.692", "West | 2208.348", "Coast | 9.025"),
    ),
    "model": (
        "m <- lm(y ~ x, data.frame(x = 1:10, y = exp(1:10 * 1.1))[i, ])",
        ("Baseline | -1276.68 (657.53)", "Dose | 426.38 (144.87)"),
    ),
}


@pytest.mark.parametrize("likeness", REDRAWN)
def test_a_table_with_no_source_gets_the_old_sampler_if_an_output_is_like_it(
    tmp_path, rscript, likeness
):
    code, rows = REDRAWN[likeness]
    table = "".join(f"| {row} |\n" for row in rows)
    steady = 'print(lm(crop ~ rain, read.csv("plots.csv")))'
    drawn = "set.seed(1)\ni <- sample(10, 5)\nv <- exp(i * 1.1) * (sum(i) - 20)"
    files = {
        "a.R": f"{steady}\n{drawn}\n{code}",
        "paper.md": f"Table 1: Results\n\n| Item | Result |\n|---|---|\n{table}",
        "replaudit.toml": 'paper = ["paper.md"]',
    }
    forbidden = audit(tmp_path, files, rscript=rscript, retry=False)
    assert forbidden.tables[0].status == "no-source"
    assert any("--no-retry" in (change.advice or "") for change in forbidden.interventions)
    found = audit(tmp_path, files, rscript=rscript)
    assert (found.verdict, found.tables[0].status) == ("clean", "matched")


def test_older_packages_begin_at_their_failure_and_leave_the_rechecks_before_it(
    tmp_path, python, monkeypatch
):
    """The older packages are the same ones here, and only a variable tells them apart."""
    prepare, replaying, replayed = rerun.prepare, capsules.replaying, []

    def prepared(study, sandbox, options, progress):
        found = prepare(study, sandbox, replace(options, era=None, dated=frozenset()), progress)
        new = found.interpreters["Python"]
        old = replace(new, variables={**new.variables, "OLDER": "1"}, versions={"pandas": "1"})
        return replace(found, interpreters={"Python": old}) if options.era else found

    def watched(done, language, interpreter, seconds):
        replayed.append("OLDER" in interpreter.variables)
        return replaying(done, language, interpreter, seconds)

    monkeypatch.setattr(rerun, "prepare", prepared)
    monkeypatch.setattr(capsules, "replaying", watched)
    files = {
        "1.py": """
            import pandas as pd
            from sklearn.linear_model import LinearRegression
            d = pd.read_csv("plots.csv")
            d[:200].to_csv("kept.csv", index=False)
            m = LinearRegression().fit(d[["rain"]], d.crop)
            print("Test R2", m.score(d[["rain"]], d.crop))
        """,
        "2.py": """
            import os, pandas as pd
            d = pd.read_csv("kept.csv")
            if "OLDER" not in os.environ:
                d.append({})
        """,
    }
    write_study(tmp_path / "study", files)
    found, scripts = running(tmp_path / "study", tmp_path / "out", blind=0)
    assert (scripts, [run.status for run in found.runs]) == (["1.py", "2.py", "2.py"], ["ok"] * 2)
    assert replayed == [False]
    assert 0 < found.findings[0].recheck.corrected < found.findings[0].recheck.reported


def test_no_script_runs_again_if_no_other_packages_can_be_had(tmp_path, python, monkeypatch):
    prepare = rerun.prepare

    def prepared(study, sandbox, options, progress):
        found = prepare(study, sandbox, replace(options, python=python), progress)
        installed = replace(found.interpreters["Python"], users_own=False)
        return replace(found, interpreters={"Python": installed})

    monkeypatch.setattr(rerun, "prepare", prepared)
    write_study(tmp_path / "study", {"a.py": "__import__('ab' + 'sent')"})
    found, scripts = running(tmp_path / "study", tmp_path / "out")
    assert (found.verdict, scripts) == ("incomplete", ["a.py"])
    assert any("No copy of absent could be had" in change.message for change in found.interventions)


def test_an_accepted_finding_keeps_its_reason_and_still_counts(tmp_path, rscript):
    files = {
        "a.R": 'd <- read.csv("plots.csv")\ntest <- mean((fitted(lm(crop ~ rain, d)) - d$crop)^2)',
        "replaudit.toml": '[[accept]]\nrule = "in-sample-score"\nfile = "a.R"\nreason = "A demo."',
    }
    found = audit(tmp_path, files, rscript=rscript)
    assert (found.verdict, found.findings[0].reason_given) == ("faults", "A demo.")


def test_an_output_that_follows_a_failed_statement_is_not_called_different(tmp_path, rscript):
    script = WRITES_MEANS.replace("shown <- d[sample(300, 5), ]", "d <- absent::clean(d)")
    found = audit(tmp_path, {"a.R": script.format(rows="d"), "means.csv": MEANS}, rscript=rscript)
    assert (found.verdict, found.findings) == ("incomplete", ())


def test_a_retry_lost_the_packages_that_it_missed_and_the_run_before_had():
    def run(had, lacked, missed):
        versions = dict.fromkeys(had, "1.0")
        r = Interpreter(Path(), (), unavailable=frozenset(lacked), versions=versions)
        causes = [SimpleNamespace(package=name) for name in missed]
        return SimpleNamespace(interpreters={"R": r}, causes=causes)

    before = run(["tables", "idle"], ["nowhere"], ["nowhere"])
    after = run([], ["Tables", "idle", "nowhere", "extra"], ["Tables", "nowhere", "extra"])
    assert _lost_packages(before, after) == {"Tables"}
