"""Stata's log markup, turned into the text that Stata shows."""

import re

_DIRECTIVE = re.compile(r"\{(\w+|\.\.\.|\.-)(?: +([^{}:]*))?(?::([^{}]*))?\}")
_CHARACTERS = {"|": "|", "-": "-", "+": "+", "-(": "(", ")-": ")", "RT": "|", "LT": "|"}
_ALIGNERS = {"ralign": str.rjust, "lalign": str.ljust, "center": str.center}
_WIDEST = 255
_DEEPEST = 4


def shown(markup: str) -> str:
    """Each line keeps its number: one that is continued stays empty."""
    lines, held = [], ""
    for line in markup.splitlines():
        held += line
        lines.append("" if held.endswith("{...}") else _line(held))
        held = held.removesuffix("{...}") if held.endswith("{...}") else ""
    return "\n".join(lines)


def _line(line: str) -> str:
    for _ in range(_DEEPEST):
        line = _DIRECTIVE.sub(_replaced, line)
    first, *rest = re.split(r"\{col (\d+)\}", line)
    for column, text in zip(rest[::2], rest[1::2], strict=True):
        first = first.ljust(min(int(column) - 1, _WIDEST)) + text
    return first


def _replaced(found: re.Match[str]) -> str:
    name, argument, text = found[1], (found[2] or "").strip(), found[3] or ""
    width = min(int(argument), _WIDEST) if argument.isdecimal() else 0
    if name in _ALIGNERS:
        return _ALIGNERS[name](text, width)
    return {
        "col": found[0],
        "space": " " * width,
        "hline": "-" * (width or 78),
        "c": _CHARACTERS.get(argument, "+"),
    }.get(name, text)
