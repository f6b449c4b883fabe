"""The R packages that a study ships."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from replaudit.sandbox.environments.r import descriptions
from replaudit.sandbox.environments.r.catalogue import Package
from replaudit.study.folder import Study
from replaudit.study.inputs import tree
from replaudit.study.inputs.text import head

# What R installs of a package. A study that is one has its outputs and its paper in the rest.
_PARTS = (
    *("DESCRIPTION", "NAMESPACE", "configure", "cleanup"),
    *("R", "data", "exec", "inst", "java", "src", "tools"),
)
_CREDITS = ("Author", "Authors@R", "Maintainer")
_ARCHIVE = re.compile(rf"({descriptions.NAME.pattern})_{descriptions.VERSION.pattern}\.tar\.gz")
_IMPORT = re.compile(rf"(?<![^\r\n])import(?:From)?\([\"']?({descriptions.NAME.pattern})")
_LOADS_FOLDER = re.compile(r"\bload_all\s*\(")


class OwnPackages:
    def __init__(self, study: Study | None) -> None:
        self._study = study

    def package(self, name: str) -> Package | None:
        """A folder before an archive, and of each the nearest to the root."""
        if name in self._folders:
            return self._folders[name]
        for path in self._files:
            if (match := _ARCHIVE.fullmatch(path.name)) and match[1] == name:
                about = descriptions.parse(descriptions.text_in(path, name))
                if about and about.name == name and not about.is_built:
                    return Package(about, path, "the study's folder", is_shipped=True)
        return None

    @property
    def needed_in_place(self) -> set[str]:
        """`load_all()` builds a package where it lies, and needs only what that is built on."""
        folders = self._folders.values() if _LOADS_FOLDER.search(self._code) else ()
        return {name for each in folders for name in (*each.needs, *_imported(each))}

    @property
    def variables(self) -> dict[str, str]:
        """They tell the recorder which packages to trace as the study's code, and their folders."""
        lines = [
            f"{name} {each.path.relative_to(self._study.root)}"
            for name, each in self._folders.items()
            if self._study and not is_public(each)
        ]
        return {"REPLAUDIT_OWN_PACKAGES": "\n".join(lines)} if lines else {}

    @cached_property
    def _code(self) -> str:
        sources = self._study.sources.values() if self._study else ()
        return "\n".join(line for source in sources for line in source.lines)

    @cached_property
    def _files(self) -> list[Path]:
        paths = tree.walk(self._study.root) if self._study else ()
        named = (p for p in paths if p.name == "DESCRIPTION" or p.name.endswith(".tar.gz"))
        return sorted(filter(tree.is_plain, named), key=lambda path: len(path.parts))

    @cached_property
    def _folders(self) -> dict[str, Package]:
        found: dict[str, Package] = {}
        for folder in (path.parent for path in self._files if path.name == "DESCRIPTION"):
            if (about := descriptions.of_folder(folder)) and not about.is_built:
                package = Package(about, folder, "the study's folder", is_shipped=True)
                found.setdefault(about.name, package)
        return found


def _imported(package: Package) -> list[str]:
    """`load_all()` does not mind if DESCRIPTION leaves out what NAMESPACE imports."""
    return _IMPORT.findall(head(package.path / "NAMESPACE"))


def is_public(package: Package) -> bool:
    """Whether it is a copy of one that a repository published."""
    return "Repository" in package.about.fields


def files(package: Package) -> Iterator[Path]:
    """Those of a package's folder that go into its build. A study's links all stay within it."""
    for path in tree.walk(package.path):
        is_part = package.about.is_built or path.relative_to(package.path).parts[0] in _PARTS
        is_stale = package.is_shipped and path.suffix in (".o", ".so", ".dll")
        if is_part and not is_stale and path.is_file():
            yield path


def mended(package: Package) -> dict[str, bytes]:
    """Files to build a folder with, as `R CMD INSTALL` is stricter than the authors' own tools."""
    fields = package.about.fields
    text = "".join(f"{name}: {fields[name]}\n" for name in fields if name not in _CREDITS)
    found = {"DESCRIPTION": text.encode("ascii", "replace")}
    if not (package.path / "NAMESPACE").exists():
        found["NAMESPACE"] = b'exportPattern("^[^.]")\n'
    return found
