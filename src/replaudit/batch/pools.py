"""Where a batch's audits run: on this machine's cores, or on a Dask cluster."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from threading import Event
from typing import NamedTuple
from urllib.parse import urlsplit

from replaudit.batch.job import Job, Outcome
from replaudit.batch.launch import cores, launch
from replaudit.refusal import Refusal


class Pool(NamedTuple):
    """`width` is the most audits that run on one machine at a time."""

    submit: Callable[[Job], Future[Outcome]]
    width: int


@contextmanager
def local(jobs: int | None) -> Iterator[Pool]:
    width, stop = jobs or cores(), Event()
    threads = ThreadPoolExecutor(width)
    try:
        yield Pool(lambda job: threads.submit(launch, job, stop), width)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        stop.set()
        threads.shutdown()


@contextmanager
def cluster(address: str) -> Iterator[Pool]:
    """Dask gives the audits of a worker that dies to another."""
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise Refusal(
            '--scheduler needs Dask, which is not installed. Run: pip install "replaudit[dask]"'
        ) from None
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Refusal(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        threads: Counter[str | None] = Counter()
        for worker, count in client.nthreads().items():
            threads[urlsplit(worker).hostname] += count
        executor = client.get_executor(pure=False)
        try:
            yield Pool(lambda job: executor.submit(launch, job), max(threads.values(), default=1))
        finally:
            executor.shutdown(wait=False)
