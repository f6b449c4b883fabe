"""Transformers in scikit-learn's manner: which of them learn, and where their columns go."""

from __future__ import annotations

import inspect
from typing import Any, Callable, Sequence

from ...lineage.algebra import EMPTY, Lineage, combine
from ...lineage.steps import learning
from ...lineage.steps.learning import LearnedStep
from ...recording.data_kinds import attributes_of, kind
from . import own_transformers

_STATELESS = (
    "Normalizer Binarizer FunctionTransformer PolynomialFeatures MissingIndicator OneHotEncoder "
    "OrdinalEncoder LabelEncoder LabelBinarizer MultiLabelBinarizer BinaryEncoder BaseNEncoder "
    "HashingEncoder DictVectorizer HashingVectorizer FeatureHasher RBFSampler AdditiveChi2Sampler "
    "SkewedChi2Sampler PolynomialCountSketch GaussianRandomProjection SparseRandomProjection"
)
# The settings under which a step learns nothing, or only lists levels.
_IDLE: dict[str, dict[str, Any]] = {
    "SimpleImputer": {"strategy": "constant"},
    "StandardScaler": {"with_mean": False, "with_std": False},
    "CountVectorizer": {"max_features": None, "min_df": 1, "max_df": 1.0},
    "TfidfVectorizer": {"max_features": None, "min_df": 1, "max_df": 1.0, "use_idf": False},
    "SelectKBest": {"k": "all"},
}
BY_COLUMN = (
    *("Scaler", "SimpleImputer", "Encoder", "Binarizer", "Discretizer", "Indicator"),
    *("PowerTransformer", "QuantileTransformer", "SplineTransformer", "FunctionTransformer"),
    *("VarianceThreshold", "TfidfTransformer"),
)
_BLIND_TO_OUTCOME = ("VarianceThreshold",)
_FITTED_TO_OUTCOME = ("TargetEncoder", "PLSRegression", "PLSCanonical", "PLSSVD", "CCA")
_BOOKKEEPING = ("n_features_in_", "feature_names_in_", "is_fitted_", "fitted_")

StepFinder = Callable[[str, Any, Sequence[Lineage]], Sequence[LearnedStep]]
"""Gives what a step learned, from its path, the step, and the columns that it gets."""


def is_selector(step: Any) -> bool:
    return hasattr(step, "get_support")


def _learns(step: Any) -> bool:
    name, members = type(step).__name__, attributes_of(step)
    idle = _IDLE.get(name)
    if name in _STATELESS.split() or (idle and all(members.get(k) == v for k, v in idle.items())):
        return False
    if own_transformers.is_own(step):
        return own_transformers.learns(step) or any(
            map(_learns, own_transformers.inner_steps(step))
        )
    if not hasattr(step, "get_params"):
        return bool(members)
    return any(key.endswith("_") and key not in _BOOKKEEPING for key in members)


def uses_outcome(step: Any) -> bool:
    """Any step accepts an outcome, so that it fits in a pipeline, and most ignore it."""
    name = type(step).__name__
    if name in _BLIND_TO_OUTCOME:
        return False
    bases = [base.__name__ for base in type(step).__mro__]
    if is_selector(step) or name in _FITTED_TO_OUTCOME or "SupervisedTransformerMixin" in bases:
        return True
    if own_transformers.is_own(step):
        return own_transformers.reads_outcome(step) or any(
            map(uses_outcome, own_transformers.inner_steps(step))
        )
    outcome = inspect.signature(step.fit).parameters.get("y")
    return outcome is not None and outcome.default is outcome.empty


def _names_out(step: Any, names: list[str]) -> list[str] | None:
    try:
        return list(map(str, step.get_feature_names_out(names)))
    except (AttributeError, TypeError, ValueError):
        return None


def _outputs(step: Any, columns: list[Lineage], same_width: bool) -> list[Lineage]:
    """The lineage of each output column, or one for all of them."""
    if len(columns) == 1:
        return columns
    if is_selector(step):
        return [columns[position] for position in step.get_support(indices=True)]
    name = type(step).__name__
    if not name.endswith((*BY_COLUMN, "Imputer", "Winsorizer")):
        return [combine(columns)]
    given = getattr(step, "feature_names_in_", [f"x{j}" for j in range(len(columns))])
    known = dict(zip(map(str, given), columns))
    names = _names_out(step, list(known))
    if names is None:
        return columns if same_width else [combine(columns)]

    def origin(output: str) -> Lineage:
        stem = output.replace("missingindicator_", "", 1)
        while stem and stem not in known:
            stem = stem.rpartition("_")[0]
        return known[stem] if stem else combine(columns)

    return list(map(origin, names))


def _by_parts(
    step: Any, columns: list[Lineage], find_steps: StepFinder, path: str
) -> list[Lineage]:
    """A `ColumnTransformer`, which sends some columns to each of its parts."""
    found: list[Lineage] = []
    inputs = getattr(step, "_transformer_to_input_indices", {})
    for name, part, _ in step.transformers_:
        span = getattr(step, "output_indices_", {}).get(name)
        count = span.stop - span.start if span else 1
        at = inputs.get(name) if len(columns) == getattr(step, "n_features_in_", 0) else None
        own = [combine(columns)] if at is None else [columns[position] for position in at]
        if count and own:
            made = transformed(part, own, find_steps, count == len(own), f"{path}/{name}")
            found += made if len(made) == count else [combine(made)] * count
    return found or [EMPTY]


def transformed(
    step: Any,
    columns: list[Lineage],
    find_steps: StepFinder,
    same_width: bool = False,
    path: str = "",
) -> list[Lineage]:
    members = getattr(step, "__dict__", None)
    if members is None:
        return columns
    if kind(members.get("steps")) == "list":
        for name, part in members["steps"]:
            columns = transformed(part, columns, find_steps, same_width, f"{path}/{name}")
        return columns
    if "transformers_" in members:
        return _by_parts(step, columns, find_steps, path)
    if "transformer_list" in members:
        parts = members["transformer_list"]
        made = [
            c
            for n, part in parts
            for c in transformed(part, columns, find_steps, path=f"{path}/{n}")
        ]
        return [combine(made)]
    own = find_steps(f"{path}:{type(step).__name__}", step, columns)
    how = "select" if is_selector(step) else "transform"
    return [learning.applied(c, own, how) for c in _outputs(step, columns, same_width)] or [EMPTY]


def learn(step: Any, columns: list[Lineage], outcome: Lineage) -> dict[str, Sequence[LearnedStep]]:
    """What a step that has just been fitted has learned, and the steps inside it."""
    found: dict[str, Sequence[LearnedStep]] = {}

    def find_steps(path: str, part: Any, seen: Sequence[Lineage]) -> Sequence[LearnedStep]:
        if _learns(part):
            name, supervised = type(part).__name__, outcome.rooted and uses_outcome(part)
            across = supervised or not (name.endswith(BY_COLUMN) or own_transformers.is_own(part))
            found[path] = learning.of(name, [*seen, outcome] if supervised else seen, across=across)
            for each in found[path]:
                each.extent = getattr(part, "n_features_in_", 0)
        return ()

    transformed(step, columns, find_steps)
    return found
