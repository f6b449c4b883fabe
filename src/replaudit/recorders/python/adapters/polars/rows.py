"""polars: the methods that pick, order, join and reshape rows. Most are replayed on row numbers."""

from __future__ import annotations

from typing import Any, Sequence

from ...lineage import draws, elements, origins, tags
from ...lineage.algebra import EMPTY, Lineage, Tag, combine, draws_of, lost_rows, vector
from ...lineage.calls import Call, Follow, prepares
from ...lineage.splicing import concatenate
from ...modelling import score_forms, scores, tentative_scores
from ...recording.data_kinds import is_data, is_integer, is_polars_frame, kind, np, pl
from ..operations import subscripts
from .columns import as_expression, changed, evaluation_of
from .tables import (
    as_frame,
    by_name,
    columns_of,
    flattened,
    is_deferred,
    matched,
    method,
    names,
    numbered,
    table_of,
)

_ROW, _OTHER = "<row>", "<other row>"


def _positions(replayed: Any, result: Any, markers: Sequence[str]) -> list[Any] | None:
    """The numbers that came through a replay, in the order of the rows that the study got.

    polars promises no order for a join or for `unique`, so two runs may differ in it.
    """
    if not set(markers) <= set(replayed.columns) or len(replayed) != len(result):
        return None
    numbers = [replayed[name].fill_null(-1).to_numpy() for name in markers]
    values = replayed.drop(markers)
    if values.equals(result):
        return numbers
    # Rows that are alike cannot be told apart.
    if values.hash_rows().n_unique() < len(values):
        return None
    at = matched(result, values)
    is_permutation = (at >= 0).all() and np.bincount(at).max() == 1
    return [each[at] for each in numbers] if is_permutation else None


def _choosers(call: Call) -> Lineage:
    """What a filter or a sort goes by."""
    evaluation = evaluation_of(call, call.subject)
    given = flattened([*call.args[1:], call.kwargs.get("by")])
    found = [EMPTY]
    for value in given if call.name in ("filter", "remove", "sort", "top_k", "bottom_k") else ():
        if kind(value) == "polars" and len(value) == len(call.subject):
            found.append(call.rows(value))
        elif is_deferred(value) or (isinstance(value, str) and value in evaluation.known):
            found += [each.lineage for each in evaluation.of(value) if not each.is_summary]
    return combine(found[1:] or found)


def _taken(call: Call, at: Any) -> Tag:
    chooser, table = _choosers(call), call.subject
    if call.name == "filter" and score_forms.operations(chooser):
        scores.selected_by.put(call.result, vector(len(table), chooser))
    tag = call.upright(table).take(at).drawn(chooser.draws + draws_of(map(call.tag, call.args[1:])))
    return tentative_scores.chosen_by(tag, vector(len(table), chooser).take(at).whole)


@method("filter remove sort top_k bottom_k head tail limit slice gather gather_every reverse")
@method("drop_nulls drop_nans unique explode")
def pick(call: Call) -> Tag | None:
    table, options = call.subject, dict(call.kwargs)
    if kind(table) != "polars":
        return as_expression(call)
    if options.get("in_place"):
        return changed(call)
    if not is_polars_frame(table):
        return _pick_from_series(call)
    if call.name == "unique" and call.argument(1, "subset") is None:
        options["subset"] = table.columns
    replayed = getattr(numbered(table, _ROW), call.name)(*call.args[1:], **options)
    found = _positions(replayed, call.result, [_ROW])
    return _taken(call, found[0]) if found else call.lost(reordered=True)


def _pick_from_series(call: Call) -> Tag | None:
    series = call.subject
    if call.name == "drop_nulls":
        return _taken(call, series.is_not_null().arg_true().to_numpy().astype("int64"))
    if call.name in ("sort", "top_k", "bottom_k", "drop_nans", "unique", "explode"):
        return call.lost(reordered=True)
    numbers = pl.Series(np.arange(len(series)))
    return _taken(call, getattr(numbers, call.name)(*call.args[1:], **call.kwargs).to_numpy())


@prepares("polars", "sample shuffle", if_traced=True)
def sample(call: Call) -> Follow | None:
    """The draw is made once, on row numbers, since polars' generator cannot be copied."""
    table = call.subject
    if kind(table) != "polars":
        return lambda call: call.lost(reordered=True)
    numbers = pl.Series(np.arange(len(table)))
    call.function = getattr(numbers.to_frame() if is_polars_frame(table) else numbers, call.name)

    def follow(call: Call) -> Tag:
        at = as_frame(call.result).to_series().to_numpy()
        call.result = table[at]
        seed = call.argument(1, "seed") if call.name == "shuffle" else call.kwargs.get("seed")
        if seed is None:
            draws.note_seed(numbers, draws.global_seeds.get("polars", False))
        resample = {"population": len(table), "replace": bool(call.kwargs.get("with_replacement"))}
        drawn = draws.draw(call.name, numbers, at, **resample)
        return call.upright(table).take(at).drawn(drawn)

    return follow


@prepares("polars", "set_random_seed")
def seed(call: Call) -> None:
    draws.global_seeds["polars"] = True


def _is_names(key: Any) -> bool:
    return isinstance(key, str) or (kind(key) == "list" and bool(key) and isinstance(key[0], str))


@method("getitem")
def subscript(call: Call) -> Tag | None:
    table, key, result = *call.args, call.result
    tag = call.tag(table)
    if tag is None or kind(table) != "polars":
        return call.lost(reordered=True)
    rows, columns = key if type(key) is tuple and len(key) == 2 else (key, slice(None))
    if _is_names(rows) or (isinstance(rows, slice) and _is_names(rows.start or rows.stop)):
        rows = slice(None)
    elif is_data(rows) and np.asarray(rows).dtype.kind not in "iu":
        return call.lost(reordered=True) if len(rows) else tag.take(np.zeros(0, int))
    known = by_name(table, tag)
    own = names(
        result if kind(result) == "polars" else table[:, columns] if type(key) is tuple else table
    )
    tag = tag.holding(known[name] for name in own)
    if isinstance(rows, slice) and rows == slice(None):
        return tag
    at = subscripts.positions(rows, tag.size)
    return (
        tag.row(int(at[0])) if is_integer(rows) else subscripts.conditioned(call, tag.take(at), at)
    )


@method("partition_by")
def partition(call: Call) -> None:
    table, result = call.subject, call.result
    replayed = numbered(table, _ROW).partition_by(*call.args[1:], **call.kwargs)
    known = columns_of(call, table)
    for key, part in result.items() if kind(result) == "dict" else enumerate(result):
        found = _positions(replayed[key], part, [_ROW])
        tag = Tag(len(table), tuple(known[name] for name in part.columns))
        tags.put(part, tag.take(found[0]) if found else lost_rows(len(part), "partition_by()", tag))


@method("join join_asof")
def join(call: Call) -> Tag | None:
    left, right = call.subject, call.argument(1, "other")
    if not (is_polars_frame(left) and is_polars_frame(right)):
        return as_expression(call)
    call.originate(left)
    call.originate(right)
    options = {name: value for name, value in call.kwargs.items() if name != "other"}
    replayed = getattr(numbered(left, _ROW), call.name)(
        numbered(right, _OTHER), *call.args[2:], **options
    )
    markers = [name for name in (_ROW, _OTHER) if name in replayed.columns]
    found = _positions(replayed, call.result, markers)
    if found is None:
        return call.lost(reordered=True)
    sides = [call.upright(table).take(at) for table, at in zip((left, right), found)]
    known: dict[str, Lineage] = {}
    if len(sides) == 2:
        origins.join(sides, keyed=True)
        suffix = call.kwargs.get("suffix", "_right")
        for name, column in by_name(right, sides[1]).items():
            known.update({name + suffix: column, name: column})
    known.update(by_name(left, sides[0]))
    return table_of(call.result, known, selected=True).drawn(draws_of(sides))


@prepares("polars", "extend append", if_traced=True)
def prepare_extend(call: Call) -> Follow:
    parts = [call.upright(table) for table in call.operands]
    return lambda call: concatenate(parts)


@method("concat vstack hstack")
def concat(call: Call) -> Tag | None:
    parts = list(flattened(call.args[:2] if call.is_method else [call.argument(0, "items")]))
    how, result = call.kwargs.get("how", "horizontal" if call.name == "hstack" else ""), call.result
    if (
        call.kwargs.get("in_place")
        or any(kind(part) != "polars" for part in parts)
        or "align" in how
    ):
        return call.lost(reordered=True)
    if how.startswith("horizontal"):
        numbers = np.arange(len(result))
        sides = [call.upright(p).take(np.where(numbers < len(p), numbers, -1)) for p in parts]
        origins.join(sides, keyed=False)
        return table_of(
            result, {k: v for p, s in zip(parts, sides) for k, v in by_name(p, s).items()}
        )
    pieces = []
    for part in filter(len, parts):
        call.originate(part)
        known = columns_of(call, part)
        own = names(result if is_polars_frame(result) else part)
        pieces.append(Tag(len(part), tuple(known.get(name, EMPTY) for name in own)))
    return concatenate(pieces) if pieces else None


def _selected(table: Any, columns: Any) -> list[str]:
    return [] if columns is None else list(table.clear().select(columns).columns)


@method("unpivot melt")
def unpivot(call: Call) -> Tag | None:
    table, result = call.subject, call.result
    is_old = call.name == "melt"
    kept = _selected(table, call.argument(1 if is_old else 99, "index", "id_vars"))
    tag, size = call.upright(table), len(table)
    if not (size and tag.has_rows) or len(result) % size or result.width != len(kept) + 2:
        return call.lost(reordered=True)
    rows, labels = np.tile(np.arange(size), len(result) // size), result[:, -2]
    melted = labels.gather_every(size)
    # Only the order of one column after another is followed.
    if not labels.equals(melted.gather(np.arange(len(result)) // size)):
        return call.lost(reordered=True)
    if kept and not result.select(kept).equals(table.select(kept)[rows]):
        return call.lost(reordered=True)
    columns = np.repeat([table.columns.index(name) for name in melted], size)
    known = {name: own for name, own in by_name(table, tag.take(rows)).items() if name in kept}
    return table_of(
        result, {**known, result.columns[-1]: subscripts.one_column(tag, rows, columns)}
    )


@method("pivot")
def pivot(call: Call) -> Tag | None:
    table, result = call.subject, call.result
    index, known = _selected(table, call.kwargs.get("index")), columns_of(call, table)
    if not index:
        return call.lost(reordered=True)
    values = combine([known[name] for name in _selected(table, call.kwargs.get("values")) or known])
    if call.kwargs.get("aggregate_function") is not None:
        keys = [*index, *_selected(table, call.argument(1, "on", "columns"))]
        tentative_scores.grouped(len(table), [known[name] for name in keys], [values])
    numbers = matched(table.select(index), result.select(index))
    *own, cells = origins.group(
        Tag(len(table), (*map(known.__getitem__, index), values)), numbers, len(result)
    ).columns
    return table_of(result, {**dict.fromkeys(result.columns, cells), **dict(zip(index, own))})


@method("iter_rows rows")
def each_row(call: Call) -> Tag | None:
    tag = call.upright(call.subject)
    stream = elements.rows_of(tag)
    if call.name == "rows":
        return elements.drain(stream, call.result)
    elements.streams.put(call.result, stream)
    return None
