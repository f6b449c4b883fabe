"""Run one command within its limits, and leave no process behind."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from replaudit.refusal import DiskFull
from replaudit.sandbox.isolation import long_logs
from replaudit.sandbox.isolation.sandbox import Command
from replaudit.sandbox.options import Options
from replaudit.study.inputs.text import tail

Limit = Literal["time", "memory", "processes", "printed", "output", "disk"]

MAX_PROCESSES = 1024
# A traced R function takes several times the stack, and may recurse as deep as a plain one.
_STACK_BYTES = 48 * 2**20
_POLL_SECONDS = 0.05
_TIDYING_SECONDS = 10
# The last defence against output that cannot be measured, such as a deleted file that is held open.
DISK_RESERVE = 128 * 2**20
# Measuring a folder of many files is slow, so it gets at most this share of the time.
_DISK_SHARE = 0.05
_GROWTH = 1.03
_TAIL_BYTES = 2**16


@dataclass(frozen=True)
class Ending:
    """`peak_memory` is the most bytes that its processes were seen to hold together."""

    status: int
    seconds: float
    exceeded: Limit | None
    peak_memory: int = 0


def supervise(
    command: Command,
    logs: Sequence[Path],
    options: Options,
    disk_use: Callable[[], int],
    dismissed: Callable[[], bool] = lambda: False,
    meanwhile: Callable[[float], None] = lambda seconds: None,
) -> Ending:
    """`logs` get the standard output and error. `disk_use` measures where the command writes.

    `meanwhile` is called many times a second, with the time that has passed.
    """
    watch = _Watch(logs, options, disk_use)
    _raise_stack_limit()
    with logs[0].open("ab") as stdout, logs[1].open("ab") as stderr:
        process = psutil.Popen(
            command.arguments,
            cwd=command.folder,
            env=command.variables,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
    family: set[psutil.Process] = set()
    status = exceeded = None
    try:
        while status is None and exceeded is None and not dismissed():
            meanwhile(time.monotonic() - watch.start)
            with suppress(psutil.TimeoutExpired):
                status = process.wait(_POLL_SECONDS)
            family = {each for each in family if _alive(each)} | _descendants(process)
            exceeded = watch.exceeded([process, *family]) if status is None else watch.overflowed()
    finally:
        if command.tidies:
            with suppress(psutil.Error):
                process.terminate()
                process.wait(_TIDYING_SECONDS)
        _end(process, family)
        for log in logs:
            long_logs.shorten(log, options.printed)
    seconds = time.monotonic() - watch.start
    return Ending(-1 if status is None else int(status), seconds, exceeded, watch.peak)


class _Watch:
    def __init__(self, logs: Sequence[Path], options: Options, disk_use: Callable[[], int]) -> None:
        self.logs, self.options, self.disk_use = logs, options, disk_use
        self.disk_limit = disk_use() + options.output
        self.start = self.next_disk_check = time.monotonic()
        self.peak = self._most_resident = 0

    def exceeded(self, processes: Sequence[psutil.Process]) -> Limit | None:
        now = time.monotonic()
        if now - self.start > self.options.timeout:
            return "time"
        if len(processes) > MAX_PROCESSES:
            return "processes"
        if self._memory(processes) > self.options.memory:
            return "memory"
        if self._floods_disk():
            return "printed"
        if shutil.disk_usage(self.logs[0].parent).free < DISK_RESERVE:
            return "disk"
        if now < self.next_disk_check:
            return None
        limit = self.overflowed()
        self.next_disk_check = now + (time.monotonic() - now) / _DISK_SHARE
        return limit

    def _memory(self, processes: Sequence[psutil.Process]) -> int:
        """The peak so far. Resident sizes are quick to read, but count the pages that forked
        workers share twice. So the slow measure is taken, but only where it may be a new peak."""
        resident = sum(map(_resident, processes))
        if resident > min(self._most_resident * _GROWTH, self.options.memory):
            self._most_resident = resident
            self.peak = max(self.peak, sum(map(_own_share, processes)))
        return self.peak

    def overflowed(self) -> Limit | None:
        return "output" if self.disk_use() > self.disk_limit else None

    def _floods_disk(self) -> bool:
        """Only a log that cannot be cut as it grows may stop a script."""
        taken = sum(map(long_logs.room_taken, self.logs))
        freed = [long_logs.free_middle(log, self.options.printed) for log in self.logs]
        return not all(freed) and taken > self.options.output


def _resident(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _own_share(process: psutil.Process) -> int:
    try:
        memory = process.memory_full_info()
    except psutil.Error:
        return _resident(process)
    return int(getattr(memory, "pss", memory.uss))


def _descendants(process: psutil.Process) -> set[psutil.Process]:
    with suppress(psutil.Error):
        return set(process.children(recursive=True))
    return set()


def _raise_stack_limit() -> None:
    """Commands inherit it. Where it may not be raised, they keep the usual one."""
    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    if 0 <= soft < _STACK_BYTES:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_STACK, (_STACK_BYTES, hard))


def _alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _end(process: psutil.Popen, family: set[psutil.Process]) -> None:
    family = family | _descendants(process)
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    for each in (*family, process):
        with suppress(psutil.Error):
            each.kill()
    process.wait()
    deadline = time.monotonic() + 10
    while any(map(_alive, family)) and time.monotonic() < deadline:
        time.sleep(0.01)


def check_disk_space(ending: Ending, stderr: Path, folders: Iterable[Path], allowance: int) -> None:
    """Raises `DiskFull` if a script did not fail by itself, but for the auditor's full disk.

    `allowance` is the room that the script was promised.
    """
    last = tail(stderr, _TAIL_BYTES) if ending.status else ""
    if ending.exceeded == "disk" or "Disk quota exceeded" in last:
        raise DiskFull(stderr.parent)
    # A write that failed may have been undone since, so the disk need not look full any more.
    if "No space left on device" in last:
        for folder in folders:
            if shutil.disk_usage(folder).free < allowance:
                raise DiskFull(folder)
    if shutil.disk_usage(stderr.parent).free < DISK_RESERVE:
        raise DiskFull(stderr.parent)
