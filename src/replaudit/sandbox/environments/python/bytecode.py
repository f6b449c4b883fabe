"""Usage: python -I -S bytecode.py LIBRARY STORE

Give a library its bytecode, which it cannot cache itself in the read-only sandbox. Compiling is
most of an install's time, so environments share the results, by the hash of each source. This runs
in the environment's base interpreter, which may be Python 3.8.
"""

import hashlib
import os
import py_compile
import shutil
import sys
from contextlib import suppress
from importlib.util import MAGIC_NUMBER, cache_from_source
from pathlib import Path


def provide(source: Path, store: Path) -> None:
    stored = store / hashlib.sha256(MAGIC_NUMBER + source.read_bytes()).hexdigest()
    if not stored.exists():
        unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
        py_compile.compile(str(source), str(stored), doraise=True, invalidation_mode=unchecked)
    target = Path(cache_from_source(str(source)))
    target.parent.mkdir(exist_ok=True)
    # A file that came with the wheel is a link into uv's cache, and must not be written through.
    target.unlink(missing_ok=True)
    try:
        os.link(stored, target)
    except OSError:
        shutil.copyfile(stored, target)


def main(library: Path, store: Path) -> None:
    for source in list(library.rglob("*.py")):
        if "tests" not in source.relative_to(library).parts:
            with suppress(py_compile.PyCompileError, OSError):
                provide(source, store)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
