"""Look at pictures within a budget of time, and at each only once."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from replaudit.exhibits.figures.limits import MOST_SECONDS, MOST_SECONDS_EACH
from replaudit.exhibits.figures.views import Job, View
from replaudit.study.inputs.digests import digest

_TOO_SLOW = View(cause="It takes too long to draw. Open the file itself.")
_NO_TIME = View(cause="The time for previews was used up. Open the file itself.")
_MOST_REMEMBERED = 5000

# An audit is put together again after each retry, mostly of the same pictures.
_remembered: dict[tuple[str, str, int], View] = {}


class Viewer:
    def __init__(self) -> None:
        self._seconds: float = MOST_SECONDS
        self._digests: dict[Path, str] = {}
        if len(_remembered) > _MOST_REMEMBERED:
            _remembered.clear()

    def digest(self, path: Path) -> str:
        """Of the file's bytes."""
        if path not in self._digests:
            self._digests[path] = digest(path)
        return self._digests[path]

    def views(self, kind: Literal["outline", "whole"], paths: Sequence[Path]) -> dict[Path, View]:
        jobs = [Job(kind, os.fsencode(path)) for path in paths]
        return dict(zip(paths, self._done(jobs), strict=True))

    def pages(self, paper: Path, numbers: Sequence[int]) -> dict[int, View]:
        jobs = [Job("page", os.fsencode(paper), number) for number in numbers]
        return dict(zip(numbers, self._done(jobs), strict=True))

    def _done(self, jobs: Sequence[Job]) -> list[View]:
        keys = [(job.kind, self.digest(Path(os.fsdecode(job.path))), job.page) for job in jobs]
        left = {key: job for key, job in zip(keys, jobs, strict=True) if key not in _remembered}
        while left:
            for key, view in zip(list(left), self._decoded([*left.values()]), strict=False):
                _remembered[key] = view
                del left[key]
        return [_remembered[key] for key in keys]

    def _decoded(self, jobs: list[Job]) -> list[View]:
        """The views of the first jobs, and at least one."""
        if self._seconds <= 0:
            return [_NO_TIME] * len(jobs)
        # -P keeps the working folder, which may be the study's, off the path of modules.
        command = [sys.executable, "-P", "-m", f"{__package__}.decoding", str(self._seconds)]
        ended = subprocess.run(
            command, input=msgspec.json.encode(jobs), capture_output=True, check=False
        )
        lines = ended.stdout.split(b"\n")[:-1]
        answers = [msgspec.json.decode(line, type=tuple[View, float]) for line in lines]
        views = [view for view, _ in answers]
        self._seconds -= sum(seconds for _, seconds in answers)
        if len(views) == len(jobs):
            return views
        self._seconds = self._seconds - MOST_SECONDS_EACH if ended.returncode else 0
        return [*views, _TOO_SLOW if ended.returncode else _NO_TIME]
