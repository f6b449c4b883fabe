"""Tell a script that failed by itself from one that the auditor's full disk stopped."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from replaudit.refusal import DiskFull
from replaudit.sandbox.isolation.supervision import DISK_RESERVE, Ending

_TAIL_BYTES = 2**16


def check(ending: Ending, stderr: Path, folders: Iterable[Path], allowance: int) -> None:
    """Raises `DiskFull`. `allowance` is the room that the script was promised."""
    if ending.exceeded == "disk":
        raise DiskFull(stderr.parent)
    with stderr.open("rb") as log:
        log.seek(max(0, stderr.stat().st_size - _TAIL_BYTES))
        tail = log.read() if ending.status else b""
    if b"Disk quota exceeded" in tail:
        raise DiskFull(stderr.parent)
    # A write that failed may have been undone since, so the disk need not look full any more.
    if b"No space left on device" in tail:
        for folder in folders:
            if shutil.disk_usage(folder).free < allowance:
                raise DiskFull(folder)
    if shutil.disk_usage(stderr.parent).free < DISK_RESERVE:
        raise DiskFull(stderr.parent)
