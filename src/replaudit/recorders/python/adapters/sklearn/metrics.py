"""scikit-learn's metrics and displays, and its other functions."""

from __future__ import annotations

from typing import Any

from ...lineage import origins
from ...lineage.algebra import Lineage, Tag, vector
from ...lineage.calls import Call, Follow, prepares
from ...lineage.steps import learning
from ...modelling import scores
from ...recording.data_kinds import is_constant, is_data, kind, length, shape
from ..datasets import from_sklearn
from ..operations import arithmetic, fallback
from . import metric_conventions
from .estimators import is_nested
from .predicting import predictions, prepare_score

_NOT_SCORES = ("pairwise", "cluster", "_scorer")
_OF_CLASSES = (
    "accuracy_score zero_one_loss confusion_matrix classification_report ConfusionMatrixDisplay"
)


def _from_estimator(call: Call) -> None:
    estimator, features, outcome = (
        call.argument(n, key) for n, key in enumerate(("estimator", "X", "y"))
    )
    if is_data(outcome) and "Display" in type(call.result).__name__:
        made = predictions(call, estimator, features) or vector(0, Lineage())
        scores.score(
            type(call.result).__name__, None, length(outcome), made.whole, call.rows(outcome)
        )


def _is_of_metrics(module: str) -> bool:
    return ".metrics" in module or ".calibration" in module


@prepares("sklearn", "*")
def other(call: Call) -> Follow | None:
    """Functions are told apart by their modules, so that each new one is known."""
    module = str(getattr(call.function, "__module__", ""))
    if call.name == "__call__" and hasattr(call.subject, "_score_func"):
        return prepare_score(call)
    if call.name in ("from_estimator", "from_predictions") and _is_of_metrics(module):
        return _from_estimator if call.name == "from_estimator" else measure
    if not call.is_method and not isinstance(call.function, type):
        if call.name.startswith("plot_") and _is_of_metrics(module):
            return _from_estimator  # Its name before scikit-learn 1.2.
        is_metric = _is_of_metrics(module) and call.name != "auc"
        if is_metric and not any(part in module for part in _NOT_SCORES):
            return measure
        if ".datasets" in module:
            return from_sklearn
        if ".preprocessing" in module and call.is_traced():
            return lambda call: arithmetic.rowwise(call, call.subject, call.name != "binarize")
    return fallback.unknown if call.is_traced() else None


def measure(call: Call) -> Tag | None:
    actual = call.argument(0, "y_true", "labels_true", "y1")
    predicted = call.argument(1, "y_pred", "y_score", "y_prob", "y_proba", "probas_pred", "y2")
    if not (is_data(actual) and is_data(predicted)) or is_nested():
        return None
    if length(actual) != length(predicted) or len(shape(actual)) > len(shape(predicted)) + 1:
        return None
    if origins.is_new(call.tag(predicted)) and is_constant(predicted):
        return None  # A constant baseline was made for no rows in particular.
    # Rows that are all of one class may be scored against a constant, in any order.
    one_label = origins.is_new(call.tag(actual)) and length(actual) > 1 and is_constant(actual)
    call.originate(actual, predicted)
    name = type(call.result).__name__ if call.name == "from_predictions" else call.name
    sides = call.rows(predicted), call.rows(actual)
    how = metric_conventions.of_metric(name, call.kwargs, actual)
    pair, weights = (predicted, actual), call.kwargs.get("sample_weight")
    classes = name in _OF_CLASSES.split() and not one_label
    fields: dict[str, Any] = {"convention": how, "one_label": one_label or None}
    scores.score(name, call.result, length(actual), *sides, pair, weights, classes, **fields)
    # A column that is scored as it stands is rated, as by a correlation.
    own = learning.of(call.name, sides, across=True, only_picks=True)
    is_rating = own and kind(call.result) == "scalar"
    return learning.as_tag(1, own) if is_rating else None
