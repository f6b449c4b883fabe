"""Data sets that come with a package, or that it generates."""

from __future__ import annotations

from typing import Any

from ..blinding import shuffling
from ..lineage import draws, origins, tags
from ..lineage.calls import Call, follows
from ..recording.data_kinds import ARRAYS, is_data, items_of, kind, length

_LAYOUT_OPTIONS = ("return_X_y", "as_frame")


def _tables(result: Any) -> list[Any]:
    """The longest tables that a loader returns, which are all about the same rows."""
    parts = items_of(result) or [result]
    tables = [p for p in parts if kind(p) in ARRAYS and kind(p) != "index" and is_data(p)]
    size = max(map(length, tables), default=0)
    return [table for table in tables if length(table) == size]


def _bundle(call: Call, name: str) -> None:
    tables = _tables(call.result)
    options = {key: value for key, value in call.kwargs.items() if key not in _LAYOUT_OPTIONS}
    if tables:
        variant = repr(options) if options else None
        origins.share_source(tables, "bundled", name, key=name, variant=variant)


def from_sklearn(call: Call) -> None:
    if not call.name.startswith("make_"):
        name = call.args[0] if call.args else call.name.partition("_")[2]
        _bundle(call, f"sklearn::{name}")
        return
    drawn = draws.draw(call.name, call.kwargs.get("random_state"))
    tables = _tables(call.result)
    variant = shuffling.variant_of_generated()
    origins.share_source(tables, "generated", call.name, variant=variant, ready_made=True)
    for table in tables:
        tag = tags.get(table)
        tags.put(table, tag and tag.drawn(drawn))


@follows("statsmodels", "load load_pandas get_rdataset", always=True)
def from_statsmodels(call: Call) -> None:
    if kind(call.result) == "dict":
        _bundle(call, f"statsmodels::{call.subject or call.function.__module__.split('.')[-2]}")


@follows("seaborn", "load_dataset", always=True)
def from_seaborn(call: Call) -> None:
    _bundle(call, f"seaborn::{call.subject}")
