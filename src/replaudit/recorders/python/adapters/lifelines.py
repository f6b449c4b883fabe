"""lifelines' survival models. Their fits are those of any model with named columns."""

from __future__ import annotations

from typing import Any

from ..lineage import draws, tags
from ..lineage.algebra import Tag, combine, lost_rows
from ..lineage.calls import Call, Follow, follows, prepares
from ..lineage.pandas_labels import positions_of, same_index
from ..modelling import models, scores
from ..modelling.models import Model
from ..recording import places, samples
from ..recording.data_kinds import attributes_of, is_data, kind, length
from .sklearn import estimators, predicting
from .sklearn.fit_arguments import FitArguments
from .sklearn.fitting import prepare_fit
from .sklearn.named_columns import named_in

_METRIC = "concordance"
_CURVES = "predict_survival_function predict_cumulative_hazard predict_hazard"
_VALUES = "predict_median predict_percentile predict_expectation"


def _remember(fitter: Any, model: Model | None) -> None:
    """`CoxPHFitter` lends out the methods of a model that it holds."""
    for each in (fitter, attributes_of(fitter).get("_model")):
        if model and each is not None:
            models.table.put(each, model)


@prepares("lifelines", "fit fit_right_censoring fit_left_censoring fit_interval_censoring")
def fit(call: Call) -> Follow | None:
    """A curve without covariates, such as Kaplan and Meier's, only describes the data."""
    is_regression = any(kind(value) == "frame" for value in call.operands)
    follow = prepare_fit(call) if is_regression else None

    def share(call: Call) -> None:
        if follow:
            follow(call)
        _remember(call.subject, models.table.get(call.subject))

    return share


@follows("lifelines", "predict")
def read_curve(call: Call) -> Tag | None:
    return call.lost(reordered=True)


@follows("lifelines", f"{_CURVES} {_VALUES}", always=True)
def predict(call: Call) -> Tag | None:
    """A curve has a column for each row. With strata, rows come back in another order."""
    table, result = call.argument(1, "X", "df"), call.result
    is_curve = call.name in _CURVES.split()
    if kind(table) != "frame" or not is_data(result):
        return lost_rows(length(result), f"{call.name}()", predicting.predict(call))
    labels = result.columns if is_curve else result.index
    call.originate(table)
    if not same_index(table.index, labels):
        at = positions_of(table.index, labels)
        if at is None or (at < 0).any():
            return Tag(length(result), (models.unfollowed(f"{call.name}()", predicted=True),))
        whole, table = call.upright(table), table.iloc[at]
        tags.put(table, whole.take(at))
    made = predicting.predictions(call, call.subject, table, method=call.name, options=call.kwargs)
    return made and made._replace(across=is_curve)


def _metric(scoring: Any) -> str:
    return _METRIC if scoring == "concordance_index" else "log likelihood"


@follows("lifelines", "score", always=True)
def score(call: Call) -> None:
    metric = _metric(call.argument(2, "scoring_method"))
    predicting.score_table(call, call.argument(1, "df"), metric)


@follows("lifelines", "concordance_index")
def concordance(call: Call) -> None:
    times, events = call.argument(0, "event_times"), call.argument(2, "event_observed")
    labels = combine([call.rows(side) for side in (times, events) if is_data(side)])
    made = call.argument(1, "predicted_scores")
    scores.score(_METRIC, call.result, length(times), call.rows(made), labels, (made, times))


@prepares("lifelines", "getattr")
def attribute(call: Call) -> Follow | None:
    model = models.table.get(call.subject)
    if not (model and model.fit and call.args[1] == "concordance_index_"):
        return None
    return lambda call: scores.of_fitted(_METRIC, call.result, model)


class _Listener:
    """Stands in for a fitter in a cross-validation, and keeps the labels of each fold's rows."""

    def __init__(self, fitter: Any, folds: list[tuple[Any, Any, Any, Any]]) -> None:
        self._fitter, self._folds = fitter, folds

    def fit(self, table: Any, **options: Any) -> Any:
        self._fitted = table.index
        return self._fitter.fit(table, **options)

    def score(self, table: Any, **options: Any) -> Any:
        value = self._fitter.score(table, **options)
        self._folds.append((self._fitter, self._fitted, table.index, value))
        return value


@prepares("lifelines", "k_fold_cross_validation")
def cross_validate(call: Call) -> Follow | None:
    fitters, table = call.argument(0, "fitters"), call.argument(1, "df")
    options = call.argument(6, "fitter_kwargs", default={})
    outcome = {"duration_col": call.argument(2, "duration_col")}
    outcome["event_col"] = call.argument(3, "event_col")
    named = named_in(call, table, {**options, **outcome})
    if named is None:
        places.gap("The recorder did not see the folds of this cross-validation.")
        return None
    folds: list[tuple[Any, Any, Any, Any]] = []
    listeners = [
        _Listener(each, folds) for each in (fitters if type(fitters) is list else [fitters])
    ]
    if call.args:
        call.args[0] = listeners
    else:
        call.kwargs["fitters"] = listeners

    def follow(call: Call) -> None:
        if call.argument(7, "seed") is not None:
            draws.note_seed(None, True)
        whole = models.weighted(named.model, None, draws.draw(call.name, None))
        metric, loop = _metric(call.argument(5, "scoring_method")), places.Loop()
        for fitter, *labels, value in folds:
            loop.advance(places.study_frame())
            train, test = map(table.index.get_indexer, labels)
            name, scored = type(fitter).__name__, whole.part(test)
            model = models.fit(
                name,
                FitArguments(call, fitter, options, whole.rows, True).applied(
                    whole.part(train), train
                ),
                terms=estimators.terms_of(named.features),
                settings=models.digest_of(name, attributes_of(fitter).get("penalizer")),
            )
            samples.of_fit(model.fit, name, named.outcome, named.features, False, train)
            made = models.predict(model.fit, scored.rows, scored.features).whole
            scores.score(metric, value, scored.rows, made, scored.outcome)
            _remember(fitter, model)
        loop.frame = 0

    return follow
