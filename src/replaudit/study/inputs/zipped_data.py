"""Data that a study ships in a zip, and expects a person to unpack before the run."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from posixpath import basename

from replaudit.languages.tokens import strings
from replaudit.result import Remark
from replaudit.study.inputs import archive
from replaudit.study.inputs.inventory import is_code
from replaudit.study.order.dependencies import ScriptGraph
from replaudit.study.order.file_names import as_pattern


@dataclass(frozen=True)
class ZippedData:
    """The `zips` to unpack. A file that is `shipped` loose, by its base name, is not taken."""

    zips: tuple[str, ...] = ()
    shipped: frozenset[str] = frozenset()

    def unpack(self, copy: Path) -> list[Path]:
        """Code stays packed, as it was not surveyed."""

        def wanted(file: Path) -> bool:
            known = file.name.lower() in self.shipped or is_code(file.name)
            return not (known or file.is_symlink() or file.exists())

        files = archive.unpack_beside([copy / each for each in self.zips], wanted)
        return [file for file in files if file.is_file()]

    def remarks(self) -> Iterable[Remark]:
        message = "Its data were unpacked beside it, as the code names files that only it holds."
        return (Remark(message=message, file=each) for each in self.zips)


def zipped_data(
    root: Path, files: Collection[str], reached: set[str], graph: ScriptGraph
) -> ZippedData:
    """A zip that the code names is left to the code."""
    zips = [file for file in files if file.lower().endswith(".zip")]
    if not zips:
        return ZippedData()
    shipped = frozenset(basename(file).lower() for file in files)
    named = {
        basename(as_pattern(text)).lower()
        for file in reached
        for statement in graph.sources[file].statements
        for text in strings(statement)
    }
    written = {name for file in reached for name in graph.data_files(file).writes}
    missing = {name for name in named - shipped - written if "." in name and not is_code(name)}
    patterns = [name for name in missing if "*" in name and name.rpartition(".")[0].strip("*")]

    def is_needed(file: str) -> bool:
        held = archive.file_names(root / file) - shipped
        return bool(held & missing) or any(fnmatchcase(n, p) for p in patterns for n in held)

    unnamed = (file for file in zips if basename(file).lower() not in named)
    return ZippedData(tuple(filter(is_needed, unnamed)), shipped)
