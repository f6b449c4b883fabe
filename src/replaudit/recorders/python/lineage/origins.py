"""Events at which rows get an identity, or a new grouping or name."""

from __future__ import annotations

from bisect import bisect
from typing import Any, Sequence

from ..blinding import pins, shuffling
from ..recording import places, samples
from ..recording.data_kinds import has_named_columns, is_data, kind, length, np, width
from ..recording.writer import trace
from . import tags
from .algebra import (
    BLANK,
    EMPTY,
    POSITIONS,
    UNKNOWN_ROW,
    AlikeColumns,
    Lineage,
    Strand,
    Tag,
    combine,
    encode,
    lose,
    names_of,
    new_ids,
    same_rows,
    vector,
)

# Data that these hand to the study's functions may come from traced rows, yet has no tag.
_DATA_LIBRARIES = {"numpy", "pandas", "scipy", "sklearn", "statsmodels"}
# Noise of less than this share of the spread only jitters copies.
_LEAST_NOISE = 0.2
_FEWEST, _SAMPLED = 20, 1000


def column_names(value: Any, first: int = 1) -> list[str]:
    if has_named_columns(value) and not all(isinstance(name, int) for name in value.columns):
        return [str(name) for name in value.columns]
    if kind(value) == "series" and isinstance(value.name, str):
        return [value.name]
    return [str(first + position) for position in range(width(value))]


def source(
    origin: str,
    name: str,
    size: int,
    columns: Sequence[str],
    values: Sequence[Any] = (),
    **fields: Any,
) -> Tag:
    """`values` must be the study's own objects, which a blind rerun changes in place."""
    key, variant = fields.get("key"), fields.get("variant")
    if pins.PLAN and (key or variant):
        known_as = origin, key or name, variant or ""
        fields["shuffled"] = shuffling.shuffle(known_as, size, columns, values) or None
    event = places.record("source", kind=origin, name=name, rows=size, columns=columns, **fields)
    if values:
        samples.of_source(event, columns, values, made=origin not in ("file", "bundled"))
    rows = new_ids(event, size)
    lineages = tuple(Lineage((Strand(rows, (column,), (event,)),)) for column in columns)
    return Tag(size, AlikeColumns.of(lineages) or (EMPTY,))


def share_source(values: Sequence[Any], origin: str, name: str, **fields: Any) -> None:
    """Make values of one length the columns of one new source."""
    names: list[str] = []
    for value in values:
        names += column_names(value, len(names) + 1)
    before = list(map(tags.get, values))
    columns = list(source(origin, name, length(values[0]), names, values, **fields).columns)
    for value, earlier in zip(values, before):
        own, columns = columns[: width(value)], columns[width(value) :]
        tag = Tag(length(value), tuple(own) or (EMPTY,))
        tags.put(
            value, tag.drawn(earlier.whole.draws).after_steps(_learned(earlier)) if earlier else tag
        )


def _learned(tag: Tag) -> tuple[int, ...]:
    """Rows that are made up from a summary of others carry it, as those others would."""
    own = tag.whole
    summaries = (each for each in own.pending if own.draws and not each.only_picks)
    return (*own.learned, *(each.applied("transform") for each in summaries))


def is_new(tag: Tag | None) -> bool:
    return tag is None or not (tag.has_rows or any(c.lost or c.fit for c in tag.columns))


def is_scaffolding(tag: Tag | None) -> bool:
    return tag is not None and tag.columns[0].form in (POSITIONS, BLANK)


def originate(values: Sequence[Any], name: str, is_unused: bool = True) -> None:
    """Give ids to those of the values that have no traced ancestry.

    A blind rerun can shuffle them only if the present operation has yet to use them.
    """
    distinct = {id(value): value for value in values if is_data(value) and length(value)}
    fresh = [value for value in distinct.values() if is_new(tags.get_nested(value))]
    if fresh and (trace.is_worker or places.calling_packages() & _DATA_LIBRARIES):
        for value in fresh:
            tags.put(value, vector(length(value), lose("a call from a library or a worker", [])))
        return
    for size in dict.fromkeys(map(length, fresh)):
        together = [value for value in fresh if length(value) == size]
        drawn = any(tag and tag.whole.draws for tag in map(tags.get_nested, together))
        variant = shuffling.variant_of_generated() if pins.WANTED and is_unused else None
        share_source(together, "generated" if drawn else "made", name, variant=variant)


def derive(tag: Tag, **fields: Any) -> Tag:
    repeat = places.RepeatCounter(f"derive {fields}")
    event = repeat.last
    if not repeat.enough:
        event = repeat.note(places.record("derive", data=encode(tag.whole), **fields))
    return tag.marked(via=(event,))


def name_selection(value: Any, name: str) -> None:
    entry = tags.known.get(id(value))
    if entry is not None and entry.tag.selected:
        tag = tags.get(value)
        if tag and tag.has_rows:
            entry.tag = derive(tag, name=name)._replace(selected=False)


_aggregates: list[int] = []
"""The ids after which those of each aggregate begin and end."""


def is_aggregate(tag: Tag) -> bool:
    strands = tag.whole.strands
    return bool(strands) and bisect(_aggregates, strands[0].rows.max(initial=0) - 1) % 2 == 1


def group(tag: Tag, groups: Any, count: int) -> Tag:
    """Aggregate rows: row i goes into new row groups[i], from 0, or into none if negative."""
    done: list[tuple[Any, int, Any]] = []

    def regroup(strand: Strand) -> Strand:
        for members, event, rows in done:
            if same_rows(members, strand.rows):
                return strand._replace(rows=rows, via=(event,))
        used = (groups >= 0) & (strand.rows != 0)
        event = places.record(
            "group",
            rows=count,
            members=trace.vector(strand.rows[used]),
            groups=trace.vector(groups[used] + 1),
        )
        rows = new_ids(event, count)
        _aggregates.extend((event, event + count))
        # A group is known only if all its members are.
        rows[groups[used & (strand.rows == UNKNOWN_ROW)]] = UNKNOWN_ROW
        done.append((strand.rows, event, rows))
        return regroup(strand)

    columns = (
        Lineage(tuple(map(regroup, c.strands)), c.draws, c.lost, learned=c.learned)
        for c in tag.columns
    )
    return Tag(count, tuple(columns))


def join(parts: Sequence[Tag], keyed: bool) -> None:
    """Record that the parts now stand side by side, if that brings different rows together."""
    wholes = [part.whole for part in parts]
    united = combine(wholes)
    if len(united.strands) > max(len(whole.strands) for whole in wholes):
        places.record("join", data=encode(united), keyed=keyed)


def adopt_rows(lineage: Lineage, table: Tag, name: Any, exact: bool = False) -> Lineage:
    """Let a column without rows take those of the table that it was put in, where that is safe."""
    lost = lineage.lost
    if lineage.strands or (lost and (lost.predicted or lost.reordered)):
        return lineage
    strands = (s for column in table.columns for s in column.strands if not s.predicted)
    host = next(strands, None)
    if host is None:
        return combine([lineage, Lineage(lost=table.whole.lost)])
    columns = names_of(lineage) or (str(name),)
    strand = Strand(host.rows, columns, host.via, host.inferred or not exact)
    return Lineage((strand,), lineage.draws, learned=lineage.learned)


def drawn_afresh(tag: Tag) -> Tag:
    """Outcomes drawn afresh for repeated rows are distinct, so they get a strand of their own."""
    own = tag.columns[0]
    if len(tag.columns) > 1 or not own.strands or not all(map(_repeats, own.strands)):
        return tag
    event = places.record("source", kind="generated", name="draws", rows=tag.size)
    strand = Strand(new_ids(event, tag.size), via=(event,))
    return tag.holding([own._replace(strands=(*own.strands, strand))])


def _repeats(strand: Strand) -> bool:
    ordered = np.sort(strand.rows[strand.rows > 0])
    return not strand.predicted and bool((ordered[1:] == ordered[:-1]).any())


def with_own_noise(tag: Tag, result: Any, operands: Sequence[tuple[Any, Tag | None]]) -> Tag:
    """The tag of `signal + rng.normal(size=n)` or `rng.random(n) < chance`."""
    for value, own in operands if tag.size >= _FEWEST and np.ndim(result) == 1 else ():
        if own and own.whole.draws and not own.whole.rooted and np.shape(value) == (tag.size,):
            noise, made = (np.asarray(each)[:_SAMPLED].astype(float) for each in (value, result))
            is_continuous = len(np.unique(noise)) == len(noise)
            if is_continuous and noise.std() >= _LEAST_NOISE * np.nanstd(made):
                return drawn_afresh(tag)
    return tag
