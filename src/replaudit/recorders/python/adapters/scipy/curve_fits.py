"""scipy's fits of a line and of a curve."""

from __future__ import annotations

from typing import Any

from ...lineage import tags
from ...lineage.algebra import Tag
from ...lineage.calls import RECOGNISERS, Call, Follow, follows
from ...modelling import models, score_forms, scores
from ...modelling.models import Model
from ...recording import places, samples
from ...recording.data_kinds import is_data, kind, length, np, shape
from ..operations import fallback

_REMEMBERED = 256

_curves: dict[Any, dict[tuple[float, ...], int]] = {}
"""The fits of each function, by the parameters that they found."""


def _fit(call: Call, features: Any, outcome: Any, curve: str = "") -> Model | None:
    if not (is_data(features) and is_data(outcome)):
        return None
    call.originate(features, outcome)
    if not call.rows(outcome).rooted and not places.doubt:
        return None
    model = Model(length(outcome), call.rows(outcome), call.rows(features))
    errors = call.argument(4, "sigma")
    weights = [1 / np.asarray(errors, float)] if shape(errors) == (model.rows,) else []
    data = (features, outcome, *weights) if length(features) == model.rows else ()
    kept = models.counted(weights)
    model = models.weighted(model, kept)
    model = models.fit_line(call.name, model, data, settings=models.digest_of(call.name, curve))
    if data and model.outcome.strands:
        samples.of_fit(model.fit, call.name, outcome, features, classes=False, rows=kept)
    return model


@follows("scipy", "linregress", always=True)
def line(call: Call) -> Tag | None:
    features, outcome = call.argument(0, "x"), call.argument(1, "y")
    left, right = call.rows(features), call.rows(outcome)
    if score_forms.meeting(left, right):
        scores.between("correlation", call.result.rvalue, length(outcome), left, right, None)
        return None
    model = _fit(call, features, outcome)
    return models.coefficients(model, length(call.result)) if model else fallback.unknown(call)


@follows("scipy", "curve_fit", always=True)
def curve(call: Call) -> Tag | None:
    function, parameters = call.argument(0, "f"), call.result[0]
    name = getattr(function, "__name__", "")
    model = _fit(call, call.argument(1, "xdata"), call.argument(2, "ydata"), name)
    if model is None:
        return fallback.unknown(call)
    tags.put(parameters, models.importances(model, "coefficients", length(parameters)))
    if name:
        fits = _curves.setdefault(function, {})
        fits[tuple(parameters)] = model.fit
        both: tuple[dict[Any, Any], ...] = (fits, _curves)
        for remembered in both:
            if len(remembered) > _REMEMBERED:
                del remembered[next(iter(remembered))]
    return None


def recognise(call: Call) -> Follow | None:
    """A fitted function predicts when it is called with the parameters that were found."""
    if not _curves or not any(call.function is function for function in _curves):
        return None
    points, *parameters = call.operands or [None]
    if not is_data(points) or any(kind(value) != "scalar" for value in parameters):
        return None
    fit = _curves[call.function].get(tuple(parameters), 0)

    def follow(call: Call) -> Tag | None:
        if length(call.result) != length(points):
            return None
        call.originate(points)
        return models.predict(fit, length(points), call.rows(points))

    return follow if fit else None


RECOGNISERS.append(recognise)
