"""The cache of environments.

An environment counts only once its manifest is written, and never changes after that. So readers
take no lock, and a folder without a whole manifest is what a killed install left behind.
"""

import os
import shutil
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

import msgspec
import platformdirs

from replaudit.refusal import Refusal

Progress = Callable[[str], None]

_MANIFEST = "replaudit.json"
_RETRY_UNAVAILABLE_AFTER = 7 * 24 * 3600


class Manifest(msgspec.Struct, frozen=True):
    """The packages in an environment, and those that were asked for and could not be had.

    `base` is the environment that holds its interpreter, if that is another. `crowded_out` are
    those of the `unavailable` that could be had alone, but not with the rest of what was `asked`.
    `listed` are those of them that the index has in any form.
    """

    installed: frozenset[str]
    unavailable: frozenset[str] = frozenset()
    made: float = msgspec.field(default_factory=time.time)
    versions: dict[str, str] = {}
    base: str | None = None
    crowded_out: frozenset[str] = frozenset()
    asked: frozenset[str] = frozenset()
    listed: frozenset[str] = frozenset()

    def satisfies(self, wanted: Collection[str]) -> bool:
        if self.crowded_out.intersection(wanted) and self.asked != set(wanted):
            return False
        recent = time.time() - self.made < _RETRY_UNAVAILABLE_AFTER
        return set(wanted) <= (self.installed | self.unavailable if recent else self.installed)


@dataclass(frozen=True)
class Environment:
    """`refusals` say which packages an index would not give this time. They are never cached."""

    prefix: Path
    manifest: Manifest
    refusals: tuple[str, ...] = ()

    def lacking(self, refusal: str) -> "Environment":
        return Environment(self.prefix, self.manifest, (refusal, *self.refusals))


def cache_folder() -> Path:
    chosen = os.environ.get("REPLAUDIT_CACHE")
    return (Path(chosen) if chosen else platformdirs.user_cache_path("replaudit")).resolve()


def environment(
    kind: str, wanted: Collection[str], build: Callable[[Path], Manifest], progress: Progress
) -> Environment:
    """The smallest cached environment of a kind that has what is wanted, built if there is none."""
    shelf = cache_folder() / "environments" / kind
    try:
        return _find(shelf, wanted) or _build(shelf, wanted, build, progress)
    except OSError as error:
        raise Refusal(
            f"The cache in {cache_folder()} cannot be used: {error}. "
            "Set REPLAUDIT_CACHE to a writable folder with a few GB of room."
        ) from error


def _find(shelf: Path, wanted: Collection[str]) -> Environment | None:
    fitting = [
        Environment(prefix, manifest)
        for prefix in sorted(shelf.glob("*/"))
        if (manifest := _manifest(prefix)) and manifest.satisfies(wanted)
    ]
    return min(
        fitting,
        key=lambda each: (len(set(wanted) - each.manifest.installed), len(each.manifest.installed)),
        default=None,
    )


def _manifest(prefix: Path) -> Manifest | None:
    try:
        return msgspec.json.decode((prefix / _MANIFEST).read_bytes(), type=Manifest)
    except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
        return None


def _build(
    shelf: Path, wanted: Collection[str], build: Callable[[Path], Manifest], progress: Progress
) -> Environment:
    import filelock

    shelf.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(shelf / "lock")
    try:
        held = lock.acquire(blocking=False)
    except filelock.Timeout:
        progress("Waiting for another audit to finish installing")
        held = lock.acquire()
    with held:
        if found := _find(shelf, wanted):
            return found
        for unfinished in shelf.glob("*/"):
            if unfinished.is_dir() and not _manifest(unfinished):
                shutil.rmtree(unfinished, ignore_errors=True)
        # A new name each time, since the installer of a killed audit may still be writing.
        prefix = shelf / os.urandom(5).hex()
        prefix.mkdir()
        manifest = build(prefix)
        (prefix / _MANIFEST).write_bytes(msgspec.json.encode(manifest))
        return Environment(prefix, manifest)
