"""Calls of uv, which takes wheels alone and runs nothing that it installs."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from replaudit.refusal import Refusal
from replaudit.sandbox import cache

OWN_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"

_UNRESOLVABLE = "No solution found"


@dataclass(frozen=True)
class Terms:
    """A version of Python, constraints by name, and the last day of uploads that count."""

    python: str = OWN_VERSION
    pins: Mapping[str, str] = field(default_factory=dict)
    until: date | None = None


def base_python() -> Path:
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def resolve(wanted: Collection[str], terms: Terms, *options: str) -> dict[str, str] | None:
    """The version of each distribution that would be installed, or None if there is no way."""
    if not wanted:
        return {}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "wanted.in").write_text("\n".join(wanted))
        Path(folder, "pins.in").write_text("\n".join(map("".join, terms.pins.items())))
        printed = run(
            Path(folder),
            base_python(),
            *("pip", "compile", "wanted.in", "--constraints=pins.in", "--only-binary=:all:"),
            *("--no-header", "--no-annotate", f"--python-version={terms.python}"),
            *([f"--exclude-newer={terms.until}"] if terms.until else []),
            *options,
        )
    if printed is None:
        return None
    lines = (line.split()[0].partition("==") for line in printed.splitlines() if "==" in line)
    return {name: version for name, _, version in lines}


def run(folder: Path, python: Path, *arguments: str) -> str | None:
    """None if the packages cannot be resolved. Any other failure may pass, and is not cached.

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
        raise Refusal(
            f"Installing Python packages failed: {' '.join(done.stderr.split())[-400:]}. "
            "Check the network and the free disk space, or name an interpreter that has the "
            "study's packages with --python. Behind a proxy, set HTTPS_PROXY and SSL_CERT_FILE."
        )
    return None if done.returncode else done.stdout
