"""Unpack a zip as repositories export it. Its listing is checked before a byte is written."""

import lzma
import re
import shutil
import stat
import zlib
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile, ZipInfo

from replaudit.refusal import Refusal
from replaudit.study.inputs.inventory import is_code
from replaudit.study.inputs.tree import MAX_FILES

MAX_BYTES = 16 * 2**30
MAX_SWELLING = 200
"""How many times its own size a zip may unpack to, once that is more than `SMALL_BYTES`."""
SMALL_BYTES = 256 * 2**20
MAX_NESTING = 3

_CLUTTER = ("__MACOSX", ".DS_Store", "Thumbs.db")
_LISTINGS = ("manifest.txt",)
_DAMAGE = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, ValueError)
_UTF8_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1
_BY_HAND = "If you trust it, unpack it yourself and name the folder."


def unpack(archive: Path, into: Path) -> Path:
    """Return the study's root. Zips inside are unpacked as long as no code has turned up."""
    unpacker = _Unpacker([archive])
    files = unpacker.unpack(archive, into)
    for _ in range(MAX_NESTING - 1):
        if any(is_code(file.name) for file in files):
            break
        inner = [file for file in files if file.suffix.lower() == ".zip"]
        files = [file for each in inner for file in unpacker.unpack(each, each.parent)]
        for each in inner:
            each.unlink(missing_ok=True)
    return _without_wrapping(into)


def unpack_beside(archives: Collection[Path], wanted: Callable[[Path], bool]) -> list[Path]:
    """Unpack each zip into its own folder, as far as the files that it would make are `wanted`."""
    unpacker = _Unpacker(archives)
    return [file for each in archives for file in unpacker.unpack(each, each.parent, wanted)]


def file_names(archive: Path) -> set[str]:
    """Base names in lower case. A damaged zip has none."""
    with suppress(*_DAMAGE, OSError), ZipFile(archive) as zipped:
        return {re.split(r"[/\\]", name)[-1].lower() for name in zipped.namelist()} - {""}
    return set()


def _without_wrapping(root: Path) -> Path:
    while True:
        content = [path for path in root.iterdir() if path.name.lower() not in _LISTINGS]
        if len(content) != 1 or not content[0].is_dir():
            return root
        root = content[0]


class _Unpacker:
    """Its limits hold for a zip and those inside it together."""

    def __init__(self, archives: Collection[Path]) -> None:
        size = sum(archive.stat().st_size for archive in archives)
        self._most = min(max(size * MAX_SWELLING, SMALL_BYTES), MAX_BYTES)
        self._bytes = self._files = 0

    def unpack(
        self, archive: Path, into: Path, wanted: Callable[[Path], bool] = lambda file: True
    ) -> list[Path]:
        try:
            with ZipFile(archive) as zipped:
                self._count(archive.name, zipped.infolist(), into)
                members = [(each, _parts(archive.name, each)) for each in zipped.infolist()]
                return [
                    _extract(zipped, member, into.joinpath(*parts))
                    for member, parts in members
                    if parts and not set(parts).intersection(_CLUTTER)
                    if wanted(into.joinpath(*parts))
                ]
        except _DAMAGE as error:
            raise Refusal(
                f"{archive.name} cannot be read as a zip: {error}. "
                "Download it again, or unpack it yourself and name the folder."
            ) from None
        except FileExistsError as error:
            raise Refusal(
                f"{archive.name} has two entries named {Path(error.filename).name!a}. {_BY_HAND}"
            ) from None
        except OSError as error:
            raise Refusal(
                f"{archive.name} cannot be unpacked: {error.strerror or error}. {_BY_HAND}"
            ) from None

    def _count(self, name: str, members: list[ZipInfo], into: Path) -> None:
        """`ZipFile` reads no more than an entry declares, so the listing can be believed."""
        size = sum(member.file_size for member in members)
        self._bytes += size
        self._files += len(members)
        if self._files > MAX_FILES:
            raise Refusal(f"{name} holds more than {MAX_FILES:,} files. {_BY_HAND}")
        if self._bytes > self._most:
            raise Refusal(
                f"{name} would unpack to {self._bytes / 2**20:,.0f} MiB, and the limit for a zip "
                f"of its size is {self._most / 2**20:,.0f} MiB. {_BY_HAND}"
            )
        if size > shutil.disk_usage(into).free:
            raise Refusal(f"There is no room to unpack {name}. Set TMPDIR to a larger disk.")


def _parts(archive: str, member: ZipInfo) -> list[str]:
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        # macOS writes UTF-8 names without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    name = name.replace("\\", "/")
    parts = [part for part in name.split("/") if part not in ("", ".")]
    faults = {
        "points outside its folder": parts and (".." in parts or re.match(r"/|\w:", name)),
        "is a link": stat.S_ISLNK(member.external_attr >> 16),
        "is locked with a password": member.flag_bits & _ENCRYPTED_FLAG,
        "lies more than 100 folders deep": len(parts) > 100,
    }
    for fault, found in faults.items():
        if found:
            raise Refusal(f"In {archive}, the entry {name[:200]!a} {fault}. {_BY_HAND}")
    return parts


def _extract(zipped: ZipFile, member: ZipInfo, target: Path) -> Path:
    if member.filename.endswith(("/", "\\")):
        target.mkdir(parents=True, exist_ok=True)
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipped.open(member) as source, target.open("xb") as copy:
        shutil.copyfileobj(source, copy)
    # Many zips lose the permissions that `./run.sh` needs.
    if member.external_attr >> 16 & stat.S_IXUSR or is_code(target.name):
        target.chmod(0o755)
    return target
