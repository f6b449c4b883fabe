"""Start one script of a study under its recorder, and say how it ended."""

import compileall
import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from replaudit.result import Remark, Run, RunStatus
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.isolation import disk_space, workspace
from replaudit.sandbox.isolation.bubblewrap import Command, Isolation
from replaudit.sandbox.isolation.supervision import Ending, supervise
from replaudit.sandbox.options import Options
from replaudit.sandbox.running import causes, standins
from replaudit.sandbox.running.failures import failures
from replaudit.study.order.workdir import working_directory
from replaudit.study.source.script import Script
from replaudit.study.source.survey import Survey

RECORDERS = Path(__file__).resolve().parents[2] / "recorders"
LAUNCHERS = {"Python": RECORDERS / "python" / "launch.py", "R": RECORDERS / "r" / "launch.R"}
_EXECUTABLES = {"Python": "REPLAUDIT_PYTHON", "R": "REPLAUDIT_RSCRIPT"}
_DRIVERS = {"Shell": (), "Make": ("--always-make", "--keep-going", "--file")}
_CAPSULE_FOLDERS = ("code", "data", "results")


def log_of(logs: Path, script: Script, number: int, stream: str) -> Path:
    name = re.sub(r"[^\w.-]", "_", script.path)[-60:]
    return logs / f"{number}-{name}.{stream}"


def compile_recorder(interpreters: Mapping[str, Interpreter]) -> None:
    """Cache the Python recorder's bytecode, which it cannot do itself in the read-only sandbox.

    It serves a study whose Python is of our own version, as that is not run outside the sandbox.
    """
    folder = LAUNCHERS["Python"].parent
    if "Python" in interpreters and os.access(folder, os.W_OK):
        compileall.compile_dir(folder, quiet=2)


@dataclass(frozen=True)
class Runner:
    folders: workspace.Folders
    isolation: Isolation
    interpreters: Mapping[str, Interpreter]
    survey: Survey
    options: Options
    compiled_r: Path | None
    began: float = field(default_factory=time.time)

    def run(self, script: Script, number: int) -> Run:
        folders = self.folders
        stdout, stderr = (log_of(folders.logs, script, number, end) for end in ("stdout", "stderr"))
        ending = supervise(
            self._command(script, number),
            (stdout, stderr),
            self.options,
            lambda: workspace.disk_use(folders.scratch, folders.trace, folders.temporary),
        )
        disk_space.check(ending, stderr, (folders.out, folders.temporary), self.options.output)
        if usage := causes.wanted_arguments(stdout, stderr):
            failed = [Remark(message=usage, file=script.path)]
        else:
            failed = self._failures(script, number, ending, stderr)
        status: RunStatus = "timeout" if ending.exceeded == "time" else "failed" if failed else "ok"
        log = stderr if failed and stderr.stat().st_size else stdout
        cause = line = None
        if failed:
            first = failed[0]
            elsewhere = first.file not in (script.path, None)
            cause = f"{first.file}:{first.line}: {first.message}" if elsewhere else first.message
            line = None if elsewhere else first.line
        return Run(
            script=script.path,
            language=script.language,
            status=status,
            seconds=round(ending.seconds, 2),
            cause=cause,
            line=line,
            log=log.relative_to(folders.out).as_posix(),
            failures=tuple(failed),
        )

    def _failures(self, script: Script, number: int, ending: Ending, stderr: Path) -> list[Remark]:
        trace = self.folders.trace
        found = failures(trace, number, self.interpreters)
        others = causes.missing_programs(stderr) if script.language in _DRIVERS else []
        if stopped := causes.stopped(ending, self.options):
            others.append(stopped)
        if not (found or others):
            others = [
                f"It started {child}, which failed."
                for child in standins.failed_children(trace, number)
            ]
            if ending.status and not others:
                others = [causes.last_words(ending, stderr, self.interpreters)]
        return [*found, *(Remark(message=message, file=script.path) for message in others)]

    def _command(self, script: Script, number: int) -> Command:
        folders, isolation = self.folders, self.isolation
        copy = folders.copy
        if script.language in _DRIVERS:
            folder = (copy / script.path).parent
            isolation = replace(isolation, links=self._capsule_links(script))
        else:
            folder = working_directory(copy, script.path, self.survey.statements(script.path))
        path = os.path.relpath(copy / script.path, folder)
        # renv's profile would hide the prepared packages, and then try to download its own.
        r_options = ["--no-init-file"] if os.path.lexists(folder / "renv" / "activate.R") else []
        start = {
            **_DRIVERS,
            "Python": (str(LAUNCHERS["Python"]),),
            "R": (*r_options, str(LAUNCHERS["R"])),
        }[script.language]
        arguments = [
            str(self.interpreters[script.language].executable),
            *start,
            f"./{path}" if path[0] == "-" else path,
            *script.arguments,
        ]
        variables = {
            "REPLAUDIT_ROOT": str(isolation.inside(copy)),
            "REPLAUDIT_TRACE": str(isolation.inside(folders.trace)),
            "REPLAUDIT_RUN": str(number),
            "REPLAUDIT_SCRIPT": script.path,
            "REPLAUDIT_BEGAN": str(self.began),
            "REPLAUDIT_CODE": str(folders.code),
            "REPLAUDIT_R_OPTIONS": " ".join(r_options),
            **({"REPLAUDIT_SAMPLER": "Rounding"} if self.options.old_sampler else {}),
            **({"REPLAUDIT_COMPILED_R": str(self.compiled_r)} if self.compiled_r else {}),
            **({"REPLAUDIT_CAPSULES": "1"} if self.options.recheck else {}),
            **{f"REPLAUDIT_LAUNCH_{name.upper()}": str(path) for name, path in LAUNCHERS.items()},
            **{
                variable: str(self.interpreters[language].executable)
                for language, variable in _EXECUTABLES.items()
                if language in self.interpreters
            },
        }
        # A conda R may bring a Python of its own, which must not hide the study's.
        order = [name for name in ("Python", "R", *_DRIVERS) if name in self.interpreters]
        recorders = filter(None, (RECORDERS, self.compiled_r))
        return isolation.command(
            arguments,
            folder,
            [self.interpreters[name] for name in order],
            [*recorders, standins.SHIMS, folders.commands, folders.code],
            variables,
            first=[folders.commands],
        )

    def _capsule_links(self, script: Script) -> dict[Path, Path]:
        """Code Ocean's folders, which no recorder can map for a shell."""
        copy = self.folders.copy
        if not script.path.startswith("code/"):
            return {}
        if not os.path.lexists(copy / "results"):
            (copy / "results").mkdir()
        return {Path("/", name): self.isolation.inside(copy / name) for name in _CAPSULE_FOLDERS}
