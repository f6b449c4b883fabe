"""Versions that a container image or a dated copy of CRAN fixes, without listing them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from replaudit.languages.python.language import PYTHON
from replaudit.languages.r.language import R
from replaudit.study.folder import Study
from replaudit.study.inputs import tree
from replaudit.study.inputs.text import head, split_lines

_RECIPE = re.compile(r"(.*\.)?dockerfile(\..*)?|runtime\.txt|renv\.lock|\.rprofile", re.I)
_IMAGE = r"(?i)\s*FROM\s+(?:\S+/)?"
_NUMBER = r"(?P<version>\d\.\d+(?:\.\d+)?)"
_DAY = r"20\d\d-\d\d-\d\d"
_DATED_ADDRESS = re.compile(
    rf"[^#]*//(?:packagemanager|p3m|mran|cran\.microsoft)\.[\w./-]*/(?P<source>{_DAY})"
)
_LINES = (
    (R.name, _DATED_ADDRESS),
    (R.name, re.compile(rf"{_IMAGE}(?P<source>rocker/(?!r-base|r2u)[\w-]+:{_NUMBER})")),
    (R.name, re.compile(rf"{_IMAGE}r-base:{_NUMBER}")),
    (R.name, re.compile(rf"r-(?:{_NUMBER}-|\d-)?(?P<source>{_DAY})")),
    (PYTHON.name, re.compile(rf"{_IMAGE}python:{_NUMBER}")),
)
_DATED_CALL = re.compile(rf"[^#]*\b(?:groundhog|checkpoint\()[^#]*?[\"'](?P<source>{_DAY})[\"']")
_MOST_RECIPES = 10
_RECIPE_BYTES = 2**16
# Each of Rocker's numbered images installs from CRAN as it was when the next R came out. These are
# the months in which that happened, for each patch of a series.
_SUCCEEDED = {
    "3.4": ("2017-06", "2017-09", "2017-11", "2018-03", "2018-04"),
    "3.5": ("2018-07", "2018-12", "2019-03", "2019-04"),
    "3.6": ("2019-07", "2019-12", "2020-02", "2020-04"),
    "4.0": ("2020-06", "2020-06", "2020-10", "2021-02", "2021-03", "2021-05"),
    "4.1": ("2021-08", "2021-10", "2022-03", "2022-04"),
    "4.2": ("2022-06", "2022-10", "2023-03", "2023-04"),
    "4.3": ("2023-06", "2023-10", "2024-02", "2024-04"),
    "4.4": ("2024-06", "2024-10", "2025-02", "2025-04"),
    "4.5": ("2025-06", "2025-10", "2026-03", "2026-04"),
}


class Frozen(NamedTuple):
    """`version` is the language's own, and `source` the image or day that its packages are of."""

    language: str
    version: str | None
    source: str | None
    file: str
    line: int

    @property
    def day(self) -> date | None:
        with suppress(ValueError):
            return date.fromisoformat(self.source or "")
        major, minor, *patch = (self.version or ".").split(".")
        if not (self.source and (months := _SUCCEEDED.get(f"{major}.{minor}"))):
            return None
        at = min(int(patch[0]), len(months) - 1) if patch else -1
        return date.fromisoformat(f"{months[at]}-15")


def frozen(study: Study) -> Iterator[Frozen]:
    """Those nearest to the top come first."""
    paths = (path for path in tree.walk(study.root) if _RECIPE.fullmatch(path.name))
    searches = [
        (path.relative_to(study.root).as_posix(), split_lines(head(path, _RECIPE_BYTES)), *each)
        for path in sorted(paths, key=lambda path: len(path.parts))[:_MOST_RECIPES]
        for each in _LINES
    ]
    searches += [
        (file, study.sources[file].lines, R.name, pattern)
        for file in study.code
        for pattern in (_DATED_CALL, _DATED_ADDRESS)
    ]
    for file, lines, language, pattern in searches:
        for line, text in enumerate(lines, 1):
            if found := pattern.match(text[:300].lstrip("\ufeff")):
                parts = found.groupdict()
                yield Frozen(language, parts.get("version"), parts.get("source"), file, line)
