"""The paper's tables, each number with its source."""

from typing import Literal

from msgspec import Struct

TableStatus = Literal["matched", "close", "differs", "no-source", "inconclusive"]
CellStatus = Literal["matched", "close", "differs", "shipped", "unmatched"]


class Match(Struct, frozen=True, kw_only=True):
    """One number of a paper's table, traced back: output, line, model, data.

    `value` is the output's. `shipped` means that only a file which the rerun did not write has the
    number. `note` says how the two were reconciled, or how they differ. `in_output` says that
    `file` and `line` are a place in the output itself, as no code is known to have written it.
    `differs_in` is given where the stars are wrong, and says whether the digits are too.
    """

    text: str
    status: CellStatus
    value: float | None = None
    output: str | None = None
    file: str | None = None
    line: int | None = None
    model: str | None = None
    data: str | None = None
    node: str | None = None
    note: str | None = None
    in_output: bool = False
    differs_in: tuple[Literal["digits", "stars"], ...] = ()


class TableCell(Struct, frozen=True, kw_only=True, omit_defaults=True):
    text: str = ""
    span: int = 1
    heading: bool = False
    matches: tuple[Match, ...] = ()


class Table(Struct, frozen=True, kw_only=True):
    """A table of the paper. `cells` counts its numbers, and `matched` those with an equal source.

    `reproduced` says that the sources are the rerun's, and not shipped files. `reason` explains
    any status but `matched`.
    """

    label: str
    caption: str
    file: str
    line: int | None = None
    page: int | None = None
    status: TableStatus
    cells: int
    matched: int
    reproduced: bool
    sources: tuple[str, ...] = ()
    reason: str | None = None
    notes: str = ""
    header_rows: int = 0
    rows: tuple[tuple[TableCell, ...], ...] = ()
