"""Python's search for cycles, in a process that is replaudit's own."""

import atexit
import gc

_ALLOCATIONS = 100_000


def collect_seldom() -> None:
    """Nearly all that an audit makes lives to its end, and is then freed with the process."""
    gc.set_threshold(_ALLOCATIONS)
    atexit.register(gc.freeze)
