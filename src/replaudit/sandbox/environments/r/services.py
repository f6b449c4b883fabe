"""The services that R packages are downloaded from, and the user's choice of them."""

import http.client
import os
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Iterable
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import BinaryIO

from replaudit.grouping import grouped
from replaudit.sandbox.environments import indexes
from replaudit.sandbox.environments.cache import cache_folder
from replaudit.sandbox.environments.request import digest
from replaudit.words.grammar import joined

CRAN = "REPLAUDIT_CRAN"
SNAPSHOTS = "REPLAUDIT_CRAN_SNAPSHOTS"
BIOCONDUCTOR = "REPLAUDIT_BIOCONDUCTOR"
_PUBLIC = {
    CRAN: "https://cloud.r-project.org",
    SNAPSHOTS: "https://packagemanager.posit.co/cran",
    BIOCONDUCTOR: "https://bioconductor.org",
}
_SECONDS = 8
_INDEX_LASTS = 24 * 3600
_SILENCE_LASTS = 600
_MAX_BYTES = 2 * 2**30


def chosen(variable: str, fresh: bool = False) -> "Service | None":
    """Whoever names a CRAN of their own may not want the public services to be asked."""
    address = indexes.setting(variable) or (None if indexes.setting(CRAN) else _PUBLIC[variable])
    return Service(address, fresh) if address and os.environ.get(variable) != "off" else None


def trouble(among: Iterable["Service | None"]) -> str:
    """The first that each had, in one clause."""
    alike = grouped((each for each in among if each and each.troubles), lambda s: s.troubles[0])
    return joined(
        [
            f"the package index at {joined(hosts)} {what}"
            for what, some in alike.items()
            if (hosts := sorted({indexes.without_secrets(each.address) for each in some}))
        ]
    )


@dataclass(frozen=True)
class Service:
    """`troubles` gathers the answers that were neither a file nor "there is none".

    A `fresh` one is asked even if it was silent, or gave its index, a moment ago.
    """

    address: str
    fresh: bool = False
    troubles: list[str] = field(default_factory=list, compare=False)

    def file(self, path: str, agent: str = "replaudit") -> Path | None:
        """One that never changes. What is given may depend on the user agent that asks."""
        file = self._place(path, agent)
        return file if file.exists() or self._download(path, file, agent) else None

    def index(self, path: str) -> Path | None:
        """One that changes. An old copy serves while the service does not."""
        file = self._place(path)
        if self._is_local or self.fresh:
            return file if self._download(path, file) else None
        if not _younger(file, _INDEX_LASTS):
            self._download(path, file)
        return file if file.exists() else None

    def _place(self, path: str, agent: str = "replaudit") -> Path:
        folder, _, name = path.rpartition("/")
        return self._folder / digest(folder, agent) / name

    @property
    def _folder(self) -> Path:
        return cache_folder() / "cran" / digest(self.address)

    @property
    def _is_local(self) -> bool:
        return self.address.startswith("file:")

    def _download(self, path: str, file: Path, agent: str = "replaudit") -> bool:
        """A service that does not answer is left alone for a while."""
        silent = self._folder / "silent"
        if _younger(silent, _SILENCE_LASTS) and not self.fresh:
            self.troubles.append("did not answer")
            return False
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            draft = Path(folder, file.name)
            try:
                request = indexes.request(f"{self.address}/{path}")
                request.add_header("User-Agent", agent)
                with urllib.request.urlopen(request, timeout=_SECONDS) as body:
                    if fault := _save(body, draft):
                        self.troubles.append(f"{fault} {file.name}")
                        return False
            except urllib.error.HTTPError as error:
                if error.code != HTTPStatus.NOT_FOUND:
                    self.troubles.append(indexes.answer(error.code))
                return False
            except (OSError, ValueError, http.client.HTTPException):
                if not self._is_local:
                    silent.touch()
                    self.troubles.append("did not answer")
                return False
            draft.replace(file)
        silent.unlink(missing_ok=True)
        return True


def _save(body: BinaryIO, file: Path) -> str | None:
    """What went wrong, if anything."""
    with file.open("wb") as to:
        while to.write(body.read(2**20)):
            if max(to.tell(), getattr(body, "length", None) or 0) > _MAX_BYTES:
                return f"has over {_MAX_BYTES // 2**30} GiB in"
    return "broke off in" if getattr(body, "length", None) else None


def _younger(path: Path, seconds: float) -> bool:
    return path.exists() and time.time() - path.stat().st_mtime < seconds
