"""scikit-learn's estimators, and any other object with `fit` and `predict`."""

from __future__ import annotations

from typing import Any

from .. import (
    arithmetic,
    capsules,
    draws,
    elements,
    lessons,
    models,
    places,
    samples,
    scores,
    summaries,
    tags,
)
from ..calls import RECOGNISERS, Call, Follow, prepares
from ..lineage import Lineage, Tag, vector
from ..models import Model
from ..splicing import concatenate
from ..values import is_data, kind, length, np, package_of, width
from . import conventions, imblearn
from .estimators import (
    DATA,
    final_step,
    is_classifier,
    is_nested,
    out_of_bag_metric,
    own_scoring,
    scored_metric,
    settings_of,
    signed,
    terms_of,
)
from .sklearn_steps import all_lessons, support, transform, with_steps

_WEIGHTS = ("feature_importances_", "scores_", "pvalues_", "support_", "ranking_", "variances_")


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
        return lambda call: models.table.put(final_step(estimator), with_steps(call, model))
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
    models.table.put(inner, with_steps(call, model))
    samples.of_fit(model.fit, type(inner).__name__, data[1], features, is_classifier(estimator))
    capsules.of_fit(
        model.fit,
        settings,
        lambda: {
            "estimator": capsules.unfitted(estimator),
            "features": features,
            "outcome": data[1],
            "options": {
                **{k: v for k, v in call.kwargs.items() if k not in (*DATA, "Y")},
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
        return tag and lessons.teach(tag, all_lessons(estimator))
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
    options = {name: value for name, value in call.kwargs.items() if name not in DATA}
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
    scoring = call.subject if is_scorer else own_scoring(estimator)
    metric = scored_metric(scoring)
    weights = {"sample_weight": call.argument(3 + is_scorer, "sample_weight")}
    how = conventions.of_scorer(metric, scoring, weights, outcome)
    made = predictions(call, estimator, features, outcome=outcome) or vector(0, Lineage())
    again = _predicted_again(estimator, features) if metric == "accuracy" else None
    pair = None if again is None else (again, outcome)
    value = signed(scoring, call.result)
    scores.score(
        metric, value, length(outcome), made.whole, call.rows(outcome), pair, convention=how
    )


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
        return lambda call: lessons.teach(made, all_lessons(estimator))
    if name in _WEIGHTS:
        own = all_lessons(estimator) or (models.weights(model, name) if model.fit else ())
        return lambda call: lessons.held(vector(length(call.result), Lineage()), own)
    if model.fit and name in ("coef_", "intercept_"):
        return lambda call: models.coefficients(model, length(call.result))
    if model.fit and name in ("oob_prediction_", "oob_decision_function_"):
        return lambda call: models.fitted(model, "out-of-bag")
    if model.fit and name == "oob_score_":
        return lambda call: scores.score(
            out_of_bag_metric(estimator),
            call.result,
            model.rows,
            models.fitted(model, "out-of-bag").whole,
            model.outcome,
        )
    return None
