"""What a format's reader hands over: text in place, with no number parsed yet."""

from dataclasses import dataclass, field

from replaudit.exhibits.document import Cell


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


@dataclass
class RawDocument:
    tables: list[RawTable] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    troubles: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
