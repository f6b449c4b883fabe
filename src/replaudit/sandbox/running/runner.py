"""Start one script of a study under its recorder, and say how it ended."""

import os
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec import structs

from replaudit.languages.language import RECORDERS
from replaudit.languages.registry import LANGUAGES
from replaudit.result import Failure, Run, RunStatus
from replaudit.sandbox.environments.cache import Progress
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.isolation import workspace
from replaudit.sandbox.isolation.isolation import Isolation
from replaudit.sandbox.isolation.sandbox import Command
from replaudit.sandbox.isolation.supervision import Ending, check_disk_space, supervise
from replaudit.sandbox.options import Options
from replaudit.sandbox.running import causes, encodings, failures, fixed_folders, standins
from replaudit.sandbox.running.pins import Pins
from replaudit.sandbox.running.whereabouts import Bulletins, Sighting, Whereabouts
from replaudit.study.order.workdir import working_directory
from replaudit.study.source.script import Script
from replaudit.study.source.survey import Survey

_DRIVERS = {"Shell": (), "Make": ("--always-make", "--keep-going", "--file")}
_STREAMS = ("stdout", "stderr")
_WHEREABOUTS = "whereabouts"
_INTERRUPTED = "The audit was interrupted before this script had ended"


def log_of(logs: Path, script: Script, number: int, stream: str) -> Path:
    name = re.sub(r"[^\w.-]", "_", script.path)[-60:]
    return logs / f"{number}-{name}.{stream}"


@dataclass(frozen=True)
class Runner:
    folders: workspace.Folders
    isolation: Isolation
    interpreters: Mapping[str, Interpreter]
    survey: Survey
    options: Options
    pins: Pins | None = None
    began: float = field(default_factory=time.time)
    progress: Progress = lambda step: None

    def run(
        self, script: Script, number: int, dismissed: Callable[[], bool] = lambda: False
    ) -> Run:
        """The script is stopped once it is `dismissed`."""
        folders = self.folders
        stdout, stderr = (log_of(folders.logs, script, number, end) for end in _STREAMS)
        whereabouts = self._whereabouts()
        # An earlier script has left its notes there, and may have locked the folder.
        folders.trace.chmod(0o755)
        workspace.remove(whereabouts.folder)
        whereabouts.folder.mkdir()
        ending = supervise(
            self._command(script, number),
            (stdout, stderr),
            self.options,
            lambda: workspace.disk_use(*self.isolation.writable, folders.temporary),
            dismissed,
            Bulletins(script.path, stdout, whereabouts, self.progress),
        )
        check_disk_space(ending, stderr, (folders.out, folders.temporary), self.options.output)
        if usage := causes.wanted_arguments(stdout, stderr):
            failed = [structs.replace(usage, file=script.path)]
        else:
            failed = self._failures(script, number, ending, stderr, whereabouts.latest())
        status: RunStatus = "timeout" if ending.exceeded == "time" else "failed" if failed else "ok"
        cause = line = None
        if failed:
            chief = failed[-1 if ending.exceeded else 0]
            elsewhere = chief.file not in (script.path, None)
            cause = f"{chief.file}:{chief.line}: {chief.message}" if elsewhere else chief.message
            line = None if elsewhere else chief.line
        return Run(
            script=script.path,
            language=script.language,
            status=status,
            seconds=round(ending.seconds, 2),
            peak_memory=ending.peak_memory or None,
            cause=cause,
            line=line,
            log=self._telling_log(script, number, bool(failed)),
            failures=tuple(failed),
        )

    def shared_by(self, guests: int) -> "Runner":
        """A session has the time of all its scripts."""
        timeout = self.options.timeout * (1 + guests)
        return replace(self, options=replace(self.options, timeout=timeout))

    def interrupted(self, script: Script, number: int, seconds: float) -> Run:
        """How far a script had got, which may not even have started."""
        stdout = log_of(self.folders.logs, script, number, "stdout")
        # Until a script starts, the notes are those of the one before.
        seen = self._whereabouts().latest() if stdout.exists() else None
        stdout.touch()
        failed = failures.recorded(self.folders.trace, number, self.interpreters, self.survey)
        place = f". It was last seen at {seen.place(script.path)}" if seen else ""
        return Run(
            script=script.path,
            language=script.language,
            status="interrupted",
            seconds=round(seconds, 2),
            cause=f"{_INTERRUPTED}{place}.",
            line=seen.line if seen and seen.file == script.path else None,
            log=self._telling_log(script, number, bool(failed)),
            failures=tuple(failed),
        )

    def _whereabouts(self) -> Whereabouts:
        return Whereabouts(self.folders.trace / _WHEREABOUTS, self.survey.sources)

    def _telling_log(self, script: Script, number: int, failed: bool) -> str:
        stdout, stderr = (log_of(self.folders.logs, script, number, end) for end in _STREAMS)
        log = stderr if failed and stderr.stat().st_size else stdout
        return log.relative_to(self.folders.out).as_posix()

    def _failures(
        self, script: Script, number: int, ending: Ending, stderr: Path, seen: Sighting | None
    ) -> list[Failure]:
        trace = self.folders.trace
        found = failures.recorded(trace, number, self.interpreters, self.survey)
        others = causes.missing_programs(stderr) if script.language in _DRIVERS else []
        if ending.exceeded == "time":
            others.append(causes.timed_out(script.path, self.options, seen))
        elif stopped := causes.stopped(ending, self.options):
            others.append(stopped)
        if not (found or others):
            others = list(map(causes.failed_child, standins.failed_children(trace, number)))
            if ending.status and not others:
                others = [causes.last_words(ending, stderr, self.interpreters)]
        found += (
            structs.replace(cause, file=script.path, message=workspace.as_mounted(cause.message))
            for cause in others
        )
        return [encodings.blamed(each, self.folders.copy) for each in found]

    def _command(self, script: Script, number: int) -> Command:
        folders, isolation = self.folders, self.isolation
        copy = folders.copy
        if language := LANGUAGES.get(script.language):
            folder = working_directory(copy, script.path, self.survey.statements(script.path))
            start = (*language.start_options(folder), str(language.recorder))
        else:
            folder, start = (copy / script.path).parent, _DRIVERS[script.language]
            isolation = replace(isolation, links=self._capsule_links(script))
        path = os.path.relpath(copy / script.path, folder)
        arguments = [
            str(self.interpreters[script.language].executable),
            *start,
            f"./{path}" if path[0] == "-" else path,
            *script.arguments,
        ]
        variables = {
            "REPLAUDIT_ROOT": str(isolation.inside(copy)),
            "REPLAUDIT_TRACE": str(isolation.inside(folders.trace)),
            "REPLAUDIT_WHEREABOUTS": str(isolation.inside(folders.trace / _WHEREABOUTS)),
            "REPLAUDIT_RUN": str(number),
            "REPLAUDIT_SCRIPT": script.path,
            "REPLAUDIT_BEGAN": str(self.began),
            "REPLAUDIT_CODE": str(folders.code),
            **({"REPLAUDIT_SAMPLER": "Rounding"} if self.options.old_sampler else {}),
            **({"REPLAUDIT_OLD_FACTORS": "1"} if self.options.old_factors else {}),
            **({"REPLAUDIT_CAPSULES": "1"} if self.options.recheck else {}),
        }
        if isolation.links and not isolation.mounts:
            variables["REPLAUDIT_UNMOUNTED"] = " ".join(link.name for link in isolation.links)
        if pins := self.pins:
            variables["REPLAUDIT_PINS"] = str(isolation.inside(pins.folder))
            variables["REPLAUDIT_SALT"] = pins.salt
            variables["PYTHONHASHSEED"] = str(pins.hash_seed)
            variables |= {"REPLAUDIT_PLAN": str(pins.plan)} if pins.plan else {}
        # The stand-ins, and a recorder whose script starts another, read these.
        for name, each in LANGUAGES.items():
            variables[f"REPLAUDIT_LAUNCH_{name.upper()}"] = str(each.recorder)
            variables[f"REPLAUDIT_{name.upper()}_OPTIONS"] = " ".join(each.start_options(folder))
            if interpreter := self.interpreters.get(name):
                variables[f"REPLAUDIT_{each.option.upper()}"] = str(interpreter.executable)
        # A conda R may bring a Python of its own, which must not hide the study's.
        order = [name for name in (*reversed(LANGUAGES), *_DRIVERS) if name in self.interpreters]
        return isolation.command(
            arguments,
            folder,
            [self.interpreters[name] for name in order],
            [
                RECORDERS,
                standins.SHIMS,
                folders.commands,
                folders.code,
                *(pins.readable if pins else ()),
            ],
            variables,
            first=[folders.commands],
        )

    def _capsule_links(self, script: Script) -> dict[Path, Path]:
        """Code Ocean's folders, which no recorder can map for a shell."""
        copy = self.folders.copy
        if not fixed_folders.is_in_capsule(script.path):
            return {}
        if not os.path.lexists(copy / "results"):
            (copy / "results").mkdir()
        return {
            Path("/", name): self.isolation.inside(copy / name) for name in fixed_folders.CAPSULE
        }
