"""Tell a script that failed by itself from one that the auditor's full disk stopped."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from replaudit.refusal import DiskFull
from replaudit.sandbox.isolation.supervision import DISK_RESERVE, Ending
from replaudit.study.inputs.text import tail

_TAIL_BYTES = 2**16


def check(ending: Ending, stderr: Path, folders: Iterable[Path], allowance: int) -> None:
    """Raises `DiskFull`. `allowance` is the room that the script was promised."""
    if ending.exceeded == "disk":
        raise DiskFull(stderr.parent)
    last = tail(stderr, _TAIL_BYTES) if ending.status else ""
    if "Disk quota exceeded" in last:
        raise DiskFull(stderr.parent)
    # A write that failed may have been undone since, so the disk need not look full any more.
    if "No space left on device" in last:
        for folder in folders:
            if shutil.disk_usage(folder).free < allowance:
                raise DiskFull(folder)
    if shutil.disk_usage(stderr.parent).free < DISK_RESERVE:
        raise DiskFull(stderr.parent)
