"""What steps learned, in files that one language writes and the other reads."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Iterable
from urllib.parse import quote, unquote

from ...recording import places
from ...recording.data_kinds import np
from ...recording.writer import trace
from ..algebra import Lineage, Strand, combine, names_of
from .learning import LearnedStep

FOLDER = os.path.join(trace.folder, "files", "steps")


def stem_of(path: str) -> str:
    return os.path.join(FOLDER, places.relative(path).lstrip("/"))


def write(path: str, pending: Iterable[LearnedStep]) -> None:
    stem, shared = stem_of(path), [each for each in pending if type(each) is LearnedStep]
    shared = [each for each in shared if each.groups is None]
    os.makedirs(os.path.dirname(stem), exist_ok=True)
    with open(f"{stem}.steps", "w", encoding="utf-8") as text, open(f"{stem}.rows", "wb") as rows:
        text.write("Python\n")
        for step in shared:
            place, columns = step.place, names_of(combine(step.seen))
            fields = (step.name, place["file"], place["line"], len(step.rows), *columns)
            own = ("chosen" if step.across else "summary", int(step.across), *fields)
            text.write("\t".join(quote(str(field), safe="") for field in own) + "\n")
            rows.write(step.rows.astype("<i4").tobytes())


def read(path: str) -> tuple[LearnedStep, ...]:
    """Those of a file that R wrote. Python keeps a fuller record for itself."""
    stem, found = stem_of(path), []
    with suppress(OSError), open(f"{stem}.steps", encoding="utf-8") as text:
        language, *lines = text.read().splitlines()
        with open(f"{stem}.rows", "rb") as rows:
            for record in lines if language == "R" else ():
                role, across, step, file, line, count, *columns = map(unquote, record.split("\t"))
                seen = Lineage((Strand(np.fromfile(rows, "<i4", int(count)), tuple(columns)),))
                place = {"file": file, "line": int(line)}
                found.append(
                    LearnedStep(step, [seen], across == "1", role == "chosen", place=place)
                )
    return tuple(found)
