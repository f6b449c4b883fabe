import os
import signal
import subprocess
import sys
import time

import pytest
from auditing import write_study

import replaudit
from replaudit.pipeline.unfinished import holding_signals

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


def test_a_signal_waits_until_the_audit_is_written():
    written = []

    def write():
        with holding_signals():
            signal.raise_signal(signal.SIGINT)
            written.append(True)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            write()
    finally:
        signal.signal(signal.SIGINT, before)
    assert written
