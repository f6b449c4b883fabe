"""Dataverse exports a table as a tab-separated .tab, in place of the file that the authors read."""

from __future__ import annotations

import hashlib
import os
import re
from pathlib import Path

from ...recording import places
from ...recording.writer import trace

_LABELLED = (".dta", ".sav", ".por")
_TEXT = re.compile(rb'(?<![^\t\n])"(?:[^"\\\t\n]|\\.)*"(?![^\t\n])')
_MEANINGS = {b"\\\\": b"\\", b'\\"': b'""', b"\\t": b"\t", b"\\n": b"\n", b"\\r": b"\r"}


def is_tab(path: str) -> bool:
    return path.lower().endswith(".tab")


def stand_in(asked: str, found: str) -> str:
    """The file to read, where the .tab `found` stands for `asked`."""
    if asked.lower().endswith(_LABELLED):
        message = (
            f"Dataverse's {places.relative(found)} has no value labels, so results that use them "
            "may differ. For an exact rerun, download the data in their original format."
        )
        places.record_once("intervention", message=message, unlabelled=True)
    return _requoted(found)


def _requoted(path: str) -> str:
    """Dataverse puts a backslash before a quote in a text, where readers expect a second quote."""
    data = Path(path).read_bytes()
    if b"\\" not in data:
        return path
    copy = Path(trace.folder, "files", hashlib.md5(data).hexdigest(), os.path.basename(path))
    copy.parent.mkdir(parents=True, exist_ok=True)
    # The bytes are those that the R recorder writes, so that both languages read the same rows.
    lines = (_TEXT.sub(_unescaped, line) if b"\\" in line else line for line in data.splitlines())
    draft = copy.with_name(str(os.getpid()))
    draft.write_bytes(b"".join(line + b"\n" for line in lines))
    draft.replace(copy)
    places.originals[os.path.realpath(copy)] = os.path.realpath(path)
    return str(copy)


def _unescaped(text: re.Match[bytes]) -> bytes:
    return re.sub(rb"\\.", lambda escape: _MEANINGS.get(escape[0], escape[0]), text[0])
