"""The second sandbox run: an interpreter that opens capsules, and answers requests in turn."""

import os
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from replaudit.languages.language import RECORDERS
from replaudit.languages.registry import LANGUAGES
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.isolation import workspace
from replaudit.sandbox.isolation.choice import find_sandbox
from replaudit.sandbox.isolation.isolation import Isolation
from replaudit.sandbox.isolation.supervision import supervise
from replaudit.sandbox.running.rerun import Rerun

_POLL_SECONDS = 0.002
_LARGEST_REPLY = 2**28


class Ended(Exception):
    """The interpreter crashed, was stopped at a limit, or gave no answer in time."""


class Replayer:
    """Capsules were written by untrusted code, so replies are read as data, through no link."""

    def __init__(self, requests: Path, replies: Path, running: threading.Thread) -> None:
        self._requests, self._replies, self._running = requests, replies, running
        self._number = 0

    def ask(
        self, words: Sequence[object], files: Mapping[str, bytes], deadline: float
    ) -> dict[str, bytes]:
        """Send a request with some files, and get the files of its reply, all by their endings."""
        self._number += 1
        stem = str(self._number)
        for ending, content in {**files, "draft": " ".join(map(str, words)).encode()}.items():
            (self._requests / f"{stem}.{ending}").write_bytes(content)
        (self._requests / f"{stem}.draft").rename(self._requests / f"{stem}.request")
        while not os.path.lexists(self._replies / f"{stem}.done"):
            if not self._running.is_alive() or time.monotonic() > deadline:
                raise Ended
            time.sleep(_POLL_SECONDS)
        for path in self._requests.iterdir():
            path.unlink()
        try:
            return {p.name.partition(".")[2]: _taken(p) for p in self._replies.glob(f"{stem}.*")}
        except OSError:
            raise Ended from None


def _taken(path: Path) -> bytes:
    careful = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | careful)) as file:
        content = file.read(min(os.fstat(file.fileno()).st_size, _LARGEST_REPLY))
    path.unlink()
    return content


@contextmanager
def replaying(
    done: Rerun, language: str, interpreter: Interpreter, seconds: float
) -> Iterator[Replayer]:
    """It sees the trace and the study's packages, and nothing else of the study."""
    options = replace(done.options, timeout=seconds)
    sandbox = find_sandbox(lambda step: None) if options.sandboxed else None
    with workspace.scratch() as scratch:
        requests, replies, temporary = (scratch / name for name in ("requests", "replies", "tmp"))
        for folder in (requests, replies, temporary):
            folder.mkdir()
        trace = done.trace.resolve()
        isolation = Isolation(sandbox, {replies: Path("/replies")}, temporary, options.output)
        start = (interpreter.executable, *LANGUAGES[language].replay)
        command = isolation.command(
            (*start, requests, isolation.inside(replies)),
            replies,
            [interpreter],
            [RECORDERS, trace, requests],
            {"REPLAUDIT_TRACE": str(trace), "REPLAUDIT_REPLAY": "1"},
        )
        logs = (scratch / "stdout", scratch / "stderr")
        dismissed = threading.Event()
        running = threading.Thread(
            target=supervise,
            args=(command, logs, options, lambda: workspace.disk_use(scratch), dismissed.is_set),
        )
        running.start()
        try:
            yield Replayer(requests, replies, running)
        finally:
            dismissed.set()
            running.join()
