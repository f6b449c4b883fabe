"""Wheels of the packages that are published only as source. They are built in the sandbox.

Only pure Python is kept, as it serves every interpreter and needs no compiler.
"""

import hashlib
import re
import shutil
import subprocess
import tarfile
import tomllib
import urllib.request
from collections.abc import Callable, Collection
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urldefrag, urljoin, urlsplit

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import (
    canonicalize_name,
    parse_sdist_filename,
    parse_wheel_filename,
)
from packaging.version import Version

from replaudit.sandbox.environments import cache, indexes
from replaudit.sandbox.environments.cache import Manifest, Progress
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.request import digest
from replaudit.sandbox.isolation import workspace
from replaudit.sandbox.isolation.isolation import Isolation
from replaudit.sandbox.isolation.sandbox import Sandbox
from replaudit.study.inputs import tree

Builder = Callable[[Collection[str]], Interpreter]
"""Gives a Python with these distributions."""

_TOOLS = ("pip", "setuptools", "wheel")
_BUILD = ("-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "--no-index", "-w", ".")
_SECONDS = 8
_BUILD_SECONDS = 120
_MAX_BYTES = 2**27


def wheel(
    name: str, pin: str, builder: Builder, sandbox: Sandbox | None, progress: Progress
) -> Path | None:
    """Of the newest release that fits the pin and has no wheel for any machine."""

    def build(prefix: Path) -> Manifest:
        made = False
        if address := _newest_source(name, pin):
            progress(f"Building {name} from source")
            with workspace.scratch() as inputs:
                archive = _download(address, inputs)
                python = builder({*_TOOLS, *_build_needs(archive)})
                made = _build(name, archive, python, sandbox, prefix)
        return Manifest(frozenset([name] * made), frozenset([name] * (not made)))

    # What the index would not give is not remembered as a failure.
    with suppress(_Unfetched):
        kind = f"python-wheel-{digest(_index(), name, pin, bool(sandbox))}"
        return next(cache.environment(kind, [name], build, progress).prefix.glob("*.whl"), None)
    return None


def _index() -> str:
    chosen = indexes.setting("UV_DEFAULT_INDEX") or indexes.setting("UV_INDEX_URL")
    return chosen or "https://pypi.org/simple"


class _Unfetched(Exception):
    """The index did not give a file."""


def _get(address: str) -> bytes:
    try:
        with urllib.request.urlopen(indexes.request(address), timeout=_SECONDS) as body:
            return bytes(body.read(_MAX_BYTES))
    except (OSError, ValueError, HTTPException) as error:
        raise _Unfetched from error


def _newest_source(name: str, pin: str) -> str | None:
    """Its address, from the package's page (PEP 503). None if its wheels show it to be compiled."""
    from bs4 import BeautifulSoup

    page = f"{_index()}/{name}/{'index.html' * _index().startswith('file:')}"
    sources, built = {}, set()
    for link in BeautifulSoup(_get(page), "html.parser").find_all("a", href=True):
        file, address = link.get_text().strip(), urljoin(page, str(link["href"]))
        is_local = address.startswith("file:") and not page.startswith("file:")
        with suppress(ValueError):
            if file.endswith(".whl") and not file.endswith("-none-any.whl"):
                return None
            if file.endswith(".whl"):
                built.add(parse_wheel_filename(file)[1])
            elif not (is_local or link.has_attr("data-yanked")):
                sources[parse_sdist_filename(file)[1]] = address
    newest = max(SpecifierSet(pin).filter(sources.keys() - built), default=None)
    # A release from before the first wheels is too old to stand in for any of them.
    is_wanted = newest and (pin.startswith("==") or newest > min(built, default=Version("0")))
    return sources[newest] if newest and is_wanted else None


def _download(address: str, folder: Path) -> Path:
    address, stated = urldefrag(address)
    content = _get(address)
    if stated.startswith("sha256=") and stated != f"sha256={hashlib.sha256(content).hexdigest()}":
        raise _Unfetched
    archive = folder / (
        "source.zip" if urlsplit(address).path.endswith(".zip") else "source.tar.gz"
    )
    archive.write_bytes(content)
    return archive


def _build_needs(archive: Path) -> set[str]:
    faults = (tarfile.TarError, OSError, EOFError, ValueError, LookupError, TypeError)
    with suppress(*faults), tarfile.open(archive) as tar:
        for member in tar:
            is_wanted = member.isfile() and re.fullmatch(r"[^/]+/pyproject\.toml", member.name)
            if is_wanted and (file := tar.extractfile(member)):
                needs = tomllib.loads(file.read(2**20).decode())["build-system"]["requires"]
                return {canonicalize_name(Requirement(each).name) for each in needs}
    return set()


def _build(
    name: str, archive: Path, python: Interpreter, sandbox: Sandbox | None, prefix: Path
) -> bool:
    """A wheel under another name is dropped, or it could stand in for any package."""
    with workspace.scratch() as out, workspace.scratch() as temporary:
        isolation = Isolation(sandbox, {out: Path("/built")}, temporary, 8 * _MAX_BYTES)
        arguments = (python.executable, *_BUILD, archive)
        with suppress(subprocess.TimeoutExpired):
            command = isolation.command(arguments, out, [python], [archive], {})
            (prefix / "build.stderr").write_bytes(command.run(seconds=_BUILD_SECONDS).stderr)
        for file in filter(tree.is_plain, out.glob("*-none-any.whl")):
            if canonicalize_name(file.name.partition("-")[0]) == name:
                shutil.copyfile(file, prefix / file.name)
                return True
    return False
