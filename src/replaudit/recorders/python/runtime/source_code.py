"""The code of a script or a notebook, and the parts of it that Python cannot read."""

from __future__ import annotations

import ast
import os
import re
from contextlib import suppress
from typing import NamedTuple

from ..recording import places
from ..recording.own_warnings import no_warnings

_STARTS_STATEMENT = re.compile(rb"(?!(else|elif|except|finally)\b)[^\s#)\]}]")


class UnreadableStatement(NamedTuple):
    error: SyntaxError
    text: str
    is_last: bool


def _plain_code(path: str) -> str | None:
    folder, name = os.environ.get("REPLAUDIT_CODE"), places.relative(path)
    plain = os.path.join(folder, name) if folder and not os.path.isabs(name) else ""
    return plain if os.path.isfile(plain) else None


def source_of(path: str) -> bytes:
    with open(_plain_code(path) or path, "rb") as file:
        return file.read()


def _error(lines: list[bytes], path: str) -> SyntaxError | None:
    try:
        # Given a real file's name, Python would quote that file's line, and not the code's.
        with no_warnings:
            compile(b"\n".join([*lines, b""]), "<code>", "exec", dont_inherit=True)
    except SyntaxError as error:
        error.filename = path
        return error.with_traceback(None)
    return None


def _unwrap_cells(lines: list[bytes], path: str) -> None:
    """A cell that does not parse comes as `exec("...")`. Most of its statements may still run."""
    for at, line in enumerate(lines):
        if not re.fullmatch(rb"exec\((['\"]).*\1\)", line):
            continue
        with suppress(SyntaxError, ValueError):
            cell = ast.literal_eval(line[4:].decode()).encode().split(b"\n")
            if not any(lines[at + 1 : at + len(cell)]) and _error(cell, path):
                lines[at : at + len(cell)] = cell


def readable(path: str) -> tuple[bytes, dict[int, UnreadableStatement]]:
    """The code with `pass` for each statement that has a syntax error, and those by line."""
    lines = source_of(path).splitlines()
    broken: dict[int, UnreadableStatement] = {}
    goes_on = _plain_code(path) is not None
    if goes_on:
        _unwrap_cells(lines, path)
    while error := _error(lines, path):
        starts = [n for n, line in enumerate(lines) if _STARTS_STATEMENT.match(line)]
        at = max(0, min((error.lineno or 1), len(lines)) - 1)
        # A stray indented line does not take the complete statement above it along.
        earlier = [n for n in (at, *starts[::-1]) if n <= at and n + 1 not in broken]
        if error.msg != "unexpected indent" and at not in starts:
            earlier = [n for n in earlier if n != at]
        start = next((n for n in earlier if not _error(lines[:n], path)), None)
        if start is None:
            start, goes_on = 0, False
        last = start if error.msg.startswith("expected an indented") else at
        end = next((n for n in starts if n > last and goes_on), len(lines))
        text = b"\n".join(lines[start:end]).decode(errors="replace")
        broken[start + 1] = UnreadableStatement(error, text, not goes_on)
        lines[start:end] = [b"pass", *[b""] * (end - start - 1)]
    return b"\n".join([*lines, b""]), broken


def parse(path: str) -> ast.Module:
    with no_warnings:
        return ast.parse(readable(path)[0])
