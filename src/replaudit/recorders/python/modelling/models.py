"""Record fits and predictions, whichever library makes them."""

from __future__ import annotations

import hashlib
from collections import Counter, deque
from typing import Any, NamedTuple, Sequence

from ..blinding import predictions
from ..lineage.algebra import (
    Lineage,
    Lost,
    Strand,
    Tag,
    after_steps,
    combine,
    encode,
    latest,
    names_of,
    new_ids,
    same_rows,
    vector,
)
from ..lineage.calls import Call
from ..lineage.splicing import concatenate
from ..lineage.steps import learning
from ..lineage.tags import SideTable
from ..recording import places
from ..recording.data_kinds import column_values, kind, length, np, same_values, width
from ..recording.writer import trace
from ..replay import capsules


class Model(NamedTuple):
    rows: int
    outcome: Lineage
    features: Lineage
    fit: int = 0
    """0 until the model is fitted, and for one that has no outcome."""
    formula: str = ""
    steps: Any = None
    """What a transformer learned, by the path of each step inside it."""
    place: Any = None
    given: Any = None
    """The rows that it was handed, as a `Model`, if it learned from fewer or from more."""
    named: tuple[str, ...] = ()
    """The outcome's columns, if the model finds them by name in the tables that it gets."""
    weightless: int = 0
    """How many more rows it was handed with a weight of zero."""

    @property
    def handed(self) -> Model:
        return self.given or self

    def part(self, positions: Any) -> Model:
        outcome, features = Tag(self.rows, (self.outcome, self.features)).take(positions).columns
        return self._replace(rows=len(positions), outcome=outcome, features=features, given=None)


UNSEEN = 2**31 - 1
"""Stands for a line fitted to lost values, which is a gap only if its predictions are scored."""

_unseen_points: deque[Any] = deque(maxlen=4)
table: SideTable[Model] = SideTable()
known = table.facts
last_fit = last_predict = 0
last_rows = Lineage()
"""The features of the latest fit or prediction."""
outcomes: set[str] = set()
"""The names of the columns that any model was fitted to."""
uses: Counter[int] = Counter()
"""How often each fit has predicted or given its coefficients."""


def of_arguments(call: Call, features: Any, outcome: Any) -> Model:
    """The rows that a call hands to a model, which get ids if they have none."""
    call.originate(features, outcome)
    return Model(length(features), call.rows(outcome), call.rows(features))


def share(source: Any, target: Any) -> None:
    """Let an object that a model gives stand for that model."""
    model = table.get(source)
    if model:
        table.put(target, model)


def unfollowed(what: str, predicted: bool = False) -> Lineage:
    """The lineage of rows that a call may have changed, in a way that is not known."""
    return Lineage(lost=Lost(what, *places.here(), predicted=predicted, reordered=True))


def unknown(model: Model, argument: str) -> Model:
    """Neither side keeps its rows, so that the fit is a gap and no finding can rest on it."""
    if not argument:
        return model
    lost = unfollowed(f"the argument {argument}")
    return model._replace(outcome=lost, features=lost, given=None)


def overwritten(estimator: Any, name: str, tag: Tag | None) -> None:
    """A model that is given another fit's coefficients is no longer the one that was fitted."""
    model = table.get(estimator)
    is_another_fits = model and tag and tag.whole.fit not in (0, model.fit)
    if is_another_fits and not places.is_study(type(estimator)):
        places.gap(f"The recorder cannot follow the rows behind a {name} that another fit gave.")


def same_outcome(one: Model, other: Model) -> bool:
    strands = [each.outcome.strands[0].rows for each in (one, other) if each.outcome.strands]
    return len(strands) == 2 and same_rows(*strands)


def weighted_rows(weights: Sequence[Any]) -> Any:
    """The positions of the rows that have weight, or None if all have."""
    if not weights:
        return None
    weighs = np.all([np.asarray(each, float).ravel() != 0 for each in weights], axis=0)
    return None if weighs.all() else np.flatnonzero(weighs)


def weighted(model: Model, kept: Any, draws: tuple[int, ...] = ()) -> Model:
    """A model learns nothing from a row of weight zero, though it gives a fitted value for it."""
    if draws:
        outcome, features = Tag(model.rows, (model.outcome, model.features)).drawn(draws).columns
        model = model._replace(outcome=outcome, features=features)
    if kept is None:
        return model
    return model.part(kept)._replace(given=model, weightless=model.rows - len(kept))


def continued(model: Model, earlier: Model) -> Model:
    """A model that builds on an earlier fit has seen that one's rows too. Its own come first."""
    if not (model.outcome.strands and earlier.outcome.strands):
        lost = Lineage(lost=model.outcome.lost or earlier.outcome.lost)
        return model._replace(outcome=lost, features=lost, given=None)
    old, new = (each.outcome.strands[0].rows for each in (earlier, model))
    others = np.flatnonzero(~np.isin(old, new))
    if not len(others):
        return model._replace(features=after_steps(model.features, earlier.features.learned))
    seen = concatenate(
        [Tag(m.rows, (m.outcome, m.features)) for m in (model, earlier.part(others))]
    )
    outcome, features = seen.columns
    return model._replace(rows=seen.size, outcome=outcome, features=features, given=model.handed)


def digest_of(*parts: Any) -> str:
    return hashlib.sha1(repr(parts).encode(errors="replace")).hexdigest()[:16]


def _bits(column: Any) -> Any:
    if column.dtype.kind in "biuf":
        return column.astype("float64").view("uint64")
    return np.array([hash(str(value)) for value in column], "int64").view("uint64")


def _digest_rows(data: Sequence[Any], rows: int) -> str:
    """Hash each row and add up the hashes, so that the order of rows does not matter."""
    hashes = np.zeros(rows, "uint64")
    for value in data:
        if kind(value) == "sparse":
            value = value @ np.sqrt(np.arange(2, value.shape[1] + 2))
        if kind(value) != "frame":
            value = np.asarray(value).reshape(rows, -1)
        elif all(isinstance(t, np.dtype) and t.kind in "biuf" for t in set(value.dtypes)):
            value = value.to_numpy("float64")
        for position in range(width(value)):
            hashes = (hashes ^ _bits(column_values(value, position))) * np.uint64(2**61 - 2**31 + 1)
            hashes ^= hashes >> np.uint64(29)
    return f"{int(hashes.sum()):x}"


def fit(name: str, model: Model, data: Sequence[Any] = (), at: Any = None, **fields: Any) -> Model:
    """Record a fit. `data` are its features, outcome and weights, for the digest.

    `at` is its place, if it is recorded only later.
    """
    global last_fit, last_rows
    last_rows = model.features
    outcomes.update(names_of(model.outcome))
    repeat = places.RepeatCounter("fit")
    if data and model.rows and model.outcome.strands and repeat.in_loop and not repeat.enough:
        fields["digest"] = _digest_rows(data, model.handed.rows)
    if model.weightless:
        fields["weightless"] = model.weightless
    place = at or places.place()
    last_fit = places.record(
        "fit",
        place,
        model=name,
        rows=model.rows,
        outcome=encode(model.outcome),
        features=encode(learning.reaching_fit(model.features, model.outcome)),
        **fields,
    )
    if not (repeat.enough or fields.get("search")):
        _note_regression(model, place)
    return model._replace(fit=repeat.note(last_fit), place=place)


def _note_regression(model: Model, place: Any) -> None:
    """A regression of the outcome on predictions alone gives a calibration slope or an R2."""
    if [strand.predicted for strand in model.features.strands] == [True]:
        sides = {"values": encode(model.features), "against": encode(model.outcome)}
        places.record("measure", place, reduction="regression", rows=model.rows, **sides)


def fit_line(name: str, model: Model, data: Sequence[Any], **fields: Any) -> Model:
    """Lines are also fitted to histograms and tables of results, which hold no rows."""
    if model.outcome.strands or places.stale_cause:
        return fit(name, model, data, **fields)
    outcomes.update(names_of(model.outcome))
    _unseen_points.extend(data[:1])
    return model._replace(fit=UNSEEN)


def is_redrawn(fit: int, points: Any) -> bool:
    """Whether a line of lost values is taken at the very points that it was fitted to."""
    return fit == UNSEEN and any(same_values(points, each) for each in _unseen_points)


def predict(
    fit: int,
    rows: int,
    features: Lineage,
    how: str = "new",
    capsule: capsules.Parts | None = None,
    **fields: Any,
) -> Tag:
    global last_predict, last_rows
    last_rows = features
    uses[fit] += 1
    is_compared = predictions.are_wanted()
    event = last_predict = places.record(
        "predict",
        fit=fit % UNSEEN or None,
        rows=rows,
        features=encode(features),
        kind=how,
        digest=predictions.digest(capsule) if is_compared and capsule else None,
        **fields,
    )
    predictions.awaited.event, predictions.awaited.rows = event * is_compared, rows
    if capsule:
        capsules.of_prediction(event, fit, capsule)
    strand = Strand(new_ids(event, rows), via=(event,), predicted=True)
    return vector(rows, Lineage((strand,), features.draws, learned=features.learned))


def untraced_predictions(like: int, count: int, place: dict[str, Any]) -> Strand:
    """Ids for what untraced passes predicted, as the traced `predict` event `like` did."""
    event = trace.event("predict", **place, kind="untraced", rows=count, like=like)
    return Strand(new_ids(event, count), via=(event,), predicted=True)


def save_predictions(tag: Tag | None, values: Any) -> None:
    """Save a call's result for a blind rerun, if it is just the predictions that were last made."""
    own = tag.whole if tag and not tag.across else Lineage()
    if [strand.via for strand in own.strands] == [(predictions.awaited.event,)] and not own.form:
        predictions.save(values)
    predictions.awaited.event = 0


def fitted(model: Model, how: str = "fitted") -> Tag:
    if model.given and how == "fitted":
        how = "new"  # The rows that it was handed are not those that it learned from.
    outcome, features = model.handed.outcome, model.handed.features
    own = Lineage(
        (*outcome.strands, *features.strands)[:16],
        latest(outcome.draws + features.draws),
        outcome.lost or features.lost,
    )
    return predict(model.fit, model.handed.rows, own, how)


def residuals(model: Model, how: str = "fitted", form: str = "residual") -> Tag:
    both = combine([model.handed.outcome, fitted(model, how).whole])
    return vector(model.handed.rows, both._replace(form=form))


def coefficients(model: Model, size: int) -> Tag:
    uses[model.fit] += 1
    return learning.held(vector(size, Lineage(fit=model.fit)), weights(model, "coefficients"))


def importances(model: Model, name: str, size: int) -> Tag:
    return learning.as_tag(size, weights(model, name))


def weights(model: Model, name: str) -> Sequence[learning.LearnedStep]:
    """What a model found out about its features, by which the study may pick among them."""
    seen = (model.features, model.outcome)
    return learning.of(name, seen, across=True, only_picks=True, place=model.place)
