"""When a study was written, as far as its folder tells."""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from replaudit.languages.python.language import PYTHON
from replaudit.languages.r.language import R
from replaudit.study.folder import Study
from replaudit.study.inputs import tree
from replaudit.study.inputs.text import head, tail
from replaudit.study.requirements.frozen import frozen

_LOCKED_R = re.compile(r'"R":\s*\{\s*"Version":\s*"(\d\.\d+)')
_NOTEBOOK = re.compile(r'"pygments_lexer":\s*"(\w+)",\s*"version":\s*"(\d\.\d+)')
_DATED = re.compile(
    r"(?:\b(?:date|created|updated|modified|copyright)\b|©).{0,30}?\b(20[012]\d)\b", re.I
)
# The text of a licence has a date of its own, and may be pasted anywhere.
_BOILERPLATE = re.compile("Free Software Foundation|Creative Commons Corp")
_CITED = re.compile(r"^\s*(?:year|date)\s*=\W{0,4}(20\d\d)\b", re.I | re.M)
_MOST_BIBLIOGRAPHIES = 5
_CREATED = re.compile(r"/CreationDate ?\(D:(20\d\d)(\d\d)(\d\d)")
_MOST_PDFS = 20
_PDF_BYTES = 2**16
# Younger files may only have been copied or downloaded.
_SETTLED = timedelta(days=180)
_AGED = timedelta(days=365)
NEWEST = date.max
"""The day to ask for, so that one which the study states is set aside."""


class Stated(NamedTuple):
    day: date
    file: str


def era(study: Study) -> date | None:
    """The day by which the study was finished.

    Unless it states one or has a history, each sign shows only that it was still being worked on
    then, so the latest counts. A bare year stands for its end, if no day falls within it.
    """

    def latest(evidence: Callable[[Study], Iterator[date | None]]) -> date | None:
        days = []
        with suppress(OSError, ValueError, OverflowError, subprocess.SubprocessError):
            days += [day for day in evidence(study) if day and 2000 < day.year <= date.today().year]
        return min(max(days), date.today()) if days else None

    if known := latest(_statement) or latest(_history):
        return known
    of_code, printed = latest(_notebooks) or latest(_file_times), latest(_pdfs)
    # A journal's site makes its PDF anew for whoever downloads it.
    if of_code and printed and printed > date.today() - _SETTLED:
        printed = None
    day = max(filter(None, (of_code, printed)), default=None)
    year = max(filter(None, (latest(_text), latest(_citations))), default=None)
    return year if year and (not day or day.year < year.year) else day


def is_aged(written: date) -> bool:
    """Whether the software may have changed under a study since that day."""
    return written < date.today() - _AGED


def stated_day(study: Study) -> Stated | None:
    """The day of its R packages, if it gives one. A lock file's is the last of its R's time."""
    days = [Stated(each.day, each.file) for each in frozen(study) if each.day]
    locked = _LOCKED_R.findall(head(study.root / "renv.lock"))
    by_lock = [Stated(R.last_days[each], "renv.lock") for each in locked if each in R.last_days]
    found = max(days or by_lock, default=None)
    return found if found and found.day < date.today() else None


def _statement(study: Study) -> Iterator[date]:
    if stated := stated_day(study):
        yield stated.day


def _notebooks(study: Study) -> Iterator[date | None]:
    for script in study.scripts:
        if script.path.lower().endswith(".ipynb"):
            for lexer, version in _NOTEBOOK.findall(head(study.root / script.path)):
                yield (R if lexer == "r" else PYTHON).last_days.get(version)


def _history(study: Study) -> Iterator[date]:
    """git sees the study's objects only, since a repository's settings can name programs to run."""
    git = study.root / ".git"
    revision = head(git / "HEAD").strip().removeprefix("ref: ")
    if re.fullmatch(r"refs(/\w[\w.-]*)+", revision):
        packed = re.search(rf"^(\w+) {re.escape(revision)}$", head(git / "packed-refs"), re.M)
        revision = head(git / revision).strip() or (packed[1] if packed else "")
    if not re.fullmatch(r"[0-9a-f]{40}", revision):
        return
    with tempfile.TemporaryDirectory() as bare:
        Path(bare, "refs").mkdir()
        Path(bare, "HEAD").write_text(revision)
        commit = subprocess.run(
            ["git", "cat-file", "commit", revision],
            cwd=bare,
            env={
                "PATH": os.environ.get("PATH", ""),
                "GIT_DIR": bare,
                "GIT_OBJECT_DIRECTORY": str(git / "objects"),
            },
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=10,
        ).stdout
    if match := re.search(rb"^author .* (\d+) [+-]\d+$", commit, re.M):
        yield date.fromtimestamp(int(match[1]))


def _file_times(study: Study) -> Iterator[date]:
    days = (date.fromtimestamp((study.root / each.path).stat().st_mtime) for each in study.scripts)
    yield from (day for day in days if day < date.today() - _SETTLED)


def _text(study: Study) -> Iterator[date]:
    about = (p for p in study.root.iterdir() if p.name.lower().startswith(("readme", "licen")))
    texts = [head(path)[:5000] for path in about]
    for script in study.scripts:
        lines = head(study.root / script.path).splitlines()[:40]
        texts += [line[:200] for line in lines if line.startswith(("#", "date:", "Created"))]
    for text in texts:
        own = "\n".join(line for line in text.splitlines() if not _BOILERPLATE.search(line))
        yield from (date(int(year), 12, 31) for year in _DATED.findall(own))


def _citations(study: Study) -> Iterator[date]:
    files = (path for path in tree.walk(study.root) if path.suffix.lower() == ".bib")
    for path in islice(filter(tree.is_plain, files), _MOST_BIBLIOGRAPHIES):
        yield from (date(int(year), 12, 31) for year in _CITED.findall(head(path)))


def _pdfs(study: Study) -> Iterator[date]:
    """A paper or a figure says when it was made, near its start or its end."""
    files = (path for path in tree.walk(study.root) if path.suffix.lower() == ".pdf")
    for path in islice(filter(tree.is_plain, files), _MOST_PDFS):
        for parts in _CREATED.findall(head(path, _PDF_BYTES) + tail(path, _PDF_BYTES))[-1:]:
            yield date(*map(int, parts))
