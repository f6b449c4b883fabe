"""The folder that an audit is written to. Nothing in it is lost but an earlier audit."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from replaudit.refusal import Refusal
from replaudit.sandbox.isolation.signals import holding_signals
from replaudit.sandbox.isolation.workspace import remove
from replaudit.study.inputs.digests import digest

INTERRUPTED = "interrupted"
BATCH_MARK, BATCH_AUDITS, BATCH_INDEX = ".replaudit-batch", "audits", "index.html"

_MARK = ".replaudit"
_DRAFT = ".draft"
# Users edit these, so each is known by its digest.
_EDITED = ("letter.md", "todo.md")
# A copy of an audit may have lost its hidden mark.
_ALWAYS_OURS = ("audit.json", "report.html", "rerun.json", "trace", "logs", "written")


def default(study: Path) -> Path:
    """In the working directory, or beside the study when the working directory is inside it."""
    root = study.resolve()
    if os.path.isfile(root):
        return Path("replaudit-out", root.stem.strip(".") or "study")
    base = root.parent if Path.cwd().resolve().is_relative_to(root) else Path()
    return base / "replaudit-out" / root.name


def batch_index(out: Path) -> str | None:
    """The address of the index from an audit's folder, if that lies in a batch."""
    audits = out.resolve().parent
    parts = (audits.parent / name for name in (BATCH_MARK, BATCH_INDEX))
    is_listed = audits.name == BATCH_AUDITS and all(map(os.path.isfile, parts))
    return f"../../{BATCH_INDEX}" if is_listed else None


@contextmanager
def drafting(out: Path, study: Path) -> Iterator[Path]:
    """An empty folder to work in. An earlier audit stays whole until `publish`."""
    check(out, study)
    with locked(out) as draft:
        yield draft


@contextmanager
def locked(out: Path, mark: str = _MARK) -> Iterator[Path]:
    """Mark `out` as ours, keep others from writing to it, and give an empty folder inside it."""
    draft = out / _DRAFT
    lock = FileLock(out / f"{mark}.lock", blocking=False)
    try:
        out.mkdir(parents=True, exist_ok=True)
        if not os.path.lexists(out / mark):
            (out / mark).touch()
        lock.acquire()
    except Timeout:
        raise Refusal(f"Another audit is writing to {out}. Wait for it to end.") from None
    except OSError as error:
        raise Refusal(f"Cannot write to {out}: {error.strerror}. Choose another folder.") from None
    try:
        remove(draft)
        draft.mkdir()
        yield draft
    finally:
        # The draft holds the study's values, outside the folders that are known to.
        with holding_signals():
            remove(draft)
            lock.release()
            Path(lock.lock_file).unlink(missing_ok=True)


def publish(finished: Path, out: Path) -> None:
    """Put a finished audit in the place of the earlier one, whose parts the mark lists."""
    earlier = _listed(out)
    _spare(finished, out, earlier)
    for part in out.iterdir():
        if part.name in earlier:
            remove(part)
    _move(finished, out, [])


def publish_beside(finished: Path, out: Path) -> None:
    """Put an interrupted audit in a folder of the earlier one, with which it goes in its turn."""
    earlier, holder = _listed(out) or list(_ALWAYS_OURS), out / _DRAFT / "beside"
    (holder / INTERRUPTED).mkdir(parents=True)
    _move(finished, holder / INTERRUPTED, [])
    _spare(holder, out, earlier)
    remove(out / INTERRUPTED)
    (out / _MARK).write_text("\n".join(dict.fromkeys((*earlier, INTERRUPTED))))
    (holder / INTERRUPTED).rename(out / INTERRUPTED)


def amend(files: Path, out: Path) -> None:
    """Replace some files of an audit, each in one step, and leave its other parts."""
    earlier = _listed(out) or list(_ALWAYS_OURS)
    _spare(files, out, earlier)
    _move(files, out, earlier)


def check(out: Path, study: Path, mark: str = _MARK, noun: str = "audit") -> None:
    place = out.resolve()
    if place.is_relative_to(study) or study.is_relative_to(place):
        raise Refusal(
            f"{out} and the study lie inside one another, and an audit never changes the study. "
            "Choose an --out folder elsewhere."
        )
    with suppress(OSError):
        if not (out / mark).is_file() and (out.is_file() or any(out.iterdir())):
            raise Refusal(
                f"{out} exists and is not an earlier {noun}. Choose a new or empty --out folder."
            )


def _listed(out: Path) -> list[str]:
    return (out / _MARK).read_text(errors="replace").split()


def _spare(finished: Path, out: Path, earlier: list[str]) -> None:
    """Give another name to what is in the way and is the user's work, such as an edited letter."""
    for new in finished.iterdir():
        part = out / new.name
        ours = (_signature(part) if part.name in _EDITED else part.name) in earlier
        if os.path.lexists(part) and not ours and not (part.is_file() and _same(part, new)):
            names = (part.with_stem(f"{part.stem}.kept-{number}") for number in count(1))
            part.rename(next(name for name in names if not os.path.lexists(name)))


def _same(one: Path, other: Path) -> bool:
    return other.is_file() and digest(one) == digest(other)


def _signature(file: Path) -> str:
    return f"{file.name}/{digest(file) if file.is_file() else ''}"


def _move(finished: Path, out: Path, staying: list[str]) -> None:
    names = [part.name for part in finished.iterdir()]
    kept = (name for name in staying if "/" not in name)
    listed = dict.fromkeys((*kept, *names, *(_signature(finished / name) for name in _EDITED)))
    (finished / _MARK).write_text("\n".join(listed))
    for name in (_MARK, *names):
        (finished / name).replace(out / name)
