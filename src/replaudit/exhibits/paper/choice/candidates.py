"""The documents of a package, each with what its place and its own words say that it is."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from replaudit.exhibits.paper.choice.opening import Opening, opening
from replaudit.exhibits.paper.reading import SUFFIXES
from replaudit.words.lists import holds, is_one, pattern, spelt

# These cannot be read as a paper, but show whose their rendering is.
KNITTED = (".rmd", ".qmd", ".rnw")
CALLED_PAPER = 3

_MOST_OPENED = 100
_FEWEST_WORDS = 150
_FEWEST_CITATIONS = 4
_TITLE_WORDS = 30
_OPENING_CHARACTERS = 12_000
_PHRASE = 4
# The share of a document's words that makes it a plan, or an answer to referees.
_INTENTIONS = 0.008
_REFEREES = 0.004
_LIBRARY_FILES = {"NAMESPACE", "stata.toc", "setup.py", "PKG-INFO"}
_HEADING = re.compile(r"(?m)^[#*\dIV. \t]{0,12}([^\W\d][^\n:.\u2014]{3,40})(?:[:.\u2014]|\s*$)")
_CITATION = re.compile(r"[\[; ]@|et al\b|[a-z],? \(?(?:19|20)\d\d[a-z]?[);,]|\[\d+[\],\u2013-]")
_SENTENCE_WORD = re.compile(r"(?<![\\\w])[^\W\d_]{2,}(?= [^\W\d_])")
_PARTS = ("abstract_heading", "introduction_heading", "findings_heading")

Phrases = frozenset[tuple[str, ...]]


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.casefold())


def phrases_of(words: Sequence[str]) -> Phrases:
    return frozenset(zip(*(words[k:] for k in range(_PHRASE)), strict=False))


@dataclass(frozen=True, eq=False)
class Candidate:
    path: PurePosixPath
    opening: Opening

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.opening.text[:_OPENING_CHARACTERS])

    @cached_property
    def phrases(self) -> Phrases:
        return phrases_of(self.words)

    @property
    def title(self) -> list[str]:
        """With whatever stands around it, as no format is sure to mark it."""
        return self.words[:_TITLE_WORDS]

    @cached_property
    def parts(self) -> set[str]:
        """The parts of an article that it has."""
        text = self.opening.text
        headings = {spelt(each) for each in _HEADING.findall(text)}
        found = {part for part in _PARTS if any(map(pattern(part).fullmatch, headings))}
        return found | (
            {"citations"} if len(_CITATION.findall(text)) >= _FEWEST_CITATIONS else set()
        )

    @property
    def is_appendix(self) -> bool:
        name, has_abstract = self.path.stem, "abstract_heading" in self.parts
        if holds(name, "appendix_name"):
            return not (has_abstract and holds(name, "bound_together"))
        # In Markdown the first line is the title. Elsewhere the paper's own may stand before it.
        title = self.opening.text.strip().partition("\n")[0] if self.suffix == ".md" else ""
        return holds(title or " ".join(self.title), "appendix_title") and not has_abstract

    @property
    def is_side_document(self) -> bool:
        """A letter, a plan, a codebook or the like."""
        if holds(" ".join(self.words[: 3 * _TITLE_WORDS]), "about_the_paper"):
            return "abstract_heading" not in self.parts or self._is_titled("about_the_paper")
        if {"abstract_heading", "citations"} <= self.parts:
            return holds(str(self.path.with_suffix("")), "side_document") and self._is_plan
        if self.is_appendix:
            return False
        if holds(self.path.stem, "side_document") or is_one(self.path.parent.name, "side_document"):
            return True
        if self._share("referee") > _REFEREES:
            return True
        return standing(self.path) < CALLED_PAPER and (
            self._is_plan or self._is_titled("side_document")
        )

    @property
    def is_student_work(self) -> bool:
        return holds(" ".join(self.words[: 2 * _TITLE_WORDS]), "student_work")

    @property
    def is_published(self) -> bool:
        front = self.opening.text[:_OPENING_CHARACTERS]
        return holds(front, "acceptance") and holds(front, "article_number")

    @property
    def is_prose(self) -> bool:
        """A file that is called the paper and cannot be read is kept, so that the cause is told."""
        named, text = standing(self.path), self.opening.text
        if named >= CALLED_PAPER or (named >= 2 and re.search(r"(?i)\btable\b", text)):
            return True
        return len(_SENTENCE_WORD.findall(text[:100_000])) >= _FEWEST_WORDS

    @property
    def _is_plan(self) -> bool:
        return self._share("intention") > _INTENTIONS

    def _is_titled(self, name: str) -> bool:
        return holds(" ".join(self.title[: _TITLE_WORDS // 3]), name)

    def _share(self, name: str) -> float:
        return len(pattern(name).findall(" ".join(self.words))) / max(len(self.words), 500)


def candidates(root: Path, files: Sequence[str]) -> Iterator[Candidate]:
    paths = [PurePosixPath(file) for file in files]
    libraries = {path.parent for path in paths if path.name in _LIBRARY_FILES} - {PurePosixPath()}
    named = [path for path in paths if _may_be_paper(path) and libraries.isdisjoint(path.parents)]
    crowds = Counter((path.parent, path.suffix) for path in named)
    named.sort(key=lambda p: (is_foreign(p), -standing(p), crowds[p.parent, p.suffix], p))
    has_article = False
    for path in named[:_MOST_OPENED]:
        if has_article and is_foreign(path):
            return
        if seen := opening(root, path):
            each = Candidate(path, seen)
            if each.is_prose and not each.is_side_document:
                has_article |= len(each.parts) >= 2 and standing(path) > 0 and not is_foreign(path)
                yield each


def standing(path: PurePosixPath) -> int:
    """How strongly the path alone says that this is the study's own paper."""
    names = {"paper_name": CALLED_PAPER, "likely_paper_name": 2, "appendix_name": 2}
    # A publisher's download is named for its authors and title, or "1-s2.0-S01-main".
    short = len(spelt(path.stem).split()) <= 6 and not re.search(r"\d{9}", path.stem)
    own = next((points for name, points in names.items() if short and holds(path.stem, name)), 0)
    folders = path.parts[:-1]
    return own + any(is_one(f, "paper_name") or is_one(f, "likely_paper_name") for f in folders)


def is_foreign(path: PurePosixPath) -> bool:
    """Whether it lies among the data or the literature."""
    return any(is_one(folder, "foreign_folder") for folder in path.parts[:-1])


def _may_be_paper(path: PurePosixPath) -> bool:
    if path.suffix.lower() not in (*SUFFIXES, *KNITTED):
        return False
    return not (
        any(part.startswith((".", "~$")) for part in path.parts)
        or holds(path.stem, "never_paper_name")
        or pattern("exhibit_name").match(spelt(path.stem))
        or any(is_one(folder, "machinery_folder") for folder in path.parts[:-1])
    )
