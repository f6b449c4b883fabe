"""Environments from conda-forge. No package's link script is run."""

import json
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Collection, Coroutine, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime
from functools import lru_cache
from http.client import HTTPException
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from replaudit.refusal import Refusal
from replaudit.sandbox.environments import cache, indexes
from replaudit.sandbox.environments.cache import Environment, Manifest, Progress
from replaudit.sandbox.environments.request import comparable, digest

if TYPE_CHECKING:
    from rattler import Gateway, RepoDataRecord

T = TypeVar("T")
Records: TypeAlias = "list[RepoDataRecord]"
Solver = Callable[[Collection[str]], Records]
Builds = dict[str, set[tuple[str, str]]]

_SECONDS = 8
# By then the channel may list a newer build, which only a new solution shows.
_NOTE_LASTS = 24 * 3600


def program(kind: str, spec: str, progress: Progress) -> Path:
    """The prefix of an environment that holds one program."""
    return solved_environment(kind, (), lambda _: _solve([spec]), progress).prefix


def solved_environment(
    kind: str,
    wanted: Collection[str],
    solution: Solver,
    progress: Progress,
    is_amiss: Callable[[Path], bool] = lambda prefix: False,
) -> Environment:
    """`solution` is asked for only if the cache has no environment of this kind that will do.

    It is asked again for as long as what was installed `is_amiss`.
    """
    title = kind.partition("-")[0]

    def build(prefix: Path) -> Manifest:
        _check_again(kind, wanted)
        progress(f"Installing {', '.join([title, *sorted(wanted)])} from conda-forge")
        with refusing(f"Installing {title} from conda-forge"):
            records = _install(kind, wanted, solution, prefix)
            while is_amiss(prefix):
                records = _install(kind, wanted, solution, prefix)
            installed = _names(records)
            missing = frozenset(wanted) - installed
            listed = frozenset(builds(sorted(missing)) if missing else ())
            alone = frozenset(name for name in listed if name in _names(solution([name])))
        return Manifest(
            installed, missing, crowded_out=alone, asked=frozenset(wanted), listed=listed
        )

    try:
        return cache.environment(kind, wanted, build, progress)
    except indexes.Refused as refused:
        rest = set(wanted) - refused.packages
        made = solved_environment(kind, rest, solution, progress, is_amiss)
        return made.lacking(refused.remark)


def _names(records: Records) -> frozenset[str]:
    return frozenset(record.name.normalized for record in records)


def versions(prefix: Path) -> dict[str, str]:
    parts = (record.stem.rsplit("-", 2) for record in prefix.glob("conda-meta/*-*-*.json"))
    return {name: version for name, version, _ in parts}


def builds(names: Sequence[str]) -> Builds:
    """The version and the build string of every build of these packages."""
    found: Builds = {}
    for each in offered(names):
        found.setdefault(each.name.normalized, set()).add((str(each.version), str(each.build)))
    return found


def offered(names: Sequence[str]) -> Records:
    import rattler

    platforms = [rattler.Subdir.current(), rattler.Subdir("noarch")]
    query = _gateway(cache.cache_folder()).query([_channel()], platforms, names, recursive=False)
    return list(chain.from_iterable(_run(query)))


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
            "disk space, or try again later. Behind a proxy, set HTTPS_PROXY and SSL_CERT_FILE. "
            "To use a mirror, set REPLAUDIT_CONDA_FORGE."
        ) from error


def _channel() -> str:
    return indexes.setting("REPLAUDIT_CONDA_FORGE") or "conda-forge"


def _run(work: Coroutine[Any, Any, T]) -> T:
    import asyncio

    return asyncio.run(work)


@lru_cache(maxsize=1)
def _gateway(cache_folder: Path) -> "Gateway":
    import rattler

    return rattler.Gateway(
        cache_dir=cache_folder / "conda" / "index", client=rattler.Client.default_client()
    )


def _solve(
    specs: Sequence[str], constraints: Sequence[str] = (), day: date | None = None
) -> Records:
    from rattler.exceptions import SolverError

    records = _solve_once(specs, constraints, day)
    if apart := _unsplit(records):
        with suppress(SolverError):
            return _solve_once(specs, [*constraints, *apart], day)
    return records


def _unsplit(records: Records) -> list[str]:
    """Constraints against a package from before its library became a package of its own.

    An old `sqlite` holds a library too, and is free to overwrite that of a new `libsqlite`. A
    solver takes it when the newest `libsqlite` has no `sqlite` yet.
    """
    from rattler import MatchSpec

    held = {record.name.normalized: record for record in records}
    found = []
    for name, record in held.items():
        library = held.get(f"lib{name}")
        needs = {MatchSpec(spec).name.normalized for spec in record.depends} if library else ()
        if library and record.version < library.version and f"lib{name}" not in needs:
            first = min((each for each, _ in builds([f"lib{name}"])[f"lib{name}"]), key=comparable)
            found.append(f"{name} >={first}")
    return found


def _solve_once(specs: Sequence[str], constraints: Sequence[str], day: date | None) -> Records:
    import rattler

    solving = rattler.solve(
        [_channel()],
        specs,
        _gateway(cache.cache_folder()),
        virtual_packages=rattler.VirtualPackage.detect(),
        constraints=constraints,
        exclude_newer=datetime.combine(day, datetime.max.time(), UTC) if day else None,
    )
    return _run(solving)


def _install(kind: str, wanted: Collection[str], solution: Solver, prefix: Path) -> Records:
    """A mirror may list a file and not give it. That is `Refused`, if it can be done without."""
    import rattler
    from rattler.exceptions import InstallerError

    records = solution(wanted)
    installing = rattler.install(
        records,
        prefix,
        cache_dir=cache.cache_folder() / "conda" / "packages",
        client=rattler.Client.default_client(),
        execute_link_scripts=False,
        show_progress=False,
    )
    try:
        _run(installing)
    except InstallerError as error:
        answer = indexes.answer_in(str(error))
        lost = next((each for each in records if f"/{each.file_name}" in str(error)), None)
        if not (answer and lost) or lost.name in [each.name for each in solution(())]:
            raise
        if not (packages := _needing(lost.name.normalized, records) & set(wanted)):
            raise
        note = _note(kind, wanted)
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(json.dumps([lost.url, sorted(packages)]))
        raise indexes.Refused(packages, answer) from error
    return records


def _check_again(kind: str, wanted: Collection[str]) -> None:
    """Ask for the one file that failed last time, before all the others are installed in vain."""
    note = _note(kind, wanted)
    with suppress(OSError, ValueError, HTTPException):
        if time.time() - note.stat().st_mtime < _NOTE_LASTS:
            address, packages = json.loads(note.read_bytes())
            try:
                urllib.request.urlopen(indexes.request(address), timeout=_SECONDS).close()
            except urllib.error.HTTPError as error:
                raise indexes.Refused(packages, indexes.answered(address, error.code)) from None


def _note(kind: str, wanted: Collection[str]) -> Path:
    return cache.cache_folder() / "conda" / "refused" / digest(kind, sorted(wanted))


def _needing(name: str, records: Records) -> set[str]:
    import networkx as nx
    from rattler import MatchSpec

    needs: dict[str, Iterable[str]] = {
        record.name.normalized: {MatchSpec(spec).name.normalized for spec in record.depends}
        for record in records
    }
    return {name, *nx.ancestors(nx.from_dict_of_lists(needs, nx.DiGraph), name)}
