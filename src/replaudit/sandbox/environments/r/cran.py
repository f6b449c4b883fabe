"""Source packages from a CRAN repository. They are downloaded and read here, and never run."""

import csv
import email
import http.client
import os
import re
import shutil
import tarfile
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path

from packaging.specifiers import SpecifierSet

from replaudit.languages.r.language import R
from replaudit.sandbox.environments import indexes
from replaudit.sandbox.environments.cache import cache_folder
from replaudit.sandbox.environments.request import comparable, digest

_SECONDS = 8
_INDEX_LASTS = 24 * 3600
_SILENCE_LASTS = 600
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9.]*")
_VERSION = re.compile(r"\d+([.-]\d+){1,4}")


@dataclass(frozen=True)
class Source:
    """`needs` maps each package that it is built on to the least version, or to nothing."""

    name: str
    version: str
    archive: Path
    needs: dict[str, str]


def address(r_home: Path) -> str:
    """The user's repository, or else the first in R's own list of mirrors."""
    if chosen := os.environ.get("REPLAUDIT_CRAN"):
        return (chosen if "://" in chosen else Path(chosen).resolve().as_uri()).rstrip("/")
    with (r_home / "doc" / "CRAN_mirrors.csv").open(encoding="utf-8", errors="replace") as mirrors:
        return next(csv.DictReader(mirrors))["URL"].rstrip("/")


@dataclass(frozen=True)
class Repository:
    """`troubles` gathers the answers that were neither a file nor "there is none"."""

    address: str
    troubles: list[str] = field(default_factory=list)

    def source(self, name: str, pin: str = "") -> Source | None:
        """The current version if it fits the pin, or else the pinned one from the archive."""
        if not _NAME.fullmatch(name) or not self._index:
            return None
        current = self._index.get(name)
        fits = current and comparable(current) in SpecifierSet(pin)
        for version in [current] if current and fits else _spellings(pin):
            file = f"{name}_{version}.tar.gz"
            archive = self._folder / file
            if archive.exists() or self._download(file if fits else f"Archive/{name}/{file}", file):
                needs = _needs(archive, name)
                return None if needs is None else Source(name, version, archive, needs)
        return None

    @cached_property
    def _folder(self) -> Path:
        folder = cache_folder() / "cran" / digest(self.address)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @cached_property
    def _index(self) -> dict[str, str]:
        index = self._folder / "PACKAGES"
        if self.address.startswith("file:") or not _younger(index, _INDEX_LASTS):
            self._download("PACKAGES", "PACKAGES")
        text = index.read_text(encoding="utf-8", errors="replace") if index.exists() else ""
        listed = re.findall(r"^Package: *(\S+)\n(?:.+\n)*?Version: *(\S+)", text, re.M)
        return {name: version for name, version in listed if _VERSION.fullmatch(version)}

    def _download(self, path: str, name: str) -> bool:
        """A repository that does not answer is left alone for a while."""
        silent = self._folder / "silent"
        unanswered = f"The package index at {indexes.without_secrets(self.address)} did not answer"
        if _younger(silent, _SILENCE_LASTS):
            self.troubles.append(unanswered)
            return False
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            draft = Path(folder, name)
            try:
                url = indexes.request(f"{self.address}/src/contrib/{path}")
                with urllib.request.urlopen(url, timeout=_SECONDS) as body, draft.open("wb") as to:
                    shutil.copyfileobj(body, to)
                    if getattr(body, "length", None):
                        return False
            except urllib.error.HTTPError as error:
                if error.code != http.HTTPStatus.NOT_FOUND or path == "PACKAGES":
                    self.troubles.append(indexes.answered(self.address, error.code))
                return False
            except (OSError, ValueError, http.client.HTTPException):
                if not self.address.startswith("file:"):
                    silent.touch()
                    self.troubles.append(unanswered)
                return False
            draft.replace(self._folder / name)
        return True


def _younger(path: Path, seconds: float) -> bool:
    return path.exists() and time.time() - path.stat().st_mtime < seconds


def _spellings(pin: str) -> Iterator[str]:
    """R takes 1.2.3 and 1.2-3 for one version, and the archive's file has either name."""
    if not pin.startswith("==") or not _VERSION.fullmatch(pin[2:]):
        return
    first, *rest = pin[2:].split(".")
    for marks in product(".-", repeat=len(rest)):
        yield first + "".join(mark + part for mark, part in zip(marks, rest, strict=True))


def _needs(archive: Path, name: str) -> dict[str, str] | None:
    with suppress(tarfile.TarError, KeyError, OSError, EOFError), tarfile.open(archive) as tar:
        if description := tar.extractfile(f"{name}/DESCRIPTION"):
            fields = email.message_from_string(description.read(2**20).decode(errors="replace"))
            listed = ",".join(fields.get(each, "") for each in ("Depends", "Imports", "LinkingTo"))
            found = re.findall(r"([A-Za-z][\w.]*)\s*(?:\(\s*>=\s*([\d.-]+)\s*\)|\(.*?\))?", listed)
            return {package: least for package, least in found if package != R.name}
    return None
