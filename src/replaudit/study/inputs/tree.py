"""The part of a folder that belongs to the study."""

import os
import re
import stat
from collections.abc import Iterator
from itertools import filterfalse
from pathlib import Path

from replaudit.refusal import Refusal

MAX_FILES = 200_000

_FOREIGN_NAMES = frozenset(
    {
        ".git",
        ".hg",
        ".svn",
        ".Rproj.user",
        ".ipynb_checkpoints",
        "__MACOSX",
        "__pycache__",
        "node_modules",
        "replaudit-out",
    }
)
# A folder with all the entries of one line is an environment, an R library or an earlier audit.
_FOREIGN_CONTENTS = (("pyvenv.cfg",), ("conda-meta",), ("audit.json", "trace"))
_POINTER, _POINTER_SIZES = b"version https://git-lfs.github.com/spec/", range(120, 200)
_LIBRARY_HOLDERS = {"renv": ("library", "staging", "sandbox"), "packrat": ("lib", "src")}


def walk(root: Path, without: Path | None = None) -> Iterator[Path]:
    """Yield the study's folders, files and links, each folder before its content.

    A pointer is left out, so that nothing takes it for the file that it stands for.
    """
    return filterfalse(_is_pointer, _entries(root, without))


def pointers(root: Path) -> list[str]:
    """The files for which the download has only a pointer of Git LFS."""
    return [path.relative_to(root).as_posix() for path in filter(_is_pointer, _entries(root))]


def _is_pointer(path: Path) -> bool:
    status = path.lstat()
    if not (stat.S_ISREG(status.st_mode) and status.st_size in _POINTER_SIZES):
        return False
    return os.access(path, os.R_OK) and path.read_bytes().startswith(_POINTER)


def _entries(root: Path, without: Path | None = None) -> Iterator[Path]:
    count = 0
    for parent, folders, files in os.walk(root, onerror=_refuse_unreadable):
        here = Path(parent)
        folders[:] = sorted(n for n in folders if here / n != without and not _foreign(here / n))
        count += len(folders) + len(files)
        if count > MAX_FILES:
            raise Refusal(
                f"{root} holds more than {MAX_FILES:,} files. Name the study's own folder."
            )
        yield from (here / name for name in (*folders, *sorted(files)))


def natural(file: str) -> list[str | int]:
    """A sort key under which 2 comes before 10."""
    parts = re.split(r"([0-9]+)", file.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def is_plain(path: Path) -> bool:
    """A link that a study left is never followed, and a pipe would never end."""
    return not path.is_symlink() and path.is_file()


def _foreign(folder: Path) -> bool:
    return (
        folder.name in _FOREIGN_NAMES
        or folder.name in _LIBRARY_HOLDERS.get(folder.parent.name, ())
        or any(all(os.path.lexists(folder / n) for n in names) for names in _FOREIGN_CONTENTS)
    )


def _refuse_unreadable(error: OSError) -> None:
    raise Refusal(f"{error.filename} cannot be read: {error.strerror}. Check its permissions.")
