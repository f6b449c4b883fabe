"""Find what a path from the author's machine stands for in the study's folder."""

from __future__ import annotations

import filecmp
import fnmatch
import os
import re
import tempfile
import unicodedata
from typing import Iterator, Sequence
from urllib.parse import unquote, urlsplit

from ..recording.places import ROOT, relative

ELSEWHERE = "_elsewhere"
"""The folder of the copy that takes what is written to a path of another machine."""
_SKIPPED = (".git", "__pycache__", "__MACOSX", ".ipynb_checkpoints", "site-packages")
_SYSTEM = ("/dev/", "/proc/", "/sys/", "/etc/", "/usr/", "/lib/", "/bin/")
_INGESTED = (".csv", ".tsv", ".dta", ".sav", ".por", ".xlsx")

entered: dict[str, str] = {}
"""The folders of another machine that the study changed to, with those that stand for them."""


class AmbiguousPathError(FileNotFoundError):
    def __init__(self, asked: str, found: Sequence[str] = ()) -> None:
        names = " or ".join(map(relative, found))
        super().__init__(f"{asked} does not exist, and could be {names}." if found else asked)


def is_url(path: str) -> bool:
    return bool(re.match(r"(https?|ftp|s3|gs)://", path))


def is_absolute(path: str) -> bool:
    return bool(re.match(r"[/\\~]|[A-Za-z]:", path))


def _inside(path: str) -> bool:
    return (os.path.realpath(path) + os.sep).startswith(ROOT + os.sep)


def is_foreign(path: str) -> bool:
    if is_absolute(path):
        return not (os.path.isabs(path) and _inside(path))
    return not _inside(path.replace("\\", "/"))


def is_local(path: str) -> bool:
    """Whether the path means something on this machine, so that it is left alone."""
    if not path or "\0" in path or "\n" in path or path.startswith(_SYSTEM):
        return True
    if not os.path.lexists(os.path.expanduser(path)):
        return False
    written = destination(path)
    return written == path or not os.path.isfile(written)


def _parts(path: str) -> list[str]:
    if is_url(path):
        path = unquote(urlsplit(path).path)
    elif path.startswith(ROOT + os.sep):
        path = path[len(ROOT) :]
    parts = re.split(r"[/\\]", re.sub(r"^[A-Za-z]:|^~", "", path))
    return [part for part in parts if part not in ("", ".", "..")]


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _folded(path: str) -> list[str]:
    return [_fold(part) for part in _parts(path)]


def _entries(folders: bool) -> Iterator[str]:
    for folder, inner, names in os.walk(ROOT):
        inner[:] = sorted(name for name in inner if name not in _SKIPPED)
        yield from (os.path.join(folder, name) for name in (inner if folders else sorted(names)))


def _shared(asked: list[str], entry: str, pattern: bool = False) -> int:
    if not pattern and asked[-1:] != [_fold(entry.rpartition(os.sep)[2])]:
        return 0
    count = 0
    for wanted, part in zip(asked[::-1], _folded(entry)[::-1]):
        if not (fnmatch.fnmatchcase(part, wanted) if pattern else part == wanted):
            break
        count += 1
    return count


def _closest(path: str, folders: bool, least: int = 1, pattern: bool = False) -> list[str]:
    asked = _folded(path)
    counts = {entry: _shared(asked, entry, pattern) for entry in _entries(folders)}
    most = max([least, 1, *counts.values()])
    found = [entry for entry, count in counts.items() if count == most]
    if not is_foreign(path):
        # Only the spelling is wrong if the path leads there from the working folder.
        meant = _folded(os.path.abspath(path.replace("\\", "/")))
        return [entry for entry in found if _folded(entry) == meant] or found
    return found


def _plain(name: str) -> str:
    """Repositories replace spaces, browsers number a second download, and editors add `.txt`."""
    name = re.sub(r"(\.[ct]sv)\.txt$", r"\1", _fold(name))
    return re.sub(r"[ _-]+", "_", re.sub(r" ?\(\d\)\.", ".", name))


def _renamed(path: str) -> list[str]:
    """Dots before a name are what is left of a folder for the reader to fill in."""
    name = "".join(_parts(path)[-1:])
    wanted = _plain(re.sub(r"^\.{3,}", "", name))
    names = {entry: _plain(os.path.basename(entry)) for entry in _entries(folders=False)}
    found = [entry for entry in names if names[entry] == wanted]
    if found or not name.startswith("..."):
        return found
    return [entry for entry in names if names[entry].endswith(f"_{wanted}")]


def find_file(path: str) -> str | None:
    written = _relocated(path) if is_foreign(path) and not is_url(path) else ""
    if os.path.isfile(written):
        return written
    found = _closest(path, folders=False)
    stem, suffix = os.path.splitext(path)
    if not found and suffix.lower() in _INGESTED:
        found = _closest(stem + ".tab", folders=False)
    found = found or _renamed(path)
    if not all(filecmp.cmp(found[0], other, shallow=False) for other in found[1:]):
        raise AmbiguousPathError(path, found)
    return found[0] if found else None


def find_folder(path: str) -> str | None:
    found = _closest(path, folders=True)
    shipped = [folder for folder in found if ELSEWHERE not in _parts(folder)] or found
    if len(shipped) > 1:
        raise AmbiguousPathError(path, shipped)
    return shipped[0] if shipped else None


def find_module_folder(name: str) -> str | None:
    """The study's top if that holds the module or package, or else the only folder that does."""
    folders = set()
    for file in _entries(folders=False):
        *parents, last = os.path.relpath(file, ROOT).split(os.sep)
        if last == f"{name}.py":
            folders.add(os.path.dirname(file))
        elif last.endswith(".py") and name in parents:
            folders.add(os.path.join(ROOT, *parents[: parents.index(name)]))
    return ROOT if ROOT in folders else folders.pop() if len(folders) == 1 else None


def find_evident(path: str) -> str | None:
    """For a test of existence, a namesake in another folder is not enough."""
    least = 1 if is_foreign(path) else len(_parts(path))
    found = _closest(path, False, least) or _closest(path, True, least)
    return found[0] if found else None


def find_matches(pattern: str) -> list[str]:
    """The files that a glob stands for. A bare `*` is no evidence without its folder."""
    parts = _parts(pattern)
    least = len(parts) if not is_foreign(pattern) else 1 if parts[-1].strip("*.") else 2
    found = _closest(pattern, folders=False, least=least, pattern=True)
    folders = sorted({os.path.dirname(file) for file in found})
    if len(folders) > 1 and not re.search(r"[*?\[]", "".join(parts[:-1])):
        raise AmbiguousPathError(pattern, folders)
    return found


def _relocated(path: str) -> str:
    parts = _parts(path)
    for asked in sorted(entered, key=len, reverse=True):
        depth = len(_parts(asked))
        if _folded(path)[:depth] == _folded(asked):
            return os.path.join(entered[asked], *parts[depth:])
    for start in range(len(parts) - 1):
        if os.path.isdir(os.path.join(ROOT, *parts[start:-1])):
            return os.path.join(ROOT, *parts[start:])
    return os.path.join(ROOT, ELSEWHERE, *parts)


def destination(path: str) -> str:
    """Where a file or folder is made. Its parent may not exist yet."""
    if is_url(path) or not path or path.startswith((*_SYSTEM, tempfile.gettempdir() + os.sep)):
        return path
    return _relocated(path) if is_foreign(path) else path.replace("\\", "/")
