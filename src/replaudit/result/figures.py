"""The paper's figures, each with the files that hold it and the code that saves them."""

from typing import Literal

from msgspec import Struct

FigureStatus = Literal["identical", "written", "empty", "not-written", "not-saved", "no-code"]
"""`written` is left to the eye. The code of one that is `not-saved` draws it, and saves no file."""

OUTCOMES: dict[FigureStatus, str] = {
    "identical": "written again, identical",
    "written": "written again, to compare by eye",
    "empty": "written again, but blank",
    "not-written": "not written again",
    "not-saved": "not saved by its code",
    "no-code": "no code found",
}

FigureEvidence = Literal[
    "path", "copy", "same-name", "chunk", "picture", "lettering", "numbered-file", "comment"
]
"""A step from a figure to its file, or from that to the code's output."""


class Picture(Struct, frozen=True, kw_only=True):
    """`file` is absent if the paper embeds the picture, or a chunk drew it.

    `path` leads from the audit's folder to a preview, which lies under `written/`. Without one,
    `cause` says why.
    """

    file: str | None = None
    path: str | None = None
    cause: str | None = None
    pages: int = 1


class CodeLine(Struct, frozen=True, kw_only=True):
    file: str
    line: int | None = None
    cell: int | None = None


class FigurePart(Struct, frozen=True, kw_only=True):
    """One picture of a figure. `file` is the paper's, and `output` the one that the code saves.

    `writer` saves it, in a function that `caller` may have called. The rerun showed that line if
    it is `recorded`, and otherwise it was read from the source. `note` explains the status.
    """

    status: FigureStatus
    evidence: tuple[FigureEvidence, ...] = ()
    file: str | None = None
    output: str | None = None
    writer: CodeLine | None = None
    caller: CodeLine | None = None
    recorded: bool = False
    note: str | None = None
    shipped: Picture | None = None
    new: Picture | None = None

    @property
    def outcome(self) -> str:
        return OUTCOMES[self.status]


class Figure(Struct, frozen=True, kw_only=True):
    """`file` and `line` or `page` place its caption. Its `status` is the least of its parts'."""

    label: str
    caption: str = ""
    file: str = ""
    line: int | None = None
    page: int | None = None
    status: FigureStatus = "no-code"
    parts: tuple[FigurePart, ...] = ()

    @property
    def outcome(self) -> str:
        return OUTCOMES[self.status]
