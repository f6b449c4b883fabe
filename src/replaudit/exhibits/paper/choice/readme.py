"""What a package's README says of its documents."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from replaudit.exhibits.paper.choice.candidates import Candidate, phrases_of, words_of
from replaudit.exhibits.paper.preview import preview
from replaudit.study.readmes import is_readme

_CITATION = re.compile(r"(?i)(?:[^/]+/)?citation(?:\.cff|\.bib)?")
_MOST_READ = 4
_MOST_CHARACTERS = 50_000
# A README names its own paper before it cites any other.
_LEADING_WORDS = 150
_SHARED_WITH_TITLE = 2
_SHARED_WITH_ABSTRACT = 30


class Readme:
    def __init__(self, root: Path, files: Sequence[str]) -> None:
        near = (file for file in files if file.count("/") <= 1)
        found = [file for file in near if is_readme(file) or _CITATION.fullmatch(file)]
        found = [file for file in found if "/" not in file] or found
        texts = [preview(root / file).text[:_MOST_CHARACTERS] for file in found[:_MOST_READ]]
        self._text = unquote("\n".join(texts)).casefold()
        words = [words_of(re.sub(r"https?://\S+|<!--.*?-->", " ", text)) for text in texts]
        self._phrases = frozenset[tuple[str, ...]]().union(*map(phrases_of, words))
        self._leading = {phrase for each in words for phrase in phrases_of(each[:_LEADING_WORDS])}

    def has_title_of(self, document: Candidate) -> bool:
        """Or its authors, who stand beside the title."""
        return len(phrases_of(document.title) & self._leading) >= _SHARED_WITH_TITLE

    def introduces(self, document: Candidate) -> bool:
        has_abstract = len(document.phrases & self._phrases) >= _SHARED_WITH_ABSTRACT
        return has_abstract or self.has_title_of(document)

    def links_to(self, document: Candidate) -> bool:
        """A bare name could be that of another version, in another folder."""
        path = re.escape(str(document.path).casefold())
        return bool(re.search(rf"(?<![\w-]){path}\b", self._text))
