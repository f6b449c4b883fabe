"""Calls of uv, which takes wheels alone and runs nothing that it installs."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from replaudit.refusal import Refusal
from replaudit.sandbox.environments import cache, indexes

Finished = subprocess.CompletedProcess[str]

OWN_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"

_UNRESOLVABLE = "No solution found"
_NO_WHEELS = re.compile(
    r" ([a-z0-9][a-z0-9-]*)((?:,?[<>=]=?\d[\w.]*)*) ha(?:s|ve) no usable wheels"
)
_NEXT_STEP = "name an interpreter that has the study's packages with --python."


@dataclass(frozen=True)
class Terms:
    """A version of Python, constraints by name, and the last day of uploads that count.

    `wheels` were built here, and count besides those of the index.
    """

    python: str = OWN_VERSION
    pins: Mapping[str, str] = field(default_factory=dict)
    until: date | None = None
    wheels: tuple[Path, ...] = ()


def base_python() -> Path:
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def resolve(wanted: Collection[str], terms: Terms, *options: str) -> dict[str, str] | None:
    """The version of each distribution that would be installed, or None if there is no way."""
    if not wanted:
        return {}
    done = _compile(wanted, terms, *options)
    if done.returncode:
        return None
    lines = (line.split()[0].partition("==") for line in done.stdout.splitlines() if "==" in line)
    return {name: version for name, _, version in lines}


def without_wheels(wanted: Collection[str], terms: Terms) -> dict[str, str]:
    """The distributions that keep these from being resolved for want of a wheel, and their pins."""
    said = " ".join(_compile(wanted, terms).stderr.split())
    return dict(_NO_WHEELS.findall(said))


def links(wheels: Collection[Path]) -> list[str]:
    return [f"--find-links={wheel.parent.as_uri()}" for wheel in wheels]


def refusal(name: str, python: str = OWN_VERSION) -> str | None:
    """What the index answers, if that is why a package cannot be had.

    uv reports 401 and 403 as a package that was not found, and names them only in a hint. Raises
    `Refusal` if the index gives nothing at all.
    """

    def answer(package: str) -> str | None:
        done = _compile([package], Terms(python))
        return indexes.answer_in(done.stderr) if done.returncode else None

    if (found := answer(name)) and answer("pip"):
        raise _refused(found)
    return found


def _refused(answer: str) -> Refusal:
    return Refusal(
        f"{answer}. Check UV_DEFAULT_INDEX and its credentials, try again later, or {_NEXT_STEP}"
    )


def _compile(wanted: Collection[str], terms: Terms, *options: str) -> Finished:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "wanted.in").write_text("\n".join(wanted))
        Path(folder, "pins.in").write_text("\n".join(map("".join, terms.pins.items())))
        return run(
            Path(folder),
            base_python(),
            *("pip", "compile", "wanted.in", "--constraints=pins.in", "--only-binary=:all:"),
            *("--no-header", "--no-annotate", f"--python-version={terms.python}"),
            # Otherwise uv starts every Python on the machine, in search of that version.
            f"--python={base_python()}",
            *([f"--exclude-newer={terms.until}"] if terms.until else []),
            *links(terms.wheels),
            *options,
        )


def run(folder: Path, python: Path, *arguments: str) -> Finished:
    """It fails only if the packages cannot be resolved. Any other failure raises `Refusal`.

    uv reads settings from `folder`, which therefore must not be the study.
    """
    from uv import find_uv_bin

    done = subprocess.run(
        [find_uv_bin(), "--color", "never", *arguments],
        cwd=folder,
        env={
            "UV_SYSTEM_CERTS": "true",
            **os.environ,
            "UV_PYTHON": str(python),
            "UV_PYTHON_DOWNLOADS": "never",
            "UV_CACHE_DIR": str(cache.cache_folder() / "uv"),
        },
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode and _UNRESOLVABLE not in done.stderr:
        if answer := indexes.answer_in(done.stderr):
            raise _refused(answer)
        error = " ".join(indexes.without_secrets(done.stderr).split())
        raise Refusal(
            f"Installing Python packages failed: {error[-400:]}. Check the network and the free "
            f"disk space, or {_NEXT_STEP} Behind a proxy, set HTTPS_PROXY and SSL_CERT_FILE."
        )
    return done
