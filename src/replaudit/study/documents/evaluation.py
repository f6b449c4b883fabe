"""Which chunks, and which of their lines, knitr, Quarto and Sweave would evaluate."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from replaudit.languages.r import scanning
from replaudit.languages.r.language import R
from replaudit.study.documents.chunks import Chunk, options_in

_NEVER = ("FALSE", "F", "false", "False")
# A text is no condition.
_ALWAYS = re.compile(r"T|TRUE|true|True|NULL|[\"'].*")
_NUMBERS = re.compile(r"[-\d:c(), L]*\d[)L ]*")
_RANGE = re.compile(r"(\d+)L?(?:\s*:\s*-?(\d+))?")
_DEFAULTS = re.compile(r"((?:knitr:::?)?opts_chunk)\$set\(\s*(?:list\()?")
_TEMPLATES = re.compile(r"([\w.]+)\s*=\s*list\(")
_SWEAVE_DEFAULTS = re.compile(r"\s*\\SweaveOpts\{(.*)\}")
_EXIT = re.compile(r"\s*(?:knitr:::?)?knit_exit\(")
_INLINE_EXIT = re.compile(r"`r +(?:knitr::)?knit_exit\(")


class Evaluated(NamedTuple):
    """Each chunk comes with the R code of its condition, if it has one. Reading stops at `end`."""

    chunks: list[tuple[Chunk, str]]
    end: int


def evaluated(lines: Sequence[str], found: Sequence[Chunk], default: str) -> Evaluated:
    running: list[tuple[Chunk, str]] = []
    templates: dict[str, str] = {}
    at = 0
    for chunk in found:
        for number in range(at, chunk.start):
            if _INLINE_EXIT.search(lines[number]):
                return Evaluated(running, number)
            if sweave := _SWEAVE_DEFAULTS.match(lines[number]):
                default = options_in(sweave[1]).get("eval", default)
        at = chunk.end + 1
        inherited = [templates[name] for name in chunk.texts("opts.label") if name in templates]
        condition = chunk.options.get("eval", [default, *inherited][-1])
        if condition in _NEVER:
            continue
        if _NUMBERS.fullmatch(condition):
            chunk, condition = replace(chunk, body=tuple(_picked(chunk.body, condition))), ""
        condition = "" if _ALWAYS.fullmatch(condition) else condition
        expressions = list(_expressions(chunk.body)) if chunk.language == R.name else []
        leaves = not condition and any(_EXIT.match(each[0]) for each in expressions)
        if leaves:
            body = ("" if _EXIT.match(e[0]) else line for e in expressions for line in e)
            return Evaluated([*running, (replace(chunk, body=tuple(body)), "")], at)
        running.append((chunk, condition))
        for expression in expressions:
            text = scanning.on_one_line(expression)
            default = _default_after(text, default, is_certain=not condition)
            for named in _TEMPLATES.finditer(text) if "opts_template$set(" in text else ():
                if own := options_in(text[named.end() :]).get("eval"):
                    templates[named[1]] = own
    return Evaluated(running, len(lines))


def _default_after(code: str, default: str, is_certain: bool) -> str:
    """A default that hangs on a condition is known only while the document runs."""
    for call in _DEFAULTS.finditer(code):
        if value := options_in(code[call.end() :]).get("eval"):
            is_plain = value in _NEVER or _ALWAYS.fullmatch(value)
            known = is_certain and is_plain and not call.start()
            default = value if known else f'{call[1]}$get("eval")'
    return default


def _expressions(body: Sequence[str]) -> Iterator[list[str]]:
    """The shortest runs of lines that are complete R. As for knitr, a comment is one too."""
    lines: list[str] = []
    for line in body:
        lines.append(line)
        if scanning.is_complete(lines):
            yield lines
            lines = []
    if lines:
        yield lines


def _picked(body: Sequence[str], numbers: str) -> Iterator[str]:
    """Numbers pick a chunk's expressions, or leave them out if they are negative."""
    ranges = [sorted((int(a), int(b or a))) for a, b in _RANGE.findall(numbers)]
    for number, lines in enumerate(_expressions(body), 1):
        is_named = any(low <= number <= high for low, high in ranges)
        yield from lines if is_named != ("-" in numbers) else [""] * len(lines)
