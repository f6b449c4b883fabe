"""Do without a package whose file a channel lists and does not give, as a mirror may."""

import json
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from http.client import HTTPException
from pathlib import Path
from typing import TYPE_CHECKING

from replaudit.sandbox.environments import indexes
from replaudit.sandbox.environments.cache import cache_folder
from replaudit.sandbox.environments.request import digest

if TYPE_CHECKING:
    from rattler import RepoDataRecord

_SECONDS = 8
# By then the channel may list a newer build, which only a new solution shows.
_NOTE_LASTS = 24 * 3600


@contextmanager
def doing_without(
    kind: str,
    wanted: Collection[str],
    records: Sequence["RepoDataRecord"],
    required: Callable[[], Sequence["RepoDataRecord"]],
) -> Iterator[None]:
    """Turn a failed download into `Refused`, unless the interpreter itself needs that file."""
    from rattler.exceptions import InstallerError

    try:
        yield
    except InstallerError as error:
        answer = indexes.answer_in(str(error))
        lost = next((each for each in records if f"/{each.file_name}" in str(error)), None)
        if not (answer and lost) or lost.name in [each.name for each in required()]:
            raise
        if not (packages := _needing(lost.name.normalized, records) & set(wanted)):
            raise
        note = _note(kind, wanted)
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(json.dumps([lost.url, sorted(packages)]))
        raise indexes.Refused(packages, answer) from error


def check_again(kind: str, wanted: Collection[str]) -> None:
    """Ask for the one file that failed last time, before all the others are installed in vain."""
    note = _note(kind, wanted)
    with suppress(OSError, ValueError, HTTPException):
        if time.time() - note.stat().st_mtime < _NOTE_LASTS:
            address, packages = json.loads(note.read_bytes())
            try:
                urllib.request.urlopen(indexes.request(address), timeout=_SECONDS).close()
            except urllib.error.HTTPError as error:
                raise indexes.Refused(packages, indexes.answered(address, error.code)) from None


def _note(kind: str, wanted: Collection[str]) -> Path:
    return cache_folder() / "conda" / "refused" / digest(kind, sorted(wanted))


def _needing(name: str, records: Sequence["RepoDataRecord"]) -> set[str]:
    from rattler import MatchSpec

    needs = {
        record.name.normalized: {MatchSpec(spec).name.normalized for spec in record.depends}
        for record in records
    }
    found = {name}
    while more := {each for each in needs.keys() - found if needs[each] & found}:
        found |= more
    return found
