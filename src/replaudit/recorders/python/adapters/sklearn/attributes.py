"""What a study reads off a fitted estimator: weights, and the scores that it made by itself."""

from __future__ import annotations

from typing import Any, Callable

from ...lineage.algebra import Tag, vector
from ...lineage.calls import Call, Follow, prepares
from ...lineage.steps import learning, offers
from ...lineage.tags import SideTable
from ...modelling import models, scores
from ...modelling.models import Model
from ...recording.data_kinds import length
from .estimators import candidates_of, own_scoring, scored_metric
from .preprocessing import learned_by

_WEIGHTS = ("feature_importances_", "scores_", "pvalues_", "support_", "ranking_", "variances_")
_OFFERING = {"feature_importances_": "importance", "coef_": "lasso"}
_LEFT_OUT = ("cv_values_", "cv_results_")
_INNER_SCORES = (*_LEFT_OUT, "best_score_", "mse_path_", "scores_", "grid_scores_")
_CHOSEN = ("alpha_", "C_", "l1_ratio_", "best_params_", "best_threshold_", "n_nonzero_coefs_")

unread: SideTable[Callable[[], None]] = SideTable()
"""For a search of one candidate, what records its folds once their scores are asked for."""


def inner_validation(estimator: Any, model: Model, scored: bool) -> None:
    """An estimator that tunes itself scores each of its rows by a fit that left that row out."""
    if not scored:
        # No score is shown, so no step before the fit can have flattered one.
        outcome, features = (side._replace(learned=()) for side in (model.outcome, model.features))
        model = Model(model.rows, outcome, features)
    name, tried = type(estimator).__name__, candidates_of(estimator)
    inner = models.fit(name, model._replace(given=None), search=True, candidates=tried)
    scores.of_fitted("cross-validated score", None, inner, "out-of-bag", search=True)


def _of_fit(estimator: Any, name: str, model: Model) -> Follow | None:
    if name in _LEFT_OUT and "alpha_" in vars(estimator):
        # Ridge regression keeps each row's squared error, or its prediction if it has a scorer.
        if estimator.scoring is None:
            return lambda call: models.residuals(model, "out-of-bag", "residual square")
        return lambda call: models.fitted(model, "out-of-bag")
    if name in (*_INNER_SCORES, *_CHOSEN) and candidates_of(estimator):
        return lambda call: inner_validation(estimator, model, name in _INNER_SCORES)
    if name in ("coef_", "intercept_"):
        return lambda call: models.coefficients(model, length(call.result))
    if name in ("oob_prediction_", "oob_decision_function_"):
        return lambda call: models.fitted(model, "out-of-bag")
    if name == "oob_score_" and "oob_score" in vars(estimator):
        scoring = estimator.oob_score if callable(estimator.oob_score) else own_scoring(estimator)
        metric = scored_metric(scoring)
        return lambda call: scores.of_fitted(metric, call.result, model, "out-of-bag")
    if name in ("transduction_", "label_distributions_"):
        return lambda call: models.fitted(model)
    return None


@prepares("sklearn", "getattr")
def attribute(call: Call) -> Follow | None:
    estimator, name = call.args
    model, record = models.table.get(estimator), unread.get(estimator)
    if record and name in _INNER_SCORES:
        unread.drop(estimator)
        return lambda call: record()
    if model is None:
        return None
    follow = _of_fit(estimator, name, model) if model.fit else None
    if follow is None and name in ("labels_", "embedding_"):
        made = vector(model.rows, model.features)
        return lambda call: learning.apply_to(made, learned_by(estimator))
    if follow is None and name in _WEIGHTS:
        own = learned_by(estimator) or (models.weights(model, name) if model.fit else ())
        return _offering(lambda call: learning.as_tag(length(call.result), own), name, model)
    return follow and _offering(follow, name, model)


def _offering(follow: Follow, name: str, model: Model) -> Follow:
    def noted(call: Call) -> Tag | None:
        by = _OFFERING[name]
        offers.note_weights(call.args[0], call.result, model.features, model.outcome, by)
        return follow(call)

    return noted if name in _OFFERING and model.fit else follow
