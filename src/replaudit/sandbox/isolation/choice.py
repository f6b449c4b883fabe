"""Choose the sandbox that this machine can run."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from replaudit.refusal import Refusal
from replaudit.sandbox.environments import conda
from replaudit.sandbox.environments.cache import Progress
from replaudit.sandbox.isolation import landlock, workspace
from replaudit.sandbox.isolation.bubblewrap import Bubblewrap, cure, obstacle
from replaudit.sandbox.isolation.sandbox import Command, Sandbox, View

_SETTING = "REPLAUDIT_SANDBOX"
_WAY_OUT = "For code that you trust, --no-sandbox runs without one."
_NOT_LINUX = {
    "darwin": "The sandbox of macOS cannot end every process that a study starts, nor give its "
    "workers a network of their own. Use a Linux virtual machine, as the README shows.",
    "win32": "The sandbox needs Linux. Use WSL2, as the README shows.",
}
# The shell opens a file for updating, which only a warden that sees its memory can allow.
_TRIAL = Command(("/bin/sh", "-c", ": <> /dev/null"), {}, Path("/"))


def find_sandbox(progress: Progress) -> Sandbox:
    """bubblewrap hides more of the machine, so it comes first."""
    if not sys.platform.startswith("linux"):
        raise Refusal(f"{_NOT_LINUX.get(sys.platform, 'The sandbox needs Linux.')} {_WAY_OUT}")
    kinds: dict[str, Callable[[Progress], Iterator[Sandbox | str]]]
    kinds = {"bubblewrap": _bubblewraps, "landlock": _landlocks}
    if (chosen := os.environ.get(_SETTING, "").lower()) and chosen not in kinds:
        raise Refusal(f"{_SETTING} is {chosen!r}. Set it to bubblewrap or landlock, or unset it.")
    troubles: dict[str, str] = {}
    for name in [chosen] if chosen else kinds:
        for candidate in kinds[name](progress):
            if isinstance(candidate, str):
                troubles[name] = candidate
            elif trouble := _trouble(candidate):
                troubles[name] = trouble
            else:
                if name != "bubblewrap" and (cause := troubles.get("bubblewrap")):
                    progress(f"Using {candidate.name}, as bubblewrap cannot be used: {cause}")
                return candidate
    causes = " ".join(f"With {name}: {cause.rstrip('.')}." for name, cause in troubles.items())
    advice = f" {cure(Path('/'))}" * ("bubblewrap" in troubles)
    raise Refusal(f"No sandbox can be set up. {causes}{advice} {_WAY_OUT}")


def _bubblewraps(progress: Progress) -> Iterator[Sandbox | str]:
    """Only the system's own may have an AppArmor profile."""
    if system := shutil.which("bwrap"):
        yield Bubblewrap(Path(system).absolute())
    if obstacle(Path("/")):
        yield "this machine restricts user namespaces"
        return
    try:
        yield Bubblewrap(conda.program("bubblewrap", "bubblewrap >=0.8", progress) / "bin/bwrap")
    except Refusal as refusal:
        yield str(refusal)


def _landlocks(progress: Progress) -> Iterator[Sandbox | str]:
    yield landlock.shortfall() or landlock.Landlock()


@cache
def _trouble(sandbox: Sandbox) -> str | None:
    with workspace.scratch() as temporary:
        try:
            done = sandbox.confined(_TRIAL, View((), {}, temporary, 2**20)).run()
        except OSError as error:
            return str(error)
    said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return (said or f"exit status {done.returncode}") if done.returncode else None
