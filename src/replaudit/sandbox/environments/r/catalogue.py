"""Which release of a package to download, from which of the services."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, cached_property
from itertools import groupby, islice, product
from pathlib import Path

from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.r import descriptions, repositories, services
from replaudit.sandbox.environments.r.descriptions import Description, fits
from replaudit.sandbox.environments.r.repositories import Release, Repository
from replaudit.sandbox.environments.request import comparable, exact
from replaudit.sandbox.isolation.sandbox import Sandbox
from replaudit.study.requirements.readers import BIOCONDUCTOR

# The Archive does not say which R a release needs, so each must be downloaded to tell.
_MAX_TRIED = 12


@dataclass(frozen=True)
class Package:
    """`path` is an archive or a folder. `source` fetches its source, if `path` is a binary."""

    about: Description
    path: Path
    origin: str
    source: Callable[[], Path | None] | None = None
    is_shipped: bool = False

    @property
    def needs(self) -> dict[str, str]:
        may_be_compiled = self.source or not self.about.is_built
        return self.about.needs("Depends", "Imports", *(["LinkingTo"] if may_be_compiled else []))


class Catalogue:
    """The packages for one R, as of `day` or today. No service is asked before one is needed.

    `missed` are those that were looked for in vain. The study's `pins` choose the release of
    Bioconductor, and hold back what would not load with them.
    """

    def __init__(
        self,
        r: Interpreter,
        day: date | None,
        sandbox: Sandbox | None,
        pins: Mapping[str, str] | None = None,
    ) -> None:
        self.r_version, self._day = r.version, day
        self._pinned = exact(pins or {})
        release = re.match(r"==(\d\.\d+)", (pins or {}).get(BIOCONDUCTOR, ""))
        self._release = (
            release[1]
            if release
            else repositories.bioconductor_release(r.version, day or date.today())
        )
        self.missed: set[str] = set()
        names = (services.SNAPSHOTS, services.CRAN, services.BIOCONDUCTOR)
        self._services = [services.chosen(name) for name in names]
        self._history = cache(lambda repository: repositories.history(repository, r, sandbox))
        self._has_index = cache(Repository.read)
        self._fetched = cache(self._fetch)

    @property
    def trouble(self) -> str:
        return services.trouble(self._services)

    def package(self, name: str, pin: str = "", held: str | None = None) -> Package | None:
        """The best that fits the pin and this R, unless that is the version which is `held`."""
        if not descriptions.NAME.fullmatch(name):
            return None
        fitting = (each for each in self._releases(name, pin, held) if fits(each.version, pin))
        clashing = None
        for version, copies in islice(groupby(fitting, lambda each: each.version), _MAX_TRIED):
            if held and comparable(version) == comparable(held):
                return None
            package = next(filter(None, map(self._fetched, copies)), None)
            if package and package.about.runs_on(self.r_version):
                if package.about.accepts(self._pinned):
                    return package
                clashing = clashing or package
        if not clashing:
            self.missed.add(name)
        return clashing

    @cached_property
    def _repositories(self) -> tuple[list[Repository], list[Repository], list[Repository]]:
        """They are asked together, so that silent ones take no longer than one does."""
        snapshots, cran, bioconductor = self._services
        openers: list[Callable[[], list[Repository]]] = [
            lambda: repositories.snapshot(snapshots, self._day) if snapshots else [],
            lambda: repositories.cran(cran) if cran else [],
            lambda: repositories.bioconductor(bioconductor, self._release) if bioconductor else [],
        ]
        with ThreadPoolExecutor(len(openers)) as threads:
            first, second, third = threads.map(lambda opener: opener(), openers)
        return first, second, third

    def _releases(self, name: str, pin: str, held: str | None) -> Iterator[Release]:
        """Best first. What left CRAN for Bioconductor is still in the Archive, but stale there."""
        snapshot, cran, bioconductor = self._repositories
        yield from self._listed(snapshot, name)
        current = self._listed(cran, name)
        if self._day and not pin.startswith("=="):
            yield from self._as_of(self._day, name, current)
            if held and not pin:
                return
            # The first release after the day is the most like what the authors had.
            yield from self._archived(name) if current else ()
        yield from current
        if not current:
            yield from (software := self._listed(bioconductor[:1], name))
            # A release lists the last patch of each package, and keeps the earlier ones apart.
            for version in exact({name: pin}).values() if software else ():
                yield replace(bioconductor[0].archived(name, version), origin=software[0].origin)
            for each in bioconductor[1:]:
                yield from each.listed(name, self.r_version) if self._has_index(each) else ()
        archived = self._archived(name)
        yield from reversed(archived)
        for repository, version in product([] if archived else cran, _spellings(pin)):
            yield repository.archived(name, version)

    def _listed(self, among: Iterable[Repository], name: str) -> list[Release]:
        return [release for each in among for release in each.listed(name, self.r_version)]

    def _archived(self, name: str) -> list[Release]:
        """Oldest first. The snapshots hold the Archive too, with builds of some of it."""
        snapshot, cran, _ = self._repositories
        for lister in (*cran, *snapshot):
            if history := self._history(lister):
                versions = repositories.versions_in(history, name)
                return [
                    holder.archived(name, *each)
                    for each in sorted(versions, key=lambda each: comparable(each[0]))
                    for holder in (*snapshot, *cran)
                ]
        return []

    def _as_of(self, day: date, name: str, current: list[Release]) -> Iterator[Release]:
        """Without a snapshot, the days on which the releases came out tell the same."""
        archived = self._archived(name)
        earlier = [each for each in archived if each.published and each.published <= day]
        if earlier == archived:
            for release in current:
                package = self._fetched(release)
                if package and (package.about.published or date.max) <= day:
                    yield release
        if current or not self._listed(self._repositories[2][:1], name):
            yield from reversed(earlier)

    def _fetch(self, release: Release) -> Package | None:
        """Where the service has no binary, it gives the source in its place."""
        agent = repositories.binary_agent(self.r_version)
        built = release.binary and _download(release, release.binary, agent)
        if not (found := built or _download(release, release.path)):
            return None
        about, archive = found

        def source() -> Path | None:
            plain = _download(release, release.path)
            return plain[1] if plain else None

        return Package(about, archive, release.origin, source if about.is_built else None)


def _download(release: Release, path: str, *agent: str) -> tuple[Description, Path] | None:
    """An archive is looked through once, and its DESCRIPTION is kept beside it."""
    if not (archive := release.service.file(path, *agent)):
        return None
    kept = archive.with_name(f"{archive.name}.txt")
    about = descriptions.parse(kept.read_text("utf-8")) if kept.exists() else None
    if not about:
        text = descriptions.text_in(archive, release.name)
        if not (about := descriptions.parse(text)) or about.name != release.name:
            archive.unlink(missing_ok=True)
            release.service.troubles.append(f"gave a damaged or unsafe {archive.name}")
            return None
        kept.write_text(text, "utf-8")
    return about, archive


def _spellings(pin: str) -> Iterator[str]:
    """For a mirror with no list of its Archive. R takes 1.2.3 and 1.2-3 for one version."""
    if not pin.startswith("==") or not descriptions.VERSION.fullmatch(pin[2:]):
        return
    first, *rest = pin[2:].split(".")
    for marks in islice(product(".-", repeat=len(rest)), _MAX_TRIED):
        yield first + "".join(mark + part for mark, part in zip(marks, rest, strict=True))
