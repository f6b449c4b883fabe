"""Shipped columns that give the outcome away. No lineage shows how they were made, but values do.

A strong predictor proves nothing, so only relations that hold in every row count.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from replaudit.evidence.traced_study import TracedStudy
from replaudit.provenance.events import Fit
from replaudit.provenance.rows import Ids, Mask
from replaudit.provenance.samples import Floats, columns_of, kind_of, numbers_of

_MOST_ROWS = 3000
_SPARE_ROWS = 30
_FEWEST_VALUES = 20
_MOST_MISSING = 0.1
# Errors as a share of the outcome's spread: those of single precision, and those of rounding.
_EXACT, _ROUNDED = 1e-6, 2e-3
_MOST_DECIMALS = 6
_NEARLY_ONE = 0.01
# The small tables of textbooks have traits that define a class.
_FEWEST_CLASSIFIED, _FEWEST_OF_A_CLASS = 100, 20
_MARKS = 0.95
_MOST_BANDS, _FEWEST_IN_BANDS = 10, 3
# The widest gap between two bands that touch, as a share of the column's standard deviation.
_TOUCHING = 0.1


@dataclass(frozen=True)
class Giveaway:
    """How some source `columns` give the outcome. Unless it is `sure`, that may be meant."""

    how: Literal["sum", "product", "formula", "recoding", "bands", "mark", "absence"]
    columns: tuple[str, ...]
    sure: bool


def giveaway(study: TracedStudy, fit: Fit) -> Giveaway | None:
    if len(fit.outcome.strands) != 1 or len(fit.outcome.columns) != 1:
        return None
    strand, given = fit.outcome.strands[0], study.samples.of(fit.id)
    if given.shape[1] < 2 or len(given) > strand.rows.size:
        return None
    rows = np.arange(0, len(given), len(given) // _MOST_ROWS + 1)
    target, *features = columns_of(given.iloc[rows])
    outcome = next(study.values.behind([strand], rows), None)
    behind = study.values.behind_features(fit, strand.rows.size, rows)
    columns = [each for each in behind if each.name not in fit.outcome.columns]
    # Classes that the script made in a way that was not followed are in no source.
    if not columns or (outcome is None and not strand.inferred):
        return None
    found = [*_bands(target, columns, features)]
    if outcome is None:
        return next(iter(found), None)
    found += _of_classes(target, columns, features)
    if _is_measured(outcome) and _follows(numbers_of(target), numbers_of(outcome)):
        found += _identities(outcome, columns, features)
    return max(found, key=lambda each: each.sure, default=None)


def _identities(
    outcome: pd.Series, columns: Sequence[pd.Series], features: Sequence[pd.Series]
) -> Iterator[Giveaway]:
    """Books are kept with weights of one. Other weights may come from a simulation or a law."""
    most = _MOST_MISSING * len(outcome) + outcome.isna().sum()
    numbers = [each for each in columns if kind_of(each) == "number" and each.isna().sum() <= most]
    positive = [each for each in numbers if each.min() > 0] if outcome.min() > 0 else []
    for parts, in_logs in ((numbers, False), (positive, True)):
        weights = _exact_weights(outcome, parts, in_logs) if parts else {}
        if not (weights and all(_is_seen(parts[at], features) for at in weights)):
            continue
        names, sizes = tuple(parts[at].name for at in weights), np.abs([*weights.values()])
        if any(np.allclose(sizes * k, 1, atol=_NEARLY_ONE) for k in (1, len(sizes))):
            yield Giveaway(
                "recoding" if len(names) == 1 else "product" if in_logs else "sum", names, True
            )
        elif len(names) == 1 and len(columns) > 2:
            yield Giveaway("recoding", names, True)
        else:
            yield Giveaway("formula", names, False)


def _exact_weights(
    outcome: pd.Series, parts: Sequence[pd.Series], in_logs: bool
) -> dict[int, float]:
    """By their positions, the weights of the parts that add up to the outcome, if any do."""
    table = np.column_stack([numbers_of(each) for each in (outcome, *parts)])
    table = table[np.isfinite(table).all(axis=1)]
    if len(np.unique(table[:, 0])) < _FEWEST_VALUES:
        return {}
    values = np.log(table) if in_logs else table
    spreads = values.std(axis=0)
    points = (values - values.mean(axis=0)) / np.where(spreads > 0, spreads, np.inf)
    # Of parts that add up to each other, the first ones stand for the rest.
    used = _independent(points[:, 1:]) + 1
    if len({row.tobytes() for row in table[:, used]}) < len(used) + _SPARE_ROWS:
        return {}
    errors = _regressed(points, used)[1]
    if errors.std() > _ROUNDED:
        return {}
    used = _needed(points, used, max(errors.std(), _EXACT))
    weights, errors = _regressed(points, used)
    weights = weights * spreads[0] / spreads[used]
    digits = np.array([_last_digit(table[:, at]) for at in (0, *used)])
    slack = (digits / (table[:, [0, *used]] if in_logs else 1)) @ np.append(1, abs(weights))
    rounded = errors.std() <= _ROUNDED and (abs(errors) * spreads[0] <= slack).all()
    # A copy with the same digits needs no rounding, but last year's value of a steady series would.
    if len(used) == 1 and digits[0] == digits[1] and abs(weights[0] - 1) <= _NEARLY_ONE:
        rounded = False
    exact = errors.std() <= _EXACT or rounded
    return dict(zip((used - 1).tolist(), weights.tolist(), strict=True)) if exact else {}


def _independent(points: Floats) -> Ids:
    """The columns that are no sums of earlier ones."""
    left, kept = points.T @ points / len(points), []
    for at in range(len(left)):
        if left[at, at] > _EXACT**2 * 100:
            kept.append(at)
            left = left - np.outer(left[at], left[at]) / left[at, at]
    return np.array(kept, int)


def _needed(points: Floats, used: Ids, error: float) -> Ids:
    """Parts go one at a time, as either of two that are nearly the same can be spared."""
    moments = points.T @ points / len(points)
    while len(used) > 1:
        inverse = np.linalg.inv(moments[np.ix_(used, used)])
        costs = (inverse @ moments[used, 0]) ** 2 / inverse.diagonal()
        if costs.min() > error**2:
            break
        used = np.delete(used, costs.argmin())
    return used


def _regressed(points: Floats, used: Ids) -> tuple[Floats, Floats]:
    weights = np.asarray(np.linalg.lstsq(points[:, used], points[:, 0], rcond=None)[0], float)
    return weights, points[:, 0] - points[:, used] @ weights


def _last_digit(values: Floats) -> float:
    places = (k for k in range(_MOST_DECIMALS) if np.allclose(values.round(k), values, 1e-7, 0))
    return float(10.0 ** -next(places, np.inf))


def _is_measured(column: pd.Series) -> bool:
    return kind_of(column) == "number" and column.nunique() >= _FEWEST_VALUES


def _is_seen(column: pd.Series, features: Sequence[pd.Series]) -> bool:
    """Whether the model got the column itself, on whatever scale, and not bands or a mix of it."""
    whole = (each for each in features if each.nunique() >= _MARKS * column.nunique())
    return any(_follows(numbers_of(each), numbers_of(column)) for each in whole)


def _follows(values: Floats, order: Floats) -> bool:
    """Whether some values only rise with others, or only fall."""
    known = np.isfinite(values) & np.isfinite(order)
    steps = np.diff(values[known][np.argsort(order[known], kind="stable")])
    return bool((steps > 0).any() != (steps < 0).any())


def _of_classes(
    target: pd.Series, columns: Sequence[pd.Series], features: Sequence[pd.Series]
) -> Iterator[Giveaway]:
    classes = target.factorize()[0]
    if len(classes) < _FEWEST_CLASSIFIED or classes.min() < 0:
        return
    sizes = np.bincount(classes)
    if len(sizes) < 2 or np.median(sizes) < _FEWEST_OF_A_CLASS:
        return
    # One of many classes may well have a symptom to itself.
    two = len(sizes) == 2 and sizes.min() >= _FEWEST_OF_A_CLASS
    sides = [classes == 0, classes == 1] if two else []
    for column in columns:
        codes, names = column.factorize()[0], (column.name,)
        if len(sizes) > 2 and np.array_equal(codes, classes):
            yield Giveaway("recoding", names, any(_is_marked(classes == 0, f) for f in features))
        for side in (side for side in sides if np.array_equal(codes == codes[side][0], side)):
            # What is made of such a column may hide the mark, as a length of service does.
            kept = any(_is_marked(side, each) for each in features)
            yield Giveaway("absence" if codes[side][0] < 0 else "mark", names, kept)


def _bands(
    target: pd.Series, columns: Sequence[pd.Series], features: Sequence[pd.Series]
) -> Iterator[Giveaway]:
    """Classes that nature keeps apart leave a gap between them, and those that were cut do not."""
    classes = target.factorize()[0]
    if len(classes) < _FEWEST_CLASSIFIED or classes.min() < 0:
        return
    sizes = np.sort(np.bincount(classes))
    if not 2 <= len(sizes) <= _MOST_BANDS or sizes[-2] < _FEWEST_OF_A_CLASS:
        return
    for column in (each for each in columns if kind_of(each) == "number" and not each.hasnans):
        order = np.argsort(numbers_of(column), kind="stable")
        steps, cuts = np.diff(numbers_of(column)[order]), np.diff(classes[order]) != 0
        if cuts.sum() != len(sizes) - 1 or not steps[cuts].all():
            continue
        if np.count_nonzero(steps) < _FEWEST_IN_BANDS * len(sizes) - 1:
            continue
        usual = np.median(steps[steps > 0]) * (1 + _NEARLY_ONE)
        touch = np.median(steps[cuts]) <= max(usual, _TOUCHING * column.std())
        if touch and _is_seen(column, features):
            yield Giveaway("bands", (column.name,), True)


def _is_marked(side: Mask, feature: pd.Series) -> bool:
    """Whether a feature has one value on one side, and hardly ever on the other."""
    codes = feature.factorize()[0]
    return bool(
        (codes[side] == codes[side][0]).all() and np.mean(codes[~side] != codes[side][0]) >= _MARKS
    )
