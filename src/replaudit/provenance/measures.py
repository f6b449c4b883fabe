"""Make a score of what a recorder measured: its metric, its two sides, and how sure it is one."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from replaudit.provenance.events import Lineage, Measure, Measured, Score, Tentative
from replaudit.provenance.operations import kinds


class Metric(NamedTuple):
    name: str
    unfamiliar: bool = False
    tentative: Tentative | None = None


# By the kind of the values, as `operations.py` gives it, and by their reduction.
_BY_HAND = {
    "equal": {"mean": "accuracy", "sum": "hits"},
    "unequal": {"mean": "error rate", "sum": "misses"},
    "condition": {"mean": "rate", "sum": "count"},
    "filtered": {"mean": "rate", "sum": "count"},
    "squared": {"mean": "mse", "sum": "sse"},
    "absolute": {"mean": "mae", "sum": "sae", "median": "median absolute error"},
    "percentage": {"mean": "mape"},
    "likelihood": {"mean": "log loss", "sum": "log loss"},
    "difference": {
        "sd": "error sd", "variance": "error variance", "norm": "error norm", "length": "sse",
    },
}  # fmt: skip
_SIGNED = ("difference", "relative", "signed")
_AVERAGES = ("mean", "weighted mean", "sum", "count", "median", "max")

# These take predictions and data side by side. A library's function lends its own name.
_SIDE_BY_SIDE = {
    "none": Metric("comparison", True, "meeting"),
    "regression": Metric("calibration line", True, "meeting"),
    "pairs": Metric("pairwise comparison", True, "table"),
    "groups": Metric("table by group", True, "table"),
    "crosstab": Metric("confusion matrix", True, "table"),
    "summary": Metric("summary", True, "table"),
    "numbers": Metric("score", True),
}
_OF_TWO = {"crosstab": "confusion matrix", "correlation": "correlation"}

# What libraries call each metric, in lower case. Any other name stands as it is.
_SYNONYMS = {
    "accuracy": "acc confusionmatrix",
    "auc": "roc_aunp roc_aunu roc multiclass.roc roc.curve roc.glmnet colauc",
    "balanced accuracy": "bal_accuracy",
    "break-even point": "prbe",
    "brier": "brier_score_loss brier_class",
    "calibration": "cal",
    "calibration curve": "calibrationdisplay",
    "concordance": "concordance_survival",
    "confusion matrix": "confusionmatrixdisplay conf_mat_impl confusion.glmnet",
    "curve": "predictionerrordisplay",
    "det curve": "detcurvedisplay",
    "deviance": "assess.glmnet",
    "error rate": "zero_one_loss ce err error merror binary_error multi_error",
    "f1": "f f_meas f1score",
    "false positive rate": "fpr fall",
    "kappa": "kap cohen_kappa",
    "log loss": "logloss mlogloss binary_logloss multi_logloss mn_log_loss mxe",
    "mae": "mean_absolute_error meanabs l1",
    "mape": "mean_absolute_percentage_error",
    "mcc": "matthews_corrcoef phi mat",
    "median absolute error": "mdae",
    "miss rate": "fnr miss",
    "mse": "mean_squared_error l2",
    "pr auc": "aucpr",
    "precision": "prec ppv accuracy.meas",
    "precision-recall curve": "precision_recall_curve pr_curve precisionrecalldisplay",
    "r2": "rsq rsq_trad rsquare",
    "recall": "rec sens sensitivity tpr",
    "rmse": "root_mean_squared_error",
    "roc curve": "roccurvedisplay rch",
    "specificity": "spec tnr",
}
_NAMES = {other: name for name, others in _SYNONYMS.items() for other in others.split()}
_AFFIXES = re.compile(r"^neg_|^roc_(?=auc)|_ovr|(_score|_vec|\.default|\.formula)$")
# What some functions always mean by a metric that has several meanings.
_VARIANTS = {"r2": "determination", "r2_score": "determination", "rsq_trad_vec": "determination"}
_VARIANTS |= {"rsq_vec": "squared correlation", "mape_vec": "percent", "roc_aunp_vec": "weighted"}
_VARIANTS |= {"colAUC": "at least half", "roc.curve": "at least half"}
# An argument that makes one metric into another.
_CHANGED = {("mse", "squared"): "rmse", ("rmse", "squared"): "rmse"}
_CHANGED["accuracy", "normalize"] = "hits"
_WITHOUT_CUTOFF = ("auc", "pr auc", "log loss", "rmse", "break-even point", "roc curve")
_TABULATED = ("accuracy", "error rate", "confusion matrix", "classification report")


def score_of(measure: Measure) -> Score | None:
    """None if it measures no model's skill, as the standard error of an MSE does not."""
    values, against, convention = measure.values, measure.against, measure.convention
    if swapped := against.predicted and not values.predicted:
        values, against = against, values
    metric: Metric | None
    if measure.reduction == "metric":
        metric = Metric(_library_name(measure.function, measure.over))
    elif measure.reduction in (*_SIDE_BY_SIDE, *_OF_TWO):
        metric = _side_by_side(measure)
    else:
        metric, against = _summed_up(measure), values
    if metric is None:
        return None
    if convention:
        changes = [each for each in convention.changed_by if (metric.name, each) in _CHANGED]
        others = tuple(each for each in convention.changed_by if each not in changes)
        metric = Metric(_CHANGED[metric.name, changes[0]]) if changes else metric
        variant = _VARIANTS.get(measure.function, convention.variant)
        convention = replace(convention, swapped=swapped, changed_by=others, variant=variant)
    labels = _side(against, predicted=False)
    # What was passed as the labels may be another model's predictions, or may have been lost.
    if not (labels.strands or labels.lost or metric.tentative or against is values):
        labels = against
    shared = {name: getattr(measure, name) for name in Measured.__struct_fields__}
    shared["convention"] = convention
    if measure.value and measure.reduction == "length":
        shared["value"] *= measure.value
    crossed = any(strand.crossed for strand in values.strands)
    if crossed or metric.tentative or metric.name not in _TABULATED:
        shared["table"] = None
    return Score(
        **shared,
        metric=metric.name,
        predictions=_side(values, predicted=True) if values.predicted else values,
        labels=labels,
        by_hand=measure.reduction not in ("metric", "numbers"),
        unfamiliar=metric.unfamiliar,
        # One of the groups may be the new rows.
        tentative="meeting" if metric.tentative and measure.grouped else metric.tentative,
    )


def _side(lineage: Lineage, predicted: bool) -> Lineage:
    strands = tuple(strand for strand in lineage.strands if strand.predicted == predicted)
    lost = lineage.lost if lineage.lost and lineage.lost.predicted == predicted else None
    return replace(lineage, strands=strands, lost=lost)


def _library_name(function: str, over: str = "") -> str:
    """A curve is the same whichever of its two measures is drawn upwards."""
    stem = _AFFIXES.sub("", function.lower())
    name = _NAMES.get(stem, stem.replace("_", " "))
    if not over or name in _WITHOUT_CUTOFF:
        return name
    axes = {name, _library_name(over)}
    if axes & {"recall", "miss rate"} and axes & {"specificity", "false positive rate"}:
        return "roc curve"
    is_pair = axes & {"recall", "miss rate"} and "precision" in axes
    return "precision-recall curve" if is_pair else f"{name} curve"


def _side_by_side(measure: Measure) -> Metric | None:
    reduction, operands = measure.reduction, kinds(measure.operations)
    if reduction in _OF_TWO and sorted(operands) == ["data", "prediction"]:
        return Metric(_OF_TWO[reduction])
    # A table by group sets its keys against its values, and not one value against another.
    if reduction == "groups" and operands[-1:] != ("prediction",):
        is_keyed = operands[:1] == ("prediction",) and operands[-1] != "compared"
        reduction = reduction if is_keyed else "none"
    metric = _SIDE_BY_SIDE.get(reduction)
    return metric and metric._replace(name=measure.function or metric.name)


def _summed_up(measure: Measure) -> Metric | None:
    kind, reduction = "".join(kinds(measure.operations)), measure.reduction
    plain = {"count": "sum", "weighted mean": "mean"}.get(reduction, reduction)
    name = _BY_HAND.get(kind, {}).get(plain)
    # The spread or the skew of a model's own residuals describes the fit.
    is_own = "residual" in measure.operations and "prediction" not in measure.operations
    if name == "count" and _is_amount(measure):
        return Metric("total", True, "meeting")
    if name and not (is_own and kind == "difference" and name != "sse"):
        name = f"weighted {name}" if reduction == "weighted mean" else name
        # The rows that predictions rank first may as well be a subgroup to be described.
        return Metric(name, True, "sum") if kind == "filtered" else Metric(name)
    is_picked = measure.operations[-1:] in (("pick",), ("filter",))
    if is_picked or not (reduction in _AVERAGES or kind in _SIGNED):
        return None
    if is_own:
        return _SIDE_BY_SIDE["none"] if kind == "compared" else None
    lost = measure.values.lost
    if lost and lost.predicted and measure.operations == ("compared",) and reduction != "max":
        return Metric("score")  # Errors that were lost on the way must show as a gap.
    if not any(strand.predicted for strand in measure.values.strands):
        return None
    # A mean difference may as well be an estimate, and a count of rows one of outliers.
    if kind in _SIGNED and reduction in _AVERAGES:
        return Metric("signed error", True, "sum")
    return Metric("score", True, "sum" if reduction == "count" else None)


def _is_amount(measure: Measure) -> bool:
    """A total over the rows that predictions pick, which no count of those rows could reach."""
    if measure.operations[-1:] != ("pick",) or measure.value is None:
        return False
    return bool(measure.rows) and not 0 <= measure.value <= measure.rows
