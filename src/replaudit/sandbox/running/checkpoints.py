"""What each finished script left, kept so that a later rerun can go on from the next one.

A checkpoint is a folder. It has whatever its script changed in the study's copy, the trace, the
logs and the pins. Laid over a fresh copy in their order, checkpoints give back the files as they
stood between two scripts.

What would take long to copy is kept as a hard link, which costs nothing. A later script may write
over such a file, so each is checked before it is used.
"""

import hashlib
import json
import os
import shutil
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from replaudit.result import Run
from replaudit.sandbox.environments.preparation import Prepared
from replaudit.sandbox.isolation import workspace
from replaudit.sandbox.isolation.workspace import Folders
from replaudit.sandbox.options import Options

_RECORD = "script.json"
_LONGEST_ENDING = 16
# Copying gets a few hundredths of a script's time. Each file takes as long as so many more bytes.
_ALWAYS_COPIED = 2**23
_COPIED_EACH_SECOND = 2**24
_EACH_FILE = 2**16
_MOST_COPIED = 2**30


class _Entry(NamedTuple):
    """A file, a link or a folder. The last has only its `mode`."""

    mode: int
    size: int = 0
    modified: int = 0


class Origin(Struct, frozen=True, kw_only=True):
    """What the scripts of one rerun share. `unpacked` has the time of each file out of a zip."""

    began: float
    unpacked: dict[str, int]
    pinned: tuple[int, str] | None


class Finished(Struct, frozen=True, kw_only=True):
    """How a script ended. `started` is in nanoseconds, and `limits` are of time and memory."""

    run: Run
    started: int
    limits: tuple[float, int]


class _Record(Struct, frozen=True, kw_only=True):
    """`follows` is the start of the run before it. A file is numbered by its place in `changed`."""

    origin: Origin
    finished: Finished
    follows: int | None
    changed: dict[str, _Entry]
    removed: tuple[str, ...]


class Checkpoint(Struct, frozen=True):
    folder: Path
    record: _Record

    def files(self) -> Iterator[tuple[str, _Entry, Path]]:
        for at, (name, entry) in enumerate(self.record.changed.items()):
            yield name, entry, self.folder / f"{at}{os.path.splitext(name)[1][:_LONGEST_ENDING]}"


def place(store: Path, prepared: Prepared, options: Options, second: bool) -> Path:
    """Each set of conditions has its own checkpoints, so a resumed audit finds its retries too."""
    versions = {name: (i.version, dict(i.versions)) for name, i in prepared.interpreters.items()}
    asked = (options.era, sorted(options.dated), options.old_sampler, sorted(options.extras))
    text = json.dumps([versions, asked, second], sort_keys=True, default=str)
    return store / hashlib.sha256(text.encode()).hexdigest()[:16]


def count_in(store: Path) -> int:
    return len(list(store.glob(f"*/*/{_RECORD}")))


def continued(first: Sequence[Checkpoint], folder: Path, options: Options) -> list[Checkpoint]:
    """The `first`, and those in the folder that go on from them.

    They end before a script that met a limit which has since been changed.
    """
    found = list(first)
    with suppress(OSError, ValueError, msgspec.ValidationError):
        while True:
            own = folder / str(len(found) + 1)
            record = msgspec.convert(json.loads((own / _RECORD).read_bytes()), _Record)
            limited = any(each.kind in ("time", "memory") for each in record.finished.run.failures)
            lifted = limited and record.finished.limits != (options.timeout, options.memory)
            if lifted or record.follows != _last_start(found):
                break
            found.append(Checkpoint(own, record))
    return intact(found)


def intact(checkpoints: Sequence[Checkpoint]) -> list[Checkpoint]:
    """Up to the last at which all the files can still be given back."""
    spoilt: set[str] = set()
    count = 0
    for number, checkpoint in enumerate(checkpoints, 1):
        spoilt.difference_update(checkpoint.record.removed, checkpoint.record.changed)
        spoilt.update(name for name, entry, kept in checkpoint.files() if not _holds(kept, entry))
        count = count if spoilt else number
    return list(checkpoints[:count])


def restore(checkpoints: Sequence[Checkpoint], folders: Folders, parts: Sequence[Path]) -> None:
    """Lay them over a fresh copy of the study.

    An audit's folder may come from anyone, so no link is followed and only the `parts` are changed.
    """
    latest: dict[str, tuple[_Entry, Path]] = {}
    for checkpoint in checkpoints:
        for name in checkpoint.record.removed:
            latest.pop(name, None)
            if _is_inside(target := folders.located(name), parts):
                workspace.remove(target)
        latest |= {name: (entry, kept) for name, entry, kept in checkpoint.files()}
    for name, (entry, kept) in sorted(latest.items()):
        target = folders.located(name)
        if _is_inside(target, [folders.copy] if stat.S_ISLNK(entry.mode) else parts):
            workspace.remove(target)
            if stat.S_ISDIR(entry.mode):
                target.mkdir()
            else:
                _copy(kept, target, entry)


def redate(copy: Path, now: Mapping[str, int], before: Mapping[str, int]) -> None:
    """A file that is unpacked anew would pass for one that the earlier scripts wrote."""
    for name in now.keys() & before.keys():
        os.utime(copy / name, ns=(before[name], before[name]), follow_symlinks=False)


class Keeper:
    """Adds a checkpoint to `made` after each script, until that fails. It watches `parts`."""

    def __init__(
        self, folder: Path, out: Path, parts: Sequence[Path], made: list[Checkpoint]
    ) -> None:
        self._folder, self._out, self._made = folder, out, made
        self._parts = [part.relative_to(out).as_posix() for part in parts]
        self._room = min(_MOST_COPIED, shutil.disk_usage(out).free // 4)
        self._linked: dict[str, Path] = {}
        self._before: dict[str, tuple[_Entry, int]] | None = None
        with suppress(OSError):
            # These rest on a run of the next script, which is now made again.
            for stale in folder.glob("*"):
                if not stale.name.isdecimal() or int(stale.name) > len(made):
                    workspace.remove(stale)
            self._before = _listing(out, self._parts)

    def keep(self, origin: Origin, finished: Finished, last: bool = False) -> None:
        """No script will write over what the `last` one left."""
        before, self._before = self._before, None
        if before is None:
            return
        folder = self._folder / str(len(self._made) + 1)
        allowed = 0 if last else _ALWAYS_COPIED + finished.run.seconds * _COPIED_EACH_SECOND
        try:
            now = _listing(self._out, self._parts)
            changed = [(name, each[0]) for name, each in now.items() if before.get(name) != each]
            record = _Record(
                origin=origin,
                finished=finished,
                follows=_last_start(self._made),
                changed=dict(sorted(changed, key=lambda pair: pair[1].size)),
                removed=tuple(sorted(before.keys() - now.keys())),
            )
            checkpoint = Checkpoint(folder, record)
            linked = self._fill(checkpoint, allowed)
            # Making a link counts as a change to its file.
            now |= _listing(self._out, list(linked))
            # This comes last, so a checkpoint that a kill cut short does not count.
            (folder / _RECORD).write_text(json.dumps(msgspec.to_builtins(record)), encoding="ascii")
        except OSError:
            # A study may leave a file that cannot be read. The audit goes on without checkpoints.
            workspace.remove(folder)
            return
        # A link to a file that the study has replaced would hold on to its room.
        for name in self._linked.keys() & {*record.changed, *record.removed}:
            self._linked.pop(name).unlink(missing_ok=True)
        self._linked |= linked
        self._made.append(checkpoint)
        self._before = now

    def _fill(self, checkpoint: Checkpoint, allowed: float) -> dict[str, Path]:
        """Copy the `allowed` bytes, and give the files that were linked instead."""
        checkpoint.folder.mkdir(parents=True)
        linked = {}
        for name, entry, kept in checkpoint.files():
            if stat.S_ISDIR(entry.mode):
                continue
            allowed -= entry.size + _EACH_FILE
            if stat.S_ISREG(entry.mode) and (allowed < 0 or entry.size > self._room):
                try:
                    os.link(self._out / name, kept)
                except OSError:
                    # Some disks have no hard links.
                    if entry.size > self._room:
                        raise
                else:
                    linked[name] = kept
                    continue
            self._room -= entry.size
            _copy(self._out / name, kept, entry)
        return linked


def _last_start(checkpoints: Sequence[Checkpoint]) -> int | None:
    return checkpoints[-1].record.finished.started if checkpoints else None


def _listing(top: Path, names: Sequence[str]) -> dict[str, tuple[_Entry, int]]:
    """Everything at or below some names, each with the time of its last change of any kind."""
    found = {}
    waiting, prefix = list(names), f"{top}/"
    while waiting:
        name = waiting.pop()
        status = os.lstat(prefix + name)
        if stat.S_ISDIR(mode := status.st_mode):
            found[name] = _Entry(stat.S_IFDIR), 0
            waiting += [f"{name}/{each}" for each in os.listdir(prefix + name)]
        elif stat.S_ISREG(mode) or stat.S_ISLNK(mode):
            found[name] = _Entry(mode, status.st_size, status.st_mtime_ns), status.st_ctime_ns
    return found


def _holds(kept: Path, entry: _Entry) -> bool:
    with suppress(OSError):
        status = kept.lstat()
        found = stat.S_IFMT(status.st_mode), status.st_size, status.st_mtime_ns
        return found == (stat.S_IFMT(entry.mode), entry.size, entry.modified)
    return stat.S_ISDIR(entry.mode)


def _copy(source: Path, target: Path, entry: _Entry) -> None:
    shutil.copyfile(source, target, follow_symlinks=False)
    if stat.S_ISREG(entry.mode):
        target.chmod(entry.mode & 0o777)
    os.utime(target, ns=(entry.modified, entry.modified), follow_symlinks=False)


def _is_inside(path: Path, tops: Sequence[Path]) -> bool:
    folder = path.parent
    plain = ".." not in path.parts and os.path.realpath(folder) == str(folder) and folder.is_dir()
    return plain and any(map(folder.is_relative_to, tops))
