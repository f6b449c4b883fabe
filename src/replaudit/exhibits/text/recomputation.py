"""Whether a reported p-value follows from its statistic, by any convention that the paper names."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from replaudit.exhibits.document import Document, Number
from replaudit.exhibits.text.reported_tests import ReportedTest, reported_tests
from replaudit.result.text_results import TestStatus
from replaudit.words.lists import holds

_LEVEL = 0.05
_CUSTOMARY = 0.001, 0.01, _LEVEL, 0.1
_SLACK = 1e-9
# A gap is plain if it is wide, or if one p-value is several times the other and not minute.
_WIDE = 0.1
_TIMES = 2.5
_MINUTE = 0.005
_CONVENTIONS = "one_sided", "multiplicity", "sphericity", "resampled_p"
_STRICTER_LEVEL = re.compile(r"(?:α|alpha|significance)[^.;]{0,30}?0?\.0[0-4]")  # noqa: RUF001

Range = tuple[float, float]


@dataclass(frozen=True)
class Recomputed:
    """`p` follows from the statistic as printed. `note` names a convention that bears on it.

    `decides` says that the two p-values lie on either side of the level, and `grave` that this or
    a plain gap has no harmless explanation.
    """

    test: ReportedTest
    p: float
    status: TestStatus
    note: str | None = None
    decides: bool = False
    grave: bool = False


def recomputed(papers: Sequence[Document]) -> Iterator[Recomputed]:
    """What the paper says of its tests holds for its appendices too."""
    sentences = [sentence for paper in papers for sentence in paper.sentences]
    tests = [test for sentence in sentences for test in reported_tests(sentence)]
    if not tests:
        return
    prose = " ".join(sentence.text for sentence in sentences)
    named = {name for name in _CONVENTIONS if holds(prose, name)}
    stricter = bool(_STRICTER_LEVEL.search(prose))
    yield from (_judged(test, named, stricter) for test in tests)


def _judged(test: ReportedTest, named: set[str], stricter: bool) -> Recomputed:
    p = _tail(test, abs(test.statistic.value), test.freedom)
    low, high = computed = _computed(test, test.freedom)
    reported = _reported(test.p)
    if _overlap(computed, reported):
        return Recomputed(test, p, "consistent")
    near = f"{test.sentence.previous} {test.sentence.text} {test.marked}"
    has_sides = test.family in ("t", "r", "z") or test.freedom[0] == 1
    one_sided = has_sides and not _is_two_sided(test)
    halved = one_sided and _overlap((low / 2, high / 2), reported)
    turned = one_sided and _overlap((1 - high / 2, 1 - low / 2), reported)
    if (halved or turned) and ("one_sided" in named or holds(near, "one_sided")):
        return Recomputed(test, p, "consistent", "As a one-sided test.")
    doubled = (2 * low, 2 * high), (2 - 2 * high, 2 - 2 * low)
    of_variances = test.family == "F" and holds(near, "variance_ratio")
    if of_variances and any(_overlap(each, reported) for each in doubled):
        return Recomputed(test, p, "consistent", "As a two-sided test of two variances.")
    if test.family == "F" and "sphericity" in named:
        first, second = test.freedom
        utmost = _computed(test, (1, second / first))
        if _overlap((min(low, utmost[0]), max(high, utmost[1])), reported):
            return Recomputed(test, p, "adjusted", "The paper corrects for sphericity.")
    larger = reported[0] > high
    marked = test.marked and (larger or not holds(test.marked, "multiplicity"))
    other_r = test.family == "r" and holds(near, "other_correlation")
    if marked or other_r or holds(near, "other_distribution"):
        return Recomputed(test, p, "adjusted", "The paper computes this p-value in another way.")
    raised = "multiplicity" in named or holds(test.sentence.text, "corrected")
    if larger and raised:
        return Recomputed(test, p, "adjusted", "The paper corrects for multiple tests.")
    if test.p is None and stricter:
        return Recomputed(test, p, "adjusted", "The paper sets a stricter level than .05.")
    if halved:
        note = "It would fit a one-sided test, which the paper does not mention."
        return Recomputed(test, p, "inconsistent", note)
    if "resampled_p" in named:
        note = "It may come from the resampling that the paper mentions elsewhere."
        return Recomputed(test, p, "inconsistent", note)
    if one_sided and "one_sided" in named and not larger:
        low /= 2
    lesser, greater = (high, reported[0]) if larger else (reported[1], low)
    decides = high < _LEVEL <= greater if larger else lesser <= _LEVEL < low
    plain = greater - lesser >= _WIDE or (greater >= _TIMES * lesser and greater - lesser > _MINUTE)
    return Recomputed(test, p, "inconsistent", None, decides, decides or plain)


def _is_two_sided(test: ReportedTest) -> bool:
    sentence = test.sentence
    return holds(sentence.text, "two_sided") and not holds(sentence.text, "one_sided")


def _overlap(one: Range, other: Range) -> bool:
    return one[0] <= other[1] * (1 + _SLACK) and other[0] <= one[1] * (1 + _SLACK)


def _reported(p: Number | None) -> Range:
    if p is None:
        return _LEVEL, 1
    # Any other bound than a customary level is the p-value itself, rounded.
    give = 0 if p.value in _CUSTOMARY else p.half
    bounded = {"<": (0, p.value + give), ">": (p.value - give, 1)}
    # Programs print no p-value below the precision of their arithmetic.
    low = 0 if p.value < 1e-15 else p.value - p.half
    return bounded.get(p.bound, (low, p.value + p.half))


def _computed(test: ReportedTest, freedom: tuple[float, ...]) -> Range:
    """The p-values of all that rounds to the statistic and to its degrees of freedom."""
    size, half = abs(test.statistic.value), test.statistic.half
    sizes = max(size - half, 0), size + half
    if bound := test.statistic.bound:
        beyond = (bound == ">") == (test.statistic.value >= 0)
        sizes = (sizes[0], math.inf) if beyond else (0, sizes[1])
    last = freedom[-1] if freedom else 0
    # Welch's are often rounded, and the brackets of an r often hold the sample's size.
    lasts = {"t": (last - 0.5, last + 0.5), "F": (last - 0.5, last + 0.5), "r": (last - 2, last)}
    ways = [(*freedom[:-1], max(each, 1)) for each in lasts.get(test.family, (last,))]
    values = [_tail(test, *pair) for pair in product(sizes, ways)]
    return min(values), max(values)


def _tail(test: ReportedTest, size: float, freedom: tuple[float, ...]) -> float:
    from scipy import special

    if size == math.inf or (test.family == "r" and size >= 1):
        return 0
    match test.family:
        case "z":
            return float(2 * special.ndtr(-size))
        case "chi-square":
            return float(special.chdtrc(freedom[0], size))
        case "F":
            return float(special.fdtrc(freedom[0], freedom[1], size))
        case "r":
            size *= math.sqrt(freedom[0] / (1 - size**2))
    return float(2 * special.stdtr(freedom[0], -size))


def spelt_p(p: float) -> str:
    return "p < .0001" if p < 1e-4 else f"p = {p:.{3 if p >= 0.01 else 4}f}".replace(" 0.", " .")
