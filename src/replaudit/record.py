"""`rerun.json`: what a later analysis needs of the rerun, beside its trace, logs and files.

An audit's folder may come from anyone, so the record names no program to run.
"""

import json
import os
from pathlib import Path, PurePosixPath
from typing import Literal

import msgspec
from msgspec import Struct

from replaudit.result import Run
from replaudit.sandbox.options import Options
from replaudit.sandbox.rerun import Rerun
from replaudit.study.settings import Settings
from replaudit.study.survey import Survey

FILE = "rerun.json"

_EVIDENCE = ("trace", "logs", "written")
_SECOND = "second"


class Pass(Struct, frozen=True, kw_only=True):
    """One run through the study. `sizes` has the bytes of each file that it left as evidence."""

    runs: tuple[Run, ...]
    writers: dict[str, int]
    printed: tuple[str, ...]
    sizes: dict[str, int]

    def __post_init__(self) -> None:
        for path in map(PurePosixPath, (*self.writers, *self.printed, *self.sizes)):
            if path.is_absolute() or ".." in path.parts:
                raise ValueError(f"{path} lies outside the audit")
        if len(self.printed) > len(self.runs):
            raise ValueError("there are more logs than scripts")


class Record(Struct, frozen=True, kw_only=True):
    """`papers` were named by the user: relative to the study if inside it, and else absolute."""

    format: Literal[1] = 1
    study: str
    entries: tuple[str, ...]
    papers: tuple[str, ...]
    contents: dict[str, str]
    settings: Settings
    survey: Survey
    first: Pass
    second: Pass | None = None

    def lost(self, folder: Path) -> str | None:
        """The first piece of evidence that is no longer as the rerun left it."""
        for each, place in ((self.first, folder), (self.second, folder / _SECOND)):
            for name, size in each.sizes.items() if each else ():
                if not (place / name).is_file() or (place / name).lstat().st_size != size:
                    return (place / name).relative_to(folder).as_posix()
        return None

    def rerun(self, folder: Path, options: Options) -> Rerun:
        def restored(each: Pass, place: Path, second: Rerun | None) -> Rerun:
            return Rerun(
                runs=each.runs,
                trace=place / "trace",
                survey=self.survey,
                files=place / "written",
                writers=each.writers,
                printed=tuple(place / "logs" / name for name in each.printed),
                options=options,
                second=second,
            )

        second = restored(self.second, folder / _SECOND, None) if self.second else None
        return restored(self.first, folder, second)


def pass_of(done: Rerun) -> Pass:
    folder = done.trace.parent
    files = (
        Path(parent, name)
        for part in _EVIDENCE
        for parent, _, names in os.walk(folder / part)
        for name in names
    )
    return Pass(
        runs=done.runs,
        writers=dict(done.writers),
        printed=tuple(log.name for log in done.printed),
        sizes={file.relative_to(folder).as_posix(): file.lstat().st_size for file in files},
    )


def paper_names(papers: list[Path], root: Path) -> tuple[str, ...]:
    return tuple((p.relative_to(root) if p.is_relative_to(root) else p).as_posix() for p in papers)


def save(record: Record, folder: Path) -> None:
    # Unlike msgspec, json can spell a file name that is not UTF-8.
    text = json.dumps(msgspec.to_builtins(record), separators=(",", ":"))
    (folder / FILE).write_text(text, encoding="ascii")


def load(folder: Path) -> Record:
    """Raises `OSError` or `ValueError`."""
    try:
        return msgspec.convert(json.loads((folder / FILE).read_bytes()), Record)
    except (msgspec.ValidationError, RecursionError) as error:
        raise ValueError(str(error)) from None
