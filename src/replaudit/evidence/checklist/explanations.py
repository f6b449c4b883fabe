"""What the README and the code's comments say of a file that is not in the package.

A sentence that names absent data speaks of those alone. One that names none speaks of its
paragraph and of the list below it, and may speak of its section or of all the data.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from replaudit.evidence.checklist.package import Package, stem
from replaudit.evidence.checklist.readme_sentences import ADDRESS, Sentence
from replaudit.grouping import grouped
from replaudit.result.checklist import Absence, Mention
from replaudit.study.source.file_use import FileUse
from replaudit.study.source.script import language_of
from replaudit.words.lists import holds

_REASONS: dict[str, Absence] = {
    "file_restricted": "restricted",
    "file_download": "download",
    "data_archive": "download",
    "file_omitted": "unsure",
}
_NOT_PROVIDED = re.compile(r"\|\s*(no|false)\s*(\||$)", re.I)
_COMMENT = re.compile(r"(?:^\s*[*%]|#|(?<!:)//)(.*)")
_LINES_ABOVE = 8
_SHORTEST_STEM = 6


class Explanation(NamedTuple):
    status: Absence
    place: Mention | None = None


class Explanations:
    def __init__(self, package: Package, sentences: Sequence[Sentence]) -> None:
        self._package, self._sentences = package, sentences
        self._whole_text = " ".join(sentence.squeezed for sentence in sentences)
        self.in_passage = grouped(sentences, lambda sentence: sentence.passage)

    def named(self, name: str, reads: Sequence[FileUse]) -> Explanation | None:
        """What is said with the file's name, or with that of its folder."""
        naming = list(self._naming(name))
        for sentence in naming:
            if found := self._reasons.get(sentence):
                return found
            if ADDRESS.search(sentence.text):
                return Explanation("download", sentence.place)
        if language_of(name):
            return None
        passages = dict.fromkeys(p for s in naming for p in (s.passage, s.passage.lead) if p)
        for sentence in (each for passage in passages for each in self.in_passage[passage]):
            if sentence in self._open:
                return self._open[sentence]
        folders = {f"{use.folder}/" for use in reads if not self._package.has_data_in(use.folder)}
        for sentence, found in self._open.items():
            if any(folder in sentence.text.lower() for folder in folders - {"/", "./", "../"}):
                return found
        comment = next(filter(None, map(self._commented, reads)), None)
        return next(filter(None, map(self._locked_away, reads)), comment)

    def _locked_away(self, read: FileUse) -> Explanation | None:
        """Its folder is named for data that cannot be shared, and none of them is shipped. Or
        the script is named for taking out what cannot be."""
        locked = holds(read.folder, "restricted_folder")
        if (locked and not self._package.has_data_in(read.folder)) or holds(
            read.file.rpartition("/")[2], "anonymising_script"
        ):
            return Explanation("restricted", self._package.mention(read.file, read.line))
        return None

    def in_section(self, name: str) -> Explanation | None:
        sections = {sentence.section for sentence in self._naming(name)}
        return next((_unsure(each) for each in self._open if each.section in sections), None)

    @cached_property
    def general(self) -> Explanation | None:
        """The README says that some data are not in the package, and not which files they are."""
        if any(sentence.holds("all_data_included") for sentence in self._sentences):
            return None
        particular = {
            passage
            for sentence in filter(self._names_absent_data, self._sentences)
            for passage in (sentence.passage, sentence.passage.lead)
        }
        for sentence in self._open:
            lead = self.in_passage.get(sentence.passage.lead or sentence.passage, [])
            of_data = any(each.holds("readme_data") for each in (sentence, *lead))
            if of_data and sentence.passage not in particular:
                return _unsure(sentence)
        return None

    @cached_property
    def _reasons(self) -> dict[Sentence, Explanation]:
        found = {each: _reason(each.holds, each.place) for each in self._sentences}
        found |= {each: _unsure(each) for each in found if not found[each] and _hints(each)}
        return {sentence: reason for sentence, reason in found.items() if reason}

    @cached_property
    def _open(self) -> dict[Sentence, Explanation]:
        return {s: reason for s, reason in self._reasons.items() if not self._names_absent_data(s)}

    def _names_absent_data(self, sentence: Sentence) -> bool:
        return any(not (language_of(name) or self._package.holds(name)) for name in sentence.files)

    def _naming(self, name: str) -> Iterator[Sentence]:
        """A long name is also known without its ending."""
        if (own := stem(name)) not in self._whole_text:
            return
        whole = re.compile(rf"(?<![^\W_]){re.escape(name)}", re.I)
        telling = len(own) >= _SHORTEST_STEM and not name.partition(".")[0].isalpha()
        for sentence in self._sentences:
            if own in sentence.squeezed and (telling or whole.search(sentence.text)):
                yield sentence

    def _commented(self, read: FileUse) -> Explanation | None:
        """Only a comment on its line, or with no code between, is surely about it."""
        lines, adjoins = self._package.lines(read.file), True
        for line in range(read.line, max(read.line - _LINES_ABOVE, 0), -1):
            comment = _COMMENT.search(text := lines[line - 1])
            code = text[: comment.start()] if comment else text
            adjoins &= line == read.line or not code.strip()
            if comment and (adjoins or not code.strip()):
                place = self._package.mention(read.file, line)
                found = _reason(partial(holds, comment[1]), place)
                if found or ADDRESS.search(comment[1]):
                    return found if found and adjoins else Explanation("unsure", place)
        return None


def _hints(sentence: Sentence) -> bool:
    """A table marks it as not provided, or it sends the reader to an address for data."""
    points = ADDRESS.search(sentence.text) and sentence.holds("pointer_to_data")
    return bool(points or _NOT_PROVIDED.search(sentence.text))


def _unsure(sentence: Sentence) -> Explanation:
    return Explanation("unsure", sentence.place)


def _reason(says: Callable[[str], bool], place: Mention) -> Explanation | None:
    return next(
        (Explanation(status, place) for name, status in _REASONS.items() if says(name)), None
    )
