"""Put an unexpected exception into words, so that no crash passes for a verdict."""

import errno
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from replaudit.refusal import DiskFull, Refusal

STATUS = 2

_DEBUG = "REPLAUDIT_DEBUG"
_LONGEST = 300
_PACKAGE = Path(__file__).parents[1]


class Advice(str):
    """A note that replaudit adds to an exception, to say what was kept and how to go on."""


@contextmanager
def refusing_full_disk() -> Iterator[None]:
    try:
        yield
    except (OSError, Refusal) as error:
        told = _full_disk(error) or error
        told.__notes__ = getattr(error, "__notes__", [])
        raise told from error.__cause__


def explained(error: BaseException) -> str:
    """The cause and the next step."""
    if os.environ.get(_DEBUG):
        with suppress(OSError):
            traceback.print_exception(error)
    if known := _full_disk(error) or (error if isinstance(error, Refusal) else None):
        return str(known)
    if isinstance(error, MemoryError):
        return "This machine ran out of memory. Close other programs, or use a larger machine."
    if isinstance(error, OSError) and error.strerror:
        place = f" ({error.filename})" if error.filename else ""
        return f"The system refused a step: {error.strerror}{place}. Mend that, and try again."
    frames = traceback.extract_tb(error.__traceback__)
    own = [each for each in frames if Path(each.filename).is_relative_to(_PACKAGE)]
    place = f" at {Path(own[-1].filename).relative_to(_PACKAGE)}:{own[-1].lineno}" if own else ""
    return (
        f"It crashed{place} with {_without_values(error)}. This is a bug in replaudit, and says "
        f"nothing about the study. Set {_DEBUG}=1 to see the whole error, which may quote the "
        "study's data, and report it."
    )


def _without_values(error: BaseException) -> str:
    with suppress(Exception):
        from replaudit.privacy import messages, public

        if words := messages.foreign(str(error), public.Public()).rstrip("."):
            return f"{type(error).__name__}: {words[:_LONGEST]}"
    return type(error).__name__


def announce(words: str) -> None:
    """Write to the terminal, even if it is the terminal that failed."""
    flush(sys.stdout)
    flush(sys.stderr, f"replaudit: {words}\n")


def flush(stream: TextIO, text: str = "") -> None:
    """Write out what is waiting and the `text`, or drop both if the stream has failed."""
    try:
        stream.write(text)
        stream.flush()
    except (OSError, ValueError):
        # Python flushes once more as it ends, and would change the status if that failed.
        with suppress(OSError, ValueError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _full_disk(error: BaseException | None) -> DiskFull | None:
    """Clearing up after a full disk may fail in another way, so the whole chain is searched."""
    while error:
        if isinstance(error, DiskFull):
            return error
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            return DiskFull(error.filename2 or error.filename)
        error = error.__cause__ or error.__context__
    return None
