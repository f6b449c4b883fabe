"""R interpreters: the user's own, or a cached one with the study's packages."""

import hashlib
import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

from replaudit.languages.r.language import R
from replaudit.refusal import Refusal
from replaudit.sandbox.environments.cache import Manifest, Progress, environment
from replaudit.sandbox.environments.interpreters import MARK, Interpreter, ask, installation
from replaudit.sandbox.environments.r.library import complete_r
from replaudit.sandbox.isolation import workspace
from replaudit.sandbox.isolation.isolation import Isolation
from replaudit.sandbox.isolation.sandbox import Sandbox
from replaudit.study.inputs.text import head
from replaudit.study.requirements.declared import Declared

# Attaching the usual packages takes most of the time that R needs to start.
_BARE = "--default-packages=NULL"
_QUESTION = (
    f"writeLines(paste0('{MARK}', c(format(getRversion()), R.home(), R.home('share'),"
    " R.home('doc'), R.home('include'), .libPaths())))"
)

install = complete_r
_RECORDER = R.recorder.parent
# R's first heap, with room for the recorder. Without it R collects garbage more often.
_HEAP = {"R_VSIZE": "96M", "R_NSIZE": "1200k"}
_VERSION = re.compile(r"^Version: *([\d.-]+)", re.M)
_DESCRIPTION_BYTES = 2**16
_ROOM = 2**26


def users_own(command: Path) -> Interpreter:
    home, share, doc, include, *libraries = ask(R, command, _BARE, "-e", _QUESTION)
    # renv fills a library with links into its cache, and Debian links R's settings to /etc.
    linked = [
        entry.resolve()
        for folder in (*libraries, home / "etc")
        for entry in folder.glob("*")
        if entry.is_symlink()
    ]
    prefix = home.parent.parent
    around = installation(prefix) if (prefix / "conda-meta").is_dir() else ()
    return Interpreter(
        home / "bin" / "Rscript",
        (home, share, doc, include, *around, *libraries, *linked),
        {"R_LIBS": os.pathsep.join(map(str, libraries))},
        users_own=True,
    )


def wanted(imports: frozenset[str], declared: Declared) -> frozenset[str]:
    return imports | declared.listed


def version_of(r: Interpreter, package: str) -> str | None:
    descriptions = (
        head(library / package / "DESCRIPTION", _DESCRIPTION_BYTES) for library in r.needs
    )
    found = next(filter(None, map(_VERSION.search, descriptions)), None)
    return r.versions.get(package.lower()) or (found[1] if found else None)


def with_recorder(r: Interpreter, sandbox: Sandbox | None, progress: Progress) -> Interpreter:
    """The recorder's byte code is made once for each version of R and of the recorder.

    Without it the recorder runs from its sources, more slowly.
    """
    build_of_r = r.version or f"{r.executable} {r.executable.stat().st_mtime_ns}"
    stamp = hashlib.sha256(build_of_r.encode())
    for source in sorted(_RECORDER.glob("R/*.R")):
        stamp.update(source.read_bytes())
    wanted = frozenset([stamp.hexdigest()])

    def build(prefix: Path) -> Manifest:
        progress("Compiling the R recorder, which later audits will reuse")
        with workspace.scratch() as temporary:
            isolation = Isolation(sandbox, {prefix: Path("/compiled")}, temporary, _ROOM)
            start = (r.executable, "--vanilla", _RECORDER / "compile.R")
            arguments = (*start, _RECORDER, isolation.inside(prefix))
            isolation.command(arguments, prefix, [r], [_RECORDER], {}).run().check_returncode()
        return Manifest(wanted)

    try:
        folder = environment("R-recorder", wanted, build, progress).prefix
    except (Refusal, subprocess.CalledProcessError):
        return r
    variables = {**_HEAP, **r.variables, "REPLAUDIT_COMPILED_R": str(folder)}
    return replace(r, needs=(*r.needs, folder), variables=variables)
