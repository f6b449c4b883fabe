"""Python interpreters: the user's own, or a cached one that uv makes from wheels.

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
from functools import partial
from importlib import metadata
from pathlib import Path

from replaudit.languages.python.language import PYTHON
from replaudit.refusal import Refusal
from replaudit.sandbox.environments import cache, conda
from replaudit.sandbox.environments.cache import Environment, Manifest, Progress
from replaudit.sandbox.environments.indexes import Refused
from replaudit.sandbox.environments.interpreters import (
    MARK,
    Interpreter,
    ask,
    from_elsewhere,
    installation,
)
from replaudit.sandbox.environments.python import bytecode, sources, undeclared, uv
from replaudit.sandbox.environments.python.namesakes import serves
from replaudit.sandbox.environments.python.versions import additions, exists, solve, with_sources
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
_LINKS = ("Home-page", "Download-URL", "Project-URL")
_PEOPLE = ("Author", "Author-email", "Maintainer", "Maintainer-email")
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
    python = _installed(request, sandbox, progress)
    namesakes = {name for name in request.packages if _is_anothers(name, request, python)}
    if namesakes:
        python = _installed(
            replace(
                request, packages=request.packages - namesakes, extras=request.extras - namesakes
            ),
            sandbox,
            progress,
        )
    lacking = request.packages - python.versions.keys()
    reasons = {
        name: from_elsewhere(request.addresses[name], name in namesakes)
        for name in lacking & request.addresses.keys()
    }
    return replace(python, unavailable=lacking, reasons=reasons)


def _is_anothers(name: str, request: Request, python: Interpreter) -> bool:
    """Whether the index gave a package that is not the one at the study's address."""
    if not (address := request.addresses.get(name)):
        return False
    series = ".".join(python.version.split(".")[:2])
    libraries = [str(_venv_path(prefix, "purelib", series)) for prefix in python.needs[:2]]
    for each in metadata.distributions(name=name, path=libraries):
        links, people = (
            " ".join(value for field in fields for value in each.metadata.get_all(field, []))
            for fields in (_LINKS, _PEOPLE)
        )
        is_same = address.is_home_of(each.version, links, people)
        return not (is_same or (request.study and serves(each, request.study)))
    return False


def _installed(request: Request, sandbox: Sandbox | None, progress: Progress) -> Interpreter:
    """Extras go into a layer over the environment of the first run, if they fit in with it."""
    first = replace(request, packages=request.packages - request.extras, extras=frozenset())
    made = below = _wheel_environment(first, sandbox, progress)
    if request.extras - below.manifest.installed:
        made = _layer(request, below, progress)
        if any(map(exists, made.manifest.unavailable)):
            made = below = _wheel_environment(request, sandbox, progress)
    executable = _venv_path(made.prefix, "scripts") / "python"
    own = (uv.base_python(), *installation(Path(sys.base_prefix)))
    base = made.manifest.base
    return Interpreter(
        executable,
        (
            *dict.fromkeys((made.prefix, below.prefix)),
            *_links(executable),
            *([Path(base)] if base else own),
        ),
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


def _wheel_environment(
    request: Request, sandbox: Sandbox | None, progress: Progress
) -> Environment:
    """A virtual environment with as many of the requested distributions as can be had."""
    wanted = request.packages

    def built(name: str, pin: str) -> Path | None:
        return sources.wheel(
            name, pin, partial(cached_python, progress=progress), sandbox, progress
        )

    def build(prefix: Path) -> Manifest:
        progress(f"Installing {', '.join(['Python', *sorted(wanted)])} with uv")
        python, versions = solve(request)
        for name in sorted(wanted - versions.keys()):
            if answer := uv.refusal(name, python):
                raise Refused([name], answer)
        versions, wheels = with_sources(request, (python, versions), built)
        base = None
        if python != uv.OWN_VERSION:
            base = conda.program(f"Python-{python}", f"python {python}.*", progress)
        executable = _create(prefix, str(base) if base else None)
        _install_wheels(prefix, executable, python, versions, wheels)
        library = _venv_path(prefix, "purelib", python)
        for name in _undeclared(library, executable, strangers):
            more = additions([name], request, (python, versions)) or {}
            _install_wheels(prefix, executable, python, more)
            versions |= more
        _compile(library, executable)
        return Manifest(
            frozenset(versions),
            wanted - versions.keys(),
            versions={**versions, "python": python},
            base=str(base) if base else None,
        )

    strangers = sorted(wanted - _FAMILIAR)
    identity = digest(
        str(uv.base_python()),
        sys.version,
        strangers,
        *request.terms,
        *sorted(request.listed - _FAMILIAR),
    )
    try:
        return cache.environment(f"python-{identity}", wanted, build, progress)
    except Refused as refused:
        rest = replace(request, packages=wanted - refused.packages)
        return _wheel_environment(rest, sandbox, progress).lacking(refused.remark)


def _layer(request: Request, below: Environment, progress: Progress) -> Environment:
    """It holds the extras that fit in with `below`, and finds all else there."""

    def build(prefix: Path) -> Manifest:
        progress(f"Adding {', '.join(sorted(request.extras))} with uv")
        versions = dict(below.manifest.versions)
        python = versions.pop("python", uv.OWN_VERSION)
        executable = _create(prefix, below.manifest.base)
        for name in sorted(request.extras):
            more = additions([name], request, (python, versions))
            if more is None and (answer := uv.refusal(name, python)):
                raise Refused([name], answer)
            _install_wheels(prefix, executable, python, more or {})
            versions |= more or {}
        own, shared = (_venv_path(each, "purelib", python) for each in (prefix, below.prefix))
        _compile(own, executable)
        (own / "below.pth").write_text(f"import site; site.addsitedir({str(shared)!a})\n")
        return Manifest(
            frozenset(versions),
            request.extras - versions.keys(),
            versions={**versions, "python": python},
            base=below.manifest.base,
        )

    kind = f"python-more-{digest(str(below.prefix), sorted(request.extras), *request.terms)}"
    try:
        made = cache.environment(kind, request.extras, build, progress)
    except Refused as refused:
        rest = replace(request, extras=request.extras - refused.packages)
        return _layer(rest, below, progress).lacking(refused.remark)
    return replace(made, refusals=below.refusals)


def _undeclared(library: Path, base: Path, distributions: Collection[str]) -> list[str]:
    """The distributions that these import and do not ask for."""
    modules = {
        file.parts[0].removesuffix(".py")
        for name in distributions
        for each in metadata.distributions(name=name, path=[str(library)])
        for file in each.files or ()
        if file.parts[1:] == ("__init__.py",) or (len(file.parts) == 1 and file.suffix == ".py")
    }
    # Some wheels ship their tests or their examples as packages too.
    modules = {each for each in modules if any(_is_of(each, name) for name in distributions)}
    command = [str(base), "-I", "-S", undeclared.__file__, str(library), *modules]
    printed = subprocess.run(command, capture_output=True, text=True).stdout if modules else ""
    return sorted(set(filter(None, map(PYTHON.package_of, printed.split()))))


def _is_of(module: str, distribution: str) -> bool:
    return (PYTHON.package_of(module) or module) in distribution


def _create(prefix: Path, base: str | None) -> Path:
    """An empty environment. Gives its base interpreter."""
    executable = Path(base, "bin", "python") if base else uv.base_python()
    uv.run(prefix, executable, "venv", "--no-project", "--allow-existing", str(prefix))
    return executable


def _venv_path(prefix: Path, name: str, python: str = uv.OWN_VERSION) -> Path:
    places = {"base": str(prefix), "platbase": str(prefix), "py_version_short": python}
    return Path(sysconfig.get_path(name, "venv", places))


def _install_wheels(
    prefix: Path, base: Path, python: str, versions: dict[str, str], wheels: Collection[Path] = ()
) -> None:
    if not versions:
        return
    library = _venv_path(prefix, "purelib", python)
    installed = uv.run(
        prefix,
        base,
        *("pip", "install", "--only-binary=:all:", "--no-deps"),
        *("--target", str(library), *uv.links(wheels)),
        *(f"{name}=={version}" for name, version in versions.items()),
    )
    if installed.returncode:
        raise Refusal(
            f"The wheels that were chosen for Python {python} do not fit this machine. "
            "Name an interpreter that has the study's packages with --python."
        )


def _compile(library: Path, base: Path) -> None:
    store = cache.cache_folder() / "bytecode"
    subprocess.run([base, "-I", "-S", bytecode.__file__, library, store], capture_output=True)
