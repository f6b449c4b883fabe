"""Give each draw and each fit of a blind rerun the state and the population that it first had.

A study that stratifies by hand draws from the rows of one class, and after the shuffle those are
other rows. They are put back in place, so that the rows which were not drawn are the same too.
"""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any, Iterator

from ..blinding import folds, pins, random_states
from ..lineage import tags
from ..lineage.algebra import Tag, lost_rows
from ..lineage.calls import Call
from ..lineage.pandas_labels import columns_like
from ..recording.data_kinds import PANDAS, attributes_of, dtype_kind, is_integer, kind, np
from .sklearn.estimators import parts_of

_GENERATORS = ("generator", "random")
_PICKING = frozenset(
    ["choice", "choices", "sample", "permutation", "shuffle", "resample", "train_test_split"]
)
_FITTING = (
    "fit partial_fit fit_transform fit_predict fit_resample fit_regularized train cv rvs split "
    "cross_val_score cross_validate cross_val_predict learning_curve validation_curve "
    "permutation_test_score permutation_importance"
)
_RANDOM = _PICKING.union(_FITTING.split())
_LARGEST = 2_000_000


def hold(call: Call) -> None:
    """Runs before the adapter of every call."""
    if call.owner in _GENERATORS and call.is_method:
        random_states.hold(call.args[:1], only=True)
    elif _may_draw(call):
        folds.patch()
        random_states.hold(_generators(call))
    if call.name in _PICKING:
        with suppress(Exception):
            _restore_populations(call)


def _may_draw(call: Call) -> bool:
    if call.owner == "torch" and (isinstance(call.function, type) or "rand" in call.name):
        return True  # Its layers draw their weights as they are made.
    is_text = call.owner in ("scalar", "accessor")
    return "random_state" in call.kwargs or (call.name in _RANDOM and not is_text)


def _generators(call: Call) -> Iterator[Any]:
    yield from call.operands
    for part in chain(*(parts_of(v) for v in call.operands if kind(v) == "other")):
        yield from attributes_of(part).values()


def _restore_populations(call: Call) -> None:
    if call.owner == "groupby":
        _restore_groups(call.subject)
        return
    if call.kwargs.get("stratify") is not None and call.name == "resample":
        classes = pins.first("classes", partial(np.asarray, call.kwargs["stratify"]))
        if classes is not None and classes.shape == np.shape(call.kwargs["stratify"]):
            call.kwargs["stratify"] = classes
    given = call.args[1:2] if call.owner in _GENERATORS else call.args
    for population in given:
        if kind(population) in PANDAS:
            _restore_rows(population)
        elif _are_positions(population):
            _restore_positions(population)


def _restore_groups(groups: Any) -> None:
    """pandas draws from the positions of each group's rows, which it works out only once."""
    grouper = getattr(groups, "_grouper", None) or groups.grouper
    first, now = pins.first("groups", lambda: grouper.indices), grouper.indices
    if first and all(len(first.get(key, ())) == len(rows) for key, rows in now.items()):
        now.update({key: first[key] for key in now})


def _are_positions(value: Any) -> bool:
    """Row numbers, or labels that may serve as such."""
    if kind(value) == "list":
        return (
            type(value) is list and bool(value) and (is_integer(value[0]) or type(value[0]) is str)
        )
    return kind(value) in ("array", "index") and value.ndim == 1 and dtype_kind(value) in "iuOU"


def _are_others(first: Any, now: Any) -> bool:
    """As many distinct members, some of them new. Outcomes that are only reordered are not."""
    before, after = set(first), set(now)
    return len(first) == len(before) == len(now) == len(after) and before != after


def _restore_positions(population: Any) -> None:
    if len(population) > _LARGEST:
        return
    tag = tags.get(population)
    ids = tag.whole.strands[0].rows if tag and len(tag.whole.strands) == 1 else None
    pinned = pins.first("positions", lambda: (np.asarray(population), ids))
    now = np.array(population) if pinned else None
    if now is None or not _are_others(pinned[0], now):
        return
    first, first_ids = pinned
    if kind(population) == "index":
        population._data = type(population)(first, dtype=population.dtype)._data
        population._reset_cache()
    else:
        population[:] = first.tolist()
    if tag and tag.has_rows:
        tag = _with_ids(tag, first_ids, *np.intersect1d(first, now, return_indices=True)[1:])
    tags.put(population, tag)


def _with_ids(tag: Tag, first_ids: Any, shared_then: Any, shared_now: Any) -> Tag:
    """Ids may start elsewhere in this run. The members that both runs have tell by how much."""
    whole = tag.whole
    if first_ids is not None and len(whole.strands) == 1:
        shifts = np.unique(whole.strands[0].rows[shared_now] - first_ids[shared_then])
        if len(shifts) == 1:
            strand = whole.strands[0]._replace(rows=first_ids + shifts[0])
            return tag.holding([whole._replace(strands=(strand,))])
    return lost_rows(tag.size, "a draw within classes", tag)


def _restore_rows(table: Any) -> None:
    """The rows that are missing come from the table that this one was selected from."""
    first = pins.first("rows", lambda: table.index) if len(table) <= _LARGEST else None
    if first is None or first.equals(table.index) or not _are_others(first, table.index):
        return
    for other in reversed(tags.tagged()):
        with suppress(KeyError, ValueError):
            whole = _columns_of(other, table)
            tag = tags.get(other)
            if tag and whole is not None and whole.loc[table.index].equals(table):
                rows = whole.loc[first]
                own = columns_like(other, tag, whole).take(whole.index.get_indexer(first))
                table._update_inplace(rows)
                tags.put(table, own)
                return


def _columns_of(other: Any, table: Any) -> Any:
    if kind(other) not in PANDAS or len(other) <= len(table) or not other.index.is_unique:
        return None
    if kind(other) == "series":
        return other if kind(table) == "series" else None
    return other[table.name if kind(table) == "series" else table.columns]
