"""R's packages: conda-forge's builds, and the rest from source in a library of their own.

A build runs a stranger's code. So it happens inside the sandbox, and its library serves only
studies that need the very same sources.
"""

import graphlib
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from packaging.specifiers import SpecifierSet

from replaudit.languages.r.imports import BASE
from replaudit.refusal import Refusal
from replaudit.sandbox.environments import cache, conda, indexes
from replaudit.sandbox.environments.cache import Manifest, Progress, cache_folder
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.r import cran
from replaudit.sandbox.environments.r.cran import Repository, Source
from replaudit.sandbox.environments.r.versions import conda_name, solve
from replaudit.sandbox.environments.request import Request, comparable, digest
from replaudit.sandbox.isolation import workspace
from replaudit.sandbox.isolation.isolation import Isolation
from replaudit.sandbox.isolation.sandbox import Sandbox
from replaudit.sandbox.isolation.supervision import check_disk_space, supervise
from replaudit.sandbox.options import Options

_MAX_SOURCES = 100
_BUILD_SECONDS = 1800


def cached_r(packages: Collection[str], progress: Progress) -> Interpreter:
    return requested_r(Request(frozenset(packages)), progress)


def requested_r(request: Request, progress: Progress) -> Interpreter:
    if " " in str(cache_folder()):
        raise Refusal(
            f"R cannot run from {cache_folder()}, which has a space in its path. "
            "Set REPLAUDIT_CACHE to a folder without one."
        )
    names = {conda_name(package): package for package in request.packages}
    kind = f"R-{digest(*request.terms)}" if request.terms else "R"

    def solution(wanted: Collection[str]) -> conda.Records:
        return solve(replace(request, packages=frozenset(names[n] for n in wanted)))

    made = conda.solved_environment(kind, names, solution, progress)
    held = conda.versions(made.prefix)
    versions = {n[2:]: v.replace("_", "-") for n, v in held.items() if n.startswith("r-")}
    return Interpreter(
        made.prefix / "bin" / "Rscript",
        (made.prefix,),
        unavailable=frozenset(names[name] for name in names.keys() - made.manifest.installed),
        version=versions["base"],
        versions=versions,
        refusals=made.refusals,
    )


def complete_r(request: Request, sandbox: Sandbox | None, progress: Progress) -> Interpreter:
    """R with what conda-forge has of the request, and a library of the rest."""
    request = replace(request, packages=request.packages - BASE)
    r = requested_r(request, progress)
    pins = {name.lower(): pin for name, pin in request.pins.items()}
    lacking = sorted(n for n in request.packages if not _has(r, n, pins.get(n.lower(), "")))
    if not lacking:
        return r
    repository = Repository(cran.address(r.needs[0] / "lib" / "R"))
    sources: dict[str, Source] = {}
    asked = set(lacking)
    wider = request
    while lacking and len(sources) < _MAX_SOURCES:
        found = list(_sources(lacking, pins, r, repository))
        sources |= {source.name: source for source in found}
        needs = {n: v for source in found for n, v in source.needs.items() if n not in BASE}
        if new := {name for name in needs.keys() - asked if not _has(r, name, "")}:
            wider = replace(wider, packages=wider.packages | new)
            r = requested_r(wider, progress)
        lacking = sorted(
            name
            for name, least in needs.items()
            if name not in asked and not _has(r, name, f">={comparable(least)}")
        )
        asked.update(lacking)
    if repository.troubles and (unfetched := asked - sources.keys()):
        r = replace(r, refusals=(*r.refusals, indexes.left_out(unfetched, repository.troubles[0])))
    if not sources:
        return r
    library = _library(_in_order(sources), r, repository, sandbox, progress)
    folder = library.prefix / "library"
    return replace(
        r,
        needs=(*r.needs, folder),
        variables={"R_LIBS": str(folder)},
        unavailable=(r.unavailable & request.packages) - library.manifest.installed,
        versions={**r.versions, **{n.lower(): v for n, v in library.manifest.versions.items()}},
        built=library.manifest.installed,
    )


def _has(r: Interpreter, name: str, pin: str) -> bool:
    version = r.versions.get(name.lower())
    return version is not None and comparable(version) in SpecifierSet(pin)


def _sources(
    names: Collection[str], pins: Mapping[str, str], r: Interpreter, repository: Repository
) -> Iterable[Source]:
    """Where a pin cannot be had, conda-forge's nearest version is as good as CRAN's newest."""
    for name in names:
        source = repository.source(name, pins.get(name.lower(), ""))
        if not source and not _has(r, name, ""):
            source = repository.source(name)
        if source:
            yield source


def _in_order(sources: Mapping[str, Source]) -> list[Source]:
    graph = {name: sorted(each.needs.keys() & sources.keys()) for name, each in sources.items()}
    try:
        return [sources[name] for name in graphlib.TopologicalSorter(graph).static_order()]
    except graphlib.CycleError:
        return list(sources.values())


def _library(
    sources: list[Source],
    r: Interpreter,
    repository: Repository,
    sandbox: Sandbox | None,
    progress: Progress,
) -> cache.Environment:
    def build(prefix: Path) -> Manifest:
        (prefix / "library").mkdir()
        versions = {}
        for source in sources:
            progress(f"Building {source.name} {source.version} from source")
            if _build(source, prefix, r, sandbox):
                versions[source.name] = source.version
        return Manifest(frozenset(versions), names - versions.keys(), versions=versions)

    names = frozenset(source.name for source in sources)
    files = sorted(source.archive.name for source in sources)
    identity = digest(str(r.executable), repository.address, files, bool(sandbox))
    return cache.environment(f"R-library-{identity}", names, build, progress)


def _build(source: Source, prefix: Path, r: Interpreter, sandbox: Sandbox | None) -> bool:
    """The logs stay beside the library, where the build cannot reach them."""
    library = prefix / "library"
    options = Options(timeout=_BUILD_SECONDS)
    with workspace.scratch() as temporary:
        isolation = Isolation(sandbox, {library: library}, temporary, options.output)
        install = (r.executable.with_name("R"), "CMD", "INSTALL", "--no-docs", "-l", library)
        command = isolation.command(
            (*install, source.archive),
            library,
            [r],
            [source.archive],
            {"R_LIBS": str(library), "MAKEFLAGS": f"-j{os.cpu_count() or 1}"},
        )
        logs = [prefix / f"{source.name}.{stream}" for stream in ("stdout", "stderr")]
        ending = supervise(command, logs, options, lambda: workspace.disk_use(library, temporary))
        check_disk_space(ending, logs[1], (library, temporary), options.output)
    return ending.status == 0 and not ending.exceeded
