"""Text that the study reads or writes by itself, with `csv`, `json` or line by line.

The lines that it reads are rows. In what it writes, learned steps are carried and rows are lost.
"""

from __future__ import annotations

import csv
from functools import cached_property
from typing import Any, Sequence

from ...blinding import pins
from ...lineage import elements, files, tags
from ...lineage.algebra import EMPTY, NO_ROW, Lineage, Tag, lost_rows, vector
from ...lineage.calls import Call, Follow, follows, prepares
from ...lineage.steps import learning, pending_steps
from ...recording import places
from ...recording.data_kinds import is_data, kind, length, np
from ..operations import arithmetic, fallback

# None stands for any run of blanks.
_SEPARATORS = (",", "\t", ";", "|", None)
_SNIFFED_LINES, _SNIFFED_BYTES = 10, 1 << 16
_FARTHEST_SKIP = 100

_tables: dict[int, _Table] = {}
"""The table of the lines that passed each event."""
_texts: dict[str, tuple[str, Any]] = {}
"""The path and the encoding behind each text that was read whole, by what its loss is called."""
_MAPPINGS = "json yaml ujson simplejson toml"


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


class _Table:
    """The recorder's own copy of a file's rows, against which those of the study are checked."""

    is_even = False
    """Whether the study gets all its rows, and nothing between them."""

    def __init__(self, path: str, rows: Sequence[Sequence[str]], named: bool = False) -> None:
        has_header = named or not any(map(_is_number, rows[0]))
        self.names = list(rows[0] if has_header else map(str, range(1, len(rows[0]) + 1)))
        self._rows, self._following = rows[has_header:], 0
        variant = "" if has_header else "header=None"
        self._given: Any = list(map(list, self._rows)) if pins.PLAN else self._rows
        self.tag = files.read_table(path, len(self._rows), self.names, variant, [self._given])

    @property
    def can_skip(self) -> bool:
        return self.is_even and not pins.PLAN

    @property
    def position(self) -> int:
        return self._following

    def skip(self, count: int) -> None:
        self._following += count

    def rest(self, count: int) -> Tag | None:
        """The tag of the rows that are left, if those are so many and come as they are."""
        if not self.can_skip or self._following + count != self.tag.size:
            return None
        self.skip(count)
        return self.tag.rows(slice(self.tag.size - count, None), count)

    def pass_on_shuffle(self, at: int, row: Any) -> None:
        """Give a row of the study's the fields that a blind rerun changed in the copy."""
        keys = list(row) if isinstance(row, dict) else range(len(row))
        for key, read, given in zip(keys, self._rows[at], self._given[at]):
            if read != given:
                row[key] = row[key].replace(read, given, 1)

    def find(self, fields: list[str]) -> int | None:
        """The position of the next such row, as the study may skip some. -1 is no row of data."""
        if not fields or (self._following == 0 and fields == self.names):
            return -1
        for at in range(self._following, min(self._following + _FARTHEST_SKIP, len(self._rows))):
            if list(self._rows[at]) == fields[: len(self._rows[at])]:
                self._following = at + 1
                return at
        return None


@follows("csv", "reader DictReader", always=True)
def read_rows(call: Call) -> Tag | None:
    file, path = call.subject, files.path_of(call.subject)
    if path is None or not hasattr(file, "encoding"):
        return None
    reader = getattr(call.result, "reader", call.result)
    with open(path, newline="", encoding=file.encoding, errors="replace") as copy:
        # The garbage collector soon ceases to go through tuples.
        lines = list(map(tuple, csv.reader(copy, reader.dialect)))
    rows = list(filter(None, lines))
    if not rows or call.tag(file):
        return call.tag(file)
    table = _Table(path, rows, call.name == "DictReader" and call.argument(1, "fieldnames") is None)
    lost = lost_rows(1, f"csv.{call.name}()", table.tag)

    def describe(_: int, row: Any) -> Tag | None:
        at = table.find(list(row.values() if isinstance(row, dict) else row))
        if at is None or at < 0:
            return lost if at is None else None
        if pins.PLAN:
            table.pass_on_shuffle(at, row)
        return elements.element(table.tag, at, row)

    table.is_even = call.name == "DictReader" or all(lines[: len(rows)])
    elements.streams.put(call.result, elements.Stream(describe, [table]))
    elements.made_from.put(call.result, ("reader", [table]))
    return lost


class _Lines:
    """A file whose lines are rows. It is read, and becomes a source, only if they are taken."""

    def __init__(self, path: str, encoding: Any) -> None:
        self._path, self._encoding = path, encoding

    names = None

    def _read(self, size: int = -1) -> list[str]:
        with open(self._path, encoding=self._encoding, errors="replace") as copy:
            return [line for line in copy.read(size).split("\n") if line.strip()]

    @cached_property
    def _separators(self) -> list[str | None]:
        """Those that part the first lines into equally many fields, some of them numbers."""
        first = self._read(_SNIFFED_BYTES)[: _SNIFFED_LINES + 1][:-1]

        def parts_all(separator: str | None) -> bool:
            rows = [line.split(separator) for line in first]
            is_even = len(set(map(len, rows))) == 1 and len(rows[0]) > 1
            return is_even and any(map(_is_number, rows[-1]))

        return list(filter(parts_all, _SEPARATORS)) if len(first) == _SNIFFED_LINES else []

    @property
    def is_table(self) -> bool:
        return bool(self._separators)

    def _fields(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self._separators[0]) if line.strip() else []

    @cached_property
    def _table(self) -> _Table:
        return _Table(self._path, list(map(self._fields, self._read())))

    @cached_property
    def is_even(self) -> bool:
        """Whether each line, but for a header and blank ones at the end, is a row."""
        if not self.is_table:
            return False
        with open(self._path, encoding=self._encoding, errors="replace") as copy:
            return all(map(str.strip, copy.read().rstrip().split("\n")))

    @property
    def can_skip(self) -> bool:
        return not self.is_table or (self.is_even and not pins.PLAN)

    @property
    def position(self) -> int:
        return self._table.position

    def skip(self, count: int) -> None:
        if self.is_table:
            self._table.skip(count)

    @cached_property
    def tag(self) -> Tag:
        """A line is of no column in particular until it is split."""
        tag = self._table.tag.blended().marked(columns=())
        for strand in tag.whole.strands[:1]:
            _tables[strand.via[0]] = self._table
        return tag

    def of(self, lines: Sequence[str]) -> Tag:
        found = [self._table.find(self._fields(line)) for line in lines]
        if None in found:
            return lost_rows(len(lines), "the reading of lines", self.tag)
        return self.tag.take(np.array(found, int))._replace(selected=False)

    def describe(self, _: int, line: str) -> Tag | None:
        tag = self.of([line]) if self.is_table else None
        return None if tag and tag.has_rows and tag.whole.strands[0].rows[0] == NO_ROW else tag


_open: tags.SideTable[_Lines] = tags.SideTable()


@follows("io builtins codecs pathlib", "open", always=True)
def open_file(call: Call) -> Tag | None:
    file, path = call.result, files.path_of(call.result)
    if path is None or "r" not in str(getattr(file, "mode", "")):
        return None
    pending = files.pending_tag(path)
    if pending is None and hasattr(file, "encoding"):
        _open.put(file, lines := _Lines(path, file.encoding))
        elements.streams.put(file, elements.Stream(lines.describe, [lines]))
        elements.made_from.put(file, ("reader", [lines]))
    return pending


def _text(path: str, encoding: Any) -> Tag | None:
    if not _Lines(path, encoding).is_table:
        return None
    what = f"the text of {places.relative(path)}"
    _texts[what] = path, encoding
    return lost_rows(1, what)


@follows("_io", "read readline readlines", always=True)
def read_open_file(call: Call) -> Tag | None:
    file, lines = call.subject, _open.get(call.subject)
    if lines is None or not lines.is_table:
        return None
    if call.name == "read":
        return _text(str(files.path_of(file)), file.encoding)
    return lines.of(call.result) if is_data(call.result) else lines.describe(0, call.result)


@follows("pathlib", "read_text", always=True)
def read_text(call: Call) -> Tag | None:
    path = files.path_of(call.subject)
    encoding = call.argument(1, "encoding")
    return (files.pending_tag(path) or _text(path, encoding)) if path else None


@prepares("scalar", "split rsplit splitlines")
def split(call: Call) -> Follow | None:
    if 0 not in call.cells:
        return fallback.unknown if call.is_traced() else None
    own = call.cells[0].whole
    if own.lost and own.lost.what in _texts:
        path, encoding = _texts[own.lost.what]
        return lambda call: _Lines(path, encoding).of(call.result)
    is_line = own.strands and not own.strands[0].columns and own.strands[0].via
    table = _tables.get(own.strands[0].via[-1]) if is_line else None
    return (lambda call: _fields_of(call, own, table)) if table else arithmetic.through_unknown


def _fields_of(call: Call, line: Lineage, table: _Table) -> Tag | None:
    names, strand = table.names, line.strands[0]
    if len(call.result) != len(names):
        return arithmetic.through_unknown(call)
    at = int(strand.rows[0]) - strand.via[-1] - 1
    if pins.PLAN and 0 <= at < table.tag.size:
        table.pass_on_shuffle(at, call.result)
    columns = tuple(vector(1, line).marked(columns=(name,)).whole for name in names)
    return Tag(1, columns, across=True)


def _note_text(call: Call, target: Any, mapping: Any = None) -> None:
    """The entries of a `mapping` keep their steps apart."""
    is_mapping = kind(mapping) == "dict"
    steps: Any = (
        pending_steps.by_key(mapping) if is_mapping else {None: pending_steps.in_arguments(call)}
    )
    files.write_pending(target, steps)
    found = [*call.cells.values(), *(t for v in call.operands for t in pending_steps.tags_in(v))]
    if any(tag.has_rows for tag in found):
        files.write_unfollowed(target)


@follows("_io", "write writelines")
@follows("pathlib", "write_text")
@follows("builtins", "print")
def write(call: Call) -> None:
    _note_text(call, call.kwargs.get("file") if call.name == "print" else call.subject)


@follows(_MAPPINGS, "dump safe_dump")
def dump(call: Call) -> Tag | None:
    target = call.argument(1, "fp", "stream", "f")
    if target is None:
        return fallback.unknown(call)
    _note_text(call, target, call.subject)
    return None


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
            tags.put(value, learning.as_tag(length(value), own))
            columns.append(Lineage(pending=tuple(own)))
        return Tag(1, tuple(columns) or (EMPTY,), across=True)

    return follow
