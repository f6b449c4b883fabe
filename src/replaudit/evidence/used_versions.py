"""What the rerun ran on: the machine, the interpreters and the versions of their packages."""

import os
import platform

import psutil
from msgspec.structs import replace

from replaudit.languages.registry import LANGUAGES
from replaudit.provenance import listing
from replaudit.provenance.events import End, Start
from replaudit.provenance.provenance import Provenance
from replaudit.result import Environment
from replaudit.sandbox.environments.installers import INSTALLERS
from replaudit.sandbox.running.rerun import Rerun
from replaudit.words.grammar import counted, size


def machine() -> str:
    cores, memory = counted(os.cpu_count() or 1, "core"), size(psutil.virtual_memory().total)
    return f"{platform.system()} ({platform.machine()}) with {cores} and {memory} of memory"


def environments(done: Rerun, provenance: Provenance) -> tuple[Environment, ...]:
    """A script that is stopped cannot say what it had loaded, so its imports stand for that."""
    stopped = {
        (start.language, start.version): process.run
        for process in provenance.trace.processes
        if not any(isinstance(event, End) for event in process.events)
        for start in process.events[:1]
        if isinstance(start, Start)
    }

    def completed(each: Environment) -> Environment:
        run = stopped.get((each.language, each.version))
        interpreter = done.interpreters_of(run).get(each.language) if run else None
        if not interpreter:
            return each
        installer = INSTALLERS[LANGUAGES[each.language]]
        imported = {
            name: version
            for name in done.survey.packages.get(each.language, ())
            if (version := installer.version_of(interpreter, name))
        }
        return replace(each, packages=dict(sorted((imported | each.packages).items())))

    return tuple(map(completed, listing.environments(provenance)))
