"""Stars against the table's own errors, test statistics or p-values. This needs no rerun.

What the brackets hold is not taken on trust. Every reading of them is tried, and stars are wrong
only if no reading explains them all and the likeliest is borne out by the rest of the table.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from replaudit.exhibits.matching import labels, rounding
from replaudit.exhibits.matching.stars.estimates import Estimate, Slot, by_column, kind_of
from replaudit.exhibits.matching.stars.significance import Tests, WrongStars
from replaudit.grouping import grouped
from replaudit.words.lists import holds

# The degrees of freedom that are allowed for, where the table does not show fewer.
_FEWEST_DF, _FEWEST_DF_IN_GROUPS = 15, 5
# How far a ratio may be off, where an estimate was rounded before it was tested, or converted.
_SLACK, _SLACK_IF_CONVERTED = 1.02, 1.25
_FEWEST_ORDERED = 6
_FAR_FROM_ZERO = 3
_OTHER_UNITS = (0.001, 0.01, 100, 1000)
_KINDS = ("standard_error", "test_statistic", "p_value")


@dataclass(frozen=True, eq=False)
class _Test:
    """The least and the greatest p-value that the printed numbers allow."""

    estimate: Estimate
    evidence: str
    low: float
    high: float
    strength: float


@dataclass(frozen=True)
class _Reading:
    """`stated` says that the table's words support it."""

    tests: Sequence[_Test]
    wrong: Sequence[_Test]
    stated: bool


def wrong_stars(tests: Tests, estimates: Sequence[Estimate]) -> dict[int, WrongStars]:
    if tests.are_of_another_kind:
        return {}
    readings = list(_readings(tests, estimates))
    most = max((len(each.tests) for each in readings), default=0)
    readings = [each for each in readings if 2 * len(each.tests) > most]
    if not readings or any(_explains(tests, each) for each in readings):
        return {}
    best = min(readings, key=lambda each: (not each.stated, len(each.wrong)))
    if not _is_borne_out(tests, best):
        return {}
    if any(_explains_in_another_unit(tests, estimates, factor) for factor in _OTHER_UNITS):
        return {}
    # With two errors under each estimate, the stars may follow either.
    rivals = (each for each in readings if each.stated and each is not best)
    cleared = {t.estimate for each in rivals for t in set(each.tests) - set(each.wrong)}
    return {
        t.estimate.cell: WrongStars(tests.note(t.estimate, t.evidence, t.low, t.high))
        for t in best.wrong
        if t.estimate not in cleared
    }


def _explains(tests: Tests, reading: _Reading) -> bool:
    """Authors do not always say that their tests are one-sided, but then all of them are."""
    return not reading.wrong or (
        tests.may_be_one_sided
        and not any(tests.contradict(t.estimate, t.low / 2, t.high / 2) for t in reading.tests)
    )


def _explains_in_another_unit(tests: Tests, estimates: Sequence[Estimate], factor: float) -> bool:
    """Estimates may be printed times 100, say, and their errors not.

    Some factor makes any estimates significant, so the stars must differ, unless the notes say so.
    """
    return any(
        not each.wrong
        and 2 * len(each.tests) > len(estimates)
        and (tests.says("rescaled") or len({test.estimate.stars > 0 for test in each.tests}) > 1)
        for each in _readings(tests, estimates, factor)
    )


def _is_borne_out(tests: Tests, reading: _Reading) -> bool:
    """Stars on means may mark a difference between groups, and then follow no ratio at all."""
    count, wrong = len(reading.tests), len(reading.wrong)
    right = set(reading.tests) - set(reading.wrong)
    starred = sum(test.estimate.stars > 0 for test in right)
    if _is_ordered(reading.tests) and (reading.stated or starred):
        return True
    # A beta is often standardised, and its error is not.
    if any(
        "β" in heading or "beta" in heading.casefold() for heading in tests.exhibit.sheet.columns
    ):
        return starred > 2 and wrong <= count / 10
    # Means lie far from zero, all of them.
    some_small = any(test.strength < _FAR_FROM_ZERO for test in reading.tests)
    is_regression = tests.has_rows_of_a_model or (some_small and tests.says("regression"))
    if reading.stated and is_regression:
        return wrong <= max(3, count / 3)
    if reading.stated or is_regression:
        return starred > 1 and wrong <= max(count / 4, is_regression)
    return starred > 4 and len(right) - starred > 2 and wrong <= count / 10


def _is_ordered(found: Sequence[_Test]) -> bool:
    """Whether the stars follow the ratios throughout, only by other levels than the legend's."""
    levels = grouped(found, lambda test: test.estimate.stars)
    ranges = [[test.strength for test in levels[stars]] for stars in sorted(levels)]
    rising = all(max(low) <= min(high) for low, high in pairwise(ranges))
    return rising and len(found) >= _FEWEST_ORDERED and sum(len(r) > 1 for r in ranges) > 1


def _readings(tests: Tests, estimates: Sequence[Estimate], factor: float = 1) -> Iterator[_Reading]:
    """`factor` brings the errors to the unit of their estimates."""
    exhibit = tests.exhibit
    columns = by_column(exhibit, estimates)
    freedom = {column: _freedom(tests, column, len(own)) for column, own in columns.items()}
    for slot in sorted({slot for each in estimates for slot in each.beside}):
        first = next(each.beside[slot] for each in estimates if slot in each.beside)
        headed = kind_of(exhibit.names(first)[1]) if slot[0] else None
        for kind in [headed] if headed in _KINDS else _KINDS:
            found = [
                test
                for column, own in columns.items()
                for test in _column(tests, own, slot, str(kind), freedom[column], factor)
            ]
            if found and all(test.low <= 1 for test in found):
                found = _where_stars_are_used(tests, found)
                stated = bool(headed) or _is_stated(tests, str(kind))
                yield _Reading(found, _wrong(tests, found), stated)


def _is_stated(tests: Tests, kind: str) -> bool:
    """A legend speaks of p-values too, so they must be said to stand in brackets."""
    if kind != "p_value":
        return tests.says(kind)
    clauses = re.split(r"[.;*]", tests.words)
    return any(
        holds(each, kind) and holds(each, "in_brackets") and not holds(each, "standard_error")
        for each in clauses
    )


def _wrong(tests: Tests, found: Sequence[_Test]) -> list[_Test]:
    return [test for test in found if tests.contradict(test.estimate, test.low, test.high)]


def _where_stars_are_used(tests: Tests, found: list[_Test]) -> list[_Test]:
    """A row or a column without any star may hold means, or controls that were not marked."""
    exhibit = tests.exhibit
    for axis, side in ((exhibit.columns, 1), (exhibit.rows, 0)):
        places = {test: int(axis[test.estimate.cell]) for test in found}
        lines = grouped(found, places.__getitem__)
        found = [
            test
            for line in lines.values()
            if any(test.estimate.stars for test in line)
            or (
                len(_wrong(tests, line)) <= (tests.has_rows_of_a_model or tests.says("regression"))
                and not holds(exhibit.names(line[0].estimate.cell)[side], "untested")
            )
            for test in line
        ]
    return found


def _column(
    tests: Tests,
    estimates: Sequence[Estimate],
    slot: Slot,
    kind: str,
    freedom: float,
    factor: float,
) -> list[_Test]:
    """Odds ratios are tested against one. Their errors may be their own, or their logarithms'."""
    exhibit = tests.exhibit
    own = [each for each in estimates if slot in each.beside]
    if kind == "p_value":
        return [_p_value(tests, each, each.beside[slot]) for each in own]
    ways = ["coefficient"]
    values = exhibit.values[[each.cell for each in own]]
    if kind == "standard_error" and own and (values >= 0).all():
        near_one = len(own) > 2 and 0.5 < np.median(values) < 2
        ways += ["ratio", "logarithm"] * bool(near_one or rounding.speaks_of_ratios(tests.words))
    tried = [
        [_ratio(tests, each, slot, kind, way, freedom, factor) for each in own] for way in ways
    ]
    return min(tried, key=lambda found: len(_wrong(tests, found)))


def _p_value(tests: Tests, estimate: Estimate, cell: int) -> _Test:
    number = tests.exhibit.numbers[cell]
    low = 0 if number.bound == "<" else number.value - number.half
    high = 1 if number.bound == ">" else number.value + number.half
    evidence = f"its own p {number.bound or '='} {number.text}"
    return _Test(estimate, evidence, math.inf if number.value < 0 else low, high, -number.value)


def _ratio(
    tests: Tests, estimate: Estimate, slot: Slot, kind: str, way: str, freedom: float, factor: float
) -> _Test:
    from scipy.special import ndtr, stdtr  # Slow to import.

    own, other = (tests.exhibit.numbers[cell] for cell in (estimate.cell, estimate.beside[slot]))
    # The digits may have been cut off, and not rounded.
    sizes, others = (
        np.maximum(abs(each.value) + np.array([-1, 0, 2]) * each.half, 1e-300)
        for each in (own, other)
    )
    others[0] = 1e-300 if other.bound else others[0]
    if kind == "test_statistic":
        ratios, evidence = others, f"its own test statistic of {other.text}"
    else:
        effects = sizes if way == "coefficient" else np.log(sizes) * sizes ** (way == "ratio")
        least = 0 if effects[0] * effects[2] < 0 else abs(effects).min()
        with np.errstate(over="ignore"):
            ratios = np.array([least, abs(effects[1]), abs(effects).max()]) / others[::-1]
        ratios /= factor
        evidence = f"its own standard error of {other.text}"
    slack = _SLACK_IF_CONVERTED if tests.are_converted else _SLACK
    low, high = 2 * ndtr(-ratios[2] * slack), 2 * stdtr(freedom, -ratios[0] / slack)
    impossible = kind == "standard_error" and other.value < 0
    return _Test(estimate, evidence, math.inf if impossible else low, high, ratios[1])


def _freedom(tests: Tests, column: int, terms: int) -> float:
    """The fewest degrees of freedom that a column's tests may have."""
    exhibit = tests.exhibit
    fewest = [_FEWEST_DF_IN_GROUPS if tests.says("few_groups") else _FEWEST_DF]
    for cell in np.flatnonzero(exhibit.sizes & (exhibit.columns == column)).tolist():
        label, count = exhibit.names(cell)[0], int(exhibit.values[cell])
        is_sample = labels.plain(label) == "observations"
        fewest.append(count - terms - 1 if is_sample else count - 2)
    return max(min(fewest), 1)
