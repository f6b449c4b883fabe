"""What can be shown to be harmless: the code, the names of files and columns, and common values."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property

from replaudit.privacy import known_words
from replaudit.privacy.value_counts import ValueCounts

MARK = "[withheld]"

_PLAIN_NUMBERS = ("-1", "0", "1", "2", "0.0", "1.0")
_TOKEN = re.compile(r"\d+(?:[.:/-]\d+)+|[^\W_]+")
_PATH_PART = re.compile(r"\d+(?:[.-]\d+)*|[^\W\d_]+")
_LONGEST_NAME = 300
# Other runs of digits in a file's name may identify someone. These only count files, or years.
_COUNTER = re.compile(r"\d{1,2}|(19|20)\d\d")


class Public:
    """`code` is the text of the study's code and settings. `names` are those of its files,
    columns and packages, and `sizes` its counts of rows and columns."""

    def __init__(
        self,
        code: str = "",
        names: Iterable[str] = (),
        sizes: Collection[int] = (),
        data: ValueCounts | None = None,
    ) -> None:
        self.code, self.data = code, data or ValueCounts()
        self._names, self._sizes = frozenset(names), sizes

    @cached_property
    def _tokens(self) -> frozenset[str]:
        return frozenset(_TOKEN.findall(self.code))

    @cached_property
    def _path_parts(self) -> frozenset[str]:
        return frozenset(_PATH_PART.findall(" ".join((self.code, *self._names))))

    @cached_property
    def _squeezed(self) -> str:
        return _squeezed(self.code)

    def in_code(self, text: str) -> bool:
        """As it stands, but for the spaces and quotes that an interpreter prints its own way."""
        tokens = _TOKEN.findall(text)
        if not self._tokens.issuperset(tokens):
            return False
        return len(tokens) < 2 or _squeezed(text) in self._squeezed

    def is_name(self, text: str) -> bool:
        """Of a file, a column or a package."""
        return text in self._names and not self.data.is_rare_level(text)

    def shows(self, text: str) -> bool:
        """Whether this is harmless as a whole."""
        if text in _PLAIN_NUMBERS or not _TOKEN.search(text):
            return True
        if not known_words.WORD.search(text):
            sized = text.isdecimal() and len(text) < 12 and int(text) in self._sizes
            known = sized or text in self._names or self.in_code(text)
            return (known and not self.data.is_rare(text)) or self.data.is_common(text)
        if self.in_code(text) or self.data.is_common(text):
            return True
        known = text in self._names or text in known_words.terms()
        return known and not self.data.is_rare_level(text)

    def shows_name(self, name: str) -> bool:
        """Whether a term or a column is made of harmless parts, as `soilloam` or `C(soil)[T.loam]`.

        R joins a variable and its level with nothing between them, so each cut must be tried.
        """
        if self.is_name(name) or self.shows(name):
            return True
        if len(name) > _LONGEST_NAME or not known_words.WORD.search(name):
            return False
        if self.data.is_rare_level(name):
            return False
        level = name[len(self.stem(name)) :].strip("[]_.=` ").removeprefix("T.")
        if self.data.is_rare_level(level) and not self.in_code(level):
            return False
        starts = {0}
        for start in range(len(name)):
            if start in starts:
                starts.update(self._ends(name, start))
        return len(name) in starts

    def _ends(self, name: str, start: int) -> Iterable[int]:
        if not name[start].isalnum():
            # Words side by side are a phrase, unless they are a product of columns.
            phrase = re.match(r"\w \w", name[start - 1 :]) if start else None
            if not phrase or self.is_name(name[:start].rpartition(" ")[2]):
                yield start + 1
            return
        glued = start > 0 and name[start - 1].isalnum()
        for end in range(start + 1, len(name) + 1):
            part = name[start:end]
            whole = end == len(name) or not name[end].isalnum()
            if not name[end - 1].isalnum() and not self.data.is_common(part):
                continue
            if glued:
                fits = whole and self._is_level(part)
            elif whole:
                fits = self.shows(part)
            else:
                fits = part in self._names or (not part[-1].isdigit() and self.in_code(part))
            if fits:
                yield end

    def _is_level(self, text: str) -> bool:
        return self.data.is_common(text) or (len(text) > 2 and self.shows(text))

    def stem(self, name: str) -> str:
        """The column that a term begins with, if it does."""
        call = re.match(r"([\w.]+)\(([\w.]+)\)", name)
        if call and all(map(self.shows, call.groups())):
            return call[0]
        heads = (name[:end] for end in range(min(len(name) - 1, _LONGEST_NAME), 1, -1))
        return next((head for head in heads if head in self._names and self.shows(head)), "")

    def path(self, path: str) -> str:
        """A file's name may be made from a value, so it is judged part by part."""
        if self.shows(path):
            return path
        return "".join(map(self._file_name, re.split(r"([/\\])", path)))

    def _file_name(self, name: str) -> str:
        if self.shows(name):
            return name
        stem, dot, ending = name.rpartition(".")
        if not (stem and self.shows(ending)):
            stem, dot, ending = name, "", ""
        pieces = (stem, *_TOKEN.findall(stem))
        rare = any(self.data.is_rare_level(each) and not self.shows(each) for each in pieces)
        if not rare and all(map(self._is_path_part, _PATH_PART.findall(stem))):
            return name
        return f"{MARK}{dot}{ending}"

    def _is_path_part(self, part: str) -> bool:
        return bool(_COUNTER.fullmatch(part)) or part in self._path_parts or self.shows(part)


def _squeezed(text: str) -> str:
    return re.sub(r"[\s'\"`\\]+", "", text)
