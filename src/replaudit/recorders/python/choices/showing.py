"""Record the ratings that a study prints or writes, and carry a basis through its files."""

from __future__ import annotations

import io
import json
import os
from collections import Counter
from contextlib import suppress
from typing import Any, Iterable

from ..lineage.steps.shared_steps import stem_of
from ..recording import places
from . import ratings
from .basis import NONE, Basis, Choice, record, united

_MOST_EVENTS = 200
_LONGEST_PATH = 255
# Says which entry or column rests on which choices. The record that R reads too has them as one.
_ENTRIES = ".entries"

_written: Counter[Any] = Counter()
_last: dict[Any, Any] = {}


def show(basis: Basis) -> None:
    whole = basis.whole
    scores, tests = (_events(whole, by) for by in ("score", "p-value"))
    if not (scores or tests):
        return
    place = places.call_path()
    if _written[place] < _MOST_EVENTS and _last.get(place) != whole:
        _written[place] += 1
        _last[place] = whole
        chosen = sorted(choice.event for choice in whole.choices if choice.singles_out)
        places.record("show", scores=scores, tests=tests, chosen=chosen)


def _events(basis: Basis, by: str) -> list[int]:
    return sorted(event for each, event in basis.ratings if each == by)


def _chosen(basis: Basis) -> list[int]:
    return sorted(choice.event for choice in basis.choices)


def _side_record(values: Iterable[Any]) -> str | None:
    """That of the first of the study's files which the values name or have open."""
    for value in values:
        path: Any = getattr(value, "name", None) if isinstance(value, io.IOBase) else value
        is_path = isinstance(path, (str, os.PathLike)) and len(str(path)) <= _LONGEST_PATH
        if is_path and os.path.isfile(path) and not os.path.isabs(places.relative(str(path))):
            return stem_of(str(path)) + ".basis"
    return None


def save(basis: Basis, values: list[Any]) -> None:
    whole = basis.whole
    entries = {**basis.parts, **basis.columns}
    by_name = {key: _chosen(each.flat) for key, each in entries.items() if type(key) is str}
    if (whole.ratings or whole.choices or any(by_name.values())) and (path := _side_record(values)):
        lines = {by: _events(whole, by) for by, _ in whole.ratings}
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "a", encoding="utf-8") as file:
            for word, events in {**lines, "chosen": _chosen(whole)}.items():
                print(word, *events, file=file)
        unnamed = (each.flat for key, each in entries.items() if key not in by_name)
        with open(path + _ENTRIES, "a", encoding="utf-8") as file:
            print(json.dumps([_chosen(united([basis.own, *unnamed])), by_name]), file=file)


def forget(values: Iterable[Any]) -> None:
    path = _side_record(values)
    for suffix in ("", _ENTRIES) if path else ():
        with suppress(OSError):
            os.remove(f"{path}{suffix}")


def _resting_on(events: Iterable[Any]) -> Basis:
    choices = tuple(Choice(int(event), str(event)) for event in events)
    return Basis(choices=choices) if choices else NONE


def _by_entry(path: str) -> list[Basis]:
    found = []
    with suppress(OSError), open(path + _ENTRIES, encoding="utf-8") as file:
        for of_all, by_name in map(json.loads, file):
            entries = record({name: _resting_on(events) for name, events in by_name.items()})
            found += [_resting_on(of_all), entries]
    return found


def load(values: Iterable[Any]) -> Basis:
    path = _side_record(values) or ""
    found = _by_entry(path) if path else []
    is_by_entry = bool(found)
    with suppress(OSError), open(path, encoding="utf-8") as file:
        for word, *events in map(str.split, file):
            if word == "chosen":
                found.append(NONE if is_by_entry else _resting_on(events))
            else:
                found.append(ratings.of(word, map(int, events)))
    ratings.exist = ratings.exist or bool(found)
    return united(found)
