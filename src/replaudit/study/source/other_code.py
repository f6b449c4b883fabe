"""The files that launchers, Matlab, Julia, SAS and SPSS name, line by line."""

import re
from collections.abc import Iterator, Sequence

from replaudit.study.order.file_names import as_pattern
from replaudit.study.source.file_use import FileUse, Verb, names_in

_COMMENT = re.compile(r"\s*(%(?!include)|#|\*|/\*)")
_BLOCK_COMMENT = re.compile(r"^\s*%\{$.*?^\s*%\}$|/\*\s.*?\*/|#=.*?=#", re.S | re.M)
_QUOTED = r"""\s*["']([^"']+)["'](?=\s*(?:[,);./]|$|\w+\s*=))"""
_PLAIN: dict[Verb, re.Pattern[str]] = {
    "reads": re.compile(
        r"(?:\b(?:load|read(?:table|matrix|cell|dlm)|(?:xls|csv|dlm)read|importdata|include"
        rf"|CSV\.(?:read|File))\(|\bdatafile\s*=|\binfile|%include|\bget\s+file\s*=?){_QUOTED}",
        re.I,
    ),
    "writes": re.compile(rf"(?:\b(?:save|\w*write\w*)\((?:\w+,)?|\boutfile\s*=?){_QUOTED}", re.I),
}
_COMPUTED_WRITE = re.compile(r"\b(?:save|\w*write\w*)\b")
_DOWNLOAD = re.compile(r"\b(?:wget|curl|websave|urlwrite|download)\b")
_UNPACKING = re.compile(r"\b(?:g?unzip|tar|untar|7z)\b")


def file_uses(file: str, lines: Sequence[str]) -> Iterator[FileUse]:
    code = _BLOCK_COMMENT.sub(lambda found: "\n" * found[0].count("\n"), "\n".join(lines))
    for line, text in enumerate(code.split("\n"), 1):
        if not _COMMENT.match(text):
            uses = _uses(text.replace("\\", "/"))
            yield from (FileUse(verb, as_pattern(path), file, line) for verb, path in uses)


def _uses(text: str) -> Iterator[tuple[Verb, str]]:
    for verb, pattern in _PLAIN.items():
        yield from ((verb, path) for path in pattern.findall(text))
        text = pattern.sub("", text)
    yield from (("names", name) for name in names_in(as_pattern(text).replace("%", "*")))
    if _COMPUTED_WRITE.search(text):
        yield from (("names", word) for word in re.findall(r"\w+", text))
    if _DOWNLOAD.search(text):
        yield "downloads", "*"
    if _UNPACKING.search(text):
        yield "unpacks", "*"
