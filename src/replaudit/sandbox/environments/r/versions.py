"""Choose an R and package versions on conda-forge: the pinned ones, or the nearest."""

import re
from collections.abc import Collection, Iterator, Mapping
from datetime import date

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from replaudit.languages.r.language import R
from replaudit.sandbox.environments import conda
from replaudit.sandbox.environments.conda import Records
from replaudit.sandbox.environments.r.descriptions import fits
from replaudit.sandbox.environments.request import Request, allows, comparable, lower_bound

# Scripts count on the packages that every R comes with. Asking for them also keeps to a version
# of R that conda-forge has built packages for, which its newest often is not.
_SPECS = ("r-base >={}.{}".format(*R.oldest), "r-recommended")
# conda-forge had built its packages for R 4.2 by then. Each later R came a year after the last.
_FIRST_DAY = date(2022, 12, 31)


def conda_name(package: str) -> str:
    return f"r-{package.lower()}"


def newest() -> str:
    with conda.refusing("Asking conda-forge for R"):
        records = conda.solve_most(_SPECS, ())
    return next(str(record.version) for record in records if record.name.normalized == "r-base")


def solve(
    request: Request, tools: Collection[str] = (), limits: Mapping[str, str] | None = None
) -> Records:
    """`tools` are conda's names of what is no R package. `limits` are R's, and outrank the pins."""
    wanted, limits = sorted(map(conda_name, request.packages)), limits or {}
    if not (request.terms or limits) and (records := conda.solve([*_SPECS, *wanted, *tools])):
        return records
    pins = {conda_name(name): pin for name, pin in request.pins.items()}
    builds = conda.builds(["r-recommended", *pins, *wanted])
    r = _r_version(request, pins, builds)
    required = [f"r-base {r}.*", "r-recommended"]
    on_offer = {
        name: [version for version in _built_for(r, each) if fits(version, limits.get(name, ""))]
        for name, each in builds.items()
    }
    firm = [f"{name} {pin}" for name, pin in limits.items()]
    nearest = {
        name: f"{name} =={_nearest(pin, on_offer[name])}"
        for name, pin in pins.items()
        if on_offer.get(name)
    }
    specs = [*required, *(name for name in wanted if on_offer.get(name))]
    specs += sorted(conda.builds(sorted(tools))) if tools else []
    pinned = [nearest[name] for name in sorted(nearest, key=lambda name: name not in wanted)]
    kept = _most(specs, firm, pinned) if conda.solve(specs, firm) else firm
    for day in _days(request.era):
        if records := conda.solve(specs, kept, day):
            return records
    return conda.solve_most(required, [*wanted, *tools])


def _most(specs: list[str], kept: list[str], constraints: list[str]) -> list[str]:
    """Those that are `kept`, and as many more as go with them. The earlier ones come first."""
    if not constraints or conda.solve(specs, [*kept, *constraints]):
        return [*kept, *constraints]
    if not (half := len(constraints) // 2):
        return kept
    return _most(specs, _most(specs, kept, constraints[:half]), constraints[half:])


def offers(name: str, pin: str, r_version: str) -> bool:
    builds = conda.builds([name]).get(name, set())
    return any(fits(each, pin) for each in _built_for(comparable(r_version), builds))


def nearest_build(package: str, r_version: str) -> Records:
    """The newest for the nearest other R. A build loads more often in a later R than an earlier."""
    series = comparable(r_version)
    found = [
        ((minor <= series.minor, -abs(minor - series.minor), each.version, each.build_number), each)
        for each in conda.offered([conda_name(package)])
        if (match := re.match(rf"r{series.major}(\d)", str(each.build)))
        and (minor := int(match[1]))
    ]
    return [max(found, key=lambda pair: pair[0])[1]] if found else []


def _days(era: date | None) -> Iterator[date | None]:
    if era:
        yield (start := max(era, _FIRST_DAY))
        yield date(start.year + 1, 12, 31)
    yield None


def _r_version(request: Request, pins: Mapping[str, str], builds: conda.Builds) -> Version:
    """The newest R that fits the declaration and the era, and has the most pinned versions.

    conda-forge skips some versions of R for some packages, and lacking a package does more harm
    than being of the wrong year.
    """
    offered = sorted({comparable(version) for version, _ in builds["r-recommended"]})
    offered = [r for r in offered if r.release >= R.oldest]
    fitting = [r for r in offered if allows(request.interpreter, str(r))]
    if not fitting:
        return comparable(_nearest(request.interpreter, [str(r) for r in offered]))
    held = {r: sum(bool(_built_for(r, each)) for each in builds.values()) for r in fitting}
    if era := request.era:
        fitting = [r for r in fitting if held[r] == max(held.values())]
        fitting = [r for r in fitting if date(2020 + r.minor, 9, 1) <= era] or fitting[:1]

    def honoured(r: Version) -> int:
        return sum(
            any(comparable(each) in SpecifierSet(pin) for each in _built_for(r, builds[name]))
            for name, pin in pins.items()
            if name in builds
        )

    return max(fitting, key=lambda r: (honoured(r), held[r], r))


def _built_for(r: Version, builds: set[tuple[str, str]]) -> list[str]:
    return [version for version, build in builds if build.startswith(f"r{r.major}{r.minor}")]


def _nearest(pin: str, versions: list[str]) -> str:
    """The newest that fits, or else the next above, or else the next below."""
    allowed = SpecifierSet(pin)
    ordered = sorted(versions, key=comparable)
    if fitting := [version for version in ordered if comparable(version) in allowed]:
        return fitting[-1]
    bound = lower_bound(pin)
    return next((version for version in ordered if comparable(version) >= bound), ordered[-1])
