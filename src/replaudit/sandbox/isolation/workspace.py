"""The copy that a study runs on, and what is kept of it. No link that a study left is followed."""

import filecmp
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from replaudit.refusal import Refusal
from replaudit.study.inputs import tree

MOUNTED = Path("/study")
_COPY = re.compile(r"(?<![\w./])/[^\s\"'\u2018\u2019]*?/scratch/study\b")
_SPLITS_IN_A_SHELL = re.compile(r"[^\w@+,./-]")
_BLOCK = 4096
_MAX_PATH = 1024


class Folders:
    """Where a rerun works. `temporary` is elsewhere, as R allows no space in its path.

    A copy that cannot be `mounted` lies there too if `out` would trip the study up, and `out` then
    has a link to it.
    """

    def __init__(self, out: Path, temporary: Path, mounted: bool = True) -> None:
        self.out = out
        self.temporary = temporary
        self.trace = out / "trace"
        self.logs = out / "logs"
        self.written = out / "written"
        self.scratch = out / "scratch"
        self.is_aside = not mounted and _trips_up(out)
        self.copy = self.located("scratch/study")
        self.code = temporary / "replaudit-code"
        self.commands = temporary / "replaudit-commands"

    def located(self, name: str) -> Path:
        """The real place of a path that is relative to `out`."""
        return (
            self.temporary if self.is_aside and name.startswith("scratch/") else self.out
        ) / name


def _trips_up(out: Path) -> bool:
    """Studies put their folder into commands unquoted, and dotenv opens a file in any above it."""
    has_settings = any(os.path.isfile(folder / ".env") for folder in out.parents)
    return has_settings or bool(_SPLITS_IN_A_SHELL.search(str(out)))


def as_mounted(message: str) -> str:
    """A message reads the same under any sandbox, and names no folder of the auditor's."""
    return _COPY.sub(str(MOUNTED), message)


@contextmanager
def laid_out(out: Path, mounted: bool) -> Iterator[Folders]:
    """However the rerun ends, only the trace, the logs and the written files are left."""
    with scratch() as temporary:
        folders = Folders(out, temporary, mounted)
        for folder in (folders.trace, folders.logs, folders.written):
            folder.mkdir()
        try:
            folders.copy.parent.mkdir()
            if folders.is_aside:
                folders.scratch.symlink_to(folders.copy.parent)
            yield folders
        finally:
            remove(folders.scratch)
            _tidy_trace(folders.trace)


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder that goes even if untrusted code nested it too deeply to be named."""
    folder = Path(tempfile.mkdtemp(prefix="replaudit-")).resolve()
    try:
        yield folder
    finally:
        remove(folder)


def copy_study(root: Path, copy: Path, out: Path) -> None:
    """Make a writable copy, without `out` if that lies inside the study."""
    paths = list(tree.walk(root, without=out))
    size = sum(path.lstat().st_size for path in paths)
    copy.mkdir(parents=True)
    if size > shutil.disk_usage(copy).free:
        disk, setting = (out, "--out") if copy.is_relative_to(out) else (copy.parents[2], "TMPDIR")
        raise Refusal(
            f"A copy of the study takes {size / 2**30:.1f} GiB, and {disk} has less room. "
            f"Choose another disk with {setting}."
        )
    for path in paths:
        try:
            _copy_entry(path, root, copy)
        except OSError as error:
            raise Refusal(
                f"{path} cannot be copied: {error.strerror}. Check its permissions."
            ) from error


def write_twins(twins: Mapping[str, str], folder: Path) -> None:
    """The plain code of each document, under the document's own path."""
    folder.mkdir()
    for path, code in twins.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(code, encoding="utf-8", errors="replace")


def _copy_entry(path: Path, root: Path, copy: Path) -> None:
    target = copy / path.relative_to(root)
    status = path.lstat()
    if stat.S_ISDIR(status.st_mode):
        target.mkdir()
    elif stat.S_ISREG(status.st_mode):
        shutil.copyfile(path, target)
        target.chmod(0o755 if status.st_mode & stat.S_IXUSR else 0o644)
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
    elif stat.S_ISLNK(status.st_mode):
        pointed = Path(os.path.realpath(path))
        if pointed.is_relative_to(root):
            target.symlink_to(os.path.relpath(pointed, path.parent))


def disk_use(*folders: Path) -> int:
    """Bytes in folders that a running study may be changing. Empty files take room too."""
    total = 0
    waiting = [os.fspath(folder) for folder in folders]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                with suppress(OSError):
                    total += max(entry.stat(follow_symlinks=False).st_size, _BLOCK)
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
    return total


def keep_written(
    root: Path, copy: Path, written: Path, room: int, unpacked: Mapping[Path, int]
) -> dict[str, int]:
    """Move the regular files that the study wrote, smallest first, while there is room.

    A file that it wrote again with the same bytes counts as written. Returns the time of each
    one's last change, also of those that found no room. `unpacked` has the time of each file that
    came out of a zip before the run.
    """
    changed = {}
    files = [(path, status) for path, status in _entries(copy) if stat.S_ISREG(status.st_mode)]
    for path, status in sorted(files, key=lambda pair: pair[1].st_size):
        name = path.relative_to(copy)
        path.chmod(0o644)
        if _same_time(unpacked.get(path), status) or _untouched(path, status, root / name):
            continue
        changed[name.as_posix()] = status.st_mtime_ns
        if status.st_size <= room:
            room -= status.st_size
            (written / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, written / name)
    return changed


def _same_time(nanoseconds: int | None, status: os.stat_result) -> bool:
    """R rounds the time of a shipped file that its recorder puts back."""
    return nanoseconds is not None and abs(nanoseconds - status.st_mtime_ns) < 2000


def _untouched(path: Path, status: os.stat_result, original: Path) -> bool:
    return (
        os.path.isfile(original)
        and _same_time(original.stat().st_mtime_ns, status)
        and filecmp.cmp(path, original)
    )


def _tidy_trace(trace: Path) -> None:
    """Leave only regular files, and none that could unpack to any size. The side records go too."""
    trace.chmod(0o755)
    for path in list(trace.iterdir()):
        if stat.S_ISREG(path.lstat().st_mode) and path.suffix != ".gz":
            path.chmod(0o644)
        else:
            remove(path)


def remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    for entry, status in reversed(list(_entries(path))):
        if stat.S_ISDIR(status.st_mode):
            entry.rmdir()
        else:
            entry.unlink()
    path.rmdir()


def _entries(top: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Everything below a folder that no process is using, each folder before its content.

    Folders that the study locked are opened, and those nested too deeply to be named are moved up.
    """
    waiting = [top]
    while waiting:
        folder = waiting.pop()
        folder.chmod(0o755)
        for path in list(folder.iterdir()):
            status = path.lstat()
            if stat.S_ISDIR(status.st_mode):
                if len(os.fsencode(path)) - len(os.fsencode(top)) > _MAX_PATH:
                    path.chmod(0o755)
                    path = path.rename(top / f"deep-{os.urandom(8).hex()}")
                waiting.append(path)
            yield path, status
