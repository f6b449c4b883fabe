"""The files that the code or the README names, and that the package does not hold.

The authors are asked for one that is `lacking`, so any doubt gives it another status.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from operator import itemgetter

from replaudit.evidence.checklist.explanations import Explanation, Explanations
from replaudit.evidence.checklist.other_origins import OtherOrigins
from replaudit.evidence.checklist.package import Package, ending, identity, stem
from replaudit.evidence.checklist.readme_sentences import Sentence, sentences
from replaudit.evidence.checklist.readme_text import Passage
from replaudit.grouping import grouped
from replaudit.result.checklist import AbsentFile, Mention
from replaudit.study.order import roles
from replaudit.study.source.file_use import FileUse
from replaudit.study.source.script import language_of
from replaudit.words.lists import holds

_PLAIN_NAME = re.compile(r"\w[^*?|<>\n=$^]*\.[A-Za-z]\w{0,7}")
_MOST_PLACES = 5
_SEVERAL = 4
_SHORTEST_PART = 5
_ALIKE = 0.7
_MOST_COMPARED = 500
_UNSURE = Explanation("unsure")


@dataclass
class _Wanted:
    name: str
    reads: list[FileUse] = field(default_factory=list)
    told: list[Sentence] = field(default_factory=list)
    places: dict[Mention, None] = field(default_factory=dict)

    @property
    def folders(self) -> set[str]:
        return {use.folder for use in self.reads if use.folder.strip(".*")}


def absent_files(
    package: Package, texts: Mapping[str, Sequence[Passage]], seen: Collection[str]
) -> tuple[AbsentFile, ...]:
    """`seen` are the files that the rerun read or wrote."""
    return tuple(_Search(package, texts, seen).absent())


class _Search:
    def __init__(
        self, package: Package, texts: Mapping[str, Sequence[Passage]], seen: Collection[str]
    ) -> None:
        self._package, self._sentences = package, list(sentences(texts))
        self._said = Explanations(package, self._sentences)
        self._origins = OtherOrigins(package, seen)
        self._main = next(iter(texts), "")
        self._unread = bool(texts) and not texts[self._main]
        spaced = (use.name for use in package.uses if " " in use.name)
        self._all_names = "".join("{}.{}\n".format(*identity(n)) for n in (*package.names, *spaced))

    def absent(self) -> Iterator[AbsentFile]:
        wanted = [each for each in self._wanted() if not self._origins.is_written(each.name)]
        left_out = {stem(name): place for name, place in self._origins.left_out.items()}
        accounted = [self._accounted(each, left_out) for each in wanted]
        # What is said of one file may go for the rest of a folder of which nothing is shipped.
        withheld = {
            folder: Explanation("unsure", found.place)
            for each, found in zip(wanted, accounted, strict=True)
            if found and found.status in ("restricted", "download")
            for folder in each.folders
            if not self._package.has_data_in(folder)
        }
        for each, found in zip(wanted, accounted, strict=True):
            found = found or next(
                (withheld[f] for f in sorted(each.folders & withheld.keys())), None
            )
            status, place = found or self._doubt(each) or Explanation("lacking")
            named = tuple(each.places)[:_MOST_PLACES]
            yield AbsentFile(name=each.name, status=status, named=named, explained=place)
        listed = {stem(each.name) for each in wanted}
        for name, place in self._origins.left_out.items():
            if stem(name) not in listed and not self._package.holds(name):
                yield AbsentFile(name=name, status="left-out", named=(), explained=place)

    def _wanted(self) -> Iterator[_Wanted]:
        found: dict[tuple[str, str], _Wanted] = {}
        for use in self._package.uses:
            if use.verb == "reads" and _PLAIN_NAME.fullmatch(use.name) and not use.is_remote:
                each = found.setdefault(identity(use.name), _Wanted(use.name))
                each.reads.append(use)
                each.places[self._package.mention(use.file, use.line)] = None
        for sentence in self._sentences:
            for name, place in sentence.files.items():
                each = found.setdefault(identity(name), _Wanted(name))
                each.told.append(sentence)
                each.places[place] = None
        for key, each in found.items():
            if self._package.holds(each.name):
                continue
            # In prose, a name with a space or a line break in it is known only by its end.
            if each.reads or "{}.{}\n".format(*key) not in self._all_names:
                yield each

    def _accounted(self, wanted: _Wanted, left_out: Mapping[str, Mention]) -> Explanation | None:
        name = wanted.name
        if stem(name) in left_out:
            return Explanation("left-out", left_out[stem(name)])
        if place := self._origins.converted(name):
            return Explanation("converted", place)
        if place := self._origins.downloaded(name):
            return Explanation("download", place)
        said = self._said.named(name, wanted.reads)
        # Beside the name of a script, such words are most often about its data.
        return Explanation("unsure", said.place) if said and language_of(name) else said

    def _doubt(self, wanted: _Wanted) -> Explanation | None:
        name = wanted.name
        if self._origins.may_be_had(name, wanted.reads) or not self._is_needed(wanted):
            return _UNSURE
        if self._unread:
            return Explanation("unsure", Mention(file=self._main))
        # Code that is kept among the data comes with them, as an archive's extracts do.
        among_data = any(holds(use.path.rpartition("/")[0], "readme_data") for use in wanted.reads)
        if language_of(name) and not among_data:
            return None
        return self._said.in_section(name) or self._said.general

    def _is_needed(self, wanted: _Wanted) -> bool:
        if wanted.reads:
            return not all(use.guarded or self._is_aside(use.file) for use in wanted.reads)
        if self._is_misnamed(wanted.name) or {s.section for s in wanted.told} <= self._other_work:
            return False
        words = ("file_elsewhere",) if language_of(wanted.name) else ("file_elsewhere", "file_made")
        leads = (self._said.in_passage[s.passage.lead][-1] for s in wanted.told if s.passage.lead)
        near = (*wanted.told, *leads)
        in_main = any(sentence.place.file == self._main for sentence in wanted.told)
        return in_main and not any(sentence.holds(each) for sentence in near for each in words)

    def _is_misnamed(self, name: str) -> bool:
        """A README may give a name in short or with a slip, for a file that it names nowhere."""
        own, others = stem(name), self._untold.get(ending(name), [])
        short = len(own) >= _SHORTEST_PART and any(own in other for other in others)
        return short or bool(get_close_matches(own, others[:_MOST_COMPARED], 1, _ALIKE))

    @cached_property
    def _untold(self) -> dict[str, list[str]]:
        told = {identity(name) for sentence in self._sentences for name in sentence.files}
        rest = sorted(set(map(identity, self._package.names)) - told)
        return {end: [own for own, _ in keys] for end, keys in grouped(rest, itemgetter(1)).items()}

    @cached_property
    def _other_work(self) -> set[tuple[str, int]]:
        """Sections that name several scripts, and none that is here, are about others' code."""
        scripts = {
            section: {name for each in own for name in each.files if language_of(name)}
            for section, own in grouped(self._sentences, lambda each: each.section).items()
        }
        foreign = {s: n for s, n in scripts.items() if n and not any(map(self._package.holds, n))}
        return set(foreign) if len(set[str]().union(*foreign.values())) >= _SEVERAL else set()

    def _is_aside(self, file: str) -> bool:
        study = self._package.study
        source, is_draft = study.sources.get(file), file in study.reasons or roles.shelf_of(file)
        return bool(is_draft or (source and roles.is_spare(file, source)))
