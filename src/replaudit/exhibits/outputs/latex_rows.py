"""LaTeX that holds only rows, for a paper to bring into a tabular of its own."""

import re
from collections.abc import Iterator, Sequence

_TABULAR = r"\{(?:tabular[x*y]?|longtable)\}"
OPENING, CLOSING = re.compile(rf"\\begin{_TABULAR}"), re.compile(rf"\\end{_TABULAR}")

_COMMENT = re.compile(r"(?<!\\)%.*")
_DIVIDER = re.compile(r"(?<![\\&])&(?!&|\w+;)|(?<!\\)&&")
_ROW_END = re.compile(r"\\\\|\\tabularnewline|\\cr\b")
# Rules, spaces, headings of panels and blank lines.
_BETWEEN_ROWS = re.compile(r"\s*(?:\\.*|\[[\d.]+\w\w\].*|.*\\\\\s*)?")


def is_rows(text: str) -> bool:
    """Whether a LaTeX file has cells, and no whole tabular around them."""
    bare = _COMMENT.sub("", text)
    whole = "\\begin{document}" in bare or (OPENING.search(bare) and CLOSING.search(bare))
    return bool(_DIVIDER.search(bare)) and not whole


def enclosed(text: str) -> str:
    """The rows as a tabular, on the same lines. A fragment may hold one of its two ends."""
    text = _COMMENT.sub("", text)
    if opening := OPENING.search(text):
        ending = opening[0].replace("begin", "end")
        text = "\n" * text.count("\n", 0, opening.start()) + text[opening.start() :]
    else:
        ending = "\\end{tabular}"
        text = "\\begin{tabular}{l}" + CLOSING.split(text)[0]
    return f"{text}\n{ending}"


def spans(lines: Sequence[str]) -> Iterator[range]:
    """The stretches of a log or a text file that are such rows."""
    rows: list[int] = []
    for at, line in enumerate([*lines, "end"]):
        if "&" in line and _DIVIDER.search(line):
            rows.append(at)
        elif rows and not _BETWEEN_ROWS.fullmatch(line):
            # Code and prose have ampersands too, but only the last row may lack its end.
            ended = [k for k in rows if _ROW_END.search(lines[k])]
            if ended and len(ended) >= len(rows) / 2:
                yield range(ended[0], rows[-1] + 1)
            rows = []
