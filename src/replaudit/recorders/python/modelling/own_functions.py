"""Models that a study writes as plain functions, known by what goes into them and what comes out.

A function that gets features and their outcome may be a fit, or a gradient, or a rating of columns.
So it is recorded as a fit only once its result has turned other features into predictions.
"""

from __future__ import annotations

import itertools
import math
import os
from typing import Any, ClassVar, Iterator, NamedTuple
from weakref import WeakSet

from ..lineage import elements, tags
from ..lineage.algebra import Lineage, Lost, Tag, lost_rows, names_of, same_rows
from ..lineage.calls import Call, Follow
from ..lineage.tags import SideTable
from ..recording import places, samples
from ..recording.data_kinds import KINDS, is_data, items_of, kind, length, np, shape
from . import arguments, models, scores, training
from .models import Model

_FEWEST_ROWS = 8
_MOST_KEPT, _MOST_ON_SAME_ROWS = 64, 1024
_MOST_OUTCOMES = 4
_MOST_PARTS = 16


class _Rows(NamedTuple):
    """An argument that has traced rows."""

    value: Any
    tag: Tag

    @property
    def is_table(self) -> bool:
        return math.prod(shape(self.value)) > self.tag.size

    @property
    def width(self) -> int:
        return math.prod(shape(self.value)) // max(self.tag.size, 1)

    @property
    def ids(self) -> Any:
        return self.tag.whole.strands[0].rows

    def upright(self) -> Any:
        return np.asarray(self.value).T if self.tag.across else self.value


class PossibleFit:
    """One call that was handed features and their outcome."""

    def __init__(self, call: Call, features: _Rows, outcome: _Rows, others: list[Any]) -> None:
        self.name, self.features, self.outcome = call.name, features, outcome
        self.place = places.place()
        plain = [each for each in others if kind(each) == "scalar"]
        self.settings = models.digest_of(call.name, names_of(features.tag.whole), plain)
        self.fit = 0
        self.may_hold_out = False
        self.has_learned = False
        """Whether the features met the outcome. If not, it may only have described them."""

    def repeats(self, other: PossibleFit) -> bool:
        same = self.features.value is other.features.value and self.settings == other.settings
        return same and same_rows(self.outcome.ids, other.outcome.ids)

    def predict(self, rows: Tag) -> Tag | None:
        """None for rows of its own that it may have kept out, and for more than its own."""
        features, own = rows.whole, self.features.ids
        if features.predicted or not features.strands:
            return None
        ids = features.strands[0].rows
        is_certain = same_rows(ids, own) and self.has_learned and not self.may_hold_out
        if not is_certain and (np.isin(ids, own).all() or np.isin(own, ids).all()):
            return None
        return models.predict(self.fit or self._record(), rows.size, features)

    def _record(self) -> int:
        features, outcome = self.features, self.outcome
        model = Model(outcome.tag.size, outcome.tag.whole, features.tag.whole)
        self.fit = models.fit(self.name, model, at=self.place, settings=self.settings).fit
        if outcome.is_table:
            return self.fit
        labels = np.asarray(outcome.value).ravel()
        classes = labels.dtype.kind not in "iuf" or len(np.unique(labels)) <= 2
        samples.of_fit(self.fit, self.name, labels, features.upright(), classes)
        return self.fit


_running: WeakSet[PossibleFit] = WeakSet()
_numbered: dict[tuple[int, int], PossibleFit] = {}
"""The latest ones, by what the weights that they gave carry as `Lost.maker`."""
_numbers = itertools.count()
_makers: SideTable[PossibleFit] = SideTable()
"""What made a tree, or any other result that holds no array of weights."""
_last: list[PossibleFit] = []


def note_operation(call: Call) -> None:
    waiting = [each for each in _running if not each.has_learned] if len(_running) else ()
    if waiting:
        given = {name for tag in (*call.inputs(), *call.cells.values()) for name in _names(tag)}
        for each in waiting:
            sides = _names(each.features.tag), _names(each.outcome.tag)
            each.has_learned = all(not side or not given.isdisjoint(side) for side in sides)


def _names(tag: Tag) -> tuple[str, ...]:
    return names_of(tag.whole)


def _maker_of(weights: Lineage) -> PossibleFit | None:
    return _numbered.get(weights.lost.maker) if weights.lost and weights.lost.maker else None


def _parts(value: Any, depth: int = 2) -> Iterator[Any]:
    if kind(value) != "scalar":
        yield value
        for item in items_of(value, _MOST_PARTS) if depth and id(value) not in tags.known else ():
            yield from _parts(item, depth - 1)


def _makers_in(values: list[Any]) -> set[PossibleFit]:
    whole = set(filter(None, map(_makers.get, values)))
    if whole:
        return whole
    parts = [part for value in values for part in _parts(value)]
    weights = (piece.whole for part in parts for piece in tags.pieces(part)[:1])
    return set(filter(None, [*map(_makers.get, parts), *map(_maker_of, weights)]))


def _mark(result: Any, possible: PossibleFit) -> None:
    parts = [(part, tags.get(part)) for part in _parts(result)]
    if any(tag and tag.has_rows and tag.size > 1 for _, tag in parts):
        return
    number = (os.getpid(), next(_numbers))
    _numbered[number] = possible
    # The candidates of a search share their data, so they cost little to keep.
    is_search = next(iter(_numbered.values())).features.value is possible.features.value
    if len(_numbered) > (_MOST_ON_SAME_ROWS if is_search else _MOST_KEPT):
        del _numbered[next(iter(_numbered))]
    outcome = set(names_of(possible.outcome.tag.whole))
    for part, tag in parts:
        if tag and tag.has_rows and not outcome.isdisjoint(names_of(tag.whole)):
            # Weights that were corrected by one row after another hold the last of those rows.
            tag = lost_rows(length(part), f"{possible.name}()", tag)
        own = tag.whole.lost if tag and KINDS[type(part)] in ("array", "series") else None
        if tag and own and not own.maker:
            lost = Lost(*own[:4], reordered=True, maker=number)
            tags.put(part, tag.holding(c._replace(lost=lost) for c in tag.columns))
    is_inner = any(tag and tag.whole.lost and tag.whole.lost.maker for _, tag in parts)
    if kind(result) in ("dict", "list", "other") and not is_inner:
        _makers.put(result, possible)


def _predictions(call: Call, possible: PossibleFit, asked: _Rows) -> Tag | None:
    """The result is predictions if it has one value for each row that was asked about."""
    result, inside = call.result, tags.get_nested(call.result)
    strands = inside.whole.strands if inside and inside.size == asked.tag.size else ()
    if any(strand.predicted for strand in strands):
        return None
    if kind(result) == "scalar":
        fits = elements.is_record(asked.value, asked.tag)
    else:
        extent = shape(result) if is_data(result) else (0,)
        fits = math.prod(extent) == max(extent) == asked.tag.size
    same = names_of(asked.tag.whole) == names_of(possible.features.tag.whole)
    made = possible.predict(asked.tag) if fits and same else None
    if made is None:
        return None
    call.overrules = True
    made = made.after_steps(inside.whole.learned) if inside else made
    return made._replace(across=len(shape(result)) == 2 and shape(result)[0] == 1 < made.size)


class _Use:
    """Follows a call that is handed what a fit gave, and some features."""

    running: ClassVar[WeakSet[_Use]] = WeakSet()

    def __init__(self, possible: PossibleFit, asked: _Rows, otherwise: Follow) -> None:
        self.possible, self.asked, self.otherwise = possible, asked, otherwise
        # The outermost call stands for its rows, its tree's branches and its forest's trees.
        self.is_part = bool(self.running)
        self.running.add(self)

    def __call__(self, call: Call) -> Tag | None:
        self.running.discard(self)
        made = None if self.is_part else _predictions(call, self.possible, self.asked)
        return made or self.otherwise(call)


def _are_outcomes(table: _Rows, features: _Rows) -> bool:
    """A few columns that stand after more columns of the same rows."""
    is_few = table.width <= _MOST_OUTCOMES and table.width < features.width
    return is_few and table.tag.size >= _FEWEST_ROWS and same_rows(table.ids, features.ids)


def _pair(rowed: list[_Rows]) -> tuple[_Rows, _Rows] | None:
    """The features and the outcome, if one column or a few stand beside a table as long."""
    columns = [each for each in rowed if not each.is_table and each.tag.size >= _FEWEST_ROWS]
    if not columns and len(rowed) == 2 and _are_outcomes(rowed[1], rowed[0]):
        columns, rowed = rowed[1:], rowed[:1]
    if len(columns) != 1:
        return None
    outcome = columns[0]
    tables = [each for each in rowed if each.is_table and each.tag.size == outcome.tag.size]
    tables = [each for each in tables if len(tables) == 1 or same_rows(each.ids, outcome.ids)]
    if not tables or any(each.tag.whole.predicted for each in rowed):
        return None
    # It would have to leave that column out, and whether it does is not seen.
    holds_outcome = set(names_of(outcome.tag.whole)) & set(names_of(tables[0].tag.whole))
    return None if holds_outcome else (tables[0], outcome)


def _is_fresh(others: list[Any], rows: int) -> bool:
    """Nothing else picks rows, and no weights bring in rows that were seen before."""
    if any(map(is_data, others)) and places.running_loops(places.study_frames()):
        return False  # It may take one step, on one batch, from the weights that it is handed.
    held = (piece for value in others for part in _parts(value) for piece in tags.pieces(part))
    return not any(tag.whole.rooted for tag in held) and not any(
        arguments.may_change_rows(value, rows) for value in others
    )


def prepare(call: Call, otherwise: Follow) -> Follow:
    """`otherwise` follows a call that neither fits nor predicts."""
    given = [value for value in call.operands if is_data(value) and id(value) in tags.known]
    if not given or len(call.operands) < 2 or training.is_any_running():
        return otherwise
    found = [(value, call.tag(value)) for value in given]
    rowed = [_Rows(value, tag) for value, tag in found if tag and tag.has_rows]
    if not any(each.is_table for each in rowed):
        return otherwise
    others = [v for v in call.operands if not any(v is each.value for each in rowed)]
    if len(rowed) == 4:
        return _fit_and_score(call, rowed, others, otherwise)
    pair = _pair(rowed)
    if pair is None:
        makers = _makers_in(others) if len(rowed) == 1 and _numbered else set()
        return _Use(makers.pop(), rowed[0], otherwise) if len(makers) == 1 else otherwise
    asked = [each for each in rowed if each is not pair[0] and each is not pair[1]]
    is_inner = any(same_rows(each.outcome.ids, pair[1].ids) for each in _running)
    if is_inner or len(asked) > 1 or not _is_fresh(others, pair[1].tag.size):
        return otherwise
    return _following(PossibleFit(call, *pair, others), asked, otherwise)


def _following(possible: PossibleFit, asked: list[_Rows], otherwise: Follow) -> Follow:
    earlier = models.last_fit
    _running.add(possible)
    division = training.Division(possible.outcome.tag.whole)

    def follow(call: Call) -> Tag | None:
        _running.discard(possible)
        possible.may_hold_out = len(division.close()) > 0
        if models.last_fit != earlier:
            return otherwise(call)
        if not asked:
            _mark(call.result, possible)
            return otherwise(call)
        # Nearest neighbours get the same training rows again for each row that they predict.
        if not (_last and _last[0].repeats(possible)):
            _last[:] = [possible]
        # Given its own rows, such a function may leave each out in turn.
        is_own = same_rows(asked[0].ids, possible.features.ids)
        return (None if is_own else _predictions(call, _last[0], asked[0])) or otherwise(call)

    return follow


def _fit_and_score(call: Call, rowed: list[_Rows], others: list[Any], otherwise: Follow) -> Follow:
    """Training rows and fewer test rows go in, and a number comes out by unseen ways."""
    larger = max(each.tag.size for each in rowed)
    train = _pair([each for each in rowed if each.tag.size == larger])
    test = _pair([each for each in rowed if each.tag.size < larger])
    if not (train and test and _is_fresh(others, larger)):
        return otherwise
    if any(names_of(a.tag.whole) != names_of(b.tag.whole) for a, b in zip(train, test)):
        return otherwise
    possible, earlier = PossibleFit(call, *train, others), (models.last_fit, models.last_predict)

    def follow(call: Call) -> Tag | None:
        is_number = isinstance(call.result, (float, np.floating))
        if is_number and (models.last_fit, models.last_predict) == earlier:
            # If the fewer rows come first, they may be the training rows, as in a learning curve.
            if rowed[0].tag.size < larger:
                places.gap(
                    f"{call.name}() may fit and score a model, but the trace cannot tell on which "
                    "of its two tables it trains. Check its rows by hand."
                )
            elif made := possible.predict(test[0].tag):
                sides = made.whole, test[1].tag.whole
                scores.score(call.name, call.result, made.size, *sides, reduction="numbers")
        return otherwise(call)

    return follow


def by_weights(left: Tag, right: Tag, result: Any) -> Tag | None:
    """The predictions in a product of features and weights, if it has one for each outcome."""
    features, weights = (left, right) if left.has_rows else (right, left)
    possible, extent = _maker_of(weights.whole), shape(result)
    if possible is None or not features.has_rows:
        return None
    if math.prod(extent) != features.size * possible.outcome.width:
        return None
    made = possible.predict(features)
    return made and made._replace(across=len(extent) == 2 and extent[0] == possible.outcome.width)
