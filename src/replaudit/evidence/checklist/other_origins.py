"""Ways in which a file that is not in the package may still be had."""

import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from posixpath import basename

from replaudit.evidence.checklist.package import Package, as_glob, ending, identity, stem
from replaudit.grouping import grouped
from replaudit.result.checklist import Mention
from replaudit.study.inputs.tree import pointers
from replaudit.study.source.file_use import FileUse
from replaudit.study.source.script import is_document, language_of

# Dataverse lists the files of a download, and says which it left out for their size or access.
_LEFT_OUT = re.compile(
    r"(.+?) +(?:\([^()]*\) +)?(?:skipped because|IS (?:RESTRICTED|EMBARGOED) AND CANNOT BE)"
)
_MANY_FILES = 10
_LIBRARY = re.compile(r"[\w.]+[_-]\d+\.\d[\d.-]*\.tar\.gz")
_UNLISTED_ARCHIVES = ("7z", "rar", "tar", "tgz", "gz", "z01")


class OtherOrigins:
    """`seen` are the files that the rerun read or wrote."""

    def __init__(self, package: Package, seen: Collection[str]) -> None:
        self._package = package
        self._uses = grouped(package.uses, lambda use: use.verb)
        writes = self._uses.get("writes", ())
        self._made = {identity(name) for name in (*seen, *(use.name for use in writes))}
        self._by_stem = grouped(package.files, stem)

    @cached_property
    def left_out(self) -> dict[str, Mention]:
        """The names that Dataverse or Git LFS did not put in the download."""
        pointed = {
            basename(file): Mention(file=file) for file in pointers(self._package.study.root)
        }
        return pointed | {
            skipped[1]: Mention(file=file, line=line)
            for file, lines in self._manifests.items()
            for line, text in enumerate(lines, 1)
            if (skipped := _LEFT_OUT.match(" ".join(text.split())))
        }

    @cached_property
    def _manifests(self) -> dict[str, tuple[str, ...]]:
        files = self._package.meant_by("manifest*.txt", "")
        return {file: self._package.lines(file) for file in files}

    def _is_past_the_download(self, name: str) -> bool:
        """A large download may stop part of the way through the alphabet, and not say so."""
        long = (lines for lines in self._manifests.values() if len(lines) >= _MANY_FILES)
        return any(name.lower() > max(map(str.lower, lines)) for lines in long)

    def converted(self, name: str) -> Mention | None:
        """Dataverse turns tables into `.tab` files, unless the original format is asked for."""
        twins = (file for file in self._by_stem.get(stem(name), ()) if ending(file) == "tab")
        return None if language_of(name) else next((Mention(file=file) for file in twins), None)

    def downloaded(self, name: str) -> Mention | None:
        own = (
            use for use in self._uses.get("downloads", ()) if identity(use.name) == identity(name)
        )
        return next((self._package.mention(use.file, use.line) for use in own), None)

    def is_written(self, name: str) -> bool:
        writes = (use for use in self._fitting(name) if use.verb == "writes" and stem(use.name))
        return identity(name) in self._made or any(writes)

    def may_be_had(self, name: str, reads: Sequence[FileUse]) -> bool:
        """Whether it may be there in another form, or be made by code that does not spell it."""
        twins = self._by_stem.get(stem(name), ())
        if identity(name) in self._named or (stem(name), "") in self._named:
            return True
        if self._is_past_the_download(name):
            return True
        if language_of(name):
            return any(map(is_document, twins))
        if self._is_incomplete or any(ending(file) == "zip" for file in twins):
            return True
        folders = {use.folder for use in reads if use.folder.strip(".*")}
        for use in self._fitting(name):
            apart = folders and use.folder.strip(".*") and use.folder not in folders
            if stem(use.name) or use.folder in folders:
                return True
            if use.verb == "writes" and ending(use.name) and not apart:
                return True
        return False

    def _fitting(self, name: str) -> list[FileUse]:
        name = name.lower()
        near = (use for end in range(len(name)) for use in self._patterns.get(name[:end], ()))
        return [use for use in near if fnmatchcase(name, as_glob(use.name.lower()))]

    @cached_property
    def _patterns(self) -> dict[str, list[FileUse]]:
        """The computed names, by what comes before their first star."""
        uses = (
            use for verb in ("writes", "names", "downloads") for use in self._uses.get(verb, ())
        )
        distinct = {(use.verb, use.folder, use.name): use for use in uses if "*" in use.name}
        return grouped(distinct.values(), lambda use: use.name.lower().partition("*")[0])

    @cached_property
    def _named(self) -> set[tuple[str, str]]:
        """A function may be given a name, and add the ending itself."""
        return {identity(use.name) for use in self._uses.get("names", ())} | self._made

    @cached_property
    def _is_incomplete(self) -> bool:
        """Whether an unlisted archive may hold it, or code that was left out may make it."""
        packed = (name for name in self._package.names if ending(name) in _UNLISTED_ARCHIVES)
        if not all(map(_LIBRARY.fullmatch, packed)):
            return True
        archives = ("zip", *_UNLISTED_ARCHIVES)
        if any(language_of(name) or ending(name) in archives for name in self.left_out):
            return True
        unpacked = (use.name for use in self._uses.get("unpacks", ()))
        return any(ending(n) in ("", *archives) and not self._package.holds(n) for n in unpacked)
