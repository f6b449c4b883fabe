"""A script's lines, however its author's editor saved them."""

import re
from contextlib import suppress
from pathlib import Path

from replaudit.refusal import Refusal
from replaudit.study.inputs.tree import is_plain

MAX_SCRIPT_BYTES = 5 * 2**20


def read_lines(path: Path, most: int = MAX_SCRIPT_BYTES) -> tuple[str, ...]:
    try:
        with path.open("rb") as file:
            raw = file.read(most + 1)
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}. Check its permissions.") from error
    if len(raw) > most:
        raise Refusal(
            f"{path} is larger than {most // 2**20} MiB, the limit for a script. "
            "If it holds data, give it another ending."
        )
    return split_lines(decode(raw))


def split_lines(text: str) -> tuple[str, ...]:
    """Split only where R and Python do, so that line numbers agree with the trace."""
    lines = re.split(r"\r\n|\r|\n", text.replace("\0", " "))
    return tuple(lines if lines[-1] else lines[:-1])


def decode(raw: bytes) -> str:
    with suppress(UnicodeDecodeError):
        return raw.decode("utf-8-sig")
    from bs4.dammit import UnicodeDammit  # It would hold up the first script.

    return UnicodeDammit(raw, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def head(path: Path, size: int = 16 * 2**20) -> str:
    """The start of a file that a study made, which may be of any size and any kind."""
    if not is_plain(path):
        return ""
    with path.open("rb") as file:
        return file.read(size).decode(errors="replace")


def tail(log: Path, size: int) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - size))
        return file.read().decode(errors="replace")
