"""Commands that come first on a study's search path, so that scripts started by scripts are traced.

They leave notes beside the trace, one a line: a kind, a tab and a command.
"""

import shlex
from collections.abc import Collection
from pathlib import Path

from replaudit.languages.registry import LANGUAGES
from replaudit.result import Remark
from replaudit.study.inputs.text import head

SHIMS = Path(__file__).with_name("shims")

_INSTALLERS = ("pip", "pip3", "conda", "mamba", "micromamba", "uv", "poetry", "pipenv")
_ALWAYS = {
    **dict.fromkeys((*_INSTALLERS, "virtualenv", "apt", "apt-get"), "installer.sh"),
    **dict.fromkeys(("jupyter", "papermill", "quarto"), "documents.sh"),
}
_WORDING = {
    "skipped": "`{}` did nothing: the packages were installed beforehand, and nothing is rendered.",
    "unrendered": "`{}` ran the document's code, and rendered nothing.",
}
_MAX_NOTES_BYTES = 2**16


def write(folder: Path, languages: Collection[str]) -> None:
    commands = dict(_ALWAYS)
    for name in LANGUAGES.keys() & languages:
        commands |= LANGUAGES[name].stand_ins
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
    lines = head(trace / f"{number}.notes", _MAX_NOTES_BYTES).splitlines()
    parted = (line.partition("\t") for line in dict.fromkeys(lines))
    return [
        (kind, "".join(filter(str.isprintable, command)).strip()[:200])
        for kind, _, command in parted
    ]
