"""A LaTeX document's figures, each with its number and the pictures that it brings in."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from replaudit.exhibits.document import Figure, Picture
from replaudit.exhibits.numbers import tidy
from replaudit.exhibits.paper.captions import caption
from replaudit.exhibits.paper.latex.numbering import Numbering
from replaudit.exhibits.paper.latex.text import text
from replaudit.exhibits.paper.latex.tokens import Malformed, Stream, Token, environment, spelling
from replaudit.exhibits.paper.raw_document import unnumbered

FIGURES = {"figure", "sidewaysfigure", "wrapfigure", "SCfigure", "marginfigure", "teaserfigure"}
_INCLUDING = {"\\includegraphics", "\\includesvg", "\\epsfbox", "\\epsffile", "\\begin{overpic}"}
_BY_KEY = {"\\epsfig", "\\psfig"}
_DRAWINGS = {"tikzpicture", "pgfpicture"}
_FARTHEST_CAPTION = 8


def figures(tokens: list[Token]) -> list[Figure]:
    """The reader of the tables and the prose tells of what does not parse."""
    reader = _Reader()
    with suppress(Malformed):
        reader.read(Stream(tokens))
    return [*reader.found, *reader.uncaptioned()]


class _Reader:
    def __init__(self) -> None:
        self.numbering = Numbering("figure")
        self.folders: tuple[str, ...] = ()
        self.found: list[Figure] = []
        self.loose: list[tuple[Token, Picture]] = []
        self.waiting: Figure | None = None

    def read(self, stream: Stream) -> None:
        for token in stream:
            name, opened = token.text, environment(token)
            if name == "\\end{document}":
                return
            # Outside a figure, this one continues a table.
            if name == "\\ContinuedFloat" or self.numbering.follow(name, stream):
                continue
            if name in ("\\section", "\\chapter") and not stream.take("*"):
                self.numbering.step(name[1:])
            elif name == "\\graphicspath":
                listed = spelling(stream.argument())
                self.folders = tuple(re.findall(r"\{\"?([^{}\"]+)", listed)) or (listed,)
            elif opened.rstrip("*") in FIGURES:
                self.found += self.uncaptioned()
                self.found += self.floated(token, Stream(stream.body(opened)))
            elif name == "\\teaser":
                self.found += self.floated(token, Stream(stream.argument()))
            elif name == "\\captionof" and (head := self.head(token, stream)):
                self.loose_caption(head)
            elif picture := self.picture(token, stream):
                self.loose_picture(token, picture)

    def picture(self, token: Token, stream: Stream) -> Picture | None:
        if token.text not in _INCLUDING and token.text not in _BY_KEY:
            return None
        stream.drop("*[[")
        name = spelling(stream.argument())
        if token.text in _BY_KEY:
            name = next(iter(re.findall(r"(?:file|figure)\s*=([^,]*)", name)), "")
        name = re.sub(r"\\(?:string|detokenize)\s*|[{}\"\n]|\\(?=_)", "", name).strip()
        return Picture(name, self.folders) if name else None

    def head(self, token: Token, stream: Stream) -> Figure | None:
        starred = stream.take("*")
        if token.text == "\\captionof" and spelling(stream.argument()) != "figure":
            return None
        stream.drop("[")
        title = tidy(text(stream.argument()))
        if not starred:
            return Figure(self.numbering.next_label(), title, token.file, token.line)
        if typed := caption(title, "Figure"):
            return Figure(typed.label, typed.title, token.file, token.line)
        return unnumbered(title, token.file, token.line, ())

    def floated(self, opening: Token, stream: Stream) -> list[Figure]:
        """A float may hold several figures, whose captions all precede or all follow them."""
        heads: list[Figure] = []
        groups: list[list[Picture]] = [[]]
        panels = 0
        for token in stream:
            name = token.text
            panels += (name == "\\begin{subfigure}") - (name == "\\end{subfigure}")
            if self.numbering.follow(name, stream):
                continue
            if name in ("\\caption", "\\captionof") and not panels:
                if head := self.head(token, stream):
                    heads.append(head)
                    groups.append([])
            elif picture := self.picture(token, stream):
                groups[-1].append(picture)
            elif environment(token) in _DRAWINGS and token.file != opening.file:
                groups[-1].append(Picture(token.file))
        numbered = [at for at, head in enumerate(heads) if head.numbered]
        if len(numbered) <= 1:
            pictures = tuple(dict.fromkeys(each for group in groups for each in group))
            bare = [unnumbered("", opening.file, opening.line, ())] * bool(pictures)
            best = sorted([*heads, *bare], key=lambda head: not head.numbered)[:1]
            return [replace(head, pictures=pictures) for head in best]
        after = not groups[0]
        return [replace(heads[at], pictures=tuple(groups[at + after])) for at in numbered]

    def loose_picture(self, token: Token, picture: Picture) -> None:
        if self.waiting and _is_near(token, self.waiting):
            self.found[-1] = replace(self.waiting, pictures=(*self.waiting.pictures, picture))
            self.waiting = self.found[-1]
        else:
            self.loose.append((token, picture))

    def loose_caption(self, head: Figure) -> None:
        own = [each for each in self.loose if _is_near(each[0], head)]
        self.loose = [each for each in self.loose if each not in own]
        self.found += self.uncaptioned()
        self.found.append(replace(head, pictures=tuple(picture for _, picture in own)))
        self.waiting = None if own else head

    def uncaptioned(self) -> Iterator[Figure]:
        loose, self.loose, self.waiting = self.loose, [], None
        return (unnumbered("", token.file, token.line, [picture]) for token, picture in loose)


def _is_near(token: Token, head: Figure) -> bool:
    return token.file == head.file and abs(token.line - (head.line or 0)) <= _FARTHEST_CAPTION
