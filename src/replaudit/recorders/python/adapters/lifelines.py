"""lifelines' measure of a survival model. Its fits are those of any model with named columns."""

from __future__ import annotations

from ..lineage.algebra import combine
from ..lineage.calls import Call, Follow, follows, prepares
from ..modelling import models, scores
from ..recording.data_kinds import is_data, length

_METRIC = "concordance"


@follows("lifelines", "concordance_index")
def concordance(call: Call) -> None:
    times, events = call.argument(0, "event_times"), call.argument(2, "event_observed")
    labels = combine([call.rows(side) for side in (times, events) if is_data(side)])
    made = call.rows(call.argument(1, "predicted_scores"))
    scores.score(_METRIC, call.result, length(times), made, labels)


@prepares("lifelines", "getattr")
def attribute(call: Call) -> Follow | None:
    model = models.table.get(call.subject)
    if not (model and model.fit and call.args[1] == "concordance_index_"):
        return None
    return lambda call: scores.of_fitted(_METRIC, call.result, model)
