"""scikit-learn's transformers and selectors, and its functions that learn from rows."""

from __future__ import annotations

from functools import partial
from typing import Any

from ...lineage import tags
from ...lineage.algebra import Lineage, Tag, combine
from ...lineage.calls import Call, Follow, follows
from ...lineage.steps import learning, pending_steps
from ...modelling import models
from ...modelling.models import Model
from ...recording import places
from ...recording.data_kinds import is_data, length, np, shape, width
from ...replay import capsules
from ..operations import arithmetic, fallback
from . import estimators, own_transformers, transformers

_SCALINGS = "scale minmax_scale maxabs_scale robust_scale quantile_transform power_transform"
_MOST_BATCHES = 15
_FILTERS = "f_classif f_regression r_regression chi2 mutual_info_classif mutual_info_regression"


def _inputs(call: Call, features: Any) -> list[Lineage]:
    tag = call.upright(features)
    return tag.spread(width(features)) if len(tag.columns) > 1 else list(tag.columns)


def with_steps(call: Call, model: Model) -> Model:
    """Note what a transformer learned in the call that fitted it."""
    estimator, features = call.subject, call.argument(1, *estimators.DATA)
    for step in estimators.steps_of(estimator)[:-1]:
        models.table.drop(step)  # A pipeline fits these very objects anew.
    is_step = hasattr(estimator, "transform") or not model.fit
    if not is_step or places.is_study(estimator.fit):
        return model
    seen = Tag(length(features), (model.handed.outcome, *_inputs(call, features)))
    weights = [each for each in [call.kwargs.get("sample_weight")] if is_data(each)]
    kept = models.weighted_rows(weights)
    outcome, *columns = (seen if kept is None else seen.take(kept)).columns
    learned = transformers.learn(estimator, columns, outcome)
    for path, earlier in _learned_by_path(estimator).items() if call.name == "partial_fit" else ():
        learned[path] = (*earlier[-_MOST_BATCHES:], *learned.get(path, ()))
    own = [each for part in learned.values() for each in part]
    capsules.of_step(estimator, features, call.argument(2, "y"), own)
    if own and transformers.is_selector(estimator) and transformers.uses_outcome(estimator):
        support = estimator.get_support()
        if len(support) == len(columns):
            own[-1].offered([column for column, is_kept in zip(columns, support) if is_kept])
    return model._replace(steps=learned)


def _learned_by_path(step: Any) -> dict[str, Any]:
    model = estimators.model_of(step)
    inner = models.table.get(step.estimator) if getattr(step, "prefit", False) else None
    if inner:
        name = type(step).__name__
        return {f":{name}": models.weights(inner, name)}
    return (model and model.steps) or {}


def learned_by(step: Any) -> list[Any]:
    return [each for own in _learned_by_path(step).values() for each in own]


def _filled_nothing(step: Any, given: Any, made: Any) -> bool:
    if not (type(step).__name__.endswith("Imputer") and getattr(step, "copy", False)):
        return False
    try:
        return bool(np.array_equal(given, made))
    except (TypeError, ValueError):
        return False  # Missing values and sparse tables may refuse to be compared.


def prepare_transform(call: Call) -> Follow:
    features = call.argument(1, *estimators.DATA)
    if not is_data(features):
        return fallback.unknown
    if not estimators.is_nested():
        call.originate(features)
    watch = own_transformers.StepWatcher(call, features, estimators.parts_of(call.subject))
    return partial(_transform, watch, features)


def _transform(watch: own_transformers.StepWatcher, features: Any, call: Call) -> Tag | None:
    step = call.subject
    watch.close()
    if places.is_study(getattr(step, "transform", None)) and tags.get(call.result):
        return None
    if call.name.startswith("fit_") and not (estimators.is_frozen(step) or estimators.is_nested()):
        model = Model(length(features), call.rows(call.argument(2, "y")), call.rows(features))
        models.table.put(estimators.final_step(step), with_steps(call, model))
    tag = arithmetic.rowwise(call, features, blend=True)
    if not (tag and tag.has_rows and length(call.result) == length(features)):
        return tag
    same_width = shape(features) == shape(call.result)
    if call.name == "inverse_transform":
        apart = same_width and type(step).__name__.endswith(transformers.BY_COLUMN)
        return arithmetic.rowwise(call, features) if apart else tag
    known = {} if _filled_nothing(step, features, call.result) else _learned_by_path(step)

    def find_steps(path: str, part: Any, seen: Any) -> Any:
        if estimators.is_frozen(part):
            return learned_by(part)
        return known.get(path) or watch.learned_by(part, seen)

    given = _inputs(call, features)
    passed = zip(given, watch.passed_on(estimators.first_step(step), given))
    given = [column if is_used else Lineage() for column, is_used in passed]
    columns = transformers.transformed(step, given, find_steps, same_width)
    chosen = pending_steps.of_chosen_names(list(estimators.settings_by_name(step).values()))
    columns = [learning.applied(column, chosen, "select") for column in columns]
    if len(columns) != width(call.result):
        columns = [combine(columns)]
    made = Tag(tag.size, tuple(columns), selected=tag.selected)
    return made if type(step).__name__.endswith("Scaler") else arithmetic.altered(made)


def selected_columns(call: Call) -> Tag | None:
    """The mask or the names that a selector gives."""
    own = learned_by(call.subject) if transformers.is_selector(call.subject) else ()
    return learning.as_tag(length(call.result), own) if own else None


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


@follows("sklearn", "permutation_importance")
def rate_by_shuffling(call: Call) -> None:
    """The importances are learned from the rows that were shuffled, which need not be the fit's."""
    seen = [call.rows(call.argument(1, "X")), call.rows(call.argument(2, "y"))]
    own = learning.of(call.name, seen, across=True, only_picks=True)
    for each in own:
        each.extent = width(call.argument(1, "X"))
    for ratings in filter(is_data, call.result.values()):
        tags.put(ratings, learning.as_tag(length(ratings), own))
