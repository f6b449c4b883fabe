"""A chunk or a cell of R as plain R, line for line."""

import json
from collections.abc import Sequence

from replaudit.study.source import scanning


def plain(cell: Sequence[str]) -> list[str]:
    """A cell that leaves a bracket open is parsed on its own, so that it alone fails."""
    if scanning.is_balanced(cell):
        return list(cell)
    source = quoted("\n".join(cell))
    return [f"eval(parse(text = {source}))", *[""] * (len(cell) - 1)]


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
