"""What an environment is asked to hold, and how its versions compare."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from replaudit.languages.r.language import dotted
from replaudit.study.folder import Study


@dataclass(frozen=True)
class Request:
    """`pins` and `interpreter` are PEP 440 specifiers. A pin alone installs nothing.

    The `study` that asks may ship some of the packages. `extras` are those of the packages that a
    run without them showed to be needed.
    """

    packages: frozenset[str]
    pins: Mapping[str, str] = field(default_factory=dict)
    interpreter: str = ""
    era: date | None = None
    study: Study | None = field(default=None, compare=False, repr=False)
    extras: frozenset[str] = frozenset()

    @property
    def terms(self) -> tuple[object, ...]:
        """What sets it apart from a request for the newest of everything, or else nothing."""
        if not (self.pins or self.interpreter or self.era):
            return ()
        return (sorted(self.packages), sorted(self.pins.items()), self.interpreter, str(self.era))


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def comparable(version: str) -> Version:
    try:
        return Version(dotted(version))
    except InvalidVersion:
        return Version("0")


def allows(pin: str, series: str) -> bool:
    """Whether any release of an interpreter's series, such as 3.11, fits a pin."""
    return any(f"{series}.{patch}" in SpecifierSet(pin) for patch in range(30))


def lower_bound(pin: str) -> Version:
    return min(comparable(each.version.removesuffix(".*")) for each in SpecifierSet(pin))
