"""What was withheld, and what stands in its place. The key lies in `logs/`, with the data."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from operator import is_
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import msgspec

from replaudit.privacy import known_words
from replaudit.privacy.public import MARK

T = TypeVar("T")

FILE = "logs/withheld.json"

# The study's code, its paper and its settings are quoted as they are. The rest are our own codes.
_VERBATIM = frozenset(
    {"excerpts", "text", "caption", "notes", "accepted", "reason_given", "study", "script", "log"}
    | {"environments", "rule", "kind", "id", "node", "path", "edges", "ranges", "date", "version"}
    | {"language", "papers", "machine"}
)
_SHORTEST_IN_PROSE = 3


class Key(msgspec.Struct):
    """`texts` are whole messages. The stand-in of each of the `names` has a number of its own."""

    names: dict[str, str] = {}
    texts: dict[str, str] = {}

    def name(self, name: str, shown: str) -> str:
        numbered = shown.replace(MARK, f"{MARK[:-1]} {len(self.names) + 1}]")
        return name if shown == name else self.names.setdefault(name, numbered)

    def text(self, text: str, shown: str) -> str:
        return text if shown == text else self.texts.setdefault(text, shown)

    def applied(self, result: T) -> T:
        """An audit, or a part of one, with the stand-ins in place."""
        if not (self.names or self.texts):
            return result
        joined = "\n".join(strings(result))
        every = self.names | self.texts
        present = sorted((each for each in every if each in joined), key=len, reverse=True)
        if not present:
            return result
        pattern = re.compile("|".join(map(_in_prose, present)))

        def shown(text: str) -> str:
            return every.get(text) or pattern.sub(lambda found: every[found[0]], text)

        return changed(result, shown)

    def save(self, folder: Path) -> None:
        if self.names or self.texts:
            text = json.dumps(msgspec.to_builtins(self), indent=1)
            (folder / FILE).write_text(text, encoding="ascii")


def load(folder: Path) -> Key:
    """Raises `OSError` or `ValueError`."""
    with suppress(FileNotFoundError):
        return msgspec.convert(json.loads((folder / FILE).read_bytes()), Key)
    return Key()


def _in_prose(name: str) -> str:
    """A value that is a number or everyday words is told from our own by its quotes."""
    words = {word.lower() for word in known_words.WORD.findall(name)}
    everyday = not words or (name.replace(" ", "").isalpha() and words <= known_words.own())
    if everyday or len(name) < _SHORTEST_IN_PROSE:
        return rf"(?<=[\"'`]){re.escape(name)}(?=[\"'`])"
    return rf"(?<![^\W_]){re.escape(name)}(?![^\W_])"


def strings(result: object) -> Iterable[str]:
    found: dict[str, str] = {}
    changed(result, lambda text: found.setdefault(text, text))
    return sorted(found)


def changed(result: T, change: Callable[[str], str]) -> T:
    """With `change` made to each text that may hold a value."""
    once = cache(change)

    def walk(value: Any) -> Any:
        if isinstance(value, str):
            return value if (text := once(value)) == value else text
        # What does not change is not copied, as an audit may list a great many scores.
        if type(value) is tuple:
            items = tuple(map(walk, value))
            return value if all(map(is_, items, value)) else items
        if isinstance(value, msgspec.Struct):
            fields = {
                name: new
                for name in _open_fields(type(value))
                if (old := getattr(value, name)) and (new := walk(old)) is not old
            }
            return msgspec.structs.replace(value, **fields) if fields else value
        return value

    return walk(result)  # type: ignore[no-any-return]


@cache
def _open_fields(kind: Any) -> list[str]:
    fields = (field for field in msgspec.structs.fields(kind) if field.name not in _VERBATIM)
    return [field.name for field in fields if not _is_code(field.type)]


def _is_code(annotation: Any) -> bool:
    """One of a fixed set of our own words, which a value of the data may equal by chance."""
    return get_origin(annotation) is Literal or any(map(_is_code, get_args(annotation)))
