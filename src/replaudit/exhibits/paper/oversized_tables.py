"""Tables over the limit, taken out of a source before it is parsed."""

import re

from replaudit.exhibits.limits import MOST_CELLS, MOST_COLUMNS

_TABLE = re.compile(r"(?im)<table\b(?:[^<]++|<(?!/?table\b))*+|(?:^\|.*\n?)++")
_CELL = re.compile(r"(?i)<t[dh]\b|\|(?=.)")


def too_large(place: str) -> str:
    return (
        f"{place} was not read: it is over the limit of {MOST_CELLS:,} cells or "
        f"{MOST_COLUMNS} columns. Compare it by hand."
    )


def without_oversized(source: str, file: str, troubles: list[str]) -> str:
    """HTML or Markdown with the same lines, but those of such tables empty."""

    def checked(found: re.Match[str]) -> str:
        if len(found[0]) <= MOST_CELLS or len(_CELL.findall(found[0])) <= MOST_CELLS:
            return found[0]
        line = source.count("\n", 0, found.start()) + 1
        troubles.append(too_large(f"A table ({file}, line {line})"))
        return blanked(found)

    return _TABLE.sub(checked, source)


def blanked(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")
