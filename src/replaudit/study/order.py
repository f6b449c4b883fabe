"""Choose the scripts to run, and their order."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from replaudit.study.references import starts_code

_MASTER = re.compile(r"[\d\W_]*(master([\W_]?(script|file))?|(run|make|do)[\W_]?all)", re.I)
# These names are also given to one analysis among several, so the script must run others too.
_LIKELY_MASTER = re.compile(r"[\d\W_]*(main|run|make|replicate|replication|reproduce)", re.I)
_NUMBERED = re.compile(r"(?:step|part)?[\W_]?(\d+)", re.I)
_PACKAGING = ("__init__.py", "setup.py", "conftest.py")


def natural(file: str) -> list[str | int]:
    """A sort key under which 2 comes before 10."""
    parts = re.split(r"([0-9]+)", file.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def entries(sources: Mapping[str, Sequence[str]], uses: Mapping[str, set[str]]) -> list[str]:
    """A master script, or else the numbered scripts, or else all that no other script runs."""
    scripts = [file for file in sources if PurePosixPath(file).name not in _PACKAGING]
    used = {other for file in sources for other in uses[file]}
    tops = [file for file in scripts if file not in used] or scripts[:1]
    masters = [file for file in tops if _is_master(file, sources[file], uses[file])]
    if masters:
        depth = min(file.count("/") for file in masters)
        return [file for file in masters if file.count("/") == depth]
    numbers = {
        file: int(match[1]) for file in tops if (match := _NUMBERED.match(PurePosixPath(file).name))
    }
    if numbers and len(set(numbers.values())) == len(numbers):
        return sorted(numbers, key=numbers.__getitem__)
    return list(numbers) or tops


def reached(starts: Iterable[str], uses: Mapping[str, set[str]]) -> set[str]:
    seen: set[str] = set()
    waiting = set(starts)
    while waiting:
        seen |= waiting
        waiting = {other for file in waiting for other in uses[file]} - seen
    return seen


def _is_master(file: str, lines: Sequence[str], used: set[str]) -> bool:
    stem = PurePosixPath(file).stem
    if _MASTER.fullmatch(stem):
        return True
    return bool(_LIKELY_MASTER.fullmatch(stem)) and (bool(used) or starts_code(lines))
