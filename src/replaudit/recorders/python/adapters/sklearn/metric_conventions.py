"""How scikit-learn computed a score, as far as the metric's name leaves that open.

docs/contributing/trace.md defines the fields.
"""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import Any, Mapping

from ...recording.data_kinds import np

_OF_ONE_CLASS = ("precision", "recall", "f1", "average_precision", "brier", "brier_loss")
# The values that a recheck assumes. Any other changes the metric.
_ASSUMED = {
    "sample_weight": None,
    "max_fpr": None,
    "weights": None,
    "adjusted": False,
    "normalize": True,
    "squared": True,
}


def of_metric(function: str, options: Mapping[str, Any], actual: Any) -> dict[str, Any]:
    """`options` are the metric's keyword arguments, and `actual` the labels."""
    metric = function.replace("neg_", "").replace("_score", "")
    found: dict[str, Any] = {}
    average = options.get("average", "macro" if metric == "average_precision" else "binary")
    changed = [name for name, usual in _ASSUMED.items() if options.get(name, usual) is not usual]
    if metric == "roc_auc":
        ways = [options.get("multi_class"), average]
        found["variant"] = " ".join(way for way in ways if way in ("ovo", "weighted", "micro"))
    elif metric in _OF_ONE_CLASS[:3] and average != "binary":
        found["variant"] = str(average)
        changed += ["labels"] * (options.get("labels") is not None)
    elif metric in _OF_ONE_CLASS:
        found["positive"] = _side(options.get("pos_label"), actual)
    return {**{name: value for name, value in found.items() if value}, "changed_by": changed}


def of_scorer(name: str, scoring: Any, options: Mapping[str, Any], actual: Any) -> dict[str, Any]:
    """A scorer holds the arguments of its metric. `options` are those of the call."""
    if isinstance(scoring, str):
        with suppress(KeyError, ValueError):
            scoring = sys.modules["sklearn.metrics"].get_scorer(scoring)
    return of_metric(name, {**getattr(scoring, "_kwargs", {}), **options}, actual)


def _side(positive: Any, actual: Any) -> str | None:
    """Which of two classes counts. Its place in their order is recorded, as its name is data."""
    labels, positive = np.asarray(actual), 1 if positive is None else positive
    with suppress(TypeError):
        if np.any(labels < positive):
            return "last"
        if np.any(labels > positive):
            return "first"
    return None
