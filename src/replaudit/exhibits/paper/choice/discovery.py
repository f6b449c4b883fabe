"""Weigh the evidence that a work is the package's own paper, and find its appendices."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from replaudit.exhibits.paper.choice.candidates import (
    CALLED_PAPER,
    KNITTED,
    Candidate,
    candidates,
    is_foreign,
    phrases_of,
    standing,
)
from replaudit.exhibits.paper.choice.readme import Readme
from replaudit.exhibits.paper.choice.works import Version, Work, works
from replaudit.exhibits.paper.preview import LATEX
from replaudit.words.lists import holds

_ENOUGH = 2
# A work that is further behind the paper than this is not worth a look.
_RIVAL = 3
_CROWD = 3
_TITLE_PHRASES = 2
_REWRITTEN_DAYS = 180
# Two papers of one field have a dozen phrases in common by chance.
_ECHOED_PHRASES = 30
# Sources that cannot be read, but show that the authors wrote what is rendered beside them.
_EDITED = (".lyx", ".odt", ".doc", ".typ")


@dataclass(frozen=True)
class Found:
    """The manuscript comes first in `papers`. With no clear one, its rivals are `passed_over`.

    `tied` says that more than its name shows the paper to be this package's. `versions` counts
    the versions that it was chosen from. `unrendered` is a manuscript that is shipped only as the
    source to be knitted.
    """

    papers: tuple[str, ...] = ()
    passed_over: tuple[str, ...] = ()
    tied: bool = False
    versions: int = 1
    unrendered: str | None = None


def find_papers(root: Path, files: Sequence[str], written: frozenset[str] = frozenset()) -> Found:
    """A file that the rerun has `written` is an output, unless it renders a manuscript."""
    found = list(candidates(root, files))
    knitted = {
        e.path.with_suffix("") for e in found if e.suffix in KNITTED and "citations" in e.parts
    }
    brought_in = {(stem, each.path.stem) for each in found for stem in each.opening.brings_in}
    parts = {stem for stem, by in brought_in if stem != by}
    found = [
        each
        for each in found
        if each.path.stem not in parts
        and (str(each.path) not in written or each.path.with_suffix("") in knitted)
    ]
    papers = works([each for each in found if not each.is_appendix])
    package = _Package(Readme(root, files), files, papers)
    appendices = [work for work in works([e for e in found if e.is_appendix]) if work.versions]
    weighed = [(package.weight(w), w) for w in papers]
    weighed = sorted((pair for pair in weighed if pair[0] >= _ENOUGH), key=lambda pair: -pair[0])
    if not weighed:
        return Found(tuple(package.appendices(None, appendices)))
    (best, paper), *others = weighed
    rivals = [
        str(work.final(package.readme).readable.path)
        for weight, work in others
        if work.versions and best - weight < _RIVAL and (weight == best or package.is_own(work))
    ]
    if not paper.versions:
        return Found((), tuple(sorted(rivals)), unrendered=str(paper.files[0].path))
    final = paper.final(package.readme)
    file = str(final.readable.path)
    if any(weight == best and work.versions for weight, work in others):
        return Found((), tuple(sorted([file, *rivals])))
    return Found(
        (file, *package.appendices(final, appendices)),
        tuple(sorted(rivals)),
        tied=package.ties(paper) >= 1,
        versions=len(paper.versions),
    )


class _Package:
    def __init__(self, readme: Readme, files: Sequence[str], papers: Sequence[Work]) -> None:
        self.readme = readme
        self._stems = {PurePosixPath(file).stem for file in files}
        paths = (PurePosixPath(file) for file in files if file.lower().endswith(_EDITED))
        self._edited = {path.with_suffix("") for path in paths}
        self._papers = papers
        articles = (work.files[0] for work in papers)
        self._crowds = Counter(each.path.parent for each in articles if "citations" in each.parts)

    def weight(self, work: Work) -> float:
        """Zero for what is neither called a paper nor built like one."""
        named = max(standing(each.path) for each in work.files)
        parts = set[str]().union(*(each.parts for each in work.files))
        scholarly = parts & {"abstract_heading", "citations"}
        # A knitted analysis has an introduction and results too, but no abstract or citations.
        if any(each.suffix in KNITTED for each in work.files):
            built = len(parts) >= 2 and bool(scholarly)
        else:
            built = len(parts) + self._is_introduced(work) >= 2
        if not (named >= 2 or built):
            return 0
        if not work.versions and len(scholarly) + (named >= CALLED_PAPER) < 2:
            return 0
        weight = named + len(parts) + len(scholarly) / 2 + self.ties(work)
        if all(is_foreign(each.path) for each in work.files):
            return weight - 2 if self._is_introduced(work) else 0
        crowded = all(self._crowds[each.path.parent] >= _CROWD for each in work.files)
        if crowded and not self.is_own(work):
            return 0
        weight -= 2 * any(self._succeeds(other, work) for other in self._papers)
        if work in self._published:
            weight += 2
        elif self._published and any(each.is_student_work for each in work.files):
            weight -= 3
        return weight - 3 * all(holds(str(e.path.parent), "set_aside_version") for e in work.files)

    def ties(self, work: Work) -> float:
        """Other people's papers come as one PDF each, and use none of the package's files."""
        formats = {each.suffix for each in work.files}
        edited = any(each.path.with_suffix("") in self._edited for each in work.files)
        return (
            4 * self._is_introduced(work)
            + 2 * (edited or not formats.isdisjoint((*LATEX, *KNITTED, ".md")))
            + (edited or len(formats) > 1)
            + any(not self._stems.isdisjoint(each.opening.brings_in) for each in work.files)
            + any(map(self.readme.links_to, work.files)) / 2
            + (work in self._published)
        )

    @cached_property
    def _published(self) -> list[Work]:
        """The journal articles whose sentences stand in the package's own knitted analyses."""
        analyses = [
            each.phrases
            for work in self._papers
            for each in work.files
            if each.suffix in KNITTED and "abstract_heading" not in each.parts
        ]

        def is_echoed(each: Candidate) -> bool:
            shared = (len(each.phrases & phrases) for phrases in analyses)
            return max(shared, default=0) >= _ECHOED_PHRASES and not is_foreign(each.path)

        return [w for w in self._papers if any(is_echoed(e) and e.is_published for e in w.files)]

    def is_own(self, work: Work) -> bool:
        called = any(standing(each.path) >= CALLED_PAPER for each in work.files)
        return called or self.ties(work) >= 1

    def appendices(self, paper: Version | None, found: Sequence[Work]) -> Iterator[str]:
        """Those beside the paper, in a folder named for them, or under its title."""
        home = paper.readable.path.parent if paper else PurePosixPath()
        title = phrases_of(paper.readable.title) if paper else frozenset()
        chosen = []
        for work in found:
            beside = [each for each in work.files if each.path.parent == home]
            near = Work(beside) if Work(beside).versions else work
            final = near.final(self.readme).readable
            folder = final.path.parent
            own_folder = holds(folder.name, "appendix_name") and folder.parent in (
                home,
                *home.parents,
            )
            titled = len(title & phrases_of(final.words[:100])) >= _TITLE_PHRASES
            aside = folder != home and holds(str(folder), "set_aside_version")
            placed = folder in (home, PurePosixPath()) or own_folder
            if (placed or titled) and not aside and (paper or standing(final.path) >= 2):
                chosen.append(str(final.path))
        yield from sorted(chosen)

    def _succeeds(self, later: Work, work: Work) -> bool:
        """A paper that was written anew for another journal stays in its folder."""
        if not (later.saved and work.saved) or (later.saved - work.saved).days < _REWRITTEN_DAYS:
            return False
        folders = {each.path.parent for each in work.files}
        beside = (each for each in later.files if each.path.parent in folders)
        is_article = any({"abstract_heading", "citations"} <= each.parts for each in beside)
        return is_article and self.ties(later) >= 1

    def _is_introduced(self, work: Work) -> bool:
        return any(map(self.readme.introduces, work.files))
