"""What a study declares about its environment. Only names and versions are ever taken from it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from replaudit.languages.registry import LANGUAGES
from replaudit.result import Remark
from replaudit.study.folder import Study
from replaudit.study.inputs import tree
from replaudit.study.inputs.text import decode
from replaudit.study.requirements import readers
from replaudit.study.requirements.readers import Need
from replaudit.study.source.script import LAUNCHERS

_MAX_BYTES = 16 * 2**20
_MAX_FILES = 40
_MAX_IGNORED = 20


@dataclass(frozen=True)
class Declared:
    """One language's interpreter version, and its packages by name."""

    interpreter: Need | None = None
    packages: Mapping[str, Need] = field(default_factory=dict)

    @property
    def listed(self) -> set[str]:
        """What the authors asked for, as against what a frozen list only pins."""
        return {name for name, need in self.packages.items() if not need.locked}

    @property
    def pins(self) -> dict[str, str]:
        return {name: need.versions for name, need in self.packages.items() if need.versions}


def requirements(study: Study) -> tuple[dict[str, Declared], list[Remark]]:
    """Each language's declarations, and what was left aside.

    Where files disagree, the one nearest to the root wins, and there a lock file. A command in a
    README or in the code yields to any list.
    """
    needs: dict[str, dict[str, Need]] = {name: {} for name in LANGUAGES}
    ignored = []
    listed = [(file, _entries(study.root / file, reader)) for file, reader in _files(study)]
    # Authors install once, and then make a comment of the call.
    listed += [
        (file, readers.r_commands("\n".join(study.sources[file].lines))) for file in study.code
    ]
    for file, entries in listed:
        for entry in entries:
            if isinstance(entry, Remark):
                ignored.append(Remark(message=entry.message, file=file, line=entry.line))
                continue
            known = needs[entry.language].get(entry.name)
            if not known or (entry.versions and not known.versions):
                locked = entry.locked and (not known or known.locked)
                needs[entry.language][entry.name] = entry._replace(file=file, locked=locked)
    declared = {
        name: Declared(own.pop(readers.INTERPRETER, None), own) for name, own in needs.items()
    }
    return declared, ignored[:_MAX_IGNORED]


def _files(study: Study) -> list[tuple[str, readers.Reader]]:
    """The declarations at the root, beside or above a script, or in a folder made for them."""
    scripts = [script.path for script in study.scripts]
    if any(script.language in LAUNCHERS for script in study.scripts):
        scripts += study.reached
    above = {folder for script in scripts for folder in Path(script).parents}
    found = []
    for path in tree.walk(study.root):
        name = path.relative_to(study.root)
        folder = name.parent.parent if name.parent.name in readers.FOLDERS else name.parent
        if folder in above and path.is_file():
            found += [
                (len(folder.parts), rank, name.as_posix(), reader)
                for rank, (pattern, reader) in enumerate(readers.READERS.items())
                if re.fullmatch(pattern, name.name, re.I)
            ]
    found.sort(key=lambda each: (each[3] is readers.commands, each[:2], len(each[2])))
    return [(name, reader) for _, _, name, reader in found[:_MAX_FILES]]


def _entries(path: Path, reader: readers.Reader) -> Iterator[Need | Remark]:
    try:
        with path.open("rb") as file:
            yield from reader(decode(file.read(_MAX_BYTES)))
    except (OSError, ValueError, TypeError, AttributeError, LookupError, RecursionError):
        yield Remark(
            message="This file cannot be read as a list of packages, so it was left aside."
        )
