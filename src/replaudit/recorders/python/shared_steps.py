"""What steps learned, in files that one language writes and the other reads: see docs/trace.md."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Iterable
from urllib.parse import quote, unquote

from . import places
from .lessons import Lesson
from .lineage import Lineage, Strand, combine, names_of
from .values import np
from .writer import trace


def folder() -> str:
    return os.path.join(trace.folder, "files", "steps")


def _stem(path: str) -> str:
    return os.path.join(folder(), places.relative(path).lstrip("/"))


def write(path: str, taught: Iterable[Lesson]) -> None:
    stem, shared = _stem(path), [each for each in taught if type(each) is Lesson]
    shared = [each for each in shared if each.groups is None]
    os.makedirs(os.path.dirname(stem), exist_ok=True)
    with open(f"{stem}.steps", "w", encoding="utf-8") as text, open(f"{stem}.rows", "wb") as rows:
        text.write("Python\n")
        for lesson in shared:
            place, columns = lesson.place, names_of(combine(lesson.seen))
            fields = (lesson.step, place["file"], place["line"], len(lesson.rows), *columns)
            own = ("chosen" if lesson.across else "summary", int(lesson.across), *fields)
            text.write("\t".join(quote(str(field), safe="") for field in own) + "\n")
            rows.write(lesson.rows.astype("<i4").tobytes())


def read(path: str) -> tuple[Lesson, ...]:
    """Those of a file that R wrote. Python keeps a fuller record for itself."""
    stem, found = _stem(path), []
    with suppress(OSError), open(f"{stem}.steps", encoding="utf-8") as text:
        language, *lines = text.read().splitlines()
        with open(f"{stem}.rows", "rb") as rows:
            for record in lines if language == "R" else ():
                role, across, step, file, line, count, *columns = map(unquote, record.split("\t"))
                seen = Lineage((Strand(np.fromfile(rows, "<i4", int(count)), tuple(columns)),))
                place = {"file": file, "line": int(line)}
                found.append(Lesson(step, [seen], across == "1", role == "chosen", place=place))
    return tuple(found)
