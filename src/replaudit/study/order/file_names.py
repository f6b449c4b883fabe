"""Which of a study's files a path in its code stands for."""

import posixpath
import re
from collections.abc import Collection
from fnmatch import fnmatchcase

_PLACEHOLDER = re.compile(r"\$?\{[^{}]*\}|\$\([^()]*\)|\$\w+|%[\d.]*[sdi]")


def as_pattern(text: str) -> str:
    """A star for each part that is filled in at run time."""
    return re.sub(r"\*+", "*", _PLACEHOLDER.sub("*", text))


def named_by(text: str, folder: str, files: Collection[str]) -> list[str]:
    """Authors' paths often begin on their own machine, so the longest common ending wins."""
    for exact in (posixpath.join(folder, text), text):
        if posixpath.normpath(exact) in files:
            return [posixpath.normpath(exact)]
    parts = as_pattern(text).lower().split("/")[-10:]
    for start in range(len(parts)):
        tail = parts[start:]
        if tail[0] in (".", "..", "", "*"):
            continue
        if re.fullmatch(r"\*\.\w+", tail[0]):
            here = [file for file in files if posixpath.dirname(file) == folder]
            return [file for file in here if not start and _ends_with(file, tail)]
        if matches := [file for file in files if _ends_with(file, tail)]:
            return matches
    return []


def _ends_with(file: str, tail: list[str]) -> bool:
    parts = file.lower().split("/")[-len(tail) :]
    return len(parts) == len(tail) and all(
        part == wanted or fnmatchcase(part, wanted)
        for part, wanted in zip(parts, tail, strict=True)
    )
