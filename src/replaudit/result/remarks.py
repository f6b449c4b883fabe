"""A sentence about a place, which every part of an audit uses."""

from typing import Literal

from msgspec import Struct


class Remark(Struct, frozen=True, kw_only=True):
    """A sentence about a place in the study, or about the study as a whole.

    `about` marks one that depends on the paper or on the study's acceptances, not on the run alone.
    `unread` marks one that tells of a file, or a part of the paper, that could not be read.
    `advice` tells the auditor what to do about it, and is not for the authors. Nor is a remark
    `for_auditor`, which tells only how the audit went.
    """

    message: str
    file: str | None = None
    line: int | None = None
    page: int | None = None
    cell: int | None = None
    about: Literal["paper", "settings"] | None = None
    unread: bool = False
    advice: str | None = None
    for_auditor: bool = False
