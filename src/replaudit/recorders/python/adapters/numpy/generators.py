"""Random generators: numpy's and the standard library's."""

from __future__ import annotations

import copy
from typing import Any

from ...lineage import draws, elements, origins, tags
from ...lineage.algebra import POSITIONS, Lineage, Tag, combine, draws_of, lose, lost_rows, vector
from ...lineage.calls import Call, Follow, follows, no_tag, prepares
from ...recording.data_kinds import is_data, is_integer, kind, length, np, same_values, shape
from ..operations import subscripts

_FEWEST_POSITIONS = 10


@follows("generator random numpy", "seed set_state setstate", always=True)
def seed(call: Call) -> None:
    generator = call.args[0] if call.is_method else None
    draws.note_seed(generator, any(v is not None for v in call.operands[call.is_method :]))


@follows("numpy random", "default_rng RandomState Random Generator PCG64 MT19937", always=True)
def create(call: Call) -> None:
    if call.result is not call.subject:
        draws.note_seed(call.result, call.subject is not None and draws.is_seeded(call.subject))


follows("generator random", "get_state getstate spawn getattr", always=True)(no_tag)


@follows("generator random", "*", always=True)
def sample_distribution(call: Call) -> Tag | None:
    """Parameters that vary by row, as in `binomial(1, p)`, pass their rows on."""
    drawn = draws.draw(call.name, call.args[0]) + call.draws()
    size = length(call.result)
    by_row = [
        tag.whole._replace(form="", pair=None, fit=0)
        for value in call.operands
        for tag in [call.tag(value)]
        if tag and not tag.across and is_data(value) and shape(value)[:1] == shape(call.result)[:1]
    ]
    return origins.drawn_afresh(vector(size, combine(by_row or [Lineage()])).drawn(drawn))


@follows("generator random", "integers randint randrange random_integers", always=True)
def integers(call: Call) -> Tag | None:
    low, high = call.argument(1, "low", "a", "start"), call.argument(2, "high", "b", "stop")
    low, high = (0, low) if high is None else (low, high)
    if not (is_integer(low) and is_integer(high)):
        return sample_distribution(call)
    closed = call.kwargs.get("endpoint") or (call.owner, call.name) == ("random", "randint")
    return _drawn_positions(call, int(high) - int(low) + bool(closed), True)


def _drawn_positions(call: Call, count: int, replace: bool, earlier: tuple[int, ...] = ()) -> Tag:
    """Whole numbers from a range of `count`. Those from a short range are levels."""
    drawn = draws.draw(call.name, call.args[0], call.result, population=count, replace=replace)
    if count < _FEWEST_POSITIONS:
        return vector(length(call.result), Lineage(draws=drawn))
    return subscripts.row_numbers(length(call.result), drawn + earlier)


def _replaces(call: Call) -> bool:
    if call.owner == "generator" and call.name == "choice":
        return bool(call.argument(3, "replace", default=True))
    return call.name in ("choice", "choices")


def _replay(call: Call, twin: Any, size: int) -> Any:
    """Draw positions in place of elements, from a copy of the generator as it was."""
    numbers: Any = list(range(size)) if call.owner == "random" else np.arange(size)
    kwargs = {k: v for k, v in call.kwargs.items() if k not in ("a", "x", "population", "seq")}
    picked = getattr(twin, call.name)(numbers, *call.args[2:], **kwargs)
    return np.asarray(numbers if call.name == "shuffle" else picked)


@prepares("generator random", "choice choices sample permutation shuffle")
def pick(call: Call) -> Follow | None:
    generator, population = call.args[0], call.argument(1, "a", "x", "population", "seq")
    if call.owner == "generator" and call.name == "sample":
        return sample_distribution
    if is_integer(population) or isinstance(population, range):
        count = len(population) if isinstance(population, range) else int(population)
        return lambda call: _drawn_positions(call, count, _replaces(call), draws_of(call.inputs()))
    is_shuffle = call.name in ("shuffle", "permutation")
    wanted = call.argument(2, "size", "k")
    # Drawing many values from a few levels makes new data. It selects no rows.
    selects = is_shuffle or (is_integer(wanted) and wanted <= length(population) > 2)
    selects = selects and is_data(population)
    tag = subscripts.give_ids(call, population) if selects else call.tag(population)
    is_rows = tags.is_bare_list(population)
    followed = tag and tag.has_rows and not is_rows and not call.kwargs.get("axis")
    twin = copy.deepcopy(generator) if followed else None
    before = np.array(population) if followed and kind(population) != "sparse" else None
    column = _column_in_base(population) if call.name == "shuffle" else None
    table = None if column is None else tags.get(population.base)

    def follow(call: Call) -> Tag | None:
        result = population if call.name == "shuffle" else call.result
        picks = _replay(call, twin, length(population)) if twin else None
        found = _picked(call, tag, before, picks, result, length(population))
        if is_rows and tag:
            return None
        if call.name != "shuffle":
            return found
        if tag and tag.has_rows:
            tags.moved(population, "shuffle()")
        tags.put(population, found)
        if column is not None and table and table.has_rows and not table.across:
            columns = table.spread(population.base.shape[1])
            columns[column] = found.whole
            tags.put(population.base, table.holding(columns))
        return None

    return follow


def _column_in_base(view: Any) -> int | None:
    """The position of `table[:, j]`, whose shuffle leaves the other columns in their rows."""
    base: Any = view.base if kind(view) == "array" and view.ndim == 1 else None
    if kind(base) != "array" or base.ndim != 2 or len(base) != len(view):
        return None
    at, rest = divmod(view.ctypes.data - base.ctypes.data, base.strides[1])
    return at if not rest and view.strides[0] == base.strides[0] and at < base.shape[1] else None


def _picked(call: Call, tag: Tag | None, before: Any, picks: Any, result: Any, count: int) -> Tag:
    shown = picks if picks is not None else _fingerprints(result)
    drawn = draws.draw(call.name, call.args[0], shown, population=count, replace=_replaces(call))
    size = length(result)
    if tag is None or not tag.has_rows:
        form = POSITIONS if origins.is_scaffolding(tag) else ""
        lost = lose(f"{call.name}()", [tag], reordered=True) if tag else Lineage()
        return vector(size, lost._replace(form=form)).drawn(drawn)
    if picks is None or picks.ndim > 1 or tag.across or not same_values(before[picks], result):
        return lost_rows(size, f"{call.name}()", tag).drawn(drawn)
    if not picks.ndim:
        return elements.element(tag, int(picks), result).drawn(drawn)
    return tag.take(picks).drawn(drawn)


def _fingerprints(result: Any) -> Any:
    if kind(result) == "list":
        return [hash(item) if kind(item) == "scalar" else id(item) for item in result]
    return result if is_data(result) or kind(result) == "scalar" else id(result)
