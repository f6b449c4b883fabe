"""Run a study's scripts under their recorders, on a copy, and keep the evidence."""

import os
import re
import time
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from replaudit.result import Remark, Run, RunStatus
from replaudit.sandbox import causes, workspace
from replaudit.sandbox.cache import Progress
from replaudit.sandbox.interpreters import Interpreter
from replaudit.sandbox.isolation import Command, Isolation, find_bubblewrap
from replaudit.sandbox.options import Options
from replaudit.sandbox.preparation import prepare
from replaudit.sandbox.supervision import exiting_on_signals, supervise
from replaudit.study.folder import Script, Study, language_of
from replaudit.study.survey import Survey
from replaudit.study.workdir import working_directory

__all__ = ["Options", "Rerun", "rerun"]

_RECORDERS = Path(__file__).resolve().parent.parent / "recorders"
_LAUNCHERS = {"Python": _RECORDERS / "python" / "launch.py", "R": _RECORDERS / "r" / "launch.R"}


@dataclass(frozen=True)
class Rerun:
    """`runs` has the scripts in the order of their numbers in the trace, then the skipped code.

    `writers` gives, for each file that was written, the number of the last script that changed it.
    Those that found room are in `files`. `printed` has each script's standard output.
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
    second: "Rerun | None" = None

    @property
    def written(self) -> frozenset[str]:
        """The paths that the rerun wrote, also where the bytes came out as shipped."""
        return frozenset(self.writers)


def rerun(study: Study, out: Path, options: Options, progress: Progress) -> Rerun:
    """Fill the empty folder `out` with `trace`, `logs` and `written`."""
    study = study if options.run else _idle(study)
    runs, starts = [], []
    changed: dict[str, int] = {}
    with exiting_on_signals(), workspace.laid_out(out.resolve()) as folders:
        isolation = Isolation(
            find_bubblewrap(progress) if options.sandboxed and study.scripts else None,
            {folders.copy: Path("/study"), folders.trace: Path("/trace")},
            folders.temporary,
            min(options.output, options.memory),
        )
        survey, interpreters = prepare(study, isolation, options, progress)
        if study.scripts:
            progress("Copying the study")
            workspace.copy_study(study.root, folders.copy, folders.out)
            runner = _Runner(folders, isolation, interpreters, survey, options)
            for number, script in enumerate(study.scripts, 1):
                progress(f"Running {script.path} ({number} of {len(study.scripts)})")
                starts.append(time.time_ns())
                runs.append(runner.run(script, number))
            changed = workspace.keep_written(
                study.root, folders.copy, folders.written, options.output
            )
    skipped = [
        Run(
            script=each.path,
            language=each.language,
            status="skipped",
            cause=causes.not_run(each, options),
        )
        for each in study.not_run
    ]
    return Rerun(
        runs=(*runs, *skipped),
        trace=out / "trace",
        survey=survey,
        files=out / "written",
        writers={path: max(bisect_right(starts, at), 1) for path, at in changed.items()},
        printed=tuple(_log(out / "logs", s, n, "stdout") for n, s in enumerate(study.scripts, 1)),
        interpreters=interpreters,
        options=options,
    )


def _idle(study: Study) -> Study:
    code = (Script(file, language_of(file) or "") for file in study.code)
    everything = dict.fromkeys((*study.scripts, *code, *study.not_run))
    return replace(study, scripts=(), not_run=tuple(everything))


def _log(logs: Path, script: Script, number: int, stream: str) -> Path:
    name = re.sub(r"[^\w.-]", "_", script.path)[-60:]
    return logs / f"{number}-{name}.{stream}"


@dataclass(frozen=True)
class _Runner:
    folders: workspace.Folders
    isolation: Isolation
    interpreters: Mapping[str, Interpreter]
    survey: Survey
    options: Options

    def run(self, script: Script, number: int) -> Run:
        folders = self.folders
        stdout, stderr = (_log(folders.logs, script, number, end) for end in ("stdout", "stderr"))
        ending = supervise(
            self._command(script, number),
            (stdout, stderr),
            self.options,
            lambda: workspace.disk_use(folders.scratch, folders.trace, folders.temporary),
        )
        cause = causes.failure(ending, stderr, self.interpreters[script.language], self.options)
        status: RunStatus = "timeout" if ending.exceeded == "time" else "failed" if cause else "ok"
        log = stderr if cause and stderr.stat().st_size else stdout
        return Run(
            script=script.path,
            language=script.language,
            status=status,
            seconds=round(ending.seconds, 2),
            cause=cause,
            log=log.relative_to(folders.out).as_posix(),
        )

    def _command(self, script: Script, number: int) -> Command:
        copy = self.folders.copy
        folder = working_directory(copy, script.path, self.survey.statements(script.path))
        path = os.path.relpath(copy / script.path, folder)
        arguments = [str(self.interpreters[script.language].executable)]
        # renv's profile would hide the prepared packages, and then try to download its own.
        if script.language == "R" and os.path.lexists(folder / "renv" / "activate.R"):
            arguments.append("--no-init-file")
        arguments += [str(_LAUNCHERS[script.language]), f"./{path}" if path[0] == "-" else path]
        variables = {
            "REPLAUDIT_ROOT": str(self.isolation.inside(copy)),
            "REPLAUDIT_TRACE": str(self.isolation.inside(self.folders.trace)),
            "REPLAUDIT_RUN": str(number),
        }
        # A conda R may bring a Python of its own, which must not hide the study's.
        interpreters = [self.interpreters[language] for language in sorted(self.interpreters)]
        return self.isolation.command(arguments, folder, interpreters, [_RECORDERS], variables)
