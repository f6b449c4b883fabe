"""The folder that an audit is written to. Nothing in it is lost but an earlier audit."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from replaudit.refusal import Refusal

_MARK = ".replaudit"
_DRAFT = ".draft"


def default(study: Path) -> Path:
    """In the working directory, or beside the study when the working directory is inside it."""
    root = study.resolve()
    if os.path.isfile(root):
        return Path("replaudit-out", root.stem.strip(".") or "study")
    base = root.parent if Path.cwd().resolve().is_relative_to(root) else Path()
    return base / "replaudit-out" / root.name


@contextmanager
def drafting(out: Path, study: Path) -> Iterator[Path]:
    """An empty folder to work in. An earlier audit stays whole until `publish`."""
    _check(out, study)
    draft = out / _DRAFT
    lock = FileLock(out / f"{_MARK}.lock", blocking=False)
    try:
        out.mkdir(parents=True, exist_ok=True)
        (out / _MARK).touch()
        lock.acquire()
    except Timeout:
        raise Refusal(f"Another audit is writing to {out}. Choose another --out.") from None
    except OSError as error:
        raise Refusal(f"Cannot write to {out}: {error.strerror}. Choose another --out.") from None
    try:
        _remove(draft)
        draft.mkdir()
        yield draft
    finally:
        _remove(draft)
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)


def publish(finished: Path, out: Path) -> None:
    """Put a finished audit in the place of the earlier one, whose parts the mark lists."""
    earlier = (out / _MARK).read_text().split()
    names = [part.name for part in finished.iterdir()]
    for part in out.iterdir():
        if part.name in (*earlier, *names):
            _remove(part)
    (out / _MARK).write_text("\n".join(names))
    for name in names:
        (finished / name).rename(out / name)


def _check(out: Path, study: Path) -> None:
    place = out.resolve()
    if place.is_relative_to(study) or study.is_relative_to(place):
        raise Refusal(
            f"{out} and the study lie inside one another, and an audit never changes the study. "
            "Choose an --out folder elsewhere."
        )
    with suppress(OSError):
        if not (out / _MARK).is_file() and (out.is_file() or any(out.iterdir())):
            raise Refusal(
                f"{out} exists and is not an earlier audit. Choose a new or empty --out folder."
            )


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
