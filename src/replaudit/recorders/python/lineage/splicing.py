"""The lineage of values that are put end to end, or written over one another."""

from __future__ import annotations

from typing import Any, Sequence

from ..recording import places
from ..recording.data_kinds import np
from ..recording.writer import trace
from .algebra import BLANK, NO_ROW, UNKNOWN_ROW, Lineage, Strand, Tag, new_ids, united, with_strands


def _lanes(parts: Sequence[Lineage]) -> list[list[Strand | None]]:
    """Line up the parts' strands: first with first, and never data with predictions."""
    lanes: dict[tuple[bool, int], list[Strand | None]] = {}
    for position, part in enumerate(parts):
        counts = [0, 0]
        for strand in part.strands:
            key = (strand.predicted, counts[strand.predicted])
            counts[strand.predicted] += 1
            if key not in lanes:
                lanes[key] = [None] * len(parts)
            lanes[key][position] = strand
    _realign([lane for (predicted, _), lane in lanes.items() if not predicted])
    return list(lanes.values())


def _realign(lanes: list[list[Strand | None]]) -> None:
    """A part that lacks a strand, as an unmatched row of a lookup does, lines up by its columns."""
    if len(lanes) < 2:
        return
    parts = [[strand for strand in part if strand] for part in zip(*lanes)]
    names = [strand.columns for strand in max(parts, key=len)]
    for position, part in enumerate(parts if len(set(names)) == len(names) else ()):
        own = {strand.columns: strand for strand in part}
        if len(own) == len(part) and set(own) < set(names):
            for lane, name in zip(lanes, names):
                lane[position] = own.get(name)


def _shared_form(parts: Sequence[Lineage]) -> str:
    forms = {part.form for part in parts if part.rooted or part.form not in ("", BLANK)}
    return forms.pop() if len(forms) == 1 else ""


def _filler(part: Lineage) -> int:
    return UNKNOWN_ROW if part.lost and not part.strands else NO_ROW


def _end_to_end(
    lane: list[Strand | None], fillers: list[int], sizes: list[int], done: dict[Any, Any]
) -> Strand:
    key = tuple(id(strand.rows) if strand else filler for strand, filler in zip(lane, fillers))
    if key not in done:
        pieces = [
            strand.rows if strand else np.full(size, filler, "int32")
            for strand, filler, size in zip(lane, fillers, sizes)
        ]
        done[key] = np.concatenate(pieces)
    present = [strand for strand in lane if strand]
    joined = united(present, done[key])
    names = list(dict.fromkeys(strand.columns for strand in present if strand.columns))
    if len(names) < 2 or set(names[0]).intersection(*names[1:]):
        return joined
    numbers = {name: number for number, name in enumerate(names, 1)}
    which = np.repeat([numbers.get(s.columns, 1) if s else 1 for s in lane], sizes)
    return stack(joined, [",".join(name) for name in names], which)


def stack(members: Strand, columns: list[str], which: Any) -> Strand:
    event = places.record(
        "stack",
        rows=len(which),
        members=trace.vector(members.rows),
        columns=columns,
        which=trace.vector(which),
    )
    rows = np.where(members.rows > 0, new_ids(event, len(which)), members.rows)
    return members._replace(rows=rows, via=(event,))


def concatenate(tags: Sequence[Tag]) -> Tag:
    """Put values end to end."""
    sizes = [tag.size for tag in tags]
    width = max(len(tag.columns) for tag in tags)
    done: dict[Any, Any] = {}
    columns = []
    for parts in zip(*(tag.spread(width) for tag in tags)):
        fillers = list(map(_filler, parts))
        strands = [_end_to_end(lane, fillers, sizes, done) for lane in _lanes(parts)]
        pairs = [part.pair for part in parts if part.pair]
        pair = tuple(map(np.concatenate, zip(*pairs))) if len(pairs) == len(parts) else None
        columns.append(with_strands(strands, parts)._replace(form=_shared_form(parts), pair=pair))
    return Tag(sum(sizes), tuple(columns), selected=True)


def overwrite(old: Lineage, size: int, positions: Any, new: Lineage) -> Lineage:
    """The lineage of a column after `column[positions] = new`."""
    strands = []
    for before, after in _lanes([old, new]):
        rows = before.rows.copy() if before else np.full(size, _filler(old), "int32")
        rows[positions] = _filler(new)
        kept = [before] if before and (rows > 0).any() else []
        if after:
            rows[positions] = after.rows
            kept.append(after)
        if kept:
            strands.append(united(kept, rows))
    whole = len(positions) >= size and len(np.unique(positions)) == size
    parts = [new] if whole else [old, new]
    return with_strands(strands, parts)._replace(form=_shared_form(parts))
