"""What the arguments of a fit in scikit-learn's manner, and of its estimator, do to its rows."""

from __future__ import annotations

from typing import Any, Mapping

from ...lineage import files
from ...lineage.algebra import EMPTY, combine, draws_of
from ...lineage.calls import Call
from ...lineage.steps import learning, pending_steps
from ...modelling import arguments, models
from ...modelling.models import Model
from ...recording.data_kinds import attributes_of, is_data, kind, length, np, package_of, width
from . import early_stopping, estimators
from .preprocessing import learned_by

_WEIGHTS = ("sample_weight", "sample_weights", "weight", "weights")
OFFSETS = ("base_margin", "init_score", "offset")
CONTINUED = ("xgb_model", "init_model")
# These divide or describe the rows that the fit has anyway, or have a value for each feature.
_HARMLESS = arguments.names(
    "groups group qid classes feature_name categorical_feature cat_features feature_weights "
    "callbacks monitor eval_names eval_metric eval_at eval_group eval_qid eval_sample_weight "
    "eval_class_weight eval_init_score sample_weight_eval_set base_margin_eval_set "
    "sample_weight_val"
)
_HARMLESS_SETTINGS = arguments.names(
    "cv test_fold param_grid param_distributions search_spaces alpha alphas Cs l1_ratio l1_ratios "
    "class_weight priors class_prior categories categorical_features feature_types "
    "feature_weights monotonic_cst monotone_constraints interaction_constraints "
    "hidden_layer_sizes transformers vocabulary stop_words steps callbacks"
)
_CLONING = ("sklearn", "imblearn")
_REFITTING = ("fit_base_estimators", "clone_estimator", "use_clones")
_STEPPING = ("SGD", "Perceptron", "PassiveAggressive")
_ENOUGH_TO_CONVERGE = 50


class FitArguments:
    """Read before the fit, which may change the estimator. `cloned` says that copies are fitted."""

    def __init__(
        self,
        call: Call,
        estimator: Any,
        options: Mapping[str, Any],
        rows: int,
        cloned: bool = False,
    ) -> None:
        self.estimator, self.rows = estimator, rows
        self.weights: list[Any] = []
        self.offsets: list[Any] = []
        self.earlier: list[Model] = []
        self.steps: list[learning.LearnedStep] = []
        self.choices: list[learning.LearnedStep] = []
        self.unknown = ""
        # A pipeline routes `step__name` to its step.
        self.options = {name.rpartition("__")[2]: value for name, value in options.items()}
        inner = estimators.inner_model(estimator)
        self.watched = early_stopping.evaluation_sets(call, inner, self.options)
        understood = _HARMLESS | early_stopping.arguments_of(inner)
        for name, value in options.items():
            if value is not None and name.rpartition("__")[2] not in understood:
                self._read_option(name, value)
        cloned = cloned or estimators.is_search(estimator)
        for part in estimators.parts_of(estimator):
            self._read_settings(part, cloned)
        if ".semi_supervised" in type(inner).__module__:
            # Such a model takes -1 for an outcome that it is not to know.
            self.weights.append(np.asarray(call.argument(2, "y")) != -1)
        if not cloned:
            self._read_start(call)
        self.kept = models.weighted_rows(self.weights)
        if self.kept is not None and len(vars(estimator).get("steps", ())) > 1:
            self._doubt(
                "sample_weight, whose zeros do not hide rows from a pipeline's other steps,"
            )
        self._drawn = draws_of(map(call.tag, self.weights))
        self._offset = combine([EMPTY, *map(call.rows, self.offsets)])

    def _doubt(self, name: str) -> None:
        self.unknown = self.unknown or name

    def _read_option(self, name: str, value: Any) -> None:
        role, by_row = name.rpartition("__")[2], is_data(value) and length(value) == self.rows
        if role in _WEIGHTS and by_row and width(value) == 1:
            self.weights.append(value)
        elif role in OFFSETS and by_row:
            self.offsets.append(value)
        elif role in CONTINUED:
            self._build_on(name, value)
        elif arguments.may_change_rows(value, self.rows):
            self._doubt(name)

    def _build_on(self, name: str, fitted: Any, selects: bool = False) -> None:
        model = estimators.model_of(fitted) or files.saved_model(fitted)
        if model is None:
            self._doubt(name)
        elif not model.fit:
            self.steps += learned_by(fitted)
        elif selects:
            self.choices += models.weights(model, type(fitted).__name__)
        else:
            self.earlier.append(model)

    def _read_settings(self, part: Any, cloned: bool) -> None:
        settings = estimators.settings_by_name(part)
        as_it_is = type(part).__name__ == "FrozenEstimator" or settings.get("prefit") is True
        if as_it_is or (isinstance(settings.get("cv"), str) and settings["cv"] == "prefit"):
            fitted = settings.get("estimator", None)
            fitted = settings.get("base_estimator") if fitted is None else fitted
            self._build_on("estimator", fitted, selects="prefit" in settings)
            return
        refits = cloned or package_of(type(part)) in _CLONING or any(map(settings.get, _REFITTING))
        for name, value in settings.items():
            if kind(value) == "scalar" or estimators.is_frozen(value):
                continue
            self.choices += pending_steps.of_chosen_names(value)
            if name in _HARMLESS_SETTINGS or (refits and _holds_estimators(value)):
                continue
            if arguments.may_change_rows(value, self.rows):
                self._doubt(name)

    def _read_start(self, call: Call) -> None:
        inner = estimators.final_step(self.estimator)
        goes_on = call.name == "partial_fit" or _keeps_what_it_learned(inner)
        if goes_on and arguments.is_fitted(inner):
            self._build_on("warm_start" if call.name == "fit" else call.name, inner)

    def applied(self, model: Model, positions: Any = None) -> Model:
        """The rows that a model learns from, if it is handed these. A fold has `positions`."""
        kept, offset = self.kept, self._offset
        if positions is not None:
            kept = models.weighted_rows([np.asarray(each)[positions] for each in self.weights])
            offset = Model(self.rows, EMPTY, offset).part(positions).features
        features = combine([model.features, offset]) if offset.rooted else model.features
        features = learning.applied(learning.applied(features, self.steps), self.choices, "select")
        model = models.weighted(model._replace(features=features), kept, self._drawn)
        for earlier in self.earlier:
            model = models.continued(model, earlier)
        return models.unknown(model, self.unknown)


def _holds_estimators(value: Any) -> bool:
    if kind(value) == "list":
        return any(map(_holds_estimators, value[:64]))
    return hasattr(value, "fit")


def _keeps_what_it_learned(estimator: Any) -> bool:
    """A convex model that runs until it converges forgets where it started."""
    members = attributes_of(estimator)
    if not members.get("warm_start"):
        return False
    is_linear = ".linear_model" in type(estimator).__module__
    is_convex = is_linear and "sklearn" in estimators.packages_of(estimator)
    steps = type(estimator).__name__.startswith(_STEPPING)
    return steps or not is_convex or members.get("max_iter", 0) < _ENOUGH_TO_CONVERGE


def split(given: Mapping[str, Any]) -> tuple[Any, Any, dict[str, Any]]:
    """A fit's features, its outcome, and the rest of its arguments."""
    rest = dict(given)
    first = next((name for name in ("X", "x") if name in rest), next(iter(rest), ""))
    features = rest.pop(first, None)
    other = (name for name in rest if name not in (*_WEIGHTS, *_HARMLESS) and is_data(rest[name]))
    second = next((name for name in ("y", "Y") if name in rest), next(other, ""))
    return features, rest.pop(second, None), rest
