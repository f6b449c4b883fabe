"""The data files that a script reads and writes, as far as its text names them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from replaudit.languages import tokens
from replaudit.study.order.file_names import as_pattern
from replaudit.study.source.script import Source

_WRITES = re.compile(r"f?write.*|.*save.*|to_\w+|dump|dput|export|sink|ExcelWriter", re.I)
_READS = re.compile(r"f?read.*|.*_read|load.*|import|open|dget|genfromtxt|vroom|glob", re.I)
_FILE_NAME = re.compile(r"[^/]*\.[A-Za-z][A-Za-z0-9]{0,7}")
_WRITING_MODE = re.compile(r"[\"'][wax][bt+]*[\"']")


@dataclass
class DataFiles:
    """Lower-case base names, with a star for a computed part. `reads` come from elsewhere."""

    reads: set[str] = field(default_factory=set)
    writes: set[str] = field(default_factory=set)

    def feeds(self, other: "DataFiles") -> set[str]:
        return {
            read
            for read in other.reads
            for written in self.writes
            if read == written or fnmatchcase(read, written) or fnmatchcase(written, read)
        }


def data_files(source: Source, known: dict[str, set[str]]) -> DataFiles:
    """`known` has the file names that variables stand for, and gains those set here."""
    found = DataFiles()
    for statement in source.statements:
        uses = list(_uses(statement, known))
        found.reads |= {name for verb, name in uses if verb == "read"} - found.writes
        found.writes |= {name for verb, name in uses if verb == "write"}
        if statement[1:2] == ["="] or statement[1:3] == ["<", "-"]:
            known[statement[0]] = {name for verb, name in uses if not verb}
    return found


def _uses(statement: list[str], known: dict[str, set[str]]) -> Iterator[tuple[str, str]]:
    """Each file name, with what the nearest call around it does to files."""
    opens_to_write = any(map(_WRITING_MODE.fullmatch, statement))
    verbs, callee, previous = [""], "", ""
    for at, token in enumerate(statement):
        if token in tokens.OPENING:
            verbs.append(_verb(callee, opens_to_write) or verbs[-1])
        elif token in tokens.CLOSING:
            verbs = verbs[:-1] or [""]
        elif tokens.is_string(token):
            name = as_pattern(tokens.unquoted(token)).rpartition("/")[2].lower()
            if name.startswith(".") and previous:
                name = f"{previous}*{name}"
            if _FILE_NAME.fullmatch(name) and name.rpartition(".")[0].strip("*"):
                yield verbs[-1], name
            previous = name
        elif at:
            yield from ((verbs[-1], name) for name in known.get(token, ()))
        dotted = token == "." or statement[at - 1 : at] == ["."]
        callee = callee + token if dotted else token


def _verb(callee: str, opens_to_write: bool) -> str:
    """R's names hold dots, and Python's follow one."""
    names = (callee.rpartition(".")[2], callee)
    for name in names:
        if _WRITES.fullmatch(name) or (name == "open" and opens_to_write):
            return "write"
        if _READS.fullmatch(name):
            return "read"
    return ""
