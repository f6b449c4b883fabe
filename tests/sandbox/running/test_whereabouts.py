import os
import re
from pathlib import Path

import pytest

from replaudit.sandbox.running.whereabouts import Bulletins, Sighting, Whereabouts


def test_only_a_place_in_the_study_is_believed(tmp_path):
    (tmp_path / "1-2").write_text("0 3 a value of the data\n")
    (tmp_path / "1-3").write_bytes(b"\xff")
    os.mkfifo(tmp_path / "1-4")
    assert Whereabouts(tmp_path, {"a.R"}).latest() is None


def test_a_script_is_where_its_running_child_is(tmp_path):
    whereabouts = Whereabouts(tmp_path, {"a.R", "my fit.py"})
    (tmp_path / "1-2").write_text("500 3 a.R\n")
    (tmp_path / "2-7").write_text("4000 9 my fit.py\n")
    assert whereabouts.latest() == Sighting("my fit.py", 9, 4)
    (tmp_path / "2-7").write_text("6000 0 \nmy fit.py\n")
    assert whereabouts.latest() == Sighting("a.R", 3, 6)


def test_a_long_run_is_told_twice_a_minute(tmp_path):
    (tmp_path / "1-2").write_text("0 12 fit.R\n")
    told = []
    tell = Bulletins("a.R", Path("a.stdout"), Whereabouts(tmp_path, {"fit.R"}), told.append)
    for seconds in range(3600):
        tell(seconds)
    assert told[0] == "a.R is at line 12 of fit.R after 0:00:02. Log: a.stdout"
    assert 120 <= len(told) <= 140


WAITING = {
    "a.py": "import time\ndef wait(seconds):\n    time.sleep(seconds)\nwait(0)\nwait(600)",
    "a.R": "wait <- function(seconds) {\n  x <- 1\n  Sys.sleep(seconds)\n}\nwait(600)",
}


@pytest.mark.parametrize("script", WAITING)
def test_a_time_out_names_the_line_and_does_not_take_waiting_for_tracing(bench, capsys, script):
    (run,) = bench.run({script: WAITING[script]}, timeout=6)
    assert (run.status, run.line) == ("timeout", 3)
    assert "last seen at line 3" in run.cause
    assert int(re.search(r"(\d+)%", run.cause)[1]) < 50
    log = re.search(rf"{script} is at line 3 after 0:00:0\d. Log: (.*)", capsys.readouterr().out)
    assert Path(log[1]).is_file()


def test_a_time_out_does_not_take_printing_for_tracing(bench):
    flood = "import itertools\nfor _ in itertools.count():\n    print('x' * 50_000)"
    (run,) = bench.run({"a.py": flood}, timeout=4)
    assert run.status == "timeout"
    assert int(re.search(r"(\d+)%", run.cause)[1]) < 50
