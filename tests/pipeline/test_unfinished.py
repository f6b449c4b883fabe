import errno
import os
import pty
import re
import signal
import subprocess
import sys
import time
import zipfile
from unittest.mock import Mock

import pytest
import results
from auditing import write_study

import replaudit
from replaudit.pipeline import judging
from replaudit.pipeline.steps import run_report
from replaudit.report.exports import files

# The second script waits for as long as the test's gate exists, and has by then done damage.
STUDY = {
    "1.R": """
        d <- read.csv("plots.csv")
        write.csv(d[1:200, ], "kept.csv", row.names = FALSE)
        cat("Test MSE", mean((fitted(lm(crop ~ rain, d)) - d$crop)^2))
        cat("1", file = "order.txt")
    """,
    "2.R": """
        cat("2", file = "order.txt", append = TRUE)
        writeLines(c("mean", "1.5"), "means.csv")
        cat("waiting\\n")
        while (file.exists("GATE")) Sys.sleep(0.05)
        writeLines(c("mean", "70.123"), "means.csv")
    """,
    "3.R": """
        d <- read.csv("kept.csv")
        m <- lm(crop ~ rain, d[1:150, ])
        cat("Test MSE", mean((predict(m, d[151:200, ]) - d$crop[151:200])^2))
    """,
    "means.csv": "mean\n70.123",
}


def stopped(command, out, number):
    def by_default():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=by_default) as audit:
        deadline = time.monotonic() + 120
        while not any(log.stat().st_size for log in out.glob(".draft/*/logs/2-*.stdout")):
            assert audit.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.05)
        audit.send_signal(number)
        said = audit.communicate()[1].decode()
    return audit.returncode, said


def test_an_interrupted_audit_is_written_and_resumed(tmp_path, rscript):
    study, out, gate = tmp_path / "study", tmp_path / "out", tmp_path / "gate"
    write_study(study, {name: text.replace("GATE", str(gate)) for name, text in STUDY.items()})
    # Without the sandbox, the script sees the gate.
    options = {"rscript": rscript, "sandbox": False, "recheck": False}
    command = [sys.executable, "-m", "replaudit", "audit", study, "--out", out]
    command += ["--rscript", rscript, "--no-sandbox", "--no-recheck"]
    gate.touch()
    status, said = stopped(command, out, signal.SIGINT)
    assert (status, "--resume" in said) == (130, True)
    part = replaudit.load(out)
    assert [run.status for run in part.runs] == ["ok", "interrupted", "skipped"]
    assert (part.interrupted, [f.rule for f in part.findings]) == (True, ["in-sample-score"])
    assert all(path.is_relative_to(out / "logs") for path in out.rglob("*.values"))

    (study / "note.txt").touch()
    with pytest.raises(replaudit.Refusal, match="change in the study's files"):
        replaudit.audit(study, out, resume=True, **options)
    (study / "note.txt").unlink()

    gate.unlink()
    steps = []
    whole = replaudit.audit(study, out, resume=True, progress=steps.append, **options)
    assert [step.split()[1] for step in steps if step.startswith("Running")] == ["2.R", "3.R"]
    assert (out / "written/order.txt").read_text() == "12"
    assert (whole.interrupted, whole.gaps, len(whole.findings)) == (False, (), 1)
    assert (whole.scores[1].scored[0].source, whole.scores[1].rows_in_fit) == ("plots.csv", 0)
    assert not (out / "logs/resume").exists()

    gate.touch()
    assert stopped(command, out, signal.SIGTERM)[0] == 128 + signal.SIGTERM
    assert replaudit.load(out) == whole
    assert replaudit.load(out / "interrupted").interrupted
    gate.unlink()
    assert replaudit.audit(study, out, resume=True, **options).scores == whole.scores
    assert not (out / "interrupted").exists()


@pytest.mark.parametrize(("hang_up", "status"), [(True, 128 + signal.SIGHUP), (False, 3)])
def test_a_closed_terminal_is_no_crash(tmp_path, python, hang_up, status):
    study, out, gate = tmp_path / "study", tmp_path / "out", tmp_path / "gate"
    waiting = f"import os, time\nwhile os.path.exists({str(gate)!r}):\n    time.sleep(0.05)"
    write_study(study, {"a.py": waiting})
    gate.touch()
    command = [sys.executable, "-m", "replaudit", "audit", study, "--out", out]
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*command, "--python", python, "--no-sandbox"],
        stdout=subprocess.DEVNULL,
        stderr=terminal,
        env={**os.environ, "TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as audit:
        os.close(terminal)
        shown = b""
        while b"a.py is" not in shown:
            shown += os.read(screen, 4096)
        os.close(screen)
        if hang_up:
            audit.send_signal(signal.SIGHUP)
        else:
            gate.unlink()
    assert (audit.returncode, replaudit.load(out).interrupted) == (status, hang_up)


def test_a_killed_audit_is_resumed(tmp_path, rscript):
    study, out = tmp_path / "study", tmp_path / "out"
    write_study(study, {name: STUDY[name] for name in ("1.R", "3.R")})
    code = (
        "import os, signal, sys, replaudit\n"
        "def kill(step):\n"
        "    if step.startswith('Running 3.R'):\n"
        "        os.kill(os.getpid(), signal.SIGKILL)\n"
        "replaudit.audit(*sys.argv[1:3], rscript=sys.argv[3], progress=kill)"
    )
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-c", code, study, out, rscript]
    assert subprocess.run(command, env=environment, check=False).returncode == -signal.SIGKILL
    steps = []
    found = replaudit.audit(study, out, rscript=rscript, resume=True, progress=steps.append)
    assert not any(step.startswith("Running 1.R") for step in steps)
    assert [score.blind.outcome for score in found.scores] == ["changed", "unchanged"]


def interrupting(words):
    """Progress that stands for Ctrl-C at the first step which starts with some words."""

    def progress(step):
        if step.startswith(words):
            raise KeyboardInterrupt

    return progress


def interrupted(study, out, words, **options):
    with pytest.raises(KeyboardInterrupt):
        replaudit.audit(study, out, progress=interrupting(words), **options)
    return replaudit.load(out)


def resumed(study, out, **options):
    """The audit, and the steps that started a script."""
    steps = []
    found = replaudit.audit(study, out, resume=True, progress=steps.append, **options)
    return found, [step.partition(" (")[0] for step in steps if re.search(r"\(\d+ of \d+\)", step)]


def test_an_interrupted_script_is_shown_with_its_line_and_its_failure(tmp_path, python):
    study, out = tmp_path / "study", tmp_path / "out"
    write_study(study, {"a.py": "import time\nfloat('Quill'[::-1])\ntime.sleep(600)"})
    (run,) = interrupted(study, out, "a.py is at line 3", python=python).runs
    assert (run.line, run.log) == (3, "logs/1-a.py.stderr")
    assert run.cause.endswith("It was last seen at line 3.")
    assert "lliuQ" in (out / run.log).read_text()
    shown = results.command("report", out).stdout
    assert ("a.py:2: " in shown, "lliuQ" in shown) == (True, False)
    assert "a.py:2" in (out / "report.html").read_text().partition('id="failures"')[2]


def test_a_script_that_had_not_started_has_no_line(tmp_path, python):
    study, out = tmp_path / "study", tmp_path / "out"
    write_study(study, {"1.py": "import time\ntime.sleep(600)", "2.py": "print(1)"})
    first, second = interrupted(study, out, "Running 2.py", python=python, timeout=4).runs
    assert (first.line, "last seen" in second.cause) == (2, False)


def test_a_finding_that_a_pending_run_may_take_back_is_only_a_note(tmp_path, rscript):
    study, out = tmp_path / "study", tmp_path / "out"
    unreached = """
        d <- read.csv("plots.csv")
        m <- lm(crop ~ slope, d)
        p <- predict(m, d)
        cat("Test MSE", mean((p - d$crop)^2))
    """
    write_study(study, {"1.R": STUDY["1.R"], "2.R": unreached})
    for words, kinds in (
        ("Running 2.R", [("traced", "error"), ("static", "note")]),
        ("Running again", [("traced", "error")] * 2),
    ):
        part = interrupted(study, out, words, rscript=rscript, resume=True)
        assert [(each.evidence, each.severity) for each in part.findings] == kinds
        assert (part.verdict, run_report(out)[0].findings) == ("faults", part.findings)


def test_a_difference_waits_for_the_retry_that_may_explain_it(tmp_path, rscript):
    study, out = tmp_path / "study", tmp_path / "out"
    script = """
        set.seed(1)
        drawn <- sample(10, 5)
        print(data.frame(share = drawn / 7 + c(1, 2, 3, 4, 5) * 10, row.names = letters[1:5]))
        print(lm(crop ~ rain, read.csv("plots.csv")))
    """
    old = (10.4286, 20.5714, 30.7143, 41.0, 50.2857)
    rows = "".join(f"| {name} | {share:.4f} |\n" for name, share in zip("abcde", old, strict=True))
    paper = f"Table 1: Shares\n\n| Case | Share |\n|---|---|\n{rows}"
    write_study(study, {"a.R": script, "paper.md": paper})
    options = {"rscript": rscript, "papers": "paper.md"}
    part = interrupted(study, out, "Trying again", **options)
    for each in (part, run_report(out)[0], run_report(out, [study / "paper.md"])[0]):
        assert (each.verdict, each.findings) == ("incomplete", ())
        assert each.tables[0].status == "inconclusive"
    whole, scripts = resumed(study, out, **options)
    assert (whole.verdict, whole.tables[0].status) == ("clean", "matched")
    assert scripts == ["Running a.R"]


def test_a_second_run_and_zipped_data_are_resumed(tmp_path, rscript):
    study, out = tmp_path / "study", tmp_path / "out"
    first = 'write.csv(read.csv("plots.csv")[1:200, ], "kept.csv", row.names = FALSE)'
    write_study(study, {"1.R": first, "3.R": STUDY["3.R"]})
    with zipfile.ZipFile(study / "plots.csv.zip", "w") as packed:
        packed.write(study / "plots.csv", "plots.csv")
    (study / "plots.csv").unlink()
    options = {"rscript": rscript, "twice": True, "recheck": False}
    interrupted(study, out, "Running 3.R", **options)
    interrupted(study, out, "Second run: Running 3.R", resume=True, **options)
    assert not (out / "second").exists()
    whole, scripts = resumed(study, out, **options)
    assert (whole.verdict, scripts) == ("clean", ["Second run: Running 3.R"])
    assert whole.scores[0].scored[0].source == "plots.csv"
    for each in (out, out / "second"):
        assert [path.name for path in (each / "written").iterdir()] == ["kept.csv"]


@pytest.mark.parametrize("error", [ZeroDivisionError(), OSError(errno.ENOSPC, "No space")])
def test_a_crash_keeps_what_ran(tmp_path, python, monkeypatch, error):
    study, out = tmp_path / "study", tmp_path / "out"
    write_study(study, {"a.py": "open('made.txt', 'w').write('1')"})
    error.add_note("a value of the data")
    with monkeypatch.context() as patched:
        patched.setattr(files, "write", Mock(side_effect=error))
        ended = results.command("audit", study, "--out", out, "--python", python)
    assert (ended.exit_code, "--resume" in ended.stderr) == (2, True)
    assert "a value" not in ended.stderr
    assert (out / "logs/resume").stat().st_mode & 0o077 == 0
    assert resumed(study, out, python=python)[1] == []
    assert (out / "written/made.txt").read_text() == "1"


def test_an_interruption_that_comes_too_late_says_that_the_audit_is_whole(tmp_path, monkeypatch):
    study, out = tmp_path / "study", tmp_path / "out"
    write_study(study, {"a.py": "print(1)"})
    write = files.write

    def terminated(*arguments):
        signal.raise_signal(signal.SIGTERM)
        write(*arguments)

    monkeypatch.setattr(files, "write", terminated)
    ended = results.command("audit", study, "--out", out, "--no-run")
    assert (ended.exit_code, replaudit.load(out).interrupted) == (128 + signal.SIGTERM, False)
    assert ("got to its end" in ended.stderr, "--resume" in ended.stderr) == (True, False)


def test_a_crash_in_a_recheck_can_be_resumed_without_them(tmp_path, rscript, monkeypatch):
    study, out = tmp_path / "study", tmp_path / "out"
    write_study(study, {"1.R": STUDY["1.R"]})
    monkeypatch.setattr(judging, "rerun_blind", Mock(side_effect=ZeroDivisionError))
    with pytest.raises(ZeroDivisionError):
        replaudit.audit(study, out, rscript=rscript)
    monkeypatch.undo()
    options = {"rscript": rscript, "resume": True}
    interrupted(study, out, "Following", recheck=False, **options)
    with pytest.raises(replaudit.Refusal, match="change in the choice of --no-recheck"):
        replaudit.audit(study, out, **options)
    whole, scripts = resumed(study, out, rscript=rscript, recheck=False)
    assert (whole.verdict, scripts) == ("faults", [])
    assert not {path.suffix for path in out.rglob("*")} & {".capsule", ".columns"}


def test_forgetting_to_resume_loses_nothing(tmp_path, python):
    study, out = tmp_path / "study", tmp_path / "out"
    write_study(study, {f"{n}.py": f"open('order.txt', 'a').write('{n}')" for n in (1, 2, 3)})
    interrupted(study, out, "Running 3.py", python=python)
    afresh = interrupted(study, out, "Running 2.py", python=python)
    assert [run.status for run in afresh.runs] == ["ok", "interrupted", "skipped"]
    assert resumed(study, out, python=python)[1] == ["Running 3.py"]
    assert (out / "written/order.txt").read_text() == "123"
