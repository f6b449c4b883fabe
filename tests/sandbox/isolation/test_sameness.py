"""What ordinary studies do comes out the same in both sandboxes."""

import pytest

pytestmark = pytest.mark.usefixtures("sandbox")


def test_the_shell_and_both_languages_share_one_tmp(bench):
    files = {
        "run.sh": "echo 1 > /tmp/sh.txt\npython a.py\nRscript b.R\ncat /tmp/r.txt /tmp/copy.txt",
        "a.py": """import os, sqlite3, tempfile
open("/tmp/py.txt", "w").write(open("/tmp/sh.txt").read() + "2\\n")
os.system("cat /tmp/py.txt")
os.remove("/tmp/sh.txt")
sqlite3.connect("/tmp/a.db").execute("create table t(a)")
os.rmdir(tempfile.mkdtemp(dir="/tmp"))""",
        "b.R": """writeLines(c(readLines("/tmp/py.txt")[2], "3"), "/tmp/r.txt")
stopifnot(file.copy("/tmp/py.txt", "/tmp/copy.txt"), !file.exists("/tmp/sh.txt"))
stopifnot(file.remove("/tmp/py.txt"))
system("tail -n 1 /tmp/r.txt")
system2("echo", "a/tmp/b")""",
    }
    (run,) = bench.run(files)
    assert (run.failures, bench.written()) == ((), [])
    assert bench.printed() == "1\n2\n3\na/tmp/b\n2\n3\n1\n2\n"


def test_commands_and_defaults_find_a_capsules_folders(bench):
    files = {
        "code/run": '#!/bin/sh\ncp "${IN:-/data}/in" /results/sh\npython a.py\nRscript b.R',
        "code/a.py": 'import subprocess\nsubprocess.run(["cp", "/data/in", "/results/py"])',
        "code/b.R": 'system2("cp", c(shQuote("/data/in"), "/results/r"))',
        "data/in": "1",
    }
    bench.run(files)
    assert bench.written() == ["results/py", "results/r", "results/sh"]


@pytest.mark.parametrize("folder", ["my audits", "project"])
def test_the_place_of_the_audit_does_not_matter(bench, tmp_path, folder):
    bench.out = tmp_path / folder / "out"
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / ".env").touch()
    code = """import os, pathlib
assert not any((each / ".env").exists() for each in pathlib.Path.cwd().parents)
assert not os.system(f"echo 1 > {os.getcwd()}/made")"""
    (run,) = bench.run({"a.py": code})
    assert (run.status, bench.written()) == ("ok", ["made"])
    assert sorted(each.name for each in bench.out.iterdir()) == ["logs", "trace", "written"]


def test_a_shell_can_use_its_pipes_and_its_background_jobs(bench):
    script = """bash -c 'sort <(echo piped)'
sh -c 'for i in $(seq 100); do true & test -r run.sh || echo unreadable; done'
setsid -w sh -c 'sleep 600 & echo $$ > group'
kill -- -$(cat group) && echo stopped
cat $PWD/absent"""
    run = bench.rerun({"run.sh": script, "a.py": ""}, entries=["run.sh"]).runs[0]
    assert bench.printed() == "piped\nstopped\n"
    assert "cat: /study/absent" in run.cause


def test_sockets_are_made_while_workers_end(bench):
    code = """import socket, subprocess
workers = subprocess.Popen("for i in $(seq 200); do (true &); done", shell=True)
while workers.poll() is None:
    socket.socket().close()
print("lo" in dict(socket.if_nameindex()).values())"""
    (run,) = bench.run({"a.py": code})
    assert (run.status, bench.printed()) == ("ok", "True\n")
