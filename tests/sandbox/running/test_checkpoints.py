import os
import shutil

import pytest

from replaudit.result import Run
from replaudit.sandbox.isolation.workspace import Folders
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.causes import Cause
from replaudit.sandbox.running.checkpoints import Finished, Keeper, Origin, restore, saved

OPTIONS = Options(timeout=10, memory=2**30)
ORIGIN = Origin(began=1.0, unpacked={}, pinned=None)


def finished(*causes):
    run = Run(script="a.R", language="R", status="ok")
    return Finished(run=run, causes=causes, started=1, limits=(OPTIONS.timeout, OPTIONS.memory))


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


@pytest.fixture
def study(tmp_path):
    folders = fresh(tmp_path / "first")
    return folders.copy, Keeper(tmp_path / "store", folders.out, [folders.copy], [], 1000)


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
        restore(list(saved(tmp_path / "store", range(1, count + 1), OPTIONS)), again, [again.copy])
        assert contents(again.copy) == expected
    assert (again.copy / "log").stat().st_mtime_ns == (copy / "log").stat().st_mtime_ns
    assert not list((tmp_path / "store").rglob("same"))


def test_no_checkpoint_follows_one_that_found_no_room(tmp_path, study):
    copy, keeper = study
    keeper.keep(ORIGIN, finished())
    (copy / "large").write_text("x" * 2000)
    keeper.keep(ORIGIN, finished())
    (copy / "large").unlink()
    keeper.keep(ORIGIN, finished())
    assert len(list(saved(tmp_path / "store", range(1, 4), OPTIONS))) == 1


def test_a_script_that_met_a_limit_runs_again_under_another(tmp_path, study):
    _, keeper = study
    keeper.keep(ORIGIN, finished())
    keeper.keep(ORIGIN, finished(Cause("Too slow.", "time")))
    for options, count in ((OPTIONS, 2), (Options(timeout=20, memory=2**30), 1)):
        assert len(list(saved(tmp_path / "store", range(1, 3), options))) == count
