"""To keep an audit from ending, a test holds its lock, or gives it a script that waits."""

import csv
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch
from urllib.parse import unquote

import psutil
import pytest
from bs4 import BeautifulSoup
from distributed import LocalCluster
from filelock import FileLock
from results import command

import replaudit
from replaudit.batch import launch, running

FIXTURES = Path(__file__).parents[2] / "fixtures"


class Archive:
    def __init__(self, home):
        self.folder, self.out = home / "archive", home / "out"

    def add(self, name, code="print(1)"):
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        (self.folder / name / "a.py").write_text(code)

    def batch(self, *options):
        return command("batch", self.folder, "--out", self.out, *options)

    def statuses(self):
        with (self.out / "index.csv").open(newline="", encoding="utf-8") as file:
            return {row["package"]: row["status"] for row in csv.DictReader(file)}

    def written(self, name):
        return (self.out / "audits" / name / "audit.json").stat().st_mtime_ns

    def holding(self, name):
        (self.out / "progress").mkdir(parents=True)
        (self.out / ".replaudit-batch").touch()
        return FileLock(self.out / "progress" / f"{name}.lock")


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path)


def eventually(condition):
    for _ in range(2400):
        with suppress(psutil.NoSuchProcess, FileNotFoundError):
            if found := condition():
                return found
        time.sleep(0.05)
    raise AssertionError("It never happened.")


def auditing():
    family = psutil.Process().children(recursive=True)
    return next((each for each in family if "replaudit.batch.worker" in each.cmdline()), None)


def ended(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def test_each_package_gets_a_row_and_a_bad_one_stops_no_other(archive):
    odd = "=<b>a #1"
    archive.add(odd)
    shutil.make_archive(archive.folder / "zipped", "zip", archive.folder / odd)
    (archive.folder / "broken.zip").write_text("no zip")
    (archive.folder / "README.md").write_text("no package")
    assert archive.batch("--no-run").exit_code == 3
    assert archive.statuses() == {
        f"'{odd}": "incomplete",
        "broken.zip": "refused",
        "zipped.zip": "incomplete",
    }
    page = BeautifulSoup((archive.out / "index.html").read_text(encoding="utf-8"), "html.parser")
    links = {link.get_text(): link["href"] for link in page.tbody.find_all("a")}
    assert links == {
        odd: "audits/%3D%3Cb%3Ea%20%231/report.html",
        "zipped.zip": "audits/zipped.zip/report.html",
    }
    assert (archive.out / "audits" / odd / "report.html").exists()


def links_out(audit):
    """The files that an audit's report links to."""
    page = BeautifulSoup((audit / "report.html").read_text(encoding="utf-8"), "html.parser")
    addresses = (link["href"] for link in page.select("a[href]:not([href^='#'])"))
    return {(audit / unquote(address)).resolve() for address in addresses}


def test_a_report_links_to_the_index_only_while_it_lies_in_the_batch(archive, tmp_path):
    archive.add("a")
    archive.batch("--no-run")
    audit, index = archive.out / "audits/a", archive.out / "index.html"
    assert index in links_out(audit)
    alone = shutil.copytree(audit, tmp_path / "elsewhere/audits/a")
    for folder in (audit, alone):
        command("report", folder)
        assert all(target.is_file() for target in links_out(folder))
    assert index in links_out(audit)


def test_only_what_changed_is_audited_again(archive):
    for name in "ab":
        archive.add(name)
    archive.batch("--no-run")
    before = [archive.written(name) for name in "ab"]
    os.utime(archive.folder / "a/a.py")
    times = (archive.folder / "b/a.py").stat()
    archive.add("b", "print(2)")
    os.utime(archive.folder / "b/a.py", ns=(times.st_atime_ns, times.st_mtime_ns))
    archive.batch("--no-run")
    assert archive.written("a") == before[0]
    assert archive.written("b") != before[1]
    archive.batch("--no-run", "--timeout", "9")
    assert archive.written("a") != before[0]


def test_the_status_is_that_of_the_worst_package(archive, python):
    for kind, status in (("fixed", 0), ("faulty", 1)):
        shutil.copytree(FIXTURES / "in-sample-score/python" / kind, archive.folder / kind)
        assert archive.batch("--python", python, "--no-recheck").exit_code == status
    assert archive.statuses() == {"faulty": "faults", "fixed": "clean"}


def test_a_batch_passes_on_the_steps_of_a_long_audit(archive, monkeypatch):
    monkeypatch.setattr(running, "_PAUSE_SECONDS", 0.05)
    archive.add("a", "import time\nprint(1)\ntime.sleep(4)")
    assert "a.py is at line 3 after 0:00:02. Log: " in archive.batch().stderr


@pytest.mark.parametrize(
    ("cores", "jobs", "own", "threads"),
    [
        (6, 2, {}, "3 None"),
        (1, 2, {}, "1 None"),
        (64, 2, {}, "4 None"),
        (6, 1, {}, "None None"),
        (6, 2, {"OMP_NUM_THREADS": "5", "OPENBLAS_NUM_THREADS": "2"}, "5 2"),
    ],
)
def test_audits_share_the_cores_unless_the_user_sets_the_threads(
    archive, monkeypatch, python, cores, jobs, own, threads
):
    names = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
    others = {name: value for name, value in os.environ.items() if name not in names}
    monkeypatch.setattr(launch, "cores", lambda: cores)
    archive.add("a", f"import os\nprint(*map(os.getenv, {names}))")
    (archive.folder / "b.zip").touch()
    with patch.dict(os.environ, others | own, clear=True):
        archive.batch("--python", python, "--jobs", jobs)
    assert (archive.out / "audits/a/logs/1-a.py.stdout").read_text().strip() == threads


def test_a_killed_audit_stops_no_other_and_is_tried_again(archive):
    for name in "ab":
        archive.add(name)
    with ThreadPoolExecutor() as threads, archive.holding("a"):
        done = threads.submit(archive.batch, "--no-run", "--jobs", "1")
        eventually(auditing).kill()
        assert done.result().exit_code == 2
    assert archive.statuses() == {"a": "crashed", "b": "incomplete"}
    archive.batch("--no-run")
    assert archive.statuses() == {"a": "incomplete", "b": "incomplete"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_batch_leaves_nothing_running_and_resumes(archive, python, number):
    archive.add("a")
    archive.add("b", "import time\nprint('waiting', flush=True)\ntime.sleep(600)")
    options = ["--jobs", "1", "--python", python]
    batch = subprocess.Popen(
        [
            sys.executable,
            "-m",
            "replaudit",
            "batch",
            archive.folder,
            "--out",
            archive.out,
            *options,
        ],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        eventually(lambda: any(p.read_text() for p in archive.out.glob("audits/b/**/*.stdout")))
        family = psutil.Process(batch.pid).children(recursive=True)
    finally:
        batch.send_signal(number)
    assert batch.wait() not in (0, 1, 3)
    eventually(lambda: all(map(ended, family)))
    assert archive.statuses() == {"a": "incomplete", "b": "waiting"}
    before = archive.written("a")
    archive.add("b")
    archive.batch(*options)
    assert archive.statuses() == {"a": "incomplete", "b": "incomplete"}
    assert archive.written("a") == before


@pytest.mark.parametrize(("edited", "scripts"), [(False, ["b.py"]), (True, ["a.py", "b.py"])])
def test_an_interrupted_package_goes_on_unless_it_has_changed(archive, python, edited, scripts):
    def interrupt(step):
        if step.startswith("Running b.py"):
            raise KeyboardInterrupt

    archive.add("a")
    (archive.folder / "a/b.py").write_text("print(2)")
    with pytest.raises(KeyboardInterrupt):
        replaudit.audit(
            archive.folder / "a", archive.out / "audits/a", python=python, progress=interrupt
        )
    (archive.out / ".replaudit-batch").touch()
    if edited:
        archive.add("a", "print(3)")
    assert archive.batch("--python", python).exit_code == 3
    assert re.findall(r"Running (\S+)", (archive.out / "progress/a.log").read_text()) == scripts
    assert [run.status for run in replaudit.load(archive.out / "audits/a").runs] == ["ok"] * 2


def test_a_cluster_finishes_the_batch_when_a_worker_is_killed(archive):
    for name in "ab":
        archive.add(name)
    cluster = LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, ThreadPoolExecutor() as threads:
        with archive.holding("a"), FileLock(archive.out / "progress/b.lock"):
            done = threads.submit(
                archive.batch, "--no-run", "--scheduler", cluster.scheduler_address
            )
            first = eventually(auditing)
            assert first.ppid() != os.getpid()
            first.parent().kill()
            eventually(lambda: ended(first))
        assert done.result().exit_code == 3
    assert archive.statuses() == {"a": "incomplete", "b": "incomplete"}


def test_without_dask_the_extra_is_named(archive, monkeypatch):
    archive.add("a")
    monkeypatch.setitem(sys.modules, "distributed", None)
    done = archive.batch("--scheduler", "unused")
    assert (done.exit_code, "replaudit[dask]" in done.stderr) == (2, True)
    assert not archive.out.exists()


def test_an_empty_archive_and_a_folder_of_other_files_are_refused(archive):
    archive.folder.mkdir()
    assert archive.batch().exit_code == 2
    archive.add("a")
    archive.out.mkdir()
    (archive.out / "index.html").write_text("mine")
    assert archive.batch().exit_code == 2
    assert [path.read_text() for path in archive.out.iterdir()] == ["mine"]
