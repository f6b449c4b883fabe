"""The path that an expression spells, with a star for each part that only a run would tell."""

import re
from collections.abc import Mapping, Sequence

from replaudit.languages.tokens import is_string, unquoted
from replaudit.study.order.file_names import as_pattern
from replaudit.study.source.expressions import Term

ELSEWHERE = "elsewhere://"
"""Begins a path that is in a library or on a server."""

_LONGEST = 500
_JOINERS = {
    **dict.fromkeys(("file.path", "here", "join", "joinpath", "path", "Path", "PurePath"), "/"),
    **dict.fromkeys(("paste0", "str_c", "glue", "str_glue"), ""),
    "paste": " ",
}
_WRAPPERS = frozenset(
    {"sprintf", "file", "gzfile", "bzfile", "xzfile", "url", "open", "str", "normalizePath"}
    | {"path.expand", "abspath", "realpath", "normpath", "expanduser"}
)
_SAME_PATH = (".format", ".resolve", ".absolute", ".expanduser", ".as_posix")
_LIBRARY_FILES = ("system.file", "resource_filename", "get_path", "tempfile", "tempdir", "mkdtemp")
_ADDRESS = re.compile(r"url|uri\b|http|link|github|server|bucket", re.I)
_FIELD = re.compile(r"\$?\{([\w.]+)\}")


def spelt(terms: Sequence[Term], known: Mapping[str, str]) -> str:
    """`known` has the paths that variables stand for."""
    path, joint = "", ""
    for at, term in enumerate(terms):
        if term.text in ("+", "/"):
            joint = term.text.strip("+")
        elif at and terms[at - 1].text not in ("+", "/"):
            if term.text == "%":
                break
            if term.text == ".joinpath":
                path = f"{path}/{_called(term, known)}"
            elif term.text not in _SAME_PATH:
                path = "*"
        else:
            path += joint + _part(term, known)
    return re.sub(r"\*+", "*", path) if 0 < len(path) < _LONGEST else "*"


def _part(term: Term, known: Mapping[str, str]) -> str:
    if term.arguments is not None:
        return _called(term, known) if term.bracket == "(" else _variable(term.text, {})
    if is_string(term.text):
        return as_pattern(_FIELD.sub(lambda name: _variable(name[1], known), unquoted(term.text)))
    return _variable(term.text, known)


def _variable(name: str, known: Mapping[str, str]) -> str:
    path = known.get(name) or known.get(name.rpartition(".")[2]) or "*"
    return f"{ELSEWHERE}*" if path == "*" and _ADDRESS.search(name) else path


def _called(call: Term, known: Mapping[str, str]) -> str:
    name = next((each for each in call.names if each in (*_JOINERS, *_WRAPPERS)), "")
    if set(call.names).intersection(_LIBRARY_FILES):
        return f"{ELSEWHERE}*"
    # An object's `open` looks inside an archive.
    if (call.text and not name) or call.text.endswith(".open"):
        return "*"
    given = list(call.given())
    parts = [spelt(terms, known) for keyword, terms in given if not keyword]
    if name not in _JOINERS:
        return parts[0] if parts else "*"
    stated = (unquoted(terms[0].text) for keyword, terms in given if keyword == "sep")
    return next(stated, _JOINERS[name]).join(parts) or "*"
