"""An IPython cell as plain Python, line for line.

IPython's own transformer folds a cell magic's body into a string, where it could not be traced.
"""

import re
from collections.abc import Sequence

from ast_grep_py import SgNode

from replaudit.languages.python import syntax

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
    if syntax.is_broken(root := syntax.parse(lines)):
        # On its own, a cell that does not parse fails without taking the others with it.
        source = "\n".join(lines)
        return [f"exec({source!r})", *[""] * (len(lines) - 1)]
    return _displaying(lines, root) if shown else lines


def inline(code: str) -> str:
    return "" if syntax.is_broken(syntax.parse([shown := f"display({code})"])) else shown


def _without_magics(cell: list[str]) -> list[str]:
    lines, text = list(cell), "\n".join(cell)
    since = 0
    for at, line in enumerate(lines):
        escaped, idle = _ESCAPED.fullmatch(line), _IDLE.fullmatch(line)
        is_magic = escaped or idle or (_AUTOMAGIC.fullmatch(line) and _is_command(line, text))
        if not is_magic or _is_unfinished(lines[since:at]):
            continue
        since = at + 1
        if escaped:
            while lines[since - 1].endswith("\\") and since < len(lines):
                since += 1
            whole = " ".join(each.removesuffix("\\") for each in lines[at:since])
            lines[at:since] = [_call(whole), *[""] * (since - at - 1)]
        else:
            lines[at] = f"{idle[1]}pass" if idle else _call(f"%{line}")
    return lines


def _is_unfinished(lines: list[str]) -> bool:
    """Whether the next line would belong to the last statement of these."""
    is_continued = bool(lines) and lines[-1].endswith("\\") and "#" not in lines[-1]
    return is_continued or syntax.is_open(lines)


def _is_command(line: str, cell: str) -> bool:
    return line.strip() == cell.strip() or line.startswith("pip install ")


def _call(line: str) -> str:
    match = _ESCAPED.fullmatch(line)
    assert match
    indent, target, escape, command = (part or "" for part in match.groups())
    if escape == "!":
        return f"{indent}{target}get_ipython().{'getoutput' if target else 'system'}({command!r})"
    name, _, rest = command.partition(" ")
    if name == "time" and not syntax.is_broken(syntax.parse([rest.strip()])):
        return f"{indent}{target}{rest.strip() or 'pass'}"
    return f"{indent}{target}get_ipython().run_line_magic({name!r}, {rest.strip()!r})"


def _displaying(lines: list[str], root: SgNode) -> list[str]:
    """IPython shows the value of a cell's last statement, if that is an expression."""
    last = next(reversed(syntax.parts(root)), None)
    if not last or last.kind() != "expression_statement":
        return lines
    start, end = last.range().start, last.range().end
    before, after = lines[end.line][: end.column], lines[end.line][end.column :]
    speaks = last.text().startswith(("print(", "display(", "get_ipython()"))
    if speaks or after.lstrip().startswith(";") or last.children()[0].kind().endswith("assignment"):
        return lines
    opening, closing = ("((", "))") if last.child(1) else ("(", ")")
    lines[end.line] = before + closing + after
    first = lines[start.line]
    lines[start.line] = f"{first[: start.column]}display{opening}{first[start.column :]}"
    return lines
