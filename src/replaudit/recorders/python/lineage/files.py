"""Give the rows of files their ids, and carry ids through the files that a study writes."""

from __future__ import annotations

import hashlib
import os
import pickle
from contextlib import suppress
from typing import Any, Callable, Sequence
from urllib.parse import quote, unquote

from ..recording import places
from ..recording.data_kinds import np
from ..recording.writer import trace
from . import origins
from .algebra import EMPTY, Lineage, Lost, Strand, Tag, encode, lose, lost_rows, pending_in, vector
from .splicing import concatenate
from .steps import learning, shared_steps

_FOLDER = os.path.join(trace.folder, "files")
_PENDING = os.path.join(_FOLDER, "pending")
_STALE, _BY_HAND = -1, -2
_LOSSES = {
    _STALE: "reading {}, which a failure left stale",
    _BY_HAND: "reading {}, whose text the study made",
}
_unwritten: dict[str, Callable[[str], None]] = {}
_unwritten_steps: dict[str, dict[Any, tuple[Any, ...]]] = {}
"""The steps in each file that is being written, by the keys of its mapping or under None."""
_dumps: dict[str, dict[int, Any]] = {}
_digests: dict[tuple[str, int, int], str] = {}


def path_of(target: Any) -> str | None:
    """The file behind a path or an open file."""
    if not isinstance(target, (str, bytes, os.PathLike)):
        target = getattr(target, "name", None) or getattr(target, "_io", None)
    if not isinstance(target, (str, bytes, os.PathLike)):
        return None
    path = os.path.realpath(os.path.expanduser(os.fsdecode(target)))
    return path if os.path.isfile(path) else None


def md5(path: str) -> str:
    status = os.stat(path)
    key = (path, status.st_size, status.st_mtime_ns)
    if key not in _digests:
        digest = hashlib.md5()
        with open(path, "rb") as file:
            for block in iter(lambda: file.read(1 << 20), b""):
                digest.update(block)
        _digests[key] = digest.hexdigest()
    return _digests[key]


def _stem(path: str) -> str:
    return os.path.join(_FOLDER, md5(path))


def _when_closed(target: Any, path: str, save: Callable[[str], None]) -> None:
    """A side record goes under the file's hash, which an open file does not have yet."""
    _unwritten[path] = save
    for key in [key for key in _digests if key[0] == path]:
        del _digests[key]
    if not hasattr(target, "flush") and not hasattr(target, "sheets"):
        write_side_records(path)


def write_side_records(only: str | None = None) -> None:
    for path in [path for path in _unwritten if only in (None, path)]:
        save = _unwritten.pop(path)
        if os.path.isfile(path):
            os.makedirs(_FOLDER, exist_ok=True)
            save(_stem(path))
    for path in [path for path in _unwritten_steps if only in (None, path)]:
        pending = _unwritten_steps.pop(path)
        if os.path.isfile(path):
            os.makedirs(_PENDING, exist_ok=True)
            with open(os.path.join(_PENDING, md5(path)), "wb") as file:
                pickle.dump(pending, file, protocol=4)
            shared_steps.write(path, dict.fromkeys(e for own in pending.values() for e in own))


def write_pending(target: Any, pending: dict[Any, Sequence[Any]]) -> None:
    """Keep what steps learned, where their results go into a file that holds no rows."""
    path = path_of(target) if any(pending.values()) else None
    for key, own in pending.items() if path else ():
        known = _unwritten_steps.setdefault(str(path), {})
        known[key] = tuple(dict.fromkeys((*known.get(key, ()), *own)))[-16:]


def read_pending(target: Any) -> dict[Any, tuple[Any, ...]]:
    exist = _unwritten_steps or any(map(os.path.isdir, (_PENDING, shared_steps.FOLDER)))
    path = path_of(target) if exist else None
    if path is None:
        return {}
    write_side_records(path)
    record = os.path.join(_PENDING, md5(path))
    with suppress(FileNotFoundError), open(record, "rb") as file:
        return dict(pickle.load(file))
    shared = shared_steps.read(path)
    return {None: shared} if shared else {}


def pending_tag(path: str, size: int = 1) -> Tag | None:
    """The tag of anything that is read from a file which holds what steps learned."""
    own = [step for part in read_pending(path).values() for step in part]
    return learning.as_tag(size, own) if own else None


def write_unfollowed(target: Any) -> None:
    """Rows that the study formats by itself must not come back as new data."""
    path = path_of(target)
    if path and path not in _unwritten:
        _when_closed(target, path, lambda stem: _write_count(stem, _BY_HAND))


def _write_count(stem: str, count: int) -> None:
    with open(f"{stem}.tsv", "w", encoding="utf-8") as text:
        text.write(f"0\t{count}\t0\n")


def mark_stale(path: str) -> None:
    """Lose the rows of a stale file, by a side record whose count of rows fits no table."""
    path = os.path.realpath(path)
    if os.path.isfile(path):
        forget(path)
        os.makedirs(_FOLDER, exist_ok=True)
        _write_count(_stem(path), _STALE)


def forget(path: str) -> None:
    """Drop the side records of a file that is about to be replaced."""
    _unwritten.pop(path, None)
    for ending in ("tsv", "python"):
        with suppress(FileNotFoundError):
            os.remove(f"{_stem(path)}.{ending}")


def record_write(path: str, lineage: Lineage) -> int:
    return places.record("write", path=places.relative(path), data=encode(lineage))


def _listed(items: Sequence[Any]) -> str:
    return ",".join(quote(str(item), safe="") for item in items)


def write_table(target: Any, tag: Tag, names: Sequence[Any], whole_file: bool = True) -> None:
    path = path_of(target)
    if not tag.has_rows:
        write_pending(path, {None: pending_in(tag.columns)})
    if path is None or not tag.whole.rooted:
        return
    if tag.across or not whole_file:
        tag = vector(tag.size, lose("writing part of a file", [tag]))
    lines = [f"{record_write(path, tag.whole)}\t{tag.size}\t{len(names)}"]
    offsets: dict[int, int] = {}
    vectors: list[Any] = []
    for position, (name, column) in enumerate(zip(names, tag.spread(len(names))), 1):
        start = f"{position}\t{quote(str(name), safe='')}"
        for strand in column.strands:
            if id(strand.rows) not in offsets:
                offsets[id(strand.rows)] = len(vectors) * tag.size
                vectors.append(strand.rows)
            flags = [flag for flag in ("inferred", "predicted") if getattr(strand, flag)]
            lists = "\t".join(map(_listed, (strand.columns, column.draws, flags, column.learned)))
            lines.append(f"{start}\t{offsets[id(strand.rows)]}\t{lists}")
        if column.lost:
            flags = ["predicted"] if column.lost.predicted else []
            lists = "\t".join(map(_listed, (column.draws, flags, column.learned)))
            lines.append(f"{start}\t-1\t\t{lists}")

    def save(stem: str) -> None:
        with open(f"{stem}.rows", "wb") as file:
            file.writelines(rows.astype("<i4").tobytes() for rows in vectors)
        with open(f"{stem}.tsv", "w", encoding="utf-8", newline="\n") as text:
            text.write("\n".join(lines) + "\n")

    _when_closed(target, path, save)


def _split(field: str) -> tuple[str, ...]:
    return tuple(unquote(item) for item in field.split(",") if item)


def _events(field: str) -> tuple[int, ...]:
    return tuple(map(int, _split(field)))


def _restore(stem: str, size: int, names: Sequence[str], file: str) -> Tag:
    with open(f"{stem}.tsv", encoding="utf-8") as text:
        header, *lines = (line.rstrip("\r\n").split("\t") for line in text)
    write, rows, count = map(int, header[:3])
    if rows != size:
        places.has_stale_file |= rows == _STALE or os.path.exists(f"{stem}.stale")
        return lost_rows(size, _LOSSES.get(rows, "reading part of {}").format(file))
    lost = Lost(f"a step before {file} was written", *places.here(), reordered=True)
    stored = np.fromfile(f"{stem}.rows", "<i4") if os.path.exists(f"{stem}.rows") else None
    vectors: dict[int, Any] = {}
    columns, named = [EMPTY] * count, {}
    for line in lines:
        position, name, start, sources, draws, flags, learned = [*line, "", "", "", ""][:7]
        at, offset, predicted = int(position) - 1, int(start), "predicted" in flags
        named[unquote(name)] = at
        column = columns[at]._replace(draws=_events(draws), learned=_events(learned))
        if offset < 0 or stored is None:
            columns[at] = column._replace(lost=lost._replace(predicted=predicted))
            continue
        ids = vectors.setdefault(offset, stored[offset : offset + rows])
        strand = Strand(ids, _split(sources), (write,), "inferred" in flags, predicted)
        columns[at] = column._replace(strands=(*column.strands, strand))
    return _match_columns(Tag(size, tuple(columns) or (EMPTY,)), named, names)


def _match_columns(tag: Tag, named: dict[str, int], names: Sequence[str]) -> Tag:
    extra = len(names) - len(tag.columns)
    columns = []
    for position, name in enumerate(names):
        if name in named and len(named) == len(tag.columns):
            columns.append(tag.columns[named[name]])
        elif position >= extra >= 0:
            columns.append(tag.columns[position - extra])
        else:
            columns.append(EMPTY if extra > 0 else tag.whole)
    return tag.holding(
        origins.adopt_rows(c, tag, n) if not c.rooted else c for c, n in zip(columns, names)
    )


def read_table(
    path: str, size: int, names: Sequence[str], variant: str = "", values: Sequence[Any] = ()
) -> Tag:
    write_side_records(path)
    name, stem = places.relative(path), _stem(path)
    pending = pending_tag(path, size)
    if not os.path.exists(f"{stem}.tsv"):
        if pending:
            return pending
        key = md5(path)
        return origins.source("file", name, size, names, values, key=key, variant=variant or None)
    tag = _restore(stem, size, names, name)
    if tag.has_rows:
        return origins.derive(tag, path=name)
    return learning.held(tag.blended(), pending.whole.pending) if pending else tag


def write_objects(target: Any, facts: Any) -> None:
    """Keep what is known about pickled objects. A file may hold several, one after another."""
    path = path_of(target)
    if path is None:
        return
    is_open = hasattr(target, "tell")
    end = target.tell() if is_open else 0
    earlier = _dumps.get(path, {}) if is_open else {}
    dumps = _dumps[path] = {**{at: f for at, f in earlier.items() if at < end}, end: facts}

    def save(stem: str) -> None:
        with open(f"{stem}.python", "wb") as file:
            pickle.dump(dumps, file, protocol=4)

    _when_closed(target, path, save)


def read_objects(target: Any) -> Any:
    path = path_of(target)
    if path is None:
        return None
    write_side_records(path)
    if not os.path.exists(f"{_stem(path)}.python"):
        return None
    with open(f"{_stem(path)}.python", "rb") as file:
        dumps = pickle.load(file)
    if len(dumps) == 1:
        return next(iter(dumps.values()))
    return dumps.get(target.tell()) if hasattr(target, "tell") else dumps[min(dumps)]


def saved_model(target: Any) -> Any:
    """What is known of the model that a library saved to a file in a format of its own."""
    saved = read_objects(target) if isinstance(target, (str, os.PathLike)) else None
    return saved[1].get((), (None, None))[1] if saved else None


def write_rows(path: str, written: list[Tag]) -> None:
    """Keep the lineage of a file that is written row by row, once all its rows are there."""

    def save(stem: str) -> None:
        tag = concatenate([part._replace(across=False) for part in written])
        write_table(path, tag, [str(position + 1) for position in range(len(tag.columns))])

    _unwritten[path] = save
