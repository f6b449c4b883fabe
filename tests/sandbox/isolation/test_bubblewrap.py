"""What a study cannot do. Each attempt also runs without the sandbox, where it must succeed."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest

from replaudit.refusal import Refusal
from replaudit.sandbox.environments.cache import cache_folder
from replaudit.sandbox.isolation import bubblewrap

both_ways = pytest.mark.parametrize("sandboxed", [True, False], ids=["sandboxed", "plain"])


@both_ways
@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("a.py", """import os\nassert os.system("echo x > '{}'") == 0"""),
        ("a.R", """stopifnot(system("echo x > '{}'") == 0)"""),
    ],
)
def test_cannot_write_outside_its_copy(bench, tmp_path, script, code, sandboxed):
    """A shell does the writing, since a recorder would lead the path into the copy."""
    targets = [tmp_path / "beside", bench.root / "original", bench.out / "audit.json"]
    files = {f"{n}{script}": code.format(str(target)) for n, target in enumerate(targets)}
    runs = bench.run(files, sandboxed=sandboxed)
    assert [target.exists() for target in targets] == [not sandboxed] * 3
    assert {run.status for run in runs} == {"failed" if sandboxed else "ok"}


def test_cannot_change_its_environment_or_the_system(bench):
    bench.run(
        {
            "a.py": "import os, sys\n"
            "print([os.access(p, os.W_OK) for p in (sys.prefix, '/usr', '/', '/dev', '.')])",
            "b.R": "cat(file.access(c(R.home(), .libPaths()[1], '.'), 2) == 0)",
        }
    )
    assert bench.printed() == "[False, False, False, False, True]\nFALSE FALSE TRUE"


@both_ways
@pytest.mark.parametrize(
    ("script", "code"), [("a.py", "print(open({!r}).read())"), ("a.R", "cat(readLines({!r}))")]
)
def test_cannot_read_the_home_folder(bench, home, script, code, sandboxed):
    bench.run({script: code.format(str(home / "diary"))}, sandboxed=sandboxed)
    assert ("dear diary" in bench.printed()) is not sandboxed


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("a.py", "import os\nprint(os.environ, open('/proc/1/environ').read())"),
        ("a.R", "print(Sys.getenv()); print(readBin('/proc/1/environ', '', 100))"),
    ],
)
def test_cannot_read_environment_variables(bench, monkeypatch, script, code):
    monkeypatch.setenv("PRIVATE_NOTE", "dear diary")
    (run,) = bench.run({script: code})
    assert run.status == "ok"
    assert "C.UTF-8" in bench.printed()
    assert "dear diary" not in bench.printed()


@pytest.mark.parametrize(
    "name", ["REPLAUDIT_EXPLAIN", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"]
)
def test_a_setting_for_the_run_reaches_it(bench, monkeypatch, name):
    monkeypatch.setenv(name, "1")
    bench.run({"a.py": f"import os\nprint(os.environ['{name}'])"})
    assert bench.printed().strip() == "1"


@both_ways
@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("a.py", "import socket\nsocket.create_connection(('127.0.0.1', {}), 5)"),
        ("a.R", "close(socketConnection('127.0.0.1', {}, timeout = 2))"),
    ],
)
def test_cannot_connect(bench, script, code, sandboxed):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (run,) = bench.run({script: code.format(listener.getsockname()[1])}, sandboxed=sandboxed)
        listener.setblocking(False)
        if sandboxed:
            assert run.status == "failed"
            with pytest.raises(BlockingIOError):
                listener.accept()
        else:
            listener.accept()[0].close()


def test_a_users_python_under_the_home_folder_shows_only_itself(bench, home):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    (next(home.glob("lib/*/site-packages")) / "mine.py").write_text("NAME = 'mine'")
    code = f"import mine, os\nprint(mine.NAME, os.path.exists({str(home / 'diary')!r}))"
    bench.run({"a.py": code}, python=home / "bin" / "python")
    assert bench.printed() == "mine False\n"


def test_a_users_r_library_under_the_home_folder_shows_only_itself(
    bench, home, rscript, monkeypatch
):
    (home / "library").mkdir()
    (home / "library" / "shelf").touch()
    monkeypatch.setenv("R_LIBS_USER", str(home / "library"))
    code = f"cat(dir(.libPaths()[1]), file.exists({str(home / 'diary')!r}), MASS::fractions(2))"
    bench.run({"a.R": code}, rscript=rscript)
    assert bench.printed() == "shelf FALSE 2"


def test_a_sandbox_that_cannot_start_is_a_refusal(tmp_path, monkeypatch):
    broken = tmp_path / "bin" / "bwrap"
    broken.parent.mkdir()
    broken.write_text("#!/bin/sh\necho 'bwrap: no permission' >&2\nexit 1\n")
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", str(broken.parent))
    monkeypatch.setattr(bubblewrap.conda, "program", lambda *_: tmp_path)
    with pytest.raises(Refusal, match=r"bwrap: no permission.*--no-sandbox"):
        bubblewrap.find_bubblewrap(print)


@pytest.mark.parametrize(
    ("file", "content", "advice"),
    [
        ("proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", "AppArmor"),
        ("proc/sys/kernel/apparmor_restrict_unprivileged_userns", "0\n", "needs a kernel"),
        ("proc/sys/user/max_user_namespaces", "0\n", "max_user_namespaces"),
        (".dockerenv", "", "--security-opt"),
    ],
)
def test_the_cure_fits_the_machine(tmp_path, file, content, advice):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text(content)
    assert advice in bubblewrap.cure(tmp_path)


@pytest.fixture
def home(tmp_path, monkeypatch) -> Path:
    monkeypatch.setenv("REPLAUDIT_CACHE", str(cache_folder()))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "diary").write_text("dear diary\n")
    return tmp_path / "home"
