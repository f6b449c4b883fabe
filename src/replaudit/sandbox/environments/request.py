"""What an environment is asked to hold."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date


@dataclass(frozen=True)
class Request:
    """`pins` and `interpreter` are PEP 440 specifiers. A pin alone installs nothing."""

    packages: frozenset[str]
    pins: Mapping[str, str] = field(default_factory=dict)
    interpreter: str = ""
    era: date | None = None

    @property
    def terms(self) -> tuple[object, ...]:
        """What sets it apart from a request for the newest of everything, or else nothing."""
        if not (self.pins or self.interpreter or self.era):
            return ()
        return (sorted(self.packages), sorted(self.pins.items()), self.interpreter, str(self.era))


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
