"""An IPython cell as plain Python, line for line.

IPython's own transformer folds a cell magic's body into a string, where it could not be traced.
"""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence

from replaudit.study.source import scanning

_CELL_MAGIC = re.compile(r"\s*%%(\w+)\s*(.*)")
_SWITCHED_OFF = re.compile(r"\s*%%script\s+(--\S+\s+)*(\S*/)?(false|true|echo|:)(\s|$)")
_TRANSPARENT = ("time", "timeit", "capture", "prun", "memit")
_FOREIGN = {"R": "R", "stata": "Stata", "julia": "Julia", "octave": "Matlab", "sql": "SQL"}
_ESCAPED = re.compile(r"(\s*)([\w.]+(?:\s*,\s*[\w.]+)*\s*=\s*)?([%!])\s*(.*)", re.S)
_AUTOMAGIC = re.compile(r"(?:pip|conda|cd|ls|cat|mkdir|run|matplotlib) +[\w/~'\".-].*|ls|pwd")
_IDLE = re.compile(r"(\s*)(?:\?\??[\w.*]+|[\w.*]+\?\??|from __future__ import [\w, ]+)\s*")


def foreign_language(lines: Sequence[str]) -> str | None:
    """The other language that a cell hands its body, or one of its lines, to."""
    if any(map(_SWITCHED_OFF.match, [line for line in lines if line.strip()][:1])):
        return None
    magics = (re.match(r"\s*%%?(\w+)", line) for line in lines)
    return next((_FOREIGN[m[1]] for m in magics if m and m[1] in _FOREIGN), None)


def plain(cell: Sequence[str]) -> list[str]:
    lines, shown = list(cell), True
    for at, line in enumerate(lines):
        if _SWITCHED_OFF.match(line):
            return [""] * len(lines)
        if magic := _CELL_MAGIC.fullmatch(line):
            if magic[1] not in _TRANSPARENT:
                body = "".join(f"{each}\n" for each in lines[at + 1 :])
                call = f"get_ipython().run_cell_magic({magic[1]!r}, {magic[2]!r}, {body!r})"
                return [call if number == at else "" for number in range(len(lines))]
            lines[at], shown = "", shown and magic[1] != "capture"
        elif line.strip() and not line.lstrip().startswith("#"):
            indent = line[: len(line) - len(line.lstrip())]
            lines = [each.removeprefix(indent) for each in lines]
            break
    lines = list(_without_magics(lines))
    if (tree := parsed(lines)) is None:
        # On its own, a cell that does not parse fails without taking the others with it.
        source = "\n".join(lines)
        return [f"exec({source!r})", *[""] * (len(lines) - 1)]
    return _displaying(lines, tree) if shown else lines


def parsed(lines: Sequence[str]) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse("\n".join(lines))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _without_magics(lines: list[str]) -> Iterator[str]:
    text = "\n".join(lines)
    at = offset = 0
    while at < len(lines):
        count = 1
        if _ESCAPED.fullmatch(lines[at]):
            while lines[at + count - 1].endswith("\\") and at + count < len(lines):
                count += 1
            yield _call(" ".join(line.removesuffix("\\") for line in lines[at : at + count]))
            yield from [""] * (count - 1)
        elif idle := _IDLE.fullmatch(lines[at]):
            yield f"{idle[1]}pass"
        elif _AUTOMAGIC.fullmatch(lines[at]) and _is_command(lines[at], text):
            yield _call(f"%{lines[at]}")
        else:
            count = _statement_length(text, offset)
            yield from lines[at : at + count]
        offset += sum(len(line) + 1 for line in lines[at : at + count])
        at += count


def _is_command(line: str, cell: str) -> bool:
    return line.strip() == cell.strip() or line.startswith("pip install ")


def _statement_length(text: str, offset: int) -> int:
    count, depth = 1, 0
    for token in scanning.tokens(text, "Python", offset):
        if token == "\n" and depth <= 0:
            break
        depth += (token in scanning.OPENING) - (token in scanning.CLOSING)
        count += token.count("\n")
    return count


def _call(line: str) -> str:
    match = _ESCAPED.fullmatch(line)
    assert match
    indent, target, escape, command = (part or "" for part in match.groups())
    if escape == "!":
        return f"{indent}{target}get_ipython().{'getoutput' if target else 'system'}({command!r})"
    name, _, rest = command.partition(" ")
    if name == "time" and parsed([rest.strip()]):
        return f"{indent}{target}{rest.strip() or 'pass'}"
    return f"{indent}{target}get_ipython().run_line_magic({name!r}, {rest.strip()!r})"


def _displaying(lines: list[str], tree: ast.Module) -> list[str]:
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr) or last.end_lineno is None:
        return lines
    raw = [line.encode() for line in lines]
    first, final = last.lineno - 1, last.end_lineno - 1
    before, after = raw[final][: last.end_col_offset], raw[final][last.end_col_offset :]
    speaks = raw[first][last.col_offset :].startswith((b"print(", b"display(", b"get_ipython()"))
    if speaks or after.lstrip().startswith(b";"):
        return lines
    opening, closing = (b"((", b"))") if isinstance(last.value, ast.Tuple) else (b"(", b")")
    raw[final] = before + closing + after
    column = last.col_offset
    raw[first] = raw[first][:column] + b"display" + opening + raw[first][column:]
    return [line.decode() for line in raw]
