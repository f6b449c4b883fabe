"""Give a package a process of its own, so that its crash is no one else's."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from threading import Event

import msgspec

from replaudit.batch.job import Job, Outcome

_POLL_SECONDS = 0.1
# joblib gives this many to each of its workers, where it would otherwise give one.
_MOST_THREADS = 4


def cores() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return count or 1


def launch(job: Job, stop: Event | None = None) -> Outcome:
    bytecode = ["-X", f"pycache_prefix={sys.pycache_prefix}"] if sys.pycache_prefix else []
    # With -P, no package in the working directory can stand in for a module.
    command = [sys.executable, *bytecode, "-P", "-m", "replaudit.batch.worker"]
    variables = {**_thread_limits(job.sharers), **os.environ}
    with (
        job.file("log").open("wb") as log,
        subprocess.Popen(
            command,
            env=variables,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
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


def _thread_limits(sharers: int) -> dict[str, str]:
    """OpenMP and BLAS start a thread for each core, and these spin while they wait for a busy one.

    OpenBLAS and MKL follow OpenMP's number, unless the user has set their own.
    """
    if sharers == 1:
        return {}
    threads = min(max(cores() // sharers, 1), _MOST_THREADS)
    return {"OMP_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "PASSIVE"}
