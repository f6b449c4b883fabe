"""polars: making, converting and renaming tables, and registering their methods."""

from __future__ import annotations

from collections import abc
from functools import partial
from typing import Any, Callable, Iterator, Mapping, Sequence

from ...lineage import elements, origins, recipes, tags
from ...lineage.algebra import EMPTY, Lineage, Tag, lost_rows, vector
from ...lineage.calls import Call, Follow, follows, prepares
from ...lineage.pandas_labels import NamedColumns
from ...recording.data_kinds import is_data, is_polars_frame, kind, length, np, pl
from ..operations import arithmetic, fallback

_TAKING_ITERATORS = (
    *("select", "with_columns", "agg", "filter", "drop", "group_by", "sort", "concat", "coalesce"),
    *(f"{how}_horizontal" for how in ("sum", "mean", "min", "max", "all", "any")),
    *("select_seq", "with_columns_seq", "over", "concat_str", "struct"),
)

eager: tags.SideTable[Any] = tags.SideTable()
"""The collected table behind each lazy one."""


def names(table: Any) -> list[str]:
    return list(table.columns) if is_polars_frame(table) else [table.name]


def as_frame(table: Any) -> Any:
    return table if is_polars_frame(table) else table.to_frame()


def by_name(table: Any, tag: Tag) -> Mapping[str, Lineage]:
    own = names(table)
    return NamedColumns(dict(zip(own, range(len(own)))), tag)


def columns_of(call: Call, table: Any) -> Mapping[str, Lineage]:
    return by_name(table, call.upright(table))


def table_of(result: Any, known: Mapping[str, Lineage], selected: bool = False) -> Tag:
    """A result's tag. Columns that have no rows take those of the others, where that is safe."""
    own = names(result)
    tag = Tag(
        len(result), tuple(known.get(name, EMPTY) for name in own) or (EMPTY,), False, selected
    )
    if not tag.has_rows:
        return tag
    return tag.holding(origins.adopt_rows(c, tag, name) for c, name in zip(tag.columns, own))


def flattened(values: Sequence[Any]) -> Iterator[Any]:
    for value in values:
        yield from flattened(value) if kind(value) == "list" else [value]


def matched(rows: Any, among: Any) -> Any:
    """Where each row of a table is in another, whose rows all differ, or -1."""
    if not len(among):
        return np.full(len(rows), -1)
    wanted, known = (
        numbered(table.hash_rows().alias("hash"), name)
        for table, name in ((rows, "row"), (among, "match"))
    )
    pairs, found = wanted.join(known, on="hash"), np.full(len(rows), -1)
    found[pairs["row"].to_numpy()] = pairs["match"].to_numpy()
    return found


def _is_lazy(value: Any) -> bool:
    return type(value).__name__ == "LazyFrame"


def collected(value: Any) -> Any:
    """A value with the tables that stand behind its lazy ones."""
    if type(value) in (list, tuple) and any(map(_is_lazy, value[:1])):
        return [collected(each) for each in value]
    found = eager.get(value)
    return value if found is None else found


def stand_for(call: Call, table: Any, tag: Tag | None) -> Tag:
    """Give the study a lazy table that starts from this one, so that its rows keep their order."""
    tags.put(table, tag)
    call.result = table.lazy()
    eager.put(call.result, table)
    return lost_rows(1, "a lazy query", tag)


def lazily(follow: Follow, call: Call) -> Tag | None:
    """Follow a step of a lazy query as the same step of an eager table."""
    if not _is_lazy(call.result):
        return follow(call)
    args = [collected(value) for value in call.args]
    kwargs = {name: collected(value) for name, value in call.kwargs.items()}
    if any(map(_is_lazy, flattened([*args, *kwargs.values()]))):
        return lost_rows(1, f"{call.name}()", *call.inputs())
    step = Call(call.owner, call.name, call.function, args, kwargs)
    step.is_method, step.cells = call.is_method, call.cells
    try:
        step.result = call.result.collect()
    except Exception:  # The study meets this error itself, if it ever collects the query.
        return lost_rows(1, f"{call.name}()", *step.inputs())
    return stand_for(call, step.result, follow(step))


def _prepare(follow: Follow, call: Call) -> Follow:
    """What an iterator yields is kept as it passes, since polars uses it up."""
    yielded: dict[int, list[Any]] = {}
    for at in range(call.is_method, len(call.args)) if call.name in _TAKING_ITERATORS else ():
        if isinstance(call.args[at], (abc.Iterator, abc.MappingView, set)):
            keep = partial(
                elements.pass_on, elements.Stream(lambda *_: None), yielded.setdefault(at, [])
            )
            call.args[at] = map(keep, call.args[at])
    return partial(_finish, follow, yielded)


def _finish(follow: Follow, yielded: dict[int, list[Any]], call: Call) -> Tag | None:
    for at, values in yielded.items():
        call.args[at] = values
    if is_deferred(call.result):
        recipes.note(call)
        return None
    return lazily(follow, call) if call.is_traced() or _holds_recipes(call) else None


def _holds_recipes(call: Call) -> bool:
    return kind(call.result) == "polars" and any(map(is_deferred, flattened(call.operands)))


def is_deferred(value: Any) -> bool:
    """Whether this is an expression, one of its namespaces, or the start of a `when`."""
    cls = type(value)
    return kind(value) == "expression" or cls.__module__.startswith("polars.expr")


def method(names: str) -> Callable[[Follow], Follow]:
    """Register a function, or a method of eager and lazy tables. An expression only notes it."""

    def register(follow: Follow) -> Follow:
        prepares("polars expression" if names == "*" else "polars", names)(
            partial(_prepare, follow)
        )
        return follow

    return register


# What the study's function does with the table is seen inside it.
prepares("polars expression", "pipe")(lambda call: None)


@method("to_numpy to_list to_pandas from_pandas clone rechunk shrink_to_fit to_frame rename alias")
@method("__array__ from_numpy set_sorted cache")
def same_cells(call: Call) -> Tag | None:
    if call.kwargs.get("orient") == "col" or call.kwargs.get("structured"):
        return call.lost(reordered=True)
    if kind(call.subject) == "frame" and len(call.result.columns) != call.subject.shape[1]:
        return call.upright(call.subject).blended()  # With its index.
    return arithmetic.rowwise(call, call.subject)


@prepares("polars", "lazy", if_traced=True)
def make_lazy(call: Call) -> Follow:
    table = collected(call.subject)
    if _is_lazy(table):
        return lambda call: call.tag(table)
    return lambda call: stand_for(call, table.clone(), call.tag(table))


@follows("polars", "collect")
def collect(call: Call) -> Tag | None:
    table = eager.get(call.subject)
    if table is None or kind(call.result) != "polars":
        return call.lost(reordered=True)
    return tags.get(table)


@method("drop get_column to_series")
def some_columns(call: Call) -> Tag | None:
    selected = call.tag_or_empty(call.subject).selected
    return table_of(call.result, columns_of(call, call.subject), selected)


@method("with_row_index with_row_count to_dummies")
def more_columns(call: Call) -> Tag | None:
    known, separator = dict(columns_of(call, call.subject)), call.kwargs.get("separator", "_")
    for name in names(call.result) if call.name == "to_dummies" else ():
        stems = [stem for stem in known if name.startswith(stem + separator)]
        if stems and name not in known:
            known[name] = known[max(stems, key=len)]
    return table_of(call.result, known)


def _column(call: Call, value: Any, size: int) -> Lineage:
    if not is_data(value):
        return EMPTY
    own = call.rows(value)
    return (
        own if length(value) == size else lost_rows(size, f"{call.name}()", call.tag(value)).whole
    )


@follows("polars", "DataFrame LazyFrame from_dict from_dicts", always=True)
def construct(call: Call) -> Tag | None:
    return lazily(_constructed, call)


def _are_records(call: Call, data: Any) -> bool:
    """Whether these are traced rows, each with the result's columns in their order."""
    tag, own = call.tag(data), call.result.columns
    if kind(data) != "list" or not (tag and tag.has_rows) or tag.across:
        return False
    if (tag.size, len(tag.columns)) != call.result.shape:
        return False
    return call.kwargs.get("orient") == "row" or all(
        kind(r) == "dict" and list(r) == own for r in data
    )


def _constructed(call: Call) -> Tag | None:
    data, result = call.argument(0, "data"), call.result
    if kind(data) == "list" and data and kind(data[0]) == "polars":
        data = dict(zip(result.columns, data))
    if kind(data) == "dict":
        known = {name: _column(call, data.get(name), len(result)) for name in result.columns}
        origins.join([vector(len(result), each) for each in (EMPTY, *known.values())], keyed=False)
        tag: Tag | None = table_of(result, known)
    elif kind(data) != "list" and call.kwargs.get("orient") != "col" and is_data(data):
        call.originate(data)
        tag = arithmetic.rowwise(call, data)
    elif _are_records(call, data):
        tag = table_of(result, by_name(result, call.tag_or_empty(data)))
    else:
        tag = fallback.unknown(call)
    if not origins.is_new(tag):
        return tag
    tags.put(result, tag)
    origins.originate([result], call.name)
    return tags.get(result)


@follows("polars", "Series")
def construct_series(call: Call) -> Tag | None:
    values = next((value for value in call.operands if is_data(value)), None)
    return (
        None
        if values is None
        else vector(len(call.result), _column(call, values, len(call.result)))
    )


def numbered(table: Any, name: str) -> Any:
    """A table with its row numbers, on which an operation can be replayed to see where they go."""
    return as_frame(table).with_columns(pl.Series(name, np.arange(len(table))))
