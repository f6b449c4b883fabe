"""Python environments, made by uv from wheels alone.

The names come from a stranger's imports, so nothing that is installed may run here. Starting an
environment's own interpreter would run its `.pth` files, so uv is given the base interpreter, and
the environment only as a target folder.
"""

import hashlib
import os
import subprocess
import sys
import sysconfig
from collections.abc import Collection
from pathlib import Path

from replaudit.refusal import Refusal
from replaudit.sandbox import cache
from replaudit.sandbox.cache import Environment, Manifest, Progress

_UNRESOLVABLE = "No solution found"
# Anyone can publish a wheel, and its `.pth` files run in every script. So only these may be in an
# environment without the study's asking.
_FAMILIAR = frozenset(
    {"numpy", "pandas", "scipy", "scikit-learn", "statsmodels", "patsy", "joblib", "matplotlib"}
    | {"seaborn", "imbalanced-learn", "xgboost", "lightgbm", "openpyxl", "xlrd", "xlsxwriter"}
    | {"jinja2", "lxml", "pillow", "pyarrow", "pyyaml", "tabulate", "tqdm"}
)


def wheel_environment(wanted: Collection[str], progress: Progress) -> Environment:
    """A virtual environment on this Python, with as many `wanted` distributions as can be had."""

    def build(prefix: Path) -> Manifest:
        progress(f"Installing {', '.join(['Python', *sorted(wanted)])} with uv")
        return _install(prefix, sorted(wanted))

    identity = ascii((str(base_python()), sys.version, sorted(set(wanted) - _FAMILIAR)))
    kind = f"python-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
    return cache.environment(kind, wanted, build, progress)


def base_python() -> Path:
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def venv_path(prefix: Path, name: str) -> Path:
    return Path(sysconfig.get_path(name, "venv", {"base": str(prefix), "platbase": str(prefix)}))


def can_install(prefix: Path, names: list[str]) -> bool:
    return _pip_install(prefix, "--dry-run", names)


def _install(prefix: Path, wanted: list[str]) -> Manifest:
    from importlib.metadata import distributions

    from packaging.utils import canonicalize_name

    _uv(prefix, "venv", "--no-project", "--allow-existing", str(prefix))
    kept = wanted
    if wanted and not can_install(prefix, wanted):
        kept = []
        for name in wanted:
            if can_install(prefix, [*kept, name]):
                kept.append(name)
    if kept:
        # The sandbox shows the environment read-only, so it could never cache its own bytecode.
        _pip_install(prefix, "--compile-bytecode", kept)
    libraries = str(venv_path(prefix, "purelib"))
    installed = frozenset[str](canonicalize_name(d.name) for d in distributions(path=[libraries]))
    return Manifest(installed, frozenset(wanted) - installed)


def _pip_install(prefix: Path, mode: str, names: list[str]) -> bool:
    target = str(venv_path(prefix, "purelib"))
    return _uv(prefix, "pip", "install", mode, "--only-binary=:all:", "--target", target, *names)


def _uv(prefix: Path, *arguments: str) -> bool:
    """False if the packages cannot be resolved. Any other failure may pass, and is not cached."""
    from uv import find_uv_bin

    # uv reads settings from its working directory, which therefore must not be the study.
    done = subprocess.run(
        [find_uv_bin(), "--color", "never", *arguments],
        cwd=prefix,
        env={
            "UV_SYSTEM_CERTS": "true",
            **os.environ,
            "UV_PYTHON": str(base_python()),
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
    return not done.returncode
