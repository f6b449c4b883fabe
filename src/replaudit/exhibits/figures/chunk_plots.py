"""The chunks of R Markdown, Quarto and Sweave that draw a paper's figures."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from replaudit.exhibits.figures.picture_files import CHUNK_PLOTS, is_picture, stem
from replaudit.grouping import grouped
from replaudit.provenance.events import Place
from replaudit.study.documents.chunks import Chunk, chunks
from replaudit.study.folder import Study
from replaudit.study.inputs.text import read_lines
from replaudit.words.lists import spelt

_KNITTED = re.compile(r"(.+?)(?:(?:-output)?-(\d{1,3}))?")
_CAPTION = re.compile(r"\\caption(?:\[[^]]*\])?\{((?:[^{}]|\{[^{}]*\})*)")
# One text, or the parts of a path as `here("figures", "map.png")` takes them.
_TEXTS = re.compile(r"""(?:(?:here|file\.path)\((?:\s*["'][^"']*["']\s*,)*\s*)?["'][^"']*["']""")
_LAST_NUMBER = re.compile(r" \d{1,3}$")
_FARTHEST_LINE = 8
_FEWEST_CAPTION_WORDS, _MOST_CAPTION_WORDS = 3, 25


@dataclass(frozen=True)
class Plot:
    """`place` is the chunk's first fence, and `number` counts the chunk's plots.

    A chunk that `includes` pictures draws nothing, and only shows what was made elsewhere.
    """

    place: Place
    number: int = 1
    includes: tuple[str, ...] = ()

    @property
    def file(self) -> str:
        """Where the R recorder puts it."""
        return f"{CHUNK_PLOTS}/{self.place.file}/{self.place.line}-{self.number}.pdf"


@dataclass(frozen=True)
class _Chunk:
    place: Place
    label: str
    caption: str
    includes: tuple[str, ...] = ()

    @property
    def plot(self) -> Plot:
        return Plot(self.place, includes=self.includes)


class ChunkPlots:
    def __init__(self, study: Study) -> None:
        self._study = study

    def of_file(self, file: str, paper: str) -> Plot | None:
        """knitr names a plot after its chunk, and the folder often after the document."""
        if not (named := _KNITTED.fullmatch(stem(file))):
            return None
        # Sweave puts the document's name first, and neither it nor an old knitr counts the plots.
        names = spelt(named[1]), spelt(named[1].removeprefix(f"{_name(paper)}-"))
        drawing = (each for each in self._chunks if not each.includes)
        fitting = [each for each in drawing if spelt(each.label.lower()) in names]
        if not named[2]:
            fitting = [each for each in fitting if each.caption or names[0] != names[1]]
        holder = re.search(r"([^/]+)_files/", file)
        if holder or named[1].startswith("unnamed-chunk"):
            document = holder[1].lower() if holder else _name(paper)
            fitting = [each for each in fitting if _name(each.place.file) == document]
        best = self._nearest(fitting, paper)
        return Plot(best[0].place, int(named[2] or 1)) if len(best) == 1 else None

    def of_captions(self, captions: Sequence[str], paper: str) -> dict[int, Plot]:
        """By each caption's position. In the document that the paper was knitted from, even a
        short caption counts, and figures that share one stand in the order of their chunks."""
        found: dict[int, Plot] = {}
        known = {each.caption for each in self._chunks}
        # In a PDF, the page's number may run on from a caption at its foot.
        openings = [o if o in known else _LAST_NUMBER.sub("", o) for o in map(_opening, captions)]
        for words, same in grouped(range(len(captions)), openings.__getitem__).items():
            best = self._nearest([each for each in self._chunks if each.caption == words], paper)
            files = {each.place.file for each in best}
            if words and len(best) == len(same) and [*map(_name, files)] == [_name(paper)]:
                found |= {at: chunk.plot for at, chunk in zip(same, best, strict=True)}
            elif len(best) == 1 and len(words.split()) >= _FEWEST_CAPTION_WORDS:
                found |= dict.fromkeys(same, best[0].plot)
        return found

    def _nearest(self, fitting: list[_Chunk], paper: str) -> list[_Chunk]:
        """Drafts of a paper have the same chunks."""

        def nearness(chunk: _Chunk) -> tuple[bool, bool, bool]:
            file = chunk.place.file
            beside = posixpath.dirname(file) == posixpath.dirname(paper)
            return _name(file) == _name(paper), beside, file in self._study.reached

        nearest = max(map(nearness, fitting), default=None)
        return [each for each in fitting if nearness(each) == nearest]

    @cached_property
    def _chunks(self) -> list[_Chunk]:
        documents = (f for f in self._study.code if f.lower().endswith((".rmd", ".qmd", ".rnw")))
        return [chunk for file in documents for chunk in self._chunks_of(file)]

    def _chunks_of(self, file: str) -> Iterator[_Chunk]:
        unnamed = count(1)
        lines = read_lines(self._study.root / file)
        for chunk in chunks(lines, file.lower().endswith(".rnw")):
            label = chunk.options.get("label", "").strip("\"'") or f"unnamed-chunk-{next(unnamed)}"
            code = " ".join(line.partition("#")[0] for line in chunk.body)
            _, shows, arguments = code.partition("include_graphics")
            paths = (re.findall(r"[\"']([^\"']*)[\"']", e) for e in _TEXTS.findall(arguments))
            includes = tuple(filter(is_picture, map("/".join, paths)))
            if includes or not shows:
                caption = _opening(" ".join(chunk.texts("fig.cap")) or _float_caption(lines, chunk))
                yield _Chunk(Place(file, chunk.start + 1), label, caption, includes)


def _float_caption(lines: Sequence[str], chunk: Chunk) -> str:
    """Of the figure that Sweave's authors wrap around a chunk."""
    below = " ".join(lines[chunk.end + 1 : chunk.end + 1 + _FARTHEST_LINE])
    above = " ".join(lines[max(chunk.start - _FARTHEST_LINE, 0) : chunk.start])
    _, opened, before = above.rpartition("\\begin{figure")
    if not opened or "\\end{figure" in before:
        return ""
    found = _CAPTION.search(before + below.partition("\\end{figure")[0])
    return found[1] if found else ""


def _name(file: str) -> str:
    return posixpath.splitext(posixpath.basename(file))[0].lower()


def _opening(caption: str) -> str:
    plain = re.sub(r"\\+label\{[^}]*\}|\\+[a-zA-Z]+|[{}]", "", caption)
    return " ".join(spelt(plain).split()[:_MOST_CAPTION_WORDS])
