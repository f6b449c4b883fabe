"""Documents grouped into works, and the final version of each."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import combinations

import networkx

from replaudit.exhibits.paper.choice.candidates import KNITTED, Candidate, is_foreign, standing
from replaudit.exhibits.paper.choice.readme import Readme
from replaudit.exhibits.paper.preview import LATEX
from replaudit.exhibits.paper.reading import SUFFIXES
from replaudit.grouping import grouped
from replaudit.words.lists import holds, pattern, spelt

SHARED_BY_PAPERS = 0.2
_SHARED_BY_APPENDICES = 0.4
_FEWEST_SHARED = 20
_SAME_TITLE_WORDS = 7
# A title page or an abstract is far shorter than the paper.
_SHORTEST_SHARE = 0.3
_SAME_ROUND_DAYS = 14
# A source is old if it shares this much more of its prose with an old version than with a new one.
_PLAINLY_NEARER = 0.1
_STAMP = re.compile(r"(?<!\d)(?:20)?(\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?!\d)")
_STAGES = {"final_version": 2, "revised_version": 1, "early_version": -1}
_VERSION_MARK = ("set_aside_version", *_STAGES)


@dataclass(frozen=True)
class Version:
    """The files that differ only in their format."""

    files: Sequence[Candidate]

    @cached_property
    def readable(self) -> Candidate:
        """LaTeX is best, unless files that it brings in are missing."""
        return min(self.files, key=lambda each: (each.opening.lacks, SUFFIXES.index(each.suffix)))

    @property
    def name(self) -> str:
        return str(self.readable.path.with_suffix(""))

    @property
    def is_latex(self) -> bool:
        return any(each.suffix in LATEX for each in self.files)

    @property
    def saved(self) -> date | None:
        return max(filter(None, (each.opening.saved for each in self.files)), default=None)

    @property
    def size(self) -> float:
        return max(each.opening.size for each in self.files)

    @property
    def stage(self) -> int:
        return next((stage for name, stage in _STAGES.items() if holds(self.name, name)), 0)


@dataclass(frozen=True)
class Work:
    """All formats and versions of one text."""

    files: Sequence[Candidate]

    @cached_property
    def versions(self) -> list[Version]:
        readable = (each for each in self.files if each.suffix not in KNITTED)
        return [*map(Version, grouped(readable, lambda each: each.path.with_suffix("")).values())]

    @property
    def saved(self) -> date | None:
        return max(filter(None, (each.saved for each in self.versions)), default=None)

    def final(self, readme: Readme) -> Version:
        versions = self.versions
        longest = max(each.size for each in versions)
        versions = [each for each in versions if each.size >= _SHORTEST_SHARE * longest]
        kept = [each for each in versions if not _is_set_aside(each)] or versions
        days = {each.name: day for each in kept if (day := each.saved or self._stamp(each))}
        dated = [each for each in kept if each.name in days]
        newest = max(days.values(), default=date.min)
        sources = {str(e.path.with_suffix("")) for e in self.files if e.suffix in LATEX + KNITTED}

        def is_recent(each: Version) -> bool:
            """A source has no date, but may have been typeset under another name."""
            if each.name in days:
                return (newest - days[each.name]).days <= _SAME_ROUND_DAYS
            recent = [e for e in dated if is_recent(e)]
            if _likeness(each, dated) > _likeness(each, recent) + _PLAINLY_NEARER:
                return False
            return not dated or any(e.name not in sources for e in recent)

        def rank(each: Version) -> tuple[object, ...]:
            points = (
                each.stage
                + 2.5 * is_recent(each)
                + 1.5 * any(map(readme.links_to, each.files))
                + any(map(readme.has_title_of, each.files))
            )
            path = each.readable.path
            numbers = [int(digits[:18]) for digits in re.findall(r"[0-9]+", each.name)]
            saved = days.get(each.name, date.min)
            depth = len(path.parts)
            return points, each.stage, each.is_latex, -depth, numbers, saved, standing(path)

        return max(sorted(kept, key=lambda each: (len(each.name), each.name)), key=rank)

    def _stamp(self, version: Version) -> date | None:
        """The date in its name. Digits can be read in many ways, so some file must bear it out."""
        for year, month, day in _STAMP.findall(version.readable.path.stem):
            with suppress(ValueError):
                stamp = date(2000 + int(year), int(month), int(day))
                recorded = (each.saved for each in self.versions if each.saved)
                if any(abs((each - stamp).days) <= _SAME_ROUND_DAYS for each in recorded):
                    return stamp
        return None


def works(documents: Sequence[Candidate]) -> list[Work]:
    graph: networkx.Graph[int] = networkx.empty_graph(len(documents))
    pairs = combinations(range(len(documents)), 2)
    graph.add_edges_from((a, b) for a, b in pairs if _are_one_work(documents[a], documents[b]))
    groups = sorted(map(sorted, networkx.connected_components(graph)))
    return [Work([documents[k] for k in group]) for group in groups]


def shared_prose(one: Candidate, other: Candidate) -> float:
    """The share of the shorter one's phrases that both have."""
    shared = len(one.phrases & other.phrases)
    return shared / min(len(one.phrases), len(other.phrases)) if shared >= _FEWEST_SHARED else 0


def _likeness(version: Version, others: Sequence[Version]) -> float:
    files = (file for other in others for file in other.files)
    return max((shared_prose(version.readable, file) for file in files), default=0)


def _is_set_aside(version: Version) -> bool:
    return holds(version.name, "set_aside_version") or is_foreign(version.readable.path)


def _are_one_work(one: Candidate, other: Candidate) -> bool:
    if one.path.with_suffix("") == other.path.with_suffix(""):
        return True
    least = _SHARED_BY_APPENDICES if one.is_appendix else SHARED_BY_PAPERS
    if shared_prose(one, other) >= least:
        return True
    if one.is_appendix:
        return _bare_name(one) == _bare_name(other) and one.path.stem != other.path.stem
    same_title = one.title[:_SAME_TITLE_WORDS] == other.title[:_SAME_TITLE_WORDS]
    return same_title and bool(one.title)


def _bare_name(document: Candidate) -> list[str]:
    name = re.sub(r"\bv \d+", "", spelt(document.path.stem))
    for mark in _VERSION_MARK:
        name = pattern(mark).sub("", name)
    return name.split()
