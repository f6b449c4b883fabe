"""Withhold values from a trace's events. The events as they were recorded move to `logs/`.

Every text is judged, in whatever field it stands, so a new field is private from the start.
"""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from replaudit.privacy import known_words, messages
from replaudit.privacy.key import Key
from replaudit.privacy.public import MARK, Public
from replaudit.provenance import trace

_TEXT = rb'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
# These are codes, digests, and names from the code of the study or of a library.
_HARMLESS = (
    b"event|file|kind|key|digest|settings|language|version|part|function|model|step|metric|what"
    b"|operations|reduction|over|how|by|side"
)
_FIELD = re.compile(
    rb'"packages":\s*\{[^{}\n]*\}|"event":\s*"failure"|"(?!(?:%b)")(\w+)":\s*(%b|\[%b(?:,\s*%b)*\])'
    % (_HARMLESS, _TEXT, _TEXT, _TEXT)
)
_FAILURE = re.compile(rb'"event":\s*"failure"')
_VALUE = re.compile(rb'"event":\s*"(?:value|errors)"')
_ESTIMATES = re.compile(rb'"columns":\s*\{[^{}]*\}')
_POSITION = re.compile(r"(?:[xXVf]|PC|pca|Comp\.|Column_)?(\d{1,6})")
_DIGEST = re.compile(r"[0-9a-f]{16,}")
_NAMES = ("terms", "columns", "common", "predicted", "actual", "name")
_CHUNK_BYTES = 2**22


def withhold(folder: Path, public: Public, key: Key) -> None:
    withholder = _Withholder(public, key)
    for path in sorted(folder.glob("*.jsonl")):
        if not withholder.is_harmless(path):
            original = trace.originals(folder) / path.name
            original.parent.mkdir(exist_ok=True)
            path.rename(original)
            with original.open("rb") as lines, path.open("wb") as shared:
                shared.writelines(map(withholder.line, lines))
    for path in folder.glob("*.notes"):
        notes = (line.partition("\t") for line in path.read_text(errors="replace").splitlines())
        shown = (f"{k}\t{key.text(c, messages.recorded(c, public))}\n" for k, _, c in notes)
        path.unlink()  # A checkpoint may share the file.
        path.write_text("".join(shown), encoding="utf-8")


class _Withholder:
    def __init__(self, public: Public, key: Key) -> None:
        self._public, self._key = public, key
        self._field, self._name = cache(self._shown_field), cache(self._shown_name)

    def is_harmless(self, path: Path) -> bool:
        with path.open("rb") as file:
            while lines := file.readlines(_CHUNK_BYTES):
                chunk = b"".join(lines)
                if _FAILURE.search(chunk) or not chunk.endswith(b"\n"):
                    if any(self.line(line) != line for line in lines):
                        return False
                elif any(self._field(f, v, False) != v for f, v in set(_FIELD.findall(chunk)) if f):
                    return False
        return True

    def line(self, line: bytes) -> bytes:
        if not line.endswith(b"\n"):
            return b"{\n"  # It broke off, perhaps inside a text, and stays as unreadable as it was.
        failure = bool(_FAILURE.search(line))

        def shown(found: re.Match[bytes]) -> bytes:
            if not found[1]:
                return found[0]
            return found[0].removesuffix(found[2]) + self._field(found[1], found[2], failure)

        shared = _FIELD.sub(shown, line)
        # The estimate for a level that one row has gives away that row's outcome.
        if shared != line and _VALUE.search(line):
            return _ESTIMATES.sub(b'"columns":{}', shared)
        return shared

    def _shown_field(self, field: bytes, content: bytes, failure: bool) -> bytes:
        try:
            value = json.loads(content.decode(errors="replace"), strict=False)
        except ValueError:
            return json.dumps(MARK).encode()
        texts = [value] if isinstance(value, str) else value
        shown = list(self._texts(field.decode(), texts, failure))
        if shown == texts:
            return content
        return json.dumps(shown[0] if isinstance(value, str) else shown).encode()

    def _texts(self, field: str, texts: list[str], failure: bool) -> Iterator[str]:
        public, key = self._public, self._key
        for at, text in enumerate(texts):
            position = _POSITION.fullmatch(text)
            if field in _NAMES and position and int(position[1]) in (at - 1, at, at + 1):
                yield text
            elif field == "path" or (field == "name" and re.search(r"/|\.\w+$", text)):
                yield key.name(text, public.path(text))
            elif field in _NAMES and not (field == "name" and self._is_ours(text)):
                yield self._name(text)
            elif failure and field == "message":
                yield key.text(text, messages.foreign(text, public))
            elif self._is_ours(text) or _DIGEST.fullmatch(text):
                yield text
            else:
                yield key.text(text, messages.recorded(text, public))

    def _is_ours(self, text: str) -> bool:
        """Whether it is a word that a recorder chose, and not the study."""
        known = self._public.in_code(text) or text in known_words.own()
        return text.isalpha() and known and not self._public.data.is_rare_level(text)

    def _shown_name(self, name: str) -> str:
        public = self._public
        return name if public.shows_name(name) else self._key.name(name, public.stem(name) + MARK)
