"""The metrics that a recheck can compute. Where a name has several meanings, each is listed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from scipy.stats import rankdata
from sklearn import metrics

from replaudit.provenance.samples import Floats

Formula = Callable[[Floats, Floats], Any]

_AVERAGES = ("macro", "weighted", "micro")


@dataclass(frozen=True)
class Metric:
    """`takes` says what is set against the labels. `meanings` go by a convention's `variant`.

    Of two classes, a formula counts the last. `sided` says that it matters which that is.
    """

    name: str
    takes: Literal["classes", "ranks", "chances", "numbers"]
    meanings: dict[str, Formula]
    higher_is_better: bool = True
    sided: bool = False


def _by_class(name: str, formula: Callable[..., Any]) -> Metric:
    def of_last(y: Floats, p: Floats) -> Any:
        return formula(y, p, labels=[max(y.max(), p.max())], average="macro", zero_division=0)

    averages = {way: partial(formula, average=way, zero_division=0) for way in _AVERAGES}
    return Metric(name, "classes", {"": of_last, **averages}, sided=True)


def _specificity(y: Floats, p: Floats) -> Any:
    return np.mean(p[y == y.min()] == y.min())


def _mape(y: Floats, p: Floats) -> Any:
    return np.mean(abs((y - p) / y))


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
    return (rankdata(p)[positive].mean() - (count + 1) / 2) / (len(y) - count)


def _one(name: str, takes: Any, formula: Formula, higher_is_better: bool = True) -> Metric:
    return Metric(name, takes, {"": formula}, higher_is_better)


_KNOWN = (
    _one("accuracy", "classes", lambda y, p: np.mean(y == p)),
    _one("error rate", "classes", lambda y, p: np.mean(y != p), False),
    _one("balanced accuracy", "classes", metrics.balanced_accuracy_score),
    _one("kappa", "classes", metrics.cohen_kappa_score),
    _one("mcc", "classes", metrics.matthews_corrcoef),
    _by_class("f1", metrics.f1_score),
    _by_class("precision", metrics.precision_score),
    _by_class("recall", metrics.recall_score),
    Metric("specificity", "classes", {"": _specificity}, sided=True),
    Metric(
        "auc",
        "ranks",
        {
            "": _auc,
            **{way: partial(_auc, average=way) for way in _AVERAGES},
            "at least half": lambda y, p: 0.5 + abs(_auc(y, p) - 0.5),
            "ovo": partial(_auc, multi_class="ovo"),
            "ovo weighted": partial(_auc, multi_class="ovo", average="weighted"),
        },
        sided=True,
    ),
    Metric(
        "average precision",
        "ranks",
        {"": lambda y, p: metrics.average_precision_score(y == y.max(), p)},
        sided=True,
    ),
    _one("log loss", "chances", metrics.log_loss, False),
    Metric("brier", "chances", {"": lambda y, p: np.mean(((y == y.max()) - p) ** 2)}, False, True),
    _one("mse", "numbers", lambda y, p: np.mean((y - p) ** 2), False),
    _one("rmse", "numbers", lambda y, p: np.mean((y - p) ** 2) ** 0.5, False),
    _one("mae", "numbers", lambda y, p: np.mean(abs(y - p)), False),
    Metric("mape", "numbers", {"": _mape, "percent": lambda y, p: 100 * _mape(y, p)}, False),
    _one("median absolute error", "numbers", metrics.median_absolute_error, False),
    _one("explained variance", "numbers", metrics.explained_variance_score),
    _one("correlation", "numbers", _correlation),
    Metric(
        "r2",
        "numbers",
        {
            "determination": metrics.r2_score,
            "squared correlation": lambda y, p: _correlation(y, p) ** 2,
        },
    ),
)
METRICS = {metric.name: metric for metric in _KNOWN}
# The names of scikit-learn's scorers say how classes are averaged.
METRICS |= {
    f"{metric.name} {average}": replace(
        metric, name=f"{metric.name} {average}", meanings={"": formula}, sided=False
    )
    for metric in _KNOWN
    for average, formula in metric.meanings.items()
    if average in (*_AVERAGES, "ovo", "ovo weighted")
}
# A sum cannot be compared across sets of rows, so it is rechecked as a mean.
MEANS_OF_SUMS = {"hits": "accuracy", "misses": "error rate", "sse": "mse", "sae": "mae"}
