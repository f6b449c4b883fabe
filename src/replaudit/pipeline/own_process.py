"""Python's settings in a process that is replaudit's own. The API leaves its caller's alone."""

import atexit
import gc
import os
import sys

import platformdirs

_ALLOCATIONS = 100_000


def set_up() -> None:
    _collect_seldom()
    _keep_bytecode()


def _collect_seldom() -> None:
    """Nearly all that an audit makes lives to its end, and is then freed with the process."""
    gc.set_threshold(_ALLOCATIONS)
    atexit.register(gc.freeze)


def _keep_bytecode() -> None:
    """Some installers compile nothing. If Python may not write beside the libraries either, it
    compiles them for each audit, which takes seconds."""
    cached = platformdirs.__spec__.cached if platformdirs.__spec__ else None
    lacking = sys.pycache_prefix is None and cached and not os.path.exists(cached)
    if not (lacking or sys.pycache_prefix):
        return
    from replaudit.sandbox.environments.cache import cache_folder

    folder = str(cache_folder() / "compiled")
    if lacking or sys.pycache_prefix == folder:
        sys.pycache_prefix, sys.dont_write_bytecode = folder, False
