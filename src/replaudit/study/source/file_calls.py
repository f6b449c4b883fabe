"""The files that R and Python code reads, writes and names."""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from replaudit.languages.tokens import is_string
from replaudit.study.source.expressions import Expression, Term, walk
from replaudit.study.source.file_use import FileUse, Verb, names_in
from replaudit.study.source.paths import spelt

_VERBS: dict[Verb, re.Pattern[str]] = {
    "downloads": re.compile(
        r"\w*download[\w.]*|urlretrieve|urlopen|requests\.get|GET|getURL\w*|get_file\w*|wget"
    ),
    "unpacks": re.compile(r"unzip|untar|gunzip|extract(all)?|unpack_archive|archive_extract"),
    "lists": re.compile(r"list\.files|dir|dir_ls|[ri]?glob|listdir|scandir|iterdir|os\.walk"),
    "writes": re.compile(
        r"f?write[\w.]*|\w+_write|\w*save[\w.]*|to_(csv|excel|stata|parquet|feather|pickle|latex"
        r"|hdf|json|file|netcdf|html|markdown)|dump|dput|export|sink|ExcelWriter|use_data|tofile"
    ),
    "reads": re.compile(
        r"read[._A-Z][\w.]*|(st|sf|qs)_read|[fq]read|vroom|import|(sys\.)?source|dget|scan"
        r"|load(txt|mat|_workbook|Workbook)?|genfromtxt|fromJSON|ExcelFile|open_dataset"
        r"|scan_(csv|parquet)|(spss|stata|sasxport)\.get"
    ),
}
_OPENERS = ("open", "io.open", "gzip.open", "bz2.open", "codecs.open", "h5py.File")
_WRITING_MODE = re.compile(r"[\"'][wax][bt+]*[\"']")
_PATH_KEYWORDS = re.compile(r"file.*|.*path.*|input|con|io|dsn|fname|xlsxFile|txt")
_OUTPUT_KEYWORDS = ("out", "output", "destfile", "output_file", "outfile")
_MESSAGES = ("print", "message", "warning", "info", "debug")
_ASSIGNMENTS = ("=", "<-", "<<-")
_PIPES = ("%>%", "|>")
_GUARD = re.compile(
    r"(el)?if (FALSE|False|F|0)\b(?! [<>=!|])|try\b|.*\btry(Catch)?\b|except\b"
    r"|(else |el)?if\b.*(exists|\bis_?file)\b"
)


def file_uses(code: Mapping[str, Sequence[Expression]]) -> Iterator[FileUse]:
    """A variable that one file sets serves the others, as settings are often kept apart."""
    shared: dict[str, str] = {}
    own = set()
    for statements in code.values():
        known: dict[str, str] = {}
        for terms, _, _ in statements:
            own.update(_defined(terms))
            if _is_assignment(terms):
                name, path = terms[0].text, spelt(terms[2:], known)
                known[name] = path
                shared[name] = path if shared.get(name, path) == path else "*"
    for file, statements in code.items():
        yield from _Reader(file, shared, own).uses(statements)


def calls_a_writer(text: str) -> bool:
    """For text that is not parsed, such as a comment."""
    calls = re.findall(r"([\w.]+)\(", text)
    return any(_VERBS["writes"].fullmatch(n) for c in calls for n in (c, c.rpartition(".")[2]))


def _is_assignment(terms: Sequence[Term]) -> bool:
    return len(terms) > 2 and terms[0].is_name and terms[1].text in _ASSIGNMENTS


def _defined(terms: Sequence[Term]) -> list[str]:
    if terms[0].text == "def":
        return [term.text for term in terms[1:2]]
    return [terms[0].text] if _is_assignment(terms) and terms[2].text == "function" else []


def _rebound(terms: Sequence[Term]) -> Iterator[str]:
    """The parameters of functions and the variables of loops."""
    for before, term in pairwise([terms[0], *walk(terms)]):
        if term.text == "function" or (before.text == "def" and term.is_call):
            yield from (argument[0].text for argument in term.arguments or () if argument)
        elif term.text == "in":
            yield before.text


class _Reader:
    """`own` are the study's functions, whose names promise nothing."""

    def __init__(self, file: str, shared: dict[str, str], own: set[str]) -> None:
        self._file, self._own, self._known = file, own, ChainMap[str, str]({}, shared)
        self._guard: Expression | None = None

    def uses(self, statements: Sequence[Expression]) -> Iterator[FileUse]:
        for statement in statements:
            terms = statement.terms
            if len(terms) == 1 and is_string(terms[0].text):
                continue
            self._follow_guards(statement)
            self._known.update(dict.fromkeys(_rebound(terms), "*"))
            if not _is_assignment(terms):
                yield from self._within(terms)
                continue
            path = "*" if self._verb(terms[2]) else spelt(terms[2:], self._known)
            # A plain path counts where its variable is used.
            if not names_in(path.rpartition("/")[2]):
                yield from self._within(terms[2:])
            self._known[terms[0].text] = path

    def _follow_guards(self, statement: Expression) -> None:
        if head := self._guard:
            indented = head.terms[-1].text.endswith(":") and statement.indent > head.indent
            if indented or statement.depth > head.depth:
                return
        words = " ".join(t.text for t in walk(statement.terms) if t.text and not is_string(t.text))
        self._guard = statement if _GUARD.match(words) else None

    def _use(self, verb: Verb, path: str, line: int) -> FileUse:
        return FileUse(verb, path, self._file, line, self._guard is not None)

    def _within(self, terms: Sequence[Term]) -> Iterator[FileUse]:
        pipe = next((at for at, term in enumerate(terms[:-1]) if term.text in _PIPES), 0)
        if pipe and self._verb(terms[pipe + 1]) == "reads":
            yield from self._read(terms[:pipe], terms[pipe + 1].line)
            terms = terms[pipe + 2 :]
        if terms and "." in (path := spelt(terms, self._known)) and not self._verb(terms[0]):
            yield from self._named(path, terms[0].line)
            return
        for term in terms:
            if verb := self._verb(term):
                yield from self._call(verb, term)
            elif term.arguments is None:
                if is_string(term.text) or term.text in self._known:
                    yield from self._named(spelt([term], self._known), term.line)
            else:
                for keyword, argument in term.given():
                    said = term.names[1] in _MESSAGES and not keyword
                    found = self._within(argument)
                    yield from (use for use in found if not (said and use.verb == "names"))
                    if keyword in _OUTPUT_KEYWORDS or (keyword, term.text) == ("file", "cat"):
                        yield self._use("writes", spelt(argument, self._known), term.line)

    def _named(self, path: str, line: int) -> Iterator[FileUse]:
        inner = names_in(path) if " " in path else ()
        yield from (self._use("names", each, line) for each in (path, *inner) if each != "*")

    def _verb(self, term: Term) -> Verb | None:
        if not term.is_call or self._own.intersection(term.names):
            return None
        if term.text in _OPENERS:
            modes = (each.text for argument in term.arguments or () for each in argument)
            return "writes" if any(map(_WRITING_MODE.fullmatch, modes)) else "reads"
        verbs = (verb for verb, calls in _VERBS.items() if any(map(calls.fullmatch, term.names)))
        return next(verbs, None)

    def _read(self, terms: Sequence[Term], line: int) -> Iterator[FileUse]:
        path = spelt(terms, self._known)
        yield self._use("reads", path, line)
        if path.endswith("*"):
            yield from self._within(terms)

    def _call(self, verb: Verb, call: Term) -> Iterator[FileUse]:
        given = list(call.given())
        if verb == "reads":
            paths = [terms for keyword, terms in given if _PATH_KEYWORDS.fullmatch(keyword)]
            paths += [terms for keyword, terms in given if not keyword]
            yield from self._read(paths[0], call.line) if paths else ()
            rest = [terms for _, terms in given if not paths or terms is not paths[0]]
        else:
            spellings = [(spelt(terms, self._known), terms) for _, terms in given]
            found = [path for path, _ in spellings if "." in path or "/" in path]
            if verb == "lists":
                found = [path for path, _ in spellings[:1]]
            yield from (self._use(verb, path, call.line) for path in found or ["*"])
            rest = [terms for path, terms in spellings if path not in found or path == "*"]
        for terms in rest:
            yield from self._within(terms)
