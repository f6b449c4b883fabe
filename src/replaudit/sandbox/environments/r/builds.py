"""R with the packages that conda-forge has built."""

from collections.abc import Collection
from dataclasses import replace

from replaudit.refusal import Refusal
from replaudit.sandbox.environments import conda
from replaudit.sandbox.environments.cache import Progress, cache_folder
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.r.versions import conda_name, solve
from replaudit.sandbox.environments.request import Request, digest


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
