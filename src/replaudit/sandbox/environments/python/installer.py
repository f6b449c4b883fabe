"""Python interpreters: the user's own, or a cached one that uv makes from wheels alone.

The names come from a stranger's imports, so nothing that is installed may run here. Starting an
environment's own interpreter would run its `.pth` files, so uv is given the base interpreter, and
the environment only as a target folder.
"""

import compileall
import os
import subprocess
import sys
import sysconfig
from collections.abc import Collection, Iterator
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from replaudit.languages.python.language import PYTHON
from replaudit.refusal import Refusal
from replaudit.sandbox.environments import cache, conda
from replaudit.sandbox.environments.cache import Environment, Manifest, Progress
from replaudit.sandbox.environments.indexes import Refused
from replaudit.sandbox.environments.interpreters import MARK, Interpreter, ask, installation
from replaudit.sandbox.environments.python import bytecode, uv
from replaudit.sandbox.environments.python.versions import solve
from replaudit.sandbox.environments.request import Request, digest
from replaudit.sandbox.isolation.sandbox import Sandbox
from replaudit.study.requirements.declared import Declared

_QUESTION = f"""
import site, sys
for value in ["%d.%d" % sys.version_info[:2], sys.executable, sys.prefix, sys.base_prefix,
              site.getuserbase()] + sys.path:
    print("{MARK}" + value)
"""
# A longer list is a dump of its author's machine, and only pins what the study imports.
_HAND_WRITTEN = 20
_TOOLS = (
    *("jupyter", "notebook", "ipykernel", "ipywidgets", "nb", "papermill", "pip", "wheel"),
    *("pytest", "black", "flake8", "ruff", "mypy", "pre-commit", "sphinx", "spyder", "pywin"),
)
_OTHER_NAMES = ("python-{}", "{}-python", "py{}", "scikit-{}", "{}-cpu", "{}-binary")
# Anyone can publish a wheel, and its `.pth` files run in every script. So only these may be in an
# environment without the study's asking.
_FAMILIAR = frozenset(
    {"numpy", "pandas", "scipy", "scikit-learn", "statsmodels", "patsy", "joblib", "matplotlib"}
    | {"seaborn", "imbalanced-learn", "xgboost", "lightgbm", "openpyxl", "xlrd", "xlsxwriter"}
    | {"jinja2", "lxml", "pillow", "pyarrow", "pyyaml", "tabulate", "tqdm"}
)


def users_own(command: Path) -> Interpreter:
    executable, prefix, base, user_base, *search_path = ask(PYTHON, command, "-EBc", _QUESTION)
    needs = (*_links(executable), *installation(prefix), *installation(base), *search_path)
    return Interpreter(executable, needs, {"PYTHONUSERBASE": str(user_base)}, users_own=True)


def wanted(imports: frozenset[str], declared: Declared) -> frozenset[str]:
    listed = {name for name in declared.listed if not name.startswith(_TOOLS)}
    listed = listed if len(listed) <= _HAND_WRITTEN else set()
    listed = {"scikit-learn" if name == "sklearn" else name for name in listed}
    return frozenset(_as_declared(name, declared) for name in imports) | listed


def version_of(python: Interpreter, package: str) -> str | None:
    found = metadata.distributions(name=package, path=list(map(str, python.needs)))
    return python.versions.get(package.lower()) or next((each.version for each in found), None)


def install(request: Request, sandbox: Sandbox | None, progress: Progress) -> Interpreter:
    made = _wheel_environment(request, progress)
    executable = _venv_path(made.prefix, "scripts") / "python"
    own = (uv.base_python(), *installation(Path(sys.base_prefix)))
    base = made.manifest.base
    return Interpreter(
        executable,
        (made.prefix, *_links(executable), *([Path(base)] if base else own)),
        unavailable=request.packages - made.manifest.installed,
        version=made.manifest.versions.get("python", uv.OWN_VERSION),
        versions=made.manifest.versions,
        refusals=made.refusals,
    )


def cached_python(distributions: Collection[str], progress: Progress) -> Interpreter:
    return install(Request(frozenset(distributions)), None, progress)


def with_recorder(
    interpreter: Interpreter, sandbox: Sandbox | None, progress: Progress
) -> Interpreter:
    """It serves only a Python of our own version, as no other is run outside the sandbox."""
    if os.access(PYTHON.recorder.parent, os.W_OK):
        compileall.compile_dir(PYTHON.recorder.parent, quiet=2)
    return interpreter


def _as_declared(name: str, declared: Declared) -> str:
    """A module's name is only a guess at its distribution's, which the study's list may correct."""
    spellings = (name, *(pattern.format(name) for pattern in _OTHER_NAMES))
    return next((each for each in spellings if each in declared.packages), name)


def _links(path: Path) -> Iterator[Path]:
    """Each step from a link to its file."""
    yield path
    while path.is_symlink() and path.exists():
        path = Path(os.path.normpath(path.parent.resolve() / path.readlink()))
        yield path


def _wheel_environment(request: Request, progress: Progress) -> Environment:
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
            base = conda.program(f"Python-{python}", f"python {python}.*", progress)
        _install_wheels(
            prefix, base / "bin" / "python" if base else uv.base_python(), python, versions
        )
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
        return _wheel_environment(rest, progress).lacking(refused.remark)


def _venv_path(prefix: Path, name: str, python: str = uv.OWN_VERSION) -> Path:
    places = {"base": str(prefix), "platbase": str(prefix), "py_version_short": python}
    return Path(sysconfig.get_path(name, "venv", places))


def _install_wheels(prefix: Path, base: Path, python: str, versions: dict[str, str]) -> None:
    uv.run(prefix, base, "venv", "--no-project", "--allow-existing", str(prefix))
    if not versions:
        return
    library = _venv_path(prefix, "purelib", python)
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
