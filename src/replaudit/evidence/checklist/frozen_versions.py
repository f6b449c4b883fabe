"""Versions that a container image or a dated copy of CRAN fixes, without listing them."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from replaudit.evidence.checklist.package import Package
from replaudit.languages.python.language import PYTHON
from replaudit.languages.r.language import R
from replaudit.result.checklist import Mention

_RECIPE = re.compile(r"(.*\.)?dockerfile(\..*)?|runtime\.txt", re.I)
_IMAGE = r"(?i)\s*FROM\s+(?:\S+/)?"
_NUMBER = r"(?P<version>\d\.\d+(?:\.\d+)?)"
_DAY = r"20\d\d-\d\d-\d\d"
_LINES = (
    # Each of Rocker's numbered images installs from CRAN as it was at the time of its R.
    (R.name, re.compile(rf"{_IMAGE}(?P<source>rocker/(?!r-base|r2u)[\w-]+:{_NUMBER})")),
    (R.name, re.compile(rf"{_IMAGE}r-base:{_NUMBER}")),
    (R.name, re.compile(rf"r-(?:{_NUMBER}-)?(?P<source>{_DAY})")),
    (PYTHON.name, re.compile(rf"{_IMAGE}python:{_NUMBER}")),
)
_DATED_CALL = re.compile(rf"[^#]*\b(?:groundhog|checkpoint\()[^#]*?[\"'](?P<source>{_DAY})[\"']")
_MOST_RECIPES = 10


class Frozen(NamedTuple):
    """`version` is the language's own, and `source` the image or day that its packages are of."""

    language: str
    version: str | None
    source: str | None
    place: Mention


def frozen(package: Package) -> Iterator[Frozen]:
    """Those nearest to the top come first."""
    recipes = (file for file in package.files if _RECIPE.fullmatch(posixpath.basename(file)))
    nearest = sorted(recipes, key=lambda file: file.count("/"))[:_MOST_RECIPES]
    searches = [(file, *each) for file in nearest for each in _LINES]
    searches += [(file, R.name, _DATED_CALL) for file in package.code]
    for file, language, pattern in searches:
        for line, text in enumerate(package.lines(file), 1):
            if found := pattern.match(text[:300]):
                parts, place = found.groupdict(), package.mention(file, line)
                yield Frozen(language, parts.get("version"), parts.get("source"), place)
