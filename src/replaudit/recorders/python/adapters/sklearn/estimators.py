"""What any estimator of scikit-learn's kind is made of, and how it scores itself."""

from __future__ import annotations

from typing import Any, Iterator

from ...lineage import pandas_labels
from ...modelling import arguments, models
from ...recording import places
from ...recording.data_kinds import attributes_of, has_named_columns, items_of, kind, package_of

# By the class that defines `score`.
_SCORED_AS_ASKED = ("BaseSearchCV", "LogisticRegressionCV", "RFECV")
_SCORED_BY_INNER = ("BaseSearchCV", "RFECV", "RFE", "SelfTrainingClassifier", "RANSACRegressor")
DATA = ("X", "x", "raw_documents", "Xt", "y")
"""The names of a method's first argument."""


def final_step(estimator: Any) -> Any:
    """The model at the end of pipelines and searches."""
    while True:
        members = attributes_of(estimator)
        if members.get("best_estimator_") is not None:
            estimator = members["best_estimator_"]
        elif kind(members.get("steps")) == "list" and members["steps"]:
            estimator = members["steps"][-1][1]
        elif is_frozen(estimator):
            estimator = members["estimator"]
        else:
            return estimator


def model_of(estimator: Any) -> models.Model | None:
    """What is known of the model at the end of pipelines and searches."""
    return models.table.get(final_step(estimator))


def steps_of(estimator: Any) -> list[Any]:
    """A pipeline's steps, and none of anything else."""
    steps: Any = attributes_of(estimator).get("steps")
    return [step[1] for step in steps if kind(step) == "list"] if kind(steps) == "list" else []


def first_step(estimator: Any) -> Any:
    """What gets the table that a pipeline, or a search around one, is given."""
    inner = [estimator.estimator] if is_search(estimator) else steps_of(estimator)
    return first_step(inner[0]) if inner else estimator


def is_frozen(estimator: Any) -> bool:
    """Whether this only wraps a fitted model, so that its own fit learns nothing."""
    name = type(estimator).__name__
    if name == "FixedThresholdClassifier":
        return is_frozen(estimator.estimator)
    return name == "FrozenEstimator"


def is_search(estimator: Any) -> bool:
    return any(cls.__name__ == "BaseSearchCV" for cls in type(estimator).__mro__)


def inner_model(estimator: Any) -> Any:
    """The model that gets a fit's arguments, also in a search that has not yet run."""
    inner = final_step(estimator)
    return inner_model(inner.estimator) if is_search(inner) else inner


def packages_of(value: Any) -> set[str]:
    return {package_of(cls) for cls in type(value).__mro__}


def settings_by_name(estimator: Any) -> dict[str, Any]:
    """The arguments of an estimator's constructor, as far as it keeps them under their names."""
    members = attributes_of(estimator)
    cls: Any = type(estimator)
    return {n: members[n] for n in arguments.parameters(cls) if n in members}


def parts_of(value: Any, depth: int = 12) -> Iterator[Any]:
    """An estimator and those that it was built from, with their splitters."""
    inner: Any = ()
    if kind(value) in ("list", "dict"):
        inner = items_of(value, 64)
    elif hasattr(type(value), "fit") or hasattr(type(value), "get_n_splits"):
        yield value
        inner = () if is_frozen(value) else settings_by_name(value).values()
    for part in inner if depth else ():
        if kind(part) != "scalar":
            yield from parts_of(part, depth - 1)


def candidates_of(estimator: Any) -> str | None:
    """A digest of the settings among which an estimator chooses, if it tunes itself."""
    while steps := steps_of(estimator):
        estimator = steps[-1]
    settings = settings_by_name(estimator)
    if "cv" not in settings or not type(estimator).__name__.endswith("CV"):
        return None
    own = {name: settings_of(value) for name, value in settings.items() if name != "cv"}
    return models.digest_of(type(estimator).__name__, own)


def is_classifier(estimator: Any) -> bool:
    inner = final_step(estimator)
    if "estimator" in vars(inner) and "cv" in vars(inner) and "scoring" in vars(inner):
        return is_classifier(inner.estimator)
    names = [cls.__name__ for cls in type(inner).__mro__]
    return "ClassifierMixin" in names or "classes_" in vars(inner)


def own_scoring(estimator: Any) -> Any:
    """What `score` computes. Most estimators with a `scoring` use that only while they fit."""
    members = attributes_of(estimator)
    owner = next((cls.__name__ for cls in type(estimator).__mro__ if "score" in vars(cls)), "")
    scoring: Any = members.get("scoring") if owner in _SCORED_AS_ASKED else None
    if kind(scoring) in ("list", "dict") or isinstance(scoring, set):
        scoring = scoring[estimator.refit] if kind(scoring) == "dict" else estimator.refit
    # A default that is about to change is spelt "warn".
    if scoring not in (None, "warn"):
        return scoring
    if owner == "Pipeline":
        return own_scoring(estimator.steps[-1][1])
    if owner in _SCORED_BY_INNER and members.get("estimator") is not None:
        return own_scoring(members["estimator"])
    if owner == "_GeneralizedLinearRegressor":
        return "d2"
    return "accuracy" if is_classifier(estimator) else "r2"


def scored_metric(scoring: Any) -> str:
    function = getattr(scoring, "_score_func", scoring)
    return scoring if isinstance(scoring, str) else getattr(function, "__name__", "score")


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
    if not has_named_columns(features):
        return None
    own = pandas_labels.names(features) if kind(features) == "frame" else features.columns
    return list(map(str, own[:64]))


def is_nested() -> bool:
    """Whether scikit-learn called the study's code. Its outermost call is what gets recorded."""
    return "sklearn" in places.calling_packages()
