"""Write this process's events and vectors, in the format of docs/contributing/trace.md."""

from __future__ import annotations

import hashlib
import json
import os
import sys
import threading
import weakref
from typing import Any, Callable

BLOCK = 4096
LARGEST_BLOCK = 2**22
LARGEST_ID = 2**31 - 1

_WITH_ROWS = ("source", "group", "stack", "predict")
_OMITTED = (type(None), list, tuple)
"""The types whose empty values are left out of events."""
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Trace:
    def __init__(self) -> None:
        self.folder = os.path.abspath(os.environ.get("REPLAUDIT_TRACE", "."))
        self.run = os.environ.get("REPLAUDIT_RUN", "1")
        self.listeners: list[Callable[[str, int, dict[str, Any]], None]] = []
        """Each is told of every event, with its id and its fields."""
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self.is_worker = True
        self._name = ""
        self._lock = threading.RLock()
        self._next = self._limit = self._offset = self._claimed = 0
        self._seen: dict[int, tuple[list[int], Any]] = {}
        self._stored: dict[bytes, list[int]] = {}

    def open(self) -> None:
        """Start the main process's trace. A worker's starts with its first event, if any."""
        self.is_worker = False
        self._start()

    def _start(self) -> None:
        if not self._name:
            self._name = f"{self.run}-{os.getpid()}"
            self._events = self._append(f"{self._name}.jsonl")
            self._rows = self._append(f"{self._name}.rows")
            self.event("start", language="Python", version=sys.version.split()[0])

    def _append(self, name: str) -> int:
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
        return os.open(os.path.join(self.folder, name), flags, 0o644)

    def _claim(self, count: int) -> int:
        if self._next + count > self._limit:
            # Blocks grow, as each claim reads the whole ledger.
            size = count + min(BLOCK + self._claimed // 4, LARGEST_BLOCK)
            self._claimed += size
            ledger = self._append("ids")
            os.write(ledger, f"{self._name} {size}\n".encode())
            os.close(ledger)
            total = 1
            with open(os.path.join(self.folder, "ids"), encoding="utf-8") as lines:
                for owner, claimed in (line.split() for line in lines if line.endswith("\n")):
                    if owner == self._name:
                        self._next, self._limit = total, total + int(claimed)
                    total += int(claimed)
        if self._limit > LARGEST_ID:
            raise OverflowError("the study has more rows than the trace has ids")
        self._next += count
        return self._next - count

    def event(self, event: str, **fields: Any) -> int:
        with self._lock:
            self._start()
            identity = self._claim(1 + fields["rows"] if event in _WITH_ROWS else 1)
            present = {
                name: value
                for name, value in fields.items()
                if value or type(value) not in _OMITTED
            }
            line = _to_json({"event": event, "id": identity, **present})
            _write(self._events, line.encode() + b"\n")
            for listener in self.listeners:
                listener(event, identity, fields)
            return identity

    def vector(self, integers: Any) -> list[int]:
        """A vector never changes, so it is only looked at once."""
        key = id(integers)
        if key not in self._seen:
            seen = self._seen
            where = _as_run(integers) or self._store(integers)
            seen[key] = where, weakref.ref(integers, lambda _: seen.pop(key, None))
        return self._seen[key][0]

    def _store(self, integers: Any) -> list[int]:
        data = integers.astype("<i4", copy=False).tobytes()
        digest = hashlib.sha1(data).digest()
        with self._lock:
            self._start()
            if digest not in self._stored:
                _write(self._rows, data)
                self._stored[digest] = [self._offset, len(integers)]
                self._offset += len(integers)
            return self._stored[digest]


def _as_run(integers: Any) -> list[int] | None:
    count = len(integers)
    first = int(integers[0]) if count else 0
    if first < 1 or int(integers[-1]) != first + count - 1:
        return None
    return [-first, count] if (integers[1:] > integers[:-1]).all() else None


def _write(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


trace = Trace()
