import re
from pathlib import Path

from auditing import write_study

from replaudit.pipeline.steps import run_audit
from replaudit.sandbox.options import Options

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
