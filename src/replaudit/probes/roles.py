"""Which columns of a source say whose row it is, and when it was observed."""

import re
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from zlib import crc32

import numpy as np

from replaudit.probes.samples import Column, Floats

_SUBJECT = re.compile(
    r"(patient|subject|subj|participant|person|individual|respondent|user|customer|client|speaker"
    r"|writer|author|student|pupil|child|mother|player|athlete|animal|donor|household|family|firm"
    r"|company|worker|employee|driver|device|machine|engine|unit|cluster|group|site|cent(er|re)"
    r"|hospital|clinic|school|name)s?(id|no|nr|num|number|code|name)?|\w{0,12}id|id\w{0,12}"
)
_DATED = re.compile(r"\b(date|datetime|timestamp|day|week|month|quarter|period)\b")
_COUNTED = re.compile(r"\b(time|t|step)\b")
_DATE_FORMATS = (
    *("%Y/%m/%d", "%Y-%m", "%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d.%m.%Y"),
    *("%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y", "%d-%b-%y", "%d%b%Y"),
)
_FEWEST_SUBJECTS = 8
# A year, or a day of the month, is no time line.
_FEWEST_TIMES = 60


def subjects(columns: Sequence[Column], named: Collection[str]) -> Iterator[tuple[str, Floats]]:
    """Each column that repeats an identifier, or the front part of one as in `S07_3`, with a key
    for every row that is equal across sources."""
    for column in columns:
        if column.name in named or _SUBJECT.fullmatch(_words(column.name).replace(" ", "")):
            stems = [re.sub(r"[-_. /][^-_. /]+$", "", level) for level in column.levels]
            options = (comparable(column), column.mapped([_hashed(stem) for stem in stems]))
            repeating = (keys for keys in options if _repeats(keys, column.name in named))
            if (keys := next(repeating, None)) is not None:
                yield column.name, keys


def times(columns: Sequence[Column], named: Collection[str]) -> Iterator[tuple[str, Floats]]:
    for column in columns:
        if column.distinct < _FEWEST_TIMES and column.name not in named:
            continue
        if column.kind == "text":
            if seconds := _as_dates(column.levels):
                yield column.name, column.mapped(seconds)
        elif column.kind == "time" or column.name in named or _is_time_line(column):
            yield column.name, column.values


def comparable(column: Column) -> Floats:
    """Values that are equal across sources where the data are."""
    if column.kind == "text":
        return column.mapped([_hashed(level) for level in column.levels])
    return column.values


def _hashed(text: str) -> float:
    return crc32(text.encode(errors="replace"))


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()


def _repeats(keys: Floats, named: bool) -> bool:
    known = keys[np.isfinite(keys)]
    distinct = len(np.unique(known))
    whole = bool((known % 1 == 0).all())
    return (2 if named else _FEWEST_SUBJECTS) <= distinct <= 0.75 * len(known) and whole


def _is_time_line(column: Column) -> bool:
    """A column called `time` is as often a duration, unless it counts up evenly."""
    steps = np.diff(np.unique(column.values))
    even = len(steps) > 0 and np.allclose(steps, steps[0])
    words = _words(column.name)
    return bool(_DATED.search(words) or (even and _COUNTED.search(words)))


def _as_dates(levels: Sequence[str]) -> list[float]:
    """Under the first format that fits every level."""
    for pattern in (None, *_DATE_FORMATS):
        try:
            return [_seconds(level.strip(), pattern) for level in levels]
        except ValueError:
            continue
    return []


def _seconds(text: str, pattern: str | None) -> float:
    when = (
        datetime.strptime(text.split(" ")[0], pattern) if pattern else datetime.fromisoformat(text)
    )
    return (when.replace(tzinfo=None) - datetime.min).total_seconds()
