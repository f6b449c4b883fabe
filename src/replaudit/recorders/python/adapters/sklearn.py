"""scikit-learn's estimators and metrics, and any other object with `fit` and `predict`."""

from __future__ import annotations

from typing import Any

from .. import (
    arithmetic,
    draws,
    elements,
    models,
    origins,
    places,
    recovery,
    scores,
    summaries,
    tags,
)
from ..calls import RECOGNISERS, Call, Follow, prepares
from ..lineage import Lineage, Tag, concatenate, vector
from ..models import Model
from ..values import is_constant, is_data, kind, length, np, package_of, shape, width
from .datasets import from_sklearn

METRICS = {
    "accuracy": "accuracy",
    "zero_one_loss": "error rate",
    "roc_auc": "auc",
    "mean_squared_error": "mse",
    "root_mean_squared_error": "rmse",
    "mean_absolute_error": "mae",
    "mean_absolute_percentage_error": "mape",
    "brier": "brier",
    "brier_score_loss": "brier",
}
_ONE_TO_ONE = ("Scaler", "SimpleImputer", "OrdinalEncoder", "Binarizer", "PowerTransformer")


def metric_name(name: str) -> str:
    name = name[4:] if name.startswith("neg_") else name
    name = name[:-6] if name.endswith("_score") else name
    return METRICS.get(name, name.replace("_", " "))


def final_step(estimator: Any) -> Any:
    """The model at the end of pipelines and searches."""
    while True:
        members = getattr(estimator, "__dict__", {})
        if members.get("best_estimator_") is not None:
            estimator = members["best_estimator_"]
        elif kind(members.get("steps")) == "list" and members["steps"]:
            estimator = members["steps"][-1][1]
        else:
            return estimator


def is_classifier(estimator: Any) -> bool:
    inner = final_step(estimator)
    if "estimator" in vars(inner) and "cv" in vars(inner) and "scoring" in vars(inner):
        return is_classifier(inner.estimator)
    names = [cls.__name__ for cls in type(inner).__mro__]
    return "ClassifierMixin" in names or "classes_" in vars(inner)


def default_metric(estimator: Any, scoring: Any = None) -> str:
    scoring = scoring or getattr(estimator, "__dict__", {}).get("scoring")
    if scoring is None:
        return "accuracy" if is_classifier(estimator) else "r2"
    function = getattr(scoring, "_score_func", scoring)
    return metric_name(
        scoring if isinstance(scoring, str) else getattr(function, "__name__", "score")
    )


def signed(scoring: Any, value: Any) -> Any:
    """scikit-learn negates losses, so that more is always better."""
    negated = str(scoring).startswith("neg_") or getattr(scoring, "_sign", 1) == -1
    return -value if negated and value is not None else value


def settings_of(value: Any) -> Any:
    if kind(value) == "list":
        return [settings_of(item) for item in value[:64]]
    if hasattr(value, "get_params") and not isinstance(value, type):
        own = {k: v for k, v in vars(value).items() if k[0] != "_" and k[-1] != "_"}
        return type(value).__name__, {name: settings_of(v) for name, v in own.items()}
    return value if kind(value) in ("scalar", "dict") else type(value).__name__


def terms_of(features: Any) -> list[str] | None:
    return [str(name) for name in features.columns[:64]] if kind(features) == "frame" else None


def is_nested() -> bool:
    """Whether scikit-learn called the study's code. Its outermost call is what gets recorded."""
    return "sklearn" in places.calling_packages()


def _is_predictor(estimator: Any) -> bool:
    return any(hasattr(estimator, name) for name in ("predict", "decision_function"))


def _uses_randomness(estimator: Any) -> bool:
    """Some solvers draw a seed that they do not use."""
    members = getattr(final_step(estimator), "__dict__", {})
    return "kernel" not in members or members.get("probability") is True


def prepare_fit(call: Call) -> Follow | None:
    estimator = call.subject
    features, outcome = call.argument(1, "X", "x"), call.argument(2, "y", "Y")
    if not is_data(features) or is_nested():
        return None
    call.originate(features, outcome)
    supervised = is_data(outcome) and _is_predictor(estimator)
    model = Model(length(features), call.rows(outcome), call.rows(features))
    if not supervised:
        return lambda call: models.table.put(final_step(estimator), model)
    position, earlier = draws.global_position(), models.last_fit
    if call.name == "partial_fit":
        model = _continued(models.table.get(estimator), model)

    def follow(call: Call) -> None:
        if models.last_fit != earlier and places.is_study(call.function):
            return
        drew = draws.global_position() != position and _uses_randomness(estimator)
        record_fit(call, model, draws.draw(f"{type(estimator).__name__}.fit", None) if drew else ())

    return follow


def record_fit(call: Call, model: Model, drawn: tuple[int, ...]) -> None:
    estimator, features = call.subject, call.argument(1, "X", "x")
    data = [features, call.argument(2, "y", "Y"), call.argument(3, "sample_weight")]
    inner, terms = final_step(estimator), terms_of(features)
    model = models.fit(
        type(inner).__name__,
        model,
        [part for part in data if is_data(part) and length(part) == model.rows],
        terms=terms,
        settings=models.digest_of(settings_of(estimator), terms or width(features)),
        draws=drawn,
    )
    models.table.put(inner, model)
    summaries.of_estimator(model, inner, terms if inner is estimator else None)


def _continued(earlier: Model | None, batch: Model) -> Model:
    """A model that learns batch by batch has seen all of them."""
    if earlier is None:
        return batch
    seen = concatenate([Tag(m.rows, (m.outcome, m.features)) for m in (earlier, batch)])
    if seen.columns[0].strands:
        seen = seen.take(np.unique(seen.columns[0].strands[0].rows, return_index=True)[1])
    return Model(seen.size, seen.columns[0], seen.columns[1])


def predictions(call: Call, estimator: Any, features: Any) -> Tag | None:
    call.originate(features)
    model = models.table.get(final_step(estimator))
    if model and not model.fit:
        return arithmetic.rowwise(call, features, blend=True)
    return models.predict(model.fit if model else 0, length(features), call.rows(features))


def predict(call: Call) -> Tag | None:
    features, result = call.argument(1, "X", "x"), call.result
    if not is_data(features) or is_nested():
        return None
    own = tags.deep(result) if places.is_study(call.function) else None
    if own and own.whole.predicted and not models.table.get(call.subject):
        return None
    tag = predictions(call, call.subject, features)
    if kind(result) == "list" and result and is_data(result[0]) and len(result) != length(features):
        for part in result:
            tags.put(part, tag)
        return None
    return tag if is_data(result) and length(result) == length(features) else call.lost()


def predict_by_stage(call: Call) -> None:
    made = predictions(call, call.subject, call.argument(1, "X"))
    elements.streams.put(call.result, elements.Stream(lambda *_: made))


def _predicted_again(estimator: Any, features: Any) -> Any:
    """`score` does not return its predictions. They are made again where nothing could show."""
    inner = final_step(estimator)
    members = vars(inner)
    harmless = package_of(type(inner)) == "sklearn" and not members.get("verbose")
    if not harmless or members.get("strategy") in ("stratified", "uniform"):
        return None
    steps = [step for _, step in vars(estimator).get("steps", ())]
    if any(package_of(type(step)) != "sklearn" or "func" in vars(step) for step in steps):
        return None
    repeat = places.Repeat("table")
    repeat.note(0)
    return None if repeat.enough else estimator.predict(features)


def score(call: Call) -> None:
    """`estimator.score(X, y)`, or `scorer(estimator, X, y)`."""
    is_scorer = call.name == "__call__"
    estimator = call.argument(1, "estimator") if is_scorer else call.subject
    features = call.argument(1 + is_scorer, "X")
    outcome = call.argument(2 + is_scorer, "y", "y_true")
    model = models.table.get(final_step(estimator))
    if not is_data(outcome) or is_nested() or (model and not model.fit):
        return
    call.originate(features, outcome)
    scoring = call.subject if is_scorer else vars(estimator).get("scoring")
    if kind(scoring) in ("list", "dict"):
        scoring = estimator.refit
    metric = default_metric(estimator, scoring)
    made = predictions(call, estimator, features) or vector(0, Lineage())
    again = _predicted_again(estimator, features) if metric == "accuracy" else None
    pair = None if again is None else (again, outcome)
    value = signed(scoring, call.result)
    scores.score(metric, value, length(outcome), made.whole, call.rows(outcome), pair)


def transform(call: Call) -> Tag | None:
    features, step = call.argument(1, "X", "y", "raw_documents", "Xt"), call.subject
    if not is_data(features):
        return recovery.unknown(call)
    if not is_nested():
        call.originate(features)
    tag = arithmetic.rowwise(call, features, not type(step).__name__.endswith(_ONE_TO_ONE))
    source = call.tag(features)
    if (
        tag
        and source
        and tag.has_rows
        and hasattr(step, "get_support")
        and "inverse" not in call.name
    ):
        kept = source.spread(width(features))
        return tag.holding(kept[position] for position in step.get_support(indices=True))
    return tag


def _resample(call: Call) -> None:
    """imbalanced-learn's samplers say which rows they kept, unless they made new ones."""
    kept = getattr(call.subject, "sample_indices_", None)
    for value, result in zip(call.args[1:], call.result):
        tag = call.upright(value)
        is_known = kept is not None and len(kept) == length(result)
        lost = call.lost(reordered=True)._replace(size=length(result))
        tags.put(result, tag.take(kept) if is_known else lost)


_METHODS: dict[str, Follow] = {
    **dict.fromkeys(
        ("predict", "predict_proba", "predict_log_proba", "decision_function"), predict
    ),
    **dict.fromkeys(("transform", "fit_transform", "inverse_transform", "fit_predict"), transform),
    "score_samples": transform,
    "staged_predict": predict_by_stage,
    "staged_predict_proba": predict_by_stage,
    "score": score,
    "fit_resample": _resample,
}


def recognise(call: Call) -> Follow | None:
    """Any object with a `fit` method is taken for an estimator."""
    if call.name not in _METHODS and call.name not in ("fit", "partial_fit"):
        return None
    if not call.is_method or call.owner == "statsmodels" or not hasattr(call.subject, "fit"):
        return None
    if call.name in ("fit", "partial_fit"):
        return prepare_fit(call)
    # What the study's own methods do with rows is seen inside them.
    follow = _METHODS[call.name]
    return None if places.is_study(call.function) and follow is not predict else follow


RECOGNISERS.append(recognise)


@prepares("sklearn", "getattr")
def attribute(call: Call) -> Follow | None:
    estimator, name = call.args
    model = models.table.get(estimator)
    if model is None:
        return None
    if name in ("labels_", "embedding_"):
        return lambda call: vector(model.rows, model.features)
    if model.fit and name in ("coef_", "intercept_"):
        return lambda call: models.coefficients(model, length(call.result))
    if model.fit and name in ("oob_prediction_", "oob_decision_function_"):
        return lambda call: models.fitted(model, "out-of-bag")
    if model.fit and name == "oob_score_":
        return lambda call: scores.score(
            default_metric(estimator),
            call.result,
            model.rows,
            models.fitted(model, "out-of-bag").whole,
            model.outcome,
        )
    return None


def measure(call: Call) -> None:
    actual = call.argument(0, "y_true", "labels_true", "y1")
    predicted = call.argument(1, "y_pred", "y_score", "y_prob", "y_proba", "probas_pred", "y2")
    if not (is_data(actual) and is_data(predicted)) or is_nested():
        return
    if length(actual) != length(predicted) or len(shape(actual)) > len(shape(predicted)) + 1:
        return
    if origins.is_new(call.tag(predicted)) and is_constant(predicted):
        return  # A constant baseline was made for no rows in particular.
    call.originate(actual, predicted)
    name = "confusion_matrix" if call.name == "from_predictions" else call.name
    metric = metric_name(name)
    if metric == "mse" and call.kwargs.get("squared") is False:
        metric = "rmse"
    if metric == "accuracy" and call.kwargs.get("normalize") is False:
        metric = "hits"
    sides = call.rows(predicted), call.rows(actual)
    scores.score(metric, call.result, length(actual), *sides, pair=(predicted, actual))


_NOT_SCORES = ("pairwise", "cluster", "_scorer")


def _from_estimator(call: Call) -> None:
    estimator, features, outcome = (
        call.argument(n, key) for n, key in enumerate(("estimator", "X", "y"))
    )
    if is_data(outcome) and "Display" in type(call.result).__name__:
        made = predictions(call, estimator, features) or vector(0, Lineage())
        metric = "confusion matrix" if "Confusion" in type(call.result).__name__ else "curve"
        scores.score(metric, None, length(outcome), made.whole, call.rows(outcome))


@prepares("sklearn", "*")
def other(call: Call) -> Follow | None:
    """Functions are told apart by their modules, so that each new one is known."""
    module = str(getattr(call.function, "__module__", ""))
    if call.name == "__call__" and hasattr(call.subject, "_score_func"):
        return score
    if call.name == "from_estimator" and ".metrics" in module:
        return _from_estimator
    if not call.is_method and not isinstance(call.function, type):
        is_metric = ".metrics" in module or call.name == "calibration_curve"
        if is_metric and call.name != "auc" and not any(part in module for part in _NOT_SCORES):
            return measure
        if ".datasets" in module:
            return from_sklearn
        if ".preprocessing" in module and call.is_traced():
            return lambda call: arithmetic.rowwise(call, call.subject, blend=True)
    return recovery.unknown if call.is_traced() else None
