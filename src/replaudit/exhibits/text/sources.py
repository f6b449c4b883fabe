"""Where a sentence's numbers occur among some sheets, and whether chance would put them there.

Nearly every short decimal is in some output. So the number of equal values that chance would give
is estimated from the values of like size. It shrinks if other numbers of the sentence stand in the
same row, or if the sentence has the row's label.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter

import numpy as np

from replaudit.exhibits.document import Number
from replaudit.exhibits.matching import rounding
from replaudit.exhibits.sheet import Index, Ints, Sheet
from replaudit.exhibits.text.stated_results import figures
from replaudit.words.lists import spelt

_FIRM = 0.02
_WORTH_A_LOOK = 0.3
_MOST_HITS = 200
_STEM = 5
# A test prints its statistic, interval and estimates on neighbouring lines.
_NEIGHBOURS = 2
_COMMON = frozenset({"with", "that", "than", "from", "this", "were", "have", "value", "model"})


@dataclass(frozen=True)
class Hit:
    """`expected` is the number of such hits that chance would give."""

    sheet: int
    index: Index
    expected: float

    @property
    def firm(self) -> bool:
        return self.expected <= _FIRM

    @property
    def is_worth_a_look(self) -> bool:
        return self.expected <= _WORTH_A_LOOK


class Sources:
    def __init__(self, sheets: Sequence[Sheet], running_text: Sequence[bool]) -> None:
        self._sheets, self._text = sheets, running_text
        self._starts = np.cumsum([0, *(sheet.values.size for sheet in sheets)])
        flat = np.concatenate([np.empty(0), *(sheet.values.ravel() for sheet in sheets)])
        known = np.flatnonzero(np.isfinite(flat))
        self._order = known[np.argsort(flat[known], kind="stable")]
        self._values = flat[self._order]
        self._distinct = np.unique(abs(self._values))
        self._labels = _Labels(sheets)

    def of(self, numbers: Sequence[Number], sentence: str) -> list[Hit | None]:
        if not (numbers and self._values.size):
            return [None] * len(numbers)
        hits = [[self._place(at) for at in self._hits(each, sentence)] for each in numbers]
        chances = [self._expected(each) for each in numbers]
        rows: defaultdict[tuple[int, int], dict[float, float]] = defaultdict(dict)
        for number, chance, places in zip(numbers, chances, hits, strict=True):
            for sheet, (row, _, _) in places:
                reach = _NEIGHBOURS * self._text[sheet]
                for near in range(row - reach, row + reach + 1):
                    rows[sheet, near][number.value] = chance
        share = self._labels.shares(sentence)

        def hit(number: Number, chance: float, sheet: int, index: Index) -> Hit:
            others = [e for value, e in rows[sheet, index[0]].items() if value != number.value]
            expected = self._together(chance, others, len(numbers), sheet)
            expected *= share(self._sheets[sheet].rows[index[0]])
            # The outputs are a small sample of the values that they might have held.
            least = 2 * number.half / abs(number.value or number.half) / (1 + 4 * len(others))
            return Hit(
                sheet, index, max(expected, least / 4 if figures(number) > 1 else _WORTH_A_LOOK)
            )

        return [
            min(
                (hit(number, chance, *at) for at in places),
                key=attrgetter("expected"),
                default=None,
            )
            for number, chance, places in zip(numbers, chances, hits, strict=True)
        ]

    def _hits(self, number: Number, sentence: str) -> Ints:
        """Prose drops a sign in "fell by 0.31", and gives a share as a percentage."""
        spans = [(low, high) for low, high in rounding.readings(number, sentence) if low <= high]
        if number.value > 0:
            spans += [(-high, -low) for low, high in spans]
        first = np.searchsorted(self._values, [low for low, _ in spans])
        last = np.searchsorted(self._values, [high for _, high in spans], "right")
        found = [self._order[a : min(b, a + _MOST_HITS)] for a, b in zip(first, last, strict=True)]
        return np.concatenate(found)

    def _expected(self, number: Number) -> float:
        """How many values would round to it, were they spread as those of its size are."""
        size = abs(number.value)
        if not size:
            return len(self._values)
        scales = (1, 100) if 1 <= size <= 100 or number.percent else (1,)
        total = 0.0
        for low, high in ((size * 0.8, size * 1.25), (size / 2, size * 2)):
            edges = np.searchsorted(self._distinct, [[low / k, high / k] for k in scales])
            count = max(int((edges[:, 1] - edges[:, 0]).sum()), 1)
            total = max(total, count * 2 * number.half / (high - low))
        return total

    def _together(self, own: float, others: list[float], numbers: int, sheet: int) -> float:
        """The rows in which chance would put a number along with some others of the sentence."""
        values = self._sheets[sheet].values
        width = values[0].size * (1 + 2 * _NEIGHBOURS * self._text[sheet])
        # The values of a sheet are more alike than those of all sheets.
        share = min(1, 4 * width / max(len(self._distinct), 1))
        gains = (min(1, each * share * (numbers - 1)) for each in others)
        return own * math.prod(gains)

    def _place(self, at: int) -> tuple[int, Index]:
        sheet = int(self._starts.searchsorted(at, "right")) - 1
        _, columns, parts = self._sheets[sheet].values.shape
        row, rest = divmod(int(at - self._starts[sheet]), columns * parts)
        return sheet, (row, *divmod(rest, parts))


class _Labels:
    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self._rows = Counter(_stems(label) for sheet in sheets for label in sheet.rows)
        self._with: defaultdict[str, list[frozenset[str]]] = defaultdict(list)
        for label in self._rows:
            for stem in label:
                self._with[stem].append(label)

    def shares(self, sentence: str) -> Callable[[str], float]:
        """For a label, the share of all rows that have as many of the sentence's words."""
        words, total = _stems(sentence), self._rows.total()
        shared = Counter(label for stem in words for label in self._with.get(stem, ()))
        rows = Counter({0: total})
        for label, count in shared.items():
            rows.update(dict.fromkeys(range(1, count + 1), self._rows[label]))
        return lambda label: rows[shared[_stems(label)]] / total


@lru_cache(2**14)
def _stems(text: str) -> frozenset[str]:
    words = (word for word in spelt(text).split() if len(word) >= _STEM - 1 and word.isalpha())
    return frozenset(word[:_STEM] for word in words) - _COMMON
