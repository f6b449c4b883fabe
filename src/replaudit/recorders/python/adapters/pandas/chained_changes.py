"""A change in place to a column of a table, as in `df["age"].fillna(mean, inplace=True)`.

Before pandas 3 it changes the table too. Since then it does nothing, and the study goes on with
other data than its author had.
"""

from __future__ import annotations

from typing import Any

from ...lineage import pandas_labels, tags
from ...lineage.algebra import Tag
from ...lineage.calls import Call, Follow
from ...recording import places
from ...recording.data_kinds import KINDS, column_values, kind, np, pd, same_values

IN_PLACE = ("setitem", "iadd", "isub", "imul", "itruediv", "ifloordiv", "ipow")
_IGNORED = (
    "ChainedAssignmentError: pandas no longer changes a table through a column that is taken from "
    "it, so this statement had no effect."
)


def _position_in(table: Any, column: Any) -> int | None:
    if KINDS[type(table)] != "frame" or len(table) != len(column):
        return None
    names = pandas_labels.names(table)
    if names.count(column.name) != 1:
        return None
    at = names.index(column.name)
    return at if np.may_share_memory(column_values(table, at), column._values) else None


class ChainedChange:
    """Follows the change to the column, which `pass_on` then brings to the tables that share it."""

    def __init__(self, follow: Follow, hosts: list[tuple[Any, int, Tag | None]]) -> None:
        self.follow, self.hosts = follow, hosts

    def __call__(self, call: Call) -> Tag | None:
        return self.follow(call)

    def pass_on(self, call: Call) -> None:
        column, own = call.subject._values, tags.get(call.subject)
        for table, at, tag in self.hosts:
            if not (own and tag and own.size == tag.size and not tag.across):
                continue
            held = column_values(table, at)
            if np.may_share_memory(held, column) or same_values(held, column):
                lineages = tag.spread(table.shape[1])
                lineages[at] = own.whole
                tags.put(table, tag.holding(lineages))
            elif call.owner == "series" and int(pd.__version__.partition(".")[0]) >= 3:
                places.record_once("failure", message=_IGNORED)


def prepare(call: Call, follow: Follow) -> Follow:
    column = call.subject
    is_named = bool(call.labels and call.labels[0])
    if kind(column) != "series" or is_named or type(column._values) is not np.ndarray:
        return follow
    found = ((table, _position_in(table, column)) for table in tags.tagged())
    hosts = [(table, at, tags.get(table)) for table, at in found if at is not None]
    return ChainedChange(follow, hosts) if hosts else follow
