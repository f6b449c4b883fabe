"""What a format's reader hands over: text in place, with no number parsed yet."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from replaudit.exhibits.document import Cell, Figure, Picture


@dataclass
class RawTable:
    """`floats` says that LaTeX was told it is a table, where a bare tabular may be mere layout."""

    rows: list[list[Cell]]
    file: str
    label: str = ""
    caption: str = ""
    notes: str = ""
    line: int | None = None
    page: int | None = None
    floats: bool = False
    numbered: bool = True

    @property
    def place(self) -> str:
        where = f", line {self.line}" if self.line else f", page {self.page}" if self.page else ""
        return f"{self.label or 'A table'} ({self.file}{where})"


@dataclass(frozen=True)
class Passage:
    """A paragraph or heading. It keeps the source's line ends, and `line` is its first line."""

    text: str
    file: str
    line: int | None = None
    page: int | None = None
    heading: bool = False
    pictures: tuple[Picture, ...] = ()


@dataclass
class RawDocument:
    tables: list[RawTable] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    troubles: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)


def unnumbered(caption: str, file: str, line: int | None, pictures: Iterable[Picture]) -> Figure:
    label = f"Figure at {file}:{line}"
    return Figure(label, caption, file, line, pictures=tuple(pictures), numbered=False)
