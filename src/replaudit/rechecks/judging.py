"""How the study turned a model's output into its score, found by reproducing that score."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from replaudit.probes.samples import Floats
from replaudit.provenance.events import Confusion
from replaudit.provenance.scoring import Scoring
from replaudit.rechecks import values
from replaudit.rechecks.metrics import MEANS_OF_SUMS, METRICS, Formula, Metric
from replaudit.rechecks.values import Table, Values
from replaudit.study.survey import Survey

Reading = Callable[[Table], Floats]

_CUT_OFF = re.compile(r"[<>]=?\s*(0?\.\d+)|(?i:thresh|cut)\w*\s*(?:=|<-)\s*(0?\.\d+)")
_MOST_CLASSES = 20
_SCALES: tuple[Callable[[Floats], Floats], ...] = (np.positive, np.exp, np.expm1)


def reported(scoring: Scoring) -> tuple[Metric, float] | None:
    """The score, if it is one that a recheck can compute."""
    score = scoring.score
    if score.metric == "confusion matrix":
        share = _accuracy(score.table) if score.table else None
        return None if share is None else (METRICS["accuracy"], share)
    metric = METRICS.get(MEANS_OF_SUMS.get(score.metric, score.metric))
    if metric is None or score.value is None or not scoring.rows:
        return None
    value = score.value / scoring.rows if score.metric in MEANS_OF_SUMS else score.value
    return metric, abs(value) if metric.name == "log loss" else value


def _accuracy(table: Confusion) -> float | None:
    counts = np.array(table.counts)
    if counts.shape != (len(table.predicted), len(table.actual)) or not counts.sum():
        return None
    classes = Classes(np.array(table.actual, object))
    predicted = classes.coded(np.array(table.predicted, object))
    hits = predicted[:, None] == classes.coded(np.array(table.actual, object))
    return None if np.isnan(predicted).any() else float(counts[hits].sum() / counts.sum())


class Classes:
    """Labels as numbers. Texts are numbered in order, so of two the second is what TRUE means."""

    def __init__(self, labels: Values) -> None:
        labels = values.as_numbers(labels)
        self._texts = sorted(set(labels) - {None}) if values.is_text(labels) else []
        self.all: Floats = np.unique(self.coded(labels[~values.missing(labels)]))

    def coded(self, column: Values) -> Floats:
        numbers = {text: float(number) for number, text in enumerate(self._texts)}
        if not (values.is_text(column) and numbers.keys() & set(column)):
            column = values.as_numbers(column)
        if values.is_text(column):
            return np.array([numbers.get(text, np.nan) for text in column])
        return column


@dataclass(frozen=True)
class Judge:
    """One way from labels and a model's output to a score."""

    classes: Classes
    reading: Reading
    formula: Formula
    scale: Callable[[Floats], Floats] = np.positive

    def sides(self, labels: Values, output: Table) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            return self.scale(self.classes.coded(labels)), self.scale(self.reading(output))

    def score(self, labels: Floats, predictions: Floats) -> float:
        """NaN where there is none, as for an AUC of one class."""
        if np.isnan(labels).any() or np.isnan(predictions).any():
            return np.nan
        with warnings.catch_warnings(action="ignore"):
            try:
                return float(self.formula(labels, predictions))
            except ValueError:
                return np.nan


def code_behind(survey: Survey, scoring: Scoring) -> str:
    """The lines from the prediction to the score, and a few around them."""
    score, predict = scoring.score, scoring.predictions[0]
    first = min(predict.line, score.line) if predict.file == score.file else score.line
    return "\n".join(survey.lines(score.file)[max(first - 3, 0) : score.line + 1])


def judges(metric: Metric, classes: Classes, output: Table, code: str) -> Iterator[Judge]:
    """All that may have given the score, or only those that the `code` names."""
    named = [f for name, f in metric.meanings.items() if name and re.search(rf"\b{name}\b", code)]
    averaged = {"macro", "weighted", "micro", "ovo"}
    usual = [f for name, f in metric.meanings.items() if name not in averaged]
    scales = _SCALES if metric.takes == "numbers" else _SCALES[:1]
    for reading in _readings(metric, classes, output, code):
        for formula in named or (usual if len(classes.all) == 2 else metric.meanings.values()):
            yield from (Judge(classes, reading, formula, scale) for scale in scales)


def _readings(metric: Metric, classes: Classes, output: Table, code: str) -> list[Reading]:
    def column(k: int) -> Reading:
        return lambda table: classes.coded(table[k])

    def above(k: int, cut: float) -> Reading:
        return lambda table: np.where(np.isnan(table[k]), np.nan, classes.all[1 * (table[k] > cut)])

    def chances(table: Table) -> Floats:
        return np.column_stack(table[: len(classes.all)])

    few = 2 <= len(classes.all) <= _MOST_CLASSES
    every = range(len(output))[::-1]
    voted = [k for k in every if few and np.isin(classes.coded(output[k]), classes.all).all()]
    # A tree's chances may all be 0 or 1, so of several columns only the last is surely a vote.
    graded = [k for k in every if not values.is_text(output[k])]
    graded = (
        graded if len(graded) < 3 else [k for k in graded if k not in voted[:1] or k < every[0]]
    )
    several = few and len(classes.all) > 2 and set(range(len(classes.all))) <= set(graded)
    if metric.takes == "numbers":
        return [*map(column, graded or voted)]
    if metric.takes != "classes":
        return [chances] if several else [*map(column, graded or voted)]
    if several:
        return [*map(column, voted[:1]), lambda table: classes.all[chances(table).argmax(1)]]
    cuts = [float(a or b) for a, b in _CUT_OFF.findall(code)] or [0.5]
    cut: Sequence[Reading] = [
        above(k, at)
        for k in (graded if len(classes.all) == 2 else ())
        for at in (cuts if np.nanmin(output[k], initial=0) >= 0 else [*cuts, 0])
    ]
    return [*map(column, voted[:1]), *cut]
