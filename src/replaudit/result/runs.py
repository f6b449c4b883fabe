"""How each script's rerun went, and what it ran in."""

from typing import Literal

from msgspec import Struct

from replaudit.result.remarks import Remark

RunStatus = Literal["ok", "failed", "timeout", "interrupted", "skipped"]


class Run(Struct, frozen=True, kw_only=True):
    """One script's rerun. `cause` says why it is not `ok`; `log` is relative to the audit.

    `failures` has each cause of failed statements, the first of which gives `cause` and `line`.
    """

    script: str
    language: str
    status: RunStatus
    seconds: float = 0.0
    cause: str | None = None
    line: int | None = None
    log: str | None = None
    failures: tuple[Remark, ...] = ()


class Environment(Struct, frozen=True, kw_only=True):
    """An interpreter that ran the study, and the versions of the packages that it loaded."""

    language: str
    version: str
    packages: dict[str, str] = {}
