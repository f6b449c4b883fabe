"""scikit-learn's estimators and metrics, and any other object with `fit` and `predict`."""

from __future__ import annotations

from typing import Any

from .. import (
    arithmetic,
    capsules,
    draws,
    elements,
    lessons,
    models,
    origins,
    places,
    recovery,
    samples,
    scores,
    summaries,
    tags,
)
from ..calls import RECOGNISERS, Call, Follow, follows, prepares
from ..lineage import Lineage, Tag, combine, vector
from ..models import Model
from ..splicing import concatenate
from ..values import is_constant, is_data, kind, length, np, package_of, shape, width
from . import imblearn, transformers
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
_DATA = ("X", "x", "raw_documents", "Xt", "y")
_WEIGHTS = ("feature_importances_", "scores_", "pvalues_", "support_", "ranking_", "variances_")
_SCALINGS = "scale minmax_scale maxabs_scale robust_scale quantile_transform power_transform"
_FILTERS = "f_classif f_regression r_regression chi2 mutual_info_classif mutual_info_regression"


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
    return list(map(str, features.columns.tolist()[:64])) if kind(features) == "frame" else None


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
    if is_nested():
        return None
    if not is_data(features):
        if features is not None and _is_predictor(estimator) and not places.is_study(call.function):
            given = f"{package_of(type(features))}.{type(features).__name__}"
            places.gap(f"The recorder cannot follow the rows of a {given} into this fit.")
        return None
    call.originate(features, outcome)
    supervised = is_data(outcome) and _is_predictor(estimator)
    model = Model(length(features), call.rows(outcome), call.rows(features))
    if not supervised:
        return lambda call: models.table.put(final_step(estimator), _with_steps(call, model))
    position, earlier = draws.global_position(), models.last_fit
    random = np.random.get_state(legacy=False) if capsules.WANTED else None
    if call.name == "partial_fit":
        model = _continued(models.table.get(estimator), model)

    def follow(call: Call) -> None:
        if models.last_fit != earlier and places.is_study(call.function):
            return
        drew = draws.global_position() != position and _uses_randomness(estimator)
        drawn = draws.draw(f"{type(estimator).__name__}.fit", None) if drew else ()
        record_fit(call, model, drawn, random)

    return follow


def record_fit(call: Call, model: Model, drawn: tuple[int, ...], random: Any) -> None:
    estimator, features = call.subject, call.argument(1, "X", "x")
    data = [features, call.argument(2, "y", "Y"), call.argument(3, "sample_weight")]
    inner, terms = final_step(estimator), terms_of(features)
    settings = models.digest_of(settings_of(estimator), terms or width(features))
    model = models.fit(
        type(inner).__name__,
        model,
        [part for part in data if is_data(part) and length(part) == model.rows],
        terms=terms,
        settings=settings,
        draws=drawn,
    )
    models.table.put(inner, _with_steps(call, model))
    samples.of_fit(model.fit, type(inner).__name__, data[1], features, is_classifier(estimator))
    capsules.of_fit(
        model.fit,
        settings,
        lambda: {
            "estimator": capsules.unfitted(estimator),
            "features": features,
            "outcome": data[1],
            "options": {
                **{k: v for k, v in call.kwargs.items() if k not in (*_DATA, "Y")},
                **({} if data[2] is None else {"sample_weight": data[2]}),
            },
            "coefficients": capsules.coefficients(estimator),
            "random": random,
        },
    )
    summaries.of_estimator(model, inner, terms if inner is estimator else None)


def _continued(earlier: Model | None, batch: Model) -> Model:
    """A model that learns batch by batch has seen all of them."""
    if earlier is None:
        return batch
    seen = concatenate([Tag(m.rows, (m.outcome, m.features)) for m in (earlier, batch)])
    if seen.columns[0].strands:
        seen = seen.take(np.unique(seen.columns[0].strands[0].rows, return_index=True)[1])
    return Model(seen.size, seen.columns[0], seen.columns[1])


def predictions(call: Call, estimator: Any, features: Any, **asked: Any) -> Tag | None:
    """`asked` is what else a capsule should know of the call."""
    call.originate(features)
    model = models.table.get(final_step(estimator))
    if model and not model.fit:
        tag = arithmetic.rowwise(call, features, blend=True)
        return tag and lessons.teach(tag, _all_lessons(estimator))
    return models.predict(
        model.fit if model else 0,
        length(features),
        call.rows(features),
        capsule=lambda: {"features": features, **asked},
    )


def predict(call: Call) -> Tag | None:
    features, result = call.argument(1, "X", "x"), call.result
    if not is_data(features) or is_nested():
        return None
    own = tags.deep(result) if places.is_study(call.function) else None
    if own and own.whole.predicted and not models.table.get(call.subject):
        return None
    options = {name: value for name, value in call.kwargs.items() if name not in _DATA}
    tag = predictions(call, call.subject, features, method=call.name, options=options)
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
    made = predictions(call, estimator, features, outcome=outcome) or vector(0, Lineage())
    again = _predicted_again(estimator, features) if metric == "accuracy" else None
    pair = None if again is None else (again, outcome)
    value = signed(scoring, call.result)
    scores.score(metric, value, length(outcome), made.whole, call.rows(outcome), pair)


def _inputs(call: Call, features: Any) -> list[Lineage]:
    tag = call.upright(features)
    return tag.spread(width(features)) if len(tag.columns) > 1 else list(tag.columns)


def _with_steps(call: Call, model: Model) -> Model:
    """Note what a transformer learned in the call that fitted it."""
    estimator, features = call.subject, call.argument(1, *_DATA)
    steps: Any = getattr(estimator, "__dict__", {}).get("steps")
    for _, step in steps[:-1] if kind(steps) == "list" else ():
        models.table.drop(step)  # A pipeline fits these very objects anew.
    is_step = hasattr(estimator, "transform") or not model.fit
    if not is_step or places.is_study(estimator.fit):
        return model
    learned = transformers.learn(estimator, _inputs(call, features), model.outcome)
    own = [lesson for part in learned.values() for lesson in part]
    capsules.of_step(estimator, features, call.argument(2, "y"), own)
    return model._replace(steps=learned)


def _lessons_of(step: Any) -> dict[str, Any]:
    model = models.table.get(final_step(step))
    inner = models.table.get(step.estimator) if getattr(step, "prefit", False) else None
    if inner:
        name = type(step).__name__
        return {f":{name}": models.weights(inner, name)}
    return (model and model.steps) or {}


def _all_lessons(step: Any) -> list[Any]:
    return [lesson for own in _lessons_of(step).values() for lesson in own]


def _filled_nothing(step: Any, given: Any, made: Any) -> bool:
    if not (type(step).__name__.endswith("Imputer") and getattr(step, "copy", False)):
        return False
    try:
        return bool(np.array_equal(given, made))
    except (TypeError, ValueError):
        return False  # Missing values and sparse tables may refuse to be compared.


def transform(call: Call) -> Tag | None:
    features, step = call.argument(1, *_DATA), call.subject
    if not is_data(features):
        return recovery.unknown(call)
    if places.is_study(getattr(step, "transform", None)) and tags.get(call.result):
        return None
    if not is_nested():
        call.originate(features)
        if call.name.startswith("fit_"):
            model = Model(length(features), call.rows(call.argument(2, "y")), call.rows(features))
            models.table.put(final_step(step), _with_steps(call, model))
    tag = arithmetic.rowwise(call, features, blend=True)
    if not (tag and tag.has_rows and length(call.result) == length(features)):
        return tag
    same_width = shape(features) == shape(call.result)
    if call.name == "inverse_transform":
        apart = same_width and type(step).__name__.endswith(transformers.BY_COLUMN)
        return arithmetic.rowwise(call, features) if apart else tag
    known = {} if _filled_nothing(step, features, call.result) else _lessons_of(step)
    columns = transformers.through(
        step, _inputs(call, features), lambda path, *_: known.get(path, ()), same_width
    )
    if len(columns) != width(call.result):
        columns = [combine(columns)]
    made = Tag(tag.size, tuple(columns), selected=tag.selected)
    return made if type(step).__name__.endswith("Scaler") else arithmetic.altered(made)


def support(call: Call) -> Tag | None:
    """The mask or the names that a selector gives."""
    own = _all_lessons(call.subject) if transformers.is_selector(call.subject) else ()
    return lessons.held(vector(length(call.result), Lineage()), own) if own else None


_METHODS: dict[str, Follow] = {
    **dict.fromkeys(
        ("predict", "predict_proba", "predict_log_proba", "decision_function"), predict
    ),
    **dict.fromkeys(("transform", "fit_transform", "inverse_transform", "fit_predict"), transform),
    "score_samples": transform,
    "staged_predict": predict_by_stage,
    "staged_predict_proba": predict_by_stage,
    "score": score,
    "fit_resample": imblearn.resample,
    "fit_sample": imblearn.resample,
    "get_support": support,
    "get_feature_names_out": support,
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
        made = vector(model.rows, model.features)
        return lambda call: lessons.teach(made, _all_lessons(estimator))
    if name in _WEIGHTS:
        own = _all_lessons(estimator) or (models.weights(model, name) if model.fit else ())
        return lambda call: lessons.held(vector(length(call.result), Lineage()), own)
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


@follows("sklearn", _SCALINGS)
def scale(call: Call) -> Tag | None:
    return arithmetic.standardised(call, call.kwargs.get("axis", 0))


@follows("sklearn", "normalize")
def normalize(call: Call) -> Tag | None:
    is_single = is_data(call.result) and not isinstance(call.result, tuple)
    return arithmetic.standardised(call, call.kwargs.get("axis", 1)) if is_single else call.lost()


@follows("sklearn", _FILTERS)
def filter_statistic(call: Call) -> Tag | None:
    return arithmetic.statistic(call, call.argument(0, "X"), call.argument(1, "y"), across=True)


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
            return lambda call: arithmetic.rowwise(call, call.subject, call.name != "binarize")
    return recovery.unknown if call.is_traced() else None
