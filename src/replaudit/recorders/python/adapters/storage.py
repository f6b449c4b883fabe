"""Reading and writing files: pandas, numpy, csv, pickle and joblib."""

from __future__ import annotations

import io
import os
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, Iterator

from ..blinding import pins
from ..lineage import elements, files, origins, pandas_labels, tags
from ..lineage.algebra import EMPTY, Tag, lost_rows, vector
from ..lineage.calls import Call, Follow, follows, prepares
from ..lineage.pandas_labels import by_name
from ..lineage.steps import pending_steps
from ..modelling import models
from ..recording import places
from ..recording.data_kinds import ARRAYS, is_data, kind, length, np, pd, width
from .numpy.joins import stack_by_subscript

# Arguments that make row i of the result another row of the file.
_VARIANTS = ("sheet_name", "skiprows", "header", "comment", "key", "filters", "on_bad_lines")
_PLAIN = {"sheet_name": 0, "header": 0, "on_bad_lines": "error"}
_DEEPEST = 4
# A file is read in chunks to spare memory, so a very large one gets no sample.
_MOST_VALUES_GATHERED = 30_000_000


def _variant(options: dict[str, Any]) -> str:
    changed = {
        name: options[name]
        for name in _VARIANTS
        if name in options and repr(options[name]) not in (repr(_PLAIN.get(name, 0)), "'infer'")
        if name == "header" or options[name] is not None
    }
    return ",".join(f"{name}={value!r}" for name, value in changed.items())


def _read(call: Call, value: Any, path: str, options: dict[str, Any]) -> Tag | None:
    if not is_data(value):
        return lost_rows(1, f"{call.name}() in pieces")
    names = origins.column_names(value)
    if kind(value) == "array" and value.dtype.names:
        names = list(value.dtype.names)
    elif kind(value) == "array" and options.get("usecols") is not None:
        used = np.atleast_1d(options["usecols"])
        names = [str(c + 1) for c in used] if used.dtype.kind == "i" else names
    return files.read_table(path, length(value), names, _variant(options), [value])


_READERS = (
    "read_csv read_table read_fwf read_excel read_stata read_spss read_sas read_parquet "
    "read_feather read_json read_hdf read_orc read_xml"
)


def _uploaded(buffer: Any) -> str | None:
    """The study's file whose bytes a buffer holds."""
    if not isinstance(buffer, io.BytesIO) or buffer.closed:
        return None
    data = buffer.getvalue()
    alike = (
        f for f in Path(places.ROOT).rglob("*") if f.is_file() and f.stat().st_size == len(data)
    )
    return next((str(file) for file in alike if file.read_bytes() == data), None)


def _read_chunks(call: Call, path: str, options: dict[str, Any]) -> Tag:
    """The rows of a text file's chunks are counted in a read of the recorder's own."""
    lost = lost_rows(1, f"{call.name}() in pieces")
    if call.name not in ("read_csv", "read_table") or not options.get("chunksize"):
        return lost
    chunks: list[tuple[int, list[str]]] = []
    kept: list[Any] = []
    room = _MOST_VALUES_GATHERED
    try:
        with call.function(path, **call.kwargs) as reader:
            for chunk in reader:
                chunks.append((len(chunk), origins.column_names(chunk)))
                room -= chunk.size
                kept = [*kept, chunk] if room >= 0 else []
    except (ValueError, TypeError):
        return lost
    values = [pd.concat(kept)] if kept else []
    ends = np.cumsum([size for size, _ in chunks])
    tag = files.read_table(path, int(ends[-1]), chunks[0][1], _variant(options), values)

    def describe(position: int, chunk: Any) -> Tag:
        # A chunk that the study took by other means shows in the next one's index.
        rows = np.arange(ends[position] - chunks[position][0], ends[position])
        if np.array_equal(chunk.index, rows):
            if pins.PLAN and values:  # Only the recorder's own copy was shuffled.
                chunk._update_inplace(values[0].iloc[rows].astype(chunk.dtypes, errors="ignore"))
            return tag.take(rows)
        return vector(len(chunk), lost.whole)

    elements.streams.put(call.result, elements.Stream(describe, None))
    return lost


@follows("pyreadstat", "read_dta read_sav read_por read_sas7bdat read_xport", always=True)
def read_with_metadata(call: Call) -> None:
    path, frame = files.path_of(call.subject), call.result[0]
    if path and kind(frame) == "frame":
        tags.put(frame, _read(call, frame, path, {"skiprows": call.kwargs.get("row_offset", 0)}))


@follows("pandas", f"{_READERS} parse", always=True)
def read_frame(call: Call) -> Tag | None:
    if call.name == "parse" and type(call.subject).__name__ != "ExcelFile":
        return None
    path, options = files.path_of(call.subject), dict(call.kwargs)
    if call.name in ("read_excel", "parse") and len(call.args) > 1:
        options["sheet_name"] = call.args[1]
    if "names" in options:
        options.setdefault("header", None)
    path = path or _uploaded(call.subject)
    if path is None:
        call.originate(call.result)
        return None
    if hasattr(type(call.result), "__next__"):
        return _read_chunks(call, path, options)
    if kind(call.result) == "dict":
        for sheet, frame in call.result.items():
            tags.put(frame, _read(call, frame, path, {**options, "sheet_name": sheet}))
        return None
    return _read(call, call.result, path, options)


@follows("numpy", "loadtxt genfromtxt", always=True)
def read_matrix(call: Call) -> Tag | None:
    path, matrix = files.path_of(call.subject), call.result
    if path is None or kind(matrix) != "array":
        return None
    skipped = call.kwargs.get("skiprows", call.kwargs.get("skip_header", 0))
    skipped += call.kwargs.get("names") is True
    # A plain read takes the first line for a header.
    options = {"header": None} if skipped == 0 else {"skiprows": skipped - 1}
    turned = bool(call.kwargs.get("unpack")) and matrix.ndim == 2
    options["usecols"] = call.kwargs.get("usecols")
    tag = _read(call, matrix.T if turned else matrix, path, options)
    return tag and tag._replace(across=turned)


@follows("frame series", "to_csv to_excel to_stata to_parquet to_feather to_json to_hdf to_orc")
def write_frame(call: Call) -> None:
    frame, tag = call.subject, call.tag_or_empty(call.subject)
    target = call.argument(1, "path_or_buf", "path", "excel_writer")
    known = by_name(frame, tag)
    names = call.kwargs.get("columns")
    if names is not None:
        tag = tag.holding(known[name] for name in names)
    whole = "a" not in call.kwargs.get("mode", "w") or call.name == "to_hdf"
    # A side record describes one table, which a workbook of several sheets is not.
    whole = whole and len(getattr(target, "sheets", ())) < 2
    files.write_table(
        target, tag, pandas_labels.names(frame) if names is None else list(names), whole
    )


@follows("pyreadstat", "write_dta write_sav write_por write_xport")
def write_with_metadata(call: Call) -> None:
    frame = call.argument(0, "df")
    files.write_table(
        call.argument(1, "dst_path"), call.tag_or_empty(frame), pandas_labels.names(frame)
    )


@follows("numpy", "savetxt")
def write_matrix(call: Call) -> None:
    matrix = call.argument(1, "X")
    names = [str(position + 1) for position in range(width(matrix))]
    files.write_table(call.subject, call.tag_or_empty(matrix), names)


_writers: tags.SideTable[tuple[Any, list[Tag]]] = tags.SideTable()


@follows("csv", "writer DictWriter", always=True)
def open_writer(call: Call) -> None:
    _writers.put(call.result, (files.path_of(call.subject), []))


@prepares("csv _csv", "writerow writerows")
def write_rows(call: Call) -> Follow | None:
    path, written = _writers.get(call.subject) or (None, [])
    stream, rows = elements.streams.get(call.args[1]), call.args[1]
    if path and stream and call.name == "writerows":
        rows = []
        call.args[1] = map(partial(elements.pass_on, stream, rows), call.args[1])

    def follow(call: Call) -> None:
        tag = tags.get_nested(rows)
        if path and tag and tag.whole.rooted:
            written.append(tag)
            files.write_rows(path, written)
        if not (tag and tag.has_rows):
            files.write_pending(path, {None: pending_steps.in_arguments(call)})

    return follow


def _parts(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """An object and the objects inside it, each under a path that finds it in a copy."""
    yield path, value
    if len(path) >= _DEEPEST or kind(value) in (*ARRAYS, "scalar"):
        return
    members = getattr(value, "__dict__", {}) if not isinstance(value, (type, ModuleType)) else {}
    inner = enumerate(value) if kind(value) == "list" else members.items()
    for key, part in value.items() if kind(value) == "dict" else inner:
        if kind(part) != "scalar":
            yield from _parts(part, (*path, repr(key)))


def facts_of(value: Any) -> dict[tuple[Any, ...], tuple[Tag | None, models.Model | None]]:
    found = [(path, tags.get(part), models.table.get(part)) for path, part in _parts(value)]
    return {path: (tag, model) for path, tag, model in found if tag or model}


def apply_facts(
    facts: Any, value: Any, prefix: tuple[Any, ...] = (), event: int = 0, path: str = ""
) -> None:
    for place, part in _parts(value, prefix):
        tag, model = facts.get(place, (None, None))
        if tag and tag.has_rows and event:
            tag = origins.derive(tag.marked(via=(event,)), path=path)._replace(selected=False)
        if tag:
            tags.put(part, tag)
        if model:
            models.table.put(part, model)


@follows("copy", "copy deepcopy", always=True)
@follows("dataclasses", "asdict", always=True)
def copy_object(call: Call) -> None:
    if call.result is not call.subject:
        apply_facts(facts_of(call.subject), call.result)


_pickled: dict[int, Any] = {}


@follows("pickle dill cloudpickle", "dumps", always=True)
def dump_to_bytes(call: Call) -> None:
    _pickled[hash(call.result)] = facts_of(call.subject)


@follows("pickle dill cloudpickle", "loads", always=True)
def load_from_bytes(call: Call) -> None:
    apply_facts(_pickled.get(hash(bytes(call.subject)), {}), call.result)


def _save(target: Any, value: Any) -> None:
    facts, path = facts_of(value), files.path_of(target)
    if facts and path:
        tag, model = next(iter(facts.values()))
        event = files.record_write(path, tag.whole if tag else model.outcome if model else EMPTY)
        files.write_objects(target, (event, facts))


@follows("pickle dill cloudpickle joblib", "dump", always=True)
@follows("frame series pandas", "to_pickle")
def dump(call: Call) -> None:
    _save(call.argument(1, "file", "filename", "path", "filepath_or_buffer"), call.subject)


@follows("numpy scipy", "save savez savez_compressed save_npz")
def dump_arrays(call: Call) -> None:
    target, is_single = call.subject, call.name in ("save", "save_npz")
    suffix = ".npy" if call.name == "save" else ".npz"
    if isinstance(target, (str, os.PathLike)) and not os.fsdecode(target).endswith(suffix):
        target = os.fsdecode(target) + suffix
    arrays = {**{f"arr_{n}": array for n, array in enumerate(call.args[1:])}, **call.kwargs}
    for array in arrays.values():
        tags.put(array, tags.get_nested(array))
    _save(target, call.argument(1, "arr", "matrix") if is_single else arrays)


def _restore(target: Any, value: Any, prefix: tuple[Any, ...] = ()) -> None:
    path = files.path_of(target)
    if path is None:
        return
    saved = files.read_objects(target)
    if saved:
        apply_facts(saved[1], value, prefix, saved[0], places.relative(path))
        return
    # A shipped file's tables are sources. A shipped model's arrays are not.
    for place, part in () if hasattr(value, "predict") else _parts(value, prefix):
        if kind(part) in ARRAYS and is_data(part) and len(place) < 2:
            variant = ",".join(key.strip("'") for key in place)
            names = origins.column_names(part)
            tags.put(part, files.read_table(path, length(part), names, variant, [part]))


_archives: tags.SideTable[Any] = tags.SideTable()


@follows("pickle dill cloudpickle joblib numpy pandas scipy", "load read_pickle load_npz", True)
def load(call: Call) -> None:
    if type(call.result).__name__ == "NpzFile":
        _archives.put(call.result, files.path_of(call.subject))
    else:
        _restore(call.subject, call.result)


@prepares("numpy", "getitem")
def load_member(call: Call) -> Follow | None:
    archive = _archives.get(call.subject)
    if archive:
        return lambda call: _restore(archive, call.result, (repr(call.args[1]),))
    return stack_by_subscript if call.is_traced() else None
