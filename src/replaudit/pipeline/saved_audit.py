"""`audit.json`, written and read back."""

from pathlib import Path

import msgspec

from replaudit.pipeline.older_audits import migrated
from replaudit.refusal import Refusal
from replaudit.result import FORMAT, Audit

FILE = "audit.json"


class _Heading(msgspec.Struct):
    format: int


def save(audit: Audit, folder: Path) -> None:
    (folder / FILE).write_bytes(msgspec.json.encode(audit))


def load(path: Path) -> Audit:
    """`path` is an audit's folder, or its audit.json."""
    file = path / FILE if path.is_dir() else path
    try:
        if not file.is_file():
            raise Refusal(f"{file} does not exist. Name a folder that `replaudit audit` wrote.")
        content = file.read_bytes()
        if (found := msgspec.json.decode(content, type=_Heading).format) != FORMAT:
            raise Refusal(
                f"{file} has format {found}, and this replaudit reads format {FORMAT}. "
                "Upgrade replaudit."
            )
        return migrated(msgspec.json.decode(content, type=Audit), content)
    except OSError as error:
        raise Refusal(f"{file} cannot be read: {error.strerror}.") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refusal(
            f"{file} is damaged, or is no audit: {error}. Restore it, or audit the study again."
        ) from None
