"""numpy's least squares and polynomials."""

from __future__ import annotations

from typing import Any

from ...lineage import tags
from ...lineage.algebra import Tag, draws_of
from ...lineage.calls import Call, follows
from ...modelling import models
from ...recording import places, samples
from ...recording.data_kinds import is_data, length, width
from ..operations import arithmetic, fallback


@follows("numpy scipy", "polyfit lstsq", always=True)
def least_squares(call: Call) -> Tag | None:
    features, outcome = call.argument(0, "x", "a"), call.argument(1, "y", "b")
    call.originate(features, outcome)
    if not call.rows(outcome).rooted and not places.doubt:
        return fallback.unknown(call)
    model = models.Model(length(outcome), call.rows(outcome), call.rows(features))
    settings = models.digest_of(call.name, width(features), call.argument(2, "deg"))
    weights = [each for each in [call.argument(5, "w")] if call.name == "polyfit" and is_data(each)]
    kept, data = models.counted(weights), (features, outcome, *weights)
    model = models.weighted(model, kept, draws_of(map(call.tag, weights)))
    model = models.fit_line(call.name, model, data, settings=settings)
    if model.outcome.strands:
        samples.of_fit(model.fit, call.name, outcome, features, classes=False, rows=kept)
    coefficients = call.result[0] if isinstance(call.result, tuple) else call.result
    tags.put(coefficients, models.coefficients(model, length(coefficients)))
    return None


@follows("numpy", "polyval")
def evaluate_polynomial(call: Call) -> Tag | None:
    return evaluate(call, *call.args[:2]) if len(call.args) == 2 else fallback.unknown(call)


def evaluate(call: Call, polynomial: Any, points: Any) -> Tag | None:
    fit = call.tag_or_empty(polynomial).whole.fit
    if not (fit and is_data(points)):
        return arithmetic.altered(arithmetic.rowwise(call, points))
    call.originate(points)
    return models.predict(fit, length(points), call.rows(points))
