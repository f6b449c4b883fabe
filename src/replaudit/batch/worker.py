"""The process that audits one package. It reads its job from its input, and ends when that does."""

import json
import os
import signal
import sys
import threading

import msgspec
from filelock import FileLock

from replaudit import api
from replaudit.batch.job import Job, Outcome
from replaudit.refusal import Refusal
from replaudit.sandbox.supervision import exiting_on_signals


def main() -> None:
    job = msgspec.convert(json.loads(sys.stdin.readline()), Job)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # The worker of an interrupted batch may still be at this package, and may even finish it.
    with exiting_on_signals(), FileLock(job.file("lock")):
        if not job.is_finished():
            job.file("json").unlink(missing_ok=True)
            job.conclude(_audit(job))


def _audit(job: Job) -> Outcome:
    given = job.conditions
    try:
        outcome = job.audited()
        api.audit(
            job.package,
            job.audit,
            python=given.python,
            rscript=given.rscript,
            timeout=given.timeout,
            memory=given.memory,
            run=given.run,
            recheck=given.recheck,
            twice=given.twice,
            sharers=job.sharers,
            progress=lambda step: print(ascii(step)[1:-1], flush=True),
        )
    except Refusal as refusal:
        return Outcome(status="refused", reason=str(refusal))
    return outcome


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    main()
