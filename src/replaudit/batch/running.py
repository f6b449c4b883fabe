"""Audit the packages that have no finished audit, and keep the index up to date."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from replaudit.batch import index, pools
from replaudit.batch.job import AUDITS, PROGRESS, Conditions, Job, Outcome
from replaudit.pipeline import audit_folder, crashes
from replaudit.refusal import Refusal
from replaudit.sandbox.isolation.signals import exiting_on_signals
from replaudit.study.inputs.text import tail
from replaudit.study.inputs.tree import natural

# Only a zip can be opened. The others are listed as refused, so that none is overlooked.
_ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar")
_NO_PACKAGES = ("replaudit-out", "__MACOSX")
_PAUSE_SECONDS = 10
_STEP_BYTES = 4096


def run_batch(
    folder: Path,
    out: Path,
    conditions: Conditions,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[str], None] = lambda step: None,
) -> list[index.Row]:
    """Raises `Refusal` only if the batch as a whole cannot start."""
    root = folder.resolve()
    todo = [Job(package=str(p), out=str(out.resolve()), conditions=conditions) for p in _in(folder)]
    audit_folder.check(out, root, audit_folder.BATCH_MARK, "batch")
    with (
        exiting_on_signals(),
        _advising(),
        pools.cluster(scheduler) if scheduler else pools.local(jobs) as pool,
        audit_folder.locked(out, audit_folder.BATCH_MARK) as draft,
    ):
        for part in (AUDITS, PROGRESS):
            (out / part).mkdir(exist_ok=True)
        waiting = [job for job in todo if not job.is_finished()]
        rows = {job: index.row(job, None) for job in todo}
        rows |= {job: index.row(job, job.outcome()) for job in rows.keys() - waiting}
        index.write(root.name, list(rows.values()), draft, out)
        progress(f"{len(waiting):,} to audit, {len(todo) - len(waiting):,} done earlier")
        sharers = min(pool.width, len(todo))
        for job in waiting:
            job.file("log").unlink(missing_ok=True)
        futures = {pool.submit(replace(job, sharers=sharers)): job for job in waiting}
        for number, future in enumerate(_as_completed(futures, progress), 1):
            job = futures[future]
            rows[job] = index.row(job, _outcome(future))
            index.write(root.name, list(rows.values()), draft, out)
            progress(f"{job.name}: {rows[job].status} ({number:,} of {len(waiting):,})")
    return list(rows.values())


@contextmanager
def _advising() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit) as ending:
        ending.add_note(crashes.Advice("The batch was interrupted. The same command resumes it."))
        raise


def _as_completed(
    futures: Mapping[Future[Outcome], Job], progress: Callable[[str], None]
) -> Iterator[Future[Outcome]]:
    """Whenever no audit has ended for a while, pass on the latest step of each that is running."""
    waiting = set(futures)
    told: dict[Job, str] = {}
    while waiting:
        ended, waiting = wait(waiting, _PAUSE_SECONDS, FIRST_COMPLETED)
        yield from ended
        for job in () if ended else (futures[each] for each in futures if each in waiting):
            if (step := _latest_step(job)) != told.get(job, ""):
                told[job] = step
                progress(f"{job.name}: {step}")


def _latest_step(job: Job) -> str:
    with suppress(OSError):
        return tail(job.file("log"), _STEP_BYTES).rstrip().rpartition("\n")[2]
    return ""


def _in(folder: Path) -> list[Path]:
    try:
        entries = sorted(folder.resolve().iterdir(), key=lambda path: natural(path.name))
    except OSError as error:
        raise Refusal(
            f"{folder} cannot be listed: {error.strerror}. Name the folder that holds the packages."
        ) from None
    shown = (p for p in entries if not p.name.startswith(".") and p.name not in _NO_PACKAGES)
    if packages := [p for p in shown if not p.is_file() or p.suffix.lower() in _ARCHIVES]:
        return packages
    raise Refusal(f"{folder} holds no folder or zip. For one study, use `replaudit audit`.")


def _outcome(future: Future[Outcome]) -> Outcome:
    try:
        return future.result()
    except Exception as error:
        return Outcome(status="crashed", reason=f"Its worker failed. {crashes.explained(error)}")
