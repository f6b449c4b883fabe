"""Environments from conda-forge. No package's link script is run."""

import asyncio
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from replaudit.refusal import Refusal
from replaudit.sandbox import cache
from replaudit.sandbox.cache import Environment, Manifest, Progress

if TYPE_CHECKING:
    from rattler import RepoDataRecord

# Scripts count on the packages that every R comes with. Asking for them also keeps to a version
# of R that conda-forge has built packages for, which its newest often is not.
R_SPECS = ("r-base >=4.2", "r-recommended")


def conda_environment(
    kind: str, required: Sequence[str], wanted: Collection[str], progress: Progress
) -> Environment:
    """An environment with the `required` specs, and as many `wanted` packages as can be had."""

    def build(prefix: Path) -> Manifest:
        progress(f"Installing {', '.join([kind, *sorted(wanted)])} from conda-forge")
        with _refusing(f"Installing {kind} from conda-forge"):
            records = asyncio.run(_solve(list(required), sorted(wanted)))
            asyncio.run(_install(records, prefix))
        installed = frozenset(record.name.normalized for record in records)
        return Manifest(installed, frozenset(wanted) - installed)

    return cache.environment(kind, wanted, build, progress)


def newest_r() -> str:
    with _refusing("Asking conda-forge for R"):
        records = asyncio.run(_solve(list(R_SPECS), []))
    return next(str(record.version) for record in records if record.name.normalized == "r-base")


@contextmanager
def _refusing(action: str) -> Iterator[None]:
    from rattler import exceptions

    try:
        yield
    except (
        exceptions.FetchRepoDataError,
        exceptions.GatewayError,
        exceptions.InstallerError,
        exceptions.IoError,
        exceptions.SolverError,
    ) as error:
        raise Refusal(
            f"{action} failed: {' '.join(str(error).split())[:400]}. Check the network and the "
            "free disk space. Behind a proxy, set HTTPS_PROXY and SSL_CERT_FILE."
        ) from error


async def _solve(required: list[str], wanted: list[str]) -> "list[RepoDataRecord]":
    import rattler
    from rattler.exceptions import SolverError

    index = cache.cache_folder() / "conda" / "index"
    gateway = rattler.Gateway(cache_dir=index, client=rattler.Client.default_client())
    machine = rattler.VirtualPackage.detect()

    async def solve(names: list[str]) -> "list[RepoDataRecord]":
        specs = required + names
        return await rattler.solve(["conda-forge"], specs, gateway, virtual_packages=machine)

    try:
        return await solve(wanted)
    except SolverError:
        records = await solve([])
    kept: list[str] = []
    for name in wanted:
        try:
            records = await solve([*kept, name])
        except SolverError:
            continue
        kept.append(name)
    return records


async def _install(records: "list[RepoDataRecord]", prefix: Path) -> None:
    import rattler

    await rattler.install(
        records,
        prefix,
        cache_dir=cache.cache_folder() / "conda" / "packages",
        client=rattler.Client.default_client(),
        execute_link_scripts=False,
        show_progress=False,
    )
