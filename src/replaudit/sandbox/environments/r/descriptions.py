"""What an R package says of itself in its DESCRIPTION, or an index says of it. Nothing is run."""

import email
import posixpath
import re
import tarfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from packaging.specifiers import SpecifierSet

from replaudit.languages.r.imports import BASE
from replaudit.languages.r.language import R, dotted
from replaudit.sandbox.environments.request import comparable
from replaudit.study.inputs.text import head, split_lines

NAME = re.compile(r"[A-Za-z][A-Za-z0-9.]*")
VERSION = re.compile(r"[0-9]+(?:[.-][0-9]+)+")
_ENTRY = re.compile(rf"({NAME.pattern})(?:\((?:([<>]=?|[!=]=)([0-9]+(?:[.-][0-9]+)*)|.*)\))?")
_MAX_BYTES = 2**20


@dataclass(frozen=True)
class Description:
    fields: Mapping[str, str]

    @property
    def name(self) -> str:
        return self.fields["Package"]

    @property
    def version(self) -> str:
        return self.fields["Version"]

    @property
    def is_built(self) -> bool:
        return "Built" in self.fields

    @property
    def published(self) -> date | None:
        with suppress(ValueError):
            return date.fromisoformat(self.fields.get("Date/Publication", "")[:10])
        return None

    @property
    def credits(self) -> tuple[str, str]:
        """Its links and its authors, and its maintainer."""
        named = (self.fields.get(name, "") for name in ("URL", "BugReports", "Author", "Authors@R"))
        return " ".join(named), self.fields.get("Maintainer", "")

    @property
    def attaches(self) -> list[str]:
        return list(self.needs("Depends"))

    def needs(self, *fields: str) -> dict[str, str]:
        """The packages that these fields list, each with a PEP 440 specifier or with nothing."""
        listed = self._listed(*fields)
        return {name: pin for name, pin in listed.items() if name not in {R.name, *BASE}}

    def accepts(self, versions: Mapping[str, str]) -> bool:
        """Whether it would load with these versions of other packages."""
        needs = self.needs("Depends", "Imports")
        return all(fits(versions[name], needs[name]) for name in needs.keys() & versions)

    def runs_on(self, r_version: str) -> bool:
        pin = self._listed("Depends").get(R.name, "")
        return fits(r_version, pin) and self.fields.get("OS_type") != "windows"

    def _listed(self, *fields: str) -> dict[str, str]:
        found: dict[str, list[str]] = {}
        for entry in ",".join(self.fields.get(name, "") for name in fields).split(","):
            if match := _ENTRY.fullmatch("".join(entry.split())):
                pins = found.setdefault(match[1], [])
                pins += [match[2] + dotted(match[3])] if match[2] else []
        return {name: ",".join(pins) for name, pins in found.items()}


def fits(version: str, pin: str) -> bool:
    return not pin or comparable(version) in SpecifierSet(pin)


def parse(text: str) -> Description | None:
    lines = (line for line in split_lines(text.removeprefix("\ufeff")) if line.strip())
    message = email.message_from_string("\n".join(line for line in lines if line[0] != "#"))
    fields = {name: " ".join(str(value).split()) for name, value in message.items()}
    is_named = NAME.fullmatch(fields.get("Package", ""))
    return (
        Description(fields) if is_named and VERSION.fullmatch(fields.get("Version", "")) else None
    )


def of_folder(folder: Path) -> Description | None:
    return parse(head(folder / "DESCRIPTION", _MAX_BYTES))


def text_in(archive: Path, name: str, path: str = "DESCRIPTION") -> str:
    """A package's file in an archive that is whole, and lies all within the package's folder."""
    text = ""
    with suppress(tarfile.TarError, OSError, EOFError, zlib.error), tarfile.open(archive) as tar:
        for member in tar:
            if not _stays_in(name, member):
                return ""
            is_wanted = member.isfile() and posixpath.normpath(member.name) == f"{name}/{path}"
            if is_wanted and (file := tar.extractfile(member)):
                text = file.read(_MAX_BYTES).decode(errors="replace")
        return text
    return ""


def _stays_in(folder: str, member: tarfile.TarInfo) -> bool:
    """A `..` is refused wherever it stands, as after a link it may lead anywhere."""
    paths = [member.name]
    if member.issym():
        paths.append(posixpath.join(posixpath.dirname(member.name), member.linkname))
    elif member.islnk():
        paths.append(member.linkname)
    # The tar of macOS puts such a file beside each folder.
    tops = (folder, f"._{folder}") if member.isfile() else (folder,)
    return not member.isdev() and all(
        ".." not in path.split("/") and posixpath.normpath(path).split("/")[0] in tops
        for path in paths
    )
