"""R interpreters: the user's own, or a cached one with the study's packages."""

import os
from dataclasses import replace
from pathlib import Path

from replaudit.languages.r.language import R
from replaudit.sandbox.environments.cache import Progress
from replaudit.sandbox.environments.interpreters import MARK, Interpreter, ask, installation
from replaudit.sandbox.environments.r.bytecode import compiled_recorder
from replaudit.sandbox.environments.r.library import complete_r
from replaudit.study.requirements.declared import Declared

_QUESTION = (
    f"writeLines(paste0('{MARK}', c(format(getRversion()), R.home(), R.home('share'),"
    " R.home('doc'), R.home('include'), .libPaths())))"
)

install = complete_r


def users_own(command: Path) -> Interpreter:
    home, share, doc, include, *libraries = ask(R, command, "-e", _QUESTION)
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


def with_recorder(
    interpreter: Interpreter, bubblewrap: Path | None, progress: Progress
) -> Interpreter:
    if not (folder := compiled_recorder(interpreter, bubblewrap, progress)):
        return interpreter
    variables = {**interpreter.variables, "REPLAUDIT_COMPILED_R": str(folder)}
    return replace(interpreter, needs=(*interpreter.needs, folder), variables=variables)
