"""Commands that come first on a study's search path, so that scripts started by scripts are traced.

They leave notes beside the trace, one a line: a kind, a tab and a command.
"""

import shlex
from collections.abc import Collection
from pathlib import Path

from replaudit.result import Remark
from replaudit.study.inputs import tree

SHIMS = Path(__file__).with_name("shims")

_INSTALLERS = ("pip", "pip3", "conda", "mamba", "micromamba", "uv", "poetry", "pipenv")
_ALWAYS = {
    **dict.fromkeys((*_INSTALLERS, "virtualenv", "apt", "apt-get"), "installer.sh"),
    **dict.fromkeys(("jupyter", "papermill", "quarto"), "documents.sh"),
}
_BY_LANGUAGE = {
    "Python": dict.fromkeys(
        ("python", "python3", "ipython", *(f"python3.{minor}" for minor in range(5, 16))),
        "python.sh",
    ),
    "R": {"Rscript": "rscript.sh", "R": "r.sh"},
}
_WORDING = {
    "skipped": "`{}` did nothing: the packages were installed beforehand, and nothing is rendered.",
    "unrendered": "`{}` ran the document's code, and rendered nothing.",
}
_MAX_NOTES_BYTES = 2**16


def write(folder: Path, languages: Collection[str]) -> None:
    commands = dict(_ALWAYS)
    for language in _BY_LANGUAGE.keys() & languages:
        commands |= _BY_LANGUAGE[language]
    folder.mkdir(parents=True)
    for command, shim in commands.items():
        parts = "".join(f". {shlex.quote(str(SHIMS / part))}\n" for part in ("common.sh", shim))
        (folder / command).write_text(f"#!/bin/sh\nCOMMAND={command}\n{parts}", encoding="utf-8")
        (folder / command).chmod(0o755)
    # `source activate NAME` looks along the search path.
    for name in ("activate", "deactivate"):
        (folder / name).touch(0o755)


def interventions(trace: Path, number: int, script: str) -> list[Remark]:
    return [
        Remark(message=_WORDING[kind].format(command), file=script)
        for kind, command in _notes(trace, number)
        if kind in _WORDING
    ]


def failed_children(trace: Path, number: int) -> list[str]:
    return [Path(command).name for kind, command in _notes(trace, number) if kind == "failed"]


def _notes(trace: Path, number: int) -> list[tuple[str, str]]:
    path = trace / f"{number}.notes"
    if not tree.is_plain(path):
        return []
    with path.open("rb") as file:
        lines = file.read(_MAX_NOTES_BYTES).decode(errors="replace").splitlines()
    parted = (line.partition("\t") for line in dict.fromkeys(lines))
    return [
        (kind, "".join(filter(str.isprintable, command)).strip()[:200])
        for kind, _, command in parted
    ]
