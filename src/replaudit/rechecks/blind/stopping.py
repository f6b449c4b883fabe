"""Watch a blind rerun's trace as it grows, to stop the run after the last score that is wanted."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import msgspec

from replaudit.study.inputs import tree

_BYTES_A_LOOK = 4 * 2**20
_UNBLOCKED = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)

_Place = tuple[str, str, int]
"""The number of a script's run, a file and a line."""


class _Heading(msgspec.Struct):
    event: str
    id: int
    file: str = ""
    line: int = 0


class _Measures:
    """The ids of the `measure` events at each place, read from where the last look ended."""

    def __init__(self, trace: Path) -> None:
        self._trace = trace
        self._read: Counter[Path] = Counter()
        self.at: dict[_Place, list[int]] = defaultdict(list)
        self.untraced: list[int] = []
        self.processes: dict[_Place, set[Path]] = defaultdict(set)

    def update(self, most: int = -1) -> "_Measures":
        for path in filter(tree.is_plain, self._trace.glob("*.jsonl")):
            for line in self._new_lines(path, most):
                with suppress(msgspec.DecodeError, UnicodeDecodeError):
                    event = msgspec.json.decode(line, type=_Heading)
                    if event.event == "untraced":
                        self.untraced.append(event.id)
                    elif event.event == "measure":
                        place = path.name.partition("-")[0], event.file, event.line
                        self.at[place].append(event.id)
                        self.processes[place].add(path)
        return self

    def _new_lines(self, path: Path, most: int) -> list[bytes]:
        """The study may swap the file for a pipe or a link at any time, or write without end."""
        with suppress(OSError), open(os.open(path, _UNBLOCKED), "rb") as file:
            file.seek(self._read[path])
            *lines, rest = file.read(most).split(b"\n")
            self._read[path] = file.tell() - len(rest)
            return lines
        return []


class Finish:
    def __init__(self, first_trace: Path, scores: Collection[int]) -> None:
        first = _Measures(first_trace).update()
        self._wanted: dict[_Place, tuple[int, bool]] = {}
        self._is_countable = True
        self._seen: _Measures | None = None
        for place, ids in first.at.items():
            turns = [turn for turn, number in enumerate(ids, 1) if number in scores]
            if turns:
                # Workers deliver their passes in any order, so all of those are waited for.
                last = turns[-1] if len(first.processes[place]) == 1 else len(ids)
                self._wanted[place] = last, _is_saved(first_trace, ids[last - 1])
                # The rerun may trace more of the passes in between, so no count says when to stop.
                self._is_countable &= not any(ids[0] < n < ids[last - 1] for n in first.untraced)

    def reached(self, trace: Path) -> bool:
        if not self._is_countable:
            return False
        self._seen = seen = (self._seen or _Measures(trace)).update(_BYTES_A_LOOK)
        return all(
            len(ids := seen.at[place]) >= last and (not saved or _is_saved(trace, ids[last - 1]))
            for place, (last, saved) in self._wanted.items()
        )


def _is_saved(trace: Path, event: int) -> bool:
    """A sample's columns are written after its values."""
    with suppress(OSError):
        return (trace / f"{event}.columns").stat().st_size > 0
    return False
