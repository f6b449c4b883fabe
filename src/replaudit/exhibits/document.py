"""What a reader finds in a document, whatever its format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Number:
    """A number as printed, which stands for all values within `half` of `value`.

    `text` is its own spelling, without brackets or stars. "12.5%" has the value 12.5.
    """

    text: str
    value: float
    half: float
    stars: int = 0
    bracketed: bool = False
    percent: bool = False
    bound: Literal["", "<", ">"] = ""


@dataclass(frozen=True)
class Cell:
    """Words have no `numbers`, even with digits in them, as "Model 2" or "Iraq 2004".

    A cell over several columns has their count as `span`, and is followed by cells of span 0.
    `file` is known in LaTeX, which may bring each row in from another.
    """

    text: str = ""
    numbers: tuple[Number, ...] = ()
    span: int = 1
    line: int | None = None
    page: int | None = None
    file: str = ""


@dataclass(frozen=True)
class Grid:
    """Rows of equal length. The first rows head the columns, and the first columns label rows."""

    rows: tuple[tuple[Cell, ...], ...]
    header_rows: int
    label_columns: int


@dataclass(frozen=True)
class Table:
    """`label` is "Table 2", or empty without a caption. `legend` maps a count of stars to its p.

    `line` or `page` is the caption's, in `file`. A table of LaTeX that is not `numbered` is
    labelled by its place, as "Table at paper.tex:40".
    """

    label: str
    caption: str
    grid: Grid
    file: str
    line: int | None = None
    page: int | None = None
    notes: str = ""
    legend: Mapping[int, float] = field(default_factory=dict)
    numbered: bool = True


@dataclass(frozen=True)
class Picture:
    """The paper gives a file's `name`, to be sought in `folders` too, or embeds its `content`.

    `title` is its alternative text.
    """

    name: str = ""
    folders: tuple[str, ...] = ()
    content: bytes = field(default=b"", repr=False)
    title: str = ""


@dataclass(frozen=True)
class Figure:
    """Labelled and placed as a table is. One of a PDF has no `pictures`, as they are its page's.

    `opening` is then the start of its caption as printed, by which it is found on that page.
    """

    label: str
    caption: str
    file: str
    line: int | None = None
    page: int | None = None
    pictures: tuple[Picture, ...] = ()
    numbered: bool = True
    opening: str = ""


@dataclass(frozen=True)
class Sentence:
    """Prose with numbers in it. Each number comes with its offset in `text`.

    `previous` is the sentence before it in its paragraph.
    """

    text: str
    numbers: tuple[tuple[int, Number], ...]
    file: str
    line: int | None = None
    page: int | None = None
    previous: str = ""


@dataclass(frozen=True)
class Document:
    """`files` are all that were read for it. `troubles` name the parts that could not be read.

    `path` is where it lies, which may be outside the study.
    """

    file: str
    files: tuple[str, ...]
    tables: tuple[Table, ...] = ()
    sentences: tuple[Sentence, ...] = ()
    troubles: tuple[str, ...] = ()
    figures: tuple[Figure, ...] = ()
    path: Path | None = field(default=None, compare=False)


class Unreadable(Exception):
    """A file cannot be read. The message names it, the cause and the next step."""
