"""Tell the sandbox which line is running, and how long the recorder has taken.

A thread samples the script's stack, so the hooks do nothing for this.
"""

from __future__ import annotations

import _thread
import atexit
import gc
import os
import sys
import time
from contextlib import suppress
from types import FrameType

from ..recording import places

_SAMPLE_SECONDS = 0.1
_MOST_HOOK_EVENTS = 200
_RECORDER, _RUNTIME = __name__.rsplit(".", 2)[0], __name__.rsplit(".", 1)[0]
# These never make the study's own calls, so a library that runs under them works for the recorder.
_CALLING_FOR_ITSELF = (f"{_RUNTIME}.hooks", f"{_RUNTIME}.letting_go", f"{_RUNTIME}.rewriting")
_CALLING_FOR_STUDY = f"{_RUNTIME}.interventions"
_AS_STUDY = ("call_as_study", "write_as_study")


def watch() -> None:
    folder = os.environ.get("REPLAUDIT_WHEREABOUTS")
    if not folder:
        return
    with suppress(OSError, RuntimeError):
        name = f"{time.time() * 1000:.0f}-{os.getpid()}"
        sampler = _Sampler(os.open(os.path.join(folder, name), os.O_WRONLY | os.O_CREAT, 0o644))
        sampler.start()
        atexit.register(sampler.end)
        # Python 3.12 warns of a fork in a process that has other threads.
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=sampler.pause, after_in_parent=sampler.resume)


class _Sampler:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._process, self._thread = os.getpid(), _thread.get_ident()
        self._tracing = 0.0
        self._has_ended = False
        self._awake: _thread.LockType | None = None
        self._native = 0
        self._wake: object = None

    def start(self) -> None:
        if self._awake is None and os.getpid() == self._process:
            self._awake, self._native = _thread.allocate_lock(), 0
            self._awake.acquire()
            # A study may list and join the threads of `threading`, so this is not one of them.
            with suppress(RuntimeError):
                _thread.start_new_thread(self._run, (self._awake,))

    def pause(self) -> None:
        """End the thread, and wait until the system no longer counts it."""
        if self._wake and sys.getprofile() is self._wake:
            sys.setprofile(None)
        awake, self._awake = self._awake, None
        if awake is None:
            return
        awake.release()
        deadline = time.monotonic() + _SAMPLE_SECONDS
        while not self._native or os.path.exists(f"/proc/self/task/{self._native}"):
            time.sleep(0.0001)
            if time.monotonic() > deadline:
                return

    def resume(self) -> None:
        """Python 3.13 counts the threads after the hooks of a fork, so this waits for them all."""
        if sys.getprofile():
            self.start()
            return
        forking, events = sys._getframe().f_back, iter(range(_MOST_HOOK_EVENTS))

        def wake(frame: FrameType, *_: object) -> None:
            if frame is forking or next(events, None) is None:
                sys.setprofile(None)
                self.start()

        self._wake = wake
        sys.setprofile(wake)

    def _run(self, awake: _thread.LockType) -> None:
        before, self._native = time.monotonic(), _thread.get_native_id()
        with suppress(Exception):
            while not (awake.acquire(timeout=_SAMPLE_SECONDS) or self._has_ended):
                file, line, is_tracing = self._sample()
                now = time.monotonic()
                self._tracing += (now - before) * is_tracing
                before = now
                if line and not self._has_ended:
                    self._note(file, line)

    def end(self) -> None:
        self._has_ended = True
        if os.getpid() == self._process:
            with suppress(OSError):
                self._note("", 0)

    def _sample(self) -> tuple[str, int, bool]:
        # Python 3.11 can deadlock if it collects garbage while it lists the frames.
        collecting = gc.isenabled()
        gc.disable()
        try:
            frame = sys._current_frames()[self._thread]
        finally:
            if collecting:
                gc.enable()
        return _read_stack(frame)

    def _note(self, file: str, line: int) -> None:
        os.lseek(self._descriptor, 0, os.SEEK_SET)
        os.write(self._descriptor, os.fsencode(f"{self._tracing * 1000:.0f} {line} {file}\n"))


def _read_stack(innermost: FrameType) -> tuple[str, int, bool]:
    """The study's innermost place, and whether the recorder is at work there."""
    is_tracing = False
    frame: FrameType | None = innermost
    while frame is not None:
        code, module = frame.f_code, str(frame.f_globals.get("__name__"))
        if not module.startswith(_RECORDER):
            if file := places.file_of(code):
                return file, frame.f_lineno or 0, is_tracing
        elif code.co_name not in _AS_STUDY and not module.startswith(_CALLING_FOR_STUDY):
            is_tracing |= frame is innermost or module.startswith(_CALLING_FOR_ITSELF)
        frame = frame.f_back
    return "", 0, is_tracing
