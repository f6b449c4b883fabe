"""The layout of R's repositories: CRAN, its dated snapshots, and Bioconductor's releases."""

import gzip
import platform
import re
import subprocess
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.r import descriptions
from replaudit.sandbox.environments.r.services import Service
from replaudit.sandbox.environments.request import comparable
from replaudit.sandbox.isolation import workspace
from replaudit.sandbox.isolation.isolation import Isolation
from replaudit.sandbox.isolation.sandbox import Sandbox
from replaudit.study.inputs.digests import digest

_INDEXES = ("PACKAGES.gz", "PACKAGES")
_FIRST_SNAPSHOT = date(2017, 10, 10)
# Snapshots were not taken on every day.
_DAYS_BACK = 7
_BIOCONDUCTOR_PARTS = ("bioc", "data/annotation", "data/experiment", "workflows")
_PACKAGE = re.compile(r"^Package: *(\S+)", re.M)
_PATH = re.compile(r"(?:\w[\w.+-]*/)*\w[\w.+-]*", re.A)
_MAX_INDEX_BYTES = 2**27
_LISTER = Path(__file__).with_name("archived.R")
_LISTING_SECONDS = 120


@dataclass(frozen=True)
class Release:
    """One version of a package, at `path` in the service, and perhaps built at `binary`."""

    name: str
    version: str
    origin: str
    service: Service
    path: str
    binary: str | None = None
    published: date | None = None


@dataclass(frozen=True)
class Repository:
    """`contrib` is the folder of its sources in the service, and `binaries` that of its builds."""

    origin: str
    service: Service
    contrib: str = "src/contrib"
    binaries: str | None = None
    _entries: dict[str, list[str]] = field(default_factory=dict, compare=False)

    def read(self) -> bool:
        """Whether it has an index."""
        before = len(self.service.troubles)
        for name in _INDEXES:
            refused = slice(before, len(self.service.troubles))
            if file := self.service.index(f"{self.contrib}/{name}"):
                text = _unpacked(file)
                if text is not None and (not text.strip() or _PACKAGE.search(text)):
                    for entry in re.split(r"\n[ \t]*\n", text.replace("\r\n", "\n")):
                        if found := _PACKAGE.search(entry):
                            self._entries.setdefault(found[1], []).append(entry)
                    del self.service.troubles[refused]
                    return True
                file.unlink(missing_ok=True)
                self.service.troubles.append("gave something else for its list of packages")
        return False

    def listed(self, name: str, r_version: str) -> list[Release]:
        """An index may list a package for several versions of R. Newest first, as R chooses."""
        found = []
        for each in filter(None, map(descriptions.parse, self._entries.get(name, ()))):
            file = each.fields.get("File") or f"{name}_{each.version}.tar.gz"
            path = "/".join(filter(None, (each.fields.get("Path"), file)))
            if each.runs_on(r_version) and _PATH.fullmatch(path):
                found.append(self._release(name, each.version, path, self.origin))
        return sorted(found, key=lambda each: comparable(each.version), reverse=True)

    def archived(self, name: str, version: str, published: date | None = None) -> Release:
        path = f"Archive/{name}/{name}_{version}.tar.gz"
        return self._release(name, version, path, "CRAN's Archive", published)

    def _release(
        self, name: str, version: str, path: str, origin: str, published: date | None = None
    ) -> Release:
        binary = self.binaries and f"{self.binaries}/{path}"
        path = f"{self.contrib}/{path}"
        return Release(name, version, origin, self.service, path, binary, published)


def cran(service: Service) -> list[Repository]:
    return _first_with_index(service, [Repository("CRAN", service)])


def snapshot(service: Service, day: date | None) -> list[Repository]:
    """CRAN on that day, or today, in the layout of Posit's package manager."""
    if day and day < _FIRST_SNAPSHOT:
        return []
    days = [str(day - timedelta(back)) for back in range(_DAYS_BACK)] if day else ["latest"]
    has_binaries = platform.system() == "Linux"
    candidates = [
        Repository(
            f"CRAN as of {each}" if day else "CRAN",
            service,
            f"{each}/src/contrib",
            f"__linux__/manylinux_2_28/{each}/src/contrib" if has_binaries else None,
        )
        for each in days
    ]
    return _first_with_index(service, candidates)


def bioconductor(service: Service, release: str) -> list[Repository]:
    """The software comes first, and has been read. The rest are seldom needed, and have not."""
    software, *rest = (
        Repository(f"Bioconductor {release}", service, f"packages/{release}/{part}/src/contrib")
        for part in _BIOCONDUCTOR_PARTS
    )
    return [software, *rest] if _first_with_index(service, [software]) else []


def bioconductor_release(r_version: str, day: date) -> str:
    """Each R has one in the spring of its year and one in the autumn: 3.15 and 3.16 for R 4.2."""
    minor = comparable(r_version).minor
    return f"3.{2 * minor + 11 + (day >= date(2020 + minor, 11, 3))}"


def binary_agent(r_version: str) -> str:
    """Posit's package manager gives binaries only to a client that says which R it is."""
    machine = platform.machine()
    vendor = "pc" if machine == "x86_64" else "unknown"
    return f"R/{r_version} R ({r_version} {machine}-{vendor}-linux-gnu {machine} linux-gnu)"


def history(repository: Repository, r: Interpreter, sandbox: Sandbox | None) -> str:
    """A line for each file in the Archive, with its day. The list is an R object, so R reads it."""
    saved = repository.service.index(f"{repository.contrib}/Meta/archive.rds")
    if not saved:
        return ""
    table = saved.with_name(f"{digest(saved)}.txt")
    if not table.exists():
        with workspace.scratch() as temporary:
            arguments = (r.executable, "--vanilla", _LISTER, saved)
            command = Isolation(sandbox, {}, temporary, _MAX_INDEX_BYTES).command(
                arguments, _LISTER.parent, [r], [_LISTER.parent, saved], {}
            )
            try:
                (done := command.run(seconds=_LISTING_SECONDS)).check_returncode()
            except subprocess.SubprocessError:
                saved.unlink(missing_ok=True)
                repository.service.troubles.append(
                    "gave something else for the list of its Archive"
                )
                return ""
        for older in saved.parent.glob("*.txt"):
            older.unlink(missing_ok=True)
        table.write_bytes(done.stdout)
    return table.read_text(errors="replace")


def versions_in(history: str, name: str) -> Iterator[tuple[str, date]]:
    word, version = re.escape(name), descriptions.VERSION.pattern
    for found in re.finditer(rf"\n{word}/{word}_({version})\.tar\.gz (\d{{4}}-\d\d-\d\d)", history):
        yield found[1], date.fromisoformat(found[2])


def _first_with_index(service: Service, candidates: Sequence[Repository]) -> list[Repository]:
    for each in candidates:
        if each.read():
            return [each]
        if service.troubles:
            return []
    service.troubles.append(f"has no {candidates[0].contrib}/PACKAGES")
    return []


def _unpacked(file: Path) -> str | None:
    try:
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as stream:
            return stream.read(_MAX_INDEX_BYTES).decode(errors="replace")
    except (OSError, EOFError, zlib.error):
        return None
