"""`rerun.json`: what a later analysis needs of the rerun, beside its trace, logs and files.

An audit's folder may come from anyone, so the record names no program to run.
"""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from replaudit.exhibits.figures import previews
from replaudit.privacy import key
from replaudit.provenance import samples, trace
from replaudit.result import Run
from replaudit.sandbox.isolation import workspace
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study
from replaudit.study.inputs.settings import Settings
from replaudit.study.source.survey import Survey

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
    """`papers` were named by the user: relative to the study if inside it, and else absolute.

    `pending` says that an interruption prevented scripts or retries.
    """

    format: Literal[1] = 1
    study: str
    entries: tuple[str, ...]
    papers: tuple[str, ...]
    contents: dict[str, str]
    settings: Settings
    survey: Survey
    first: Pass
    second: Pass | None = None
    pending: bool = False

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


def keep(
    done: Rerun,
    study: Study,
    given: Path,
    contents: dict[str, str],
    entries: Sequence[str],
    papers: Sequence[Path],
    pending: bool,
) -> None:
    """Delete the data's values from a finished rerun, and save its record beside it."""
    record = Record(
        study=str(given.absolute()),
        entries=tuple(entries),
        papers=paper_names(papers, study.root),
        contents=contents,
        settings=study.settings,
        survey=done.survey,
        first=_kept(done),
        second=_kept(done.second) if done.second else None,
        pending=pending,
    )
    save(record, done.trace.parent, key.load(done.trace.parent))


def _kept(done: Rerun) -> Pass:
    samples.discard(done.trace)
    if done.pins:
        workspace.remove(done.pins.folder)
    trace.pack(done.trace)
    folder = done.trace.parent
    files = (
        Path(parent, name)
        for part in _EVIDENCE
        for parent, _, names in os.walk(folder / part)
        if Path(parent) != done.files / previews.FOLDER
        for name in names
    )
    return Pass(
        runs=done.runs,
        writers=dict(done.writers),
        printed=tuple(log.name for log in done.printed),
        sizes={file.relative_to(folder).as_posix(): file.lstat().st_size for file in files},
    )


def paper_names(papers: Sequence[Path], root: Path) -> tuple[str, ...]:
    return tuple((p.relative_to(root) if p.is_relative_to(root) else p).as_posix() for p in papers)


def _renamed(record: Record, names: Mapping[str, str]) -> Record:
    """A study may name the files that it writes after values in its data."""
    kept = {f"written/{old}": f"written/{new}" for old, new in names.items()}

    def renamed(each: Pass) -> Pass:
        writers = {names.get(path, path): run for path, run in each.writers.items()}
        return replace(
            each, writers=writers, sizes={kept.get(p, p): size for p, size in each.sizes.items()}
        )

    second = renamed(record.second) if record.second else None
    return replace(record, first=renamed(record.first), second=second)


def save(record: Record, folder: Path, withheld: key.Key) -> None:
    record = _renamed(record, withheld.names)
    # Unlike msgspec, json can spell a file name that is not UTF-8.
    text = json.dumps(msgspec.to_builtins(record), separators=(",", ":"))
    (folder / FILE).write_text(text, encoding="ascii")


def load(folder: Path) -> Record:
    """Raises `OSError` or `ValueError`."""
    try:
        shared = msgspec.convert(json.loads((folder / FILE).read_bytes()), Record)
        whole = _renamed(shared, {new: old for old, new in key.load(folder).names.items()})
        # This checks the paths that the key gave.
        return msgspec.convert(msgspec.to_builtins(whole), Record)
    except (msgspec.ValidationError, RecursionError) as error:
        raise ValueError(str(error)) from None
