"""Choose a Python and package versions: the pinned ones, or the nearest that have wheels."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from replaudit.sandbox.environments.python.uv import OWN_VERSION, Terms, resolve, without_wheels
from replaudit.sandbox.environments.request import Request, allows, lower_bound

Solution = tuple[str, dict[str, str]]

# Each Python that the recorder supports, and the first year in which the main libraries all had
# wheels for it.
_PYTHONS = {
    "3.8": 2019,
    "3.9": 2021,
    "3.10": 2022,
    "3.11": 2023,
    "3.12": 2024,
    "3.13": 2025,
    "3.14": 2026,
}
_FIRST_DAY = date(2019, 12, 31)
_MOST_BUILDS = 8
_WITH_PKG_RESOURCES = "<81"
# These are built against each other, and their old releases do not say how new a partner may be.
_COUPLED = ("numpy", "pandas", "scipy", "scikit-learn", "statsmodels", "matplotlib")
# The first releases of those after each year, for an index that gives no upload times.
_CAPS = {
    2019: ("1.19", "1.0", "1.5", "0.23", "0.12", "3.2"),
    2020: ("1.20", "1.3", "1.7", "0.25", "0.13", "3.4"),
    2021: ("1.23", "1.4", "1.8", "1.1", "0.14", "3.6"),
    2022: ("1.24", "2", "1.10", "1.2", "0.14", "3.7"),
    2023: ("2", "2.2", "1.12", "1.4", "0.15", "3.9"),
    2024: ("2.3", "2.3", "1.15", "1.7", "0.15", "3.11"),
}


def solve(request: Request) -> Solution:
    """A version of Python, and the versions of as many of the packages as can be had."""
    python, versions = _solve(replace(request, pins=_pins(request, request.packages)))
    # Until Python 3.12 every environment had `pkg_resources`, so old packages do not ask for it.
    if request.era and Version(python) < Version("3.12"):
        held = Terms(python, {"setuptools": _WITH_PKG_RESOURCES})
        versions = {**(resolve(["setuptools"], held) or {}), **versions}
    return python, versions


def additions(
    names: Collection[str], request: Request, solution: Solution
) -> dict[str, str] | None:
    """What must be added to a solution to have these too, or None if it would have to change."""
    python, versions = solution
    pins = _pins(request, names) | {name: f"=={version}" for name, version in versions.items()}
    if not (found := _first(sorted(names), [python], pins, request.era)):
        return None
    return {name: version for name, version in found[1].items() if name not in versions}


def with_sources(
    request: Request, solution: Solution, built: Callable[[str, str], Path | None]
) -> tuple[dict[str, str], tuple[Path, ...]]:
    """The versions with those packages that lacked only a wheel, and the wheels `built` for them.

    An import may be of a module that the authors forgot to ship, and most names are taken on PyPI.
    So a package is built only if the study lists it, or another package needs it.
    """
    python, versions = solution
    wheels: tuple[Path, ...] = ()
    tries = [
        (name, {name: pin} if pin else {})
        for name in sorted(request.packages - versions.keys())
        for pin in dict.fromkeys((request.pins.get(name, ""), ""))
    ]
    for name, own in tries:
        if name in versions:
            continue
        tried = {name} - request.listed
        for _ in range(_MOST_BUILDS):
            lacking = without_wheels([name], Terms(python, own, wheels=wheels))
            new = [built(each, pin) for each, pin in lacking.items() if each not in tried]
            tried.update(lacking)
            wheels += tuple(filter(None, new))
            if not any(new):
                break
        wanted = sorted({name, *request.packages.intersection(versions)})
        for held in (versions.keys(), versions.keys() & request.pins) if wheels else ():
            pins = own | {each: f"=={versions[each]}" for each in held}
            if found := _first(wanted, [python], pins, request.era, wheels):
                versions = versions | found[1]
                break
    return versions, wheels


def exists(name: str, pythons: Iterable[str] = _PYTHONS) -> bool:
    return any(resolve([name], Terms(python), "--no-deps") for python in pythons)


def _pins(request: Request, wanted: Collection[str]) -> dict[str, str]:
    """Code that imports from setuptools is mostly after `pkg_resources`."""
    return {
        **({"setuptools": _WITH_PKG_RESOURCES} if "setuptools" in wanted else {}),
        **request.pins,
    }


def _solve(request: Request) -> Solution:
    wanted = sorted(request.packages)
    pythons = _pythons(request)
    if found := _first(wanted, pythons, request.pins, request.era):
        return found
    available = [name for name in wanted if exists(name, pythons)]
    if available != wanted and (found := _first(available, pythons, request.pins, request.era)):
        return found
    pins = {name: request.pins[name] for name in available if name in request.pins}
    if pins != request.pins and (found := _first(available, pythons, pins, request.era)):
        return found[0], _with_indirect(available, found, request.pins)
    python, nearest = min(
        ((python, _nearest(pins, python)) for python in pythons),
        key=lambda pair: _distance(pins, pair[1]),
    )
    return _piecemeal(available, python, nearest, request.era)


def _pythons(request: Request) -> list[str]:
    """The declared or the era's first, then this one, then the others from near to far."""
    first = OWN_VERSION
    if request.era:
        year = max(request.era, _FIRST_DAY).year
        first = [python for python, since in _PYTHONS.items() if since <= year][-1]
    fitting = {python for python in _PYTHONS if allows(request.interpreter, python)}
    if not fitting and re.match(r"[=<~]+[23]\.[0-7]\b", request.interpreter):
        first = "3.8"
    return sorted(
        {*_PYTHONS, first},
        key=lambda p: (p not in fitting, abs(Version(p).minor - Version(first).minor), p),
    )


def _first(
    wanted: Sequence[str],
    pythons: Sequence[str],
    pins: Mapping[str, str],
    era: date | None,
    wheels: tuple[Path, ...] = (),
) -> Solution | None:
    for python in pythons if pins else pythons[:1]:
        terms = Terms(python, pins, wheels=wheels)
        if (newest := resolve(wanted, terms)) is not None:
            dated = filter(None, (resolve(wanted, each) for each in _eras(terms, newest, era)))
            fitting = (each for each in dated if era or _reaches_a_cap(each, newest, pins))
            return python, next(fitting, newest)
    return None


def _capped(pins: Mapping[str, str]) -> set[str]:
    return {name for name, versions in pins.items() if re.search("==|~=|<", versions)}


def _reaches_a_cap(
    dated: Mapping[str, str], newest: Mapping[str, str], pins: Mapping[str, str]
) -> bool:
    """Only a cap that holds a library back dates a study. `numpy<3` is no call for numpy 1."""
    capped = _capped(pins).intersection(_COUPLED, newest)
    return any(dated.get(name) == newest[name] for name in capped)


def _eras(terms: Terms, newest: Mapping[str, str], era: date | None) -> Iterator[Terms]:
    """The terms at ever later days, for an era, or if the pins leave a library's partner free."""
    capped = _capped(terms.pins)
    coupled = newest.keys() & _COUPLED
    if not era and not (coupled & capped and coupled - capped):
        return
    start = max(era or _FIRST_DAY, _FIRST_DAY)
    years = range(max(start.year, _PYTHONS.get(terms.python, 0)), date.today().year)
    if era:
        yield replace(terms, until=start)
    yield from (replace(terms, until=date(year, 12, 31)) for year in years)
    for year in sorted(_CAPS.keys() & years):
        caps = {name: f"<{cap}" for name, cap in zip(_COUPLED, _CAPS[year], strict=True)}
        yield replace(terms, pins={**caps, **terms.pins})


def _with_indirect(
    wanted: Sequence[str], found: Solution, pins: Mapping[str, str]
) -> dict[str, str]:
    """Add the pins of the packages' own dependencies, each if it can be had."""
    python, versions = found
    kept = {name: pins[name] for name in wanted if name in pins}
    held = {name: f"<={version}" for name, version in versions.items()}
    for name in sorted(versions.keys() & pins.keys() - kept.keys()):
        if better := resolve(wanted, Terms(python, {**held, **kept, name: pins[name]})):
            kept[name], versions = pins[name], better
    return versions


def _nearest(pins: Mapping[str, str], python: str) -> dict[str, str]:
    """For each pin, the version with a wheel that fits it, or is next above, or else next below."""
    found = {}
    for name, pin in pins.items():
        bound = lower_bound(pin)
        for versions, end in ((pin, "highest"), (f">={bound}", "lowest"), (f"<{bound}", "highest")):
            terms = Terms(python, {name: versions})
            if solved := resolve([name], terms, "--no-deps", f"--resolution={end}"):
                found[name] = solved[name]
                break
    return found


def _distance(pins: Mapping[str, str], versions: Mapping[str, str]) -> float:
    def position(version: Version) -> float:
        return version.major * 100 + version.minor + version.micro / 100

    return sum(
        abs(position(Version(versions[name])) - position(lower_bound(pin)))
        if name in versions
        else 1e4
        for name, pin in pins.items()
        if name not in versions or versions[name] not in SpecifierSet(pin)
    )


def _piecemeal(
    wanted: Sequence[str], python: str, nearest: Mapping[str, str], era: date | None
) -> Solution:
    """Add the packages in turn, the main libraries first, and loosen only a pin that conflicts.

    Most do not conflict, so they are tried many at once, and a batch that fails is halved.
    """
    kept: list[str] = []
    pins: dict[str, str] = {}
    batches = [sorted(wanted, key=lambda name: (name == "numpy", name not in _COUPLED))]
    while batches:
        batch = batches.pop()
        choices = [
            {name: sign + nearest[name] for name in batch if name in nearest}
            for sign in ("==", ">=")
        ]
        for choice in [*filter(None, choices), {}] if len(batch) == 1 else choices[:1]:
            if resolve([*kept, *batch], Terms(python, pins | choice)) is not None:
                kept += batch
                pins |= choice
                break
        else:
            half = len(batch) // 2
            batches += [batch[half:], batch[:half]] if half else []
    return _first(kept, [python], pins, era) or (python, {})
