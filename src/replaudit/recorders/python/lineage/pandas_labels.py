"""Follow rows and columns of pandas objects by their labels."""

from __future__ import annotations

from typing import Any, Sequence

from ..recording.data_kinds import PANDAS, kind, np, pd
from .algebra import EMPTY, Lineage, Tag, combine, lost_rows


def numbered(index: Any) -> Any:
    """A shadow of a table's rows, on which an operation can be replayed to see where they go."""
    return pd.Series(np.arange(len(index)), index=index)


def same_index(left: Any, right: Any) -> bool:
    return left is right or bool(left.equals(right))


def positions_of(index: Any, wanted: Any) -> Any:
    """Where each wanted label is, or -1. None if labels do not tell the rows apart."""
    if not index.is_unique or index.nlevels != wanted.nlevels:
        return None
    return index.get_indexer(wanted)


def aligned(value: Any, tag: Tag, index: Any) -> Tag:
    """The tag of a value once pandas has lined it up with an index."""
    if kind(value) not in PANDAS or not tag.has_rows or same_index(value.index, index):
        return tag
    positions = positions_of(value.index, index)
    if positions is None:
        return lost_rows(len(index), "an alignment on repeated labels", tag)
    return tag.take(positions)._replace(selected=tag.selected)


def names(value: Any) -> Sequence[Any]:
    return list(value.columns) if kind(value) == "frame" else [getattr(value, "name", None)]


def by_name(value: Any, tag: Tag) -> dict[Any, Lineage]:
    found: dict[Any, Lineage] = {}
    labels = names(value)
    for name, lineage in zip(labels, tag.spread(len(labels))):
        found[name] = combine([found[name], lineage]) if name in found else lineage
    return found


def columns_like(before: Any, tag: Tag, after: Any, new: Lineage | None = None) -> Tag:
    """Match a result's columns to its input's. One with a new name may come from any of them."""
    if kind(before) != "frame" or kind(after) not in PANDAS:
        return tag.blended()
    if kind(after) == "frame" and same_index(before.columns, after.columns):
        return tag
    known = by_name(before, tag)
    wanted = names(after)
    other = EMPTY if all(name in known for name in wanted) else new or tag.whole
    return tag.holding(known.get(name, other) for name in wanted)
