"""The fit of a scikit-learn estimator, or of any other object with `fit` and `predict`."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable

from ...lineage import draws
from ...lineage.calls import Call, Follow
from ...modelling import arguments, fit_statistics, models, training
from ...modelling.models import Model
from ...recording import places, samples
from ...recording.data_kinds import is_data, length, np, package_of, width
from ...replay import capsules
from . import early_stopping, estimators, own_transformers, randomness
from .fit_arguments import FitArguments, split
from .named_columns import named_in, read_by
from .preprocessing import with_steps
from .transformers import uses_outcome

_CLUSTERS = ("labels_", "cluster_centers_", "components_", "means_", "decision_scores_")


def _is_predictor(estimator: Any) -> bool:
    if hasattr(estimator, "predict") or hasattr(estimator, "decision_function"):
        return True
    # A stack of models has no `predict` until it has made its default for the last of them.
    if any(
        cls.__name__ in ("ClassifierMixin", "RegressorMixin") for cls in type(estimator).__mro__
    ):
        return True
    packages = estimators.packages_of(estimator)
    # CoxPHFitter gets its methods only when it is fitted.
    if "lifelines" in packages:
        return True
    return "sklearn" not in packages and any(n.startswith("predict") for n in dir(type(estimator)))


def prepare_fit(call: Call) -> Follow | None:
    estimator = call.subject
    if estimators.is_nested() or estimators.is_frozen(estimator):
        return None
    steps = estimators.steps_of(estimator)
    if steps and estimators.is_frozen(steps[-1]):
        return partial(_before_frozen, steps[:-1])
    features, outcome, options = split(arguments.named(call))
    if not is_data(features):
        if features is not None and _is_predictor(estimator) and not places.is_study(call.function):
            given = f"{package_of(type(features))}.{type(features).__name__}"
            places.gap(f"The recorder cannot follow the rows of a {given} into this fit.")
        return None
    predicts = _is_predictor(estimator)
    if predicts and not is_data(outcome):
        settings = estimators.settings_by_name(estimator)
        named = named_in(call, features, {**settings, **options, "y": outcome})
        if named:
            options.update(named.weights)
            return _with_outcome(call, named.model, named.features, named.outcome, options)
    model = models.of_arguments(call, features, outcome)
    if predicts and is_data(outcome):
        reader = read_by(call, estimator, features, outcome)
        return _with_outcome(call, model, features, outcome, options, reader)
    watch = own_transformers.StepWatcher(call, features, estimators.parts_of(estimator))
    return partial(_without_outcome, watch, model)


def _before_frozen(steps: list[Any], call: Call) -> None:
    """The model at the end of this pipeline stays as it was."""
    if any(map(uses_outcome, estimators.parts_of(steps))):
        places.gap("The recorder cannot follow what the steps before a frozen model learn here.")


def _without_outcome(watch: own_transformers.StepWatcher, model: Model, call: Call) -> None:
    """A model that predicts, and is no clustering, had an outcome that the recorder did not see."""
    watch.close()
    inner = estimators.final_step(call.subject)
    is_sklearn = "sklearn" in estimators.packages_of(inner)
    is_known = is_sklearn or any(hasattr(inner, name) for name in _CLUSTERS)
    if not is_known and _is_predictor(inner):
        what = f"{type(inner).__name__}.fit(), whose outcome is not known,"
        model = model._replace(outcome=models.unfollowed(what, predicted=True))
    models.table.put(inner, with_steps(call, model))


def _note_wrapper(own: training.Training, given: FitArguments) -> None:
    """A `score` that it inherits predicts out of sight, so it needs a fit to stand for them all."""
    estimator, model = own.estimator, own.whole
    inherits = hasattr(estimator, "score") and not places.is_study(estimator.score)
    if model is None and inherits and not given.unknown:
        model = models.fit(type(estimator).__name__, given.applied(own.handed))
    if model:
        training.wrapped.put(estimator, model)
    else:
        training.wrapped.drop(estimator)


def _with_outcome(
    call: Call,
    model: Model,
    features: Any,
    outcome: Any,
    options: dict[str, Any],
    reader: Callable[[], Any] | None = None,
) -> Follow:
    estimator = call.subject
    given = FitArguments(call, estimator, options, model.rows)
    position = draws.global_state()
    own = training.Training(estimator, model) if places.is_study(call.function) else None
    random = np.random.get_state(legacy=False) if capsules.WANTED else None

    def capsule() -> dict[str, Any]:
        return {
            "estimator": capsules.unfitted(estimator),
            **capsules.fitted_data(features, outcome, options, given.kept),
            "coefficients": capsules.coefficients(estimator),
            "random": random,
        }

    def follow(call: Call) -> None:
        if own and own.close():
            _note_wrapper(own, given)
            return
        read = reader() if reader else features
        handed = model if read is features else model._replace(features=call.rows(read))
        drew = draws.global_state() != position and randomness.can_matter(estimator, model.rows)
        drawn = draws.draw(f"{type(estimator).__name__}.fit", None) if drew else ()
        inner, terms = estimators.final_step(estimator), estimators.terms_of(features)
        settings = models.digest_of(estimators.settings_of(estimator), terms or width(features))
        data = [features, outcome, *given.weights, *given.offsets]
        made = models.fit(
            type(inner).__name__,
            given.applied(handed),
            # A fit that goes on from the last is no repeat of it, even on the same rows.
            [part for part in data if length(part) == model.rows and not given.earlier],
            terms=terms,
            settings=settings,
            draws=drawn,
            candidates=estimators.candidates_of(estimator),
        )
        models.table.put(inner, with_steps(call, made))
        training.note_fit(made)
        classes = estimators.is_classifier(estimator)
        samples.of_fit(made.fit, type(inner).__name__, outcome, read, classes, given.kept)
        if not (made.named or given.unknown or given.earlier):
            capsules.of_fit(made.fit, settings, capsule)
        fit_statistics.of_estimator(made, inner, terms if inner is estimator else None)
        early_stopping.of_estimator(
            made, estimators.inner_model(inner), given.options, given.watched
        )

    return follow
