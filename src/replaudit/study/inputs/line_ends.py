"""Shell scripts and Makefiles that were saved on Windows, which bash and make cannot read."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from replaudit.result import Remark


def from_windows(root: Path, launchers: Iterable[str]) -> tuple[str, ...]:
    return tuple(file for file in launchers if (text := (root / file).read_bytes()) != _plain(text))


def remark(file: str) -> Remark:
    return Remark(message="It was saved on Windows, and ran with Unix line ends.", file=file)


def mend(copy: Path, files: Iterable[str]) -> Iterator[Path]:
    for path in (copy / file for file in files):
        path.write_bytes(_plain(path.read_bytes()))
        yield path


def _plain(text: bytes) -> bytes:
    return text.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
