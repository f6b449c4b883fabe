"""The R Markdown, Quarto or Sweave files that the paper was knitted from."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from replaudit.exhibits.paper.choice.candidates import KNITTED, Candidate
from replaudit.exhibits.paper.choice.discovery import find_papers
from replaudit.exhibits.paper.choice.opening import opening
from replaudit.exhibits.paper.choice.works import SHARED_BY_PAPERS, shared_prose
from replaudit.study.order.versions import Manuscripts

_SHARED_WITH_RENDERING = 0.5


def manuscripts(root: Path, files: Sequence[str], named: Sequence[str] = ()) -> Manuscripts:
    """For the `named` papers that are among the `files`, or else for those that are found."""
    papers = [file for file in named if file in files] or find_papers(root, files).papers
    knitted = _opened(root, [file for file in files if file.lower().endswith(KNITTED)])
    sources = [found for paper in _opened(root, papers) if (found := _source(paper, knitted))]
    earlier = {
        str(other.path): str(source.path)
        for source in sources
        for other in knitted
        if other not in sources and _is_version(other, source)
    }
    return Manuscripts(tuple(dict.fromkeys(str(each.path) for each in sources)), earlier)


def _opened(root: Path, files: Sequence[str]) -> list[Candidate]:
    paths = map(PurePosixPath, files)
    return [Candidate(path, seen) for path in paths if (seen := opening(root, path))]


def _source(paper: Candidate, knitted: Sequence[Candidate]) -> Candidate | None:
    """A manuscript that moved from R Markdown to Quarto leaves two files of the paper's name."""
    name = paper.path.with_suffix("")
    alike = [each for each in knitted if each.path.with_suffix("") == name] or [
        each for each in knitted if shared_prose(each, paper) >= _SHARED_WITH_RENDERING
    ]
    return max(alike, key=lambda each: len(each.phrases & paper.phrases), default=None)


def _is_version(other: Candidate, source: Candidate) -> bool:
    """An analysis may quote the paper, but has no abstract and citations of its own."""
    is_article = {"abstract_heading", "citations"} <= other.parts and not other.is_appendix
    same_name = other.path.with_suffix("") == source.path.with_suffix("")
    return is_article and (same_name or shared_prose(other, source) >= SHARED_BY_PAPERS)
