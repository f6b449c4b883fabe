import mmap
import sys

from replaudit.sandbox.isolation import long_logs
from replaudit.sandbox.isolation.sandbox import Command
from replaudit.sandbox.isolation.supervision import supervise
from replaudit.sandbox.options import Options

LIMIT = 2**16
PRINTED = b"".join(b"pass %d\n" % number for number in range(100_000))


def test_a_log_at_the_limit_stays_whole(tmp_path):
    log = tmp_path / "log"
    log.write_bytes(PRINTED[:LIMIT])
    long_logs.free_middle(log, LIMIT)
    long_logs.shorten(log, LIMIT)
    assert (log.read_bytes(), long_logs.cut_of(log)) == (PRINTED[:LIMIT], None)


def test_a_long_log_keeps_whole_lines_from_both_ends(tmp_path):
    log = tmp_path / "log"
    log.write_bytes(PRINTED)
    assert long_logs.free_middle(log, LIMIT)
    assert long_logs.room_taken(log) <= 2 * LIMIT < log.stat().st_size == len(PRINTED)
    long_logs.shorten(log, LIMIT)
    kept, cut = log.read_bytes(), long_logs.cut_of(log)
    assert 0.99 * LIMIT < len(kept) <= LIMIT
    blank, notice = sorted(set(kept.splitlines()) - set(PRINTED.splitlines()))
    assert not blank and b"left out its middle" in notice
    for line in (b"pass 0\n", b"pass 500\n", b"pass 99000\n", b"pass 99999\n"):
        assert cut.moved(PRINTED.index(line)) == kept.index(line)
    assert kept[cut.moved(PRINTED.index(b"pass 50000\n")) :] == PRINTED[cut.end :]


def test_a_log_that_cannot_be_cut_does_not_fill_the_disk(tmp_path, monkeypatch):
    monkeypatch.delattr(mmap, "MADV_REMOVE")
    code = "import time\nprint('x\\n' * 2**20, flush=True)\ntime.sleep(60)"
    logs = [tmp_path / "stdout", tmp_path / "stderr"]
    command = Command((sys.executable, "-c", code), {}, tmp_path)
    ending = supervise(command, logs, Options(printed=LIMIT, output=2**20), lambda: 0)
    assert ending.exceeded == "printed"
    assert logs[0].stat().st_size <= LIMIT
