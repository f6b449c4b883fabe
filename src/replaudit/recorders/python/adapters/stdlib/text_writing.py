"""What the study writes as text by itself: learned values are carried, and rows are lost."""

from __future__ import annotations

from typing import Any

from ...lineage import files, tags
from ...lineage.algebra import EMPTY, Lineage, Tag, vector
from ...lineage.calls import Call, Follow, prepares
from ...lineage.steps import learning, pending_steps
from ...recording.data_kinds import kind, length
from ..operations import fallback

_MAPPINGS = "json yaml ujson simplejson toml"


def _rows_in(call: Call) -> bool:
    found = [*call.cells.values(), *(t for v in call.operands for t in pending_steps.tags_in(v))]
    return any(tag.has_rows for tag in found)


@prepares("_io", "write writelines")
@prepares("pathlib", "write_text")
@prepares("builtins", "print")
def write(call: Call) -> Follow | None:
    target = call.kwargs.get("file") if call.name == "print" else call.subject

    def follow(call: Call) -> None:
        files.write_pending(target, {None: pending_steps.waiting(call)})
        if _rows_in(call):
            files.write_unfollowed(target)

    return follow if call.is_traced() else None


@prepares(_MAPPINGS, "dump safe_dump")
def dump(call: Call) -> Follow | None:
    value, target = call.subject, call.argument(1, "fp", "stream", "f")

    def follow(call: Call) -> Tag | None:
        if target is None:
            return fallback.unknown(call)
        is_mapping = kind(value) == "dict"
        pending: Any = (
            pending_steps.by_key(value) if is_mapping else {None: pending_steps.waiting(call)}
        )
        files.write_pending(target, pending)
        if _rows_in(call):
            files.write_unfollowed(target)
        return None

    return follow if call.is_traced() else None


@prepares(_MAPPINGS, "load safe_load full_load")
def load(call: Call) -> Follow | None:
    """Each entry of a mapping gets back its own steps, and not those of the whole file."""
    pending = files.read_pending(call.subject)
    if not pending or None in pending:
        return fallback.unknown if call.is_traced() else None
    tags.put(call.subject, None)

    def follow(call: Call) -> Tag:
        columns = []
        for key, value in call.result.items():
            own: Any = pending.get(key, ())
            tags.put(value, learning.held(vector(length(value), EMPTY), own))
            columns.append(Lineage(pending=tuple(own)))
        return Tag(1, tuple(columns) or (EMPTY,), across=True)

    return follow
