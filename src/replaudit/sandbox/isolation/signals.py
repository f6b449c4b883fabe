"""Ctrl-C, a termination and a closed terminal, as replaudit's own process meets them."""

import math
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# A shell passes on a terminal's hang-up, and `timeout` signals its command and then its group.
_ECHO_SECONDS = 2


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    """Let a termination or a closed terminal unwind the stack, as Ctrl-C does."""
    unhandled = [n for n in _ours("SIGTERM", "SIGHUP") if signal.getsignal(n) == signal.SIG_DFL]
    latest = -math.inf

    def leave(number: int, _: object) -> None:
        nonlocal latest
        if time.monotonic() - latest > _ECHO_SECONDS:
            latest = time.monotonic()
            sys.exit(128 + number)

    for number in unhandled:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def holding_signals() -> Iterator[None]:
    """Work that would be lost halfway is finished first, unless Ctrl-C follows another signal."""
    handlers = {n: signal.getsignal(n) for n in _ours("SIGINT", "SIGTERM", "SIGHUP")}
    handlers = {number: handler for number, handler in handlers.items() if callable(handler)}
    held: list[int] = []

    def hold(number: int, _: object) -> None:
        held.append(number)
        if signal.SIGINT in handlers:
            signal.signal(signal.SIGINT, handlers[signal.SIGINT])

    for number in handlers:
        signal.signal(number, hold)
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if held:
        signal.raise_signal(held[0])


def _ours(*names: str) -> list[signal.Signals]:
    """Only the main thread may handle signals, and not every system has them all."""
    main = threading.current_thread() is threading.main_thread()
    return [getattr(signal, name) for name in names if main and hasattr(signal, name)]
