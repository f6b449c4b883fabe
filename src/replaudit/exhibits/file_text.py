"""The files of papers and outputs: their names in the study, their size and their text."""

import re
import zipfile
from pathlib import Path
from typing import IO

from replaudit.exhibits.document import Unreadable
from replaudit.exhibits.limits import MOST_TEXT_BYTES
from replaudit.study.inputs.text import decode


def name_in(root: Path, path: Path) -> str:
    for folder, file in (root.absolute(), path.absolute()), (root.resolve(), path.resolve()):
        if file.is_relative_to(folder) and ".." not in file.relative_to(folder).parts:
            return file.relative_to(folder).as_posix()
    return path.name


def content(path: Path, file: str, limit: int) -> bytes:
    try:
        if not path.is_file():
            raise Unreadable(f"{file} is not a file. Check the path of the paper.")
        if path.stat().st_size > limit:
            raise Unreadable(
                f"{file} is larger than {limit // 2**20} MiB, the limit for its format. "
                "Give a copy without the figures."
            )
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(
            f"{file} cannot be read: {error.strerror}. Check its permissions."
        ) from error


def unpacked_size(packed: Path | IO[bytes]) -> int:
    """Of a docx or xlsx file, which is a zip."""
    with zipfile.ZipFile(packed) as archive:
        return sum(member.file_size for member in archive.infolist())


def text_of(path: Path, file: str) -> str:
    text = decode(content(path, file, MOST_TEXT_BYTES))
    if "\0" in text:
        raise Unreadable(f"{file} is not text. Check its ending, or save it as UTF-8.")
    return as_lines(text)


def as_lines(text: str) -> str:
    """With line feeds only, and without a terminal's control codes."""
    return re.sub(r"\r\n?", "\n", re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", text))
