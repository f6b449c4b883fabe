"""What a package holds: its files, what is packed inside them, and what its code does with them."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from fnmatch import filter as fitting
from functools import cached_property
from glob import escape

from replaudit.grouping import grouped
from replaudit.languages.registry import LANGUAGES
from replaudit.result.checklist import Mention
from replaudit.study.folder import Study
from replaudit.study.inputs import archive, tree
from replaudit.study.inputs.inventory import is_code
from replaudit.study.inputs.text import MAX_SCRIPT_BYTES, decode, split_lines
from replaudit.study.order.file_names import named_by
from replaudit.study.order.launchers import launch
from replaudit.study.source import file_calls, other_code, stata
from replaudit.study.source.expressions import Expression, expressions
from replaudit.study.source.file_use import FileUse
from replaudit.study.source.script import language_of

DATA_ENDINGS = frozenset(
    {"csv", "tsv", "tab", "dat", "dta", "sav", "por", "zsav", "sas7bdat", "xpt", "rds", "rda"}
    | {"rdata", "qs", "fst", "xls", "xlsx", "xlsm", "ods", "parquet", "feather", "arrow", "pkl"}
    | {"pickle", "npy", "npz", "mat", "h5", "hdf5", "nc", "jsonl", "geojson", "shp", "gpkg"}
    | {"dbf", "sqlite", "arff"}
)
_COMPRESSED = re.compile(r"(?<=\w)\.(gz|bz2|xz|zst|zip)$")


def uncompressed(name: str) -> str:
    """The base name in lower case, with `a.csv` for `a.csv.gz`."""
    name = posixpath.basename(name).lower()
    bare = _COMPRESSED.sub("", name)
    return bare if "." in bare else name


def ending(name: str) -> str:
    return posixpath.splitext(uncompressed(name))[1][1:]


def stem(name: str) -> str:
    """Only its letters and digits, since repositories and PDFs change the rest."""
    bare = posixpath.splitext(uncompressed(name))[0]
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", bare))


def identity(name: str) -> tuple[str, str]:
    """What two spellings of one file's name have in common."""
    return stem(name), ending(name)


class Package:
    def __init__(self, study: Study) -> None:
        self.study = study
        start = len(str(study.root).rstrip("/")) + 1
        found = (path for path in tree.walk(study.root) if path.is_file())
        self.files = [str(path)[start:] for path in found]
        self._by_name = grouped(self.files, lambda file: posixpath.basename(file).lower())
        self._joined_names = "\n".join(self._by_name)

    def mention(
        self, file: str, line: int | None = None, page: int | None = None, traced: bool = False
    ) -> Mention:
        cells = source.cells if (source := self.study.sources.get(file)) else ()
        cell = cells[line - 1] if line and 0 < line <= len(cells) else None
        return Mention(file=file, line=line or None, page=page, cell=cell, traced=traced)

    def lines(self, file: str) -> tuple[str, ...]:
        if source := self.study.sources.get(file):
            return source.lines
        try:
            with (self.study.root / file).open("rb") as opened:
                return split_lines(decode(opened.read(MAX_SCRIPT_BYTES)))
        except OSError:
            return ()

    @cached_property
    def code(self) -> dict[str, list[Expression]]:
        """Of R and Python."""
        sources = self.study.sources.items()
        return {
            file: list(expressions(each)) for file, each in sources if each.language in LANGUAGES
        }

    @cached_property
    def stata(self) -> dict[str, list[stata.Command]]:
        """An ado file is most often someone else's command."""
        files = (file for file in self.files if is_code(file) and file.lower().endswith(".do"))
        return {file: list(stata.commands(self.lines(file))) for file in files}

    @cached_property
    def uses(self) -> list[FileUse]:
        found, macros = list(file_calls.file_uses(self.code)), dict[str, str]()
        own = {name.removesuffix(".ado") for name in self._by_name if name.endswith(".ado")}
        own.update(name for code in self.stata.values() for name in stata.programs(code))
        for file in self.files:
            if file in self.stata:
                found += stata.file_uses(file, self.stata[file], macros, own)
            elif language_of(file) not in (None, "Stata") and file not in self.code:
                found += self._other_uses(file) if is_code(file) else ()
        return list(dict.fromkeys(found))

    def _other_uses(self, file: str) -> Iterator[FileUse]:
        sources = self.study.sources
        is_make = file in sources and sources[file].language == "Make"
        inputs = set(map(posixpath.basename, launch(file, sources).inputs if is_make else ()))
        for use in other_code.file_uses(file, self.lines(file)):
            yield use._replace(verb="reads") if use.name in inputs else use

    @cached_property
    def names(self) -> set[str]:
        """The base names of the files, and of those in its zips, in lower case."""
        return {*self._by_name, *self._zipped()}

    @cached_property
    def _identities(self) -> set[tuple[str, str]]:
        return set(map(identity, self.names))

    @cached_property
    def _data_folders(self) -> set[str]:
        data = (file.lower() for file in self.files if ending(file) in DATA_ENDINGS)
        return {folder for file in data for folder in file.split("/")[:-1]}

    def holds(self, name: str) -> bool:
        """In any folder or zip, and however it is spelt."""
        return identity(name) in self._identities

    def has_data_in(self, folder: str) -> bool:
        return folder in self._data_folders

    def _zipped(self) -> Iterator[str]:
        for file in self.files:
            if file.lower().endswith(".zip"):
                yield from archive.file_names(self.study.root / file)

    def meant_by(self, path: str, script: str) -> list[str]:
        """The files that a script's path stands for. One with a star may stand for several."""
        name = posixpath.basename(path).lower()
        if "*" not in name:
            namesakes = self._by_name.get(name, [])
            if len(namesakes) < 2:
                return namesakes
            return named_by(path, posixpath.dirname(script), dict.fromkeys(namesakes))
        longest = max(name.split("*"), key=len)
        if longest not in self._joined_names:
            return []
        names = fitting((each for each in self._by_name if longest in each), as_glob(name))
        files = [file for each in names for file in self._by_name[each]]
        folder = posixpath.basename(posixpath.dirname(path)).lower()
        if folder.strip(".") and "*" not in folder:
            return [file for file in files if f"/{folder}/" in f"/{file.lower()}"]
        return files


def as_glob(pattern: str) -> str:
    """Only its stars are special."""
    return "*".join(map(escape, pattern.split("*")))
