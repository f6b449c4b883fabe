"""Make a study of one script, from what it uses. Its folder may be a whole home folder."""

import os
import posixpath
import shutil
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from replaudit.languages.registry import LANGUAGES
from replaudit.languages.tokens import strings
from replaudit.refusal import Refusal
from replaudit.study.inputs.inventory import is_code, read_source
from replaudit.study.order.file_names import as_pattern, named_by
from replaudit.study.source.script import LAUNCHERS, language_of

MAX_BYTES = 4 * 2**30
MAX_BESIDE_BYTES = 256 * 2**20

_DEPTH, _MOST_LOOKED_AT = 3, 20_000
_DATA = frozenset(
    {".csv", ".tsv", ".tab", ".dat", ".dta", ".sav", ".sas7bdat", ".xls", ".xlsx", ".parquet"}
    | {".feather", ".rds", ".rda", ".rdata", ".npy", ".npz"}
)
_PINS = ("requirements.txt", "environment.yml", "renv.lock")


def gather(script: Path, into: Path) -> None:
    """Copy the script, what it names or imports in and below its folder, and the data beside it."""
    folder = script.parent
    nearby = {script.name, *islice(_nearby(folder), _MOST_LOOKED_AT)}
    wanted = [script.name]
    for file in wanted:
        if is_code(file) and language_of(file) not in LAUNCHERS:
            wanted += sorted(set(_used(file, folder, nearby)).difference(wanted))
    beside = [f for f in nearby if "/" not in f and Path(f).suffix.lower() in _DATA]
    if _size(folder, beside) <= MAX_BESIDE_BYTES:
        wanted += beside
    wanted = sorted({*wanted, *nearby.intersection(_PINS)})
    if _size(folder, wanted) > MAX_BYTES:
        raise Refusal(
            f"The files that {script.name} names take more than {MAX_BYTES // 2**30} GiB. "
            f"Put them in a folder of their own, and name that with --entry {script.name}."
        )
    for file in wanted:
        try:
            (into / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(folder / file, into / file)
        except OSError as error:
            raise Refusal(
                f"{folder / file} cannot be copied: {error.strerror}. Check its permissions."
            ) from None


def _size(folder: Path, files: list[str]) -> int:
    return sum((folder / file).stat().st_size for file in files)


def _nearby(folder: Path) -> Iterator[str]:
    """Regular files, the nearest first, with nothing hidden and no link followed."""
    waiting = deque([""])
    while waiting:
        here = waiting.popleft()
        try:
            entries = list(islice(os.scandir(folder / here), _MOST_LOOKED_AT))
        except OSError:
            continue
        for entry in (entry for entry in entries if not entry.name.startswith(".")):
            name = posixpath.join(here, entry.name)
            if entry.is_file(follow_symlinks=False):
                yield name
            elif entry.is_dir(follow_symlinks=False) and name.count("/") < _DEPTH:
                waiting.append(name)


def _used(file: str, folder: Path, nearby: set[str]) -> Iterator[str]:
    source = read_source(folder, file)
    for module in source.scan.modules:
        top = module.partition(".")[0]
        package = {f for f in nearby if not top or f.startswith((f"{top}/", f"{top}."))}
        yield from LANGUAGES[source.language].own_files(module, file, package)
    for texts in map(strings, source.statements):
        for text in texts:
            yield from _named(text, texts, posixpath.dirname(file), nearby)


def _named(text: str, texts: list[str], here: str, nearby: set[str]) -> list[str]:
    """A file that is not where the text says counts only if no other could be meant."""
    inside = posixpath.normpath(as_pattern(text).partition("*")[0] or ".") + "/"
    found = [
        file for file in nearby if file.startswith(inside) and Path(file).suffix.lower() in _DATA
    ]
    if "." in posixpath.basename(text).strip("."):
        joined = "/".join(texts[: texts.index(text) + 1])
        files = named_by(text, here, nearby)
        files = files if len(files) == 1 else named_by(joined, here, nearby)
        found += files if len(files) == 1 or "*" in as_pattern(text) else []
    return found
