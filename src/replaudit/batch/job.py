"""One package of a batch, and what is kept on disk of how its audit ended."""

import hashlib
import json
import os
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from replaudit.pipeline import audit_folder, saved_audit
from replaudit.refusal import Refusal
from replaudit.study.inputs import tree
from replaudit.study.inputs.digests import contents, digest

AUDITS, PROGRESS = audit_folder.BATCH_AUDITS, "progress"


class Conditions(Struct, frozen=True, kw_only=True):
    """The user's options. An audit that was made under others is made again."""

    python: str | None = None
    rscript: str | None = None
    timeout: float | None = None
    memory: int | None = None
    run: bool = True
    recheck: bool = True
    blind: float | None = None
    twice: bool = False
    retry: bool = True
    accept: bool = False


class Outcome(Struct, frozen=True, kw_only=True):
    """`stamp` sums up the sizes and times of the package's files, and `digest` their bytes."""

    status: Literal["audited", "refused", "crashed"]
    reason: str = ""
    version: str = ""
    conditions: Conditions = Conditions()
    stamp: str = ""
    digest: str = ""


class Job(Struct, frozen=True, kw_only=True):
    """Paths are absolute. `sharers` is the number of audits that share a machine."""

    package: str
    out: str
    conditions: Conditions
    sharers: int = 1

    @property
    def name(self) -> str:
        return Path(self.package).name

    @property
    def audit(self) -> Path:
        return Path(self.out, AUDITS, self.name)

    def file(self, kind: Literal["json", "log", "lock", "new"]) -> Path:
        return Path(self.out, PROGRESS, f"{self.name}.{kind}")

    def outcome(self) -> Outcome | None:
        try:
            return msgspec.convert(json.loads(self.file("json").read_bytes()), Outcome)
        except (OSError, ValueError, msgspec.ValidationError):
            return None

    def conclude(self, outcome: Outcome) -> None:
        self.file("new").write_text(json.dumps(msgspec.to_builtins(outcome)), encoding="ascii")
        self.file("new").replace(self.file("json"))

    def audited(self) -> Outcome:
        """What to keep if an audit that starts now gets to its end."""
        return Outcome(
            status="audited",
            version=version("replaudit"),
            conditions=self.conditions,
            stamp=self._stamp(),
            digest=self._digest(),
        )

    def is_finished(self) -> bool:
        """A refusal or a crash may have been the machine's, so neither counts."""
        last = self.outcome()
        wanted = ("audited", version("replaudit"), self.conditions)
        if last is None or (last.status, last.version, last.conditions) != wanted:
            return False
        try:
            saved_audit.load(self.audit)
            return last.stamp == self._stamp() or last.digest == self._digest()
        except (Refusal, OSError):
            return False

    def _stamp(self) -> str:
        root = Path(os.path.realpath(self.package))
        paths = tree.walk(root) if root.is_dir() else filter(Path.exists, [root])
        statuses = ((path, path.lstat()) for path in paths)
        return _summed([(str(p), s.st_size, s.st_mtime_ns, s.st_ctime_ns) for p, s in statuses])

    def _digest(self) -> str:
        root = Path(os.path.realpath(self.package))
        return _summed(contents(root)) if root.is_dir() else digest(root) if root.is_file() else ""


def _summed(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
