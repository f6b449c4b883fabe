"""An audit that does not get to its end: what it can still report, and what `--resume` needs."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from replaudit.pipeline import audit_folder, saved_audit
from replaudit.pipeline.crashes import Advice
from replaudit.refusal import CannotResume, Refusal
from replaudit.result import Audit, Finding, Remark
from replaudit.sandbox.isolation.workspace import remove
from replaudit.sandbox.options import Options
from replaudit.sandbox.running import checkpoints
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study

if TYPE_CHECKING:
    from replaudit.pipeline.assembly import Analysis, Pending

# Checkpoints hold the study's values, so they lie where an audit is known to hold those.
STORE = Path("logs", "resume")

_FINGERPRINT = "fingerprint.json"
_IN_SCRIPTS = (
    "The audit was interrupted before the scripts had ended, so no number that differs is held "
    "against the study. Add --resume to its command to go on."
)
_AFTER_SCRIPTS = (
    "The audit was interrupted after the scripts had ended, so a further run or a recheck may be "
    "missing, which could add or withdraw a finding. Add --resume to its command to go on."
)
_GO_ON = "Add --resume to the same command to go on."
_BEFORE_BLIND = "Unconfirmed, as the audit was interrupted before its blind rerun."
_BEFORE_CODE = "The audit was interrupted, and may yet run this code."


@dataclass
class Reached:
    """The latest rerun, the best analysis so far, and the runs that may still have to be made."""

    done: Rerun | None = None
    best: Analysis | None = None
    pending: tuple[Pending, ...] = ()

    def ran(self, done: Rerun) -> None:
        self.done = done

    def passed(self, step: Pending) -> None:
        self.pending = tuple(each for each in self.pending if each != step)

    def salvaged(self, analyse: Callable[[Rerun], Analysis]) -> Analysis:
        """A retry that was cut short gives way to the try before it."""
        assert self.done
        best = self.best or analyse(self.done)
        gap = Remark(message=_IN_SCRIPTS if best.done.interrupted else _AFTER_SCRIPTS)
        return provisional(replace(best, lost=(gap, *best.lost), interrupted=True), self.pending)


def provisional(analysis: Analysis, pending: tuple[Pending, ...]) -> Analysis:
    """Hold nothing against the study that a run which is still pending may take back."""
    from replaudit.rechecks.blind.findings import may_be_withdrawn
    from replaudit.rules.registry import gravest_first

    raised = []
    for finding, fault in analysis.raised:
        if "reruns" in pending and finding.difference:
            continue
        if "reruns" in pending and finding.evidence == "static":
            raised.append((_as_note(finding, _BEFORE_CODE), fault))
        elif "blind" in pending and may_be_withdrawn(fault):
            raised.append((_as_note(finding, _BEFORE_BLIND), fault))
        else:
            raised.append((finding, fault))
    raised.sort(key=lambda pair: gravest_first(pair[0]))
    return replace(analysis, raised=raised, pending=pending)


def _as_note(finding: Finding, reason: str) -> Finding:
    return structs.replace(finding, severity="note", message=f"{finding.message} {reason}")


def fingerprint(study: Study, digests: Mapping[str, str], options: Options) -> dict[str, str]:
    """What must be the same for an audit to go on, each under its name in a message."""
    interpreters = options.python, options.rscript
    parts = {
        "the study's files": sorted(digests.items()),
        "the scripts to run": [(script.path, script.arguments) for script in study.scripts],
        "the choice of --python or --rscript": interpreters,
        "the choice of --no-run or --no-sandbox": (options.run, options.sandboxed),
        "the choice of --no-recheck or --blind 0": (bool(options.recheck), bool(options.blind)),
        "replaudit's version": version("replaudit"),
    }
    return {name: hashlib.sha256(ascii(part).encode()).hexdigest() for name, part in parts.items()}


@contextmanager
def storing(
    out: Path, prints: Mapping[str, str], resume: bool, progress: Callable[[str], None]
) -> Iterator[Path]:
    """The folder for checkpoints. They outlast any ending but a complete audit."""
    store = out.resolve() / STORE
    earlier = _stored(store) if resume else None
    if earlier is None:
        if resume:
            progress(f"{out} holds no unfinished audit, so this one starts at the first script")
        remove(store)
        store.mkdir(parents=True, mode=0o700)
        (store / _FINGERPRINT).write_text(json.dumps(prints), encoding="ascii")
    elif changed := [name for name in prints if earlier.get(name) != prints[name]]:
        raise CannotResume(
            f"The audit in {out} cannot go on, because of a change in {' and '.join(changed)}. "
            "Undo the change, or leave out --resume to start again."
        )
    try:
        yield store
    except BaseException as error:
        if not checkpoints.any_in(store):
            _clear(store)
        elif not any(isinstance(note, Advice) for note in getattr(error, "__notes__", ())):
            kept = f"The scripts that had ended are kept in {out / STORE}, with the study's data."
            error.add_note(Advice(f"{kept} {_GO_ON}"))
        raise


def is_resumable(out: Path) -> bool:
    return checkpoints.any_in(out / STORE)


def publish(best: Analysis, out: Path) -> Path:
    """Put an audit in its place, and give that. An interrupted one replaces no complete one."""
    store = out / STORE
    if not best.interrupted:
        _clear(store)
    elif _holds_complete_audit(out):
        audit_folder.publish_beside(best.folder, out)
        return out / audit_folder.INTERRUPTED
    else:
        store.rename(best.folder / STORE)
        _clear(store)
    audit_folder.publish(best.folder, out)
    return out


def parting_words(audit: Audit, folder: Path) -> Advice:
    from replaudit.report.exports.files import REPORT

    return Advice(
        f"The audit was interrupted. Its verdict so far is {audit.verdict}, and its report is "
        f"{folder / REPORT}. {_GO_ON}"
    )


def _holds_complete_audit(out: Path) -> bool:
    try:
        return not saved_audit.load(out).interrupted
    except Refusal:
        # One that this release cannot read may still be complete.
        return (out / saved_audit.FILE).exists()


def _stored(store: Path) -> dict[str, str] | None:
    try:
        return dict(json.loads((store / _FINGERPRINT).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _clear(store: Path) -> None:
    remove(store)
    with suppress(OSError):
        store.parent.rmdir()
