"""Find what a path from the author's machine stands for in the study's folder.

The R recorder does the same, and tests/recorders/test_path_mapping.py holds the two together.
"""

from __future__ import annotations

import filecmp
import fnmatch
import os
import re
import tempfile
import unicodedata
from pathlib import PurePath
from typing import Iterable, Iterator, Sequence
from urllib.parse import unquote, urlsplit

from ..recording.places import ROOT, relative

ELSEWHERE = "_elsewhere"
"""The folder of the copy that takes what is written to a path of another machine."""
_SKIPPED = (
    *(".chunk-plots", ".git", ".ipynb_checkpoints", ".Rproj.user"),
    *("__MACOSX", "__pycache__", "site-packages"),
)
_SYSTEM = ("/dev/", "/proc/", "/sys/", "/etc/", "/usr/", "/lib/", "/bin/")
_ABSOLUTE = re.compile(r"""(?:(?<![^\s=<>(])|(?<=[\s=<>(]["']))/[^\s;|&<>)"']*""")
_PATH_LIKE = re.compile(r"([~/\\]|[A-Za-z]:[/\\]).+[/\\].|.*\w\.[A-Za-z]\w{0,7}$")
_CAPSULE = tuple(f"/{name}/" for name in os.environ.get("REPLAUDIT_UNMOUNTED", "").split())
_INGESTED = (".csv", ".tsv", ".dta", ".sav", ".por", ".xls", ".xlsx")

entered: dict[str, str] = {}
"""The folders of another machine that the study changed to, with those that stand for them."""


class AmbiguousPathError(FileNotFoundError):
    def __init__(self, asked: str, found: Sequence[str] = ()) -> None:
        names = " or ".join(map(relative, found))
        super().__init__(f"{asked} does not exist, and could be {names}." if found else asked)


def is_url(path: str) -> bool:
    return bool(re.match(r"(https?|ftps?|s3|gs)://", path))


def is_absolute(path: str) -> bool:
    return bool(re.match(r"[/\\~]|[A-Za-z]:", path))


def may_be_path(value: object) -> bool:
    if type(value) is str:
        return len(value) < 1000 and bool(_PATH_LIKE.match(value))
    return issubclass(type(value), PurePath)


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
    if not os.path.lexists(full := os.path.expanduser(path)) or _is_forbidden(full):
        return False
    written = destination(path) if os.path.isfile(path) else path
    return written == path or not os.path.isfile(written)


def _is_forbidden(path: str) -> bool:
    """Under Landlock, a study can see that a file exists which it cannot read."""
    may_be_outside = ".." in path or (os.path.isabs(path) and not path.startswith(ROOT + os.sep))
    return may_be_outside and not os.access(path, os.R_OK)


def unmounted(path: str) -> str:
    """The real place of a path in /tmp or in Code Ocean's folders, which Landlock cannot mount."""
    if not (path + "/").startswith(("/tmp/", *_CAPSULE)) or path.startswith(ROOT + os.sep):
        return path
    nearest = path
    while not os.path.lexists(nearest):
        nearest = os.path.dirname(nearest)
    if os.access(nearest, os.R_OK):
        return path
    return tempfile.gettempdir() + path[len("/tmp") :] if path.startswith("/tmp") else ROOT + path


def with_unmounted(command: str) -> str:
    return _ABSOLUTE.sub(lambda found: unmounted(found[0]), command)


def _parts(path: str) -> list[str]:
    if is_url(path):
        path = unquote(urlsplit(path).path)
    elif path.startswith(ROOT + os.sep):
        path = path[len(ROOT) :]
    rooted = "/" + re.sub(r"^[A-Za-z]:|^~", "", path).replace("\\", "/")
    return [part for part in os.path.normpath(rooted).split("/") if part]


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


def _closest(path: str, entries: Iterable[str], least: int = 1, pattern: bool = False) -> list[str]:
    """The entries that share the most trailing parts with the path."""
    asked = _folded(path)
    counts = {entry: _shared(asked, entry, pattern) for entry in entries}
    most = max([least, 1, *counts.values()])
    return [entry for entry, count in counts.items() if count == most]


def _respelled(folder: str, parts: Sequence[str]) -> str:
    """Follow the parts down from a folder, in the letter case of whatever exists."""
    for part in parts:
        is_missing = os.path.isdir(folder) and not os.path.lexists(os.path.join(folder, part))
        names = os.listdir(folder) if is_missing else []
        same = [name for name in names if _fold(name) == _fold(part)]
        folder = os.path.join(folder, same[0] if len(same) == 1 else part)
    return folder


def _in_full(path: str) -> str:
    return path if is_absolute(path) else os.path.join(os.getcwd(), path.replace("\\", "/"))


def _place(path: str) -> str:
    """Where a path belongs, whether or not anything is there yet. It is never outside the copy."""
    path = _in_full(path)
    if (path + os.sep).startswith(ROOT + os.sep):
        # `../results` from the copy's top folder is still the study's.
        plain = os.path.normpath(path)
        return _respelled(ROOT, _parts(os.path.relpath(plain, os.path.commonpath([plain, ROOT]))))
    parts = _parts(path)
    folders = [folder for folder in _entries(folders=True) if ELSEWHERE not in _parts(folder)]
    aliases = {tuple(_folded(asked)): [folder] for asked, folder in entered.items()}
    for depth in range(len(parts), 0, -1):
        start = "/".join(parts[:depth])
        found = aliases.get(tuple(_folded(start))) or _closest(start, folders)
        if len(found) == 1:
            return _respelled(found[0], parts[depth:])
    return _respelled(ROOT, [ELSEWHERE, *parts] if parts else [])


def _plain(name: str) -> str:
    """Repositories replace spaces, browsers number a second download, and editors add `.txt`."""
    name = re.sub(r"(\.[ct]sv)\.txt$", r"\1", _fold(name))
    return re.sub(r"[ _-]+", "_", re.sub(r" ?\(\d\)\.", ".", name))


def _renamed(path: str, files: Sequence[str]) -> list[str]:
    """Dots before a name are what is left of a folder for the reader to fill in."""
    name = "".join(_parts(path)[-1:])
    wanted = _plain(re.sub(r"^\.{3,}", "", name))
    names = {entry: _plain(os.path.basename(entry)) for entry in files}
    found = [entry for entry in names if names[entry] == wanted]
    if found or not name.startswith("..."):
        return found
    return [entry for entry in names if names[entry].endswith(f"_{wanted}")]


def _find_files(path: str) -> list[str]:
    if not is_url(path) and os.path.isfile(place := _place(path)):
        return [place]
    files = list(_entries(folders=False))
    found = _closest(path, files)
    stem, suffix = os.path.splitext(path)
    if not found and suffix.lower() in _INGESTED:
        found = _closest(stem + ".tab", files)
    return found or _renamed(path, files)


def find_file(path: str) -> str | None:
    found = _find_files(path)
    if not all(filecmp.cmp(found[0], other, shallow=False) for other in found[1:]):
        raise AmbiguousPathError(path, found)
    return found[0] if found else None


def find_folder(path: str) -> str | None:
    place = _place(path)
    found = [place] if os.path.isdir(place) else _closest(path, _entries(folders=True))
    if len(found) > 1:
        raise AmbiguousPathError(path, found)
    return found[0] if found else None


def fitting_folder(script: str, texts: Iterable[str]) -> str:
    """Of the study's top and the folders down to a script, the highest where most paths exist."""
    paths = {text.replace("\\", "/") for text in texts if not is_absolute(text)}
    places = [p for path in paths for p in (path, os.path.dirname(path)) if p.strip("./")]
    places = [place for place in places if not place.startswith("../")]
    parts = script.split("/")[:-1]
    folders = [os.path.join(ROOT, *parts[:depth]) for depth in range(len(parts) + 1)]
    return max(folders, key=lambda f: sum(os.path.exists(os.path.join(f, p)) for p in places))


def find_namesake(path: str) -> str | None:
    """For a call that may take the text for something else: only what has that very name."""
    if is_url(path):
        return None
    if is_absolute(path) and len(_parts(path)) > 1 and os.path.isdir(place := _place(path)):
        return place
    found = _find_files(path) if os.path.splitext(path)[1] else []
    return found[0] if len(found) == 1 and _folded(found[0])[-1:] == _folded(path)[-1:] else None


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
    if is_url(path):
        return None
    place = _place(path)
    found = [place] if os.path.exists(place) else _find_files(path) if is_foreign(path) else []
    return found[0] if found else None


def find_matches(pattern: str) -> list[str]:
    """The files that a glob stands for. A bare `*` is no evidence without its folder."""
    parts = _parts(pattern)
    least = len(parts) if not is_foreign(pattern) else 1 if parts[-1].strip("*.") else 2
    found = _closest(pattern, _entries(folders=False), least, pattern=True)
    folders = sorted({os.path.dirname(file) for file in found})
    if len(folders) > 1 and not re.search(r"[*?\[]", "".join(parts[:-1])):
        raise AmbiguousPathError(pattern, folders)
    return found


def destination(path: str) -> str:
    """Where a file or folder is made. Its parent may not exist yet."""
    full = _in_full(path)
    is_system = full.startswith((*_SYSTEM, tempfile.gettempdir() + os.sep))
    if is_url(path) or not path or (is_system and not full.startswith(ROOT + os.sep)):
        return path
    if "\\" not in path and not is_foreign(path) and os.path.isdir(os.path.dirname(full)):
        return path
    place = _place(path)
    return path if place == os.path.abspath(path) else place
