"""The folders that shell scripts name outright, where the sandbox cannot mount them.

The recorders map the paths of R and Python, but nothing does so for a shell.
"""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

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
    capsule = {name: folders.copy / name for name in CAPSULE}
    for name, source in study.sources.items():
        path = folders.copy / name
        if source.language in LAUNCHERS and path.is_file():
            places = {"tmp": isolation.home, **(capsule if is_in_capsule(name) else {})}
            if (changed := _moved(text := path.read_bytes(), places)) != text:
                path.write_bytes(changed)
                yield path


def _moved(text: bytes, places: Mapping[str, Path]) -> bytes:
    return _AT_THE_ROOT.sub(lambda at: os.fsencode(places.get(at[1].decode(), at[0])), text)
