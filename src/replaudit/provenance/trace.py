"""Read a trace folder. Untrusted code ran beside the recorder, so nothing in it is believed."""

import gzip
import re
import shutil
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import force_setattr

from replaudit.grouping import grouped
from replaudit.provenance.events import (
    AnyEvent,
    Event,
    Group,
    Measure,
    Predict,
    Stack,
    Start,
    Write,
)
from replaudit.provenance.measures import score_of
from replaudit.provenance.vectors import vectors_in
from replaudit.study.inputs import tree

E = TypeVar("E", bound=Event)

_EVENT_FILE = re.compile(r"(\d+)-(.+)\.jsonl(\.gz)?")
_LARGEST_PLAIN = 8 * 2**20
_REPEATED = ("file", "callers", "passes", "terms")
_LATELY = 2**12


@dataclass(frozen=True)
class Process:
    """The events of one process of the script numbered `run`."""

    run: int
    events: tuple[Event, ...]
    unreadable: tuple[str, ...]


@dataclass(frozen=True)
class Trace:
    processes: tuple[Process, ...]

    @cached_property
    def by_id(self) -> dict[int, Event]:
        """All events, in the order in which they happened."""
        return {event.id: event for process in self.processes for event in process.events}

    @cached_property
    def _by_kind(self) -> dict[type, list[Any]]:
        return grouped(self.by_id.values(), type)

    @cached_property
    def runs(self) -> dict[int, int]:
        """The number of the script in which each event happened."""
        return {event.id: process.run for process in self.processes for event in process.events}

    def all(self, kind: type[E]) -> list[E]:
        return self._by_kind.get(kind, [])

    def get(self, kind: type[E], event_id: int | None) -> E | None:
        event = self.by_id.get(event_id or 0)
        return event if isinstance(event, kind) else None

    def language(self, event: Event) -> str:
        start = next(process for process in self.processes if event in process.events).events[0]
        return start.language if isinstance(start, Start) else ""


def read_trace(folder: Path) -> Trace:
    processes = [
        _read_process(int(match[1]), path)
        for path in sorted(folder.glob("*.jsonl*"))
        if (match := _EVENT_FILE.fullmatch(path.name)) and tree.is_plain(path)
    ]
    processes.sort(key=lambda process: (process.run, [e.id for e in process.events[:1]]))
    return Trace(tuple(processes))


def originals(folder: Path) -> Path:
    """Where the events lie as recorded, if values were withheld from those in `folder`."""
    return folder.parent / "logs" / "events"


def pack(folder: Path) -> None:
    """Compress the events of long runs, which repeat themselves."""
    for path in [*folder.glob("*.jsonl"), *originals(folder).glob("*.jsonl")]:
        if path.stat().st_size > _LARGEST_PLAIN:
            with path.open("rb") as plain, gzip.open(f"{path}.gz", "wb", 1) as packed:
                shutil.copyfileobj(plain, packed)
            path.unlink()


def _lines(path: Path) -> Iterator[bytes]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
        try:
            yield from lines
        except (EOFError, gzip.BadGzipFile, zlib.error):
            yield b""  # This is no event, so the damage shows as a gap.


def _read_process(run: int, path: Path) -> Process:
    store = path.with_name(path.name.removesuffix(".gz")).with_suffix(".rows")
    vector = vectors_in(store)
    decoder = msgspec.json.Decoder(AnyEvent, dec_hook=lambda _, stretch: vector(*stretch))
    events, unreadable = [], []
    first_seen = lru_cache(_LATELY)(lambda value: value)
    whole = (originals(path.parent) / f"{store.stem}.jsonl{end}" for end in ("", ".gz"))
    for line in _lines(next(filter(tree.is_plain, whole), path)):
        try:
            event = decoder.decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            unreadable.append(str(error))
            continue
        _share(event, first_seen)
        if len(set(_lengths(event))) > 1:
            unreadable.append(f"the vectors at {event.place} differ in length")
        elif not isinstance(event, Measure):
            events.append(event)
        elif score := score_of(event):
            events.append(score)
    return Process(run, tuple(events), tuple(unreadable))


def _share(event: Event, first_seen: Callable[[Any], Any]) -> None:
    """The passes of a loop repeat their places and their columns' names, which are held once."""
    for name in _REPEATED:
        if value := getattr(event, name, None):
            force_setattr(event, name, first_seen(value))
    for lineage in event.lineages:
        for strand in lineage.strands:
            force_setattr(strand, "columns", first_seen(strand.columns))


def _lengths(event: Event) -> Iterator[int]:
    """The lengths in an event that must agree."""
    if not isinstance(event, Write):
        for lineage in event.lineages:
            yield from (strand.rows.size for strand in lineage.strands)
    match event:
        case Group():
            yield from (event.members.size, event.groups.size)
        case Stack():
            yield from (event.members.size, event.which.size, event.rows)
        case Predict():
            yield from (event.rows, event.ahead.size if event.ahead else event.rows)
