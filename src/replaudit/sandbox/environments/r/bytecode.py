"""The R recorder as byte code, made once for each R and each version of the recorder."""

import hashlib
import subprocess
from pathlib import Path

from replaudit.languages.r.language import R
from replaudit.refusal import Refusal
from replaudit.sandbox.environments.cache import Manifest, Progress, environment
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.isolation import workspace
from replaudit.sandbox.isolation.bubblewrap import Isolation

_RECORDER = R.recorder.parent
_ROOM = 2**26


def compiled_recorder(r: Interpreter, bubblewrap: Path | None, progress: Progress) -> Path | None:
    """Its folder in the cache. Without one the recorder runs from its sources, more slowly."""
    stamp = hashlib.sha256(f"{r.executable} {r.executable.stat().st_mtime_ns}".encode())
    for source in sorted(_RECORDER.glob("R/*.R")):
        stamp.update(source.read_bytes())
    wanted = frozenset([stamp.hexdigest()])

    def build(prefix: Path) -> Manifest:
        with workspace.scratch() as temporary:
            isolation = Isolation(bubblewrap, {prefix: Path("/compiled")}, temporary, _ROOM)
            start = (r.executable, "--vanilla", _RECORDER / "compile.R")
            arguments = (*start, _RECORDER, isolation.inside(prefix))
            isolation.command(arguments, prefix, [r], [_RECORDER], {}).run().check_returncode()
        return Manifest(wanted)

    try:
        return environment("R-recorder", wanted, build, progress).prefix
    except (Refusal, subprocess.CalledProcessError):
        return None
