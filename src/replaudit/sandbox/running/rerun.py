"""Run a study's scripts under their recorders, on a copy, and keep the evidence."""

import time
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from replaudit.provenance.samples import importing_pandas_meanwhile
from replaudit.result import Remark, Run
from replaudit.sandbox.environments.cache import Progress
from replaudit.sandbox.environments.installers import INSTALLERS
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.preparation import Prepared, prepare
from replaudit.sandbox.isolation import workspace
from replaudit.sandbox.isolation.bubblewrap import Isolation, find_bubblewrap
from replaudit.sandbox.options import Options
from replaudit.sandbox.running import standins
from replaudit.sandbox.running.causes import Cause, not_run
from replaudit.sandbox.running.pins import FOLDER, Pins
from replaudit.sandbox.running.runner import Runner, log_of
from replaudit.study.folder import Study
from replaudit.study.source.survey import Survey

_PATIENCE = 5
_GRACE_SECONDS = 60


@dataclass(frozen=True)
class Rerun:
    """`runs` has the scripts in the order of their numbers in the trace, then the skipped code.

    `writers` gives, for each file that was written, the number of the last script that changed it.
    Those that found room are in `files`. `printed` has each script's standard output.
    `interventions` are the sandbox's own, and `second` is the other rerun of `Options.twice`.
    `causes` are the failures of all runs, with their kinds. `prepared` and `pins` serve a blind
    rerun, and are not saved.
    """

    runs: tuple[Run, ...]
    trace: Path
    survey: Survey
    files: Path
    writers: Mapping[str, int] = field(default_factory=dict)
    printed: tuple[Path, ...] = ()
    interpreters: Mapping[str, Interpreter] = field(default_factory=dict)
    options: Options = field(default_factory=Options)
    interventions: tuple[Remark, ...] = ()
    causes: tuple[Cause, ...] = ()
    prepared: Prepared | None = None
    pins: Pins | None = None
    second: "Rerun | None" = None

    @property
    def written(self) -> frozenset[str]:
        """The paths that the rerun wrote, also where the bytes came out as shipped."""
        return frozenset(self.writers)


def rerun(study: Study, out: Path, options: Options, progress: Progress) -> Rerun:
    """Fill the empty folder `out` with `trace`, `logs` and `written`, and `second` if asked."""
    study = study if options.run else study.idle()
    bubblewrap = find_bubblewrap(progress) if options.sandboxed and study.scripts else None
    prepared = prepare(study, bubblewrap, options, progress)
    pins = Pins(out.resolve() / FOLDER) if options.blind and study.scripts else None
    if pins:
        pins.folder.mkdir()
    first = _once(study, out, out, prepared, options, progress, pins)
    if not (options.twice and study.scripts):
        return first
    (out / "second").mkdir()
    second = _once(
        study, out / "second", out, prepared, options, lambda step: progress(f"{step} again")
    )
    return replace(first, second=second)


@contextmanager
def blind_rerun(
    study: Study, first: Rerun, plan: str, scripts: int, finished: Callable[[Path], bool]
) -> Iterator[Path]:
    """Run the first `scripts` again under a plan, until their trace is `finished`, and give that.

    Nothing of this run is kept.
    """
    assert first.prepared and first.pins
    audit = first.trace.parent
    out = audit.resolve() / "blind"
    out.mkdir()
    try:
        pins = replace(first.pins, plan=out / "plan")
        (out / "plan").write_text(plan, encoding="ascii")
        # Shuffled outcomes may keep a fit from converging.
        slowest = max(run.seconds for run in first.runs[:scripts])
        timeout = min(first.options.timeout, _PATIENCE * slowest + _GRACE_SECONDS)
        options = replace(first.options, timeout=timeout, recheck=0)
        with workspace.laid_out(out) as folders:
            runner, _ = _set_up(
                study, folders, audit, first.prepared, options, pins, lambda _: None
            )
            for number, script in enumerate(study.scripts[:scripts], 1):
                runner.run(script, number, lambda: finished(folders.trace))
        yield folders.trace
    finally:
        workspace.remove(out)


def _set_up(
    study: Study,
    folders: workspace.Folders,
    audit: Path,
    prepared: Prepared,
    options: Options,
    pins: Pins | None,
    progress: Progress,
) -> tuple[Runner, dict[Path, int]]:
    """Copy the study. Also gives the time of each file that came out of a zip."""
    writable = {folders.copy: Path("/study"), folders.trace: Path("/trace")}
    isolation = Isolation(
        prepared.bubblewrap,
        writable | (pins.writable if pins else {}),
        folders.temporary,
        min(options.output, options.memory),
    )
    workspace.copy_study(study.root, folders.copy, audit.resolve())
    unpacked = {file: file.stat().st_mtime_ns for file in study.zipped.unpack(folders.copy)}
    workspace.write_twins(study.twins, folders.code)
    standins.write(folders.commands, prepared.interpreters)
    recording = {
        each.name: installer.with_recorder(found, prepared.bubblewrap, progress)
        for each, installer in INSTALLERS.items()
        if (found := prepared.interpreters.get(each.name))
    }
    interpreters = {**prepared.interpreters, **recording}
    return Runner(folders, isolation, interpreters, prepared.survey, options, pins), unpacked


def _once(
    study: Study,
    out: Path,
    audit: Path,
    prepared: Prepared,
    options: Options,
    progress: Progress,
    pins: Pins | None = None,
) -> Rerun:
    """`audit` is the folder that holds `out`, and is left out of the copy."""
    runs, starts = [], []
    causes: list[Cause] = []
    changed: dict[str, int] = {}
    interventions = list(prepared.interventions)
    survey, interpreters = prepared.survey, prepared.interpreters
    with workspace.laid_out(out.resolve()) as folders, importing_pandas_meanwhile(folders.trace):
        if study.scripts:
            progress("Copying the study")
            runner, unpacked = _set_up(study, folders, audit, prepared, options, pins, progress)
            for number, script in enumerate(study.scripts, 1):
                progress(f"Running {script.path} ({number} of {len(study.scripts)})")
                starts.append(time.time_ns())
                run, failed = runner.run(script, number)
                runs.append(run)
                causes += failed
                interventions += standins.interventions(folders.trace, number, script.path)
            changed = workspace.keep_written(
                study.root, folders.copy, folders.written, options.output, unpacked
            )
    skipped = [
        Run(
            script=each.path,
            language=each.language,
            status="skipped",
            cause=not_run(each, options),
        )
        for each in study.not_run
    ]
    return Rerun(
        runs=(*runs, *skipped),
        trace=out / "trace",
        survey=survey,
        files=out / "written",
        writers={path: max(bisect_right(starts, at), 1) for path, at in changed.items()},
        printed=tuple(log_of(out / "logs", s, n, "stdout") for n, s in enumerate(study.scripts, 1)),
        interpreters=interpreters,
        options=options,
        interventions=tuple(interventions),
        causes=tuple(causes),
        prepared=prepared,
        pins=pins,
    )
