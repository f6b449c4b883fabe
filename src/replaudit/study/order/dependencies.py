"""How a study's files hang together: which runs which, and which feeds which."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from replaudit.grouping import reached
from replaudit.languages import tokens
from replaudit.study.order import pipelines, references
from replaudit.study.order.file_names import as_pattern
from replaudit.study.order.launchers import Launch, launch
from replaudit.study.source.script import LAUNCHERS, Script, Source

_WRITES = re.compile(r"f?write.*|.*save.*|to_\w+|dump|dput|export|sink|ExcelWriter", re.I)
_READS = re.compile(r"f?read.*|.*_read|load.*|import|open|dget|genfromtxt|vroom|glob", re.I)
_SAVES_DATA = re.compile(
    r"\b(?:fwrite|write(?:_(?!text)| \. )\w+|save(?!fig)\w*"
    r"|to_(?:csv|pickle|parquet|stata|excel)) \("
)
# These follow the path that they act on, and are given only its content.
_PATH_METHODS = {"write_text": "write", "write_bytes": "write", "read_text": "read"}
# These belong to a file that is open already.
_STREAM_METHODS = {"writerow", "writerows", "writelines", "writeheader"}
_FILE_NAME = re.compile(r"[^/]*\.[A-Za-z][A-Za-z0-9]{0,7}")
_WRITING_MODE = re.compile(r"[\"'][wax][bt+]*[\"']")


@dataclass
class DataFiles:
    """Lower-case base names, with a star for a computed part. `reads` come from elsewhere.

    `named` has them all, whatever is done with them.
    """

    reads: set[str] = field(default_factory=set)
    writes: set[str] = field(default_factory=set)
    named: set[str] = field(default_factory=set)
    writes_unnamed: bool = False

    def feeds(self, other: "DataFiles") -> set[str]:
        return {
            read
            for read in other.reads
            for written in self.writes
            if read == written or fnmatchcase(read, written) or fnmatchcase(written, read)
        }


def _data_files(source: Source, known: dict[str, set[str]]) -> DataFiles:
    """What a script reads and writes, as far as its text names the files.

    `known` has the file names that variables stand for, and gains those set here.
    """
    found = DataFiles()
    for statement in source.statements:
        uses = [(verb, name) for verb, name in _uses(statement, known) if verb != "content"]
        found.reads |= {name for verb, name in uses if verb == "read"} - found.writes
        found.writes |= {name for verb, name in uses if verb == "write"}
        found.named |= {name for _, name in uses}
        found.writes_unnamed |= not uses and bool(_SAVES_DATA.search(" ".join(statement)))
        if statement[1:2] == ["="] or statement[1:3] == ["<", "-"]:
            known[statement[0]] = {name for verb, name in uses if not verb}
    return found


def _uses(statement: list[str], known: dict[str, set[str]]) -> Iterator[tuple[str, str]]:
    """Each file name, with what the nearest call around it does to files."""
    opens_to_write = any(map(_WRITING_MODE.fullmatch, statement))
    outermost = next((verb for name, verb in _PATH_METHODS.items() if name in statement), "")
    verbs, callee, previous = [outermost], "", ""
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
        elif at or (outermost and statement[1] == "."):
            yield from ((verbs[-1], name) for name in known.get(token, ()))
        dotted = token == "." or statement[at - 1 : at] == ["."]
        callee = callee + token if dotted else token


def _verb(callee: str, opens_to_write: bool) -> str:
    """R's names hold dots, and Python's follow one."""
    names = (callee.rpartition(".")[2], callee)
    if "." in callee and names[0] in {*_PATH_METHODS, *_STREAM_METHODS}:
        return "content"
    for name in names:
        if _WRITES.fullmatch(name) or (name == "open" and opens_to_write):
            return "write"
        if _READS.fullmatch(name):
            return "read"
    return ""


class ScriptGraph:
    def __init__(self, sources: Mapping[str, Source]) -> None:
        self.sources = sources
        self.launches: dict[str, Launch] = {}
        self.started: dict[str, list[str]] = {}
        self.uses: dict[str, set[str]] = {}
        self._data_files: dict[str, DataFiles] = {}
        for file, source in sources.items():
            if source.language in LAUNCHERS:
                self.launches[file] = launch(file, sources)
                named = [step.path for step in self.launches[file].steps]
            else:
                named = references.started(file, sources)
            self.started[file] = named
            self.uses[file] = {*named, *references.imported(file, sources)} - {file}

    def script(self, file: str) -> Script:
        found = self.launches.get(file)
        return found.script if found else Script(file, self.sources[file].language)

    def reached(self, starts: Iterable[str]) -> set[str]:
        return set(reached(starts, lambda file: self.uses.get(file, ())))

    def reached_by(self, scripts: Sequence[Script]) -> set[str]:
        """What a Makefile reaches depends on its goals."""
        starts = []
        for script in scripts:
            if script.language == "Make":
                starts += [
                    step.path for step in launch(script.path, self.sources, script.arguments).steps
                ]
            else:
                starts.append(script.path)
        return self.reached(starts) | {script.path for script in scripts}

    def data_files(self, file: str) -> DataFiles:
        """With that of the files it uses, which are read first for the names that they define."""
        if file not in self._data_files:
            known: dict[str, set[str]] = {}
            others = sorted(self.reached([file]) - {file})
            parts = [_data_files(self.sources[each], known) for each in (*others, file)]
            own = parts[-1]
            reads = {name for part in parts[:-1] for name in part.reads} - own.writes
            writes = {name for part in parts for name in part.writes}
            named = {name for part in parts for name in part.named}
            built = {
                store
                for each in (*others, file)
                for store in pipelines.built(each, self.sources[each])
            }
            loaded = {
                store for each in (*others, file) for store in pipelines.loaded(self.sources[each])
            }
            reads, writes, named = reads | loaded - built, writes | built, named | built | loaded
            unnamed = any(part.writes_unnamed for part in parts)
            self._data_files[file] = DataFiles(reads | own.reads, writes, named, unnamed)
        return self._data_files[file]
