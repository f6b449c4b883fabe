"""Numbers in the paper's prose that are given as results, and where the rerun has them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress

import numpy as np

from replaudit.exhibits.document import Document, Number, Sentence
from replaudit.exhibits.matching import labels, quantities, rounding
from replaudit.exhibits.matching.output_index import SHORT
from replaudit.exhibits.matching.paper_table import Counterpart
from replaudit.exhibits.outputs.output import STATISTICS, Output
from replaudit.exhibits.sheet import Floats, Sheet, fold

# What stands before a threshold, a difference or a rough figure, and after a level.
_NO_RESULT_BEFORE = re.compile(
    r"(\b(above|below|over|under|than|least|most|exceeds?|exceeding|within|by|about|around|roughly"
    r"|nearly|almost|approximately|(threshold|cut.?off)( of| at)?|"
    r"(gain|gap|drop|increase|decrease"
    r"|difference|improvement) of)|[<>≤≥~≈±]) *$",
    re.IGNORECASE,
)
_NO_RESULT_AFTER = re.compile(
    r"%? *(CI|confidence|credible|level|of the(?!.*correctly)"
    r"|higher|lower|above|below|better|worse|more|less|(percentage )?points?)\b",
    re.IGNORECASE,
)
# "On a 30% test set" tells how the study was done, and "with 70% accuracy" does not.
_CIRCUMSTANCE = re.compile(r"\b(on|in|for|with|using|into|a|an|the|holding out) +$", re.IGNORECASE)
# Authors average over their models by hand.
_POOLED = re.compile(r"\b(over|across) (\w+ ){0,2}(models|methods|classifiers|data ?sets)\b")
# In "the slope is steep (t = 2.41, p = .02)", neither number is the slope.
_SYMBOL = re.compile(r"(?<![\w-])(?:[^\s,;(=]{1,2}|[^\s,;(=]+\([\d,. ]+\)|[tF][\d,]+|SEM) ?= ?$")
_REACH = 60

Bounds = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class QuotedNumber:
    """`clause` is the part of the sentence that speaks of this number.

    `scores` are the rerun's scores of its `quantity` that it equals, and `nearest` the closest
    value of that quantity. `found` says that some short output or table has the number. `foreign`
    says that the sentence may speak of other work, or of no result at all.
    """

    sentence: Sentence
    number: Number
    clause: str
    quantity: str
    scores: tuple[Counterpart, ...]
    nearest: Counterpart | None
    found: bool
    foreign: bool


class _Values:
    """The rerun's values of one quantity."""

    def __init__(self, places: Sequence[Counterpart]) -> None:
        self._places = places
        self._values = np.array([each.value for each in places], float)
        self._scores = np.array([each.output.kind == "scores" for each in places], bool)
        self.are_scores = bool(places and self._scores.all())

    def scores_within(self, bounds: Bounds) -> tuple[Counterpart, ...]:
        within = [(low <= self._values) & (self._values <= high) for low, high in bounds]
        return tuple(compress(self._places, self._scores & np.any(within, axis=0)))

    def nearest(self, bounds: Bounds) -> Counterpart | None:
        apart = np.min([abs(self._values - low) for low, _ in bounds], axis=0)
        apart = np.nan_to_num(apart, nan=np.inf)
        return self._places[int(apart.argmin())] if self._places else None


def quoted_numbers(papers: Sequence[Document], outputs: Sequence[Output]) -> Iterator[QuotedNumber]:
    sheets = [each.sheet for each in outputs if each.is_text or each.sheet.values.size <= SHORT]
    sheets += [fold(table.grid) for paper in papers for table in paper.tables]
    everything = _magnitudes(sheets)
    # A coefficient that happens to equal a quoted score is not its source.
    but_coefficients = _magnitudes(sheet for sheet in sheets if not _has_coefficients(sheet))
    values_of = cache(lambda quantity: _Values(list(_values(quantity, outputs))))
    for sentence in (sentence for paper in papers for sentence in paper.sentences):
        for number, clause, quantity in _results(sentence):
            bounds = [(low, high) for low, high in rounding.readings(number, clause) if low <= high]
            values = values_of(quantity)
            known = but_coefficients if quantity and values.are_scores else everything
            unsigned = (sorted(map(abs, pair)) for pair in bounds)
            yield QuotedNumber(
                sentence,
                number,
                clause,
                quantity or "",
                scores=values.scores_within(bounds),
                nearest=values.nearest(bounds),
                found=any(
                    known.searchsorted(low) < known.searchsorted(high, "right")
                    for low, high in unsigned
                ),
                foreign=quantities.is_foreign(sentence.text) or quantities.is_benchmark(clause),
            )


def _results(sentence: Sentence) -> Iterator[tuple[Number, str, str | None]]:
    """Each number that may be a result, with its clause and the quantity named there."""
    text = sentence.text
    spans = [
        (number, start, start + len(number.text))
        for start, number in sentence.numbers
        if (number.half < 0.5 or number.percent) and not number.bound
    ]
    quantity = None
    for k, (number, start, end) in enumerate(spans):
        before = text[spans[k - 1][2] if k else 0 : start]
        after = text[end : spans[k + 1][1] if k + 1 < len(spans) else None]
        # What follows a number is its own up to a pause, and the next number's from there.
        pause = r"[,;(]|\b(?:and|but|while|whereas|against|versus|vs|compared|to)\b"
        before = "".join(re.split(f"({pause})", before, maxsplit=1)[1:]) or before if k else before
        after = re.split(pause, after)[0] if k + 1 < len(spans) else after
        named = quantities.quantities(before[-_REACH:])[-1:] or _named_after(after)
        quantity = named[0] if named else quantity if len(before) < _REACH // 2 else None
        if (symbol := _SYMBOL.search(before)) and not quantities.quantities(symbol[0]):
            yield number, f"{before}{number.text}{after}", (quantity := None)
            continue
        if _POOLED.search(before) or (_CIRCUMSTANCE.search(before) and not _named_after(after)):
            continue
        if not (_NO_RESULT_BEFORE.search(before) or _NO_RESULT_AFTER.match(after)):
            yield number, f"{before}{number.text}{after}", quantity


def _named_after(words: str) -> list[str]:
    """As in "70% accuracy", or "70% of the cases correctly"."""
    return quantities.quantities(words[: _REACH if words.startswith(" of the") else _REACH // 3])


def _magnitudes(sheets: Iterable[Sheet]) -> Floats:
    return np.sort(np.concatenate([np.empty(0), *(abs(each.values).ravel() for each in sheets)]))


def _has_coefficients(sheet: Sheet) -> bool:
    return {"estimate", "standard error"} <= {*map(labels.plain, sheet.columns)}


def _values(quantity: str | None, outputs: Iterable[Output]) -> Iterator[Counterpart]:
    """The rerun's values of a quantity; of an unnamed one, every score."""
    for output in outputs:
        sheet = output.sheet
        if output.kind == "scores" and quantity in (None, sheet.columns[0]):
            yield from (Counterpart(output, (row, 0, 0)) for row in range(len(sheet.rows)))
        elif output.kind == "model":
            for row, name in enumerate(sheet.rows):
                if quantity == (name if name in STATISTICS else "estimate"):
                    yield Counterpart(output, (row, 0, 0))
