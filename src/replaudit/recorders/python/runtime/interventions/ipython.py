"""What IPython gives a notebook's code: `display`, magics and shell commands."""

from __future__ import annotations

import builtins
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Callable

from ...lineage.calls import Call
from ...recording import places
from .. import path_search, scripts
from ..hooks import global_bases
from ..hooks.sites import call_as_study
from ..mending import log, mends, replace
from ..source_code import source_of
from . import programs

_DATA = (".csv", ".tsv", ".tab", ".xlsx", ".xls", ".dta", ".sav", ".parquet", ".zip", ".data")
_SHELL_MAGICS = ("pip", "conda", "mamba", "ls", "mkdir", "cp", "mv", "rm", "cat", "sx", "system")
_ONLY_SHOWN = ("markdown", "html", "HTML", "latex", "javascript", "js", "svg", "SVG")


def display(*values: Any, **_: Any) -> None:
    for value in values:
        if value is not None:
            print(repr(value))


def _expand(text: str) -> str:
    """Fill in `{expression}` and `$name`. As in IPython, what cannot be filled in stays."""
    frame = places.study_frame()

    def value(found: re.Match[str]) -> str:
        try:
            return str(eval(found[1] or found[2], frame.f_globals, frame.f_locals))
        except Exception:
            return found[0]

    return re.sub(r"\{([^{}]+)\}|\$(\w+)", value, text)


def _change_folder(rest: str) -> None:
    folder = re.sub(r"^-q\s+", "", rest).strip("'\"").replace("\\ ", " ")
    call_as_study(os.chdir, folder or places.ROOT)


def _set_variable(rest: str) -> str | None:
    name, *value = re.split(r"\s*=\s*|\s+", rest, maxsplit=1)
    if not value:
        return os.environ.get(name)
    os.environ[name] = value[0]
    return None


def _run(rest: str) -> None:
    words = shlex.split(rest)
    name, *arguments = words[next(n for n, word in enumerate(words) if word[0] != "-") :]
    name += "" if os.path.splitext(name)[1] else ".py"
    path = os.path.abspath(name if os.path.isfile(name) else path_search.find_file(name) or name)
    outer, sys.argv = sys.argv, [name, *arguments]
    try:
        frame = places.study_frame()
        global_bases.share(path, frame.f_code.co_filename)
        scripts.execute(path, frame.f_globals)
    except SystemExit as stop:
        if stop.code:
            raise
    finally:
        sys.argv = outer


def _evaluate(code: str) -> Any:
    frame = places.study_frame()
    try:
        compile(code, "", "eval")
    except SyntaxError:
        return call_as_study(exec, code, frame.f_globals)
    return call_as_study(eval, code, frame.f_globals)


_MAGICS: dict[str, Callable[[str], Any]] = {
    "cd": _change_folder,
    "env": _set_variable,
    "set_env": _set_variable,
    "run": _run,
    "pwd": lambda _: os.getcwd(),
}


class NotebookShell:
    """The part of IPython's shell that exported notebooks call."""

    def run_line_magic(self, name: str, rest: str = "") -> Any:
        if name in _MAGICS:
            return _MAGICS[name](_expand(rest).strip())
        if name in _SHELL_MAGICS:
            return self.system(rest if name in ("sx", "system") else f"{name} {rest}")
        return _evaluate(rest.strip()) if name == "time" and rest.strip() else None

    def magic(self, line: str) -> Any:
        name, _, rest = line.lstrip("%").partition(" ")
        return self.run_line_magic(name, rest)

    def run_cell_magic(self, name: str, rest: str = "", cell: str = "") -> Any:
        if name in ("bash", "sh"):
            self._shell(cell)
        elif name in ("writefile", "file"):
            *options, path = shlex.split(rest)
            with call_as_study(open, path, "a" if "-a" in options else "w") as file:
                file.write(cell)
        elif name in ("time", "capture", "prun") and cell.strip():
            return _evaluate(cell)
        elif name not in _ONLY_SHOWN:
            places.gap(f"This %%{name} cell was not run.")
        return None

    def system(self, command: str) -> None:
        self._shell(_expand(command))

    def getoutput(self, command: str) -> list[str]:
        return self._shell(_expand(command), subprocess.PIPE).splitlines()

    def _shell(self, command: str, output: int | None = None) -> str:
        command = programs.shell_command(command, downloads=True)
        sys.stdout.flush()
        return subprocess.run(command, shell=True, stdout=output, text=True, check=False).stdout


_shell = NotebookShell()


def get_ipython() -> NotebookShell:
    return _shell


def _upload(*_: Any, **__: Any) -> dict[str, bytes]:
    """The files that the notebook names, or else the only data file of the folder."""
    code = source_of(places.study_frame().f_code.co_filename).decode(errors="replace")
    shipped = sorted(file for file in Path(places.ROOT).rglob("*") if file.suffix.lower() in _DATA)
    found = [file for file in shipped if re.search(rf"""['"/]{re.escape(file.name)}['"]""", code)]
    if not found and len(shipped) != 1:
        names = ", ".join(file.name for file in shipped[:10]) or "none"
        raise FileNotFoundError(f"files.upload() needs one data file. The folder has: {names}.")
    chosen = {
        file.name: Path(path_search.find_file(file.name) or file) for file in found or shipped
    }
    log(f"files.upload() was given {', '.join(chosen)}.")
    return {name: file.read_bytes() for name, file in chosen.items()}


def _skipped(name: str) -> Callable[..., None]:
    return lambda *_, **__: log(f"{name}() did nothing, as the run is not on Colab.")


_DRIVE = {"mount": _skipped("drive.mount"), "flush_and_unmount": _skipped("flush_and_unmount")}
_FILES = {"upload": _upload, "download": _skipped("files.download")}
MEMBERS: dict[str, dict[str, Any]] = {
    # Libraries ask IPython for its shell to learn whether they are in a notebook.
    "IPython": {"get_ipython": lambda: _shell if _asked_by_study() else None,
                "version_info": (9, 0, 0, ""), "__version__": "9.0.0"},
    "IPython.display": {"display": display},
    "IPython.core.display": {"display": display},
    "google.colab": {"drive": SimpleNamespace(**_DRIVE), "files": SimpleNamespace(**_FILES)},
    "google.colab.drive": _DRIVE,
    "google.colab.files": _FILES,
}  # fmt: skip
"""What the stand-ins of these modules really do."""


def _asked_by_study() -> bool:
    return places.file_of(sys._getframe(2).f_code) is not None


@mends("IPython", "get_ipython")
def use_own_shell(call: Call) -> None:
    replace(call, get_ipython)


@mends("IPython", "display")
def use_own_display(call: Call) -> None:
    replace(call, display, *call.args)


@mends("tqdm", "pandas")
def register_progress_as_text(call: Call) -> None:
    call.function = sys.modules["tqdm.std"].tqdm.pandas


@mends("tqdm", "tqdm_notebook tnrange trange")
def show_progress_as_text(call: Call) -> None:
    if call.name != "trange" or "notebook" in call.function.__module__:
        plain = getattr(sys.modules["tqdm.std"], "trange" if "range" in call.name else "tqdm")
        replace(call, plain, *call.args, **call.kwargs)


def define_notebook_names(code: bytes) -> None:
    """Define the names that the code uses, unless it looks for them to tell where it runs."""
    if re.search(rb"get_ipython\(\)\.(run_|magic|system|getoutput)", code):
        vars(builtins).setdefault("get_ipython", get_ipython)
    if b"display" in code:
        vars(builtins).setdefault("display", display)


scripts.preparations.append(define_notebook_names)
