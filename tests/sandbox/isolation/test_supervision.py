import os
import signal
import subprocess
import sys
import time
import uuid

import psutil
import pytest

pytestmark = pytest.mark.usefixtures("sandbox")

MIB = 2**20


def running(marker):
    return [p for p in psutil.process_iter(["cmdline"]) if marker in (p.info["cmdline"] or ())]


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("The condition never came true.")


@pytest.fixture
def marker():
    """An argument for `sleep` that no other process has."""
    return f"600.{uuid.uuid4().int % 10**12}"


@pytest.mark.parametrize(("script", "code"), [("a.py", "while True: pass"), ("a.R", "repeat {}")])
def test_an_endless_loop(bench, script, code):
    (run,) = bench.run({script: code}, timeout=1)
    assert run.status == "timeout"
    assert "time limit of 1 s" in run.cause


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("a.py", "import time\nx = [b'x' * 2**24 for _ in range(64)]\ntime.sleep(60)"),
        ("a.R", "x <- lapply(1:64, function(i) rep(i + 0.5, 2^21)); Sys.sleep(60)"),
    ],
)
def test_a_memory_hog(bench, script, code):
    (run,) = bench.run({script: code}, memory=400 * MIB)
    assert run.status == "failed"
    assert "memory limit of 400 MiB" in run.cause


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("a.py", "for i in range(2000): print('x' * 9999)\nprint('done')"),
        ("a.R", "for (i in 1:2000) message(strrep('x', 9999))\ncat('done\\n')"),
    ],
)
def test_a_flood_of_text(bench, script, code):
    (run,) = bench.run({script: code}, printed=MIB, output=8 * MIB)
    assert run.status == "ok"
    assert bench.printed().endswith("done\n")
    assert max(log.stat().st_size for log in bench.out.glob("logs/*")) <= MIB


@pytest.mark.parametrize("folder", ["", "/trace/", "/tmp/", "/dev/shm/"])
@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("a.py", "for i in range(50):\n  with open(f'{}{{i}}', 'w') as f: f.write('x' * 2**20)"),
        ("a.R", "for (i in 1:50) writeLines(strrep('x', 2^20), paste0('{}', i))"),
    ],
)
def test_a_flood_of_files(bench, script, code, folder, sandbox):
    flood, later = bench.run({script: code.format(folder), "b.py": "1"}, output=8 * MIB)
    assert flood.status == "failed"
    # Under Landlock, /dev/shm takes shared memory and no ordinary files.
    assert "output" in flood.cause or (sandbox, folder) == ("landlock", "/dev/shm/")
    assert later.status == "ok"
    assert sum(file.stat().st_size for file in bench.out.glob("written/*")) <= 8 * MIB


@pytest.mark.parametrize(("sandboxed", "detached"), [(True, True), (False, False)])
def test_no_process_outlives_its_script(bench, marker, sandboxed, detached):
    code = (
        f"import subprocess\nsubprocess.Popen(['sleep', '{marker}'], start_new_session={detached})"
    )
    files = {"a.py": code, "b.R": f"system('sleep {marker}', wait = FALSE)"}
    assert [run.status for run in bench.run(files, sandboxed=sandboxed)] == ["ok", "ok"]
    wait_until(lambda: not running(marker))


def test_no_process_escapes_by_forking_all_the_time(bench):
    code = """import os, time
alive = open("alive", "ab", 0)
if not os.fork():
    while not os.fork():
        os.setsid()
        alive.write(b".")
    os._exit(0)
time.sleep(0.5)"""
    bench.run({"a.py": code})
    size = (bench.out / "written/alive").stat().st_size
    time.sleep(0.3)
    assert 0 < size == (bench.out / "written/alive").stat().st_size


AUDIT = """
import signal, sys
from pathlib import Path
from replaudit.sandbox.isolation.signals import exiting_on_signals
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.rerun import rerun
from replaudit.study.folder import open_study
signal.signal(signal.SIGINT, signal.default_int_handler)
options = Options(sandboxed=sys.argv[3] == "True", blind=0)
with exiting_on_signals():
    rerun(open_study(Path(sys.argv[1])), Path(sys.argv[2]), options, print)
"""


@pytest.mark.parametrize(
    ("stop", "sandboxed"),
    [
        (signal.SIGINT, True),
        (signal.SIGTERM, True),
        (signal.SIGKILL, True),
        (signal.SIGINT, False),
        (signal.SIGTERM, False),
    ],
)
@pytest.mark.parametrize(
    ("script", "code"),
    [("a.py", "import os\nos.system('sleep {}')"), ("a.R", "system('sleep {}')")],
)
def test_no_process_outlives_an_interrupted_audit(bench, marker, script, code, stop, sandboxed):
    bench.write({script: code.format(marker)})
    bench.out.mkdir()
    command = [sys.executable, "-c", AUDIT, bench.root, bench.out, str(sandboxed)]
    with subprocess.Popen(command, start_new_session=True) as audit:
        try:
            wait_until(lambda: running(marker) or audit.poll() is not None)
            assert running(marker)
        finally:
            os.killpg(audit.pid, stop)
    assert audit.returncode != 0
    if stop == signal.SIGKILL:
        wait_until(lambda: not running(marker))
    else:
        assert not running(marker)
        assert sorted(os.listdir(bench.out)) == ["logs", "trace", "written"]


def test_a_traced_function_may_recurse_as_deep_as_a_plain_one(bench):
    code = "down <- function(n) if (n == 0) 0 else 1 + down(n - 1)\nstopifnot(down(800) == 800)"
    (run,) = bench.run({"a.R": code})
    assert run.status == "ok"
