"""What to add to conda-forge's packages, so that the request and R's own requirements hold."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from replaudit.grouping import reached
from replaudit.languages.r.language import dotted
from replaudit.sandbox.environments.r import descriptions
from replaudit.sandbox.environments.r.catalogue import Catalogue, Package
from replaudit.sandbox.environments.r.descriptions import Description, fits
from replaudit.sandbox.environments.request import Request

MAX_ADDED = 300
# What it attaches is not in its `Depends`.
_ATTACHED = {
    "tidyverse": ("dplyr", "forcats", "ggplot2", "purrr", "readr", "stringr", "tibble", "tidyr")
}


class Need(NamedTuple):
    holder: str
    name: str
    pin: str


class Library:
    """The packages of a conda prefix, under those that are `added`, and builds' `errors`."""

    def __init__(self, prefix: Path) -> None:
        self.added: dict[str, Package] = {}
        self.errors: dict[str, str] = {}
        self.folder = prefix / "lib" / "R" / "library"
        self.installed = cache(lambda name: descriptions.of_folder(self.folder / name))

    def about(self, name: str) -> Description | None:
        return self.added[name].about if name in self.added else self.installed(name)

    def version(self, name: str) -> str | None:
        about = self.about(name)
        return about.version if about else None

    def needs(self, name: str) -> Mapping[str, str]:
        if name in self.added:
            return self.added[name].needs
        about = self.installed(name)
        return about.needs("Depends", "Imports") if about else {}

    def closure(self, names: Iterable[str]) -> list[str]:
        return reached(sorted(names), self.needs)

    def unmet(self, names: Iterable[str]) -> Iterator[Need]:
        for holder in self.closure(names):
            for name, pin in self.needs(holder).items():
                if not (version := self.version(name)) or not fits(version, pin):
                    yield Need(holder, name, pin)


class Plan:
    """Fills in `library.added`. `unasked` are the packages to ask conda-forge for first.

    What the study calls gets its pinned or dated version. What lies under that stays conda-forge's
    wherever R accepts it, since building all of it would take hours.
    """

    def __init__(
        self,
        request: Request,
        library: Library,
        catalogue: Catalogue,
        shipped: Callable[[str], Package | None],
        spares: Callable[[str], Iterable[Package | None]],
        asked: Collection[str],
        failed: Collection[Path] = (),
    ) -> None:
        self.library, self.unasked = library, set[str]()
        self._catalogue, self._shipped, self._spares = catalogue, shipped, spares
        self._failed = failed
        self._is_dated = bool(request.era)
        self._pins = {name.lower(): pin for name, pin in request.pins.items()}
        self._seen: set[str] = set()
        for name in sorted(request.packages):
            self._call(name)
        tried: set[Need] = set()
        while new := [each for each in library.unmet(request.packages) if each not in tried]:
            tried.add(new[0])
            self._meet(new[0], asked)

    def _call(self, name: str) -> None:
        self._obtain(name)
        about = self.library.about(name)
        for attached in (*about.attaches, *_ATTACHED.get(name, ())) if about else ():
            if attached not in self._seen and self.library.installed(attached):
                self._call(attached)

    def _choose(self, name: str) -> bool:
        """Whether it now has the study's own version. Otherwise conda-forge's nearest will do."""
        if name in self._seen:
            return False
        self._seen.add(name)
        pin, held = self._pins.get(name.lower(), ""), self.library.version(name)
        if self._add(self._shipped(name)):
            return True
        if held and fits(held, pin) and (pin.startswith("==") or not self._is_dated):
            return False
        return self._add(self._catalogue.package(name, pin, held))

    def _meet(self, need: Need, asked: Collection[str]) -> None:
        added, name = self.library.added, need.name
        if not self.library.version(name):
            if name in asked or self._shipped(name):
                self._obtain(name)
            else:
                self.unasked.add(name)
        elif name in added and need.holder not in added and self._choose(need.holder):
            # The two versions were in use together.
            return
        elif not self._held_back(need):
            self._choose(name)
            is_shipped = name in added and added[name].is_shipped
            if not is_shipped and not fits(self.library.version(name) or "", need.pin):
                self._add(self._catalogue.package(name, need.pin))

    def _held_back(self, need: Need) -> bool:
        """Whether an older release of the holder was found, so that a pinned version can stay."""
        version, pin = self.library.version(need.name), self._pins.get(need.name.lower(), "")
        if not (version and pin.startswith("==") and fits(version, pin)) or self._shipped(
            need.holder
        ):
            return False
        older = self._catalogue.package(
            need.holder, f"<{dotted(self.library.version(need.holder) or '0')}"
        )
        return bool(older and older.about.accepts({need.name: version}) and self._add(older))

    def _obtain(self, name: str) -> None:
        """Any version is better than none, or than one that is known to have failed."""
        self._choose(name)
        first = self.library.added.get(name)
        if self.library.installed(name) or (first and first.path not in self._failed):
            return
        for spare in filter(None, self._spares(name)):
            if spare.path not in self._failed:
                self._add(spare)
                return
            first = first or spare
        self._add(first)

    def _add(self, package: Package | None) -> bool:
        if not package or len(self.library.added) >= MAX_ADDED:
            return False
        self.library.added[package.about.name] = package
        return True
