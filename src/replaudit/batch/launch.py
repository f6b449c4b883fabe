"""Give a package a process of its own, so that its crash is no one else's."""

import json
import subprocess
import sys
from contextlib import suppress
from threading import Event

import msgspec

from replaudit.batch.job import Job, Outcome

_POLL_SECONDS = 0.1


def launch(job: Job, stop: Event | None = None) -> Outcome:
    bytecode = ["-X", f"pycache_prefix={sys.pycache_prefix}"] if sys.pycache_prefix else []
    # With -P, no package in the working directory can stand in for a module.
    command = [sys.executable, *bytecode, "-P", "-m", "replaudit.batch.worker"]
    with (
        job.file("log").open("wb") as log,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True
        ) as process,
    ):
        assert process.stdin
        process.stdin.write(json.dumps(msgspec.to_builtins(job)).encode() + b"\n")
        process.stdin.flush()
        while process.poll() is None and not (stop and stop.is_set()):
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
    if process.returncode == 0 and (outcome := job.outcome()):
        return outcome
    status = process.returncode
    how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
    log_name = job.file("log").relative_to(job.out).as_posix()
    return Outcome(status="crashed", reason=f"The audit's process {how}. See {log_name}.")
