"""The folders that shell scripts name outright, where the sandbox cannot mount them.

The recorders map the paths of R and Python, but nothing does so for a shell.
"""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from replaudit.result import Remark
from replaudit.sandbox.isolation.isolation import Isolation
from replaudit.sandbox.isolation.workspace import Folders
from replaudit.study.folder import Study
from replaudit.study.source.script import LAUNCHERS

CAPSULE = ("code", "data", "results")
"""Code Ocean mounts these at the root."""
_AT_THE_ROOT = re.compile(rb"""(?:(?<=[\s=<>(:;])|(?<=[\s=<>(]["'])|(?<=:-))/(\w+)(?![\w.-])""")


def is_in_capsule(script: str) -> bool:
    return script.startswith(f"{CAPSULE[0]}/")


def rewrite(study: Study, folders: Folders, isolation: Isolation) -> Iterator[Path]:
    """Gives the scripts that were changed in the copy."""
    if isolation.mounts:
        return
    for name, named in _naming(study):
        path = folders.copy / name
        places = {top: isolation.home if top == "tmp" else folders.copy / top for top in named}
        if path.is_file():
            path.write_bytes(_moved(path.read_bytes(), places))
            yield path


def remarks(study: Study) -> Iterator[Remark]:
    for name, named in _naming(study):
        if name in study.reached:
            folders = ", ".join(f"/{top}" for top in named)
            message = f"In its copy, paths under {folders} were led to the sandbox's own folders."
            yield Remark(message=message, file=name)


def _naming(study: Study) -> Iterator[tuple[str, list[str]]]:
    """Each launcher that names such folders, with their names."""
    for name, source in study.sources.items():
        if source.language in LAUNCHERS:
            found = _AT_THE_ROOT.findall("\n".join(source.lines).encode(errors="replace"))
            tops = ("tmp", *(CAPSULE if is_in_capsule(name) else ()))
            if named := [top for top in tops if top.encode() in found]:
                yield name, named


def _moved(text: bytes, places: Mapping[str, Path]) -> bytes:
    return _AT_THE_ROOT.sub(lambda at: os.fsencode(places.get(at[1].decode(), at[0])), text)
