"""A package's READMEs as lines of text, whatever their format."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path

from replaudit.evidence.checklist.package import Package, ending
from replaudit.exhibits.document import Unreadable
from replaudit.exhibits.file_text import content, text_of
from replaudit.exhibits.limits import MOST_DOCUMENT_BYTES
from replaudit.exhibits.paper.preview import page_texts
from replaudit.result.checklist import Mention
from replaudit.study.readmes import is_readme
from replaudit.words.lists import spelt

# The plainest comes first.
_ENDINGS = (
    *("md", "markdown", "txt", "", "rst", "org", "rmd", "qmd", "tex", "html", "htm", "docx"),
    *("pdf", "rtf", "doc", "odt", "pages"),
)
_MOST_FILES = 40
_MOST_PAGES = 100
_MOST_CHARACTERS = 500_000
_LONGEST_HEADING = 7
_ITEM = re.compile(r"\s*([-*+•|├└│]|\d+[.)]\s|\\item)")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[a-z]\.[a-z]\.)\s+|\n(?=[ `*]*[\w/-]+\.\w+[`*]*(:| +-))"
)
_RULE = re.compile(r"\s*([-=~^_*])\1{2,}\s*")
_RTF_CONTROL = re.compile(r"\{\\(?:\*|fonttbl|colortbl)[^{}]*\}|\\'\w\w|\\[a-z]+-?\d* ?|[{}]")


@dataclass(eq=False)
class Passage:
    """A heading, a paragraph, or an item of a list or table, which its `lead` introduces."""

    lines: list[tuple[Mention, str]] = field(default_factory=list)
    is_heading: bool = False
    section: int = 0
    lead: "Passage | None" = None

    @cached_property
    def text(self) -> str:
        return "\n".join(text for _, text in self.lines)

    @cached_property
    def words(self) -> str:
        return spelt(self.text)

    @cached_property
    def sentences(self) -> list[tuple[int, str]]:
        """Each with its offset. A line that begins with a file's name is taken for one too."""
        starts = [0, *(found.end() for found in _SENTENCE_END.finditer(self.text))]
        return [(at, self.text[at:end]) for at, end in pairwise([*starts, len(self.text)])]

    def place(self, offset: int = 0) -> Mention:
        """Of a character of its text."""
        return self.lines[bisect_right(self._ends, offset)][0]

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate(len(text) + 1 for _, text in self.lines))


def readme_files(package: Package) -> list[str]:
    """The one nearest to the top comes first."""
    found = [
        file
        for file in package.files
        if ending(file) in _ENDINGS and not re.search(r"(^|/)\.[^/]", file) and is_readme(file)
    ]
    return sorted(
        found, key=lambda file: (file.count("/"), _ENDINGS.index(ending(file)), len(file))
    )


def read_readmes(package: Package, files: list[str]) -> dict[str, list[Passage]]:
    """One that cannot be read has no passages."""
    found = {}
    for file in files[:_MOST_FILES]:
        try:
            found[file] = list(_passages(_lines(package.study.root / file, file)))
        except Unreadable:
            found[file] = []
    return found


def _lines(path: Path, file: str) -> Iterator[tuple[Mention, str]]:
    kind = ending(file)
    if kind in ("doc", "odt", "pages"):
        return
    if kind == "pdf":
        for page, text in enumerate(_pages(content(path, file, MOST_DOCUMENT_BYTES)), 1):
            yield from ((Mention(file=file, page=page), line) for line in text.splitlines())
    elif kind in _CONVERTERS:
        text = _CONVERTERS[kind](path, file)[:_MOST_CHARACTERS]
        yield from ((Mention(file=file), line) for line in text.splitlines())
    else:
        lines = text_of(path, file)[:_MOST_CHARACTERS].replace("\\_", "_").split("\n")
        yield from ((Mention(file=file, line=at), line) for at, line in enumerate(lines, 1))


def _pages(pdf: bytes) -> Iterator[str]:
    import pypdfium2  # type: ignore[import-untyped]

    try:
        with closing(pypdfium2.PdfDocument(pdf)) as document:
            yield from (text[:_MOST_CHARACTERS] for text in page_texts(document, _MOST_PAGES))
    except pypdfium2.PdfiumError as error:
        raise Unreadable(str(error)) from error


def _word(path: Path, file: str) -> str:
    from replaudit.exhibits.paper.docx_file import read_word

    document = read_word(content(path, file, MOST_DOCUMENT_BYTES), file)
    blocks = ["# " * each.heading + each.text for each in document.passages]
    for table in document.tables:
        rows = ("| " + " | ".join(cell.text for cell in row) for row in table.rows)
        blocks.append("\n".join([table.caption, *rows, table.notes]))
    return "\n\n".join(blocks)


def _html(path: Path, file: str) -> str:
    """The paper's reader leaves out what is preformatted, as commands and versions are."""
    from bs4 import BeautifulSoup, ParserRejectedMarkup

    marks = {"p": "\n\n", "pre": "\n\n", "br": "\n", "li": "\n- ", "tr": "\n", "td": "| "}
    marks |= dict.fromkeys(("h1", "h2", "h3", "h4"), "\n\n# ")
    try:
        soup = BeautifulSoup(f"<div>{text_of(path, file)}</div>", "html.parser")
    except ParserRejectedMarkup as error:
        raise Unreadable(str(error)) from error
    for tag in soup.find_all(list(marks)):
        tag.insert(0, marks[tag.name])
    return soup.get_text()


def _rich_text(path: Path, file: str) -> str:
    lines = re.split(r"\\(?:par\b|line\b|row\b|\n)", text_of(path, file))
    return "\n".join(_RTF_CONTROL.sub("", line).replace("\n", "") for line in lines)


_CONVERTERS = {"docx": _word, "html": _html, "htm": _html, "rtf": _rich_text}


def _passages(found: Iterator[tuple[Mention, str]]) -> Iterator[Passage]:
    lines = list(found)
    section, fenced = 0, False
    lead: Passage | None = None
    current: Passage | None = None
    for at, (place, text) in enumerate(lines):
        fence = text.lstrip().startswith("```")
        fenced ^= fence
        if fence or not text.strip() or _RULE.fullmatch(text):
            current = None
            continue
        underlined = any(_RULE.fullmatch(below) for _, below in lines[at + 1 : at + 2])
        if not fenced and (underlined or _is_heading(text, begins=not current or bool(place.page))):
            section, current = section + 1, None
            yield (lead := Passage([(place, text)], True, section))
        elif fenced or _ITEM.match(text):
            yield (current := Passage([(place, text)], False, section, lead))
        elif current:
            current.lines.append((place, text))
        else:
            yield (lead := (current := Passage([(place, text)], False, section)))


def _is_heading(text: str, begins: bool) -> bool:
    """In plain text and in a PDF, a heading is a short line that is no sentence."""
    if re.match(r"#+ ?\w|\\(sub)*section", text):
        return True
    bare = re.fullmatch(r"\s*(?:\*\*)?(?:[\dIVX]+[.)]? )?[A-ZÉ][^\d.,:;()]*:?(?:\*\*)?:?\s*", text)
    return begins and bool(bare) and len(text.split()) <= _LONGEST_HEADING
