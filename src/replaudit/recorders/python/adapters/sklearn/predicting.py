"""scikit-learn's estimators, and any other object with `fit` and `predict`."""

from __future__ import annotations

import sys
from functools import partial
from typing import Any

from ...blinding import pins
from ...blinding import predictions as compared
from ...lineage import elements, tags
from ...lineage.algebra import Lineage, Tag, combine, lose, vector
from ...lineage.calls import RECOGNISERS, Call, Follow
from ...lineage.pandas_labels import by_name
from ...lineage.steps import learning
from ...modelling import arguments, models, scores
from ...recording import places
from ...recording.data_kinds import is_data, kind, length
from ...recording.overhearing import Overheard
from .. import imblearn
from ..operations import arithmetic
from . import metric_conventions
from .estimators import DATA, is_nested, model_of, own_scoring, scored_metric, signed
from .fit_arguments import OFFSETS
from .fitting import prepare_fit
from .preprocessing import learned_by, prepare_transform, selected_columns

# Times and percentiles are columns of the result, and the others have a value for each row.
_OF_PREDICTIONS = (*OFFSETS, "times", "conditional_after", "quantiles", "sample_weight")


def _columns(call: Call, table: Any, names: tuple[str, ...], among: bool) -> Lineage:
    """The lineage of a table's columns that are among the names, or of those that are not."""
    if not names or kind(table) != "frame":
        return Lineage() if among else call.rows(table)
    known = by_name(table, call.tag_or_empty(table))
    return combine([c for name, c in known.items() if (name in names) == among] or [Lineage()])


def predictions(call: Call, estimator: Any, features: Any, **asked: Any) -> Tag | None:
    """`asked` is what else a capsule should know of the call."""
    call.originate(features)
    model = model_of(estimator)
    if model and not model.fit:
        if model.outcome.predicted:
            return vector(length(features), model.outcome)
        tag = arithmetic.rowwise(call, features, blend=True)
        return tag and learning.apply_to(tag, learned_by(estimator))
    return models.predict(
        model.fit if model else 0,
        length(features),
        _columns(call, features, model.named if model else (), among=False),
        capsule=lambda: {"features": features, **asked},
    )


def predict(call: Call) -> Tag | None:
    first, features = next(iter(arguments.named(call).items()), ("", None))
    if any(name in call.kwargs for name in ("X", "x")):
        first = "X" if "X" in call.kwargs else "x"
        features = call.kwargs[first]
    result = call.result
    if not is_data(features) or is_nested():
        return None
    own = tags.get_nested(result) if places.is_study(call.function) else None
    if own and own.whole.predicted and not models.table.get(call.subject):
        return None
    unknown = arguments.unknown_predictions(call, (first, *_OF_PREDICTIONS), length(features))
    if unknown:
        return unknown
    options = {name: value for name, value in call.kwargs.items() if name not in DATA}
    tag = predictions(call, call.subject, features, method=call.name, options=options)
    if kind(result) == "list" and result and is_data(result[0]) and len(result) != length(features):
        for part in result:
            tags.put(part, tag)
        return None
    if is_data(result) and length(result) == length(features):
        return tag
    return vector(length(result), lose(f"{call.name}()", [tag, *call.inputs()]))


def predict_by_stage(call: Call) -> None:
    made = predictions(call, call.subject, call.argument(1, "X"))
    elements.streams.put(call.result, elements.Stream(lambda *_: made))


def leaves(call: Call) -> Tag | None:
    """The leaves that rows fall into are features that a supervised step made."""
    model = model_of(call.subject)
    tag = arithmetic.rowwise(call, call.argument(1, "X"), blend=True)
    own = models.weights(model, type(call.subject).__name__) if model else ()
    return tag and learning.apply_to(tag, own)


def _score_table(call: Call, names: tuple[str, ...], table: Any) -> None:
    table = next(iter(arguments.named(call).values())) if table is None else table
    made = predictions(call, call.subject, table) or vector(0, Lineage())
    actual = _columns(call, table, names, among=True)
    scores.score("score", call.result, length(table), made.whole, actual)


def prepare_score(call: Call) -> Follow:
    """`score` does not return its predictions, which a confusion table or a blind rerun needs."""
    repeat = places.RepeatCounter("table")
    repeat.note(0)
    scoring = call.subject if call.name == "__call__" else own_scoring(call.subject)
    if repeat.enough or not (pins.WANTED or scored_metric(scoring).startswith("accuracy")):
        return partial(_score, {})
    call.function = hearing = Overheard(call.function)
    return partial(_score, hearing.made)


def _score(heard: dict[str, Any], call: Call) -> None:
    """`estimator.score(X, y)`, or `scorer(estimator, X, y)`."""
    is_scorer = call.name == "__call__"
    estimator = call.argument(1, "estimator") if is_scorer else call.subject
    features = call.argument(1 + is_scorer, "X")
    outcome = call.argument(2 + is_scorer, "y", "y_true")
    model = model_of(estimator)
    if model and model.named and not is_data(outcome):
        _score_table(call, model.named, features)
    if not is_data(outcome) or is_nested() or (model and not model.fit):
        return
    call.originate(features, outcome)
    scoring = call.subject if is_scorer else own_scoring(estimator)
    metric = scored_metric(scoring)
    weights = call.argument(3 + is_scorer, "sample_weight")
    how = metric_conventions.of_scorer(metric, scoring, {"sample_weight": weights}, outcome)
    made = predictions(call, estimator, features, outcome=outcome) or vector(0, Lineage())
    pair = scored_pair(heard, scoring, outcome)
    value = signed(scoring, call.result)
    sides = made.whole, call.rows(outcome)
    classes = metric.startswith("accuracy")
    scores.score(metric, value, length(outcome), *sides, pair, weights, classes, convention=how)


def scored_pair(heard: dict[str, Any], scoring: Any, outcome: Any) -> tuple[Any, Any] | None:
    """The predictions that a scorer asked for, and the labels. It follows their `predict` event."""
    if isinstance(scoring, str) and len(heard) > 1:
        scoring = sys.modules["sklearn.metrics"].get_scorer(scoring)
    asked = getattr(scoring, "_response_method", "predict")
    names = [*([asked] if isinstance(asked, str) else asked), *heard]
    made = next((heard[name] for name in names if name in heard), None)
    if not is_data(made) or length(made) != length(outcome):
        return None
    compared.save(made)
    return made, outcome


_TRANSFORMING = ("transform", "fit_transform", "inverse_transform", "fit_predict", "score_samples")
_METHODS: dict[str, Follow] = {
    **dict.fromkeys(("predict", "decision_function"), predict),
    "staged_predict": predict_by_stage,
    "staged_predict_proba": predict_by_stage,
    "staged_decision_function": predict_by_stage,
    "apply": leaves,
    "fit_resample": imblearn.resample,
    "fit_sample": imblearn.resample,
    "get_support": selected_columns,
    "get_feature_names_out": selected_columns,
}


def recognise(call: Call) -> Follow | None:
    """Any object with a `fit` method is taken for an estimator."""
    follow = _METHODS.get(call.name) or (predict if call.name.startswith("predict_") else None)
    if follow is None and call.name not in ("fit", "partial_fit", "score", *_TRANSFORMING):
        return None
    if not call.is_method or call.owner == "statsmodels" or not hasattr(call.subject, "fit"):
        return None
    if call.name in ("fit", "partial_fit"):
        return prepare_fit(call)
    # What the study's own methods do with rows is seen inside them.
    if places.is_study(call.function) and follow is not predict:
        return None
    return prepare_score(call) if call.name == "score" else follow or prepare_transform(call)


RECOGNISERS.append(recognise)
