"""The process that audits one package. It reads its job from its input, and ends when that does."""

import json
import os
import signal
import sys
import threading
from functools import partial

import msgspec
from filelock import FileLock

from replaudit import api
from replaudit.batch.job import Job, Outcome
from replaudit.pipeline import crashes, own_process, resuming
from replaudit.refusal import CannotResume, DiskFull, Refusal
from replaudit.report.progress import Steps
from replaudit.sandbox.isolation.signals import exiting_on_signals


def main() -> None:
    own_process.set_up()
    job = msgspec.convert(json.loads(sys.stdin.readline()), Job)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # The worker of an interrupted batch may still be at this package, and may even finish it.
    with exiting_on_signals(), FileLock(job.file("lock")):
        if not job.is_finished():
            job.file("json").unlink(missing_ok=True)
            job.conclude(_audit(job))


def _audit(job: Job) -> Outcome:
    try:
        outcome = job.audited()
        steps = Steps()
        audit = partial(
            api.audit,
            job.package,
            job.audit,
            **msgspec.structs.asdict(job.conditions),
            sharers=job.sharers,
            progress=lambda step: print(ascii(steps.timed(step))[1:-1], flush=True),
        )
        try:
            audit(resume=resuming.is_resumable(job.audit))
        except CannotResume:
            audit()
    except Exception as error:
        refused = isinstance(error, Refusal) and not isinstance(error, DiskFull)
        return Outcome(status="refused" if refused else "crashed", reason=crashes.explained(error))
    return outcome


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    try:
        main()
    except Exception as error:
        crashes.announce(crashes.explained(error))
        sys.exit(crashes.STATUS)
