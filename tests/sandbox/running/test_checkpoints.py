import os
import shutil
from unittest.mock import Mock

import pytest

from replaudit.result import Failure, Run
from replaudit.sandbox.isolation.workspace import Folders
from replaudit.sandbox.options import Options
from replaudit.sandbox.running import checkpoints
from replaudit.sandbox.running.checkpoints import Finished, Keeper, Origin, continued, restore

OPTIONS = Options(timeout=10, memory=2**30)
ORIGIN = Origin(began=1.0, unpacked={}, pinned=None)


def finished(*causes, started=1):
    run = Run(script="a.R", language="R", status="ok", failures=causes)
    return Finished(run=run, started=started, limits=(OPTIONS.timeout, OPTIONS.memory))


def fresh(out):
    folders = Folders(out, out)
    (folders.copy / "data").mkdir(parents=True)
    for name in ("data/raw.csv", "notes", "same"):
        (folders.copy / name).write_text("shipped")
    return folders


def contents(top):
    def content(path):
        return os.readlink(path) if path.is_symlink() else path.is_dir() or path.read_text()

    return {path.relative_to(top): content(path) for path in top.rglob("*")}


def saved(home, options=OPTIONS):
    return continued([], home / "store", options)


@pytest.fixture
def study(tmp_path):
    folders = fresh(tmp_path / "first")
    return folders.copy, Keeper(tmp_path / "store", folders.out, [folders.copy], [])


def test_checkpoints_give_back_the_files_between_two_scripts(tmp_path, study):
    copy, keeper = study
    shutil.rmtree(copy / "data")
    (copy / "data").symlink_to("notes")
    (copy / "notes").unlink()
    (copy / "notes/empty").mkdir(parents=True)
    (copy / "log").write_text("1")
    keeper.keep(ORIGIN, finished())
    after_one = contents(copy)
    (copy / "log").write_text("12")
    (copy / "data").unlink()
    keeper.keep(ORIGIN, finished())
    for count, expected in ((1, after_one), (2, contents(copy))):
        again = fresh(tmp_path / f"again-{count}")
        restore(saved(tmp_path)[:count], again, [again.copy])
        assert contents(again.copy) == expected
    assert (again.copy / "log").stat().st_mtime_ns == (copy / "log").stat().st_mtime_ns
    assert not any("scratch/study/same" in each.record.changed for each in saved(tmp_path))


def test_no_checkpoint_follows_one_that_failed(tmp_path, study, monkeypatch):
    copy, keeper = study
    keeper.keep(ORIGIN, finished())
    (copy / "table").write_text("1")
    with monkeypatch.context() as patched:
        patched.setattr(shutil, "copyfile", Mock(side_effect=OSError))
        keeper.keep(ORIGIN, finished())
    keeper.keep(ORIGIN, finished())
    assert len(saved(tmp_path)) == 1


def test_a_large_file_takes_no_room_and_is_never_given_back_changed(tmp_path, study, monkeypatch):
    monkeypatch.setattr(checkpoints, "_ALWAYS_COPIED", 2**18)
    copy, keeper = study
    large, small = copy / "large", copy / "small"
    keeper.keep(ORIGIN, finished())
    large.write_text("x" * 2**20)
    small.write_text("1")
    keeper.keep(ORIGIN, finished())
    small.write_text("damaged")
    keeper.keep(ORIGIN, finished())
    assert (large.stat().st_nlink, small.stat().st_nlink) == (2, 1)
    again = fresh(tmp_path / "again")
    restore(saved(tmp_path)[:2], again, [again.copy])
    assert [(again.copy / name).stat().st_size for name in ("large", "small")] == [2**20, 1]

    large.write_text("half written")
    assert len(saved(tmp_path)) == 1
    large.unlink()
    keeper.keep(ORIGIN, finished())
    assert (len(saved(tmp_path)), len(checkpoints.intact(saved(tmp_path)[:3]))) == (4, 1)
    assert not any(b"half" in path.read_bytes() for path in tmp_path.glob("store/*/*"))


def test_a_checkpoint_goes_on_only_from_the_run_that_it_followed(tmp_path, study):
    copy, keeper = study
    for started in (1, 2):
        keeper.keep(ORIGIN, finished(started=started))
    other = []
    Keeper(tmp_path / "other", tmp_path / "first", [copy], other).keep(ORIGIN, finished(started=3))
    assert len(continued(saved(tmp_path)[:1], tmp_path / "store", OPTIONS)) == 2
    assert continued(other, tmp_path / "store", OPTIONS) == other


def test_a_script_that_met_a_limit_runs_again_under_another(tmp_path, study):
    _, keeper = study
    keeper.keep(ORIGIN, finished())
    keeper.keep(ORIGIN, finished(Failure(message="Too slow.", kind="time")))
    for options, count in ((OPTIONS, 2), (Options(timeout=20, memory=2**30), 1)):
        assert len(saved(tmp_path, options)) == count
