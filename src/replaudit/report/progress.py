"""Show what an audit is doing, and for how long it has run."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text


class Steps:
    """Puts the time since its making before each step."""

    def __init__(self) -> None:
        self._start = time.monotonic()

    def timed(self, step: str) -> str:
        elapsed = timedelta(seconds=int(time.monotonic() - self._start))
        return f"[{elapsed}] " + "".join(c if c.isprintable() else "?" for c in step)


@contextmanager
def showing_progress(console: Console) -> Iterator[Callable[[str], None]]:
    """A spinner with a running clock on a terminal, and a line a step in a log."""
    steps = Steps()
    if not console.is_terminal or console.is_dumb_terminal:
        yield lambda step: console.print(Text(steps.timed(step)), soft_wrap=True)
        return
    spinner, latest = Spinner("dots", style="status.spinner"), "Opening the study"

    def drawn() -> Spinner:
        spinner.update(text=Text(steps.timed(latest)))
        return spinner

    def show(step: str) -> None:
        nonlocal latest
        latest = step

    live = Live(console=console, get_renderable=drawn, refresh_per_second=8, transient=True)
    try:
        live.start(refresh=True)
        yield show
    finally:
        # A terminal that was closed has no line to clear, and must not hide how the audit ended.
        with suppress(OSError):
            live.stop()
