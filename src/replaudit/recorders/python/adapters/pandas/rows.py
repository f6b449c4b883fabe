"""pandas: the methods that drop, reorder or go through rows."""

from __future__ import annotations

from typing import Any

from ...lineage import draws, elements, tags
from ...lineage.algebra import EMPTY, Tag, combine, draws_of
from ...lineage.calls import Call, Follow, axis_of, prepares
from ...lineage.pandas_labels import as_positions, columns_like, numbered, positions_of
from ...lineage.steps import learning
from ...modelling import tentative_scores
from ...recording import places
from ...recording.data_kinds import PANDAS, is_data, kind, length, pd, same_values, shape, width
from ..operations import arithmetic, fallback
from .tables import TABLES, method

_RANKING = ("sort_values", "nlargest", "nsmallest", "query")
_BY_VALUES = "dropna sort_values drop_duplicates query nlargest nsmallest explode head tail"
_BY_LABELS = "drop reindex sort_index xs truncate take filter repeat asfreq first last"
_KEYS: dict[str, tuple[Any, ...]] = {
    "sort_values": (1, "by"),
    "drop_duplicates": (1, "subset"),
    "dropna": (99, "subset"),
}
"""The position and the name of the argument that lists the columns which a method goes by."""


def _replayed(call: Call) -> Any:
    """Where the result's rows were, found by running the method again on their numbers."""
    table = call.subject
    kwargs = {k: v for k, v in call.kwargs.items() if k != "ignore_index"}
    if call.name in _BY_LABELS.split():
        kwargs = {k: v for k, v in kwargs.items() if k not in ("fill_value", "columns")}
        shadow = getattr(numbered(table.index), call.name)(*call.args[1:], **kwargs)
        return as_positions(shadow)
    if call.name == "query":
        frame = places.study_frame()
        kwargs = {"local_dict": dict(frame.f_locals), "global_dict": frame.f_globals, **kwargs}
    shadow, numbers = _keys_alone(call).copy(deep=False), pd.RangeIndex(len(table))
    levels = (n for n, name in enumerate(table.index.names) if name is not None)
    named = [table.index.get_level_values(n) for n in levels]
    shadow.index = pd.MultiIndex.from_arrays([*named, numbers]) if named else numbers
    picked = getattr(shadow, call.name)(*call.args[1:], **kwargs)
    return picked.index.get_level_values(-1).to_numpy("int64")


def _keys_alone(call: Call) -> Any:
    """The table without the columns that have no say in which rows a method picks."""
    table, where = call.subject, _KEYS.get(call.name)
    keys = call.argument(*where) if where and kind(table) == "frame" else None
    keys = [keys] if isinstance(keys, str) else keys
    if type(keys) is not list or not keys or table.columns.nlevels > 1:
        return table
    return table.loc[:, table.columns.isin(keys)]


def _on_columns(call: Call) -> bool:
    if kind(call.subject) != "frame" or call.name in ("nlargest", "nsmallest"):
        return False
    only_columns = "columns" in call.kwargs and "index" not in call.kwargs and len(call.args) == 1
    default = 1 if call.name == "filter" else 0
    return only_columns or axis_of(call, 2 if call.name == "drop" else 99, default) == 1


@method(f"{_BY_VALUES} {_BY_LABELS}")
def choose_rows(call: Call) -> Tag | None:
    table, result = call.subject, call.result
    tag = call.tag(table)
    if tag is None or not tag.has_rows:
        return call.tag_or_empty(table).scattered(length(result)).drawn(call.draws())
    if tag.across or kind(result) not in PANDAS or len(shape(result)) != len(shape(table)):
        return call.lost()
    tag = columns_like(table, tag, result, EMPTY)
    if _on_columns(call):
        return tag
    relabelled = call.kwargs.get("ignore_index") or call.kwargs.get("method")
    positions = None if relabelled else positions_of(table.index, result.index)
    if positions is None:
        positions = _replayed(call)
    if len(positions) != len(result):
        return fallback.unknown(call)
    keys = [call.tag(value) for value in call.operands[1:]]
    if call.name in _RANKING:
        keys.append(call.tag(table))
    taken = tag.take(positions).drawn(draws_of(keys))
    if call.name in _RANKING and taken.whole.predicted:
        by = tentative_scores.named_columns(result, taken, call.operands[1:])
        taken = tentative_scores.chosen_by(taken, combine([EMPTY, *(c for c in by if c.predicted)]))
    return taken


@prepares(TABLES, "sample")
def sample(call: Call) -> Follow | None:
    table, state = call.subject, call.argument(5, "random_state")
    call.originate(table)
    tag = call.tag_or_empty(table)
    by_labels = table.index.is_unique and not call.kwargs.get("ignore_index")
    twin = None if by_labels else draws.copy_of(state)

    def follow(call: Call) -> Tag | None:
        result = call.result
        if axis_of(call, 6, 0) == 1:
            return columns_like(table, tag, result).drawn(draws.draw("sample", state))
        positions = table.index.get_indexer(result.index) if by_labels else _resampled(call, twin)
        replace = bool(call.argument(3, "replace"))
        drawn = draws.draw("sample", state, positions, population=len(table), replace=replace)
        if not by_labels and not same_values(table.iloc[positions[:50]], result.iloc[:50]):
            return call.lost(reordered=True).drawn(drawn)
        return tag.take(positions).drawn(drawn)

    return follow


def _resampled(call: Call, twin: Any) -> Any:
    table = call.subject
    names = ("n", "frac", "replace", "weights")
    options = {name: call.argument(position, name) for position, name in enumerate(names, 1)}
    if isinstance(options["weights"], str):
        options["weights"] = table[options["weights"]]
    options["replace"] = bool(options["replace"])
    return numbered(table.index).sample(**options, random_state=twin).to_numpy()


def lagged(call: Call, tag: Tag, earlier: Any) -> Tag:
    """`shift` moves rows. `diff` and `pct_change` set each row against an earlier one."""
    moved = tag.take(as_positions(earlier))._replace(selected=tag.selected)
    if call.name == "shift":
        return moved
    return tag.holding(combine(pair)._replace(form="") for pair in zip(tag.columns, moved.columns))


@method("shift diff pct_change")
def lag(call: Call) -> Tag | None:
    tag, periods = call.tag(call.subject), call.argument(1, "periods", default=1)
    if tag and not tag.has_rows:
        return tag.scattered(tag.size)
    if tag is None or is_data(periods) or axis_of(call, 99, 0) == 1:
        return arithmetic.rowwise(call, call.subject, blend=True)
    if call.kwargs.get("freq") is not None:
        return tag if call.name == "shift" else call.lost()
    return lagged(call, tag, numbered(call.subject.index).shift(periods))


@method("iterrows itertuples items", TABLES)
def iterate(call: Call) -> Tag | None:
    table, tag = call.subject, call.tag(call.subject)
    has_index = call.name == "itertuples" and bool(call.argument(1, "index", default=True))
    elements.made_from.put(call.result, (call.name, (table, has_index)))
    if tag is None:
        return None
    if has_index:
        tag = tag.holding([EMPTY, *tag.spread(width(table))])

    def describe(position: int, value: Any) -> elements.Item:
        if call.name == "items" and kind(table) == "frame":
            return None, tag.holding([tag.column(position)])
        return None, elements.element(tag, position, value[1])

    stream = elements.rows_of(tag) if call.name == "itertuples" else elements.Stream(describe)
    elements.streams.put(call.result, stream)
    return call.lost(reordered=True)


@method("to_dict", "series")
def to_mapping(call: Call) -> Tag | None:
    """Groups' summaries stay pending steps in the dict that maps them back."""
    tag = call.tag_or_empty(call.subject)
    return learning.held(call.lost(reordered=True), tag.columns[0].pending)


@method("to_dict", "frame")
def to_dict(call: Call) -> Tag | None:
    tag, orient = call.tag(call.subject), call.argument(1, "orient")
    if tag and tag.has_rows and not tag.across and orient == "records":
        tags.put_records(call.result, tag)
        if len(call.result) <= tags.MOST_APART:
            tags.part_records(call.result)
        return None
    if tag and orient in ("list", "series"):
        for position, column in enumerate(call.result.values()):
            tags.put(column, tag.holding([tag.column(position)]))
        return None
    return call.lost(reordered=True)
