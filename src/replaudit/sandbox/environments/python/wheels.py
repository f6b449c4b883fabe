"""Python environments, made by uv from wheels alone.

The names come from a stranger's imports, so nothing that is installed may run here. Starting an
environment's own interpreter would run its `.pth` files, so uv is given the base interpreter, and
the environment only as a target folder.
"""

import subprocess
import sys
import sysconfig
from dataclasses import replace
from pathlib import Path

from replaudit.refusal import Refusal
from replaudit.sandbox.environments import cache
from replaudit.sandbox.environments.cache import Environment, Manifest, Progress
from replaudit.sandbox.environments.conda import conda_environment
from replaudit.sandbox.environments.indexes import Refused
from replaudit.sandbox.environments.python import bytecode, uv
from replaudit.sandbox.environments.python.versions import solve
from replaudit.sandbox.environments.request import Request, digest

# Anyone can publish a wheel, and its `.pth` files run in every script. So only these may be in an
# environment without the study's asking.
_FAMILIAR = frozenset(
    {"numpy", "pandas", "scipy", "scikit-learn", "statsmodels", "patsy", "joblib", "matplotlib"}
    | {"seaborn", "imbalanced-learn", "xgboost", "lightgbm", "openpyxl", "xlrd", "xlsxwriter"}
    | {"jinja2", "lxml", "pillow", "pyarrow", "pyyaml", "tabulate", "tqdm"}
)


def wheel_environment(request: Request, progress: Progress) -> Environment:
    """A virtual environment with as many of the requested distributions as can be had."""
    wanted = request.packages

    def build(prefix: Path) -> Manifest:
        progress(f"Installing {', '.join(['Python', *sorted(wanted)])} with uv")
        python, versions = solve(request)
        for name in sorted(wanted - versions.keys()):
            if answer := uv.refusal(name, python):
                raise Refused([name], answer)
        base = None
        if python != uv.OWN_VERSION:
            base = conda_environment(
                f"Python-{python}", [f"python {python}.*"], (), progress
            ).prefix
        _install(prefix, base / "bin" / "python" if base else uv.base_python(), python, versions)
        return Manifest(
            frozenset(versions),
            wanted - versions.keys(),
            versions={**versions, "python": python},
            base=str(base) if base else None,
        )

    strangers = sorted(wanted - _FAMILIAR)
    identity = digest(str(uv.base_python()), sys.version, strangers, *request.terms)
    try:
        return cache.environment(f"python-{identity}", wanted, build, progress)
    except Refused as refused:
        rest = replace(request, packages=wanted - refused.packages)
        return wheel_environment(rest, progress).lacking(refused.remark)


def venv_path(prefix: Path, name: str, python: str = uv.OWN_VERSION) -> Path:
    places = {"base": str(prefix), "platbase": str(prefix), "py_version_short": python}
    return Path(sysconfig.get_path(name, "venv", places))


def _install(prefix: Path, base: Path, python: str, versions: dict[str, str]) -> None:
    uv.run(prefix, base, "venv", "--no-project", "--allow-existing", str(prefix))
    if not versions:
        return
    library = venv_path(prefix, "purelib", python)
    installed = uv.run(
        prefix,
        base,
        *("pip", "install", "--only-binary=:all:", "--no-deps"),
        *("--target", str(library)),
        *(f"{name}=={version}" for name, version in versions.items()),
    )
    if installed.returncode:
        raise Refusal(
            f"The wheels that were chosen for Python {python} do not fit this machine. "
            "Name an interpreter that has the study's packages with --python."
        )
    store = cache.cache_folder() / "bytecode"
    subprocess.run([base, "-I", "-S", bytecode.__file__, library, store], capture_output=True)
