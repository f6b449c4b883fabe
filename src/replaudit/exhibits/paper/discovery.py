"""Which of a study's files are its manuscript and appendices."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from replaudit.exhibits.paper.preview import preview
from replaudit.exhibits.paper.reading import SUFFIXES

_MOST_OPENED = 60
_FEWEST_WORDS = 150
_MANUSCRIPT = re.compile(r"\b(?:(?:working)?paper|manuscript|ms|article|preprint|thesis)\b")
_LIKELY = re.compile(r"\b(?:report|main|draft|submission|writeup|dissertation)\b")
_APPENDIX = re.compile(r"appendi|supplement|supporting|\b(?:si|som|supp|suppl)\b")
_OTHER_NAME = re.compile(
    r"read ?me|licen[cs]e|copying|code ?book|dictionary|change ?log|contributing|conduct"
    r"|questionnaire|documentation|instructions|slides|presentation|cover ?letter|rebuttal"
    r"|(?:response|reply) to|vignette|syllabus|rplots"
    r"|\b(?:news|todo|notice|manual|guide|memo|poster|template|highlights|pap|cv|log)\b"
)
_EXHIBIT_NAME = re.compile(r"(?:appendix |supp\w* )?(?:fig(?:ure)?|plot|tab(?:le)?|tbl)s?[as]?\b")
_OTHER_FOLDER = re.compile(
    r"\..*|.*_(?:files|cache)|renv|packrat|node_modules|site-packages|venv|vendor|ado|libs?"
    r"|librar(?:y|ies)|packages|third.party|vignettes|man|fig(?:ure)?s?|plots?|graphs|images?"
    r"|tables?|logs?|__macosx"
)
_ASIDE_FOLDER = re.compile(r"data|raw|lit(?:erature)?|ref(?:erence)?s|readings?|old|archive")
_LIBRARY_FILES = {"NAMESPACE", "stata.toc", "setup.py", "PKG-INFO"}
_PAPER_PARTS = re.compile(
    r"(?im)(?:^[#*\d. \t]*|\\begin\{|section\*?\{)(abstract|introduction|keywords)\b"
)
_DOCUMENTATION = re.compile(r"(?i)\b(?:code ?book|read ?me|data dictionary|user.{0,3} guide)\b")
_SENTENCE_WORD = re.compile(r"(?<![\\\w])[^\W\d_]{2,}(?= [^\W\d_])")


@dataclass(frozen=True)
class Found:
    """The manuscript comes first in `papers`. With no clear one, all are `passed_over`."""

    papers: tuple[str, ...] = ()
    passed_over: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Candidate:
    path: PurePosixPath
    standing: int
    appendix: bool
    inputs: frozenset[str]


def find_papers(root: Path, files: Sequence[str]) -> Found:
    paths = [PurePosixPath(file) for file in files]
    libraries = {path.parent for path in paths if path.name in _LIBRARY_FILES} - {PurePosixPath()}
    named = [path for path in paths if _may_be_paper(path) and libraries.isdisjoint(path.parents)]
    named.sort(key=lambda path: (-_standing(path), len(path.parts), _preference(path), path))
    candidates = [each for path in named[:_MOST_OPENED] if (each := _candidate(root, path))]
    brought_in = {stem for each in candidates for stem in each.inputs}
    works: dict[PurePosixPath, _Candidate] = {}
    for each in sorted(candidates, key=lambda each: _preference(each.path)):
        if each.path.stem not in brought_in:
            works.setdefault(each.path.with_suffix(""), each)
    manuscripts = [each for each in works.values() if not each.appendix]
    chosen = _clear_best(manuscripts)
    papers = [chosen] if chosen else []
    if chosen or not manuscripts:
        papers += _appendices(chosen, [each for each in works.values() if each.appendix])
    stems = {each.path.stem for each in papers}
    return Found(
        tuple(str(each.path) for each in papers),
        tuple(sorted(str(each.path) for each in works.values() if each.path.stem not in stems)),
    )


def _words(name: str) -> str:
    return re.sub(r"[\W\d_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).lower().strip()


def _preference(path: PurePosixPath) -> int:
    return SUFFIXES.index(path.suffix.lower())


def _may_be_paper(path: PurePosixPath) -> bool:
    if path.suffix.lower() not in SUFFIXES or path.name.startswith((".", "~$")):
        return False
    name = _words(path.stem)
    return not (
        _OTHER_NAME.search(name)
        or _EXHIBIT_NAME.match(name)
        or any(_OTHER_FOLDER.fullmatch(folder.lower()) for folder in path.parts[:-1])
    )


def _standing(path: PurePosixPath) -> int:
    """How strongly the path alone says that this is the study's own paper."""
    name, folders = _words(path.stem), [_words(folder) for folder in path.parts[:-1]]
    standing = 3 if _MANUSCRIPT.search(name) else 2 if _LIKELY.search(name) else 0
    standing += 2 * bool(_APPENDIX.search(name) and not standing)
    standing += any(_MANUSCRIPT.fullmatch(each) or _LIKELY.fullmatch(each) for each in folders)
    return standing - 4 * any(_ASIDE_FOLDER.fullmatch(each) for each in folders)


def _candidate(root: Path, path: PurePosixPath) -> _Candidate | None:
    standing, seen = _standing(path), preview(root / path)
    if not seen.whole:
        return None
    # A file that is named as the paper and cannot be read is kept, so that the cause gets told.
    if standing < 3:
        title = seen.text[:300]
        if _DOCUMENTATION.search(title) or not (seen.inputs or _is_prose(seen.text, standing)):
            return None
    standing += min(2, len({part.lower() for part in _PAPER_PARTS.findall(seen.text)}))
    appendix = bool(_APPENDIX.search(_words(path.stem)))
    return _Candidate(path, standing, appendix, seen.inputs)


def _is_prose(text: str, standing: int) -> bool:
    if standing >= 2 and re.search(r"(?i)\btable\b", text):
        return True
    return len(_SENTENCE_WORD.findall(text[:100_000])) >= _FEWEST_WORDS


def _clear_best(manuscripts: list[_Candidate]) -> _Candidate | None:
    best = max((each.standing for each in manuscripts), default=0)
    leaders = [each for each in manuscripts if each.standing == best]
    if best < 2 or (len(manuscripts) > 1 and all(_standing(each.path) < 1 for each in leaders)):
        return None
    if len({each.path.stem for each in leaders}) > 1:
        return None
    formats = {each.path.suffix for each in leaders}
    return leaders[0] if len(formats) == len(leaders) else None


def _appendices(manuscript: _Candidate | None, appendices: list[_Candidate]) -> list[_Candidate]:
    """Those beside the manuscript, or in a folder named for them, and one of each name."""
    home = manuscript.path.parent if manuscript else PurePosixPath()
    near: dict[str, _Candidate] = {}
    for each in appendices:
        folder = each.path.parent
        own_folder = _APPENDIX.search(_words(folder.name)) and folder.parent in (home, home.parent)
        if each.standing >= 2 and (folder in (home, PurePosixPath()) or own_folder):
            near.setdefault(each.path.stem, each)
    return sorted(near.values(), key=lambda each: str(each.path))
