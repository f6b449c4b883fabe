"""The fit of a scikit-learn estimator, or of any other object with `fit` and `predict`."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable

from ...lineage import draws
from ...lineage.calls import Call, Follow
from ...modelling import arguments, fit_statistics, models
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
    is_foreign = "sklearn" not in estimators.packages_of(estimator)
    return is_foreign and any(name.startswith("predict") for name in dir(type(estimator)))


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
            return _Fit(call, named.model, named.features, named.outcome, options).follow
    model = models.of_arguments(call, features, outcome)
    if predicts and is_data(outcome):
        reader = read_by(call, estimator, features, outcome)
        return _Fit(call, model, features, outcome, options, reader).follow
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
    if not is_known and _is_predictor(inner) and not places.is_study(call.function):
        what = f"{type(inner).__name__}.fit(), whose outcome is not known,"
        model = model._replace(outcome=models.unfollowed(what, predicted=True))
    models.table.put(inner, with_steps(call, model))


class _Fit:
    def __init__(
        self,
        call: Call,
        model: Model,
        features: Any,
        outcome: Any,
        options: dict[str, Any],
        reader: Callable[[], Any] | None = None,
    ) -> None:
        self.reader = reader
        self.estimator, self.model = call.subject, model
        self.features, self.outcome, self.options = features, outcome, options
        self.given = FitArguments(call, self.estimator, options, model.rows)
        self.position, self.earlier = draws.global_state(), models.last_fit
        self.random = np.random.get_state(legacy=False) if capsules.WANTED else None

    def follow(self, call: Call) -> None:
        if models.last_fit != self.earlier and places.is_study(call.function):
            return
        estimator, given = self.estimator, self.given
        read = self.reader() if self.reader else self.features
        if read is not self.features:
            self.model = self.model._replace(features=call.rows(read))
        drew = draws.global_state() != self.position
        drew = drew and randomness.can_matter(estimator, self.model.rows)
        drawn = draws.draw(f"{type(estimator).__name__}.fit", None) if drew else ()
        inner, terms = estimators.final_step(estimator), estimators.terms_of(self.features)
        columns = terms or width(self.features)
        settings = models.digest_of(estimators.settings_of(estimator), columns)
        data = [self.features, self.outcome, *given.weights, *given.offsets]
        model = models.fit(
            type(inner).__name__,
            given.applied(self.model),
            # A fit that goes on from the last is no repeat of it, even on the same rows.
            [part for part in data if length(part) == self.model.rows and not given.earlier],
            terms=terms,
            settings=settings,
            draws=drawn,
            candidates=estimators.candidates_of(estimator),
        )
        models.table.put(inner, with_steps(call, model))
        classes = estimators.is_classifier(estimator)
        samples.of_fit(model.fit, type(inner).__name__, self.outcome, read, classes, given.kept)
        if not (model.named or given.unknown or given.earlier):
            capsules.of_fit(model.fit, settings, self._capsule)
        fit_statistics.of_estimator(model, inner, terms if inner is estimator else None)
        early_stopping.of_estimator(
            model, estimators.inner_model(inner), given.options, given.watched
        )

    def _capsule(self) -> dict[str, Any]:
        return {
            "estimator": capsules.unfitted(self.estimator),
            **capsules.fitted_data(self.features, self.outcome, self.options, self.given.kept),
            "coefficients": capsules.coefficients(self.estimator),
            "random": self.random,
        }
