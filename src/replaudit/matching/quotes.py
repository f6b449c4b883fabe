"""Numbers in the paper's prose that are given as results, and where the rerun has them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from replaudit.matching import intervals
from replaudit.matching.counterparts import Counterpart
from replaudit.matching.pool import SHORT
from replaudit.outputs.output import STATISTICS, Output
from replaudit.paper.document import Document, Number, Sentence
from replaudit.paper.sheet import fold

# The words for a quantity, by the name that the rerun gives it.
_QUANTITIES = {
    "auc": r"\bAU(RO)?C\b|area under the (ROC |receiver[\w -]*)?curve|\bc.(statistic|index)",
    "accuracy": r"accura(cy|te)|correctly (classifie|predict)|(classifie|predict)\w* correctly",
    "error rate": r"(error|misclassification) rate",
    "rmse": r"\bRMSE\b|root.mean.square",
    "mse": r"\bMSE\b|(?<!root.)mean.squared? error|Brier",
    "mae": r"\bMAE\b|mean absolute error",
    "r2": r"\bR ?[\^]?[2²]\b|R.squared",
    "f1": r"\bF.?1\b",
    "precision": r"\bprecision\b",
    "sensitivity": r"\b(sensitivity|recall)\b",
    "specificity": r"\bspecificity\b",
    "estimate": r"\bcoefficient|odds ratio|\bslope\b|standard error|β",
}
_ELSEWHERE = re.compile(
    r"et al|\((19|20)\d\d\w?\)|, (19|20)\d\d\w?[);]|\[\d+[\],\u2013-]|\b(previous|prior"
    r"|earlier|original|published|literature|existing|chance|random guess|would|if|suppose|e\.g|for example)\b",
    re.IGNORECASE,
)
# What stands before a threshold, a difference or a rough figure, and after a level.
_NO_RESULT_BEFORE = re.compile(
    r"(\b(above|below|over|under|than|least|most|exceeds?|exceeding|within|by|about|around|roughly"
    r"|nearly|almost|approximately|threshold( of)?|cut.?off( of)?|(gain|gap|drop|increase|decrease"
    r"|difference|improvement) of)|[<>≤≥~≈±]) *$",
    re.IGNORECASE,
)
_NO_RESULT_AFTER = re.compile(
    r"%? *(CI|confidence|credible|level|of the|higher|lower|more|less|(percentage )?points?)\b",
    re.IGNORECASE,
)
_REACH = 60


@dataclass(frozen=True)
class Quote:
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


def quotes(papers: Sequence[Document], outputs: Sequence[Output]) -> Iterator[Quote]:
    sheets = [output.sheet for output in outputs if output.sheet.values.size <= SHORT]
    sheets += [fold(table.grid) for paper in papers for table in paper.tables]
    known = np.abs(np.concatenate([np.empty(0), *(sheet.values.ravel() for sheet in sheets)]))
    for sentence in (sentence for paper in papers for sentence in paper.sentences):
        for number, clause, quantity in _results(sentence):
            bounds = intervals.readings(number, clause)
            values = list(_values(quantity, outputs))
            unsigned = [sorted(map(abs, pair)) for pair in bounds if pair[0] <= pair[1]]
            yield Quote(
                sentence,
                number,
                clause,
                quantity or "",
                scores=tuple(
                    each
                    for each in values
                    if each.output.kind == "scores"
                    and any(low <= each.value <= high for low, high in bounds)
                ),
                nearest=min(values, key=lambda each: _distance(each, bounds), default=None),
                found=any(((low <= known) & (known <= high)).any() for low, high in unsigned),
                foreign=bool(_ELSEWHERE.search(sentence.text)),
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
        named = _quantity(before[-_REACH:], -1) or _quantity(after[: _REACH // 3], 0)
        quantity = named or (quantity if len(before) < _REACH // 2 else None)
        if not (_NO_RESULT_BEFORE.search(before) or _NO_RESULT_AFTER.match(after)):
            yield number, f"{before}{number.text}{after}", quantity


def _quantity(words: str, which: int) -> str | None:
    found = [
        (match.start(), name)
        for name, pattern in _QUANTITIES.items()
        for match in re.finditer(pattern, words, re.IGNORECASE)
    ]
    return sorted(found)[which][1] if found else None


def _values(quantity: str | None, outputs: Iterable[Output]) -> Iterator[Counterpart]:
    """The rerun's values of a quantity; of an unnamed one, every score."""
    for output in outputs:
        sheet = output.sheet
        if output.kind == "scores" and quantity in (None, sheet.columns[0]):
            rows: Iterable[int] = range(len(sheet.rows))
        elif output.kind == "model":
            rows = (
                k
                for k, row in enumerate(sheet.rows)
                if quantity == (row if row in STATISTICS else "estimate")
            )
        else:
            continue
        yield from (Counterpart(output, (row, 0, 0)) for row in rows)


def _distance(counterpart: Counterpart, bounds: list[tuple[float, float]]) -> float:
    apart = (abs(counterpart.value - low) for low, high in bounds if low <= high)
    return float(np.nan_to_num(min(apart), nan=np.inf))
