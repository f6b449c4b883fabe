"""Failures whose cause is the encoding in which a script was saved."""

import codecs
import re
from pathlib import Path

from msgspec.structs import replace

from replaudit.result import Failure
from replaudit.study.inputs.text import MAX_SCRIPT_BYTES
from replaudit.study.inputs.tree import is_plain

_WIDE = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_UNPARSED = re.compile(r"SyntaxError|unexpected \S|invalid multibyte")


def blamed(failure: Failure, copy: Path) -> Failure:
    path = copy / (failure.file or "")
    if failure.kind != "error" or not (path.resolve().is_relative_to(copy) and is_plain(path)):
        return failure
    with path.open("rb") as file:
        raw = file.read(MAX_SCRIPT_BYTES)
    line = b"".join(raw.splitlines()[(failure.line or 1) - 1 :][:1])
    is_legacy = line.decode(errors="ignore").encode() != line
    if raw.startswith(_WIDE):
        saved = "as UTF-16"
    elif is_legacy and _UNPARSED.search(failure.message):
        saved = "in another encoding than UTF-8"
    else:
        return failure
    message = f"The script is saved {saved}, which its interpreter cannot read. Save it as UTF-8."
    return replace(failure, kind="encoding", message=message)
