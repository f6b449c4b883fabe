"""A README's sentences, with the files of data and code that each names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from replaudit.evidence.checklist.package import DATA_ENDINGS, ending, stem
from replaudit.evidence.checklist.readme_text import Passage
from replaudit.result.checklist import Mention
from replaudit.study.source.script import language_of
from replaudit.words.lists import pattern, spelt

ADDRESS = re.compile(r"(?:\b\w{2,10}://|www\.|doi\.org)\S+")

# Links, and the branches of a drawn tree of folders.
_NO_NAME = re.compile(rf"\[[^\[\]]*\]\(\w+://[^)]*\)|{ADDRESS.pattern}|\|(?:_{{2,}}|-+)")
_NAME = re.compile(r"(?<![\w.*>}\]$%-])\w[\w.-]*\.[A-Za-z]\w{0,7}(?![\w(-]|\.\w)")
# R's functions, and names with a place for a year or a number.
_NO_FILE = re.compile(r"(read|write|import|export|save|load)\.|.*(xx|yyyy|_[nxi]\.|\.\.)", re.I)


@dataclass(eq=False)
class Sentence:
    text: str
    passage: Passage
    offset: int

    @cached_property
    def place(self) -> Mention:
        return self.passage.place(self.offset)

    @property
    def section(self) -> tuple[str, int]:
        return self.place.file, self.passage.section

    @cached_property
    def files(self) -> dict[str, Mention]:
        """Only data and code count, as the rest is most often output."""
        text = _NO_NAME.sub(lambda found: " " * len(found[0]), self.text)
        return {
            found[0]: self.passage.place(self.offset + found.start())
            for found in _NAME.finditer(text)
            if ending(found[0]) in DATA_ENDINGS or language_of(found[0])
            if len(stem(found[0])) > 1 and not _NO_FILE.match(found[0])
        }

    @cached_property
    def squeezed(self) -> str:
        return re.sub(r"[\W_]+", "", self.text.lower())

    @cached_property
    def _words(self) -> str:
        """A file that is called `download_data.R` says nothing by its name."""
        return spelt(
            _NAME.sub(lambda found: " " if found[0] in self.files else found[0], self.text)
        )

    def holds(self, words: str) -> bool:
        return bool(pattern(words).search(self._words))


def sentences(texts: Mapping[str, Sequence[Passage]]) -> Iterator[Sentence]:
    for passage in (each for passages in texts.values() for each in passages):
        yield from (Sentence(text, passage, at) for at, text in passage.sentences if text)
