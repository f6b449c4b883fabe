"""pandas: making tables, and registering their methods."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable

from ...blinding import pins, shuffling
from ...lineage import elements, entries, origins, pandas_labels, tags
from ...lineage.algebra import EMPTY, Lineage, Tag, draws_of, lost_rows, vector
from ...lineage.calls import Call, Follow, follows, prepares
from ...lineage.pandas_labels import columns_like
from ...lineage.steps import later_rows
from ...recording.data_kinds import PANDAS, is_data, kind, length, pd, shape
from ..operations import fallback

TABLES = "frame series"


def method(names: str, owners: str = TABLES) -> Callable[[Follow], Follow]:
    """Register a method. With `inplace=True`, it is followed as if it had returned a new table."""

    def register(follow: Follow) -> Follow:
        prepares(owners, names)(lambda call: _prepare(call, follow) if call.is_traced() else None)
        return follow

    return register


def _prepare(call: Call, follow: Follow) -> Follow:
    if not call.kwargs.get("inplace"):
        return follow
    table = call.subject
    if call.name == "fillna":
        call.holes = table.isna().any()
    # Which cells were holes must outlast their filling.
    before = table.copy(deep=later_rows.fills_from_later(call.name, call.kwargs))
    tag = tags.get(table)

    def in_place(call: Call) -> None:
        kwargs = {name: value for name, value in call.kwargs.items() if name != "inplace"}
        args = [before, *call.args[1:]]
        twin = Call(call.owner, call.name, getattr(before, call.name), args, kwargs)
        twin.result, twin.is_method = table, True
        # Before pandas 3 the copy shares its cells with the table, and has changed with it.
        tags.put(before, tag)
        tags.put(table, None)
        tags.put(table, follow(twin))
        tags.edited(table)

    return in_place


method("*")(fallback.unknown)


def column_of(call: Call, value: Any, index: Any, cell: Tag | None = None) -> Tag:
    """The tag of a value that becomes one or more columns beside an index."""
    column = entries.as_column(value) if kind(value) == "dict" else None
    if column:
        return _by_keys(value, column, index)
    tag = call.tag(value) if is_data(value) else None
    if tag is None:
        return vector(len(index), Lineage(draws=draws_of([cell])))
    tag = pandas_labels.aligned(value, call.upright(value), index)
    if tag.has_rows and (tag.across or tag.size != len(index)):
        return lost_rows(len(index), f"{call.name}()", tag)
    return tag._replace(size=len(index))


def fill_in_rows(call: Call, tag: Tag) -> Tag | None:
    """Give rows to those columns of a new table that have none."""
    if not origins.is_new(tag):
        names = pandas_labels.names(call.result)
        if all(column.strands for column in tag.columns) or not tag.has_rows:
            return tag
        columns = zip(tag.spread(len(names)), names)
        return tag.holding(origins.adopt_rows(column, tag, name) for column, name in columns)
    if kind(call.result) == "series":
        return tag
    tags.put(call.result, tag)
    origins.originate([call.result], call.name)
    return None


@prepares("pandas", "DataFrame from_records")
def prepare_table(call: Call) -> Follow:
    """The rows that a generator yields carry their own tags, so they must outlast the call."""
    if kind(data := call.argument(0, "data")) == "array":
        call.originate(data)
    if not (call.args and elements.generators.get(call.args[0])):
        return construct
    generator = call.args[0]
    rows: list[Any] = []
    call.args[0] = map(partial(elements.pass_on, elements.Stream(lambda *_: None), rows), generator)

    def follow(call: Call) -> Tag | None:
        call.args[0] = generator if not rows or kind(rows[0]) == "scalar" else rows
        return construct(call)

    return follow


@follows("pandas", "Series Index Categorical array from_dict", always=True)
def construct(call: Call) -> Tag | None:
    data, result = call.argument(0, "data", "values"), call.result
    index = result.index if kind(result) in PANDAS else range(len(result))
    if not length(result):
        return None
    if kind(data) == "dict" and kind(result) == "frame":
        return _from_columns(call, data)
    column = entries.as_column(data) if kind(data) == "dict" else None
    if column:
        return _by_keys(data, column, index)
    if kind(result) == "frame" and kind(data) == "list" and (tag := _from_records(call, data)):
        return fill_in_rows(call, tag)
    stream, yielded = elements.streams.get(data), elements.generators.get(data)
    tag = yielded.tag() if yielded else call.tag(data)
    if stream and kind(result) == "frame":
        rows = list(result.itertuples(index=False, name=None))
        elements.drain(stream, rows)
        tag = tags.get_nested(rows)
    if tag is None:
        return fill_in_rows(call, vector(len(result), EMPTY)) if kind(result) == "frame" else None
    if kind(result) in PANDAS and kind(data) in PANDAS:
        tag = columns_like(data, pandas_labels.aligned(data, tag, index), result)
    elif tag.has_rows and is_data(data) and (tag.size <= length(data) or kind(result) != "frame"):
        tag = elements.upright(data, tag)
    tag = tag if tag.has_rows else tag._replace(size=len(result))
    return fill_in_rows(call, tag) if kind(result) == "frame" and not tag.across else tag


def _by_keys(mapping: dict[Any, Any], column: Tag, index: Any) -> Tag:
    """The tag of a dict's values, once pandas has lined their keys up with an index."""
    return pandas_labels.aligned(pd.Series(0, index=pd.Index(list(mapping))), column, index)


def _from_records(call: Call, rows: list[Any]) -> Tag | None:
    """Follow columns by name, where the table need not have the rows' cells in their order."""
    names = list(call.result.columns)
    is_one_value = id(rows) in tags.known and not tags.is_table_of_records(rows)
    if len(rows) != len(call.result) or not tags.holds_tag(rows) or is_one_value:
        return None
    if all(kind(row) == "dict" for row in rows):
        records = all(tag.across for row in rows for tag in tags.pieces(row))
        if records and all(list(row) == names for row in rows):
            return None
        tags.part_records(rows)
        table = entries.as_table(rows, names)
        return table if table.has_rows else None
    tag, fields = call.tag(rows), list(call.kwargs.get("columns", ()))
    if call.name != "from_records" or not tag or len(tag.columns) in (1, len(names)):
        return None
    return tag.at(list(map(fields.index, names))) if set(names) <= set(fields) else tag.blended()


def _from_columns(call: Call, data: dict[Any, Any]) -> Tag | None:
    result = call.result
    if call.kwargs.get("orient", "columns") != "columns":
        return call.lost(reordered=True) if call.inputs() else None
    values = [data.get(name) for name in result.columns]
    arrays = [v for v in values if kind(v) == "array" and shape(v) == (len(result),)]
    is_fresh = all(origins.is_new(call.tag(value)) for value in values if is_data(value))
    parts = [column_of(call, value, result.index) for value in values]
    origins.join(parts or [vector(0, EMPTY)], keyed=False)
    tag = fill_in_rows(call, Tag(len(result), tuple(part.whole for part in parts) or (EMPTY,)))
    made = tags.get(result) if is_fresh else None
    for position, value in enumerate(values):
        # The study may go on using the arrays, which are the same rows as the table's.
        if made and any(value is array for array in arrays):
            is_alike = not pins.PLAN or shuffling.follow(value, result.iloc[:, position])
            own = made.holding([made.column(position)])
            tags.put(value, own if is_alike else lost_rows(len(result), "the shuffle", own))
    return tag
