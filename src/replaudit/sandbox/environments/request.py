"""What an environment is asked to hold, and how its versions compare."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from replaudit.languages.r.language import dotted
from replaudit.study.folder import Study
from replaudit.study.requirements.addresses import Address


@dataclass(frozen=True)
class Request:
    """`pins` and `interpreter` are PEP 440 specifiers. A pin alone installs nothing.

    The `study` that asks may ship some of the packages. `extras` are those of the packages that a
    run without them showed to be needed. `addresses` are those that the study takes from elsewhere,
    and `withheld` the public namesakes of its packages, which the environment must not hold.
    `listed` are those that a list of requirements names.
    """

    packages: frozenset[str]
    pins: Mapping[str, str] = field(default_factory=dict)
    interpreter: str = ""
    era: date | None = None
    study: Study | None = field(default=None, compare=False, repr=False)
    extras: frozenset[str] = frozenset()
    addresses: Mapping[str, Address] = field(default_factory=dict)
    withheld: frozenset[str] = frozenset()
    listed: frozenset[str] = frozenset()

    @property
    def terms(self) -> tuple[object, ...]:
        """What sets it apart from a request for the newest of everything, or else nothing."""
        if not (self.pins or self.interpreter or self.era):
            return ()
        return (sorted(self.packages), sorted(self.pins.items()), self.interpreter, str(self.era))


def exact(pins: Mapping[str, str]) -> dict[str, str]:
    """The versions of those that allow only one."""
    return {name: pin[2:] for name, pin in pins.items() if re.fullmatch(r"==[\d.]+", pin)}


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
