"""The part of a long log that is read: its end, and whatever a loop did not print over and over."""

from typing import BinaryIO, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from replaudit.exhibits.limits import MOST_LINES, MOST_PRINTED_BYTES
from replaudit.exhibits.sheet import Mask

_CHUNK_BYTES = 2**20
_LAST_BYTES = 2**18
_LAST_LINES = 5000
_REPEATS = 100
_CONTEXT = 40
_NOT_WORDS = b"0123456789.,+-eE*[]() \t\r\n"
# Enough blank lines to end a table, and to keep the next from taking its header.
_BREAK = [b"\n"] * 6


class Excerpt(NamedTuple):
    """For each of its `lines`, its number in the log and the offset of its end there.

    `left_out` counts the log's other lines.
    """

    lines: list[bytes]
    numbers: list[int]
    ends: list[int]
    left_out: int

    @property
    def text(self) -> str:
        return b"".join(self.lines).decode(errors="replace")


def excerpt(log: BinaryIO) -> Excerpt:
    """A log within the limits is read whole."""
    sizes, wordings = _measured(log)
    ends = np.cumsum(sizes, dtype=np.int64)
    kept = np.ones(len(sizes), bool)
    if len(sizes) > MOST_LINES or ends[-1:].sum() > MOST_PRINTED_BYTES:
        kept = _near(_stand_out(wordings))
        # Results come last.
        kept[-_LAST_LINES:] |= ends[-_LAST_LINES:] > ends[-1] - _LAST_BYTES
        at = np.flatnonzero(kept & (sizes <= MOST_PRINTED_BYTES))[::-1][:MOST_LINES]
        kept[:] = False
        kept[at[np.cumsum(sizes[at]) <= MOST_PRINTED_BYTES]] = True
    found = Excerpt([], [], [], len(kept) - int(kept.sum()))
    for first, end in _stretches(kept):
        start = log.seek(int(ends[first] - sizes[first]))
        lines = log.read(int(ends[end - 1]) - start).splitlines(keepends=True)
        pause = _BREAK if found.lines else []
        found.lines.extend([*pause, *lines])
        found.numbers.extend([*[first] * len(pause), *range(first + 1, end + 1)])
        found.ends.extend([*[start] * len(pause), *ends[first:end].tolist()])
    return found


def _measured(log: BinaryIO) -> tuple[NDArray[np.int32], NDArray[np.uint32]]:
    """The size of each line, and a hash of its words."""
    sizes, wordings = [np.empty(0, np.int32)], [np.empty(0, np.uint32)]
    while chunk := log.read(_CHUNK_BYTES) + log.readline():
        lines = chunk.splitlines(keepends=True)
        sizes.append(np.fromiter(map(len, lines), np.int32, len(lines)))
        words = (crc32(line.translate(None, _NOT_WORDS)) for line in lines)
        wordings.append(np.fromiter(words, np.uint32, len(lines)))
    return np.concatenate(sizes), np.concatenate(wordings)


def _stand_out(wordings: NDArray[np.uint32]) -> Mask:
    """The first and the last lines with each wording."""
    order = np.argsort(wordings, kind="stable")
    alike = wordings[order]
    same = alike[_REPEATS:] == alike[:-_REPEATS]
    rare = np.ones(len(wordings), bool)
    rare[order[_REPEATS:-_REPEATS][same[:-_REPEATS] & same[_REPEATS:]]] = False
    return rare


def _near(marked: Mask) -> Mask:
    """A table's rows may have no words, and so look like the lines of a loop."""
    near = marked.copy()
    for step in range(1, _CONTEXT + 1):
        near[step:] |= marked[:-step]
        near[:-step] |= marked[step:]
    return near


def _stretches(kept: Mask) -> list[list[int]]:
    edges = np.flatnonzero(np.diff(kept, prepend=False, append=False))
    return list(edges.reshape(-1, 2).tolist())
