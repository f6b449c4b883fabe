"""Lists, tuples, iterators, and other parts of the standard library."""

from __future__ import annotations

from collections.abc import ValuesView
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Any, Sequence

from ...lineage import elements, entries, tags
from ...lineage.algebra import EMPTY, Tag, lose, lost_rows, vector
from ...lineage.calls import RECOGNISERS, Call, Follow, follows, no_tag, prepares
from ...lineage.elements import Item, Stream
from ...lineage.splicing import concatenate
from ...modelling import score_forms, scores
from ...recording.data_kinds import is_data, is_integer, kind, length, np
from ..operations import arithmetic, fallback, subscripts
from ..operations.operators import grow

follows("list", "getitem", always=True)(subscripts.select)

_zipped: tags.SideTable[int] = tags.SideTable()
"""The width of each row that is zipped with names."""
mapped_rows: tags.SideTable[Tag] = tags.SideTable()
"""The tag of the numbers that each `map` over a vector gives."""


@prepares("list array", "setitem")
def store(call: Call) -> Follow | None:
    container, key, value = call.args
    holds_objects = kind(container) == "list" and is_integer(key) and is_data(value)
    if not call.is_traced() or (holds_objects and id(container) not in tags.known):
        return None
    if kind(container) == "array" and container.dtype.names:
        return None
    call.inputs()
    return subscripts.store


@prepares("list", "append")
def append(call: Call) -> Follow | None:
    items, cell = call.args[0], call.cells.get(1)
    if cell is None and id(items) not in tags.known:
        return None
    tags.check(items)
    piece = cell or tags.get(call.args[1])
    if piece and piece.size != 1:
        piece = vector(1, lose("append()", [piece]))
    return lambda call: tags.append(items, len(items) - 1, piece and piece._replace(across=False))


@prepares("list", "extend")
def extend(call: Call) -> Follow | None:
    return grow(call, *call.args) if len(call.args) == 2 else None


@prepares("list", "sort reverse insert remove pop clear delitem")
def change(call: Call) -> Follow | None:
    items = call.args[0]
    tags.part_records(items)
    tag = tags.get(items)
    if tag is None:
        return None
    before = list(items)

    def follow(call: Call) -> Tag | None:
        order = list(range(len(before)))
        if call.name not in ("reverse", "pop", "clear", "delitem") or not tag.has_rows:
            found = fallback.infer(before, tag, items)
            tags.put(items, found or lost_rows(len(items), f"{call.name}()", tag))
            return None
        replayed = call.function if call.name == "delitem" else getattr(list, call.name)
        taken = replayed(order, *call.args[1:])
        kept = np.array(order, int)
        tags.put(
            items, subscripts.columns_at(tag, kept, len(before)) if tag.across else tag.take(kept)
        )
        return None if taken is None else elements.element(tag, taken, call.result)

    return follow


@follows("list", "getattr")
def field(call: Call) -> Tag | None:
    row, name = call.args
    fields, tag = getattr(row, "_fields", ()), tags.get(row)
    return (
        elements.element(tag, fields.index(name), call.result) if tag and name in fields else None
    )


follows("list", "_asdict")(lambda call: tags.get(call.subject))


def _named_tuple(call: Call) -> Tag | None:
    named = map(call.keyword_cell, call.result._fields[len(call.args) :])
    cells = [*map(call.cells.get, range(len(call.args))), *named]
    return None if any(map(is_data, call.result)) else elements.record(cells)


def _recognise_named_tuple(call: Call) -> Follow | None:
    cls = call.function
    is_named = isinstance(cls, type) and issubclass(cls, tuple) and hasattr(cls, "_fields")
    return _named_tuple if is_named and (call.cells or call.keyword_slots) else None


RECOGNISERS.append(_recognise_named_tuple)


follows("list", "index count")(no_tag)


def _stream(call: Call, describe: Any, inner: Any = None, at_once: Any = None) -> Tag | None:
    """An iterator is followed where it is looped over or listed, and lost anywhere else."""
    elements.streams.put(call.result, Stream(describe, inner, at_once))
    return call.lost(reordered=True) if call.inputs() else None


def _next(stream: Stream | None, value: Any) -> Item:
    return stream.next(value) if stream else None


def _columns(streams: list[Stream | None], _: int, rows: Sequence[Any]) -> Tag | None:
    """The tag of tuples of single values, with a stream for each place in them."""
    if any(stream and streams.count(stream) > 1 for stream in streams):
        return None
    columns = []
    for place, stream in enumerate(streams):
        values = list(map(itemgetter(place), rows))
        tag = stream.ahead(values) if stream else vector(len(rows), EMPTY)
        if tag is None or not elements.are_scalars(values):
            return None
        columns.append(tag.whole)
    return Tag(len(rows), tuple(columns))


@follows("builtins", "zip", always=True)
def zipped(call: Call) -> Tag | None:
    elements.made_from.put(call.result, ("zip", call.args))
    table = tags.table_of(call.args)
    if table:
        columns = Stream(lambda place, values: vector(len(values), table.column(place)))
        elements.streams.put(call.result, columns)
        return lost_rows(1, "zip()", table)
    streams = list(map(elements.stream_of, call.args))
    if not any(streams):
        return None
    row = tags.get(call.args[-1]) if len(call.args) == 2 else None
    if row and elements.is_record(call.args[1], row):
        _zipped.put(call.result, length(call.args[1]))
    at_once = partial(_columns, streams)
    return _stream(call, lambda _, values: tuple(map(_next, streams, values)), streams, at_once)


@follows("builtins", "enumerate", always=True)
def enumerated(call: Call) -> Tag | None:
    start = call.argument(1, "start", default=0)
    elements.made_from.put(call.result, ("enumerate", (call.subject, start)))
    stream = elements.stream_of(call.subject)
    if stream is None:
        return None
    at_once = partial(_columns, [None, stream])
    return _stream(call, lambda _, pair: (None, _next(stream, pair[1])), [stream], at_once)


@follows("builtins tqdm", "iter tqdm", always=True)
def iterated(call: Call) -> Tag | None:
    stream = elements.stream_of(call.subject)
    if call.name == "tqdm" and call.subject is not None:
        elements.made_from.put(call.result, (call.name, [call.subject]))
    if stream is None or call.result is call.subject:
        return None
    return _stream(
        call, lambda _, value: _next(stream, value), [stream], lambda _, many: stream.ahead(many)
    )


@follows("builtins", "reversed")
def backwards(call: Call) -> Tag | None:
    tag, last = tags.get(call.subject), length(call.subject) - 1
    if tag is None or not tag.has_rows or kind(call.subject) not in ("list", "array"):
        return tag and call.lost(reordered=True)

    def at_once(start: int, values: Sequence[Any]) -> Tag | None:
        return None if tag.across else tag.take(last - start - np.arange(len(values)))

    return _stream(call, lambda at, value: elements.element(tag, last - at, value), None, at_once)


@follows("itertools", "chain from_iterable")
def chained(call: Call) -> Tag | None:
    parts = call.args if call.name == "chain" else call.subject
    if kind(parts) != "list" or any(kind(p) not in ("list", "array", "series") for p in parts):
        return call.lost(reordered=True)
    found = [(elements.stream_of(part), length(part)) for part in parts]
    streams = (stream for stream, count in found for _ in range(count))

    def at_once(start: int, values: Sequence[Any]) -> Tag | None:
        if start or len(values) != sum(count for _, count in found):
            return None
        pieces: list[Any] = []
        for stream, count in (each for each in found if each[1]):
            own, start = values[start : start + count], start + count
            pieces.append(stream.ahead(own) if stream else vector(count, EMPTY))
        return concatenate(pieces) if all(pieces) else None

    return _stream(call, lambda _, value: _next(next(streams, None), value), None, at_once)


def mapped(call: Call) -> Tag | None:
    stream = elements.stream_of(call.args[1])
    if len(call.args) != 2:
        return call.lost(reordered=True) if call.inputs() else None
    if stream is None:
        return None
    source = call.tag(call.args[1])

    def describe(_: int, value: Any) -> Item:
        item = _next(stream, value)
        if call.args[0] in (tuple, list):
            return item
        return item.blended() if isinstance(item, Tag) and kind(value) == "scalar" else None

    if source and source.across:
        _stream(call, lambda position, value: elements.element(source, position, value))
        return source
    if source and source.has_rows and kind(call.args[1]) in ("list", "array", "series"):
        mapped_rows.put(call.result, source.blended())
    return _stream(call, describe)


@follows("builtins", "next", always=True)
def advanced(call: Call) -> Tag | None:
    stream = elements.streams.get(call.subject)
    return elements.attach(call.result, _next(stream, call.result))


@follows("builtins", "list tuple", always=True)
def listed(call: Call) -> Tag | None:
    source, result = call.subject, call.result
    tag = tags.get(source)
    if result is source or kind(source) in ("frame", "dict"):
        return None
    if isinstance(source, range):
        return subscripts.row_numbers(len(result))
    yielded = elements.generators.get(source)
    if yielded:
        return yielded.tag() if yielded.count == len(result) else None
    how, operands = elements.made_from.get(source) or ("", ())
    is_long = how == "reader" and len(result) > tags.MOST_APART and kind(result[0]) != "scalar"
    if is_long and len(set(map(len, result))) == 1 and (rows := operands[0].rest(len(result))):
        tags.put_records(result, rows)
        return None
    whole = mapped_rows.get(source)
    if whole and whole.size == len(result) and elements.are_scalars(result):
        return whole
    nested = bool(result) and is_data(result[0])
    if tag and (tag.across or not elements.streams.get(source)) and not nested:
        return tag if tag.has_rows else vector(len(result), tag.whole)
    stream = elements.stream_of(source)
    return elements.drain(stream, result) if stream else None


def _tag_on_the_way(call: Call) -> list[Any]:
    """Let what an iterator hands to a function be tagged, and be gathered in the list returned."""
    stream = elements.streams.get(call.args[0]) if call.args else None
    seen: list[Any] = []
    if stream:
        listed = map(list, [call.args[0]])
        passing = chain.from_iterable(map(partial(elements.pass_all_on, stream, seen), listed))
        tags.put(passing, tags.get(call.args[0]))
        call.args[0] = passing
    return seen


@prepares("builtins", "dict")
def paired(call: Call) -> Follow | None:
    """`dict(zip(names, row))` is that row, and `dict(zip(keys, column))` holds that column."""
    if not call.args and not any(map(is_data, call.kwargs.values())):
        cells = list(map(call.keyword_cell, call.kwargs))
        if any(cell and cell.has_rows for cell in cells):
            return lambda call: elements.record(cells)
    width, pairs = _zipped.get(call.subject), _tag_on_the_way(call)

    def follow(call: Call) -> Tag | None:
        table = None if len(pairs) == width else tags.table_of(pairs)
        if table:
            entries.filled_at_once(call.result, vector(table.size, table.column(1)))
            return fallback.unknown(call)
        cells = [tag and elements.element(tag, 1, None) for tag in map(tags.get, pairs)]
        if len(cells) == len(call.result) == width:
            return elements.record(cells)
        entries.filled(call.result, cells)
        return fallback.unknown(call)

    return follow if call.is_traced() else None


@follows("list", "copy")
def copied(call: Call) -> Tag | None:
    return tags.get(call.subject)


@prepares("builtins", "sorted", if_traced=True)
def ordered(call: Call) -> Follow | None:
    if tags.is_bare_list(call.subject):
        return no_tag
    if elements.streams.get(call.subject) is None:
        return fallback.unknown
    rows = _tag_on_the_way(call)
    return lambda call: None if rows and tags.get(rows[0]) else call.lost(reordered=True)


_REDUCTIONS = {
    "sum": "sum",
    "fsum": "sum",
    "mean": "mean",
    "fmean": "mean",
    "median": "median",
    "mode": "mode",
    "stdev": "std",
    "pstdev": "std",
    "variance": "var",
    "pvariance": "var",
}


@follows("builtins math statistics", " ".join(_REDUCTIONS), always=True)
def total(call: Call) -> Tag | None:
    source, how = call.subject, _REDUCTIONS[call.name]
    yielded = elements.generators.get(source)
    if yielded and yielded.vectors and is_data(call.result):
        return _added_up(call, yielded.vectors)
    if yielded:
        tag = yielded.tag()
        if tag:
            scores.reduction(tag, how, call.result)
        return vector(1, lose("a sum", [tag])) if tag and not tag.across else tag
    if isinstance(source, ValuesView):
        call.args[0] = list(source)
    if not call.is_traced() or kind(source) == "frame":
        return None
    return arithmetic.reduce(call, how, 0 if is_data(call.result) else None)


def _added_up(call: Call, parts: list[Tag]) -> Tag:
    """Vectors that were added element by element, as the predictions of an ensemble are."""
    size = length(call.result)
    if all(part.size == size and not part.across for part in parts):
        added = score_forms.apply("add", [part.whole for part in parts], ())
        # pandas lines its terms up by label, which moves none if they are of the same rows.
        if kind(call.result) == "array" or len(added.strands) == 1:
            return vector(size, added)
    return lost_rows(size, "a sum", *parts)


@follows("collections", "Counter")
def counter(call: Call) -> Tag | None:
    for tag in call.inputs():
        scores.reduction(tag, "sum", None)
    return fallback.unknown(call)


@follows("builtins", "min max")
def extreme(call: Call) -> Tag | None:
    if len(call.args) > 1:
        return arithmetic.elementwise(call, "other")
    return arithmetic.statistic(call, call.subject) if kind(call.result) == "scalar" else None


_SCALAR_STEPS = {"abs": "abs", "fabs": "abs", "log": "log", "pow": "pow"}


@follows("builtins math", "int float bool str round abs fabs log pow")
def convert(call: Call) -> Tag | None:
    return arithmetic.elementwise(call, _SCALAR_STEPS.get(call.name, "same"))


@follows("scalar", "item astype getattr")
def scalar_member(call: Call) -> Tag | None:
    return call.cells.get(0) if kind(call.result) == "scalar" else None
