"""R with the packages that conda-forge has built."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from replaudit.languages.r.language import dotted
from replaudit.refusal import Refusal
from replaudit.sandbox.environments import conda
from replaudit.sandbox.environments.cache import Progress, cache_folder
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.r import descriptions, versions
from replaudit.sandbox.environments.r.activation import activation
from replaudit.sandbox.environments.r.catalogue import Package
from replaudit.sandbox.environments.r.plan import Library
from replaudit.sandbox.environments.r.versions import conda_name
from replaudit.sandbox.environments.request import Request, digest, exact

_MAX_LIMITS = 100


def requested_r(request: Request, progress: Progress, tools: Collection[str] = ()) -> Interpreter:
    if " " in str(cache_folder()):
        raise Refusal(
            f"R cannot run from {cache_folder()}, which has a space in its path. "
            "Set REPLAUDIT_CACHE to a folder without one."
        )
    names = {conda_name(package): package for package in request.packages}
    # An environment that other studies share may hold any package.
    terms = (
        *request.terms,
        *([sorted(names), sorted(request.withheld)] if request.withheld else ()),
    )
    kind = f"R-for-{digest(*terms)}" if terms else "R"
    limits: dict[str, str] = {}

    def solution(wanted: Collection[str]) -> conda.Records:
        packages = frozenset(names[name] for name in wanted if name in names)
        others = sorted(set(wanted) - names.keys())
        return versions.solve(replace(request, packages=packages), others, limits)

    def is_amiss(prefix: Path) -> bool:
        return _tighten(limits, prefix, request.packages, exact(request.pins))

    made = conda.solved_environment(kind, {*names, *tools}, solution, progress, is_amiss)
    held = conda.versions(made.prefix)
    packages = {n[2:]: v.replace("_", "-") for n, v in held.items() if n.startswith("r-")}
    listed = made.manifest.listed | made.manifest.crowded_out
    return Interpreter(
        made.prefix / "bin" / "Rscript",
        (made.prefix,),
        activation(made.prefix),
        unavailable=frozenset(names[name] for name in names.keys() - made.manifest.installed),
        version=packages["base"],
        versions=packages,
        refusals=made.refusals,
        built_elsewhere=frozenset(names[name] for name in names.keys() & listed),
    )


def _tighten(
    limits: dict[str, str], prefix: Path, packages: Collection[str], pinned: Collection[str] = ()
) -> bool:
    """Whether a solution broke requirements of R's that another can keep, which join the `limits`.

    conda-forge's recipes often ask for older versions than the DESCRIPTION does. A package that
    is too old is raised, or else the one that needs it is lowered. If it is `pinned`, the
    other gives way first.
    """
    library, before = Library(prefix), dict(limits)
    is_enough = ",".join(limits.values()).count(",") > _MAX_LIMITS
    for need in library.unmet(packages):
        if not library.version(need.name) or is_enough:
            continue
        lowered = f"<{dotted(library.version(need.holder) or '0')}"
        ways = [(conda_name(need.name), need.pin), (conda_name(need.holder), lowered)]
        for name, pin in reversed(ways) if need.name in pinned else ways:
            both = ",".join(sorted({*limits.get(name, pin).split(","), *pin.split(",")}))
            if versions.offers(name, both, conda.versions(prefix)["r-base"]):
                limits[name] = both
                break
    return limits != before


def borrowed(name: str, r: Interpreter) -> Package | None:
    """conda-forge's build for another R, which is kept only if it loads in this one."""
    if name not in r.built_elsewhere:
        return None
    kind = f"R-other-{digest(name, r.version)}"
    with suppress(Refusal):
        made = conda.solved_environment(
            kind, (), lambda _: versions.nearest_build(name, r.version), lambda step: None
        )
        folder = made.prefix / "lib" / "R" / "library" / name
        if (about := descriptions.of_folder(folder)) and about.runs_on(r.version):
            return Package(about, folder, "conda-forge's build for another version of R")
    return None
