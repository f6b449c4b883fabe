"""The metrics that a recheck can compute. Where a name has several meanings, each is listed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from sklearn import metrics

from replaudit.probes.samples import Floats

Formula = Callable[[Floats, Floats], Any]

AVERAGES = ("macro", "weighted", "micro", "ovo")


@dataclass(frozen=True)
class Metric:
    """`takes` says what is set against the labels. A meaning is named as code asks for it."""

    name: str
    takes: Literal["classes", "ranks", "chances", "numbers"]
    meanings: dict[str, Formula]
    higher_is_better: bool = True


def _by_class(formula: Callable[..., Any]) -> dict[str, Formula]:
    def of_class(pick: Callable[[Floats], Any]) -> Formula:
        return lambda y, p: formula(y, p, labels=[pick(y)], average="macro", zero_division=0)

    return {
        "last": of_class(np.max),
        "first": of_class(np.min),
        **{name: partial(formula, average=name, zero_division=0) for name in AVERAGES[:3]},
    }


def _correlation(y: Floats, p: Floats) -> Any:
    return np.corrcoef(y, p)[0, 1]


def _auc(y: Floats, p: Floats, **options: str) -> Any:
    if p.ndim > 1:
        return metrics.roc_auc_score(y, p, **{"multi_class": "ovr", **options})
    # From ranks, as an interval takes hundreds of scores and scikit-learn checks each one's input.
    positive = y == y.max()
    count = int(positive.sum())
    if len(np.unique(y)) != 2:
        return np.nan
    _, level, ties = np.unique(p, return_inverse=True, return_counts=True)
    ranks = (ties.cumsum() - (ties - 1) / 2)[level]
    return (ranks[positive].mean() - (count + 1) / 2) / (len(y) - count)


def _one(name: str, takes: Any, formula: Formula, higher_is_better: bool = True) -> Metric:
    return Metric(name, takes, {"": formula}, higher_is_better)


_KNOWN = (
    _one("accuracy", "classes", lambda y, p: np.mean(y == p)),
    _one("error rate", "classes", lambda y, p: np.mean(y != p), False),
    _one("balanced accuracy", "classes", metrics.balanced_accuracy_score),
    _one("cohen kappa", "classes", metrics.cohen_kappa_score),
    _one("matthews corrcoef", "classes", metrics.matthews_corrcoef),
    Metric("f1", "classes", _by_class(metrics.f1_score)),
    Metric("precision", "classes", _by_class(metrics.precision_score)),
    Metric("recall", "classes", _by_class(metrics.recall_score)),
    Metric("specificity", "classes", _by_class(metrics.recall_score)),
    Metric(
        "auc",
        "ranks",
        {
            "": _auc,
            "ovo": partial(_auc, multi_class="ovo"),
            "weighted": partial(_auc, average="weighted"),
        },
    ),
    _one(
        "average precision", "ranks", lambda y, p: metrics.average_precision_score(y == y.max(), p)
    ),
    _one("log loss", "chances", metrics.log_loss, False),
    _one("brier", "chances", lambda y, p: np.mean(((y == y.max()) - p) ** 2), False),
    _one("mse", "numbers", lambda y, p: np.mean((y - p) ** 2), False),
    _one("rmse", "numbers", lambda y, p: np.mean((y - p) ** 2) ** 0.5, False),
    _one("mae", "numbers", lambda y, p: np.mean(abs(y - p)), False),
    _one("mape", "numbers", lambda y, p: np.mean(abs((y - p) / y)), False),
    _one("median absolute error", "numbers", metrics.median_absolute_error, False),
    _one("explained variance", "numbers", metrics.explained_variance_score),
    _one("correlation", "numbers", _correlation),
    Metric("r2", "numbers", {"": metrics.r2_score, "corr": lambda y, p: _correlation(y, p) ** 2}),
)
METRICS = {metric.name: metric for metric in _KNOWN}
# The names of scikit-learn's scorers say how classes are averaged.
METRICS |= {
    f"{metric.name} {average}": replace(
        metric, name=f"{metric.name} {average}", meanings={"": formula}
    )
    for metric in _KNOWN
    for average, formula in metric.meanings.items()
    if average in AVERAGES
}
METRICS |= {"roc auc ovr": METRICS["auc"], "roc auc ovo": METRICS["auc ovo"]}
# A sum cannot be compared across sets of rows, so it is rechecked as a mean.
MEANS_OF_SUMS = {"hits": "accuracy", "misses": "error rate", "sse": "mse", "sae": "mae"}
