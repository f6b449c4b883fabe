"""Record the fits and forecasts of time series, whichever library makes them."""

from __future__ import annotations

import re
from typing import Any, NamedTuple, Sequence

from ..blinding import predictions
from ..lineage import tags
from ..lineage.algebra import EMPTY, Lineage, Tag, after_steps, combine, encode, same_rows, vector
from ..lineage.calls import Call
from ..lineage.splicing import concatenate
from ..lineage.steps import learning
from ..lineage.tags import SideTable
from ..recording import samples
from ..recording.data_kinds import is_data, is_integer, kind, length, np, width
from ..recording.writer import trace
from . import models, scores
from .models import Model
from .score_forms import is_error

_POWER = re.compile("boxcox|yeojohnson|PowerTransformer", re.IGNORECASE)


class History(NamedTuple):
    """The periods that a model has been run over, which may be more than it was fitted on."""

    size: int
    series: Lineage
    regressors: Lineage
    observed: Any
    """Whether each period has a value. A state-space model passes over those that have none."""

    @property
    def tag(self) -> Tag:
        return Tag(self.size, (self.series, self.regressors))

    def part(self, positions: Any) -> History:
        series, regressors = self.tag.take(positions).columns
        return History(len(positions), series, regressors, self.observed[positions])

    def followed_by(self, later: History) -> History:
        series, regressors = concatenate([self.tag, later.tag]).columns
        observed = np.append(self.observed, later.observed)
        return History(len(observed), series, regressors, observed)

    def unknown(self, what: str) -> History:
        lost = models.unfollowed(what)
        return self._replace(series=lost, regressors=lost)


histories: SideTable[History] = SideTable()


def history_of(call: Call, series: Any, regressors: Sequence[Any] = ()) -> History:
    """The periods that a call is given. A single number is one period."""
    values = np.asarray(series, float)
    size = length(series) if is_data(series) else 1
    call.originate(series, *(each for each in regressors if length(each) == size))
    own = call.rows(series) if is_data(series) else (call.cells.get(1) or vector(1, EMPTY)).whole
    observed = ~np.isnan(values.reshape(size, -1)).all(axis=1)
    return History(size, _as_data(own), regressors_of(call, regressors, size), observed)


def _as_data(lineage: Lineage) -> Lineage:
    return lineage._replace(form="", pair=None, given=())


def regressors_of(call: Call, regressors: Sequence[Any], periods: int) -> Lineage:
    """Those of one period may come as a row, and a model takes as many rows as it needs."""
    found = [EMPTY]
    for value in filter(is_data, regressors):
        tag = call.tag_or_empty(value)
        tag = tag if tag.size == periods == 1 else call.upright(value)
        if tag.has_rows and tag.size < periods:
            found.append(models.unfollowed("the shape of the regressors"))
        else:
            found.append(tag.take(np.arange(periods)).whole if tag.has_rows else tag.whole)
    return _as_data(combine(found))


def fit(
    name: str, history: History, series: Any, settings: Any, order: Sequence[int] = ()
) -> Model:
    kept = None if history.observed.all() else np.flatnonzero(history.observed)
    # The series is the model's feature too, so the shape that was found for it has taught it.
    learned = history.series.learned
    powers = tuple(
        n for n in learned for each in learning.of_events([n]) if _POWER.search(each.name)
    )
    model = Model(history.size, history.series, after_steps(history.regressors, powers))
    model = model if kept is None else model.part(kept)
    whole = is_data(series) and length(series) == history.size
    # The digest is of the outcome alone, so it would take two fits with other regressors for one.
    data = [series] if whole and kept is None and not history.regressors.rooted else []
    fitted = models.fit(name, model, data, settings=models.digest_of(name, settings), order=order)
    if whole and width(series) == 1:
        samples.of_fit(fitted.fit, name, series, np.empty((history.size, 0)), False, kept)
    return fitted


def order_of(model: Any) -> list[int]:
    """An ARIMA's p, d, q, P, D and Q. Other models have none, nor has one with a list of lags."""
    plain, seasonal = (vars(model).get(name) for name in ("order", "seasonal_order"))
    if kind(plain) != "list" or kind(seasonal) != "list":
        return []
    order = [*plain, *seasonal[:3]]
    return list(map(int, order)) if len(order) == 6 and all(map(is_integer, order)) else []


def remember(holder: Any, model: Model, history: History) -> None:
    models.table.put(holder, model)
    histories.put(holder, history)


def latest_used(history: History, periods: Any, dynamic: int | None = None) -> Lineage:
    """The last observation before each period, or before the `dynamic` part began."""
    seen = np.maximum.accumulate(np.where(history.observed, np.arange(history.size), -1))
    until = np.minimum(periods, history.size if dynamic is None else min(dynamic, history.size))
    return vector(history.size, history.series).take(np.append(-1, seen)[until]).whole


def predict(
    fit: int,
    history: History,
    first: int,
    count: int,
    dynamic: int | None = None,
    future: Lineage = EMPTY,
) -> Tag:
    """Predictions for periods from `first` on. `future` has the regressors beyond the history."""
    periods = np.arange(first, first + count)
    within = np.minimum(periods, history.size - 1)
    beyond = max(first + count - history.size, 0)
    regressors = concatenate([vector(history.size, history.regressors), vector(beyond, future)])
    used = combine([latest_used(history, periods, dynamic), regressors.take(periods).whole])
    period = vector(history.size, history.series).take(within).whole
    ahead = trace.vector((periods - within).astype("int32"))
    return models.predict(fit, count, used, period=encode(period), ahead=ahead)


def with_intervals(result: Any, tag: Tag) -> Tag | None:
    """Some calls give a tuple of the predictions and their bounds, all for the same periods."""
    if not isinstance(result, tuple):
        return tag
    predictions.save(result[0])
    for part in result:
        tags.put(part, tag)
    return None


def fitted(fit: int, history: History, count: int) -> Tag:
    """An autoregression has no fitted values for its first periods."""
    return predict(fit, history, history.size - count, count)


def residuals(fit: int, history: History, count: int) -> Tag:
    actual = history.part(np.arange(history.size - count, history.size)).series
    both = combine([actual, fitted(fit, history, count).whole])
    return vector(count, both._replace(form="residual"))


def by_horizon(errors: Tag, how: str) -> None:
    """Record the score of a matrix that has a line of errors for each origin."""
    labels = [s.rows for line in errors.columns[:2] for s in line.strands if not s.predicted]
    if len(labels) == 2 and not same_rows(*labels) and is_error(errors.columns[0]):
        lines = [vector(errors.size, line) for line in errors.columns]
        scores.reduction(concatenate(lines), how, None, by_group=True)


def dynamic_from(first: int, dynamic: Any) -> int | None:
    """The period from which predictions build on each other, given as a switch or an offset."""
    if dynamic is None or isinstance(dynamic, (bool, np.bool_)):
        return first if dynamic else None
    return first + int(dynamic)
