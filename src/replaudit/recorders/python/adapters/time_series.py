"""statsmodels' models of time series. `statsmodels.py` hands their calls on to this module."""

from __future__ import annotations

from typing import Any

from ..blinding import predictions
from ..choices import picking, ratings
from ..lineage import tags
from ..lineage.algebra import Tag, vector
from ..lineage.calls import Call, Follow, follows, prepares
from ..modelling import arguments, fit_statistics, forecasts, models
from ..modelling.forecasts import History, histories
from ..modelling.models import Model
from ..recording import places
from ..recording.data_kinds import is_data, is_integer, kind, length, np
from .operations import fallback

_MODELS = arguments.names("TimeSeriesModel ThetaModel STLForecast")
# These give each row a fitted value from its own regressors, as any regression does.
_REGRESSIONS = arguments.names("MarkovSwitching RecursiveLS")
_REGRESSORS = ("exog", "fixed", "exog_coint")
_FUTURE = ("exog_oos", "fixed_oos", "exog_future", "exog_fc", "exog_coint_fc")
_OF_MODELS = arguments.names(
    f"{' '.join(_REGRESSORS)} endog dates lags order seasonal_order deterministic model "
    "initial_seasonal refit fit_kwargs"
)
_OF_FITS = arguments.names("start_params constraints params")
_OF_PREDICTIONS = arguments.names(f"{' '.join(_FUTURE)} index y")
_SETTINGS = ("order", "seasonal_order", "trend", "seasonal", "seasonal_periods", "error", "_lags")

_estimated: set[float] = set()
"""The smoothing levels that were estimated, and may come back as a later model's constants."""
_smoothers: tags.SideTable[bool] = tags.SideTable()
"""The results for which nothing was estimated."""
_skipped: tags.SideTable[int] = tags.SideTable()
"""How many periods of its history lie before the model's own first one."""


def is_model(cls: Any) -> bool:
    names = {base.__name__ for base in cls.__mro__} if isinstance(cls, type) else set()
    return bool(names & _MODELS) and not names & _REGRESSIONS


def unwrapped(results: Any) -> Any:
    """Results come in a wrapper, whose methods belong to the object inside."""
    return vars(results).get("_results", results)


def _remember(results: Any, model: Model, history: History, skipped: int = 0) -> None:
    for holder in (results, unwrapped(results)):
        forecasts.remember(holder, model, history)
        _skipped.put(holder, skipped)


def _given(call: Call) -> History:
    given = arguments.named(call)
    series = given.get("endog", call.argument(call.is_method))
    history = forecasts.history_of(call, series, [given.get(name) for name in _REGRESSORS])
    unknown = arguments.unknown(given, _OF_MODELS | {"number 1"}, max(history.size, 20))
    return history.unknown(f"the argument {unknown}") if unknown else history


def _kept(history: History, built: Any) -> History:
    """The periods that are left once a model has dropped missing values or taken differences."""
    at = np.arange(history.size)
    at = np.delete(at, getattr(getattr(built, "data", None), "missing_row_idx", None) or [])
    size = len(getattr(built, "endog", at))
    at = at[len(at) - size :] if getattr(built, "simple_differencing", False) else at
    if len(at) != size:
        return History(size, *history[1:3], np.ones(size, bool)).unknown("the model's own sample")
    return history if size == history.size else history.part(at)


def build(call: Call) -> None:
    """A model is made, or a class of the study's hands its series to the one that it extends."""
    built = call.subject if call.is_method else call.result
    history = _kept(_given(call), built)
    forecasts.remember(built, Model(history.size, history.series, history.regressors), history)


@prepares("statsmodels", "__init__")
def extend_class(call: Call) -> Follow | None:
    return build if is_model(type(call.subject)) else None


def _fit(built: Any, history: History, results: Any, options: Any = ()) -> Model:
    own = [vars(built).get(name) for name in _SETTINGS]
    settings = [[each for each in own if kind(each) in ("scalar", "list")], options]
    series = getattr(built, "endog", None)
    model = forecasts.fit(
        type(built).__name__, history, series, settings, forecasts.order_of(built)
    )
    fit_statistics.of_statsmodels(model, results)
    return model


def note_search(model: Model) -> None:
    """The present call has chosen an order by this fit, and its result may hand that on."""
    choice = picking.choose("search", ratings.of("criterion", [model.fit]).ratings)
    if places.job.call:
        places.job.call.receive(choice, None)


def fit(call: Call) -> Tag | None:
    built, results, given = call.subject, call.result, arguments.named(call)
    history: Any = histories.get(built)
    if given.get("maxiter") == 0 and is_data(given.get("start_params")):
        _run_with(call, given["start_params"])
        return None
    unknown = arguments.unknown(given, _OF_FITS, history.size)
    is_fixed = given.get("optimized") is False and not given.get("remove_bias")
    if is_fixed and given.get("smoothing_level") in _estimated:
        unknown, is_fixed = "smoothing_level", False
    history = history.unknown(f"the argument {unknown}") if unknown else history
    options = [value for value in call.operands[1:] if kind(value) == "scalar"]
    model = _fit(built, history, results, options)
    if given.get("ic"):
        note_search(model)
    if is_data(results):
        return models.coefficients(model, length(results))
    _remember(results, model, history)
    parameters: Any = vars(unwrapped(results)).get("_params")
    if is_fixed:
        _smoothers.put(unwrapped(results), True)
    elif kind(parameters) == "dict" and given.get("smoothing_level") is None:
        _estimated.add(parameters.get("smoothing_level"))
    return None


@follows(
    "statsmodels",
    "select_order ar_select_order ardl_select_order arma_order_select_ic",
    always=True,
)
@follows("pmdarima", "ndiffs nsdiffs", always=True)
def search_for_order(call: Call) -> None:
    history = histories.get(call.subject) or forecasts.history_of(call, call.subject)
    if history.series.strands:
        seen = Model(history.size, history.series, history.regressors)
        note_search(models.fit(call.name, seen, search=True))


def _run_with(call: Call, parameters: Any) -> None:
    history: Any = histories.get(call.subject)
    model = Model(history.size, history.series, history.regressors)
    if kind(call.result) == "other":
        _remember(call.result, model._replace(fit=call.tag_or_empty(parameters).whole.fit), history)


@prepares("statsmodels", "filter smooth")
def run_filter(call: Call) -> Follow | None:
    """A model is run over its series with the parameters of an earlier fit."""
    if histories.get(call.subject) is None:
        return fallback.unknown
    return lambda call: _run_with(call, call.argument(1, "params"))


@prepares("statsmodels", "append extend apply")
def give_more(call: Call) -> Follow | None:
    return _with_more if histories.get(call.subject) else fallback.unknown


def _with_more(call: Call) -> None:
    old: Any = histories.get(call.subject)
    model: Any = models.table.get(call.subject)
    history, results, skipped = _given(call), call.result, 0
    if call.name == "extend":
        # It goes on from the old state, so its first prediction uses the old last observation.
        history, skipped = old.part(np.array([old.size - 1])).followed_by(history), 1
    elif call.name == "append":
        own = old.part(np.arange(_skipped.get(call.subject) or 0, old.size))
        history = _kept(own.followed_by(history), results.model)
    else:
        history = _kept(history, results.model)
    if arguments.named(call).get("refit"):
        model = _fit(results.model, history, results)
    _remember(results, model, history, skipped)


def _smoothed(results: Any, history: History, first: int, count: int) -> Tag | None:
    """With constants that were typed in, smoothing is a trailing average and has fitted nothing."""
    if not _smoothers.get(unwrapped(results)) or first >= history.size:
        return None
    return vector(count, forecasts.latest_used(history, np.arange(first, first + count)))


def attribute(owner: Any, name: str) -> Follow | None:
    """Those attributes of a model or its results that hold periods."""
    history: Any = histories.get(owner)
    model: Any = models.table.get(owner)

    def follow(call: Call) -> Tag | None:
        count = length(call.result)
        if not is_data(call.result) or count > history.size:
            return None
        first = history.size - count
        if name in ("endog", "y"):
            return vector(count, history.part(np.arange(first, history.size)).series)
        make = forecasts.residuals if name == "resid" else forecasts.fitted
        smoothed = _smoothed(owner, history, first, count)
        if smoothed and name == "resid":
            return None
        return smoothed or make(model.fit, history, count)

    if name in ("fcastvalues", "fittedfcast", "forecasts", "forecasts_error"):
        return lambda call: _lost(name, length(call.result))
    return follow if name in ("fittedvalues", "resid", "endog", "y") else None


def _lost(what: str, count: int) -> Tag:
    return vector(count, models.unfollowed(what, predicted=True))


def _first_period(results: Any, given: dict[str, Any], count: int, size: int) -> int | None:
    """Where `predict(start, end)` began, by the model's own reading of dates and positions."""
    built, start = getattr(results, "_model_result", results).model, given.get("start")
    if start is None and type(results).__name__ == "HoltWintersResults":
        return size
    index = {"index": given["index"]} if given.get("index") is not None else {}
    first, last, beyond, _ = built._get_prediction_index(start or 0, given.get("end"), **index)
    return int(first) if last + beyond + 1 - first == count else None


def predict(call: Call) -> Tag | None:
    results, given = call.subject, arguments.named(call)
    made = call.result[0] if isinstance(call.result, tuple) else call.result
    count = length(made if is_data(made) else made.predicted_mean)
    history: Any = histories.get(results)
    model: Any = models.table.get(results)
    skipped, name = _skipped.get(results), f"{call.name}()"
    future = [given.get(each) for each in (*_FUTURE, "exog", "fixed")]
    unknown = arguments.unknown(given, _OF_PREDICTIONS | {"exog", "fixed"}, max(count, 20))
    # Filtered and smoothed values have seen the period that they are for.
    if skipped is None or unknown or given.get("information_set", "predicted") != "predicted":
        return _lost(f"the argument {unknown}" if unknown else name, count)
    if "y" in given:
        history, skipped = forecasts.history_of(call, given["y"]), 0
    first: int | None = history.size
    if "forecast" not in call.name and type(results).__name__ != "VECMResults":
        first = _first_period(results, given, count, history.size)
        first = None if first is None else first + skipped
    if first is None:
        return _lost(name, count)
    dynamic = given.get("dynamic")
    if not (dynamic is None or isinstance(dynamic, (bool, np.bool_)) or is_integer(dynamic)):
        dynamic = results.model._get_index_loc(dynamic)[0] + skipped - first
    beyond = first + count - history.size
    # Beside `exog_oos`, `exog` is for the fitted periods.
    later = [each for each in future if is_data(each)] if beyond > 0 else []
    regressors = forecasts.regressors_of(call, later[:1] if "exog_oos" in given else later, beyond)
    tag = _smoothed(results, history, first, count) or forecasts.predict(
        model.fit, history, first, count, forecasts.dynamic_from(first, dynamic), regressors
    )
    if not is_data(made):
        predictions.save(made.predicted_mean)
        tags.put(unwrapped(made), tag)
    return forecasts.with_intervals(call.result, tag)
