"""Show what an audit is doing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text


@contextmanager
def showing_progress(console: Console) -> Iterator[Callable[[str], None]]:
    """A spinner on a terminal, and a line a step in a log."""

    def text(step: str) -> Text:
        return Text("".join(c if c.isprintable() else "?" for c in step))

    if console.is_terminal:
        with console.status("Opening the study") as status:
            yield lambda step: status.update(text(step))
    else:
        yield lambda step: console.print(text(step), soft_wrap=True)
