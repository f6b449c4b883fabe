"""A library of the packages that are added to conda-forge's.

Installing one runs a stranger's code. So each is installed by itself inside the sandbox, where it
sees no added package but those that it needs. A study's library is made of copies of these builds.
"""

import graphlib
import io
import os
import re
import shutil
import tarfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

from replaudit.sandbox.environments import cache
from replaudit.sandbox.environments.cache import Manifest, Progress
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.r import own_packages, toolchain
from replaudit.sandbox.environments.r.catalogue import Package
from replaudit.sandbox.environments.r.plan import Library
from replaudit.sandbox.environments.request import digest
from replaudit.sandbox.isolation import workspace
from replaudit.sandbox.isolation.isolation import Isolation
from replaudit.sandbox.isolation.sandbox import Sandbox
from replaudit.sandbox.isolation.supervision import check_disk_space, supervise
from replaudit.sandbox.options import Options
from replaudit.study.inputs import digests
from replaudit.study.inputs.text import tail

_BUILD_SECONDS = 1800
_ERROR = re.compile(r"(?:^Error(?: in .{0,300}? )?: ?|\berror: |^ERROR: (?=dep))\s*(.+)", re.M)
_FOLDER_OR_CONTROL = re.compile(r"/\S*/|[\x00-\x1f\x7f-\x9f]")
_LOG_BYTES = 2**14
_MAX_QUOTED = 200
_LOAD = "for (name in commandArgs(TRUE)) library(name, character.only = TRUE)"


def with_added(
    r: Interpreter,
    library: Library,
    named: Collection[str],
    sandbox: Sandbox | None,
    progress: Progress,
) -> Interpreter:
    """Afterwards `library.added` holds only what was installed."""
    ordered = _in_order(library, named)
    builds: dict[str, Path] = {}
    for name in ordered:
        has_needs = all(map(library.version, library.needs(name)))
        if has_needs and (built := _built(name, r, library, builds, sandbox, progress)):
            builds[name] = built
        else:
            del library.added[name]
    if builds:
        at_stake = [name for name in sorted(named) if library.installed(name)]
        made = _gathered(r, library, builds, at_stake, sandbox, progress)
        for name in builds.keys() - made.manifest.installed:
            library.added.pop(name, None)
        r = _over(r, made.prefix / "library")
    added = {name: library.added[name] for name in ordered if name in library.added}
    library.added = added
    versions = {name.lower(): each.about.version for name, each in added.items()}
    origins = {name: each.origin for name, each in added.items()}
    return replace(r, versions={**r.versions, **versions}, origins=origins)


def _in_order(library: Library, named: Collection[str]) -> list[str]:
    graph = {name: sorted(library.needs(name)) for name in library.closure(named)}
    try:
        names = list(graphlib.TopologicalSorter(graph).static_order())
    except graphlib.CycleError:
        names = list(reversed(graph))
    return [name for name in names if name in library.added]


def _over(r: Interpreter, folder: Path) -> Interpreter:
    folders = filter(None, (str(folder), r.variables.get("R_LIBS")))
    variables = {**r.variables, "R_LIBS": os.pathsep.join(folders)}
    return replace(r, needs=(*r.needs, folder), variables=variables)


def _built(
    name: str,
    r: Interpreter,
    library: Library,
    builds: Mapping[str, Path],
    sandbox: Sandbox | None,
    progress: Progress,
) -> Path | None:
    """The library that holds just this package, from the cache if it was built on the same."""
    package, prefix = library.added[name], str(r.needs[0])
    closure = sorted(set(library.closure([name])) - {name})
    below = reduce(_over, (builds[each] for each in closure if each in builds), r)
    parts = [(each, library.version(each), str(builds.get(each))) for each in closure]

    def build(folder: Path) -> Manifest:
        site = _Site.made_in(folder, below, sandbox, progress)
        if outcome := site.install(package):
            return Manifest(frozenset([name]), base=prefix)
        # What a service would not give is not remembered as a failure.
        return Manifest(frozenset(), frozenset([] if outcome is None else [name]), base=prefix)

    def cached(*where: str) -> cache.Environment:
        identity = digest(_identity(package), r.version, parts, bool(sandbox), *where)
        return cache.environment(f"R-package-{identity}", [name], build, progress)

    made = cached()
    if made.manifest.base != prefix and not _serves(made, name, below, sandbox):
        made = cached(prefix)
    if made.manifest.installed:
        return made.prefix / "library"
    # What the study's own package prints may hold its data.
    if not package.is_shipped:
        library.errors[name] = _error_in(made.prefix, name)
    return None


def _error_in(folder: Path, name: str) -> str:
    """The error that began a build's end, R's or a compiler's, without the call or paths."""
    logs = "\n".join(tail(folder / f"{name}.{each}", _LOG_BYTES) for each in ("stdout", "stderr"))
    error = "".join(_ERROR.findall(logs)[:1])
    return " ".join(_FOLDER_OR_CONTROL.sub(" ", error).split())[:_MAX_QUOTED].rstrip(".")


def _serves(made: cache.Environment, name: str, r: Interpreter, sandbox: Sandbox | None) -> bool:
    """Whether a build from another environment will do. Compiled code may miss a library here."""
    if not (made.manifest.installed and (made.prefix / "library" / name / "libs").exists()):
        return bool(made.manifest.installed)

    def check(folder: Path) -> Manifest:
        site = _Site.made_in(folder, _over(r, made.prefix / "library"), sandbox, lambda step: None)
        return Manifest(frozenset([name] if site.loads([name]) else []))

    kind = f"R-check-{digest(str(made.prefix), str(r.needs[0]))}"
    return bool(cache.environment(kind, (), check, lambda step: None).manifest.installed)


def _gathered(
    r: Interpreter,
    library: Library,
    builds: Mapping[str, Path],
    at_stake: Sequence[str],
    sandbox: Sandbox | None,
    progress: Progress,
) -> cache.Environment:
    is_replacing = any(map(library.installed, builds))

    def build(prefix: Path) -> Manifest:
        site = _Site.made_in(prefix, r, sandbox, progress)
        for name, folder in builds.items():
            shutil.copytree(folder / name, site.folder / name, symlinks=True)
        if is_replacing:
            _undo_harm(site, library, builds, at_stake)
        return Manifest(frozenset(builds.keys() & library.added.keys()))

    checked = at_stake if is_replacing else ()
    identity = digest(str(r.needs[0]), sorted(map(str, builds.values())), checked)
    return cache.environment(f"R-library-{identity}", (), build, progress)


def _identity(package: Package) -> str:
    if not package.is_shipped:
        return str(package.path)
    files = own_packages.files(package) if package.path.is_dir() else [package.path]
    return digest([(str(f.relative_to(package.path)), digests.digest(f)) for f in files])


def _undo_harm(
    site: "_Site", library: Library, names: Collection[str], at_stake: Sequence[str]
) -> None:
    """Where another version keeps a package of conda-forge's from loading, that version goes.

    This happens when only some of the versions that belong together could be built.
    """
    is_changed = False
    while not site.loads(at_stake):
        broken = [name for name in at_stake if not site.loads([name])]
        suspects = {name for name in library.closure(broken) if library.installed(name)}
        suspects &= library.added.keys() & names
        if not suspects:
            break
        for name in suspects & {each.name for each in library.unmet(broken)} or suspects:
            site.remove(name)
            del library.added[name]
        is_changed = True
    for name in [name for name in library.added if is_changed and name in names]:
        if not site.loads([name]):
            site.remove(name)
            del library.added[name]


@dataclass(frozen=True)
class _Site:
    """A library that is being filled. The logs stay beside it, where no build can reach them."""

    prefix: Path
    r: Interpreter
    sandbox: Sandbox | None
    progress: Progress

    @classmethod
    def made_in(
        cls, prefix: Path, r: Interpreter, sandbox: Sandbox | None, progress: Progress
    ) -> "_Site":
        (prefix / "library").mkdir()
        return cls(prefix, _over(r, prefix / "library"), sandbox, progress)

    @property
    def folder(self) -> Path:
        return self.prefix / "library"

    def install(self, package: Package) -> bool | None:
        """None if its source was needed and could not be fetched."""
        name, source = package.about.name, package.path
        if package.about.is_built:
            self.progress(f"Installing {name} {package.about.version} from {package.origin}")
            # R does not try to load a binary that it installs.
            if self._install(package, package.path) and self.loads([name], name):
                return True
            self.remove(name)
            if not package.source:
                return False
            if not (fetched := package.source()):
                return None
            source = fetched
        self.progress(f"Building {name} {package.about.version} from source")
        if not (is_built := self._install(package, source)):
            self.remove(name)
        return is_built

    def loads(self, names: Sequence[str], log: str = "loading") -> bool:
        return self._run(log, (self.r.executable, "--vanilla", "-e", _LOAD, *names))

    def remove(self, name: str) -> None:
        for each in (name, f"00LOCK-{name}"):
            workspace.remove(self.folder / each)

    def _install(self, package: Package, archive: Path) -> bool:
        name = package.about.name
        with workspace.scratch() as inputs:
            if package.is_shipped or archive.is_dir():
                archive = _packed(package, inputs / f"{name}_{package.about.version}.tar.gz")
            install = (self.r.executable.with_name("R"), "CMD", "INSTALL", "--no-docs")
            is_done = self._run(name, (*install, "-l", self.folder, archive), archive)
        # The folder is copied outside the sandbox, where a link in its place could lead anywhere.
        return is_done and (self.folder / name).is_dir() and not (self.folder / name).is_symlink()

    def _run(self, log: str, arguments: Sequence[str | Path], *readable: Path) -> bool:
        options, conda = Options(timeout=_BUILD_SECONDS), self.r.needs[0]
        with workspace.scratch() as temporary, workspace.scratch() as programs:
            toolchain.link_programs(conda, programs)
            isolation = Isolation(
                self.sandbox, {self.folder: self.folder}, temporary, options.output
            )
            command = isolation.command(
                arguments,
                self.folder,
                [replace(self.r, needs=self.r.needs[:-1])],
                [*readable, programs, toolchain.MAKEVARS],
                toolchain.variables(conda),
                [programs],
            )
            logs = [self.prefix / f"{log}.{stream}" for stream in ("stdout", "stderr")]
            used = (self.folder, temporary)
            ending = supervise(command, logs, options, lambda: workspace.disk_use(*used))
            check_disk_space(ending, logs[1], used, options.output)
        return ending.status == 0 and not ending.exceeded


def _packed(package: Package, archive: Path) -> Path:
    """A copy, so that the build sees nothing else of the study, and changes none of it."""
    if not package.path.is_dir():
        return Path(shutil.copyfile(package.path, archive))
    name = package.about.name
    with tarfile.open(archive, "w:gz", compresslevel=1, dereference=True) as tar:
        mended = own_packages.mended(package) if package.is_shipped else {}
        for file in own_packages.files(package):
            if (path := file.relative_to(package.path).as_posix()) not in mended:
                tar.add(file, f"{name}/{path}")
        for path, content in mended.items():
            member = tarfile.TarInfo(f"{name}/{path}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return archive
