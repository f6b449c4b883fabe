"""replaudit from Python. Each function imports what it needs late, so that importing is instant."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from replaudit.refusal import Refusal

if TYPE_CHECKING:
    from replaudit.result import Audit

StrPath = str | PathLike[str]


def audit(
    folder: StrPath,
    out: StrPath | None = None,
    *,
    papers: StrPath | Sequence[StrPath] = (),
    entries: str | Sequence[str] = (),
    python: StrPath | None = None,
    rscript: StrPath | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    run: bool = True,
    recheck: bool = True,
    blind: float | None = None,
    twice: bool = False,
    retry: bool = True,
    resume: bool = False,
    sandbox: bool = True,
    accept: bool = False,
    sharers: int = 1,
    progress: Callable[[str], None] = lambda step: None,
) -> "Audit":
    """Audit a folder, a zip or a script, and write the report and the exports to `out`.

    The arguments are the options of `replaudit audit`. `memory` is bytes, or a size such as "8G".
    Without it, each of `sharers` audits that run at once gets its share of the default.
    Raises `Refusal` if the audit cannot start or the disk is full. Faults raise nothing.
    After Ctrl-C or SIGTERM, the audit of what ran is written, and the interruption is raised again.
    """
    from dataclasses import replace

    from replaudit.pipeline import audit_folder
    from replaudit.pipeline.steps import run_audit
    from replaudit.sandbox.options import Options
    from replaudit.study.inputs.settings import size

    if twice and not run:
        raise Refusal("--twice and --no-run exclude each other. Leave one out.")
    try:
        memory = size(memory) if isinstance(memory, str) else memory
    except ValueError as error:
        raise Refusal(f"For the memory, {error}.") from None
    limits = {"timeout": timeout, "memory": memory}
    if any(limit is not None and not limit > 0 for limit in limits.values()):
        raise Refusal("The timeout and the memory must be greater than 0.")
    options = Options(
        python=Path(python) if python else None,
        rscript=Path(rscript) if rscript else None,
        sandboxed=sandbox,
        run=run,
        twice=twice,
        retry=retry,
    )
    if blind is not None:
        if not blind >= 0:
            raise Refusal("The seconds for blind reruns must be 0 or more.")
        options = replace(options, blind=blind)
    share = options.memory // max(sharers, 1)
    options = replace(options, timeout=timeout or options.timeout, memory=memory or share)
    return run_audit(
        Path(folder),
        Path(out) if out else audit_folder.default(Path(folder)),
        options if recheck else replace(options, recheck=0, blind=0),
        [entries] if isinstance(entries, str) else entries,
        progress,
        [Path(papers)] if isinstance(papers, str | PathLike) else list(map(Path, papers)),
        [name for name, limit in limits.items() if limit],
        accept,
        resume,
    )


def load(path: StrPath) -> "Audit":
    """Read a saved audit from its folder or its audit.json. Raises `Refusal` if that fails."""
    from replaudit.pipeline import saved_audit

    return saved_audit.load(Path(path))
