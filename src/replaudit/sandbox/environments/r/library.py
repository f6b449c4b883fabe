"""R with a study's packages: conda-forge's builds, and the rest in libraries of their own."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from replaudit.languages.r.imports import BASE
from replaudit.refusal import Refusal
from replaudit.sandbox.environments import indexes
from replaudit.sandbox.environments.cache import Progress
from replaudit.sandbox.environments.interpreters import Interpreter, from_elsewhere
from replaudit.sandbox.environments.r import toolchain, versions
from replaudit.sandbox.environments.r.building import with_added
from replaudit.sandbox.environments.r.catalogue import Catalogue, Package
from replaudit.sandbox.environments.r.conda_library import borrowed, requested_r
from replaudit.sandbox.environments.r.namesakes import is_namesake
from replaudit.sandbox.environments.r.own_packages import OwnPackages, is_public
from replaudit.sandbox.environments.r.plan import Library, Plan
from replaudit.sandbox.environments.request import Request, comparable
from replaudit.sandbox.isolation.sandbox import Sandbox


def cached_r(packages: Collection[str], progress: Progress) -> Interpreter:
    return requested_r(Request(frozenset(packages)), progress)


def complete_r(request: Request, sandbox: Sandbox | None, progress: Progress) -> Interpreter:
    """An environment of the study's time has every package that today's has, or is not used."""
    own = OwnPackages(request.study)
    request = replace(request, packages=(request.packages | own.needed_in_place) - BASE)
    complete = partial(_complete, own=own, sandbox=sandbox, progress=progress)
    if not request.era:
        return complete(request)
    undated = replace(request, era=None)
    newest = cache(partial(complete, undated))
    today = cache(lambda: _Planner(undated, own, sandbox, progress).outlook())

    def may_fall_short(lacking: frozenset[str]) -> bool:
        return bool(lacking and lacking - today().hopeless)

    def falls_short(lacking: frozenset[str]) -> bool:
        """Today's packages are built for the comparison only if their plan has one of these."""
        return may_fall_short(lacking) and bool(lacking - newest().unavailable)

    with suppress(_InVainError):
        dated = complete(request, falls_short=may_fall_short)
        if not (dated.built_elsewhere and falls_short(dated.unavailable)):
            return dated
        if dated.version == today().version:
            return newest()
    series = comparable(today().version)
    same_r = replace(request, interpreter=f"=={series.major}.{series.minor}.*")
    with suppress(_InVainError):
        dated = complete(same_r, falls_short=falls_short)
        if not falls_short(dated.unavailable):
            return dated
    return newest()


class _InVainError(Exception):
    """An environment would not be used, so nothing is built for it."""


class _Outlook(NamedTuple):
    """The version of R that a request would get, and the packages that it could not."""

    version: str
    hopeless: frozenset[str]


def _complete(
    request: Request,
    own: OwnPackages,
    sandbox: Sandbox | None,
    progress: Progress,
    falls_short: Callable[[frozenset[str]], bool] = lambda lacking: False,
) -> Interpreter:
    """Plans again for as long as a package fails to install and has another version to try.

    It raises `_InVainError` if the plan itself `falls_short`.
    """
    failed: set[Path] = set()
    planner = _Planner(request, own, sandbox, progress)
    while True:
        r, library, catalogue = planner.plan(failed)
        if not failed and (newer := planner.on_newer_r(r, library)):
            planner = newer
            continue
        planned, named = dict(library.added), planner.request.packages
        if falls_short(_hopeless(named & {*planned, *r.built_elsewhere}, library)):
            raise _InVainError
        r = with_added(r, library, named, sandbox, progress)
        lost = {each.path for name, each in planned.items() if _is_at_fault(name, each, library)}
        if lost <= failed:
            break
        failed |= lost
    lacking = {name for name in request.packages if not library.version(name)}
    unfetched = [n for n in catalogue.missed - planned.keys() if n.lower() not in request.addresses]
    refused = [indexes.left_out(unfetched, catalogue.trouble)] if catalogue.trouble else []
    why = partial(_reasons, planned, library, planner.request, catalogue.trouble)
    is_recent = partial(_is_recent, library, request)
    return replace(
        r,
        variables={**r.variables, **own.variables},
        unavailable=frozenset(lacking),
        refusals=(*r.refusals, *(refused if unfetched else ())),
        built_elsewhere=frozenset(lacking & {*planned, *r.built_elsewhere}),
        later=frozenset(filter(is_recent, request.packages - lacking)),
        reasons={name: reason for name in lacking for reason in why(name)},
    )


def _hopeless(names: Collection[str], library: Library) -> frozenset[str]:
    """Those that the plan lacks, or would build on a package that is lacking or too old."""
    return frozenset(
        name
        for name in names
        if not library.installed(name)
        and (
            name not in library.added
            or any(need.holder in library.added for need in library.unmet([name]))
        )
    )


def _is_recent(library: Library, request: Request, name: str) -> bool:
    """Whether it came out after the day that was asked for, and no pin speaks for its version."""
    about = library.about(name)
    is_pinned = request.pins.get(name, "").startswith("==")
    return bool(
        request.era and about and not is_pinned and (about.published or date.min) > request.era
    )


def _is_at_fault(name: str, package: Package, library: Library) -> bool:
    is_lost = not library.version(name) and not package.is_shipped
    return is_lost and all(map(library.version, package.needs))


class _Planner:
    """Asks conda-forge for more as a plan shows the need, which may also change the R."""

    def __init__(
        self, request: Request, own: OwnPackages, sandbox: Sandbox | None, progress: Progress
    ) -> None:
        self.request, self._sandbox, self._progress = request, sandbox, progress
        self._own, self._shipped = own, cache(own.package)
        # A stranger's package may bear the name of the study's own, and must not stand in for it.
        self._asked = {
            name
            for name in request.packages
            if not (package := self._shipped(name)) or is_public(package)
        }
        self._tools: set[str] = set()
        self._catalogues: dict[tuple[str, date | None, bool], Catalogue] = {}

    def plan(self, failed: Collection[Path]) -> tuple[Interpreter, Library, Catalogue]:
        while True:
            request = self.request
            r = requested_r(
                replace(request, packages=frozenset(self._asked)), self._progress, self._tools
            )
            library, catalogue = Library(r.needs[0]), self._catalogue(r, request.era)
            spares = partial(self._spares, r)
            plan = Plan(request, library, catalogue, self._shipped, spares, self._asked, failed)
            if namesakes := self._namesakes(library):
                own = set(filter(self._shipped, namesakes))
                self.request = replace(
                    request,
                    packages=request.packages - (namesakes - own),
                    withheld=request.withheld | namesakes,
                )
                self._asked -= namesakes
                continue
            tools = toolchain.tools(library.added.values())
            if not plan.unasked and tools <= self._tools:
                return r, library, catalogue
            self._asked |= plan.unasked
            self._tools |= tools

    def outlook(self) -> _Outlook:
        r, library, _ = self.plan(())
        if newer := self.on_newer_r(r, library):
            return newer.outlook()
        return _Outlook(r.version, _hopeless(self.request.packages, library))

    def on_newer_r(self, r: Interpreter, library: Library) -> "_Planner | None":
        """conda-forge stops updating its packages for an older R, and a source may need more."""
        request, series = self.request, comparable(r.version)
        needs = (each for each in library.unmet(request.packages) if each.holder in library.added)
        if request.interpreter or request.era or not any(library.installed(n.name) for n in needs):
            return None
        with suppress(Refusal):
            if comparable(versions.newest()).release[:2] > series.release[:2]:
                newer = replace(request, interpreter=f">={series.major}.{series.minor + 1}")
                other = _Planner(newer, self._own, self._sandbox, self._progress)
                if len(other.outlook().hopeless) < len(_hopeless(request.packages, library)):
                    return other
        return None

    def _namesakes(self, library: Library) -> set[str]:
        """The public packages that would run in place of the study's, and that no other needs."""

        def is_anothers(name: str) -> bool:
            if own := self._shipped(name):
                # It would take over if the study's own failed to build.
                return bool(library.installed(name)) and not is_public(own)
            return is_namesake(name, self.request, library)

        found = set(filter(is_anothers, self.request.packages - self.request.withheld))
        return found.difference(library.closure(self.request.packages - found))

    def _catalogue(self, r: Interpreter, day: date | None, is_spare: bool = False) -> Catalogue:
        pins = {} if is_spare else self.request.pins
        key = r.version, day, bool(pins)
        return self._catalogues.setdefault(key, Catalogue(r, day, self._sandbox, pins))

    def _spares(self, r: Interpreter, name: str) -> Iterator[Package | None]:
        yield self._catalogue(r, self.request.era).package(name)
        yield self._catalogue(r, None, is_spare=True).package(name)
        yield borrowed(name, r)


def _reasons(
    planned: Mapping[str, Package], library: Library, request: Request, trouble: str, name: str
) -> Iterator[str]:
    """Why a package is lacking, if more can be said than that no service lists it."""
    root, seen = name, {name}
    while root in planned:
        absent = [n for n in planned[root].needs if not library.version(n) and n not in seen]
        if not absent:
            break
        seen.add(root := absent[0])
    it = "it" if root == name else f"it needs {root}, which"
    if (address := request.addresses.get(root.lower())) and root not in planned:
        yield from_elsewhere(address, root in request.withheld, it)
    elif root in planned and not (trouble and planned[root].about.is_built):
        error = f" ({library.errors[root]})" if library.errors.get(root) else ""
        yield f"{it} could not be installed from {planned[root].origin}{error}"
    elif trouble:
        yield f"{it} could not be fetched: {trouble}"
    elif root != name:
        yield f"{it} could not be found"
