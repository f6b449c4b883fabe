"""Whether a draw that an estimator makes can change what it learns.

scikit-learn draws a seed for its compiled solvers, whether or not their settings will use it.
"""

from __future__ import annotations

from typing import Any, Callable, Mapping

from ...recording.data_kinds import attributes_of
from .estimators import parts_of

Settings = Mapping[str, Any]


def _solver(s: Settings) -> bool:
    sparse = s.get("penalty") == "l1" or s.get("l1_ratio") == 1
    solver = s.get("solver_", s.get("solver"))
    return solver in ("sag", "saga") or (solver == "liblinear" and (sparse or s["dual"] is True))


def _dual(s: Settings) -> bool:
    """Only the primal solver of the squared loss and penalty takes the rows in order."""
    is_wide = s.get("n_features_in_", 0) > s["rows"]
    is_smooth = s["loss"].startswith("squared") and s.get("penalty", "l2") == "l2"
    is_joint = s.get("multi_class") == "crammer_singer"
    return s["dual"] is True or (s["dual"] == "auto" and is_wide) or is_joint or not is_smooth


def _histograms(s: Settings) -> bool:
    splits = s.get("do_early_stopping_") and s["validation_fraction"] is not None
    return bool(splits or s.get("max_features", 1) < 1 or s["rows"] > 200_000)


def _subsample(s: Settings) -> bool:
    return s.get("strategy") == "kmeans" or s["rows"] > (s.get("subsample") or s["rows"])


# By a class or one of its bases. Trees are not here, since they break ties at random.
_DRAWS_IF: dict[str, Callable[[Settings], Any]] = {
    **dict.fromkeys(("ElasticNet", "LinearModelCV"), lambda s: s.get("selection") == "random"),
    **dict.fromkeys(("LogisticRegression", "_BaseRidge"), _solver),
    **dict.fromkeys(("LinearSVC", "LinearSVR"), _dual),
    **dict.fromkeys(("QuantileTransformer", "KBinsDiscretizer"), _subsample),
    **dict.fromkeys(("XGBModel", "LGBMModel", "DummyClassifier"), lambda _: False),
    "BaseLibSVM": lambda s: s.get("probability") is True,
    "BaseSGD": lambda s: s["shuffle"] or s.get("early_stopping"),
    "BaseHistGradientBoosting": _histograms,
    "_BaseKFold": lambda s: s["shuffle"],
    "PCA": lambda s: s.get("_fit_svd_solver", s["svd_solver"]) in ("randomized", "arpack"),
    "Lars": lambda s: s.get("jitter"),
    "_BaseChain": lambda s: str(s["order"]) == "random",
    "IterativeImputer": lambda s: (
        s["sample_posterior"] or s["n_nearest_features"] or s["imputation_order"] == "random"
    ),
    "GaussianProcessRegressor": lambda s: s["n_restarts_optimizer"],
    "GaussianProcessClassifier": lambda s: s["n_restarts_optimizer"],
}


def can_matter(estimator: Any, rows: int) -> bool:
    """Given that a fit drew from the global generator, whether any part of it used the draw."""
    found = _uses(estimator, rows)
    return not found or any(found)


def draws_by_itself(estimator: Any, rows: int) -> bool:
    """For a cross-validation, whose draws may all be its splitter's."""
    return any(_uses(estimator, rows))


def _uses(estimator: Any, rows: int) -> list[Any]:
    found = []
    for part in parts_of(estimator):
        members = attributes_of(part)
        if members.get("random_state", 0) is None:
            bases = (_DRAWS_IF.get(base.__name__) for base in type(part).__mro__)
            draws_if = next(filter(None, bases), None)
            found.append(draws_if is None or draws_if({**members, "rows": rows}))
    return found
