"""Downloads that failed without an error: some code only prints that it reached no host."""

import re
from collections.abc import Collection
from functools import cache

from replaudit.evidence.checklist.package import Package
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.inputs.text import head

_NO_HOST = re.compile(r"(?i)name ?resolution|network is unreachable|resolve (the )?host")
_LOG_BYTES = 2**20
_PART_OF_A_NAME = re.compile(r"[a-z0-9]{5,}")


class HiddenDownloads:
    def __init__(self, package: Package, done: Rerun) -> None:
        self._package, self._done = package, done
        self.in_run = cache(self._in_run)

    def _in_run(self, number: int) -> bool:
        logs = (
            printed.with_suffix(stream)
            for printed in self._done.printed[number - 1 : number]
            for stream in (".stdout", ".stderr")
        )
        return any(_NO_HOST.search(head(log, _LOG_BYTES)) for log in logs)

    def fetcher(self, names: Collection[str], number: int) -> str | None:
        """A script before the run with this number, whose download may have been of these files.

        It builds their names, so only a part of one is in its text.
        """
        parts = {p for name in names for p in _PART_OF_A_NAME.findall(name.rpartition(".")[0])}
        for other, run in enumerate(self._done.runs[: number - 1], 1):
            if self.in_run(other):
                text = "\n".join(self._package.lines(run.script)).lower()
                if any(part in text for part in parts):
                    return run.script
        return None
