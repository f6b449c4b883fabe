"""A chunk or a cell of R as plain R, line for line."""

import json

from replaudit.languages.language import Lines
from replaudit.languages.r.scanning import is_balanced, on_one_line


def plain(cell: Lines) -> list[str]:
    """A cell that leaves a bracket open is parsed on its own, so that it alone fails."""
    if is_balanced(cell):
        return list(cell)
    source = quoted("\n".join(cell))
    return [f"eval(parse(text = {source}))", *[""] * (len(cell) - 1)]


def inline(code: str) -> str:
    return on_one_line([code]) if is_balanced([code]) else ""


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
