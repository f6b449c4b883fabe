"""Run a study's scripts under their recorders, on a copy, and keep the evidence."""

import time
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from replaudit.refusal import Refusal
from replaudit.result import Failure, Remark, Run
from replaudit.sandbox.environments.cache import Progress
from replaudit.sandbox.environments.installers import INSTALLERS
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.preparation import Prepared, prepare
from replaudit.sandbox.isolation import workspace
from replaudit.sandbox.isolation.choice import find_sandbox
from replaudit.sandbox.isolation.isolation import Isolation
from replaudit.sandbox.isolation.signals import holding_signals
from replaudit.sandbox.options import Options
from replaudit.sandbox.running import attachments, checkpoints, fixed_folders, old_factors, standins
from replaudit.sandbox.running.causes import not_run
from replaudit.sandbox.running.checkpoints import Checkpoint, Finished, Keeper, Origin
from replaudit.sandbox.running.pins import FOLDER, Pins
from replaudit.sandbox.running.runner import Runner, log_of
from replaudit.study.folder import Study
from replaudit.study.inputs import line_ends
from replaudit.study.source.survey import Survey

_PATIENCE = 5
_GRACE_SECONDS = 60
_NOT_REACHED = "The audit was interrupted before this script's turn."


class Conditions(NamedTuple):
    """What a script ran under."""

    prepared: Prepared
    options: Options

    @property
    def mounts(self) -> bool:
        return bool(self.prepared.sandbox and self.prepared.sandbox.mounts)


@dataclass(frozen=True)
class Rerun:
    """`runs` has the scripts in the order of their numbers in the trace, then the skipped code.

    `writers` gives, for each file that was written, the number of the last script that changed it.
    Those that found room are in `files`. `printed` has each script's standard output.
    `interventions` are the `sandbox`'s own, and `second` is the other rerun of `Options.twice`.
    `conditions` has each script's, which differ where a retry went on from an earlier try. They
    and `pins` serve a blind rerun, and `checkpoints` a retry. None of these is saved.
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
    sandbox: str | None = None
    conditions: tuple[Conditions, ...] = ()
    checkpoints: tuple[Checkpoint, ...] = ()
    pins: Pins | None = None
    second: "Rerun | None" = None

    @property
    def written(self) -> frozenset[str]:
        """The paths that the rerun wrote, also where the bytes came out as shipped."""
        return frozenset(self.writers)

    @property
    def causes(self) -> list[Failure]:
        return [failure for run in self.runs for failure in run.failures]

    @property
    def interrupted(self) -> bool:
        return any(run.status == "interrupted" for run in self.runs)

    def interpreters_of(self, number: int) -> Mapping[str, Interpreter]:
        """A script that a retry took over ran with the packages of an earlier try."""
        own = self.conditions[number - 1 : number]
        return own[0].prepared.interpreters if own else self.interpreters


@dataclass(frozen=True)
class Start:
    """Where a rerun starts: after the scripts that have checkpoints in the `store`.

    A retry also takes over the first scripts of an `earlier` try, as many as are `kept`.
    """

    store: Path | None = None
    earlier: Rerun | None = None
    kept: int = 0


def rerun(
    study: Study,
    out: Path,
    options: Options,
    progress: Progress,
    start: Start | None = None,
    reached: Callable[[Rerun], None] = lambda done: None,
) -> Rerun:
    """Fill the empty folder `out` with `trace`, `logs` and `written`, and `second` if asked.

    `reached` is given what has run, also when an interruption is on its way out.
    """
    study, start = study if options.run else study.idle(), start or Start()
    options = replace(options, old_factors=old_factors.are_due(study, options))
    sandbox = find_sandbox(progress) if options.sandboxed and study.scripts else None
    conditions = Conditions(prepare(study, sandbox, options, progress), options)
    if start.earlier and _is_as_before(conditions, start.earlier):
        asked = sorted(name for _, name in options.extras - start.earlier.options.extras)
        what = f"copy of {', '.join(asked)}" if asked else "other packages"
        raise Refusal(f"No {what} could be had, so no script was run again.")
    pins = Pins(out.resolve() / FOLDER) if options.blind and study.scripts else None
    if pins:
        pins.folder.mkdir()
    first = _Pass(study, out, out, conditions, start, progress, pins).run(reached)
    if not (options.twice and study.scripts):
        return first
    (out / "second").mkdir()
    start = replace(start, earlier=start.earlier.second if start.earlier else None)
    again = _Pass(
        study, out / "second", out, conditions, start, lambda step: progress(f"Second run: {step}")
    )
    try:
        both = replace(first, second=again.run(lambda done: None))
    except BaseException:
        # No value would be withheld from half a second run.
        workspace.remove(out / "second")
        raise
    reached(both)
    return both


def _is_as_before(conditions: Conditions, earlier: Rerun) -> bool:
    """Whether a retry got none of what it asked for."""
    now, before = (
        {name: (each.version, each.versions) for name, each in interpreters.items()}
        for interpreters in (conditions.prepared.interpreters, earlier.interpreters)
    )
    settings = {(o.old_sampler, o.old_factors) for o in (conditions.options, earlier.options)}
    return now == before and len(settings) == 1


@contextmanager
def blind_rerun(
    study: Study,
    first: Rerun,
    plan: str,
    scripts: int,
    finished: Callable[[Path], bool],
    progress: Progress,
) -> Iterator[Path]:
    """Run the first `scripts` again under a plan, until their trace is `finished`, and give that.

    Nothing of this run is kept.
    """
    assert first.conditions and first.pins
    audit = first.trace.parent
    out = audit.resolve() / "blind"
    out.mkdir()
    try:
        pins = replace(first.pins, plan=out / "plan")
        (out / "plan").write_text(plan, encoding="ascii")
        # Shuffled outcomes may keep a fit from converging.
        slowest = max(run.seconds for run in first.runs[:scripts])
        longest = first.options.timeout * (1 + max(study.guests.values(), default=0))
        timeout = min(longest, _PATIENCE * slowest + _GRACE_SECONDS)
        with workspace.laid_out(out, first.conditions[-1].mounts) as folders:
            _copy(study, folders, audit, first.conditions[-1])
            began = time.time()
            for number, script in enumerate(study.scripts[:scripts], 1):
                # Under other conditions, predictions would change with no help from the outcomes.
                prepared, options = first.conditions[number - 1]
                same = Conditions(prepared, replace(options, timeout=timeout, recheck=0))
                runner = _runner(folders, same, pins, began, progress)
                runner.run(script, number, lambda: finished(folders.trace))
        yield folders.trace
    finally:
        workspace.remove(out)


def _copy(
    study: Study, folders: workspace.Folders, audit: Path, conditions: Conditions
) -> dict[str, int]:
    """Copy the study, and give the time of each file that came out of a zip or was mended."""
    workspace.copy_study(study.root, folders.copy, audit.resolve())
    unpacked = [*study.zipped.unpack(folders.copy), *line_ends.mend(folders.copy, study.crlf)]
    unpacked += fixed_folders.rewrite(study, folders, _isolation(folders, conditions, None))
    index = "".join(f"{name} {file}\n" for name, file in study.functions.items())
    indexes = {".functions": index, ".attached": attachments.index(conditions.prepared.survey)}
    workspace.write_twins({**study.twins, **indexes}, folders.code)
    standins.write(folders.commands, conditions.prepared.interpreters)
    return {file.relative_to(folders.copy).as_posix(): file.stat().st_mtime_ns for file in unpacked}


def _isolation(folders: workspace.Folders, conditions: Conditions, pins: Pins | None) -> Isolation:
    prepared, options = conditions
    writable = {folders.copy: workspace.MOUNTED, folders.trace: Path("/trace")}
    return Isolation(
        prepared.sandbox,
        writable | (pins.writable if pins else {}),
        folders.temporary,
        min(options.output, options.memory),
    )


def _runner(
    folders: workspace.Folders,
    conditions: Conditions,
    pins: Pins | None,
    began: float,
    progress: Progress,
) -> Runner:
    prepared, options = conditions
    isolation = _isolation(folders, conditions, pins)
    recording = {
        each.name: installer.with_recorder(found, prepared.sandbox, progress)
        for each, installer in INSTALLERS.items()
        if (found := prepared.interpreters.get(each.name))
    }
    interpreters = {**prepared.interpreters, **recording}
    return Runner(folders, isolation, interpreters, prepared.survey, options, pins, began, progress)


@dataclass
class _Pass:
    """One run through the scripts. `audit` holds `out`, and is left out of the copy."""

    study: Study
    out: Path
    audit: Path
    conditions: Conditions
    start: Start
    progress: Progress
    pins: Pins | None = None
    finished: list[Finished] = field(default_factory=list)
    made: list[Checkpoint] = field(default_factory=list)
    inherited: int = 0

    def run(self, reached: Callable[[Rerun], None]) -> Rerun:
        study, options = self.study, self.conditions.options
        changed: dict[str, int] = {}
        ending = None
        with ExitStack() as until_reached:
            with workspace.laid_out(self.out.resolve(), self.conditions.mounts) as folders:
                if study.scripts:
                    origin, keeper = self._set_up(folders)
                    ending = self._run_scripts(folders, origin, keeper)
                    if not ending:
                        until_reached.enter_context(holding_signals())
                    unpacked = {folders.copy / name: at for name, at in origin.unpacked.items()}
                    changed = workspace.keep_written(
                        study.root, folders.copy, folders.written, options.output, unpacked
                    )
            reached(done := self._evidence(changed))
        if ending:
            raise ending
        return done

    def _set_up(self, folders: workspace.Folders) -> tuple[Origin, Keeper | None]:
        """Bring the folders to where the next script finds them."""
        (prepared, options), store = self.conditions, self.start.store
        self.progress("Copying the study")
        unpacked = _copy(self.study, folders, self.audit, self.conditions)
        pinned = (self.pins.hash_seed, self.pins.salt) if self.pins else None
        origin = Origin(began=time.time(), unpacked=unpacked, pinned=pinned)
        if store is None:
            return origin, None
        place = checkpoints.place(store, prepared, options, second=self.out != self.audit)
        offered = self.start.earlier.checkpoints[: self.start.kept] if self.start.earlier else ()
        self.inherited = len(inherited := checkpoints.intact(offered))
        self.made += checkpoints.continued(inherited, place, options)[: len(self.study.scripts)]
        parts = [folders.trace, folders.logs]
        parts += [self.pins.folder] if self.pins else []
        if self.made:
            self.progress(f"Taking over the run up to {self.made[-1].record.finished.run.script}")
            origin = self.made[0].record.origin
            checkpoints.redate(folders.copy, unpacked, origin.unpacked)
            checkpoints.restore(self.made, folders, [folders.copy, *parts])
            self.finished += (each.record.finished for each in self.made)
            if self.pins and origin.pinned:
                self.pins = Pins(self.pins.folder, None, *origin.pinned)
        return origin, Keeper(
            place, folders.out, [folders.scratch / folders.copy.name, *parts], self.made
        )

    def _run_scripts(
        self, folders: workspace.Folders, origin: Origin, keeper: Keeper | None
    ) -> BaseException | None:
        """Gives the interruption that cut them short, if any."""
        scripts, first = self.study.scripts, len(self.finished)
        runner = _runner(folders, self.conditions, self.pins, origin.began, self.progress)
        limits = runner.options.timeout, runner.options.memory
        started = time.time_ns()
        try:
            for number, script in enumerate(scripts[first:], first + 1):
                self.progress(f"Running {script.path} ({number} of {len(scripts)})")
                run = runner.shared_by(self.study.guests.get(script.path, 0)).run(script, number)
                ended = Finished(run=run, started=started, limits=limits)
                with holding_signals():
                    self.finished.append(ended)
                    if keeper:
                        keeper.keep(origin, ended, last=number == len(scripts))
                    started = time.time_ns()
        except (KeyboardInterrupt, SystemExit) as ending:
            if (count := len(self.finished)) < len(scripts):
                seconds = (time.time_ns() - started) / 1e9
                run = runner.interrupted(scripts[count], count + 1, seconds)
                self.finished.append(Finished(run=run, started=started, limits=limits))
            return ending
        return None

    def _evidence(self, changed: Mapping[str, int]) -> Rerun:
        study, out, (prepared, options) = self.study, self.out, self.conditions
        ran = list(enumerate(study.scripts[: len(self.finished)], 1))
        left = [(each, _NOT_REACHED) for each in study.scripts[len(ran) :]]
        left += [
            (each, study.reasons.get(each.path) or not_run(each, options)) for each in study.not_run
        ]
        skipped = [
            Run(script=each.path, language=each.language, status="skipped", cause=cause)
            for each, cause in left
        ]
        interventions = [*prepared.interventions, *[old_factors.REMARK] * options.old_factors]
        if ran and not self.conditions.mounts:
            interventions += fixed_folders.remarks(study)
        earlier = self.start.earlier.conditions[: self.inherited] if self.start.earlier else ()
        if earlier:
            message = (
                f"The retry began at {study.scripts[len(earlier)].path}. The scripts before it "
                "were not run again, and keep the results and the conditions of an earlier try."
            )
            interventions.append(Remark(message=message, for_auditor=True))
        for number, script in ran:
            interventions += standins.interventions(out / "trace", number, script.path)
        starts = [each.started for each in self.finished]
        return Rerun(
            runs=(*(each.run for each in self.finished), *skipped),
            trace=out / "trace",
            survey=prepared.survey,
            files=out / "written",
            writers={path: max(bisect_right(starts, at), 1) for path, at in changed.items()},
            printed=tuple(log_of(out / "logs", script, n, "stdout") for n, script in ran),
            interpreters=prepared.interpreters,
            options=options,
            interventions=tuple(interventions),
            sandbox=prepared.sandbox.name if prepared.sandbox else None,
            conditions=(*earlier, *[self.conditions] * (len(ran) - len(earlier))),
            checkpoints=tuple(self.made),
            pins=self.pins,
        )
