"""Tell the earlier versions of a script or a manuscript from the one that is meant."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from replaudit.grouping import grouped
from replaudit.study.order import roles
from replaudit.study.order.dependencies import ScriptGraph
from replaudit.study.source.script import is_document
from replaudit.words.lists import holds, pattern, spelt

_STAGES = ("first_version", "plain_version", "revised_version", "final_version")
_PLAIN = _STAGES.index("plain_version")
_DATE = r"\b(?:\d{4} \d\d \d\d|(?:19|20)?\d\d[01]\d[0-3]\d)\b"
_PHRASE = 5
# A manuscript has more prose than this, and a template for reports on several data sets seldom has.
_FEWEST_PHRASES = 500
_ALIKE = 0.5


@dataclass(frozen=True)
class Manuscripts:
    """The `sources` of the paper and its appendices. `other` maps their versions to them."""

    sources: tuple[str, ...] = ()
    other: Mapping[str, str] = field(default_factory=dict)

    def among(self, code: Collection[str], copies: Mapping[str, str]) -> "Manuscripts":
        """A rendered paper often lies beside one of the `copies`, which stands for its source."""
        found = dict.fromkeys(copies.get(file, file) for file in self.sources)
        sources = tuple(file for file in found if file in code)
        other = {file: copies.get(source, source) for file, source in self.other.items()}
        return Manuscripts(
            sources, {f: source for f, source in other.items() if source in code and f not in found}
        )


# From a study's root, its files and the papers that it names.
FindManuscripts = Callable[[Path, Sequence[str], Sequence[str]], Manuscripts]


@cache
def _mark() -> re.Pattern[str]:
    """A date, or a word for a version with its number. The 2 of `study2` is no such mark."""
    words = "|".join(pattern(stage).pattern for stage in _STAGES)
    return re.compile(rf"{_DATE}|(?:{words})(?: \d+\b)*")


class _Version:
    def __init__(self, file: str, graph: ScriptGraph) -> None:
        self.file, self._graph, self._source = file, graph, graph.sources[file]
        self._words = spelt(PurePosixPath(file).with_suffix("").as_posix())

    @cached_property
    def name(self) -> tuple[str, ...]:
        """The path without what marks a version."""
        bare = _mark().sub("", self._words)
        return (*bare.split(), PurePosixPath(self.file).suffix.lower())

    @cached_property
    def recency(self) -> tuple[int, list[int]]:
        stages = [at for at, stage in enumerate(_STAGES) if holds(self._words, stage)]
        stage = 0 if 0 in stages else max(stages, default=_PLAIN)
        marks = " ".join(_mark().findall(self._words))
        return stage, [int(digits) for digits in re.findall(r"\d+", marks)]

    @cached_property
    def _code(self) -> set[str]:
        return roles.substance(self._source)

    @cached_property
    def _phrases(self) -> set[tuple[str, ...]]:
        lines = self._source.lines if is_document(self.file) else ()
        prose = (line for line in lines if line.startswith("#"))
        words = re.findall(r"[^\W\d_]+", " ".join(prose).casefold())
        return set(zip(*(words[k:] for k in range(_PHRASE)), strict=False))

    def replaces(self, other: "_Version") -> bool:
        """Like code on other data, or with other outputs, is a further analysis."""
        if self.recency <= other.recency:
            return False
        if len(self._code & other._code) < _ALIKE * min(len(self._code), len(other._code)):
            return False
        if self.name == other.name and holds(other.file, "shelved"):
            return True
        ours, theirs = (self._graph.data_files(each.file) for each in (self, other))
        if not theirs.reads <= ours.reads:
            return False
        overwrites = bool(theirs.writes) and theirs.writes <= ours.writes
        if self.name == other.name and (overwrites or other._code <= self._code):
            return True
        fewest = min(len(self._phrases), len(other._phrases))
        return fewest >= _FEWEST_PHRASES and len(self._phrases & other._phrases) >= _ALIKE * fewest


def superseded(files: Sequence[str], graph: ScriptGraph, paper: Manuscripts) -> dict[str, str]:
    """Each of these files that is an earlier version of another, with the latest.

    The paper's own source is the latest, whatever its name says.
    """
    later = {
        file: source
        for file, source in paper.other.items()
        if file in files and not graph.data_files(file).feeds(graph.data_files(source))
    }
    files = [file for file in files if file not in later and file not in paper.sources]
    versions = sorted((_Version(f, graph) for f in files), key=lambda v: v.recency, reverse=True)
    # A manuscript's name often changes with the journal.
    for alike in grouped(versions, lambda each: is_document(each.file) or each.name).values():
        kept: list[_Version] = []
        for each in alike:
            if latest := next((rival for rival in kept if rival.replaces(each)), None):
                later[each.file] = latest.file
            else:
                kept.append(each)
    return later
