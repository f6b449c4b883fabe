"""An audit that does not get to its end: what it can still report, and what `--resume` needs."""

import hashlib
import json
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from replaudit.pipeline import audit_folder, saved_audit
from replaudit.pipeline.assembly import Analysis
from replaudit.refusal import Refusal
from replaudit.report.exports.files import REPORT
from replaudit.result import Audit, Remark
from replaudit.sandbox.isolation.workspace import remove
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study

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


@dataclass
class Reached:
    """The latest rerun, and the best analysis so far. It is `settled` once no retry remains."""

    done: Rerun | None = None
    best: Analysis | None = None
    settled: bool = False

    def ran(self, done: Rerun) -> None:
        self.done = done

    def salvaged(self, analyse: Callable[[Rerun], Analysis]) -> Analysis:
        """A retry that was cut short gives way to the try before it."""
        assert self.done
        best = self.best or analyse(self.done)
        gap = Remark(message=_IN_SCRIPTS if best.done.interrupted else _AFTER_SCRIPTS)
        # A retry or a second run may yet have explained a difference.
        raised = [pair for pair in best.raised if self.settled or not pair[0].difference]
        return replace(best, raised=raised, lost=(gap, *best.lost), interrupted=True)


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
    """The folder for checkpoints. It outlasts an interruption or a kill, but no other ending."""
    store = out.resolve() / STORE
    earlier = _stored(store) if resume else None
    if earlier is None:
        if resume:
            progress(f"{out} holds no unfinished audit, so this one starts at the first script")
        remove(store)
        store.mkdir(parents=True, mode=0o700)
        (store / _FINGERPRINT).write_text(json.dumps(prints), encoding="ascii")
    elif changed := [name for name in prints if earlier.get(name) != prints[name]]:
        raise Refusal(
            f"The audit in {out} cannot go on, because of a change in {' and '.join(changed)}. "
            "Undo the change, or leave out --resume to start again."
        )
    try:
        yield store
    except Exception as error:
        # What an earlier command saved is not lost over a slip in this one.
        if earlier is None and not _follows_interruption(error):
            _clear(store)
        raise


def _follows_interruption(error: BaseException | None) -> bool:
    while error and not isinstance(error, KeyboardInterrupt | SystemExit):
        error = error.__context__
    return error is not None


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


def parting_words(audit: Audit, folder: Path) -> str:
    return (
        f"The audit was interrupted. Its verdict so far is {audit.verdict}, and its report is "
        f"{folder / REPORT}. Add --resume to the same command to go on."
    )


@contextmanager
def holding_signals() -> Iterator[None]:
    """An audit that only remains to be written is finished first, unless a second signal comes."""
    main = threading.current_thread() is threading.main_thread()
    handlers = {n: signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM) if main}
    handlers = {number: handler for number, handler in handlers.items() if callable(handler)}
    held: list[int] = []

    def release() -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler)

    def hold(number: int, _: object) -> None:
        held.append(number)
        release()

    for number in handlers:
        signal.signal(number, hold)
    try:
        yield
    finally:
        release()
    if held:
        signal.raise_signal(held[0])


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
