"""numpy's and scipy's fits of lines, polynomials and curves."""

from __future__ import annotations

from typing import Any

from ..lineage import tags
from ..lineage.algebra import Tag, draws_of, lost_rows
from ..lineage.calls import RECOGNISERS, Call, Follow, follows
from ..modelling import models, score_forms, scores
from ..modelling.models import Model
from ..recording import places, samples
from ..recording.data_kinds import is_data, kind, length, np, shape, width
from .operations import arithmetic, fallback

_REMEMBERED = 256
_OPTIMISERS = (
    "minimize least_squares leastsq lsq_linear nnls root fsolve differential_evolution "
    "basinhopping dual_annealing fmin fmin_bfgs fmin_cg fmin_ncg fmin_tnc fmin_l_bfgs_b fmin_powell"
)

_curves: dict[Any, dict[tuple[float, ...], int]] = {}
"""The fits of each function, by the parameters that they found."""


def _fit(call: Call, features: Any, outcome: Any, weights: list[Any], *form: Any) -> Model | None:
    """`form` tells this curve from the others that the same function can fit."""
    call.originate(features, outcome)
    if not call.rows(outcome).rooted and not places.stale_cause:
        return None
    model = Model(length(outcome), call.rows(outcome), call.rows(features))
    is_by_row = not is_data(features) or length(features) == model.rows
    data = (features, outcome, *weights) if is_by_row else ()
    kept = models.weighted_rows(weights)
    model = models.weighted(model, kept, draws_of(map(call.tag, weights)))
    model = models.fit_line(call.name, model, data, settings=models.digest_of(call.name, *form))
    if data and model.outcome.strands:
        samples.of_fit(model.fit, call.name, outcome, features, classes=False, rows=kept)
    return model


@follows("numpy scipy", "polyfit lstsq", always=True)
def least_squares(call: Call) -> Tag | None:
    features, outcome = call.argument(0, "x", "a"), call.argument(1, "y", "b")
    weights = [each for each in [call.argument(5, "w")] if call.name == "polyfit" and is_data(each)]
    model = _fit(call, features, outcome, weights, width(features), call.argument(2, "deg"))
    if model is None:
        return fallback.unknown(call)
    coefficients = call.result[0] if isinstance(call.result, tuple) else call.result
    tags.put(coefficients, models.coefficients(model, length(coefficients)))
    return None


@follows("scipy", _OPTIMISERS, always=True)
def optimise(call: Call) -> Tag | None:
    """Which rows its objective read is not seen."""
    found = call.result[0] if isinstance(call.result, tuple) else call.result
    found = found.get("x") if isinstance(found, dict) else found
    if kind(found) == "array":
        arithmetic.optimised.put(found, lost_rows(length(found), f"{call.name}()"))
    return fallback.unknown(call) if call.is_traced() else None


@follows("numpy", "polyval")
def evaluate_polynomial(call: Call) -> Tag | None:
    return evaluate(call, *call.args[:2]) if len(call.args) == 2 else fallback.unknown(call)


def evaluate(call: Call, polynomial: Any, points: Any) -> Tag | None:
    fit = call.tag_or_empty(polynomial).whole.fit
    if not (fit and is_data(points)):
        return arithmetic.altered(arithmetic.rowwise(call, points))
    call.originate(points)
    return models.predict(fit, length(points), call.rows(points))


def _fit_curve(call: Call, features: Any, outcome: Any, curve: str = "") -> Model | None:
    if not (is_data(features) and is_data(outcome)):
        return None
    errors = call.argument(4, "sigma")
    weights = [1 / np.asarray(errors, float)] if shape(errors) == (length(outcome),) else []
    return _fit(call, features, outcome, weights, curve)


@follows("scipy", "linregress", always=True)
def line(call: Call) -> Tag | None:
    features, outcome = call.argument(0, "x"), call.argument(1, "y")
    left, right = call.rows(features), call.rows(outcome)
    if score_forms.meeting(left, right):
        scores.between("correlation", call.result.rvalue, length(outcome), left, right, None)
        return None
    model = _fit_curve(call, features, outcome)
    return models.coefficients(model, length(call.result)) if model else fallback.unknown(call)


@follows("scipy", "curve_fit", always=True)
def curve(call: Call) -> Tag | None:
    function, parameters = call.argument(0, "f"), call.result[0]
    name = getattr(function, "__name__", "")
    model = _fit_curve(call, call.argument(1, "xdata"), call.argument(2, "ydata"), name)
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


@follows("matplotlib seaborn", "plot axline lineplot")
def draw_line(call: Call) -> Tag | None:
    drawn = [tag.whole for tag in (*call.inputs(), *call.cells.values())]
    predictions = (n for each in drawn for s in each.strands if s.predicted for n in s.via)
    events = sorted({*predictions, *(each.fit % models.UNSEEN for each in drawn)} - {0})
    if events:
        places.record("plot", drawn=events)
    return fallback.unknown(call)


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
