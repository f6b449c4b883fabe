"""What a first run keeps so that a blind rerun can hold all but the outcomes fixed."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path

FOLDER = "pins"


@dataclass(frozen=True)
class Pins:
    """Recorders fill the `folder` in a first run. With a `plan` to follow, they only read it.

    `hash_seed` decides the order of Python's sets. `salt` keeps the digest of a row's features from
    giving them away.
    """

    folder: Path
    plan: Path | None = None
    hash_seed: int = field(default_factory=lambda: secrets.randbits(32))
    salt: str = field(default_factory=lambda: secrets.token_hex(16))

    @property
    def writable(self) -> dict[Path, Path]:
        return {} if self.plan else {self.folder: Path("/", FOLDER)}

    @property
    def readable(self) -> list[Path]:
        return [self.folder, self.plan] if self.plan else []
