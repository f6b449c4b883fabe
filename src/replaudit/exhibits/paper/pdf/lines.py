"""Words gathered into lines, and each line cut into runs at its wide gaps."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median

from replaudit.exhibits.numbers import is_numeric, raised
from replaudit.exhibits.paper.pdf.words import UNKNOWN, Word, is_superscript

_PROSE_WORDS = 7


@dataclass(frozen=True, eq=False)
class Run:
    """Words with no more than a space between them."""

    words: tuple[Word, ...]

    @cached_property
    def text(self) -> str:
        text = self.words[0].text
        for word, after in pairwise(self.words):
            text += raised(after.text) if is_superscript(word, after) else f" {after.text}"
        return text

    @cached_property
    def numeric(self) -> bool:
        return is_numeric(self.text.replace(UNKNOWN, ""))

    @property
    def left(self) -> float:
        return self.words[0].left

    @property
    def right(self) -> float:
        return self.words[-1].right


@dataclass(frozen=True, eq=False)
class Line:
    runs: tuple[Run, ...]
    base: float
    size: float

    @cached_property
    def text(self) -> str:
        return " ".join(run.text for run in self.runs)

    @cached_property
    def words(self) -> list[Word]:
        return [word for run in self.runs for word in run.words]

    @cached_property
    def has_data(self) -> bool:
        if len(self.runs) == 1 and self.text.count(")") > self.text.count("("):
            return False
        return any(run.numeric for run in self.runs[1:] or self.runs)

    @cached_property
    def tabular(self) -> bool:
        if self.has_data:
            return True
        if all(len(run.words) >= _PROSE_WORDS for run in self.runs):
            return False
        gaps = [after.left - run.right for run, after in pairwise(self.runs)]
        return bool(gaps) and (max(gaps) > 1.1 * self.size or not self.prose)

    @property
    def prose(self) -> bool:
        return any(len(run.words) >= _PROSE_WORDS for run in self.runs) and not self.has_data

    @property
    def left(self) -> float:
        return self.runs[0].left

    @property
    def right(self) -> float:
        return self.runs[-1].right


def lines_of(words: Iterable[Word]) -> list[Line]:
    groups: list[list[Word]] = []
    anchor: Word | None = None
    for word in sorted(words, key=lambda word: word.base):
        if anchor and word.base - anchor.base < 0.42 * max(word.size, anchor.size):
            groups[-1].append(word)
            anchor = word if word.size > 1.1 * anchor.size else anchor
        else:
            groups.append([word])
            anchor = word
    return [_line(sorted(group, key=lambda word: word.left)) for group in groups]


def _line(words: list[Word]) -> Line:
    size = median(word.size for word in words)
    spaces = [
        after.left - word.right
        for word, after in pairwise(words)
        if after.text[0].islower() and after.left - word.right < 1.2 * size
    ]
    # Justified lines have wide spaces, and then only a wider gap counts.
    space = max(0.55 * size, 1.5 * median(spaces) if len(spaces) >= 3 else 0)
    if pitch := _fixed_pitch(words):
        space = 1.2 * pitch
    runs = [[words[0]]]
    for word, after in pairwise(words):
        gap = after.left - word.right
        if gap > space or (gap > 0.15 * size and len(spaces) < 3 and _two_values(word, after)):
            runs.append([])
        runs[-1].append(after)
    return Line(tuple(Run(tuple(run)) for run in runs), median(w.base for w in words), size)


def _fixed_pitch(words: list[Word]) -> float:
    """The width of every character in a typewriter's font, whose space is as wide, or 0."""
    whole = [word for word in words if not re.search(r"[*\u2217^]", word.text)]
    widths = [(word.right - word.left) / len(word.text) / word.size for word in whole]
    if not widths or not 0.58 < min(widths) <= max(widths) < 0.62:
        return 0
    return widths[0] * whole[0].size


def _two_values(word: Word, after: Word) -> bool:
    """Decimals side by side with no bracket or comma between them are in two columns."""
    value = r"[-\u2212\u2013]?\d*\.\d+[*\u2217]*"
    pair = f"{word.text} {after.text}"
    return re.fullmatch(rf"{value} {value}|\({value}\) \({value}\)", pair) is not None
