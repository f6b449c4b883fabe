"""Which of a study's files import, source or start which others.

The order of scripts is needed before there is an R to parse with, so file names are found by a
scan for strings, in both languages.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from replaudit.study import python_imports

_COMMENT_OR_STRING = re.compile(r"""#.*|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'""")
_STARTS_CODE = re.compile(
    r"\b(?:(?:source\w*|system2?|exec|run_path|rscript)\s*\(|subprocess\b)|,\s*source\s*[,)]"
)
_LISTS_FILES = re.compile(r"\b(?:list\.files|dir|dir_ls|glob|listdir)\s*\(")
_COMMAND = re.compile(r"^(?:Rscript|python[\d.]*|R CMD BATCH)\s+(?:-\S+\s+)*(\S+).*")


def references(sources: Mapping[str, Sequence[str]]) -> dict[str, set[str]]:
    """Map each file to the files that it runs."""
    uses = {}
    for file, lines in sources.items():
        used = set(_named_files(file, lines, sources)) if starts_code(lines) else set()
        if file.lower().endswith(".py"):
            for module in python_imports.imported_modules(lines):
                used |= python_imports.own_files(module, file, sources)
        uses[file] = used - {file}
    return uses


def starts_code(lines: Sequence[str]) -> bool:
    return bool(_STARTS_CODE.search(_bare(lines)))


def _bare(lines: Sequence[str]) -> str:
    return _COMMENT_OR_STRING.sub("", "\n".join(lines))


def _named_files(file: str, lines: Sequence[str], code: Collection[str]) -> Iterator[str]:
    for line in lines:
        lists_files = _LISTS_FILES.search(line)
        for match in _COMMENT_OR_STRING.finditer(line):
            text = re.sub(r"\\+", "/", _COMMAND.sub(r"\1", match[1] or match[2] or ""))
            if text.lower().endswith((".r", ".py")):
                yield from _best_matches(text, file, code)
            elif text and lists_files:
                folder = posixpath.normpath(text)
                yield from (
                    other
                    for other in code
                    if (posixpath.dirname(other) or ".") == folder
                    and PurePosixPath(other).suffix.lower() == PurePosixPath(file).suffix.lower()
                )


def _best_matches(text: str, file: str, code: Collection[str]) -> list[str]:
    """Authors' paths often begin on their own machine, so the longest common ending wins."""
    for exact in (text, posixpath.join(posixpath.dirname(file), text)):
        if posixpath.normpath(exact) in code:
            return [posixpath.normpath(exact)]
    parts = text.lower().split("/")
    for start in range(len(parts)):
        ending = "/" + "/".join(parts[start:])
        if matches := [other for other in code if f"/{other.lower()}".endswith(ending)]:
            return matches
    return []
