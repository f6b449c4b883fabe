"""R with a study's packages: conda-forge's builds, and the rest in libraries of their own."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial

from replaudit.languages.r.imports import BASE
from replaudit.sandbox.environments import indexes
from replaudit.sandbox.environments.cache import Progress
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.r import toolchain
from replaudit.sandbox.environments.r.building import with_added
from replaudit.sandbox.environments.r.catalogue import Catalogue, Package
from replaudit.sandbox.environments.r.conda_library import borrowed, requested_r
from replaudit.sandbox.environments.r.own_packages import OwnPackages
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
    shipped = cache(own.package)
    # A stranger's package may bear the name of the study's own, and must not stand in for it.
    asked = {n for n in request.packages if not (p := shipped(n)) or "Repository" in p.about.fields}
    tools: set[str] = set()
    catalogues: dict[str, Catalogue] = {}
    while True:
        r = requested_r(replace(request, packages=frozenset(asked)), progress, tools)
        catalogue = catalogues.setdefault(r.version, Catalogue(r, request.era, sandbox))
        library = Library(r.needs[0])
        borrow = partial(borrowed, r=r, progress=progress)
        more = Plan(request, library, catalogue, shipped, borrow, asked).unasked
        needed = toolchain.tools(library.added.values())
        if not more and needed <= tools:
            break
        asked, tools = asked | more, tools | needed
    planned = dict(library.added)
    if planned:
        r = with_added(r, library, request.packages, sandbox, progress)
    lacking = {name for name in request.packages if not library.version(name)}
    unfetched = [n for n in catalogue.missed - planned.keys() if n.lower() not in own.addressed]
    troubles = catalogue.troubles if unfetched else []
    why = partial(_reasons, planned=planned, library=library, own=own, troubles=catalogue.troubles)
    return replace(
        r,
        unavailable=frozenset(lacking),
        refusals=(*r.refusals, *(indexes.left_out(unfetched, each) for each in troubles)),
        reasons={name: reason for name in lacking for reason in why(name)},
    )


def _reasons(
    name: str,
    planned: Mapping[str, Package],
    library: Library,
    own: OwnPackages,
    troubles: list[str],
) -> Iterator[str]:
    """Why a package is lacking, if more can be said than that no service lists it."""
    root, seen = name, {name}
    while root in planned:
        absent = [n for n in planned[root].needs if not library.version(n) and n not in seen]
        if not absent:
            break
        seen.add(root := absent[0])
    it = "it" if root == name else f"it needs {root}, which"
    silence = " and ".join(each[0].lower() + each[1:] for each in troubles)
    if root.lower() in own.addressed and root not in planned:
        yield f"{it} comes from GitHub or the like, and a study's addresses are not followed"
    elif root in planned and not (silence and planned[root].about.is_built):
        yield f"{it} could not be installed from {planned[root].origin}"
    elif silence:
        yield f"{it} could not be fetched: {silence}"
    elif root != name:
        yield f"{it} could not be found"
