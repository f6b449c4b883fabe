"""R with a study's packages: conda-forge's builds, and the rest in libraries of their own."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from datetime import date
from functools import cache, partial
from pathlib import Path

from replaudit.languages.r.imports import BASE
from replaudit.sandbox.environments import indexes
from replaudit.sandbox.environments.cache import Progress
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.r import toolchain
from replaudit.sandbox.environments.r.building import with_added
from replaudit.sandbox.environments.r.catalogue import Catalogue, Package
from replaudit.sandbox.environments.r.conda_library import borrowed, requested_r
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
    dated = complete(request)
    if not (request.era and dated.unavailable):
        return dated
    newest = complete(replace(request, era=None))
    if dated.unavailable - newest.unavailable and dated.version != newest.version:
        series = comparable(newest.version)
        dated = complete(replace(request, interpreter=f"=={series.major}.{series.minor}.*"))
    return newest if dated.unavailable - newest.unavailable else dated


def _complete(
    request: Request, own: OwnPackages, sandbox: Sandbox | None, progress: Progress
) -> Interpreter:
    """Plans again for as long as a package fails to install and has another version to try."""
    failed: set[Path] = set()
    planner = _Planner(request, own, sandbox, progress)
    while True:
        r, library, catalogue = planner.plan(failed)
        planned = dict(library.added)
        r = with_added(r, library, request.packages, sandbox, progress)
        lost = {each.path for name, each in planned.items() if _is_at_fault(name, each, library)}
        if lost <= failed:
            break
        failed |= lost
    lacking = {name for name in request.packages if not library.version(name)}
    unfetched = [n for n in catalogue.missed - planned.keys() if n.lower() not in own.addressed]
    refused = [indexes.left_out(unfetched, catalogue.trouble)] if catalogue.trouble else []
    why = partial(_reasons, planned=planned, library=library, own=own, trouble=catalogue.trouble)
    return replace(
        r,
        variables={**r.variables, **own.variables},
        unavailable=frozenset(lacking),
        refusals=(*r.refusals, *(refused if unfetched else ())),
        reasons={name: reason for name in lacking for reason in why(name)},
    )


def _is_at_fault(name: str, package: Package, library: Library) -> bool:
    is_lost = not library.version(name) and not package.is_shipped
    return is_lost and all(map(library.version, package.needs))


class _Planner:
    """Asks conda-forge for more as a plan shows the need, which may also change the R."""

    def __init__(
        self, request: Request, own: OwnPackages, sandbox: Sandbox | None, progress: Progress
    ) -> None:
        self._request, self._sandbox, self._progress = request, sandbox, progress
        self._shipped = cache(own.package)
        # A stranger's package may bear the name of the study's own, and must not stand in for it.
        self._asked = {
            name
            for name in request.packages
            if not (package := self._shipped(name)) or is_public(package)
        }
        self._tools: set[str] = set()
        self._catalogues: dict[tuple[str, date | None], Catalogue] = {}

    def plan(self, failed: Collection[Path]) -> tuple[Interpreter, Library, Catalogue]:
        while True:
            wider = replace(self._request, packages=frozenset(self._asked))
            r = requested_r(wider, self._progress, self._tools)
            library, catalogue = Library(r.needs[0]), self._catalogue(r, self._request.era)
            spares = partial(self._spares, r)
            plan = Plan(
                self._request, library, catalogue, self._shipped, spares, self._asked, failed
            )
            tools = toolchain.tools(library.added.values())
            if not plan.unasked and tools <= self._tools:
                return r, library, catalogue
            self._asked |= plan.unasked
            self._tools |= tools

    def _catalogue(self, r: Interpreter, day: date | None) -> Catalogue:
        return self._catalogues.setdefault((r.version, day), Catalogue(r, day, self._sandbox))

    def _spares(self, r: Interpreter, name: str) -> Iterator[Package | None]:
        yield self._catalogue(r, self._request.era).package(name)
        yield self._catalogue(r, None).package(name)
        yield borrowed(name, r)


def _reasons(
    name: str,
    planned: Mapping[str, Package],
    library: Library,
    own: OwnPackages,
    trouble: str,
) -> Iterator[str]:
    """Why a package is lacking, if more can be said than that no service lists it."""
    root, seen = name, {name}
    while root in planned:
        absent = [n for n in planned[root].needs if not library.version(n) and n not in seen]
        if not absent:
            break
        seen.add(root := absent[0])
    it = "it" if root == name else f"it needs {root}, which"
    if root.lower() in own.addressed and root not in planned:
        yield f"{it} comes from GitHub or the like, and a study's addresses are not followed"
    elif root in planned and not (trouble and planned[root].about.is_built):
        yield f"{it} could not be installed from {planned[root].origin}"
    elif trouble:
        yield f"{it} could not be fetched: {trouble}"
    elif root != name:
        yield f"{it} could not be found"
