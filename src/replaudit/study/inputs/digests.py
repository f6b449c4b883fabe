"""Digests that tell whether a study has changed."""

import hashlib
import os
from pathlib import Path

from replaudit.study.inputs import tree


def contents(root: Path) -> dict[str, str]:
    """The digest of each file, by its path in the study."""
    files = (path for path in tree.walk(root) if path.is_symlink() or path.is_file())
    return {path.relative_to(root).as_posix(): digest(path) for path in files}


def digest(file: Path) -> str:
    """A link stands for its target's name, and a file that cannot be read for nothing."""
    try:
        if file.is_symlink():
            return hashlib.sha256(os.fsencode(file.readlink())).hexdigest()
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return ""
