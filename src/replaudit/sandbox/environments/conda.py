"""Environments from conda-forge. No package's link script is run."""

from collections.abc import Callable, Collection, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime, time
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from replaudit.refusal import Refusal
from replaudit.sandbox.environments import cache, conda_files, indexes
from replaudit.sandbox.environments.cache import Environment, Manifest, Progress

if TYPE_CHECKING:
    from rattler import Gateway, RepoDataRecord

T = TypeVar("T")
Records: TypeAlias = "list[RepoDataRecord]"
Builds = dict[str, set[tuple[str, str]]]

_CHANNEL = "conda-forge"


def conda_environment(
    kind: str, required: Sequence[str], wanted: Collection[str], progress: Progress
) -> Environment:
    """An environment with the `required` specs, and as many `wanted` packages as can be had."""
    return solved_environment(
        kind, wanted, lambda some: solve_most(required, sorted(some)), progress
    )


def solved_environment(
    kind: str,
    wanted: Collection[str],
    solution: Callable[[Collection[str]], Records],
    progress: Progress,
) -> Environment:
    """`solution` is asked for only if the cache has no environment of this kind that will do."""
    title = kind.partition("-")[0]

    def build(prefix: Path) -> Manifest:
        conda_files.check_again(kind, wanted)
        progress(f"Installing {', '.join([title, *sorted(wanted)])} from conda-forge")
        with refusing(f"Installing {title} from conda-forge"):
            records = solution(wanted)
            with conda_files.doing_without(kind, wanted, records, lambda: solution(())):
                _run(_install(records, prefix))
        installed = frozenset(record.name.normalized for record in records)
        return Manifest(installed, frozenset(wanted) - installed)

    try:
        return cache.environment(kind, wanted, build, progress)
    except indexes.Refused as refused:
        rest = set(wanted) - refused.packages
        return solved_environment(kind, rest, solution, progress).lacking(refused.remark)


def versions(prefix: Path) -> dict[str, str]:
    parts = (record.stem.rsplit("-", 2) for record in prefix.glob("conda-meta/*-*-*.json"))
    return {name: version for name, version, _ in parts}


def builds(names: Sequence[str]) -> Builds:
    """The version and the build string of every build of these packages."""
    import rattler

    platforms = [rattler.Subdir.current(), rattler.Subdir("noarch")]
    found: Builds = {}
    for records in _run(_gateway().query([_CHANNEL], platforms, names, recursive=False)):
        for record in records:
            found.setdefault(record.name.normalized, set()).add(
                (str(record.version), str(record.build))
            )
    return found


def solve(
    specs: Sequence[str], constraints: Sequence[str] = (), day: date | None = None
) -> Records:
    """Empty if there is no solution among the builds up to `day`."""
    from rattler.exceptions import SolverError

    try:
        return _solve(specs, constraints, day)
    except SolverError:
        return []


def solve_most(required: Sequence[str], wanted: Sequence[str]) -> Records:
    if records := solve([*required, *wanted]):
        return records
    known = sorted(builds(wanted))
    if records := solve([*required, *known]):
        return records
    records = _solve(required)
    kept: list[str] = []
    for name in known:
        if more := solve([*required, *kept, name]):
            records = more
            kept.append(name)
    return records


@contextmanager
def refusing(action: str) -> Iterator[None]:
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
        cause = indexes.answer_in(str(error)) or indexes.without_secrets(str(error))
        raise Refusal(
            f"{action} failed: {' '.join(cause.split())[:400]}. Check the network and the free "
            "disk space, or try again later. Behind a proxy, set HTTPS_PROXY and SSL_CERT_FILE."
        ) from error


def _run(work: Coroutine[Any, Any, T]) -> T:
    import asyncio

    return asyncio.run(work)


def _gateway() -> "Gateway":
    return _gateway_at(cache.cache_folder() / "conda" / "index")


@lru_cache(maxsize=1)
def _gateway_at(index: Path) -> "Gateway":
    import rattler

    return rattler.Gateway(cache_dir=index, client=rattler.Client.default_client())


def _solve(
    specs: Sequence[str], constraints: Sequence[str] = (), day: date | None = None
) -> Records:
    import rattler

    solving = rattler.solve(
        [_CHANNEL],
        specs,
        _gateway(),
        virtual_packages=rattler.VirtualPackage.detect(),
        constraints=constraints,
        exclude_newer=datetime.combine(day, time.max, UTC) if day else None,
    )
    return _run(solving)


async def _install(records: Records, prefix: Path) -> None:
    import rattler

    await rattler.install(
        records,
        prefix,
        cache_dir=cache.cache_folder() / "conda" / "packages",
        client=rattler.Client.default_client(),
        execute_link_scripts=False,
        show_progress=False,
    )
