"""How each script's rerun went, and what it ran in."""

from typing import Literal

from msgspec import Struct

from replaudit.result.remarks import Remark

RunStatus = Literal["ok", "failed", "timeout", "interrupted", "skipped"]
Owner = Literal["authors", "auditor", "earlier"]
Excuse = Literal["aside", "versions"]
FailureKind = Literal[
    "file", "package", "program", "network", "arguments", "machine", "version", "session",
    "time", "memory", "limit", "exit", "encoding", "error",
]  # fmt: skip


class Failure(Remark, frozen=True, kw_only=True):
    """A statement that failed, or a limit that stopped a script.

    `subject` names the package, program or file that is missing.
    `followers` are the places that failed in its wake, and `went_on` says that later code was seen
    to run. One that is owned by an `earlier` failure `follows` from the one at that place.
    Audits of earlier releases have no `owner`. The authors need not mend one of theirs that has an
    `excuse`: its code lies `aside` from the paper, or other `versions` of software may spare it.
    """

    kind: FailureKind = "error"
    owner: Owner | None = None
    subject: str | None = None
    followers: tuple[str, ...] = ()
    follows: str | None = None
    went_on: bool = False
    excuse: Excuse | None = None

    @property
    def package(self) -> str | None:
        return self.subject if self.kind == "package" else None


class Run(Struct, frozen=True, kw_only=True):
    """One script's rerun. `cause` says why it is not `ok`; `log` is relative to the audit.

    `failures` has each cause of failed statements. `cause` and `line` are those of the limit that
    stopped it, or else of the first failure. `peak_memory` is in bytes, with all its processes.
    One that is `superseded` was passed over on purpose, as earlier work.
    """

    script: str
    language: str
    status: RunStatus
    seconds: float = 0.0
    peak_memory: int | None = None
    cause: str | None = None
    line: int | None = None
    log: str | None = None
    failures: tuple[Failure, ...] = ()
    superseded: bool = False


class ScriptOutcome(Struct, frozen=True, kw_only=True):
    """How one of the study's scripts fared, whether it was started by itself or by another.

    One that another started has its `seconds` over all its runs, if it got to an end, and the
    `peak_memory` of its own process. `went_on` says that it was seen to run past its first failure.
    """

    script: str
    status: RunStatus
    started_by: str | None = None
    seconds: float | None = None
    peak_memory: int | None = None
    went_on: bool = False


class Environment(Struct, frozen=True, kw_only=True):
    """An interpreter that ran the study, and the versions of the packages that it loaded."""

    language: str
    version: str
    packages: dict[str, str] = {}
