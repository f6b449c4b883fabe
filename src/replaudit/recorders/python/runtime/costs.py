"""The time and the memory that each script takes, also where one process runs several."""

from __future__ import annotations

from contextlib import contextmanager, suppress
from time import perf_counter
from typing import Iterator

from ..recording import failures, places
from ..recording.writer import trace

_begun: list[Costs] = []


class Costs:
    """Those of a script that is about to begin."""

    def __init__(self, path: str) -> None:
        _take_peak()
        self.peak = 0
        self._path, self._began, self._depth = path, perf_counter(), len(_begun)
        _begun.append(self)

    def record(self) -> None:
        _take_peak()
        del _begun[self._depth :]
        if not failures.muted:
            file, seconds = places.relative(self._path), perf_counter() - self._began
            trace.event("leave", file=file, line=1, seconds=seconds, peak_memory=self.peak or None)


@contextmanager
def measured(path: str) -> Iterator[None]:
    costs = Costs(path)
    try:
        yield
    finally:
        costs.record()


def _take_peak() -> None:
    """Linux keeps a process's peak, and starts it afresh on request. Elsewhere it is not known."""
    with suppress(OSError), open("/proc/self/status", "rb") as status:
        peak = sum(1024 * int(line.split()[1]) for line in status if line.startswith(b"VmHWM"))
        with open("/proc/self/clear_refs", "wb") as request:
            request.write(b"5")
        for costs in _begun:
            costs.peak = max(costs.peak, peak)
