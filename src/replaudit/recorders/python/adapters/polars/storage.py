"""polars: reading and writing files."""

from __future__ import annotations

import os
from functools import partial

from ...lineage import files
from ...lineage.algebra import Tag, lost_rows
from ...lineage.calls import Call, follows
from ...recording.data_kinds import is_polars_frame, kind
from .tables import collected, lazily

_FORMATS = ("csv", "parquet", "ipc", "ndjson", "json", "excel", "avro", "ods")
# Arguments that make row i of the result another row of the file.
_VARIANTS = ("sheet_id", "sheet_name", "skip_rows", "skip_lines", "skip_rows_after_header")
# A lazy query is followed by collecting each of its steps, which a study may have had no room for.
_LARGEST_SCAN = 2**30


def _named(*verbs: str) -> str:
    return " ".join(f"{verb}_{each}" for verb in verbs for each in _FORMATS)


@follows("polars", _named("read", "scan"), always=True)
def read(call: Call) -> Tag | None:
    path = files.path_of(call.subject)
    if call.name.startswith("scan") and (not path or os.path.getsize(path) > _LARGEST_SCAN):
        return lost_rows(1, f"{call.name}() of several files or of a very large one")
    return lazily(partial(_read, path), call)


def _read(path: str | None, call: Call) -> Tag | None:
    table, options = call.result, call.kwargs
    if not is_polars_frame(table):
        for sheet in table.values() if kind(table) == "dict" else ():
            call.retag(sheet, lost_rows(len(sheet), f"{call.name}() of several sheets"))
        return None
    if path is None:
        call.originate(table)
        return None
    variant = [f"{name}={options[name]!r}" for name in _VARIANTS if options.get(name)]
    variant += [] if options.get("has_header", True) else ["header=None"]
    return files.read_table(path, len(table), table.columns, ",".join(variant), [table])


@follows("polars", _named("write", "sink"))
def write(call: Call) -> None:
    table, target = collected(call.subject), call.argument(1, "file", "path", "workbook")
    if is_polars_frame(table):
        files.write_table(target, call.upright(table), table.columns)
    else:
        files.write_unfollowed(target)
