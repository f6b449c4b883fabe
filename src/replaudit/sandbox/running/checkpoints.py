"""What each finished script left, kept so that a later rerun can go on from the next one.

A checkpoint is a folder. It has a copy of whatever its script changed in the study's copy, the
trace, the logs and the pins. Laid over a fresh copy in their order, checkpoints give back the files
as they stood between two scripts.
"""

import hashlib
import json
import os
import shutil
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from replaudit.result import Run
from replaudit.sandbox.environments.preparation import Prepared
from replaudit.sandbox.isolation import workspace
from replaudit.sandbox.isolation.workspace import Folders
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.causes import Cause

_RECORD = "script.json"

_Listing = dict[str, tuple[int, ...]]


class Origin(Struct, frozen=True, kw_only=True):
    """What the scripts of one rerun share. `unpacked` has the time of each file out of a zip."""

    began: float
    unpacked: dict[str, int]
    pinned: tuple[int, str] | None


class Finished(Struct, frozen=True, kw_only=True):
    """How a script ended. `started` is in nanoseconds, and `limits` are of time and memory."""

    run: Run
    causes: tuple[Cause, ...]
    started: int
    limits: tuple[float, int]


class _Record(Struct, frozen=True, kw_only=True):
    origin: Origin
    finished: Finished
    removed: tuple[str, ...]


class Checkpoint(Struct, frozen=True):
    folder: Path
    record: _Record


def place(store: Path, prepared: Prepared, options: Options, second: bool) -> Path:
    """Each set of conditions has its own checkpoints, so a resumed audit finds its retries too."""
    versions = {name: (i.version, dict(i.versions)) for name, i in prepared.interpreters.items()}
    asked = (options.era, sorted(options.dated), options.old_sampler, sorted(options.extras))
    text = json.dumps([versions, asked, second], sort_keys=True, default=str)
    return store / hashlib.sha256(text.encode()).hexdigest()[:16]


def saved(folder: Path, numbers: range, options: Options) -> Iterator[Checkpoint]:
    """Up to the first script that has none, or that met a limit which has since been changed."""
    for number in numbers:
        try:
            content = json.loads((folder / str(number) / _RECORD).read_bytes())
            record = msgspec.convert(content, _Record)
        except (OSError, ValueError, msgspec.ValidationError):
            return
        limited = any(cause.kind in ("time", "memory") for cause in record.finished.causes)
        if limited and record.finished.limits != (options.timeout, options.memory):
            return
        yield Checkpoint(folder / str(number), record)


def restore(checkpoints: Sequence[Checkpoint], folders: Folders, parts: Sequence[Path]) -> None:
    """Lay them over a fresh copy of the study.

    An audit's folder may come from anyone, so no link is followed and only the `parts` are changed.
    """
    out = folders.out
    for checkpoint in checkpoints:
        for name in checkpoint.record.removed:
            if _is_inside(out / name, parts):
                workspace.remove(out / name)
        files = checkpoint.folder / "files"
        for name, (mode, *_) in _listing(files, os.listdir(files)).items():
            target = out / name
            there = stat.S_ISDIR(mode) and target.is_dir() and not target.is_symlink()
            if not there and _is_inside(target, [folders.copy] if stat.S_ISLNK(mode) else parts):
                workspace.remove(target)
                _copy(files / name, target, mode)


def redate(copy: Path, now: Mapping[str, int], before: Mapping[str, int]) -> None:
    """A file that is unpacked anew would pass for one that the earlier scripts wrote."""
    for name in now.keys() & before.keys():
        os.utime(copy / name, ns=(before[name], before[name]), follow_symlinks=False)


class Keeper:
    """Adds a checkpoint to `made` after each script, until one finds no room.

    It watches the `parts` of `out`, and a checkpoint may take `room` bytes.
    """

    def __init__(
        self, folder: Path, out: Path, parts: Sequence[Path], made: list[Checkpoint], room: int
    ) -> None:
        self._folder, self._out, self._made, self._room = folder, out, made, room
        self._parts = [part.relative_to(out).as_posix() for part in parts]
        self._before: _Listing | None = None
        with suppress(OSError):
            # These rest on a run of the next script, which is now made again.
            for stale in folder.glob("*"):
                if not stale.name.isdecimal() or int(stale.name) > len(made):
                    workspace.remove(stale)
            self._before = _listing(out, self._parts)

    def keep(self, origin: Origin, finished: Finished) -> None:
        before, self._before = self._before, None
        if before is None:
            return
        folder = self._folder / str(len(self._made) + 1)
        try:
            now = _listing(self._out, self._parts)
            changed = {name: each for name, each in now.items() if before.get(name) != each}
            size = sum(size for _, size, *_ in changed.values())
            if size > min(self._room, shutil.disk_usage(self._out).free // 4):
                return
            (folder / "files").mkdir(parents=True)
            for name, (mode, *_) in changed.items():
                _copy(self._out / name, folder / "files" / name, mode)
            removed = tuple(sorted(before.keys() - now.keys()))
            record = _Record(origin=origin, finished=finished, removed=removed)
            # This comes last, so a checkpoint that a kill cut short does not count.
            (folder / _RECORD).write_text(json.dumps(msgspec.to_builtins(record)), encoding="ascii")
        except OSError:
            # A study may leave a file that cannot be read. The audit goes on without checkpoints.
            workspace.remove(folder)
            return
        self._made.append(Checkpoint(folder, record))
        self._before = now


def _listing(top: Path, parts: Sequence[str]) -> _Listing:
    """The mode, size and times of each file and link, and each folder before its content."""
    found: _Listing = {}
    waiting = list(parts)
    while waiting:
        name = waiting.pop()
        path = os.path.join(top, name)
        status = os.lstat(path)
        if stat.S_ISDIR(status.st_mode):
            found[name] = (stat.S_IFDIR, 0)
            waiting += [f"{name}/{each}" for each in os.listdir(path)]
        elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            found[name] = (status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return found


def _copy(source: Path, target: Path, mode: int) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if stat.S_ISDIR(mode):
        target.mkdir()
    else:
        shutil.copy2(source, target, follow_symlinks=False)


def _is_inside(path: Path, tops: Sequence[Path]) -> bool:
    folder = path.parent
    plain = ".." not in path.parts and os.path.realpath(folder) == str(folder) and folder.is_dir()
    return plain and any(map(folder.is_relative_to, tops))
