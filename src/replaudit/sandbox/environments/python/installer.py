"""Python interpreters: the user's own, or a cached one with the study's packages."""

import compileall
import os
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from replaudit.languages.python.language import PYTHON
from replaudit.sandbox.environments.cache import Progress
from replaudit.sandbox.environments.interpreters import MARK, Interpreter, ask, installation
from replaudit.sandbox.environments.python.uv import OWN_VERSION, base_python
from replaudit.sandbox.environments.python.wheels import venv_path, wheel_environment
from replaudit.sandbox.environments.request import Request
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


def users_own(command: Path) -> Interpreter:
    executable, prefix, base, user_base, *search_path = ask(PYTHON, command, "-EBc", _QUESTION)
    needs = (*_links(executable), *installation(prefix), *installation(base), *search_path)
    return Interpreter(executable, needs, {"PYTHONUSERBASE": str(user_base)}, users_own=True)


def wanted(imports: frozenset[str], declared: Declared) -> frozenset[str]:
    listed = {name for name in declared.listed if not name.startswith(_TOOLS)}
    listed = listed if len(listed) <= _HAND_WRITTEN else set()
    listed = {"scikit-learn" if name == "sklearn" else name for name in listed}
    return frozenset(_as_declared(name, declared) for name in imports) | listed


def install(request: Request, bubblewrap: Path | None, progress: Progress) -> Interpreter:
    made = wheel_environment(request, progress)
    executable = venv_path(made.prefix, "scripts") / "python"
    own = (base_python(), *installation(Path(sys.base_prefix)))
    base = made.manifest.base
    return Interpreter(
        executable,
        (made.prefix, *_links(executable), *([Path(base)] if base else own)),
        unavailable=request.packages - made.manifest.installed,
        version=made.manifest.versions.get("python", OWN_VERSION),
        versions=made.manifest.versions,
        refusals=made.refusals,
    )


def cached_python(distributions: Collection[str], progress: Progress) -> Interpreter:
    return install(Request(frozenset(distributions)), None, progress)


def with_recorder(
    interpreter: Interpreter, bubblewrap: Path | None, progress: Progress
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
