"""pmdarima's ARIMA, its search for an order, and its pipelines."""

from __future__ import annotations

from typing import Any

from ..lineage.algebra import Tag, vector
from ..lineage.calls import Call, Follow, follows, prepares
from ..lineage.steps import offers
from ..modelling import arguments, forecasts, models
from ..modelling.forecasts import histories
from ..recording import places
from ..recording.data_kinds import is_integer, kind, length
from .operations import fallback
from .time_series import note_search

_REGRESSORS = ("X", "exogenous")
_UNDERSTOOD = arguments.names("y X exogenous start_params")


def _regressors(call: Call) -> list[Any]:
    return [arguments.named(call).get(name) for name in _REGRESSORS]


@prepares("pmdarima", "auto_arima fit update fit_predict")
def prepare_fit(call: Call) -> Follow:
    is_model = not call.is_method or hasattr(call.subject, "predict")
    return _fit if is_model else fallback.unknown


def _fit(call: Call) -> Tag | None:
    """An update estimates the parameters again, on the old periods and the new."""
    model, given = call.subject if call.is_method else call.result, arguments.named(call)
    series = given.get("y")
    history = forecasts.history_of(call, series, _regressors(call))
    earlier = histories.get(model)
    if call.name == "update":
        history = earlier.followed_by(history) if earlier else history.unknown("update()")
    unknown = arguments.unknown(given, _UNDERSTOOD, max(history.size, 20))
    history = history.unknown(f"the argument {unknown}") if unknown else history
    settings = [getattr(model, name, None) for name in ("order", "seasonal_order")]
    order = forecasts.order_of(model)
    fitted = forecasts.fit(type(model).__name__, history, series, settings, order)
    forecasts.remember(model, fitted, history)
    if call.name == "auto_arima":
        note_search(fitted)
        offers.note(call.name, [fitted.outcome], "order", order=order)
    return predict(call) if call.name == "fit_predict" else None


@follows("pmdarima", "predict predict_in_sample fittedvalues resid", always=True)
def predict(call: Call) -> Tag | None:
    history, model = histories.get(call.subject), models.table.get(call.subject)
    given = arguments.named(call)
    count = length(call.result[0] if isinstance(call.result, tuple) else call.result)
    start, dynamic = given.get("start") or 0, given.get("dynamic")
    if not (history and model and is_integer(start) and start >= 0 and kind(dynamic) == "scalar"):
        tag = vector(count, models.unfollowed(f"{call.name}()", predicted=True))
    elif call.name == "resid":
        tag = forecasts.residuals(model.fit, history, count)
    else:
        first = history.size if call.name.endswith("predict") else start
        beyond = first + count - history.size
        is_given = beyond > 0 and call.name != "fit_predict"
        future = forecasts.regressors_of(call, _regressors(call) if is_given else [], beyond)
        dynamic = forecasts.dynamic_from(first, dynamic and not given.get("return_conf_int"))
        tag = forecasts.predict(model.fit, history, first, count, dynamic, future)
    return forecasts.with_intervals(call.result, tag)


@follows("pmdarima", "cross_val_score cross_val_predict cross_validate", always=True)
def cross_validate(call: Call) -> Tag | None:
    places.gap(f"The recorder cannot follow the folds of pmdarima's {call.name}().")
    return fallback.unknown(call)
