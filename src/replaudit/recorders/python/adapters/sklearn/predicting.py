"""scikit-learn's estimators, and any other object with `fit` and `predict`."""

from __future__ import annotations

import sys
from functools import partial
from typing import Any

from ...blinding import pins
from ...blinding import predictions as compared
from ...lineage import elements, scalar_tags, tags
from ...lineage.algebra import Lineage, Tag, combine, lose, vector
from ...lineage.calls import RECOGNISERS, Call, Follow
from ...lineage.pandas_labels import by_name
from ...lineage.steps import learning
from ...modelling import arguments, models, scores, training
from ...recording import places
from ...recording.data_kinds import is_data, kind, length
from ...recording.overhearing import Overheard
from .. import imblearn
from ..operations import arithmetic
from . import metric_conventions
from .estimators import DATA, is_nested, model_of, own_scoring, scored_metric, signed
from .fit_arguments import OFFSETS, split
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
    model = model_of(estimator) or training.wrapped.get(estimator)
    if model and not model.fit:
        if model.outcome.predicted:
            return vector(length(features), model.outcome)
        tag = arithmetic.rowwise(call, features, blend=True)
        return tag and learning.apply_to(tag, learned_by(estimator))
    if training.may_have_held_out(estimator, call.rows(features)):
        what = f"{type(estimator).__name__}.fit(), which may hold out some of its rows,"
        return vector(length(features), models.unfollowed(what, predicted=True))
    return models.predict(
        model.fit if model else 0,
        length(features),
        _columns(call, features, model.named if model else (), among=False),
        capsule=lambda: {"features": features, **asked},
    )


def _is_seen_inside(call: Call) -> bool:
    """Whether what was traced inside the study's own method is all that there is to say of it."""
    estimator, own = call.subject, tags.get_nested(call.result)
    if training.is_running(estimator):
        return True
    if kind(call.result) == "scalar":
        # The estimator's own `predict` goes through its rows, and stands for them all.
        whole = getattr(getattr(estimator, "predict", None), "__code__", None)
        if any(frame.f_code is whole for frame in places.study_frames()):
            return True
        own = scalar_tags.result
    model = models.table.get(estimator)
    if model and model.fit:
        return False
    if not (own and own.whole.predicted):
        return not (hasattr(estimator, "fit") or training.wrapped.get(estimator))
    return not (own.whole.lost and training.wrapped.get(estimator))


def predict(call: Call) -> Tag | None:
    first, features = next(iter(arguments.named(call).items()), ("", None))
    if any(name in call.kwargs for name in ("X", "x")):
        first = "X" if "X" in call.kwargs else "x"
        features = call.kwargs[first]
    result = call.result
    if not is_data(features) or is_nested():
        return None
    if places.is_study(call.function):
        if _is_seen_inside(call):
            return None
        model, row = model_of(call.subject), call.tag_or_empty(features)
        if model and model.fit and kind(result) == "scalar" and elements.is_record(features, row):
            call.overrules = True
            return models.predict(model.fit, 1, row.whole)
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


def score_table(call: Call, table: Any, metric: str = "score") -> None:
    """The score of a model that finds its outcome in the table by name."""
    model = model_of(call.subject)
    names = model.named if model else ()
    table = next(iter(arguments.named(call).values())) if table is None else table
    made = predictions(call, call.subject, table) or vector(0, Lineage())
    actual = _columns(call, table, names, among=True)
    scores.score(metric, call.result, length(table), made.whole, actual)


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
        score_table(call, features)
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
_TRAINING = ("train", "learn", "train_model", "fit_model", "estimate")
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


def _trains(call: Call) -> bool:
    """Whether this is the fit of one of the study's classes under another name."""
    if not (call.is_method and places.is_study(call.function) and hasattr(call.subject, "predict")):
        return False
    features, outcome, _ = split(arguments.named(call))
    is_pair = is_data(features) and is_data(outcome) and length(features) == length(outcome)
    return is_pair and kind(outcome) != "frame" and not training.is_running(call.subject)


def recognise(call: Call) -> Follow | None:
    """Any object with a `fit` method is taken for an estimator."""
    follow = _METHODS.get(call.name) or (predict if call.name.startswith("predict_") else None)
    if call.name in _TRAINING and _trains(call):
        return prepare_fit(call)
    if follow is None and call.name not in ("fit", "partial_fit", "score", *_TRANSFORMING):
        return None
    if not call.is_method or call.owner == "statsmodels":
        return None
    if not (hasattr(call.subject, "fit") or (follow is predict and places.is_study(call.function))):
        return None
    if call.name in ("fit", "partial_fit"):
        return prepare_fit(call)
    # What the study's own methods do with rows is seen inside them.
    if places.is_study(call.function) and follow is not predict:
        return None
    return prepare_score(call) if call.name == "score" else follow or prepare_transform(call)


RECOGNISERS.append(recognise)
