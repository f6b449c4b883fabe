"""Keep the start and the end of a log that grows too long.

The recorders take a log's size for the place of the next text. So while a script runs, the middle
of its log only gives up its room on the disk, and the two ends are joined afterwards.
"""

import mmap
from contextlib import suppress
from pathlib import Path

import msgspec

from replaudit.study.inputs.text import head

_NOTICE = b"\n[The log was too long, so replaudit left out its middle here.]\n\n"
# Results come last, so the end gets most of the room.
_START_SHARE = 8


class Cut(msgspec.Struct, frozen=True):
    """What was printed from byte `start` up to byte `end` was replaced by a notice."""

    start: int
    end: int
    notice: int = len(_NOTICE)

    def moved(self, offset: int) -> int:
        """The place in the cut log of a byte that was printed, or of the next that was kept."""
        if offset < self.start:
            return offset
        return self.start + self.notice + max(offset - self.end, 0)


def cut_of(log: Path) -> Cut | None:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(head(_record(log), 1024), type=Cut)
    return None


def room_taken(log: Path) -> int:
    status = log.stat()
    return min(status.st_size, getattr(status, "st_blocks", status.st_size) * 512)


def free_middle(log: Path, limit: int) -> bool:
    """False if the log is too long, and the system or the disk has no sparse files."""
    if room_taken(log) <= 2 * limit:
        return True
    if not hasattr(mmap, "MADV_REMOVE"):
        return False
    start = (limit // _START_SHARE // mmap.PAGESIZE + 1) * mmap.PAGESIZE
    with (
        suppress(OSError, ValueError),
        log.open("r+b") as file,
        mmap.mmap(file.fileno(), 0) as pages,
    ):
        length = (len(pages) - limit - start) // mmap.PAGESIZE * mmap.PAGESIZE
        pages.madvise(mmap.MADV_REMOVE, start, length)
        return True
    return False


def shorten(log: Path, limit: int) -> None:
    """Cut a finished log to `limit` bytes of whole lines, as half a number would mislead."""
    size = log.stat().st_size
    if size <= limit:
        return
    with log.open("r+b") as file:
        start = file.read(limit // _START_SHARE).rfind(b"\n") + 1
        file.seek(size - max(limit - start - len(_NOTICE), 0))
        file.readline()
        cut, last = Cut(start, file.tell()), file.read()
        file.truncate(start)
        file.seek(start)
        file.writelines((_NOTICE, last))
    _record(log).write_bytes(msgspec.json.encode(cut))


def _record(log: Path) -> Path:
    return log.with_name(f"{log.name}.cut")
