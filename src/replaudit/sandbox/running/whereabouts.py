"""Where a running script is, and how much of its time went on tracing, as its recorders tell it."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from replaudit.study.inputs.text import head

_NOTE = re.compile(r"(\d{1,12}) (\d{1,9}) (.*)\n")
_NOTE_BYTES = 2048
_SHORTEST_PAUSE = 2
_LONGEST_PAUSE = 30


@dataclass(frozen=True)
class Sighting:
    """`tracing` is in seconds."""

    file: str
    line: int
    tracing: float

    def place(self, script: str) -> str:
        return f"line {self.line}" + ("" if self.file == script else f" of {self.file}")


class Whereabouts:
    """Each process keeps a note in `folder`. The study could too, so only its `files` are named."""

    def __init__(self, folder: Path, files: Collection[str]) -> None:
        self.folder, self._files = folder, files
        self._notes: dict[str, Sighting] = {}

    def latest(self) -> Sighting | None:
        """The place of the youngest process that has not ended, which the others wait for."""
        with suppress(OSError):
            for path in () if self.folder.is_symlink() else self.folder.iterdir():
                if note := _NOTE.match(head(path, _NOTE_BYTES)):
                    self._notes[path.name] = Sighting(note[3], int(note[2]), int(note[1]) / 1000)
        notes = [self._notes[name] for name in sorted(self._notes)]
        running = [note for note in notes if note.line and note.file in self._files]
        if not running:
            return None
        # Processes may run side by side, so their seconds cannot be added up.
        return Sighting(running[-1].file, running[-1].line, max(note.tracing for note in notes))


class Bulletins:
    """Says where a script is: often at first, and then seldom enough for a log of many hours."""

    def __init__(
        self, script: str, log: Path, whereabouts: Whereabouts, progress: Callable[[str], None]
    ) -> None:
        self._script, self._log = script, log
        self._whereabouts, self._progress = whereabouts, progress
        self._due: float = _SHORTEST_PAUSE

    def __call__(self, seconds: float) -> None:
        if seconds < self._due:
            return
        self._due = seconds + min(max(seconds / 4, _SHORTEST_PAUSE), _LONGEST_PAUSE)
        seen = self._whereabouts.latest()
        doing = f"at {seen.place(self._script)}" if seen else "still running"
        elapsed = timedelta(seconds=int(seconds))
        self._progress(f"{self._script} is {doing} after {elapsed}. Log: {self._log}")
