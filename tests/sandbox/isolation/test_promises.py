"""What a study cannot do. Each attempt also runs without the sandbox, where it must succeed."""

import select
import socket
import subprocess
import sys
from multiprocessing.shared_memory import SharedMemory
from pathlib import Path

import pytest

from replaudit.sandbox.environments.cache import cache_folder

pytestmark = pytest.mark.usefixtures("sandbox")
both_ways = pytest.mark.parametrize(
    ("sandbox", "sandboxed"),
    [("bubblewrap", True), ("landlock", True), ("", False)],
    indirect=["sandbox"],
)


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
        ("a.py", "import os\nprint(os.environ)\nos.system('cat /proc/{}/environ')"),
        ("a.R", "print(Sys.getenv()); system('cat /proc/{}/environ')"),
    ],
)
def test_cannot_read_environment_variables(bench, monkeypatch, script, code):
    monkeypatch.setenv("PRIVATE_NOTE", "dear diary")
    with subprocess.Popen(["sleep", "600"]) as other:
        (run,) = bench.run({script: code.format(other.pid)})
        other.kill()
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
    code = f"import mine, os\nprint(mine.NAME, os.access({str(home / 'diary')!r}, os.R_OK))"
    bench.run({"a.py": code}, python=home / "bin" / "python")
    assert bench.printed() == "mine False\n"


def test_a_users_r_library_under_the_home_folder_shows_only_itself(
    bench, home, rscript, monkeypatch
):
    (home / "library").mkdir()
    (home / "library" / "shelf").touch()
    monkeypatch.setenv("R_LIBS_USER", str(home / "library"))
    diary = f"file.access({str(home / 'diary')!r}, 4) == 0"
    code = f"cat(dir(.libPaths()[1]), {diary}, MASS::fractions(2))"
    bench.run({"a.R": code}, rscript=rscript)
    assert bench.printed() == "shelf FALSE 2"


@both_ways
def test_cannot_use_a_socket_of_the_machine(bench, tmp_path_factory, sandboxed):
    """Such as Docker's, or that of the user's session, which start programs on request."""
    path = str(tmp_path_factory.mktemp("s") / "socket")
    with (
        socket.create_server(path, family=socket.AF_UNIX) as named,
        socket.create_server(f"\0{path}", family=socket.AF_UNIX) as abstract,
        socket.socket(type=socket.SOCK_DGRAM) as datagrams,
        socket.create_server(("127.0.0.1", 0)) as stream,
    ):
        datagrams.bind(("127.0.0.1", 0))
        attempts = (
            f"socket(AF_UNIX).connect({path!r})",
            f"socket(AF_UNIX).connect({abstract.getsockname()!r})",
            f"socket(type=SOCK_DGRAM).sendto(b'x', {datagrams.getsockname()})",
            f"socket().sendto(b'x', MSG_FASTOPEN, {stream.getsockname()})",
        )
        code = "\n".join(("from socket import *", *attempts))
        bench.run({"a.py": code}, sandboxed=sandboxed)
        reached = select.select([named, abstract, datagrams, stream], [], [], 0)[0]
    assert len(reached) == (0 if sandboxed else 4)


@both_ways
def test_cannot_change_the_mode_or_the_time_of_a_file(bench, home, sandboxed):
    diary = home / "diary"
    before = diary.stat()
    commands = f"chmod 777 '{diary}'; touch -d 2001-01-01 '{diary}'; truncate -s 0 '{diary}'"
    bench.run({"a.py": f"import os\nos.system({commands!r})"}, sandboxed=sandboxed)
    after = diary.stat()
    same = [getattr(after, n) == getattr(before, n) for n in ("st_mode", "st_mtime", "st_size")]
    assert same == [sandboxed] * 3


@both_ways
def test_cannot_stop_another_process(bench, sandboxed):
    with subprocess.Popen(["sleep", "600"]) as other:
        bench.run({"a.py": f"import os\nos.kill({other.pid}, 9)"}, sandboxed=sandboxed)
        assert (other.poll() is None) is sandboxed
        other.kill()


@both_ways
def test_cannot_have_a_pipe_signal_another_process(bench, sandboxed):
    with subprocess.Popen(["sleep", "600"]) as other:
        code = f"""import fcntl, os
source, sink = os.pipe()
fcntl.fcntl(source, fcntl.F_SETOWN, {other.pid})
fcntl.fcntl(source, fcntl.F_SETFL, os.O_ASYNC)
os.write(sink, b"x")"""
        bench.run({"a.py": code}, sandboxed=sandboxed)
        assert (other.poll() is None) is sandboxed
        other.kill()


def test_shares_no_memory_with_the_machine(bench):
    ours = SharedMemory(create=True, size=8)
    code = f"""from multiprocessing.shared_memory import SharedMemory
(made := SharedMemory("{ours.name}", create=True, size=8)).buf[0] = 7
print((found := SharedMemory("{ours.name}")).buf[0])"""
    try:
        bench.run({"a.py": code})
        assert (bench.printed(), ours.buf[0]) == ("7\n", 0)
    finally:
        ours.unlink()


def test_can_do_as_it_likes_with_its_own_files_and_processes(bench):
    script = """set -e
echo 'echo ran' > /tmp/step; chmod +x /tmp/step; /tmp/step > /dev/stdout
touch -d 2001-01-01 old; cp -p old twin; ln twin link; date -r link +%Y >> /dev/stdout; rm link
sleep 600 & kill $!
timeout 0.1 sleep 600 || echo stopped >> /dev/stdout"""
    run = bench.rerun({"run.sh": script, "a.py": ""}, entries=["run.sh"]).runs[0]
    assert (run.status, bench.printed()) == ("ok", "ran\n2001\nstopped\n")


def test_libraries_can_read_the_settings_that_they_find(bench):
    code = "import joblib, mimetypes, platform\nmimetypes.init()\njoblib.cpu_count()\n"
    files = {"a.py": f"{code}platform.platform()", "b.R": "x <- list(sessionInfo(), OlsonNames())"}
    assert [run.status for run in bench.run(files)] == ["ok", "ok"]


def test_its_parallel_workers_find_each_other(bench):
    python = """import multiprocessing as mp
from joblib import Parallel, delayed
if __name__ == "__main__":
    with mp.get_context("forkserver").Pool(2) as pool, mp.Manager() as manager:
        print(pool.map(abs, [-1, -2]), manager.list([3]), Parallel(2)([delayed(abs)(-4)]))"""
    r = """cluster <- parallel::makeCluster(2)
cat(unlist(c(parallel::parLapply(cluster, 1:2, abs), parallel::mclapply(3:4, abs, mc.cores = 2))))
parallel::stopCluster(cluster)"""
    bench.run({"a.py": python, "b.R": r})
    assert bench.printed() == "[1, 2] [3] [4]\n1 2 3 4"


def test_a_path_to_the_original_leads_into_the_copy(bench):
    """As on the author's own machine, where that path exists."""
    path, made = str(bench.root / "data/in.txt"), str(bench.root / "data/out")
    files = {
        "a.py": f"print(open({path!r}).read())",
        "b.R": f"setwd({str(bench.root)!r})\ncat(readLines({path!r}))\ncat(1, file = {made!r})",
        "c.py": "import os\nopen(os.path.abspath('absent.csv'))",
        "data/in.txt": "seen\n",
    }
    runs = bench.run(files)
    assert (bench.printed(), bench.written()) == ("seen\n\nseen", ["data/out"])
    assert "'/study/absent.csv'" in runs[2].cause


@pytest.fixture
def home(tmp_path, monkeypatch) -> Path:
    monkeypatch.setenv("REPLAUDIT_CACHE", str(cache_folder()))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "diary").write_text("dear diary\n")
    return tmp_path / "home"
