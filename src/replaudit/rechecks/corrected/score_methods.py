"""How the study turned a model's output into its score, found by reproducing that score."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd

from replaudit.provenance.events import Confusion, Convention
from replaudit.provenance.samples import Floats, kind_of
from replaudit.provenance.scoring import Scoring
from replaudit.rechecks.corrected import values
from replaudit.rechecks.corrected.metrics import MEANS_OF_SUMS, METRICS, Formula, Metric
from replaudit.rechecks.corrected.values import Values
from replaudit.rechecks.errors import RecheckError
from replaudit.rules.case import Case

Reading = Callable[[pd.DataFrame], Floats]

_CUT_OFF = re.compile(r"[<>]=?\s*(0?\.\d+)|(?i:thresh|cut)\w*\s*(?:=|<-)\s*(0?\.\d+)")
# Not the arrow of an assignment, nor a pipe.
_COMPARED_NAME = re.compile(r"(?<![%|<>-])[<>]=?\s*([A-Za-z_][\w.]*)")
_MOST_CLASSES = 20
_SCALES: tuple[Callable[[Floats], Floats], ...] = (np.positive, np.exp, np.expm1)


def reported(scoring: Scoring) -> tuple[Metric, float] | None:
    """The score, if it is one that a recheck can compute."""
    score = scoring.score
    if score.metric in ("confusion matrix", "classification report"):
        share = _accuracy(score.table) if score.table else None
        return None if share is None else (METRICS["accuracy"], share)
    metric = METRICS.get(MEANS_OF_SUMS.get(score.metric, score.metric))
    if metric is None or score.value is None or not scoring.rows:
        return None
    # Of an unknown function only the number can vouch for the name, and a perfect one cannot.
    if score.unfamiliar and score.value in (0, 1):
        return None
    value = score.value / scoring.rows if score.metric in MEANS_OF_SUMS else score.value
    return metric, abs(value) if metric.name == "log loss" else value


def _accuracy(table: Confusion) -> float | None:
    counts = np.array(table.counts)
    if counts.shape != (len(table.predicted), len(table.actual)) or not counts.sum():
        return None
    classes = Classes(np.array(table.actual, object))
    predicted = classes.coded(np.array(table.predicted, object))
    hits = predicted[:, None] == classes.of_rows
    return None if np.isnan(predicted).any() else float(counts[hits].sum() / counts.sum())


class Classes:
    """Labels as numbers. Texts are numbered in order, so of two the second is what TRUE means."""

    def __init__(self, labels: Values) -> None:
        labels = values.as_numbers(labels)
        self._texts = sorted(set(labels) - {None}) if values.is_text(labels) else []
        self.of_rows = self.coded(labels)
        self.all: Floats = np.unique(self.of_rows[pd.notna(labels)])

    def coded(self, column: Values) -> Floats:
        numbers = {text: float(number) for number, text in enumerate(self._texts)}
        if not (values.is_text(column) and numbers.keys() & set(column)):
            column = values.as_numbers(column)
        if values.is_text(column):
            return np.array([numbers.get(text, np.nan) for text in column])
        return column


@dataclass(frozen=True)
class ScoreMethod:
    """One way from labels and a model's output to a score."""

    classes: Classes
    reading: Reading
    formula: Formula
    takes: str
    convention: Convention
    scale: Callable[[Floats], Floats] = np.positive

    def sides(self, labels: Values, output: pd.DataFrame) -> tuple[Floats, Floats]:
        """As the formulas want them: the last class counts, and higher predictions speak for it."""
        with np.errstate(all="ignore"):
            actual, predicted = map(self.scale, (self.classes.coded(labels), self.reading(output)))
        if self.convention.swapped:
            actual, predicted = predicted, actual
        if self.convention.positive == "first":
            actual, predicted = -actual, -predicted if self.takes == "classes" else predicted
        return actual, -predicted if self._is_reversed(actual, predicted) else predicted

    def _is_reversed(self, actual: Floats, predicted: Floats) -> bool:
        """Left to itself, pROC compares the medians of the two classes."""
        if self.convention.direction != "auto" or len(np.unique(actual)) != 2:
            return self.convention.direction == "lower"
        cases = actual == actual.max()
        return bool(np.median(predicted[~cases]) > np.median(predicted[cases]))

    def score(self, labels: Floats, predictions: Floats) -> float:
        """NaN where there is none, as for an AUC of one class."""
        if np.isnan(labels).any() or np.isnan(predictions).any():
            return np.nan
        with warnings.catch_warnings(action="ignore"):
            try:
                return float(self.formula(labels, predictions))
            except ValueError:
                return np.nan


def _code_behind(case: Case, scoring: Scoring) -> tuple[str, str]:
    """The lines near a score from the prediction on, and the whole script."""
    score, predict = scoring.score, scoring.predictions[0]
    lines, own = case.survey.lines(score.file), case.presentation.statement(score.place)
    start, end = (own.line, own.end_line) if own else (score.line, score.line)
    first = min(predict.line, start) if predict.file == score.file else start
    return "\n".join(lines[max(first - 3, 0) : end]), "\n".join(lines)


def _cut_offs(near: str, script: str) -> list[float]:
    """A perfect score is the same at many cut-offs, so only the code can tell which was used."""
    written = [float(a or b) for a, b in _CUT_OFF.findall(near)]
    for name in _COMPARED_NAME.findall(near):
        given = re.findall(rf"\b{re.escape(name)}\s*(?:=|<-)\s*(0?\.\d+)", script)
        # If a cut-off that is not known matters, these will disagree.
        written += map(float, given or (0.45, 0.5, 0.55))
    return written or [0.5]


def possible(
    case: Case,
    scoring: Scoring,
    metric: Metric,
    classes: Classes,
    output: pd.DataFrame,
    known: Convention | None,
) -> Iterator[ScoreMethod]:
    """All that may have given the score, as far as the library's rules and the code tell."""
    if known and known.changed_by:
        raise RecheckError(f"A recheck cannot compute this score with {known.changed_by[0]}.")
    near, script = _code_behind(case, scoring)
    raised = metric.takes == "numbers" and re.search(r"\bexp(m1)?\b", near)
    cuts = _cut_offs(near, script) if known is None or known.cutoff is None else [known.cutoff]
    for reading, convention, scale in product(
        _readings(metric, classes, output, cuts),
        _conventions(metric, classes, known),
        _SCALES if raised else _SCALES[:1],
    ):
        formula = metric.meanings[convention.variant]
        yield ScoreMethod(classes, reading, formula, metric.takes, convention, scale)


def _conventions(metric: Metric, classes: Classes, known: Convention | None) -> list[Convention]:
    """What the trace leaves open is tried in every way."""
    meanings, sided = list(metric.meanings), metric.sided and len(classes.all) == 2
    if known is None:
        variants = [""] if sided else meanings
    elif known.variant:
        variants = [known.variant] if known.variant in meanings else []
    else:
        variants = [""] if "" in meanings else meanings
    swaps = [known.swapped] if known else [False, True][: 1 + (sided and metric.takes == "classes")]
    sides: list[Literal["first", "last"]] = ["last"]
    if sided and known and known.positive:
        sides = [known.positive]
    elif sided and metric.takes == "classes" and variants == [""]:
        sides = ["last", "first"]
    direction = known.direction if known else "higher"
    return [
        Convention(positive=side, direction=direction, variant=variant, swapped=swapped)
        for variant, side, swapped in product(variants, sides, swaps)
    ]


def _readings(
    metric: Metric, classes: Classes, output: pd.DataFrame, cuts: list[float]
) -> list[Reading]:
    def column(k: int) -> Reading:
        return lambda table: classes.coded(values.of_column(table[k]))

    def above(k: int, cut: float) -> Reading:
        return lambda table: np.where(table[k].isna(), np.nan, classes.all[1 * table[k].gt(cut)])

    def chances(table: pd.DataFrame) -> Floats:
        return np.asarray(table.iloc[:, : len(classes.all)], float)

    few = 2 <= len(classes.all) <= _MOST_CLASSES
    every = range(len(output.columns))[::-1]
    voted = [k for k in every if few and np.isin(column(k)(output), classes.all).all()]
    # A tree's chances may all be 0 or 1, so of several columns only the last is surely a vote.
    graded = [k for k in every if kind_of(output[k]) != "text"]
    if len(graded) >= 3 and voted[:1] == [every[0]]:
        graded = [k for k in graded if k != every[0]]
    of_classes = few and metric.takes != "numbers"
    several = of_classes and len(classes.all) > 2 and set(range(len(classes.all))) <= set(graded)
    if metric.takes != "classes":
        return [chances] if several else [*map(column, graded or voted)]
    if several:
        return [*map(column, voted[:1]), lambda table: classes.all[chances(table).argmax(1)]]
    cut: Sequence[Reading] = [
        above(k, at)
        for k in (graded if len(classes.all) == 2 else ())
        for at in (cuts if not output[k].lt(0).any() else [*cuts, 0])
    ]
    return [*map(column, voted[:1]), *cut]
